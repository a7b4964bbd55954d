//! `pyrity hunt`: searches for divergences, and adds their smallest witnesses to the corpus.

use std::hash::{BuildHasher, RandomState};
use std::time::{Duration, Instant};

use anyhow::Result;
use pyrity_hunt::Budget;
use pyrity_verdict::{Part, Shard, counted};

use super::check::capture_and_build;
use super::publish::ReportArgs;
use crate::cli::{Context, Exit};
use crate::interrupt;
use crate::pipeline::{Hunt, VerifyOptions, port};

/// Search for divergences, add them to the corpus, and give the verdict
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity hunt --time 600
  pyrity hunt --seed 7 --only 'billing.fees.*'
  pyrity hunt --time 3600 --shard 1/4")]
pub struct Args {
    /// Search this long; Ctrl-C ends it early and keeps the findings [default: a fixed number of calls]
    #[arg(long, value_name = "SECONDS")]
    time: Option<u32>,
    /// Without --time, the same seed repeats a hunt exactly [default: a new one]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Hunt and judge this module, class, function, program or route alone; a glob, and may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// Hunt the I-th of N shares of the functions; `capture --from` gathers what the shards found
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let publisher = args.report.begin(context)?;
    let mut source = publisher.source()?;
    port::require_port(&source)?;
    let (mut corpus, port) = capture_and_build(&mut source)?;
    let options = VerifyOptions { part: corpus.part(&args.only)?, ..VerifyOptions::default() };
    let hunt = Hunt { source: corpus.source, port: &port };

    let seed = args.seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000);
    let time = args.time.map(|seconds| Duration::from_secs(seconds.into()));
    let budget = time.map_or(Budget::Brief, Budget::Time);
    let started = Instant::now();
    let part = Part { shard: args.shard, ..options.part.clone() };
    let hunted = interrupt::gently(|stop| hunt.search(&corpus, &part, budget, seed, stop))?;
    context.console.note(format!(
        "Hunted with seed {seed}: {} in {:.1} s, {}.",
        counted(hunted.calls, "call"),
        started.elapsed().as_secs_f64(),
        counted(hunted.witnesses.len() as u64, "new input"),
    ));
    hunt.add_witnesses(&mut corpus, hunted)?;
    super::verify::conclude("hunt", &corpus, &port, &options, &publisher)
}
