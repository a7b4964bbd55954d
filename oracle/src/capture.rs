//! Records outcomes from the code as it is, and quarantines those that do not repeat.

use std::collections::BTreeSet;

use pyrity_corpora::{
    Access, Api, End, Input, Order, Origin, Outcome, SourcedInput, Touch, Value, Vector, fresh,
};

use crate::batch::{Batch, Mode, Record, apply_order};
use crate::channel::Suspicion;
use crate::{Error, Session};

/// The variants in which a doubtful vector is captured again; 0 and 1 are those of every vector.
const MORE_VARIANTS: std::ops::Range<u32> = 2..18;
/// The first variant in the time zone of the second.
const OTHER_ZONE: u32 = 18;
const ZONE_EFFECT: &str = "depends on the local time zone";
const UNREPEATABLE: &str = "gives another outcome than a test saw for the same arguments, so it rests on something that the test set up";
/// How many calls come before the first that counts, so that even a lone input has a past.
const WARM_UP: usize = 3;
/// How many vectors are captured again because their function used randomness or measured a time.
const SUSPECT_SAMPLE: usize = 256;
/// The same for a function that uses its world, whose calls are slow.
const SLOW_SAMPLE: usize = 4;
/// The variants that tell where a fresh value starts and ends.
const FRESH_VARIANTS: std::ops::Range<u32> = 2..6;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Captured {
    /// In the order of the inputs.
    pub vectors: Vec<Vector>,
    /// Generated inputs that ran past the budget of steps or size.
    pub dropped: u64,
    pub smallest_dropped: Option<Input>,
    /// The looks at the file system that the import and the calls took.
    pub accessed: BTreeSet<Access>,
}

/// An input's first capture, and what later ones made of it.
struct FirstCapture {
    index: usize,
    record: Record,
    outcomes: Vec<Outcome>,
    /// The later captures, for as long as they differ from the first only by fresh values.
    others: Vec<Vec<Outcome>>,
}

struct Capture<'a> {
    session: &'a mut Session,
    api: &'a Api,
    batch: Batch<'a>,
    inputs: &'a [SourcedInput],
    entries: Vec<FirstCapture>,
    accessed: BTreeSet<Access>,
    suspect: Suspicion,
}

impl Session {
    /// Captures inputs that share one entry.
    pub fn capture(&mut self, api: &Api, inputs: &[SourcedInput]) -> Result<Captured, Error> {
        self.capture_with(api, inputs, false)
    }

    /// [`Session::capture`] for an entry of which another input is known to be unstable.
    pub(crate) fn capture_doubted(
        &mut self,
        api: &Api,
        inputs: &[SourcedInput],
    ) -> Result<Captured, Error> {
        self.capture_with(api, inputs, true)
    }

    fn capture_with(
        &mut self,
        api: &Api,
        inputs: &[SourcedInput],
        doubted: bool,
    ) -> Result<Captured, Error> {
        let given = inputs.iter().map(|it| (&it.input, Some(it.origin)));
        let batch = Batch::with_origins(api, &self.shared.settings, given)?;
        let (entries, accessed, suspect) = Default::default();
        let mut capture = Capture { session: self, api, batch, inputs, entries, accessed, suspect };
        let affordable = capture.screen()?;
        capture.first(&affordable)?;
        let zoned = capture.second()?;
        capture.settle_doubts(doubted || zoned)?;
        capture.settle_fresh()?;

        let Capture { entries, accessed, .. } = capture;
        let mut kept = entries.iter().map(|entry| entry.index).peekable();
        let dropped = (0..inputs.len())
            .filter(|index| kept.next_if_eq(index).is_none())
            .map(|index| &inputs[index].input);
        let vector = |FirstCapture { index, mut outcomes, .. }: FirstCapture| {
            let found = &inputs[index];
            // A function with shared state is meant to depend on the calls before it.
            let has_state = || {
                api.functions.get(found.input.entry()).is_some_and(|it| it.shared_state.is_some())
            };
            if found.origin == Origin::Unrepeatable
                && !has_state()
                && outcomes[0].end != End::Unstable
            {
                outcomes = vec![End::Failed(UNREPEATABLE.into()).into()];
            }
            // Only now, so that a list whose order changes from run to run has been quarantined.
            apply_order(api, &found.input, &mut outcomes, Order::Open);
            outcomes.iter_mut().for_each(|outcome| outcome.effects.touches.clear());
            self.shared.settings.redaction.apply(&found.input, &mut outcomes);
            Vector::new(found.clone(), outcomes)
        };
        Ok(Captured {
            dropped: (inputs.len() - entries.len()) as u64,
            smallest_dropped: dropped.min_by_key(|input| input.weight()).cloned(),
            vectors: entries.into_iter().map(vector).collect(),
            accessed,
        })
    }
}

