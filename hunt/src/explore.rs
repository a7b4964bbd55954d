//! Exploration: inputs that take the legacy somewhere new, found without a port.

use std::collections::BTreeMap;

use pyrity_corpora::{End, Found, Input, Kind, Origin, Signature};
use pyrity_oracle::{Probe, Session};
use rayon::prelude::*;

use crate::frontier::{Frontier, Novelty};
use crate::infer::{by_name, infer};
use crate::{Error, Event, Search};

/// The budget of a function; a class gets [`SEQUENCE_FACTOR`] times as much.
const CALLS: u64 = 3000;
pub const SEQUENCE_FACTOR: u64 = 3;
/// Explored inputs of one entry, those of earlier captures included, past which only new code counts.
const ROOM_FOR_SHAPES: usize = 150;
/// The most inputs that one exploration of an entry adds.
const MOST_KEPT: usize = 300;

#[derive(Debug, Default)]
pub struct Explored {
    pub inputs: Vec<Found>,
    /// The functions for which types were learned.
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
        let search = Search { api: &api, ..*self };
        for (inputs, dropped) in search.for_each(&search.entries(), explore_entry)? {
            explored
                .inputs
                .extend(inputs.into_iter().map(|input| Found { origin: Origin::Explored, input }));
            explored.dropped += dropped;
        }
        Ok(explored)
    }
}

impl<'a> Search<'a> {
    fn for_each<T: Send>(
        &self,
        entries: &[&'a Signature],
        work: impl Fn(Search<'a>, &mut Session, &'a Signature) -> Result<T, Error> + Sync,
    ) -> Result<Vec<T>, Error> {
        entries
            .par_iter()
            .with_max_len(1)
            .map(|entry| work(*self, &mut self.oracle.session()?, entry))
            .collect()
    }
}

fn explore_entry<'a>(
    search: Search<'a>,
    session: &mut Session,
    entry: &'a Signature,
) -> Result<(Vec<Input>, u64), Error> {
    let mut frontier = Frontier::new(search, session, entry, 0, |_| true, |_| Vec::new())?;
    while let seeds = frontier.seeds()
        && !seeds.is_empty()
    {
        for (input, probe) in seeds.iter().zip(session.probe(search.api, &seeds, false)?) {
            frontier.observe(input, &probe, None);
        }
    }
    let factor = if frontier.has_methods() { SEQUENCE_FACTOR } else { 1 };
    let budget = frontier.spent + CALLS * factor;
    let earlier = search
        .known
        .get(&entry.name)
        .into_iter()
        .flatten()
        .filter(|found| found.origin == Origin::Explored)
        .count();
    let mut kept = Vec::new();
    while frontier.spent < budget && kept.len() < MOST_KEPT && !search.is_stopped() {
        let unsolved = frontier.unsolved();
        for (input, probe) in unsolved.iter().zip(session.probe(search.api, &unsolved, true)?) {
            frontier.solve(input, &probe.operands);
        }
        let mut batch = frontier.batch();
        if batch.is_empty() {
            break;
        }
        // Of the inputs that reach the same place, the first is kept; let it be the smallest.
        batch.sort_by_cached_key(Input::weight);
        let probes = session.probe(search.api, &batch, false)?;
        (search.progress)(Event::Called { calls: batch.len() as u64 });
        for (input, probe) in batch.into_iter().zip(probes) {
            let has_room = earlier + kept.len() < ROOM_FOR_SHAPES * factor as usize;
            let least = if has_room { Novelty::Shape } else { Novelty::Code };
            if frontier.observe(&input, &probe, None) >= least && is_evidence(&probe) {
                kept.push(input);
            }
        }
    }
    (search.progress)(Event::Finished { entry: entry.name.clone() });
    Ok((kept, frontier.dropped))
}

/// An input outside the domain would count nowhere.
fn is_evidence(probe: &Probe) -> bool {
    probe.outcomes.iter().flatten().next().is_some_and(|outcome| outcome.end != End::Outside)
}
