//! A plan's assumptions, open questions, success criteria and status, each from a fact in it.

use super::language::{PYTHON, RUST};
use super::page::{code, count, some};
use super::request::{Graph, Request, Scope};
use super::{ChangeMode, Level, Plan, Status};

/// A cycle larger than this is more than one person holds in mind.
const LARGE_CYCLE: usize = 5;

pub(super) fn write(plan: &mut Plan, graph: &Graph, scope: &Scope, request: &Request) {
    plan.assumptions = assumptions(plan, request);
    plan.open_questions = missing_context(plan);
    plan.status = status(plan, !plan.open_questions.is_empty());
    let questions = questions(plan, graph, scope);
    plan.open_questions.extend(questions);
    plan.success_criteria = criteria(plan);
}

fn status(plan: &Plan, lacks_context: bool) -> Status {
    let has_concerns = plan.risks.iter().any(|risk| risk.level > Level::Low)
        || plan.file_map.resources.iter().any(|change| change.severe)
        || plan.checks.iter().any(|check| !check.passed);
    match (plan.blockers().next(), lacks_context, has_concerns) {
        (Some(_), ..) => Status::Blocked,
        (_, true, _) => Status::NeedsContext,
        (.., true) => Status::DoneWithConcerns,
        _ => Status::Done,
    }
}

fn assumptions(plan: &Plan, request: &Request) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(target) = &plan.target {
        if plan.goal.is_none() && request.port.is_none() {
            notes.push(
                "No goal was given, so the goal is taken to be a port of the Python to Rust."
                    .into(),
            );
        }
        if plan.layout.is_none() {
            notes.push(format!(
                "The port lives in {}, and the Python stays until you retire it.",
                code(&target.path)
            ));
        }
        notes.push("What the Python does today is the reference, faults included.".into());
    }
    if plan.modules.iter().any(|module| module.in_scope) {
        notes.push(
            "Only `import` statements in this repository count as use. Other callers are unknown."
                .into(),
        );
    }
    if !plan.baseline.not_read.is_empty() {
        let paths = plan.baseline.not_read.iter().map(|fact| &fact.path);
        notes.push(format!("Nothing in scope needs what was not read: {}.", some(paths)));
    }
    notes
}

fn missing_context(plan: &Plan) -> Vec<String> {
    let mut notes = Vec::new();
    if !plan.baseline.available {
        notes.push("Does the repository hold code? It could not be read, so nothing of it is in this plan.".into());
    } else if plan.change_mode == ChangeMode::Greenfield && plan.goal.is_none() {
        notes.push(
            "What is to be built? The repository holds nearly no code, and there is no `--goal`."
                .into(),
        );
    }
    if !plan.file_map.absent.is_empty() {
        notes.push(format!(
            "What does the goal mean by {}? Nothing in the repository has that name.",
            some(&plan.file_map.absent)
        ));
    }
    notes
}

fn questions(plan: &Plan, graph: &Graph, scope: &Scope) -> Vec<String> {
    let mut notes = Vec::new();
    let severe = plan.file_map.resources.iter().filter(|change| change.severe);
    let severe: Vec<_> = severe.map(|change| &change.address).collect();
    if !severe.is_empty() {
        notes.push(format!(
            "Is there a way back for {}? Removal or replacement can lose data or stop a service.",
            some(severe)
        ));
    }
    if plan.change_mode != ChangeMode::Migration {
        return notes;
    }
    let mut outside: Scope = scope.iter().flat_map(|name| graph.imports(name)).collect();
    outside.retain(|name| !scope.contains(name));
    if !outside.is_empty() {
        notes.push(format!(
            "The scope imports {} from outside it. Widen the goal, or copy what it uses?",
            some(outside)
        ));
    }
    for step in plan.steps().filter(|step| step.modules.len() > LARGE_CYCLE) {
        let size = count(step.modules.len(), "module");
        notes.push(format!(
            "Can the import cycle of {size} in {} be broken first? Until then it is one step.",
            code(&step.id)
        ));
    }
    if let Some(risk) = plan.risks.iter().find(|risk| risk.kind == "infrastructure") {
        notes.push(format!(
            "When and how should {} switch to the port?",
            some(risk.sites.iter().map(|site| &site.what))
        ));
    }
    if let Some(source) = plan.source_language.as_ref().filter(|source| *source != PYTHON) {
        notes.push(format!(
            "How will the {source} be ordered and verified? pyrity reads and runs only Python."
        ));
    } else if let Some(target) = plan.target_language.as_ref().filter(|target| *target != RUST) {
        notes.push(format!("Who writes the `[port] command` for the {target} port? pyrity scaffolds and binds only Rust."));
    }
    notes
}

fn criteria(plan: &Plan) -> Vec<String> {
    if plan.change_mode == ChangeMode::Modify && !plan.file_map.modify.is_empty() {
        let tests = plan.baseline.test_command.iter();
        let tests = tests.map(|command| format!("{} passes.", code(&command.name)));
        return ["Only the files in the file map change.".to_owned()]
            .into_iter()
            .chain(tests)
            .collect();
    }
    if plan.phases.is_empty() {
        return Vec::new();
    }
    let in_scope = plan.modules.iter().filter(|module| module.in_scope);
    let functions = count(in_scope.map(|module| module.functions.len()).sum(), "public function");
    vec![
        format!("The port has a counterpart or a waiver for the {functions} in scope."),
        format!(
            "`pyrity check` passes the gate, at a threshold of {:?} in every module.",
            plan.parity_threshold
        ),
        "`pyrity status` shows every step as done.".into(),
    ]
}
