//! Chooses the recorded inputs that are worth a vector: all that reach something new, and others
//! for as long as they are cheap to store.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, Detail, Input, SourcedInput};

use crate::batch::{Batch, Mode};
use crate::{Error, Session};

/// For one entry, so many are kept unless they are too large for a probe.
const LEAST: usize = 16;
/// Past these, only one that reaches something new is.
const MOST: usize = 200;
const MOST_BYTES: usize = 16 << 10;
/// A call that cannot be stored only says so, and more of one function say no more.
const MOST_UNSTORABLE: usize = 4;
/// What the worker lets the outcome of a probe take.
const LARGEST_PROBED: usize = 20_000;

impl Session {
    /// `inputs` share an entry, and come in the order of their variety. The result is sorted.
    pub(crate) fn telling(
        &mut self,
        api: &Api,
        inputs: &[SourcedInput],
    ) -> Result<Vec<SourcedInput>, Error> {
        // Runs and requests are dear to make, and rarely large.
        let is_program = inputs.iter().any(|it| api.program_of(it.input.entry()).is_some());
        let least = if is_program { MOST } else { LEAST };
        let mut kept = inputs.to_vec();
        let mut unstorable = BTreeMap::<String, usize>::new();
        kept.retain(|found| {
            found.input.calls.iter().find(|call| call.is_unstorable()).is_none_or(|call| {
                let count = unstorable.entry(call.function.clone()).or_default();
                *count += 1;
                *count <= MOST_UNSTORABLE
            })
        });
        if kept.len() > least {
            let plain = Vec::from_iter(kept.iter().map(|found| found.input.clone()));
            let mut is_kept = chosen(&self.reach(api, &plain)?, least).into_iter();
            kept.retain(|_| is_kept.next() == Some(true));
        }
        kept.sort_by(|a, b| a.input.cmp(&b.input));
        Ok(kept)
    }

    /// For each input, the size of its vector and what it is the first to reach, smallest input first.
    fn reach(&mut self, api: &Api, inputs: &[Input]) -> Result<Vec<Reach>, Error> {
        let mut order = Vec::from_iter(0..inputs.len());
        order.sort_by_cached_key(|&at| inputs[at].weight());
        let sorted = Vec::from_iter(order.iter().map(|&at| inputs[at].clone()));
        let (mut reach, mut seen) = (vec![Reach::default(); inputs.len()], BTreeSet::new());
        let mut dropped = Vec::new();
        for (at, probe) in order.into_iter().zip(self.probe(api, &sorted, Detail::Features)?) {
            let stored =
                serde_json::to_vec(&(&inputs[at], &probe.outcomes)).map_or(0, |it| it.len());
            reach[at].bytes = stored + if probe.outcomes.is_none() { LARGEST_PROBED } else { 0 };
            reach[at].is_new = probe.features.iter().filter(|&&it| seen.insert(it)).count() > 0;
            dropped.extend(probe.outcomes.is_none().then_some(at));
        }
        if dropped.is_empty() {
            return Ok(reach);
        }
        // Those past the budget of a probe still tell their marks, though not how often they passed them.
        let mut marks = BTreeSet::from_iter(seen.into_iter().map(|feature| feature >> 4));
        let batch = Batch::new(api, &self.shared.settings, dropped.iter().map(|&at| &inputs[at]))?;
        let records = self.run(&batch, &batch.all(), Mode::Coverage, 0, true)?.records;
        for (at, record) in dropped.into_iter().zip(records) {
            let passed = record.extra::<Vec<Vec<u32>>>().into_iter().flatten();
            reach[at].is_new = passed.filter(|&it| marks.insert(it)).count() > 0;
        }
        Ok(reach)
    }
}

#[derive(Default, Clone, Copy)]
struct Reach {
    bytes: usize,
    is_new: bool,
}

fn chosen(inputs: &[Reach], least: usize) -> Vec<bool> {
    let mut bytes = 0;
    let is_kept = |(at, input): (usize, &Reach)| {
        bytes += input.bytes;
        let is_among_the_least = at < least && input.bytes < LARGEST_PROBED;
        input.is_new || is_among_the_least || (at < MOST && bytes <= MOST_BYTES)
    };
    inputs.iter().enumerate().map(is_kept).collect()
}
