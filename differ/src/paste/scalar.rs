//! Values without parts as Rust expressions of exactly one type, which is `Debug` and `PartialEq`.

use num_bigint::BigInt;
use pyrity_corpora::{Scalar, Value};

use super::Shape;
use super::shape::INTEGERS;

/// The most digits that `rust_decimal` holds.
const DECIMAL_DIGITS: usize = 28;

/// Equal values of a type have the same expression, and others have not.
pub fn scalar(value: &Value, shape: &Shape) -> Option<String> {
    let (library, name, _) = shape.foreign()?;
    let parsed = |text: &str| format!("{text:?}.parse::<{shape}>().unwrap()");
    Some(match (library, name, value) {
        (_, _, Value::Member(member)) => scalar(member.value.as_ref()?, shape)?,
        ("std", "bool", Value::Bool(flag)) => flag.to_string(),
        (_, _, Value::Bool(flag)) => scalar(&Value::int(u8::from(*flag)), shape)?,
        ("std", _, Value::Int(number)) if INTEGERS.contains(&name) => fitting(number, name)?,
        ("std", "f32" | "f64", Value::Int(number)) => {
            scalar(&Value::float(number.to_string().parse().ok()?), shape)?
        }
        ("std", "f32" | "f64", Value::Float(number)) => match number.0 {
            nan if nan.is_nan() => format!("{name}::NAN"),
            f64::INFINITY => format!("{name}::INFINITY"),
            f64::NEG_INFINITY => format!("{name}::NEG_INFINITY"),
            large if name == "f32" && large.abs() > f32::MAX.into() => return None,
            finite => format!("{finite:?}"),
        },
        ("std", "char", Value::Str(text)) => format!("{:?}", text.parse::<char>().ok()?),
        ("std", "String", Value::Str(text)) => format!("{text:?}.to_string()"),
        ("std", "PathBuf", Value::Str(text) | Value::Scalar(Scalar::Path, text)) => {
            format!("{shape}::from({text:?})")
        }
        ("num_bigint" | "num", "BigInt", Value::Int(number)) => parsed(&number.to_string()),
        ("rust_decimal" | "bigdecimal", _, Value::Int(number)) => {
            scalar(&Value::Scalar(Scalar::Decimal, number.to_string()), shape)?
        }
        (_, _, Value::Scalar(kind, text)) => match (kind, library, name) {
            (Scalar::TimeDelta, ..) => duration(text, shape)?,
            (Scalar::Decimal, "rust_decimal", "Decimal") | (Scalar::Decimal, "bigdecimal", _) => {
                let digits = text.trim_start_matches('-').replace('.', "");
                let is_plain = digits.bytes().all(|digit| digit.is_ascii_digit());
                let is_zero = digits.bytes().all(|digit| digit == b'0');
                (is_plain && digits.len() <= DECIMAL_DIGITS)
                    .then(|| parsed(if is_zero { "0" } else { without_zeros(text) }))?
            }
            (Scalar::Uuid, "uuid", "Uuid")
            | (Scalar::Date, "chrono", "NaiveDate")
            | (Scalar::Date, "jiff", "Date") => parsed(text),
            (Scalar::Time, "chrono", "NaiveTime")
            | (Scalar::Time, "jiff", "Time")
            | (Scalar::DateTime, "chrono", "NaiveDateTime")
            | (Scalar::DateTime, "jiff", "DateTime") => {
                let is_naive = !text.split_once(':')?.1.contains(['+', '-', '[']);
                is_naive.then(|| parsed(without_zeros(text)))?
            }
            _ => return None,
        },
        _ => return None,
    })
}

/// An aware `datetime` as an argument. Rust takes those of one instant for equal, and pyrity does not.
pub fn moment(value: &Value, shape: &Shape) -> Option<String> {
    let (Value::Scalar(Scalar::DateTime, text), ("chrono", "DateTime", [zone])) =
        (value, shape.foreign()?)
    else {
        return None;
    };
    let is_known = matches!(zone.foreign()?, ("chrono", "Utc" | "FixedOffset", _));
    let offset = text.split_once(':')?.1.split_once(['+', '-'])?.1;
    (is_known && offset.len() == "00:00".len())
        .then(|| format!("{text:?}.parse::<{shape}>().unwrap()"))
}

/// Without those that end a fraction.
fn without_zeros(text: &str) -> &str {
    if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }
}

/// In the largest unit that holds it exactly.
fn duration(micros: &str, shape: &Shape) -> Option<String> {
    let (whole, fraction) = micros.split_once('.').unwrap_or((micros, "000"));
    let nanos: i128 = format!("{whole}{fraction:0<3}").parse().ok()?;
    let short = ["from_secs", "from_micros", "from_nanos"];
    let (units, is_signed) = match shape.foreign()? {
        ("std", "Duration", _) => (short, false),
        ("jiff", "SignedDuration", _) => (short, true),
        ("chrono", "Duration" | "TimeDelta", _) | ("time", "Duration", _) => {
            (["seconds", "microseconds", "nanoseconds"], true)
        }
        _ => return None,
    };
    let mut units = units.into_iter().zip([1_000_000_000, 1000, 1]);
    let (unit, size) = units.find(|(_, size)| nanos % size == 0)?;
    let count = i64::try_from(nanos / size).ok().filter(|count| is_signed || *count >= 0)?;
    Some(format!("{shape}::{unit}({count})"))
}

/// The digits, unless rustc would refuse them for the type.
fn fitting(number: &BigInt, ty: &str) -> Option<String> {
    let bits: u32 = ty[1..].replace("size", "64").parse().ok()?;
    let range = match ty.starts_with('u') {
        true => BigInt::ZERO..BigInt::from(1) << bits,
        false => BigInt::from(-1) << (bits - 1)..BigInt::from(1) << (bits - 1),
    };
    range.contains(number).then(|| number.to_string())
}
