//! Longer sequences of requests, for faults that need more in the database than one row of one user:
//! a second object, another user, a list that outgrows its page, a lockout, time that passes, and
//! an end.
//!
//! The Python mostly takes the same path as on a short one, so no coverage would lead to them.

use std::collections::BTreeSet;

use pyrity_corpora::service::{Place, Reference, Request, Route, Service, rearranged, text_of};
use pyrity_corpora::{Input, Outcome, Touch, Value};

use super::Maker;
use super::endings::{has_other_cookies, login_before_a_logout, with_the_lasting_cookies};
use super::fields::{texts, texts_mut};
use super::links::{Experience, LIKELY, is_credential, lists};
use super::schemas::edge_values;

/// Past any usual number of attempts, and past the commonest size of a page.
pub(super) const REPEATS: usize = 11;
const LARGEST_PAGE: i64 = 100;
const LARGEST_BOUND: i64 = 2000;
/// A longer story is told in parts, so that a witness starts small.
const LONGEST_PART: usize = 48;

/// What a route may do for the first time, and stories start from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Event {
    Succeeds,
    Lists,
    ReadsTheClock,
    LogsOut,
    RefusesOneTooMany,
}

/// An input whose last request is the first of its route to do something.
pub struct Opening {
    input: Input,
    /// One for each request.
    outcomes: Vec<Outcome>,
    events: Vec<Event>,
    /// Whether its questions on free fields have been handed out.
    has_waited: bool,
}

