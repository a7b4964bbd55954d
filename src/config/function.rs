//! A `[function."…"]` table, and how a more specific one overrides a glob.

use std::collections::BTreeMap;

use pyrity_corpora::{FloatDomain, IntDomain, TextDomain};
use pyrity_verdict::{Compare, EffectsPolicy, ErrorMap};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Inputs, WorldTable};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct FunctionTable {
    /// The Rust function's path, or a closure.
    pub rust: Option<String>,
    /// Argument lists, as Python.
    pub inputs: Vec<String>,
    /// Argument lists that must match, whatever the threshold.
    pub critical: Vec<String>,
    /// The types of parameters, in place of their hints.
    pub types: BTreeMap<String, String>,
    /// Keyword arguments that every Python call gets and the port never sees.
    pub fixed: Option<String>,
    /// The domain: Python over the parameters, with `math` and `re`.
    pub requires: Option<String>,
    /// What of the Python's `result` is compared.
    pub observe: Option<String>,
    pub effects: Option<EffectsPolicy>,
    /// Laid over `[world]`.
    pub world: WorldTable,
    /// Overrides `[errors]`, class by class.
    pub errors: ErrorMap,
    /// Overrides `[compare]`, key by key.
    pub compare: Compare,
    /// Overrides `[inputs]`.
    pub generate: Option<bool>,
    /// Overrides `[inputs]`.
    pub int: Option<IntDomain>,
    /// Overrides `[inputs]`.
    pub float: Option<FloatDomain>,
    /// Overrides `[inputs]`.
    pub text: Option<TextDomain>,
    /// Overrides `[inputs]`.
    pub fit_port: Option<bool>,
}

impl FunctionTable {
    /// Its keys of `[inputs]`.
    pub fn generated(&self) -> Inputs {
        Inputs {
            generate: self.generate,
            int: self.int,
            float: self.float,
            text: self.text,
            fit_port: self.fit_port,
        }
    }

    /// This table with each key that `closer` sets replaced. Argument lists add up.
    pub(super) fn overridden_by(mut self, closer: Self) -> Self {
        let Inputs { generate, int, float, text, fit_port } =
            closer.generated().or(self.generated());
        self.inputs.extend(closer.inputs);
        self.critical.extend(closer.critical);
        self.types.extend(closer.types);
        self.errors.extend(closer.errors);
        self.compare.override_with(&closer.compare);
        Self {
            rust: closer.rust.or(self.rust),
            fixed: closer.fixed.or(self.fixed),
            requires: closer.requires.or(self.requires),
            observe: closer.observe.or(self.observe),
            effects: closer.effects.or(self.effects),
            world: self.world.overridden_by(closer.world),
            generate,
            int,
            float,
            text,
            fit_port,
            ..self
        }
    }
}
