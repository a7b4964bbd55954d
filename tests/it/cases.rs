//! The folders of `tests/cases`: a project each, and the statuses that are right for it.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::fixture::Fixture;

#[derive(Deserialize)]
struct Expected {
    function: BTreeMap<String, Row>,
}

#[derive(Deserialize)]
struct Row {
    status: Vec<String>,
    why: String,
}

fn check(case: &str) {
    let project = Fixture::copy_of(format!("tests/cases/{case}"));
    let expected: Expected = toml::from_str(&project.read("expected.toml")).unwrap();
    let statuses = project.run(&["check", "--json"]).exits(1).statuses();
    let mut wrong = Vec::new();
    for (name, row) in &expected.function {
        let status = statuses.get(name).map(String::as_str);
        if !row.status.iter().any(|right| Some(right.as_str()) == status) {
            wrong.push(format!("{name} is {status:?}, not one of {:?}: {}", row.status, row.why));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_rule_of_comparing_gives_its_status() {
    check("verdicts");
}

#[test]
fn modules_classes_and_fields_are_renamed_wholesale() {
    check("renamed");
}

#[test]
fn planted_faults_that_no_test_knows_are_found() {
    check("planted");
}

#[test]
fn records_and_call_sequences_meet_idiomatic_rust() {
    check("ledger");
}

#[test]
fn small_differences_are_seen_and_none_is_made_up() {
    check("subtle");
}
