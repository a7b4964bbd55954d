//! Longer sequences of requests, for faults that need more in the database than one row of one user:
//! a second object, another user, a list that outgrows its page, a lockout, and time that passes.
//!
//! The Python mostly takes the same path as on a short one, so no coverage would lead to them.

use std::collections::BTreeSet;

use pyrity_corpora::service::{
    Body, Place, Reference, Request, Route, Service, rearranged, text_of,
};
use pyrity_corpora::{Input, Outcome, Touch, Value};

use super::Maker;
use super::links::{LIKELY, is_credential, is_token};
use super::request_traps::gives_a_cookie;
use super::schemas::edge_values;

/// Past any usual number of attempts, and past the commonest size of a page.
const REPEATS: usize = 11;
const LARGEST_PAGE: usize = 100;
const MOST_BOUNDS: usize = 10;
/// In seconds. Each lies between two usual lifetimes, from a minute to a month.
const WAITS: [u32; 10] =
    [90, 420, 1200, 2700, 5400, 64_800, 129_600, 864_000, 1_728_000, 3_456_000];

impl Maker<'_> {
    /// Those that start from an input whose last request is the first of its route to do something.
    /// `outcomes` starts with that of the server's start.
    pub fn stories(&mut self, input: &Input, outcomes: &[Outcome], uses: &[Touch]) -> Vec<Input> {
        let stories = self.api.service_of(input.entry()).and_then(|(name, service)| {
            let requests = self.linked(service, input.requests(), &outcomes[1..]);
            let stories = self.stories_of(service, &requests, &outcomes[1..], uses)?;
            Some(Vec::from_iter(stories.iter().map(|requests| service.input(name, requests))))
        });
        stories.into_iter().flatten().map(|it| it.in_world(input.world.clone())).collect()
    }

    /// A small number in a path becomes a reference to the reply that has given it as an id.
    fn linked(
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

    fn stories_of(
        &mut self,
        service: &Service,
        requests: &[Request],
        outcomes: &[Outcome],
        uses: &[Touch],
    ) -> Option<Vec<Vec<Request>>> {
        let ((last, earlier), outcome) = requests.split_last().zip(outcomes.last())?;
        let route = service.route_of(last).filter(|_| outcome.end.is_success())?;
        let mut is_first = |event: &str| self.experience.trapped.insert(route.row(event));
        let is_new = is_first("stories");
        let outgrows = !earlier.is_empty() && route.method == "GET" && lists(outcome);
        let outgrows = outgrows && is_first("growth");
        let ages = !earlier.is_empty() && uses.contains(&Touch::Clock) && is_first("waits");

        let mut stories = self.with_other_users(requests, outcomes, is_new);
        let changing = Vec::from_iter(
            (0..earlier.len())
                .filter(|&at| earlier[at].method != "GET" && outcomes[at].end.is_success()),
        );
        if is_new {
            stories.extend(changing.iter().rev().take(3).flat_map(|&at| doubled(requests, at)));
            stories.extend(self.at_the_bounds(route, requests));
            stories.extend(logs_in(outcome).then(|| after_failures(requests)).flatten());
        }
        if outgrows {
            stories.extend(changing.last().map(|&at| self.growing(route, requests, at)));
        }
        if ages {
            let is_first = self.experience.trapped.insert("waits".into());
            let waits = WAITS.iter().skip(if is_first { 0 } else { WAITS.len() - 1 });
            stories.extend(
                waits.map(|&after| [earlier, &[Request { after, ..last.clone() }]].concat()),
            );
        }
        Some(stories)
    }

    /// The numbers of both sources that may be a bound or the size of a page, least first.
    fn bounds(&self, most: i64) -> Vec<i64> {
        let is_status = |it: &i64| matches!(it, 201..=206 | 301..=308 | 400..=431 | 501..=504);
        let numbers = self.dictionary.ints.iter().filter(|it| (2..=most).contains(*it));
        let numbers = BTreeSet::from_iter(numbers.copied().filter(|it| !is_status(it)));
        numbers.into_iter().take(MOST_BOUNDS).collect()
    }

    /// For each parameter without declared bounds, the last request again and again: with each size
    /// around a number of the sources, and with what earlier requests have said.
    fn at_the_bounds(&self, route: &Route, requests: &[Request]) -> Vec<Vec<Request>> {
        let (last, earlier) = requests.split_last().expect("a request has succeeded");
        let sizes = self.bounds(2000).into_iter().flat_map(|it| [it - 1, it, it + 1]);
        let sizes = BTreeSet::from_iter(sizes);
        let said = BTreeSet::from_iter(earlier.iter().flat_map(names_in));
        let mut stories = Vec::new();
        for parameter in self.experience.parameters(route) {
            let is_open = matches!(parameter.place, Place::Json | Place::Form | Place::Query)
                && parameter.schema.choices.is_empty()
                && parameter.schema.most.is_none();
            let values: Vec<Value> = match route.get(last, &parameter).filter(|_| is_open) {
                Some(Value::Int(_)) => sizes.iter().copied().map(Value::int).collect(),
                Some(Value::Str(text)) if !text.contains('$') => {
                    let letters = || text.chars().chain(std::iter::repeat('é'));
                    let sized = |&size: &i64| String::from_iter(letters().take(size as usize));
                    said.iter().cloned().chain(sizes.iter().map(sized)).map(Value::Str).collect()
                }
                _ => continue,
            };
            let again = values.into_iter().map(|value| {
                let mut request = last.clone();
                route.set(&mut request, &parameter, Some(value));
                request
            });
            stories.push(earlier.iter().cloned().chain(again).collect());
        }
        stories
    }

    /// The request `at` adds one item after another, and the last lists them wherever a page may end.
    fn growing(&mut self, route: &Route, requests: &[Request], at: usize) -> Vec<Request> {
        let last = &requests[requests.len() - 1];
        let mut asks = vec![last.clone()];
        for parameter in self.experience.parameters(route) {
            if parameter.place == Place::Query && !is_credential(&parameter.name) {
                let usual = self.usual_value(&parameter, 0);
                asks.extend(edge_values(&parameter, &usual).into_iter().map(|value| {
                    let mut request = last.clone();
                    route.set(&mut request, &parameter, Some(value));
                    request
                }));
            }
        }
        asks.retain(|it| route.is_canonical(it) && it.fault().is_none());
        let pages = self.bounds(LARGEST_PAGE as i64).into_iter().map(|it| it as usize);
        let sizes = BTreeSet::from_iter(pages.chain([REPEATS]).flat_map(|it| [it - 1, it, it + 1]));
        let mut story = requests.to_vec();
        for size in 2..=sizes.last().copied().unwrap_or(REPEATS) {
            story.push(distinct(&requests[at], size));
            story.extend(sizes.contains(&size).then(|| last.clone()));
        }
        [story, asks].concat()
    }
}

