//! The requests that every service gets whatever the budget: each route after each other one, each
//! parameter at its ends, each request twice, and each without the right credentials.

use pyrity_corpora::service::{Body, METHODS, Place, Request, Route, Service, UNKNOWN_PATH};
use pyrity_corpora::{Input, Outcome, Signature, Value};

use super::Maker;
use super::links::{changes_a_cookie, is_credential, lists, shows_a_credential};
use super::requests::namesakes;
use super::schemas::edge_values;

/// How many usual requests a route gets before anything is known.
const TURNS: usize = 4;
/// Each route that changes something is followed by at most so many others, the nearest first.
const MOST_FOLLOWERS: usize = 16;

impl Maker<'_> {
    pub fn first_requests(&mut self, start: &Signature) -> Vec<Input> {
        let Some((name, service)) = self.api.service_of(&start.name) else { return Vec::new() };
        let mut requests = vec![Request::new("GET", UNKNOWN_PATH)];
        requests.extend(
            ["/docs", "/openapi.json"]
                .map(|path| Request::new("GET", path))
                .into_iter()
                .filter(|_| service.strict),
        );
        for route in self.routes() {
            requests.extend((0..TURNS).map(|turn| self.usual_request(service, &[], route, turn)));
        }
        requests.into_iter().map(|request| service.input(name, &[request])).collect()
    }

    /// Learns from the last request of an input, and gives the traps for what it is the first to do.
    pub fn request_traps(&mut self, input: &Input, outcomes: &[Outcome]) -> Option<Vec<Input>> {
        let ((name, service), requests) = (self.api.service_of(input.entry())?, input.requests());
        let ((last, earlier), outcome) = requests.split_last().zip(outcomes.last())?;
        let route = service.route_of(last).filter(|_| outcome.end.is_success())?;
        self.experience.learn(route, last, outcome);
        self.experience.learn_issuer(service, earlier, last);
        let parameters = self.experience.parameters(route);
        let changes = route.method != "GET" || outcome.effects.lasting().next().is_some();
        let mut is_first = |event: String| self.experience.trapped.insert(route.row(&event));
        let (is_new, is_fuller) =
            (is_first(String::new()), lists(outcome) && is_first("list".into()));
        let leads_on =
            (changes_a_cookie(outcome) && is_first("cookie".into())) || (is_new && changes);
        let given = Vec::from_iter(
            parameters.iter().filter(|it| !it.required && route.get(last, it).is_some()),
        );
        let is_with_more =
            given.iter().filter(|it| is_first(format!("with {}", it.name))).count() > 0;

        let (mut instead, mut after) = (Vec::new(), Vec::new());
        let with = |parameter, value| route.with(last, parameter, value);
        for parameter in
            parameters.iter().filter(|it| !is_credential(&it.name) && (is_new || is_fuller))
        {
            let known =
                route.get(last, parameter).unwrap_or_else(|| self.usual_value(parameter, 0));
            let values = edge_values(parameter, &known).into_iter().chain([known]).map(Some);
            instead.extend(
                values
                    .chain((parameter.place != Place::Path).then_some(None))
                    .map(|value| with(parameter, value)),
            );
        }
        if changes && (is_new || is_with_more) {
            after.push(last.clone());
            for parameter in parameters
                .iter()
                .filter(|it| matches!(it.place, Place::Json | Place::Form | Place::Query))
            {
                let mut values = namesakes(service, earlier, parameter);
                values.extend((0..3).map(|turn| self.usual_value(parameter, turn)));
                values.extend(parameter.schema.choices.iter().take(3).cloned());
                after.extend(
                    values
                        .into_iter()
                        .filter(|it| !it.to_string().contains('$'))
                        .map(|value| with(parameter, Some(value))),
                );
            }
        }
        if leads_on {
            let mut others = self.routes();
            let nearness = |other: &&Route| {
                other.path.bytes().zip(route.path.bytes()).take_while(|(a, b)| a == b).count()
            };
            others.sort_by_key(|other| {
                (self.experience.trapped.contains(&other.row("")), usize::MAX - nearness(other))
            });
            let untried = others
                .iter()
                .filter(|other| !self.experience.trapped.contains(&other.row("")))
                .count();
            for (at, other) in others.into_iter().enumerate().take(untried + MOST_FOLLOWERS) {
                after.extend(
                    (0..if at < untried { 2 } else { 1 })
                        .map(|turn| self.usual_request(service, &requests, other, turn)),
                );
            }
        }
        if is_new {
            instead.extend(
                mistakes(service, route, last)
                    .into_iter()
                    .chain(without_credentials(service, last, outcomes)),
            );
        }
        let instead = instead.into_iter().map(|request| [earlier, &[request]].concat());
        let whole = instead.chain(after.into_iter().map(|it| [&requests[..], &[it]].concat()));
        Some(whole.map(|it| service.input(name, &it).in_world(input.world.clone())).collect())
    }
}

fn with_header(request: &Request, name: &str, value: Option<String>) -> Request {
    let mut request = request.clone();
    request.set_header(name, Some(value));
    request
}

/// A request that succeeds, made wrong in each usual way.
fn mistakes(service: &Service, route: &Route, request: &Request) -> Vec<Request> {
    let with_method =
        |method: &str| Request { method: method.into(), body: Body::None, ..request.clone() };
    let mut wrong = Vec::from_iter(
        METHODS.into_iter().rev().map(with_method).find(|it| service.route_of(it).is_none()),
    );
    if let (Body::Json(json), true) = (&request.body, route.takes_json) {
        let with_body = |body| {
            with_header(
                &Request { body, ..request.clone() },
                "Content-Type",
                Some("application/json".into()),
            )
        };
        wrong.extend([Body::Raw(Value::str("{")), Body::None].map(with_body));
        wrong.push(with_header(request, "Content-Type", None));
        let fields = json
            .pairs()
            .map(|pairs| [pairs, &[(Value::str("unheard_of"), Value::int(1))]].concat());
        wrong.extend(
            fields.map(|pairs| Request { body: Body::Json(Value::Dict(pairs)), ..request.clone() }),
        );
    }
    if service.strict {
        wrong.extend(["HEAD", "OPTIONS"].map(with_method));
        let path = request
            .path
            .strip_suffix('/')
            .filter(|it| !it.is_empty())
            .map_or(format!("{}/", request.path), String::from);
        wrong.push(Request { path, ..request.clone() });
        wrong.push(Request {
            query: [&request.query[..], &request.query].concat(),
            ..request.clone()
        });
    }
    wrong
}

/// Each header that may be a credential is left out, and is given wrong.
fn without_credentials(service: &Service, request: &Request, outcomes: &[Outcome]) -> Vec<Request> {
    let own = request
        .headers
        .iter()
        .filter(|it| shows_a_credential(it))
        .filter_map(|(name, it)| Some((name, it.as_ref()?)));
    let headers =
        service.headers.iter().filter(|(name, _)| !name.eq_ignore_ascii_case("host")).chain(own);
    let wrong = headers.flat_map(|(name, value)| {
        let scheme =
            value.split_once(' ').map(|(scheme, _)| format!("{scheme} ")).unwrap_or_default();
        [None, Some(format!("{scheme}wrong"))].map(|value| with_header(request, name, value))
    });
    wrong
        .chain(outcomes.iter().any(changes_a_cookie).then(|| with_header(request, "Cookie", None)))
        .collect()
}
