//! The corpus that an earlier run left, or what is intact of it.

use std::collections::BTreeMap;

use anyhow::Result;
use pyrity_corpora::store::{self, Index, Store};
use pyrity_corpora::{Api, PythonVersions};

pub struct PreviousCorpus {
    /// Empty before the first capture.
    pub index: Index,
    /// What was wrong with the index as a whole, if it had to be salvaged.
    pub damage: Option<store::Error>,
}

impl PreviousCorpus {
    pub fn read(store: &Store) -> Result<Self> {
        let empty = || Index::new(Api::default(), PythonVersions::default(), BTreeMap::new());
        let (index, damage) = match store.index() {
            Ok(index) => (index, None),
            Err(error) if error.capture_mends() => {
                (store.salvage().into_iter().reduce(join), Some(error))
            }
            Err(error) => return Err(error.into()),
        };
        let index = index.unwrap_or_else(empty);
        Ok(Self { index, damage })
    }

    /// Forgets the modules whose files are damaged, and says what is wrong with each.
    pub fn drop_damaged(&mut self, store: &Store) -> Result<BTreeMap<String, store::Error>> {
        let mut damaged = BTreeMap::new();
        for (module, entry) in &self.index.modules {
            match store.check_entry(entry) {
                Err(error) if error.capture_mends() => drop(damaged.insert(module.clone(), error)),
                checked => checked?,
            }
        }
        self.index.modules.retain(|module, _| !damaged.contains_key(module));
        Ok(damaged)
    }
}

/// One side of a merge conflict, with the modules that only the other has whole.
fn join(mut joined: Index, other: Index) -> Index {
    let is_lacking =
        |module: &str| other.modules.contains_key(module) && !joined.modules.contains_key(module);
    joined.api.take_modules(&other.api, is_lacking);
    let lacking = other.api.modules.iter().filter(|(name, _)| is_lacking(name));
    joined.api.modules.extend(lacking.map(|(name, module)| (name.clone(), module.clone())));
    for (module, entry) in other.modules {
        joined.modules.entry(module).or_insert(entry);
    }
    joined
}
