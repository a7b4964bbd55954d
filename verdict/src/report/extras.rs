//! What a report holds apart from parity.

use std::collections::BTreeSet;

use pyrity_corpora::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{LaneName, Share};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Extras {
    pub approval: Approval,
    /// Give the lanes that were run but `mutants`, which the verdict adds from the score.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub lanes: Vec<Lane>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<Mutants>,
    /// From `verify --replay`. Any drift fails the gate, as the legacy's doing.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub drift: Vec<Drift>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub speeds: Vec<Speed>,
    /// The entries of `[errors]` that name nothing in the port.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub unknown_errors: BTreeSet<String>,
    /// Whatever else a reader should know of the run, a sentence each.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// The state of the plan's approval.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum Approval {
    #[default]
    None,
    Approved {
        by: String,
        digest: Hash,
    },
    /// The plan has changed since it was approved.
    Void {
        by: String,
        moved: String,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lane {
    pub name: LaneName,
    pub passed: bool,
    /// One line, such as `12 passed, 1 failed`.
    pub summary: String,
    /// The end of its output, if it failed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// How the corpus fared against faults planted in the port.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Mutants {
    /// Those that hang too.
    pub caught: u64,
    /// Those that do not compile, which count nowhere.
    pub unviable: u64,
    pub survivors: Vec<Mutant>,
}

#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Mutant {
    /// Relative to the config's folder.
    pub path: String,
    pub line: u32,
    /// Such as `replace + with - in total`.
    pub description: String,
}

/// Vectors of one function on which the Python no longer gives the corpus's outcome.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Drift {
    pub function: String,
    pub vectors: u64,
    /// One of them; see [`crate::drift`].
    pub call: String,
    pub corpus: String,
    pub now: String,
}

/// The time that each side took on the same calls.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Speed {
    pub function: String,
    pub calls: u64,
    pub legacy_seconds: f64,
    pub port_seconds: f64,
    /// Whether the port was a release build.
    pub release: bool,
}

impl Mutants {
    pub fn score(&self) -> Share {
        Share {
            reached: self.caught,
            total: self.caught.saturating_add(self.survivors.len() as u64),
        }
    }
}
