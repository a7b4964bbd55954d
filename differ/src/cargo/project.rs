//! The port's crate, as its manifests describe it. Nothing here runs cargo.

use std::collections::BTreeSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use toml::{Table, Value};

use super::pyo3::Pyo3;
use crate::{Error, PortSource, Settings};

const KEY: &str = "[port] crate";
const BUILT_KINDS: [&str; 2] = ["dependencies", "build-dependencies"];
const ALL_KINDS: [&str; 3] = ["dependencies", "build-dependencies", "dev-dependencies"];

#[derive(Debug, Clone)]
pub struct Project {
    pub package: String,
    /// How the harness depends on it.
    pub dependency: Table,
    /// `None` for a crate from a registry or from git.
    pub local: Option<Local>,
    /// Present for an extension module that is given by its path.
    pub pyo3: Option<Pyo3>,
}

#[derive(Debug, Clone)]
pub struct Local {
    pub folder: Utf8PathBuf,
    /// The root of its workspace, or its own folder.
    pub root: Utf8PathBuf,
    /// The workspace's `[patch]` and `[replace]`, with absolute paths.
    pub overrides: Table,
    /// Its own folder, and those of all that it depends on by path.
    pub folders: BTreeSet<Utf8PathBuf>,
}

impl Project {
    pub fn find(settings: &Settings) -> Result<Self, Error> {
        let mut dependency = match &settings.source {
            PortSource::Crate(path) => Table::from_iter([("path".into(), path.as_str().into())]),
            PortSource::Dependency(table) => table.clone(),
            PortSource::Command(_) | PortSource::Nothing => {
                return Err(Error::setting("[port] command", "this needs a port that is a crate"));
            }
        };
        let named = dependency.get("package").and_then(Value::as_str).map(String::from);
        let Some(path) = dependency.get("path").and_then(Value::as_str) else {
            let package = named.ok_or_else(|| {
                Error::setting(KEY, "give the dependency's `package`, or a `path`")
            })?;
            return Ok(Self { package, dependency, local: None, pyo3: None });
        };
        let folder = settings.base.join(path);
        let folder = folder
            .canonicalize_utf8()
            .ok()
            .filter(|folder| folder.join("Cargo.toml").is_file())
            .ok_or(Error::NoCrate(folder))?;
        let own = manifest(&folder);
        let name = at(&own, &["package", "name"]).and_then(Value::as_str);
        if let (None, Some(members)) = (name, at(&own, &["workspace", "members"])) {
            return Err(Error::Workspace { folder, members: members.to_string() });
        }
        // A manifest that does not parse is left for cargo to explain.
        let package = name.unwrap_or("port").to_owned();
        dependency.insert("path".into(), folder.as_str().into());
        let pyo3 = Pyo3::find(&folder, &dependency);
        Ok(Self { package, dependency, local: Some(Local::read(folder)), pyo3 })
    }
}

impl Local {
    fn read(folder: Utf8PathBuf) -> Self {
        let root = workspace_root(&folder);
        let mut overrides = manifest(&root);
        overrides.retain(|key, _| matches!(key, "patch" | "replace"));
        let mut pending = vec![folder.clone()];
        anchor(&mut overrides, &["path"], &root, &mut pending);
        Self { folder, root, overrides, folders: with_dependencies(pending) }
    }

    pub fn lock_file(&self) -> Utf8PathBuf {
        self.root.join("Cargo.lock")
    }

    /// The files from which cargo resolves its dependencies.
    pub fn manifests(&self) -> BTreeSet<Utf8PathBuf> {
        let members = self.other_members();
        let folders = self.folders.iter().chain([&self.root]).chain(&members);
        folders.map(|folder| folder.join("Cargo.toml")).chain([self.lock_file()]).collect()
    }

    /// The other packages of its workspace, which may turn features on.
    pub fn other_members(&self) -> Vec<Utf8PathBuf> {
        let root = manifest(&self.root);
        let patterns = at(&root, &["workspace", "members"])
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
            .filter_map(Value::as_str);
        let step = |folders: Vec<Utf8PathBuf>, part: &str| {
            let Some((start, end)) = part.split_once('*') else {
                return folders.iter().map(|folder| folder.join(part)).collect();
            };
            let entries = folders
                .iter()
                .flat_map(|folder| folder.read_dir_utf8().into_iter().flatten().flatten());
            entries
                .filter(|entry| {
                    entry.file_name().starts_with(start)
                        && entry.file_name().ends_with(end.trim_start_matches('*'))
                })
                .map(camino::Utf8DirEntry::into_path)
                .collect()
        };
        let members =
            patterns.flat_map(|pattern| pattern.split('/').fold(vec![self.root.clone()], step));
        let members = members
            .chain(root.contains_key("package").then(|| self.root.clone()))
            .filter_map(|folder| folder.canonicalize_utf8().ok());
        members
            .filter(|folder| *folder != self.folder && folder.join("Cargo.toml").is_file())
            .collect()
    }

