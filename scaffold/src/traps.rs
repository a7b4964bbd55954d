//! The operators and calls in a module on which Python and Rust are known to part ways.

use pyrity_planner::migration::Outline;
use pyrity_verdict::Trap;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Sighting {
    /// The operators and calls, as written.
    pub seen: Vec<String>,
    pub lines: Vec<u32>,
    pub advice: &'static str,
}

/// A name that starts with a dot is a method of anything; one that ends with a dot, all of a module.
fn table() -> [(&'static [&'static str], &'static str); 14] {
    [
        (&["//", "//?", "divmod"], Trap::FloorDivision.advice()),
        (&["%", "%?", "divmod"], Trap::RemainderSign.advice()),
        (&["/?"], Trap::DivisionByZero.advice()),
        (&["round"], Trap::HalfToEven.advice()),
        (&["*", "**", "<<", "pow", "sum", "abs"], Trap::Overflow.advice()),
        (
            &["len", "[:]", ".find", ".rfind", ".ljust", ".rjust", ".center", ".zfill"],
            Trap::BytesForCharacters.advice(),
        ),
        (
            &[".strip", ".lstrip", ".rstrip", ".split", ".splitlines", ".isspace"],
            Trap::Whitespace.advice(),
        ),
        (&["int", "float"], Trap::NumberSyntax.advice()),
        (&["str", "repr", "format", ".format"], Trap::FloatText.advice()),
        (
            &[".lower", ".upper", ".title", ".capitalize", ".casefold"],
            "Python changes the case of every script, and a title case differs from the upper case; use to_lowercase and to_uppercase, not their ASCII forms.",
        ),
        (
            &[".isdigit", ".isdecimal", ".isnumeric", ".isalpha", ".isalnum"],
            "Python's character classes are neither Rust's ASCII ones nor quite its Unicode ones; check non-ASCII digits and marks.",
        ),
        (
            &["sorted", ".sort"],
            "Python's sort is stable, with reverse=True too; use sort_by, and reverse the comparison rather than the result.",
        ),
        (&["max"], "Among equals, Python's max keeps the first and Rust's Iterator::max the last."),
        (
            &["re.", ".fullmatch", ".sub", ".findall"],
            "In Python, $ also matches before a final newline and match() anchors only the start; the regex crate has no look-around or back-references, and writes \\1 as ${1}.",
        ),
    ]
}

pub(crate) fn sightings(outline: &Outline) -> Vec<Sighting> {
    let sighting = |(names, advice): (&[&'static str], &'static str)| {
        let fits = |used: &str, name: &str| {
            used == name
                || (name.starts_with('.') && used.ends_with(name))
                || (name.ends_with('.') && used.starts_with(name))
        };
        let found = outline.uses.iter().filter_map(|(line, used)| {
            Some((
                *line,
                names.iter().find(|name| fits(used, name))?.trim_matches(['?', '.']).to_owned(),
            ))
        });
        let (mut lines, mut seen): (Vec<_>, Vec<_>) = found.unzip();
        lines.sort_unstable();
        lines.dedup();
        seen.sort();
        seen.dedup();
        (!lines.is_empty()).then_some(Sighting { seen, lines, advice })
    };
    table().into_iter().filter_map(sighting).collect()
}
