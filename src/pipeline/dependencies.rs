//! What a module's outcomes rest on: the files that its code looked at, and the packages that it used.
//!
//! Hashes are taken of the copy that the code was shown, and later held against the original. So an
//! edit during a capture makes that capture stale.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::store::{Capture, FileDependencies};
use pyrity_corpora::{Access, AccessKind, Hash};
use pyrity_oracle::{Interpreter, Tree};
use pyrity_sandbox::{Filter, is_bulk};

use crate::project::{Project, relative, shown};

/// Past this many absent names in one folder, such as generated inputs ask for, its listing stands for them.
const MOST_ABSENT: usize = 32;

/// A tree as the code sees it, or would see it now.
struct TreeView<'a> {
    top: &'a Utf8Path,
    /// The folder from which stored paths start.
    origin: Utf8PathBuf,
    /// Absent for a copy, which holds nothing else than what the code sees.
    filter: Option<&'a Filter>,
    /// Format 1 hashed every file as text.
    is_exact: bool,
}

impl TreeView<'_> {
    fn absolute(&self, stored: &str) -> Utf8PathBuf {
        Utf8Path::new(stored).iter().fold(self.origin.clone(), |mut path, part| {
            match part {
                "." => {}
                ".." => _ = path.pop(),
                _ => path.push(part),
            }
            path
        })
    }

    fn has(&self, path: &Utf8Path) -> bool {
        let shows = |filter: &Filter| filter.shows(self.top.as_std_path(), path.as_std_path());
        path.exists() && path.starts_with(self.top) && self.filter.is_none_or(shows)
    }

    fn names(&self, folder: &Utf8Path) -> BTreeSet<String> {
        let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
        entries.filter(|entry| self.has(entry.path())).map(|it| it.file_name().into()).collect()
    }

    /// Of a file's content and, if it is a link, of where that leads. A folder only exists.
    fn hash(&self, path: &Utf8Path) -> Option<Hash> {
        let content = match path.extension() {
            _ if !self.has(path) => return None,
            _ if path.is_dir() => Hash::of(b"folder"),
            // Python reads a module the same with any line ends and with a BOM.
            Some("py") => Hash::of_text(&fs::read(path).ok()?),
            _ if self.is_exact => Hash::of(&fs::read(path).ok()?),
            _ => Hash::of_lines(&fs::read(path).ok()?),
        };
        if !(self.is_exact && path.is_symlink()) {
            return Some(content);
        }
        let target = path.canonicalize_utf8().ok()?;
        Some(Hash::of_json(&(content, relative(&target, &self.top.canonicalize_utf8().ok()?))))
    }

    /// The first path that is not as it was, and what has happened to it.
    fn change(
        &self,
        then: &FileDependencies,
        may_be_gone: impl Fn(&str) -> bool,
    ) -> Option<(Utf8PathBuf, &'static str)> {
        let opened = then.opened.iter().filter_map(|(stored, hash)| {
            let path = self.absolute(stored);
            match self.hash(&path) {
                Some(now) => (now != *hash).then_some((path, "has changed")),
                None if may_be_gone(stored) || then.untracked.contains(stored) => None,
                None if path.exists() => Some((path, "is no longer shown to the Python")),
                None => Some((path, "is gone")),
            }
        });
        let absent = then.absent.iter().map(|stored| self.absolute(stored));
        let listed = then.listed.iter().map(|(stored, hash)| (self.absolute(stored), hash));
        let listed = listed.filter(|(folder, hash)| Hash::of_json(&self.names(folder)) != **hash);
        let found = then.sought.iter().flat_map(|(stored, modules)| {
            let folder = self.absolute(stored);
            modules_in(&folder, modules)
                .into_iter()
                .filter(|path| !then.opened.contains_key(relative(path, &self.origin).as_str()))
        });
        let new =
            absent.chain(found).filter(|path| self.has(path)).map(|path| (path, "has appeared"));
        opened.chain(new).chain(listed.map(|(folder, _)| (folder, "has other entries"))).next()
    }
}

