//! Shares a hunt's budget among the entries, and the entries among the cores.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use pyrity_corpora::{Binding, Input, Kind, Outcome, Port, Signature, SourcedInput, VectorId};
use pyrity_verdict::Rules;
use rayon::prelude::*;

use crate::entry_hunt::EntryHunt;
use crate::sides::Sides;
use crate::{Error, Event, Search};

/// A brief hunt shares this many calls among its entries, within the bounds for each.
const BRIEF_CALLS: u64 = 400_000;
const LEAST_CALLS: u64 = 2000;
const MOST_CALLS: u64 = 20_000;
/// Each turn of a timed hunt starts new processes, which must learn the entry anew. So turns are as
/// long as still gives every entry one, at this cautious guess of a core's calls in a second.
const CALLS_PER_SECOND: u64 = 15_000;
const LONGEST_TURN: u64 = 80_000;
/// A function that diverges is left once this part of a turn has shown nothing new.
const PATIENCE_DIVISOR: u64 = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Budget {
    /// A fixed number of calls, so that the hunt can be repeated.
    Brief,
    /// This many for each entry, for a hunt of some entries that is to find what one of all would.
    Calls(u64),
    Time(Duration),
}

impl Budget {
    /// What a brief hunt of this many entries gives to each.
    pub fn brief_calls(entries: usize) -> u64 {
        (BRIEF_CALLS / entries.max(1) as u64).clamp(LEAST_CALLS, MOST_CALLS)
    }
}

#[derive(Debug, Default)]
pub struct Hunted {
    /// Inputs that are not among the known ones: the smallest of each cause of divergence, and one
    /// for each new reason why a call could not be compared.
    pub witnesses: Vec<SourcedInput>,
    /// Each witness as the hunt saw it, known ones too, so that a replay can be held to it.
    pub seen: Vec<SeenDivergence>,
    /// For each entry that was hunted, the mistakes that their paths set apart, each with the known
    /// inputs and the witnesses that show it. All other divergences of a kind are one more.
    pub causes: BTreeMap<String, Vec<BTreeSet<VectorId>>>,
    pub calls: u64,
}

#[derive(Debug, Clone)]
pub struct SeenDivergence {
    /// With its final reads.
    pub input: Input,
    /// The place of the call that diverged.
    pub call: usize,
    /// What the Python gave for that call.
    pub outcome: Outcome,
}

/// One search of an entry, which starts with its first turn.
struct HuntTask<'a> {
    entry: &'a Signature,
    seed: u64,
    entry_hunt: Option<EntryHunt<'a>>,
}

struct Campaign<'a> {
    search: Search<'a>,
    port: &'a dyn Port,
    rules: &'a Rules,
    deadline: Option<Instant>,
    calls_per_turn: u64,
    waiting: Mutex<VecDeque<HuntTask<'a>>>,
}

