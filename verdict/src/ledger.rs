//! Which calls matched and which diverged, for a later run to be held against.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::VectorId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Every call of a function in the corpus is in one of the three sets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct VectorSets {
    pub matched: CallSet,
    /// Without waived vectors, and without witnesses: a hunt finds new ones for a known fault.
    pub diverged: CallSet,
    pub other: CallSet,
    /// Matched calls that are left out, because the corpus does not keep their inputs.
    pub unsaved: u64,
}

/// Calls, each known by a 64-bit key.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CallSet {
    pub count: u64,
    /// Sorted, as 16 hex digits each.
    #[serde(default, with = "digits", skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "String")]
    keys: Vec<u64>,
    /// In format 1, in place of `keys`: the upper halves of the least 512, as eight hex digits each.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    least: Option<String>,
    /// In format 1: the sum of the upper halves of all keys, wrapping around.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    sum: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Column {
    Matched,
    Diverged,
    Other,
}

impl VectorSets {
    /// Call [`VectorSets::sort`] after the last one.
    pub(crate) fn add(&mut self, column: Column, id: VectorId, call: usize) {
        let set = match column {
            Column::Matched => &mut self.matched,
            Column::Diverged => &mut self.diverged,
            Column::Other => &mut self.other,
        };
        set.count += 1;
        set.keys.push(CallSet::key(id, call));
    }

    pub(crate) fn merge(&mut self, other: Self) {
        self.matched.merge(other.matched);
        self.diverged.merge(other.diverged);
        self.other.merge(other.other);
        self.unsaved = self.unsaved.saturating_add(other.unsaved);
    }

    pub(crate) fn sort(&mut self) {
        for set in [&mut self.matched, &mut self.diverged, &mut self.other] {
            set.keys.sort_unstable();
        }
    }

    /// Takes the matched calls for ones that were not compared.
    pub(crate) fn unmatch(&mut self) {
        self.other.merge(std::mem::take(&mut self.matched));
        self.unsaved = 0;
        self.sort();
    }

    pub(crate) fn all(&self) -> CallSet {
        let mut all = self.matched.clone();
        all.merge(self.diverged.clone());
        all.merge(self.other.clone());
        all.keys.sort_unstable();
        all
    }

    /// This ledger with every key, which for one of format 1 are taken from a run of `now`. There
    /// is none if it has only a sample of some set, and that set is another now.
    pub(crate) fn with_keys(&self, now: &Self) -> Option<Self> {
        Some(Self {
            matched: self.matched.with_keys(&now.matched, now)?,
            diverged: self.diverged.with_keys(&now.diverged, now)?,
            other: self.other.with_keys(&now.other, now)?,
            unsaved: self.unsaved,
        })
    }
}

impl From<BTreeSet<u64>> for CallSet {
    fn from(keys: BTreeSet<u64>) -> Self {
        Self { count: keys.len() as u64, keys: keys.into_iter().collect(), ..Self::default() }
    }
}

impl CallSet {
    /// Of the call at this place in a vector.
    pub(crate) fn key(id: VectorId, call: usize) -> u64 {
        id.0.wrapping_add(u64::from((call as u32).wrapping_mul(0x9e37_79b9)) << 32)
    }

    pub fn contains(&self, id: VectorId, call: usize) -> bool {
        self.keys.binary_search(&Self::key(id, call)).is_ok()
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.found_in(other) > 0
    }

    fn merge(&mut self, mut other: Self) {
        self.count = self.count.saturating_add(other.count);
        if self.keys.capacity() < other.keys.capacity() {
            std::mem::swap(&mut self.keys, &mut other.keys);
        }
        self.keys.extend(other.keys);
    }

    fn with_keys(&self, same_now: &Self, now: &VectorSets) -> Option<Self> {
        if self.keys.len() as u64 == self.count {
            return Some(self.clone());
        }
        let upper = |key: u64| (key >> 32) as u32;
        let sum = same_now.keys.iter().fold(0, |sum, &key| upper(key).wrapping_add(sum));
        if (self.count, self.sum) == (same_now.count, Some(sum)) {
            return Some(same_now.clone());
        }
        let known: BTreeMap<u32, u64> =
            now.all().keys.iter().map(|&key| (upper(key), key)).collect();
        let bytes = hex::decode(self.least.as_ref()?).ok()?;
        let halves = bytes.as_chunks().0.iter().copied().map(u32::from_be_bytes);
        let whole = |half: u32| known.get(&half).copied().unwrap_or(u64::from(half) << 32);
        let keys: Vec<u64> = halves.map(whole).collect();
        (keys.len() as u64 == self.count).then(|| Self {
            count: self.count,
            keys,
            ..Self::default()
        })
    }

    /// How many of these calls are not in `other`.
    pub(crate) fn missing_from(&self, other: &Self) -> u64 {
        self.keys.len() as u64 - self.found_in(other)
    }

    /// How many of these calls are in `other`.
    pub(crate) fn found_in(&self, other: &Self) -> u64 {
        self.keys.iter().filter(|key| other.keys.binary_search(key).is_ok()).count() as u64
    }
}

mod digits {
    use serde::de::Error;

    pub fn serialize<S: serde::Serializer>(keys: &[u64], out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(&std::fmt::from_fn(|f| {
            keys.iter().try_for_each(|key| write!(f, "{key:016x}"))
        }))
    }

    pub fn deserialize<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Vec<u64>, D::Error> {
        let bytes: Vec<u8> = hex::serde::deserialize(input)?;
        match bytes.as_chunks() {
            (keys, []) => Ok(keys.iter().copied().map(u64::from_be_bytes).collect()),
            _ => Err(D::Error::custom("a key of a ledger is cut short")),
        }
    }
}
