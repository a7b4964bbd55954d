//! Tells the mistakes of one function apart, by the paths of the inputs that differ and that match.
//!
//! Inputs that share a *sign* are a suspect if they differ far more often than the rest. Code that
//! all differing inputs run could hold a single mistake, so it must first be seen to give right and
//! varied results elsewhere.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use pyrity_corpora::{Input, Outcome};
use pyrity_verdict::{DifferenceKind, InputClass};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// Past so many paths, one is kept only for a statement that no other with its verdict has.
const MOST_PATHS: usize = 6000;
/// A statement and an edge go together once so many matching calls have had both.
const LEAST_TOGETHER: u64 = 8;
/// Shared code is cleared by so many matching calls, if a suspect differs this many times as often.
const LEAST_CLEAN: u64 = 20;
const CONTRAST: f64 = 8.0;
const LEAST_RATE: f64 = 0.3;

/// The function that differs, and how: the kind and the site of a [`pyrity_verdict::Cause`].
pub type Symptom = (String, DifferenceKind, u32);

/// The way of one input through both sides. Both lists are sorted.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Path {
    pub statements: Vec<u32>,
    pub edges: Vec<u32>,
    pub class: InputClass,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    /// The Python ran this statement.
    Statement(u32),
    /// The sides went different ways: one of these came without the other, as in no call that matched.
    Parted {
        statement: u32,
        edge: u32,
    },
    Class(InputClass),
}

/// The calls that took one path, to one verdict.
struct Calls {
    count: u64,
    /// Of those that differ.
    smallest: Option<Input>,
    /// The hashes of up to two results that the Python returned.
    results: Vec<u64>,
}

/// All that a hunt has seen of an entry since it first diverged. Calls that match have no symptom.
#[derive(Default)]
pub struct Paths {
    calls: FxHashMap<(Path, Option<Symptom>), Calls>,
    statements: FxHashSet<(u32, bool)>,
}

impl Paths {
    /// Whether the path has a statement that no other with its verdict has.
    pub fn add(
        &mut self,
        path: Path,
        symptom: Option<Symptom>,
        input: &Input,
        outcomes: &[Outcome],
    ) -> bool {
        let differs = symptom.is_some();
        let new = path.statements.iter().filter(|&&it| self.statements.insert((it, differs)));
        let is_new = new.count() > 0;
        let has_room = is_new || self.calls.len() < MOST_PATHS;
        let key = (path, symptom);
        if !has_room && !self.calls.contains_key(&key) {
            return false;
        }
        let empty = Calls { count: 0, smallest: None, results: Vec::new() };
        let calls = self.calls.entry(key).or_insert(empty);
        calls.count += 1;
        if differs && calls.smallest.as_ref().is_none_or(|it| input.weight() < it.weight()) {
            calls.smallest = Some(input.clone());
        }
        if calls.results.len() < 2 && outcomes.first().is_some_and(|it| it.end.is_success()) {
            let values = Vec::from_iter(outcomes.iter().flat_map(Outcome::values));
            calls.results.push(FxBuildHasher.hash_one(values));
            calls.results.dedup();
        }
        is_new
    }

    pub fn symptoms(&self) -> BTreeSet<Symptom> {
        self.calls.keys().filter_map(|(_, symptom)| symptom.clone()).collect()
    }

    /// For each edge that matching calls pass exactly when they run some statement, the first such
    /// statement; [`u32::MAX`] where all of them pass it.
    fn partners(&self) -> Vec<(u32, u32)> {
        let matching = self.calls.iter().filter(|((_, symptom), _)| symptom.is_none());
        // Points with the same sum of their paths' hashes lie on the same paths.
        let (mut statements, mut edges, mut all) = (BTreeMap::new(), BTreeMap::new(), 0u64);
        for (number, ((path, _), calls)) in matching.enumerate() {
            let token = fastrand::Rng::with_seed(number as u64).u64(..);
            all = all.wrapping_add(token);
            for (sums, points) in [(&mut statements, &path.statements), (&mut edges, &path.edges)] {
                for &point in points {
                    let (sum, count): &mut (u64, u64) = sums.entry(point).or_default();
                    (*sum, *count) = (sum.wrapping_add(token), *count + calls.count);
                }
            }
        }
        let by_sum = statements.into_iter().rev().map(|(statement, (sum, _))| (sum, statement));
        let by_sum = BTreeMap::from_iter(by_sum.chain([(all, u32::MAX)]));
        let often = edges.into_iter().filter(|(_, (_, count))| *count >= LEAST_TOGETHER);
        often.filter_map(|(edge, (sum, _))| Some((*by_sum.get(&sum)?, edge))).collect()
    }
}