impl Search<'_> {
    pub fn hunt(
        &self,
        port: &dyn Port,
        rules: &Rules,
        budget: Budget,
        seed: u64,
    ) -> Result<Hunted, Error> {
        let mut entries = self.entries();
        entries.retain(|entry| matches!(port.binding(&entry.name), Binding::Bound { .. }));
        (self.progress)(Event::Started { entries: entries.len() });
        if entries.is_empty() {
            return Ok(Hunted::default());
        }
        let threads = rayon::current_num_threads();
        let (deadline, calls_per_turn, tasks) = match budget {
            Budget::Brief => (None, Budget::brief_calls(entries.len()), 1),
            Budget::Calls(calls) => (None, calls, 1),
            Budget::Time(time) => {
                let calls = time.as_secs().saturating_mul(CALLS_PER_SECOND * threads as u64);
                let turn = (calls / entries.len() as u64).clamp(LEAST_CALLS, LONGEST_TURN);
                (Instant::now().checked_add(time), turn, threads.div_ceil(entries.len()) as u64)
            }
        };
        let task = |entry, index: u64| HuntTask {
            entry,
            seed: seed.wrapping_add(index << 32),
            entry_hunt: None,
        };
        let waiting: VecDeque<HuntTask> = (0..tasks)
            .flat_map(|index| {
                entries
                    .iter()
                    .filter(move |entry| index == 0 || entry.kind != Kind::Start)
                    .map(move |entry| task(*entry, index))
            })
            .collect();
        let workers = threads.min(waiting.len());
        let campaign = Campaign {
            search: *self,
            port,
            rules,
            deadline,
            calls_per_turn,
            waiting: Mutex::new(waiting),
        };
        let ended: Vec<Vec<EntryHunt>> = (0..workers)
            .into_par_iter()
            .with_max_len(1)
            .map(|_| campaign.work())
            .collect::<Result<_, _>>()?;

        let mut hunted = Hunted::default();
        for entry_hunt in ended.into_iter().flatten() {
            hunted.calls += entry_hunt.calls;
            let causes = hunted.causes.entry(entry_hunt.pool.entry.name.clone()).or_default();
            if entry_hunt.causes.len() > causes.len() {
                causes.clone_from(&entry_hunt.causes);
            }
            hunted.seen.extend(entry_hunt.seen());
            hunted.witnesses.extend(entry_hunt.into_found());
        }
        hunted.witnesses.sort_by(|a, b| a.input.cmp(&b.input));
        hunted.witnesses.dedup_by(|a, b| a.input == b.input);
        Ok(hunted)
    }
}

impl<'a> Campaign<'a> {
    /// Takes turns at the waiting lanes until none is left, and gives those that it ended.
    fn work(&self) -> Result<Vec<EntryHunt<'a>>, Error> {
        let mut sides = Vec::new();
        let waiting = || self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || waiting().pop_front();
        let mut ended = Vec::new();
        while let Some(mut task) = next() {
            let width = self.search.width(task.entry);
            while sides.len() < width {
                sides.push(Sides {
                    legacy: self.search.legacy.prober()?,
                    port: self.port.runner()?,
                });
            }
            match self.turn(&mut task, &mut sides[..width]) {
                Ok(true) => waiting().push_back(task),
                // An interrupt may take the workers with it; what was found still stands.
                Err(error) if !self.search.is_stopped() => return Err(error),
                Ok(false) | Err(_) => {
                    (self.search.progress)(Event::Finished { entry: task.entry.name.clone() });
                    ended.extend(task.entry_hunt);
                }
            }
        }
        Ok(ended)
    }

    /// Whether the lane wants another turn.
    fn turn(&self, task: &mut HuntTask<'a>, sides: &mut [Sides]) -> Result<bool, Error> {
        if self.is_over() {
            return Ok(false);
        }
        sides.iter_mut().for_each(Sides::forget);
        let entry_hunt = match &mut task.entry_hunt {
            Some(entry_hunt) => entry_hunt,
            None => task.entry_hunt.insert(EntryHunt::new(
                self.search,
                sides,
                self.port,
                self.rules,
                task.entry,
                task.seed,
            )?),
        };
        let start = entry_hunt.pool.spent;
        let mut has_more = true;
        while has_more
            && (entry_hunt.pool.spent < self.end_of_turn(entry_hunt, start)
                || entry_hunt.pool.has_traps()
                || entry_hunt.pool.has_seeds())
            && !self.is_over()
        {
            has_more = entry_hunt.advance(sides)?;
        }
        entry_hunt.shrink_all(sides)?;
        entry_hunt.sort_causes(sides)?;
        Ok(has_more && self.deadline.is_some())
    }

    /// A class always gets its whole budget, since its other methods may still hide a fault.
    fn end_of_turn(&self, entry_hunt: &EntryHunt, start: u64) -> u64 {
        let end = start + entry_hunt.pool.budget(self.calls_per_turn);
        match entry_hunt.latest_news.filter(|_| entry_hunt.pool.factor() == 1) {
            Some(news) => end.min(news.max(start) + self.calls_per_turn / PATIENCE_DIVISOR),
            None => end,
        }
    }

    fn is_over(&self) -> bool {
        self.search.is_stopped() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }
}
