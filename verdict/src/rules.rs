//! The settings that shape a verdict, with every glob resolved.

use std::collections::BTreeMap;

use pyrity_corpora::{Domain, Input, VectorId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Compare, ErrorMap, Waiver};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rules {
    pub terms: Terms,
    pub waivers: Vec<Waiver>,
    /// Inputs that must match, whatever the threshold. A sequence need not have its final reads.
    pub critical: Vec<Input>,
    /// `[report] redact`: dotted names of functions, and bare names of parameters, fields and keys.
    pub redact: Vec<String>,
    /// The vectors that a hunt has set apart, each with a number for the mistake that it shows.
    pub causes: BTreeMap<VectorId, usize>,
}

/// What was asked of the port. A report keeps this, so that a later run can be held to it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Terms {
    /// The globs of `[source]`, as written.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub retired: Vec<String>,
    /// From `[errors]`, `[compare]` and `[inputs]`.
    pub default: FunctionRules,
    /// Each is complete: `default` with the function's overrides applied.
    pub functions: BTreeMap<String, FunctionRules>,
    pub gate: GateSettings,
    /// By module, in place of the gate's `threshold`.
    pub thresholds: BTreeMap<String, f64>,
    /// By class, the keys of its `[type]` that bear on the Python: `as`, `build`, `observe` and `requires`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, BTreeMap<String, String>>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FunctionRules {
    pub errors: ErrorMap,
    pub compare: Compare,
    pub effects: EffectsPolicy,
    pub domain: Domain,
    pub fit_port: bool,
    /// This and the next three are applied by the capture; here they are conditions of the claim.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub requires: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observe: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fixed: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub types: BTreeMap<String, String>,
}

/// What becomes of a call that writes a file, opens a socket or the like.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum EffectsPolicy {
    #[default]
    NotRun,
    /// Its outcome is compared all the same.
    Ignore,
}

/// The `[gate]` table.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct GateSettings {
    /// The share of each module's vectors that must be matched or waived.
    #[serde(deserialize_with = "share")]
    pub threshold: f64,
    /// The share of the whole run's vectors that must be matched or waived.
    #[serde(deserialize_with = "share")]
    pub overall: f64,
    /// The share of each module's Python lines that matched vectors must reach.
    #[serde(deserialize_with = "share")]
    pub coverage: f64,
    /// The share of planted faults that the corpus must catch.
    #[serde(deserialize_with = "share")]
    pub mutants: f64,
    /// Checks that run beside parity and must pass too.
    pub lanes: Vec<LaneName>,
    /// Whether the plan must have a valid approval.
    pub approval: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum LaneName {
    CargoTest,
    Mutants,
}

impl Default for GateSettings {
    fn default() -> Self {
        Self {
            threshold: 1.0,
            overall: 0.0,
            coverage: 0.0,
            mutants: 0.0,
            lanes: Vec::new(),
            approval: false,
        }
    }
}

impl GateSettings {
    /// Whether the gate needs a mutation score.
    pub fn wants_mutants(&self) -> bool {
        self.mutants > 0.0 || self.lanes.contains(&LaneName::Mutants)
    }
}

/// Reads a number from 0 to 1.
pub fn share<'de, D: serde::Deserializer<'de>>(input: D) -> Result<f64, D::Error> {
    match f64::deserialize(input)? {
        share @ 0.0..=1.0 => Ok(share),
        other => Err(serde::de::Error::custom(format!(
            "{other} is not a share from 0 to 1; for 95%, write 0.95"
        ))),
    }
}

impl Terms {
    pub fn of(&self, function: &str) -> &FunctionRules {
        self.functions.get(function).unwrap_or(&self.default)
    }

    pub fn threshold(&self, module: &str) -> f64 {
        *self.thresholds.get(module).unwrap_or(&self.gate.threshold)
    }
}
