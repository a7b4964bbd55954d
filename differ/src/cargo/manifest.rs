//! The Cargo workspace of the harness.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8PathBuf;
use pyrity_corpora::Hash;
use toml::{Table, Value, toml};

use super::{Cargo, Graph, Package, Project};
use crate::{Error, Event, Progress, files, fingerprint, runtime};

pub struct Workspace<'a> {
    pub folder: Utf8PathBuf,
    pub project: &'a Project,
}

impl Workspace<'_> {
    /// The port's graph, or cargo's message. Cargo runs only if a manifest has changed.
    pub fn resolve(
        &self,
        cargo: &Cargo,
        progress: Progress,
    ) -> Result<Result<Graph, String>, Error> {
        let local = self.project.local.as_ref();
        let manifests = local.map(|local| fingerprint::hashes(&local.folder, local.manifests()));
        let key = Hash::of_json(&(&self.project.dependency, manifests, &cargo.host));
        let note = self.folder.join("graph.json");
        let is_current = |(noted, graph): &(Hash, Graph)| {
            *noted == key
                && !graph.packages.is_empty()
                && graph.packages.iter().all(|package| package.root.is_file())
        };
        runtime::write(&self.folder)?;
        if let Some((_, graph)) = files::recall(&note).filter(is_current) {
            return Ok(Ok(graph));
        }
        progress(Event::Resolving);
        self.write(None, &BTreeMap::new())?;
        self.reset_lock_file()?;
        let graph = cargo.metadata(&self.folder)?.and_then(|metadata| {
            Graph::of(&metadata, &self.project.package).ok_or_else(|| {
                let package = &self.project.package;
                format!("`{package}` has no library to link; give it a src/lib.rs, and add \"rlib\" to its `crate-type` if it has one")
            })
        });
        if let Ok(graph) = &graph {
            files::note(&note, &(key, graph))?;
        }
        Ok(graph)
    }

    /// Starts from the port's own versions.
    pub fn reset_lock_file(&self) -> Result<(), Error> {
        let theirs = self.project.local.as_ref().and_then(|local| fs::read(local.lock_file()).ok());
        let ours = self.folder.join("Cargo.lock");
        match theirs {
            Some(theirs) => files::write(&ours, theirs),
            None if ours.exists() => fs::remove_file(&ours).map_err(Error::file("remove", &ours)),
            None => Ok(()),
        }
    }

    /// `others` are the port's dependencies that the harness names too.
    pub fn write(
        &self,
        graph: Option<&Graph>,
        others: &BTreeMap<&str, &Package>,
    ) -> Result<(), Error> {
        // Its own `[workspace]` keeps it from any workspace in a folder above.
        let mut manifest = toml! {
            [workspace]

            [package]
            name = "pyrity-harness"
            version = "0.0.0"
            edition = "2021"

            [[bin]]
            name = "harness"
            path = "main.rs"

            [profile.parity]
            inherits = "dev"
            opt-level = 0
            debug = false
            debug-assertions = false
            overflow-checks = true
            panic = "unwind"
            lto = "off"
            incremental = true
            strip = true

            [profile.parity.package.pyrity-runtime]
            opt-level = 2
            incremental = false

            [profile.timing]
            inherits = "release"
            panic = "unwind"
        };
        let mut dependencies = toml! { pyrity-runtime = { path = "core" } };
        let mut port = self.project.dependency.clone();
        port.insert("package".into(), self.project.package.as_str().into());
        dependencies
            .insert(graph.map_or("port", |graph| &graph.port().library).into(), port.into());
        for (name, package) in others {
            dependencies
                .extend(package.as_dependency().map(|table| (name.to_string(), table.into())));
        }
        manifest.insert("dependencies".into(), dependencies.into());
        manifest.extend(self.project.local.iter().flat_map(|local| local.overrides.clone()));
        if let Some(packages) = manifest["profile"]["parity"]["package"].as_table_mut() {
            let optimised = |package: &Package| {
                (
                    format!("{}@{}", package.name, package.version),
                    Value::from(toml! { opt-level = 1 }),
                )
            };
            packages.extend(graph.into_iter().flat_map(Graph::own).map(optimised));
        }
        let runtime: Table = toml! {
            [package]
            name = "pyrity-runtime"
            version = "0.0.0"
            edition = "2021"

            [lib]
            path = "mod.rs"
        };
        files::write(&self.folder.join("core/Cargo.toml"), runtime.to_string())?;
        files::write(&self.folder.join("Cargo.toml"), manifest.to_string())
    }
}
