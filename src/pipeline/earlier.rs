//! The corpus that an earlier run left, or what is intact of it.

use std::collections::BTreeMap;

use anyhow::Result;
use pyrity_corpora::store::{self, Index, Store};
use pyrity_corpora::{Api, Environment};

pub struct Earlier {
    /// Empty before the first capture.
    pub index: Index,
    /// What was wrong with the index as a whole, if it had to be salvaged.
    pub damage: Option<store::Error>,
}

impl Earlier {
    pub fn read(store: &Store) -> Result<Self> {
        let empty = || Index::new(Api::default(), Environment::default(), BTreeMap::new());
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
fn join(mut ours: Index, theirs: Index) -> Index {
    for (module, entry) in theirs.modules {
        if !ours.modules.contains_key(&module) {
            adopt(&mut ours.api, &theirs.api, |own| own == module);
            if let Some(source) = theirs.api.modules.get(&module) {
                ours.api.modules.insert(module.clone(), source.clone());
            }
            ours.modules.insert(module, entry);
        }
    }
    ours
}

/// Gives `api` the functions and classes that `other` has for some modules, in place of its own.
pub fn adopt(api: &mut Api, other: &Api, is_taken: impl Fn(&str) -> bool) {
    api.functions.retain(|_, own| !is_taken(&own.module));
    api.classes.retain(|_, own| !is_taken(&own.module));
    let functions = other.functions.values().filter(|own| is_taken(&own.module));
    api.functions.extend(functions.map(|own| (own.name.clone(), own.clone())));
    let classes = other.classes.values().filter(|own| is_taken(&own.module));
    api.classes.extend(classes.map(|own| (own.name.clone(), own.clone())));
}
