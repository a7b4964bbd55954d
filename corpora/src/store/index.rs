//! `corpus.json`: the files of the corpus, the API they were captured for, and what they depend on.

use std::collections::{BTreeMap, BTreeSet};

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};

use super::{CORPUS, COVERAGE, Error, conflicts};
use crate::{Api, Class, Hash, Input, PythonVersions, Signature, VectorId};

/// The newest format of the corpus that this version reads, and the one it writes.
pub const FORMAT: u32 = 2;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Index {
    pub format: u32,
    pub environment: PythonVersions,
    /// The modules that were captured.
    pub modules: BTreeMap<String, Entry>,
    pub api: Api,
}

/// One module of the corpus.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    /// The file of its vectors.
    #[serde(flatten)]
    pub corpus: Stored,
    /// The number of lines in that file.
    pub vectors: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Stored>,
    #[serde(flatten)]
    pub capture: Capture,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Stored {
    /// Relative to the folder of the index.
    pub file: String,
    /// Of the file with LF line ends and no BOM.
    pub hash: Hash,
}

/// How a module's capture went, and what makes it stale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Capture {
    /// Generated inputs that ran past the budget, by function.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub dropped: BTreeMap<String, u64>,
    /// Why the module did not import.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub import_error: Option<String>,
    /// The project's files that it rests on, by their paths from the source root.
    #[serde(flatten)]
    pub files: FileDependencies,
    /// Of the settings that shape its outcomes.
    pub settings: Hash,
    /// Of the inputs that it was given.
    pub inputs: Hash,
    /// The waivers' expressions that were evaluated, by function.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub when: BTreeMap<String, Vec<String>>,
    /// The format under whose rules it was captured. Absent for format 1, which saw less.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub format: Option<u32>,
    /// For each function with dropped inputs, the smallest of them.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub smallest_dropped: BTreeMap<String, Input>,
    /// For each top-level name that it imported from an installed package, that package's version.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub packages: BTreeMap<String, String>,
    /// The files that it rests on in projects that are installed as editable, by their folders' names.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub editables: BTreeMap<String, FileDependencies>,
    /// Witnesses on which a hunt saw a divergence that the replay did not repeat, by their ids.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unrepeated: BTreeMap<VectorId, Unrepeated>,
    /// By entry, the vectors of each mistake that its last hunt set apart. They only group findings.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub causes: BTreeMap<String, Vec<BTreeSet<VectorId>>>,
}

/// What some code saw of a tree of files. If any of it is different now, its outcomes are stale.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct FileDependencies {
    /// What it read or asked about, with the hash of what it was shown.
    pub opened: BTreeMap<String, Hash>,
    /// What it looked for in vain.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub absent: BTreeSet<String>,
    /// The folders that it listed, with the hash of the names in each.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub listed: BTreeMap<String, Hash>,
    /// By folder, the names of the modules that Python looked for there, separated by spaces.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub sought: BTreeMap<String, String>,
    /// Those of `opened` that git ignores, and that a fresh clone may therefore lack.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub untracked: BTreeSet<String>,
    /// What it asked for and was not shown.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub withheld: BTreeSet<String>,
}

/// A call that diverged in a hunt and matched when it was made again.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Unrepeated {
    /// Its place in the input, from 0.
    pub call: usize,
    pub side: UnstableSide,
}

/// The side that gave two different answers to one input.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum UnstableSide {
    Legacy,
    /// The port that has this hash.
    Port(Hash),
}

impl Capture {
    /// A capture in the newest format that has seen nothing yet.
    pub fn new(settings: Hash, inputs: Hash) -> Self {
        Self {
            dropped: BTreeMap::new(),
            import_error: None,
            files: FileDependencies::default(),
            settings,
            inputs,
            when: BTreeMap::new(),
            format: Some(FORMAT),
            smallest_dropped: BTreeMap::new(),
            packages: BTreeMap::new(),
            editables: BTreeMap::new(),
            unrepeated: BTreeMap::new(),
            causes: BTreeMap::new(),
        }
    }
}

/// The index of a corpus, as it is on disk.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "Corpus")]
struct IndexFile {
    #[serde(flatten)]
    index: Index,
    /// For each module, a hash of all that the index says about it.
    seals: BTreeMap<String, Checksum>,
}

// An object of its own, since git reads changes to neighbouring lines as a conflict.
#[derive(Serialize, Deserialize, PartialEq, JsonSchema)]
struct Checksum {
    hash: Hash,
}

impl Stored {
    pub(super) fn named(folder: &str, module: &str, hash: Hash) -> Self {
        Self { file: format!("{folder}/{module}.{}.jsonl", hash.short()), hash }
    }
}

impl Entry {
    pub fn files(&self) -> impl Iterator<Item = &Stored> {
        std::iter::once(&self.corpus).chain(&self.coverage)
    }

    /// Whether its files are where the store puts them, and so nowhere outside it.
    pub(super) fn belongs_to(&self, module: &str) -> bool {
        let mut places = self.files().zip([CORPUS, COVERAGE]);
        check_name(module).is_ok()
            && places.all(|(stored, folder)| *stored == Stored::named(folder, module, stored.hash))
    }
}