/// The entries of a folder that Python could import under one of some names, which spaces separate.
fn modules_in(folder: &Utf8Path, modules: &str) -> Vec<Utf8PathBuf> {
    let modules: BTreeSet<&str> = modules.split(' ').collect();
    let entries = folder.read_dir_utf8().into_iter().flatten().flatten();
    let importable = entries.filter_map(|entry| match entry.file_name().split_once('.') {
        None if modules.contains(entry.file_name()) => Some(entry.path().join("__init__.py")),
        Some((stem, _))
            if modules.contains(stem) && matches!(entry.path().extension(), Some("py" | "so")) =>
        {
            Some(entry.into_path())
        }
        _ => None,
    });
    importable.filter(|path| path.exists()).collect()
}

/// What the looks into one tree come to. `origin` lies in the original.
fn fingerprint(tree: &Tree, origin: &Utf8Path, accessed: &BTreeSet<Access>) -> FileDependencies {
    let origin = tree.copy.join(origin.strip_prefix(&tree.original).unwrap_or("".into()));
    let view = TreeView { top: &tree.copy, origin, filter: None, is_exact: true };
    let stored = |path: &Utf8Path| relative(path, &view.origin).into_string();
    let mut files = FileDependencies::default();
    let mut absent = BTreeMap::<Utf8PathBuf, BTreeSet<String>>::new();
    let mut sought = BTreeMap::<Utf8PathBuf, BTreeSet<&str>>::new();
    for Access { path, kind } in accessed {
        let Ok(inside) = Utf8Path::new(path).strip_prefix(&tree.guest) else { continue };
        let path = tree.copy.join(inside);
        let folder = path.parent().unwrap_or(&path).to_owned();
        match (kind, view.hash(&path)) {
            _ if inside.iter().any(|part| is_bulk(part.as_ref(), false)) => {}
            (AccessKind::Sought, _) => sought.entry(folder).or_default().extend(inside.file_name()),
            (AccessKind::Listed, _) => {
                _ = files.listed.insert(stored(&path), Hash::of_json(&view.names(&path)))
            }
            _ if tree.hidden.iter().any(|hidden| inside.starts_with(hidden)) => {
                _ = files.withheld.insert(stored(&path))
            }
            // A folder on the way to a file that it read says no more than that file does.
            (_, Some(_)) if view.origin.starts_with(&path) => {}
            (_, Some(hash)) => _ = files.opened.insert(stored(&path), hash),
            (_, None) => _ = absent.entry(folder).or_default().insert(stored(&path)),
        }
    }
    for (folder, names) in absent {
        if names.len() > MOST_ABSENT {
            files.listed.insert(stored(&folder), Hash::of_json(&view.names(&folder)));
        } else {
            files.absent.extend(names);
        }
    }
    for (folder, names) in sought {
        let modules = Vec::from_iter(&names).into_iter().copied().collect::<Vec<_>>().join(" ");
        let found = modules_in(&folder, &modules).into_iter();
        files.opened.extend(found.filter_map(|path| Some((stored(&path), view.hash(&path)?))));
        let hidden = tree
            .hidden
            .iter()
            .filter_map(|it| Utf8Path::from_path(it))
            .map(|it| tree.copy.join(it));
        let is_sought = |it: &Utf8PathBuf| {
            it.parent() == Some(&folder) && it.file_stem().is_some_and(|stem| names.contains(stem))
        };
        files.withheld.extend(hidden.filter(is_sought).map(|path| stored(&path)));
        files.sought.insert(stored(&folder), modules);
    }
    files
}

/// Fills in what a capture rests on, from the looks that its code took.
pub fn record(
    capture: &mut Capture,
    project: &Project,
    trees: &[Tree],
    accessed: &BTreeSet<Access>,
) -> anyhow::Result<()> {
    let Some((known, editables)) = trees.split_first() else { return Ok(()) };
    let root = project.root();
    capture.files = fingerprint(known, &root, accessed);
    let is_untracked = |stored: &&String| {
        project.visible().is_untracked(current(project, &root, true).absolute(stored).as_std_path())
    };
    capture.files.untracked = capture.files.opened.keys().filter(is_untracked).cloned().collect();
    for tree in editables {
        let files = fingerprint(tree, &tree.original, accessed);
        if !files.opened.is_empty() {
            capture.editables.insert(editable_name(&tree.original), files);
        }
    }
    capture.packages = project.interpreter()?.providers(&top_level_modules(capture));
    Ok(())
}

