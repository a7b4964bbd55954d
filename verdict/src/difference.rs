//! How two outcomes differ, and the cause that findings are grouped by.

use pyrity_corpora::{Input, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Trap;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Difference {
    pub(crate) cause: Cause,
    /// The first place at which the results, the arguments or the printed texts differ.
    pub spot: Option<Box<FirstDifference>>,
}

/// The innermost values that differ. A side is absent where it lacks an item or a key.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FirstDifference {
    /// Such as `result.lines[2].tax`.
    pub path: String,
    pub legacy: Option<Value>,
    pub port: Option<Value>,
    /// Whether a sequence on the way holds the same items on both sides, in another order.
    pub reordered: bool,
}

/// What a witness keeps while it shrinks.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
pub struct Cause {
    pub kind: DifferenceKind,
    /// Tells apart the panics, or the errors, of one kind: a line, or the hash of a name.
    pub site: u32,
    pub trap: Option<Trap>,
    pub input: InputClass,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum DifferenceKind {
    Value,
    /// The Python returns, and the port gives an error.
    Error,
    /// The Python raises, and the port returns.
    MissingError,
    /// Both fail, and `[errors]` wants another failure of the port.
    WrongError,
    Arguments,
    Stdout,
    /// Files, rows, variables, requests or what a stand-in was given differ.
    World,
    Panic,
    Todo,
    Crash,
    Timeout,
    Unstable,
    Overflow,
    /// A program exits with another status.
    Status,
    Stderr,
    /// A program takes words that the Python's parser refuses.
    Accepted,
    /// A program fails where the Python shows its help or its version.
    NoHelp,
    /// A program or a server refuses what the Python's parser takes only by being lenient.
    Leniency,
    /// A server answers with another status.
    Reply,
    /// A server answers with another body, other headers or other cookies.
    Body,
    /// A server lets a request through that the Python refuses for its credentials.
    Unguarded,
    /// A server dies, hangs, streams without end or speaks broken HTTP.
    NoReply,
}

/// The most unusual thing in an input, plainest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum InputClass {
    Plain,
    Negative,
    NonAscii,
    NonFinite,
    /// An int at or past the end of 32 bits.
    IntegerEdge,
}

impl Difference {
    /// All that a port lacks of the Python's leniencies have one cause.
    pub(crate) fn leniency() -> Self {
        let cause = Cause {
            kind: DifferenceKind::Leniency,
            site: 0,
            trap: Some(Trap::Leniency),
            input: InputClass::Plain,
        };
        Self { cause, spot: None }
    }

    pub fn cause(&self) -> Cause {
        self.cause
    }
}

impl Cause {
    /// Whether a smaller input with the cause `other` may stand for one with this cause: it shows
    /// the same difference, and needs nothing more unusual.
    pub fn shrinks_to(self, other: Self) -> bool {
        self.is_alike(other) && other.input <= self.input
    }

    /// Whether the two are the same difference, on whatever class of input.
    pub fn is_alike(self, other: Self) -> bool {
        (self.kind, self.site, self.trap) == (other.kind, other.site, other.trap)
    }

    /// Whether it lies at the edge of an integer type.
    pub fn is_edge(self) -> bool {
        match self.trap {
            Some(trap) => matches!(trap, Trap::Overflow | Trap::Wrapping | Trap::Saturation),
            None => self.input == InputClass::IntegerEdge,
        }
    }
}

impl DifferenceKind {
    /// What the port does, to follow the function's name.
    pub fn summary(self) -> &'static str {
        match self {
            Self::Value => "returns another value",
            Self::Error => "fails where the Python returns",
            Self::MissingError => "returns where the Python raises",
            Self::WrongError => "fails with another error",
            Self::Arguments => "leaves its arguments in another state",
            Self::Stdout => "prints something else",
            Self::World => "does something else to its world",
            Self::Panic => "panics where the Python returns",
            Self::Todo => "reaches a todo!()",
            Self::Crash => "crashes",
            Self::Timeout => "hangs",
            Self::Unstable => "answers differently from run to run",
            Self::Overflow => "overflows",
            Self::Status => "exits with another status",
            Self::Stderr => "uses stderr in another way",
            Self::Accepted => "accepts what the Python's parser refuses",
            Self::NoHelp => "fails where the Python shows its help or its version",
            Self::Reply => "answers with another status",
            Self::NoReply => "gives no whole reply",
            Self::Body => "answers something else",
            Self::Unguarded => "lets through what the Python refuses for its credentials",
            Self::Leniency => "is less lenient than the Python's parser",
        }
    }
}

impl InputClass {
    /// The class of an input, as far as its call at `index`.
    pub fn of(input: &Input, index: usize) -> Self {
        let mut class = Self::Plain;
        for value in input.calls.iter().take(index + 1).flat_map(|call| call.args.values()) {
            class = class.max(Self::within(value));
        }
        class
    }

    fn within(value: &Value) -> Self {
        match value {
            // An int that stands for an address or the like is large without being at an edge.
            Value::Built(built) if Self::of_value(&built.value) == Self::IntegerEdge => Self::Plain,
            _ => {
                value.children().into_iter().map(Self::within).fold(Self::of_value(value), Ord::max)
            }
        }
    }

    fn of_value(value: &Value) -> Self {
        match value {
            Value::Int(number) => match i32::try_from(number) {
                Err(_) | Ok(i32::MIN | i32::MAX) => Self::IntegerEdge,
                Ok(..0) => Self::Negative,
                Ok(_) => Self::Plain,
            },
            Value::Float(number) if !number.0.is_finite() => Self::NonFinite,
            Value::Float(number) if number.0 < 0.0 => Self::Negative,
            Value::Str(text) if !text.is_ascii() => Self::NonAscii,
            Value::Surrogates(_) => Self::NonAscii,
            _ => Self::Plain,
        }
    }

    /// What every input of a finding holds, to follow its summary.
    pub(crate) fn phrase(self) -> &'static str {
        match self {
            Self::Plain | Self::Negative => "",
            Self::NonAscii => " on non-ASCII text",
            Self::NonFinite => " on NaN or infinity",
            Self::IntegerEdge => " on very large ints",
        }
    }
}
