//! What a request takes from an earlier reply: `$1` is the `id` of the first, and `$1.token` another
//! field. `$$1` is the text `$1`.

use std::fmt::{self, Display, Formatter};

use super::Request;
use crate::Value;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Reference {
    /// From 1.
    pub reply: usize,
    /// Keys and indexes, each after a dot; empty for the id.
    pub field: String,
}

impl Display for Reference {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "${}{}", self.reply, self.field)
    }
}

impl Reference {
    /// The one that a text starts with, and the rest.
    fn at(text: &str) -> Option<(Self, &str)> {
        let text = text.strip_prefix('$')?;
        let after = text.trim_start_matches(|char: char| char.is_ascii_digit());
        let is_in_a_key = |char: char| char.is_ascii_alphanumeric() || "_-".contains(char);
        let mut rest = after;
        while let Some(key) = rest.strip_prefix('.').filter(|key| key.starts_with(is_in_a_key)) {
            rest = key.trim_start_matches(is_in_a_key);
        }
        let reply = text[..text.len() - after.len()].parse().ok()?;
        Some((Self { reply, field: after[..after.len() - rest.len()].into() }, rest))
    }

    /// The one that is all of a value.
    pub fn whole(value: &Value) -> Option<Self> {
        let Value::Str(text) = value else { return None };
        Self::at(text).filter(|(_, rest)| rest.is_empty()).map(|(reference, _)| reference)
    }

    /// A text in which nothing reads as one.
    pub fn escape(text: &str) -> String {
        let doubled = |(at, char): (usize, char)| {
            Self::at(&text[at..]).map(|_| '$').into_iter().chain([char])
        };
        text.char_indices().flat_map(doubled).collect()
    }
}

/// The text with what `replace` gives for each reference, and `dollar` for each escaped dollar.
pub fn substitute(
    text: &str,
    dollar: &str,
    mut replace: impl FnMut(Reference) -> String,
) -> String {
    let (mut done, mut rest) = (String::new(), text);
    while let Some(at) = rest.find('$') {
        done += &rest[..at];
        let (new, after) = match (Reference::at(&rest[at..]), Reference::at(&rest[at + 1..])) {
            (Some((reference, after)), _) => (replace(reference), after),
            (_, Some(_)) => (dollar.into(), &rest[at + 2..]),
            _ => ("$".into(), &rest[at + 1..]),
        };
        done += &new;
        rest = after;
    }
    done + rest
}

impl Request {
    pub fn references(&self) -> Vec<Reference> {
        let mut found = Vec::new();
        for text in self.clone().texts_mut().into_iter().filter(|text| text.contains('$')) {
            substitute(text, "", |reference| {
                found.push(reference);
                String::new()
            });
        }
        found
    }

    pub fn renumber(&mut self, new: impl Fn(usize) -> usize) {
        for text in self.texts_mut() {
            *text =
                substitute(text, "$$", |it| Reference { reply: new(it.reply), ..it }.to_string());
        }
    }
}

/// The requests at these places, from 0. Each reference follows the latest copy of what it meant, and
/// one whose request is gone becomes `$0`, which no input may hold.
pub fn rearranged(requests: &[Request], order: &[usize]) -> Vec<Request> {
    let moved = |(place, &old): (usize, &usize)| {
        let mut request = requests[old].clone();
        request.renumber(|reply| {
            order[..place].iter().rposition(|it| it + 1 == reply).map_or(0, |at| at + 1)
        });
        request
    };
    order.iter().enumerate().map(moved).collect()
}
