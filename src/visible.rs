//! Which of a project's files the code under test may see.
//!
//! Whatever it sees, it can return, and so put into the corpus that the user commits. So it sees
//! nothing that git ignores, unless the config names it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use ignore::WalkBuilder;
use pyrity_sandbox::{Filter, is_bulk};

use crate::project::Project;

const IGNORED: &str = "git ignores it";
/// Every run copies the project, so what lies beside the source root must not be huge.
const MOST_FILES_BESIDE: usize = 10_000;
const MOST_BYTES_BESIDE: u64 = 128 << 20;
const TOO_LARGE: &str = "it lies outside the source root and holds over 10,000 files or 128 MiB";

#[derive(Debug, Clone, Default)]
pub struct VisibleFiles {
    /// The folder that the Python is shown: the one that holds its whole project.
    pub project: Utf8PathBuf,
    pub filter: Filter,
    /// What git ignores and the code sees all the same.
    untracked: Vec<PathBuf>,
}

impl VisibleFiles {
    pub fn of(project: &Project) -> Self {
        let (root, source) = (project.root(), &project.config.source);
        let absolute = |path: &Utf8PathBuf| project.path(path).into_std_path_buf();
        let mut visible =
            Self { project: project_folder(&project.folder, &root), ..Self::default() };
        visible.filter.leave_out.push(project.store().folder().to_owned());
        visible.filter.shown = source.data.iter().map(absolute).collect();

        // The config names these, so they count even where git ignores them as a whole.
        let tests = source.tests.iter().flatten().map(absolute);
        let folders = [Some(root.clone()), project.crate_folder()].into_iter().flatten();
        let named: Vec<PathBuf> = folders.map(Into::into).chain(tests).collect();
        let outside = named.iter().filter(|path| !path.starts_with(&visible.project));
        let mut tops: Vec<PathBuf> = outside.cloned().collect();
        for beside in entries_beside(&visible.project, &root) {
            if !visible.leads_to_named(&beside, &named) && is_too_large(&beside) {
                visible.filter.withheld.insert(beside, TOO_LARGE);
            }
        }
        tops.push(visible.project.clone().into());
        tops.sort();
        tops.dedup_by(|inner, outer| inner.starts_with(outer));
        for top in tops {
            visible.withhold_ignored_in(&top, &named);
        }
        visible
    }

    /// The files and folders that the code does not see because git ignores them.
    pub fn ignored(&self) -> Vec<Utf8PathBuf> {
        let ignored = self.filter.withheld.iter().filter(|(_, why)| **why == IGNORED);
        ignored.filter_map(|(path, _)| path.clone().try_into().ok()).collect()
    }

    /// The port's own folders count whatever their size.
    pub fn for_the_port(&self) -> Filter {
        let mut filter = self.filter.clone();
        filter.withheld.retain(|_, why| *why == IGNORED);
        filter
    }

    /// Whether the code sees a file that a fresh clone would lack.
    pub fn is_untracked(&self, path: &Path) -> bool {
        self.untracked.iter().any(|untracked| path.starts_with(untracked))
    }

    fn leads_to_named(&self, path: &Path, named: &[PathBuf]) -> bool {
        named.iter().chain(&self.filter.shown).any(|wanted| wanted.starts_with(path))
    }

    fn withhold_ignored_in(&mut self, top: &Path, named: &[PathBuf]) {
        let matching = matching_ignore_rules(top, &self.filter.withheld);
        let tracked = if matching.is_empty() { BTreeSet::new() } else { tracked_files(top) };
        for path in matching {
            self.withhold(path, named, &tracked);
        }
    }

    /// Withholds a path that git's rules match, or as much of it as nothing else speaks for.
    fn withhold(&mut self, path: PathBuf, named: &[PathBuf], tracked: &BTreeSet<PathBuf>) {
        if tracked.contains(&path) {
            return;
        }
        if self.filter.shown.iter().any(|shown| path.starts_with(shown)) || is_installed(&path) {
            self.untracked.push(path);
        } else if named.contains(&path) {
            self.withhold_ignored_in(&path, named);
        } else if self.leads_to_named(&path, named)
            || tracked.range(path.clone()..).next().is_some_and(|file| file.starts_with(&path))
        {
            entries(&path).into_iter().for_each(|entry| self.withhold(entry, named, tracked));
        } else {
            self.filter.withheld.insert(path, IGNORED);
        }
    }
}

