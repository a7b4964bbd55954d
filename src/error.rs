//! The kinds of error, by which a program that reads `--json` can tell what to do next.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorKind {
    /// `pyrity.toml` is missing or wrong.
    Config,
    /// The Python's files cannot be found or read.
    Source,
    /// The corpus is missing, damaged or too new.
    Corpus,
    /// The corpus no longer stands for the source.
    Stale,
    Sandbox,
    /// The interpreter or its worker failed.
    Python,
    /// The port cannot be found, or its build or its worker failed.
    Port,
    /// A report or a key cannot be read or written.
    Report,
    /// A fault of pyrity's own.
    Internal,
    /// Anything else, such as a wrong argument.
    Other,
}

/// A message of the command line's own, with its kind.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct KindedError {
    kind: ErrorKind,
    message: String,
}

impl ErrorKind {
    pub fn error(self, message: impl Into<String>) -> KindedError {
        KindedError { kind: self, message: message.into() }
    }

    /// The kind of any error. That of a library follows from its type.
    pub fn of(error: &anyhow::Error) -> Self {
        let of_cause = |cause: &(dyn std::error::Error + 'static)| {
            use pyrity_differ::Error as Port;
            use pyrity_oracle::Error as Python;
            Some(match (cause.downcast_ref(), cause.downcast_ref()) {
                (Some(Python::Sandbox(_)), _) | (_, Some(Port::Sandbox(_))) => Self::Sandbox,
                (Some(Python::Expression(_)), _) | (_, Some(Port::Setting { .. })) => Self::Config,
                (_, Some(Port::Corpus(_))) => Self::Corpus,
                (Some(_), _) => Self::Python,
                (_, Some(_)) => Self::Port,
                _ if cause.is::<pyrity_sandbox::Error>() => Self::Sandbox,
                _ if cause.is::<pyrity_corpora::store::Error>() => Self::Corpus,
                _ if cause.is::<pyrity_planner::Error>() => Self::Source,
                _ if cause.is::<pyrity_report::Error>() => Self::Report,
                _ => return None,
            })
        };
        let stated = error.downcast_ref::<KindedError>().map(|error| error.kind);
        stated.or_else(|| error.chain().find_map(of_cause)).unwrap_or(Self::Other)
    }
}
