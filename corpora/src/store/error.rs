//! What can be wrong with a store, each with its file and the next step.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use super::FORMAT;

const RESTORE: &str = "Restore it from git, or run `pyrity capture`";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {cause}")]
    Read { path: Utf8PathBuf, cause: io::Error },
    #[error(
        "cannot write {path}: {cause}. The earlier corpus is unharmed; run again when the folder \
         can be written"
    )]
    Write { path: Utf8PathBuf, cause: io::Error },
    #[error("cannot lock {path} against other runs of pyrity: {cause}")]
    Lock { path: Utf8PathBuf, cause: io::Error },
    #[error("{}. {RESTORE}", self.damage())]
    Missing { path: Utf8PathBuf },
    #[error("{}. {RESTORE}", self.damage())]
    Edited { path: Utf8PathBuf },
    #[error("{}. {RESTORE}", self.damage())]
    Damaged { path: Utf8PathBuf, detail: String },
    #[error("{}. Run `pyrity capture`, which mends it and loses no input", self.damage())]
    Conflict { path: Utf8PathBuf },
    #[error("{path} is a git-lfs pointer, not the file itself. Run `git lfs pull`")]
    LfsPointer { path: Utf8PathBuf },
    #[error(
        "{path} has format {format}, and this pyrity reads up to format {FORMAT}. Install a newer \
         version of pyrity, one that reads format {format}"
    )]
    Newer { path: Utf8PathBuf, format: u64 },
    #[error("{path}:{line} is not an input: {detail}. Mend or delete that line")]
    BadInput { path: Utf8PathBuf, line: usize, detail: String },
    #[error("the module name {0:?} cannot be part of a file name. Rename or exclude the module")]
    BadName(String),
    #[error("the vectors of {0} came out of order. This is a fault in pyrity; please report it")]
    Unsorted(String),
}

impl Error {
    /// What is wrong, without the advice to capture again.
    pub fn damage(&self) -> String {
        match self {
            Self::Missing { path } => format!("{path} is missing, though corpus.json lists it"),
            Self::Edited { path } => format!(
                "{path} was edited or cut short: it does not have the hash that corpus.json gives"
            ),
            Self::Damaged { path, detail } => format!("{path} is damaged: {detail}"),
            Self::Conflict { path } => format!("{path} holds a merge conflict"),
            other => other.to_string(),
        }
    }

    /// Whether capturing again mends it. If not, a capture would overwrite evidence that is intact.
    pub fn capture_mends(&self) -> bool {
        matches!(
            self,
            Self::Missing { .. }
                | Self::Edited { .. }
                | Self::Damaged { .. }
                | Self::Conflict { .. }
        )
    }

    pub(super) fn read(path: &Utf8Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::Read { path: path.into(), cause }
    }

    pub(super) fn damaged(path: &Utf8Path, detail: impl ToString) -> Self {
        Self::Damaged { path: path.into(), detail: detail.to_string() }
    }
}
