//! A corpus that is whole and stands for the source, held against other runs.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, bail};
use pyrity_corpora::store::{Index, Lock, Unrepeated, UnstableSide, Writer};
use pyrity_corpora::{Answer, End, Hash, NameGlob, PortEnd, Vector, VectorId};
use pyrity_verdict::{Only, Part};

use super::state::{ModuleState, Purpose, change_of_scope};
use super::{Source, WAITING, dependencies};
use crate::config::no_match;
use crate::error::ErrorKind;
use crate::project::shown;

pub struct Corpus<'a> {
    pub source: &'a Source,
    pub index: Index,
    /// Modules that no longer import, and why. Their earlier outcomes are kept, but not judged.
    pub(super) lost: BTreeMap<String, String>,
    /// For modules that never imported, why, with the interpreter that this run tried.
    pub(super) import_errors: BTreeMap<String, String>,
    /// Witnesses that are judged, though not stored.
    pub(super) unsaved: Vec<Vector>,
    /// Divergences that a hunt saw and that did not repeat.
    pub(super) unrepeated: BTreeMap<VectorId, Unrepeated>,
    /// By entry, the vectors of each mistake that a hunt has set apart.
    pub(super) causes: BTreeMap<String, Vec<BTreeSet<VectorId>>>,
    /// What a reader of the verdict should know of the corpus.
    pub(super) notes: Vec<String>,
    pub(super) hold: Hold,
}

/// What keeps other runs from changing the corpus meanwhile.
pub(super) enum Hold {
    Read { _lock: Lock },
    Write(Writer),
}

impl<'a> Corpus<'a> {
    /// The corpus as it is, read-only. One that is absent, damaged or stale is an error.
    pub fn read(source: &'a Source) -> Result<Self> {
        Self::read_with(source, true)
    }

    /// [`Corpus::read`], whatever packages are installed here.
    pub fn read_on_any_machine(source: &'a Source) -> Result<Self> {
        Self::read_with(source, false)
    }

    fn read_with(source: &'a Source, needs_same_packages: bool) -> Result<Self> {
        let store = &source.store;
        let lock = store.lock_shared(|| source.console.note(WAITING))?;
        let index = store.index()?.with_context(|| {
            ErrorKind::Corpus.error(format!(
                "there is no corpus in {}; run `pyrity capture`, and commit that folder",
                shown(store.folder())
            ))
        })?;
        store.check(&index)?;
        source.analysis.require_sources(&source.project, &index)?;
        let states = ModuleState::of_all(source, &index, Purpose::Verify)?;
        let stale = states.values().find_map(|state| match state {
            ModuleState::Stale(cause) => Some(cause.clone()),
            ModuleState::OtherPackages(cause) if needs_same_packages => Some(cause.clone()),
            _ => None,
        });
        if let Some(cause) = stale.or_else(|| change_of_scope(source, &index)) {
            bail!(ErrorKind::Stale.error(format!(
                "the corpus is stale: {cause}. Run `pyrity capture`, and commit parity/"
            )));
        }
        let mut corpus = Self::new(source, index, Hold::Read { _lock: lock });
        let behind = states.into_iter().filter(|(_, state)| *state == ModuleState::Behind);
        let behind: Vec<String> = behind.map(|(module, _)| module).collect();
        if !behind.is_empty() {
            corpus.notes.push(format!(
                "The tests or found inputs of {} have changed since the capture; `pyrity capture` \
                 brings them into the corpus.",
                behind.join(", ")
            ));
        }
        Ok(corpus)
    }

    pub(super) fn new(source: &'a Source, index: Index, hold: Hold) -> Self {
        let old: Vec<_> = index
            .modules
            .iter()
            .filter(|(_, entry)| entry.capture.format.is_none())
            .map(|(module, _)| module.as_str())
            .collect();
        let mut notes = Vec::new();
        if !old.is_empty() {
            notes.push(format!(
"The vectors of {} have format 1. A new capture would add state in globals and \
                 private attributes, setters, the attributes of exceptions, the order of dicts, long \
                 iterators, files and variables, and files named like tests that define none.",
old.join(", ")));
        }
        let unrepeated =
            index.modules.values().flat_map(|entry| entry.capture.unrepeated.clone()).collect();
        Self {
            source,
            causes: index.modules.values().flat_map(|it| it.capture.causes.clone()).collect(),
            index,
            lost: BTreeMap::new(),
            import_errors: BTreeMap::new(),
            unsaved: Vec::new(),
            unrepeated,
            notes,
            hold,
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

    /// The hash of the files that it was captured from, as they are now.
    pub fn source_hash(&self) -> Hash {
        dependencies::source_hash(&self.source.project, &self.index)
    }

    /// A vector and its answers as they count: unstable if a hunt saw it diverge with this very port.
    pub(super) fn as_counted<'v>(
        &self,
        port: Hash,
        vector: &'v Vector,
        mut answers: Vec<Answer>,
    ) -> (Cow<'v, Vector>, Vec<Answer>) {
        let mut vector = Cow::Borrowed(vector);
        match self.unrepeated.get(&vector.id) {
            Some(&Unrepeated { call, side: UnstableSide::Legacy })
                if call < vector.outcomes.len() =>
            {
                vector.to_mut().outcomes[call] = End::Unstable.into()
            }
            Some(&Unrepeated { call, side })
                if side == UnstableSide::Port(port) && call < answers.len() =>
            {
                answers.truncate(call);
                answers.push(PortEnd::Unstable.into());
            }
            _ => {}
        }
        (vector, answers)
    }

    /// Each vector that a hunt has set apart, with a number for its mistake.
    pub(super) fn numbered_causes(&self) -> BTreeMap<VectorId, usize> {
        let causes = self.causes.values().flatten().enumerate();
        causes.flat_map(|(number, vectors)| vectors.iter().map(move |&id| (id, number))).collect()
    }

    /// The part that `--only` means. Without names it is the whole.
    pub fn part(&self, names: &[String]) -> Result<Part> {
        let api = &self.index.api;
        let choose = |names: &[String]| {
            // The braces of a route are its own, so each name is also taken literally.
            let globs = names
                .iter()
                .flat_map(|name| NameGlob::new(name).into_iter().chain([NameGlob::literal(name)]));
            let globs: Vec<_> = globs.collect();
            let is_chosen = |name: &str| {
                // A subcommand or a route follows its program after a space, and may hold dots.
                let mut outer = name.match_indices(' ').map(|(space, _)| &name[..space]);
                let matches = |name: &str| globs.iter().any(|glob| glob.matches(name));
                match name.contains(' ') {
                    true => matches(name) || outer.any(matches),
                    false => globs.iter().any(|glob| glob.covers(name)),
                }
            };
            Only::new(names.to_vec(), api, is_chosen)
        };
        for name in names {
            let Only { functions, modules, .. } = choose(std::slice::from_ref(name));
            if functions.is_empty() && !modules.iter().any(|it| self.index.modules.contains_key(it))
            {
                let functions = api.functions.values().filter(|it| it.in_scope).map(|it| &it.name);
                let known = functions.chain(api.classes.keys()).chain(self.index.modules.keys());
                bail!(no_match(name, "module, class, function, program or route in scope", known));
            }
        }
        Ok(Part { only: (!names.is_empty()).then(|| choose(names)), ..Part::default() })
    }

    /// Refuses a module that the verdict would not list.
    pub fn require_module(&self, module: &str) -> Result<()> {
        if !self.index.modules.contains_key(module) {
            bail!(no_match(module, "module of the corpus", self.index.modules.keys()));
        }
        Ok(())
    }
}
