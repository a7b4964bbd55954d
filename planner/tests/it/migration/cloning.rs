//! Clones of repositories that the tests make, and the commit of a working tree.

use std::time::Duration;

use pyrity_planner::migration::{Caps, Remote, fetch};

use super::Folder;

#[expect(clippy::disallowed_types, reason = "the test makes its repository with git")]
fn git(folder: &Folder, args: &str) -> String {
    let output = std::process::Command::new("git")
        .args(["-c", "user.name=Test", "-c", "user.email=test@git.test"])
        .args(args.split(' '))
        .env("GIT_CONFIG_GLOBAL", "/dev/null")
        .current_dir(&folder.path)
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// `v1` has one file, and `main` two.
fn repository() -> Folder {
    repository_with("--object-format=sha1")
}

fn repository_with(format: &str) -> Folder {
    let folder = Folder::new("== a.py\ndef a(): pass");
    for args in
        [&*format!("init -q -b main {format}"), "add .", "commit -qm first", "tag -a v1 -m v1"]
    {
        git(&folder, args);
    }
    folder.write("b.py", &"#".repeat(100_000));
    git(&folder, "add .");
    git(&folder, "commit -qm second");
    folder
}

#[test]
fn a_clone_is_one_commit_of_a_branch_tag_or_id_and_goes_when_dropped() {
    check_clones(&repository());
    check_clones(&repository_with("--object-format=sha256"));
}

fn check_clones(folder: &Folder) {
    let (remote, first) =
        (Remote::new(&format!("file://{}", folder.path), None), git(folder, "rev-parse HEAD~"));
    for (reference, has_second) in
        [(None, true), (Some("main"), true), (Some("v1"), false), (Some(&*first), false)]
    {
        let checkout = fetch(&remote, reference, Caps::default(), &false.into()).unwrap();
        let root = checkout.root.clone();
        assert!(root.join("a.py").exists() && root.join(".git/shallow").exists());
        assert_eq!(root.join("b.py").exists(), has_second, "{reference:?}");
        drop(checkout);
        assert!(!root.exists());
    }
}

#[test]
fn a_clone_past_a_cap_is_refused() {
    let folder = repository();
    let remote = Remote::new(&format!("file://{}", folder.path), None);
    for (caps, expected) in [
        (Caps { files: 1, ..Caps::default() }, "cap of 1 files"),
        (Caps { bytes: 50_000, ..Caps::default() }, "cap of 50000 bytes"),
        (Caps { bytes: 10, ..Caps::default() }, "cap of 10 bytes"),
        (Caps { time: Duration::ZERO, ..Caps::default() }, "cap of 0 seconds"),
    ] {
        let error = fetch(&remote, None, caps, &false.into()).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    let stopped = fetch(&remote, None, Caps::default(), &true.into());
    assert_eq!(stopped.unwrap_err().to_string(), "the clone was interrupted");
}

#[test]
fn the_commit_is_read_from_loose_packed_and_detached_heads_and_linked_trees() {
    check_heads(repository());
    check_heads(repository_with("--object-format=sha256"));
}

#[test]
#[ignore = "needs git 2.45 or later"]
fn the_commit_is_read_from_reftables() {
    check_heads(repository_with("--ref-format=reftable"));
}

fn check_heads(folder: Folder) {
    let head = git(&folder, "rev-parse HEAD");
    let read = |folder: &Folder| {
        let baseline = folder.plan("").baseline;
        assert_eq!(baseline.commit.as_ref(), Some(&head));
        baseline.base_ref
    };
    assert_eq!(read(&folder).unwrap(), "main");
    git(&folder, "pack-refs --all");
    assert_eq!(read(&folder).unwrap(), "main");
    let linked = Folder::new("");
    git(&folder, &format!("worktree add -q -b side {}", linked.path));
    assert_eq!(read(&linked).unwrap(), "side");
    git(&folder, "checkout -q --detach");
    assert_eq!(read(&folder), None);
}
