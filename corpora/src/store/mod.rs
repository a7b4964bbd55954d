//! The content-hashed store: the folder `parity/`.
//!
//! A [`Store`] only reads. Changes go through a [`Writer`], of which there is one at a time.

mod batches;
mod conflicts;
mod disk;
mod draft;
mod error;
#[cfg(test)]
mod faults;
mod found;
mod index;
mod listing;
mod lock;
mod writer;

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};

pub use batches::{Batch, Batches};
pub use draft::{Draft, SortedChunk};
pub use error::Error;
pub use index::{
    Capture, Entry, FORMAT, FileDependencies, Index, Stored, Unrepeated, UnstableSide,
};
pub use listing::{Listing, Place};
pub use lock::Lock;
pub use writer::Writer;

use crate::{Coverage, Vector};

const INDEX: &str = "corpus.json";
const CORPUS: &str = "corpus";
const COVERAGE: &str = "coverage";
const INPUTS: &str = "inputs";

#[derive(Debug, Clone)]
pub struct Store {
    folder: Utf8PathBuf,
}

impl Store {
    /// The store in `folder`, which need not exist yet.
    pub fn at(folder: impl Into<Utf8PathBuf>) -> Self {
        Self { folder: folder.into() }
    }

    pub fn folder(&self) -> &Utf8Path {
        &self.folder
    }

    /// The index, or `None` before the first capture. Its files are not read: see [`Store::check`].
    pub fn index(&self) -> Result<Option<Index>, Error> {
        let path = self.folder.join(INDEX);
        let text = disk::read_text(&path)?;
        text.map(|text| Index::parse(&text, &path)).transpose()
    }

    /// What can be trusted of an index that [`Store::index`] refuses: each side of a merge conflict,
    /// without the modules that were edited or whose files are damaged.
    pub fn salvage(&self) -> Vec<Index> {
        let text = disk::read_text(&self.folder.join(INDEX)).ok().flatten();
        let mut sides = Index::salvage(&text.unwrap_or_default());
        for side in &mut sides {
            side.modules.retain(|_, entry| self.check_entry(entry).is_ok());
        }
        sides
    }

    /// Hashes every file of the corpus, and names the first that is not what the index says.
    pub fn check(&self, index: &Index) -> Result<(), Error> {
        let mut entries = index.modules.values();
        entries.try_for_each(|entry| self.check_entry(entry))
    }

    pub fn check_entry(&self, entry: &Entry) -> Result<(), Error> {
        entry.files().try_for_each(|stored| {
            Batches::open(&self.folder, stored)?.try_for_each(|batch| batch.map(drop))
        })
    }

    /// A module's vectors as runs of unparsed lines, to be parsed on any thread. The last item is an
    /// error if the file does not have its hash, so read to the end.
    pub fn batches(&self, entry: &Entry) -> Result<Batches, Error> {
        Batches::open(&self.folder, &entry.corpus)
    }

    /// A module's vectors, in the order of [`Vector::order`] and checked like [`Store::batches`].
    pub fn vectors(
        &self,
        entry: &Entry,
    ) -> Result<impl Iterator<Item = Result<Vector, Error>> + Send + use<>, Error> {
        Ok(self.batches(entry)?.flat_map(|batch| match batch.and_then(|batch| batch.vectors()) {
            Ok(vectors) => vectors.into_iter().map(Ok).collect(),
            Err(error) => vec![Err(error)],
        }))
    }

    /// A module's coverage, by function.
    pub fn coverage(&self, entry: &Entry) -> Result<BTreeMap<String, Coverage>, Error> {
        let mut functions = BTreeMap::new();
        if let Some(stored) = &entry.coverage {
            for batch in Batches::open(&self.folder, stored)? {
                functions.extend(batch?.parse::<(String, Coverage)>()?);
            }
        }
        Ok(functions)
    }
}
