//! Dotted names and globs on them, as the config has them.

use globset::{Glob, GlobMatcher};

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];

/// A dotted name, or a glob on dotted names in which `*` also crosses dots.
#[derive(Debug)]
pub struct NameGlob {
    text: String,
    glob: Option<GlobMatcher>,
}

impl NameGlob {
    pub fn new(text: &str) -> Result<Self, globset::Error> {
        let glob = text.contains(WILDCARDS).then(|| Glob::new(text));
        Ok(Self {
            text: text.to_owned(),
            glob: glob.transpose()?.map(|glob| glob.compile_matcher()),
        })
    }

    /// A name in which nothing is a wildcard.
    pub fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), glob: None }
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// What stands before its first wildcard.
    pub fn fixed_start(&self) -> &str {
        self.text.split(WILDCARDS).next().unwrap_or_default()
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
    pub fn specificity(&self) -> (bool, usize) {
        let literal = self.text.chars().filter(|char| !WILDCARDS.contains(char));
        (!self.is_glob(), literal.count())
    }
}

/// Whether a text fits a pattern in which `*` stands for any text, and all else for itself.
pub fn matches_wildcards(pattern: &str, text: &str) -> bool {
    let Some((start, more)) = pattern.split_once('*') else { return pattern == text };
    let (middle, end) = more.rsplit_once('*').unwrap_or(("", more));
    let rest = text.strip_prefix(start).and_then(|rest| rest.strip_suffix(end));
    middle.split('*').fold(rest, |rest, part| Some(rest?.split_once(part)?.1)).is_some()
}
