//! What a build decided for each function. It is all that is needed to run the harness.

use std::collections::BTreeMap;

use pyrity_corpora::{Binding, Location, Reason, Value};
use serde::{Deserialize, Serialize};

use crate::paste::Recipe;
use crate::places::Places;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub rows: BTreeMap<String, Row>,
    pub places: Places,
    /// What cargo said, if the port does not compile.
    pub failure: Option<String>,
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
}

impl Table {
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
                let first = failure.lines().next().unwrap_or_default();
                let place =
                    failure.lines().nth(1).and_then(|line| line.trim().strip_prefix("--> "));
                let place = place.map(|place| format!(" ({place})")).unwrap_or_default();
                not_run(Reason::Build, format!("the port does not compile: {first}{place}"))
            }
            (None, None) => {
                not_run(Reason::Unbound, "it is not in the API that the port was bound to".into())
            }
        }
    }
}
