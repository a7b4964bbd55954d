//! Why a source could not be inspected, or an input not read.

use camino::Utf8PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {path}: {source}; check the path and its permissions")]
    Unreadable { path: Utf8PathBuf, source: std::io::Error },
    #[error(
        "{path} holds no Python source (tests, docs and virtual environments do not count); \
         give a repository, a folder on sys.path, a package or a .py file"
    )]
    NoPython { path: Utf8PathBuf },
    #[error("`{key}` has the pattern {pattern:?}, which is not a valid glob: {cause}")]
    BadGlob { key: &'static str, pattern: String, cause: String },
    #[error("`{key}` names {name:?}, which matches nothing; {}", advice(.nearest))]
    NoMatch { key: String, name: String, nearest: Option<String> },
    #[error("cannot read {text:?} as {role}: {cause}")]
    BadInput {
        text: String,
        /// Such as `an input of billing.fees.total`.
        role: String,
        cause: String,
    },
}

fn advice(nearest: &Option<String>) -> String {
    match nearest {
        Some(name) => format!("did you mean {name:?}?"),
        None => "correct or remove it".to_owned(),
    }
}

/// The known name that `name` is most like.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let distance = |other: &str| {
        let omits_a_part = other.ends_with(&format!(".{name}"));
        let edits = strsim::damerau_levenshtein(name, other);
        let short = pyrity_corpora::short_name;
        (!omits_a_part, edits + 2 * strsim::damerau_levenshtein(short(name), short(other)))
    };
    let best = known.into_iter().min_by_key(|&other| (distance(other), other));
    best.map(str::to_owned)
}
