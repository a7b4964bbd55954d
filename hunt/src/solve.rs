//! Turns the operands of a comparison into inputs that make it come out the other way.

use num_bigint::BigInt;
use num_traits::{ToPrimitive, Zero};
use pyrity_corpora::service::Request;
use pyrity_corpora::{Input, Value};

use crate::leaves::parts;

const PACKED_LEAST: u64 = 1 << 16;
const PACKED_END: u64 = 1 << 48;
const MOST_PARTS: usize = 24;
const LONGEST: usize = 1200;
const LONGEST_TEXT: usize = 1 << 16;
/// Random changes reach any shorter limit on a part of a text.
const SHORTEST_LIMIT: usize = 12;

/// Changes by which the part of `input` that seems to have become one operand becomes the other. Each is
/// the index of that part, and its new value.
pub fn solutions(input: &Input, operands: &[(Value, Value)]) -> Vec<(usize, Value)> {
    let mut solutions = Vec::new();
    let parts = parts(input);
    // The requests before the last were solved when each was the last.
    let has_requests = input.calls.last().is_some_and(|it| Request::of(&it.args).is_some());
    let first = if has_requests { parts.len().saturating_sub(MOST_PARTS) } else { 0 };
    for (index, part) in parts.into_iter().enumerate().skip(first).take(MOST_PARTS) {
        let both_ways = operands.iter().flat_map(|(left, right)| [(left, right), (right, left)]);
        let mut values: Vec<Value> =
            both_ways.flat_map(|(seen, wanted)| replacements(part, seen, wanted)).collect();
        values.sort();
        values.dedup();
        solutions
            .extend(values.into_iter().filter(|value| value != part).map(|value| (index, value)));
    }
    solutions
}

fn replacements(part: &Value, seen: &Value, wanted: &Value) -> Vec<Value> {
    match (part, seen, wanted) {
        (Value::Int(number), Value::Int(seen), Value::Int(wanted)) => {
            ints(number, seen, wanted).into_iter().map(Value::Int).collect()
        }
        (Value::Float(number), _, _) => match (as_float(seen), as_float(wanted)) {
            (Some(seen), Some(wanted)) => {
                let aim = if number.0 == seen { wanted } else { number.0 * wanted / seen };
                [aim, aim.next_up(), aim.next_down(), number.0 + wanted - seen]
                    .map(Value::float)
                    .into()
            }
            _ => Vec::new(),
        },
        (Value::Str(text), Value::Str(seen), Value::Str(wanted)) => {
            texts(text, seen, wanted).into_iter().map(Value::Str).collect()
        }
        (Value::Str(text), Value::Int(seen), Value::Int(wanted)) => {
            numbers_in_text(text, seen, wanted).into_iter().map(Value::Str).collect()
        }
        (Value::Bytes(bytes), Value::Bytes(seen), Value::Bytes(wanted)) => {
            let at =
                bytes.windows(seen.len().max(1)).position(|window| window == seen).unwrap_or(0);
            let rest = bytes.get(at + seen.len()..).unwrap_or_default();
            [[&bytes[..at], wanted, rest].concat(), [wanted, &bytes[..]].concat()]
                .map(Value::Bytes)
                .into()
        }
        (Value::Bytes(bytes), Value::Int(seen), Value::Int(wanted)) => {
            let mut variants = resized(bytes, seen, wanted);
            variants.extend(
                seen.to_u8()
                    .zip(wanted.to_u8())
                    .and_then(|(seen, wanted)| swapped(bytes, &seen, wanted)),
            );
            variants.into_iter().map(Value::Bytes).collect()
        }
        (Value::List(items), Value::Int(seen), Value::Int(wanted)) => {
            resized(items, seen, wanted).into_iter().map(Value::List).collect()
        }
        (Value::Scalar(kind, _), _, Value::Scalar(other, _)) if part == seen && kind == other => {
            vec![wanted.clone()]
        }
        _ => Vec::new(),
    }
}

fn as_float(value: &Value) -> Option<f64> {
    match value {
        Value::Float(number) => Some(number.0),
        Value::Int(number) => number.to_f64(),
        _ => None,
    }
}

