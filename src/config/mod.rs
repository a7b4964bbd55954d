//! `pyrity.toml`: its tables and keys. The comments on them are the text of the JSON Schema.

mod demands;
mod function;
mod names;
mod program;
mod read;
mod resolved;
mod service;
pub mod starter;
mod types;
mod world;

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use pyrity_corpora::{Domain, FloatDomain, IntDomain, NameGlob, TextDomain};
use pyrity_differ::ClassSettings;
use pyrity_verdict::{Compare, ErrorMap, GateSettings};
use schemars::JsonSchema;
use serde::Deserialize;

pub use function::FunctionTable;
pub use names::no_match;
pub use program::ProgramTable;
pub use read::Text;
pub use resolved::Resolved;
pub use service::ServiceTable;
pub use world::{Database, WorldTable, recorded_requests};

/// The config of pyrity. Its paths are relative to its folder.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub source: SourceTable,
    pub port: PortTable,
    /// What the port may answer for each Python exception class.
    pub errors: ErrorMap,
    pub compare: Compare,
    pub inputs: Inputs,
    pub world: WorldTable,
    pub gate: GateSettings,
    pub sandbox: pyrity_sandbox::Settings,
    pub limits: Limits,
    pub report: ReportTable,
    pub plan: pyrity_planner::migration::Settings,
    /// By a function's dotted name, or by a glob.
    pub function: BTreeMap<String, FunctionTable>,
    /// By a module's dotted name, or by a glob.
    pub module: BTreeMap<String, ModuleTable>,
    /// By a class's dotted name, or by a glob.
    pub class: BTreeMap<String, ClassSettings>,
    /// By the dotted name of a class of the project, of Python or of a package.
    #[serde(rename = "type")]
    pub types: BTreeMap<String, types::TypeTable>,
    /// By the command's name. Without this table they are looked for, and with an empty one there are none.
    pub program: Option<BTreeMap<String, ProgramTable>>,
    /// By a name of your choice.
    pub service: BTreeMap<String, ServiceTable>,
    pub waiver: Vec<WaiverTable>,
}

/// Where the Python is, and what of it is in scope.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct SourceTable {
    /// The folder on `sys.path`; by default the config's own.
    #[schemars(with = "Option<String>")]
    pub root: Option<Utf8PathBuf>,
    /// Globs on dotted names; by default everything public.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Folders and files of tests; by default they are looked for.
    #[schemars(with = "Option<Vec<String>>")]
    pub tests: Option<Vec<Utf8PathBuf>>,
    /// The interpreter; by default the active or nearest virtual environment, else `python3`.
    #[schemars(with = "Option<String>")]
    pub python: Option<Utf8PathBuf>,
    /// Modules that were deleted on purpose, whose corpus stays the reference.
    pub retired: Vec<String>,
    /// Files and folders that the code may read although git ignores them. What it returns of
    /// them goes into the corpus.
    #[schemars(with = "Vec<String>")]
    pub data: Vec<Utf8PathBuf>,
}

/// The port; at most one key.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct PortTable {
    #[serde(rename = "crate")]
    pub krate: Option<Crate>,
    /// For each Python module, the extension module that stands in for it.
    pub extension: Option<BTreeMap<String, String>>,
    /// A program that speaks the JSON Lines protocol, and its arguments.
    pub command: Option<Vec<String>>,
}

/// A crate's folder, or a Cargo dependency.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a folder such as \"rust/billing\", or a Cargo dependency such as \
                 { package = \"shlex\", version = \"1\" }"
)]
pub enum Crate {
    Folder(#[schemars(with = "String")] Utf8PathBuf),
    Dependency(#[schemars(with = "BTreeMap<String, serde_json::Value>")] toml::Table),
}

/// What generated inputs may hold.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Inputs {
    /// False: only inputs from the config, tests and doctests.
    pub generate: Option<bool>,
    pub int: Option<IntDomain>,
    pub float: Option<FloatDomain>,
    pub text: Option<TextDomain>,
    /// Whether generated ints and dtypes that the port's types cannot hold are `outside`.
    pub fit_port: Option<bool>,
}

/// How long one call may take on each side.
#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Seconds after which a call of the Python counts as a hang.
    pub python: Option<f64>,
    /// Seconds after which a call of the port counts as a hang.
    pub port: Option<f64>,
    /// Steps of the Python past which a generated input is dropped.
    pub steps: Option<u32>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ReportTable {
    /// Values to hide: those of functions (dotted names or globs), and of parameters, fields and
    /// keys (bare names).
    pub redact: Vec<String>,
}

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ModuleTable {
    /// The path of the Rust module that holds its counterparts.
    pub rust: Option<String>,
    /// In place of the gate's `threshold`.
    #[schemars(range(min = 0, max = 1))]
    pub threshold: Option<f64>,
}

/// Excuses vectors that are not run or quarantined, and divergences only if it says which.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WaiverTable {
    /// A module, a class or a function.
    pub name: String,
    pub reason: String,
    /// The last day on which it holds.
    #[serde(default, deserialize_with = "read::date")]
    #[schemars(with = "Option<String>")]
    pub expires: Option<jiff::civil::Date>,
    /// The argument list of the one call that it covers.
    pub call: Option<String>,
    /// Python, over the parameters, that is true of the calls that it covers.
    pub when: Option<String>,
    /// Whether it covers every divergence.
    #[serde(default)]
    pub diverged: bool,
    /// Whether it covers what a program's parser takes by being lenient and the port refuses.
    #[serde(default)]
    pub leniency: bool,
}

impl Config {
    /// The programs, and the services as programs.
    pub fn programs(&self) -> impl Iterator<Item = (&String, ProgramTable)> {
        let services = self.service.iter().map(|(name, table)| (name, table.as_a_program()));
        self.program.iter().flatten().map(|(name, table)| (name, table.clone())).chain(services)
    }

    /// The name of the table that a program or a service stands in.
    pub fn table_of(&self, name: &str) -> &'static str {
        if self.service.contains_key(name) { "service" } else { "program" }
    }
}

impl SourceTable {
    /// Whether `include` and `exclude` take in a name that only the running code shows.
    pub fn selects(&self, name: &str) -> bool {
        let covers = |globs: &[String]| {
            globs.iter().any(|glob| NameGlob::new(glob).is_ok_and(|pattern| pattern.covers(name)))
        };
        (self.include.is_empty() || covers(&self.include)) && !covers(&self.exclude)
    }
}

impl Inputs {
    /// These keys, and those of `base` where one is not set.
    pub fn or(self, base: Self) -> Self {
        Self {
            generate: self.generate.or(base.generate),
            int: self.int.or(base.int),
            float: self.float.or(base.float),
            text: self.text.or(base.text),
            fit_port: self.fit_port.or(base.fit_port),
        }
    }

    pub fn domain(&self) -> Domain {
        Domain {
            generate: self.generate.unwrap_or(true),
            int: self.int.unwrap_or_default(),
            float: self.float.unwrap_or_default(),
            text: self.text.unwrap_or_default(),
        }
    }
}