impl Capture<'_> {
    /// A witness is evidence against the port, so no budget takes it out of the corpus.
    fn may_be_dropped(&self, index: usize) -> bool {
        matches!(self.inputs[index].origin, Origin::Edge | Origin::Explored)
    }

    /// The inputs that are left once the instrumented code has tried the generated ones.
    fn screen(&mut self) -> Result<Vec<usize>, Error> {
        let mut all = self.batch.all();
        // A run is dear, and exploring has just made those that it found.
        if self.batch.program.is_some() {
            return Ok(all);
        }
        let generated: Vec<_> = all.iter().copied().filter(|&at| self.may_be_dropped(at)).collect();
        let pass = self.session.run(&self.batch, &generated, Mode::Screen, 0, true)?;
        let mut screened = pass.records.iter();
        all.retain(|&at| {
            !(self.may_be_dropped(at) && screened.next().is_some_and(Record::is_dropped))
        });
        Ok(all)
    }

    fn run(&mut self, order: &[usize], variant: u32) -> Result<Vec<Record>, Error> {
        let pass = self.session.run(&self.batch, order, Mode::Capture, variant, true)?;
        self.accessed.extend(pass.accessed);
        self.suspect.add(pass.suspect);
        Ok(pass.records)
    }

    fn first(&mut self, order: &[usize]) -> Result<(), Error> {
        for (&index, record) in order.iter().zip(self.run(order, 0)?) {
            if !(record.is_dropped() && self.may_be_dropped(index)) {
                let outcomes = record.listed_outcomes(self.api, &self.inputs[index].input);
                self.entries.push(FirstCapture { index, record, outcomes, others: Vec::new() });
            }
        }
        Ok(())
    }

    /// The places of the entries that pass `test` and of which another capture could still tell more.
    fn chosen(&self, test: impl Fn(usize, &FirstCapture) -> bool) -> Vec<usize> {
        let is_open = |entry: &FirstCapture| {
            let open = |outcome: &Outcome| !matches!(outcome.end, End::Unstable | End::Failed(_));
            entry.outcomes.iter().any(open)
        };
        let places = self.entries.iter().enumerate();
        places.filter(|&(at, entry)| is_open(entry) && test(at, entry)).map(|(at, _)| at).collect()
    }

    /// The entries whose outcomes in a variant are not those of their first capture, with those outcomes.
    fn differing(
        &mut self,
        places: &[usize],
        variant: u32,
    ) -> Result<Vec<(usize, Vec<Outcome>)>, Error> {
        let mut places = places.to_vec();
        match variant {
            1 => places.reverse(),
            OTHER_ZONE => {}
            _ => fastrand::Rng::with_seed(variant.into()).shuffle(&mut places),
        }
        let warm_up = places
            .iter()
            .take(WARM_UP)
            .filter(|&&at| variant != OTHER_ZONE && self.entries[at].record.stop.is_none());
        let places: Vec<_> = warm_up.chain(&places).copied().collect();
        let order: Vec<_> = places.iter().map(|&at| self.entries[at].index).collect();
        let records = self.run(&order, variant)?;
        let differing = places
            .into_iter()
            .zip(records)
            .filter(|(at, record)| *record != self.entries[*at].record);
        Ok(differing
            .map(|(at, record)| {
                (at, record.listed_outcomes(self.api, &self.inputs[self.entries[at].index].input))
            })
            .collect())
    }

    fn again(&mut self, places: &[usize], variant: u32) -> Result<(), Error> {
        for (at, outcomes) in self.differing(places, variant)? {
            self.entries[at].fold(outcomes, self.suspect);
        }
        Ok(())
    }

    /// Puts samples in place of fresh values, or quarantines what turns out to have no known shape.
    fn settle_fresh(&mut self) -> Result<(), Error> {
        let suspect = self.suspect;
        let is_known = |entry: &FirstCapture| {
            entry.others.len() >= FRESH_VARIANTS.len()
                || with_samples(&entry.outcomes, &entry.others, suspect, true)
                    .is_some_and(|it| fresh::has_only_uuids(&it))
        };
        let few = self.chosen(|_, entry| !entry.others.is_empty() && !is_known(entry));
        for variant in FRESH_VARIANTS {
            self.again(&few, variant)?;
        }
        for entry in self.entries.iter_mut().filter(|entry| !entry.others.is_empty()) {
            let is_known = is_known(entry);
            let others = std::mem::take(&mut entry.others);
            match with_samples(&entry.outcomes, &others, self.suspect, true).filter(|_| is_known) {
                Some(settled) => entry.outcomes = settled,
                None => others.into_iter().for_each(|other| reconcile(&mut entry.outcomes, other)),
            }
            for outcome in entry.outcomes.iter_mut().filter(|outcome| fresh::is_all(outcome)) {
                (outcome.end, outcome.observed) = (End::Unstable, None);
            }
        }
        Ok(())
    }

    /// The second capture of every input, which also has another time zone. Where that alone makes
    /// a difference, it is an effect and no instability; the result says whether it did anywhere.
    fn second(&mut self) -> Result<bool, Error> {
        let all = self.chosen(|_, _| true);
        let mut differing = self.differing(&all, 1)?;
        differing.retain(|(at, outcomes)| !self.entries[*at].keep_if_fresh(outcomes, self.suspect));
        let all = self.chosen(|_, entry| entry.others.is_empty());
        let is_other = |kept: &FirstCapture, outcomes: &[Outcome]| {
            !kept.outcomes.iter().map(comparable).eq(outcomes.iter().map(comparable))
        };
        let mut zoned = BTreeSet::new();
        if differing.iter().any(|(at, outcomes)| is_other(&self.entries[*at], outcomes)) {
            for (at, outcomes) in self.differing(&all, OTHER_ZONE)? {
                for (first, other) in self.entries[at].outcomes.iter_mut().zip(&outcomes) {
                    if comparable(first) != comparable(other) {
                        // Where the zone was seen to be read, the search varies it as a part of the world.
                        if !first.effects.touches.contains(&Touch::Zone) {
                            first.effects.outside.push(ZONE_EFFECT.into());
                        }
                        zoned.insert(at);
                    }
                }
            }
        }
        for (at, outcomes) in differing.into_iter().filter(|(at, _)| !zoned.contains(at)) {
            reconcile(&mut self.entries[at].outcomes, outcomes);
        }
        Ok(!zoned.is_empty())
    }

    fn has_unstable(&self) -> bool {
        let mut outcomes = self.entries.iter().flat_map(|entry| &entry.outcomes);
        outcomes.any(|outcome| outcome.end == End::Unstable)
    }

    /// Two captures often agree by chance, so whatever gives cause for doubt gets sixteen more.
    fn settle_doubts(&mut self, all: bool) -> Result<(), Error> {
        if !all && !self.has_unstable() {
            let is_slow = self.batch.program.is_some()
                || self
                    .entries
                    .iter()
                    .flat_map(|entry| &entry.outcomes)
                    .any(|outcome| !outcome.effects.world.is_empty());
            let stride =
                self.entries.len().div_ceil(if is_slow { SLOW_SAMPLE } else { SUSPECT_SAMPLE });
            let doubted = self.chosen(|at, entry| {
                self.inputs[entry.index].origin == Origin::Witness
                    || self.suspect.is_any() && at % stride == 0
            });
            // Each variant of a program imports all its libraries anew, and its many vectors check each other.
            for variant in if self.batch.program.is_some() { FRESH_VARIANTS } else { MORE_VARIANTS }
            {
                self.again(&doubted, variant)?;
            }
        }
        if all || self.has_unstable() {
            for variant in MORE_VARIANTS {
                self.again(&self.chosen(|_, _| true), variant)?;
            }
        }
        Ok(())
    }
}

