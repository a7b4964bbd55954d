//! Finds the second from which the Python answers a request otherwise, as when a session ends.
//!
//! Only the Python is asked on the way. The port then gets the request a second and a half before and
//! after that end. A clock that counts whole seconds moves an end by up to one, and no request lies on a
//! whole second, where the end of either side may be.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pyrity_corpora::service::Request;
use pyrity_corpora::{End, Input, Outcome, Value};

/// In seconds. Each lies between two usual lifetimes, from a minute to a month.
const WAITS: [u32; 10] =
    [90, 420, 1200, 2700, 5400, 64_800, 129_600, 864_000, 1_728_000, 3_456_000];
const LONGEST_WAIT: u32 = WAITS[WAITS.len() - 1];
const HALF: Duration = Duration::from_millis(500);
/// What differs between these two shows the time, and has no end to find.
const FIRST_WAITS: [u32; 2] = [1, 3];
/// The earlier requests of a story wait out the background tasks of those before them, which move
/// the monotonic clock on. So it agrees with the wall clock whenever a lifetime starts.
const PAUSE: u32 = 6;
/// Ends that are a multiple of one of these come before the numbers of the sources, and the next after.
const ROUND: [u32; 3] = [86_400, 3600, 300];
const LESS_ROUND: [u32; 2] = [60, 15];
/// An answer that changes with each day or hour has more ends than can be found.
const MOST_QUESTIONS: usize = 80;
/// More than the requests of a burst that leave a window in its first 2.5 s.
const MORE_REFUSED: usize = 24;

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
    /// Half a second later.
    between: BTreeMap<u32, Outcome>,
    asked: BTreeSet<Duration>,
    guesses: BTreeSet<u32>,
    /// How long its earlier requests take, since any of them may start the lifetime.
    lead: u32,
    is_told: bool,
    /// Whether the last request is one too many, unless it waits.
    is_refused: bool,
    /// Each two neighbouring waits with different answers. Those with another status come first.
    changes: Vec<(u32, u32)>,
}

impl Story {
    /// Two waits that enclose the end of such a lifetime.
    fn around(&self, lifetime: u32) -> [u32; 2] {
        [lifetime.saturating_sub(self.lead + 2), lifetime + 1]
    }

    fn note(&mut self, wait: Duration, outcome: &Outcome) {
        let known = if wait.subsec_millis() == 0 { &mut self.by_wait } else { &mut self.between };
        known.insert(wait.as_secs() as u32, outcome.clone());
        let Some(usual) = self.by_wait.get(&FIRST_WAITS[0]).map(parts_of) else { return };
        let later = self.by_wait.range(FIRST_WAITS[1]..);
        let gists = Vec::from_iter(later.map(|(&wait, it)| (wait, gist(it, &usual))));
        let mut changes = Vec::from_iter(gists.windows(2).filter(|pair| pair[0].1 != pair[1].1));
        changes.sort_by_key(|pair| pair[0].1.0 == pair[1].1.0);
        self.changes = changes.iter().map(|pair| (pair[0].0, pair[1].0)).collect();
    }

    /// The guess that explains a change.
    fn lifetime_of(&self, (early, late): (u32, u32)) -> Option<u32> {
        self.guesses.iter().copied().find(|&lifetime| {
            let [before, after] = self.around(lifetime);
            before <= early && late <= after
        })
    }

    /// Each wait after which the very next second has another answer.
    fn last_seconds(&self) -> impl Iterator<Item = u32> {
        self.changes.iter().filter(|(early, late)| late - early == 1).map(|(early, _)| *early)
    }

    /// Whether the end is that last second, as with `>`, or the next, as with `>=`.
    fn end_after(&self, last: u32) -> u32 {
        let usual = parts_of(&self.by_wait[&FIRST_WAITS[0]]);
        let lasts = |it| gist(it, &usual) == gist(&self.by_wait[&last], &usual);
        last + u32::from(self.between.get(&last).is_some_and(lasts))
    }

