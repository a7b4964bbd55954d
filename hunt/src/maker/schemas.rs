//! Values for the parameters of a route.

use std::collections::BTreeMap;

use pyrity_corpora::service::{Parameter, Place, Reference, Request, Schema, SchemaKind, text_of};
use pyrity_corpora::{Api, Call, Input, Type, Value};

use super::Maker;
use super::runs::SHAPES;

/// By a format, or by a part of a parameter's name.
#[rustfmt::skip]
const USUAL: [(&str, &str); 9] = [
    ("uuid", "12345678-1234-4234-8234-123456789012"), ("date-time", "2027-01-31T12:30:00Z"),
    ("mail", "ada@mail.example"), ("password", "Correct-horse-9"), ("uri", "https://site.example/a"),
    ("url", "https://site.example/a"), ("date", "2027-01-31"), ("time", "12:30:00"), ("ipv4", "192.0.2.1"),
];
/// Where nothing says what a parameter is, a name that ends so is taken for a number's.
const NUMBERS: [&str; 16] = [
    "id", "pk", "count", "amount", "price", "quantity", "qty", "limit", "offset", "page", "size",
    "age", "cents", "total", "number", "stock",
];
const LONGEST: i64 = 5000;

/// Later turns doubt a guess.
fn kind_of(parameter: &Parameter, turn: usize) -> SchemaKind {
    let is_number = NUMBERS.iter().any(|end| parameter.name.to_lowercase().ends_with(end));
    match parameter.schema.kind {
        SchemaKind::Any if is_number != (turn % 4 == 3) => SchemaKind::Int,
        SchemaKind::Any => SchemaKind::Text,
        known => known,
    }
}

/// How many of an input's parameters have another type than their names suggest. The first request
/// that succeeds is the pattern for all others, so it should have few.
pub fn odd_types(api: &Api, input: &Input) -> usize {
    let in_call = |call: &Call| {
        let (route, request) = api.route(&call.function).zip(Request::of(&call.args))?;
        let is_odd = |it: &&Parameter| {
            let is_number = route.get(&request, it).map(|value| matches!(value, Value::Int(_)));
            it.schema.kind == SchemaKind::Any
                && is_number == Some(kind_of(it, 0) != SchemaKind::Int)
        };
        Some(route.parameters.iter().filter(is_odd).count())
    };
    input.calls.iter().filter_map(in_call).sum()
}

fn object(parts: &[Parameter], mut value: impl FnMut(&Parameter) -> Option<Value>) -> Value {
    Value::dict(
        parts
            .iter()
            .filter_map(|part| Some((part.name.clone(), value(part)?)))
            .collect::<BTreeMap<_, _>>(),
    )
}

