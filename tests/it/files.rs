//! Files as people save them, and checkouts as CI makes them.

use std::fs;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::Command;

use crate::fixture::{Fixture, Run};
use crate::shop;

const NOBODY: u32 = 65534;

#[test]
fn crlf_and_a_bom_change_no_verdict_and_make_nothing_stale() {
    let project = shop::new();
    let clean = project.run(&["check", "--json"]).exits(0).json();
    for (path, content) in project.files("") {
        let text = String::from_utf8(content).unwrap().replace('\n', "\r\n");
        let bom = if path.starts_with("port") { "" } else { "\u{feff}" };
        project.write(path.as_str(), format!("{bom}{text}"));
    }
    let saved = project.run(&["verify", "--json"]).exits(0).json();
    for key in ["counts", "modules", "claim"] {
        assert_eq!(saved[key], clean[key]);
    }
    for key in ["corpus", "source", "port", "config"] {
        assert_eq!(saved["provenance"][key], clean["provenance"][key]);
    }
    assert_eq!(shop::recaptured(&project), [""; 0]);
}

#[test]
fn a_coding_line_tabs_and_odd_names_are_read_as_python_reads_them() {
    let project = Fixture::new(&[]);
    for (path, content) in shop::new().files("") {
        project.write(&format!("mein Büro/{path}").replace("legacy", "old code"), content);
    }
    project.edit("mein Büro/pyrity.toml", "legacy", "old code");
    project.edit("mein Büro/pyrity.toml", "shop.labels", "shop.größen");
    fs::remove_file(project.path("mein Büro/old code/shop/labels.py")).unwrap();
    project.write(
        "mein Büro/old code/shop/größen.py",
        b"# coding: latin-1\ndef label(name: str) -> str:\n\treturn name + ' f\xfcr dich'\n",
    );
    for command in ["check", "verify"] {
        let run = project.run(&[command, "--config", "mein Büro/pyrity.toml"]);
        run.exits(0).says("equivalent on 5 vectors");
    }
}

#[test]
fn python_2_and_an_lfs_pointer_are_named_as_such() {
    let project = shop::captured();
    project.write("legacy/shop/old.py", "def hello(name):\n    print 'hello', name\n");
    project.run(&["capture"]).exits(3).says("Python 2");

    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{:064}\nsize 9\n", 0);
    project.write(&shop::corpus_file(&project, "shop.prices"), pointer);
    for command in ["verify", "capture"] {
        project.run(&[command]).exits(2).says("git lfs pull");
    }
}

/// The port is a module of the source, since another user may not be able to run this user's cargo.
#[test]
fn a_user_who_is_not_root_checks_a_read_only_checkout() {
    let (project, home) = (shop::new(), Fixture::new(&[]));
    let is_root = fs::metadata(home.root()).unwrap().uid() == 0;
    project.write("legacy/shop/_twin.py", shop::PRICES.replace("* 2", "* 2 + (cents == 21)"));
    project.edit("pyrity.toml", "crate = \"port\"", "extension = { 'shop.prices' = 'shop._twin' }");
    if is_root {
        project.edit("pyrity.toml", "[port]", "python = '/usr/bin/python3'\n[port]");
        chown(home.root(), Some(NOBODY), Some(NOBODY)).unwrap();
    }
    project.run(&["capture"]).exits(0);
    fs::remove_dir_all(project.path(".pyrity")).unwrap();
    let chmod = |mode| Command::new("chmod").args(["-R", mode, project.root().as_str()]).status();
    assert!(chmod("a+rX,a-w").unwrap().success());

    // Copied by another process: a file that this one held open for writing could not be run.
    let binary = home.path("pyrity");
    let copied = Command::new("cp").args([env!("CARGO_BIN_EXE_pyrity"), binary.as_str()]).status();
    assert!(copied.unwrap().success());
    let runs = ["verify", "check"].map(|name| {
        let mut command = Command::new(&binary);
        command.args([name, "--json", "--sandbox", "native"]).current_dir(project.root());
        command.env("HOME", home.root()).env_remove("XDG_CACHE_HOME");
        if is_root {
            command.uid(NOBODY).gid(NOBODY);
        }
        Run::from(command.output().unwrap())
    });
    assert!(chmod("u+w").unwrap().success());
    for run in runs {
        let run = run.exits(1).says(".cache/pyrity");
        assert_eq!(run.statuses()["shop.prices.double"], "diverged");
    }
}