    /// Whether it may have an end before the first waits, where none is looked for.
    fn may_end_at_once(&self) -> bool {
        self.is_refused || self.by_wait.get(&FIRST_WAITS[0]) != self.by_wait.get(&FIRST_WAITS[1])
    }

    fn is_due(&self) -> bool {
        !self.is_told && self.by_wait.contains_key(&LONGEST_WAIT)
    }

    /// The next waits to try. A new guess uses up `may_guess`.
    fn waits(&mut self, known: &BTreeSet<u32>, numbers: &[i64], may_guess: &mut bool) -> Vec<u32> {
        let gap = self.changes.iter().copied().find(|(early, late)| late - early > 1);
        let Some((early, late)) = gap.filter(|_| self.asked.len() < MOST_QUESTIONS) else {
            return FIRST_WAITS.into();
        };
        let longest = late + self.lead;
        let is_new = |it: &u32| early < *it && *it <= longest && !self.guesses.contains(it);
        let lifetime = match known.iter().copied().find(is_new) {
            _ if self.lifetime_of((early, late)).is_some() => None,
            None if !*may_guess => return Vec::new(),
            None => guess(early, longest, numbers, is_new).inspect(|_| *may_guess = false),
            known => known,
        };
        self.guesses.extend(lifetime);
        let around = lifetime.into_iter().flat_map(|it| self.around(it));
        let inside = Vec::from_iter(around.filter(|it| (early + 1..late).contains(it)));
        if inside.is_empty() { vec![early.midpoint(late)] } else { inside }
    }
}

impl Lifetimes {
    pub fn are_due(&self) -> bool {
        self.stories.values().any(Story::is_due)
    }

    /// Gives the input in which the last request of this one comes after the longest wait.
    pub fn open(&mut self, input: &Input) -> Input {
        let (mut input, last) = (input.clone(), input.calls.len() - 1);
        let (calls, waits) = (input.calls.clone(), waits_of(&input));
        for at in (2..last).filter(|&at| calls[at] != calls[at - 1]) {
            input = waiting(&input, at, waits[at].max(seconds(PAUSE)));
        }
        let input = waiting(&input, last, Duration::ZERO);
        let lead = waits_of(&input).iter().skip(2).map(|wait| wait.as_secs() as u32 + 1).sum();
        self.stories.entry(input.clone()).or_default().lead = lead;
        waiting(&input, last, seconds(LONGEST_WAIT))
    }

    /// The same for an input whose last request is one too many.
    pub fn open_refusal(&mut self, input: &Input) -> Input {
        let opened = self.open(input);
        let plain = waiting(&opened, opened.calls.len() - 1, Duration::ZERO);
        self.stories.entry(plain).or_default().is_refused = true;
        opened
    }

    pub fn note(&mut self, input: &Input, outcomes: &[Outcome]) {
        let last = input.calls.len() - 1;
        if input.calls[last].args.get("after").is_some()
            && let Some(outcome) = outcomes.get(last)
            && let Some(story) = self.stories.get_mut(&waiting(input, last, Duration::ZERO))
        {
            story.note(waits_of(input)[last], outcome);
        }
    }

    /// The next inputs for the Python alone. Most routes share one lifetime, so one story makes a
    /// new guess, and the others try the known ones.
    pub fn questions(&mut self, numbers: &[i64]) -> Vec<Input> {
        let lifetimes = |story: &Story| {
            Vec::from_iter(story.changes.iter().filter_map(|&it| story.lifetime_of(it)))
        };
        let known = BTreeSet::from_iter(self.stories.values().flat_map(lifetimes));
        let (mut inputs, mut may_guess) = (Vec::new(), true);
        for (input, story) in self.stories.iter_mut().filter(|(_, story)| story.is_due()) {
            let whole = story.waits(&known, numbers, &mut may_guess).into_iter().map(seconds);
            let halves = story.last_seconds().map(|it| seconds(it) + HALF);
            let mut waits = Vec::from_iter(whole.chain(halves));
            waits.retain(|&wait| story.asked.insert(wait));
            inputs.extend(waits.into_iter().map(|it| waiting(input, input.calls.len() - 1, it)));
        }
        inputs
    }