pub(super) fn lists(outcome: &Outcome) -> bool {
    let is_filled = &mut |it: &Value| matches!(it, Value::List(items) if !items.is_empty());
    outcome.effects.world.get("body").is_some_and(|body| body.any(is_filled))
}

pub(super) fn logs_in(outcome: &Outcome) -> bool {
    let mut fields = outcome.effects.world.get("body").and_then(Value::pairs).into_iter().flatten();
    gives_a_cookie(outcome) || fields.any(|(name, _)| is_token(&text_of(name).to_lowercase()))
}

/// The texts of a body that hold no reference, each with the name of its field.
fn texts_mut(request: &mut Request) -> Vec<(String, &mut String)> {
    let texts = match &mut request.body {
        Body::Json(Value::Dict(pairs)) => {
            Vec::from_iter(pairs.iter_mut().filter_map(|(name, value)| match value {
                Value::Str(text) => Some((text_of(name).to_lowercase(), text)),
                _ => None,
            }))
        }
        Body::Form(pairs) => pairs.iter_mut().map(|(name, it)| (name.to_lowercase(), it)).collect(),
        _ => Vec::new(),
    };
    texts.into_iter().filter(|(_, text)| !text.contains('$')).collect()
}

/// The texts that tell a user or an object from others. Another role or date could be refused.
fn names_mut(request: &mut Request) -> impl Iterator<Item = &mut String> {
    const NAMES: [&str; 7] = ["user", "mail", "login", "name", "title", "slug", "sku"];
    texts_mut(request)
        .into_iter()
        .filter(|(field, _)| NAMES.iter().any(|word| field.contains(word)))
        .map(|(_, text)| text)
        .filter(|text| text.starts_with(char::is_alphabetic))
}

pub(super) fn names_in(request: &Request) -> Vec<String> {
    names_mut(&mut request.clone()).map(|name| name.clone()).collect()
}

/// The request for the `number`th of its kind, which no unique name or key refuses.
pub(super) fn distinct(request: &Request, number: usize) -> Request {
    let letters = [number / 26, number].map(|it| char::from(b'a' + (it % 26) as u8));
    let (mut request, mark) = (request.clone(), String::from_iter(letters));
    names_mut(&mut request).for_each(|name| name.insert_str(0, &mark));
    let keys =
        request.headers.iter_mut().filter(|(name, _)| name.to_lowercase().contains("idempot"));
    keys.filter_map(|(_, key)| key.as_mut()).for_each(|key| key.insert_str(0, &mark));
    request
}

/// The request `at` first makes a bystander, which the last must leave alone; or all from it on is
/// done twice. A secret is good only beside the same name, so a request with one is repeated as it is.
fn doubled(requests: &[Request], at: usize) -> [Vec<Request>; 2] {
    let length = requests.len();
    [(at + 1, at), (length, length)].map(|(end, copy)| {
        let mut story = rearranged(requests, &Vec::from_iter((0..end).chain(at..length)));
        if !has_secret(&requests[at]) {
            story[copy] = distinct(&story[copy], 0);
        }
        story
    })
}

pub(super) fn has_secret(request: &Request) -> bool {
    secret_mut(&mut request.clone()).is_some()
}

fn secret_mut(request: &mut Request) -> Option<&mut String> {
    const SECRETS: [&str; 5] = ["pass", "pwd", "pin", "secret", "code"];
    let mut texts = texts_mut(request).into_iter();
    Some(texts.find(|(field, _)| SECRETS.iter().any(|word| field.contains(word)))?.1)
}

/// The last request with a wrong secret many times, and then with the right one.
fn after_failures(requests: &[Request]) -> Option<Vec<Request>> {
    let (last, earlier) = requests.split_last()?;
    let mut wrong = last.clone();
    secret_mut(&mut wrong)?.push('0');
    Some([earlier, &vec![wrong; REPEATS], std::slice::from_ref(last)].concat())
}
