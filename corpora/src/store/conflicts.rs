//! The marks that git leaves in a file: conflict markers and git-lfs pointers.

use camino::Utf8Path;

use super::Error;

const MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

pub(super) fn is_marker(line: &str) -> bool {
    MARKERS.iter().any(|marker| line.starts_with(marker))
}

pub(super) fn refuse_pointer(text: &str, path: &Utf8Path) -> Result<(), Error> {
    if text.starts_with("version https://git-lfs") {
        return Err(Error::LfsPointer { path: path.into() });
    }
    Ok(())
}

/// Refuses a text that git put in place of the file.
pub(super) fn refuse(text: &str, path: &Utf8Path) -> Result<(), Error> {
    refuse_pointer(text, path)?;
    if text.lines().any(is_marker) {
        return Err(Error::Conflict { path: path.into() });
    }
    Ok(())
}

/// The text as it would be with every conflict settled for the first side, and for the second.
pub(super) fn sides(text: &str) -> [String; 2] {
    let mut sides = [String::new(), String::new()];
    let mut takers = 0..2;
    for line in text.split_inclusive('\n') {
        match MARKERS.iter().position(|marker| line.starts_with(marker)) {
            Some(marker) => takers = [0..1, 0..0, 1..2, 0..2][marker].clone(),
            None => sides[takers.clone()].iter_mut().for_each(|side| side.push_str(line)),
        }
    }
    sides
}
