//! `pyrity schema`: the JSON Schema of a format, generated from its types.

use anyhow::Result;
use pyrity_corpora::Vector;
use pyrity_corpora::store::Index;
use pyrity_planner::migration::Plan;
use pyrity_verdict::Report;
use schemars::schema_for;

use crate::cli::{Context, Exit};
use crate::config::Config;

/// Print the JSON Schema of a file that pyrity reads or writes
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:\n  pyrity schema config > pyrity.schema.json")]
pub struct Args {
    format: Format,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
enum Format {
    /// pyrity.toml
    Config,
    /// parity/corpus.json
    Corpus,
    /// A line of a file in parity/corpus
    Vector,
    /// report.json
    Report,
    /// What `pyrity plan --json` prints
    Plan,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let schema = match args.format {
        Format::Config => schema_for!(Config),
        Format::Corpus => Index::file_schema(),
        Format::Vector => schema_for!(Vector),
        Format::Report => schema_for!(Report),
        Format::Plan => schema_for!(Plan),
    };
    context.console.print(&serde_json::to_string_pretty(&schema)?)?;
    Ok(Exit::Passed)
}
