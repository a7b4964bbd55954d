//! The task contract: the plan in the shape that other tools take work in.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::Hash;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Baseline, ChangeMode, Mapping, Plan, Status, Step};

#[derive(Debug, Serialize, JsonSchema)]
pub struct Contract<'a> {
    contract_version: &'static str,
    change_mode: ChangeMode,
    goal: Option<&'a str>,
    status: Status,
    approved: bool,
    provenance: Provenance<'a>,
    environment: Environment<'a>,
    baseline: &'a Baseline,
    subtasks: Vec<Subtask<'a>>,
    tfactory: Verification<'a>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Provenance<'a> {
    base_ref: Option<&'a str>,
    baseline_commit: Option<&'a str>,
    plan_digest: Hash,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Environment<'a> {
    /// The language in which the work is written.
    language: Option<&'a str>,
    source_language: Option<&'a str>,
    target_language: Option<&'a str>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
struct Subtask<'a> {
    id: &'a str,
    description: &'a str,
    phase: usize,
    modules: &'a [Mapping],
    files_to_create: Vec<&'a str>,
    files_to_modify: Vec<&'a str>,
    patterns_from: Vec<&'a str>,
    depends_on: &'a [String],
    /// Keyed as in `ac_to_code_map`.
    acceptance_criteria: BTreeMap<String, &'a str>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Verification<'a> {
    lanes: Vec<&'static str>,
    /// The files that each acceptance criterion is about.
    ac_to_code_map: BTreeMap<String, Vec<&'a str>>,
    /// Only a migration has it.
    equivalence: Option<Equivalence<'a>>,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Equivalence<'a> {
    golden_corpus_ref: &'static str,
    parity_threshold: f64,
    differential_lanes: [&'static str; 2],
    module_map: BTreeMap<&'a str, &'a str>,
}

impl Plan {
    pub fn contract(&self) -> Contract<'_> {
        let subtasks = self.subtasks();
        let criteria = subtasks.iter().flat_map(|task| {
            let files = [&task.files_to_create[..], &task.files_to_modify[..]].concat();
            task.acceptance_criteria.keys().map(move |id| (id.clone(), files.clone()))
        });
        let equivalence = (self.change_mode == ChangeMode::Migration).then(|| Equivalence {
            golden_corpus_ref: "parity/corpus.json",
            parity_threshold: self.parity_threshold,
            differential_lanes: ["verify", "hunt"],
            module_map: self
                .mappings()
                .map(|mapping| (&*mapping.source_module, &*mapping.target_module))
                .collect(),
        });
        Contract {
            contract_version: "2",
            change_mode: self.change_mode,
            goal: self.goal.as_deref(),
            status: self.status,
            approved: self.approved,
            provenance: Provenance {
                base_ref: self.baseline.base_ref.as_deref(),
                baseline_commit: self.baseline.commit.as_deref(),
                plan_digest: self.digest,
            },
            environment: Environment {
                language: self.target_language.as_deref(),
                source_language: self.source_language.as_deref(),
                target_language: self.target_language.as_deref(),
            },
            baseline: &self.baseline,
            tfactory: Verification {
                lanes: ["unit"]
                    .into_iter()
                    .chain(equivalence.as_ref().map(|_| "equivalence"))
                    .collect(),
                ac_to_code_map: criteria.collect(),
                equivalence,
            },
            subtasks,
        }
    }

    /// One for each step. A `modify` plan has no steps, so its footprint is one subtask.
    fn subtasks(&self) -> Vec<Subtask<'_>> {
        if self.change_mode == ChangeMode::Modify && !self.file_map.modify.is_empty() {
            return vec![Subtask {
                id: "change",
                description: self.goal.as_deref().unwrap_or_default(),
                files_to_modify: self.file_map.modify.iter().map(|change| &*change.path).collect(),
                acceptance_criteria: criteria("change", self.success_criteria.iter()),
                ..Subtask::default()
            }];
        }
        let new: BTreeSet<&str> = self.file_map.create.iter().map(String::as_str).collect();
        let steps =
            self.phases.iter().flat_map(|phase| phase.steps.iter().map(|step| (phase.index, step)));
        steps.map(|(phase, step)| subtask(phase, step, &new)).collect()
    }
}

fn subtask<'a>(phase: usize, step: &'a Step, new: &BTreeSet<&str>) -> Subtask<'a> {
    let files = step.files.iter().map(String::as_str);
    let (files_to_create, files_to_modify) = files.partition(|path| new.contains(path));
    Subtask {
        id: &step.id,
        description: &step.title,
        phase,
        modules: &step.modules,
        files_to_create,
        files_to_modify,
        patterns_from: step.patterns_from.iter().map(String::as_str).collect(),
        depends_on: &step.depends_on,
        acceptance_criteria: criteria(&step.id, step.checklist.iter().map(|item| &item.text)),
    }
}

fn criteria<'a>(task: &str, texts: impl Iterator<Item = &'a String>) -> BTreeMap<String, &'a str> {
    let numbered = (1..).zip(texts);
    numbered.map(|(number, text)| (format!("{task}#{number}"), &**text)).collect()
}
