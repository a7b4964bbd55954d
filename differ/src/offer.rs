//! What a crate has that Python could be held against. Nothing of it is compiled for that.

use std::collections::BTreeSet;

use camino::Utf8Path;
use cargo_metadata::TargetKind;
use pyrity_corpora::{Api, Hash, cache};
use serde::{Deserialize, Serialize};
use toml::Value;

use crate::bind::Binder;
use crate::cargo::{Cargo, Project, Workspace, copy_sources, manifest};
use crate::source::Index;
use crate::{Error, Settings, files};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Targets {
    pub has_library: bool,
    pub binaries: Vec<String>,
}

impl Targets {
    /// Those of the crate in a folder, as cargo finds them.
    pub fn in_folder(folder: &Utf8Path) -> Self {
        let manifest = manifest(folder);
        let package = |key| manifest.get("package").and_then(|package| package.get(key));
        let declared = manifest.get("bin").and_then(Value::as_array).into_iter().flatten();
        let text = |key| declared.clone().filter_map(move |binary| binary.get(key)?.as_str());
        let main = package("name")
            .and_then(Value::as_str)
            .map(|name| (name.to_owned(), folder.join("src/main.rs")));
        let others =
            folder.join("src/bin").read_dir_utf8().into_iter().flatten().flatten().map(|entry| {
                match entry.file_name().strip_suffix(".rs") {
                    Some(name) => (name.to_owned(), entry.path().to_owned()),
                    None => (entry.file_name().to_owned(), entry.path().join("main.rs")),
                }
            });
        let is_found = |file: &Utf8Path| {
            package("autobins") != Some(&Value::Boolean(false))
                && file.is_file()
                && text("path").all(|path| folder.join(path) != file)
        };
        let found =
            main.into_iter().chain(others).filter(|(_, file)| is_found(file)).map(|(name, _)| name);
        Self {
            has_library: manifest.contains_key("lib") || folder.join("src/lib.rs").is_file(),
            binaries: Vec::from_iter(BTreeSet::from_iter(
                text("name").map(String::from).chain(found),
            )),
        }
    }

    /// For a crate of a registry, cargo is asked once.
    pub fn of(settings: &Settings) -> Result<Self, Error> {
        let project = Project::find(settings)?;
        if let Some(local) = &project.local {
            return Ok(Self::in_folder(&local.folder));
        }
        let _lock = files::lock(&settings.work)?;
        let (note, key) = (settings.work.join("targets.json"), Hash::of_json(&project.dependency));
        if let Some(targets) = cache::recall(&note, key) {
            return Ok(targets);
        }
        let workspace = Workspace::bare(settings.work.join("programs"), &project)?;
        let metadata = Cargo::new(settings, &project)?.metadata(&workspace.folder)?;
        let metadata = metadata.map_err(|complaint| Error::setting("[port] crate", complaint))?;
        let targets = match metadata.packages.iter().find(|it| it.name.as_str() == project.package)
        {
            Some(package) => {
                let binaries = package.targets.iter().filter(|it| {
                    it.kind.contains(&TargetKind::Bin) && it.required_features.is_empty()
                });
                Self { has_library: true, binaries: binaries.map(|it| it.name.clone()).collect() }
            }
            // Cargo does not describe a dependency that has no library.
            None => Self { has_library: false, binaries: vec![project.package.clone()] },
        };
        cache::remember(&note, key, &targets);
        Ok(targets)
    }
}

/// The binary that stands for a program: the one of its name, or else the only one.
pub fn binary_for<'a>(program: &str, binaries: &'a [String]) -> Option<&'a String> {
    let is_named = |binary: &&String| binary.replace('_', "-") == program.replace('_', "-");
    binaries.iter().find(is_named).or(binaries.first().filter(|_| binaries.len() == 1))
}

/// The functions that the crate's library has something for. `None` if cargo cannot resolve it.
pub fn counterparts(settings: &Settings, api: &Api) -> Result<Option<BTreeSet<String>>, Error> {
    let project = Project::find(settings)?;
    let cargo = Cargo::new(settings, &project)?;
    let _lock = files::lock(&settings.work)?;
    let work = settings.work.canonicalize_utf8().map_err(Error::file("read", &settings.work))?;
    let workspace = Workspace {
        folder: work.join("harness"),
        project: &project,
        sources: work.join("sources"),
        copy: None,
    };
    copy_sources(settings, &project, &workspace.sources)?;
    let Ok(graph) = workspace.resolve(&cargo, &|_| {})? else { return Ok(None) };
    let index = Index::read(&graph, &graph.places(&settings.base), &Default::default());
    let binder = Binder::new(&index, api, settings)?;
    let is_there = |function: &&pyrity_corpora::Signature| {
        settings.functions.contains_key(&function.name)
            || binder.bind(function).is_ok_and(|bound| !bound.supposed)
    };
    Ok(Some(
        api.functions.values().filter(is_there).map(|function| function.name.clone()).collect(),
    ))
}
