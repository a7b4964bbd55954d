//! Risks, each with the places in the code that show it, and the steps in which two of them meet.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::request::{Graph, Scope};
use super::tree::join;
use super::{Baseline, Phase, PlannedModule};
use crate::{HazardKind, ImportKind, Overview};

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Risk {
    pub group: RiskGroup,
    pub kind: &'static str,
    pub level: Level,
    pub summary: &'static str,
    pub sites: Vec<Site>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RiskGroup {
    /// Hard to port.
    Technical,
    /// Callers and entry points.
    Product,
    /// Hard to verify.
    Evidence,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "RiskLevel")]
pub enum Level {
    #[default]
    Low,
    Medium,
    High,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Site {
    /// The module in scope that it bears on; empty for a resource that runs none by name.
    pub module: String,
    pub path: String,
    pub line: u32,
    pub what: String,
}

/// A step that much depends on, and for which the evidence will be thin.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Conflict {
    pub step: String,
    /// How many modules import it, directly or not.
    pub dependents: usize,
    /// The kinds of its evidence risks.
    pub obstacles: Vec<&'static str>,
}

use Level::{High, Low, Medium};
use RiskGroup::{Evidence, Product, Technical};

#[rustfmt::skip]
const KINDS: &[(&str, RiskGroup, Level, &str)] = &[
    ("eval", Technical, High, "Code or objects are made from data at run time. Rust needs another design."),
    ("extension", Technical, High, "Native code is called. It needs a binding or a port of its own."),
    ("reflection", Technical, Medium, "Attributes, imports or classes are chosen at run time. Each use needs a trait, an enum or a table."),
    ("globals", Technical, Medium, "Functions change module state, so results depend on earlier calls."),
    ("concurrency", Technical, Medium, "Threads or processes are used. Their ordering is not compared."),
    ("dependency", Technical, Medium, "Third-party packages need a crate or a port."),
    ("stdlib", Technical, Low, "Parts of Python's standard library need a crate, which may differ at the edges."),
    ("infrastructure", Product, High, "Infrastructure runs this Python, and must be changed before it can go."),
    ("callers", Product, Medium, "Python outside the scope imports it, and needs the old code or a binding."),
    ("entry_point", Product, Medium, "Commands start here. Each needs a binary, with which it is compared as a whole."),
    ("unreadable", Evidence, High, "Source or imports could not be read, so the plan may lack functions or edges."),
    ("io", Evidence, Medium, "Files, sockets, processes or the environment are used. A database, or the replies of a server, must be given under [world]."),
    ("clock", Evidence, Medium, "The clock is read. Results that depend on it are quarantined."),
    ("randomness", Evidence, Medium, "Randomness is used. Results that depend on it are quarantined."),
    ("no_inputs", Evidence, Medium, "No test, doctest or type gives these functions an input. Recording the tests may; else add `inputs` or `types`."),
];

#[rustfmt::skip]
const CRATES: &[(&str, &str)] = &[
    ("re", "regex"), ("decimal", "rust_decimal"), ("fractions", "num-rational"), ("datetime", "jiff or chrono"),
    ("zoneinfo", "jiff"), ("json", "serde_json"), ("csv", "csv"), ("uuid", "uuid"), ("base64", "base64"), ("hashlib", "sha2"),
    ("hmac", "hmac"), ("unicodedata", "unicode-normalization"), ("random", "rand"), ("urllib", "url"), ("zlib", "flate2"),
    ("gzip", "flate2"), ("sqlite3", "rusqlite"), ("argparse", "clap"), ("asyncio", "tokio"), ("logging", "log"),
    ("tomllib", "toml"), ("xml", "quick-xml"), ("gettext", "gettext"), ("textwrap", "textwrap"), ("yaml", "saphyr"),
    ("requests", "reqwest"), ("httpx", "reqwest"), ("numpy", "ndarray"), ("pandas", "polars"), ("pydantic", "serde"),
    ("click", "clap"), ("jinja2", "minijinja"), ("redis", "redis"), ("psycopg", "sqlx"), ("psycopg2", "sqlx"),
    ("sqlalchemy", "diesel"), ("flask", "axum"), ("fastapi", "axum"), ("boto3", "aws-sdk"), ("PIL", "image"),
];

impl Site {
    fn new(module: &str, path: &str, line: u32, what: &str) -> Self {
        Self { module: module.to_owned(), path: path.to_owned(), line, what: what.to_owned() }
    }
}

