//! Why the Python could not be run. What the Python itself does is an outcome, never an error.

use std::io;

use camino::Utf8PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sandbox(#[from] pyrity_sandbox::Error),

    #[error(
        "cannot use the Python `{name}`: {cause}; name a CPython 3.9 or later as `python` under [source]"
    )]
    Interpreter { name: String, cause: String },

    #[error("cannot {action} {path}: {cause}")]
    File { action: &'static str, path: Utf8PathBuf, cause: io::Error },

    /// A `requires`, `observe` or `when` that does not parse.
    #[error("{0}; correct it in the config")]
    Expression(String),

    #[error("`{0}` is not a function of the legacy's API")]
    UnknownFunction(String),

    #[error("the Python worker failed: {0}\n`pyrity doctor` checks the set-up")]
    Worker(String),
}

impl Error {
    pub(crate) fn file(
        action: &'static str,
        path: impl Into<Utf8PathBuf>,
    ) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.into(), cause }
    }
}
