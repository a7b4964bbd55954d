//! `pyrity verify`: the CI gate, which holds the port against the corpus.

use anyhow::Result;
use pyrity_verdict::{Part, Report, Shard};

use super::publish::ReportArgs;
use crate::cli::{Context, Exit};
use crate::pipeline::{Pipeline, VerifyOptions};

/// Hold the port against the corpus: the gate for CI, which needs no Python
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity verify
  pyrity verify billing.fees
  pyrity verify --shard 1/4 --out shard-1")]
pub struct Args {
    /// Judge this module alone
    module: Option<String>,
    /// Judge the Ith of N shares of the vectors; `pyrity merge` joins the reports
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Run the Python again too: report its drift from the corpus, and the speed of each side
    #[arg(long)]
    replay: bool,
    /// Take the port's speed from an optimised build
    #[arg(long, requires = "replay")]
    release: bool,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let publisher = args.report.begin(context)?;
    let pipeline = Pipeline::open_then(context, || publisher.clear())?;
    let options = VerifyOptions {
        part: Part { shard: args.shard, module: args.module },
        replay: args.replay,
        release: args.release,
    };
    let mut report = verdict(&pipeline, &options)?;
    let exit = publisher.publish(&mut report)?;
    super::status::record(&pipeline.project.folder, "verify", &report);
    Ok(exit)
}

/// The verdict on the corpus as it is, neither written nor printed.
pub fn verdict(pipeline: &Pipeline, options: &VerifyOptions) -> Result<Report> {
    let corpus = pipeline.corpus()?;
    if let Some(module) = &options.part.module {
        corpus.require_module(module)?;
    }
    let port = pipeline.port(&corpus.index.api)?;
    pipeline.verify(&corpus, &port, options)
}
