//! What shapes the legacy's outcomes, and the limits under which it runs.

use std::collections::BTreeMap;
use std::time::Duration;

use camino::Utf8PathBuf;
use pyrity_corpora::World;
use pyrity_sandbox::Filter;
use serde::Serialize;

use crate::{Library, Redaction};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    /// The folder on `sys.path`.
    pub root: Utf8PathBuf,
    /// A folder of the oracle's own, for the worker and the filtered copies.
    pub work: Utf8PathBuf,
    /// The folder that the code is shown, if that is more than the root: its project.
    pub project: Option<Utf8PathBuf>,
    /// What of the project it may see.
    pub filter: Filter,
    pub redaction: Redaction,
    /// The world in which modules are imported, and tests are recorded.
    pub world: World,
    /// By exact function name.
    pub functions: BTreeMap<String, FunctionSettings>,
    /// By the dotted name of a class.
    pub types: BTreeMap<String, TypeSettings>,
    /// `[port] extension`. A legacy module is not allowed to import the module that replaces it.
    pub extensions: BTreeMap<String, String>,
    /// The name of the extension that the port's crate is, and the modules in scope. No build of it
    /// may take part in the legacy's outcomes either.
    pub port_module: Option<(String, Vec<String>)>,
    /// For the worker that runs it, pyrity's build of that crate.
    pub library: Option<Library>,
    /// How long one call may compute or wait. Time in which the machine is busy elsewhere is free.
    pub time_limit: Duration,
    /// How many statements, decisions and comparisons a generated input may take.
    pub steps: u32,
}

/// Python expressions over a function's parameters.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct FunctionSettings {
    pub requires: Option<String>,
    pub observe: Option<String>,
    /// The `when` of every waiver that names the function.
    pub when: Vec<String>,
    /// Whether the text of an exception is part of the outcome.
    pub message: bool,
}

/// Python expressions over one `value`, which hold wherever a class occurs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct TypeSettings {
    /// Makes an instance of a plain value.
    pub build: Option<String>,
    /// Makes a plain value of an instance.
    pub observe: Option<String>,
    pub requires: Option<String>,
    /// Whether its arguments are stored as plain values.
    pub is_built: bool,
}

impl Settings {
    pub fn new(root: impl Into<Utf8PathBuf>, work: impl Into<Utf8PathBuf>) -> Self {
        Self {
            root: root.into(),
            work: work.into(),
            project: None,
            filter: Filter::default(),
            redaction: Redaction::default(),
            world: World::default(),
            functions: BTreeMap::new(),
            types: BTreeMap::new(),
            extensions: BTreeMap::new(),
            port_module: None,
            library: None,
            time_limit: Duration::from_secs(5),
            steps: 50_000,
        }
    }
}