impl Maker<'_> {
    /// Notes an input that stories are to start from, and gives those that must be run before them.
    /// `outcomes` starts with that of the server's start.
    pub fn open_stories(
        &mut self,
        input: &Input,
        outcomes: &[Outcome],
        uses: &[Touch],
    ) -> Option<Vec<Input>> {
        let (name, service) = self.api.service_of(input.entry())?;
        if input.calls.iter().any(has_other_cookies) {
            return None;
        }
        let (last, outcome) = Request::of(&input.calls.last()?.args).zip(outcomes.last())?;
        let (route, follows) = (service.route_of(&last)?, input.calls.len() > 2);
        let is_refused = outcome.end.ends_a_burst(input, &outcomes[..outcomes.len() - 1]);
        let (outcomes, succeeds) = (&outcomes[1..], outcome.end.is_success());
        let has_a_clock = |it: &Touch| matches!(it, Touch::Clock | Touch::Postgres);
        let events = [
            (Event::Succeeds, succeeds),
            (Event::Lists, succeeds && follows && route.method == "GET" && lists(outcome)),
            (Event::ReadsTheClock, succeeds && follows && uses.iter().any(has_a_clock)),
            (Event::LogsOut, login_before_a_logout(outcomes).is_some()),
            (Event::RefusesOneTooMany, is_refused),
        ];
        let mut is_first =
            |event: Event| self.experience.trapped.insert(route.row(&format!("{event:?}")));
        let new = events.into_iter().filter(|&(event, happens)| happens && is_first(event));
        let events = Vec::from_iter(new.map(|(event, _)| event));
        if !events.is_empty() {
            let (input, outcomes) = (input.clone(), outcomes.to_vec());
            self.experience.openings.push(Opening { input, outcomes, events, has_waited: false });
        }
        if !succeeds {
            return None;
        }
        self.experience.free.learn(route, &last);
        if !follows && !texts(&last).is_empty() {
            self.experience.lone_requests.push((last.clone(), outcome.clone()));
        }
        let in_place_of_the_last = |question| {
            let mut requests = input.requests();
            requests.pop();
            requests.push(question);
            service.input(name, &requests).in_world(input.world.clone())
        };
        let questions = self.experience.free.ask(service.routes(), route, &last);
        Some(questions.into_iter().map(in_place_of_the_last).collect())
    }

    pub fn has_stories(&self) -> bool {
        let Experience { openings, tours, lifetimes, bursts, .. } = &self.experience;
        !openings.is_empty() || !bursts.is_empty() || tours.are_due() || lifetimes.are_due()
    }

    pub fn note_wait(&mut self, input: &Input, outcomes: &[Outcome]) {
        self.experience.lifetimes.note(input, outcomes);
    }

    /// The next inputs for the Python alone, which show where lifetimes end. They wait for all openings.
    pub fn questions_on_ends(&mut self) -> Option<Vec<Input>> {
        let Experience { openings, lifetimes, .. } = &mut self.experience;
        openings.is_empty().then(|| lifetimes.questions(&self.dictionary.ints))
    }

    /// The stories that follow from the answers.
    pub fn stories_on_ends(&mut self) -> Vec<Input> {
        self.experience.lifetimes.conclude()
    }

    /// Called before each batch. An opening waits for one, which answers its questions. Tours wait until
    /// all `is_quiet`, with no trap left that could make another route succeed.
    pub fn stories(&mut self, entry: &str, is_quiet: bool) -> Vec<Input> {
        let Some((name, service)) = self.api.service_of(entry) else { return Vec::new() };
        let openings = &mut self.experience.openings;
        let due = openings.extract_if(.., |it| std::mem::replace(&mut it.has_waited, true));
        let (due, mut inputs) = (Vec::from_iter(due), Vec::new());
        if !due.is_empty() || self.experience.openings.is_empty() {
            inputs.extend(self.with_new_users(service).iter().map(|it| service.input(name, it)));
        }
        for opening in due {
            let stories = self.stories_of(service, &opening).unwrap_or_default();
            let world = &opening.input.world;
            inputs.extend(stories.iter().map(|it| service.input(name, it).in_world(world.clone())));
        }
        if is_quiet && inputs.is_empty() && self.experience.openings.is_empty() {
            inputs = self.tours(name, service);
        }
        inputs
    }

    /// A small number in a path becomes a reference to the reply that has given it as an id.
    pub(super) fn linked(
        &self,
        service: &Service,
        mut requests: Vec<Request>,
        outcomes: &[Outcome],
    ) -> Vec<Request> {
        let id_in = |reply: usize| {
            let fields = outcomes.get(reply - 1)?.effects.world.get("body")?.pairs()?;
            fields.iter().find(|(name, _)| name.as_bytes() == b"id").map(|(_, id)| text_of(id))
        };
        for at in 1..requests.len() {
            let (earlier, [request, ..]) = requests.split_at_mut(at) else { continue };
            let Some(route) = service.route_of(request) else { continue };
            for parameter in route.parameters.iter().filter(|it| it.place == Place::Path) {
                let given = route.get(request, parameter).map(|it| text_of(&it));
                let links = self.experience.links(service, earlier, route, parameter);
                let is_meant = |link: &Value| {
                    Reference::whole(link)
                        .is_some_and(|it| it.field.is_empty() && id_in(it.reply) == given)
                };
                let mut likely = links.into_iter().filter(|(score, _)| *score >= LIKELY);
                if let Some((_, link)) = likely.find(|(_, link)| is_meant(link)) {
                    route.set(request, parameter, Some(link));
                }
            }
        }
        requests
    }

    fn stories_of(&mut self, service: &Service, opening: &Opening) -> Option<Vec<Vec<Request>>> {
        let Opening { input, outcomes, events, .. } = opening;
        let requests = &self.linked(service, input.requests(), outcomes)[..];
        let ((last, earlier), outcome) = requests.split_last().zip(outcomes.last())?;
        let route = service.route_of(last)?;
        let changing = Vec::from_iter(
            (0..earlier.len())
                .filter(|&at| earlier[at].method != "GET" && outcomes[at].end.is_success()),
        );
        let mut stories = Vec::new();
        for event in events {
            match event {
                Event::Succeeds => {
                    stories.extend(self.with_other_users(service, requests, outcomes));
                    let latest = changing.iter().rev().take(3);
                    stories.extend(latest.flat_map(|&at| self.doubled(service, requests, at)));
                    stories.extend(self.at_the_bounds(route, requests));
                    if self.experience.logs_in(route, outcome) {
                        stories.extend(self.after_failures(service, earlier, last));
                    }
                    stories.extend(with_the_lasting_cookies(requests, outcomes));
                    let burst = self.in_a_burst(requests);
                    let told = service.input(self.api.service_of(input.entry())?.0, &burst);
                    self.experience.bursts.push(told.in_world(input.world.clone()));
                    stories.push(burst);
                    // No reading of a stopwatch shows, so any route may have a cache or a session.
                    let again = [requests, std::slice::from_ref(last)].concat();
                    stories.push(self.after_a_wait(input, &again)?);
                    if !earlier.is_empty() {
                        stories.push(self.after_a_wait(input, requests)?);
                    }
                    stories.push([requests, &[Request::shutdown()]].concat());
                }
                Event::Lists => stories
                    .extend(changing.last().map(|&at| self.growing(service, route, requests, at))),
                Event::ReadsTheClock => stories.push(self.after_a_wait(input, requests)?),
                Event::LogsOut => {
                    let login = login_before_a_logout(outcomes)?;
                    stories.extend(self.with_the_old_cookie(service, requests, login));
                }
                Event::RefusesOneTooMany => {
                    let name = self.api.service_of(input.entry())?.0;
                    let story = service.input(name, requests).in_world(input.world.clone());
                    stories.push(self.experience.lifetimes.open_refusal(&story).requests());
                }
            }
        }
        Some(stories)
    }

    /// The last request after a long wait, in the world of `input`.
    fn after_a_wait(&mut self, input: &Input, requests: &[Request]) -> Option<Vec<Request>> {
        let (name, service) = self.api.service_of(input.entry())?;
        let story = service.input(name, requests).in_world(input.world.clone());
        Some(self.experience.lifetimes.open(&story).requests())
    }

    /// The numbers of both sources that may be a bound or the size of a page.
    pub(super) fn bounds(&self, most: i64) -> Vec<i64> {
        let is_status = |it: &i64| matches!(it, 201..=206 | 301..=308 | 400..=431 | 501..=504);
        let numbers = self.dictionary.ints.iter().filter(|it| (2..=most).contains(*it));
        numbers.copied().filter(|it| !is_status(it)).collect()
    }

    /// For each parameter without declared bounds, the last request again and again: with each size
    /// around a number of the sources, and with what earlier requests have said.
    fn at_the_bounds(&mut self, route: &Route, requests: &[Request]) -> Vec<Vec<Request>> {
        let (last, earlier) = requests.split_last().expect("a request has succeeded");
        let sizes = self.bounds(LARGEST_BOUND).into_iter().flat_map(|it| [it - 1, it, it + 1]);
        let sizes = BTreeSet::from_iter(sizes);
        let said = BTreeSet::from_iter(earlier.iter().flat_map(texts).map(|(_, text)| text));
        let mut stories = Vec::new();
        for parameter in self.experience.parameters(route) {
            let is_open = matches!(parameter.place, Place::Json | Place::Form | Place::Query)
                && parameter.schema.choices.is_empty()
                && parameter.schema.most.is_none();
            let known =
                route.get(last, &parameter).unwrap_or_else(|| self.usual_value(&parameter, 0));
            let values: Vec<Value> = match is_open.then_some(known) {
                Some(Value::Int(_)) => sizes.iter().copied().map(Value::int).collect(),
                Some(Value::Str(text)) if !text.contains('$') => {
                    let letters = || text.chars().chain(std::iter::repeat('é'));
                    let sized = |&size: &i64| String::from_iter(letters().take(size as usize));
                    said.iter().cloned().chain(sizes.iter().map(sized)).map(Value::Str).collect()
                }
                _ => continue,
            };
            stories.extend(values.chunks(LONGEST_PART).map(|values| {
                let again = values.iter().map(|it| route.with(last, &parameter, Some(it.clone())));
                earlier.iter().cloned().chain(again).collect()
            }));
        }
        stories
    }

    /// The request `at` adds one item after another, and the last lists them wherever a page may end.
    fn growing(
        &mut self,
        service: &Service,
        route: &Route,
        requests: &[Request],
        at: usize,
    ) -> Vec<Request> {
        let last = &requests[requests.len() - 1];
        let mut asks = vec![last.clone()];
        for parameter in self.experience.parameters(route) {
            if parameter.place == Place::Query && !is_credential(&parameter.name) {
                let usual = self.usual_value(&parameter, 0);
                let values = edge_values(&parameter, &usual).into_iter();
                asks.extend(values.map(|value| route.with(last, &parameter, Some(value))));
            }
        }
        asks.retain(|it| route.is_canonical(it) && it.fault().is_none());
        let pages = self.bounds(LARGEST_PAGE).into_iter().map(|it| it as usize);
        let sizes = BTreeSet::from_iter(pages.chain([REPEATS]).flat_map(|it| [it - 1, it, it + 1]));
        let mut story = requests.to_vec();
        for size in 2..=sizes.last().copied().unwrap_or(REPEATS) {
            story.extend(self.experience.free.distinct(service, &requests[at..=at], size));
            story.extend(sizes.contains(&size).then(|| last.clone()));
        }
        [story, asks].concat()
    }

    /// The request `at` first makes a bystander, which the last must leave alone; or all from it on is
    /// done twice.
    fn doubled(&self, service: &Service, requests: &[Request], at: usize) -> [Vec<Request>; 2] {
        let length = requests.len();
        [(at + 1, at..at + 1), (length, length..2 * length - at)].map(|(end, copy)| {
            let mut story = rearranged(requests, &Vec::from_iter((0..end).chain(at..length)));
            let others = self.experience.free.distinct(service, &story[copy.clone()], 0);
            story.splice(copy, others);
            story
        })
    }

    /// A login many times with one of its texts wrong, and then as it should be.
    fn after_failures(
        &self,
        service: &Service,
        earlier: &[Request],
        login: &Request,
    ) -> Vec<Vec<Request>> {
        let story = |(at, _)| {
            let mut wrong = login.clone();
            let (_, text): (_, &mut String) = texts_mut(&mut wrong).swap_remove(at);
            // Of the same length and sort, or it might be refused before it counts.
            let other = match text.pop() {
                Some('0') => '1',
                Some('1'..='9') => '0',
                Some('a') => 'b',
                _ => 'a',
            };
            text.push(other);
            [earlier, &vec![wrong; REPEATS], std::slice::from_ref(login)].concat()
        };
        self.experience.free.fixed(service, login).into_iter().map(story).collect()
    }
}
