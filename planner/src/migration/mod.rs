//! Plans a migration from what a repository shows: baseline, mode, footprint, steps, risks, approval.

mod approval;
mod baseline;
mod compose;
mod contract;
mod decisions;
mod footprint;
mod git;
mod goal;
mod head;
mod infrastructure;
mod language;
mod markdown;
mod mermaid;
mod mode;
mod names;
mod notes;
mod outline;
pub mod page;
mod plan;
mod remote;
mod repository;
mod request;
mod risks;
mod steps;
mod targets;
mod tree;

pub use approval::{Approval, ApproveError, Covered, approve};
pub use baseline::{Baseline, Fact, Folder};
pub use compose::plan;
pub use contract::Contract;
pub use decisions::{Decisions, DecisionsError, Fate, Layout, Place};
pub use footprint::{Affected, FileMap, Modification, Reference, ResourceChange, Treatment};
pub use git::{Caps, Checkout, CloneError, fetch};
pub use infrastructure::{Resource, ResourceKind};
pub use mode::{ChangeMode, Check, CheckName};
pub use outline::{Body, Outline};
pub use plan::{Plan, PlannedFunction, PlannedModule, PlannedProgram, Status};
pub use remote::{Remote, TOKEN_VARIABLE};
pub use repository::Repository;
pub use request::{ConfiguredPort, Request, Settings, Source};
pub use risks::{Conflict, Level, Risk, RiskGroup, Site};
pub use steps::{Effort, Item, ItemKind, Phase, Step};
pub use targets::{Mapping, Target};
pub use tree::read_plain;

/// The panic message of a function that is declared and not yet ported.
pub const STUB: &str = "pyrity: not ported";
