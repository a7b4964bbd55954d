//! What a build decided for each function. It is all that is needed to run the harness.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Binding, Location, Reason, Value};
use serde::{Deserialize, Serialize};

use crate::paste::Recipe;
use crate::places::Places;
use crate::recast::Recasts;
use crate::source::Index;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub rows: BTreeMap<String, Row>,
    pub places: Places,
    /// What cargo said, if the port does not compile.
    pub failure: Option<String>,
    /// For an extension, what its source says of each function.
    pub exports: BTreeMap<String, Export>,
    pub names: Names,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Export {
    pub location: Option<Location>,
    pub constants: Vec<Value>,
}

/// The names in the port's source that an error may have.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Names {
    /// The variants of its enums. Namesakes share an entry.
    pub variants: BTreeMap<String, BTreeSet<String>>,
    /// Each capitalised word of its code.
    pub words: BTreeSet<String>,
}

impl Names {
    /// Whether an entry of `[errors]` may mean a type or variant that the port has or uses.
    pub fn has(&self, entry: &str) -> bool {
        let mut parts = entry.split('<').next().unwrap_or(entry).rsplit("::");
        let last = parts.next().unwrap_or(entry);
        match parts.next().and_then(|owner| self.variants.get(owner)) {
            Some(variants) => variants.contains(last),
            None => {
                !last.starts_with(char::is_uppercase)
                    || self.words.contains(last)
                    || self.words.contains(&format!("Py{last}"))
            }
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Row {
    Bound(Box<Callable>),
    NotRun { reason: Reason, detail: String, candidates: Vec<String> },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Callable {
    /// Its place among the harness's bindings.
    pub number: usize,
    pub target: String,
    pub location: Option<Location>,
    /// The Python parameters, by index, that the port does not have.
    pub lacking: Vec<usize>,
    /// Those whose ints are of one type that reaches beyond `i64`, with its name.
    pub wide_ints: Vec<(usize, String)>,
    pub constants: Vec<Value>,
    pub recipe: Recipe,
    pub recasts: Recasts,
    /// Whether another crate, such as a test of the port's, can make the call.
    pub is_public: bool,
}

impl Row {
    pub fn unsupported(detail: String) -> Self {
        Self::NotRun { reason: Reason::Unsupported, detail, candidates: Vec::new() }
    }
}

/// The first error of cargo's, and its place.
pub fn gist(failure: &str) -> String {
    let first = failure.lines().next().unwrap_or_default();
    let place = failure.lines().nth(1).and_then(|line| line.trim().strip_prefix("--> "));
    format!("{first}{}", place.map(|place| format!(" ({place})")).unwrap_or_default())
}

impl Table {
    /// One without rows.
    pub fn of(index: &Index, places: &Places) -> Self {
        Self { places: places.clone(), names: index.names(), ..Self::default() }
    }

    pub fn callables(&mut self) -> impl Iterator<Item = (&String, &mut Callable)> {
        self.rows.iter_mut().filter_map(|(name, row)| match row {
            Row::Bound(callable) => Some((name, &mut **callable)),
            Row::NotRun { .. } => None,
        })
    }

    pub fn failed(complaint: String) -> Self {
        Self { failure: Some(complaint), ..Self::default() }
    }

    pub fn callable(&self, function: &str) -> Option<&Callable> {
        match self.rows.get(function)? {
            Row::Bound(callable) => Some(callable),
            Row::NotRun { .. } => None,
        }
    }

    pub fn binding(&self, function: &str) -> Binding {
        let not_run =
            |reason, detail: String| Binding::NotRun { reason, detail, candidates: Vec::new() };
        match (self.rows.get(function), &self.failure) {
            (Some(Row::Bound(bound)), _) => {
                Binding::Bound { target: bound.target.clone(), location: bound.location.clone() }
            }
            (Some(Row::NotRun { reason, detail, candidates }), _) => Binding::NotRun {
                reason: *reason,
                detail: detail.clone(),
                candidates: candidates.clone(),
            },
            (None, Some(failure)) => {
                not_run(Reason::Build, format!("the port does not compile: {}", gist(failure)))
            }
            (None, None) => {
                not_run(Reason::Unbound, "it is not in the API that the port was bound to".into())
            }
        }
    }
}
