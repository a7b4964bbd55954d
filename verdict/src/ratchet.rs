//! Holds a run to a baseline: the gate passes while nothing got worse.

use std::collections::BTreeMap;

use crate::{
    Baseline, Failure, FailureKind as Kind, FunctionReport, Gate, Part, Report, counted, loosening,
};

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RatchetError {
    #[error(
        "it covers only {0}, which is less than this run; give the report of a whole run, or merge its shards first"
    )]
    Part(Box<Part>),
    #[error("it is not as pyrity wrote it ({0}); take it from a run again")]
    Edited(String),
    #[error(
        "it has format 1, which keeps only a sample of the vectors of {0}, and they have changed; verify the baseline's commit again with this version, and use that report"
    )]
    Sampled(String),
}

/// Replaces the report's gate. Its status and claim stay as they are.
pub fn ratchet(report: &mut Report, baseline: &Report) -> Result<(), RatchetError> {
    let part = report.part.clone().unwrap_or_default();
    if let Some(earlier) =
        baseline.part.as_ref().filter(|earlier| **earlier != Part { shard: None, ..part.clone() })
    {
        return Err(RatchetError::Part(earlier.clone().into()));
    }
    if let Some(first) = baseline.inconsistencies().into_iter().next() {
        return Err(RatchetError::Edited(first));
    }
    let (excused, mut failures): (Vec<_>, Vec<_>) = crate::gate::failures(report)
        .into_iter()
        .partition(|failure| is_excused(failure, baseline));
    failures.extend(regressions(report, baseline, &part)?);
    failures.extend(loosening::loosened(report, baseline, &part));
    let baseline = Baseline { port: baseline.provenance.port, counts: baseline.counts, excused };
    report.gate = Gate::new(failures, Some(baseline));
    Ok(())
}

/// A port in progress falls short of its thresholds by nature, and of the rest only as it did before.
fn is_excused(failure: &Failure, baseline: &Report) -> bool {
    match failure.kind {
        Kind::NothingMatched | Kind::Threshold | Kind::NotRun => true,
        Kind::Critical | Kind::Mutants | Kind::Lane => baseline.gate.lists(failure),
        // A module that is only now being ported had no coverage to fall from.
        Kind::Coverage => {
            baseline.gate.lists(failure)
                || baseline.module(&failure.name).is_some_and(|module| module.counts.matched == 0)
        }
        _ => false,
    }
}

fn regressions(
    report: &Report,
    baseline: &Report,
    part: &Part,
) -> Result<Vec<Failure>, RatchetError> {
    let whole = part.shard.is_none();
    let now: BTreeMap<_, _> =
        report.functions().map(|function| (&function.name, function)).collect();
    let in_part = baseline.modules.iter().filter(|module| part.has_module(&module.name));
    let before: BTreeMap<_, _> = in_part
        .flat_map(|module| &module.functions)
        .filter(|function| part.has_function(&function.name))
        .map(|function| (&function.name, function))
        .collect();
    let gone = before
        .keys()
        .filter(|name| whole && !now.contains_key(*name))
        .map(|name| (*name, "is no longer in the verdict".to_owned()));
    let mut worse = Vec::new();
    for (name, function) in &now {
        let with_keys = |&before: &&FunctionReport| {
            let ledger = before
                .ledger
                .with_keys(&function.ledger)
                .ok_or_else(|| RatchetError::Sampled((*name).clone()))?;
            Ok(FunctionReport { ledger, ..before.clone() })
        };
        let before = before.get(name).map(with_keys).transpose()?;
        worse.extend(regression(function, before.as_ref(), whole).map(|what| (*name, what)));
    }
    let was_broken =
        |name: &str| baseline.module(name).is_some_and(|module| module.fault.is_some());
    let broken =
        report.modules.iter().filter(|module| module.fault.is_some() && !was_broken(&module.name));
    let broken =
        broken.map(|module| (&module.name, "can no longer be read or imported".to_owned()));
    let all = worse.into_iter().chain(gone).chain(broken);
    Ok(all
        .map(|(name, what)| {
            Failure::new(Kind::Regression, name, format!("since the baseline, {name} {what}"))
        })
        .collect())
}

/// The worst that happened to a function. A shard cannot tell what disappeared.
fn regression(
    now: &FunctionReport,
    before: Option<&FunctionReport>,
    whole: bool,
) -> Option<String> {
    let known = before.map_or(&[][..], |before| &before.findings);
    if let Some(new) =
        now.findings.iter().find(|finding| !known.iter().any(|old| old.kind == finding.kind))
    {
        return Some(format!("has a new divergence: it {} at {}", new.summary, new.call));
    }
    let before = before?;
    let (current, earlier) = (&now.ledger, &before.ledger);
    let vectors = |count: u64| (count > 0).then(|| counted(count, "vector"));
    if let Some(vectors) = vectors(current.diverged.missing_from(&earlier.diverged)) {
        return Some(format!("has a new divergence, on {vectors}"));
    }
    if let Some(vectors) = vectors(earlier.all().missing_from(&current.all())).filter(|_| whole) {
        return Some(format!("has lost {vectors} from the corpus"));
    }
    let unmatched = if whole {
        earlier.matched.missing_from(&current.matched)
    } else {
        earlier.matched.found_in(&current.other)
    };
    if let Some(vectors) = vectors(unmatched) {
        return Some(format!("no longer matches on {vectors}"));
    }
    (before.target.is_some() && now.target.is_none()).then(|| "has lost its Rust function".into())
}
