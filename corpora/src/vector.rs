//! Vectors: inputs with the outcomes that the legacy gave.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Effects, Failure, Input, Origin, SourcedInput, Value, VectorId};

/// One line of the corpus.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Vector {
    pub id: VectorId,
    pub origin: Origin,
    #[serde(rename = "calls")]
    pub input: Input,
    /// One for each call that was made. A sequence stops early when its first call gives no instance,
    /// and after [`End::Outside`] or [`End::Failed`]; the calls left over count nowhere.
    pub outcomes: Vec<Outcome>,
}

impl Vector {
    pub fn new(found: SourcedInput, outcomes: Vec<Outcome>) -> Self {
        Self { id: found.input.id(), origin: found.origin, input: found.input, outcomes }
    }

    /// Its place in a corpus file.
    pub fn order(&self) -> (&str, VectorId) {
        (self.input.entry(), self.id)
    }
}

/// What one call of the legacy did.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Outcome {
    pub end: End,
    /// The value of the function's `observe`, which is compared in place of the result.
    #[serde(
        default,
        deserialize_with = "crate::json::present",
        skip_serializing_if = "Option::is_none"
    )]
    pub observed: Option<Value>,
    #[serde(flatten)]
    pub effects: Effects,
    /// What else can be seen of the exception.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Box<Failure>>,
    /// The `when` expressions of waivers that are true of this call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<String>,
    /// Whether it changed its instance or an object among its arguments, private state included.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed: bool,
    /// What a call that returned `None` or a bool did that nothing public shows, such as `logs`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Returned(Value),
    /// The exception's class and then its bases, nearest first, without `BaseException` and `object`.
    /// Names are dotted unless built in.
    Raised(Vec<String>),
    /// The captures differ from each other. No value is kept, so the corpus stays repeatable.
    Unstable,
    /// `requires` is false or raises, or an argument's constructor raises.
    #[default]
    Outside,
    /// The Python did not import, hung, exited, or met a limit of the sandbox.
    Failed(String),
}

impl From<End> for Outcome {
    fn from(end: End) -> Self {
        Self { end, ..Self::default() }
    }
}

impl Outcome {
    /// The value to compare, if the call returned.
    pub fn value(&self) -> Option<&Value> {
        match &self.end {
            End::Returned(value) => Some(self.observed.as_ref().unwrap_or(value)),
            _ => None,
        }
    }
}
