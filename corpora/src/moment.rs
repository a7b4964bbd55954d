//! The parts of the text of a `datetime` or a `time`.

/// Such as `2024-03-31T01:30:00`, `+01:00` and `Europe/Paris`; the last two may be empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Moment<'a> {
    pub local: &'a str,
    pub offset: &'a str,
    pub zone: &'a str,
}

impl<'a> Moment<'a> {
    pub const UTC: &'static str = "+00:00";

    pub fn of(text: &'a str) -> Self {
        let (rest, zone) = text.trim_end_matches(']').split_once('[').unwrap_or((text, ""));
        let clock = rest.find(':').unwrap_or(0);
        let (local, offset) =
            rest.split_at(rest[clock..].find(['+', '-']).map_or(rest.len(), |at| clock + at));
        Self { local, offset, zone }
    }

    /// Whether a zone's name is one of UTC, which its offset tells all about.
    pub fn is_utc(zone: &str) -> bool {
        matches!(zone, "UTC" | "Etc/UTC")
    }

    /// The text of an offset of so many seconds, which are less than a day.
    pub fn offset_text(seconds: i32) -> String {
        let (sign, size) = (if seconds < 0 { '-' } else { '+' }, seconds.unsigned_abs());
        let text = format!("{sign}{:02}:{:02}:{:02}", size / 3600, size / 60 % 60, size % 60);
        text.strip_suffix(":00").unwrap_or(&text).into()
    }

    pub fn offset_seconds(text: &str) -> Option<i32> {
        let (sign, size) = text.split_at_checked(1)?;
        let parts = size.split(':').zip([3600, 60, 1]);
        let size: Option<i32> =
            parts.map(|(part, unit)| Some(i32::from(part.parse::<u8>().ok()?) * unit)).sum();
        size.map(|size| if sign == "-" { -size } else { size })
    }
}

impl std::fmt::Display for Moment<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.local, self.offset)?;
        if self.zone.is_empty() { Ok(()) } else { write!(f, "[{}]", self.zone) }
    }
}
