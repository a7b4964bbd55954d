//! Compares outcomes, counts vectors and gates a port. Nothing here runs a program or reads a file.
//!
//! [`judge`] decides one input. A [`Tally`] adds up many, and [`conclude`] turns it into a [`Report`].

mod changes;
mod claim;
mod compare;
mod conclude;
mod conditions;
mod counts;
mod curl;
mod difference;
mod errors;
mod evidence;
mod findings;
mod gaps;
mod gate;
mod judge;
mod ledger;
mod limits;
mod loosening;
mod merge;
mod part;
mod path;
mod ratchet;
mod reasons;
mod redact;
mod report;
mod requests;
mod rules;
mod runs;
mod script;
mod sequence;
mod sessions;
mod show;
mod strength;
mod suggest;
mod tally;
mod tolerance;
mod traps;
mod variety;
mod waiver;
mod world;

pub use changes::{Changes, KnownFinding, Memory};
pub use conclude::conclude;
pub use counts::{Counts, Share, Status, counted, grouped};
pub use difference::{Cause, Difference, DifferenceKind, FirstDifference, InputClass};
pub use errors::{ErrorMap, PortFailure};
pub use evidence::{Evidence, RunFacts};
pub use judge::Judgement;
pub use ledger::{CallSet, VectorSets};
pub use loosening::Demands;
pub use merge::{MergeError, merge};
pub use part::{Only, Part, Shard};
pub use path::ValuePath;
pub use ratchet::{RatchetError, ratchet};
pub use reasons::ReasonText;
pub use report::{
    Approval, Assurance, Baseline, Condition, CoverageReport, CriticalReport, Drift, ErrorPair,
    Extras, FORMAT, Failure, FailureKind, Finding, FunctionReport, Gate, Lane, Lines, ModuleReport,
    Mutant, Mutants, NEVER_COMPARED, Narrowing, NotRun, Place, Provenance, ReadError, Report,
    Speed, Strength, ToleranceReport, TrapNote, WaiverReport,
};
pub use rules::{EffectsPolicy, FunctionRules, GateSettings, LaneName, Rules, Terms, share};
pub use sequence::{judge, judgements};
pub use show::{ShownCall, drift, show_answer, show_call, show_outcome};
pub use suggest::{Hint, Setting, Suggestions, suggest};
pub use tally::Tally;
pub use tolerance::{Compare, FileFormat, PathCompare, Tolerance};
pub use traps::Trap;
pub use waiver::Waiver;
