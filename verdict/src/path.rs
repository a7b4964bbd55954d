//! Places in an outcome: the patterns that a config names, and the trail that a comparison leaves.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use pyrity_corpora::Value;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The root of every place in a returned value.
pub(crate) const RESULT: &str = "result";

/// `result` or a parameter's name, then steps: `.field` or `.key`, `[2]`, `['a*.log']`, and `[*]` for
/// any. A part of the world, such as `files`, may come first too.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct ValuePath(Vec<PathStep>);

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum PathStep {
    Any,
    Index(usize),
    Name(String),
    /// A key, in which `*` stands for any text.
    Key(String),
}

/// The way from the root to the values being compared. It lives on the stack.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Trail<'a> {
    parent: Option<&'a Trail<'a>>,
    step: Step<'a>,
    depth: usize,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Step<'a> {
    Name(&'a str),
    Index(usize),
    Key(&'a Value),
    /// A member of a set, or a dict's key itself.
    Member,
}

impl<'a> Trail<'a> {
    pub fn root(name: &'a str) -> Self {
        Self { parent: None, step: Step::Name(name), depth: 1 }
    }

    pub fn then(&'a self, step: Step<'a>) -> Self {
        Self { parent: Some(self), step, depth: self.depth + 1 }
    }

    pub fn is_root(&self) -> bool {
        self.parent.is_none()
    }

    pub fn is_result(&self) -> bool {
        self.parent.is_none() && matches!(self.step, Step::Name(RESULT))
    }

    fn upwards(&self) -> impl Iterator<Item = Step<'a>> {
        std::iter::successors(Some(*self), |trail| trail.parent.copied()).map(|trail| trail.step)
    }

    /// The place without its indexes and keys, which is the same for all items of a collection.
    pub fn outline(&self) -> String {
        match (self.parent, self.step) {
            (None, _) => self.to_string(),
            (Some(parent), Step::Name(name)) => format!("{}.{name}", parent.outline()),
            (Some(parent), _) => format!("{}[*]", parent.outline()),
        }
    }
}

impl Display for Trail<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.parent.map_or(Ok(()), |parent| parent.fmt(f))?;
        match self.step {
            Step::Name(name) if self.parent.is_none() => f.write_str(name),
            Step::Name(name) => write!(f, ".{name}"),
            Step::Index(index) => write!(f, "[{index}]"),
            Step::Key(key) => write!(f, "[{key}]"),
            Step::Member => f.write_str("[*]"),
        }
    }
}

impl PathStep {
    fn admits(&self, step: Step<'_>) -> bool {
        match (self, step) {
            (Self::Any, _) => true,
            (Self::Name(name), Step::Name(other)) => name == other,
            (Self::Name(name), Step::Key(Value::Str(other))) => name == other,
            (Self::Key(glob), Step::Key(Value::Str(key))) => {
                pyrity_corpora::matches_wildcards(glob, key)
            }
            (Self::Index(index), Step::Index(other)) => *index == other,
            (Self::Index(index), Step::Key(Value::Int(other))) => {
                usize::try_from(other) == Ok(*index)
            }
            _ => false,
        }
    }
}

impl ValuePath {
    /// `result`, or the name of a parameter.
    pub fn root(&self) -> &str {
        match self.0.first() {
            Some(PathStep::Name(name)) => name,
            _ => RESULT,
        }
    }

    /// Of two paths that cover a place, the one that ranks higher decides.
    pub(crate) fn rank(&self) -> (usize, usize) {
        let exact = self.0.iter().filter(|step| **step != PathStep::Any);
        (self.0.len(), exact.count())
    }

    /// Whether the trail ends at this place or beneath it.
    pub(crate) fn covers(&self, trail: &Trail<'_>) -> bool {
        trail.depth.checked_sub(self.0.len()).is_some_and(|beneath| {
            let mut pairs = self.0.iter().rev().zip(trail.upwards().skip(beneath));
            pairs.all(|(pattern, step)| pattern.admits(step))
        })
    }

    /// The path that covers just the places that both cover, if there are any.
    pub(crate) fn overlap(&self, other: &Self) -> Option<Self> {
        let steps = (0..self.0.len().max(other.0.len())).map(|depth| {
            match [self, other].map(|path| path.0.get(depth).unwrap_or(&PathStep::Any)) {
                [PathStep::Any, step] | [step, PathStep::Any] => Some(step.clone()),
                [ours, theirs] => (ours == theirs).then(|| ours.clone()),
            }
        });
        steps.collect::<Option<_>>().map(Self)
    }

    pub(crate) fn names(&self, trail: &Trail<'_>) -> bool {
        trail.depth == self.0.len() && self.covers(trail)
    }
}

impl FromStr for ValuePath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut rest = format!(".{text}");
        let mut step = || {
            let (step, after) =
                match (rest.strip_prefix("['"), rest.strip_prefix('['), rest.strip_prefix('.')) {
                    (Some(quoted), ..) => quoted
                        .split_once("']")
                        .map(|(key, after)| (PathStep::Key(key.into()), after))?,
                    (_, Some(index), _) => match index.split_once(']')? {
                        ("*", after) => (PathStep::Any, after),
                        (index, after) => (PathStep::Index(index.parse().ok()?), after),
                    },
                    (.., name) => {
                        let (name, after) =
                            name?.split_at(name?.find(['.', '[']).unwrap_or(name?.len()));
                        (!name.is_empty() && !name.contains([']', '*']))
                            .then(|| (PathStep::Name(name.into()), after))?
                    }
                };
            rest = after.to_owned();
            Some(step)
        };
        let steps = Some(std::iter::from_fn(&mut step).collect()).filter(|_| rest.is_empty());
        steps.map(Self).ok_or_else(|| {
            format!("{text:?} is not a place in a value; write one such as \"result.lines[*].tax\"")
        })
    }
}

impl Display for ValuePath {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(self.root())?;
        self.0.iter().skip(1).try_for_each(|step| match step {
            PathStep::Any => f.write_str("[*]"),
            PathStep::Index(index) => write!(f, "[{index}]"),
            PathStep::Name(name) => write!(f, ".{name}"),
            PathStep::Key(key) => write!(f, "['{key}']"),
        })
    }
}

impl TryFrom<String> for ValuePath {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<ValuePath> for String {
    fn from(path: ValuePath) -> Self {
        path.to_string()
    }
}
