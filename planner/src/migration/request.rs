//! What a plan is made from.

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroUsize;

use camino::Utf8Path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tree::join;
use super::{CheckName, Decisions};
use crate::{Inspection, Manifest, SourceModule};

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
    pub source: Source<'a>,
    pub port: Option<ConfiguredPort>,
    /// The gate's threshold.
    pub threshold: f64,
    /// Modules whose Python was deleted on purpose.
    pub retired: &'a [String],
    pub decisions: &'a Decisions,
}

#[derive(Debug, Clone)]
pub enum ConfiguredPort {
    /// A crate's folder, relative to the project.
    Crate(String),
    /// A dependency, an extension module or a command.
    Other,
}

/// The Python of a repository. Where there is none, the inspection is empty.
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
    importers: BTreeMap<&'a str, BTreeSet<&'a str>>,
}

pub(super) type Scope<'a> = BTreeSet<&'a str>;

impl<'a> Graph<'a> {
    pub fn new(inspection: &'a Inspection, root: String) -> Self {
        let mut importers = BTreeMap::<_, BTreeSet<_>>::new();
        for module in &inspection.modules {
            for import in module.imports.iter().filter(|import| import.module != module.name) {
                importers.entry(&*import.module).or_default().insert(&*module.name);
            }
        }
        let modules = inspection.modules.iter();
        Self { root, modules: modules.map(|module| (&*module.name, module)).collect(), importers }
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
        let mut reached = BTreeMap::new();
        let mut frontier: Vec<&str> = scope.iter().copied().collect();
        let mut distance = 0;
        while !frontier.is_empty() {
            distance += 1;
            let importers = frontier.iter().filter_map(|name| self.importers.get(name));
            let mut next: Vec<&str> = importers.flatten().copied().collect();
            next.retain(|name| {
                !scope.contains(name)
                    && !reached.contains_key(name)
                    && reached.insert(*name, distance).is_none()
            });
            frontier = next;
        }
        reached
    }

    /// The modules that the config takes in. Private ones come with them if nothing public is left out.
    pub fn configured(&self) -> Scope<'a> {
        let modules = || self.modules.values();
        let is_whole = modules().all(|module| module.in_scope || is_private(&module.name));
        let taken = modules().filter(|module| module.in_scope || is_whole);
        taken.map(|module| &*module.name).collect()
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
