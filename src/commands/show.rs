//! `pyrity show`: all the vectors of a finding, with both sides.

use anyhow::{Result, bail};
use pyrity_report::{FindingInFull, in_full};
use pyrity_verdict::{Finding, KnownFinding, ShownCall};

use super::memory;
use crate::cli::{Context, Exit};
use crate::pipeline::{BuiltPort, Corpus, Hunt, Shown};

/// A shorter start of an id is more likely a name.
const FEWEST_DIGITS: usize = 6;

/// Show every vector of a finding, with what both sides give now
#[derive(Debug, clap::Args)]
#[command(after_help = "Examples:\n  pyrity show 3fa2b1c4\n  pyrity show billing.fees.total")]
pub struct Args {
    /// A finding's id, as a run printed it; or a name as for --only, for all that is open in it
    finding: String,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let source = context.source()?;
    let memory = memory::read(&source.work);
    let id = args.finding.to_lowercase();
    let is_id = id.len() >= FEWEST_DIGITS && id.bytes().all(|byte| byte.is_ascii_hexdigit());
    let known = memory.findings().filter(|known| is_id && known.id.to_string().starts_with(&id));
    let known: Vec<&KnownFinding> = known.collect();

    let mut corpus = Corpus::read(&source)?;
    let part = match known.as_slice() {
        [] => match corpus.part(std::slice::from_ref(&args.finding)) {
            Err(_) if is_id => bail!(
                "the last runs had no finding {id}; `pyrity check` prints the id of each that is open"
            ),
            part => part?,
        },
        known => corpus.part(&Vec::from_iter(known.iter().map(|it| it.function.clone())))?,
    };
    let port = BuiltPort::new(&source, &corpus.index.api)?;
    // The hunt is seeded, and so finds again the witnesses that were not stored.
    if memory.has_unsaved {
        Hunt { source: &source, port: &port }.briefly(&mut corpus, &part)?;
    }
    let wanted: Vec<_> = known.iter().map(|known| &known.calls).collect();
    let Shown { report, calls } = Shown::new(&corpus, &port, part, &wanted)?;

    let is_asked = |finding: &Finding| {
        known.is_empty() || wanted.iter().any(|calls| calls.overlaps(&finding.calls))
    };
    let mut findings = Vec::new();
    for function in report.functions() {
        let open = function.findings.iter().map(|finding| (finding, false));
        let waived = function.waived_findings.iter().map(|finding| (finding, true));
        for (finding, waived) in open.chain(waived).filter(|(finding, _)| is_asked(finding)) {
            let vectors = calls.iter().filter(|it| finding.calls.contains(it.id, it.index));
            let (function, vectors) = (&function.name, vectors.collect());
            findings.push(FindingInFull { function, waived, finding, vectors });
        }
    }
    let others: Vec<&ShownCall> = calls.iter().filter(|it| it.status != "diverged").collect();
    let of_name = known.is_empty().then_some(&report);
    let not_run = of_name.map(|report| &report.not_run);
    let result = serde_json::json!({
        "findings": findings,
        "other_vectors": others,
        "not_run": not_run.unwrap_or(&Vec::new()),
    });
    let colour = context.console.colour();
    context.console.result(&result, || in_full(&findings, &others, of_name, colour))?;
    Ok(Exit::Passed)
}
