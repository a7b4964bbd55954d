//! The traps that two differing numbers can show.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive, Zero};
use pyrity_corpora::Value;

use super::Trap;

pub(super) fn between(legacy: &Value, port: &Value, operands: &[&Value]) -> Option<Trap> {
    let exact = match (legacy, port) {
        (Value::Int(legacy), Value::Int(port)) => ints(legacy, port, operands),
        (Value::Float(legacy), Value::Float(port)) => floats(legacy.0, port.0, operands),
        (Value::Int(legacy), Value::Float(port)) => {
            (legacy.to_f64() == Some(port.0)).then_some(Trap::IntThroughFloat)
        }
        _ => None,
    };
    exact.or_else(|| {
        rounds_a_half(number(legacy)?, number(port)?, operands).then_some(Trap::HalfToEven)
    })
}

fn number(value: &Value) -> Option<f64> {
    match value {
        Value::Int(int) => int.to_f64(),
        Value::Float(float) => Some(float.0),
        _ => None,
    }
}

fn ints(legacy: &BigInt, port: &BigInt, operands: &[&Value]) -> Option<Trap> {
    let small = || small_ints(legacy.to_i64()?.into(), port.to_i64()?.into(), operands);
    let through_float = || legacy.to_f64().and_then(BigInt::from_f64).as_ref() == Some(port);
    at_the_edge(legacy, port)
        .or_else(small)
        .or_else(|| through_float().then_some(Trap::IntThroughFloat))
}

fn at_the_edge(legacy: &BigInt, port: &BigInt) -> Option<Trap> {
    let types: [(i128, i128); 4] = [
        (i32::MIN.into(), i32::MAX.into()),
        (0, u32::MAX.into()),
        (i64::MIN.into(), i64::MAX.into()),
        (0, u64::MAX.into()),
    ];
    let narrow = port.to_i128().filter(|&port| port != 0)?;
    types.into_iter().find_map(|(min, max)| {
        let (below, above) = (*legacy < BigInt::from(min), *legacy > BigInt::from(max));
        if (above && narrow == max) || (below && narrow == min) {
            return Some(Trap::Saturation);
        }
        let wrapped =
            (min..=max).contains(&narrow) && ((legacy - port) % (max - min + 1)).is_zero();
        wrapped.then_some(Trap::Wrapping)
    })
}

/// Divisors that a function is likely to hold as constants.
const DIVISORS: [i128; 12] = [2, 3, 4, 7, 10, 12, 24, 60, 100, 1000, 3600, 86_400];

fn small_ints(legacy: i128, port: i128, operands: &[&Value]) -> Option<Trap> {
    let ints = operands.iter().filter_map(|value| match value {
        Value::Int(int) => int.to_i64().map(i128::from),
        _ => None,
    });
    let dividends = || {
        let products = pairs(ints.clone()).map(|(a, b)| a * b);
        ints.clone().chain([ints.clone().sum()]).chain(products)
    };
    let divisors = || {
        ints.clone()
            .chain(DIVISORS)
            .chain([ints.clone().count() as i128])
            .filter(|&divisor| divisor != 0)
    };
    let opposed = |a: i128, b: i128| (a < 0) != (b < 0) && a % b != 0;
    if legacy + 1 == port && dividends().any(|a| divisors().any(|b| opposed(a, b) && a / b == port))
    {
        return Some(Trap::FloorDivision);
    }
    let modulus = legacy - port;
    if divisors().any(|b| b == modulus)
        && dividends().any(|a| opposed(a, modulus) && a % modulus == port)
    {
        return Some(Trap::RemainderSign);
    }
    let in_bytes = |value: &&Value| {
        let Value::Str(text) = value else { return false };
        let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
        usize::try_from(legacy)
            .ok()
            .and_then(|chars| offsets.nth(chars))
            .is_some_and(|offset| offset as i128 == port)
    };
    operands.iter().any(in_bytes).then_some(Trap::BytesForCharacters)
}

/// Each two of the first few operands, as in `amount * rate`.
fn pairs<T: Copy>(operands: impl Iterator<Item = T> + Clone) -> impl Iterator<Item = (T, T)> {
    let first = operands.take(4);
    first
        .clone()
        .enumerate()
        .flat_map(move |(at, a)| first.clone().skip(at + 1).map(move |b| (a, b)))
}

fn floats(legacy: f64, port: f64, operands: &[&Value]) -> Option<Trap> {
    let numbers = || operands.iter().filter_map(|value| number(value));
    let is_remainder = |a: f64, b: f64| {
        (a < 0.0) != (b < 0.0) && a % b == port && port + b == legacy && port != 0.0
    };
    if legacy == port {
        Some(Trap::NegativeZero)
    } else if legacy.is_nan() != port.is_nan() {
        let kept = if legacy.is_nan() { port } else { legacy };
        (numbers().any(f64::is_nan) && numbers().any(|number| number == kept)).then_some(Trap::Nan)
    } else if (port as f32).is_normal()
        && f64::from(legacy as f32) == port
        && (port.fract() != 0.0 || port.abs() >= 1e6)
    {
        Some(Trap::SinglePrecision)
    } else {
        numbers().any(|a| numbers().any(|b| is_remainder(a, b))).then_some(Trap::RemainderSign)
    }
}

/// Whether an argument, the quotient of two, or one as a percentage of another is a half that each
/// side took its own way.
fn rounds_a_half(legacy: f64, port: f64, operands: &[&Value]) -> bool {
    let numbers = || operands.iter().filter_map(|value| number(value));
    let quotients = numbers().flat_map(|a| numbers().map(move |b| a / b));
    legacy != port
        && numbers()
            .chain(quotients)
            .chain(pairs(numbers()).map(|(a, b)| a * b / 100.0))
            .any(|half| half.round_ties_even() == legacy && half.round() == port)
}
