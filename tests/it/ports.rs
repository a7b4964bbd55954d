//! Ports as people have them: behind PyO3, and with errors that have been renamed.

use crate::fixture::{CARGO_TOML, Fixture};

const CONFIG: &str = "[source]\nroot = \"legacy\"\n\n[port]\ncrate = \"port\"\n";

#[test]
fn an_entry_of_errors_that_names_nothing_is_reported_and_mended() {
    let python = "def half(n: int) -> int:\n    if n < 0:\n        raise KeyError(n)\n    \
                  if n % 2:\n        raise ValueError(n)\n    return n // 2\n";
    let rust = "#[derive(Debug)]\npub enum Error { Uneven, Negative }\n\
                pub fn half(n: i64) -> Result<i64, Error> {\n\
                if n < 0 { Err(Error::Negative) } else if n % 2 == 1 { Err(Error::Uneven) } else { Ok(n / 2) } }";
    let errors = "[errors]\nKeyError = [\"Error::Negative\"]\nValueError = [\"Error::Odd\"]\n";
    let project = Fixture::new(&[
        ("legacy/calc.py", python),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", rust),
        ("pyrity.toml", &format!("{CONFIG}{errors}")),
    ]);
    project.run(&["check", "--no-hunt"]).exits(1).says("nor its answers: `Error::Odd`.");
    project.run(&["suggest", "--write"]).exits(0);
    assert_eq!(project.read("pyrity.toml"), CONFIG.to_owned() + &errors.replace("Odd", "Uneven"));
    let mended = project.run(&["verify"]).exits(0);
    assert!(!mended.text().contains("neither"), "{}", mended.text());
}

/// The compiled module may be installed, and the legacy may prefer it.
#[test]
#[ignore = "fetches PyO3 from the registry"]
fn a_pyo3_crate_is_never_its_own_reference() {
    let project = Fixture::copy_of("tests/cases/extension");
    project.write("pyrity.toml", CONFIG.replace("\n\n", "\ninclude = [\"shop.rates.rate\"]\n\n"));
    project.run(&["check", "--no-hunt"]).exits(0);
    let built = project.files(".pyrity/port/bin").into_values().next().unwrap();
    project.write("legacy/shop/_fast.so", built);
    project.append(
        "legacy/shop/rates.py",
        "try:\n    from ._fast import rate\nexcept ImportError:\n    pass\n",
    );
    project.edit("legacy/shop/rates.py", "20", "21");
    assert_eq!(
        project.run(&["check", "--no-hunt", "--json"]).statuses()["shop.rates.rate"],
        "diverged"
    );
}
