//! The hunt for one entry's divergences: both sides get the same inputs, and witnesses shrink.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pyrity_corpora::Probe;
use pyrity_corpora::Prober;
use pyrity_corpora::{
    Api, Binding, Input, Origin, Outcome, Port, PortEnd, PortResult, Reason, Runner, Signature,
    SourcedInput, follow_long_iterators, fresh,
};
use pyrity_verdict::{Cause, DifferenceKind, Judgement, Rules, Waiver, judgements};

use crate::pool::{HEAVY, InputPool};
use crate::shrink::{rank, smaller};
use crate::spread::spread;
use crate::{Error, Event, Search, SeenDivergence};

/// A hang of the port takes as long as about this many calls; a crash, as this many.
const COST_OF_A_HANG: u64 = 2000;
const COST_OF_A_CRASH: u64 = 50;
/// The budget for shrinking one witness.
const SHRINK_CALLS: u64 = 4000;
/// A command or a route that has one small witness spends this much less on each further one.
const DIVISOR_FOR_LATER_WITNESSES: u64 = 4;
const MOST_CAUSES: usize = 48;

/// One thread's workers.
pub struct Sides<'a> {
    pub legacy: Box<dyn Prober + 'a>,
    pub port: Box<dyn Runner + 'a>,
}

/// What both sides made of an input. The port gets none that the legacy dropped.
struct Trial {
    probe: Probe,
    reply: Option<PortResult>,
}

impl Sides<'_> {
    pub fn forget(&mut self) {
        self.legacy.forget();
        self.port.forget();
    }

    fn trials(&mut self, api: &Api, inputs: &[Input], operands: bool) -> Result<Vec<Trial>, Error> {
        let probes = self.legacy.probe(api, inputs, operands)?;
        let is_comparable = |probe: &Probe| {
            probe
                .outcomes
                .iter()
                .flatten()
                .next()
                .is_some_and(|first| first.end != pyrity_corpora::End::Outside)
        };
        let comparable: Vec<&Input> = inputs
            .iter()
            .zip(&probes)
            .filter(|(_, probe)| is_comparable(probe))
            .map(|(input, _)| input)
            .collect();
        let mut replies = self.port.run(&comparable, operands)?;
        let outcomes = probes
            .iter()
            .filter(|probe| is_comparable(probe))
            .filter_map(|probe| probe.outcomes.as_ref());
        for ((input, outcomes), reply) in comparable.iter().zip(outcomes).zip(&mut replies) {
            follow_long_iterators(&mut *self.port, input, outcomes, reply)?;
            fresh::adopt(outcomes, &mut reply.answers);
        }
        let mut replies = replies.into_iter();
        Ok(probes
            .into_iter()
            .map(|probe| Trial {
                reply: is_comparable(&probe).then(|| replies.next()).flatten(),
                probe,
            })
            .collect())
    }
}

impl Trial {
    fn extra_cost(&self) -> u64 {
        let answers = self.reply.iter().flat_map(|reply| &reply.answers);
        let cost = |end: &PortEnd| match end {
            PortEnd::Timeout => COST_OF_A_HANG,
            PortEnd::Crash(_) => COST_OF_A_CRASH,
            _ => 0,
        };
        answers.map(|answer| cost(&answer.end)).sum()
    }
}

#[derive(Clone)]
struct Witness {
    input: Input,
    is_shrunk: bool,
    /// The place of the call that diverged, and what the Python gave there.
    seen: (usize, Outcome),
}

/// A witness on its way to the smallest input that shows its cause.
struct Shrinking {
    key: (String, Cause),
    best: Witness,
    must_conform: bool,
    /// What is left of its budget.
    left: u64,
    tried: HashSet<Input>,
    waiting: Vec<Input>,
}

impl Shrinking {
    fn next_tries(&mut self, most: usize) -> Vec<Input> {
        let tries = Vec::from_iter(self.waiting.drain(..most.min(self.waiting.len())));
        self.tried.extend(tries.iter().cloned());
        tries
    }
}

