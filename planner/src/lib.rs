//! Reads a Python repository without running it: its API, its imports and the inputs that it suggests.

mod api;
mod error;
mod eval;
mod hints;
mod imports;
mod inspect;
mod inspection;
mod manifest;
mod memo;
pub mod migration;
mod names;
mod overview;
mod parse;
mod programs;
mod sightings;
mod source;
mod syntax;

pub use error::Error;
pub use inspect::{Sources, inspect};
pub use inspection::{
    Definition, ExternalImport, Hazard, HazardKind, Import, ImportKind, Inspection, Problem,
    Settings, SourceModule,
};
pub use manifest::{FunctionInputs, Manifest, manifest};
pub use overview::Overview;
pub use parse::{parse_arguments, parse_input};
pub use programs::{Offered, offered, parse_runs};
pub use source::{Located, locate};