#[derive(Default)]
pub(super) struct Sites(BTreeMap<&'static str, Vec<Site>>);

impl Sites {
    fn add(&mut self, kind: &'static str, module: &str, path: &str, line: u32, what: &str) {
        self.0.entry(kind).or_default().push(Site::new(module, path, line, what));
    }

    pub fn in_code(graph: &Graph, scope: &Scope, python: &Overview) -> Self {
        let mut sites = Self::default();
        for name in scope {
            sites.add_module(graph, name);
        }
        for problem in &python.problems {
            if let Some(module) = problem.module.as_deref().filter(|module| scope.contains(module))
            {
                sites.add(
                    "unreadable",
                    module,
                    &join(&graph.root, &problem.path),
                    problem.line,
                    &problem.message,
                );
            }
        }
        let paths: Vec<_> =
            python.functions.paths.iter().map(|path| join(&graph.root, path)).collect();
        let without_inputs = scope.par_iter().flat_map_iter(|module| {
            let functions =
                python.functions_of(module).iter().filter(|function| function.calls == 0);
            functions.map(|function| {
                Site::new(module, &paths[function.path], function.line, &function.name)
            })
        });
        sites.0.insert("no_inputs", without_inputs.collect());
        sites
    }

    fn add_module(&mut self, graph: &Graph, name: &str) {
        let (module, path) = (graph.modules[name], graph.path(name));
        if module.compiled {
            self.add("extension", name, &path, 1, name);
        }
        for hazard in &module.hazards {
            self.add(kind_of(hazard.kind), name, &path, hazard.line, &hazard.what);
        }
        let mut seen = BTreeSet::new();
        for import in
            module.external.iter().filter(|import| import.kind != ImportKind::TypeChecking)
        {
            let package = import.module.split('.').next().unwrap_or_default();
            let what = match CRATES.iter().find(|(known, _)| *known == package) {
                Some((_, replacement)) => format!("{package} → {replacement}"),
                None if import.stdlib || package == "typing_extensions" => continue,
                None => package.to_owned(),
            };
            if seen.insert(package) {
                self.add(
                    if import.stdlib { "stdlib" } else { "dependency" },
                    name,
                    &path,
                    import.line,
                    &what,
                );
            }
        }
    }

    pub fn add_callers(&mut self, baseline: &Baseline, graph: &Graph, scope: &Scope) {
        let dependents = graph.dependents(scope);
        for caller in dependents.keys() {
            let imports = graph.modules[caller].imports.iter();
            for import in imports.filter(|import| scope.contains(&*import.module)) {
                self.add("callers", &import.module, &graph.path(caller), import.line, caller);
            }
        }
        for entry in &baseline.entry_points {
            if scope.contains(entry.module()) || dependents.contains_key(entry.module()) {
                self.add("entry_point", entry.module(), &entry.path, entry.line, &entry.name);
            }
        }
        for resource in baseline.infrastructure.iter().filter(|resource| resource.runs_legacy) {
            let module = resource.modules.first().map_or("", String::as_str);
            self.add("infrastructure", module, &resource.path, resource.line, &resource.address);
        }
    }

    pub fn into_risks(mut self) -> Vec<Risk> {
        let risk = |&(kind, group, level, summary)| {
            let sites = self.0.remove(kind).filter(|sites| !sites.is_empty())?;
            Some(Risk { sites, group, kind, level, summary })
        };
        KINDS.iter().filter_map(risk).collect()
    }
}

fn kind_of(hazard: HazardKind) -> &'static str {
    match hazard {
        HazardKind::Eval => "eval",
        HazardKind::Reflection => "reflection",
        HazardKind::Io => "io",
        HazardKind::Clock => "clock",
        HazardKind::Randomness => "randomness",
        HazardKind::Globals => "globals",
        HazardKind::Extension => "extension",
        HazardKind::Concurrency => "concurrency",
    }
}

/// A step is widely depended on if at least two modules, and a quarter of all, reach it, or if five
/// import it themselves. One function without inputs among many does not make it hard to verify.
pub(super) fn conflicts(
    phases: &[Phase],
    risks: &[Risk],
    graph: &Graph,
    planned: &[PlannedModule],
) -> Vec<Conflict> {
    let mut obstacles = BTreeMap::<&str, BTreeSet<&'static str>>::new();
    for risk in risks.iter().filter(|risk| risk.group == Evidence && risk.kind != "no_inputs") {
        for site in &risk.sites {
            obstacles.entry(&site.module).or_default().insert(risk.kind);
        }
    }
    for module in planned {
        let without = module.functions.iter().filter(|function| function.vectors == 0);
        if 2 * without.count() >= module.functions.len().max(1) {
            obstacles.entry(&module.name).or_default().insert("no_inputs");
        }
    }
    let conflict = |step: &super::Step| {
        let scope: Scope = step.modules.iter().map(|mapping| &*mapping.source_module).collect();
        let kinds: BTreeSet<_> =
            scope.iter().filter_map(|name| obstacles.get(name)).flatten().copied().collect();
        kinds.first()?;
        let mut dependents: Vec<u32> = graph.distances(&scope).into_iter().flatten().collect();
        dependents.retain(|&distance| distance > 0);
        let direct = dependents.iter().filter(|&&distance| distance == 1).count();
        let is_wide = direct >= 5 || dependents.len() >= (graph.modules.len() / 4).max(2);
        is_wide.then(|| Conflict {
            step: step.id.clone(),
            dependents: dependents.len(),
            obstacles: kinds.into_iter().collect(),
        })
    };
    let steps = phases.par_iter().flat_map(|phase| &phase.steps);
    let mut conflicts: Vec<Conflict> = steps.filter_map(conflict).collect();
    conflicts.sort_by_key(|conflict| Reverse(conflict.dependents));
    conflicts
}
