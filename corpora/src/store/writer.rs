//! Changes the corpus: new files first, the index last, so that it is always the old one or the new one.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Serialize;

use super::disk::{self, Staged};
use super::index::check_name;
use super::{CORPUS, COVERAGE, Capture, Entry, Error, INDEX, Index, Lock, Store, Stored};
use crate::{Coverage, Vector, VectorId};

/// Unfinished files, and the entries of modules that no index lists yet. It hides itself from git.
const PENDING: &str = ".pending";
const FLUSH_BYTES: usize = 256 << 10;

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

    /// Starts a module's file, to which vectors are pushed as they come.
    pub fn draft(&self, module: &str) -> Result<Draft<'_>, Error> {
        check_name(module)?;
        Ok(Draft {
            writer: self,
            module: module.into(),
            lines: HashedLines::new(self.stage()?),
            last: None,
        })
    }

    /// [`Writer::draft`] for vectors that are at hand, sorted by [`Vector::order`].
    pub fn write_module<'v>(
        &self,
        module: &str,
        vectors: impl IntoIterator<Item = &'v Vector>,
        coverage: &BTreeMap<String, Coverage>,
        capture: Capture,
    ) -> Result<Entry, Error> {
        let mut draft = self.draft(module)?;
        vectors.into_iter().try_for_each(|line| draft.push(line))?;
        draft.finish(coverage, capture)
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

    fn stage(&self) -> Result<Staged, Error> {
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

/// A module's file on its way. Dropping it leaves nothing behind.
#[derive(Debug)]
pub struct Draft<'a> {
    writer: &'a Writer,
    module: String,
    lines: HashedLines,
    last: Option<(String, VectorId)>,
}

impl Draft<'_> {
    /// Adds a vector that comes after all before it in [`Vector::order`].
    pub fn push(&mut self, vector: &Vector) -> Result<(), Error> {
        match &mut self.last {
            Some((entry, id)) if (entry.as_str(), *id) >= vector.order() => {
                return Err(Error::Unsorted(self.module.clone()));
            }
            Some((entry, id)) if entry == vector.input.entry() => *id = vector.id,
            last => *last = Some((vector.input.entry().into(), vector.id)),
        }
        self.lines.push(vector)
    }

    /// Puts the files in place. They join the corpus when an index with the entry is committed.
    pub fn finish(
        self,
        coverage: &BTreeMap<String, Coverage>,
        capture: Capture,
    ) -> Result<Entry, Error> {
        let (writer, module) = (self.writer, &self.module);
        let write_coverage = || {
            let mut lines = HashedLines::new(writer.stage()?);
            coverage.iter().try_for_each(|line| lines.push(&line))?;
            lines.place(writer, COVERAGE, module)
        };
        let entry = Entry {
            vectors: self.lines.count,
            corpus: self.lines.place(writer, CORPUS, module)?,
            coverage: (!coverage.is_empty()).then(write_coverage).transpose()?,
            capture,
        };
        let note = serde_json::to_string(&entry).expect("an entry has string keys");
        writer.replace(&writer.note(module), &note)?;
        Ok(entry)
    }
}

#[derive(Debug)]
struct HashedLines {
    file: Staged,
    buffer: Vec<u8>,
    hasher: blake3::Hasher,
    count: u64,
}

impl HashedLines {
    fn new(file: Staged) -> Self {
        Self { file, buffer: Vec::new(), hasher: blake3::Hasher::new(), count: 0 }
    }

    fn push(&mut self, line: &impl Serialize) -> Result<(), Error> {
        serde_json::to_writer(&mut self.buffer, line).expect("stored data has string keys");
        self.buffer.push(b'\n');
        self.count += 1;
        if self.buffer.len() >= FLUSH_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.file.write(&self.buffer)?;
        self.hasher.update(&self.buffer);
        self.buffer.clear();
        Ok(())
    }

    fn place(mut self, store: &Store, folder: &str, module: &str) -> Result<Stored, Error> {
        self.flush()?;
        let stored = Stored::named(folder, module, self.hasher.finalize().into());
        self.file.place(&store.folder.join(&stored.file))?;
        Ok(stored)
    }
}
