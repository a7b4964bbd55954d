//! The hunt for one entry's divergences: both sides get the same inputs, and witnesses shrink.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pyrity_corpora::Probe;
use pyrity_corpora::Prober;
use pyrity_corpora::{
    Api, Binding, Input, Origin, Outcome, Port, PortEnd, PortResult, Reason, Runner, Signature,
    SourcedInput, follow_long_iterators, fresh,
};
use pyrity_verdict::{Cause, DifferenceKind, Judgement, Rules, Waiver, judgements};

use crate::pool::InputPool;
use crate::shrink::{rank, smaller};
use crate::spread::spread;
use crate::{Error, Event, Search, SeenDivergence};

/// A hang of the port takes as long as about this many calls; a crash, as this many.
const COST_OF_A_HANG: u64 = 2000;
const COST_OF_A_CRASH: u64 = 50;
/// The budget for shrinking one witness.
const SHRINK_CALLS: u64 = 4000;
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
            batch = self.pool.batch();
        }
        for (input, trial) in batch.iter().zip(self.run(sides, &batch, false)?) {
            self.pool.spent += trial.extra_cost();
            self.pool.observe(input, &trial.probe, trial.reply.as_ref());
            self.judge(input, &trial, is_known);
        }
        Ok(!batch.is_empty())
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
        self.calls += inputs.len() as u64;
        (self.search.progress)(Event::Called { calls: inputs.len() as u64 });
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

    /// Shrinks every witness, and those that turn up on the way.
    pub fn shrink_all(&mut self, sides: &mut [Sides]) -> Result<(), Error> {
        for _ in 0..MOST_CAUSES {
            let waiting = self.witnesses.iter().find(|(_, witness)| !witness.is_shrunk);
            let Some((key, witness)) = waiting.map(|(key, witness)| (key.clone(), witness.clone()))
            else {
                break;
            };
            let witness = self.shrink(sides, &key, witness)?;
            self.witnesses.insert(key, Witness { is_shrunk: true, ..witness });
        }
        Ok(())
    }

    fn shrink(
        &mut self,
        sides: &mut [Sides],
        (function, cause): &(String, Cause),
        mut best: Witness,
    ) -> Result<Witness, Error> {
        let api = self.search.api;
        let hangs = self.witnesses.keys().any(|(_, cause)| cause.kind == DifferenceKind::Timeout);
        let (mut spent, mut tried) = (0, HashSet::new());
        let must_conform = self.pool.conforms(&best.input);
        'rounds: loop {
            let mut candidates = smaller(api, &best.input);
            candidates.retain(|input| {
                let is_filed_alike = || {
                    api.with_final_reads(input.clone())
                        .calls
                        .iter()
                        .zip(&input.calls)
                        .all(|(now, then)| now.function == then.function)
                };
                !tried.contains(input)
                    && (api.program_of(input.entry()).is_none() || is_filed_alike())
                    && self.pool.admits(input)
                    && (!must_conform || self.pool.conforms(input))
            });
            for chunk in candidates.chunks(if hangs {
                1
            } else {
                64 / self.pool.cost_of_a_call().clamp(1, 8) as usize
            }) {
                if spent >= SHRINK_CALLS || self.search.is_stopped() {
                    break;
                }
                tried.extend(chunk.iter().cloned());
                let closed: Vec<Input> =
                    chunk.iter().map(|input| api.with_final_reads(input.clone())).collect();
                let trials = self.run(sides, &closed, false)?;
                spent += trials.iter().map(|trial| 1 + trial.extra_cost() / 2).sum::<u64>()
                    * self.pool.cost_of_a_call().div_ceil(4);
                for ((input, closed), trial) in chunk.iter().zip(&closed).zip(trials) {
                    if let Some((at, found)) = self.judge(closed, &trial, false)
                        && closed.calls[at].function == *function
                        && cause.shrinks_to(found)
                    {
                        let outcome =
                            trial.probe.outcomes.into_iter().flatten().nth(at).unwrap_or_default();
                        best =
                            Witness { input: input.clone(), is_shrunk: false, seen: (at, outcome) };
                        continue 'rounds;
                    }
                }
            }
            return Ok(best);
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