pub struct EntryHunt<'a> {
    pub pool: InputPool<'a>,
    pub calls: u64,
    /// The budget that was spent when the latest cause was found, edges of integer types aside.
    pub latest_find: Option<u64>,
    search: Search<'a>,
    rules: &'a Rules,
    witnesses: BTreeMap<(String, Cause), Witness>,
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
        pool.widen_ints(port);
        if port.keeps_several_objects() {
            pool.allow_second_instance();
        }
        Ok(Self {
            pool,
            calls: 0,
            latest_find: None,
            search,
            rules,
            witnesses: BTreeMap::new(),
            gaps: BTreeMap::new(),
        })
    }

    /// Runs one batch. False when there is nothing left to try.
    pub fn advance(&mut self, sides: &mut [Sides]) -> Result<bool, Error> {
        let mut batch = self.pool.seeds();
        let is_known = !batch.is_empty();
        if !is_known {
            let unsolved = self.pool.unsolved();
            for (input, trial) in unsolved.iter().zip(self.run(sides, &unsolved, true)?) {
                self.pool.spent += trial.extra_cost();
                self.pool.solve(input, &trial.probe.operands);
                self.pool.solve(input, &trial.reply.unwrap_or_default().operands);
            }
            let refused = self.pool.unrepaired();
            let probes = sides[0].legacy.probe(self.search.api, &refused, true)?;
            refused
                .iter()
                .zip(probes)
                .for_each(|(it, probe)| self.pool.repair(it, &probe.operands));
            if self.sweep(sides)? {
                return Ok(true);
            }
            batch = self.pool.batch();
        }
        for (input, trial) in batch.iter().zip(self.run(sides, &batch, false)?) {
            self.pool.spent += trial.extra_cost();
            self.pool.observe(input, &trial.probe, trial.reply.as_ref());
            self.judge(input, &trial, is_known);
        }
        Ok(!batch.is_empty())
    }

    /// Runs a round of the sweep, if one is left.
    fn sweep(&mut self, sides: &mut [Sides]) -> Result<bool, Error> {
        let inputs = self.pool.sweep();
        let trials = self.run(sides, &inputs, false)?;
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

    fn run(
        &mut self,
        sides: &mut [Sides],
        inputs: &[Input],
        operands: bool,
    ) -> Result<Vec<Trial>, Error> {
        if inputs.is_empty() {
            return Ok(Vec::new());
        }
        let api = self.search.api;
        let trials = spread(sides, inputs, |sides, inputs| sides.trials(api, inputs, operands))?;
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

    /// Notes what a trial shows, and gives the place of the call that diverges, with its cause.
    fn judge(&mut self, input: &Input, trial: &Trial, is_known: bool) -> Option<(usize, Cause)> {
        let (outcomes, reply) = (trial.probe.outcomes.as_ref()?, trial.reply.as_ref()?);
        for (at, judgement) in
            judgements(self.rules, self.search.api, input, true, outcomes, &reply.answers)
                .enumerate()
        {
            let function = &input.calls.get(at)?.function;
            let so_far = || input.up_to(at);
            match judgement {
                Judgement::Diverged(difference) => {
                    // A waived divergence must not stand for one that is not waived.
                    let (signature, outcome) =
                        (self.search.api.functions.get(function)?, outcomes.get(at)?);
                    let covers = |waiver: &Waiver| {
                        waiver.covers(
                            signature,
                            &input.calls[at],
                            outcome,
                            Some(difference.cause().kind),
                        )
                    };
                    let mut cause = difference.cause();
                    cause.site ^= u32::from(self.rules.waivers.iter().any(covers)) << 31;
                    self.note(function, cause, so_far(), (at, outcome.clone()));
                    return Some((at, cause));
                }
                Judgement::NotRun {
                    reason:
                        reason @ (Reason::Narrowed
                        | Reason::UnmappedError
                        | Reason::Effects
                        | Reason::Stub
                        | Reason::Unobserved),
                    detail,
                } if self.gaps.len() < MOST_CAUSES => {
                    let gap = self
                        .gaps
                        .entry((function.clone(), reason, detail.to_string()))
                        .or_insert_with(|| Some(input.clone()));
                    if is_known {
                        *gap = None;
                    } else if gap.as_ref().is_some_and(|kept| input.weight() < kept.weight()) {
                        *gap = Some(so_far());
                    }
                }
                _ => {}
            }
        }
        None
    }

    fn note(&mut self, function: &str, cause: Cause, input: Input, seen: (usize, Outcome)) {
        let input = self.search.api.without_final_reads(input);
        // Runs and requests are too dear to shrink one difference anew for each class of input.
        if self.pool.is_program() {
            let is_alike = |(known, of): &(String, Cause)| known == function && of.is_alike(cause);
            if self.witnesses.keys().any(|key| is_alike(key) && key.1.input < cause.input) {
                return;
            }
            self.witnesses.retain(|key, _| !is_alike(key) || key.1.input == cause.input);
        }
        let key = (function.to_owned(), cause);
        if let Some(witness) = self.witnesses.get_mut(&key) {
            if input.weight() < witness.input.weight() {
                *witness = Witness { input, is_shrunk: false, seen };
            }
            return;
        }
        let earlier = self.witnesses.keys().filter(|(known, _)| known == function).count();
        if earlier == 0 {
            (self.search.progress)(Event::Diverged { function: function.to_owned() });
        }
        if earlier < MOST_CAUSES {
            self.witnesses.insert(key, Witness { input, is_shrunk: false, seen });
        }
        if !cause.is_edge() {
            self.latest_find = Some(self.pool.spent);
        }
    }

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
            let at_once = self.tries_at_once(active.len());
            let mut tries = Vec::new();
            for shrinking in &mut active {
                let has_budget = shrinking.left > 0 && !self.search.is_stopped();
                tries.push(shrinking.next_tries(if has_budget { at_once } else { 0 }));
            }
            let api = self.search.api;
            let closed =
                Vec::from_iter(tries.iter().flatten().map(|it| api.with_final_reads(it.clone())));
            let mut trials = closed.iter().zip(self.run(sides, &closed, false)?);
            for (mut shrinking, inputs) in std::mem::take(&mut active).into_iter().zip(tries) {
                if !inputs.is_empty() {
                    let own = trials.by_ref().take(inputs.len()).collect();
                    self.take_first_that_holds(&mut shrinking, inputs, own);
                    active.push(shrinking);
                } else if let Some(kept) = self.witnesses.get_mut(&shrinking.key) {
                    *kept = Witness { is_shrunk: true, ..shrinking.best };
                }
            }
        }
    }

    fn begin_shrinking(&self, active: &[Shrinking]) -> Option<Shrinking> {
        let is_active = |key: &(String, Cause)| active.iter().any(|it| it.key == *key);
        let (key, best) =
            self.witnesses.iter().find(|(key, witness)| !witness.is_shrunk && !is_active(key))?;
        let has_another = self
            .witnesses
            .iter()
            .any(|(other, it)| other.0 == key.0 && (it.is_shrunk || is_active(other)));
        let divisor =
            if self.pool.is_program() && has_another { DIVISOR_FOR_LATER_WITNESSES } else { 1 };
        let mut shrinking = Shrinking {
            key: key.clone(),
            best: best.clone(),
            must_conform: self.pool.conforms(&best.input),
            left: SHRINK_CALLS / divisor,
            tried: HashSet::new(),
            waiting: Vec::new(),
        };
        shrinking.waiting = self.candidates(&shrinking);
        Some(shrinking)
    }

    fn tries_at_once(&self, witnesses: usize) -> usize {
        match self.pool.is_program() {
            _ if self.witnesses.keys().any(|(_, cause)| cause.kind == DifferenceKind::Timeout) => 1,
            true => (16 / witnesses).clamp(3, 8),
            false => 64 / self.pool.cost_of_a_call().clamp(1, 8) as usize,
        }
    }

    fn candidates(&self, shrinking: &Shrinking) -> Vec<Input> {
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
        let calls: u64 = trials.iter().map(|(_, trial)| 1 + trial.extra_cost() / 2).sum();
        shrinking.left =
            shrinking.left.saturating_sub(calls * self.pool.cost_of_a_call().div_ceil(4));
        for (input, (closed, trial)) in inputs.into_iter().zip(trials) {
            if let Some((at, found)) = self.judge(closed, &trial, false)
                && closed.calls[at].function == shrinking.key.0
                && shrinking.key.1.shrinks_to(found)
            {
                let outcome =
                    trial.probe.outcomes.into_iter().flatten().nth(at).unwrap_or_default();
                shrinking.best = Witness { input, is_shrunk: false, seen: (at, outcome) };
                shrinking.waiting = self.candidates(shrinking);
                return;
            }
        }
    }

    /// A hunt gives up on a hang much sooner than a replay does, so one proves nothing. Nor does a
    /// fresh value, whose shape it has only guessed.
    pub fn seen(&self) -> Vec<SeenDivergence> {
        let seen = self.witnesses.iter().filter(|((_, cause), witness)| {
            cause.kind != DifferenceKind::Timeout && witness.seen.1.fresh.is_empty()
        });
        seen.map(|(_, Witness { input, seen: (call, outcome), .. })| SeenDivergence {
            input: self.search.api.with_final_reads(input.clone()),
            call: *call,
            outcome: outcome.clone(),
        })
        .collect()
    }

    /// What should join the corpus.
    pub fn into_found(self) -> Vec<SourcedInput> {
        let mut witnesses: Vec<Input> =
            self.witnesses.into_values().map(|witness| witness.input).collect();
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
