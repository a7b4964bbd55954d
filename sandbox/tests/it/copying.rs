//! What the filtered copy keeps, leaves out and updates.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::net::UnixListener;

use pyrity_sandbox::{MAX_FILE_BYTES, filtered_copy};

use crate::rig::Scratch;

const KEPT: &[&str] = &[
    ".gitignore",
    "build/table.json",
    "pkg/_speed.so",
    "pkg/env/__init__.py",
    "pkg/parity/__init__.py",
    "pkg/target/data.txt",
    "rust/Cargo.toml",
];

const LEFT_OUT: &[&str] = &[
    ".env",
    ".envrc",
    ".git/config",
    ".pyrity/report/report.json",
    ".ssh/id_ed25519",
    "any-name/pyvenv.cfg",
    "conda/conda-meta/history",
    "named/secret",
    "parity/corpus/m.jsonl",
    "pkg/.env.local",
    "pkg/__pycache__/old.pyc",
    "rust/target/debug/port",
    "shared-target/CACHEDIR.TAG",
    "web/node_modules/x/index.js",
];

#[test]
fn secrets_and_bulk_are_left_out_and_ignored_files_kept() {
    let (root, outside) = (Scratch::new(), Scratch::new());
    KEPT.iter().chain(LEFT_OUT).for_each(|name| _ = root.write(name, "*"));
    let at = |name| root.path().join(name);
    symlink(outside.write("secret", ""), at("out")).unwrap();
    symlink(at(".env"), at("to-env")).unwrap();
    symlink(at("build"), at("pkg/data")).unwrap();
    let _socket = UnixListener::bind(at("socket")).unwrap();
    File::create(at("huge")).unwrap().set_len(MAX_FILE_BYTES + 1).unwrap();
    fs::set_permissions(at("pkg/_speed.so"), Permissions::from_mode(0o700)).unwrap();

    let copy = at("copy");
    let copied = filtered_copy(root.path(), &copy, &["named".into()]).unwrap();

    KEPT.iter().for_each(|name| assert!(copy.join(name).is_file(), "{name}"));
    for name in LEFT_OUT.iter().chain(&["out", "to-env", "socket", "huge", "copy"]) {
        assert!(!copy.join(name).exists(), "{name}");
    }
    let linked = fs::canonicalize(copy.join("pkg/data/table.json")).unwrap();
    assert_eq!(linked, fs::canonicalize(copy.join("build/table.json")).unwrap());
    let mode = fs::metadata(copy.join("pkg/_speed.so")).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o755);
    let skipped: Vec<_> = copied.skipped.iter().map(|(path, _)| path.to_str().unwrap()).collect();
    assert_eq!((copied.files, skipped), (KEPT.len(), vec!["huge", "out"]));
}

#[test]
fn a_second_copy_writes_only_what_changed() {
    let (root, copy) = (Scratch::new(), Scratch::new());
    let sync = || filtered_copy(root.path(), copy.path(), &[]).unwrap().written;
    let edited = root.write("edited.py", "x = 1");
    ["same.py", "gone.py", "was-folder/a", "was-file"]
        .iter()
        .for_each(|name| _ = root.write(name, ""));
    assert_eq!((sync(), sync()), (5, 0));

    let time = fs::metadata(&edited).unwrap().modified().unwrap();
    root.write("edited.py", "x = 2");
    File::open(&edited).unwrap().set_modified(time).unwrap();
    ["gone.py", "was-file"]
        .iter()
        .for_each(|name| fs::remove_file(root.path().join(name)).unwrap());
    fs::remove_dir_all(root.path().join("was-folder")).unwrap();
    ["was-folder", "was-file/a"].iter().for_each(|name| _ = root.write(name, ""));

    assert_eq!(sync(), 3);
    assert_eq!(fs::read_to_string(copy.path().join("edited.py")).unwrap(), "x = 2");
    assert!(!copy.path().join("gone.py").exists());
}

#[test]
fn a_large_file_is_copied_again_when_an_older_one_takes_its_place() {
    let (root, copy) = (Scratch::new(), Scratch::new());
    let sync = || filtered_copy(root.path(), copy.path(), &[]).unwrap();
    let older = root.write("next/table", "2".repeat(5 << 20));
    File::open(older).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    root.write("data/table", "1".repeat(5 << 20));
    sync();
    fs::remove_dir_all(root.path().join("data")).unwrap();
    fs::rename(root.path().join("next"), root.path().join("data")).unwrap();
    sync();
    assert!(fs::read(copy.path().join("data/table")).unwrap().starts_with(b"2"));
}

#[test]
fn the_sources_are_never_swept_as_a_stale_copy() {
    let outer = Scratch::new();
    let source = outer.write("src/a.py", "");
    assert!(filtered_copy(source.parent().unwrap(), outer.path(), &[]).is_err());
    assert!(source.exists());
}
