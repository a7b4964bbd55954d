//! `inputs/<module>.jsonl`: the inputs that were found rather than read, kept without outcomes.

use std::sync::atomic::{AtomicBool, Ordering};

use camino::Utf8PathBuf;

use super::batches::{self, Lines};
use super::index::check_name;
use super::{Error, INPUTS, Listing, Store, Writer, conflicts};
use crate::{Hash, SourcedInput};

const INPUTS_PER_WRITE: usize = 4096;

impl Store {
    /// A module's found inputs together with `added`, each as `adapt` changes it or leaves it out.
    pub fn listing<'a>(
        &self,
        module: &str,
        added: Vec<SourcedInput>,
        adapt: impl Fn(SourcedInput) -> Option<SourcedInput> + Sync + 'a,
    ) -> Result<Listing<'a>, Error> {
        self.sample(module, added, usize::MAX, adapt)
    }

    /// A [`Store::listing`] that may lack any input of an entry but the first so many.
    pub fn sample<'a>(
        &self,
        module: &str,
        added: Vec<SourcedInput>,
        first: usize,
        adapt: impl Fn(SourcedInput) -> Option<SourcedInput> + Sync + 'a,
    ) -> Result<Listing<'a>, Error> {
        Listing::new(self.found_path(module)?, added, first, Box::new(adapt))
    }

    /// All of a module's [`Store::listing`] at once.
    pub fn found(&self, module: &str) -> Result<Vec<SourcedInput>, Error> {
        let listing = self.listing(module, Vec::new(), Some)?;
        listing.load(&listing.entries.values().flatten().copied().collect::<Vec<_>>())
    }

    /// False if none of a module's found inputs [`SourcedInput::is_flawed`]. It costs no parsing.
    pub fn may_have_flawed(&self, module: &str) -> Result<bool, Error> {
        self.has_found_line(module, |line| {
            line.contains("unrepeatable") || line.contains("$opaque")
        })
    }

    /// Whether some line of a module's found inputs, unparsed, passes a test.
    fn has_found_line(&self, module: &str, test: impl Fn(&str) -> bool) -> Result<bool, Error> {
        let mut lines = match Lines::open(&self.found_path(module)?) {
            Err(Error::Missing { .. }) => return Ok(false),
            lines => lines?,
        };
        while let Some(text) = lines.read()? {
            if text.lines().any(&test) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Changes whenever a module's found inputs do, and costs no parsing.
    pub fn found_hash(&self, module: &str) -> Result<Hash, Error> {
        match batches::hash_of(&self.found_path(module)?) {
            Err(Error::Missing { .. }) => Ok(Hash::of(b"")),
            hash => hash,
        }
    }

    fn found_path(&self, module: &str) -> Result<Utf8PathBuf, Error> {
        check_name(module)?;
        Ok(self.folder.join(INPUTS).join(format!("{module}.jsonl")))
    }
}

impl Writer {
    /// Adds inputs to a module's, and says whether that changed them.
    pub fn add_found(&self, module: &str, inputs: Vec<SourcedInput>) -> Result<bool, Error> {
        let listing = self.listing(module, inputs, Some)?;
        let changes = listing.adds_to_the_file();
        if changes {
            self.write_found(module, &listing)?;
        }
        Ok(changes)
    }

    /// Removes the found inputs of a module that fail a test, and says whether there were any.
    pub fn retain_found(
        &self,
        module: &str,
        keep: impl Fn(&SourcedInput) -> bool + Sync,
    ) -> Result<bool, Error> {
        let removed = AtomicBool::new(false);
        let listing = self.listing(module, Vec::new(), |found| {
            let is_kept = keep(&found);
            removed.fetch_or(!is_kept, Ordering::Relaxed);
            is_kept.then_some(found)
        })?;
        if removed.load(Ordering::Relaxed) {
            self.write_found(module, &listing)?;
        }
        Ok(removed.load(Ordering::Relaxed))
    }

    /// Settles a merge conflict in a module's found inputs, if there is one, by keeping both sides.
    pub fn mend_found(&self, module: &str) -> Result<(), Error> {
        if self.has_found_line(module, conflicts::is_marker)? {
            self.write_found(module, &self.listing(module, Vec::new(), Some)?)?;
        }
        Ok(())
    }

    fn write_found(&self, module: &str, listing: &Listing) -> Result<(), Error> {
        let path = self.found_path(module)?;
        let attributes = path.with_file_name(".gitattributes");
        if !attributes.exists() {
            self.replace(&attributes, "*.jsonl merge=union\n")?;
        }
        let mut file = self.stage()?;
        for places in listing.entries.values().flat_map(|all| all.chunks(INPUTS_PER_WRITE)) {
            file.write(&batches::json_lines(listing.load(places)?))?;
        }
        file.place(&path)
    }
}
