//! Says why a file was not read in full.

use super::Damage;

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

/// No definition was missed, and whether the line is valid shows when the module is imported.
pub fn unread(line: u32) -> Damage {
    let message = "pyrity's parser does not know the syntax here, so the interpreter is left to \
                   judge it; the rest of the file was read";
    Damage { line, message: message.to_owned(), is_fatal: false }
}

pub fn merge_conflict(text: &str) -> Option<Damage> {
    let index = text.lines().position(|line| line.starts_with("<<<<<<< "))?;
    Some(Damage::fatal(index as u32 + 1, "it has an unresolved merge conflict; resolve it"))
}
