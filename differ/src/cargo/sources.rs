//! The filtered copy of a port's folders, which is all that its build and its calls see of them.

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_sandbox::{Filter, Mount, copy_through};

use super::Project;
use crate::{Error, Settings};

/// Each tree keeps its whole path beneath the copy, so that relative paths between them still hold.
pub fn mirrored(copy: &Utf8Path, path: &Utf8Path) -> Utf8PathBuf {
    copy.join(path.strip_prefix("/").unwrap_or(path))
}

/// Brings the copy up to date, and gives the mounts that show each tree where the host has it.
pub fn copy_sources(
    settings: &Settings,
    project: &Project,
    copy: &Utf8Path,
) -> Result<Vec<Mount>, Error> {
    let mut filter = Filter { leave_out: vec![settings.work.clone()], ..settings.filter.clone() };
    // Libraries often leave it out of git, and their builds use it all the same.
    filter.withheld.retain(|path, _| !path.ends_with("Cargo.lock"));
    let trees = project.local.iter().flat_map(|local| local.trees());
    let copied = trees.map(|tree| {
        copy_through(&filter, &tree, &mirrored(copy, &tree))?;
        Ok(Mount::read_only(mirrored(copy, &tree), tree))
    });
    copied.collect()
}
