//! Runs the legacy Python in the sandbox: capture, probing, coverage and test recording.
//!
//! An [`Oracle`] stages the sources once. Each [`Session`] is one sandboxed supervisor, which keeps
//! interpreters with the legacy imported and forks them for every function.

mod batch;
mod capture;
mod channel;
mod coverage;
mod describe;
mod editable;
mod error;
mod extension;
mod interpreter;
mod packages;
mod pieces;
mod probe;
mod recall;
mod record;
mod redaction;
mod session;
mod settings;
mod shims;
mod sites;
mod stage;
mod telling;
mod variety;
mod worker;

pub use capture::Captured;
pub use describe::Description;
pub use error::Error;
pub use extension::{Extension, Library};
pub use interpreter::{Interpreter, find_interpreter};
pub use probe::Timing;
pub use record::{Recording, Suite, TEST_SETTINGS, Unstorable};
pub use redaction::Redaction;
pub use session::{Oracle, Session};
pub use settings::{FunctionSettings, Settings, TypeSettings};
pub use stage::Tree;
