//! What kinds of values a call took and gave.
//!
//! Code that hands its work to `int()` or `str.strip()` has no branches to cover, yet a port can differ
//! on each kind of input. So a kind on which the Python has not yet returned counts as something new.

use std::hash::BuildHasher;

use num_bigint::Sign;
use pyrity_corpora::service::Request;
use pyrity_corpora::{Api, Call, End, Input, Outcome, Value};
use rustc_hash::FxBuildHasher;

/// Calls `note` with a key for each kind of argument on which a call returned, and each kind of result.
pub fn each_shape(input: &Input, outcomes: &[Outcome], mut note: impl FnMut(u64)) {
    for (call, outcome) in input.calls.iter().zip(outcomes) {
        let result = match &outcome.end {
            End::Returned(result) => result,
            End::Exited(0) => &outcome.effects.stdout,
            End::Replied(..400) => outcome.effects.world.get("body").unwrap_or(&Value::None),
            _ => continue,
        };
        let named = call.args.iter().map(|(name, value)| (name.as_str(), value));
        let in_world = input.world.values().into_iter().map(|value| (" world", value));
        for (name, value) in named.chain([("", result)]).chain(in_world) {
            let (place, mut kinds) = (FxBuildHasher.hash_one((&call.function, name)), kinds(value));
            while kinds != 0 {
                note(place.wrapping_add(kinds.trailing_zeros().into()));
                kinds &= kinds - 1;
            }
        }
    }
}

/// A name for each option, parameter, choice and leniency of a run or a request, with how it ended.
/// The parser is a library, so coverage shows none of them.
pub fn kinds_of_words(api: &Api, call: &Call, end: &End) -> Vec<String> {
    if let Some(request) =
        Request::of(&call.args).filter(|_| api.service_of(&call.function).is_some())
    {
        let route = api.route(&call.function);
        let given = route.into_iter().flat_map(|route| {
            route.parameters.iter().filter_map(|it| Some((it, route.get(&request, it)?)))
        });
        let given = given.map(|(it, value)| {
            format!(
                "{} {:?}",
                it.name,
                it.schema.choices.iter().position(|choice| *choice == value)
            )
        });
        let headers =
            request.headers.iter().map(|(name, value)| format!("{name} {}", value.is_some()));
        let whole = format!("{end:?} {}", api.is_canonical(call));
        return given
            .chain(headers)
            .chain([request.method.clone()])
            .map(|part| format!("{whole} {part}"))
            .collect();
    }
    let Some(line) = api.line_of(call) else { return Vec::new() };
    let uses = line.given().map(|given| {
        let choice = given.values.first().filter(|value| given.argument.choices.contains(value));
        format!("{} {} {choice:?}", given.argument.name, given.flag)
    });
    let whole = format!("{end:?} {} {:?}", line.has_mistake, line.leniencies);
    let is_telling = line.is_canonical() || *end == End::Refused;
    uses.filter(|_| is_telling)
        .chain([String::new()])
        .map(|part| format!("{whole} {part}"))
        .collect()
}

/// A bit for each kind in the value.
fn kinds(value: &Value) -> u64 {
    let bit = |base: u32, offset: u32| 1 << (base + offset);
    let by_size = |base: u32, size: u64, limits: &[u64]| {
        bit(base, limits.partition_point(|&limit| size > limit) as u32)
    };
    match value {
        Value::None => 1,
        Value::Bool(flag) => bit(1, u32::from(*flag)),
        Value::Int(number) => by_size(
            if number.sign() == Sign::Minus { 3 } else { 9 },
            number.bits(),
            &[0, 7, 16, 31, 53],
        ),
        Value::Float(number) => bit(15, float_kind(number.0)),
        Value::Str(text) => {
            text.chars().fold(by_size(23, text.len() as u64, &[0, 1, 20, 255]), |kinds, char| {
                kinds | bit(28, char_kind(char))
            })
        }
        Value::Bytes(bytes) => {
            by_size(23, bytes.len() as u64, &[0, 1, 20, 255]) | bit(44, u32::from(bytes.is_ascii()))
        }
        Value::Array(array) => {
            let shape = array.shape();
            let is_square = shape.windows(2).all(|pair| pair[0] == pair[1]);
            let of_form = bit(52, array.layout() as u32)
                | bit(55, shape.len().min(3) as u32)
                | bit(59, u32::from(is_square))
                | by_size(46, array.items().len() as u64, &[0, 1, 2, 20]);
            array.items().iter().take(16).fold(of_form, |all, item| all | kinds(item))
        }
        _ => {
            let children = value.children();
            let has_twins = children
                .iter()
                .take(8)
                .enumerate()
                .any(|(at, child)| children[..at].contains(child));
            let outer_kinds =
                by_size(46, children.len() as u64, &[0, 1, 2, 20]) | bit(51, u32::from(has_twins));
            children.into_iter().take(16).fold(outer_kinds, |all, child| all | kinds(child))
        }
    }
}

fn float_kind(number: f64) -> u32 {
    match number.abs() {
        size if !size.is_finite() => 0,
        0.0 => 1,
        ..1e-4 => 2,
        1e16.. => 3,
        _ if number < 0.0 => 4,
        size if size.fract() == 0.5 => 5,
        size => 6 + u32::from(size.fract() == 0.0),
    }
}

fn char_kind(char: char) -> u32 {
    match char {
        'a'..='z' => 0,
        'A'..='Z' => 1,
        '0'..='9' => 2,
        ' ' => 3,
        '\n' => 4,
        '\r' => 5,
        '_' => 6,
        '\x1c'..='\x1f' => 7,
        '!'..='~' => 8,
        '\u{300}'..='\u{36f}' => 9,
        _ if char.is_whitespace() => 10,
        _ if char.is_control() => 11,
        _ if char.is_numeric() => 12,
        _ if char.is_lowercase() || char.is_uppercase() => 13,
        _ => 14 + u32::from(char.len_utf8() == 4),
    }
}
