//! What has changed from one run to the next. No verdict depends on it.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::VectorId;
use serde::{Deserialize, Serialize};

use crate::{CallSet, Demands, Finding, FunctionReport, Report, Status};

/// What the latest run to judge each function saw. It holds no value of any call.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Memory {
    /// Absent before the first run.
    demands: Option<Demands>,
    functions: BTreeMap<String, Remembered>,
    /// Whether the latest run counted witnesses that the corpus lacks.
    pub has_unsaved: bool,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Remembered {
    status: Status,
    findings: Vec<KnownFinding>,
    /// How the config has come to ask less, in runs that did not judge this function.
    #[serde(default)]
    loosened: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownFinding {
    pub function: String,
    pub summary: String,
    pub id: VectorId,
    pub calls: CallSet,
    standing: Standing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
enum Standing {
    Open,
    Waived,
    /// Its calls were not compared last time, as when the port does not compile.
    Unsettled,
    /// Kept for one run, so that its id still leads somewhere.
    Mended,
}

#[derive(Debug, Default, PartialEq)]
pub struct Changes {
    /// Findings whose calls all match now.
    pub mended: Vec<KnownFinding>,
    pub new: Vec<KnownFinding>,
    pub still_open: Vec<KnownFinding>,
    pub waived: Vec<KnownFinding>,
    /// Findings that are gone only because some of their calls were not compared.
    pub unsettled: Vec<KnownFinding>,
    /// Functions that are `matched` and were not.
    pub gained: Vec<String>,
    /// Functions that were `matched`, and are now `partial` or `not_run`.
    pub lost: Vec<String>,
    pub loosened: Vec<String>,
}

impl Memory {
    /// Takes in a run. There are no changes for the first, nor for a shard, which sees only some
    /// of each finding.
    pub fn advance(&mut self, report: &Report, demands: Demands) -> Option<Changes> {
        if report.part.as_ref().is_some_and(|part| part.shard.is_some()) {
            return None;
        }
        let earlier = self.demands.replace(demands.clone());
        let loosened = earlier.iter().flat_map(|earlier| demands.loosened_since(earlier));
        let mut changes = Changes { loosened: loosened.collect(), ..Changes::default() };
        self.functions.values_mut().for_each(|it| it.loosened.extend(changes.loosened.clone()));
        for function in report.functions() {
            let (before, mended) = (self.functions.remove(&function.name), changes.mended.len());
            let findings = changes.add(function, before.as_ref());
            // What looks mended may only have been let off.
            let is_better =
                changes.mended.len() > mended || changes.gained.last() == Some(&function.name);
            for line in before.filter(|_| is_better).into_iter().flat_map(|it| it.loosened) {
                changes.loosened.extend((!changes.loosened.contains(&line)).then_some(line));
            }
            let now = Remembered { status: function.status, findings, loosened: Vec::new() };
            self.functions.insert(function.name.clone(), now);
        }
        if report.part.is_none() {
            let judged: BTreeSet<_> = report.functions().map(|function| &function.name).collect();
            let gone = self.functions.extract_if(.., |name, _| !judged.contains(name));
            changes.unsettled.extend(gone.flat_map(|(_, it)| it.findings).filter(is_open));
        }
        self.has_unsaved = report.provenance.has_unsaved;
        earlier.map(|_| changes)
    }

    pub fn findings(&self) -> impl Iterator<Item = &KnownFinding> {
        self.functions.values().flat_map(|function| &function.findings)
    }
}

fn is_open(finding: &KnownFinding) -> bool {
    finding.standing == Standing::Open
}

impl Changes {
    /// Gives the findings to remember. Two are the same if they share a call.
    fn add(&mut self, function: &FunctionReport, before: Option<&Remembered>) -> Vec<KnownFinding> {
        match (before.map(|before| before.status), function.status) {
            (Some(Status::Matched), Status::Partial | Status::NotRun) => {
                self.lost.push(function.name.clone())
            }
            (Some(Status::Matched) | None, _) => {}
            (_, Status::Matched) => self.gained.push(function.name.clone()),
            _ => {}
        }
        let earlier = before.iter().flat_map(|before| &before.findings);
        let earlier: Vec<_> = earlier.filter(|old| old.standing != Standing::Mended).collect();
        let known = |standing| {
            move |finding: &Finding| KnownFinding {
                function: function.name.clone(),
                summary: finding.summary.clone(),
                id: finding.id,
                calls: finding.calls.clone(),
                standing,
            }
        };
        let mut now: Vec<_> = function.findings.iter().map(known(Standing::Open)).collect();
        for finding in &now {
            let is_known = earlier.iter().any(|old| old.calls.overlaps(&finding.calls));
            if is_known { &mut self.still_open } else { &mut self.new }.push(finding.clone());
        }
        let waived = function.waived_findings.iter().map(known(Standing::Waived));
        for old in earlier.into_iter().filter(|old| old.standing != Standing::Waived) {
            let is_in = |findings: &[Finding]| {
                findings.iter().any(|finding| old.calls.overlaps(&finding.calls))
            };
            let ledger = &function.ledger;
            if is_in(&function.findings) {
                continue;
            } else if is_in(&function.waived_findings) {
                self.waived.push(old.clone());
            } else if old.calls.overlaps(&ledger.matched) && !old.calls.overlaps(&ledger.other) {
                self.mended.push(old.clone());
                now.push(KnownFinding { standing: Standing::Mended, ..old.clone() });
            } else {
                self.unsettled.extend(is_open(old).then(|| old.clone()));
                let may_return = old.calls.overlaps(&ledger.other);
                let kept = || KnownFinding { standing: Standing::Unsettled, ..old.clone() };
                now.extend(may_return.then(kept));
            }
        }
        now.extend(waived);
        now
    }
}
