//! `pyrity check`: the main job, from two paths to a verdict.

use std::panic::resume_unwind;
use std::thread;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use super::publish::ReportArgs;
use crate::cli::{Context, Exit};
use crate::config::starter;
use crate::pipeline::{BuiltPort, CaptureOptions, Corpus, Pipeline, VerifyOptions};
use crate::project::{CONFIG, absolute, shown};

/// Capture what is stale, hunt briefly, and give the verdict
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity check legacy rust/billing
  pyrity check --locked")]
pub struct Args {
    /// A repository, a folder on sys.path, a package or one file
    #[arg(requires = "rust")]
    python: Option<Utf8PathBuf>,
    /// The folder of the port's crate
    rust: Option<Utf8PathBuf>,
    /// Never write parity/: refuse a stale corpus, and judge new witnesses without storing them
    #[arg(long)]
    locked: bool,
    /// Judge the corpus alone
    #[arg(long)]
    no_hunt: bool,
    #[command(flatten)]
    report: ReportArgs,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let publisher = args.report.begin(context)?;
    if let (Some(python), Some(rust)) = (&args.python, &args.rust) {
        match context.config_file()?.filter(|file| file.exists()) {
            Some(_) => context.project()?.agrees_with(python, rust)?,
            None => write_config(context, python, rust)?,
        }
    }
    let mut pipeline = Pipeline::open_then(context, || publisher.clear())?;
    pipeline.require_port()?;
    let (mut corpus, port) = if args.locked {
        let corpus = pipeline.corpus()?;
        let port = pipeline.port(&corpus.index.api)?;
        (corpus, port)
    } else {
        pipeline.spare_a_read_only_corpus()?;
        capture_and_build(&mut pipeline)?
    };
    if !args.no_hunt {
        pipeline.hunt_briefly(&mut corpus, &port)?;
    }
    let mut report = pipeline.verify(&corpus, &port, &VerifyOptions::default())?;
    let exit = publisher.publish(&mut report)?;
    super::status::record(&pipeline.project.folder, "check", &report);
    Ok(exit)
}

/// Brings the corpus up to date while the port compiles.
pub fn capture_and_build(pipeline: &mut Pipeline) -> Result<(Corpus, BuiltPort)> {
    let prepared = pipeline.prepare(&CaptureOptions::default())?;
    let (pipeline, api) = (&*pipeline, prepared.api.clone());
    pipeline.rules(&api)?;
    thread::scope(|scope| {
        let port = scope.spawn(|| pipeline.port(&api));
        let (corpus, summary) = pipeline.capture(prepared)?;
        for news in summary.changed_outcomes().into_iter().chain(summary.headline()) {
            pipeline.console.note(news);
        }
        Ok((corpus, port.join().unwrap_or_else(|panic| resume_unwind(panic))?))
    })
}

fn write_config(context: &Context, python: &Utf8Path, rust: &Utf8Path) -> Result<()> {
    let python = pyrity_planner::locate(python)?;
    if !rust.join("Cargo.toml").is_file() {
        let cause = if rust.exists() { "holds no Cargo.toml" } else { "does not exist" };
        bail!(
            "{rust} {cause}; name the folder of the port's crate, or start one with `pyrity scaffold`"
        );
    }
    let file = absolute(context.globals.config.as_deref().unwrap_or(CONFIG.as_ref()))?;
    let folder = file.parent().unwrap_or(&file);
    starter::create(&file, &starter::minimal(folder, &python, Some(&absolute(rust)?)))?;
    let file = shown(&file);
    context.console.note(format!("Wrote {file}; from now on `pyrity check` needs no paths."));
    Ok(())
}
