//! The tests that a report offers to paste, put into the port and run by cargo.

use std::process::Command;

use pyrity_verdict::Report;

use crate::fixture::Fixture;

pub struct Pasted<'a> {
    project: &'a Fixture,
    folder: String,
    tests: Vec<String>,
}

impl<'a> Pasted<'a> {
    pub fn new(project: &'a Fixture, report: &Report) -> Self {
        let findings = report.functions().flat_map(|function| &function.findings);
        let tests = findings.filter_map(|finding| finding.test.clone()).collect();
        let config: toml::Table = project.read("pyrity.toml").parse().unwrap();
        let folder = config["port"].get("crate").and_then(|it| it.as_str()).unwrap_or("port");
        Self { project, folder: folder.into(), tests }
    }

    /// What is wrong if each test is to end with this word of cargo's: `ok` or `FAILED`.
    pub fn faults(&self, end: &str) -> Vec<String> {
        if self.tests.is_empty() {
            return Vec::new();
        }
        let modules =
            self.tests.iter().enumerate().map(|(n, test)| format!("mod t{n} {{\n{test}\n}}\n"));
        let file = format!("{}/tests/pasted.rs", self.folder);
        self.project.write(&file, String::from_iter(modules));
        let output = Command::new("cargo")
            .args(["test", "--test", "pasted", "--config", "profile.dev.debug=false"])
            .env("CARGO_TARGET_DIR", self.project.path(".pyrity/pasted"))
            .env("RUSTFLAGS", "-Awarnings")
            .current_dir(self.project.path(&self.folder))
            .output()
            .unwrap();
        std::fs::remove_file(self.project.path(&file)).unwrap();
        let stdout = String::from_utf8_lossy(&output.stdout);
        if !stdout.contains("test result:") {
            return vec![format!(
                "its tests to paste do not run:\n{}",
                String::from_utf8_lossy(&output.stderr)
            )];
        }
        let ends_so = |n: usize| {
            stdout
                .lines()
                .any(|line| line.starts_with(&format!("test t{n}::")) && line.ends_with(end))
        };
        let wrong = self.tests.iter().enumerate().filter(|(n, _)| !ends_so(*n));
        wrong.map(|(_, test)| format!("this test to paste is not {end}:\n{test}")).collect()
    }
}