    /// Once no question is left: the inputs for both sides.
    pub fn conclude(&mut self) -> Vec<Input> {
        let mut inputs = Vec::new();
        for (input, story) in self.stories.iter_mut().filter(|(_, story)| story.is_due()) {
            story.is_told = true;
            let ends = Vec::from_iter(story.last_seconds().map(|it| story.end_after(it)));
            let waits = ends.iter().flat_map(|end| [end - 2, end + 1].map(|it| seconds(it) + HALF));
            inputs.extend(waits.map(|it| waiting(input, input.calls.len() - 1, it)));
            inputs.extend(
                ends.iter().take(1).flat_map(|end| interrupted(input, end + 1, story.lead)),
            );
            match ends.first() {
                Some(&end) if story.is_refused => inputs.extend(refused_further(input, end)),
                None if story.may_end_at_once() => {
                    let wait = seconds(FIRST_WAITS[1] + 1) + HALF;
                    inputs.push(waiting(input, input.calls.len() - 1, wait));
                }
                _ => {}
            }
        }
        inputs
    }
}

/// Halfway to its end, the last request comes, or the latest that may have started the lifetime.
/// Either may prolong it. So the last comes past that end, and past the end of a whole new lifetime.
fn interrupted(input: &Input, end: u32, lead: u32) -> Vec<Input> {
    let (last, half) = (input.calls.len() - 1, end / 2);
    let changes =
        |at: &usize| Request::of(&input.calls[*at].args).is_some_and(|it| it.method != "GET");
    let again = [last].into_iter().chain((1..last).rfind(changes)).filter(|_| half > PAUSE);
    let stories = again.flat_map(|at| {
        let calls = [&input.calls[..last], &input.calls[at..=at], &input.calls[last..]].concat();
        let story = waiting(&input.with_calls(calls), last, seconds(half));
        [end - half + 1, end + lead + 2].map(|wait| waiting(&story, last + 1, seconds(wait)))
    });
    stories.collect()
}

