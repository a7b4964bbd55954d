//! `pyrity check`: the main job, from two paths to a verdict.

use std::panic::resume_unwind;
use std::thread;

use anyhow::{Result, bail};
use camino::{Utf8Path, Utf8PathBuf};

use super::publish::ReportArgs;
use crate::cli::{Context, Exit};
use crate::config::starter;
use crate::pipeline::{
    BuiltPort, Capture, CaptureOptions, Corpus, Hunt, Modules, Source, VerifyOptions, port, rules,
};
use crate::project::{CONFIG, absolute, shown};

/// Capture what is stale, hunt briefly, and give the verdict
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:
  pyrity check legacy rust/billing
  pyrity check --only billing.fees.total
  pyrity check --locked")]
pub struct Args {
    /// A repository, a folder on sys.path, a package or one file
    #[arg(requires = "rust")]
    python: Option<Utf8PathBuf>,
    /// The folder of the port's crate
    rust: Option<Utf8PathBuf>,
    /// Hunt and judge this module, class, function, program or route alone; a glob, and may be repeated
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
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
    let mut source = publisher.source()?;
    port::require_port(&source)?;
    let (mut corpus, port) = if args.locked {
        let corpus = Corpus::read(&source)?;
        let port = BuiltPort::new(&source, &corpus.index.api)?;
        (corpus, port)
    } else {
        source.spare_a_read_only_corpus()?;
        capture_and_build(&mut source)?
    };
    let options = VerifyOptions { part: corpus.part(&args.only)?, ..VerifyOptions::default() };
    if !args.no_hunt {
        Hunt { source: corpus.source, port: &port }.briefly(&mut corpus, &options.part)?;
    }
    super::verify::conclude("check", &corpus, &port, &options, &publisher)
}

/// Brings the corpus up to date while the port compiles.
pub fn capture_and_build(source: &mut Source) -> Result<(Corpus<'_>, BuiltPort)> {
    let modules = Modules::prepare(source, &CaptureOptions::default())?;
    let (source, api) = (modules.source, modules.api.clone());
    // A mistake in a waiver should not have to wait for the capture.
    rules(source, &api)?;
    thread::scope(|scope| {
        let port = scope.spawn(|| BuiltPort::new(source, &api));
        let Capture { corpus, summary } = Capture::run(modules)?;
        for news in summary.changed_outcomes().into_iter().chain(summary.headline()) {
            source.console.note(news);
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