impl Maker<'_> {
    /// One that is likely to be taken. Each turn gives another.
    pub(super) fn usual_value(&mut self, parameter: &Parameter, turn: usize) -> Value {
        let Schema { choices, samples, least, most, pattern, parts, format, .. } =
            &parameter.schema;
        let known = self
            .experience
            .good(parameter)
            .into_iter()
            .chain(choices)
            .chain(samples.iter().filter(|it| **it != Value::str("")));
        let known = Vec::from_iter(known.cloned());
        if !known.is_empty() && (turn < known.len() || !choices.is_empty()) {
            return known[turn % known.len()].clone();
        }
        let within =
            |number: i64| number.min(most.unwrap_or(i64::MAX)).max(least.unwrap_or(i64::MIN));
        let is_id = parameter.place == Place::Path || parameter.name.to_lowercase().ends_with("id");
        match kind_of(parameter, turn) {
            SchemaKind::Int => Value::int(within(if is_id { [1, 2] } else { [100, 2] }[turn % 2])),
            SchemaKind::Float => {
                Value::float(within(2) as f64 + if within(3) == 3 { 0.5 } else { 0.0 })
            }
            SchemaKind::Bool => Value::Bool(turn.is_multiple_of(2)),
            SchemaKind::List => {
                let item = Parameter {
                    name: parameter.name.clone(),
                    ..parts.first().cloned().unwrap_or_default()
                };
                Value::List(
                    (0..within(1).min(20) as usize)
                        .map(|at| self.usual_value(&item, turn + at))
                        .collect(),
                )
            }
            SchemaKind::Object => {
                object(parts, |part| part.required.then(|| self.usual_value(part, turn)))
            }
            SchemaKind::Text | SchemaKind::Any => {
                let suits = |sign: &str| {
                    if format.is_empty() {
                        parameter.name.to_lowercase().contains(sign)
                    } else {
                        format.contains(sign)
                    }
                };
                Value::Str(match (USUAL.iter().find(|(sign, _)| suits(sign)), pattern) {
                    (Some((_, text)), _) if turn.is_multiple_of(2) || pattern.is_none() => {
                        text.replace("ada", ["ada", "bob"][turn % 2])
                    }
                    (_, Some(pattern)) => self.matching(pattern),
                    _ if turn < 2 => ["tea", "milk"][turn]
                        .chars()
                        .cycle()
                        .take(within(3).min(LONGEST) as usize)
                        .collect(),
                    _ => SHAPES[turn % SHAPES.len()].into(),
                })
            }
        }
    }

    /// Any of its type.
    pub(super) fn any_value(&mut self, parameter: &Parameter) -> Value {
        let (schema, turn) = (&parameter.schema, self.rng.usize(..3));
        if self.one_in(3)
            || !schema.choices.is_empty()
            || (!schema.format.is_empty() && !self.one_in(4))
        {
            return self
                .rng
                .choice(&schema.choices)
                .cloned()
                .unwrap_or_else(|| self.usual_value(parameter, turn));
        }
        match kind_of(parameter, turn) {
            SchemaKind::Int => Value::int(self.int()),
            SchemaKind::Float => Value::float(self.float()),
            SchemaKind::Bool => Value::Bool(self.rng.bool()),
            SchemaKind::List if schema.parts.is_empty() => self.usual_value(parameter, turn),
            SchemaKind::List => Value::List(
                (0..self.rng.usize(..4)).map(|_| self.any_value(&schema.parts[0])).collect(),
            ),
            SchemaKind::Object => object(&schema.parts, |part| {
                (part.required || self.rng.bool()).then(|| self.any_value(part))
            }),
            SchemaKind::Text | SchemaKind::Any => {
                let drawn = schema
                    .pattern
                    .as_ref()
                    .filter(|_| !self.one_in(4))
                    .map(|pattern| self.matching(pattern));
                Value::Str(Reference::escape(&drawn.unwrap_or_else(|| self.text())))
            }
        }
    }

    pub(super) fn varied_value(&mut self, parameter: &Parameter, mut value: Value) -> Value {
        let number = text_of(&value).parse().ok().filter(|_| {
            parameter.place != Place::Json && parameter.schema.kind != SchemaKind::Text
        });
        match (&mut value, number) {
            _ if self.one_in(3) || !parameter.schema.choices.is_empty() => {
                return self.any_value(parameter);
            }
            (_, Some(number)) => return Value::int(self.vary_int(&number)),
            (Value::Str(text), _) if text.contains('$') => return self.any_value(parameter),
            (Value::Dict(pairs), _) if !pairs.is_empty() => {
                let at = self.rng.usize(..pairs.len());
                let part =
                    parameter.schema.parts.iter().find(|part| part.name == text_of(&pairs[at].0));
                pairs[at].1 =
                    self.varied_value(&part.cloned().unwrap_or_default(), pairs[at].1.clone());
            }
            (Value::List(items), _) if !items.is_empty() => {
                let at = self.rng.usize(..items.len());
                let item = self.varied_value(
                    &parameter.schema.parts.first().cloned().unwrap_or_default(),
                    items[at].clone(),
                );
                if self.rng.bool() { items.push(item) } else { items[at] = item }
            }
            (Value::Dict(_) | Value::List(_) | Value::None, _) => return self.any_value(parameter),
            (leaf, _) => self.vary_value(leaf, &Type::Any),
        }
        value
    }
}

