//! The folders of `tests/cases`: a project each, and the status that is right for each function.
//!
//! A case may have a `mend.patch`, after which each function that diverged must not. Each test that its
//! report offers to paste must fail before that, and pass after it.

use std::collections::BTreeMap;
use std::process::Command;

use camino::Utf8Path;
use pyrity_verdict::{FunctionReport, Report};
use serde::Deserialize;

use crate::fixture::Fixture;
use crate::pasted::Pasted;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    /// What the case needs and not every machine has.
    needs: Option<String>,
    /// The packages of its virtual environment, if it has one.
    #[serde(default)]
    venv: Vec<String>,
    /// By name. A name that ends with `*` stands for the functions beneath it that have no row.
    function: BTreeMap<String, Row>,
}

#[derive(Deserialize)]
struct Row {
    status: Vec<String>,
    /// Its status after the mend, where that matters.
    mended: Option<String>,
    /// How many findings it has, where that matters.
    findings: Option<usize>,
    /// Whether its findings must come with a test to paste.
    #[serde(default)]
    has_test: bool,
    why: String,
}

impl Expected {
    fn row(&self, function: &str) -> Option<&Row> {
        let covers =
            |name: &String| name.strip_suffix('*').is_some_and(|start| function.starts_with(start));
        let around = || self.function.iter().rfind(|(name, _)| covers(name)).map(|(_, row)| row);
        self.function.get(function).or_else(around)
    }
}

fn run_in(project: &Fixture, command: &mut Command) {
    assert!(command.current_dir(project.root()).status().unwrap().success(), "{command:?}");
}

/// What is wrong with the statuses of a case.
fn faults(project: &Fixture, expected: &Expected) -> Vec<String> {
    if !expected.venv.is_empty() {
        run_in(project, Command::new("python3").args(["-m", "venv", ".venv"]));
        run_in(
            project,
            Command::new(project.path(".venv/bin/pip"))
                .args(["install", "-q"])
                .args(&expected.venv),
        );
    }
    let run = project.run(&["check", "--json"]);
    let statuses = run.statuses();
    let report: Report = serde_json::from_value(run.json()).unwrap();
    let pasted = Pasted::new(project, &report);
    let mut faults = pasted.faults("FAILED");
    for FunctionReport { name, findings, .. } in report.functions() {
        if let Some(Row { findings: Some(count), why, .. }) = expected.row(name)
            && findings.len() != *count
        {
            let calls = Vec::from_iter(findings.iter().map(|finding| &finding.call));
            faults.push(format!("{name} has the findings {calls:?}, and not {count}: {why}"));
        }
    }
    let untested = report.functions().filter(|function| {
        expected.row(&function.name).is_some_and(|row| row.has_test)
            && function.findings.iter().any(|finding| finding.test.is_none())
    });
    faults.extend(untested.map(|function| format!("{} has no test to paste", function.name)));
    for (name, status) in &statuses {
        match expected.row(name) {
            Some(row) if row.status.contains(status) => {}
            Some(row) => {
                faults.push(format!("{name} is {status}, not one of {:?}: {}", row.status, row.why))
            }
            None => faults.push(format!("{name} is {status}, and is not expected at all")),
        }
    }
    let absent = expected
        .function
        .keys()
        .filter(|name| !name.ends_with('*') && !statuses.contains_key(*name));
    faults.extend(absent.map(|name| format!("{name} is not in the verdict")));
    if project.path("mend.patch").exists() {
        run_in(project, Command::new("git").args(["apply", "mend.patch"]));
        for (name, status) in project.run(&["check", "--json"]).statuses() {
            let wanted = expected.row(&name).and_then(|row| row.mended.as_ref());
            if wanted.map_or(status == "diverged", |it| *it != status) {
                faults.push(format!("{name} is {status} although it is mended"));
            }
        }
        faults.extend(pasted.faults("ok"));
    }
    faults
}

/// `PYRITY_CASE=NAME,NAME` picks some cases.
fn check_cases(with_needs: bool) {
    let folder = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases");
    let only = std::env::var("PYRITY_CASE").ok();
    let mut all = Vec::new();
    for case in folder.read_dir_utf8().unwrap().map(Result::unwrap) {
        let project = Fixture::copy_of(case.path());
        let expected: Expected = toml::from_str(&project.read("expected.toml")).unwrap();
        if expected.needs.is_some() == with_needs
            && only.as_ref().is_none_or(|names| names.split(',').any(|it| it == case.file_name()))
        {
            all.extend(
                faults(&project, &expected)
                    .iter()
                    .map(|fault| format!("{}: {fault}", case.file_name())),
            );
        }
    }
    assert!(all.is_empty(), "{}", all.join("\n"));
}

#[test]
fn every_function_of_every_case_has_its_status() {
    check_cases(false);
}

#[test]
#[ignore = "needs what each case says, such as a registry"]
fn so_has_every_function_of_the_cases_that_need_more() {
    check_cases(true);
}
