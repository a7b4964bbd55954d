//! The inputs of one entry, chosen by reference, so that they can be counted without being copied.

use pyrity_corpora::{Call, Fields, Input, Origin, SourcedInput};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Context;
use super::sequences::Parts;

/// How many inputs from tests and doctests one function keeps.
const MAX_SIGHTINGS: usize = 1000;

/// A [`Call`], borrowed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Step<'a, 'v> {
    pub function: &'a str,
    pub args: &'v Fields,
}

pub struct Inputs<'a, 'v> {
    /// Without the reads.
    chosen: Vec<(Origin, Vec<Step<'a, 'v>>)>,
    /// The attributes that each input ends by reading.
    reads: &'v [&'a str],
}

impl<'a, 'v> Inputs<'a, 'v> {
    pub fn of(context: &Context<'_>, given: &'a [SourcedInput], parts: &'v Parts<'a>) -> Self
    where
        'a: 'v,
    {
        let reads = parts.reads();
        let borrowed = |found: &'a SourcedInput| {
            let calls = &found.input.calls[..found.input.calls.len() - reads.len()];
            let steps =
                calls.iter().map(|call| Step { function: &call.function, args: &call.args });
            (found.origin, steps.collect())
        };
        let mut chosen = distinct(given.iter().map(borrowed).collect());
        let from_config = given.iter().filter(|found| found.origin == Origin::Config).count();
        chosen.truncate(from_config + MAX_SIGHTINGS);
        let is_admitted = |step: &Step<'_, '_>| {
            step.args.is_empty() || {
                let domain = context.domain(step.function);
                domain.generate && step.args.values().all(|value| domain.admits(value))
            }
        };
        let admitted = parts.sequences().into_iter().filter(|steps| steps.iter().all(is_admitted));
        chosen.extend(admitted.map(|steps| (Origin::Edge, steps)));
        Self { chosen: distinct(chosen), reads }
    }

    pub fn spelled_out(&self) -> Vec<SourcedInput> {
        let found = |(origin, steps): &(Origin, Vec<Step<'_, '_>>)| {
            let calls = steps.iter().map(|step| Call::new(step.function, step.args.clone()));
            let reads = self.reads.iter().map(|&read| Call::new(read, Fields::default()));
            SourcedInput { origin: *origin, input: Input::new(calls.chain(reads).collect()) }
        };
        self.chosen.iter().map(found).collect()
    }

    /// How many calls of each function they hold.
    pub fn calls(&self) -> Vec<(&'a str, usize)> {
        let mut calls = FxHashMap::default();
        for step in self.chosen.iter().flat_map(|(_, steps)| steps) {
            *calls.entry(step.function).or_default() += 1;
        }
        let reads = self.reads.iter().map(|&read| (read, self.chosen.len()));
        calls.into_iter().chain(reads).collect()
    }
}

/// Of equal inputs, keeps the first.
fn distinct<'a, 'v>(
    mut inputs: Vec<(Origin, Vec<Step<'a, 'v>>)>,
) -> Vec<(Origin, Vec<Step<'a, 'v>>)> {
    let mut seen = FxHashSet::with_capacity_and_hasher(inputs.len(), Default::default());
    let is_first: Vec<_> = inputs.iter().map(|(_, steps)| seen.insert(steps)).collect();
    let mut is_first = is_first.into_iter();
    inputs.retain(|_| is_first.next().unwrap_or(true));
    inputs
}
