//! Vectors: inputs with the outcomes that the legacy gave.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fresh::Fresh;
use crate::json::Few;
use crate::service::TOO_MANY;
use crate::{Call, Effects, Failure, Input, Origin, SourcedInput, Value, VectorId, World, repeats};

/// An input with the outcomes that the legacy gave.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "OwnedVector")]
pub struct Vector {
    pub id: VectorId,
    pub origin: Origin,
    pub input: Input,
    pub outcomes: Vec<Outcome>,
}

/// One line of the corpus.
#[derive(Serialize, Deserialize, JsonSchema)]
struct StoredVector<C, W, O> {
    id: VectorId,
    origin: Origin,
    calls: C,
    /// What the calls meet, over the worlds that `corpus.json` holds for all and for their function.
    #[serde(skip_serializing_if = "Option::is_none")]
    world: Option<W>,
    /// One for each call that was made. A sequence stops early when its first call gives no instance,
    /// and after `outside` or `failed`; the calls left over count nowhere.
    outcomes: O,
}

type OwnedVector = StoredVector<Few<Call>, Box<World>, Few<Outcome>>;

impl TryFrom<OwnedVector> for Vector {
    type Error = &'static str;

    fn try_from(stored: OwnedVector) -> Result<Self, Self::Error> {
        let StoredVector { id, origin, calls: Few(calls), world, outcomes: Few(mut outcomes) } =
            stored;
        repeats::unfold(&mut outcomes)?;
        let input = Input::new(calls).in_world(world.map(|world| *world).unwrap_or_default());
        Ok(Self { id, origin, input, outcomes })
    }
}

impl Serialize for Vector {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self { id, origin, input, outcomes } = self;
        let world = Some(&input.world).filter(|world| !world.is_empty());
        let outcomes = repeats::folded(outcomes);
        StoredVector { id: *id, origin: *origin, calls: &input.calls, world, outcomes }
            .serialize(out)
    }
}

impl JsonSchema for Vector {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Vector".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        StoredVector::<Vec<Call>, World, Vec<Outcome>>::json_schema(generator)
    }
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
    /// The values that are new on every run and first appear in this call.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fresh: Vec<Fresh>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum End {
    Returned(Value),
    /// The exception's class and then its bases, nearest first, without `BaseException` and `object`.
    /// Names are dotted unless built in.
    Raised(Vec<String>),
    /// A program ended with this status.
    Exited(u8),
    /// A program's parser refused its words.
    Refused,
    /// A program showed its help or its version, and succeeded.
    Helped,
    /// A service answered with this status. The rest of the reply is among the parts of the `world`.
    Replied(u16),
    /// The framework of a service, and not its own code, wrote a refusal with this status.
    Rejected(u16),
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

impl End {
    /// Whether the call did its work: it returned, its program exited with 0, or its service did not refuse it.
    pub fn is_success(&self) -> bool {
        matches!(self, Self::Returned(_) | Self::Exited(0) | Self::Replied(..400))
    }

    /// Whether a request met an uncaught exception, or got a 5xx.
    pub fn is_a_servers_failure(&self) -> bool {
        matches!(self, Self::Raised(_) | Self::Replied(500..) | Self::Rejected(500..))
    }

    /// Whether a parser or a framework answered, so that the project's own code had no say.
    pub fn is_generic(&self) -> bool {
        matches!(self, Self::Refused | Self::Helped | Self::Rejected(_))
    }

    pub fn is_one_too_many(&self) -> bool {
        matches!(self, Self::Replied(TOO_MANY) | Self::Rejected(TOO_MANY))
    }

    /// Whether it refuses as one too many the call of `input` that follows the `earlier` outcomes. Some
    /// libraries say so with 403, to a request that has just succeeded.
    pub fn ends_a_burst(&self, Input { calls, .. }: &Input, earlier: &[Outcome]) -> bool {
        let is_forbidden = matches!(self, Self::Replied(403) | Self::Rejected(403));
        let at = earlier.len();
        let repeats_a_success =
            || earlier.last().is_some_and(|it| it.end.is_success() && calls[at - 1] == calls[at]);
        self.is_one_too_many() || (is_forbidden && repeats_a_success())
    }

    /// Whether a port can be held to it.
    pub fn is_comparable(&self) -> bool {
        !matches!(self, Self::Unstable | Self::Outside | Self::Failed(_))
    }
}

impl Outcome {
    /// All the values that are compared.
    pub fn values(&self) -> Vec<&Value> {
        self.value()
            .into_iter()
            .chain(self.effects.values())
            .chain(self.failure.iter().flat_map(|failure| failure.fields.values()))
            .collect()
    }

    /// [`Outcome::values`], to be changed.
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        let result = match &mut self.end {
            End::Returned(value) => Some(self.observed.as_mut().unwrap_or(value)),
            _ => None,
        };
        result
            .into_iter()
            .chain(self.effects.values_mut())
            .chain(self.failure.iter_mut().flat_map(|failure| failure.fields.values_mut()))
            .collect()
    }

    /// The value to compare, if the call returned.
    pub fn value(&self) -> Option<&Value> {
        match &self.end {
            End::Returned(value) => Some(self.observed.as_ref().unwrap_or(value)),
            _ => None,
        }
    }
}