/// A sign that may be a mistake of its own.
pub struct Suspect {
    pub sign: Sign,
    /// The smallest differing input that has it.
    pub input: Input,
    /// The statements that all differing inputs run.
    shared: Vec<Sign>,
    /// The signs that were suspects too, each with whether it marks the very same inputs.
    rivals: BTreeMap<Sign, bool>,
}

#[derive(Default, Clone, Copy)]
struct Tally {
    differing: u64,
    all: u64,
}

impl Tally {
    fn add(&mut self, calls: &Calls) {
        self.all += calls.count;
        self.differing += if calls.smallest.is_some() { calls.count } else { 0 };
    }

    fn rate(self) -> f64 {
        self.differing as f64 / self.all.max(1) as f64
    }

    /// The log-likelihood of these calls, if all differ at one rate.
    fn fit(self) -> f64 {
        let part = |count: u64| count as f64 * (count.max(1) as f64 / self.all.max(1) as f64).ln();
        part(self.differing) + part(self.all - self.differing)
    }
}

/// The causes of one symptom, as they are found one by one. What has none of them is one more.
pub struct Sorting<'a> {
    pub symptom: &'a Symptom,
    pub causes: Vec<Sign>,
    refuted: BTreeSet<Sign>,
    partners: Vec<(u32, u32)>,
}

impl<'a> Sorting<'a> {
    pub fn new(paths: &Paths, symptom: &'a Symptom) -> Self {
        Self { symptom, causes: Vec::new(), refuted: BTreeSet::new(), partners: paths.partners() }
    }

    pub fn signs(&self, path: &Path) -> BTreeSet<Sign> {
        let has =
            |points: &[u32], point: u32| point == u32::MAX || points.binary_search(&point).is_ok();
        // An unusual input parts the sides in many places for one reason, which its class stands for.
        let parted = self.partners.iter().filter(|&&(statement, edge)| {
            (path.class <= InputClass::Negative
                || self.causes.contains(&Sign::Parted { statement, edge }))
                && has(&path.statements, statement) != has(&path.edges, edge)
        });
        let statements = path.statements.iter().map(|&statement| Sign::Statement(statement));
        let class = (path.class != InputClass::Plain).then_some(Sign::Class(path.class));
        let parted = parted.map(|&(statement, edge)| Sign::Parted { statement, edge });
        statements.chain(parted).chain(class).collect()
    }

    /// The place among the causes of the first that has these signs.
    pub fn cause_of(&self, signs: &BTreeSet<Sign>) -> Option<usize> {
        self.causes.iter().position(|cause| signs.contains(cause))
    }

