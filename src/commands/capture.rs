//! `pyrity capture`: records the Python's outcomes into the corpus.

use anyhow::Result;
use camino::Utf8PathBuf;

use crate::cli::{Context, Exit};
use crate::pipeline::{Capture, CaptureOptions, Modules};

/// Record the Python's outcomes into the corpus
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity capture
  pyrity capture --record \"python scripts/month_end.py\"
  pyrity capture --from shard-1 shard-2")]
pub struct Args {
    /// Also run this shell command in the sandbox, and keep the inputs of its calls into the API
    #[arg(long, value_name = "COMMAND")]
    record: Vec<String>,
    /// Also take the inputs that hunts have added to these copies of parity/
    #[arg(long, value_name = "FOLDER", num_args = 1..)]
    from: Vec<Utf8PathBuf>,
    /// Capture every module, stale or not
    #[arg(long)]
    force: bool,
    /// Drop the corpus of modules whose source is gone and that are not retired
    #[arg(long)]
    prune: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let mut source = context.source()?;
    let modules = Modules::prepare(
        &mut source,
        &CaptureOptions {
            record: args.record,
            from: args.from,
            force: args.force,
            prune: args.prune,
            check_environment: true,
        },
    )?;
    let summary = Capture::run(modules)?.summary;
    context.console.result(&summary, || summary.to_string())?;
    Ok(if summary.has_failures() { Exit::Failed } else { Exit::Passed })
}
