//! The inputs that are made on purpose: the sweep, repairs of checksums, and solutions of comparisons.

use pyrity_corpora::{Input, Value};

use super::{InputPool, hash_of};
use crate::leaves::with_part;
use crate::repair::repairs;
use crate::solve::solutions;
use crate::sweep::Sweep;

const MOST_SOLUTIONS: usize = 48;

impl InputPool<'_> {
    /// The next round of the sweep that has any inputs.
    pub fn sweep(&mut self) -> Vec<Input> {
        let mut inputs = Vec::new();
        while inputs.is_empty()
            && let Some(sweep) = self.sweep.as_mut().filter(|it| !it.is_over())
        {
            inputs = sweep.next_round(&self.maker.dictionary);
            inputs.retain(|input| self.admits(input) && self.conforms(input));
        }
        inputs.into_iter().map(|input| self.search.api.with_final_reads(input)).collect()
    }

    pub fn give_up_sweep(&mut self) {
        self.sweep.iter_mut().for_each(Sweep::give_up);
    }

    /// Starts the sweep from an input on which the Python returns, and has one that it refuses repaired.
    pub(super) fn follow(
        &mut self,
        input: &Input,
        returned: bool,
        is_accepted: bool,
        is_hunt: bool,
    ) {
        let made = &mut self.repairing.made;
        let is_repair = !made.is_empty() && made.remove(&hash_of(input));
        self.repairing.successes += u64::from(is_repair && is_accepted);
        if returned && is_hunt && self.sweep.is_none() && self.conforms(input) {
            let base = self.search.api.without_final_reads(input.clone());
            self.sweep = Sweep::of(&base, &self.maker.dictionary);
        }
        if !is_accepted
            && !is_repair
            && is_hunt
            && self.repairing.has_room()
            && self.is_near_a_success(input)
        {
            self.repairing.offer(input);
        }
    }

    /// Whether it is as long as one that the Python accepts, as a changed account number is.
    fn is_near_a_success(&self, input: &Input) -> bool {
        let lengths =
            |input: &Input| -> usize { input.values().map(|it| it.as_bytes().len()).sum() };
        let length = lengths(input);
        length > 4
            && self
                .parents
                .iter()
                .take(16)
                .any(|it| it.is_accepted && lengths(&it.input).abs_diff(length) <= 1)
    }

    /// The refused inputs whose comparisons are to be seen, for [`Self::repair`].
    pub fn unrepaired(&mut self) -> Vec<Input> {
        self.spent += self.repairing.waiting.len() as u64;
        std::mem::take(&mut self.repairing.waiting)
    }

    pub fn repair(&mut self, input: &Input, operands: &[(Value, Value)]) {
        for input in repairs(input, operands).into_iter().take(MOST_SOLUTIONS / 2) {
            if self.conforms(&input) {
                self.repairing.made.insert(hash_of(&input));
                self.solutions.push_back(input);
            }
        }
    }

    pub fn has_solutions(&self) -> bool {
        !self.solutions.is_empty()
    }

    /// The parents whose comparisons are yet to be seen; none while earlier solutions wait.
    pub fn unsolved(&mut self) -> Vec<Input> {
        let count = if self.solutions.len() > 512 { 0 } else { 32 };
        let parents: Vec<Input> = self.parents[self.solved..]
            .iter()
            .take(count)
            .map(|parent| parent.input.clone())
            .collect();
        self.solved += parents.len();
        self.spent += parents.len() as u64;
        parents
    }

    pub fn solve(&mut self, input: &Input, operands: &[(Value, Value)]) {
        let mut found = solutions(input, operands);
        self.maker.rng.shuffle(&mut found);
        let inputs = found.into_iter().map(|(index, value)| with_part(input, index, value));
        self.solutions.extend(inputs.filter(|it| self.maker.conforms(it)).take(MOST_SOLUTIONS));
    }
}