/// Adds what an earlier capture rests on, of which some vectors are kept.
pub fn keep(capture: &mut Capture, earlier: &Capture) {
    fn join(files: &mut FileDependencies, earlier: FileDependencies) {
        files.opened.extend(earlier.opened);
        files.absent.extend(earlier.absent);
        files.listed.extend(earlier.listed);
        files.untracked.extend(earlier.untracked);
        files.withheld.extend(earlier.withheld);
        for (folder, modules) in earlier.sought {
            let known = files.sought.entry(folder).or_default();
            let all: BTreeSet<&str> =
                known.split_whitespace().chain(modules.split_whitespace()).collect();
            *known = Vec::from_iter(all).join(" ");
        }
    }
    join(&mut capture.files, earlier.files.clone());
    capture.packages.extend(earlier.packages.clone());
    for (name, files) in &earlier.editables {
        join(capture.editables.entry(name.clone()).or_default(), files.clone());
    }
}

/// The source root comes first on the path, so every import of a top-level name looks there.
fn top_level_modules(capture: &Capture) -> BTreeSet<&str> {
    capture.files.sought.get(".").into_iter().flat_map(|modules| modules.split(' ')).collect()
}

/// The same on every machine. Many such folders are called `src`, so that takes its project's name.
fn editable_name(folder: &Utf8Path) -> String {
    let parts = if folder.ends_with("src") { 2 } else { 1 };
    folder.iter().skip(folder.iter().count().saturating_sub(parts)).collect::<Vec<_>>().join("/")
}

fn current<'a>(project: &'a Project, root: &Utf8Path, is_exact: bool) -> TreeView<'a> {
    let visible = project.visible();
    TreeView { top: &visible.project, origin: root.into(), filter: Some(&visible.filter), is_exact }
}

/// Says which of the project's files is no longer as a capture saw it.
pub fn changed_file(
    project: &Project,
    capture: &Capture,
    may_be_gone: impl Fn(&str) -> bool,
) -> Option<String> {
    let view = current(project, &project.root(), capture.format.is_some());
    let (path, change) = view.change(&capture.files, may_be_gone)?;
    Some(format!("{} {change}", shown(&path)))
}

/// Whether the code would now be shown a file that was kept from it.
pub fn is_shown_more(project: &Project, capture: &Capture) -> bool {
    let view = current(project, &project.root(), true);
    capture.files.withheld.iter().any(|stored| view.has(&view.absolute(stored)))
}

/// Says which installed package is no longer as a capture saw it. One that is not installed here
/// counts only if `must_be_there`, since a machine that only verifies needs none.
pub fn changed_package(
    interpreter: &Interpreter,
    capture: &Capture,
    must_be_there: bool,
) -> Option<String> {
    let modules = top_level_modules(capture);
    let now = interpreter.providers(&modules);
    let package = modules.into_iter().find_map(|module| {
        match (capture.packages.get(module), now.get(module)) {
            (Some(then), Some(now)) if then != now => {
                Some(format!("the package {then} has become {now}"))
            }
            (Some(then), None) if must_be_there => Some(format!("the package {then} is gone")),
            (None, Some(now)) if must_be_there => Some(format!("the package {now} is new")),
            _ => None,
        }
    });
    let editable = || {
        let folders =
            if capture.editables.is_empty() { Vec::new() } else { interpreter.editable_folders() };
        folders.iter().filter_map(|folder| folder.canonicalize_utf8().ok()).find_map(|folder| {
            let then = capture.editables.get(&editable_name(&folder))?;
            let view = TreeView {
                top: &folder,
                origin: folder.clone(),
                filter: Some(&Filter::default()),
                is_exact: true,
            };
            let (path, change) = view.change(then, |_| false)?;
            Some(format!("{} {change}", shown(&path)))
        })
    };
    package.or_else(editable)
}

/// Of the files that the corpus was captured from, as they are now. A clone may lack those that
/// git ignores, so they count as they were.
pub fn source_hash(project: &Project, index: &pyrity_corpora::store::Index) -> Hash {
    let root = project.root();
    let mut hashes = BTreeMap::new();
    for capture in index.modules.values().map(|entry| &entry.capture) {
        let view = current(project, &root, capture.format.is_some());
        for (stored, then) in &capture.files.opened {
            let is_untracked = capture.files.untracked.contains(stored);
            hashes.entry(stored).or_insert_with(|| {
                if is_untracked { Some(*then) } else { view.hash(&view.absolute(stored)) }
            });
        }
    }
    Hash::of_json(&Vec::from_iter(hashes))
}
