//! `report.json`: the one verdict from which every format is rendered.
//!
//! It takes 16 bytes for each vector, for the ratchet, and 16 more for one that diverges. Strings that
//! come from the code under test are cut to a bound but not escaped for any format.

mod extras;
mod function;
mod reading;

use std::collections::BTreeMap;

use jiff::civil::Date;
use pyrity_corpora::{Hash, PythonVersions, Reason};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use extras::{Approval, Drift, Extras, Lane, Mutant, Mutants, Speed};
pub use function::{
    CoverageReport, ErrorPair, Finding, FunctionReport, Lines, Narrowing, Place, ToleranceReport,
    TrapNote,
};
pub use reading::ReadError;

use crate::{Counts, Evidence, Part, Share, Status, Terms, Waiver};

/// The newest format of `report.json` that this version reads, and the one that it writes.
pub const FORMAT: u32 = 2;

/// What a run does not compare, unless the config asks for it.
pub const NEVER_COMPARED: [&str; 5] = [
    "stderr",
    "logs",
    "error messages",
    "object identity",
    "dict order that the Python did not choose",
];

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub format: u32,
    pub status: Status,
    pub parity_ratio: Option<f64>,
    /// The verdict in a sentence.
    pub claim: String,
    /// Present when the run covered only a shard, a module or some functions; all else is then about that part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub part: Option<Part>,
    pub assurance: Assurance,
    pub gate: Gate,
    pub conditions: Vec<Condition>,
    pub never_compared: Vec<String>,
    pub counts: Counts,
    pub strength: Strength,
    /// Waived entries too.
    pub not_run: Vec<NotRun>,
    pub modules: Vec<ModuleReport>,
    /// What each module of the source imports, for those with nothing public to call too.
    pub imports: BTreeMap<String, Vec<String>>,
    pub waivers: Vec<WaiverReport>,
    pub critical: Vec<CriticalReport>,
    #[serde(flatten)]
    pub extras: Extras,
    pub terms: Terms,
    pub provenance: Provenance,
    /// What `merge` needs of a shard.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence: Option<Box<Evidence>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Assurance {
    pub level: String,
    /// Only by a `matched` run of the whole corpus.
    pub achieved: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Gate {
    pub passed: bool,
    /// The messages of `failures`.
    pub reasons: Vec<String>,
    pub failures: Vec<Failure>,
    /// Present when the gate was a ratchet.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    pub kind: FailureKind,
    /// The module, function, call or lane that it is about; empty for the run.
    pub name: String,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FailureKind {
    NothingMatched,
    Critical,
    Threshold,
    /// A `not_run` function has no waiver.
    NotRun,
    ExpiredWaiver,
    UnusedWaiver,
    Coverage,
    Mutants,
    Lane,
    Approval,
    Drift,
    /// Something got worse since the baseline.
    Regression,
    /// Less is asked of the port than in the baseline.
    Loosened,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Baseline {
    /// The hash of the port that the baseline judged.
    pub port: Hash,
    pub counts: Counts,
    /// What would fail the gate without the baseline.
    pub excused: Vec<Failure>,
}

/// Something that narrowed the claim.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Condition {
    /// A function, a glob of `[source]`, or `*` for every function.
    pub name: String,
    /// `include`, `exclude`, `retired`, `domain`, `requires`, `types`, `fixed`, `observe`,
    /// `effects`, `tolerance`, `unordered`, `errors`, `left_out`, `dropped` or `cut`.
    pub kind: String,
    pub detail: String,
}

/// How much the matched vectors show.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Strength {
    /// The public functions of which some vector was compared.
    pub api: Share,
    /// The Python's lines and branches that matched vectors reach.
    pub lines: Share,
    pub branches: Share,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct NotRun {
    pub module: String,
    /// Absent where the entry is about the whole module.
    pub function: Option<String>,
    pub reason: Reason,
    pub detail: String,
    /// What could go wrong unseen.
    pub risk: String,
    pub vectors: u64,
    pub waived: bool,
    /// The smallest such call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ModuleReport {
    pub name: String,
    pub status: Status,
    pub parity_ratio: Option<f64>,
    /// Those of its functions, and one more vector if it has a `fault`.
    pub counts: Counts,
    /// Relative to the config's folder.
    pub path: String,
    /// Why it may hold functions that nobody has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
    /// A few words on what was not compared, such as `no Rust counterpart; 2 modules import it`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    pub threshold: f64,
    pub strength: Strength,
    /// Generated inputs that ran past the budget of steps or size.
    pub dropped: u64,
    pub functions: Vec<FunctionReport>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct WaiverReport {
    #[serde(flatten)]
    pub waiver: Waiver,
    /// How many vectors it covers.
    pub vectors: u64,
    pub expired: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct CriticalReport {
    pub function: String,
    pub call: String,
    /// Absent if the run did not meet it.
    pub matched: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Provenance {
    pub corpus: Hash,
    pub source: Hash,
    pub port: Hash,
    pub config: Hash,
    /// `docker` or `native`.
    pub sandbox: String,
    /// Where the port was compiled: `host` or `sandbox`; `none` for a port that needs no build.
    pub build: String,
    /// Of pyrity.
    pub version: String,
    /// The Python that gave the corpus.
    pub python: PythonVersions,
    /// What `rustc --version` says, for a crate.
    pub rustc: Option<String>,
    /// The day by which waivers were judged.
    #[schemars(with = "String")]
    pub date: Date,
    /// The command that reproduces the verdict.
    pub command: String,
    /// Whether it counts witnesses that the corpus lacks, as `check --locked` does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_unsaved: bool,
}

impl Report {
    /// 0 if the gate passed; else 1 if something diverged; else 3.
    pub fn exit_code(&self) -> u8 {
        match (self.gate.passed, self.status) {
            (true, _) => 0,
            (false, Status::Diverged) => 1,
            (false, _) => 3,
        }
    }

    pub fn functions(&self) -> impl Iterator<Item = &FunctionReport> {
        self.modules.iter().flat_map(|module| &module.functions)
    }

    pub fn module(&self, name: &str) -> Option<&ModuleReport> {
        self.modules.iter().find(|module| module.name == name)
    }

    pub fn function(&self, name: &str) -> Option<&FunctionReport> {
        self.functions().find(|function| function.name == name)
    }
}

impl Gate {
    pub(crate) fn new(failures: Vec<Failure>, baseline: Option<Baseline>) -> Self {
        Self {
            passed: failures.is_empty(),
            reasons: failures.iter().map(|failure| failure.message.clone()).collect(),
            failures,
            baseline,
        }
    }

    /// Whether it has this failure, excused or not. Only kinds and names are compared, so that a
    /// later version may reword a message.
    pub fn lists(&self, failure: &Failure) -> bool {
        let excused = self.baseline.iter().flat_map(|baseline| &baseline.excused);
        let mut listed = self.failures.iter().chain(excused);
        listed.any(|known| (known.kind, &known.name) == (failure.kind, &failure.name))
    }
}

impl Failure {
    pub(crate) fn new(kind: FailureKind, name: &str, message: String) -> Self {
        Self { kind, name: name.to_owned(), message }
    }
}
