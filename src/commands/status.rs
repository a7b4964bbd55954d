//! `pyrity status`: each step's progress, what can start next, and the runs so far.

use std::fs;
use std::io::Write;

use anyhow::Result;
use camino::Utf8Path;
use pyrity_scaffold::{History, Progress};
use pyrity_verdict::Report;
use tempfile::NamedTempFile;

use super::plan::{Planned, Wishes};
use crate::cli::{Context, Exit};
use crate::work::Work;

const HISTORY: &str = "runs.json";

/// Show each step's progress, what can start next, and the runs so far
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity status")]
pub struct Args {}

pub fn run(_: Args, context: &Context) -> Result<Exit> {
    let planned = Planned::open(context, None, &Wishes::default(), true)?;
    planned.migration()?;
    let corpus = planned.project.store().index()?;
    let history = history(planned.work.as_ref());
    let progress = Progress::new(&planned.plan, &planned.project.folder, corpus.as_ref(), &history);
    context.console.result(&progress, || progress.to_string())?;
    Ok(Exit::Passed)
}

/// A history that is damaged starts again, like any cache.
pub fn history(work: Option<&Work>) -> History {
    let text = work.and_then(|work| fs::read(work.path(HISTORY)).ok());
    text.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
}

/// Adds a run to the history of the project in `folder`. No verdict depends on that, so a failure
/// to write is not an error.
pub fn record(folder: &Utf8Path, command: &str, report: &Report) {
    let write = || {
        let work = Work::open(folder)?;
        let mut history = history(Some(&work));
        history.record(command, report, folder);
        let mut file = NamedTempFile::new_in(work.path(""))?;
        file.write_all(&serde_json::to_vec(&history)?)?;
        file.persist(work.path(HISTORY))?;
        anyhow::Ok(())
    };
    let _ = write();
}
