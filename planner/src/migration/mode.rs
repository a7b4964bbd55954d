//! The kind of change that a goal asks of a repository, and the checks that a plan must pass.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::goal::Goal;
use super::language::{self, PYTHON, RUST};
use super::page::code;
use super::request::Request;
use super::{Baseline, Repository};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ChangeMode {
    Greenfield,
    Modify,
    Migration,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum CheckName {
    LanguageReconciled,
    ChangeFootprintSurfaced,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Check {
    pub name: CheckName,
    pub passed: bool,
    pub detail: String,
    /// The reason for which its failure is accepted.
    pub waived: Option<String>,
}

impl Check {
    pub fn blocks(&self) -> bool {
        !self.passed && self.waived.is_none()
    }

    pub(super) fn new(name: CheckName, outcome: Result<String, String>, request: &Request) -> Self {
        let reason = request.settings.waive.get(&name);
        let waived = reason.filter(|reason| outcome.is_err() && !reason.trim().is_empty());
        Self {
            name,
            passed: outcome.is_ok(),
            waived: waived.cloned(),
            detail: outcome.unwrap_or_else(|detail| detail),
        }
    }
}

impl fmt::Display for ChangeMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for CheckName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for CheckName {
    type Err = serde::de::value::Error;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::deserialize(serde::de::value::StrDeserializer::new(name))
    }
}

pub(super) struct Mode {
    pub change: ChangeMode,
    pub source: Option<String>,
    pub target: Option<String>,
    /// The outcome of `language-reconciled`.
    pub reconciled: Result<String, String>,
}

impl Mode {
    pub fn decide(goal: Option<&Goal>, repository: &Repository, request: &Request) -> Self {
        let baseline = &repository.baseline;
        let has_python = !request.python.modules.is_empty() || !request.retired.is_empty();
        let has = |language: &str| baseline.languages.iter().any(|known| known == language);
        let (from, to) = goal.map_or((None, None), |goal| (goal.source, goal.target));
        let is_moving = goal.is_some_and(|goal| goal.moves && to.is_some());
        if !baseline.available {
            let change = match goal.is_some_and(|goal| goal.needs_baseline) {
                true if is_moving && from != to => ChangeMode::Migration,
                true => ChangeMode::Modify,
                false => ChangeMode::Greenfield,
            };
            return Self::new(
                change,
                from,
                to,
                Ok("There is no baseline to conflict with.".into()),
            );
        }
        if is_nearly_empty(repository, request) {
            let reconciled = match from.filter(|_| is_moving) {
                Some(from) => Err(format!(
                    "The goal starts from {from}, but the repository holds nearly no code. Check the path and `--ref`."
                )),
                None => Ok("There is no code to conflict with.".into()),
            };
            return Self::new(ChangeMode::Greenfield, None, to, reconciled);
        }
        let main = baseline.languages.first().map(String::as_str);
        let own = from.filter(|from| has(from)).or(has_python.then_some(PYTHON)).or(main);
        let is_ported = has_python && (request.port.is_some() || goal.is_none());
        let wanted = to.filter(|to| {
            is_moving && Some(*to) != own && from.is_none_or(|from| Some(from) == own)
        });
        let (change, source, target) = match (is_ported, wanted) {
            (true, _) => (ChangeMode::Migration, Some(PYTHON), Some(RUST)),
            (false, Some(to)) => (ChangeMode::Migration, own, Some(to)),
            (false, None) => {
                let kept = to.filter(|to| has(to)).or(main).or(own);
                (ChangeMode::Modify, kept, kept)
            }
        };
        let mut named = from.into_iter().chain(to);
        let foreign = named.find(|named| {
            Some(*named) != source && Some(*named) != target && (is_moving || !has(named))
        });
        let reconciled = match (foreign, change) {
            (Some(foreign), _) => Err(conflict(foreign, baseline, is_ported)),
            (None, ChangeMode::Migration) => Ok(format!(
                "The plan goes from {} to {}.",
                source.unwrap_or_default(),
                target.unwrap_or_default()
            )),
            (None, _) => Ok("The goal keeps the repository's language.".into()),
        };
        Self::new(change, source, target, reconciled)
    }

    fn new(
        change: ChangeMode,
        source: Option<&str>,
        target: Option<&str>,
        reconciled: Result<String, String>,
    ) -> Self {
        Self {
            change,
            source: source.map(str::to_owned),
            target: target.map(str::to_owned),
            reconciled,
        }
    }
}

fn conflict(named: &str, baseline: &Baseline, is_ported: bool) -> String {
    if is_ported {
        return format!(
            "The goal names {named}, but the configured port goes from python to rust. Reword the goal, or remove `[port]`."
        );
    }
    let own = baseline.languages.first().map_or("no known language", String::as_str);
    let example = code(&format!("rewrite NAME from {own} to LANGUAGE"));
    format!(
        "The goal names {named}, but the repository is in {own} and the goal is no migration from it. Keep to {own}, or word the goal as {example}."
    )
}

/// Whether there is no more than what `uv init` or `cargo new` leaves.
fn is_nearly_empty(repository: &Repository, request: &Request) -> bool {
    const FEW: usize = 10;
    const DEFINERS: &[&str] = &["def", "class", "fn", "func", "function"];
    let files = repository.tree.files.iter();
    let code: Vec<_> = files.filter(|path| language::of_path(path).is_some()).take(FEW).collect();
    let is_plainly_there = code.len() == FEW
        || !repository.baseline.infrastructure.is_empty()
        || !request.retired.is_empty()
        || request.python.functions.has_api;
    if is_plainly_there {
        return false;
    }
    let texts: Vec<String> = code.iter().filter_map(|path| repository.tree.read(path)).collect();
    let lines = texts.iter().flat_map(|text| text.lines()).map(str::trim);
    let lines: Vec<&str> =
        lines.filter(|line| !line.is_empty() && !line.starts_with(['#', '/'])).collect();
    let defines = |line: &&str| {
        line.split(' ').take(3).any(|word| DEFINERS.contains(&word)) && !line.contains(" main(")
    };
    let imports = request.python.modules.iter().any(|module| !module.imports.is_empty());
    lines.len() < FEW && !lines.iter().any(defines) && !imports
}
