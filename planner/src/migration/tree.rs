//! The files of a repository, listed once and read without ever following a link.

use std::fs;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// No manifest, chart or source file that people write comes near this.
const MAX_BYTES: u64 = 64 << 20;

#[rustfmt::skip]
const NOT_THE_PROJECT: &[&str] = &[
    ".git", ".hg", ".svn", ".pyrity", ".terraform", ".tox", ".nox", "__pycache__", "node_modules", "site-packages",
];

/// A folder that holds one of these is an environment or a cache.
const MARKERS: &[&str] = &["pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"];

/// Paths are relative to the base, with `/` between their parts.
#[derive(Debug, Default)]
pub(super) struct Tree {
    base: Utf8PathBuf,
    pub files: Vec<String>,
    /// Links, submodules and folders that cannot be listed.
    pub skipped: Vec<String>,
}

impl Tree {
    /// Lists `within`, a folder or file below `base`, as the `.gitignore` files in it allow.
    pub fn list(base: &Utf8Path, within: &str) -> Self {
        let mut tree = Self { base: base.to_owned(), ..Self::default() };
        if base.join(within).is_file() {
            tree.files.push(within.to_owned());
        } else {
            tree.visit(within, true, &mut Vec::new());
        }
        tree.files.sort();
        tree.skipped.sort();
        tree
    }

    fn visit(&mut self, folder: &str, is_top: bool, ignores: &mut Vec<Gitignore>) {
        let Ok(entries) = fs::read_dir(self.base.join(folder)) else {
            return self.skipped.push(folder.to_owned());
        };
        let entries: Vec<_> = entries
            .flatten()
            .filter_map(|entry| {
                Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))
            })
            .collect();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if !is_top && has(".git") {
            return self.skipped.push(folder.to_owned());
        }
        if !is_top && MARKERS.iter().any(|marker| has(marker)) {
            return;
        }
        let depth = ignores.len();
        ignores.extend(has(".gitignore").then(|| self.gitignore(folder)).flatten());
        for (name, kind) in &entries {
            let path = join(folder, name);
            let verdicts = ignores.iter().rev();
            let mut verdicts = verdicts.map(|ignore| ignore.matched(&path, kind.is_dir()));
            let ignored = verdicts.find(|verdict| !verdict.is_none());
            if ignored.is_some_and(|verdict| verdict.is_ignore())
                || NOT_THE_PROJECT.contains(&name.as_str())
                || (path == "parity" && !self.base.join("parity/__init__.py").exists())
            {
                continue;
            }
            if kind.is_dir() {
                self.visit(&path, false, ignores);
            } else if kind.is_file() {
                self.files.push(path);
            } else {
                self.skipped.push(path);
            }
        }
        ignores.truncate(depth);
    }

    fn gitignore(&self, folder: &str) -> Option<Gitignore> {
        let mut builder = GitignoreBuilder::new(folder);
        for line in self.read(&join(folder, ".gitignore"))?.lines() {
            // Like git, pass over a pattern that makes no sense.
            let _ = builder.add_line(None, line);
        }
        builder.build().ok()
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }

    pub fn read(&self, path: &str) -> Option<String> {
        read_plain(&self.base, path)
    }
}

/// The text of a plain file below `base` to which no link leads, without a BOM and with LF.
pub fn read_plain(base: &Utf8Path, path: &str) -> Option<String> {
    let mut full = base.to_owned();
    let mut last = None;
    for part in Utf8Path::new(path).components() {
        let Utf8Component::Normal(part) = part else {
            return None;
        };
        full.push(part);
        last = Some(full.symlink_metadata().ok().filter(|found| !found.is_symlink())?);
    }
    last.filter(|found| found.is_file() && found.len() <= MAX_BYTES)?;
    let bytes = fs::read(full).ok()?;
    Some(encoding_rs::UTF_8.decode(&bytes).0.replace("\r\n", "\n"))
}

pub(super) fn join(folder: &str, name: &str) -> String {
    match folder {
        "" | "." => name.to_owned(),
        _ => format!("{}/{name}", folder.trim_end_matches('/')),
    }
}

/// The folder and the name of a path.
pub(super) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

/// The lines of a text with their numbers.
pub(super) fn numbered(text: &str) -> impl Iterator<Item = (u32, &str)> {
    (1..).zip(text.lines())
}
