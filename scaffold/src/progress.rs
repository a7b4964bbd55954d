//! How far each step of a plan has come, judged by its checklist.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::fs;

use camino::Utf8Path;
use pyrity_corpora::program::Program;
use pyrity_corpora::store::Index;
use pyrity_planner::migration::page::{count, visible};
use pyrity_planner::migration::{Approval, ItemKind, Plan, PlannedModule, STUB, Step};
use pyrity_verdict::{Counts, grouped};
use serde::Serialize;

use crate::{History, Judged, Run};

#[derive(Debug, Serialize)]
pub struct Progress {
    pub approval: Approval,
    pub steps: Vec<StepProgress>,
    /// The steps that are not done and wait for nothing.
    pub next: Vec<String>,
    pub runs: Vec<Run>,
}

#[derive(Debug, Serialize)]
pub struct StepProgress {
    pub id: String,
    pub phase: usize,
    pub state: State,
    pub detail: String,
    pub checklist: Vec<Tick>,
}

#[derive(Debug, Serialize)]
pub struct Tick {
    pub text: String,
    pub done: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Done,
    /// Every step that it depends on is done.
    Ready,
    Waiting,
}

impl Progress {
    /// `home` is the folder to which the plan's paths are relative.
    pub fn new(plan: &Plan, home: &Utf8Path, corpus: Option<&Index>, history: &History) -> Self {
        let facts = Facts { plan, home, corpus, history };
        let is_ported = |step: &Step| step.checklist.iter().any(|it| it.kind == ItemKind::Verified);
        let all = || plan.phases.iter().flat_map(|phase| &phase.steps);
        let is_port_complete = all().all(|step| !is_ported(step) || facts.is_done(step));
        let mut done = BTreeSet::new();
        let mut steps = Vec::new();
        for phase in &plan.phases {
            for step in &phase.steps {
                let is_done = facts.is_done(step);
                let is_gate = step.checklist.iter().any(|item| item.kind == ItemKind::GatePassed);
                let can_start = match is_gate {
                    true => is_port_complete,
                    false => step.depends_on.iter().all(|id| done.contains(id)),
                };
                let state = match (is_done, can_start) {
                    (true, _) => State::Done,
                    (_, true) => State::Ready,
                    _ => State::Waiting,
                };
                // A module without functions may only pass on those of others, which must be there.
                done.extend((is_done && (can_start || is_ported(step))).then_some(&step.id));
                let ticks = step.checklist.iter().map(|item| Tick {
                    text: item.text.clone(),
                    done: facts.holds(item.kind, step),
                });
                steps.push(StepProgress {
                    id: step.id.clone(),
                    phase: phase.index,
                    state,
                    detail: facts.detail(step),
                    checklist: ticks.collect(),
                });
            }
        }
        let ready = steps.iter().filter(|step| step.state == State::Ready);
        Self {
            approval: plan.approval.clone(),
            next: ready.map(|step| step.id.clone()).collect(),
            runs: history.runs.clone(),
            steps,
        }
    }
}

pub(crate) struct Facts<'a> {
    pub plan: &'a Plan,
    pub home: &'a Utf8Path,
    pub corpus: Option<&'a Index>,
    pub history: &'a History,
}

