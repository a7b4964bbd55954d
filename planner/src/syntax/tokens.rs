//! Splits Python text into logical lines of tokens, as the interpreter does before it parses.

use super::MAX_NESTING;

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Where it starts, from 1.
    pub line: u32,
    /// How many brackets are open around it. A bracket itself is outside.
    pub depth: u32,
    /// Whether anything lies between it and the token before.
    pub is_apart: bool,
}

#[derive(Debug)]
pub struct LogicalLine<'a> {
    /// In columns.
    pub indent: usize,
    /// Never empty.
    pub tokens: Vec<Token<'a>>,
}

/// Those that end in `=` or could be taken for a shorter one that matters, longest first.
#[rustfmt::skip]
const OPERATORS: &[&str] = &[
    "**=", "//=", ">>=", "<<=", "->", ":=", "==", "!=", "<=", ">=", "+=", "-=", "*=", "/=", "%=", "@=",
    "&=", "|=", "^=",
];
const STRING_PREFIXES: &[&str] = &["", "b", "br", "f", "fr", "r", "rb", "rf", "rt", "t", "tr", "u"];
const TAB: usize = 8;

/// The error is the line of a string or a bracket that does not close, which no Python accepts.
pub fn logical_lines(text: &str) -> Result<Vec<LogicalLine<'_>>, u32> {
    let mut lines = Vec::new();
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let (mut place, mut line, mut depth, mut indent, mut is_apart) = (0, 1, 0u32, 0, false);
    while let Some(&byte) = text.as_bytes().get(place) {
        let rest = &text[place..];
        let blank = match byte {
            b' ' | b'\t' | b'\x0c' | b'\n' => 1,
            b'#' => rest.find('\n').unwrap_or(rest.len()),
            b'\\' if rest.starts_with("\\\n") => 2,
            _ => 0,
        };
        let length = if blank > 0 { blank } else { token_length(rest, 0).ok_or(line)? };
        match byte {
            b' ' if tokens.is_empty() => indent += 1,
            b'\t' if tokens.is_empty() => indent += TAB - indent % TAB,
            b'\x0c' | b'\n' if tokens.is_empty() => indent = 0,
            b'\n' if depth == 0 => {
                let (indent, tokens) = (std::mem::take(&mut indent), std::mem::take(&mut tokens));
                lines.push(LogicalLine { indent, tokens });
            }
            _ if blank > 0 => {}
            _ => {
                depth = depth.checked_sub(u32::from(b")]}".contains(&byte))).ok_or(line)?;
                tokens.push(Token { text: &rest[..length], line, depth, is_apart });
                depth += u32::from(b"([{".contains(&byte));
            }
        }
        is_apart = blank > 0;
        line += rest[..length].matches('\n').count() as u32;
        place += length;
    }
    match tokens.first() {
        Some(first) if depth > 0 => return Err(first.line),
        Some(_) => lines.push(LogicalLine { indent, tokens }),
        None => {}
    }
    Ok(lines)
}

/// Of the name, string or operator at the start. A number may come as several.
fn token_length(text: &str, nesting: u32) -> Option<usize> {
    let is_of_a_name = |char: char| char.is_ascii_alphanumeric() || char == '_' || !char.is_ascii();
    let word = &text[..text.find(|char| !is_of_a_name(char)).unwrap_or(text.len())];
    let is_prefix = || STRING_PREFIXES.iter().any(|prefix| prefix.eq_ignore_ascii_case(word));
    if text[word.len()..].starts_with(['"', '\'']) && is_prefix() {
        return Some(word.len() + string_length(word, &text[word.len()..], nesting)?);
    }
    let operator = OPERATORS.iter().find(|operator| text.starts_with(**operator));
    Some(word.len().max(operator.map_or(1, |operator| operator.len())))
}

/// From the opening quote to the end of the closing one.
fn string_length(prefix: &str, text: &str, nesting: u32) -> Option<usize> {
    let quote = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quote| text.starts_with(quote))?;
    let has_fields = prefix.contains(['f', 'F', 't', 'T']);
    let names_characters = has_fields && !prefix.contains(['r', 'R']);
    let mut place = quote.len();
    loop {
        place += match text.as_bytes().get(place..)? {
            [] => return None,
            rest if rest.starts_with(quote.as_bytes()) => return Some(place + quote.len()),
            [b'\n', ..] if quote.len() == 1 => return None,
            [b'\\', b'N', b'{', ..] if names_characters => text[place..].find('}')? + 1,
            [b'\\', b'{', ..] if has_fields => 1,
            [b'\\', ..] | [b'{', b'{', ..] => 2,
            [b'{', ..] if has_fields => field_length(&text[place..], nesting + 1)?,
            _ => 1,
        };
    }
}

/// Of a replacement field with its braces. Since Python 3.12 it may hold any quote, and comments.
fn field_length(text: &str, nesting: u32) -> Option<usize> {
    if nesting >= MAX_NESTING {
        return None;
    }
    let (mut place, mut depth, mut is_format) = (1, 0u32, false);
    loop {
        place += match *text.as_bytes().get(place)? {
            b'}' if depth == 0 => return Some(place + 1),
            b'{' if is_format => field_length(&text[place..], nesting + 1)?,
            _ if is_format => 1,
            b':' if depth == 0 => {
                is_format = true;
                1
            }
            b'#' => text[place..].find('\n')?,
            byte => {
                depth += u32::from(b"([{".contains(&byte));
                depth = depth.checked_sub(u32::from(b")]}".contains(&byte)))?;
                token_length(&text[place..], nesting)?
            }
        };
    }
}
