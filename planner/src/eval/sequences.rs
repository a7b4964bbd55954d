//! Strings and containers: joining, repeating, indexing and looping.

use std::collections::HashMap;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use pyrity_corpora::Value;

use super::operators::integer;
use super::{Arguments, Evaluated, MAX_TURNS};

/// How many items a made value may have; 16 bytes of text count as one.
pub const MAX_SIZE: u64 = 1 << 17;

pub fn text(value: Value) -> Option<String> {
    match value {
        Value::Str(text) => Some(text),
        _ => None,
    }
}

/// How many items a value has, and how deeply they nest.
pub fn measure(value: &Value) -> (u64, usize) {
    match value {
        Value::Str(text) => (1 + text.len() as u64 / 16, 0),
        Value::Bytes(bytes) => (1 + bytes.len() as u64 / 16, 0),
        Value::Int(number) => (1 + number.bits() / 16, 0),
        _ => value
            .children()
            .into_iter()
            .map(measure)
            .fold((1, 0), |(size, depth), inner| (size + inner.0, depth.max(inner.1 + 1))),
    }
}

/// A plain value if all the items are.
pub fn gather(items: Vec<Evaluated<'_>>, make: fn(Vec<Value>) -> Value) -> Evaluated<'_> {
    if items.iter().any(|item| !matches!(item, Evaluated::Value(_))) {
        return Evaluated::Items(items, make);
    }
    let values = items.into_iter().filter_map(|item| match item {
        Evaluated::Value(value) => Some(value),
        _ => None,
    });
    Evaluated::Value(make(values.collect()))
}

pub fn values(value: Value) -> Option<Vec<Value>> {
    Some(match value {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::Iter(items) => items,
        Value::Dict(pairs) => pairs.into_iter().map(|(key, _)| key).collect(),
        Value::Str(text) => text.chars().map(Value::str).collect(),
        Value::Bytes(bytes) => bytes.into_iter().map(Value::int).collect(),
        _ => return None,
    })
}

pub fn items(thing: Evaluated<'_>) -> Option<Vec<Evaluated<'_>>> {
    match thing {
        Evaluated::Items(items, _) => Some(items),
        Evaluated::Value(value) => Some(values(value)?.into_iter().map(Evaluated::Value).collect()),
        _ => None,
    }
}

/// The pairs of a dict, or of a sequence of pairs.
pub fn pairs(value: Value) -> Option<Vec<(Value, Value)>> {
    let pair = |item| <[Value; 2]>::try_from(values(item)?).ok().map(Into::into);
    match value {
        Value::Dict(pairs) => Some(pairs),
        _ => values(value)?.into_iter().map(pair).collect(),
    }
}

/// A repeated key keeps its first place and its last value.
pub fn dict(pairs: Vec<(Value, Value)>) -> Value {
    let mut places = HashMap::new();
    let mut unique: Vec<(Value, Value)> = Vec::new();
    for (key, value) in pairs {
        match *places.entry(key.clone()).or_insert(unique.len()) {
            place if place < unique.len() => unique[place].1 = value,
            _ => unique.push((key, value)),
        }
    }
    Value::Dict(unique)
}

pub fn concatenate(left: Value, right: Value) -> Option<Value> {
    Some(match (left, right) {
        (left, right) if measure(&left).0 + measure(&right).0 > MAX_SIZE => return None,
        (Value::Str(left), Value::Str(right)) => Value::Str(left + &right),
        (Value::Bytes(left), Value::Bytes(right)) => Value::Bytes([left, right].concat()),
        (Value::List(left), Value::List(right)) => Value::List([left, right].concat()),
        (Value::Tuple(left), Value::Tuple(right)) => Value::Tuple([left, right].concat()),
        _ => return None,
    })
}

pub fn repeat(value: Value, times: BigInt) -> Option<Value> {
    let times = times.max(BigInt::ZERO).to_usize()?;
    let fits = |size: u64, limit: u64| size.max(1).saturating_mul(times as u64) <= limit;
    let repeated = |items: &[Value]| std::iter::repeat_n(items, times).flatten().cloned().collect();
    match &value {
        Value::Str(text) if fits(text.len() as u64, 16 * MAX_SIZE) => {
            Some(Value::Str(text.repeat(times)))
        }
        Value::Bytes(bytes) if fits(bytes.len() as u64, 16 * MAX_SIZE) => {
            Some(Value::Bytes(bytes.repeat(times)))
        }
        Value::List(items) if fits(measure(&value).0 - 1, MAX_SIZE) => {
            Some(Value::List(repeated(items)))
        }
        Value::Tuple(items) if fits(measure(&value).0 - 1, MAX_SIZE) => {
            Some(Value::Tuple(repeated(items)))
        }
        _ => None,
    }
}

pub fn item<'a>(object: Evaluated<'a>, key: &Value) -> Option<Evaluated<'a>> {
    if let Evaluated::Value(Value::Dict(pairs)) = object {
        return pairs
            .into_iter()
            .find(|(known, _)| known == key)
            .map(|(_, value)| Evaluated::Value(value));
    }
    let items = items(object)?;
    let index = integer(key)?.to_isize()?;
    let place = if index < 0 { items.len().checked_add_signed(index)? } else { index as usize };
    items.into_iter().nth(place)
}