impl FirstCapture {
    fn fold(&mut self, other: Vec<Outcome>, suspect: Suspicion) {
        if !self.keep_if_fresh(&other, suspect) {
            std::mem::take(&mut self.others)
                .into_iter()
                .chain([other])
                .for_each(|other| reconcile(&mut self.outcomes, other));
        }
    }

    /// Whether another capture differs from the first, and only by fresh values.
    fn keep_if_fresh(&mut self, other: &[Outcome], suspect: Suspicion) -> bool {
        let is_same =
            |known: &[Outcome]| known.iter().map(comparable).eq(other.iter().map(comparable));
        if self.others.iter().any(|known| is_same(known)) {
            return true;
        }
        if is_same(&self.outcomes) {
            return false;
        }
        self.others.push(other.into());
        with_samples(&self.outcomes, &self.others, suspect, false).is_some()
            || self.others.pop().is_none()
    }
}

/// The first capture with samples in place of its fresh values, if the others differ by nothing else.
pub(crate) fn with_samples(
    first: &[Outcome],
    others: &[Vec<Outcome>],
    suspect: Suspicion,
    is_final: bool,
) -> Option<Vec<Outcome>> {
    let mut captures = [&[first.to_vec()], others].concat();
    fresh::settle(&mut captures, suspect.is_only_time(), is_final)?;
    let mut settled = captures.swap_remove(0);
    captures.into_iter().for_each(|other| reconcile(&mut settled, other));
    settled
        .iter()
        .zip(first)
        .all(|(now, then)| now.end != End::Unstable || then.end == End::Unstable)
        .then_some(settled)
}

