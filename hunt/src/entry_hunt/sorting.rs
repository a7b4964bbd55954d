//! Gives each mistake of an entry a witness of its own, and says which known inputs show it.

use std::collections::BTreeSet;

use pyrity_corpora::{Detail, Input, VectorId};

use super::shrinking::Shrinking;
use super::{EntryHunt, Shown, Witness};
use crate::Error;
use crate::causes::{Sign, Sorting, Suspect, Symptom};
use crate::shrink::rank;
use crate::sides::Sides;

/// For one symptom.
const MOST_SUSPECTS: usize = 12;
const SHRINK_CALLS: u64 = 1500;
const NEAREST: usize = 48;

/// What is known of an input that matches or shows the symptom.
struct Signed {
    signs: BTreeSet<Sign>,
    witness: Option<Witness>,
}

impl Signed {
    fn new(sorting: &Sorting, Shown { witness, path }: &Shown) -> Option<Self> {
        let is_alike =
            witness.as_ref().is_none_or(|it| it.symptom().as_ref() == Some(sorting.symptom));
        let signs = sorting.signs(path.as_ref().filter(|_| is_alike)?);
        Some(Self { signs, witness: witness.clone() })
    }
}

impl EntryHunt<'_> {
    /// Starts anew each time, from all the paths that have been seen.
    pub fn sort_causes(&mut self, sides: &mut [Sides]) -> Result<(), Error> {
        if !self.wants_paths() {
            return Ok(());
        }
        let known = self.search.known.get(&self.pool.entry.name).into_iter().flatten();
        let mut inputs = Vec::from_iter(known.map(|found| found.input.clone()));
        inputs.extend(self.witnesses.values().map(|witness| witness.input.clone()));
        let mut shown = self.shown_by(sides, &inputs)?;

        let (mut sortings, symptoms) = (Vec::new(), self.paths.symptoms());
        self.sorted.clear();
        for symptom in &symptoms {
            let sorting = self.sort(sides, symptom)?;
            sortings.extend((!sorting.causes.is_empty()).then_some(sorting));
        }
        self.shrink_all(sides)?;
        if !sortings.is_empty() {
            let shrunk = Vec::from_iter(self.all_witnesses().map(|it| it.input.clone()));
            shown.extend(self.shown_by(sides, &shrunk)?);
            inputs.extend(shrunk);
        }
        self.causes = sortings.iter().flat_map(|it| self.members(it, &inputs, &shown)).collect();
        Ok(())
    }

    fn sort<'s>(
        &mut self,
        sides: &mut [Sides],
        symptom: &'s Symptom,
    ) -> Result<Sorting<'s>, Error> {
        let mut sorting = Sorting::new(&self.paths, symptom);
        for _ in 0..MOST_SUSPECTS {
            let suspect = sorting.suspect(&self.paths).filter(|_| !self.search.is_stopped());
            let Some(suspect) = suspect else { break };
            self.examine(sides, &mut sorting, suspect)?;
        }
        if !sorting.causes.is_empty()
            && let Some(input) = sorting.smallest_left(&self.paths)
            && let Some((_, shrunk)) = self.shrink_apart(sides, &sorting, input, None)?
        {
            self.sorted.push(shrunk.best);
        }
        Ok(sorting)
    }

    /// Shrinks a suspect's input as far as it keeps the sign, and tries those just beyond.
    fn examine(
        &mut self,
        sides: &mut [Sides],
        sorting: &mut Sorting,
        suspect: Suspect,
    ) -> Result<(), Error> {
        let (input, sign) = (suspect.input.clone(), Some(suspect.sign));
        let Some((own, mut shrunk)) = self.shrink_apart(sides, sorting, input, sign)? else {
            return Ok(());
        };
        shrunk.tried.clear();
        let mut near = self.candidates(&shrunk);
        near.sort_by_cached_key(|input| std::cmp::Reverse(rank(input)));
        near.truncate(NEAREST);
        let near = self.signed(sides, sorting, &near)?.into_iter().flatten();
        let near = Vec::from_iter(near.map(|it| (it.signs, it.witness.is_some())));
        if sorting.settle(suspect, &own, &near) {
            self.sorted.push(shrunk.best);
        }
        Ok(())
    }

    /// The smallest input with this sign and with none of a known cause, and its signs. `None` if the
    /// input does not differ again.
    fn shrink_apart(
        &mut self,
        sides: &mut [Sides],
        sorting: &Sorting,
        input: Input,
        sign: Option<Sign>,
    ) -> Result<Option<(BTreeSet<Sign>, Shrinking)>, Error> {
        let Some(Signed { mut signs, witness: Some(witness) }) =
            self.signed(sides, sorting, &[input])?.pop().flatten()
        else {
            return Ok(None);
        };
        let mut shrinking = self.shrinking(witness, SHRINK_CALLS);
        while let tries = shrinking.next_tries(self.tries_at_once(1))
            && !tries.is_empty()
        {
            shrinking.charge(tries.len() as u64, self.pool.cost_of_a_call());
            let holds = |it: &Signed| {
                it.witness.is_some()
                    && sign.is_none_or(|sign| it.signs.contains(&sign))
                    && sorting.cause_of(&it.signs).is_none()
            };
            if let Some(Signed { signs: now, witness: Some(witness) }) =
                self.signed(sides, sorting, &tries)?.into_iter().flatten().find(holds)
            {
                (signs, shrinking.best) = (now, witness);
                shrinking.waiting = self.candidates(&shrinking);
            }
        }
        Ok(Some((signs, shrinking)))
    }

    fn signed(
        &mut self,
        sides: &mut [Sides],
        sorting: &Sorting,
        inputs: &[Input],
    ) -> Result<Vec<Option<Signed>>, Error> {
        Ok(self.shown_by(sides, inputs)?.iter().map(|shown| Signed::new(sorting, shown)).collect())
    }

    /// For each cause, the inputs that show it.
    fn members(
        &self,
        sorting: &Sorting,
        inputs: &[Input],
        shown: &[Shown],
    ) -> Vec<BTreeSet<VectorId>> {
        let mut members = vec![BTreeSet::new(); sorting.causes.len()];
        for (input, shown) in inputs.iter().zip(shown).filter(|(_, it)| it.witness.is_some()) {
            if let Some(cause) =
                Signed::new(sorting, shown).and_then(|it| sorting.cause_of(&it.signs))
            {
                members[cause].insert(self.search.api.with_final_reads(input.clone()).id());
            }
        }
        members
    }

    fn shown_by(&mut self, sides: &mut [Sides], inputs: &[Input]) -> Result<Vec<Shown>, Error> {
        let closed =
            Vec::from_iter(inputs.iter().map(|it| self.search.api.with_final_reads(it.clone())));
        let trials = self.run(sides, &closed, Detail::Path)?;
        Ok(closed
            .iter()
            .zip(trials)
            .map(|(input, trial)| self.judge(input, &trial, false))
            .collect())
    }
}
