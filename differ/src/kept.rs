//! Executables that earlier runs have built, and whether their sources are still the same.

use std::collections::BTreeMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;
use serde::{Deserialize, Serialize};

use crate::cargo::{PortCopy, Project};
use crate::fingerprint::{of_crate, walk};
use crate::{Error, Settings, files};

/// Builds that stay on a shelf, since another run may be using one.
const KEPT_BUILDS: usize = 4;

/// A copy of an executable on a shelf, a folder in which each is named by its hash.
#[derive(Clone, Serialize, Deserialize)]
pub struct Kept {
    hash: Hash,
    /// The files that rustc and build scripts read, which a fingerprint cannot all know.
    read: BTreeMap<Utf8PathBuf, Hash>,
}

impl Kept {
    /// What the build read under `work` is pyrity's own, or stands for a file of the port.
    pub fn new(built: &Utf8Path, shelf: &Utf8Path, work: &Utf8Path) -> Result<Self, Error> {
        let bytes = fs::read(built).map_err(Error::file("read", built))?;
        let copy = PortCopy::under(work);
        let read = dependencies(built).into_iter().map(|file| copy.original(&file));
        let read = read.filter(|file| !file.starts_with(work));
        let read = read.filter_map(|file| hash_of(&file).map(|hash| (file, hash))).collect();
        let kept = Self { hash: Hash::of(&bytes), read };
        files::write_program(&kept.path(shelf), bytes)?;
        Ok(kept)
    }

    pub fn path(&self, shelf: &Utf8Path) -> Utf8PathBuf {
        shelf.join(self.hash.short())
    }

    pub fn is_intact(&self, shelf: &Utf8Path) -> bool {
        fs::read(self.path(shelf)).is_ok_and(|bytes| Hash::of(&bytes) == self.hash)
    }

    /// Whether the files that its build read are as they were.
    pub fn is_current(&self) -> bool {
        self.read.iter().all(|(file, hash)| hash_of(file) == Some(*hash))
    }
}

/// Of the crate, with all that a build script may read: any file of its package, without saying so.
pub fn content(settings: &Settings, project: &Project) -> Result<Hash, Error> {
    let folders = project.local.iter().flat_map(|local| &local.folders);
    let scripted = folders.filter(|folder| folder.join("build.rs").exists());
    Ok(Hash::of_json(&(
        of_crate(settings)?,
        Vec::from_iter(scripted.map(|folder| hash_of(folder))),
    )))
}

/// Of a file, or of all the files in a folder.
pub fn hash_of(path: &Utf8Path) -> Option<Hash> {
    if path.is_dir() {
        let files = walk(path).map(|file| (file.clone(), hash_of(&file)));
        return Some(Hash::of_json(&files.collect::<BTreeMap<_, _>>()));
    }
    Some(Hash::of(&fs::read(path).ok()?))
}

/// The files in the `.d` file that cargo writes beside an executable.
fn dependencies(executable: &Utf8Path) -> Vec<Utf8PathBuf> {
    let rule =
        fs::read_to_string(executable.with_extension("d")).unwrap_or_default().replace("\\ ", "\0");
    rule.split_whitespace().skip(1).map(|file| file.replace('\0', " ").into()).collect()
}

/// Removes all but the newest builds from a shelf.
pub fn sweep(shelf: &Utf8Path) {
    let mut builds: Vec<_> = fs::read_dir(shelf).into_iter().flatten().flatten().collect();
    builds.sort_by_key(|build| {
        std::cmp::Reverse(build.metadata().and_then(|build| build.modified()).ok())
    });
    for old in builds.iter().skip(KEPT_BUILDS) {
        // One that cannot be removed only takes up room.
        let _ = fs::remove_file(old.path());
    }
}
