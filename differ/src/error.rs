//! Why there is no port to run. A port that does not compile is no error: its bindings say so.

use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{PortError, store};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{0} holds no Cargo.toml; name the folder of the port's crate, or run `pyrity scaffold` to start one"
    )]
    NoCrate(Utf8PathBuf),
    #[error(
        "{folder} is a workspace, not a crate; name the folder of one of its members ({members})"
    )]
    Workspace { folder: Utf8PathBuf, members: String },
    /// A key of the config, and what is wrong with its value.
    #[error("{key}: {cause}")]
    Setting { key: String, cause: String },
    #[error("cannot run `{program}`: {cause}; {remedy}")]
    Tool { program: &'static str, cause: String, remedy: &'static str },
    #[error(
        "pyrity's harness needs Rust 1.{oldest} or later, and the port's toolchain is {found}; update \
         it, or choose another for this run with RUSTUP_TOOLCHAIN=stable"
    )]
    OldToolchain { found: String, oldest: u32 },
    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: Utf8PathBuf, cause: io::Error },
    #[error("the port's worker {0}; `pyrity doctor` checks the sandbox")]
    Worker(String),
    #[error("{0}")]
    Port(PortError),
    #[error(transparent)]
    Sandbox(#[from] pyrity_sandbox::Error),
    #[error(transparent)]
    Corpus(#[from] store::Error),
}

impl Error {
    pub(crate) fn file(
        action: &'static str,
        path: &Utf8Path,
    ) -> impl FnOnce(io::Error) -> Self + use<> {
        let path = path.to_owned();
        move |cause| Self::File { action, path, cause }
    }

    pub(crate) fn setting(key: impl Into<String>, cause: impl Into<String>) -> Self {
        Self::Setting { key: key.into(), cause: cause.into() }
    }
}
