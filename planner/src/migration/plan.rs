//! The plan, as `plan --json` prints it.

use std::fmt;

use pyrity_corpora::Hash;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Approval, Baseline, ChangeMode, Check, Conflict, Covered, FileMap, Layout, Mapping, Phase,
    Risk, Step, Target,
};
use crate::Problem;

/// Paths are relative to the project's folder, unless a field says otherwise.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Plan {
    pub format: u32,
    /// What an approval is bound to.
    pub digest: Hash,
    pub change_mode: ChangeMode,
    pub approved: bool,
    pub approval: Approval,
    pub status: Status,
    pub goal: Option<String>,
    pub source_language: Option<String>,
    pub target_language: Option<String>,
    pub checks: Vec<Check>,
    pub baseline: Baseline,
    /// The folder on `sys.path`.
    pub source_root: String,
    /// Only a migration has one.
    pub target: Option<Target>,
    /// The recorded answer to the scaffold's question.
    pub layout: Option<Layout>,
    /// Every module, in scope or not.
    pub modules: Vec<PlannedModule>,
    /// The commands and services that are compared as a whole.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub programs: Vec<PlannedProgram>,
    /// What could not be parsed or resolved.
    pub problems: Vec<Problem>,
    pub phases: Vec<Phase>,
    pub file_map: FileMap,
    pub risks: Vec<Risk>,
    pub conflicts: Vec<Conflict>,
    pub assumptions: Vec<String>,
    pub open_questions: Vec<String>,
    pub success_criteria: Vec<String>,
    pub parity_threshold: f64,
    #[serde(skip)]
    pub(super) covered: Covered,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlannedModule {
    pub name: String,
    /// Relative to the source root.
    pub path: String,
    pub in_scope: bool,
    /// The modules of the same source that it imports, in any way.
    pub imports: Vec<String>,
    pub functions: Vec<PlannedFunction>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlannedProgram {
    pub name: String,
    /// As `python` under `[program]` gives it.
    pub python: String,
    /// The module in which it starts, unless that is a script that cannot be imported.
    pub module: Option<String>,
    /// For a service, its routes as the source writes them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub routes: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct PlannedFunction {
    pub name: String,
    /// How many calls of it the manifest holds.
    pub vectors: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[schemars(rename = "PlanStatus")]
pub enum Status {
    Done,
    /// There is a risk above low, a conflict, a severe change or a waived check.
    DoneWithConcerns,
    /// There is no baseline, no code and no goal, or the goal names something that is absent.
    NeedsContext,
    /// A check failed.
    Blocked,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl Plan {
    pub const FORMAT: u32 = 1;

    pub fn steps(&self) -> impl Iterator<Item = &Step> {
        self.phases.iter().flat_map(|phase| &phase.steps)
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.steps().flat_map(|step| &step.modules)
    }

    /// The checks that failed and are not waived.
    pub fn blockers(&self) -> impl Iterator<Item = &Check> {
        self.checks.iter().filter(|check| check.blocks())
    }
}
