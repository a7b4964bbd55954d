//! How varied a function's vectors are, which decides whether matching all of them shows anything.

use std::collections::BTreeSet;

use pyrity_corpora::fresh::Fresh;
use pyrity_corpora::program::Program;
use pyrity_corpora::service::{Place, Request};
use pyrity_corpora::{Api, Effects, Hash, Kind, Node, ParamKind, Signature, Value, World};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::judge::Case;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Variety {
    /// The optional parameters that some call set to something other than their default, and the parts
    /// of the world that some input set.
    set: BTreeSet<String>,
    /// What the Python gave on the calls that returned.
    outcomes: Outcomes,
    /// What it did that nothing public shows.
    pub unseen: BTreeSet<String>,
    /// Whether some result was an iterator that was not followed to its end.
    pub was_cut: bool,
    /// The fresh values that were compared by their shape, each with its place.
    #[serde(default)]
    pub fresh: BTreeSet<String>,
    /// The most requests that the Python let through before it refused one as too many.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub refused_after: Option<u32>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
enum Outcomes {
    #[default]
    None,
    One(Hash),
    Several,
}

impl Outcomes {
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::None, only) | (only, Self::None) => only,
            _ if self == other => self,
            _ => Self::Several,
        }
    }
}

impl Variety {
    pub fn add(&mut self, case: &Case<'_>) {
        let Case { signature, outcome, .. } = case;
        for param in signature.params.iter().filter(|param| param.is_optional() && !case.is_run()) {
            let is_set = |value: &Value| match param.kind {
                ParamKind::Rest | ParamKind::Keywords => !value.children().is_empty(),
                _ => Some(value) != param.default.as_ref(),
            };
            if !self.set.contains(&param.name)
                && case.call().args.get(&param.name).is_some_and(is_set)
            {
                self.set.insert(param.name.clone());
            }
        }
        if let Some(line) = case.api.line_of(case.call()).filter(|_| !outcome.end.is_generic()) {
            self.set.extend(line.given().map(|given| given.argument.label().to_owned()));
        }
        if let Some(route) = case.api.route(&signature.name)
            && let Some(request) = Request::of(&case.call().args)
        {
            let given = route
                .parameters
                .iter()
                .filter(|it| !outcome.end.is_generic() && route.get(&request, it).is_some());
            self.set.extend(given.map(|it| it.name.clone()));
        }
        if outcome.end.ends_a_burst(case.input, case.earlier) {
            // The first outcome is that of the server's start.
            let admitted = case.earlier.iter().skip(1).filter(|it| !it.end.is_one_too_many());
            self.refused_after = self.refused_after.max(Some(admitted.count() as u32));
        }
        self.set.extend(case.input.world.parts());
        let world = &case.input.world;
        for (name, _) in world.files.iter().filter(|it| case.is_run() && *it.1 != Node::Absent) {
            self.set.extend([false, !world.has_empty(name)].map(|it| World::file_part(name, it)));
        }
        for Fresh { shape, place, .. } in &outcome.fresh {
            self.fresh.insert(if place.is_empty() {
                shape.to_string()
            } else {
                format!("{shape} under `{place}`")
            });
        }
        self.unseen.extend(outcome.unseen.iter().cloned());
        self.was_cut |= matches!(outcome.value(), Some(Value::Cut(_)));
        if self.outcomes == Outcomes::Several || !outcome.end.is_success() {
            return;
        }
        // What these do shows in the calls that follow them.
        let has_state = outcome.changed
            || signature.kind == Kind::Constructor
            || signature.shared_state.is_some();
        let hash = || Hash::of_json(&(outcome.value(), &outcome.effects));
        self.outcomes =
            if has_state { Outcomes::Several } else { self.outcomes.and(Outcomes::One(hash())) };
    }

    pub fn merge(&mut self, other: Self) {
        self.set.extend(other.set);
        self.outcomes = self.outcomes.and(other.outcomes);
        self.unseen.extend(other.unseen);
        self.was_cut |= other.was_cut;
        self.fresh.extend(other.fresh);
        self.refused_after = self.refused_after.max(other.refused_after);
    }

    pub fn has_one_outcome(&self) -> bool {
        matches!(self.outcomes, Outcomes::One(_))
    }

    /// Whether it has only ever said yes, or only ever no.
    pub fn has_one_answer(&self) -> bool {
        let hash = |answer| Hash::of_json(&(Some(Value::Bool(answer)), Effects::default()));
        [true, false].into_iter().any(|answer| self.outcomes == Outcomes::One(hash(answer)))
    }

    /// Those of some optional parameters that no call set.
    pub fn unset<'a>(&self, optional: &'a [String]) -> Vec<&'a str> {
        optional.iter().filter(|name| !self.set.contains(*name)).map(String::as_str).collect()
    }
}

/// What a call may leave out. For a subcommand, that is any option of the commands that lead to it.
pub(crate) fn optional_params(api: &Api, signature: &Signature, generates: bool) -> Vec<String> {
    let names: Vec<String> = match api.commands_of(&signature.name) {
        Some(path) => path.iter().flat_map(|it| it.inputs()).map(|it| it.label().into()).collect(),
        None if signature.is_of_a_program() => {
            let parameters =
                api.route(&signature.name).into_iter().flat_map(|route| &route.parameters);
            // A header may come from the config, where no vector shows it.
            parameters
                .filter(|it| !it.is_guess && it.place != Place::Header)
                .map(|it| it.name.clone())
                .collect()
        }
        None => signature
            .params
            .iter()
            .filter(|it| it.is_optional())
            .map(|it| it.name.clone())
            .collect(),
    };
    let mut parts = signature.world.needed_parts();
    let start = api.program_of(&signature.name).map(|(name, _)| Program::start(name));
    let start = start.and_then(|it| api.functions.get(&it));
    // Any route may rest on what its server read as it started.
    let at_the_start = start.into_iter().flat_map(|it| it.world.needed_parts());
    parts.extend(Vec::from_iter(at_the_start.filter(|it| !parts.contains(it))));
    if parts.iter().any(|part| part.starts_with('$')) {
        let base = api.base_world(start.unwrap_or(signature));
        parts.retain(|part| !part.strip_prefix('$').is_some_and(|it| base.names_its_database(it)));
    }
    // Every vector has an instant. Where only given inputs are wanted, that one is given too.
    parts.retain(|part| generates || part != World::CLOCK);
    [names, parts].concat()
}
