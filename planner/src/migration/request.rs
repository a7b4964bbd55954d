//! What a plan is made from.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::num::NonZeroUsize;

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tree::join;
use super::{CheckName, Decisions};
use crate::{Inspection, Manifest, Overview, SourceModule};

/// How `pyrity plan` plans.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "PlanSettings")]
pub struct Settings {
    /// What is to be done, such as "rewrite payments from Python to Rust".
    pub goal: Option<String>,
    /// How many steps a batch holds at most.
    pub parallel: NonZeroUsize,
    /// Failed checks that are accepted, each with its reason.
    pub waive: BTreeMap<CheckName, String>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            goal: None,
            parallel: const { NonZeroUsize::new(5).unwrap() },
            waive: BTreeMap::new(),
        }
    }
}

pub struct Request<'a> {
    pub settings: &'a Settings,
    /// The source root.
    pub root: &'a Utf8Path,
    pub python: &'a Overview,
    pub port: Option<ConfiguredPort>,
    /// The Rust path that the config gives to a module.
    pub renames: BTreeMap<&'a str, &'a str>,
    /// The gate's threshold.
    pub threshold: f64,
    /// Modules whose Python was deleted on purpose.
    pub retired: &'a [String],
    pub decisions: &'a Decisions,
    /// By name, the commands that are compared as a whole.
    pub programs: BTreeMap<String, pyrity_corpora::program::Launch>,
}

#[derive(Debug, Clone)]
pub enum ConfiguredPort {
    /// A crate's folder, relative to the project.
    Crate(String),
    /// A dependency, an extension module or a command.
    Other,
}

/// The Python of a repository, in full.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    /// The source root.
    pub root: &'a Utf8Path,
    pub inspection: &'a Inspection,
    pub manifest: &'a Manifest,
}

/// The modules by name, with the imports between them in both directions.
pub(super) struct Graph<'a> {
    /// The source root, relative to the project.
    pub root: String,
    pub modules: BTreeMap<&'a str, &'a SourceModule>,
    /// Sorted, so that a search gives the index of a module.
    names: Vec<&'a str>,
    /// By index, since every step searches through them.
    importers: Vec<Vec<usize>>,
}

pub(super) type Scope<'a> = BTreeSet<&'a str>;

impl<'a> Graph<'a> {
    pub fn new(python: &'a Overview, root: String) -> Self {
        let modules = python.modules.iter();
        let modules: BTreeMap<_, _> = modules.map(|module| (&*module.name, module)).collect();
        let names: Vec<&str> = modules.keys().copied().collect();
        let mut importers = vec![Vec::new(); names.len()];
        for (importer, module) in modules.values().enumerate() {
            for import in &module.imports {
                if let Ok(imported) = names.binary_search(&&*import.module) {
                    importers[imported].push(importer);
                }
            }
        }
        Self { root, modules, names, importers }
    }

    /// A module's file, relative to the project.
    pub fn path(&self, module: &str) -> String {
        join(&self.root, &self.modules[module].path)
    }

    pub fn imports(&self, module: &str) -> Scope<'a> {
        let imports = self.modules[module].imports.iter();
        let names = imports.map(|import| &*import.module);
        names.filter(|name| *name != module && self.modules.contains_key(name)).collect()
    }

    /// The modules outside `scope` that reach it through imports, each with the number of imports
    /// on its shortest way.
    pub fn dependents(&self, scope: &Scope<'a>) -> BTreeMap<&'a str, u32> {
        let distances = self.names.iter().copied().zip(self.distances(scope));
        distances
            .filter_map(|(name, distance)| Some((name, distance.filter(|&far| far > 0)?)))
            .collect()
    }

    /// For each module, how many imports lead from it to `scope`, if any do.
    pub fn distances(&self, scope: &Scope) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.names.len()];
        let start = scope.iter().filter_map(|name| self.names.binary_search(name).ok());
        let mut waiting: VecDeque<_> = start.map(|index| (index, 0)).collect();
        waiting.iter().for_each(|&(index, _)| distances[index] = Some(0));
        while let Some((index, distance)) = waiting.pop_front() {
            for &importer in &self.importers[index] {
                if distances[importer].is_none() {
                    distances[importer] = Some(distance + 1);
                    waiting.push_back((importer, distance + 1));
                }
            }
        }
        distances
    }

    /// The modules that the config takes in. Private ones come with a top-level package of which
    /// nothing public is left out.
    pub fn configured(&self) -> Scope<'a> {
        let top = |name: &'a str| name.split('.').next().unwrap_or(name);
        let packages = |test: fn(&SourceModule) -> bool| -> Scope<'a> {
            self.modules
                .iter()
                .filter(|(_, module)| test(module))
                .map(|(name, _)| top(name))
                .collect()
        };
        let touched = packages(|module| module.in_scope);
        let cut = packages(|module| !module.in_scope && !is_private(&module.name));
        let is_whole =
            |name| !cut.contains(top(name)) && (cut.is_empty() || touched.contains(top(name)));
        let taken = self.modules.iter().filter(|(name, module)| module.in_scope || is_whole(name));
        taken.map(|(name, _)| *name).collect()
    }

    /// Adds the private modules that `scope` cannot be ported without.
    pub fn with_private_imports(&self, mut scope: Scope<'a>) -> Scope<'a> {
        let mut waiting: Vec<&str> = scope.iter().copied().collect();
        while let Some(module) = waiting.pop() {
            let imports = self.imports(module).into_iter();
            waiting.extend(imports.filter(|name| is_private(name) && scope.insert(name)));
        }
        scope
    }
}

fn is_private(module: &str) -> bool {
    module.split('.').any(|part| part.starts_with('_'))
}
