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
const MOST_GUESSES: usize = 14;

/// An outcome without its numbers and times, which any wait may change.
type Gist = (End, Vec<String>, Vec<Value>);

#[derive(Default)]
pub struct Lifetimes {
    /// By an input whose last request does not wait.
    stories: BTreeMap<Input, Story>,
}

#[derive(Default)]
struct Story {
    by_wait: BTreeMap<u32, Gist>,
    guesses: BTreeSet<u32>,
    /// The longest that its earlier requests take, since any of them may start the lifetime.
    lead: u32,
    is_over: bool,
}

impl Story {
    fn around(&self, end: u32) -> [u32; 2] {
        [end.saturating_sub(self.lead + MARGIN), end + MARGIN]
    }

    /// Each two neighbouring waits with different answers, and the guess that they enclose tightly, if any.
    fn changes(&self) -> impl Iterator<Item = (u32, u32, Option<u32>)> {
        let pairs = self.by_wait.iter().zip(self.by_wait.iter().skip(1));
        pairs.filter(|(early, late)| early.1 != late.1).map(|((&early, _), (&late, _))| {
            let is_tight = |end: &&u32| {
                let [before, after] = self.around(**end);
                before <= early && late <= after
            };
            (early, late, self.guesses.iter().find(is_tight).copied())
        })
    }

    fn gap(&self) -> Option<(u32, u32)> {
        let open = self.changes().find(|(.., end)| end.is_none());
        let (early, late, _) = open.filter(|_| !self.is_over)?;
        Some((early, late + self.lead))
    }
}

impl Lifetimes {
    pub fn are_due(&self) -> bool {
        self.stories.values().any(|story| story.gap().is_some())
    }

    /// From now on it notes what the last request gets after any wait.
    pub fn open(&mut self, input: &Input, outcome: &Outcome) {
        let (story, wait) = split(input);
        let story = self.stories.entry(story).or_default();
        story.lead = PER_REQUEST * (input.calls.len() as u32 - 1);
        story.by_wait.insert(wait, gist(outcome));
    }

    pub fn note(&mut self, input: &Input, outcomes: &[Outcome]) {
        let waits = input.calls.last().is_some_and(|it| it.args.get("after").is_some());
        if let Some(outcome) = outcomes.get(input.calls.len() - 1).filter(|_| waits)
            && let (story, wait) = split(input)
            && let Some(story) = self.stories.get_mut(&story)
        {
            story.by_wait.insert(wait, gist(outcome));
        }
    }

    /// Most routes share one lifetime. So one story makes a new guess, and the others try the known ends.
    pub fn next(&mut self, numbers: &[i64]) -> Vec<Input> {
        let known = self.stories.values().flat_map(Story::changes).filter_map(|(.., end)| end);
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
    [0].into_iter().chain(WAITS).find(|&it| it >= after).unwrap_or(after)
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

fn gist(outcome: &Outcome) -> Gist {
    let (world, mut parts) = (&outcome.effects.world, Vec::new());
    world.get("body").unwrap_or(&Value::None).any(&mut |part| {
        parts.push(match part {
            Value::None | Value::Bool(_) => part.clone(),
            Value::Str(text) if !text.contains(|it: char| it.is_ascii_digit()) => part.clone(),
            _ => Value::int(part.children().len()),
        });
        false
    });
    (outcome.end.clone(), world.iter().map(|(name, _)| name.clone()).collect(), parts)
}

#[cfg(test)]
mod tests {
    use pyrity_corpora::service::Service;

    use super::*;

    /// The waits that are tried on a route whose session lasts so long, and on a second one after it.
    fn waits(lifetime: u32) -> [Vec<u32>; 2] {
        let answer = |wait: u32| End::Replied(if wait + 1 < lifetime { 200 } else { 401 });
        let mut lifetimes = Lifetimes::default();
        [("/a", &WAITS[..]), ("/b", &WAITS[WAITS.len() - 1..])].map(|(path, first)| {
            let requests = ["/login", path].map(|path| Request {
                method: "GET".into(),
                path: path.into(),
                ..Request::default()
            });
            let input = Service::default().input("shop", &requests);
            lifetimes.open(&input, &answer(0).into());
            let (mut due, mut tried) =
                (Vec::from_iter(first.iter().map(|&it| waiting(&input, it))), Vec::new());
            while !due.is_empty() {
                for input in due {
                    let wait = split(&input).1;
                    lifetimes.note(&input, &vec![answer(wait).into(); 3]);
                    tried.push(wait);
                }
                due = lifetimes.next(&[3, 404, 1000]);
            }
            tried
        })
    }

    #[test]
    fn requests_come_within_seconds_on_both_sides_of_an_end() {
        for lifetime in [30, 60, 420, 900, 1000, 1860, 3600, 43_200, 86_400, 31 * 86_400] {
            let [first, second] = waits(lifetime);
            assert_eq!(second.len(), 3, "the second route tries the known end at once");
            for waits in [first, second] {
                let has = |from: u32| waits.iter().any(|it| (from..from + 22).contains(it));
                assert!(has(lifetime - 23) && has(lifetime), "{lifetime}: {waits:?}");
            }
        }
    }
}
