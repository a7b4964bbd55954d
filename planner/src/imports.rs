//! Resolves imports to modules, and orders the modules in phases.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use petgraph::graph::{DiGraph, NodeIndex};

use crate::names::Importable;
use crate::source::{Role, Unit};
use crate::syntax::{Imported, Outline};
use crate::{Definition, ExternalImport, Hazard, HazardKind, Import, Problem, SourceModule};

static STDLIB: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stdlib.txt").lines().collect());

/// Packages whose work is done in C or Rust.
const COMPILED_PACKAGES: &[&str] = &[
    "PIL",
    "cryptography",
    "cv2",
    "lxml",
    "numpy",
    "orjson",
    "pandas",
    "polars",
    "pyarrow",
    "scipy",
    "sklearn",
    "torch",
    "ujson",
];

enum Target {
    Module(String),
    /// A folder without `__init__.py`: there is no code to depend on.
    Namespace,
    External(String),
    Missing(String),
}

fn target(importable: &Importable<'_>, unit: &Unit, imported: &Imported) -> Target {
    let Some(module) = unit.absolute(imported) else {
        return Target::Missing(imported.module.clone());
    };
    let submodule = imported.name.as_ref().map(|name| format!("{module}.{name}"));
    let top = module.split('.').next().unwrap_or_default();
    match submodule {
        Some(submodule) if importable.source(&submodule).is_some() => Target::Module(submodule),
        _ if importable.source(&module).is_some() => Target::Module(module),
        // A plain folder does not hide a module further along `sys.path`.
        _ if importable.source(top).is_none()
            && !imported.module.starts_with('.')
            && STDLIB.contains(top) =>
        {
            Target::External(module)
        }
        Some(submodule) if importable.is_folder(&submodule) => Target::Namespace,
        None if importable.is_folder(&module) => Target::Namespace,
        _ if importable.source(top).is_some() || imported.module.starts_with('.') => {
            Target::Missing(module)
        }
        _ => Target::External(module),
    }
}

/// A module with its imports resolved, and what is wrong in it.
pub fn source_module(importable: &Importable<'_>, unit: &Unit) -> (SourceModule, Vec<Problem>) {
    let qualified = |name: &str| format!("{}.{name}", unit.name);
    let definition = |local: &Outline| Definition {
        name: qualified(&local.name),
        line: local.line,
        last_line: local.last_line,
        summary: local.summary.clone(),
    };
    let hazard = |local: &Hazard| Hazard {
        function: local.function.as_deref().map(qualified),
        ..local.clone()
    };
    let mut module = SourceModule {
        name: unit.name.clone(),
        path: unit.path.clone(),
        hash: unit.hash,
        lines: unit.facts.lines,
        in_scope: false,
        compiled: unit.role == Role::Compiled,
        is_script: unit.facts.is_script,
        imports: Vec::new(),
        external: Vec::new(),
        hazards: unit.facts.hazards.iter().map(hazard).collect(),
        definitions: unit.facts.outlines.iter().map(definition).collect(),
    };
    let damage = unit.facts.damage.iter().filter(|_| !module.compiled);
    let mut problems: Vec<_> =
        damage.map(|damage| unit.problem(damage.line, damage.message.clone())).collect();
    for (imported, kind) in &unit.facts.imports {
        let (line, kind) = (imported.line, *kind);
        let extension = |name: &str| Hazard {
            line,
            kind: HazardKind::Extension,
            what: name.to_owned(),
            function: None,
        };
        match target(importable, unit, imported) {
            Target::Module(name) => {
                let is_compiled = importable.source(&name).is_some_and(|target| target.role == Role::Compiled);
                module.hazards.extend(is_compiled.then(|| extension(&name)));
                module.imports.push(Import { line, module: name, kind });
            }
            Target::External(name) => {
                let top = name.split('.').next().unwrap_or_default();
                module.hazards.extend(COMPILED_PACKAGES.contains(&top).then(|| extension(top)));
                module.external.push(ExternalImport { line, stdlib: STDLIB.contains(top), module: name, kind });
            }
            Target::Missing(name) => problems.push(unit.problem(line, format!("it imports {name}, which is not in the source; check the source root, or generate that file first"))),
            Target::Namespace => {}
        }
    }
    module.imports.retain(|import| import.module != unit.name);
    tidy(&mut module.imports);
    tidy(&mut module.external);
    tidy(&mut module.hazards);
    (module, problems)
}

pub fn tidy<T: Ord>(items: &mut Vec<T>) {
    items.sort();
    items.dedup();
}

/// Each import cycle is one step, in the first phase after all that it imports.
pub fn phases(modules: &[SourceModule]) -> Vec<Vec<Vec<String>>> {
    let mut graph = DiGraph::<&str, ()>::new();
    let nodes: HashMap<&str, NodeIndex> =
        modules.iter().map(|module| (module.name.as_str(), graph.add_node(&module.name))).collect();
    for module in modules {
        for import in &module.imports {
            graph.add_edge(nodes[module.name.as_str()], nodes[import.module.as_str()], ());
        }
    }
    let mut phase_of: Vec<Option<usize>> = vec![None; modules.len()];
    let mut phases: Vec<Vec<Vec<String>>> = Vec::new();
    // This search does not recurse, and yields a step after those that it imports.
    for step in petgraph::algo::kosaraju_scc(&graph) {
        let imported = step.iter().flat_map(|&node| graph.neighbors(node));
        let phase =
            imported.filter_map(|node| phase_of[node.index()]).max().map_or(0, |last| last + 1);
        step.iter().for_each(|node| phase_of[node.index()] = Some(phase));
        let mut names: Vec<_> = step.iter().map(|&node| graph[node].to_owned()).collect();
        names.sort();
        phases.resize(phases.len().max(phase + 1), Vec::new());
        phases[phase].push(names);
    }
    phases.iter_mut().for_each(|steps| steps.sort());
    phases
}
