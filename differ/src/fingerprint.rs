//! The hash of a port's content, which names it in reports and seeds its hunts.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;

use crate::cargo::{Local, Project};
use crate::places::relative;
use crate::{Error, Settings, Source, command};

/// Reads files and runs nothing. Where the port lies, and how its lines end, make no difference.
pub fn fingerprint(settings: &Settings) -> Result<Hash, Error> {
    if let Source::Command(words) = &settings.source {
        return Ok(Hash::of_json(&(
            words,
            hashes(&settings.base, command::files(settings, words)),
        )));
    }
    let mut project = Project::find(settings)?;
    project.dependency.remove("path");
    let files = project.local.as_ref().map(|local| hashes(&local.folder, sources(local)));
    Ok(Hash::of_json(&(project.dependency, files)))
}

/// The files that exist, by their paths from a folder.
pub fn hashes(
    from: &Utf8Path,
    files: impl IntoIterator<Item = Utf8PathBuf>,
) -> BTreeMap<Utf8PathBuf, Hash> {
    let hashed =
        |file: Utf8PathBuf| Some((relative(from, &file), Hash::of_text(&fs::read(&file).ok()?)));
    files.into_iter().filter_map(hashed).collect()
}

/// Manifests, Rust files and what they include; not the reports and notes that may lie beside them.
fn sources(local: &Local) -> BTreeSet<Utf8PathBuf> {
    let mut files = local.manifests();
    for file in local.folders.iter().flat_map(|folder| walk(folder)) {
        if file.extension() == Some("rs") {
            files.extend(included(&file));
            files.insert(file);
        }
    }
    files
}

/// The files of a package: not hidden ones, builds, virtual environments or other packages.
pub fn walk(folder: &Utf8Path) -> impl Iterator<Item = Utf8PathBuf> + use<> {
    let is_own = |entry: &ignore::DirEntry| {
        let marks = ["CACHEDIR.TAG", ".rustc_info.json", "pyvenv.cfg", "Cargo.toml"];
        !entry.path().is_dir() || !marks.iter().any(|mark| entry.path().join(mark).exists())
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    let entries = walk.standard_filters(false).hidden(true).filter_entry(is_own).build().flatten();
    entries
        .filter_map(|entry| Utf8PathBuf::from_path_buf(entry.into_path()).ok())
        .filter(|path| path.is_file())
}

fn included(file: &Utf8Path) -> Vec<Utf8PathBuf> {
    let text = fs::read_to_string(file).unwrap_or_default();
    let calls = ["include!(", "include_str!(", "include_bytes!("]
        .into_iter()
        .flat_map(|name| text.split(name).skip(1));
    let names =
        calls.filter_map(|call| Some(call.trim_start().strip_prefix('"')?.split_once('"')?.0));
    names.filter_map(|name| file.with_file_name(name).canonicalize_utf8().ok()).collect()
}
