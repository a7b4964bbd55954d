//! Constructors of the standard library's value classes, giving the text that Python would.

use jiff::civil::{Date, DateTime, Time};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};
use pyrity_corpora::{Moment, Scalar, Value};

use super::Arguments;
use super::operators::{integer, real};

pub fn construct(dotted: &str, given: &Arguments<Value>) -> Option<Value> {
    let mut words = dotted.rsplit('.');
    let (word, class) = (words.next()?, words.next());
    let (kind, text) = match (word, given.positional.as_slice()) {
        ("fromisoformat", [Value::Str(text)]) => from_iso(class?, text)?,
        ("date", _) => (Scalar::Date, date(given)?.to_string()),
        ("time", _) if dotted != "time.time" => (Scalar::Time, time(given, 0)?),
        ("datetime", _) => (Scalar::DateTime, format!("{}T{}", date(given)?, time(given, 3)?)),
        ("timezone", [Value::Scalar(Scalar::TimeDelta, micros)]) if given.keywords.is_empty() => {
            let micros =
                micros.parse::<i64>().ok().filter(|it| it % 1_000_000 == 0 && it.abs() < DAY);
            (Scalar::Offset, Moment::offset_text((micros? / 1_000_000) as i32))
        }
        ("ZoneInfo", [Value::Str(key)]) => (Scalar::Zone, key.clone()),
        ("timedelta", _) => return timedelta(given),
        ("Decimal", [Value::Int(number)]) => (Scalar::Decimal, number.to_string()),
        ("Decimal", [Value::Str(text)]) => (Scalar::Decimal, decimal(text)?),
        ("Fraction", parts) => (Scalar::Fraction, fraction(parts)?),
        ("complex", [Value::Str(text)]) if text.contains('j') => (Scalar::Complex, text.clone()),
        ("complex", [re, im]) => return Some(complex(real(re)?, real(im)?)),
        ("UUID", [Value::Str(text)]) => (Scalar::Uuid, uuid(text)?),
        ("Path" | "PosixPath" | "PurePath" | "PurePosixPath", parts) => {
            (Scalar::Path, path(parts)?)
        }
        _ => return None,
    };
    Some(Value::Scalar(kind, text))
}

fn part<T: TryFrom<i64>>(given: &Arguments<Value>, index: usize, name: &str) -> Option<T> {
    given.get(index, name).map_or(Some(0), |value| integer(value)?.to_i64())?.try_into().ok()
}

fn date(given: &Arguments<Value>) -> Option<Date> {
    let date = Date::new(part(given, 0, "year")?, part(given, 1, "month")?, part(given, 2, "day")?);
    date.ok().filter(|date| date.year() > 0)
}

fn time(given: &Arguments<Value>, first: usize) -> Option<String> {
    let nanoseconds = part::<i32>(given, first + 3, "microsecond")?.checked_mul(1000)?;
    let time = Time::new(
        part(given, first, "hour")?,
        part(given, first + 1, "minute")?,
        part(given, first + 2, "second")?,
        nanoseconds,
    );
    match given.get(first + 4, "tzinfo") {
        None | Some(Value::None) => Some(clock(time.ok()?)),
        _ if given.get(usize::MAX, "fold").is_some() => None,
        Some(Value::Scalar(Scalar::Offset, offset)) => Some(clock(time.ok()?) + offset),
        Some(Value::Scalar(Scalar::Zone, zone)) if first > 0 => {
            Some(Moment { local: &clock(time.ok()?), offset: "", zone }.to_string())
        }
        Some(_) => None,
    }
}

/// `moment.replace(tzinfo=…)`, or `moment.astimezone(…)` for a zone with a name.
pub fn in_zone(text: &str, method: &str, given: &Arguments<Value>) -> Option<Value> {
    let moment = Moment::of(text);
    let moved = match (method, &given.positional[..], &given.keywords[..]) {
        ("replace", [], [(name, Value::Scalar(kind, it))]) if name == "tzinfo" => match kind {
            Scalar::Offset => Moment { offset: it, zone: "", ..moment },
            Scalar::Zone => Moment { offset: "", zone: it, ..moment },
            _ => return None,
        },
        ("astimezone", [Value::Scalar(Scalar::Zone, zone)], []) if !moment.offset.is_empty() => {
            Moment { zone, ..moment }
        }
        _ => return None,
    };
    Some(Value::Scalar(Scalar::DateTime, moved.to_string()))
}

fn clock(time: Time) -> String {
    if time.subsec_nanosecond() == 0 { time.to_string() } else { format!("{time:.6}") }
}

fn from_iso(class: &str, text: &str) -> Option<(Scalar, String)> {
    let text = text.replace('Z', "+00:00");
    let has_offset = text.len() > 10
        && text
            .get(text.len() - 6..)
            .is_some_and(|end| end.starts_with(['+', '-']) && end.contains(':'));
    let (local, offset) = text.split_at(if has_offset { text.len() - 6 } else { text.len() });
    Some(match class {
        "date" => (Scalar::Date, text.parse::<Date>().ok()?.to_string()),
        "time" => (Scalar::Time, clock(local.parse().ok()?) + offset),
        "datetime" => {
            let moment: DateTime = local.parse().ok()?;
            (Scalar::DateTime, format!("{}T{}{offset}", moment.date(), clock(moment.time())))
        }
        _ => return None,
    })
}

