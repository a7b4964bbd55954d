//! Which vectors matched and which diverged, in little space, for a later run to be held against.

use pyrity_corpora::VectorId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every call of a function in the corpus is in one of the three samples.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Ledger {
    pub matched: Sample,
    /// Without waived vectors, and without witnesses: a hunt finds new ones for a known fault.
    pub diverged: Sample,
    pub other: Sample,
    /// Matched calls that are left out, because the corpus does not keep their inputs.
    pub unsaved: u64,
}

/// A set of calls, each known by a 32-bit key. It is exact up to [`Sample::KEYS`] calls; beyond, the
/// least keys are a fair sample.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Sample {
    pub count: u64,
    /// Of all keys, wrapping around.
    sum: u32,
    /// Sorted, as eight hex digits each.
    #[serde(with = "digits")]
    #[schemars(with = "String")]
    least: Vec<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Column {
    Matched,
    Diverged,
    Other,
}

impl Ledger {
    pub(crate) fn add(&mut self, column: Column, id: VectorId, call: usize) {
        let key = ((id.0 >> 32) as u32).wrapping_add((call as u32).wrapping_mul(0x9e37_79b9));
        let sample = match column {
            Column::Matched => &mut self.matched,
            Column::Diverged => &mut self.diverged,
            Column::Other => &mut self.other,
        };
        sample.count += 1;
        sample.sum = sample.sum.wrapping_add(key);
        sample.keep(key);
    }

    pub(crate) fn merge(&mut self, other: &Self) {
        self.matched.merge(&other.matched);
        self.diverged.merge(&other.diverged);
        self.other.merge(&other.other);
        self.unsaved = self.unsaved.saturating_add(other.unsaved);
    }

    pub(crate) fn all(&self) -> Sample {
        let mut all = self.matched.clone();
        all.merge(&self.diverged);
        all.merge(&self.other);
        all
    }
}

impl Sample {
    pub const KEYS: usize = 512;

    fn keep(&mut self, key: u32) {
        if self.least.get(Self::KEYS - 1).is_none_or(|&last| key < last) {
            self.least.truncate(Self::KEYS - 1);
            self.least.insert(self.least.partition_point(|&known| known < key), key);
        }
    }

    fn merge(&mut self, other: &Self) {
        self.count = self.count.saturating_add(other.count);
        self.sum = self.sum.wrapping_add(other.sum);
        other.least.iter().for_each(|&key| self.keep(key));
    }

    fn has(&self, key: u32) -> bool {
        self.least.binary_search(&key).is_ok()
    }

    fn lacks(&self, key: u32) -> bool {
        let complete = self.least.len() as u64 >= self.count;
        !self.has(key) && (complete || self.least.last().is_some_and(|&last| key < last))
    }

    /// How many of these calls are certainly not in `other`.
    pub(crate) fn missing_from(&self, other: &Self) -> u64 {
        let seen = self.least.iter().filter(|&&key| other.lacks(key)).count() as u64;
        let swapped = self.count == other.count && self.sum != other.sum;
        seen.max(self.count.saturating_sub(other.count)).max(swapped.into())
    }

    /// How many of these calls are certainly in `other`.
    pub(crate) fn found_in(&self, other: &Self) -> u64 {
        self.least.iter().filter(|&&key| other.has(key)).count() as u64
    }
}

mod digits {
    use serde::de::Error;

    pub fn serialize<S: serde::Serializer>(keys: &[u32], out: S) -> Result<S::Ok, S::Error> {
        hex::serde::serialize(
            keys.iter().flat_map(|key| key.to_be_bytes()).collect::<Vec<u8>>(),
            out,
        )
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<u32>, D::Error> {
        let bytes: Vec<u8> = hex::serde::deserialize(input)?;
        match bytes.as_chunks() {
            (keys, []) => Ok(keys.iter().copied().map(u32::from_be_bytes).collect()),
            _ => Err(D::Error::custom("a key of a ledger is cut short")),
        }
    }
}