/// The operand may be the number itself, the number plus something, or a multiple of it; the other
/// may be a bound or a divisor.
fn ints(number: &BigInt, seen: &BigInt, wanted: &BigInt) -> Vec<BigInt> {
    if number == seen {
        return vec![wanted - 1, wanted.clone(), wanted + 1, wanted * 2];
    }
    let mut guesses = vec![number + wanted - seen];
    if !seen.is_zero() && !number.is_zero() && (seen % number).is_zero() {
        guesses.push(number * wanted / seen);
    }
    // Or it comes from one byte of a large number, as of an address or a colour.
    if let (Some(number @ PACKED_LEAST..PACKED_END), Some(seen), Some(wanted)) =
        (number.to_u64(), seen.to_u8(), wanted.to_u8())
    {
        for shift in (0..=number.ilog2()).step_by(8) {
            let equal = ((number >> shift) as u8).wrapping_add(wanted.wrapping_sub(seen));
            let with =
                |byte: u8| BigInt::from(number & !(0xff << shift) | u64::from(byte) << shift);
            guesses.extend([equal, equal.wrapping_sub(1)].map(with));
        }
    }
    guesses
}

fn texts(text: &str, seen: &str, wanted: &str) -> Vec<String> {
    if text == seen || seen.eq_ignore_ascii_case(text.trim()) {
        let rest: String = text.chars().skip(wanted.chars().count()).collect();
        return vec![
            wanted.to_owned(),
            format!("{wanted}{rest}"),
            format!("{wanted}{text}"),
            format!("{text}{wanted}"),
        ];
    }
    // Lower-casing ASCII keeps every offset, and the code may have changed the case on the way.
    let found =
        text.to_ascii_lowercase().find(&seen.to_ascii_lowercase()).filter(|_| !seen.is_empty());
    found
        .map(|at| format!("{}{wanted}{}", &text[..at], &text[at + seen.len()..]))
        .into_iter()
        .collect()
}

/// The operand may be the length of the text or of a part, one of its characters, or a number written in it.
fn numbers_in_text(text: &str, seen: &BigInt, wanted: &BigInt) -> Vec<String> {
    let chars: Vec<char> = text.chars().collect();
    let as_char = |number: &BigInt| number.to_u32().and_then(char::from_u32);
    let mut variants = stretched(&chars, seen, wanted);
    variants.extend(resized(&chars, seen, wanted));
    variants.extend(
        as_char(seen)
            .zip(as_char(wanted))
            .and_then(|(seen, wanted)| swapped(&chars, &seen, wanted)),
    );
    let mut variants: Vec<String> = variants.into_iter().map(String::from_iter).collect();
    let mut offset = 0;
    for run in text.split_inclusive(|char: char| !char.is_ascii_digit()) {
        let digits = run.trim_end_matches(|char: char| !char.is_ascii_digit());
        if digits.parse().ok().as_ref() == Some(seen) {
            let (before, after, width) =
                (&text[..offset], &text[offset + digits.len()..], digits.len().min(LONGEST));
            variants.extend(
                [wanted - 1, wanted.clone(), wanted + 1]
                    .map(|number: BigInt| format!("{before}{number:0width$}{after}")),
            );
        }
        offset += run.len();
    }
    variants
}

/// A word, a line or all of the text is as long as `seen`. It grows to `wanted`, and one past that.
fn stretched(chars: &[char], seen: &BigInt, wanted: &BigInt) -> Vec<Vec<char>> {
    let Some((seen @ 1.., wanted @ SHORTEST_LIMIT..=LONGEST_TEXT)) =
        seen.to_usize().zip(wanted.to_usize())
    else {
        return Vec::new();
    };
    let is_border = |at: usize| {
        at == 0
            || at == chars.len()
            || !(chars[at - 1].is_alphanumeric() && chars[at].is_alphanumeric())
    };
    let ends = (seen..=chars.len())
        .filter(|&end| wanted >= seen && is_border(end - seen) && is_border(end));
    let fillers = ends.filter_map(|end| (end - seen..end).rfind(|&at| chars[at].is_alphanumeric()));
    let longer = |at: usize| {
        [wanted, wanted + 1]
            .map(|length| [&chars[..at], &vec![chars[at]; length - seen], &chars[at..]].concat())
    };
    fillers.take(3).flat_map(longer).collect()
}

fn resized<T: Clone>(items: &[T], seen: &BigInt, wanted: &BigInt) -> Vec<Vec<T>> {
    match wanted.to_usize() {
        Some(length @ ..=LONGEST) if seen.to_usize() == Some(items.len()) => [length, length + 1]
            .map(|length| items.iter().cycle().take(length).cloned().collect())
            .into(),
        _ => Vec::new(),
    }
}

fn swapped<T: Clone + PartialEq>(items: &[T], seen: &T, wanted: T) -> Option<Vec<T>> {
    let at = items.iter().position(|item| item == seen)?;
    let mut items = items.to_vec();
    items[at] = wanted;
    Some(items)
}
