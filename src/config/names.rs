//! Names and globs in the config, and the nearest known name to one that matches nothing.

use globset::{Glob, GlobMatcher};
use pyrity_corpora::short_name;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A dotted name, or a glob on dotted names in which `*` also crosses dots.
#[derive(Debug)]
pub struct Pattern {
    text: String,
    glob: Option<GlobMatcher>,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let glob = text.contains(WILDCARDS).then(|| Glob::new(text));
        Ok(Self {
            text: text.to_owned(),
            glob: glob.transpose()?.map(|glob| glob.compile_matcher()),
        })
    }

    pub fn is_glob(&self) -> bool {
        self.glob.is_some()
    }

    pub fn matches(&self, name: &str) -> bool {
        match &self.glob {
            Some(glob) => glob.is_match(name),
            None => self.text == name,
        }
    }

    /// Whether it matches the name, or that of a package, module or class around it.
    pub fn covers(&self, name: &str) -> bool {
        let mut outer = name.match_indices('.').map(|(dot, _)| &name[..dot]);
        self.matches(name) || outer.any(|outer| self.matches(outer))
    }

    /// Orders patterns from the loosest glob to an exact name.
    pub(super) fn specificity(&self) -> (bool, usize) {
        let literal = self.text.chars().filter(|char| !WILDCARDS.contains(char));
        (!self.is_glob(), literal.count())
    }
}

pub(super) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |other: &str| {
        let edits = strsim::damerau_levenshtein;
        let only_longer = other.ends_with(&format!(".{name}")) || other.starts_with(name);
        let edits = edits(name, other) + 2 * edits(short_name(name), short_name(other));
        (!only_longer, edits)
    };
    known.into_iter().min_by_key(|&other| (distance(other), other))
}

/// Says that `name` is no `what`, and what may have been meant.
pub fn no_match<'a>(name: &str, what: &str, known: impl IntoIterator<Item = &'a String>) -> String {
    match nearest(name, known.into_iter().map(String::as_str)) {
        Some(nearest) => format!("`{name}` matches no {what}; did you mean `{nearest}`?"),
        None => format!("`{name}` matches no {what}; correct or remove it"),
    }
}
