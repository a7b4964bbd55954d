//! Scaffolds compile without warnings, and bind every function that they declare.

use std::process::Command;

use crate::fixture::Fixture;

/// Gives how many functions were declared.
fn compiles_and_binds(fixture: &Fixture) -> usize {
    let scaffold = fixture.run(&["scaffold", "--json"]).exits(0).json();
    let build = Command::new(env!("CARGO"))
        .args(["check", "--quiet"])
        .current_dir(fixture.path(scaffold["crate"].as_str().unwrap()))
        .env("CARGO_TARGET_DIR", fixture.path("target"))
        .output()
        .unwrap();
    assert_eq!((String::from_utf8_lossy(&build.stderr), build.status.code()), ("".into(), Some(0)));

    let report = fixture.run(&["verify", "--json"]).json();
    let modules = report["modules"].as_array().unwrap();
    let functions = || modules.iter().flat_map(|module| module["functions"].as_array().unwrap());
    let declared = scaffold["declared"].as_array().unwrap();
    let is_bound = |name: &&serde_json::Value| {
        functions().any(|found| found["name"] == **name && found["target"].is_string())
    };
    let unbound: Vec<_> = declared.iter().filter(|name| !is_bound(name)).collect();
    assert!(unbound.is_empty(), "{unbound:?} in {:#}", report["not_run"]);
    assert_eq!(report["counts"]["diverged"], 0, "an untouched stub is not_run");
    declared.len()
}

#[test]
fn odd_names_and_types_become_plain_rust() {
    let fixture = Fixture::new(&[
        ("odd.py", include_str!("odd.txt")),
        ("pyrity.toml", "[inputs]\ngenerate = false\n"),
    ]);
    fixture.run(&["capture"]).exits(0);
    compiles_and_binds(&fixture);
    let rust = fixture.read("rust/odd/src/lib.rs").split_whitespace().collect::<Vec<_>>().join(" ");
    for expected in [
        "pub enum Colour { DarkRed, Self_, }",
        "pub struct Node { pub r#type: String, pub next: Option<Box<Self>>, }",
        "pub struct Options { pub width: i64, }",
        "pub fn push(&mut self, item: i64) {",
        "pub fn last(&self) -> i64 {",
        "pub fn of(text: &str) -> Result<Self, Error> {",
        "impl std::ops::Mul<i64> for Result_ {",
        "pub fn first(items: &[i64]) -> Result<i64, Error> {",
        "pub fn first_or_zero(items: &[i64]) -> i64 {",
        "pub fn r#match(self_: &str, r#fn: &[u8], r#gen: &str, rest: &[f64]) -> (String,) {",
        "items: &mut Vec<String>, seen: &BTreeSet<i64>, by: Option<&BTreeMap<Colour, f64>>",
        "pub fn describe(node: &Node, options: &Options, colour: Colour) -> Vec<String> {",
        "pub fn untyped(value: f64, scale: i64) -> Vec<f64> {",
        "// `apply` is left out: for `function`",
    ] {
        assert!(rust.contains(expected), "no {expected} in:\n{rust}");
    }
}

#[test]
#[ignore = "installs packages from PyPI and crates from crates.io"]
fn published_packages_scaffold_and_bind() {
    for (package, at_least) in
        [("inflection==0.5.1", 12), ("semver==3.0.4", 35), ("humanize==4.12.3", 15)]
    {
        let fixture = Fixture::new(&[(
            "pyrity.toml",
            "[source]\nroot = \"legacy\"\n[inputs]\ngenerate = false\n",
        )]);
        let install = Command::new("python3")
            .args([
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--no-compile",
                package,
                "--target",
            ])
            .arg(fixture.path("legacy"))
            .output()
            .unwrap();
        assert!(install.status.success(), "{install:?}");
        fixture.run(&["capture"]).exits(0);
        let declared = compiles_and_binds(&fixture);
        assert!(declared >= at_least, "{package}: {declared}");
    }
}

const UNTYPED_OPERATORS: &str = r#"class Zero:
    """Nothing at all."""

    def size(self) -> int:
        return 0


class Span:
    """A stretch of days."""

    def __init__(self, days: int):
        """Makes a span."""
        self.days = days

    def __add__(self, other):
        if isinstance(other, Span):
            return Span(self.days + other.days)
        return other + "+" * min(self.days, 3) if isinstance(other, str) else NotImplemented

    def __mul__(self, other):
        return Span(self.days * other) if isinstance(other, int) else NotImplemented

    __rmul__ = __mul__

    def __isub__(self, other: int):
        self.days -= other
        return self
"#;

#[test]
fn operators_take_the_operands_on_which_calls_returned_and_docs_stay_with_their_class() {
    let config = r#"[inputs]
generate = false
[function."spans.Span.__add__"]
inputs = ["o = Span(1); o.__add__(Span(2))", "o = Span(1); o.__add__('a')", "o = Span(1); o.__add__(0.5)"]
[function."spans.Span.*mul__"]
inputs = ["o = Span(1); o.__mul__('a'); o.__mul__(2); o.__rmul__(3)"]
"#;
    let fixture = Fixture::new(&[("spans.py", UNTYPED_OPERATORS), ("pyrity.toml", config)]);
    fixture.run(&["capture"]).exits(0);
    compiles_and_binds(&fixture);
    let rust = fixture.read("rust/spans/src/lib.rs");
    let heads = rust.lines().filter_map(|line| line.strip_prefix("impl std::ops::"));
    assert_eq!(
        Vec::from_iter(heads),
        [
            "Add<String> for Span {",
            "Add for Span {",
            "Mul<i64> for Span {",
            "Mul<Span> for i64 {",
            "SubAssign<i64> for Span {"
        ],
        "{rust}"
    );
    assert!(rust.contains("Add<String> for Span {\n    type Output = String;"), "{rust}");
    assert_eq!(rust.matches("Makes a span.").count(), 1, "{rust}");
}
