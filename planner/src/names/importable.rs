//! The modules and folders that an import can lead to.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::Unit;

pub struct Importable<'a> {
    sources: FxHashMap<&'a str, &'a Unit>,
    /// Every folder above a module of the source.
    folders: FxHashSet<&'a str>,
}

impl<'a> Importable<'a> {
    pub fn new(sources: &'a [Unit]) -> Self {
        let above = |unit: &'a Unit| unit.name.match_indices('.').map(|(dot, _)| &unit.name[..dot]);
        Self {
            sources: sources.iter().map(|unit| (&*unit.name, unit)).collect(),
            folders: sources.iter().flat_map(above).collect(),
        }
    }

    /// A module that is not a test.
    pub fn source(&self, name: &str) -> Option<&'a Unit> {
        self.sources.get(name).copied()
    }

    pub fn is_folder(&self, name: &str) -> bool {
        self.folders.contains(name)
    }
}
