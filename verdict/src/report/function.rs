//! What a report says of one function.

use std::collections::BTreeSet;

use pyrity_corpora::{Location, VectorId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    CallSet, Counts, DifferenceKind, PortFailure, Share, Status, Tolerance, Trap, VectorSets,
};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionReport {
    pub name: String,
    pub status: Status,
    pub counts: Counts,
    /// The vectors on which the Python returned a value.
    pub returned: u64,
    /// Those with `edge` come last.
    pub findings: Vec<Finding>,
    /// Divergences under a waiver.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub waived_findings: Vec<Finding>,
    /// The Python's definition, relative to the config's folder.
    pub legacy_at: Location,
    /// The Rust path or closure, if it is bound.
    pub target: Option<String>,
    pub port_at: Option<Location>,
    /// For an unbound function, the Rust paths that may be what was meant.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
    pub coverage: Option<CoverageReport>,
    /// The tolerances that some match needed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerances: Vec<ToleranceReport>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub error_pairs: Vec<ErrorPair>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub narrowed: Vec<Narrowing>,
    pub ledger: VectorSets,
}

/// The vectors that diverge by one cause, and the smallest of them.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub kind: DifferenceKind,
    /// Python, or the runs of a program, that can be pasted; a sequence ends with the call that diverges.
    pub call: String,
    pub legacy: String,
    pub port: String,
    pub vectors: u64,
    /// What the port does, to follow the function's name: `returns another value`.
    pub summary: String,
    /// Whether it lies at the edge of an integer type, and so folds into one line.
    pub edge: bool,
    /// Where large values first differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub place: Option<Place>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trap: Option<TrapNote>,
    /// If it is only rounding, the largest error among its vectors.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounding: Option<Tolerance>,
    pub legacy_at: Location,
    /// The line of a panic in the function's own file, or else the function.
    pub port_at: Option<Location>,
    /// A Rust `#[test]` to paste.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    /// For a program, a shell script that repeats its runs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub script: Option<String>,
    /// That of its smallest vector.
    pub id: VectorId,
    /// All its calls, by which a later run knows it again.
    #[serde(default)]
    pub calls: CallSet,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    /// Such as `result.lines[2].tax`, or `result[40:]` in a text.
    pub path: String,
    pub legacy: String,
    pub port: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct TrapNote {
    pub name: Trap,
    /// One line: how the languages differ, and the usual remedy in Rust.
    pub advice: String,
}

/// What the matched vectors reach of the Python, at least.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CoverageReport {
    pub lines: Share,
    pub branches: Share,
    pub unreached: Vec<Lines>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Lines {
    /// Relative to the config's folder.
    pub path: String,
    pub lines: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ToleranceReport {
    /// The key of `compare.paths` that applied, if one did.
    pub path: Option<String>,
    pub allowed: Tolerance,
    /// The largest error among the matched vectors.
    pub largest: Tolerance,
    /// Whether it is the wider tolerance of float32 numbers.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub float32: bool,
}

/// An exception and a failure of the port that were seen on the same call.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ErrorPair {
    /// The class, then its bases.
    pub raised: Vec<String>,
    pub port: PortFailure,
    /// Whether a waiver covers these calls.
    pub waived: bool,
}

/// The arguments of one parameter that the port cannot express, and no waiver covers.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Narrowing {
    pub param: String,
    pub detail: String,
    /// Whether they are ints beyond the range of the port's type, or arrays of a dtype that only a hunt tries.
    pub range: bool,
    /// Whether some come from the config, the tests or a recording.
    pub given: bool,
    /// Their Python types.
    pub types: BTreeSet<String>,
}
