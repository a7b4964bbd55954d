//! The Cargo workspace of the harness.

use std::collections::BTreeMap;
use std::fs;

use camino::Utf8PathBuf;
use pyrity_corpora::Hash;
use toml::{Table, Value, toml};

use super::{Cargo, Graph, Package, PortCopy, Project, features, linkable_manifest, mirrored};
use crate::{Error, Event, Progress, files, fingerprint, runtime};

pub struct Workspace<'a> {
    pub folder: Utf8PathBuf,
    pub project: &'a Project,
    /// The copy of the port's sources.
    pub sources: Utf8PathBuf,
    /// What is built in place of the port. The graph has the port's own paths all the same.
    pub copy: Option<&'a PortCopy>,
}

impl<'a> Workspace<'a> {
    /// Writes a workspace that only depends on the port, so that cargo can build the port's binaries.
    pub fn bare(folder: Utf8PathBuf, project: &'a Project) -> Result<Self, Error> {
        let workspace = Self { sources: folder.clone(), folder, project, copy: None };
        runtime::write(&workspace.folder)?;
        files::write(&workspace.folder.join("main.rs"), "fn main() {}\n")?;
        workspace.write(None, &BTreeMap::new())?;
        // Without a lock file of the port's, the versions of the last build stay.
        if project.local.as_ref().is_some_and(|local| local.lock_file().exists()) {
            workspace.reset_lock_file()?;
        }
        Ok(workspace)
    }

    /// The port's graph, or cargo's message. Cargo runs only if a manifest has changed.
    pub fn resolve(
        &self,
        cargo: &Cargo,
        progress: Progress,
    ) -> Result<Result<Graph, String>, Error> {
        let local = self.project.local.as_ref();
        let manifests = local.map(|local| fingerprint::hashes(&local.folder, local.manifests()));
        let key = Hash::of_json(&(
            &self.project.dependency,
            manifests,
            self.copy.map(|_| (linkable_manifest(self.project), self.project.pyo3.is_some())),
            &cargo.host,
            &cargo.package_sources,
        ));
        let note = self.folder.join("graph.json");
        let is_current = |graph: &Graph| {
            !graph.packages.is_empty()
                && graph.packages.iter().all(|package| package.root.is_file())
        };
        runtime::write(&self.folder)?;
        if let Some(graph) = pyrity_corpora::cache::recall(&note, key).filter(is_current) {
            return Ok(Ok(graph));
        }
        progress(Event::Resolving);
        self.write(None, &BTreeMap::new())?;
        self.reset_lock_file()?;
        let graph = match self.graph(cargo)? {
            Ok(graph) => self.unify(cargo, graph)?,
            failed => failed,
        };
        if let Ok(graph) = &graph {
            pyrity_corpora::cache::remember(&note, key, graph);
        }
        Ok(graph)
    }

    fn graph(&self, cargo: &Cargo) -> Result<Result<Graph, String>, Error> {
        let package = &self.project.package;
        let unlinkable = || {
            format!(
                "`{package}` has no library to link, and no one binary that pyrity could make one of; give it a src/lib.rs"
            )
        };
        Ok(cargo.metadata(&self.folder)?.and_then(|metadata| {
            let mut graph = Graph::of(&metadata, package).ok_or_else(unlinkable)?;
            graph.is_extension = self.project.pyo3.is_some();
            if let Some(copy) = self.copy {
                for Package { root, folder, .. } in &mut graph.packages {
                    (*root, *folder) = (copy.original(root), copy.original(folder));
                }
            }
            Ok(graph)
        }))
    }

    /// The graph with the features that the port has in a build of its workspace, which is what
    /// ships. A config that lists `features` itself has the last word.
    fn unify(&self, cargo: &Cargo, mut graph: Graph) -> Result<Result<Graph, String>, Error> {
        let local = self.project.local.as_ref().filter(|local| !local.other_members().is_empty());
        let Some(local) = local.filter(|_| !self.project.dependency.contains_key("features"))
        else {
            return Ok(Ok(graph));
        };
        graph.unified = match features::missing(
            cargo,
            &mirrored(&self.sources, &local.root),
            &graph,
        )? {
            Ok(missing) if missing.is_empty() => return Ok(Ok(graph)),
            Ok(missing) => missing,
            Err(complaint) => {
                return Ok(Err(format!(
                    "the features of its workspace do not resolve; mend that, or give `features` beside `path` under [port] crate\n{complaint}"
                )));
            }
        };
        self.write(Some(&graph), &BTreeMap::new())?;
        Ok(self.graph(cargo)?.map(|whole| Graph { unified: graph.unified, ..whole }))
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

            [profile.parity.package]

            [profile.timing]
            inherits = "release"
            panic = "unwind"
        };
        if self.project.pyo3.is_some() {
            manifest.extend(toml! {
                [[example]]
                name = "pyrity_extension"
                path = "extension.rs"
                crate-type = ["cdylib"]
            });
        }
        // Cargo knows nothing of the runtime, which `rustc.sh` links, and so must see it change here.
        manifest["package"]["version"] = format!("0.0.0+{}", runtime::hash().short()).into();
        let mut dependencies = Table::new();
        let mut port = self.project.dependency.clone();
        port.insert("package".into(), self.project.package.as_str().into());
        if let Some(package) = graph.map(Graph::port).filter(|_| self.copy.is_some()) {
            port.retain(|key, _| matches!(key, "package" | "features" | "default-features"));
            port.insert("path".into(), package.folder.as_str().into());
        }
        let with_features = |package: &Package, mut table: Table| {
            let features = graph.and_then(|graph| graph.unified.get(&package.id()));
            table.extend(
                features
                    .map(|features| ("features".into(), Vec::from_iter(features.clone()).into())),
            );
            Value::from(table)
        };
        match graph.map(Graph::port) {
            Some(package) => {
                dependencies.insert(package.library.clone(), with_features(package, port))
            }
            None => dependencies.insert("port".into(), port.into()),
        };
        let is_unnamed = |package: &&Package| {
            graph.is_some_and(|graph| graph.unified.contains_key(&package.id()))
                && others.values().all(|other| other.id() != package.id())
        };
        let unnamed = graph
            .iter()
            .flat_map(|graph| &graph.packages[1..])
            .filter(is_unnamed)
            .enumerate()
            .map(|(number, package)| (format!("unified-{number}"), package));
        for (name, package) in
            others.iter().map(|(name, &package)| (name.to_string(), package)).chain(unnamed)
        {
            dependencies
                .extend(package.as_dependency().map(|table| (name, with_features(package, table))));
        }
        manifest.insert("dependencies".into(), dependencies.into());
        manifest.extend(self.project.local.iter().flat_map(|local| local.overrides.clone()));
        self.copy.inspect(|copy| lead_into(copy, &mut manifest));
        if let Some(packages) = manifest["profile"]["parity"]["package"].as_table_mut() {
            let optimised =
                |package: &Package| (package.id(), Value::from(toml! { opt-level = 1 }));
            packages.extend(graph.into_iter().flat_map(Graph::own).map(optimised));
        }
        files::write(&self.folder.join("Cargo.toml"), manifest.to_string())
    }
}

/// Has each absolute `path` beneath a table name its copy.
fn lead_into(copy: &PortCopy, table: &mut Table) {
    for (key, value) in table.iter_mut() {
        match value {
            Value::Table(inner) => lead_into(copy, inner),
            Value::String(path) if key == "path" && path.starts_with('/') => {
                *path = copy.of(path.as_str().into()).map_or(path.clone(), String::from);
            }
            _ => {}
        }
    }
}
