//! Exploration: inputs that take the legacy somewhere new, found without a port.

use std::collections::BTreeMap;

use pyrity_corpora::Probe;
use pyrity_corpora::Prober;
use pyrity_corpora::{
    Api, Detail, End, Input, Kind, Origin, Outcome, Signature, SourcedInput, Value, WorldUse,
};
use rayon::prelude::*;

use crate::infer::{by_name, infer};
use crate::maker::odd_types;
use crate::pool::{InputPool, Novelty};
use crate::results;
use crate::spread::spread;
use crate::{Error, Event, Search, state};

/// The budget of a function.
const CALLS: u64 = 3000;

/// A file of the project may name another, and that one a third.
const MOST_RESTARTS: usize = 4;
/// An input that reaches no new code, and only has a new shape, is kept while the function of its
/// last call has fewer than so many, and while such inputs of its entry weigh less than this.
const SHAPES_OF_A_FUNCTION: usize = 150;
const SHAPES_OF_A_MEMBER: usize = 40;
const WEIGHT_OF_SHAPES: u64 = 400_000;
/// The most inputs that one exploration of a program adds.
const MOST_RUNS: usize = 300;
const RUNS_PER_COMMAND: usize = 100;

#[derive(Debug, Default)]
pub struct Explored {
    pub inputs: Vec<SourcedInput>,
    /// The functions of which something was learned: types, or how they use their module's state.
    pub functions: BTreeMap<String, Signature>,
    /// Inputs that ran past the budget of steps, size or time.
    pub dropped: u64,
}

impl Search<'_> {
    pub fn explore(&self) -> Result<Explored, Error> {
        (self.progress)(Event::Started { entries: self.entries().len() });
        let mut explored = Explored::default();
        let mut api = self.api.clone();
        // Other functions' arguments are built with the constructors, so those are learned first.
        for constructors in [true, false] {
            let search = Search { api: &api, ..*self };
            let mut entries = search.entries();
            entries.retain(|entry| (entry.kind == Kind::Constructor) == constructors);
            let learned = by_name(search.for_each(&entries, infer)?.into_iter().flatten());
            api.functions.extend(learned.clone());
            explored.functions.extend(learned);
        }
        let learned = by_name(results::learn(Search { api: &api, ..*self })?);
        api.functions.extend(learned.clone());
        explored.functions.extend(learned);
        let search = Search { api: &api, ..*self };
        // Those without generated inputs are probed too, since they may have state.
        let all: Vec<_> = self.known.keys().filter_map(|entry| api.functions.get(entry)).collect();
        let mut found = search.for_each(&all, explore_entry)?;
        let mut with_state = api.clone();
        for (name, uses) in found.iter().flat_map(|found| &found.uses) {
            if let Some(function) = with_state.functions.get_mut(name) {
                function.world.absorb(uses);
                explored.functions.insert(name.clone(), function.clone());
            }
        }
        let search = Search { api: &with_state, ..*self };
        let changed = all.iter().zip(&found).map(|(entry, found)| (*entry, &found.changed));
        let stateful = by_name(state::learn(search, changed)?);

        with_state.functions.extend(stateful.clone());
        explored.functions.extend(stateful);
        let search = Search { api: &with_state, progress: &|_| {}, ..*self };
        let mut sharing = search.entries();
        sharing.retain(|entry| {
            let before = &api.functions[&entry.name];
            entry.shared_state != before.shared_state
                || with_state.followers(entry).len() > api.followers(before).len()
        });
        found.extend(search.for_each(&sharing, explore_entry)?);
        for ExploredEntry { inputs, dropped, .. } in found {
            explored.inputs.extend(
                inputs.into_iter().map(|input| SourcedInput { origin: Origin::Explored, input }),
            );
            explored.dropped += dropped;
        }
        Ok(explored)
    }
}

struct ExploredEntry {
    inputs: Vec<Input>,
    dropped: u64,
    /// The globals that its calls changed.
    changed: Vec<String>,
    /// By function, how its calls used their world.
    uses: BTreeMap<String, WorldUse>,
}

