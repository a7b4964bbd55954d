//! The built-in functions, methods and constants whose results count as literals.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};
use pyrity_corpora::{Float, Value};

use super::Arguments;
use super::operators::{binary, integer, real};
use super::sequences::{self, MAX_SIZE, measure, text, values};

pub fn constant(dotted: &str) -> Option<Value> {
    if let Some(name @ ("inf" | "nan" | "pi" | "e")) = super::numpy_name(dotted) {
        return constant(&format!("math.{name}"));
    }
    Some(match dotted {
        "math.inf" | "inf" => Value::float(f64::INFINITY),
        "math.nan" | "nan" => Value::float(f64::NAN),
        "math.pi" => Value::float(std::f64::consts::PI),
        "math.e" => Value::float(std::f64::consts::E),
        "math.tau" => Value::float(std::f64::consts::TAU),
        "datetime.timezone.utc" | "timezone.utc" | "datetime.UTC" => {
            Value::Scalar(pyrity_corpora::Scalar::Offset, pyrity_corpora::Moment::UTC.into())
        }
        "sys.maxsize" => Value::int(i64::MAX),
        "sys.float_info.max" => Value::float(f64::MAX),
        "sys.float_info.min" => Value::float(f64::MIN_POSITIVE),
        "sys.float_info.epsilon" => Value::float(f64::EPSILON),
        "string.digits" => Value::Str(('0'..='9').collect()),
        "string.ascii_lowercase" => Value::Str(('a'..='z').collect()),
        "string.ascii_uppercase" => Value::Str(('A'..='Z').collect()),
        "string.ascii_letters" => Value::Str(('a'..='z').chain('A'..='Z').collect()),
        _ => return None,
    })
}

/// What `str` gives, where that is plain.
pub fn to_text(value: Value) -> Option<String> {
    match value {
        Value::Str(text) => Some(text),
        Value::None | Value::Bool(_) | Value::Int(_) => Some(value.to_string()),
        Value::Float(Float(number)) if number == 0.0 || (1e-4..1e16).contains(&number.abs()) => {
            Some(value.to_string())
        }
        _ => None,
    }
}

pub fn dict(given: Arguments<Value>) -> Option<Value> {
    let mut pairs =
        given.positional.into_iter().map(sequences::pairs).collect::<Option<Vec<_>>>()?.concat();
    pairs.extend(given.keywords.into_iter().map(|(name, value)| (Value::Str(name), value)));
    Some(sequences::dict(pairs))
}

pub fn function(word: &str, given: Vec<Value>) -> Option<Value> {
    let items = |value: &Value| values(value.clone());
    Some(match (word, given.as_slice()) {
        ("float", [Value::Str(text)]) => Value::float(text.trim().replace('_', "").parse().ok()?),
        ("float", [number]) => Value::float(real(number)?),
        ("int", [Value::Str(text)]) if text.len() < 4300 => Value::Int(text.trim().parse().ok()?),
        ("int", [Value::Float(Float(number))]) => Value::Int(BigInt::from_f64(number.trunc())?),
        ("int", [number]) => Value::Int(integer(number)?),
        ("pow", [base, exponent]) => binary(base.clone(), "**", exponent.clone())?,
        ("str", []) => Value::str(""),
        ("str", [value]) => Value::Str(to_text(value.clone())?),
        ("chr", [point]) => {
            let point = integer(point)?.to_u32().filter(|&point| point <= u32::from(char::MAX))?;
            char::from_u32(point).map_or(Value::Surrogates(vec![point]), Value::str)
        }
        ("len", [value]) => Value::int(items(value)?.len()),
        ("set" | "frozenset", []) => Value::Set(Vec::new()),
        ("set" | "frozenset", [value]) => Value::set(items(value)?),
        ("iter", [value]) => Value::Iter(items(value)?),
        ("dict", _) => dict(Arguments { positional: given, keywords: Vec::new() })?,
        ("bytes" | "bytearray", _) => bytes(&given)?,
        ("fromhex", [Value::Str(digits)]) => {
            let digits: Vec<_> = digits
                .chars()
                .filter(|char| *char != ' ')
                .map(|char| char.to_digit(16))
                .collect::<Option<_>>()?;
            Value::Bytes(
                digits
                    .chunks(2)
                    .map(|pair| Some((pair[0] * 16 + pair.get(1)?) as u8))
                    .collect::<Option<_>>()?,
            )
        }
        ("range", _) => range(&given)?,
        _ => return None,
    })
}

