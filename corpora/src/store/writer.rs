//! Changes the corpus: new files first, the index last, so that it is always the old one or the new one.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};

use camino::{Utf8Path, Utf8PathBuf};

use super::disk::{self, Staged};
use super::{CORPUS, COVERAGE, Entry, Error, INDEX, Index, Lock, Store};

/// Unfinished files, and the entries of modules that no index lists yet. It hides itself from git.
const PENDING: &str = ".pending";

/// Git lets the rules of a folder overrule those above it, where `coverage` or `*.jsonl` are common.
const GIT_RULES: &str = "\
# Written by pyrity, so that no rule from above keeps a part of the corpus out of git.
!/.gitignore
!/corpus.json
!/corpus/
!/coverage/
!/inputs/
!/plans/
!/plans/PLAN_*
!*.jsonl
";

/// The one run that may change a store. It reads like a [`Store`], and threads may share it.
#[derive(Debug)]
pub struct Writer {
    store: Store,
    staged: AtomicU64,
    _lock: Lock,
}

impl Deref for Writer {
    type Target = Store;

    fn deref(&self) -> &Store {
        &self.store
    }
}

impl Writer {
    pub(super) fn new(store: Store, lock: Lock) -> Self {
        Self { store, staged: AtomicU64::new(0), _lock: lock }
    }

    pub(super) fn note_finished(&self, module: &str, entry: &Entry) -> Result<(), Error> {
        let note = serde_json::to_string(entry).expect("an entry has string keys");
        self.replace(&self.note(module), &note)
    }

    /// A module that a run finished but did not commit, if its files are intact. It may be stale.
    pub fn finished(&self, module: &str) -> Option<Entry> {
        let note = disk::read_text(&self.note(module)).ok()??;
        let entry: Entry = serde_json::from_str(&note).ok()?;
        (entry.belongs_to(module) && self.check_entry(&entry).is_ok()).then_some(entry)
    }

    /// Makes `index` the corpus, and removes the files that it does not list. No draft may be open.
    pub fn commit(&self, index: &Index) -> Result<(), Error> {
        let listed = index.modules.values().flat_map(Entry::files);
        let listed: BTreeSet<Utf8PathBuf> =
            listed.map(|stored| self.folder.join(&stored.file)).collect();
        if let Some(path) = listed.iter().find(|path| !path.is_file()) {
            return Err(Error::Missing { path: path.clone() });
        }
        let folders = [CORPUS, COVERAGE].map(|name| self.folder.join(name));
        for folder in folders.iter().filter(|folder| folder.is_dir()) {
            disk::sync_folder(folder)?;
        }
        let rules = self.folder.join(".gitignore");
        if !rules.exists() {
            self.replace(&rules, GIT_RULES)?;
        }
        self.replace(&self.folder.join(INDEX), &index.render())?;
        // The old files may go only once the new index is sure to be found.
        if disk::sync_folder(&self.folder).is_ok() {
            folders.iter().for_each(|folder| sweep(folder, &listed));
            disk::discard(&self.folder.join(PENDING));
        }
        Ok(())
    }

    /// Gives a file this text in one step, unless it has it already.
    pub(super) fn replace(&self, path: &Utf8Path, text: &str) -> Result<(), Error> {
        if disk::read_text(path)
            .is_ok_and(|old| old.is_some_and(|old| old.lines().eq(text.lines())))
        {
            return Ok(());
        }
        let mut file = self.stage()?;
        file.write(text.as_bytes())?;
        file.place(path)
    }

    pub(super) fn stage(&self) -> Result<Staged, Error> {
        let pending = self.folder.join(PENDING);
        let next = || pending.join(self.staged.fetch_add(1, Ordering::Relaxed).to_string());
        let ignore = pending.join(".gitignore");
        if !ignore.exists() {
            disk::make_folder(&pending)?;
            let mut file = Staged::create(next())?;
            file.write(b"*\n")?;
            file.place(&ignore)?;
        }
        Staged::create(next())
    }

    fn note(&self, module: &str) -> Utf8PathBuf {
        self.folder.join(PENDING).join(format!("{module}.json"))
    }
}

impl Drop for Writer {
    fn drop(&mut self) {
        let pending = self.folder.join(PENDING);
        let notes = disk::names(&pending).unwrap_or_default();
        if !notes.iter().any(|name| name.ends_with(".json")) {
            disk::discard(&pending);
        }
    }
}

/// Removes the files that the store named and no longer lists; any other file is the user's.
fn sweep(folder: &Utf8Path, listed: &BTreeSet<Utf8PathBuf>) {
    let is_hashed = |name: &String| {
        let stem = name.strip_suffix(".jsonl");
        stem.and_then(|stem| stem.rsplit_once('.'))
            .is_some_and(|(_, hash)| hash.len() == 16 && hex::decode(hash).is_ok())
    };
    let names = disk::names(folder).unwrap_or_default();
    let paths = names.into_iter().filter(is_hashed);
    for path in paths.map(|name| folder.join(name)) {
        if !listed.contains(&path) {
            disk::discard(&path);
        }
    }
}