const DAY: i64 = 86_400_000_000;

fn timedelta(given: &Arguments<Value>) -> Option<Value> {
    let units = [
        ("days", DAY),
        ("seconds", 1_000_000),
        ("microseconds", 1),
        ("milliseconds", 1000),
        ("minutes", 60_000_000),
        ("hours", DAY / 24),
        ("weeks", 7 * DAY),
    ];
    let micros = |(index, (name, unit)): (usize, (&str, i64))| match given.get(index, name) {
        None => Some(BigInt::ZERO),
        Some(Value::Int(count)) => Some(count * unit),
        Some(count) => (real(count)? * unit as f64).round_ties_even().to_i128().map(BigInt::from),
    };
    let is_known =
        given.keywords.iter().all(|(given, _)| units.iter().any(|(name, _)| name == given));
    duration(
        units
            .into_iter()
            .enumerate()
            .map(micros)
            .sum::<Option<BigInt>>()
            .filter(|_| is_known)?
            .to_i128()?,
    )
}

pub fn duration(micros: i128) -> Option<Value> {
    let days = micros.div_euclid(DAY.into());
    (days.abs() < 1_000_000_000).then(|| Value::Scalar(Scalar::TimeDelta, micros.to_string()))
}

/// The sign, the digits and the exponent of decimal text.
fn scientific(text: &str) -> Option<(&'static str, BigInt, i64)> {
    let text = text.trim().replace('_', "").to_lowercase();
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: BigInt =
        Some(format!("{whole}{fraction}")).filter(|digits| digits.len() < 20_000)?.parse().ok()?;
    let sign = if whole.starts_with('-') { "-" } else { "" };
    Some((sign, digits.abs(), i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64))
}

fn decimal(text: &str) -> Option<String> {
    let unsigned = text.trim_start_matches(['+', '-']);
    let special = [("inf", "Infinity"), ("infinity", "Infinity"), ("nan", "NaN"), ("snan", "sNaN")];
    if let Some((_, name)) =
        special.iter().find(|(spelling, _)| unsigned.eq_ignore_ascii_case(spelling))
    {
        return Some(format!("{}{name}", if text.starts_with('-') { "-" } else { "" }));
    }
    let (sign, digits, exponent) = scientific(text)?;
    let digits = digits.to_string();
    let point = digits.len() as i64 + exponent;
    let with_point = |place: usize| match digits.split_at(place) {
        (whole, "") => whole.to_owned(),
        (whole, fraction) => format!("{whole}.{fraction}"),
    };
    Some(match point {
        _ if exponent > 0 || point <= -6 => format!("{sign}{}E{:+}", with_point(1), point - 1),
        ..=0 => format!("{sign}0.{}{digits}", "0".repeat(-point as usize)),
        _ => format!("{sign}{}", with_point(point as usize)),
    })
}

fn fraction(parts: &[Value]) -> Option<String> {
    let (top, bottom): (BigInt, BigInt) = match parts {
        [Value::Str(text)] => match text.trim().split_once('/') {
            Some((top, bottom)) => (top.parse().ok()?, bottom.parse().ok()?),
            None => {
                let (sign, digits, exponent) =
                    scientific(text).filter(|parts| parts.2.abs() < 1000)?;
                let power = |exponent: i64| BigInt::from(10).pow(exponent.max(0) as u32);
                (
                    (if sign.is_empty() { digits } else { -digits }) * power(exponent),
                    power(-exponent),
                )
            }
        },
        [whole] => (integer(whole)?, 1.into()),
        [top, bottom] => (integer(top)?, integer(bottom)?),
        _ => return None,
    };
    let divisor = Some(top.gcd(&bottom) * bottom.signum()).filter(|divisor| !divisor.is_zero())?;
    Some(format!("{}/{}", top / &divisor, bottom / &divisor))
}

pub use pyrity_corpora::complex::value as complex;

/// The size of a complex number that has no real part.
pub fn imaginary(value: &Value) -> Option<f64> {
    match value {
        Value::Scalar(Scalar::Complex, text) => text.strip_suffix('j')?.parse().ok(),
        _ => None,
    }
}

fn uuid(text: &str) -> Option<String> {
    let digits = text.trim_start_matches("urn:uuid:").replace(['-', '{', '}'], "").to_lowercase();
    let is_valid = digits.len() == 32 && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_valid.then(|| [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-"))
}

fn path(parts: &[Value]) -> Option<String> {
    let (mut root, mut names) = ("", Vec::new());
    for part in parts {
        let (Value::Str(text) | Value::Scalar(Scalar::Path, text)) = part else { return None };
        match text.len() - text.trim_start_matches('/').len() {
            0 => {}
            slashes => (root, names) = (if slashes == 2 { "//" } else { "/" }, Vec::new()),
        }
        names.extend(text.split('/').filter(|name| !matches!(*name, "" | ".")));
    }
    let joined = format!("{root}{}", names.join("/"));
    Some(if joined.is_empty() { ".".to_owned() } else { joined })
}
