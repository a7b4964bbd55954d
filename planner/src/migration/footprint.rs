//! The file map: what a plan creates and modifies, and what else would notice.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::goal::Action;
use super::names::Named;
use super::page::count;
use super::request::{Graph, Scope};
use super::tree::{numbered, read_plain};
use super::{Baseline, Fate, Phase, Repository, Resource, STUB};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct FileMap {
    pub create: Vec<String>,
    pub modify: Vec<Modification>,
    /// What the goal names and the repository lacks.
    pub absent: Vec<String>,
    /// The places outside the scope that name something in it.
    pub cross_references: Vec<Reference>,
    pub resources: Vec<ResourceChange>,
    /// The modules and resources outside the scope that depend on it, nearest first.
    pub blast_radius: Vec<Affected>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Modification {
    pub path: String,
    /// First and last lines.
    pub ranges: Vec<[u32; 2]>,
    /// The symbols or the work concerned.
    pub what: Vec<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Reference {
    pub path: String,
    pub line: u32,
    pub to: String,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct ResourceChange {
    pub address: String,
    pub path: String,
    pub line: u32,
    pub treatment: Treatment,
    /// True of every removal and replacement.
    pub severe: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Treatment {
    Change,
    Replace,
    Remove,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Affected {
    /// A module, or a resource's address.
    pub name: String,
    pub path: String,
    /// 1 if it refers to the scope itself.
    pub distance: u32,
}

impl FileMap {
    pub(super) fn of_migration(
        repository: &Repository,
        graph: &Graph,
        scope: &Scope,
        phases: &[Phase],
        fate: Fate,
    ) -> Self {
        let mut map = Self::around(repository, graph, scope);
        for step in phases.iter().flat_map(|phase| &phase.steps) {
            for path in &step.files {
                if !repository.home.join(path).exists() {
                    map.create.push(path.clone());
                } else if !step.modules.is_empty() {
                    let text = read_plain(&repository.home, path).unwrap_or_default();
                    let stubs = numbered(&text).filter(|(_, line)| line.contains(STUB));
                    let mut ranges: Vec<_> = stubs.map(|(line, _)| [line, line]).collect();
                    if ranges.is_empty() {
                        ranges.push(whole(&text));
                    }
                    ranges.into_iter().for_each(|range| map.touch(path, range, &step.id));
                }
            }
        }
        map.create.sort();
        if fate == Fate::Replace {
            let infrastructure = repository.baseline.infrastructure.iter();
            for resource in infrastructure.filter(|resource| resource.runs_legacy) {
                map.treat(resource, Treatment::Replace);
            }
            for reference in map.cross_references.clone() {
                map.touch(&reference.path, [reference.line; 2], &reference.to);
            }
        }
        map
    }

    pub(super) fn of_change(repository: &Repository, graph: &Graph, named: &Named) -> Self {
        let mut map = Self::around(repository, graph, &named.modules);
        for span in &named.spans {
            let all = || whole(&repository.tree.read(&span.path).unwrap_or_default());
            map.touch(&span.path, span.lines.unwrap_or_else(all), &span.what);
        }
        let infrastructure = &repository.baseline.infrastructure;
        for (&index, action) in &named.resources {
            let treatment = match action {
                Action::Remove => Treatment::Remove,
                Action::Replace => Treatment::Replace,
                Action::Change | Action::Except => Treatment::Change,
            };
            map.treat(&infrastructure[index], treatment);
        }
        map.reach_resources(infrastructure, named.resources.keys().copied().collect());
        map.modify.sort_by(|a, b| a.path.cmp(&b.path));
        map.blast_radius.sort_by_key(|affected| affected.distance);
        map
    }

    /// What imports, starts or runs the modules in scope.
    fn around(repository: &Repository, graph: &Graph, scope: &Scope) -> Self {
        let mut map = Self::default();
        for (module, distance) in graph.dependents(scope) {
            let path = graph.path(module);
            let imports = graph.modules[module].imports.iter();
            for import in imports.filter(|import| scope.contains(&*import.module)) {
                map.refer(&path, import.line, &import.module);
            }
            map.affect(module, &path, distance);
        }
        let entries = repository.baseline.entry_points.iter();
        for entry in
            entries.filter(|entry| scope.contains(entry.module()) && entry.detail.contains(':'))
        {
            map.refer(&entry.path, entry.line, entry.module());
        }
        let infrastructure = repository.baseline.infrastructure.iter();
        for resource in infrastructure.filter(|resource| resource.runs_legacy) {
            let is_direct = resource.modules.iter().any(|module| scope.contains(&**module));
            map.affect(&resource.address, &resource.path, if is_direct { 1 } else { 2 });
        }
        map.blast_radius.sort_by_key(|affected| affected.distance);
        map
    }

    fn reach_resources(&mut self, infrastructure: &[Resource], mut frontier: Vec<usize>) {
        let mut others: BTreeMap<usize, &Resource> = infrastructure.iter().enumerate().collect();
        let mut distance = 0;
        while !frontier.is_empty() {
            distance += 1;
            others.retain(|index, _| !frontier.contains(index));
            let mut next = Vec::new();
            for (&index, resource) in &others {
                let mut changed = frontier.iter().map(|&changed| &infrastructure[changed]);
                let Some(changed) = changed.find(|changed| resource.depends_on(changed)) else {
                    continue;
                };
                if distance == 1 {
                    self.refer(&resource.path, resource.line, &changed.address);
                }
                self.affect(&resource.address, &resource.path, distance);
                next.push(index);
            }
            frontier = next;
        }
    }

    fn treat(&mut self, resource: &Resource, treatment: Treatment) {
        self.touch(&resource.path, [resource.line, resource.end_line], &resource.address);
        self.resources.push(ResourceChange {
            address: resource.address.clone(),
            path: resource.path.clone(),
            line: resource.line,
            treatment,
            severe: treatment != Treatment::Change,
        });
    }

    fn touch(&mut self, path: &str, range: [u32; 2], what: &str) {
        let Some(known) = self.modify.iter_mut().rfind(|known| known.path == path) else {
            return self.modify.push(Modification {
                path: path.to_owned(),
                ranges: vec![range],
                what: vec![what.to_owned()],
            });
        };
        let holds =
            |outer: &[u32; 2], inner: &[u32; 2]| outer[0] <= inner[0] && inner[1] <= outer[1];
        if !known.ranges.iter().any(|outer| holds(outer, &range)) {
            known.ranges.retain(|inner| !holds(&range, inner));
            known.ranges.push(range);
            known.ranges.sort_unstable();
        }
        if known.what.iter().all(|known| known != what) {
            known.what.push(what.to_owned());
        }
    }

    fn refer(&mut self, path: &str, line: u32, to: &str) {
        self.cross_references.push(Reference { path: path.to_owned(), line, to: to.to_owned() });
    }

    fn affect(&mut self, name: &str, path: &str, distance: u32) {
        if !self.blast_radius.iter().any(|known| known.name == name && known.path == path) {
            self.blast_radius.push(Affected {
                name: name.to_owned(),
                path: path.to_owned(),
                distance,
            });
        }
    }
}

fn whole(text: &str) -> [u32; 2] {
    [1, text.lines().count().max(1) as u32]
}

/// The outcome of `change-footprint-surfaced` for a plan that changes existing code.
pub(super) fn surfaced(
    baseline: &Baseline,
    modules: usize,
    files: &FileMap,
    has_goal: bool,
) -> Result<String, String> {
    let touched = files.create.len() + files.modify.len();
    match (baseline.available, modules + touched, has_goal) {
        (false, ..) => Err("The goal needs the existing code, and the repository could not be read. Check the address, `--ref` and the token.".into()),
        (_, 0, true) => Err("The goal names nothing that the plan could change. Name a Python module or, for a change that is no migration, a file, symbol or resource.".into()),
        (_, 0, false) => Err("There is no Python to port and no goal. Give the folder that holds the Python, or a `--goal`.".into()),
        _ => Ok(format!("{} to write, and {} that would notice.", count(touched, "file"), count(files.blast_radius.len(), "dependent"))),
    }
}
