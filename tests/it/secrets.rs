//! What git ignores and what `redact` names reach neither `parity/`, a report nor the terminal.

use crate::fixture::{CARGO_TOML, Fixture};

const SECRET: &str = "hunter2-0f9e";

fn project(python: &str, config: &str) -> Fixture {
    Fixture::new(&[
        (
            "pyrity.toml",
            &format!("[port]\ncrate = \"port\"\n[source]\nroot = \"legacy\"\n{config}"),
        ),
        ("legacy/app.py", python),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", "pub fn key() -> &'static str { \"\" }"),
    ])
}

fn leaks(project: &Fixture) -> bool {
    let said = project.run(&["check", "--no-hunt"]).text();
    let written = ["parity", ".pyrity/report"].into_iter().flat_map(|folder| project.files(folder));
    let mut texts = written.map(|(_, content)| String::from_utf8_lossy(&content).into_owned());
    said.contains(SECRET) || texts.any(|text| text.contains(SECRET))
}

#[test]
fn a_file_that_git_ignores_is_read_only_once_the_config_names_it() {
    let project = project("def key() -> str:\n    return open('key.txt').read()\n", "");
    project.write(".gitignore", "key.txt\n");
    project.write("legacy/key.txt", SECRET);
    assert!(!leaks(&project));
    project.run(&["verify"]).exits(3).says("name it under `data`");
    project.append("pyrity.toml", "data = [\"legacy/key.txt\"]\n");
    assert!(leaks(&project));
}

#[test]
fn a_redacted_result_is_compared_by_its_hash() {
    let python = format!("def key() -> str:\n    return {SECRET:?}\n");
    let project = project(&python, "[report]\nredact = [\"app.key\"]\n");
    assert!(!leaks(&project));
    project.run(&["verify"]).exits(1);
    project.edit("port/src/lib.rs", "\"\"", &format!("{SECRET:?}"));
    project.run(&["verify"]).exits(0);
}

#[test]
fn a_password_in_a_test_becomes_no_input() {
    let project = project(
        "def key(password: str) -> str:\n    return ''\n",
        "[report]\nredact = [\"password\"]\n",
    );
    project.write(
        "legacy/test_app.py",
        format!("import app\ndef test_key():\n    app.key({SECRET:?})\n"),
    );
    assert!(!leaks(&project));
}
