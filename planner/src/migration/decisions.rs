//! `parity/decisions.jsonl`: what people decided, one line each, only ever appended to.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::Hash;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::tree::{numbered, read_plain};
use super::{Approval, CheckName, Covered, Settings};

const FILE: &str = "parity/decisions.jsonl";

#[derive(Debug, thiserror::Error)]
pub enum DecisionsError {
    #[error(
        "{FILE}:{line} is not a decision ({cause}); restore the file from git, and after a merge keep the lines of both sides"
    )]
    Damaged { line: u32, cause: String },
    #[error("cannot write {path}: {cause}; check its permissions and the free space")]
    Write { path: Utf8PathBuf, cause: io::Error },
    #[error(
        "{path} is a link, through which pyrity neither reads nor writes decisions; make it a plain file or folder"
    )]
    Link { path: Utf8PathBuf },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "decision", rename_all = "snake_case")]
pub(super) enum Decision {
    Approve(Box<Approved>),
    Layout(Layout),
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Approved {
    pub version: u32,
    pub by: String,
    pub digest: Hash,
    pub baseline_commit: Option<String>,
    pub goal: Option<String>,
    pub waived: BTreeMap<CheckName, String>,
    /// What the digest was made from, so that a later plan can say what moved.
    pub covers: Covered,
    /// What the config asked of the port then. The planner keeps it for its caller, and does not read it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demands: Option<serde_json::Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Layout {
    pub place: Place,
    pub python: Fate,
}

/// Where the port lives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Place {
    #[default]
    Beside,
    NewRepository,
}

/// What becomes of the Python.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fate {
    #[default]
    Coexist,
    Replace,
}

#[derive(Debug, Clone, Default)]
pub struct Decisions {
    pub(super) home: Utf8PathBuf,
    all: Vec<Decision>,
}

impl Decisions {
    pub fn read(home: &Utf8Path) -> Result<Self, DecisionsError> {
        let text = read_plain(home, FILE).unwrap_or_default();
        let lines = numbered(&text).filter(|(_, text)| !text.trim().is_empty());
        let all = lines.map(|(line, text)| {
            let cause = |error: serde_json::Error| error.to_string();
            serde_json::from_str(text)
                .map_err(|error| DecisionsError::Damaged { line, cause: cause(error) })
        });
        Ok(Self { home: home.to_owned(), all: all.collect::<Result<_, _>>()? })
    }

    pub fn has_approval(&self) -> bool {
        self.approvals().next().is_some()
    }

    /// What [`super::approve`] was given for the approval that a plan names.
    pub fn demands(&self, approval: &Approval) -> Option<&serde_json::Value> {
        let is_it = |it: &&Approved| {
            (Some(it.version), Some(it.digest)) == (approval.version, approval.digest)
        };
        self.approvals().find(is_it)?.demands.as_ref()
    }

    /// The latest first.
    pub(super) fn approvals(&self) -> impl Iterator<Item = &Approved> {
        self.all.iter().rev().filter_map(|decision| match decision {
            Decision::Approve(approved) => Some(&**approved),
            Decision::Layout(_) => None,
        })
    }

    pub fn layout(&self) -> Option<Layout> {
        self.all.iter().rev().find_map(|decision| match decision {
            Decision::Layout(layout) => Some(*layout),
            Decision::Approve(_) => None,
        })
    }

    /// Where no goal is set, takes that of the latest approval; and for the same goal, its waivers.
    pub fn carry_over(&self, settings: &mut Settings) {
        let Some(latest) = self.approvals().next() else {
            return;
        };
        settings.goal = settings.goal.take().or(latest.goal.clone());
        if settings.goal == latest.goal {
            for (check, reason) in &latest.waived {
                settings.waive.entry(*check).or_insert(reason.clone());
            }
        }
    }

    pub fn record_layout(&mut self, layout: Layout) -> Result<(), DecisionsError> {
        if self.layout() == Some(layout) {
            return Ok(());
        }
        self.append(Decision::Layout(layout))
    }

    pub(super) fn append(&mut self, decision: Decision) -> Result<(), DecisionsError> {
        let is_open = read_plain(&self.home, FILE)
            .is_some_and(|text| !text.is_empty() && !text.ends_with('\n'));
        let json = serde_json::to_string(&decision).expect("a decision has only string keys");
        let line = format!("{}{json}\n", if is_open { "\n" } else { "" });
        self.write(FILE, &line, OpenOptions::new().create(true).append(true))?;
        self.all.push(decision);
        Ok(())
    }

    /// Adds all of `text` to a file of the project, or none of it.
    pub(super) fn write(
        &self,
        file: &str,
        text: &str,
        options: &OpenOptions,
    ) -> Result<(), DecisionsError> {
        let path = self.home.join(file);
        if let Some(link) =
            path.ancestors().take_while(|part| *part != self.home).find(|part| part.is_symlink())
        {
            return Err(DecisionsError::Link { path: link.to_owned() });
        }
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.home))?;
            let mut file = options.open(&path)?;
            let before = file.metadata()?.len();
            let written = file.write_all(text.as_bytes()).and_then(|()| file.sync_all());
            written.or_else(|error| file.set_len(before).and(Err(error)))
        };
        write().map_err(|cause| DecisionsError::Write { path: path.clone(), cause })
    }
}
