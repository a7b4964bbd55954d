//! `date`, `time`, `datetime` and `timedelta` as jiff has them.

use crate::their_jiff::civil::{Date, DateTime, Time};
use crate::their_jiff::tz::{Offset, TimeZone};
use crate::their_jiff::{SignedDuration, Timestamp, Zoned};

use crate::rt::civil::Awareness;
use crate::rt::{civil, Refusal, Value};

fn date((year, month, day): civil::Date) -> Option<Date> {
    Date::new(year as i16, month as i8, day as i8).ok()
}

fn time((hour, minute, second, nanos): civil::Time) -> Option<Time> {
    Time::new(hour as i8, minute as i8, second as i8, nanos as i32).ok()
}

fn moment(value: &Value) -> Option<(DateTime, Option<i32>)> {
    let (day, clock, offset) = civil::datetime(value)?;
    Some((date(day)?.to_datetime(time(clock)?), offset))
}

fn aware(value: &Value) -> Option<Zoned> {
    let (local, offset) = moment(value)?;
    local.to_zoned(TimeZone::fixed(Offset::from_seconds(offset?).ok()?)).ok()
}

fn zone(value: &Value) -> Option<TimeZone> {
    match civil::offset(value) {
        Some(offset) => Some(TimeZone::fixed(Offset::from_seconds(offset).ok()?)),
        None => TimeZone::get(civil::text(value, "zone")?).ok(),
    }
}

fn zoned(value: &Value) -> Option<Zoned> {
    let ((day, clock, offset), zone) = (civil::in_any_zone(value)?, TimeZone::get(civil::zone(value)?).ok()?);
    let local = date(day)?.to_datetime(time(clock)?);
    match offset {
        Some(offset) => Some(Offset::from_seconds(offset).ok()?.to_timestamp(local).ok()?.to_zoned(zone)),
        None => local.to_zoned(zone).ok().filter(|zoned| zoned.datetime() == local),
    }
}

decodes! { |value, call|
    [] Date => civil::date(value).and_then(date).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] Time => civil::time(value).and_then(time).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] DateTime => moment(value).filter(|moment| moment.1.is_none()).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Naive))?.0;
    [] Offset => civil::offset(value).and_then(|offset| Offset::from_seconds(offset).ok()).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] TimeZone => zone(value).ok_or_else(Refusal::value::<Self>)?;
    [] Zoned => aware(value).or_else(|| zoned(value)).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Offset))?;
    [] Timestamp => aware(value).filter(|at| at.offset().is_zero()).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Utc))?.timestamp();
    [] SignedDuration => civil::duration(value).map(|(seconds, nanos)| Self::new(seconds, nanos as i32)).ok_or_else(|| Refusal::kind::<Self>(value))?;
}

fn date_of(at: Date) -> civil::Date {
    (at.year().into(), at.month() as u32, at.day() as u32)
}

fn time_of(at: Time) -> civil::Time {
    (at.hour() as u32, at.minute() as u32, at.second() as u32, at.subsec_nanosecond() as u32)
}

fn value_of(at: DateTime, offset: Option<i32>) -> Value {
    civil::from_datetime((date_of(at.date()), time_of(at.time()), offset))
}

encodes! { |this, encoder|
    [] Date => civil::from_date(date_of(*this));
    [] Time => civil::from_time(time_of(*this));
    [] DateTime => value_of(*this, None);
    [] Zoned => civil::from_zoned((date_of(this.date()), time_of(this.time()), Some(this.offset().seconds())), this.time_zone().iana_name());
    [] Offset => civil::from_offset(this.seconds());
    [] TimeZone => match (this.iana_name(), this.to_fixed_offset()) {
        (Some(name), _) => Value::scalar("zone", name),
        (None, Ok(offset)) => civil::from_offset(offset.seconds()),
        (None, Err(_)) => Value::Opaque("a zone without a name".into()),
    };
    [] Timestamp => value_of(Offset::UTC.to_datetime(*this), Some(0));
    [] SignedDuration => civil::from_nanos(this.as_nanos());
}
