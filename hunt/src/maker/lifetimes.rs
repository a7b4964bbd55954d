//! Closes in on the wait after which the Python answers a request otherwise, as when a session ends.
//!
//! The request then comes just before and just after that end. None lies on the end itself, where
//! clocks differ.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::service::Request;
use pyrity_corpora::{End, Input, Outcome, Value};

use super::WAITS;

/// In seconds, on either side of an end.
const MARGIN: u32 = 5;
/// The most that one request moves a clock on: a second, and the time for background tasks.
const PER_REQUEST: u32 = 6;
/// Ends that are a multiple of one of these come before the numbers of the sources, and the next after.
const ROUND: [u32; 3] = [86_400, 3600, 300];
const LESS_ROUND: [u32; 2] = [60, 15];
/// An answer that changes with each day or hour has more ends than can be tried.
const MOST_GUESSES: usize = 16;

/// Every story gets these. What differs between the first two shows the time, and has no end to find.
const FIRST_WAITS: [u32; 3] = [1, 3, WAITS[WAITS.len() - 1]];

/// How an outcome ends, the parts of the world that it has, and for each part of its body, whether
/// that is as it is after the shortest wait.
type Gist = (End, Vec<String>, Vec<bool>);

#[derive(Default)]
pub struct Lifetimes {
    /// By an input whose last request does not wait.
    stories: BTreeMap<Input, Story>,
}

#[derive(Default)]
struct Story {
    by_wait: BTreeMap<u32, Outcome>,
    guesses: BTreeSet<u32>,
    /// The longest that its earlier requests take, since any of them may start the lifetime.
    lead: u32,
    is_over: bool,
    /// Each two neighbouring waits with different answers. Those with another status come first.
    changes: Vec<(u32, u32)>,
}

impl Story {
    fn around(&self, end: u32) -> [u32; 2] {
        [end.saturating_sub(self.lead + MARGIN), end + MARGIN]
    }

    fn note(&mut self, wait: u32, outcome: &Outcome) {
        self.by_wait.insert(wait, outcome.clone());
        let Some(usual) = self.by_wait.get(&FIRST_WAITS[0]).map(parts_of) else { return };
        let later = self.by_wait.range(FIRST_WAITS[1]..);
        let gists = Vec::from_iter(later.map(|(&wait, it)| (wait, gist(it, &usual))));
        let mut changes = Vec::from_iter(gists.windows(2).filter(|pair| pair[0].1 != pair[1].1));
        changes.sort_by_key(|pair| pair[0].1.0 == pair[1].1.0);
        self.changes = changes.iter().map(|pair| (pair[0].0, pair[1].0)).collect();
    }

    /// The guess that two waits enclose tightly.
    fn end_between(&self, (early, late): (u32, u32)) -> Option<u32> {
        self.guesses.iter().copied().find(|&end| {
            let [before, after] = self.around(end);
            before <= early && late <= after
        })
    }

    fn gap(&self) -> Option<(u32, u32)> {
        let open = self.changes.iter().find(|&&it| self.end_between(it).is_none());
        open.filter(|_| !self.is_over).map(|&(early, late)| (early, late + self.lead))
    }
}

impl Lifetimes {
    pub fn are_due(&self) -> bool {
        self.stories.values().any(|story| story.gap().is_some())
    }

    /// Gives the first inputs in which the last request of this one comes after a wait.
    pub fn open(&mut self, input: &Input) -> Vec<Input> {
        let story = self.stories.entry(waiting(input, 0)).or_default();
        story.lead = PER_REQUEST * (input.calls.len() as u32 - 1);
        FIRST_WAITS.map(|wait| waiting(input, wait)).into()
    }

    pub fn note(&mut self, input: &Input, outcomes: &[Outcome]) {
        let waits = input.calls.last().is_some_and(|it| it.args.get("after").is_some());
        if let Some(outcome) = outcomes.get(input.calls.len() - 1).filter(|_| waits)
            && let (story, wait) = split(input)
            && let Some(story) = self.stories.get_mut(&story)
        {
            story.note(wait, outcome);
        }
    }

    /// Most routes share one lifetime. So one story makes a new guess, and the others try the known ends.
    pub fn next(&mut self, numbers: &[i64]) -> Vec<Input> {
        let ends = |story: &Story| {
            Vec::from_iter(story.changes.iter().filter_map(|&it| story.end_between(it)))
        };
        let known = self.stories.values().flat_map(ends);
        let (known, mut inputs, mut may_guess) = (BTreeSet::from_iter(known), Vec::new(), true);
        for (input, story) in &mut self.stories {
            let Some((early, late)) = story.gap() else { continue };
            let is_new = |end: &u32| early < *end && *end <= late && !story.guesses.contains(end);
            let end = match known.iter().copied().find(is_new) {
                None if !std::mem::take(&mut may_guess) => continue,
                None => guess(early, late, numbers, is_new),
                known => known,
            };
            story.guesses.extend(end);
            story.is_over = end.is_none() || story.guesses.len() >= MOST_GUESSES;
            let waits = end.into_iter().flat_map(|end| story.around(end));
            inputs.extend(waits.map(|wait| waiting(input, wait)));
        }
        inputs
    }
}

