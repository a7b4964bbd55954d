//! Why a job could not be run.

use std::io;
use std::path::PathBuf;

use crate::Check;

/// A failure of the sandbox, never of the code in it.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The backend cannot work on this machine as it is set up.
    #[error("{cause}; {remedy}")]
    Unavailable { cause: String, remedy: String },

    #[error(
        "no usable sandbox, and pyrity runs no code without one\n  Docker: {docker}\n  native: {native}"
    )]
    NoSandbox { docker: Box<Error>, native: Box<Error> },

    /// The daemon vanished, refused or did not answer in time.
    #[error("the Docker daemon at {socket} {cause}; {DAEMON_REMEDY}")]
    Daemon { socket: String, cause: String },

    #[error("cannot start `{program}` in the sandbox: {cause}; `pyrity doctor` checks the set-up")]
    Start { program: String, cause: String },

    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },

    /// The job's end was not seen: see [`Exit::Lost`](crate::Exit::Lost).
    #[error("{0}")]
    Lost(String),
}

const DAEMON_REMEDY: &str = "check it with `docker info`, or pass `--sandbox native`";

impl Error {
    pub(crate) fn file(
        action: &'static str,
        path: impl Into<PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.into(), cause }
    }

    pub(crate) fn start(job: &crate::Job, cause: impl ToString) -> Self {
        Self::Start { program: job.program.to_string(), cause: cause.to_string() }
    }

    pub(crate) fn into_check(self, name: &str) -> Check {
        let (detail, remedy) = match self {
            Self::Unavailable { cause, remedy } => (cause, remedy),
            Self::Daemon { socket, cause } => {
                (format!("the daemon at {socket} {cause}"), DAEMON_REMEDY.into())
            }
            Self::Start { program, cause } => (
                format!("cannot start `{program}`: {cause}"),
                "choose the other backend with `--sandbox`".into(),
            ),
            other => (other.to_string(), "choose the other backend with `--sandbox`".into()),
        };
        Check { name: name.into(), ok: false, detail, remedy: Some(remedy) }
    }
}
