//! A test of the judge itself: the best port that only ever returns a constant must not pass.

use std::collections::BTreeMap;
use std::process::Command;

use pyrity_corpora::store::Store;
use pyrity_corpora::{Kind, Value};

use crate::fixture::Fixture;

/// A command port that answers, for each function, whatever the Python returned most often.
fn constant_port(store: &Store) -> String {
    let index = store.index().unwrap().unwrap();
    let mut counts = BTreeMap::<String, BTreeMap<Value, u64>>::new();
    for vector in index.modules.values().flat_map(|entry| store.vectors(entry).unwrap()) {
        let vector = vector.unwrap();
        for (call, outcome) in vector.input.calls.iter().zip(&vector.outcomes) {
            if let Some(value) = outcome.value() {
                *counts
                    .entry(call.function.clone())
                    .or_default()
                    .entry(value.clone())
                    .or_default() += 1;
            }
        }
    }
    let mut script = String::from("while read -r line; do case $line in\n");
    for (function, values) in counts {
        let (value, _) = values.into_iter().max_by_key(|(_, count)| *count).unwrap();
        let answer = serde_json::json!({ "value": value }).to_string().replace('\'', "'\\''");
        script += &format!("*'\"function\":\"{function}\"'*) printf '%s\\n' '{answer}';;\n");
    }
    script + "*) echo '{\"value\": null}';; esac; done\n"
}

/// The functions that such a port matches, without constants and constructors, which show nothing.
fn fooled(project: &Fixture, source: &str) -> Vec<String> {
    let port = "[port]\ncommand = [\"/bin/sh\", \"port.sh\"]\n[errors]\nException = [\"Err\"]\n";
    project.write("pyrity.toml", format!("[source]\nroot = \"legacy\"\n{source}\n{port}"));
    project.run(&["capture"]).exits(0);
    let store = Store::at(project.path("parity"));
    project.write("port.sh", constant_port(&store));
    let api = store.index().unwrap().unwrap().api;
    let statuses = project.run(&["verify", "--json"]).exits(1).statuses();
    let shows_something =
        |name: &String| !matches!(api.functions[name].kind, Kind::Constant | Kind::Constructor);
    let matched = statuses.into_iter().filter(|(_, status)| status == "matched");
    matched.map(|(name, _)| name).filter(shows_something).collect()
}

#[test]
fn no_function_of_the_example_is_matched_by_a_constant() {
    let project = Fixture::copy_of("examples/billing");

    assert_eq!(fooled(&project, ""), [""; 0]);
}

#[test]
#[ignore = "needs PyPI"]
fn no_function_of_three_real_packages_is_matched_by_a_constant() {
    let project = Fixture::new(&[]);
    let installed = Command::new("python3")
        .args(["-m", "pip", "install", "--quiet", "--no-compile", "--target"])
        .arg(project.path("legacy"))
        .args(["inflection==0.5.1", "humanize==4.12.3", "semver==3.0.4"])
        .status();
    assert!(installed.unwrap().success());
    let source = r#"include = ["inflection", "humanize", "semver.version"]"#;
    // Without a translation, which `activate` would need a file for, these really are constant.
    let constant = ["humanize.i18n.decimal_separator", "humanize.i18n.thousands_separator"];
    let mut fooled = fooled(&project, source);
    fooled.retain(|name| !constant.contains(&name.as_str()));
    assert_eq!(fooled, [""; 0]);
}
