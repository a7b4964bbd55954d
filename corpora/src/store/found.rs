//! `inputs/<module>.jsonl`: the inputs that were found rather than read, kept without outcomes.

use camino::Utf8PathBuf;

use super::index::check_name;
use super::{Error, INPUTS, Store, Writer, batches, disk, marks};
use crate::{Found, Hash};

/// Sorted as in the corpus, each input once, with the first of its origins.
fn tidy(mut inputs: Vec<Found>) -> Vec<Found> {
    inputs.sort_by_cached_key(|found| {
        let input = &found.input;
        (input.entry().to_owned(), input.id(), found.origin)
    });
    inputs.dedup_by(|later, earlier| later.input == earlier.input);
    inputs
}

impl Store {
    /// The modules that have found inputs.
    pub fn found_modules(&self) -> Result<Vec<String>, Error> {
        let names = disk::names(&self.folder.join(INPUTS))?;
        let modules = names.iter().filter_map(|name| name.strip_suffix(".jsonl"));
        Ok(modules.map(String::from).collect())
    }

    /// A module's found inputs, sorted and each once. Both sides of a merge conflict count.
    pub fn found(&self, module: &str) -> Result<Vec<Found>, Error> {
        let path = self.found_path(module)?;
        let text = disk::read_text(&path)?.unwrap_or_default();
        marks::refuse_pointer(&text, &path)?;
        let mut inputs = Vec::new();
        for (line, number) in text.lines().zip(1..) {
            // A union merge can move a BOM away from the first line.
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.is_empty() || marks::is_marker(line) {
                continue;
            }
            inputs.push(serde_json::from_str(line).map_err(|error| Error::BadInput {
                path: path.clone(),
                line: number,
                detail: error.to_string(),
            })?);
        }
        Ok(tidy(inputs))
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
    /// Adds inputs to a module's, and says how many were new. Even with none it mends a conflict.
    pub fn add_found(
        &self,
        module: &str,
        inputs: impl IntoIterator<Item = Found>,
    ) -> Result<usize, Error> {
        let mut all = self.found(module)?;
        let before = all.len();
        all.extend(inputs);
        Ok(self.set_found(module, all)? - before)
    }

    /// Makes these a module's only found inputs, and says how many differ from each other.
    pub fn set_found(&self, module: &str, inputs: Vec<Found>) -> Result<usize, Error> {
        let path = self.found_path(module)?;
        if inputs.is_empty() && !path.exists() {
            return Ok(0);
        }
        let attributes = path.with_file_name(".gitattributes");
        if !attributes.exists() {
            self.replace(&attributes, "*.jsonl merge=union\n")?;
        }
        let inputs = tidy(inputs);
        let line = |found| serde_json::to_string(found).expect("an input has string keys") + "\n";
        self.replace(&path, &inputs.iter().map(line).collect::<String>())?;
        Ok(inputs.len())
    }
}