/// The config's folder if the source root is in it; else the root's own project, if it has one.
fn project_folder(config: &Utf8Path, root: &Utf8Path) -> Utf8PathBuf {
    let marks_project = |folder: &&Utf8Path| {
        ["pyproject.toml", "setup.py", ".git"].iter().any(|name| folder.join(name).exists())
    };
    let found = match root.starts_with(config) {
        true => Some(config),
        false => root.ancestors().find(marks_project),
    };
    // A config may be kept in a folder that is far more than one project.
    let shared = [std::env::home_dir(), Some(std::env::temp_dir())];
    let is_project = |folder: &&Utf8Path| !shared.iter().flatten().any(|it| it.starts_with(folder));
    found.filter(is_project).unwrap_or(root).to_owned()
}

/// The entries of a folder that are not bulk.
fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_folder = |entry: &fs::DirEntry| entry.file_type().is_ok_and(|kind| kind.is_dir());
    found
        .filter(|entry| !is_bulk(&entry.path(), is_folder(entry)))
        .map(|entry| entry.path())
        .collect()
}

/// What lies in `project`, beside the way down to `root`.
fn entries_beside(project: &Utf8Path, root: &Utf8Path) -> Vec<PathBuf> {
    let way = root.ancestors().skip(1).take_while(|folder| folder.starts_with(project));
    way.flat_map(|folder| entries(folder.as_std_path())).collect()
}

fn is_too_large(path: &Path) -> bool {
    let (mut pending, mut files, mut bytes) = (vec![path.to_owned()], 0, 0);
    while let Some(path) = pending.pop() {
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_dir() => pending.extend(entries(&path)),
            found => (files, bytes) = (files + 1, bytes + found.map_or(0, |file| file.len())),
        }
        if files > MOST_FILES_BESIDE || bytes > MOST_BYTES_BESIDE {
            return true;
        }
    }
    false
}

/// A compiled extension, or a folder that packages were installed into.
fn is_installed(path: &Path) -> bool {
    let has = |path: &Path, extension| path.extension().is_some_and(|it| it == extension);
    has(path, "so") || entries(path).iter().any(|entry| has(entry, "dist-info"))
}

/// The outermost paths beneath `top` that git's rules match, whether or not git tracks them.
fn matching_ignore_rules(top: &Path, withheld: &BTreeMap<PathBuf, &'static str>) -> Vec<PathBuf> {
    // A .gitignore counts before `git init` too, but none from above a repository does.
    let is_in_repository = top.ancestors().any(|folder| folder.join(".git").exists());
    let is_folder = |entry: &ignore::DirEntry| entry.file_type().is_some_and(|kind| kind.is_dir());
    let unwalked = withheld.clone();
    let walk = (WalkBuilder::new(top).hidden(false).ignore(false).require_git(is_in_repository))
        .filter_entry(move |entry| {
            !is_bulk(entry.path(), is_folder(entry)) && !unwalked.contains_key(entry.path())
        })
        .build();
    let kept: Vec<_> = walk.flatten().collect();
    let paths: BTreeSet<&Path> = kept.iter().map(ignore::DirEntry::path).collect();
    let all =
        kept.iter().filter(|entry| is_folder(entry)).flat_map(|folder| entries(folder.path()));
    all.filter(|path| !paths.contains(&**path) && !withheld.contains_key(path)).collect()
}

/// The files that git tracks, whatever its rules say of them. Without git there are none.
fn tracked_files(top: &Path) -> BTreeSet<PathBuf> {
    // A repository's own config could name a program to run as its file monitor.
    let listed = Command::new("git")
        .args(["-c", "core.fsmonitor=false", "-c", "safe.directory=*"])
        .args(["ls-files", "-z", "--cached"])
        .current_dir(top)
        .stdin(Stdio::null())
        .output();
    let names = listed.map(|listed| listed.stdout).unwrap_or_default();
    String::from_utf8_lossy(&names).split_terminator('\0').map(|name| top.join(name)).collect()
}
