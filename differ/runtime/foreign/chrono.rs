//! `date`, `time`, `datetime` and `timedelta` as chrono has them.

use crate::their_chrono::{
    DateTime, Datelike, Duration, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, Offset,
    TimeZone, Timelike, Utc,
};

use crate::rt::{civil, Refusal, Value};

fn date((year, month, day): civil::Date) -> Option<NaiveDate> {
    NaiveDate::from_ymd_opt(year, month, day)
}

fn time((hour, minute, second, nanos): civil::Time) -> Option<NaiveTime> {
    NaiveTime::from_hms_nano_opt(hour, minute, second, nanos)
}

fn moment(value: &Value) -> Option<(NaiveDateTime, Option<i32>)> {
    let (day, clock, offset) = civil::datetime(value)?;
    Some((date(day)?.and_time(time(clock)?), offset))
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
    [] NaiveDateTime => moment(value).filter(|moment| moment.1.is_none()).ok_or_else(Refusal::value::<Self>)?.0;
    [] DateTime<FixedOffset> => aware(value).ok_or_else(Refusal::value::<Self>)?;
    [] DateTime<Utc> => aware(value).filter(|at| at.offset().local_minus_utc() == 0).ok_or_else(Refusal::value::<Self>)?.into();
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
    [Z: TimeZone] DateTime<Z> => civil::from_datetime((date_of(this), time_of(this), Some(this.offset().fix().local_minus_utc())));
    [] Duration => {
        let rest = (*this - Duration::seconds(this.num_seconds())).num_nanoseconds().unwrap_or(0);
        civil::from_nanos(i128::from(this.num_seconds()) * 1_000_000_000 + i128::from(rest))
    };
}
