//! What no other crate could call is bound through a copy of the port.

use std::fs;
use std::sync::Arc;

use pyrity_corpora::{Binding, Detail, Port, PortEnd, Reason};
use pyrity_differ::{build, fingerprint};

use crate::fixture::{Fixture, SANDBOX, port};

#[test]
fn private_rust_is_bound_and_keeps_its_meaning() {
    let fixture = Fixture::new("private", &port("private"));
    let before = fingerprint(&fixture.settings).unwrap();
    let built = fixture.build();
    fixture.check_rows(&built);
    assert_eq!(fingerprint(&fixture.settings).unwrap(), before);

    let mut replies =
        built.runner().unwrap().run(&[&fixture.input("t.panics()")], Detail::Outcomes).unwrap();
    let PortEnd::Panic { location: Some(at), .. } = replies.remove(0).answers.remove(0).end else {
        panic!()
    };
    assert_eq!((at.path.as_str(), at.line), ("port/src/lib.rs", 11));

    fs::write(fixture.folder.join("port/motto.txt"), "again").unwrap();
    assert_eq!(fixture.answers(&fixture.build(), &["t.motto()"]), ["'again'"]);
}

/// A port of `t.twice` whose manifest ends with `more`, and which has this one file.
fn lone(more: &str, file: &str, rust: &str) -> Fixture {
    let folder = camino::Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).join("differ/lone/port");
    let _ = fs::remove_dir_all(folder);
    let python = "def twice(n: int): ...\ndef public(): ...";
    let manifest = format!("[workspace]\n[package]\nname = 'lone'\nedition = '2021'\n{more}");
    let text = format!(
        "--- legacy/t.py\n{python}\n--- port/Cargo.toml\n{manifest}\n--- port/{file}\n{rust}"
    );
    Fixture::new("lone", &text)
}

/// One test, so that the crates share a build of the runtime.
#[test]
fn a_crate_needs_no_library_and_is_not_blamed_for_its_copy() {
    let twice = "fn twice(n: i64) -> i64 { 2 * n }\nfn main() { env!(\"CARGO_BIN_NAME\"); }";
    let rows = [
        ("", "src/main.rs"),
        ("default-run = 'tool'\n[[bin]]\nname = 'tool'\npath = 'tool.rs'", "tool.rs"),
        ("[lib]\ncrate-type = ['cdylib']", "src/lib.rs"),
    ];
    for (more, file) in rows {
        let fixture = lone(more, file, twice);
        assert_eq!(fixture.answers(&fixture.build(), &["t.twice(2)"]), ["4"], "{file}");
    }

    let fixture = lone("", "src/main.rs", "fn twice(n: i64) -> i64 { missing }\nfn main() {}");
    let built = build(&fixture.settings, &fixture.api, Arc::clone(&SANDBOX), &|_| {}).unwrap();
    let Binding::NotRun { reason: Reason::Build, detail, .. } = built.binding("t.twice") else {
        panic!()
    };
    assert!(detail.contains("(port/src/main.rs:1:"), "{detail}");

    // Once `Open` is public, its `Item` must be too, and a macro hides that one from pyrity.
    let fussy = "pub fn public() -> i64 { 1 }\n\
                 struct Open;\nmacro_rules! hide { () => { struct Hidden; } }\nhide!();\n\
                 impl Iterator for Open { type Item = Hidden; fn next(&mut self) -> Option<Hidden> { None } }\n\
                 fn twice(n: i64) -> i64 { 2 * n }";
    let fixture = lone("", "src/lib.rs", fussy);
    let built = fixture.build();
    assert_eq!(fixture.answers(&built, &["t.public()"]), ["1"]);
    let Binding::NotRun { reason: Reason::Unsupported, detail, .. } = built.binding("t.twice")
    else {
        panic!("{:?}", built.binding("t.twice"))
    };
    assert!(
        detail.contains("the copy in which pyrity makes it public does not compile"),
        "{detail}"
    );
}
