//! Keeps the counts of an [`Overview`] between runs, for as long as edits only move lines.
//!
//! The API and its inputs follow from the facts of all files, and look at lines only to compare them.

use pyrity_corpora::{Hash, cache};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::imports::phases;
use crate::overview::Functions;
use crate::source::{Tree, Unit};
use crate::syntax::Skeleton;
use crate::{Overview, Sources};

const FILE: &str = "python-counts";

#[derive(Serialize, Deserialize)]
struct Memo<F, T> {
    /// Of each module.
    in_scope: Vec<bool>,
    functions: F,
    /// Of each function's line, among those of its file.
    ranks: Vec<u32>,
    note: T,
}

impl Sources {
    /// What [`Sources::remember`] was given, as it would be now. `key` stands for all that went into
    /// it beside the source and its settings.
    pub fn recall<T: DeserializeOwned + Send>(&self, key: Hash) -> Option<(Overview, T)> {
        let stored = cache::read(&self.settings.cache.as_deref()?.join(FILE), self.key(key)?)?;
        let (memo, (mut modules, problems)) =
            rayon::join(|| postcard::from_bytes(&stored).ok(), || self.modules());
        let Memo::<Functions, T> { in_scope, mut functions, ranks, note } = memo?;
        let skeletons = skeletons(&self.tree, &functions.paths)?;
        for (function, rank) in functions.by_module.values_mut().flatten().zip(ranks) {
            function.line = skeletons.get(function.path)?.line(rank)?;
        }
        modules.iter_mut().zip(in_scope).for_each(|(module, is)| module.in_scope = is);
        Some((Overview { phases: phases(&modules), modules, problems, functions }, note))
    }

    /// `overview` is of these sources. Failing to keep it costs only time.
    pub fn remember(&self, key: Hash, overview: &Overview, note: &impl Serialize) {
        let write = || {
            let folder = self.settings.cache.as_deref()?;
            let functions = &overview.functions;
            let skeletons = skeletons(&self.tree, &functions.paths)?;
            let all = functions.by_module.values().flatten();
            let ranks =
                all.map(|item| skeletons[item.path].rank(item.line)).collect::<Option<_>>()?;
            let in_scope = overview.modules.iter().map(|module| module.in_scope).collect();
            let memo = postcard::to_allocvec(&Memo { in_scope, functions, ranks, note }).ok()?;
            cache::write(&folder.join(FILE), self.key(key)?, &memo);
            Some(())
        };
        write();
    }

    /// Any code of the program may have had a part in the counts, so no other build's are used.
    fn key(&self, key: Hash) -> Option<Hash> {
        let of_unit = |unit: &'_ Unit| {
            let stub = unit.stub.as_ref().map(|stub| stub.skeleton.hash);
            (unit.name.clone(), unit.path.clone(), unit.role as u8, unit.facts.skeleton.hash, stub)
        };
        let units: Vec<_> = units(&self.tree).map(of_unit).collect();
        let all = (key.0, cache::BUILD.0, &self.settings.include, &self.settings.exclude, units);
        Some(Hash::of(&postcard::to_allocvec(&all).ok()?))
    }
}

fn units(tree: &Tree) -> impl Iterator<Item = &Unit> {
    tree.sources.iter().chain(&tree.tests)
}

/// Of the file at each path. `None` if a test outside the root shares one with another file.
fn skeletons<'a>(tree: &'a Tree, paths: &[String]) -> Option<Vec<&'a Skeleton>> {
    let mut by_path = FxHashMap::default();
    for unit in units(tree) {
        by_path
            .entry(&unit.path)
            .and_modify(|item| *item = None)
            .or_insert(Some(&unit.facts.skeleton));
    }
    paths.iter().map(|path| *by_path.get(path)?).collect()
}