/// Slices that go forward, and `[::-1]`.
pub fn slice(value: Value, bounds: &[Value]) -> Option<Value> {
    let mut items = values(value.clone())?;
    let length = items.len() as i64;
    let place = |bound: &Value, absent: i64| {
        let index = if *bound == Value::None { absent } else { integer(bound)?.to_i64()? };
        Some((if index < 0 { index + length } else { index }).clamp(0, length) as usize)
    };
    match bounds {
        [Value::None, Value::None, step] if *step == Value::int(-1) => items.reverse(),
        [start, stop, Value::None] => {
            items = items.get(place(start, 0)?..place(stop, length)?).unwrap_or_default().to_vec()
        }
        _ => return None,
    }
    match value {
        Value::List(_) => Some(Value::List(items)),
        Value::Tuple(_) => Some(Value::Tuple(items)),
        Value::Str(_) => items.into_iter().map(text).collect::<Option<String>>().map(Value::Str),
        _ => None,
    }
}

/// The functions that tests make their tables with, which need not know the items.
pub fn rearranged<'a>(word: &str, given: &Arguments<Evaluated<'a>>) -> Option<Evaluated<'a>> {
    let lists = || given.positional.iter().cloned().map(items).collect::<Option<Vec<_>>>();
    let first = || lists()?.into_iter().next();
    let rows: Vec<Vec<Evaluated<'a>>> = match word {
        "param" => return Some(Evaluated::Row(given.positional.clone())),
        _ if !given.keywords.is_empty() => return None,
        "list" | "chain" => return Some(gather(lists()?.concat(), Value::List)),
        "tuple" => return Some(gather(lists()?.concat(), Value::Tuple)),
        "reversed" => return Some(gather(first()?.into_iter().rev().collect(), Value::List)),
        "enumerate" => first()?
            .into_iter()
            .zip(0..)
            .map(|(item, index)| vec![Evaluated::Value(Value::int(index)), item])
            .collect(),
        "zip" => {
            let lists = lists()?;
            (0..lists.iter().map(Vec::len).min()?)
                .map(|index| lists.iter().map(|list| list[index].clone()).collect())
                .collect()
        }
        "product" => lists()?.iter().fold(vec![Vec::new()], |rows, list| {
            let longer = rows.iter().flat_map(|row| {
                list.iter().map(move |item| [row.as_slice(), std::slice::from_ref(item)].concat())
            });
            longer.take(MAX_TURNS).collect()
        }),
        _ => return None,
    };
    Some(gather(rows.into_iter().map(|row| gather(row, Value::Tuple)).collect(), Value::List))
}
