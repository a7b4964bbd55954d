//! Decimals, fractions, dates, times, UUIDs and paths, in their stored text forms.

use jiff::civil::{Date, DateTime, Time};
use jiff::{Span, ToSpan};
use num_integer::Integer;
use pyrity_corpora::{Moment, Scalar, complex, traps};

use super::{Maker, pick};

const SECOND: i64 = 1_000_000;
/// Builds of the tz database differ before these years, and some tables of it end after them.
const YEARS_OF_ZONES: std::ops::Range<i16> = 1980..2036;

impl Maker<'_> {
    pub(super) fn scalar(&mut self, kind: Scalar) -> String {
        let known =
            self.dictionary.scalars.get(&kind).and_then(|known| self.rng.choice(known)).cloned();
        let start = known
            .filter(|_| self.one_in(3))
            .unwrap_or_else(|| pick(&mut self.rng, traps::scalars(kind)).to_owned());
        if self.one_in(4) { start } else { self.vary_scalar(kind, &start) }
    }

    pub(super) fn vary_scalar(&mut self, kind: Scalar, text: &str) -> String {
        let varied = match kind {
            Scalar::Decimal => Some(self.decimal()),
            Scalar::Fraction => Some(self.fraction()),
            Scalar::Complex => Some(complex::text(self.float(), self.float())),
            Scalar::Offset => Some(Moment::offset_text(self.rng.i32(-48..57) * 900)),
            Scalar::Zone => None,
            Scalar::Date => {
                text.parse().ok().and_then(|date| self.vary_date(date)).map(|date| date.to_string())
            }
            Scalar::Time => {
                let Moment { local, offset, .. } = Moment::of(text);
                let offset = self.vary_offset(offset);
                local.parse().ok().map(|time| iso_time(self.vary_time(time)) + &offset)
            }
            Scalar::DateTime => self.vary_moment(text),
            Scalar::TimeDelta => Some(self.duration().to_string()),
            Scalar::Uuid => Some(
                [8, 4, 4, 4, 12]
                    .map(|width| (0..width).map(|_| self.rng.digit(16)).collect::<String>())
                    .join("-"),
            ),
            Scalar::Path => Some(self.path(text)),
        };
        varied.unwrap_or_else(|| pick(&mut self.rng, traps::scalars(kind)).to_owned())
    }

    /// Few enough digits that sums and products stay within Python's default precision.
    fn decimal(&mut self) -> String {
        let number = self.int() % 1_000_000_000_000;
        let places = pick(&mut self.rng, &[0, 1, 2, 2, 2, 3, 4]);
        let digits = format!("{:0width$}", number.unsigned_abs(), width = places + 1);
        let (whole, fraction) = digits.split_at(digits.len() - places);
        format!(
            "{}{whole}{}{fraction}",
            if number < 0 { "-" } else { "" },
            if places > 0 { "." } else { "" }
        )
    }

    fn fraction(&mut self) -> String {
        let (top, bottom) = (self.int() % 1_000_000, self.rng.i64(1..25));
        let common = top.gcd(&bottom);
        format!("{}/{}", top / common, bottom / common)
    }

    fn vary_date(&mut self, date: Date) -> Option<Date> {
        let varied = match self.rng.u8(..6) {
            0 => date.checked_add(self.rng.i32(-7..=7).days()),
            1 => date.checked_add(self.rng.i32(-400..=400).days()),
            2 => date.checked_add(self.rng.i32(-12..=12).months()).map(Date::last_of_month),
            3 => date.last_of_year().checked_add(self.rng.i32(-3..=4).days()),
            4 => date.with().year(self.rng.i16(1..30) * 100).build(),
            _ => date.with().year(self.rng.i16(1960..2050)).build(),
        };
        varied.ok().filter(|date| date.year() >= 1)
    }

    fn vary_time(&mut self, time: Time) -> Time {
        time.wrapping_add(Span::new().microseconds(self.duration() % (86_400 * SECOND)))
    }

    /// A naive one stays naive, and one in a named zone stays in one.
    fn vary_moment(&mut self, text: &str) -> Option<String> {
        let Moment { local, offset, zone } = Moment::of(text);
        if !zone.is_empty() && self.one_in(3) {
            return Some(pick(&mut self.rng, traps::ZONED).into());
        }
        let moment: DateTime = local.parse().ok()?;
        let (mut date, time) = if self.rng.bool() {
            (self.vary_date(moment.date())?, moment.time())
        } else {
            (moment.date(), self.vary_time(moment.time()))
        };
        if !zone.is_empty() && !YEARS_OF_ZONES.contains(&date.year()) {
            date = moment.date();
        }
        let offset = self.vary_offset(if zone.is_empty() { offset } else { "" });
        let local = format!("{date}T{}", iso_time(time));
        Some(Moment { local: &local, offset: &offset, zone }.to_string())
    }

    fn vary_offset(&mut self, offset: &str) -> String {
        let is_kept = offset.is_empty() || !self.one_in(4);
        if is_kept { offset.into() } else { self.scalar(Scalar::Offset) }
    }

    /// In microseconds.
    fn duration(&mut self) -> i64 {
        let unit = pick(
            &mut self.rng,
            &[1, 1000, SECOND / 2, SECOND, SECOND, 60 * SECOND, 3600 * SECOND, 86_400 * SECOND],
        );
        self.int() % 100_000 * unit
    }

    /// As `pathlib` would write it, so that both sides get the same text.
    fn path(&mut self, text: &str) -> String {
        let text = self.vary_text(text);
        let parts: Vec<&str> = text.split('/').filter(|part| !matches!(*part, "" | ".")).collect();
        match (text.starts_with('/'), parts.join("/")) {
            (true, path) => format!("/{path}"),
            (false, path) if path.is_empty() => ".".to_owned(),
            (false, path) => path,
        }
    }
}

fn iso_time(time: Time) -> String {
    if time.subsec_nanosecond() == 0 { time.to_string() } else { format!("{time:.6}") }
}
