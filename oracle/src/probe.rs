//! Single passes that store nothing: probing for the hunt, and timing for a replay.

use std::collections::BTreeMap;
use std::time::Duration;

use pyrity_corpora::{
    Api, Detail, Hints, Input, Legacy, Outcome, PortError, Probe, Prober, Signature, StateUse,
    Touch, Value, World, fresh,
};
use serde::Deserialize;

use crate::batch::{Batch, Mode};
use crate::capture::with_samples;
use crate::channel::{Address, Lane, Suspicion};
use crate::describe::INSPECTION_LIMIT;
use crate::{Error, Oracle, Session};

const ENOUGH_RIGHT_GUESSES: i32 = 3;

/// The time spent inside a function.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Timing {
    pub calls: u64,
    pub time: Duration,
}

/// What a probing mode adds to a record: steps, features, operands, statements and the libraries' operands.
#[derive(Default, Deserialize)]
struct Traced(u32, Vec<u32>, Pairs, #[serde(default)] Vec<u32>, #[serde(default)] Pairs);

type Pairs = Vec<(Value, Value)>;

impl Legacy for Oracle {
    fn prober(&self) -> Result<Box<dyn Prober + '_>, PortError> {
        Ok(Box::new(self.session()?))
    }
}

impl Prober for Session {
    fn probe(
        &mut self,
        api: &Api,
        inputs: &[Input],
        detail: Detail,
    ) -> Result<Vec<Probe>, PortError> {
        Ok(Session::probe(self, api, inputs, detail)?)
    }

    fn hints(&mut self, api: &Api, functions: &[String]) -> Result<Hints, PortError> {
        Ok(Session::hints(self, api, functions)?)
    }

    fn changed_globals(&mut self, entry: &Signature) -> Result<Vec<String>, PortError> {
        Ok(Session::changed_globals(self, entry)?)
    }

    fn state_uses(
        &mut self,
        api: &Api,
        module: &str,
        globals: &[String],
    ) -> Result<Vec<StateUse>, PortError> {
        Ok(Session::state_uses(self, api, module, globals)?)
    }

    fn found_world(
        &mut self,
        api: &Api,
        entry: &Signature,
        touches: &[&Touch],
    ) -> Result<World, PortError> {
        let task = serde_json::json!({ "op": "found_world", "touches": touches });
        let address = Address { instrumented: true, ..Address::of(api, entry, INSPECTION_LIMIT) };
        let reply = self.with_channel(|channel| channel.ask(address, &task, ""))?;
        Ok(serde_json::from_str(&reply.body).ok().filter(World::is_sound).unwrap_or_default())
    }

    fn forget(&mut self) {
        Session::forget(self);
    }
}

impl Session {
    /// Runs inputs that share one entry, once each.
    pub fn probe(
        &mut self,
        api: &Api,
        inputs: &[Input],
        detail: Detail,
    ) -> Result<Vec<Probe>, Error> {
        let Some(first) = inputs.first() else { return Ok(Vec::new()) };
        let (mode, fresh) = match detail {
            Detail::Outcomes => (Mode::Skim, !std::mem::replace(&mut self.has_skimmed, true)),
            Detail::Features => (Mode::Probe, self.enter(first.entry())),
            Detail::Operands => (Mode::Operands, self.enter(first.entry())),
            Detail::Path => (Mode::Path, self.enter(first.entry())),
        };
        let batch = Batch::new(api, &self.shared.settings, inputs)?;
        let pass = self.run(&batch, &batch.all(), mode, 0, fresh)?;
        let probes = inputs.iter().zip(pass.records).map(|(input, record)| {
            let Traced(steps, features, operands, statements, library_operands) = record.extra();
            let steps = if record.is_dropped() { self.shared.settings.steps } else { steps };
            let outcomes = (!record.is_dropped()).then(|| record.outcomes(api, input));
            Probe { outcomes, features, operands, library_operands, statements, steps }
        });
        let mut probes: Vec<Probe> = probes.collect();
        if detail != Detail::Outcomes {
            self.find_fresh(api, inputs, &batch, &mut probes, pass.suspect)?;
        }
        Ok(probes)
    }

    /// Runs the inputs that may give fresh values twice more, so that those are not taken for
    /// differences. Once the UUIDs in them have proved to be all that varies, one run is enough.
    fn find_fresh(
        &mut self,
        api: &Api,
        inputs: &[Input],
        batch: &Batch,
        probes: &mut [Probe],
        suspect: Suspicion,
    ) -> Result<(), Error> {
        let may_vary = |outcomes: &Vec<_>| {
            let has_tables = outcomes.iter().any(|outcome: &Outcome| {
                outcome.effects.world.get("tables").is_some()
                    || outcome.effects.touches.contains(&Touch::Postgres)
            });
            (suspect.is_any() || has_tables) && fresh::may_be_in(outcomes, suspect.is_only_time())
        };
        let mut order: Vec<_> = (0..probes.len())
            .filter(|&at| probes[at].outcomes.as_ref().is_some_and(may_vary))
            .collect();
        // Runs and requests are dear, so a few of them go first, which may spare the others.
        if batch.program.is_some() {
            let mut seen = self.right_guesses.clone();
            let teaches = |at: &mut usize| {
                let kinds =
                    kinds(&inputs[*at], probes[*at].outcomes.as_deref().unwrap_or_default());
                let is_new = kinds.iter().any(|kind| seen.get(kind) < Some(&ENOUGH_RIGHT_GUESSES));
                let counted = kinds.into_iter().filter(|_| is_new);
                counted.for_each(|kind| *seen.entry(kind).or_default() += 1);
                is_new
            };
            order.reverse();
            let first = order.extract_if(.., teaches).collect();
            self.guess_or_repeat(api, inputs, batch, probes, suspect, first)?;
        }
        self.guess_or_repeat(api, inputs, batch, probes, suspect, order)
    }

