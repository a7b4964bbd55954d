//! Which port to build, and what the config says about its names.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8PathBuf;
use pyrity_sandbox::Filter;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Interpreter;

/// Where the port comes from. Relative paths start at [`Settings::base`].
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum PortSource {
    /// A crate's folder.
    Crate(Utf8PathBuf),
    /// A Cargo dependency with its `package`, or its `path`.
    Dependency(toml::Table),
    /// A program that speaks the JSON Lines protocol, and its arguments.
    Command(Vec<String>),
    /// No functions are ported, and each program has a command of its own.
    Nothing,
}

/// What stands for a Python program.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub enum ProgramPort {
    /// A binary of the crate.
    Binary(String),
    /// Any executable, and the words that always follow it.
    Command(Vec<String>),
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Settings {
    pub source: PortSource,
    /// The config's folder, as an absolute path.
    pub base: Utf8PathBuf,
    /// A folder for the harness and its builds, which may be deleted at any time.
    pub work: Utf8PathBuf,
    /// A folder for what all of a user's projects share, which may be deleted too.
    #[serde(skip)]
    pub cache: Option<Utf8PathBuf>,
    /// The Rust path or closure of a function, by its exact name.
    pub functions: BTreeMap<String, String>,
    /// The Rust module of a Python module.
    pub modules: BTreeMap<String, String>,
    pub classes: BTreeMap<String, ClassSettings>,
    /// By the dotted name of a Python class.
    pub types: BTreeMap<String, TypeSettings>,
    pub open_dtypes: pyrity_corpora::OpenDtypes,
    /// Any other program stands against the binary of its name, or else the only one.
    pub programs: BTreeMap<String, ProgramPort>,
    /// Build for timing: optimised, and without the counters that guide a hunt.
    pub release: bool,
    /// Compile in the sandbox, offline.
    pub sandboxed_build: bool,
    /// How long one input may keep the port busy or asleep.
    pub time_limit: Duration,
    /// What of the project's files the port and its build may see.
    #[serde(skip)]
    pub filter: Filter,
    /// The legacy's files and folders, which a command must not see.
    pub legacy: Vec<Utf8PathBuf>,
    /// Given for a crate that is an [extension module](crate::extension_module), and only then.
    #[serde(skip)]
    pub python: Option<Arc<dyn Interpreter>>,
}

/// How a Python class is named in the port.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClassSettings {
    /// The path of the Rust type.
    pub rust: Option<String>,
    /// The Rust field or getter of each Python attribute that has another name there.
    pub fields: BTreeMap<String, String>,
}

/// A Rust type that the values of a Python class are turned into, and read back from.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct TypeSettings {
    pub rust: String,
    /// Closures. Without either, the type is parsed from text and displayed.
    pub to_rust: Option<String>,
    pub from_rust: Option<String>,
}

impl Settings {
    pub fn new(
        source: PortSource,
        base: impl Into<Utf8PathBuf>,
        work: impl Into<Utf8PathBuf>,
    ) -> Self {
        Self {
            source,
            base: base.into(),
            work: work.into(),
            cache: None,
            functions: BTreeMap::new(),
            modules: BTreeMap::new(),
            classes: BTreeMap::new(),
            types: BTreeMap::new(),
            programs: BTreeMap::new(),
            release: false,
            open_dtypes: BTreeMap::new(),
            sandboxed_build: true,
            filter: Filter::default(),
            legacy: Vec::new(),
            python: None,
            time_limit: Duration::from_secs(3),
        }
    }
}
