//! The arguments that tests and the config show to work, which edges are varied around.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Call, Fields, Signature, short_name};
use rustc_hash::FxHashMap;

use super::configured::Written;
use crate::inspection::Sighting;

/// By function, the arguments of calls that are not expected to raise, the most telling first.
pub type Examples = FxHashMap<String, Vec<Fields>>;

pub fn collect(sightings: &[Sighting], written: &[Written<'_>]) -> Examples {
    let mut calls: Vec<&Call> = sightings
        .iter()
        .flat_map(|sighting| sighting.input.calls.iter().zip(&sighting.raises))
        .filter(|(_, raises)| !**raises)
        .map(|(call, _)| call)
        .collect();
    // An empty or a huge argument is a poor base to vary.
    calls.sort_by_cached_key(|call| {
        (
            call.args.values().map(|value| value.weight().abs_diff(120)).sum::<u64>()
                / call.args.0.len().max(1) as u64
                + 200 * u64::from(call.args.is_empty()),
            *call,
        )
    });
    calls.dedup();
    let mut examples = Examples::default();
    for call in calls.into_iter().chain(written.iter().flat_map(|entry| &entry.input.calls)) {
        examples.entry(call.function.clone()).or_default().push(call.args.clone());
    }
    examples
}

/// A function without examples borrows those of one with the same name and parameters, which is
/// usually its wrapper in another module. `as_read` holds the signatures that the config replaced.
pub fn share_with_namesakes(
    api: &Api,
    as_read: &BTreeMap<String, Signature>,
    examples: &mut Examples,
) {
    let free = api
        .functions
        .values()
        .filter(|function| function.class.is_none() && function.fixed.is_empty())
        .map(|function| as_read.get(&function.name).unwrap_or(function));
    let (lenders, borrowers): (Vec<_>, Vec<_>) =
        free.partition(|function| examples.contains_key(&function.name));
    let lenders: FxHashMap<_, _> =
        lenders.into_iter().map(|lender| (short_name(&lender.name), lender)).collect();
    for borrower in borrowers {
        let lender = lenders
            .get(short_name(&borrower.name))
            .filter(|lender| lender.params == borrower.params);
        let lent = lender.and_then(|lender| examples.get(&lender.name).cloned());
        examples.extend(lent.map(|lent| (borrower.name.clone(), lent)));
    }
}
