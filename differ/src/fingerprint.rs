//! The hash of a port's content, which names it in reports.

mod code;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;

pub use self::code::is_doc;
use crate::cargo::{Local, Project, config};
use crate::places::relative;
use crate::{Error, PortSource, ProgramPort, Settings, command};

/// Reads files and runs nothing. Where the port lies, and how its lines end, make no difference.
pub fn fingerprint(settings: &Settings) -> Result<Hash, Error> {
    let of_command = |words: &Vec<String>| {
        Hash::of_json(&(words, hashes(&settings.base, command::files(settings, words))))
    };
    let main = match &settings.source {
        PortSource::Command(words) => of_command(words),
        PortSource::Nothing => Hash::of(b""),
        _ => of_crate(settings)?,
    };
    Ok(settings.programs.values().fold(main, |hash, port| match port {
        ProgramPort::Command(words) => Hash::of_json(&(hash, of_command(words))),
        ProgramPort::Binary(_) => hash,
    }))
}

pub fn of_crate(settings: &Settings) -> Result<Hash, Error> {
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

/// Manifests, settings, Rust files and the files that they name; not the reports and notes that may lie beside them.
fn sources(local: &Local) -> BTreeSet<Utf8PathBuf> {
    let mut files = local.manifests();
    // Those above the repository are the machine's.
    let top =
        local.root.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&local.root);
    let settings = config::config_files(&local.folder)
        .into_iter()
        .chain(config::toolchain_file(&local.folder));
    files.extend(settings.filter(|file| file.starts_with(top)));
    for folder in &local.folders {
        for file in walk(folder).filter(|file| file.extension() == Some("rs")) {
            let text = fs::read_to_string(&file).unwrap_or_default();
            files.extend(included(&file, &text));
            if file.ends_with("build.rs") || text.contains("CARGO_MANIFEST_DIR") {
                files.extend(named(folder, &text));
            }
            files.insert(file);
        }
    }
    files
}

/// The files in a package that a string of its code names, alone or by their folder.
fn named(package: &Utf8Path, text: &str) -> Vec<Utf8PathBuf> {
    let strings = text
        .split('"')
        .map(|text| text.rsplit(['=', '}']).next().unwrap_or(text).trim_start_matches('/'));
    let paths = strings
        .filter(|text| text.starts_with(char::is_alphanumeric) && text.len() < 256)
        .map(|text| package.join(text));
    paths
        .flat_map(|path| {
            if path.is_dir() {
                walk(&path).collect()
            } else {
                Vec::from_iter(path.is_file().then_some(path))
            }
        })
        .collect()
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

fn included(file: &Utf8Path, text: &str) -> Vec<Utf8PathBuf> {
    let calls = ["include!(", "include_str!(", "include_bytes!("]
        .into_iter()
        .flat_map(|name| text.split(name).skip(1));
    let names =
        calls.filter_map(|call| Some(call.trim_start().strip_prefix('"')?.split_once('"')?.0));
    names.filter_map(|name| file.with_file_name(name).canonicalize_utf8().ok()).collect()
}
