//! Puts a plan together from a repository and a request.

use std::collections::BTreeMap;

use pyrity_corpora::{Hash, short_name};
use rayon::prelude::*;

use super::approval::{Approval, Covered};
use super::footprint::surfaced;
use super::goal::Goal;
use super::language::{PYTHON, RUST};
use super::mode::Mode;
use super::names::{Finder, Named};
use super::request::{Graph, Request, Scope};
use super::risks::{Sites, conflicts};
use super::steps::Schedule;
use super::{
    ChangeMode, Check, CheckName, Fact, FileMap, Plan, PlannedFunction, PlannedModule,
    PlannedProgram, Repository, Status, Target, infrastructure, notes,
};
use crate::overview::{Counted, Overview};
use crate::{Definition, programs};
use pyrity_corpora::program::Launch;

pub fn plan(mut repository: Repository, request: &Request) -> Plan {
    let graph = Graph::new(request.python, repository.relative(request.root));
    let names = project_names(&repository, &graph);
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    add_python(&mut repository, &graph, &names);
    let text = request.settings.goal.as_deref().map(str::trim).filter(|goal| !goal.is_empty());
    let goal = text.map(Goal::parse);
    let mode = Mode::decide(goal.as_ref(), &repository, request);
    let finder = Finder { repository: &repository, graph: &graph };
    let mut named = match (&goal, mode.change) {
        (Some(goal), ChangeMode::Migration) => finder.subjects(goal, &names),
        (Some(goal), ChangeMode::Modify) => finder.footprint(goal),
        _ => Named::default(),
    };
    let scope = scope(&mode, &mut named, &graph, request);
    mark_legacy(&mut repository, &graph, &scope);

    let mut plan = frame(&mode, text, &graph, &scope, request);
    match mode.change {
        ChangeMode::Migration if !scope.is_empty() => {
            schedule(&mut plan, &repository, &graph, &scope, request)
        }
        ChangeMode::Modify => plan.file_map = FileMap::of_change(&repository, &graph, &named),
        _ => {}
    }
    if repository.baseline.available {
        plan.file_map.absent = named.absent;
    }
    let footprint = match mode.change {
        ChangeMode::Greenfield => Ok("There is no existing code to change.".to_owned()),
        _ => surfaced(
            &repository.baseline,
            scope.len() + request.retired.len(),
            &plan.file_map,
            goal.is_some(),
        ),
    };
    plan.checks = vec![
        Check::new(CheckName::LanguageReconciled, mode.reconciled, request),
        Check::new(CheckName::ChangeFootprintSurfaced, footprint, request),
    ];
    plan.covered = Covered::of(&plan, &repository, &graph, request);
    plan.digest = Hash::of_json(&plan.covered);
    plan.approval = Approval::of(&plan, request.decisions);
    plan.approved = plan.approval.approved;
    plan.baseline = repository.baseline;
    notes::write(&mut plan, &graph, &scope, request);
    plan
}

/// What the project may be called in a goal or in the name of an image.
fn project_names(repository: &Repository, graph: &Graph) -> Vec<String> {
    let packages = graph.modules.keys().filter(|name| !name.contains('.'));
    let mut names: Vec<String> = packages.map(|name| (*name).to_owned()).collect();
    let pyproject =
        repository.tree.has("pyproject.toml").then(|| repository.tree.read("pyproject.toml"));
    let pyproject = pyproject.flatten().and_then(|text| text.parse::<toml::Table>().ok());
    let declared = pyproject.as_ref().and_then(|table| table.get("project")?.get("name")?.as_str());
    names.extend(declared.or(repository.home.file_name()).map(str::to_owned));
    names
}

/// Adds to the baseline what only the parsed Python shows.
fn add_python(repository: &mut Repository, graph: &Graph, names: &[&str]) {
    let baseline = &mut repository.baseline;
    if !graph.modules.is_empty() && baseline.languages.iter().all(|known| known != PYTHON) {
        baseline.languages.push(PYTHON.to_owned());
    }
    let is_application =
        |defined: &Definition| matches!(short_name(&defined.name), "application" | "app");
    let mut imports = BTreeMap::new();
    for (name, module) in &graph.modules {
        for import in &module.external {
            let fact = || Fact::new(&import.module, "", &graph.path(name), import.line);
            imports.entry(&import.module).or_insert_with(fact);
        }
        let package = name.strip_suffix(".__main__");
        let is_served = ["wsgi.py", "asgi.py"].contains(&super::tree::split(&module.path).1)
            && module.lines < 40
            && (module.definitions.is_empty() || module.definitions.iter().any(is_application));
        if module.is_script || package.is_some() {
            let command = format!("python -m {}", package.unwrap_or(name));
            baseline.entry_points.push(Fact::new(&command, name, &graph.path(name), 1));
        } else if is_served {
            baseline.entry_points.push(Fact::new(name, name, &graph.path(name), 1));
        }
    }
    baseline.classify(imports.into_values());
    let paths = graph.modules.iter().map(|(name, module)| (*name, &*module.path));
    infrastructure::link(baseline, &paths.collect(), names);
}

