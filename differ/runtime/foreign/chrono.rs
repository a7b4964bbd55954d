//! `date`, `time`, `datetime` and `timedelta` as chrono has them.

use crate::their_chrono::{
    DateTime, Datelike, Duration, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset,
    TimeZone, Timelike, Utc,
};

use crate::rt::civil::Awareness;
use crate::rt::{civil, Refusal, Value};

fn date((year, month, day): civil::Date) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year, month, day)
}

fn time((hour, minute, second, nanos): civil::Time) -> Option<NaiveTime> {
    NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
}

pub fn local((day, clock, _): civil::DateTime) -> Option<NaiveDateTime> {
    Some(date(day)?.and_time(time(clock)?))
}

fn moment(value: &Value) -> Option<(NaiveDateTime, Option<i32>)> {
    let parts = civil::datetime(value)?;
    Some((local(parts)?, parts.2))
}

fn aware(value: &Value) -> Option<DateTime<FixedOffset>> {
    let (local, offset) = moment(value)?;
    FixedOffset::east_opt(offset?)?.from_local_datetime(&local).single()
}

fn duration(value: &Value) -> Option<Duration> {
    let (seconds, nanos) = civil::duration(value)?;
    Duration::milliseconds(seconds.checked_mul(1000)?)
        .checked_add(&Duration::nanoseconds(nanos.into()))
}

decodes! { |value, call|
    [] NaiveDate => civil::date(value).and_then(date).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] NaiveTime => civil::time(value).and_then(time).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] NaiveDateTime => moment(value).filter(|moment| moment.1.is_none()).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Naive))?.0;
    [] DateTime<FixedOffset> => aware(value).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Offset))?;
    [] DateTime<Utc> => aware(value).filter(|at| at.offset().local_minus_utc() == 0).ok_or_else(|| civil::refusal::<Self>(value, Awareness::Utc))?.into();
    [] FixedOffset => civil::offset(value).and_then(Self::east_opt).ok_or_else(|| Refusal::kind::<Self>(value))?;
    [] Utc => civil::offset(value).filter(|&offset| offset == 0).map(|_| Utc).ok_or_else(Refusal::value::<Self>)?;
    [] Duration => duration(value).ok_or_else(Refusal::value::<Self>)?;
}

fn date_of(at: &impl Datelike) -> civil::Date {
    (at.year(), at.month(), at.day())
}

fn time_of(at: &impl Timelike) -> civil::Time {
    (at.hour(), at.minute(), at.second(), at.nanosecond())
}

encodes! { |this, encoder|
    [] NaiveDate => civil::from_date(date_of(this));
    [] NaiveTime => civil::from_time(time_of(this));
    [] NaiveDateTime => civil::from_datetime((date_of(this), time_of(this), None));
    [Z: TimeZone + 'static] DateTime<Z> => {
        let offset = this.offset().fix().local_minus_utc();
        civil::from_zoned((date_of(this), time_of(this), Some(offset)), crate::zone_name(&this.timezone()))
    };
    [] FixedOffset => civil::from_offset(this.local_minus_utc());
    [] Utc => civil::from_offset(0);
    [] Duration => {
        let rest = (*this - Duration::seconds(this.num_seconds())).num_nanoseconds().unwrap_or(0);
        civil::from_nanos(i128::from(this.num_seconds()) * 1_000_000_000 + i128::from(rest))
    };
}