pub(super) fn check_name(module: &str) -> Result<(), Error> {
    if module.is_empty() || module.contains(['/', '\\', '\0']) {
        return Err(Error::BadName(module.into()));
    }
    Ok(())
}

impl Index {
    pub fn new(api: Api, environment: PythonVersions, modules: BTreeMap<String, Entry>) -> Self {
        Self { format: FORMAT, environment, modules, api }
    }

    /// The JSON Schema of `corpus.json`.
    pub fn file_schema() -> schemars::Schema {
        schemars::schema_for!(IndexFile)
    }

    /// The name of the corpus: the hash of `corpus.json` as pyrity writes it.
    pub fn hash(&self) -> Hash {
        Hash::of(self.render().as_bytes())
    }

    /// A hash for each module of all that the index says about it, which shows an edit. One hash of
    /// the whole would make any two branches that capture conflict.
    fn seals(&self) -> BTreeMap<String, Checksum> {
        let mut parts: BTreeMap<&str, (Vec<&Signature>, Vec<&Class>)> = BTreeMap::new();
        for function in self.api.functions.values() {
            parts.entry(&function.module).or_default().0.push(function);
        }
        for class in self.api.classes.values() {
            parts.entry(&class.module).or_default().1.push(class);
        }
        for name in self.modules.keys() {
            parts.entry(name).or_default();
        }
        let world = (!self.api.world.is_empty()).then(|| Hash::of_json(&self.api.world));
        let seal = |(name, parts): (&str, _)| {
            let hash = Hash::of_json(&(self.modules.get(name), self.api.modules.get(name), parts));
            let hash = world.map_or(hash, |world| Hash::of_json(&(hash, world)));
            let hash =
                self.api.programs.get(name).map_or(hash, |program| Hash::of_json(&(hash, program)));
            (name.to_owned(), Checksum { hash })
        };
        parts.into_iter().map(seal).collect()
    }

    /// Indented, but with each signature on one line, so that a diff shows a line for a function.
    pub(super) fn render(&self) -> String {
        type Lines<'a> = BTreeMap<&'a str, Box<RawValue>>;
        #[derive(Serialize)]
        struct Layout<'a> {
            format: u32,
            environment: &'a PythonVersions,
            modules: &'a BTreeMap<String, Entry>,
            api: ApiLines<'a>,
            seals: BTreeMap<String, Checksum>,
        }
        #[derive(Serialize)]
        struct ApiLines<'a> {
            classes: Lines<'a>,
            functions: Lines<'a>,
            modules: Lines<'a>,
            #[serde(skip_serializing_if = "BTreeMap::is_empty")]
            programs: Lines<'a>,
            #[serde(skip_serializing_if = "Option::is_none")]
            world: Option<Box<RawValue>>,
        }
        fn lines(items: &BTreeMap<String, impl Serialize>) -> Lines<'_> {
            let line = |item| to_raw_value(item).expect("the API has string keys");
            let items = items.iter();
            items.map(|(name, item)| (&**name, line(item))).collect()
        }
        let Api { modules, functions, classes, programs, world } = &self.api;
        let world =
            (!world.is_empty()).then(|| to_raw_value(world).expect("a world has string keys"));
        let layout = Layout {
            format: self.format,
            environment: &self.environment,
            modules: &self.modules,
            api: ApiLines {
                classes: lines(classes),
                functions: lines(functions),
                modules: lines(modules),
                programs: lines(programs),
                world,
            },
            seals: self.seals(),
        };
        serde_json::to_string_pretty(&layout).expect("the index has string keys") + "\n"
    }

    pub(super) fn parse(text: &str, path: &Utf8Path) -> Result<Self, Error> {
        conflicts::refuse(text, path)?;
        let sealed = IndexFile::parse(text, path)?;
        match sealed.edited().first() {
            Some(module) => {
                Err(Error::damaged(path, format!("what it says of {module:?} was edited")))
            }
            None => Ok(sealed.index),
        }
    }

    pub(super) fn salvage(text: &str) -> Vec<Self> {
        let intact = |side: &String| {
            let mut sealed = IndexFile::parse(side, "".into()).ok()?;
            for module in sealed.edited() {
                sealed.index.modules.remove(&module);
            }
            Some(sealed.index)
        };
        let mut sides: Vec<Self> = conflicts::sides(text).iter().filter_map(intact).collect();
        sides.dedup();
        sides
    }
}

impl IndexFile {
    fn parse(text: &str, path: &Utf8Path) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Header {
            format: u64,
        }
        let damaged = |error: serde_json::Error| Error::damaged(path, error);
        let Header { format } = serde_json::from_str(text).map_err(damaged)?;
        if format > FORMAT.into() {
            let path = path.into();
            return Err(Error::Newer { path, format });
        }
        serde_json::from_str(text).map_err(damaged)
    }

    fn edited(&self) -> Vec<String> {
        let seals = self.index.seals();
        let misplaced = |name: &String| {
            let entry = self.index.modules.get(name);
            entry.is_some_and(|entry| !entry.belongs_to(name))
        };
        let names = seals.keys().chain(self.seals.keys());
        names
            .filter(|&name| seals.get(name) != self.seals.get(name) || misplaced(name))
            .cloned()
            .collect()
    }
}