fn bytes(given: &[Value]) -> Option<Value> {
    match given {
        [] => Some(Value::Bytes(Vec::new())),
        [Value::Int(length)] => sequences::repeat(Value::Bytes(vec![0]), length.clone()),
        [Value::Str(text), Value::Str(encoding)] => encoded(text, encoding),
        [items] => values(items.clone())?
            .iter()
            .map(|byte| integer(byte)?.to_u8())
            .collect::<Option<_>>()
            .map(Value::Bytes),
        _ => None,
    }
}

fn encoded(text: &str, encoding: &str) -> Option<Value> {
    let is_utf8 = matches!(encoding.to_lowercase().as_str(), "utf-8" | "utf8")
        || (encoding == "ascii" && text.is_ascii());
    is_utf8.then(|| Value::Bytes(text.into()))
}

fn range(given: &[Value]) -> Option<Value> {
    let numbers: Vec<i128> = given
        .iter()
        .map(|value| integer(value)?.to_i64().map(i128::from))
        .collect::<Option<_>>()?;
    let (start, stop, step) = match numbers[..] {
        [stop] => (0, stop, 1),
        [start, stop] => (start, stop, 1),
        [start, stop, step] if step != 0 => (start, stop, step),
        _ => return None,
    };
    let length = (stop - start + step - step.signum()) / step;
    (length <= i128::from(MAX_SIZE))
        .then(|| Value::List((0..length).map(|index| Value::int(start + index * step)).collect()))
}

pub fn method(receiver: Value, name: &str, given: Arguments<Value>) -> Option<Value> {
    if let Value::Scalar(pyrity_corpora::Scalar::DateTime, text) = &receiver {
        return super::scalars::in_zone(text, name, &given);
    }
    let list = |parts: &mut dyn Iterator<Item = &str>| Value::List(parts.map(Value::str).collect());
    Some(match (receiver, name, given.positional.as_slice()) {
        _ if !given.keywords.is_empty() => return None,
        (Value::Dict(pairs), "items", []) => Value::List(
            pairs.into_iter().map(|(key, value)| Value::Tuple(vec![key, value])).collect(),
        ),
        (Value::Dict(pairs), "keys", []) => {
            Value::List(pairs.into_iter().map(|(key, _)| key).collect())
        }
        (Value::Dict(pairs), "values", []) => {
            Value::List(pairs.into_iter().map(|(_, value)| value).collect())
        }
        (container @ (Value::Dict(_) | Value::List(_) | Value::Set(_)), "copy", []) => container,
        (Value::Str(text), "split", []) => list(&mut text.split_whitespace()),
        (Value::Str(text), "split", [Value::Str(separator)]) if !separator.is_empty() => {
            list(&mut text.split(separator.as_str()))
        }
        (Value::Str(text), "splitlines", []) => list(&mut text.lines()),
        (Value::Str(text), "strip", []) => Value::str(text.trim()),
        (Value::Str(text), "lower", []) => Value::Str(text.to_lowercase()),
        (Value::Str(text), "upper", []) => Value::Str(text.to_uppercase()),
        (Value::Str(text), "encode", []) => Value::Bytes(text.into()),
        (Value::Str(text), "encode", [Value::Str(encoding)]) => encoded(&text, encoding)?,
        (Value::Str(separator), "join", [parts])
            if measure(parts).0 * separator.len() as u64 <= MAX_SIZE =>
        {
            Value::Str(
                values(parts.clone())?
                    .into_iter()
                    .map(text)
                    .collect::<Option<Vec<_>>>()?
                    .join(&separator),
            )
        }
        _ => return None,
    })
}
