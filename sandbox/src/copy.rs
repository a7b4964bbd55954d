//! The filtered copy through which sources enter a sandbox.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use camino::{Utf8Path, Utf8PathBuf};

use crate::Error;

/// A larger file is left out of the copy.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// Up to this size, a file is compared with its copy byte for byte; above it, by size and time.
const COMPARED_BYTES: u64 = 4 << 20;

const SECRETS: &[&str] = &[
    ".aws",
    ".azure",
    ".docker",
    ".git-credentials",
    ".gnupg",
    ".kube",
    ".netrc",
    ".npmrc",
    ".pgpass",
    ".pypirc",
    ".ssh",
    ".terraform",
    "credentials.toml",
];

const BULK: &[&str] = &[
    ".direnv",
    ".git",
    ".hg",
    ".hypothesis",
    ".jj",
    ".nox",
    ".pyrity",
    ".svn",
    ".tox",
    "__pycache__",
    "node_modules",
];

/// What marks a folder as a virtual environment or as a cache, such as cargo's `target`.
const MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG", ".rustc_info.json"];

/// What [`filtered_copy`] did.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Copied {
    /// Files in the copy.
    pub files: usize,
    /// Those of them that had to be written.
    pub written: usize,
    /// What the code might miss, with the reason, relative to the root and sorted.
    pub skipped: Vec<(PathBuf, &'static str)>,
    /// What is kept from the code on purpose, likewise.
    pub withheld: Vec<(PathBuf, &'static str)>,
}

/// Which files of a tree a sandbox may see.
///
/// It never sees version control, the corpus, caches, virtual environments, special files or links
/// that leave the tree, nor files with the usual names of secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    /// What is no business of the code's. Absolute, or relative to the tree.
    pub leave_out: Vec<Utf8PathBuf>,
    /// What the code may well want but must not have, with the reason. Absolute.
    pub withheld: BTreeMap<PathBuf, &'static str>,
    /// What it gets although it is named like a secret, with all beneath. Absolute.
    pub shown: Vec<PathBuf>,
}

/// What becomes of one entry of a folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Treatment {
    Shown,
    LeftOut,
    Skipped(&'static str),
    Withheld(&'static str),
}

/// Whether a folder or file is one that tools keep beside a project's own: version control, the
/// corpus, a cache or a virtual environment.
pub fn is_bulk(path: &Path, is_folder: bool) -> bool {
    path.file_name().is_some_and(|name| BULK.iter().any(|bulk| name == *bulk))
        || is_folder && is_not_source(path)
}

impl Filter {
    /// Whether a copy of the canonical folder `root` would hold `path`, which lies in it.
    pub fn shows(&self, root: &Path, path: &Path) -> bool {
        path.ancestors().take_while(|&part| part != root).all(|part| {
            let is_left_out = self.leave_out.iter().any(|left| root.join(left) == part);
            !is_left_out && self.treatment(root, part) == Treatment::Shown
        })
    }

    fn treatment(&self, root: &Path, path: &Path) -> Treatment {
        if let Some(why) = self.why_withheld(path) {
            return Treatment::Withheld(why);
        }
        match fs::symlink_metadata(path) {
            Err(_) => Treatment::Skipped("it cannot be read"),
            Ok(found) if is_bulk(path, found.is_dir()) => Treatment::LeftOut,
            Ok(found) if found.is_symlink() => match fs::canonicalize(path) {
                Ok(target) if target.starts_with(root) => {
                    let mut way = target.ancestors().take_while(|&part| part != root);
                    let why = way.find_map(|part| self.why_withheld(part));
                    why.map_or(Treatment::Shown, Treatment::Withheld)
                }
                _ => Treatment::Skipped("it is a link to nothing inside the tree"),
            },
            Ok(found) if found.is_dir() => Treatment::Shown,
            Ok(found) if !found.is_file() => Treatment::LeftOut,
            Ok(found) if found.len() > MAX_FILE_BYTES => {
                Treatment::Skipped("it is larger than 1 GiB")
            }
            Ok(_) => Treatment::Shown,
        }
    }

    fn why_withheld(&self, path: &Path) -> Option<&'static str> {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_secret = (name.starts_with(".env") || SECRETS.contains(&&*name))
            && !self.shown.iter().any(|shown| path.starts_with(shown));
        self.withheld.get(path).copied().or(is_secret.then_some("it may hold secrets"))
    }
}

