//! Binds, builds and runs a Rust port against a corpus.
//!
//! [`build`] reads the port with `syn`, generates a harness that calls it, and compiles that. For a
//! program it builds the crate's binaries, and for a PyO3 crate a library that Python imports.
//! [`replay`] runs any port over a corpus, and [`mutants`] and [`cargo_test`] are the gate's lanes.

mod bind;
mod built;
mod cargo;
mod command;
mod compile;
mod error;
mod event;
mod extension;
mod files;
mod fingerprint;
mod harness;
mod kept;
mod lane;
mod mutants;
mod offer;
mod opening;
mod paste;
mod places;
mod programs;
mod recast;
mod replay;
mod rows;
mod run;
mod runtime;
mod settings;
mod source;
mod table;

pub use built::{Built, build};
pub use cargo::require_toolchain;
pub use error::Error;
pub use event::{Event, Progress};
pub use extension::{Imported, Interpreter, Library, extension_module};
pub use fingerprint::fingerprint;
pub use lane::cargo_test;
pub use mutants::mutants;
pub use offer::{Targets, binary_for, counterparts};
pub use replay::{once, replay};
pub use settings::{ClassSettings, PortSource, ProgramPort, Settings, TypeSettings};
