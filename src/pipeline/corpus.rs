//! A corpus that is whole and stands for the source, held against other runs.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail};
use pyrity_corpora::store::{Index, Lock, Unrepeated, Writer};
use pyrity_corpora::{Hash, Vector, VectorId};

use super::{Pipeline, WAITING};
use crate::project::shown;

pub struct Corpus {
    pub index: Index,
    /// Modules that no longer import, and why. Their earlier outcomes are kept, but not judged.
    pub(super) lost: BTreeMap<String, String>,
    /// For modules that never imported, why, with the interpreter that this run tried.
    pub(super) import_errors: BTreeMap<String, String>,
    /// Witnesses that are judged, though not stored.
    pub(super) unsaved: Vec<Vector>,
    /// Divergences that a hunt saw and that did not repeat.
    pub(super) unrepeated: BTreeMap<VectorId, Unrepeated>,
    /// What a reader of the verdict should know of the corpus.
    pub(super) notes: Vec<String>,
    pub(super) access: Access,
}

pub(super) enum Access {
    Read { _lock: Lock },
    Write(Writer),
}

impl Corpus {
    pub(super) fn new(index: Index, access: Access) -> Self {
        let old: Vec<_> = index
            .modules
            .iter()
            .filter(|(_, entry)| entry.capture.format.is_none())
            .map(|(module, _)| module.as_str())
            .collect();
        let notes = Vec::from_iter((!old.is_empty()).then(|| format!("The vectors of {} have format 1. A new capture would add state in globals and private attributes, setters, the attributes of exceptions, the order of dicts, long iterators, reads of variables and files, and files named like tests that define none.", old.join(", "))));
        let unrepeated =
            index.modules.values().flat_map(|entry| entry.capture.unrepeated.clone()).collect();
        Self {
            index,
            lost: BTreeMap::new(),
            import_errors: BTreeMap::new(),
            unsaved: Vec::new(),
            unrepeated,
            notes,
            access,
        }
    }

    pub fn hash(&self) -> Hash {
        self.index.hash()
    }

    /// The index without the modules that must not be judged.
    pub(super) fn judged(&self) -> Index {
        let mut index = self.index.clone();
        index.modules.retain(|module, _| !self.lost.contains_key(module));
        index
    }

    /// Why each module that does not import does not.
    pub fn import_errors(&self) -> BTreeMap<String, String> {
        let interpreter = &self.index.environment.interpreter;
        let stored = self.index.modules.iter().filter_map(|(module, entry)| {
            let error = entry.capture.import_error.as_ref()?;
            Some((module.clone(), format!("{error} (with {interpreter})")))
        });
        stored.chain(self.import_errors.clone()).chain(self.lost.clone()).collect()
    }
}

impl Pipeline<'_> {
    /// The corpus as it is, read-only. One that is absent, damaged or stale is an error.
    pub fn corpus(&self) -> Result<Corpus> {
        let corpus = self.corpus_on_any_machine()?;
        let mut modules = corpus.index.modules.iter();
        if let Some(cause) = modules
            .find_map(|(module, entry)| self.why_packages_stale(module, &entry.capture, false))
        {
            bail!("the corpus is stale: {cause}. Run `pyrity capture`, and commit parity/");
        }
        Ok(corpus)
    }

    /// [`Pipeline::corpus`], whatever packages are installed here.
    pub fn corpus_on_any_machine(&self) -> Result<Corpus> {
        let lock = self.store.lock_shared(|| self.console.note(WAITING))?;
        let index = self.store.index()?.with_context(|| {
            let folder = shown(self.store.folder());
            format!("there is no corpus in {folder}; run `pyrity capture`, and commit that folder")
        })?;
        self.store.check(&index)?;
        self.survey.require_sources(&self.project, &index)?;
        self.require_retired_unchanged(&index)?;
        if let Some(cause) = self.why_corpus_stale(&index) {
            bail!("the corpus is stale: {cause}. Run `pyrity capture`, and commit parity/");
        }
        let mut behind = Vec::new();
        for module in &self.survey.modules {
            let now = self.inputs_hash(module)?;
            if index
                .modules
                .get(module)
                .is_some_and(|entry| entry.capture.format.is_some() && entry.capture.inputs != now)
            {
                behind.push(module.as_str());
            }
        }
        let mut corpus = Corpus::new(index, Access::Read { _lock: lock });
        if !behind.is_empty() {
            corpus.notes.push(format!(
                "The tests or found inputs of {} have changed since the capture; `pyrity capture` \
                 brings them into the corpus.",
                behind.join(", ")
            ));
        }
        Ok(corpus)
    }

    /// A retired module cannot be captured again, so what shaped its vectors must stay as it was.
    pub(super) fn require_retired_unchanged(&self, index: &Index) -> Result<()> {
        for module in &self.survey.retired {
            let entry = index.modules.get(module);
            if let Some(cause) = entry.and_then(|entry| self.why_stale(module, &entry.capture)) {
                bail!(
                    "the corpus is stale: {cause}, which is retired and cannot be captured again. \
                     Undo that change, or restore the module's source"
                );
            }
        }
        Ok(())
    }
}