fn scope<'a>(
    mode: &Mode,
    named: &mut Named<'a>,
    graph: &Graph<'a>,
    request: &Request,
) -> Scope<'a> {
    if mode.change != ChangeMode::Migration {
        return named.modules.clone();
    }
    let is_whole = named.modules.is_empty() && named.absent.is_empty();
    let is_retired = |name: &String| {
        request.retired.iter().any(|retired| format!(".{retired}.").contains(&format!(".{name}.")))
    };
    named.absent.retain(|name| !is_retired(name));
    let mut scope = graph.configured();
    scope.retain(|name| {
        mode.source.as_deref() == Some(PYTHON) && (is_whole || named.modules.contains(name))
    });
    let mut scope = graph.with_private_imports(scope);
    scope.retain(|name| !named.excepted.contains(name));
    scope
}

fn mark_legacy(repository: &mut Repository, graph: &Graph, scope: &Scope) {
    let dependents = graph.dependents(scope);
    let reaches = |module: &String| scope.contains(&**module) || dependents.contains_key(&**module);
    for resource in &mut repository.baseline.infrastructure {
        let may_run_any =
            resource.runs.is_some() && resource.modules.is_empty() && !scope.is_empty();
        resource.runs_legacy = may_run_any || resource.modules.iter().any(reaches);
    }
}

/// The plan before its steps, checks and notes.
fn frame(mode: &Mode, goal: Option<&str>, graph: &Graph, scope: &Scope, request: &Request) -> Plan {
    Plan {
        format: Plan::FORMAT,
        digest: Hash([0; 32]),
        change_mode: mode.change,
        approved: false,
        approval: Approval::default(),
        status: Status::Done,
        goal: goal.map(str::to_owned),
        source_language: mode.source.clone(),
        target_language: mode.target.clone(),
        checks: Vec::new(),
        baseline: Default::default(),
        source_root: graph.root.clone(),
        target: None,
        layout: request.decisions.layout(),
        modules: modules(graph, scope, request.python),
        programs: request
            .programs
            .iter()
            .map(|(name, launch)| program(name, launch, request))
            .collect(),
        problems: request.python.problems.clone(),
        phases: Vec::new(),
        file_map: FileMap::default(),
        risks: Vec::new(),
        conflicts: Vec::new(),
        assumptions: Vec::new(),
        open_questions: Vec::new(),
        success_criteria: Vec::new(),
        parity_threshold: request.threshold,
        covered: Covered::default(),
    }
}

fn program(name: &str, launch: &Launch, request: &Request) -> PlannedProgram {
    let modules = &request.python.modules;
    let start = programs::module_of(launch, modules);
    let served = start.filter(|_| matches!(launch, Launch::Application(..)));
    PlannedProgram {
        name: name.into(),
        python: launch.to_string(),
        module: start.map(|module| module.name.clone()),
        routes: served
            .map(|start| programs::written_routes(request.root, start, modules))
            .unwrap_or_default(),
    }
}

fn modules(graph: &Graph, scope: &Scope, python: &Overview) -> Vec<PlannedModule> {
    let function =
        |defined: &Counted| PlannedFunction { name: defined.name.clone(), vectors: defined.calls };
    let planned = python.modules.par_iter().map(|module| PlannedModule {
        name: module.name.clone(),
        path: module.path.clone(),
        in_scope: scope.contains(&*module.name),
        imports: graph.imports(&module.name).into_iter().map(str::to_owned).collect(),
        functions: python.functions_of(&module.name).iter().map(function).collect(),
    });
    planned.collect()
}

fn schedule<'a>(
    plan: &mut Plan,
    repository: &Repository,
    graph: &Graph<'a>,
    scope: &Scope<'a>,
    request: &Request<'a>,
) {
    let mut sites = Sites::in_code(graph, scope, request.python);
    sites.add_callers(&repository.baseline, graph, scope);
    plan.risks = sites.into_risks();
    let language = plan.target_language.as_deref().unwrap_or(RUST);
    let target = Target::choose(scope, language, request);
    let schedule = Schedule {
        repository,
        request,
        graph,
        target: &target,
        mappings: &target.map(scope, graph, language, &request.renames),
        risks: &plan.risks,
        is_rust: language == RUST,
    };
    plan.phases = schedule.phases();
    plan.conflicts = conflicts(&plan.phases, &plan.risks, graph, &plan.modules);
    let fate = plan.layout.unwrap_or_default().python;
    plan.file_map = FileMap::of_migration(repository, graph, scope, &plan.phases, fate);
    plan.target = Some(target);
}
