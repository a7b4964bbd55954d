//! What a service's replies and requests have shown, and which earlier reply a parameter may mean.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::service::{
    Body, Parameter, Place, Reference, Request, Route, Schema, SchemaKind, Service, text_of,
};
use pyrity_corpora::{Input, Outcome, Value};

use super::fields::FreeFields;
use super::lifetimes::Lifetimes;
use super::stories::Opening;
use super::tours::Tours;
use super::visits::Visit;

const MOST_REMEMBERED: usize = 12;
const MOST_FIELDS: usize = 48;
/// A parameter whose name ends so stands for something that the server has given out.
const HANDLES: [&str; 9] = ["id", "pk", "token", "key", "code", "cursor", "slug", "ref", "name"];
/// How well a field suits a parameter.
pub(super) const LIKELY: u8 = 3;

#[derive(Default)]
pub struct Experience {
    /// By the name of a parameter, the values with which a request has succeeded.
    good: BTreeMap<String, Vec<Value>>,
    /// By route, the fields of its replies, each with whether it is a number.
    fields: BTreeMap<String, BTreeMap<String, bool>>,
    /// By route, the parameters that only its requests have shown.
    shown: BTreeMap<String, Vec<Parameter>>,
    /// The events that have had their traps.
    pub(super) trapped: BTreeSet<String>,
    /// The routes whose replies a later request has shown as its credential.
    issuers: BTreeSet<String>,
    pub(super) free: FreeFields,
    pub(super) openings: Vec<Opening>,
    /// First requests with a body that have succeeded, and may be logins.
    pub(super) lone_requests: Vec<(Request, Outcome)>,
    /// Requests that log somebody in with nothing before them.
    pub(super) logins: Vec<Request>,
    /// For each route that needs a login, the first requests with which it succeeded.
    pub(super) visits: Vec<Visit>,
    pub(super) tours: Tours,
    pub(super) lifetimes: Lifetimes,
    /// Those in which the Python is yet to show what it counts.
    pub(super) bursts: Vec<Input>,
}

fn plain(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphanumeric).collect::<String>().to_lowercase()
}

pub(super) fn is_credential(header: &str) -> bool {
    ["authorization", "token", "apikey", "session"].iter().any(|word| plain(header).contains(word))
}

/// Whether a field of a reply, in lower case, is what later requests show as their credential.
fn is_token(field: &str) -> bool {
    ["token", "jwt", "access"].iter().any(|word| field.contains(word))
        && !["refresh", "type", "csrf"].iter().any(|word| field.contains(word))
}

/// Whether a header is a credential by its name, or because it shows what a reply has given out.
pub(super) fn shows_a_credential((name, value): &(String, Option<String>)) -> bool {
    let is_given_out = value.as_ref().is_some_and(|it| it.contains('$'));
    is_credential(name)
        || (is_given_out && !["if", "idem"].iter().any(|it| plain(name).starts_with(it)))
}

/// The number of the reply, from 1, whose credential a request shows.
pub(super) fn issuer_of(request: &Request) -> Option<usize> {
    let headers = request.headers.iter().filter(|it| shows_a_credential(it)).cloned();
    let credentials = Request { headers: headers.collect(), ..Request::default() };
    credentials.references().iter().map(|it| it.reply).max()
}

pub(super) fn lists(outcome: &Outcome) -> bool {
    let is_filled = &mut |it: &Value| matches!(it, Value::List(items) if !items.is_empty());
    outcome.effects.world.get("body").is_some_and(|body| body.any(is_filled))
}

/// Whether a reply sets or removes a cookie.
pub(super) fn changes_a_cookie(outcome: &Outcome) -> bool {
    ["handles", "cookies"].iter().any(|part| outcome.effects.world.get(part).is_some())
}

fn kind_of(value: &Value) -> SchemaKind {
    match value {
        _ if Reference::whole(value).is_some() => SchemaKind::Any,
        Value::Str(_) => SchemaKind::Text,
        Value::Int(_) => SchemaKind::Int,
        Value::Float(_) => SchemaKind::Float,
        Value::Bool(_) => SchemaKind::Bool,
        Value::List(_) => SchemaKind::List,
        Value::Dict(_) => SchemaKind::Object,
        _ => SchemaKind::Any,
    }
}