/// The roundest end near the middle. Short lifetimes are the commoner, so that is the geometric one.
fn guess(early: u32, late: u32, numbers: &[i64], is_new: impl Fn(&u32) -> bool) -> Option<u32> {
    let middle = (u64::from(early.max(60).min(late)) * u64::from(late)).isqrt() as u32;
    let multiples = |unit: u32| Vec::from_iter((early / unit..=late / unit).map(|it| it * unit));
    let own = Vec::from_iter(numbers.iter().filter_map(|&it| u32::try_from(it).ok()));
    let usable = ROUND.into_iter().filter(|unit| unit / 4 <= middle);
    let mut kinds = usable.map(multiples).chain([own]).chain(LESS_ROUND.map(multiples));
    kinds.find_map(|ends| ends.into_iter().filter(&is_new).min_by_key(|it| it.abs_diff(middle)))
}

/// The next longer wait that is far from any usual end. Further requests would carry another onto the end.
pub fn safe_wait(after: u32) -> u32 {
    [0].into_iter().chain(WAITS).find(|&it| it >= after).unwrap_or(WAITS[WAITS.len() - 1])
}

/// The input with each wait made a [`safe_wait`].
pub fn with_safe_waits(mut input: Input) -> Input {
    let waits = input.calls.iter_mut().flat_map(|call| &mut call.args.0);
    for (_, wait) in waits.filter(|(name, _)| name == "after") {
        let seconds = if let Value::Int(it) = wait { u32::try_from(&*it).ok() } else { None };
        *wait = Value::int(safe_wait(seconds.unwrap_or(0)));
    }
    input
}

/// The input with no wait before its last request, and that wait.
fn split(input: &Input) -> (Input, u32) {
    let last = input.calls.last().and_then(|it| Request::of(&it.args));
    (waiting(input, 0), last.map_or(0, |it| it.after))
}

fn waiting(input: &Input, after: u32) -> Input {
    let mut input = input.clone();
    if let Some(call) = input.calls.last_mut()
        && let Some(request) = Request::of(&call.args)
    {
        call.args = Request { after, ..request }.arguments();
    }
    input
}

/// Those of its body. A container stands for its length.
fn parts_of(outcome: &Outcome) -> Vec<Value> {
    let mut parts = Vec::new();
    outcome.effects.world.get("body").unwrap_or(&Value::None).any(&mut |part| {
        let length = part.children().len();
        parts.push(if length == 0 { part.clone() } else { Value::int(length) });
        false
    });
    parts
}

fn gist(outcome: &Outcome, usual: &[Value]) -> Gist {
    let names = outcome.effects.world.iter().map(|(name, _)| name.clone());
    let parts = parts_of(outcome);
    let same = parts.iter().enumerate().map(|(at, part)| usual.get(at) == Some(part));
    (outcome.end.clone(), names.collect(), same.collect())
}

#[cfg(test)]
mod tests {
    use pyrity_corpora::service::Service;

    use super::*;

    /// The waits that are tried on a route whose session lasts so long, and then on one with such a cache.
    fn waits(lifetime: u32) -> [Vec<u32>; 2] {
        let mut lifetimes = Lifetimes::default();
        ["/session", "/cache"].map(|path| {
            let answer = |wait: u32| {
                let has_ended = wait + 1 >= lifetime;
                let status = if has_ended && path == "/session" { 401 } else { 200 };
                let mut outcome = Outcome::from(End::Replied(status));
                let times = [wait, if has_ended { wait } else { 0 }].map(Value::int);
                outcome.effects.world.0.push(("body".into(), Value::List(times.into())));
                outcome
            };
            let requests = ["/login", path].map(|path| Request {
                method: "GET".into(),
                path: path.into(),
                ..Request::default()
            });
            let mut due = lifetimes.open(&Service::default().input("shop", &requests));
            let mut tried = Vec::new();
            while !due.is_empty() {
                for input in due {
                    let wait = split(&input).1;
                    lifetimes.note(&input, &vec![answer(wait); 3]);
                    tried.push(wait);
                }
                due = lifetimes.next(&[3, 404, 1000]);
            }
            tried
        })
    }

    #[test]
    fn requests_come_within_seconds_on_both_sides_of_an_end() {
        for lifetime in [30, 60, 420, 600, 900, 1000, 1860, 3600, 43_200, 86_400, 31 * 86_400] {
            let [first, second] = waits(lifetime);
            assert_eq!(second.len(), 5, "{lifetime}: the known end is tried at once: {second:?}");
            for waits in [first, second] {
                let has = |from: u32| waits.iter().any(|it| (from..from + 22).contains(it));
                assert!(has(lifetime - 23) && has(lifetime), "{lifetime}: {waits:?}");
            }
        }
    }
}
