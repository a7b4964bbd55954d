//! What any kind of port offers, and what it answers.

use std::collections::BTreeMap;

use num_bigint::BigInt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Casts, Detail, Effects, Failure, Input, Outcome, Value};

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

    /// The parameters of a function, by their Python names, whose ints reach beyond `i64` in the
    /// port, each with the least and the greatest.
    fn wide_ints(&self, _function: &str) -> BTreeMap<String, (BigInt, BigInt)> {
        BTreeMap::new()
    }

    /// The ways in which a function takes arrays, if it is generic over their elements.
    fn casts(&self, _function: &str) -> Casts {
        BTreeMap::new()
    }

    /// The dtypes that callers of a generic function could give it and no build has, in words.
    fn unbuilt_casts(&self, _function: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether an extension module has the function, and so takes over its Python callers.
    fn is_extension(&self, _function: &str) -> bool {
        false
    }

    /// Of an extension's function, the parameters that its callers can no longer pass by name.
    fn lost_names(&self, _function: &str) -> Vec<String> {
        Vec::new()
    }

    /// Whether a sequence may make a second instance while its first lives on.
    fn keeps_several_objects(&self) -> bool {
        false
    }

    /// Whether an entry of `[errors]` may name something in the port. One without source has all.
    fn has_name(&self, _entry: &str) -> bool {
        true
    }

    /// A Rust `#[test]` that fails on this port, and passes on one that answers as the Python does.
    fn test(&self, _divergence: &Divergence) -> Option<String> {
        None
    }
}

/// The last call of an input, on which the two sides differ.
#[derive(Debug, Clone, Copy)]
pub struct Divergence<'a> {
    pub input: &'a Input,
    pub outcome: &'a Outcome,
    pub answer: &'a Answer,
    /// The names of the errors that would do for what the Python raised.
    pub errors: &'a [String],
    /// The tolerance for floats.
    pub rel: f64,
    pub abs: f64,
    /// Whether no setting loosens how the parts of a value are compared.
    pub is_plain: bool,
}

/// How many items of an iterator a port gives, unless it is asked for more.
pub const ITEMS_AT_FIRST: usize = 1000;
/// How far an iterator is followed on either side.
pub const MOST_ITEMS: usize = 1_000_000;

pub trait Runner: Send {
    /// One reply for each input. A change of entry starts a fresh process, as does a crash or a hang.
    fn run(&mut self, inputs: &[&Input], detail: Detail) -> Result<Vec<PortResult>, PortError>;

    /// Runs one input, and follows its iterators for [`MOST_ITEMS`].
    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        self.run(&[input], Detail::Outcomes)
    }

    /// Makes the next input start in a fresh process that has reported no features.
    fn forget(&mut self);
}

/// Runs an input again if the port's iterator was cut where the Python's came to an end. Following
/// every iterator that far would make each endless one cost a million items.
pub fn follow_long_iterators(
    runner: &mut dyn Runner,
    input: &Input,
    outcomes: &[Outcome],
    reply: &mut PortResult,
) -> Result<(), PortError> {
    let is_long = |items: &[Value]| items.len() >= ITEMS_AT_FIRST;
    let was_cut_short =
        |(outcome, answer): (&Outcome, &Answer)| match (&answer.end, outcome.value()) {
            (PortEnd::Returned(Value::Cut(_)), Some(Value::Cut(_))) => false,
            (PortEnd::Returned(Value::Cut(_)), Some(Value::Bytes(bytes))) => {
                bytes.len() >= ITEMS_AT_FIRST
            }
            (PortEnd::Returned(Value::Cut(_)), Some(legacy)) => {
                legacy.children().len() >= ITEMS_AT_FIRST
            }
            (PortEnd::Returned(Value::Cut(_)), None) => {
                outcome.failure.as_ref().and_then(|it| it.yielded.as_deref()).is_some_and(is_long)
            }
            _ => false,
        };
    if outcomes.iter().zip(&reply.answers).any(was_cut_short)
        && let Some(longer) = runner.run_long(input)?.pop()
    {
        reply.answers = longer.answers;
    }
    Ok(())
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
    Unsupported,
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
pub struct PortResult {
    /// One for each call. A sequence stops early when its first call gives no instance, and after a
    /// crash or a hang.
    pub answers: Vec<Answer>,
    /// From an instrumented port: the edges, with bucketed counts, that it has not reported before.
    pub features: Vec<u32>,
    pub operands: Vec<(Value, Value)>,
    /// Its own fresh values, once samples stand in their places: see [`crate::fresh::adopt`].
    pub fresh: Vec<String>,
}

impl PortResult {
    /// The edges behind its features, sorted.
    pub fn edges(&self) -> Vec<u32> {
        let mut edges = Vec::from_iter(self.features.iter().map(|feature| feature / 8));
        edges.sort_unstable();
        edges.dedup();
        edges
    }
}

/// What one call of the port did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Answer {
    pub end: PortEnd,
    #[serde(flatten)]
    pub effects: Effects,
    /// What else can be seen of the error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// Whether it is an extension module's, whose values and errors are Python's own.
    #[serde(skip)]
    pub is_from_python: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PortEnd {
    /// With `Some` and `Ok` taken off. `()`, and a constructor that succeeds, give `None`.
    Returned(Value),
    /// `Option::None`, which is Python's `None` or a way to fail.
    Absent,
    /// A program ended with this status, and did not panic.
    Exited(u8),
    /// A server answered with this status.
    Replied(u16),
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

impl From<PortEnd> for Answer {
    fn from(end: PortEnd) -> Self {
        Self { end, effects: Effects::default(), failure: None, is_from_python: false }
    }
}

impl Answer {
    /// All the values that are compared.
    pub fn values(&self) -> Vec<&Value> {
        let result = if let PortEnd::Returned(value) = &self.end { Some(value) } else { None };
        result
            .into_iter()
            .chain(self.effects.values())
            .chain(self.failure.iter().flat_map(|failure| failure.fields.values()))
            .collect()
    }

    /// [`Answer::values`], to be changed.
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        let result = if let PortEnd::Returned(value) = &mut self.end { Some(value) } else { None };
        result
            .into_iter()
            .chain(self.effects.values_mut())
            .chain(self.failure.iter_mut().flat_map(|failure| failure.fields.values_mut()))
            .collect()
    }

    /// See [`Effects::tidy`].
    #[must_use]
    pub fn tidied(mut self, signature: &crate::Signature) -> Self {
        let result = if let PortEnd::Returned(value) = &self.end { Some(value) } else { None };
        self.effects.tidy(&signature.world, result);
        self
    }

    /// For a port whose dicts come in an order of its choosing, as those of Python and JSON do.
    pub fn with_dict_order(mut self) -> Self {
        if let PortEnd::Returned(value) = &mut self.end {
            value.keep_dict_order();
        }
        self.effects.after.0.iter_mut().for_each(|(_, value)| value.keep_dict_order());
        self
    }
}
