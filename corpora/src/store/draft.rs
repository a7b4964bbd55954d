//! A module's files on their way: runs of vectors come from any thread, in any order.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use super::batches::json_lines;
use super::disk::Staged;
use super::index::check_name;
use super::{CORPUS, COVERAGE, Capture, Entry, Error, Stored, Writer};
use crate::{Coverage, Vector, VectorId};

/// Dropping it leaves nothing behind.
#[derive(Debug)]
pub struct Draft<'a> {
    writer: &'a Writer,
    module: String,
    aside: Mutex<Staged>,
}

/// Vectors that wait on the disk for [`Draft::finish`].
#[derive(Debug)]
pub struct SortedChunk {
    first: (String, VectorId),
    last: (String, VectorId),
    count: u64,
    bytes: Range<u64>,
}

impl Writer {
    pub fn draft(&self, module: &str) -> Result<Draft<'_>, Error> {
        check_name(module)?;
        Ok(Draft { writer: self, module: module.into(), aside: Mutex::new(self.stage()?) })
    }

    /// [`Writer::draft`] for vectors that are all at hand.
    pub fn write_module<'v>(
        &self,
        module: &str,
        vectors: impl IntoIterator<Item = &'v Vector>,
        coverage: &BTreeMap<String, Coverage>,
        capture: Capture,
    ) -> Result<Entry, Error> {
        let draft = self.draft(module)?;
        let vectors: Vec<Vector> = vectors.into_iter().cloned().collect();
        let runs = Vec::from_iter(draft.set_aside(&vectors)?);
        draft.finish(runs, coverage, capture)
    }
}

impl Draft<'_> {
    /// Takes vectors that are sorted by [`Vector::order`]. No vectors make no run.
    pub fn set_aside(&self, vectors: &[Vector]) -> Result<Option<SortedChunk>, Error> {
        let (Some(first), Some(last)) = (vectors.first(), vectors.last()) else {
            return Ok(None);
        };
        if !vectors.is_sorted_by(|a, b| a.order() < b.order()) {
            return Err(Error::Unsorted(self.module.clone()));
        }
        let [first, last] =
            [first, last].map(|vector| (vector.input.entry().to_owned(), vector.id));
        let lines = json_lines(vectors);
        let bytes = self.aside.lock().unwrap_or_else(PoisonError::into_inner).append(&lines)?;
        Ok(Some(SortedChunk { first, last, count: vectors.len() as u64, bytes }))
    }

    /// Puts the files in place, with these runs, which may not overlap. They join the corpus when
    /// an index with the entry is committed.
    pub fn finish(
        self,
        mut runs: Vec<SortedChunk>,
        coverage: &BTreeMap<String, Coverage>,
        capture: Capture,
    ) -> Result<Entry, Error> {
        runs.sort_by(|a, b| a.first.cmp(&b.first));
        if !runs.is_sorted_by(|a, b| a.last < b.first) {
            return Err(Error::Unsorted(self.module));
        }
        let mut aside = self.aside.lock().unwrap_or_else(PoisonError::into_inner);
        let write_coverage = || self.place(COVERAGE, [Ok(json_lines(coverage))]);
        let entry = Entry {
            vectors: runs.iter().map(|run| run.count).sum(),
            corpus: self.place(CORPUS, runs.into_iter().map(|run| aside.read(run.bytes)))?,
            coverage: (!coverage.is_empty()).then(write_coverage).transpose()?,
            capture,
        };
        self.writer.note_finished(&self.module, &entry)?;
        Ok(entry)
    }

    /// Writes a file that is named by its hash.
    fn place(
        &self,
        folder: &str,
        parts: impl IntoIterator<Item = Result<Vec<u8>, Error>>,
    ) -> Result<Stored, Error> {
        let (mut file, mut hasher) = (self.writer.stage()?, blake3::Hasher::new());
        for part in parts {
            let part = part?;
            file.write(&part)?;
            hasher.update(&part);
        }
        let stored = Stored::named(folder, &self.module, hasher.finalize().into());
        file.place(&self.writer.folder.join(&stored.file))?;
        Ok(stored)
    }
}
