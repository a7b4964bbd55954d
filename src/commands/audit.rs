//! `pyrity audit`: checks a report against its attestation and the project that it judged.

use anyhow::Result;
use camino::Utf8PathBuf;
use pyrity_report::{Audit, Standing, Trusted};
use pyrity_verdict::Report;
use serde_json::json;

use crate::cli::{Context, Exit};
use crate::pipeline::{BuiltPort, Corpus, Hunt, VerifyOptions, port};

/// Check a report against its signature and its evidence, running nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "Example:
  pyrity audit .pyrity/report/report.json --key ci.pub

Exit codes:
  0  the report is intact and about these files, whatever its verdict
  1  a check fails
  2  the report or a key cannot be read
  3  some evidence is missing")]
pub struct Args {
    /// A report.json with its attestation.json beside it, or their folder
    report: Utf8PathBuf,
    /// Demand a signature by an SSH public key in this file; may be repeated
    #[arg(long, value_name = "FILE")]
    key: Vec<Utf8PathBuf>,
    /// Also build and run the port, and demand the same verdict
    #[arg(long)]
    rerun: bool,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let path = if args.report.is_dir() { args.report.join("report.json") } else { args.report };
    let mut audit = Audit::open(&path, &Trusted::read(&args.key)?)?;
    if let Err(error) = check_project(&mut audit, context, args.rerun) {
        audit.add("evidence", Standing::Missing, format!("{error:#}"));
    }
    let result = json!({
        "standing": audit.standing(),
        "claim": audit.report.claim,
        "checks": audit.checks,
        "proves": audit.proves(),
        "does_not_prove": audit.leaves_open(),
    });
    context.console.result(&result, || audit.summary(context.console.colour()))?;
    Ok(match audit.standing() {
        Standing::Holds | Standing::Skipped => Exit::Passed,
        Standing::Fails => Exit::Diverged,
        Standing::Missing => Exit::Failed,
    })
}

/// An error means that the checks after it could not be made.
fn check_project(audit: &mut Audit, context: &Context, rerun: bool) -> Result<()> {
    let judged = audit.report.provenance.clone();
    let project = context.project()?;
    audit.hash("config", judged.config, project.config_hash());
    if !audit.corpus(&project.store()) {
        return Ok(());
    }
    let source = context.source()?;
    let corpus = match Corpus::read_on_any_machine(&source) {
        Ok(corpus) => corpus,
        Err(stale) => {
            audit.add("source", Standing::Fails, format!("{stale:#}"));
            return Ok(());
        }
    };
    audit.hash("source", judged.source, corpus.source_hash());
    let port = port::port_hash(&source)?;
    port.inspect(|&port| audit.hash("port", judged.port, port));
    if rerun && audit.standing() != Standing::Fails {
        let again = judge_again(corpus, &audit.report)?;
        if port.is_none() {
            audit.hash("port", judged.port, again.provenance.port);
        }
        audit.rerun(&again);
    } else if port.is_none() {
        audit.add("port", Standing::Missing, "an extension has no hash until --rerun imports it");
    }
    Ok(())
}

fn judge_again(mut corpus: Corpus, report: &Report) -> Result<Report> {
    let port = BuiltPort::new(corpus.source, &corpus.index.api)?;
    let part = report.part.clone().unwrap_or_default();
    // The hunt is seeded, and so finds again the witnesses that were not stored.
    if report.provenance.has_unsaved {
        Hunt { source: corpus.source, port: &port }.briefly(&mut corpus, &part)?;
    }
    super::verify::judge(&corpus, &port, &VerifyOptions { part, ..VerifyOptions::default() })
}
