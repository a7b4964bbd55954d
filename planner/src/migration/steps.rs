//! The phases of a migration, their steps, and the batches in which those can be worked on.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::Serialize;

use super::page::{code, count};
use super::request::{Graph, Request};
use super::{Level, Mapping, Repository, Risk, STUB, Target};

pub(super) const MANIFEST: &str = "manifest";
pub(super) const SCAFFOLD: &str = "scaffold";
pub(super) const PARITY: &str = "parity";

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Phase {
    /// 0 is the manifest, and the last is parity.
    pub index: usize,
    pub title: String,
    pub modules: Vec<String>,
    pub steps: Vec<Step>,
    /// The ids of steps that can be worked on at once; they share no file.
    pub batches: Vec<Vec<String>>,
}

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Step {
    /// `manifest`, `scaffold`, `parity`, or `port:` and the first of its modules.
    pub id: String,
    pub title: String,
    /// One module, or the modules of an import cycle.
    pub modules: Vec<Mapping>,
    pub depends_on: Vec<String>,
    /// Of Python.
    pub lines: u32,
    pub effort: Effort,
    pub risk: Level,
    /// The files that it writes.
    pub files: Vec<String>,
    /// A neighbouring Rust file to imitate: one that is written, else one that will be by then.
    pub patterns_from: Option<String>,
    pub checklist: Vec<Item>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effort {
    /// Under 100 lines of Python.
    #[default]
    Small,
    /// Under 500.
    Medium,
    /// Under 2,000.
    Large,
    Huge,
}

/// Something that `pyrity status` ticks off.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Item {
    pub kind: ItemKind,
    pub text: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Captured,
    FilesExist,
    NoStubs,
    Bound,
    Verified,
    GatePassed,
}

pub(super) struct Schedule<'a, 'b> {
    pub repository: &'b Repository,
    pub request: &'b Request<'a>,
    pub graph: &'b Graph<'a>,
    pub target: &'b Target,
    pub mappings: &'b BTreeMap<&'a str, Mapping>,
    pub risks: &'b [Risk],
    pub is_rust: bool,
}

impl Schedule<'_, '_> {
    pub fn phases(&self) -> Vec<Phase> {
        let layers = self.layers();
        let ported: Vec<&Step> = layers.iter().flatten().collect();
        let needed: BTreeSet<&String> = ported.iter().flat_map(|step| &step.depends_on).collect();
        let last = ported.iter().map(|step| &step.id).filter(|id| !needed.contains(id));
        let parity = Step {
            depends_on: BTreeSet::from_iter(last).into_iter().cloned().collect(),
            ..chore(
                PARITY,
                "Hunt for divergences and pass the gate",
                ItemKind::GatePassed,
                "`pyrity check` passes the gate",
            )
        };
        let mut phases = vec![self.phase(0, "Manifest".into(), self.preparation())];
        for steps in layers {
            let modules = steps.iter().map(|step| step.modules.len()).sum();
            phases.push(self.phase(
                phases.len(),
                format!("Port {}", count(modules, "module")),
                steps,
            ));
        }
        phases.push(self.phase(phases.len(), "Parity".into(), vec![parity]));
        phases
    }

    fn preparation(&self) -> Vec<Step> {
        let manifest = Step {
            files: vec!["parity/corpus.json".into()],
            ..chore(
                MANIFEST,
                "Capture what the Python does on the manifest's inputs",
                ItemKind::Captured,
                "`pyrity capture` has recorded every module that has functions",
            )
        };
        // The crate's root belongs to the step of the top package, if that is in scope.
        let has_root =
            self.target.package.as_deref().is_some_and(|top| self.mappings.contains_key(top));
        let files = ["Cargo.toml"].into_iter().chain((!has_root).then_some("src/lib.rs"));
        let scaffold = Step {
            files: files.map(|file| self.target.file(file)).collect(),
            ..chore(
                SCAFFOLD,
                "Write the crate with a stub for each function",
                ItemKind::FilesExist,
                "`pyrity scaffold` has written the crate",
            )
        };
        [manifest].into_iter().chain(self.is_rust.then_some(scaffold)).collect()
    }

    fn phase(&self, index: usize, title: String, steps: Vec<Step>) -> Phase {
        let ids: Vec<String> = steps.iter().map(|step| step.id.clone()).collect();
        let mappings = steps.iter().flat_map(|step| &step.modules);
        let mut modules: Vec<_> = mappings.map(|mapping| mapping.source_module.clone()).collect();
        modules.sort();
        Phase {
            index,
            title,
            modules,
            batches: ids.chunks(self.request.settings.parallel.get()).map(<[_]>::to_vec).collect(),
            steps,
        }
    }

