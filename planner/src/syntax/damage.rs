//! Says why the parser flagged a file, and whether what it did parse can be trusted.

use tree_sitter::Node;

use super::{Damage, line_of};

pub fn python_2(line: u32, sign: &str) -> Damage {
    Damage::fatal(line, format!("it is Python 2 source ({sign}); convert it to Python 3 first"))
}

pub fn syntax_error(line: u32) -> Damage {
    Damage::fatal(line, "it has a syntax error; `python3 -m py_compile` on the file says more")
}

pub fn too_long() -> Damage {
    Damage::fatal(
        1,
        "it has more than the limit of about a million tokens; move its data to a file that is not Python, split it, or exclude it",
    )
}

pub fn of_errors(text: &str, root: Node<'_>) -> Option<Damage> {
    if !root.has_error() {
        return None;
    }
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<< ")) {
        return Some(Damage::fatal(
            index as u32 + 1,
            "it has an unresolved merge conflict; resolve it",
        ));
    }
    let errors = errors(root);
    let grave = errors
        .iter()
        .find(|(error, is_excused)| !is_excused || may_hide_a_definition(text, *error));
    Some(match grave {
        Some((error, _)) => syntax_error(line_of(*error)),
        None => Damage {
            line: errors.first().map_or(1, |(error, _)| line_of(*error)),
            message: "pyrity's parser does not know the syntax here; the rest of the file was read"
                .to_owned(),
            is_fatal: false,
        },
    })
}

/// The outermost errors in order, each with whether it lies where the grammar lags behind Python.
fn errors(root: Node<'_>) -> Vec<(Node<'_>, bool)> {
    let mut found = Vec::new();
    let mut pending = vec![(root, false)];
    while let Some((node, is_excused)) = pending.pop() {
        let is_excused = is_excused || matches!(node.kind(), "string" | "type_parameter" | "type");
        let flagged: Vec<_> = node.children(&mut node.walk()).filter(Node::has_error).collect();
        if node.is_error() || flagged.is_empty() {
            found.push((node, is_excused));
        } else {
            pending.extend(flagged.into_iter().rev().map(|child| (child, is_excused)));
        }
    }
    found
}

fn may_hide_a_definition(text: &str, error: Node<'_>) -> bool {
    let starts = ["def ", "async def ", "class "];
    let mut lines = text.get(error.byte_range()).unwrap_or_default().lines();
    lines.any(|line| starts.iter().any(|start| line.trim_start().starts_with(start)))
}
