//! Chooses the recorded inputs that are worth a vector: enough to reach all that they do, and others
//! for as long as they are cheap to store.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, Detail, Input, Outcome, Probe, SourcedInput};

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
        if !is_program {
            self.drop_unused_files(api, &mut kept)?;
        }
        if kept.len() > least {
            let plain = Vec::from_iter(kept.iter().map(|found| found.input.clone()));
            let mut is_kept = chosen(&self.reach(api, &plain)?, least).into_iter();
            kept.retain(|_| is_kept.next() == Some(true));
        }
        kept.sort_by(|a, b| a.input.cmp(&b.input));
        Ok(kept)
    }

    /// A test's files are recorded with each of its calls, though most calls never look at them.
    fn drop_unused_files(
        &mut self,
        api: &Api,
        inputs: &mut Vec<SourcedInput>,
    ) -> Result<(), Error> {
        let mut laid_out = Vec::from_iter(inputs.iter_mut().map(|it| &mut it.input));
        laid_out.retain(|it| !it.world.files.is_empty());
        let mut plain = Vec::from_iter(laid_out.iter().map(|it| Input::clone(it)));
        let with_files = self.probe(api, &plain, Detail::Outcomes)?;
        plain.iter_mut().for_each(|it| it.world.files.clear());
        // What the making of an argument reads is no touch of the call, and shows only by its absence.
        let pairs = with_files.into_iter().zip(self.probe(api, &plain, Detail::Outcomes)?);
        let is_pure = |it: &Outcome| it.end.is_comparable() && it.effects.touches.is_empty();
        for (input, (with, without)) in laid_out.into_iter().zip(pairs) {
            if with.outcomes == without.outcomes
                && with.outcomes.is_some_and(|it| it.iter().all(is_pure))
            {
                input.world.files.clear();
            }
        }
        let mut seen = BTreeSet::new();
        inputs.retain(|it| seen.insert(it.input.id()));
        Ok(())
    }

    /// The probes of some inputs in that order, each with whether it is the first to reach something.
    fn in_turn(
        &mut self,
        api: &Api,
        inputs: &[Input],
        order: &[usize],
    ) -> Result<Vec<(Probe, bool)>, Error> {
        self.forget();
        let sorted = Vec::from_iter(order.iter().map(|&at| inputs[at].clone()));
        let mut seen = BTreeSet::new();
        let judge = |probe: Probe| {
            let is_new = probe.features.iter().filter(|&&it| seen.insert(it)).count() > 0;
            (probe, is_new)
        };
        Ok(self.probe(api, &sorted, Detail::Features)?.into_iter().map(judge).collect())
    }

    /// For each input, the size of its vector and whether it is needed to reach all that they do. The
    /// smallest ones that reach something new are taken, less those that the larger of them make up for.
    fn reach(&mut self, api: &Api, inputs: &[Input]) -> Result<Vec<Reach>, Error> {
        let mut order = Vec::from_iter(0..inputs.len());
        order.sort_by_cached_key(|&at| inputs[at].weight());
        let (mut reach, mut marks) = (vec![Reach::default(); inputs.len()], BTreeSet::new());
        let (mut dropped, mut new) = (Vec::new(), Vec::new());
        for (&at, (probe, is_new)) in order.iter().zip(self.in_turn(api, inputs, &order)?) {
            let stored =
                serde_json::to_vec(&(&inputs[at], &probe.outcomes)).map_or(0, |it| it.len());
            reach[at].bytes = stored + if probe.outcomes.is_none() { LARGEST_PROBED } else { 0 };
            marks.extend(probe.features.iter().map(|feature| feature >> 4));
            new.extend(is_new.then_some(at));
            dropped.extend(probe.outcomes.is_none().then_some(at));
        }
        new.reverse();
        for (&at, (probe, is_new)) in new.iter().zip(self.in_turn(api, inputs, &new)?) {
            reach[at].is_new = is_new || probe.outcomes.is_none();
        }
        if dropped.is_empty() {
            return Ok(reach);
        }
        // Those past the budget of a probe still tell their marks, though not how often they passed them.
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