fn each_field(value: &Value, path: &str, into: &mut BTreeMap<String, bool>) {
    match value {
        _ if into.len() >= MOST_FIELDS => {}
        Value::Str(_) | Value::Int(_)
            if Reference::whole(&Value::str(format!("$1{path}"))).is_some() =>
        {
            into.insert(
                if path.is_empty() { ".id" } else { path }.into(),
                matches!(value, Value::Int(_)),
            );
        }
        Value::List(items) => {
            items.iter().take(1).for_each(|first| each_field(first, &format!("{path}.0"), into))
        }
        Value::Dict(pairs) => pairs
            .iter()
            .for_each(|(key, it)| each_field(it, &format!("{path}.{}", text_of(key)), into)),
        _ => {}
    }
}

impl Experience {
    pub(super) fn logs_in(&self, route: &Route, outcome: &Outcome) -> bool {
        let mut fields = self.fields.get(&route.row("")).into_iter().flatten();
        changes_a_cookie(outcome)
            || self.issuers.contains(&route.row(""))
            || fields.any(|(name, _)| is_token(&name.to_lowercase()))
    }

    pub(super) fn learn_issuer(&mut self, service: &Service, earlier: &[Request], last: &Request) {
        let issuer = issuer_of(last).and_then(|reply| earlier.get(reply.checked_sub(1)?));
        self.issuers.extend(issuer.and_then(|it| service.route_of(it)).map(|it| it.row("")));
    }

    /// For a request that has succeeded.
    pub(super) fn learn(&mut self, route: &Route, request: &Request, outcome: &Outcome) {
        let (key, world) = (route.row(""), &outcome.effects.world);
        let fields = self.fields.entry(key.clone()).or_default();
        let is_json = world.get("type").is_some_and(|it| it.as_bytes().ends_with(b"json"));
        world.get("body").filter(|_| is_json).inspect(|body| each_field(body, "", fields));
        let entries = |part| {
            world
                .get(part)
                .and_then(Value::pairs)
                .unwrap_or_default()
                .iter()
                .map(|(name, _)| text_of(name))
        };
        fields.extend(entries("cookies").map(|name| (format!(".cookies.{name}"), false)));
        if entries("headers").any(|name| name == "location") && route.method == "POST" {
            fields.entry(".id".into()).or_insert(false);
        }
        let texts = |place, pairs: &[(String, String)]| {
            Vec::from_iter(pairs.iter().map(|(name, _)| (place, name.clone(), SchemaKind::Any)))
        };
        let mut given = texts(Place::Query, &request.query);
        given.extend(
            request
                .headers
                .iter()
                .filter(|it| it.1.is_some())
                .map(|it| (Place::Header, it.0.clone(), SchemaKind::Text)),
        );
        given.extend(match &request.body {
            Body::Json(Value::Dict(pairs)) => {
                pairs.iter().map(|(key, it)| (Place::Json, text_of(key), kind_of(it))).collect()
            }
            Body::Json(other) => vec![(Place::Json, String::new(), kind_of(other))],
            Body::Form(pairs) => texts(Place::Form, pairs),
            _ => Vec::new(),
        });
        let shown = self.shown.entry(key).or_default();
        for (place, name, kind) in given {
            let is_it = |it: &Parameter| it.place == place && it.name.eq_ignore_ascii_case(&name);
            let is_declared = route.parameters.iter().any(|it| {
                !it.is_guess && (is_it(it) || (it.place, place) == (Place::Json, Place::Json))
            });
            if !is_declared && !shown.iter().any(is_it) {
                let required = matches!(place, Place::Json | Place::Form);
                let schema = route
                    .parameters
                    .iter()
                    .find(|it| is_it(it))
                    .map(|it| it.schema.clone())
                    .filter(|it| it.kind != SchemaKind::Any);
                shown.push(Parameter {
                    name,
                    place,
                    required,
                    is_guess: true,
                    schema: schema.unwrap_or(Schema { kind, ..Schema::default() }),
                });
            }
        }
        for parameter in self.parameters(route) {
            let value = route
                .get(request, &parameter)
                .filter(|it| !it.is_none() && it.weight() < 2000 && !it.to_string().contains('$'));
            let known = self.good.entry(plain(&parameter.name)).or_default();
            known.extend(value.filter(|it| known.len() < MOST_REMEMBERED && !known.contains(it)));
        }
    }

