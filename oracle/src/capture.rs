//! Records outcomes from the code as it is, and quarantines those that do not repeat.

use std::collections::BTreeSet;

use pyrity_corpora::{Api, End, Fields, Found, Origin, Outcome, Value, Vector};

use crate::batch::{Batch, Mode, Record};
use crate::{Error, Session};

/// The worlds in which a doubtful vector is captured again; 0 and 1 are those of every vector.
const MORE_WORLDS: std::ops::Range<u32> = 2..18;
/// How many calls come before the first that counts, so that even a lone input has a past.
const WARM_UP: usize = 3;
/// How many vectors are captured again because their function used the clock or randomness.
const SUSPECT_SAMPLE: usize = 256;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Captured {
    /// In the order of the inputs.
    pub vectors: Vec<Vector>,
    /// Generated inputs that ran past the budget of steps or size.
    pub dropped: u64,
    /// The project files that the import and the calls read, relative to the root and sorted.
    pub opened: Vec<String>,
}

/// An input's first capture, and what later ones made of it.
struct Entry {
    index: usize,
    record: Record,
    outcomes: Vec<Outcome>,
}

struct Capture<'a> {
    session: &'a mut Session,
    batch: Batch<'a>,
    inputs: &'a [Found],
    entries: Vec<Entry>,
    opened: BTreeSet<String>,
    suspect: bool,
}

impl Session {
    /// Captures inputs that share one entry.
    pub fn capture(&mut self, api: &Api, inputs: &[Found]) -> Result<Captured, Error> {
        self.capture_with(api, inputs, false)
    }

    /// [`Session::capture`] for an entry of which another input is known to be unstable.
    pub fn capture_doubted(&mut self, api: &Api, inputs: &[Found]) -> Result<Captured, Error> {
        self.capture_with(api, inputs, true)
    }

    fn capture_with(
        &mut self,
        api: &Api,
        inputs: &[Found],
        doubted: bool,
    ) -> Result<Captured, Error> {
        let batch = Batch::new(api, &self.shared.settings, inputs.iter().map(|it| &it.input))?;
        let (entries, opened) = Default::default();
        let mut capture = Capture { session: self, batch, inputs, entries, opened, suspect: false };
        let affordable = capture.screen()?;
        capture.first(&affordable)?;
        capture.again(&capture.chosen(|_, _| true), 1)?;
        capture.settle_doubts(doubted)?;

        let vector = |entry: Entry| Vector::new(inputs[entry.index].clone(), entry.outcomes);
        Ok(Captured {
            dropped: (inputs.len() - capture.entries.len()) as u64,
            vectors: capture.entries.into_iter().map(vector).collect(),
            opened: capture.opened.into_iter().collect(),
        })
    }
}

