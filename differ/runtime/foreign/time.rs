//! `date`, `time`, `datetime` and `timedelta` as the `time` crate has them.

use crate::their_time::{Date, Duration, OffsetDateTime, PrimitiveDateTime, Time, UtcOffset};

use crate::rt::civil::Awareness;
use crate::rt::{civil, Refusal, Value};

fn date((year, month, day): civil::Date) -> Option<Date> {
    Date::from_calendar_date(year, (month as u8).try_into().ok()?, day as u8).ok()
}

fn time((hour, minute, second, nanos): civil::Time) -> Option<Time> {
    Time::from_hms_nano(hour as u8, minute as u8, second as u8, nanos).ok()
}

fn moment(value: &Value) -> Option<(PrimitiveDateTime, Option<i32>)> {
    let (day, clock, offset) = civil::datetime(value)?;
    Some((date(day)?.with_time(time(clock)?), offset))
}

fn aware(value: &Value) -> Option<OffsetDateTime> {
    let (local, offset) = moment(value)?;
    Some(local.assume_offset(UtcOffset::from_whole_seconds(offset?).ok()?))
}

decodes! { |value, call|
    [] Date => civil::date(value).and_then(date).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] Time => civil::time(value).and_then(time).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] PrimitiveDateTime => moment(value).filter(|moment| moment.1.is_none()).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Naive))?.0;
    [] OffsetDateTime => aware(value).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Offset))?;
    [] UtcOffset => civil::offset(value).and_then(|offset| Self::from_whole_seconds(offset).ok()).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] Duration => civil::duration(value).map(|(seconds, nanos)| Self::new(seconds, nanos as i32)).ok_or_else(|| Refusal::kind::<Self>(value))?;
}

fn date_of(at: Date) -> civil::Date {
    (at.year(), at.month() as u32, at.day().into())
}

fn time_of(at: Time) -> civil::Time {
    (at.hour().into(), at.minute().into(), at.second().into(), at.nanosecond())
}

encodes! { |this, encoder|
    [] Date => civil::from_date(date_of(*this));
    [] Time => civil::from_time(time_of(*this));
    [] PrimitiveDateTime => civil::from_datetime((date_of(this.date()), time_of(this.time()), None));
    [] OffsetDateTime => civil::from_datetime((date_of(this.date()), time_of(this.time()), Some(this.offset().whole_seconds())));
    [] UtcOffset => civil::from_offset(this.whole_seconds());
    [] Duration => civil::from_nanos(this.whole_nanoseconds());
}
