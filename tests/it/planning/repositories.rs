//! URLs, refs, and a repository that tries to be run.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use super::{commit, git, shop};
use crate::fixture::{Fixture, Run};

fn script(fixture: &Fixture, path: &str, body: &str) {
    fixture.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(fixture.path(path), Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_url_is_planned_at_its_ref_like_the_folder() {
    let (shop, here) = (shop(), Fixture::new(&[]));
    let first = commit(&shop);
    git(&shop, "tag v1");
    let digest = shop.run(&["plan", "--json"]).json()["digest"].clone();
    shop.write("shop/tax.py", "def tax(): return 0\n");
    let second = commit(&shop);
    let url = format!("file://{}", shop.root());
    let plan = |args: &[&str]| {
        let mut command = here.command(&[&["plan", "--json"], args].concat());
        Run::from(command.env("TMPDIR", here.root()).output().unwrap()).exits(0).json()
    };
    for location in [&url, shop.root().as_str()] {
        let old = plan(&[location, "--ref", "v1"]);
        assert_eq!((&old["digest"], &old["baseline"]["commit"]), (&digest, &first.clone().into()));
    }
    assert_eq!(plan(&[&url])["baseline"]["commit"], second);
    assert_eq!(fs::read_dir(here.root()).unwrap().count(), 0);
}

#[test]
fn an_unreachable_repository_fails_only_a_goal_that_needs_it() {
    let here = Fixture::new(&[]);
    let url = format!("file://user:t0ken@{}", here.path("absent"));
    for (goal, mode, code) in [
        ("", "greenfield", 0),
        ("build a ledger in Rust", "greenfield", 0),
        ("fix the fees", "modify", 3),
        ("rewrite payments from Python to Rust", "migration", 3),
    ] {
        let run = here.run(&["plan", &url, "--json", "--goal", goal]).exits(code);
        let plan = run.json();
        assert_eq!(
            (&plan["change_mode"], &plan["baseline"]["available"]),
            (&mode.into(), &false.into())
        );
        assert!(plan["baseline"]["reason"].as_str().unwrap().starts_with("git says"));
        assert!(!run.text().contains("t0ken"));
    }
}

/// A script stands in for git, so nothing is contacted.
#[test]
fn the_token_reaches_git_in_no_argument_and_is_never_printed() {
    let here = Fixture::new(&[]);
    let log = here.path("arguments");
    script(
        &here,
        "bin/git",
        &format!("echo \"$@\" >> '{log}'\necho \"refused $PYRITY_SECRET\" >&2\nexit 1"),
    );
    let mut command = here.command(&["plan", "https://git.test/shop.git"]);
    command.env("PATH", here.path("bin")).env("PYRITY_GIT_TOKEN", "t0ken");
    let run = Run::from(command.output().unwrap()).exits(0).says("refused ***");
    let arguments = here.read("arguments");
    assert!(arguments.contains("credential.https://git.test.helper"));
    assert!(!(run.text() + &arguments).contains("t0ken"));
}

#[test]
fn hooks_filters_submodules_and_links_run_nothing_and_expose_nothing() {
    let outside = Fixture::new(&[
        ("private/__init__.py", "def outsider(): pass\n"),
        ("main.tf", "resource \"outsider\" \"x\" {}\n"),
        ("requirements.txt", "outsider==1\n"),
        ("ignore", "*.py\n"),
    ]);
    let inner = Fixture::new(&[("README", "")]);
    commit(&inner);
    let (repository, marker) = (shop(), outside.path("marker"));
    let python = format!("open({:?}, 'w')\n", marker.as_str());
    for file in ["setup.py", "conftest.py", "shop/__init__.py"] {
        repository.write(file, &python);
    }
    for (link, target) in [
        ("shop/linked", "private"),
        ("shop/linked_file.py", "private/__init__.py"),
        ("src", "."),
        ("main.tf", "main.tf"),
        ("requirements.txt", "requirements.txt"),
        ("shop/.gitignore", "ignore"),
    ] {
        symlink(outside.path(target), repository.path(link)).unwrap();
    }
    repository.write(".gitattributes", "* filter=trap\n");
    commit(&repository);
    git(
        &repository,
        &format!("-c protocol.file.allow=always submodule add -q {} inner", inner.root()),
    );
    git(&repository, "commit -qm submodule");
    let trap = outside.path("hooks/post-checkout");
    for hook in ["post-checkout", "reference-transaction", "post-index-change"] {
        script(&outside, &format!("hooks/{hook}"), &format!("touch '{marker}'\ncat"));
    }
    let traps = format!(
        "[core]\nfsmonitor = {trap}\nhooksPath = {}\n[filter \"trap\"]\nsmudge = {trap}\nclean = {trap}\n[uploadpack]\npackObjectsHook = {trap}\n",
        outside.path("hooks"),
    );
    repository.append(".git/config", &traps);
    outside.write("gitconfig", &traps);

    for location in [repository.root().to_string(), format!("file://{}", repository.root())] {
        let mut command = repository.command(&["plan", &location, "--json"]);
        for variable in ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"] {
            command.env(variable, outside.path("gitconfig"));
        }
        let run = Run::from(command.output().unwrap()).exits(0);
        let plan = run.json();
        let names = |list: &serde_json::Value, key: &str| -> Vec<String> {
            list.as_array()
                .unwrap()
                .iter()
                .map(|item| item[key].as_str().unwrap().to_owned())
                .collect()
        };
        let modules = plan["modules"].as_array().unwrap().iter();
        let functions: Vec<_> =
            modules.flat_map(|module| names(&module["functions"], "name")).collect();
        assert_eq!(functions, ["shop.fees.fee", "shop.money.cents"], "{location}");
        let unread = names(&plan["baseline"]["not_read"], "path");
        assert!(["inner", "main.tf", "src"].iter().all(|path| unread.contains(&path.to_string())));
        assert!(!run.text().contains("outsider") && !marker.exists(), "{location}");
    }
    git(&repository, "status");
    assert!(marker.exists(), "git itself falls into the traps");
}