impl<'a> Search<'a> {
    pub(crate) fn for_each<T: Send>(
        &self,
        entries: &[&'a Signature],
        work: impl Fn(Search<'a>, &mut dyn Prober, &'a Signature) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        entries
            .par_iter()
            .with_max_len(1)
            .map(|entry| work(*self, &mut *self.legacy.prober()?, entry))
            .collect()
    }
}

/// Starts again whenever the given inputs turn out to need something in their world.
fn explore_entry(
    search: Search,
    prober: &mut dyn Prober,
    entry: &Signature,
) -> Result<ExploredEntry, Error> {
    let mut api = std::borrow::Cow::Borrowed(search.api);
    for restarts in 0.. {
        match explore_in_world(
            Search { api: &api, ..search },
            prober,
            &api.functions[&entry.name],
            restarts < MOST_RESTARTS,
        )? {
            Exploration::Done(explored) => return Ok(explored),
            Exploration::Needs(world) => api
                .to_mut()
                .functions
                .entry(entry.name.clone())
                .and_modify(|entry| entry.world.found = world),
        };
    }
    unreachable!("the last start goes on to its end")
}

enum Exploration {
    Done(ExploredEntry),
    Needs(pyrity_corpora::World),
}

fn explore_in_world<'a>(
    search: Search<'a>,
    prober: &mut dyn Prober,
    entry: &'a Signature,
    may_restart: bool,
) -> Result<Exploration, Error> {
    prober.changed_globals(entry)?;
    let generates = search.settings.domain(&entry.name).generate;
    let mut pool = InputPool::new(search, prober, entry, 0, |_| true, |_| Vec::new())?;
    let mut others: Vec<_> =
        (1..search.width(entry)).map(|_| search.legacy.prober()).collect::<Result<_, _>>()?;
    while let seeds = pool.seeds()
        && !seeds.is_empty()
    {
        for (input, probe) in
            seeds.iter().zip(prober.probe(search.api, &seeds, Detail::Features)?)
        {
            pool.observe(input, &probe, None);
        }
    }
    let found = pool.sightings.found(search, prober, entry)?;
    if may_restart && found != entry.world.found {
        return Ok(Exploration::Needs(found));
    }

    let mut changed = prober.changed_globals(entry)?;
    let budget = pool.spent
        + pool.budget(CALLS) * u64::from(generates) / if entry.kind == Kind::Start { 2 } else { 1 };
    let commands = search.api.functions_of(&entry.module).filter(|it| it.kind == Kind::Run).count();
    let most_kept =
        if pool.is_program() { MOST_RUNS + RUNS_PER_COMMAND * commands } else { usize::MAX };
    let mut room = Room::default();
    let mut kept = Vec::new();
    while (pool.spent < budget || pool.has_traps())
        && kept.len() < most_kept
        && !search.is_stopped()
    {
        let unsolved = pool.unsolved();
        for (input, probe) in
            unsolved.iter().zip(prober.probe(search.api, &unsolved, Detail::Operands)?)
        {
            pool.solve(input, &probe.operands);
        }
        pool.find_ends(prober)?;
        let mut batch = pool.batch();
        if batch.is_empty() {
            break;
        }
        // Of the inputs that reach the same place, the first is kept; let it be the smallest.
        batch.sort_by_cached_key(|input| (odd_types(search.api, input), input.weight()));
        let mut probers: Vec<&mut dyn Prober> = vec![&mut *prober];
        probers.extend(others.iter_mut().map(|other| &mut **other as &mut dyn Prober));
        let probes = spread(&mut probers, &batch, |prober, inputs| {
            prober.probe(search.api, inputs, Detail::Features)
        })?;
        (search.progress)(Event::Called { calls: batch.len() as u64 });
        for (input, probe) in batch.into_iter().zip(probes) {
            let novelty = pool.observe(&input, &probe, None);
            if novelty != Novelty::None && is_evidence(entry, &probe) {
                let has_room = room.take(search.api, &input, &probe);
                kept.extend((has_room || novelty == Novelty::Code).then_some(input));
            }
        }
    }
    (search.progress)(Event::Finished { entry: entry.name.clone() });
    changed.extend(prober.changed_globals(entry)?);
    let found = pool.sightings.found(search, prober, entry)?;
    let mut uses = pool.sightings.uses;
    if !found.is_empty() {
        uses.entry(entry.name.clone()).or_default().found = found;
    }
    Ok(Exploration::Done(ExploredEntry { inputs: kept, dropped: pool.dropped, changed, uses }))
}

/// What an exploration has spent, so that the members of a class get like shares of its vectors.
#[derive(Default)]
struct Room {
    inputs: BTreeMap<String, usize>,
    weight: u64,
}

impl Room {
    /// Counts an input, and says whether there was room for it.
    fn take(&mut self, api: &Api, input: &Input, probe: &Probe) -> bool {
        let calls = api.without_final_reads(input.clone()).calls;
        let Some(last) = calls.last().and_then(|call| api.functions.get(&call.function)) else {
            return false;
        };
        let count = self.inputs.entry(last.name.clone()).or_default();
        *count += 1;
        let most = if last.class.is_some() { SHAPES_OF_A_MEMBER } else { SHAPES_OF_A_FUNCTION };
        let results = probe.outcomes.iter().flatten().flat_map(Outcome::values);
        if *count <= most {
            self.weight += input.weight() + results.map(Value::weight).sum::<u64>();
        }
        *count <= most && self.weight <= WEIGHT_OF_SHAPES
    }
}

/// An input outside the domain would count nowhere.
fn is_evidence(entry: &Signature, probe: &Probe) -> bool {
    let first = probe.outcomes.iter().flatten().nth(usize::from(entry.kind == Kind::Start));
    first.is_some_and(|outcome| outcome.end != End::Outside)
}