    fn guess_or_repeat(
        &mut self,
        api: &Api,
        inputs: &[Input],
        batch: &Batch,
        probes: &mut [Probe],
        suspect: Suspicion,
        mut order: Vec<usize>,
    ) -> Result<(), Error> {
        let base = inputs
            .first()
            .and_then(|it| api.functions.get(it.entry()))
            .filter(|_| !order.is_empty())
            .map(|entry| api.base_world(entry));
        let base = serde_json::to_string(&base).unwrap_or_default();
        let guess = |at: usize, first: &[Outcome]| {
            let given = serde_json::to_string(&inputs[at]).unwrap_or_default() + &base;
            with_samples(first, &[fresh::with_other_uuids(first, &given)], suspect, false)
        };
        let mut guesses = Vec::new();
        order.retain(|&at| {
            let first = probes[at].outcomes.as_deref().unwrap_or_default();
            let (kinds, guess) = (kinds(&inputs[at], first), guess(at, first));
            let is_sure = guess.is_some()
                && kinds
                    .iter()
                    .all(|kind| self.right_guesses.get(kind) >= Some(&ENOUGH_RIGHT_GUESSES));
            if is_sure {
                probes[at].outcomes = guess;
            } else {
                guesses.push((at, kinds, guess));
            }
            !is_sure
        });
        let mut others = BTreeMap::<usize, Vec<_>>::new();
        for variant in [2, 3] {
            let records = self.run(batch, &order, Mode::Screen, variant, true)?.records;
            order = order
                .into_iter()
                .zip(records)
                .filter_map(|(at, record)| {
                    let (first, known) =
                        (probes[at].outcomes.as_ref()?, others.entry(at).or_default());
                    known.push(record.outcomes(api, &inputs[at]));
                    with_samples(first, known, suspect, false)?
                        .iter()
                        .any(|outcome| !outcome.fresh.is_empty())
                        .then_some(at)
                })
                .collect();
        }
        for at in order {
            probes[at].outcomes = probes[at]
                .outcomes
                .as_ref()
                .and_then(|first| with_samples(first, &others[&at], suspect, false));
        }
        for (at, kinds, guess) in guesses {
            for kind in kinds {
                let right = self.right_guesses.entry(kind).or_default();
                *right =
                    if guess == probes[at].outcomes { right.saturating_add(1) } else { i32::MIN };
            }
        }
        Ok(())
    }

    /// The globals that the probes of an entry have changed since this was first asked of its process.
    pub fn changed_globals(&mut self, entry: &Signature) -> Result<Vec<String>, Error> {
        if entry.is_of_a_program() {
            return Ok(Vec::new());
        }
        let fresh = self.enter(&entry.name);
        let address = Address {
            instrumented: true,
            lane: Lane::Probing,
            fresh,
            ..Address::new(&entry.module, INSPECTION_LIMIT)
        };
        let task = serde_json::json!({ "op": "changed_globals" });
        let reply = self.with_channel(|channel| channel.ask(address, &task, ""))?;
        Ok(serde_json::from_str(&reply.body).unwrap_or_default())
    }

    /// Makes the next probe start from a fresh fork that has seen no features.
    pub fn forget(&mut self) {
        (self.probed, self.has_skimmed) = (None, false);
        self.right_guesses.clear();
    }

    /// Whether the probing process must be forked anew for this entry.
    pub(crate) fn enter(&mut self, entry: &str) -> bool {
        let is_other = self.probed.replace(entry.into()).as_deref() != Some(entry);
        self.has_skimmed &= !is_other;
        is_other
    }

    /// Times the code as it is, by function, on inputs that share one entry.
    pub fn time(&mut self, api: &Api, inputs: &[Input]) -> Result<BTreeMap<String, Timing>, Error> {
        // As if given by hand, so that a program is really started.
        let given = inputs.iter().map(|input| (input, Some(pyrity_corpora::Origin::Config)));
        let batch = Batch::with_origins(api, &self.shared.settings, given)?;
        let pass = self.run(&batch, &batch.all(), Mode::Time, 0, true)?;
        let mut timings = BTreeMap::<String, Timing>::new();
        for (input, record) in inputs.iter().zip(pass.records) {
            let nanoseconds: Vec<u64> = record.extra();
            for (call, nanoseconds) in input.calls.iter().zip(nanoseconds) {
                let timing = timings.entry(call.function.clone()).or_default();
                timing.calls += 1;
                timing.time = timing.time.saturating_add(Duration::from_nanos(nanoseconds));
            }
        }
        Ok(timings)
    }
}

/// Guesses are trusted by function, and by whether it succeeded.
fn kinds(input: &Input, outcomes: &[Outcome]) -> Vec<(String, bool)> {
    let ends = input.calls.iter().zip(outcomes);
    ends.map(|(call, outcome)| (call.function.clone(), outcome.end.is_success())).collect()
}
