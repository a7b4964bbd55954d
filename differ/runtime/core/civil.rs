//! Dates, times and durations between their stored text and numbers.

use super::Value;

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

pub fn time(value: &Value) -> Option<Time> {
    parse_time(text(value, "time")?)
}

pub fn datetime(value: &Value) -> Option<DateTime> {
    let (date, rest) = text(value, "datetime")?.split_once('T')?;
    let (time, offset) = rest.split_at(rest.find(['+', '-']).unwrap_or(rest.len()));
    let offset = match offset.split_at_checked(1) {
        None => None,
        Some((sign, size)) => {
            let (hours, minutes, seconds, 0) = parse_time(size)? else { return None };
            let size = (hours * 3600 + minutes * 60 + seconds) as i32;
            Some(if sign == "-" { -size } else { size })
        }
    };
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

pub fn from_datetime((date, time, offset): DateTime) -> Value {
    let offset = offset.map_or_else(String::new, |offset| {
        let (sign, size) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        let text = time_text((size / 3600, size / 60 % 60, size % 60, 0));
        format!("{sign}{}", text.strip_suffix(":00").unwrap_or(&text))
    });
    Value::scalar("datetime", format!("{}T{}{offset}", date_text(date), time_text(time)))
}

pub fn from_nanos(nanos: i128) -> Value {
    let (sign, size) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    match size % 1000 {
        0 => Value::scalar("timedelta", nanos / 1000),
        rest => Value::scalar("timedelta", format!("{sign}{}.{rest:03}", size / 1000)),
    }
}
