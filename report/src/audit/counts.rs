//! Holds a report's counts against the corpus, as far as that needs no port.

use std::collections::BTreeMap;

use pyrity_corpora::Kind;
use pyrity_corpora::store::{Error, Index, Store};
use pyrity_verdict::{Report, counted};

/// What the corpus holds of one function.
#[derive(Default)]
struct Held {
    /// Inputs that start with it. Each counts somewhere, while later calls of a sequence may not.
    first: u64,
    /// Calls that the Python brought to an end. No other can match.
    comparable: u64,
}

fn held(report: &Report, store: &Store, index: &Index) -> Result<BTreeMap<String, Held>, Error> {
    let part = report.part.clone().unwrap_or_default();
    let mut functions: BTreeMap<String, Held> = BTreeMap::new();
    for (_, entry) in index.modules.iter().filter(|(name, _)| part.has_module(name)) {
        for vector in store.vectors(entry)? {
            let vector = vector?;
            if !part.has_vector(&vector) {
                continue;
            }
            let calls = vector.input.calls.into_iter().zip(vector.outcomes).enumerate();
            for (at, (call, outcome)) in
                calls.filter(|(_, (call, _))| part.has_function(&call.function))
            {
                let held = functions.entry(call.function).or_default();
                held.first += u64::from(at == 0);
                held.comparable += u64::from(outcome.end.is_comparable());
            }
        }
    }
    Ok(functions)
}

pub(super) fn faults(report: &Report, store: &Store, index: &Index) -> Result<Vec<String>, Error> {
    let held = held(report, store, index)?;
    let reported: BTreeMap<_, _> =
        report.functions().map(|function| (&function.name, function.counts)).collect();
    let mut faults = Vec::new();
    for (name, held) in &held {
        let signature = index.api.functions.get(name);
        let must_count = signature
            .is_some_and(|signature| signature.in_scope && signature.kind != Kind::Constant);
        let counts = reported.get(name).copied().unwrap_or_default();
        if must_count && counts.total.saturating_add(counts.outside) < held.first {
            faults.push(format!(
                "the report leaves out some of the {} of {name}",
                counted(held.first, "vector")
            ));
        }
    }
    for function in report.functions() {
        let stored = function.counts.matched.saturating_sub(function.ledger.unsaved);
        if stored > held.get(&function.name).map_or(0, |held| held.comparable) {
            faults.push(format!("{} has more matches than the corpus has outcomes", function.name));
        }
    }
    Ok(faults)
}
