//! What a plan's digest covers, whether somebody approved it, and what has moved since.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::OpenOptions;

use pyrity_corpora::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::decisions::{Approved, Decision};
use super::request::{Graph, Request};
use super::{ChangeMode, CheckName, Decisions, DecisionsError, Plan, Repository};

/// Holds nothing that planning again, committing `parity/` or writing the port would change.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Covered {
    mode: Option<ChangeMode>,
    source_language: Option<String>,
    target_language: Option<String>,
    /// By module; in a `modify` plan, by path.
    legacy: BTreeMap<String, Legacy>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Legacy {
    path: String,
    hash: Hash,
    /// The path that the plan writes for it.
    planned: String,
}

impl Covered {
    pub(super) fn of(
        plan: &Plan,
        repository: &Repository,
        graph: &Graph,
        request: &Request,
    ) -> Self {
        let mut legacy = BTreeMap::new();
        for mapping in plan.mappings() {
            let module = graph.modules[&*mapping.source_module];
            let entry = Legacy {
                path: module.path.clone(),
                hash: module.hash,
                planned: mapping.target_path.clone(),
            };
            legacy.insert(module.name.clone(), entry);
        }
        for change in plan.file_map.modify.iter().filter(|_| plan.change_mode == ChangeMode::Modify)
        {
            let text = repository.tree.read(&change.path).unwrap_or_default();
            let entry = Legacy {
                path: change.path.clone(),
                hash: Hash::of(text.as_bytes()),
                planned: change.path.clone(),
            };
            legacy.insert(change.path.clone(), entry);
        }
        // Retiring a ported module is part of the planned work, so it counts as it was approved.
        let latest = request.decisions.approvals().take(1);
        for (name, approved) in latest.flat_map(|approved| &approved.covers.legacy) {
            if request.retired.contains(name) {
                legacy.entry(name.clone()).or_insert(approved.clone());
            }
        }
        Self {
            mode: Some(plan.change_mode),
            source_language: plan.source_language.clone(),
            target_language: plan.target_language.clone(),
            legacy,
        }
    }

    fn changes_since(&self, approved: &Self) -> Vec<String> {
        let facts = |covered: &Self| {
            let mode = covered.mode.map(|mode| mode.to_string());
            [mode, covered.source_language.clone(), covered.target_language.clone()]
                .map(|fact| fact.unwrap_or("none".into()))
        };
        let pairs = facts(approved).into_iter().zip(facts(self));
        let labelled = ["mode", "source language", "target language"].into_iter().zip(pairs);
        let moved = labelled.filter(|(_, (was, is))| was != is);
        let mut changes: Vec<_> = moved
            .map(|(label, (was, is))| format!("the {label} went from {was} to {is}"))
            .collect();
        for (name, is) in &self.legacy {
            changes.extend(match approved.legacy.get(name) {
                None => Some(format!("{} entered the scope", is.path)),
                Some(was) if was.hash != is.hash => Some(format!("{} changed", is.path)),
                Some(was) if was.path != is.path => {
                    Some(format!("{} moved to {}", was.path, is.path))
                }
                Some(was) if was.planned != is.planned => {
                    Some(format!("the planned {} became {}", was.planned, is.planned))
                }
                Some(_) => None,
            });
        }
        let gone = approved.legacy.iter().filter(|(name, _)| !self.legacy.contains_key(*name));
        changes.extend(gone.map(|(_, was)| format!("{} left the scope", was.path)));
        changes
    }
}

/// The approval of a plan or, if it has none, the latest one, which is void.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "PlanApproval")]
pub struct Approval {
    pub approved: bool,
    pub version: Option<u32>,
    pub by: Option<String>,
    /// The digest that was approved.
    pub digest: Option<Hash>,
    /// What has moved since.
    pub changes: Vec<String>,
}

