//! `pyrity verify`: the CI gate, which holds the port against the corpus.

use anyhow::Result;
use pyrity_verdict::{Part, Report, Shard};

use super::memory;
use super::publish::{Publisher, ReportArgs};
use crate::cli::{Context, Exit};
use crate::pipeline::{BuiltPort, Corpus, Verification, VerifyOptions};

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
    /// Judge this module, class, function, program or route alone; a glob, and may be repeated
    #[arg(long, value_name = "NAME", conflicts_with_all = ["module", "shard"])]
    only: Vec<String>,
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
    let source = publisher.source()?;
    let corpus = Corpus::read(&source)?;
    let options = VerifyOptions {
        part: Part { shard: args.shard, module: args.module, ..corpus.part(&args.only)? },
        replay: args.replay,
        release: args.release,
    };
    if let Some(module) = &options.part.module {
        corpus.require_module(module)?;
    }
    let port = BuiltPort::new(&source, &corpus.index.api)?;
    conclude("verify", &corpus, &port, &options, &publisher)
}

/// The verdict on a corpus, neither written nor printed.
pub fn judge(corpus: &Corpus, port: &BuiltPort, options: &VerifyOptions) -> Result<Report> {
    let approval = super::plan::approval(&corpus.source.project, &corpus.source.analysis)?;
    Verification::run(corpus, port, options, approval)
}

/// How every command that gives a verdict ends: it is written, printed and added to the history.
pub fn conclude(
    command: &str,
    corpus: &Corpus,
    port: &BuiltPort,
    options: &VerifyOptions,
    publisher: &Publisher,
) -> Result<Exit> {
    let mut report = judge(corpus, port, options)?;
    let mut memory = memory::read(&corpus.source.work);
    let changes = memory.advance(&report, corpus.source.project.config.demands());
    let exit = publisher.publish(&mut report, changes.as_ref())?;
    memory::write(&corpus.source.work, &memory);
    super::status::record(&corpus.source.project.folder, command, &report);
    Ok(exit)
}
