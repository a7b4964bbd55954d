//! String and bytes literals: prefixes, escapes, f-strings and implicit concatenation.

use std::iter::Peekable;
use std::str::Chars;

use tree_sitter::Node;

use super::{Expr, Reader, parts};

impl Reader<'_> {
    pub(super) fn string(&self, node: Node<'_>, depth: u32) -> Expr {
        let source = self.source(node);
        let (prefix, quoted) = source.split_at(source.find(['"', '\'']).unwrap_or(0));
        let has = |letter: char| prefix.contains([letter, letter.to_ascii_uppercase()]);
        let style = Style { is_raw: has('r'), is_bytes: has('b') };
        if has('f') {
            return self.format_string(node, style, depth);
        }
        let is_triple = quoted.starts_with("\"\"\"") || quoted.starts_with("'''");
        let quotes = if is_triple { 3 } else { 1 };
        let content = quoted.get(quotes..quoted.len().saturating_sub(quotes));
        let literal = content.filter(|_| !has('t')).and_then(|content| style.literal(content));
        literal.unwrap_or(Expr::Other(Vec::new()))
    }

    fn format_string(&self, node: Node<'_>, style: Style, depth: u32) -> Expr {
        let piece = |part: Node<'_>| match part.kind() {
            "string_content" => {
                let content = self.source(part).replace("{{", "{").replace("}}", "}");
                Some(style.literal(&content).unwrap_or(Expr::Other(Vec::new())))
            }
            "interpolation" => {
                let value = self.field(part, "expression", depth);
                let is_plain = part.child_count() == 3;
                Some(if is_plain { value } else { Expr::Other(vec![value]) })
            }
            _ => None,
        };
        Expr::Format(parts(node).into_iter().filter_map(piece).collect())
    }
}

/// Neighbouring literals as one.
pub(super) fn concatenated(pieces: Vec<Expr>) -> Expr {
    let join = |all: Expr, piece: Expr| match (all, piece) {
        (Expr::Str(all), Expr::Str(piece)) => Expr::Str(all + &piece),
        (Expr::Bytes(mut all), Expr::Bytes(piece)) => {
            all.extend(piece);
            Expr::Bytes(all)
        }
        (Expr::Format(mut all), piece) => {
            all.push(piece);
            Expr::Format(all)
        }
        (all, piece) => Expr::Format(vec![all, piece]),
    };
    pieces.into_iter().reduce(join).unwrap_or(Expr::Other(Vec::new()))
}

#[derive(Clone, Copy)]
struct Style {
    is_raw: bool,
    is_bytes: bool,
}

impl Style {
    fn literal(self, content: &str) -> Option<Expr> {
        if !self.is_bytes && (self.is_raw || !content.contains('\\')) {
            return Some(Expr::Str(content.to_owned()));
        }
        let mut points = Vec::with_capacity(content.len());
        let mut rest = content.chars().peekable();
        while let Some(char) = rest.next() {
            match char {
                '\\' if !self.is_raw => points.extend(self.escape(&mut rest)?),
                _ if self.is_bytes && !char.is_ascii() => return None,
                _ => points.push(u32::from(char)),
            }
        }
        if self.is_bytes {
            return Some(Expr::Bytes(points.into_iter().map(|point| point as u8).collect()));
        }
        let text: Option<String> = points.iter().copied().map(char::from_u32).collect();
        Some(text.map_or(Expr::Surrogates(points), Expr::Str))
    }

    /// Reads what follows a backslash. A continued line gives no code point.
    fn escape(self, rest: &mut Peekable<Chars<'_>>) -> Option<Option<u32>> {
        if rest.peek()?.is_digit(8) {
            let digits = std::iter::from_fn(|| rest.next_if(|char| char.is_digit(8))?.to_digit(8));
            return Some(Some(digits.take(3).fold(0, |point, digit| point * 8 + digit)));
        }
        let known = if self.is_bytes { "\n\\'\"abfnrtvx" } else { "\n\\'\"abfnrtvxuUN" };
        let point = match rest.next_if(|&char| known.contains(char)) {
            None => u32::from('\\'),
            Some('\n') => return Some(None),
            Some('a') => 7,
            Some('b') => 8,
            Some('t') => 9,
            Some('n') => 10,
            Some('v') => 11,
            Some('f') => 12,
            Some('r') => 13,
            Some('x') => hex(rest, 2)?,
            Some('u') => hex(rest, 4)?,
            Some('U') => hex(rest, 8).filter(|&point| point <= u32::from(char::MAX))?,
            Some('N') => return None,
            Some(char) => u32::from(char),
        };
        Some(Some(point))
    }
}

fn hex(rest: &mut Peekable<Chars<'_>>, digits: usize) -> Option<u32> {
    (0..digits).try_fold(0, |point, _| Some(point * 16 + rest.next()?.to_digit(16)?))
}