/// Folds another capture into the first.
fn reconcile(first: &mut Vec<Outcome>, other: Vec<Outcome>) {
    let lengths_differ = first.len() != other.len();
    first.truncate(other.len());
    for (kept, other) in first.iter_mut().zip(other) {
        if kept.end == End::Unstable || matches!(kept.end, End::Failed(_)) {
            continue;
        }
        // An effect may show in one order only, as when a file is read once and then remembered.
        let effects: BTreeSet<_> =
            kept.effects.outside.iter().chain(&other.effects.outside).cloned().collect();
        let changed = kept.changed || other.changed;
        let raw_differs = kept.end != other.end;
        if matches!(other.end, End::Failed(_)) {
            *kept = other;
        } else if comparable(kept) != comparable(&other) {
            *kept = Outcome { when: std::mem::take(&mut kept.when), ..End::Unstable.into() };
        } else if raw_differs && kept.observed.is_some() {
            // `observe` looks past what varies, which must still stay out of the corpus.
            kept.end = End::Returned(Value::Opaque("a value that varies".into()));
        }
        let is_own = |effect: &String| kept.end != End::Unstable || effect != ZONE_EFFECT;
        kept.effects.outside = effects.into_iter().filter(is_own).collect();
        kept.changed = changed;
    }
    let is_doubted = |outcome: &Outcome| matches!(outcome.end, End::Unstable | End::Failed(_));
    if let Some(last) = first.last_mut().filter(|last| lengths_differ && !is_doubted(last)) {
        *last = End::Unstable.into();
    }
}

/// What the verdict would look at: the observed value in place of the raw one, and no dict order.
pub(crate) fn comparable(outcome: &Outcome) -> Outcome {
    let mut outcome = Outcome { changed: false, unseen: Vec::new(), ..outcome.clone() };
    outcome.effects.outside.clear();
    outcome.effects.touches.clear();
    if let End::Returned(value) = &mut outcome.end {
        *value = outcome.observed.take().unwrap_or_else(|| std::mem::take(value));
        sort_dicts(value);
    }
    outcome
        .effects
        .after
        .values_mut()
        .chain(outcome.effects.world.values_mut())
        .for_each(sort_dicts);
    outcome
}

fn sort_dicts(value: &mut Value) {
    value.children_mut().into_iter().for_each(sort_dicts);
    match value {
        Value::Dict(pairs) => pairs.sort(),
        Value::Object(object) => object.fields.0.sort(),
        _ => {}
    }
}
