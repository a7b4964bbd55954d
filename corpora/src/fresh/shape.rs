//! The shapes that a fresh value can have.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const UUID_LENGTH: usize = 36;
/// The lengths of the random part of a temporary name: Rust's `tempfile` has 6, and Python's 8.
const TEMPORARY: std::ops::RangeInclusive<usize> = 6..=8;
const SHORTEST_HEX: usize = 6;
const SHORTEST_BASE64: usize = 12;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Shape {
    /// With its version.
    Uuid(char),
    Hex {
        length: usize,
        is_upper: bool,
    },
    Base64 {
        length: usize,
    },
    Temporary,
    Duration,
}

impl Display for Shape {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Uuid(version) => write!(f, "a UUID of version {version}"),
            Self::Hex { length, .. } => write!(f, "{length} hex digits"),
            Self::Base64 { length } => write!(f, "{length} characters of base64"),
            Self::Temporary => f.write_str("a temporary name"),
            Self::Duration => f.write_str("a duration"),
        }
    }
}

fn is_hex(byte: u8, is_upper: bool) -> bool {
    byte.is_ascii_hexdigit() && (byte.is_ascii_digit() || byte.is_ascii_uppercase() == is_upper)
}

fn is_in_a_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn uuid_version(text: &[u8]) -> Option<char> {
    let fits = |(place, &byte): (usize, &u8)| {
        if matches!(place, 8 | 13 | 18 | 23) { byte == b'-' } else { is_hex(byte, false) }
    };
    text.get(..UUID_LENGTH)?.iter().enumerate().all(fits).then(|| text[14].into())
}

/// Whether Python's or Rust's `tempfile` would name a file so by default.
pub(crate) fn is_temporary_name(name: &str) -> bool {
    let random =
        name.trim_start_matches('.').strip_prefix("tmp").and_then(|rest| rest.split('.').next());
    random
        .is_some_and(|random| TEMPORARY.contains(&random.len()) && random.bytes().all(is_in_a_name))
}

impl Shape {
    /// A value of this shape that tells its number.
    pub(super) fn sample(self, number: usize) -> String {
        match self {
            Self::Uuid(version) => format!("00000000-0000-{version}000-8000-f{number:011}"),
            Self::Hex { length, is_upper } => {
                format!("{}{number:01$}", if is_upper { 'F' } else { 'f' }, length - 1)
            }
            Self::Base64 { length } => format!("Fresh{number:00$}", length.saturating_sub(5)),
            Self::Temporary => format!("tmpfresh{number:03}"),
            Self::Duration => String::new(),
        }
    }

    /// The lengths of the starts of a text that have this shape, longest first.
    pub(super) fn lengths_at(self, text: &str) -> Vec<usize> {
        let bytes = text.as_bytes();
        let all = |range: Range<usize>, test: &dyn Fn(u8) -> bool| {
            bytes
                .get(range.clone())
                .is_some_and(|part| part.iter().copied().all(test))
                .then_some(range.end)
        };
        match self {
            Self::Uuid(version) => {
                Vec::from_iter((uuid_version(bytes) == Some(version)).then_some(UUID_LENGTH))
            }
            Self::Hex { length, is_upper } => {
                Vec::from_iter(all(0..length, &|byte| is_hex(byte, is_upper)))
            }
            Self::Base64 { length } => {
                Vec::from_iter(all(0..length, &|byte| is_in_a_name(byte) || b"-+/".contains(&byte)))
            }
            Self::Temporary => {
                let start = ["tmp", ".tmp"]
                    .into_iter()
                    .find(|start| text.starts_with(start))
                    .map_or(0, str::len);
                TEMPORARY
                    .rev()
                    .filter_map(|length| all(start..start + length, &is_in_a_name))
                    .collect()
            }
            Self::Duration => Vec::new(),
        }
    }
}

/// The fresh parts of one word, as each capture has it. Nothing if it differs in any other way.
pub(super) fn holes(column: &[&str], is_final: bool) -> Option<Vec<(Range<usize>, Shape)>> {
    let words: Vec<&[u8]> = column.iter().map(|word| word.as_bytes()).collect();
    let (first, length) = (words[0], words[0].len());
    words.iter().all(|word| word.len() == length).then_some(())?;
    let differs = |place: usize| words.iter().any(|word| word[place] != first[place]);
    let (mut holes, mut loose, mut place) = (Vec::new(), Vec::<Range<usize>>::new(), 0);
    while place < length {
        let version = uuid_version(&first[place..])
            .filter(|&it| words.iter().all(|word| uuid_version(&word[place..]) == Some(it)));
        let is_temporary =
            column.iter().all(|word| word.get(place..place + 11).is_some_and(is_temporary_name));
        let known = version
            .map(|version| (UUID_LENGTH, Shape::Uuid(version)))
            .or(is_temporary.then_some((11, Shape::Temporary)));
        if let Some((width, shape)) = known.filter(|(width, _)| (place..place + width).any(differs))
        {
            holes.push((place..place + width, shape));
            place += width;
            continue;
        }
        // A separator that every capture has ends a part.
        match loose.last_mut() {
            _ if !differs(place) => {}
            Some(last) if first[last.end..place].iter().all(u8::is_ascii_alphanumeric) => {
                last.end = place + 1
            }
            _ => loose.push(place..place + 1),
        }
        place += 1;
    }
    let bytes = || {
        loose.iter().flat_map(|range| words.iter().flat_map(|word| &word[range.clone()])).copied()
    };
    let total: usize = loose.iter().map(Range::len).sum();
    let is_upper = bytes().any(|byte| byte.is_ascii_uppercase());
    let is_lower = bytes().any(|byte| byte.is_ascii_lowercase());
    let is_all_hex = bytes().all(|byte| is_hex(byte, is_upper));
    for mut range in loose.clone() {
        let shape = if is_all_hex
            && (!is_final || (total >= SHORTEST_HEX && range.len() >= 4 && (is_upper || is_lower)))
        {
            Shape::Hex { length: range.len(), is_upper }
        } else if !is_upper
            && !is_all_hex
            && range.len() <= 8
            && (!is_final || (range.len() == 8 && bytes().all(is_in_a_name)))
        {
            Shape::Temporary
        } else if !is_final || (range.len() >= SHORTEST_BASE64 && is_upper && is_lower) {
            // The last character holds few bits, so that all captures may agree on it.
            range.end += usize::from(column[0].trim_end_matches('=').len() == range.end + 1);
            Shape::Base64 { length: range.len() }
        } else {
            return None;
        };
        holes.push((range, shape));
    }
    let is_new_each_time = |range: &Range<usize>| {
        range.len() < SHORTEST_HEX
            || BTreeSet::from_iter(words.iter().map(|word| &word[range.clone()])).len()
                == words.len()
    };
    holes.iter().all(|(range, _)| is_new_each_time(range)).then_some(holes)
}
