//! The `[errors]` table, and when two failures are equal.

mod unknown;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use pyrity_corpora::{PortEnd, short_name};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// By Python class, bare or dotted: the types and variants that the port may answer, or `Err`,
/// `None`, `panic` and `exit`. A function overrides it by class, with `extend`.
pub type ErrorMap = BTreeMap<String, Vec<String>>;

/// What `[errors]` calls any failing status of a program.
static EXIT: LazyLock<[String; 1]> = LazyLock::new(|| ["exit".into()]);

/// A way in which a port fails that `[errors]` can allow.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PortFailure {
    /// With its names, most exact first.
    Err(Vec<String>),
    None,
    Panic,
}

/// [`PortFailure`], borrowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failing<'a> {
    Err(&'a [String]),
    None,
    Panic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mapping {
    Allowed,
    Refused,
    Unmapped,
}

impl PortFailure {
    pub(crate) fn borrowed(&self) -> Failing<'_> {
        match self {
            Self::Err(names) => Failing::Err(names),
            Self::None => Failing::None,
            Self::Panic => Failing::Panic,
        }
    }
}

impl<'a> Failing<'a> {
    pub fn of(response: &'a PortEnd) -> Option<Self> {
        match response {
            PortEnd::Error { names, .. } => Some(Self::Err(names)),
            PortEnd::Absent => Some(Self::None),
            PortEnd::Exited(1..) => Some(Self::Err(&*EXIT)),
            PortEnd::Panic { message, .. } if !is_overflow(message) && !is_todo(message) => {
                Some(Self::Panic)
            }
            _ => None,
        }
    }

    pub fn owned(self) -> PortFailure {
        match self {
            Self::Err(names) => PortFailure::Err(names.to_vec()),
            Self::None => PortFailure::None,
            Self::Panic => PortFailure::Panic,
        }
    }

    /// The most exact entry of `[errors]` that allows it.
    pub fn entry(self) -> &'a str {
        match self {
            Self::Err(names) => names.first().map_or("Err", String::as_str),
            Self::None => "None",
            Self::Panic => "panic",
        }
    }

    pub fn is_allowed_by(self, entry: &str) -> bool {
        match (self, entry) {
            (Self::Err(_), "Err") | (Self::None, "None") | (Self::Panic, "panic") => true,
            (_, "None" | "panic") => false,
            (Self::Err(names), _) => names.iter().any(|name| is_named(name, entry)),
            _ => false,
        }
    }

    fn has_name_of(self, class: &str) -> bool {
        let class = short_name(class);
        let Self::Err(names) = self else { return false };
        !matches!(class, "Error" | "Exception") && names.iter().any(|name| is_named(name, class))
    }
}

/// What stands before `tail` in a Rust or Python path that ends with it.
fn before<'a>(path: &'a str, tail: &str) -> Option<&'a str> {
    let head = path.strip_suffix(tail)?;
    head.strip_suffix("::").or(head.strip_suffix('.'))
}

/// An entry may leave out the type of a variant, and may add the modules of a type.
fn is_named(name: &str, entry: &str) -> bool {
    let is_module = |head: &str| !head.contains(char::is_uppercase);
    name == entry || before(name, entry).is_some() || before(entry, name).is_some_and(is_module)
}

/// The entries for an exception, whose nearest mapped class decides.
pub(crate) fn entries<'a>(
    map: &'a ErrorMap,
    classes: &[String],
) -> Option<(&'a String, &'a Vec<String>)> {
    classes.iter().find_map(|class| {
        let tails = class.match_indices('.').map(|(dot, _)| &class[dot + 1..]);
        std::iter::once(class.as_str()).chain(tails).find_map(|key| map.get_key_value(key))
    })
}

pub(crate) fn mapping(map: &ErrorMap, classes: &[String], failing: Failing<'_>) -> Mapping {
    if classes.first().is_some_and(|class| failing.has_name_of(class)) {
        return Mapping::Allowed;
    }
    match entries(map, classes) {
        Some((_, allowed)) if allowed.iter().any(|entry| failing.is_allowed_by(entry)) => {
            Mapping::Allowed
        }
        Some(_) => Mapping::Refused,
        None => Mapping::Unmapped,
    }
}

/// Whether a panic comes from rustc's overflow checks.
pub(crate) fn is_overflow(message: &str) -> bool {
    message.starts_with("attempt to ") && message.ends_with(" with overflow")
}

pub(crate) fn is_todo(message: &str) -> bool {
    message.starts_with("not yet implemented")
}

pub(crate) fn is_stub(message: &str) -> bool {
    message.ends_with("pyrity: not ported")
}
