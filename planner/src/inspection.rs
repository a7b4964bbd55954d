//! What reading a source tree is asked for, and what it finds.

use std::collections::BTreeMap;
use std::fmt;

use camino::Utf8PathBuf;
use pyrity_corpora::{Api, Hash, Input, LeftOut, Origin, Type};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// The folder on `sys.path`.
    pub root: Utf8PathBuf,
    /// Globs on dotted names. Empty means everything public.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    /// Folders and files of tests. `None` means that they are looked for.
    pub tests: Option<Vec<Utf8PathBuf>>,
    /// A folder in which parsed files are kept between runs.
    pub cache: Option<Utf8PathBuf>,
    /// Files and folders that git ignores, of which nothing is read. Canonical.
    pub ignored: Vec<Utf8PathBuf>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Inspection {
    pub api: Api,
    /// Every module of the source, private ones too, by name.
    pub modules: Vec<SourceModule>,
    /// Phases of steps of modules. A step is one module or one import cycle, and imports only from
    /// earlier phases.
    pub phases: Vec<Vec<Vec<String>>>,
    pub problems: Vec<Problem>,
    /// The folders and lone files that hold tests.
    pub tests: Vec<Utf8PathBuf>,
    /// What no setting takes out of scope, and is not in scope all the same.
    pub left_out: Vec<LeftOut>,
    pub(crate) leads: Leads,
}

/// What the manifest draws on beside the API.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Leads {
    /// The classes that the API does not mention, with their constructors.
    pub spare: Api,
    pub sightings: Vec<Sighting>,
    pub adapted: crate::manifest::Adapted,
    /// The types that docstrings give to parameters, by function.
    pub documented: BTreeMap<String, Vec<(String, Type)>>,
}

/// An input that a test or a doctest spells out.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Sighting {
    pub origin: Origin,
    pub input: Input,
    /// For each call, whether the test expects it to raise.
    pub raises: Vec<bool>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceModule {
    pub name: String,
    /// Relative to the source root, with `/`.
    pub path: String,
    /// Of the text, however it was saved.
    pub hash: Hash,
    pub lines: u32,
    /// Whether `include` and `exclude` take in the module itself or something that it defines.
    pub in_scope: bool,
    /// An extension module: `path` is a binary.
    pub compiled: bool,
    /// Whether it has an `if __name__ == "__main__"` block.
    pub is_script: bool,
    /// Each statement's imports of the same source, by line.
    pub imports: Vec<Import>,
    pub external: Vec<ExternalImport>,
    pub hazards: Vec<Hazard>,
    /// Every `def` and `class` outside a function, private ones too, by line.
    pub definitions: Vec<Definition>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Definition {
    /// Dotted, with its module.
    pub name: String,
    pub line: u32,
    pub last_line: u32,
    /// The first paragraph of its docstring, on one line.
    pub summary: String,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Import {
    pub line: u32,
    pub module: String,
    pub kind: ImportKind,
}

/// An import of something that is not in the source.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct ExternalImport {
    pub line: u32,
    /// Dotted, as written.
    pub module: String,
    pub kind: ImportKind,
    /// Whether it belongs to the standard library.
    pub stdlib: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum ImportKind {
    TopLevel,
    /// Inside a function.
    Deferred,
    /// Under `if TYPE_CHECKING`.
    TypeChecking,
}

/// A place where the code does something that is hard to port or to compare.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Hazard {
    pub line: u32,
    pub kind: HazardKind,
    /// What was seen, such as `time.time` or `global counter`.
    pub what: String,
    /// The dotted name of the function or method around it.
    pub function: Option<String>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum HazardKind {
    /// Code made at run time: `eval`, `exec`, `pickle`.
    Eval,
    /// Attributes, imports or classes chosen at run time.
    Reflection,
    /// Files, sockets, processes, databases and the environment.
    Io,
    Clock,
    Randomness,
    /// A function rebinds or changes a module's variable.
    Globals,
    /// A C extension or foreign function interface.
    Extension,
    /// Threads and process pools.
    Concurrency,
}

/// Something that could not be read or resolved.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Problem {
    /// Relative to the source root.
    pub path: String,
    pub line: u32,
    pub module: Option<String>,
    pub message: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}", self.path, self.line, self.message)
    }
}

impl Inspection {
    /// Leaves out some of the calls that tests and doctests make, so that no input derives from them.
    pub fn forget_calls(&mut self, is_unwanted: impl Fn(&Api, &Input) -> bool) {
        self.leads.sightings.retain(|sighting| !is_unwanted(&self.api, &sighting.input));
    }
}
