//! The hunt for one entry's divergences: both sides get the same inputs, and witnesses are kept.

mod shrinking;
mod skimming;
mod sorting;

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{
    Binding, Detail, Input, Origin, Outcome, Port, Reason, Signature, SourcedInput, VectorId,
};
use pyrity_verdict::{Cause, DifferenceKind, InputClass, Judgement, Rules, Waiver, judgements};

use self::skimming::Skimming;
use crate::causes::{Path, Paths, Symptom};
use crate::pool::{HEAVY, InputPool, Novelty};
use crate::shrink::rank;
use crate::sides::{Sides, Trial};
use crate::spread::spread;
use crate::{Error, Event, Search, SeenDivergence};

const MOST_CAUSES: usize = 48;

#[derive(Clone)]
struct Witness {
    /// The function that diverged, and how.
    key: (String, Cause),
    input: Input,
    is_shrunk: bool,
    /// The place of the call that diverged, and what the Python gave there.
    seen: (usize, Outcome),
}

impl Witness {
    /// `None` where a trap or an edge names the cause already, or where each try would be dear.
    fn symptom(&self) -> Option<Symptom> {
        use DifferenceKind::{Crash, Timeout, Unstable};
        let (function, cause) = &self.key;
        let is_open = cause.trap.is_none() && !cause.is_edge();
        (is_open && !matches!(cause.kind, Crash | Timeout | Unstable))
            .then(|| (function.clone(), cause.kind, cause.site))
    }
}

/// What a trial has shown.
#[derive(Default)]
struct Shown {
    witness: Option<Witness>,
    /// If it was asked for, and all calls matched or one has a symptom.
    path: Option<Path>,
}

pub struct EntryHunt<'a> {
    pub pool: InputPool<'a>,
    pub calls: u64,
    /// Once the entry diverges, the budget that was spent when it last showed a new cause, or a
    /// statement on which it matches or differs for the first time. Edges of integer types do not count.
    pub latest_news: Option<u64>,
    /// For each mistake that paths set apart from the others, the inputs that show it.
    pub causes: Vec<BTreeSet<VectorId>>,
    search: Search<'a>,
    rules: &'a Rules,
    witnesses: BTreeMap<(String, Cause), Witness>,
    /// The smallest input for each of those mistakes.
    sorted: Vec<Witness>,
    paths: Paths,
    skimming: Skimming,
    /// An input for each reason why a call could not be compared; none where a known input shows it.
    /// A verdict that left these out would claim more than the hunt saw.
    gaps: BTreeMap<(String, Reason, String), Option<Input>>,
}

impl<'a> EntryHunt<'a> {
    pub fn new(
        search: Search<'a>,
        sides: &mut [Sides],
        port: &dyn Port,
        rules: &'a Rules,
        entry: &'a Signature,
        seed: u64,
    ) -> Result<Self, Error> {
        let is_bound = |function: &str| matches!(port.binding(function), Binding::Bound { .. });
        let mut pool =
            InputPool::new(search, &mut *sides[0].legacy, entry, seed, is_bound, |function| {
                port.constants(function)
            })?;
        pool.widen_for(port);
        if port.keeps_several_objects() {
            pool.allow_second_instance();
        }
        Ok(Self {
            pool,
            calls: 0,
            latest_news: None,
            causes: Vec::new(),
            search,
            rules,
            witnesses: BTreeMap::new(),
            sorted: Vec::new(),
            paths: Paths::default(),
            skimming: Skimming::default(),
            gaps: BTreeMap::new(),
        })
    }

    /// Runs one batch. False when there is nothing left to try.
    pub fn advance(&mut self, sides: &mut [Sides]) -> Result<bool, Error> {
        let mut batch = self.pool.seeds();
        let is_known = !batch.is_empty();
        if !is_known {
            self.solve(sides)?;
            if self.sweep(sides)? {
                return Ok(true);
            }
            self.pool.find_ends(&mut *sides[0].legacy)?;
            batch = self.pool.batch();
            if self.should_skim() {
                return self.skim(sides, &batch).map(|()| !batch.is_empty());
            }
        }
        let trials = self.run(sides, &batch, self.detail())?;
        self.learn(&batch, &trials, is_known);
        Ok(!batch.is_empty())
    }

