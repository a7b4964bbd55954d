//! Keeps text from the code under test as text, and within bounds.

use std::fmt::Write;

use pyrity_corpora::is_invisible;

/// What CI runners take for a command anywhere in a line of a log.
const LOG_COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

/// Any text as one line that a terminal or a CI log can only show: control characters, escape
/// sequences and invisible characters become escapes, as does the start of a log command.
pub fn plain(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for char in text.chars() {
        let _ = match (char, u32::from(char)) {
            _ if !is_invisible(char) => line.write_char(char),
            ('\n' | '\r' | '\t', _) => write!(line, "{}", char.escape_default()),
            (_, point @ ..=0xff) => write!(line, "\\x{point:02x}"),
            (_, point @ ..=0xffff) => write!(line, "\\u{point:04x}"),
            (_, point) => write!(line, "\\U{point:08x}"),
        };
    }
    for command in LOG_COMMANDS.iter().filter(|_| text.contains("##")) {
        line = line.replace(command, &command.replace('[', "\\x5b"));
    }
    if line.trim_start().starts_with("::") {
        line = line.replacen("::", "\\x3a:", 1);
    }
    line
}

/// [`plain`] for each line of a text that is meant to have several.
pub fn plain_lines(text: &str) -> String {
    text.lines().map(plain).collect::<Vec<_>>().join("\n")
}

/// At most `most` characters, from a little before the one at `focus`, with `…` for what is cut.
pub(crate) fn excerpt(text: &str, focus: usize, most: usize) -> String {
    let length = text.chars().count();
    if length <= most {
        return text.into();
    }
    let start = match focus < most * 3 / 4 {
        true => 0,
        false => focus - most / 3,
    };
    let kept: String = text.chars().skip(start).take(most).collect();
    let mark = |cut: bool| if cut { "…" } else { "" };
    format!("{}{kept}{}", mark(start > 0), mark(start + most < length))
}

/// How many characters two texts start with in common.
pub(crate) fn shared_start(one: &str, other: &str) -> usize {
    let pairs = one.chars().zip(other.chars());
    pairs.take_while(|(one, other)| one == other).count()
}

/// The first `most` names, and how many more there are.
pub(crate) fn some_of(names: &[impl AsRef<str>], most: usize) -> String {
    let shown: Vec<&str> = names.iter().take(most).map(AsRef::as_ref).collect();
    match names.len() - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

/// One line of at most `most` characters.
pub(crate) fn short(text: &str, most: usize) -> String {
    excerpt(&plain(text), 0, most)
}

/// The name that a variant without data has in `report.json`.
pub(crate) fn word(variant: &impl serde::Serialize) -> String {
    let json = serde_json::to_value(variant).unwrap_or_default();
    json.as_str().unwrap_or_default().into()
}

/// A message in pieces, each with whether it stood in backticks and so is code.
pub(crate) fn pieces(message: &str) -> Vec<(bool, &str)> {
    if message.matches('`').count() % 2 == 1 || message.contains("``") {
        return vec![(false, message)];
    }
    [false, true].into_iter().cycle().zip(message.split('`')).collect()
}
