//! What the runs so far have shown: a short trace, and the latest verdict on each module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::Utf8Path;
use pyrity_corpora::{Hash, Reason};
use pyrity_verdict::{Counts, Finding, ModuleReport, NotRun, Report, Status};
use serde::{Deserialize, Serialize};

const RUNS_KEPT: usize = 10;
const FINDINGS_KEPT: usize = 3;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// The oldest first.
    pub runs: Vec<Run>,
    pub modules: BTreeMap<String, Judged>,
    /// Whether the last run of the whole corpus passed the gate, and no module has changed or
    /// failed in a run since.
    pub passed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub number: u64,
    /// Such as `verify module billing.fees`.
    pub command: String,
    pub status: Status,
    pub counts: Counts,
    pub passed: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Judged {
    pub status: Status,
    pub counts: Counts,
    /// Whether it meets the gate by itself, with no baseline to excuse it.
    pub passed: bool,
    /// Whether each function has a counterpart that compiles, or a waiver.
    pub bound: bool,
    /// The first few of each function, with its name.
    pub findings: Vec<(String, Finding)>,
    pub not_run: Vec<NotRun>,
    /// Its Python file and the files of its counterparts, as they were then.
    files: BTreeMap<String, Option<Hash>>,
}

impl History {
    /// `home` is the folder to which the report's paths are relative.
    pub fn record(&mut self, command: &str, report: &Report, home: &Utf8Path) {
        let part = report.part.as_ref();
        self.runs.push(Run {
            number: self.runs.last().map_or(1, |last| last.number.saturating_add(1)),
            command: part.map_or(command.to_owned(), |part| format!("{command} ({part})")),
            status: report.status,
            counts: report.counts,
            passed: report.gate.passed,
        });
        self.runs.drain(..self.runs.len().saturating_sub(RUNS_KEPT));
        if part.is_some_and(|part| part.shard.is_some()) {
            return;
        }
        if part.is_none() {
            let mut baseline = report.gate.baseline.iter();
            self.passed =
                report.gate.passed && baseline.all(|baseline| baseline.excused.is_empty());
            self.modules.clear();
        }
        for module in &report.modules {
            let judged = Judged::new(module, report, home);
            if part.is_some_and(|part| !part.has_all_of(&module.name)) {
                // Some of its functions can show that a module fails, but never that it passes.
                if module.status == Status::Diverged && !judged.passed {
                    self.passed = false;
                    self.modules.remove(&module.name);
                }
                continue;
            }
            let earlier = self.modules.get(&module.name);
            self.passed &=
                judged.passed && earlier.is_none_or(|earlier| earlier.files == judged.files);
            self.modules.insert(module.name.clone(), judged);
        }
    }
}

impl Judged {
    fn new(module: &ModuleReport, report: &Report, home: &Utf8Path) -> Self {
        let functions = || module.functions.iter();
        let names: BTreeSet<_> =
            functions().map(|function| &function.name).chain([&module.name]).collect();
        let excused = report.gate.baseline.iter().flat_map(|baseline| &baseline.excused);
        let mut failures = report.gate.failures.iter().chain(excused);
        let not_run =
            report.not_run.iter().filter(|entry| entry.module == module.name && !entry.waived);
        let not_run: Vec<NotRun> = not_run.cloned().collect();
        let is_unbound = |entry: &NotRun| {
            matches!(entry.reason, Reason::Unbound | Reason::Signature | Reason::Build)
        };
        let findings = functions().flat_map(|function| {
            let first = function.findings.iter().take(FINDINGS_KEPT);
            first.map(|finding| (function.name.clone(), finding.clone()))
        });
        let ported = functions().filter_map(|function| Some(&function.port_at.as_ref()?.path));
        let paths: BTreeSet<_> = ported.chain([&module.path]).collect();
        Self {
            status: module.status,
            counts: module.counts,
            passed: module.counts.settled().reaches(module.threshold)
                && !failures.any(|failure| names.contains(&failure.name)),
            bound: !not_run.iter().any(is_unbound),
            findings: findings.collect(),
            files: paths.into_iter().map(|path| (path.clone(), hash(home, path))).collect(),
            not_run,
        }
    }

    /// Whether its files are as they were when it was judged.
    pub fn is_current(&self, home: &Utf8Path) -> bool {
        self.files.iter().all(|(path, then)| hash(home, path) == *then)
    }
}

fn hash(home: &Utf8Path, path: &str) -> Option<Hash> {
    Some(Hash::of_text(&fs::read(home.join(path)).ok()?))
}