    /// The inspector's steps that are in scope, each in the earliest layer that its imports allow.
    fn layers(&self) -> Vec<Vec<Step>> {
        let written = self.written_rust();
        let mut levels = BTreeMap::<&str, Level>::new();
        for risk in self.risks {
            for sites in risk.sites.chunk_by(|a, b| a.module == b.module) {
                let level = levels.entry(&sites[0].module).or_default();
                *level = risk.level.max(*level);
            }
        }
        let mut placed = BTreeMap::<&str, (usize, String)>::new();
        let mut layers: Vec<Vec<Step>> = Vec::new();
        for cycle in self.request.python.phases.iter().flatten() {
            let names = cycle.iter().map(String::as_str);
            let names: BTreeSet<&str> =
                names.filter(|name| self.mappings.contains_key(name)).collect();
            let imports = names.iter().flat_map(|name| self.graph.imports(name));
            let earlier: BTreeMap<&str, _> =
                imports.filter_map(|name| Some((name, placed.get(name)?))).collect();
            let layer = earlier.values().map(|(layer, _)| layer + 1).max().unwrap_or(0);
            let Some(mut step) =
                self.port(&names, earlier.values().map(|(_, id)| id.clone()).collect())
            else {
                continue;
            };
            let risks = names.iter().filter_map(|name| levels.get(name)).copied();
            let of_cycle = if names.len() > 1 { Level::Medium } else { Level::Low };
            step.risk = risks.fold(of_cycle, Level::max);
            let planned = earlier.keys().max_by_key(|name| {
                (
                    shared_parts(&self.mappings[*name].target_path, &step.files[0]),
                    self.graph.modules[*name].lines,
                )
            });
            let planned = planned.map(|name| self.mappings[name].target_path.clone());
            step.patterns_from = nearest(&written, &step.files).or(planned);
            placed.extend(names.iter().map(|name| (*name, (layer, step.id.clone()))));
            layers.resize_with(layers.len().max(layer + 1), Vec::new);
            layers[layer].push(step);
        }
        for steps in &mut layers {
            steps.sort_by(|a, b| a.id.cmp(&b.id));
        }
        layers
    }

    fn port(&self, names: &BTreeSet<&str>, mut depends_on: BTreeSet<String>) -> Option<Step> {
        let first = names.first()?;
        let modules: Vec<Mapping> = names.iter().map(|name| self.mappings[name].clone()).collect();
        let lines = names.iter().map(|name| self.graph.modules[name].lines).sum();
        if depends_on.is_empty() {
            depends_on.extend(self.preparation().into_iter().map(|step| step.id));
        }
        let (title, verify) = match names.len() {
            1 => (
                format!("Port {first} to {}", modules[0].target_module),
                code(&format!("pyrity verify {first}")),
            ),
            size => (
                format!("Port the cycle of {size} modules around {first}"),
                "`pyrity verify` of each module".to_owned(),
            ),
        };
        let mut checklist = vec![
            item(ItemKind::FilesExist, "Its files exist"),
            item(ItemKind::NoStubs, "No stub is left in them"),
        ];
        if names.iter().any(|name| !self.request.python.functions_of(name).is_empty()) {
            checklist.push(item(ItemKind::Bound, "Every public function binds"));
            checklist.push(item(ItemKind::Verified, &format!("{verify} passes")));
        }
        Some(Step {
            id: format!("port:{first}"),
            title,
            files: modules.iter().map(|mapping| mapping.target_path.clone()).collect(),
            modules,
            depends_on: depends_on.into_iter().collect(),
            lines,
            effort: Effort::of(lines),
            checklist,
            ..Step::default()
        })
    }

    /// The repository's Rust files that have functions and no stubs.
    fn written_rust(&self) -> Vec<&str> {
        let tree = &self.repository.tree;
        let rust = tree
            .files
            .iter()
            .filter(|path| self.is_rust && path.ends_with(".rs") && !path.ends_with("build.rs"));
        let is_written = |path: &&String| {
            tree.read(path).is_some_and(|text| text.contains("pub fn ") && !text.contains(STUB))
        };
        rust.filter(is_written).map(String::as_str).collect()
    }
}

fn nearest(written: &[&str], own: &[String]) -> Option<String> {
    let others = written.iter().filter(|path| own.iter().all(|file| file != *path));
    let best =
        others.rev().max_by_key(|path| (shared_parts(path, &own[0]), !path.ends_with("/lib.rs")));
    best.map(|path| (*path).to_owned())
}

fn shared_parts(a: &str, b: &str) -> usize {
    a.split('/').zip(b.split('/')).take_while(|(a, b)| a == b).count()
}

fn chore(id: &str, title: &str, kind: ItemKind, done_when: &str) -> Step {
    Step {
        id: id.to_owned(),
        title: title.to_owned(),
        checklist: vec![item(kind, done_when)],
        ..Step::default()
    }
}

fn item(kind: ItemKind, text: &str) -> Item {
    Item { kind, text: text.to_owned() }
}

impl Effort {
    fn of(lines: u32) -> Self {
        match lines {
            0..100 => Self::Small,
            100..500 => Self::Medium,
            500..2000 => Self::Large,
            _ => Self::Huge,
        }
    }
}