impl Approval {
    pub(super) fn of(plan: &Plan, decisions: &Decisions) -> Self {
        let fitting = decisions.approvals().find(|approved| approved.digest == plan.digest);
        let Some(record) = fitting.or(decisions.approvals().next()) else {
            return Self::default();
        };
        let mut changes = plan.covered.changes_since(&record.covers);
        if fitting.is_none() && changes.is_empty() {
            changes.push("the record's digest is not that of its contents".into());
        }
        changes.extend(plan.blockers().map(|check| format!("the check {} fails", check.name)));
        Self {
            approved: changes.is_empty(),
            version: Some(record.version),
            by: Some(record.by.clone()),
            digest: Some(record.digest),
            changes,
        }
    }

    /// The first few changes, on one line.
    pub fn moved(&self) -> String {
        let (shown, rest) = self.changes.split_at(self.changes.len().min(3));
        let more = (!rest.is_empty()).then(|| format!("and {} more", rest.len()));
        shown.iter().cloned().chain(more).collect::<Vec<_>>().join("; ")
    }

    /// Where the approved plan is saved, relative to the project.
    pub fn path(&self) -> Option<String> {
        self.version.map(plan_file)
    }
}

impl Plan {
    /// Voids its approval for changes that the planner cannot see, if there are any.
    pub fn void_approval(&mut self, changes: impl IntoIterator<Item = String>) {
        self.approval.changes.extend(changes);
        self.approval.approved &= self.approval.changes.is_empty();
        self.approved = self.approval.approved;
    }
}

impl fmt::Display for Approval {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Some(version), Some(by)) = (self.version, &self.by) else {
            return f.write_str("The plan is not approved.");
        };
        if self.approved {
            return write!(f, "Plan v{version} is approved by {by}.");
        }
        write!(f, "The approval of plan v{version} by {by} is void: {}.", self.moved())
    }
}

#[derive(Debug, thiserror::Error)]
pub enum ApproveError {
    #[error(
        "the plan cannot be approved while its check {name} fails. {detail} To accept that, add --waive {name}=REASON"
    )]
    Blocked { name: CheckName, detail: String },
    #[error(transparent)]
    Decisions(#[from] DecisionsError),
}

/// Saves the plan and records who approved it. A plan that is saved already keeps its version.
pub fn approve(
    plan: &mut Plan,
    by: &str,
    demands: serde_json::Value,
    decisions: &mut Decisions,
) -> Result<(), ApproveError> {
    if let Some(check) = plan.blockers().next() {
        return Err(ApproveError::Blocked { name: check.name, detail: check.detail.clone() });
    }
    let latest = decisions.approvals().next();
    let same = latest
        .filter(|latest| plan.approved && latest.digest == plan.digest && latest.goal == plan.goal);
    let demands = Some(demands);
    if same.is_some_and(|same| same.by == by && same.demands == demands) {
        return Ok(());
    }
    let saved = same.map(|same| same.version);
    let mut version = saved.unwrap_or(latest.map_or(1, |latest| latest.version.saturating_add(1)));
    while saved.is_none() && decisions.home.join(plan_file(version)).exists() {
        version += 1;
    }
    plan.approved = true;
    plan.approval = Approval {
        approved: true,
        version: Some(version),
        by: Some(by.to_owned()),
        digest: Some(plan.digest),
        changes: Vec::new(),
    };
    if saved.is_none() {
        decisions.write(
            &plan_file(version),
            &plan.markdown(true),
            OpenOptions::new().write(true).create_new(true),
        )?;
    }
    let waived = plan.checks.iter().filter_map(|check| Some((check.name, check.waived.clone()?)));
    let record = Approved {
        version,
        by: by.to_owned(),
        digest: plan.digest,
        baseline_commit: plan.baseline.commit.clone(),
        goal: plan.goal.clone(),
        waived: waived.collect(),
        covers: plan.covered.clone(),
        demands,
    };
    Ok(decisions.append(Decision::Approve(record.into()))?)
}

fn plan_file(version: u32) -> String {
    format!("parity/plans/PLAN_v{version}.md")
}