/// [`copy_through`] a filter that only adds these paths to what is left out.
pub fn filtered_copy(
    root: &Utf8Path,
    destination: &Utf8Path,
    leave_out: &[Utf8PathBuf],
) -> Result<Copied, Error> {
    copy_through(&Filter { leave_out: leave_out.to_vec(), ..Filter::default() }, root, destination)
}

/// Makes `destination` a copy of the folder `root`, writing only what changed.
///
/// The sandbox's user must be able to read all of it, so put it in a folder that only its owner
/// can enter.
pub fn copy_through(
    filter: &Filter,
    root: &Utf8Path,
    destination: &Utf8Path,
) -> Result<Copied, Error> {
    let root = fs::canonicalize(root).map_err(Error::file("read", root))?;
    if let Some(parent) = destination.parent() {
        fs::create_dir_all(parent).map_err(Error::file("create", parent))?;
    }
    make_folder(destination.as_std_path()).map_err(Error::file("create", destination))?;
    let destination = fs::canonicalize(destination).map_err(Error::file("read", destination))?;
    if root.starts_with(&destination) {
        let cause = io::Error::other("it holds the sources themselves");
        return Err(Error::file("copy into", destination)(cause));
    }
    // Two runs at once would sweep away each other's half-written files.
    let _lock = File::open(&destination).and_then(|folder| folder.lock().map(|()| folder));

    let mut leave_out: Vec<_> =
        filter.leave_out.iter().filter_map(|path| fs::canonicalize(root.join(path)).ok()).collect();
    leave_out.push(destination.clone());
    let mut copier = Copier { root: &root, filter, leave_out, copied: Copied::default() };
    let entries = list(&root).map_err(Error::file("read", &root))?;
    copier.folder(entries, &destination)?;
    Ok(copier.copied)
}

struct Copier<'a> {
    root: &'a Path,
    filter: &'a Filter,
    leave_out: Vec<PathBuf>,
    copied: Copied,
}

impl Copier<'_> {
    fn folder(&mut self, entries: BTreeSet<PathBuf>, to: &Path) -> Result<(), Error> {
        let mut stale = list(to).map_err(Error::file("read", to))?;
        for from in entries {
            let copy = to.join(from.file_name().unwrap_or_default());
            if !self.leave_out.contains(&from) && self.entry(&from, &copy)? {
                stale.remove(&copy);
            }
        }
        stale.iter().try_for_each(|path| remove(path).map_err(Error::file("remove", path)))
    }

    /// Whether `from` belongs in the copy.
    fn entry(&mut self, from: &Path, to: &Path) -> Result<bool, Error> {
        match self.filter.treatment(self.root, from) {
            Treatment::Shown => {}
            Treatment::LeftOut => return Ok(false),
            Treatment::Skipped(why) => return Ok(self.skip(from, why)),
            Treatment::Withheld(why) => {
                let path = from.strip_prefix(self.root).unwrap_or(from);
                self.copied.withheld.push((path.into(), why));
                return Ok(false);
            }
        }
        let Ok(metadata) = fs::symlink_metadata(from) else {
            return Ok(self.skip(from, "it cannot be read"));
        };
        if metadata.is_dir() {
            let Ok(entries) = list(from) else {
                return Ok(self.skip(from, "it cannot be read"));
            };
            make_folder(to).map_err(Error::file("create", to))?;
            self.folder(entries, to).map(|()| true)
        } else if metadata.is_symlink() {
            self.link(from, to).map_err(Error::file("write", to))
        } else {
            self.file(from, &metadata, to).map_err(Error::file("write", to))
        }
    }

    fn file(&mut self, from: &Path, metadata: &Metadata, to: &Path) -> io::Result<bool> {
        let Ok(mut source) = File::open(from) else {
            return Ok(self.skip(from, "it cannot be read"));
        };
        self.copied.files += 1;
        if is_current(from, metadata, to).unwrap_or(false) {
            return Ok(true);
        }
        let mut draft = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(to))?;
        io::copy(&mut source, draft.as_file_mut())?;
        if metadata.len() > COMPARED_BYTES {
            draft.as_file().set_modified(metadata.modified()?)?;
        }
        system::share(draft.path(), system::is_executable(metadata))?;
        if to.is_dir() {
            remove(to)?;
        }
        draft.persist(to)?;
        self.copied.written += 1;
        Ok(true)
    }

    /// A link is rewritten to point into the copy, where whatever was left out is simply absent.
    fn link(&mut self, from: &Path, to: &Path) -> io::Result<bool> {
        let target = fs::canonicalize(from).unwrap_or_default();
        let Ok(inside) = target.strip_prefix(self.root) else {
            return Ok(self.skip(from, "it is a link to nothing inside the tree"));
        };
        let depth = from.components().count() - self.root.components().count() - 1;
        let up: PathBuf = std::iter::once(".").chain(std::iter::repeat_n("..", depth)).collect();
        let relative = up.join(inside);
        if fs::read_link(to).ok().as_ref() != Some(&relative) {
            remove(to)?;
            system::symlink(&relative, to)?;
        }
        Ok(true)
    }

    fn skip(&mut self, path: &Path, reason: &'static str) -> bool {
        self.copied.skipped.push((path.strip_prefix(self.root).unwrap_or(path).into(), reason));
        false
    }
}