    /// The fewest folders that hold all of it.
    pub fn trees(&self) -> Vec<Utf8PathBuf> {
        // Cargo reads what the tests of every member depend on, whichever package it builds.
        let members = self.other_members().into_iter().chain([self.folder.clone()]);
        let lent = members.flat_map(|member| path_dependencies(&member, &ALL_KINDS));
        let packages = with_dependencies(lent.chain(self.folders.clone()).collect());
        let roots = packages.iter().map(|folder| workspace_root(folder));
        let all: BTreeSet<_> = roots.chain(packages.clone()).collect();
        let is_top =
            |folder: &&Utf8PathBuf| !folder.ancestors().skip(1).any(|above| all.contains(above));
        all.iter().filter(is_top).cloned().collect()
    }
}

pub fn manifest(folder: &Utf8Path) -> Table {
    fs::read_to_string(folder.join("Cargo.toml")).unwrap_or_default().parse().unwrap_or_default()
}

pub(super) fn at<'t>(table: &'t Table, keys: &[&str]) -> Option<&'t Value> {
    keys[1..].iter().try_fold(table.get(keys[0])?, |value, key| value.get(key))
}

fn workspace_root(folder: &Utf8Path) -> Utf8PathBuf {
    if let Some(named) = at(&manifest(folder), &["package", "workspace"]).and_then(Value::as_str) {
        return folder.join(named).canonicalize_utf8().unwrap_or_else(|_| folder.into());
    }
    let is_root = |above: &&Utf8Path| {
        let manifest = manifest(above);
        let excluded = at(&manifest, &["workspace", "exclude"]).and_then(Value::as_array);
        let mut excluded = excluded.into_iter().flatten().filter_map(Value::as_str);
        manifest.contains_key("workspace")
            && !excluded.any(|path| folder.starts_with(above.join(path)))
    };
    folder.ancestors().find(is_root).unwrap_or(folder).into()
}

/// Makes every path that has one of these keys beneath a table absolute, and collects the folders.
pub(super) fn anchor(
    table: &mut Table,
    keys: &[&str],
    from: &Utf8Path,
    folders: &mut Vec<Utf8PathBuf>,
) {
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) => anchor(inner, keys, from, folders),
            Value::String(path) if keys.contains(&key.as_str()) => {
                let folder = from.join(&path);
                let folder = folder.canonicalize_utf8().unwrap_or(folder);
                *path = folder.to_string();
                folders.push(folder);
            }
            _ => {}
        }
    }
}

/// These packages, and all that a build of them takes by path.
fn with_dependencies(mut pending: Vec<Utf8PathBuf>) -> BTreeSet<Utf8PathBuf> {
    let mut folders = BTreeSet::new();
    while let Some(next) = pending.pop() {
        if folders.insert(next.clone()) {
            pending.extend(path_dependencies(&next, &BUILT_KINDS));
        }
    }
    folders
}

fn path_dependencies(folder: &Utf8Path, kinds: &[&str]) -> Vec<Utf8PathBuf> {
    let own = manifest(folder);
    let root = workspace_root(folder);
    let shared = manifest(&root);
    let targets = own.get("target").and_then(Value::as_table).into_iter().flat_map(Table::values);
    let sections = targets.filter_map(Value::as_table).chain([&own]);
    let lists = sections.flat_map(|section| kinds.iter().map(|key| section.get(*key)));
    let path = |(name, dependency): (&String, &Value)| match dependency.get("workspace") {
        Some(_) => {
            Some(root.join(at(&shared, &["workspace", "dependencies", name, "path"])?.as_str()?))
        }
        None => Some(folder.join(dependency.get("path")?.as_str()?)),
    };
    let paths = lists.flatten().filter_map(Value::as_table).flatten().filter_map(path);
    paths.filter_map(|path| path.canonicalize_utf8().ok()).collect()
}
