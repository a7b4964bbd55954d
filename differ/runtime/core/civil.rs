//! Dates, times and durations between their stored text and numbers.

use super::{Refusal, Value};

pub type Date = (i32, u32, u32);
/// Hour, minute, second and nanosecond.
pub type Time = (u32, u32, u32, u32);
/// With the offset in seconds, if it is aware.
pub type DateTime = (Date, Time, Option<i32>);

/// The text of a scalar of this kind.
pub fn text<'v>(value: &'v Value, kind: &str) -> Option<&'v str> {
    match value {
        Value::Scalar(its_kind, text) if its_kind == kind => Some(text),
        _ => None,
    }
}

fn parse_date(text: &str) -> Option<Date> {
    let mut parts = text.split('-');
    Some((parts.next()?.parse().ok()?, parts.next()?.parse().ok()?, parts.next()?.parse().ok()?))
}

fn parse_time(text: &str) -> Option<Time> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let mut parts = whole.split(':').map(str::parse);
    let nanos = format!("{fraction:0<9}").parse().ok()?;
    Some((parts.next()?.ok()?, parts.next()?.ok()?, parts.next().unwrap_or(Ok(0)).ok()?, nanos))
}

pub fn date(value: &Value) -> Option<Date> {
    parse_date(text(value, "date")?)
}

/// In seconds, from `+01:00`.
fn parse_offset(text: &str) -> Option<i32> {
    let (sign, size) = text.split_at_checked(1)?;
    let (hours, minutes, seconds, 0) = parse_time(size)? else { return None };
    let size = (hours * 3600 + minutes * 60 + seconds) as i32;
    Some(if sign == "-" { -size } else { size })
}

/// Of a `timezone`, or of the zone UTC.
pub fn offset(value: &Value) -> Option<i32> {
    if text(value, "zone").is_some_and(is_utc) {
        Some(0)
    } else {
        parse_offset(text(value, "offset")?)
    }
}

fn is_utc(zone: &str) -> bool {
    matches!(zone, "UTC" | "Etc/UTC")
}

/// The name of the zone that a value is, or is in. An offset of zero is UTC.
pub fn zone(value: &Value) -> Option<&str> {
    let of_moment = || text(value, "datetime")?.strip_suffix(']')?.split_once('[').map(|it| it.1);
    let is_zero = || offset(value).or_else(|| datetime(value)?.2) == Some(0);
    text(value, "zone").or_else(of_moment).or_else(|| is_zero().then_some("UTC"))
}

/// Where the port has no crate of zones, chrono's have no names.
pub fn zone_name(_: &dyn std::any::Any) -> Option<&'static str> {
    None
}

/// Why a type for some moments does not take a value.
pub fn refusal<T>(value: &Value, wants: Awareness) -> Refusal {
    let has_name = matches!(value, Value::Scalar(_, text) if text.ends_with(']'));
    let cause = match (datetime(value), wants) {
        (None, _) if !has_name => return Refusal::kind::<T>(value),
        (None, Awareness::Naive) | (Some((.., Some(_))), Awareness::Naive) => "an aware datetime",
        (None, Awareness::Offset | Awareness::Utc) => "a named zone",
        (Some((.., None)), Awareness::Offset | Awareness::Utc | Awareness::Zone) => {
            "a naive datetime"
        }
        (Some((.., Some(offset))), Awareness::Utc) if offset != 0 => "an offset other than zero",
        (Some((.., Some(offset))), Awareness::Zone) if offset != 0 => "an offset without a zone",
        _ => return Refusal::value::<T>(),
    };
    Refusal::because::<T>(&format!("cannot take {cause}"))
}

/// What a type for moments needs to know of their place.
#[derive(Clone, Copy)]
pub enum Awareness {
    Naive,
    Offset,
    Utc,
    Zone,
}

pub fn time(value: &Value) -> Option<Time> {
    parse_time(text(value, "time")?)
}

/// Never one in a named zone but UTC, as the zone would be lost.
pub fn datetime(value: &Value) -> Option<DateTime> {
    let (date, time, offset) = in_any_zone(value)?;
    match text(value, "datetime")?.split_once('[') {
        None => Some((date, time, offset)),
        Some((_, zone)) => {
            let is_zero = is_utc(zone.trim_end_matches(']')) && offset.unwrap_or(0) == 0;
            is_zero.then_some((date, time, Some(0)))
        }
    }
}

/// Without its [`zone`].
pub fn in_any_zone(value: &Value) -> Option<DateTime> {
    let (date, rest) = text(value, "datetime")?.split('[').next()?.split_once('T')?;
    let (time, offset) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let offset = if offset.is_empty() { None } else { Some(parse_offset(offset)?) };
    Some((parse_date(date)?, parse_time(time)?, offset))
}

/// A `timedelta` as whole seconds, rounded down, and the nanoseconds beyond them.
pub fn duration(value: &Value) -> Option<(i64, u32)> {
    let micros: i128 = text(value, "timedelta")?.parse().ok()?;
    Some((
        micros.div_euclid(1_000_000).try_into().ok()?,
        micros.rem_euclid(1_000_000) as u32 * 1000,
    ))
}

fn date_text((year, month, day): Date) -> String {
    format!("{year:04}-{month:02}-{day:02}")
}

fn time_text((hour, minute, second, nanos): Time) -> String {
    let whole = format!("{hour:02}:{minute:02}:{second:02}");
    match (nanos, nanos % 1000) {
        (0, _) => whole,
        (_, 0) => format!("{whole}.{:06}", nanos / 1000),
        _ => format!("{whole}.{nanos:09}"),
    }
}

pub fn from_date(date: Date) -> Value {
    Value::scalar("date", date_text(date))
}

pub fn from_time(time: Time) -> Value {
    Value::scalar("time", time_text(time))
}

fn offset_text(offset: i32) -> String {
    let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
    let text = time_text((size / 3600, size / 60 % 60, size % 60, 0));
    format!("{sign}{}", text.strip_suffix(":00").unwrap_or(&text))
}

pub fn from_offset(offset: i32) -> Value {
    Value::scalar("offset", offset_text(offset))
}

pub fn from_datetime(moment: DateTime) -> Value {
    from_zoned(moment, None)
}

pub fn from_zoned((date, time, offset): DateTime, zone: Option<&str>) -> Value {
    let offset = offset.map(offset_text).unwrap_or_default();
    let zone = zone.map(|name| format!("[{name}]")).unwrap_or_default();
    Value::scalar("datetime", format!("{}T{}{offset}{zone}", date_text(date), time_text(time)))
}

pub fn from_nanos(nanos: i128) -> Value {
    let (sign, size) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    match size % 1000 {
        0 => Value::scalar("timedelta", nanos / 1000),
        rest => Value::scalar("timedelta", format!("{sign}{}.{rest:03}", size / 1000)),
    }
}
