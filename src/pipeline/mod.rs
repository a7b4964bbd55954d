//! The stages from a source to a verdict. Each is a type that takes the one before:
//!
//! | Stage | Has |
//! |---|---|
//! | [`Source`] | The config and all that reading the Python shows. It keeps other runs out |
//! | [`Modules`] | Each module's state, the inputs of those that are due, and the API |
//! | [`Corpus`] | The outcomes: from [`Capture`], or as they are on disk |
//! | [`Hunt`] | Adds witnesses to a corpus, with a [`BuiltPort`] |
//! | [`Verification`] | Holds the port against the corpus, and gives the report |
//!
//! No Python starts before a stage needs it.

mod analysis;
mod api;
mod attempt;
mod capture;
mod changes;
mod corpus;
mod dependencies;
mod explore;
mod hunt;
mod hunted;
mod inputs;
mod interpreter;
mod modules;
mod outcomes;
pub mod port;
mod previous;
pub mod programs;
mod record;
mod replay;
mod retired;
mod rules;
mod show;
mod source;
mod state;
mod verify;

pub use analysis::{PlanSummary, SourceAnalysis};
pub use attempt::Attempt;
pub use capture::Capture;
pub use corpus::Corpus;
pub use hunt::Hunt;
pub use modules::{CaptureOptions, Modules};
pub use port::BuiltPort;
pub use rules::rules;
pub use show::Shown;
pub use source::Source;
pub use verify::{Verification, VerifyOptions, mutants};

const WAITING: &str = "Waiting for another run of pyrity in this project to finish.";
