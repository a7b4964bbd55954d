//! A small project that many tests share. `totals` imports `prices`; `labels` stands alone.

use crate::fixture::{CARGO_TOML, Fixture};

pub const CONFIG: &str = r#"[source]
root = "legacy"

[port]
crate = "port"

[inputs]
generate = false

[function."shop.prices.double"]
inputs = ["1", "21"]

[function."shop.totals.total"]
inputs = ["[1, 2]", "[]"]

[function."shop.labels.label"]
inputs = ["'tea'"]
"#;

pub const PRICES: &str = "def double(cents: int) -> int:\n    return cents * 2\n";

const TOTALS: &str = "from shop.prices import double


def total(lines: list[int]) -> int:
    return sum(map(double, lines))
";

pub const LABELS: &str = "def label(name: str) -> str:\n    return name + ' für dich'\n";

const PORT: &str = r#"pub fn double(cents: i64) -> i64 {
    cents * 2
}

pub fn total(lines: &[i64]) -> i64 {
    lines.iter().copied().map(double).sum()
}

pub fn label(name: &str) -> String {
    format!("{name} für dich")
}
"#;

pub fn new() -> Fixture {
    Fixture::new(&[
        ("pyrity.toml", CONFIG),
        ("legacy/shop/__init__.py", ""),
        ("legacy/shop/prices.py", PRICES),
        ("legacy/shop/totals.py", TOTALS),
        ("legacy/shop/labels.py", LABELS),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", PORT),
    ])
}

/// With generated inputs, small enough for the port's integers.
pub fn generating() -> Fixture {
    let project = new();
    project.edit("pyrity.toml", "generate = false", "int = { min = -100_000, max = 100_000 }");
    project
}

pub fn captured() -> Fixture {
    let project = new();
    project.run(&["capture"]).exits(0);
    project
}

/// The path of a module's vectors.
pub fn corpus_file(project: &Fixture, module: &str) -> String {
    let names = project.files("parity/corpus").into_keys();
    let mut own = names.filter(|name| name.as_str().starts_with(&format!("{module}.")));
    format!("parity/corpus/{}", own.next().unwrap())
}

/// Captures, and names the modules that were run for it.
#[track_caller]
pub fn recaptured(project: &Fixture) -> Vec<String> {
    let summary = project.run(&["capture", "--json"]).exits(0).json();
    let modules = summary["modules"].as_array().unwrap().iter();
    let captured = modules.filter(|module| module["state"] == "captured");
    captured.map(|module| module["name"].as_str().unwrap().to_owned()).collect()
}
