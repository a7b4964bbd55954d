//! `pyrity merge`: one report from the reports of all shards.

use anyhow::{Result, anyhow};
use camino::Utf8PathBuf;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::publish::ReportArgs;
use crate::cli::{Context, Exit};

/// Join the reports of all shards into the verdict that one run would give
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity merge shard-*/report.json --out report")]
pub struct Args {
    /// The report.json of each shard, or the folder that holds it
    #[arg(required = true, value_name = "REPORT")]
    reports: Vec<Utf8PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let files: Vec<_> = args
        .reports
        .into_iter()
        .map(|path| if path.is_dir() { path.join("report.json") } else { path })
        .collect();
    // One of them may lie in the folder that `begin` clears.
    let reports: Result<Vec<_>, _> =
        files.iter().map(|file| pyrity_report::read_report(file)).collect();
    let publisher = args.report.begin(context)?;
    let today = Timestamp::now().to_zoned(TimeZone::UTC).date();
    let mut report =
        pyrity_verdict::merge(reports?, today).map_err(|error| match error.report() {
            Some(index) => anyhow!("cannot merge {}: {error}", files[index]),
            None => anyhow!("cannot merge: {error}"),
        })?;
    publisher.publish(&mut report, None)
}