    fn learn(&mut self, inputs: &[Input], trials: &[Trial], is_known: bool) {
        for (input, trial) in inputs.iter().zip(trials) {
            self.pool.spent += trial.extra_cost();
            let novelty = self.pool.observe(input, &trial.probe, trial.reply.as_ref());
            self.skimming.note(&trial.probe);
            if self.judge(input, trial, is_known).witness.is_some() && novelty != Novelty::None {
                self.pool.shun(input);
            }
        }
    }

    /// Has the pool make inputs from what both sides compared.
    fn solve(&mut self, sides: &mut [Sides]) -> Result<(), Error> {
        let unsolved = self.pool.unsolved();
        for (input, trial) in unsolved.iter().zip(self.run(sides, &unsolved, Detail::Operands)?) {
            self.pool.spent += trial.extra_cost();
            self.pool.solve(input, &trial.probe.operands);
            self.pool.solve(input, &trial.probe.library_operands);
            self.pool.solve(input, &trial.reply.unwrap_or_default().operands);
        }
        let refused = self.pool.unrepaired();
        let probes = sides[0].legacy.probe(self.search.api, &refused, Detail::Operands)?;
        refused.iter().zip(probes).for_each(|(it, probe)| self.pool.repair(it, &probe.operands));
        Ok(())
    }

    /// Runs a round of the sweep, if one is left.
    fn sweep(&mut self, sides: &mut [Sides]) -> Result<bool, Error> {
        let inputs = self.pool.sweep();
        let trials = self.run(sides, &inputs, Detail::Features)?;
        let dropped = trials.iter().filter(|trial| trial.probe.outcomes.is_none()).count();
        if 2 * dropped > trials.len() || trials.iter().any(|trial| trial.extra_cost() > 0) {
            self.pool.give_up_sweep();
        }
        for (input, trial) in inputs.iter().zip(&trials) {
            if trial.reply.is_some() && input.weight() < HEAVY {
                self.pool.observe(input, &trial.probe, trial.reply.as_ref());
            }
            self.judge(input, trial, false);
        }
        // The sides tell a feature only once, and a small input that reaches it must still count as new.
        if !inputs.is_empty() && !self.pool.is_sweeping() {
            sides.iter_mut().for_each(Sides::forget);
        }
        Ok(!inputs.is_empty())
    }

    /// Paths tell mistakes apart, and so are wanted once there is one. Runs and requests are too dear.
    fn wants_paths(&self) -> bool {
        !self.pool.is_program() && self.witnesses.values().any(|it| it.symptom().is_some())
    }

    fn detail(&self) -> Detail {
        if self.wants_paths() { Detail::Path } else { Detail::Features }
    }

