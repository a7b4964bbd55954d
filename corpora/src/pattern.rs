//! A regular expression of the legacy, parsed, from which matching text can be drawn.

use serde::{Deserialize, Serialize};

/// Groups are opened up; look-arounds, back-references and start anchors are left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pattern {
    Text(String),
    Set(CharSet),
    Sequence(Vec<Pattern>),
    Either(Vec<Pattern>),
    Repeat {
        min: u32,
        max: Option<u32>,
        item: Box<Pattern>,
    },
    /// `$`, which also matches before a final newline.
    End,
}

/// One character. `.` is the negated set of a newline.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CharSet {
    pub negated: bool,
    /// Code points, both ends included.
    pub ranges: Vec<(u32, u32)>,
    /// The letters of its escapes, such as `d` for `\d` and `W` for `\W`.
    pub classes: String,
}
