//! The packages that the port is built from, as cargo resolved them.

use std::collections::{BTreeMap, BTreeSet};

use camino::{Utf8Path, Utf8PathBuf};
use cargo_metadata::{DependencyKind, Metadata, TargetKind};
use serde::{Deserialize, Serialize};
use toml::Table;

use super::features::Features;
use crate::places::Places;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Graph {
    /// The libraries that are linked, the port first.
    pub packages: Vec<Package>,
    /// The features that only other members of the port's workspace ask for.
    pub unified: Features,
    /// Whether the port is a Python extension module.
    pub is_extension: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Package {
    pub name: String,
    pub version: String,
    /// The name and the root file of its library.
    pub library: String,
    pub root: Utf8PathBuf,
    pub folder: Utf8PathBuf,
    /// `None` for a path.
    pub source: Option<String>,
    pub features: BTreeSet<String>,
    /// Places in [`Graph::packages`], by the names that its code uses.
    pub dependencies: BTreeMap<String, usize>,
}

impl Graph {
    /// `None` if the port has no library that Rust code can link.
    pub fn of(metadata: &Metadata, port: &str) -> Option<Self> {
        let resolve = metadata.resolve.as_ref()?;
        let library = |id| {
            let is_linkable = |kind: &TargetKind| {
                matches!(kind, TargetKind::Lib | TargetKind::RLib | TargetKind::DyLib)
            };
            metadata[id].targets.iter().find(|target| target.kind.iter().any(is_linkable))
        };
        let direct = resolve[resolve.root.as_ref()?].deps.iter().map(|dependency| &dependency.pkg);
        let mut ids: Vec<_> =
            direct.filter(|id| metadata[id].name.as_str() == port).take(1).collect();
        let mut packages = Vec::new();
        while let Some(&id) = ids.get(packages.len()) {
            let mut dependencies = BTreeMap::new();
            for dependency in &resolve[id].deps {
                let is_normal =
                    dependency.dep_kinds.iter().any(|kind| kind.kind == DependencyKind::Normal);
                if is_normal && library(&dependency.pkg).is_some() {
                    let place =
                        ids.iter().position(|known| **known == dependency.pkg).unwrap_or(ids.len());
                    ids.extend((place == ids.len()).then_some(&dependency.pkg));
                    dependencies.insert(dependency.name.clone(), place);
                }
            }
            let (package, library) = (&metadata[id], library(id)?);
            packages.push(Package {
                name: package.name.to_string(),
                version: package.version.to_string(),
                library: library.name.replace('-', "_"),
                root: library.src_path.clone(),
                folder: package.manifest_path.parent()?.into(),
                source: package.source.as_ref().map(ToString::to_string),
                features: resolve[id].features.iter().map(ToString::to_string).collect(),
                dependencies,
            });
        }
        (!packages.is_empty()).then_some(Self {
            packages,
            unified: Features::new(),
            is_extension: false,
        })
    }

    pub fn port(&self) -> &Package {
        &self.packages[0]
    }

    /// The port, and what it depends on by path: the code that is the porter's own.
    pub fn own(&self) -> impl Iterator<Item = &Package> {
        let others = self.packages[1..].iter().filter(|package| package.source.is_none());
        [self.port()].into_iter().chain(others)
    }

    /// What the porter's code depends on, by the names that it uses.
    pub fn direct(&self) -> BTreeMap<&str, &Package> {
        let named = self.own().flat_map(|package| &package.dependencies);
        let named: Vec<_> =
            named.map(|(name, &place)| (name.as_str(), &self.packages[place])).collect();
        named.into_iter().rev().collect()
    }

    /// The direct dependencies that only compute, each followed by all that it is built from. One that
    /// talks to the system takes its paths by timing too, and is slow to optimise for little gain.
    pub fn computing(&self) -> Vec<Vec<&str>> {
        let with_its_own = |package: &'_ Package| {
            let mut places =
                Vec::from_iter(self.packages.iter().position(|it| it.id() == package.id()));
            let mut next = 0;
            while let Some(&place) = places.get(next) {
                let new =
                    self.packages[place].dependencies.values().filter(|it| !places.contains(it));
                places.extend(Vec::from_iter(new));
                next += 1;
            }
            Vec::from_iter(places.into_iter().map(|place| self.packages[place].name.as_str()))
        };
        let is_system = |name: &&str| *name == "libc" || name.ends_with("-sys");
        self.direct()
            .into_values()
            .map(with_its_own)
            .filter(|all| !all.iter().any(is_system))
            .collect()
    }

    pub fn places(&self, base: &Utf8Path) -> Places {
        let folders = |local: bool| {
            let packages = self.packages.iter().filter(|package| package.source.is_none() == local);
            packages.map(|package| package.folder.clone()).collect()
        };
        let base = base.canonicalize_utf8().unwrap_or_else(|_| base.into());
        Places { base, fetched: folders(false), local: folders(true) }
    }
}

impl Package {
    /// One that only the harness depends on, and whose sources are not read.
    pub fn of_crates_io(name: &str, version: &str) -> Self {
        Self {
            name: name.into(),
            version: version.into(),
            library: name.replace('-', "_"),
            source: Some("registry+https://github.com/rust-lang/crates.io-index".into()),
            ..Self::default()
        }
    }

    pub fn id(&self) -> String {
        format!("{}@{}", self.name, self.version)
    }

    /// A dependency on this very package, which changes none of its features.
    pub fn as_dependency(&self) -> Option<Table> {
        let mut table = Table::new();
        let mut set = |key: &str, value: &str| table.insert(key.into(), value.into());
        set("package", &self.name);
        let git = self
            .source
            .as_deref()
            .and_then(|source| source.strip_prefix("git+")?.split('#').next());
        match (&self.source, git) {
            (None, _) => set("path", self.folder.as_str()),
            (_, Some(git)) => {
                let (url, reference) = git.split_once('?').unwrap_or((git, ""));
                reference.split_once('=').map(|(key, value)| set(key, value));
                set("git", url)
            }
            (Some(source), _)
                if (cargo_metadata::Source { repr: source.clone() }).is_crates_io() =>
            {
                set("version", &format!("={}", self.version.split('+').next()?))
            }
            _ => return None,
        };
        table.insert("default-features".into(), false.into());
        Some(table)
    }
}
