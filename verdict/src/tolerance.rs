//! The `[compare]` table: how far floats may be apart, and where order is free.

use std::collections::BTreeMap;

use approx::relative_eq;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use pyrity_corpora::Stderr;

use crate::ValuePath;

const DEFAULT_REL: f64 = 1e-13;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Compare {
    /// The relative tolerance of floats; 1e-13 by default, and at least 1e-5 for float32 unless it is set lower.
    #[serde(deserialize_with = "bound", skip_serializing_if = "Option::is_none")]
    pub rel: Option<f64>,
    /// The absolute tolerance of floats; 0 by default.
    #[serde(deserialize_with = "bound", skip_serializing_if = "Option::is_none")]
    pub abs: Option<f64>,
    /// Whether the items of the result may come in any order.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unordered: Option<bool>,
    /// Whether the order of a dict's keys counts; by default, only where the Python chose it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dict_order: Option<bool>,
    /// Whether the text of an exception is compared with what the port's error displays.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub messages: Option<bool>,
    /// How much of stderr is compared; by default none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stderr: Option<Stderr>,
    /// Whether the calls of a callable that returns something are compared too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub callbacks: Option<bool>,
    /// Files that are compared by value, by globs on their names.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, FileFormat>,
    /// Places that are not compared, such as `files['*.log']`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub ignore: Vec<ValuePath>,
    /// The same keys for a place in a value, such as `result.lines[*].tax`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub paths: BTreeMap<ValuePath, PathCompare>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FileFormat {
    Json,
}

/// A tolerance holds for the place and all beneath it, `unordered` for the place alone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PathCompare {
    #[serde(deserialize_with = "bound", skip_serializing_if = "Option::is_none")]
    pub rel: Option<f64>,
    #[serde(deserialize_with = "bound", skip_serializing_if = "Option::is_none")]
    pub abs: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unordered: bool,
}

/// A distance between floats: one that is allowed, or one that was seen.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Tolerance {
    pub rel: f64,
    pub abs: f64,
}

fn bound<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    match f64::deserialize(input)? {
        bound @ 0.0..=f64::MAX => Ok(Some(bound)),
        other => Err(serde::de::Error::custom(format!(
            "{other} is no tolerance; write a finite number of 0 or more, such as 1e-6"
        ))),
    }
}

impl Compare {
    /// Lets each key that `other` sets replace this one's.
    pub fn override_with(&mut self, other: &Self) {
        self.rel = other.rel.or(self.rel);
        self.abs = other.abs.or(self.abs);
        self.unordered = other.unordered.or(self.unordered);
        self.dict_order = other.dict_order.or(self.dict_order);
        self.messages = other.messages.or(self.messages);
        self.stderr = other.stderr.or(self.stderr);
        self.callbacks = other.callbacks.or(self.callbacks);
        self.files.extend(other.files.clone());
        self.ignore.extend(other.ignore.iter().cloned());
        self.paths.extend(other.paths.clone());
    }

    /// The tolerance under a path's rule, or under none.
    pub fn tolerance(&self, rule: Option<&PathCompare>) -> Tolerance {
        Tolerance {
            rel: rule.and_then(|rule| rule.rel).or(self.rel).unwrap_or(DEFAULT_REL),
            abs: rule.and_then(|rule| rule.abs).or(self.abs).unwrap_or(0.0),
        }
    }

    /// The rule that decides the tolerance of a place, given which paths cover it.
    pub(crate) fn rule(
        &self,
        covers: impl Fn(&ValuePath) -> bool,
    ) -> Option<(&ValuePath, &PathCompare)> {
        let covering =
            self.paths.iter().filter(|(path, rule)| rule.sets_tolerance() && covers(path));
        covering.max_by_key(|(path, _)| path.rank())
    }

    /// The tolerance of the places under `place` that no closer path covers.
    pub(crate) fn tolerance_at(&self, place: &ValuePath) -> Tolerance {
        let rule = self.rule(|path| path.overlap(place).as_ref() == Some(place));
        self.tolerance(rule.map(|(_, rule)| rule))
    }
}

impl PathCompare {
    pub(crate) fn sets_tolerance(&self) -> bool {
        self.rel.is_some() || self.abs.is_some()
    }
}

impl Tolerance {
    /// That of float32 numbers: about 80 units in their last place, where the default for a
    /// `float` is about 450.
    pub(crate) const SINGLE: Self = Self { rel: 1e-5, abs: 0.0 };

    /// The same for float32 numbers. Whoever asks for less than the default gets just that.
    pub(crate) fn for_singles(mut self) -> Self {
        if self.rel >= DEFAULT_REL {
            self.widen(Self::SINGLE);
        }
        self
    }

    /// Beneath the least normal float32 the digits run out, so the error allowed stays as it is there.
    pub(crate) fn admits_singles(self, a: f64, b: f64) -> bool {
        let Self { rel, abs } = self.for_singles();
        Self { rel, abs: abs.max(rel * f64::from(f32::MIN_POSITIVE)) }.admits(a, b)
    }

    /// How far apart two unequal, finite floats are.
    pub(crate) fn between(a: f64, b: f64) -> Self {
        let abs = (a - b).abs().min(f64::MAX);
        let rel = abs / a.abs().max(b.abs());
        Self { rel, abs }
    }

    /// Whether two unequal floats are close enough. The two zeros never are.
    pub(crate) fn admits(self, a: f64, b: f64) -> bool {
        a != b && relative_eq!(a, b, epsilon = self.abs, max_relative = self.rel)
    }

    pub(crate) fn widen(&mut self, other: Self) {
        self.rel = self.rel.max(other.rel);
        self.abs = self.abs.max(other.abs);
    }

    pub(crate) fn exceeds(self, other: Self) -> bool {
        self.rel > other.rel || self.abs > other.abs
    }
}

impl std::fmt::Display for Tolerance {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "rel = {:?}, abs = {:?}", self.rel, self.abs)
    }
}
