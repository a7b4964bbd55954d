//! What is installed beside an interpreter, read from its folders without running it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;

use crate::interpreter::entries;
use crate::{Interpreter, editable};

impl Interpreter {
    /// For each of these top-level modules that is installed, what provides it: `six-1.16.0`. A
    /// file that no distribution lists is known by its hash.
    pub fn providers(&self, modules: &BTreeSet<&str>) -> BTreeMap<String, String> {
        let mut providers = BTreeMap::<String, BTreeSet<String>>::new();
        for site in self.site_folders() {
            let installed = entries(site);
            let is_wanted = |entry: &&Utf8PathBuf| modules.contains(module_of(entry));
            let wanted: Vec<_> = installed.iter().filter(is_wanted).collect();
            if wanted.is_empty() {
                continue;
            }
            let distributions: Vec<_> = installed.iter().filter_map(distribution).collect();
            for entry in wanted {
                let name = entry.file_name().unwrap_or_default();
                let listing = distributions.iter().filter(|(_, tops)| tops.contains(name));
                let mut found: Vec<String> = listing.map(|(name, _)| name.clone()).collect();
                if found.is_empty() {
                    found.push(Hash::of(&fs::read(entry).unwrap_or_default()).short());
                }
                providers.entry(module_of(entry).into()).or_default().extend(found);
            }
        }
        let joined = |(module, found)| (module, Vec::from_iter(found).join(" "));
        providers.into_iter().map(joined).collect()
    }

    /// The source folders of the projects that are installed as editable.
    pub fn editable_folders(&self) -> Vec<Utf8PathBuf> {
        editable::outermost(editable::installs(self).into_iter().flat_map(|it| it.folders))
    }
}

/// The module that an entry of `site-packages` is, or nothing for one that is only metadata.
fn module_of(entry: &Utf8Path) -> &str {
    let name = entry.file_name().unwrap_or_default();
    match name.split_once('.') {
        None => name,
        Some((module, _)) if matches!(entry.extension(), Some("py" | "so")) => module,
        Some(_) => "",
    }
}

/// The name and version of a distribution, and the entries of `site-packages` that it installed.
fn distribution(folder: &Utf8PathBuf) -> Option<(String, BTreeSet<String>)> {
    let name = folder.file_name()?.strip_suffix(".dist-info")?;
    let record = fs::read_to_string(folder.join("RECORD")).ok()?;
    let tops: BTreeSet<&str> =
        record.lines().filter_map(|line| line.split(['/', ',']).next()).collect();
    Some((name.to_lowercase(), tops.into_iter().map(String::from).collect()))
}