    fn run(
        &mut self,
        sides: &mut [Sides],
        inputs: &[Input],
        detail: Detail,
    ) -> Result<Vec<Trial>, Error> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let api = self.search.api;
        let trials = spread(sides, inputs, |sides, inputs| sides.trials(api, inputs, detail))?;
        // Of a program, each run or request counts that was made. Its start is the first outcome.
        let made = |trial: &Trial| match (self.pool.is_program(), &trial.probe.outcomes) {
            (true, Some(outcomes)) => outcomes.len().max(2) as u64 - 1,
            _ => 1,
        };
        let calls = trials.iter().map(made).sum();
        self.calls += calls;
        (self.search.progress)(Event::Called { calls });
        Ok(trials)
    }

    /// Notes what a trial shows.
    fn judge(&mut self, input: &Input, trial: &Trial, is_known: bool) -> Shown {
        let Some((outcomes, reply)) = trial.probe.outcomes.as_ref().zip(trial.reply.as_ref())
        else {
            return Shown::default();
        };
        let (mut witness, mut is_compared) = (None, true);
        let judged = judgements(self.rules, self.search.api, input, true, outcomes, &reply.answers);
        for (at, judgement) in judged.enumerate() {
            match judgement {
                Judgement::Matched | Judgement::Uncounted => {}
                Judgement::Diverged(difference) => {
                    witness = Some(self.witness(input, at, &outcomes[at], difference.cause()));
                    break;
                }
                other => {
                    is_compared = false;
                    self.note_gap(input, at, other, is_known);
                }
            }
        }
        witness.iter().for_each(|witness| self.note(witness));
        let symptom = witness.as_ref().and_then(Witness::symptom);
        let is_telling = if witness.is_some() { symptom.is_some() } else { is_compared };
        let path = (trial.detail == Detail::Path && is_telling).then(|| Path {
            statements: trial.probe.statements.clone(),
            edges: reply.edges(),
            class: InputClass::of(input, input.calls.len()),
        });
        let shown = witness.as_ref().map_or(input, |it| &it.input);
        if path.clone().is_some_and(|path| self.paths.add(path, symptom, shown, outcomes)) {
            self.latest_news = Some(self.pool.spent);
        }
        Shown { witness, path }
    }

    fn witness(&self, input: &Input, at: usize, outcome: &Outcome, mut cause: Cause) -> Witness {
        let (api, call) = (self.search.api, &input.calls[at]);
        // A waived divergence must not stand for one that is not waived.
        let covers = |waiver: &Waiver| {
            let signature = api.functions.get(&call.function);
            signature.is_some_and(|it| waiver.covers(it, call, outcome, Some(cause.kind)))
        };
        let is_waived = self.rules.waivers.iter().any(covers);
        cause.site ^= u32::from(is_waived) << 31;
        Witness {
            key: (call.function.clone(), cause),
            input: api.without_final_reads(input.up_to(at)),
            is_shrunk: false,
            seen: (at, outcome.clone()),
        }
    }

    fn note_gap(&mut self, input: &Input, at: usize, judgement: Judgement, is_known: bool) {
        use Reason::{Effects, Narrowed, Stub, UnmappedError, Unobserved};
        if let Judgement::NotRun { reason, detail } = judgement
            && matches!(reason, Narrowed | UnmappedError | Effects | Stub | Unobserved)
            && self.gaps.len() < MOST_CAUSES
        {
            let key = (input.calls[at].function.clone(), reason, detail);
            let gap = self.gaps.entry(key).or_insert_with(|| Some(input.clone()));
            if is_known {
                *gap = None;
            } else if gap.as_ref().is_some_and(|kept| input.weight() < kept.weight()) {
                *gap = Some(input.up_to(at));
            }
        }
    }

    fn note(&mut self, witness: &Witness) {
        let (function, cause) = &witness.key;
        // Runs and requests are too dear to shrink one difference anew for each class of input.
        if self.pool.is_program() {
            let is_alike = |(known, of): &(String, Cause)| known == function && of.is_alike(*cause);
            if self.witnesses.keys().any(|key| is_alike(key) && key.1.input < cause.input) {
                return;
            }
            self.witnesses.retain(|key, _| !is_alike(key) || key.1.input == cause.input);
        }
        if let Some(known) = self.witnesses.get_mut(&witness.key) {
            if witness.input.weight() < known.input.weight() {
                known.clone_from(witness);
            }
            return;
        }
        let earlier = self.witnesses.keys().filter(|(known, _)| known == function).count();
        if earlier == 0 {
            (self.search.progress)(Event::Diverged { function: function.clone() });
        }
        if earlier < MOST_CAUSES {
            self.witnesses.insert(witness.key.clone(), witness.clone());
            self.latest_news = (!cause.is_edge()).then_some(self.pool.spent).or(self.latest_news);
        }
    }

    fn all_witnesses(&self) -> impl Iterator<Item = &Witness> {
        self.witnesses.values().chain(&self.sorted)
    }

    /// A hunt gives up on a hang much sooner than a replay does, so one proves nothing. Nor does a
    /// fresh value, whose shape it has only guessed.
    pub fn seen(&self) -> Vec<SeenDivergence> {
        let seen = self.all_witnesses().filter(|witness| {
            witness.key.1.kind != DifferenceKind::Timeout && witness.seen.1.fresh.is_empty()
        });
        seen.map(|Witness { input, seen: (call, outcome), .. }| SeenDivergence {
            input: self.search.api.with_final_reads(input.clone()),
            call: *call,
            outcome: outcome.clone(),
        })
        .collect()
    }

    /// What should join the corpus.
    pub fn into_found(self) -> Vec<SourcedInput> {
        let mut witnesses: Vec<Input> =
            self.all_witnesses().map(|witness| witness.input.clone()).collect();
        witnesses.sort_by_cached_key(rank);
        let witnesses = witnesses.into_iter().map(|input| (Origin::Witness, input));
        let gaps = self.gaps.into_values().flatten().map(|input| (Origin::Explored, input));
        let api = self.search.api;
        let known = self.search.known.get(&self.pool.entry.name).into_iter().flatten();
        let mut seen: BTreeSet<Input> =
            known.map(|found| api.with_final_reads(found.input.clone())).collect();
        let found = witnesses
            .chain(gaps)
            .map(|(origin, input)| SourcedInput { origin, input: api.with_final_reads(input) });
        found.filter(|found| seen.insert(found.input.clone())).collect()
    }
}
