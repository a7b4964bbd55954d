//! Inputs: the calls that both sides get, and where they came from.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fields, Value, World};

#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Call {
    pub function: String,
    /// By parameter name, in the order of the signature. An omitted argument is absent: its default
    /// is in the signature.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub args: Fields,
    /// What a follow-up is called on. Any other method is called on what the first call made.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub on: Option<Receiver>,
}

/// An object that an earlier call of the same input returned or was given.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Receiver {
    /// The place of that call in the input, from 0.
    pub call: usize,
    /// The parameter whose argument is meant, as the call left it. Absent for the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub param: Option<String>,
}

impl Call {
    /// Whether a test has passed it something that cannot be stored.
    pub fn is_unstorable(&self) -> bool {
        self.args.values().any(|value| matches!(value, Value::Opaque(_)))
    }

    pub fn new(function: impl Into<String>, args: Fields) -> Self {
        Self { function: function.into(), args, on: None }
    }
}

/// One call, or a sequence: a call that yields an instance and then calls on that instance, or calls
/// of functions that share a module's state. Any of them may have follow-ups.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, JsonSchema)]
#[serde(from = "StoredInput")]
#[schemars(with = "StoredInput")]
#[non_exhaustive]
pub struct Input {
    pub calls: Vec<Call>,
    /// What the calls meet, over the [`crate::Api::base_world`] of their entry.
    pub world: World,
}

/// The calls of an input, and its world if it has one.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum StoredInput {
    Calls(Vec<Call>),
    InWorld(Vec<Call>, World),
}

impl From<StoredInput> for Input {
    fn from(stored: StoredInput) -> Self {
        match stored {
            StoredInput::Calls(calls) => Self::new(calls),
            StoredInput::InWorld(calls, world) => Self { calls, world },
        }
    }
}

impl Serialize for Input {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.world.is_empty() {
            self.calls.serialize(out)
        } else {
            (&self.calls, &self.world).serialize(out)
        }
    }
}

impl From<Call> for Input {
    fn from(call: Call) -> Self {
        Self::new(vec![call])
    }
}

impl Input {
    pub fn new(calls: Vec<Call>) -> Self {
        Self { calls, world: World::default() }
    }

    /// The same calls in another world.
    #[must_use]
    pub fn in_world(self, world: World) -> Self {
        Self { world, ..self }
    }

    /// The same input with other calls. Whatever else an input holds is kept.
    #[must_use]
    pub fn with_calls(&self, calls: Vec<Call>) -> Self {
        Self { calls, world: self.world.clone() }
    }

    /// The input as far as its call at `index`.
    #[must_use]
    pub fn up_to(&self, index: usize) -> Self {
        self.with_calls(self.calls.iter().take(index + 1).cloned().collect())
    }

    /// The function of the first call, by which inputs are grouped.
    pub fn entry(&self) -> &str {
        self.calls.first().map_or("", |call| &call.function)
    }

    pub fn id(&self) -> VectorId {
        let json = serde_json::to_vec(self).expect("every key of a value's JSON form is a string");
        let mut first = [0; 8];
        first.copy_from_slice(&blake3::hash(&json).as_bytes()[..8]);
        VectorId(u64::from_be_bytes(first))
    }

    /// The arguments, and then the values of the world.
    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.calls.iter().flat_map(|call| call.args.values()).chain(self.world.values())
    }

    /// [`Input::values`], to be changed.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let args = self.calls.iter_mut().flat_map(|call| &mut call.args.0);
        args.map(|(_, value)| value).chain(self.world.values_mut())
    }

    /// How much there is to read; see [`Value::weight`].
    pub fn weight(&self) -> u64 {
        64 * self.calls.len() as u64
            + self.world.weight()
            + self.values().map(|value| 16 + value.weight()).sum::<u64>()
    }
}

/// The first 64 bits of the BLAKE3 hash of an input's JSON, written as 16 hex digits.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
pub struct VectorId(#[schemars(with = "String")] pub u64);

impl fmt::Display for VectorId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for VectorId {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for VectorId {
    fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        hex::serde::deserialize(input).map(u64::from_be_bytes).map(Self)
    }
}

/// Where an input came from. When two origins give the same input, the earlier one here is kept.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Config,
    /// Recorded, but it cannot be stored as it was, or its replay gives another outcome than the
    /// test saw. It is never compared, and keeps its function from being `matched`.
    Unrepeatable,
    Test,
    Parametrize,
    Doctest,
    Recorded,
    /// Showed a divergence in a hunt.
    Witness,
    /// Edge values of the parameters' types.
    Edge,
    Explored,
}

impl Origin {
    /// Whether pyrity made the input up, so that `[inputs]` and the budget of steps apply to it.
    pub fn is_generated(self) -> bool {
        matches!(self, Self::Witness | Self::Edge | Self::Explored)
    }
}

/// An input with its origin, before it has outcomes.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(from = "StoredSourcedInput<Vec<Call>, World>")]
pub struct SourcedInput {
    pub origin: Origin,
    pub input: Input,
}

impl SourcedInput {
    /// Whether it only says that a test's call cannot be repeated.
    pub fn is_flawed(&self) -> bool {
        self.origin == Origin::Unrepeatable || self.input.calls.iter().any(Call::is_unstorable)
    }
}

/// Owned when it is read, and borrowed when it is written.
#[derive(Serialize, Deserialize)]
struct StoredSourcedInput<C, W> {
    origin: Origin,
    calls: C,
    #[serde(skip_serializing_if = "Option::is_none")]
    world: Option<W>,
}

impl From<StoredSourcedInput<Vec<Call>, World>> for SourcedInput {
    fn from(stored: StoredSourcedInput<Vec<Call>, World>) -> Self {
        Self {
            origin: stored.origin,
            input: Input { calls: stored.calls, world: stored.world.unwrap_or_default() },
        }
    }
}

impl Serialize for SourcedInput {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let world = Some(&self.input.world).filter(|world| !world.is_empty());
        StoredSourcedInput { origin: self.origin, calls: &self.input.calls, world }.serialize(out)
    }
}