    /// The calls that match or show the symptom, and that no cause accounts for.
    fn left<'p>(&self, paths: &'p Paths) -> Vec<(BTreeSet<Sign>, &'p Calls)> {
        let own = paths
            .calls
            .iter()
            .filter(|((_, it), _)| it.as_ref().is_none_or(|it| it == self.symptom));
        let signed = own.map(|((path, _), calls)| (self.signs(path), calls));
        signed.filter(|(signs, _)| self.cause_of(signs).is_none()).collect()
    }

    pub fn smallest_left(&self, paths: &Paths) -> Option<Input> {
        smallest(self.left(paths).into_iter().map(|(_, calls)| calls))
    }

    /// The sign that best parts the differing calls that are left from the matching ones.
    pub fn suspect(&self, paths: &Paths) -> Option<Suspect> {
        let mut left = self.left(paths);
        let differing = left.iter().filter(|(_, calls)| calls.smallest.is_some());
        let common = differing.map(|(signs, _)| signs.clone()).reduce(|a, b| &a & &b)?;
        let shared =
            Vec::from_iter(common.iter().copied().filter(|it| matches!(it, Sign::Statement(_))));
        left.retain(|(signs, _)| shared.iter().all(|sign| signs.contains(sign)));
        // Where all have parted at one place, what the Python did after that tells nothing.
        let parted_at = common.iter().find_map(|sign| match sign {
            Sign::Parted { statement, .. } => Some(*statement),
            _ => None,
        });
        let is_telling = |sign: &Sign| match sign {
            Sign::Statement(statement) | Sign::Parted { statement, .. } => {
                parted_at.is_none_or(|at| *statement < at || at == u32::MAX)
            }
            Sign::Class(_) => true,
        };

        let (mut whole, mut tallies) = (Tally::default(), BTreeMap::<Sign, Tally>::new());
        for (signs, calls) in &left {
            whole.add(calls);
            signs.difference(&common).for_each(|&sign| tallies.entry(sign).or_default().add(calls));
        }
        tallies.retain(|sign, tally| {
            let is_apart = shared.is_empty() && matches!(sign, Sign::Statement(_));
            tally.differing > 0 && (is_apart || tally.rate() >= LEAST_RATE) && is_telling(sign)
        });
        let least = match shared.is_empty() {
            true => whole.rate(),
            false => whole.rate().max(CONTRAST * rate_elsewhere(&left, &tallies)?),
        };
        let gain = |with: Tally| {
            let without =
                Tally { differing: whole.differing - with.differing, all: whole.all - with.all };
            with.fit() + without.fit()
        };
        let open =
            tallies.iter().filter(|(sign, it)| it.rate() >= least && !self.refuted.contains(sign));
        let (&sign, best) = open.min_by(|(_, a), (_, b)| {
            gain(**b).total_cmp(&gain(**a)).then(b.differing.cmp(&a.differing))
        })?;
        let marked = Vec::from_iter(
            left.iter().filter(|(signs, it)| signs.contains(&sign) && it.smallest.is_some()),
        );
        let is_twin = |other: &Sign, tally: &Tally| {
            tally.differing == best.differing
                && marked.iter().all(|(signs, _)| signs.contains(other))
        };
        Some(Suspect {
            sign,
            input: smallest(marked.iter().map(|(_, calls)| *calls))?,
            rivals: tallies.iter().map(|(other, tally)| (*other, is_twin(other, tally))).collect(),
            shared,
        })
    }

    /// Takes a suspect for a cause if the difference goes with its sign. `own` are the signs of its
    /// smallest witness, and `near` those of the inputs just beneath that, nearest first, each with
    /// whether it still differs.
    pub fn settle(
        &mut self,
        suspect: Suspect,
        own: &BTreeSet<Sign>,
        near: &[(BTreeSet<Sign>, bool)],
    ) -> bool {
        let Suspect { sign, shared, rivals, .. } = suspect;
        let telling = near.iter().filter(|(signs, _)| {
            !signs.contains(&sign)
                && shared.iter().all(|it| signs.contains(it))
                && self.cause_of(signs).is_none()
                && !signs.difference(own).any(|it| rivals.contains_key(it))
        });
        let differs = Vec::from_iter(telling.take(12).map(|(_, differs)| *differs));
        // A wrong value from shared code parts the sides too, so there a single one that differs refutes.
        let is_doubtful = matches!(sign, Sign::Parted { .. }) && !shared.is_empty();
        let allowed = if is_doubtful { 0 } else { differs.len() / 6 };
        let statements = |signs: &BTreeSet<Sign>| {
            Vec::from_iter(signs.iter().copied().filter(|it| matches!(it, Sign::Statement(_))))
        };
        let is_beside_the_point = matches!(sign, Sign::Class(_))
            && near.iter().any(|(signs, differs)| {
                *differs && !signs.contains(&sign) && statements(signs) == statements(own)
            });
        let is_cause = !is_beside_the_point && differs.iter().filter(|it| **it).count() <= allowed;
        if is_cause {
            self.causes.push(sign);
        } else {
            self.refuted
                .extend(rivals.into_iter().filter(|(_, is_twin)| *is_twin).map(|(it, _)| it));
        }
        is_cause
    }
}

/// How often the calls differ that no suspect accounts for, if they are enough to clear the code that
/// they ran. A sign that only looks bad in the company of a worse one accounts for nothing.
fn rate_elsewhere(
    left: &[(BTreeSet<Sign>, &Calls)],
    suspects: &BTreeMap<Sign, Tally>,
) -> Option<f64> {
    let mut worst_first = Vec::from_iter(suspects);
    worst_first.sort_by(|a, b| b.1.rate().total_cmp(&a.1.rate()));
    let mut rest = Vec::from_iter(left);
    let tally = |rest: &[&(BTreeSet<Sign>, &Calls)], sign: Option<&Sign>| {
        let mut tally = Tally::default();
        let with = rest.iter().filter(|(signs, _)| sign.is_none_or(|sign| signs.contains(sign)));
        with.for_each(|(_, calls)| tally.add(calls));
        tally
    };
    for (sign, _) in worst_first {
        if tally(&rest, Some(sign)).rate() >= LEAST_RATE {
            rest.retain(|(signs, _)| !signs.contains(sign));
        }
    }
    let matching = rest.iter().filter(|(_, calls)| calls.smallest.is_none());
    let results = BTreeSet::from_iter(matching.flat_map(|(_, calls)| &calls.results));
    let rest = tally(&rest, None);
    (rest.all >= LEAST_CLEAN && results.len() > 1).then(|| rest.rate())
}

fn smallest<'a>(calls: impl Iterator<Item = &'a Calls>) -> Option<Input> {
    calls.filter_map(|calls| calls.smallest.as_ref()).min_by_key(|it| (it.weight(), *it)).cloned()
}
