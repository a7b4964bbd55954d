//! The `cargo-test` lane: the port's own tests, built and run in the sandbox.

use std::sync::Arc;

use camino::Utf8Path;
use pyrity_sandbox::Sandbox;
use pyrity_verdict::{Lane, LaneName};

use crate::cargo::{Cargo, Confined, Project, copy_sources};
use crate::mutants::copy_port;
use crate::{Error, Event, Progress, Settings, files};

const SHOWN_LINES: usize = 40;

pub fn cargo_test(
    settings: &Settings,
    sandbox: Arc<dyn Sandbox>,
    progress: Progress,
) -> Result<Lane, Error> {
    let work = settings.work.join("tests");
    let _lock = files::lock(&work)?;
    // On a copy, since resolving the tests' dependencies writes a lock file.
    let (settings, folder) = copy_port(settings, &work, "the lane `cargo-test`")?;
    let project = Project::find(&settings)?;
    let cargo = Cargo::new(&Settings { sandboxed_build: true, ..settings.clone() }, &project)?;
    let failed = |summary: &str, output: &str| Lane {
        name: LaneName::CargoTest,
        passed: false,
        summary: summary.into(),
        output: tail(output, &folder),
    };
    progress(Event::Resolving);
    if let Err(complaint) = cargo.metadata(&folder)? {
        return Ok(failed("its dependencies do not resolve", &complaint));
    }
    progress(Event::Building { round: 1 });
    let sources = copy_sources(&settings, &project, &settings.work.join("sources"))?;
    let confined = Confined::new(&*sandbox, &cargo, &sources, &settings.work.join("lane"))?;
    let output = confined
        .cargo(&["test", "--no-fail-fast", "--target-dir", confined.target().as_str()], &[])?;
    let stdout = String::from_utf8_lossy(&output.stdout);
    let count = |word: &str| -> u64 {
        let parts = stdout
            .lines()
            .filter_map(|line| line.strip_prefix("test result: "))
            .flat_map(|line| line.split([';', '.']));
        parts
            .filter_map(|part| part.trim().strip_suffix(word)?.trim().parse::<u32>().ok())
            .map(u64::from)
            .sum()
    };
    let (passed, failures) = (count("passed"), count("failed"));
    let summary = format!("{passed} passed, {failures} failed");
    Ok(match (output.exit.success(), passed, failures) {
        (true, 0, _) => failed("the port has no tests", ""),
        (true, ..) => {
            Lane { name: LaneName::CargoTest, passed: true, summary, output: String::new() }
        }
        (false, _, 0) => failed("the tests did not compile or did not finish", &output.stderr),
        (false, ..) => failed(&summary, &stdout),
    })
}

fn tail(output: &str, folder: &Utf8Path) -> String {
    let lines: Vec<_> = output.trim().lines().collect();
    lines[lines.len().saturating_sub(SHOWN_LINES)..].join("\n").replace(folder.as_str(), ".")
}