    /// Those that are declared, those that were seen, and the guesses that neither replaces.
    pub(super) fn parameters(&self, route: &Route) -> Vec<Parameter> {
        let shown = self.shown.get(&route.row("")).map_or(&[][..], Vec::as_slice);
        let is_body = |place| matches!(place, Place::Json | Place::Form);
        let is_replaced = |guess: &Parameter| {
            shown.iter().any(|it| match it.place == guess.place {
                true => it.name.eq_ignore_ascii_case(&guess.name),
                false => is_body(it.place) && is_body(guess.place),
            })
        };
        route
            .parameters
            .iter()
            .filter(|it| !(it.is_guess && is_replaced(it)))
            .chain(shown)
            .cloned()
            .collect()
    }

    pub(super) fn good(&self, parameter: &Parameter) -> Vec<&Value> {
        let known = self.good.get(&plain(&parameter.name)).into_iter().flatten();
        known
            .filter(|value| parameter.schema.is_type_of(value, parameter.place != Place::Json))
            .collect()
    }

    /// The references that a parameter of a request after `earlier` could be, the likeliest last.
    pub(super) fn links(
        &self,
        service: &Service,
        earlier: &[Request],
        route: &Route,
        parameter: &Parameter,
    ) -> Vec<(u8, Value)> {
        let name = plain(&parameter.name);
        let is_handle = parameter.place == Place::Path
            || HANDLES.iter().any(|end| name.ends_with(end) && *end != "name");
        let before = route
            .path
            .split(&format!("{{{}}}", parameter.name))
            .next()
            .filter(|_| parameter.place == Place::Path);
        let owner = |path: &str| {
            plain(
                path.rsplit('/')
                    .find(|part| !part.is_empty() && !part.contains('{'))
                    .unwrap_or_default(),
            )
        };
        let owners = [
            name.trim_end_matches("id").trim_end_matches("pk").to_owned(),
            before.map(owner).unwrap_or_default(),
        ];
        let mut links = Vec::new();
        for (reply, source) in
            (1..).zip(earlier).filter_map(|(reply, it)| Some((reply, service.route_of(it)?)))
        {
            let is_alike = |stem: &String| {
                stem.len() > 2
                    && owner(&source.path).get(..stem.len().min(4)) == stem.get(..stem.len().min(4))
            };
            for (field, &is_number) in self.fields.get(&source.row("")).into_iter().flatten() {
                let leaf = plain(field.rsplit('.').next().unwrap_or_default());
                let is_token = is_token(&leaf);
                let score = match () {
                    () if name == "authorization" => 4 * u8::from(is_token),
                    () if name.contains("csrf") => 4 * u8::from(leaf.contains("csrf")),
                    () if !is_handle => 0,
                    () if ["id", "pk", "uuid"].contains(&leaf.as_str())
                        && owners.iter().any(is_alike) =>
                    {
                        4 + u8::from(field == ".id")
                    }
                    () if leaf == name && name != "id" => LIKELY,
                    () if name.contains("token") && is_token => LIKELY,
                    () => u8::from(HANDLES.iter().any(|end| leaf.ends_with(end))),
                };
                let sample = if is_number { Value::int(1) } else { Value::str("a") };
                let has_its_type = [SchemaKind::Any, kind_of(&sample)]
                    .contains(&parameter.schema.kind)
                    || (parameter.place != Place::Json && (is_number || field == ".id"));
                let reference = Reference {
                    reply,
                    field: if field == ".id" { String::new() } else { field.clone() },
                };
                let scheme = if name == "authorization" { "Bearer " } else { "" };
                links.extend(
                    (score > 0 && has_its_type)
                        .then(|| (score, Value::Str(format!("{scheme}{reference}")))),
                );
            }
        }
        links.sort_by_key(|(score, _)| *score);
        links
    }
}