/// The values at the ends of what a parameter takes, given one that it takes. Where its type is
/// declared, some are of another, which a lenient parser takes.
pub(super) fn edge_values(parameter: &Parameter, known: &Value) -> Vec<Value> {
    let Schema { choices, least, most, parts, .. } = &parameter.schema;
    let ends =
        [least.map(|it| [it - 1, it]), most.map(|it| [it, it + 1])].into_iter().flatten().flatten();
    let (kind, text) = (kind_of(parameter, 0), text_of(known));
    // The code may parse a number out of what it takes as a text.
    let is_number = parameter.is_guess && parameter.place == Place::Query;
    let kind = if is_number && text.parse::<i64>().is_ok() { SchemaKind::Int } else { kind };
    let texts = |all: &[&str]| Vec::from_iter(all.iter().copied().map(Value::str));
    let (mut values, others): (Vec<Value>, _) = match (kind, known) {
        _ if !choices.is_empty() => {
            (choices.iter().take(12).cloned().collect(), texts(&["unheard-of"]))
        }
        (_, Value::Dict(pairs)) => {
            let with = |at: usize, value| {
                Value::Dict(
                    [&pairs[..at], &[(pairs[at].0.clone(), value)], &pairs[at + 1..]].concat(),
                )
            };
            let inner = |at: usize| {
                parts
                    .iter()
                    .find(|part| part.name == text_of(&pairs[at].0))
                    .map(|part| edge_values(part, &pairs[at].1))
            };
            let changed = (0..pairs.len())
                .flat_map(|at| inner(at).into_iter().flatten().map(move |it| with(at, it)));
            (changed.take(40).chain([Value::Dict(Vec::new())]).collect(), Vec::new())
        }
        (_, Value::List(items)) => {
            let inner = parts
                .first()
                .zip(items.first())
                .into_iter()
                .flat_map(|(part, first)| edge_values(part, first));
            (
                inner
                    .map(|it| vec![it])
                    .chain([Vec::new(), [&items[..], items].concat()])
                    .map(Value::List)
                    .collect(),
                Vec::new(),
            )
        }
        (SchemaKind::Bool, _) | (_, Value::Bool(_)) => {
            ([true, false].map(Value::Bool).into(), vec![Value::int(1), Value::str("yes")])
        }
        (SchemaKind::Float, _) | (_, Value::Float(_)) => (
            ends.map(|it| it as f64).chain([0.0, -1.5, 2.675, 0.125]).map(Value::float).collect(),
            texts(&["2.5"]),
        ),
        (SchemaKind::Int, _) | (_, Value::Int(_)) => {
            let lenient = if parameter.place == Place::Json { "2" } else { "2.0" };
            (
                ends.chain([0, 1, 2, -1, 3_000_000_000]).map(Value::int).collect(),
                vec![Value::str(lenient), Value::float(2.0), Value::str("a")],
            )
        }
        _ if parameter.schema.format == "uuid" => {
            (texts(&[USUAL[0].1]), texts(&["a", &USUAL[0].1.replace('-', "")]))
        }
        _ if text.contains('$') => (texts(&["unheard-of", "0"]), Vec::new()),
        _ => {
            let letter = if parameter.place == Place::Header { 'a' } else { 'é' };
            let sized = |length: i64| {
                Value::Str(
                    std::iter::repeat_n(
                        letter,
                        (length as usize).saturating_sub(text.chars().count()),
                    )
                    .chain(text.chars())
                    .take(length as usize)
                    .collect(),
                )
            };
            let usual =
                texts(&["", &format!(" {text} "), &text.to_uppercase(), &format!("É%_'<{text}")]);
            (
                ends.filter(|it| (1..LONGEST).contains(it)).map(sized).chain(usual).collect(),
                vec![Value::int(1)],
            )
        }
    };
    let is_declared = !parameter.is_guess && parameter.schema.kind != SchemaKind::Any;
    values.extend(others.into_iter().filter(|_| is_declared));
    values.extend(
        (parameter.place == Place::Json && (is_declared || !parameter.required))
            .then_some(Value::None),
    );
    values
}