/// The burst goes on though it is refused, and the last request comes a second and a half past its end
/// all the same. A side that counts refused requests refuses that too.
fn refused_further(input: &Input, end: u32) -> Option<Input> {
    let last = input.calls.len() - 1;
    let calls = [&input.calls[..], &vec![input.calls[last].clone(); MORE_REFUSED]].concat();
    let gaps = (last..last + MORE_REFUSED).map(|at| Request::default().gap(&calls[1..=at]));
    let wait = (seconds(end + 1) + HALF).checked_sub(gaps.sum()).filter(|&it| it >= seconds(3))?;
    Some(waiting(&input.with_calls(calls), last + MORE_REFUSED, wait))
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

fn seconds(count: u32) -> Duration {
    Duration::from_secs(count.into())
}

/// The next longer wait that is far from any usual end. Further requests would carry another onto the end.
fn safe_wait(after: Duration) -> Duration {
    let mut safe = [0].into_iter().chain(WAITS).map(seconds);
    safe.find(|&it| it >= after).unwrap_or(seconds(LONGEST_WAIT))
}

pub fn is_safe(wait: Duration) -> bool {
    safe_wait(wait) == wait
}

/// The input with each wait made a [`safe_wait`].
pub fn with_safe_waits(input: Input) -> Input {
    let near = waits_of(&input).into_iter().enumerate().filter(|it| !is_safe(it.1));
    near.fold(input, |input, (at, wait)| waiting(&input, at, safe_wait(wait)))
}

/// Whether a witness may shrink to this. Near an end, one request fewer could put the next on the end
/// itself, where a mended port may answer either way.
pub fn keeps_clear_of_ends(witness: &Input, smaller: &Input) -> bool {
    let waits = waits_of(smaller);
    waits.iter().copied().all(is_safe) || waits == waits_of(witness)
}

/// The input without its waits near an end, and with each safe one in the place of each wait.
pub fn with_other_waits(input: &Input) -> Vec<Input> {
    let waits = Vec::from_iter(waits_of(input).into_iter().enumerate());
    let near = waits.iter().filter(|it| !is_safe(it.1));
    let plain = near.fold(input.clone(), |input, it| waiting(&input, it.0, Duration::ZERO));
    let long = waits.iter().filter(|it| it.1 > seconds(PAUSE));
    let others = long.flat_map(|it| WAITS.map(|wait| waiting(&plain, it.0, seconds(wait))));
    others.chain([plain.clone()]).collect()
}

/// One for each call.
fn waits_of(input: &Input) -> Vec<Duration> {
    input.calls.iter().map(|call| Request::of(&call.args).unwrap_or_default().after).collect()
}

fn waiting(input: &Input, at: usize, after: Duration) -> Input {
    let mut input = input.clone();
    if let Some(request) = Request::of(&input.calls[at].args) {
        input.calls[at].args = Request { after, ..request }.arguments();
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

    fn story(path: &str) -> Input {
        let requests = ["/signup", "/login", "/home", path].map(|path| Request {
            method: "GET".into(),
            path: path.into(),
            ..Request::default()
        });
        Service::default().input("shop", &requests)
    }

    /// For a route with a session that starts at `/login`, and then for one with such a cache: how many
    /// questions the Python gets, and at which ages both sides are asked.
    fn ages(has_ended: impl Fn(f64) -> bool) -> [(usize, Vec<f64>); 2] {
        let mut lifetimes = Lifetimes::default();
        let age = |input: &Input| {
            waits_of(input)[3..].iter().map(|it| it.as_secs_f64() + 1.0).sum::<f64>()
        };
        ["/session", "/cache"].map(|path| {
            let answer = |age: f64| {
                let has_ended = has_ended(age);
                let status = if has_ended && path == "/session" { 401 } else { 200 };
                let mut outcome = Outcome::from(End::Replied(status));
                let times = [age, if has_ended { age } else { 0.0 }].map(Value::float);
                outcome.effects.world.0.push(("body".into(), Value::List(times.into())));
                outcome
            };
            let (mut due, mut asked) = (vec![lifetimes.open(&story(path))], 0);
            while !due.is_empty() {
                due.iter().for_each(|it| lifetimes.note(it, &vec![answer(age(it)); 5]));
                due = lifetimes.questions(&[3, 404, 1000]);
                asked += due.len();
            }
            (asked, lifetimes.conclude().iter().take(2).map(age).collect())
        })
    }

    #[test]
    fn both_sides_are_asked_a_second_and_a_half_off_an_end() {
        for lifetime in [30, 47, 60, 420, 1000, 1860, 3599, 3600, 43_200, 86_400, 31 * 86_400] {
            let end = f64::from(lifetime);
            for [first, second] in [ages(|age| age >= end), ages(|age| age > end)] {
                assert_eq!(first.1, [end - 1.5, end + 1.5]);
                assert_eq!(second.1, first.1);
                assert!(
                    lifetime % 60 != 0 || second.0 <= 10,
                    "{lifetime} is known, yet {second:?}"
                );
            }
        }
    }

    #[test]
    fn a_witness_near_an_end_keeps_its_instants() {
        let witness = waiting(&story("/me"), 4, seconds(3597) + HALF);
        let without_one =
            |input: &Input| input.with_calls([&input.calls[..3], &input.calls[4..]].concat());
        assert!(!keeps_clear_of_ends(&witness, &without_one(&witness)));
        for other in with_other_waits(&witness) {
            assert!(keeps_clear_of_ends(&other, &without_one(&other)), "{other:?}");
        }
    }
}
