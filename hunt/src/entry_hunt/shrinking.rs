//! Brings each witness down to the smallest input that shows its cause.

use std::collections::HashSet;

use pyrity_corpora::Input;
use pyrity_verdict::DifferenceKind;

use super::{EntryHunt, MOST_CAUSES, Witness};
use crate::Error;
use crate::shrink::smaller;
use crate::sides::{Sides, Trial};

/// The budget for shrinking one witness.
const SHRINK_CALLS: u64 = 4000;
/// A command or a route that has one small witness spends this much less on each further one.
const DIVISOR_FOR_LATER_WITNESSES: u64 = 4;

pub(super) struct Shrinking {
    pub best: Witness,
    pub tried: HashSet<Input>,
    pub waiting: Vec<Input>,
    must_conform: bool,
    /// What is left of its budget.
    left: u64,
}

impl Shrinking {
    pub fn next_tries(&mut self, most: usize) -> Vec<Input> {
        let most = if self.left > 0 { most.min(self.waiting.len()) } else { 0 };
        let tries = Vec::from_iter(self.waiting.drain(..most));
        self.tried.extend(tries.iter().cloned());
        tries
    }

    pub fn charge(&mut self, calls: u64, cost_of_a_call: u64) {
        self.left = self.left.saturating_sub(calls * cost_of_a_call.div_ceil(4));
    }
}

impl EntryHunt<'_> {
    /// Shrinks every witness, and those that turn up on the way. A batch of runs or requests is dear
    /// to begin, so their witnesses share batches.
    pub fn shrink_all(&mut self, sides: &mut [Sides]) -> Result<(), Error> {
        let side_by_side = if self.pool.is_program() { MOST_CAUSES } else { 1 };
        let (mut begun, mut active) = (0, Vec::<Shrinking>::new());
        loop {
            while active.len() < side_by_side && begun < MOST_CAUSES {
                let Some(next) = self.begin_shrinking(&active) else { break };
                active.push(next);
                begun += 1;
            }
            if active.is_empty() {
                return Ok(());
            }
            let at_once =
                if self.search.is_stopped() { 0 } else { self.tries_at_once(active.len()) };
            let tries = Vec::from_iter(active.iter_mut().map(|it| it.next_tries(at_once)));
            let api = self.search.api;
            let closed =
                Vec::from_iter(tries.iter().flatten().map(|it| api.with_final_reads(it.clone())));
            let mut trials = closed.iter().zip(self.run(sides, &closed, self.detail())?);
            for (mut shrinking, inputs) in std::mem::take(&mut active).into_iter().zip(tries) {
                if !inputs.is_empty() {
                    let own = trials.by_ref().take(inputs.len()).collect();
                    self.take_first_that_holds(&mut shrinking, inputs, own);
                    active.push(shrinking);
                } else if let Some(kept) = self.witnesses.get_mut(&shrinking.best.key) {
                    *kept = Witness { is_shrunk: true, ..shrinking.best };
                }
            }
        }
    }

    fn begin_shrinking(&self, active: &[Shrinking]) -> Option<Shrinking> {
        let is_active = |witness: &Witness| active.iter().any(|it| it.best.key == witness.key);
        let best = self.witnesses.values().find(|it| !it.is_shrunk && !is_active(it))?;
        let has_another = self
            .witnesses
            .values()
            .any(|it| it.key.0 == best.key.0 && (it.is_shrunk || is_active(it)));
        let divisor =
            if self.pool.is_program() && has_another { DIVISOR_FOR_LATER_WITNESSES } else { 1 };
        Some(self.shrinking(best.clone(), SHRINK_CALLS / divisor))
    }

    pub(super) fn shrinking(&self, best: Witness, left: u64) -> Shrinking {
        let must_conform = self.pool.conforms(&best.input);
        let mut shrinking =
            Shrinking { best, must_conform, left, tried: HashSet::new(), waiting: Vec::new() };
        shrinking.waiting = self.candidates(&shrinking);
        shrinking
    }

    pub(super) fn tries_at_once(&self, witnesses: usize) -> usize {
        match self.pool.is_program() {
            _ if self.witnesses.keys().any(|(_, cause)| cause.kind == DifferenceKind::Timeout) => 1,
            true => (16 / witnesses).clamp(3, 8),
            false => 64 / self.pool.cost_of_a_call().clamp(1, 8) as usize,
        }
    }

    pub(super) fn candidates(&self, shrinking: &Shrinking) -> Vec<Input> {
        let api = self.search.api;
        let is_filed_alike = |input: &Input| {
            let closed = api.with_final_reads(input.clone());
            closed.calls.iter().zip(&input.calls).all(|(now, then)| now.function == then.function)
        };
        let mut candidates = smaller(api, &shrinking.best.input);
        candidates.retain(|input| {
            !shrinking.tried.contains(input)
                && (!self.pool.is_program() || is_filed_alike(input))
                && self.pool.admits(input)
                && (!shrinking.must_conform || self.pool.conforms(input))
        });
        candidates
    }

    fn take_first_that_holds(
        &mut self,
        shrinking: &mut Shrinking,
        inputs: Vec<Input>,
        trials: Vec<(&Input, Trial)>,
    ) {
        let calls = trials.iter().map(|(_, trial)| 1 + trial.extra_cost() / 2).sum();
        shrinking.charge(calls, self.pool.cost_of_a_call());
        for (input, (closed, trial)) in inputs.into_iter().zip(trials) {
            let (function, cause) = &shrinking.best.key;
            if let Some(Witness { key, seen, .. }) = self.judge(closed, &trial, false).witness
                && key.0 == *function
                && cause.shrinks_to(key.1)
            {
                (shrinking.best.input, shrinking.best.seen) = (input, seen);
                shrinking.waiting = self.candidates(shrinking);
                return;
            }
        }
    }
}
