//! Counts of vectors, and the status and ratio that follow from them.

use std::fmt::{self, Display, Formatter};
use std::iter::Sum;
use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    /// Every vector but those `outside`.
    pub total: u64,
    pub matched: u64,
    pub diverged: u64,
    pub waived: u64,
    pub quarantined: u64,
    pub not_run: u64,
    pub outside: u64,
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Matched,
    Partial,
    #[default]
    NotRun,
    Diverged,
}

/// So many of so many.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Share {
    pub reached: u64,
    pub total: u64,
}

/// What a vector counts as.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Count {
    Matched,
    Diverged,
    Waived,
    Quarantined,
    NotRun,
    Outside,
}

impl Counts {
    pub(crate) fn add(&mut self, count: Count) {
        self.total += u64::from(count != Count::Outside);
        *match count {
            Count::Matched => &mut self.matched,
            Count::Diverged => &mut self.diverged,
            Count::Waived => &mut self.waived,
            Count::Quarantined => &mut self.quarantined,
            Count::NotRun => &mut self.not_run,
            Count::Outside => &mut self.outside,
        } += 1;
    }

    pub fn status(&self) -> Status {
        if self.diverged > 0 {
            Status::Diverged
        } else if self.matched == 0 {
            Status::NotRun
        } else if self.matched < self.total {
            Status::Partial
        } else {
            Status::Matched
        }
    }

    /// `matched / total`, rounded down to four decimals.
    pub fn parity_ratio(&self) -> Option<f64> {
        Share { reached: self.matched, total: self.total }.ratio()
    }

    /// What a threshold applies to.
    pub fn settled(&self) -> Share {
        Share { reached: self.matched.saturating_add(self.waived), total: self.total }
    }
}

// Counts may come from a report that anyone can edit, so sums saturate.
impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.total = self.total.saturating_add(other.total);
        self.matched = self.matched.saturating_add(other.matched);
        self.diverged = self.diverged.saturating_add(other.diverged);
        self.waived = self.waived.saturating_add(other.waived);
        self.quarantined = self.quarantined.saturating_add(other.quarantined);
        self.not_run = self.not_run.saturating_add(other.not_run);
        self.outside = self.outside.saturating_add(other.outside);
    }
}

impl Sum for Counts {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |mut sum, part| {
            sum += part;
            sum
        })
    }
}

impl Share {
    /// Rounded down to four decimals, so that only all of all reads as 1; absent for a total of 0.
    pub fn ratio(self) -> Option<f64> {
        let ten_thousandths = (u128::from(self.reached) * 10_000).checked_div(self.total.into())?;
        Some(ten_thousandths as f64 / 10_000.0)
    }

    /// Whether the exact ratio is at least `floor`. A total of 0 reaches none above 0.
    pub fn reaches(self, floor: f64) -> bool {
        self.reached as f64 / self.total.max(1) as f64 >= floor
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {}", grouped(self.reached), grouped(self.total))
    }
}

impl Display for Status {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Matched => "matched",
            Self::Partial => "partial",
            Self::NotRun => "not_run",
            Self::Diverged => "diverged",
        })
    }
}

/// `2,084`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// `1 vector`, `2,084 vectors`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}