fn is_not_source(folder: &Path) -> bool {
    let holds = |name: &&str| folder.join(name).exists();
    let by_name = match folder.file_name().and_then(OsStr::to_str) {
        // A package or a module of the project may have either name.
        Some("parity") => holds(&"corpus.json") || !holds_code(folder),
        Some("target") => folder.with_file_name("Cargo.toml").exists() && !holds_code(folder),
        _ => false,
    };
    by_name || MARKERS.iter().any(holds)
}

fn holds_code(folder: &Path) -> bool {
    let is_code = |path: &PathBuf| path.extension().is_some_and(|end| end == "py" || end == "rs");
    list(folder).is_ok_and(|entries| entries.iter().any(is_code))
}

/// A stale copy would have the wrong code judged, so times are trusted only for large files.
fn is_current(from: &Path, source: &Metadata, to: &Path) -> io::Result<bool> {
    let copy = fs::symlink_metadata(to)?;
    Ok(copy.is_file()
        && copy.len() == source.len()
        && system::is_executable(&copy) == system::is_executable(source)
        && if source.len() > COMPARED_BYTES {
            // Renaming a folder puts another file here, and changes no time of that file.
            source.modified()? == copy.modified()?
                && system::changed(source) < system::changed(&copy)
        } else {
            fs::read(from)? == fs::read(to)?
        })
}

fn list(folder: &Path) -> io::Result<BTreeSet<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}

fn make_folder(path: &Path) -> io::Result<()> {
    if !fs::symlink_metadata(path).is_ok_and(|found| found.is_dir()) {
        remove(path)?;
        fs::create_dir_all(path)?;
    }
    system::share(path, true)
}

fn remove(path: &Path) -> io::Result<()> {
    match fs::symlink_metadata(path) {
        Ok(found) if found.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}

#[cfg(unix)]
mod system {
    use std::fs::{self, Metadata, Permissions};
    pub use std::os::unix::fs::symlink;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::{io, path::Path};

    pub fn is_executable(metadata: &Metadata) -> bool {
        metadata.mode() & 0o100 != 0
    }

    /// Unlike the modification time, no program can set this one back.
    pub fn changed(metadata: &Metadata) -> (i64, i64) {
        (metadata.ctime(), metadata.ctime_nsec())
    }

    pub fn share(path: &Path, executable: bool) -> io::Result<()> {
        fs::set_permissions(path, Permissions::from_mode(if executable { 0o755 } else { 0o644 }))
    }
}

#[cfg(not(unix))]
mod system {
    use std::{fs::Metadata, io, path::Path, time::SystemTime};

    pub fn is_executable(_: &Metadata) -> bool {
        false
    }

    pub fn changed(metadata: &Metadata) -> Option<SystemTime> {
        metadata.modified().ok()
    }

    pub fn share(_: &Path, _: bool) -> io::Result<()> {
        Ok(())
    }

    pub fn symlink(_: &Path, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