impl Facts<'_> {
    /// A module that passes by a waiver, or in a file of another name, is done all the same. Once
    /// the gate has passed, no file is missed that the port does without.
    pub fn is_done(&self, step: &Step) -> bool {
        let kinds = || step.checklist.iter().map(|item| item.kind);
        kinds().all(|kind| self.holds(kind, step))
            || kinds().any(|kind| kind == ItemKind::Verified && self.holds(kind, step))
            || self.holds(ItemKind::GatePassed, step)
    }

    fn holds(&self, kind: ItemKind, step: &Step) -> bool {
        let judged_so = |test: fn(&Judged) -> bool| {
            let mut modules = self.with_functions(step);
            modules.all(|name| {
                self.history
                    .modules
                    .get(name)
                    .is_some_and(|judged| test(judged) && judged.is_current(self.home))
            })
        };
        match kind {
            ItemKind::Captured => self.corpus.is_some() && self.uncaptured() == 0,
            ItemKind::FilesExist => self.missing(step) == 0,
            ItemKind::NoStubs => self.missing(step) == 0 && self.stubs(step) == 0,
            ItemKind::Bound => judged_so(|judged| judged.bound),
            ItemKind::Verified => judged_so(|judged| judged.passed),
            ItemKind::GatePassed => {
                self.history.passed
                    && self.history.modules.values().all(|judged| judged.is_current(self.home))
            }
        }
    }

    pub fn detail(&self, step: &Step) -> String {
        let judged: Vec<&Judged> =
            self.with_functions(step).filter_map(|name| self.history.modules.get(name)).collect();
        let counts: Counts = judged.iter().map(|judged| judged.counts).sum();
        let verdict = || {
            let waived = if counts.waived > 0 {
                format!(", {} waived", grouped(counts.waived))
            } else {
                String::new()
            };
            format!(
                "{}: {} of {} vectors match{waived}",
                counts.status(),
                grouped(counts.matched),
                grouped(counts.total)
            )
        };
        let open =
            step.checklist.iter().map(|item| item.kind).find(|kind| !self.holds(*kind, step));
        match open.filter(|_| !self.is_done(step)) {
            None if judged.is_empty() => String::new(),
            None => verdict(),
            Some(ItemKind::Captured) => {
                format!("{} to capture; run `pyrity capture`", count(self.uncaptured(), "module"))
            }
            Some(ItemKind::FilesExist) => {
                format!("{} to create; run `pyrity scaffold`", count(self.missing(step), "file"))
            }
            Some(ItemKind::NoStubs) => format!("{} left", count(self.stubs(step), "stub")),
            Some(ItemKind::GatePassed) => "run `pyrity check`".to_owned(),
            Some(_) if judged.len() < self.with_functions(step).count() => {
                "not verified yet".to_owned()
            }
            Some(_) if judged.iter().any(|judged| !judged.is_current(self.home)) => {
                "edited since it was verified".to_owned()
            }
            Some(_) => verdict(),
        }
    }

    fn with_functions<'s>(&'s self, step: &'s Step) -> impl Iterator<Item = &'s String> {
        let names = step.modules.iter().map(|mapping| &mapping.source_module);
        let programs = self.plan.programs.iter().filter(|it| {
            step.modules.iter().any(|mapping| {
                it.module.as_ref() == Some(&mapping.source_module)
                    && it.name != mapping.source_module
            })
        });
        programs.map(|it| &it.name).chain(names.filter(|name| {
            self.plan.modules.iter().any(|module| module.name == **name && self.is_compared(module))
        }))
    }

    /// Whether a module has vectors of its own, rather than being judged through a program.
    fn is_compared(&self, module: &PlannedModule) -> bool {
        let is_behind = |index: &Index| {
            let mut starts = index.api.programs.keys().map(|name| Program::start(name));
            !index.modules.contains_key(&module.name)
                && starts.any(|start| index.api.files_behind(&start).contains(module.path.as_str()))
        };
        !module.functions.is_empty() && !self.corpus.is_some_and(is_behind)
    }

    /// The modules with functions that the corpus lacks, or holds for an older source.
    fn uncaptured(&self) -> usize {
        let root = self.home.join(&self.plan.source_root);
        let is_captured = |name: &str, path: &str| {
            let entry = self.corpus.and_then(|index| index.modules.get(name));
            let now =
                fs::read(root.join(path)).ok().map(|text| pyrity_corpora::Hash::of_text(&text));
            entry.is_some_and(|entry| {
                entry.capture.files.opened.get(path).is_none_or(|then| Some(*then) == now)
            })
        };
        let wanted =
            self.plan.modules.iter().filter(|module| module.in_scope && self.is_compared(module));
        wanted.filter(|module| !is_captured(&module.name, &module.path)).count()
    }

    fn missing(&self, step: &Step) -> usize {
        step.files.iter().filter(|path| self.text(path).is_none()).count()
    }

    fn stubs(&self, step: &Step) -> usize {
        step.files
            .iter()
            .filter_map(|path| self.text(path))
            .map(|text| text.matches(STUB).count())
            .sum()
    }

    /// The text of a planned file, which may have been written as `name/mod.rs`.
    pub fn text(&self, path: &str) -> Option<String> {
        let path = self.home.join(path);
        let other = path.with_extension("").join("mod.rs");
        fs::read_to_string(path).or_else(|_| fs::read_to_string(other)).ok()
    }
}

impl Display for Progress {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let done = self.steps.iter().filter(|step| step.state == State::Done).count();
        writeln!(
            f,
            "{done} of {} done. {}\n",
            count(self.steps.len(), "step"),
            visible(&self.approval.to_string())
        )?;
        let width = self.steps.iter().map(|step| step.id.chars().count()).max().unwrap_or(0);
        for step in &self.steps {
            let state = format!("{:?}", step.state).to_lowercase();
            let line = format!(
                "{:>2}  {:width$}  {state:7}  {}",
                step.phase,
                visible(&step.id),
                step.detail
            );
            writeln!(f, "{}", line.trim_end())?;
        }
        if !self.next.is_empty() {
            writeln!(f, "\nCan start now: {}", visible(&self.next.join(", ")))?;
        }
        if !self.runs.is_empty() {
            writeln!(f, "\nRuns:")?;
        }
        for Run { number, command, status, counts, passed } in &self.runs {
            let gate = if *passed { "passed" } else { "failed" };
            let (matched, total) = (grouped(counts.matched), grouped(counts.total));
            writeln!(
                f,
                "{number:>2}  {}: {status}, {matched} of {total}; gate {gate}",
                visible(command)
            )?;
        }
        Ok(())
    }
}
