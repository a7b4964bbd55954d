//! The nearest known name to one in the config that matches nothing.

use pyrity_corpora::short_name;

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
