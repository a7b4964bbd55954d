//! What any kind of port offers, and what it answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fields, Input, Outcome, Value};

/// Why a runner could not go on. What the code under test does is an [`Answer`], never this.
pub type PortError = Box<dyn std::error::Error + Send + Sync>;

/// A crate, an extension module or a command, ready to be run.
pub trait Port: Sync {
    fn binding(&self, function: &str) -> Binding;

    /// Starts a sandboxed worker.
    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError>;

    /// The constants in the port's source that bear on a function.
    fn constants(&self, _function: &str) -> Vec<Value> {
        Vec::new()
    }

    /// A Rust `#[test]` that makes these calls and expects `last` of the last one.
    fn test(&self, _input: &Input, _last: &Outcome) -> Option<String> {
        None
    }
}

pub trait Runner: Send {
    /// One reply for each input. A change of entry starts a fresh process, as does a crash or a hang.
    /// With `operands`, an instrumented port also tells what it compared.
    fn run(&mut self, inputs: &[&Input], operands: bool) -> Result<Vec<Reply>, PortError>;

    /// Makes the next input start in a fresh process that has reported no features.
    fn forget(&mut self);
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Binding {
    Bound {
        /// The Rust path or closure.
        target: String,
        location: Option<Location>,
    },
    NotRun {
        reason: Reason,
        detail: String,
        /// Rust paths that may be what was meant, likeliest first.
        candidates: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    /// Relative to the config's folder; in a dependency, to the folder that holds the package.
    pub path: String,
    pub line: u32,
}

/// Why something was not compared.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    Unbound,
    Signature,
    Build,
    Stub,
    Narrowed,
    UnmappedError,
    Unobserved,
    Effects,
    Environment,
    NoInputs,
    OnlyErrors,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Reply {
    /// One for each call. A sequence stops early when its first call gives no instance, and after a
    /// crash or a hang.
    pub answers: Vec<Answer>,
    /// From an instrumented port: the edges, with bucketed counts, that it has not reported before.
    pub features: Vec<u32>,
    pub operands: Vec<(Value, Value)>,
}

/// What one call of the port did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub end: Response,
    /// The `&mut` arguments that the call changed, as it left them, by their Python names.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub after: Fields,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub stdout: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Response {
    /// With `Some` and `Ok` taken off. `()`, and a constructor that succeeds, give `None`.
    Returned(Value),
    /// `Option::None`, which is Python's `None` or a way to fail.
    Absent,
    /// An `Err`, or an exception of an extension module.
    Error {
        /// What `[errors]` may call it, most exact first: `Error::Empty`, `Error`. For a boxed error,
        /// the names of what is inside come first; for an exception, its class and bases.
        names: Vec<String>,
        /// As a person should read it: `Err(Error::Empty)`, `raises ValueError`.
        shown: String,
    },
    Panic {
        message: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        location: Option<Location>,
    },
    /// The process ended: `exit status 0`, `signal 6`, `stack overflow`.
    Crash(String),
    /// Confirmed by running the input alone.
    Timeout,
    /// Two runs of the port gave different answers.
    Unstable,
    /// The call was not made, because the port's parameters cannot express it.
    Inexpressible {
        /// The Python parameter.
        param: String,
        /// Such as `u32 cannot hold it` or `the port has no such parameter`; never the value itself.
        detail: String,
        /// Whether all that is wrong is an int beyond the range of the port's integer type.
        range: bool,
    },
    /// The call was not made, for want of a binding.
    Skipped { reason: Reason, detail: String },
}

impl From<Response> for Answer {
    fn from(end: Response) -> Self {
        Self { end, after: Fields::default(), stdout: String::new() }
    }
}