impl Capture<'_> {
    fn is_generated(&self, index: usize) -> bool {
        self.inputs[index].origin.is_generated()
    }

    /// The inputs that are left once the instrumented code has tried the generated ones.
    fn screen(&mut self) -> Result<Vec<usize>, Error> {
        let mut all = self.batch.all();
        let generated: Vec<_> = all.iter().copied().filter(|&at| self.is_generated(at)).collect();
        let pass = self.session.run(&self.batch, &generated, Mode::Screen, 0, true)?;
        let mut screened = pass.records.iter();
        all.retain(|&at| {
            !(self.is_generated(at) && screened.next().is_some_and(Record::is_dropped))
        });
        Ok(all)
    }

    fn run(&mut self, order: &[usize], world: u32) -> Result<Vec<Record>, Error> {
        let pass = self.session.run(&self.batch, order, Mode::Capture, world, true)?;
        self.opened.extend(pass.opened);
        self.suspect |= pass.suspect;
        Ok(pass.records)
    }

    fn first(&mut self, order: &[usize]) -> Result<(), Error> {
        for (&index, record) in order.iter().zip(self.run(order, 0)?) {
            if !(record.is_dropped() && self.is_generated(index)) {
                let outcomes = record.outcomes(&self.inputs[index].input);
                self.entries.push(Entry { index, record, outcomes });
            }
        }
        Ok(())
    }

    /// The places of the entries that pass `test` and of which another capture could still tell more.
    fn chosen(&self, test: impl Fn(usize, &Entry) -> bool) -> Vec<usize> {
        let is_open = |entry: &Entry| {
            let open = |outcome: &Outcome| !matches!(outcome.end, End::Unstable | End::Failed(_));
            entry.outcomes.iter().any(open)
        };
        let places = self.entries.iter().enumerate();
        places.filter(|&(at, entry)| is_open(entry) && test(at, entry)).map(|(at, _)| at).collect()
    }

    fn again(&mut self, places: &[usize], world: u32) -> Result<(), Error> {
        let mut places = places.to_vec();
        match world {
            1 => places.reverse(),
            _ => fastrand::Rng::with_seed(world.into()).shuffle(&mut places),
        }
        let warm_up =
            places.iter().take(WARM_UP).filter(|&&at| self.entries[at].record.stop.is_none());
        let places: Vec<_> = warm_up.chain(&places).copied().collect();
        let order: Vec<_> = places.iter().map(|&at| self.entries[at].index).collect();
        for (at, record) in places.into_iter().zip(self.run(&order, world)?) {
            let entry = &mut self.entries[at];
            if record != entry.record {
                reconcile(&mut entry.outcomes, record.outcomes(&self.inputs[entry.index].input));
            }
        }
        Ok(())
    }

    fn has_unstable(&self) -> bool {
        let mut outcomes = self.entries.iter().flat_map(|entry| &entry.outcomes);
        outcomes.any(|outcome| outcome.end == End::Unstable)
    }

    /// Two captures often agree by chance, so whatever gives cause for doubt gets sixteen more.
    fn settle_doubts(&mut self, all: bool) -> Result<(), Error> {
        if !all && !self.has_unstable() {
            let stride = self.entries.len().div_ceil(SUSPECT_SAMPLE);
            let doubted = self.chosen(|at, entry| {
                self.inputs[entry.index].origin == Origin::Witness
                    || self.suspect && at % stride == 0
            });
            for world in MORE_WORLDS {
                self.again(&doubted, world)?;
            }
        }
        if all || self.has_unstable() {
            for world in MORE_WORLDS {
                self.again(&self.chosen(|_, _| true), world)?;
            }
        }
        Ok(())
    }
}

/// Folds another capture into the first.
fn reconcile(first: &mut Vec<Outcome>, other: Vec<Outcome>) {
    let lengths_differ = first.len() != other.len();
    first.truncate(other.len());
    for (kept, other) in first.iter_mut().zip(other) {
        if kept.end == End::Unstable || matches!(kept.end, End::Failed(_)) {
            continue;
        }
        // An effect may show in one order only: a global that already has the value is not changed.
        let effects: BTreeSet<_> = kept.effects.iter().chain(&other.effects).cloned().collect();
        let changed = kept.changed || other.changed;
        let raw_differs = kept.end != other.end;
        if matches!(other.end, End::Failed(_)) {
            *kept = other;
        } else if comparable(kept.clone()) != comparable(other) {
            *kept = Outcome { when: std::mem::take(&mut kept.when), ..End::Unstable.into() };
        } else if raw_differs && kept.observed.is_some() {
            // `observe` looks past what varies, which must still stay out of the corpus.
            kept.end = End::Returned(Value::Opaque("a value that varies".into()));
        }
        kept.effects = effects.into_iter().collect();
        kept.changed = changed;
    }
    let is_doubted = |outcome: &Outcome| matches!(outcome.end, End::Unstable | End::Failed(_));
    if let Some(last) = first.last_mut().filter(|last| lengths_differ && !is_doubted(last)) {
        *last = End::Unstable.into();
    }
}

/// What the verdict would look at: the observed value in place of the raw one, and no dict order.
fn comparable(mut outcome: Outcome) -> (End, Fields, String, Vec<String>) {
    if let End::Returned(value) = &mut outcome.end {
        *value = outcome.observed.take().unwrap_or_else(|| std::mem::take(value));
        sort_dicts(value);
    }
    outcome.after.0.iter_mut().for_each(|(_, value)| sort_dicts(value));
    (outcome.end, outcome.after, outcome.stdout, outcome.when)
}

fn sort_dicts(value: &mut Value) {
    match value {
        Value::List(items) | Value::Tuple(items) | Value::Iter(items) | Value::Cut(items) => {
            items.iter_mut().for_each(sort_dicts);
        }
        Value::Dict(pairs) => {
            pairs.iter_mut().for_each(|(_, value)| sort_dicts(value));
            pairs.sort();
        }
        Value::Object(object) => {
            object.fields.0.iter_mut().for_each(|(_, value)| sort_dicts(value));
            object.fields.0.sort();
            object.plain.iter_mut().for_each(sort_dicts);
        }
        _ => {}
    }
}
