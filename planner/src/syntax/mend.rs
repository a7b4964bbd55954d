//! Rewrites a file that the grammar refuses into one that it accepts, with the same definitions on
//! the same lines.
//!
//! The grammar lags behind Python and has faults of its own, so its refusal proves nothing: the
//! interpreter judges the file when it imports it. Each statement is tried alone. In one that is
//! refused, the parts that are in the way become a name that means nothing.

use std::ops::Range;

use super::parse;
use super::tokens::{LogicalLine, Token, logical_lines};

const UNREAD: &str = "__unread__";
/// Each part of a statement that is tried costs a parse of all of it.
const MOST_PARTS_TRIED: usize = 64;
/// A statement's tokens times the parts of it that are tried.
const MOST_TOKENS_TRIED: usize = 200_000;
/// Deeper lines are written at this column, which bounds the size of the text.
const MAX_INDENT: usize = 400;

/// For each word that starts a block, what must come before and after its line to make a program.
#[rustfmt::skip]
const HEADERS: &[(&str, &str, &str)] = &[
    ("async", "", " pass"), ("class", "", " pass"), ("def", "", " pass"), ("for", "", " pass"),
    ("if", "", " pass"), ("while", "", " pass"), ("with", "", " pass"),
    ("elif", "if _: pass\n", " pass"), ("else", "if _: pass\n", " pass"),
    ("try", "", " pass\nfinally: pass"),
    ("except", "try: pass\n", " pass"), ("finally", "try: pass\n", " pass"),
    ("match", "", "\n case _: pass"), ("case", "match _:\n ", " pass"),
];

pub struct Mended {
    pub text: String,
    /// The first line of which a part was left out.
    pub unread: Option<u32>,
}

/// The error is a line that is no Python under any grammar, or that may hide a definition.
pub fn mend(text: &str) -> Result<Mended, u32> {
    let mut out = Writer::at(1);
    let mut unread = None;
    // The indentation of each block that is open, and whether it is that of a `match`.
    let mut blocks: Vec<(usize, bool)> = Vec::new();
    for LogicalLine { indent, tokens } in logical_lines(text)? {
        while blocks.pop_if(|(column, _)| *column >= indent).is_some() {}
        let is_case = blocks.last().is_some_and(|&(_, is_match)| is_match);
        let (header, body) = tokens.split_at(header_length(&tokens, is_case));
        blocks.extend(header.first().map(|word| (indent, word.text == "match")));
        out.start_line(tokens[0].line, indent);
        let simple = body.split_inclusive(|token| token.text == ";").map(|it| (it, false));
        for (statement, is_header) in [(header, true)].into_iter().chain(simple) {
            let Some(first) = statement.first() else { continue };
            let (tokens, is_whole) = accepted_form(statement, is_header).ok_or(first.line)?;
            unread = unread.or((!is_whole).then_some(first.line));
            out.write(&tokens);
        }
    }
    out.start_line(text.lines().count() as u32 + 1, 0);
    Ok(Mended { text: out.text, unread })
}

/// The number of tokens up to the colon that opens a block, if the line opens one.
fn header_length(tokens: &[Token<'_>], is_case: bool) -> usize {
    let opens_a_block = match tokens[0].text {
        "case" => is_case,
        "match" => tokens.last().is_some_and(|last| last.text == ":"),
        word => HEADERS.iter().any(|(header, ..)| *header == word),
    };
    let colon = || separators(tokens, 0, |text| text == ":").first().map(|place| place + 1);
    opens_a_block.then(colon).flatten().unwrap_or(0)
}

/// The places of some tokens at one depth of brackets, but not among the parameters of a lambda.
fn separators(tokens: &[Token<'_>], depth: u32, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    let (mut places, mut lambdas) = (Vec::new(), 0);
    for (place, token) in tokens.iter().enumerate().filter(|(_, token)| token.depth == depth) {
        match token.text {
            "lambda" => lambdas += 1,
            ":" if lambdas > 0 => lambdas -= 1,
            text if lambdas == 0 && is_wanted(text) => places.push(place),
            _ => {}
        }
    }
    places
}

/// What lies between those tokens, within a range.
fn split(
    tokens: &[Token<'_>],
    range: Range<usize>,
    depth: u32,
    is_separator: impl Fn(&str) -> bool,
) -> Vec<Range<usize>> {
    let places = separators(tokens.get(range.clone()).unwrap_or_default(), depth, is_separator);
    let ends = places.into_iter().map(|place| range.start + place).chain([range.end]);
    let mut start = range.start;
    ends.map(|end| std::mem::replace(&mut start, end + 1)..end).collect()
}

/// How a part of a statement is written, the most faithful way first.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    AsItIs,
    InBrackets,
    Unread,
    /// For type parameters, which say nothing that a call needs.
    Dropped,
}

/// The tokens of a statement that the grammar accepts, and whether they mean all that it does.
fn accepted_form<'a>(tokens: &[Token<'a>], is_header: bool) -> Option<(Vec<Token<'a>>, bool)> {
    // When an import runs makes no difference to what it binds.
    let tokens = match tokens {
        [lazy, next, ..] if lazy.text == "lazy" && matches!(next.text, "import" | "from") => {
            &tokens[1..]
        }
        _ => tokens,
    };
    let (before, after) = match HEADERS.iter().find(|(word, ..)| *word == tokens[0].text) {
        Some(&(_, before, after)) if is_header => (before, after),
        _ if tokens[0].text == "@" => ("", "\ndef _(): pass"),
        _ => ("", ""),
    };
    let is_accepted = |tokens: &[Token<'_>]| {
        let mut alone = Writer::at(tokens[0].line);
        alone.write(tokens);
        let tree = parse(&format!("{before}{}{after}\n", alone.text));
        tree.is_some_and(|tree| !tree.root_node().has_error())
    };
    if is_accepted(tokens) {
        return Some((tokens.to_vec(), true));
    }
    let mut parts = parts(tokens, is_header)?;
    parts.retain(|(range, _)| !range.is_empty());
    if !is_accepted(&in_forms(tokens, &parts)) {
        return None;
    }
    for index in 0..parts.len().min(MOST_PARTS_TRIED).min(MOST_TOKENS_TRIED / tokens.len()) {
        for form in [Form::AsItIs, Form::InBrackets, parts[index].1] {
            parts[index].1 = form;
            if is_accepted(&in_forms(tokens, &parts)) {
                break;
            }
        }
    }
    let is_whole = parts.iter().all(|(_, form)| matches!(form, Form::AsItIs | Form::InBrackets));
    Some((in_forms(tokens, &parts), is_whole))
}

type Part = (Range<usize>, Form);

/// The parts that a statement can do without, in order, each left out. It keeps the names that it binds
/// unless they are in the way themselves.
fn parts(tokens: &[Token<'_>], is_header: bool) -> Option<Vec<Part>> {
    let end = tokens.len() - usize::from(is_header || tokens.last()?.text == ";");
    let start = usize::from(is_header && tokens[0].text == "async");
    let is_name =
        |token: &Token<'_>| token.text.starts_with(|it: char| it.is_alphabetic() || it == '_');
    let ranges = match tokens.get(start..end)?.first()?.text {
        "def" | "class" if is_header => return definition_parts(tokens, start, end),
        "type" if !is_header && tokens.get(1).is_some_and(is_name) => {
            return definition_parts(tokens, start, end);
        }
        "for" if is_header => {
            let targets = split(tokens, start + 1..end, 0, |text| text == "in").remove(0);
            vec![targets.clone(), targets.end + 1..end]
        }
        "import" | "from" => return None,
        // What ends in a colon and is no known header may be a misspelt definition.
        _ if tokens[end - 1].text == ":" => return None,
        word if is_header || matches!(word, "@" | "return" | "del") => {
            split(tokens, start + 1..end, 0, |_| false)
        }
        _ => split(tokens, 0..end, 0, |text| {
            text == ":"
                || (text.ends_with('=') && !matches!(text, "==" | "!=" | "<=" | ">=" | ":="))
        }),
    };
    Some(ranges.into_iter().map(|range| (range, Form::Unread)).collect())
}

/// Of a function, a class or a type alias, whose keyword is at `start`.
fn definition_parts(tokens: &[Token<'_>], start: usize, end: usize) -> Option<Vec<Part>> {
    let closing = |open: usize| (open + 1..end).find(|&place| tokens[place].depth == 0);
    let is_at = |place: usize, text: &str| tokens.get(place).is_some_and(|it| it.text == text);
    let (mut parts, mut place) = (Vec::new(), start + 2);
    if is_at(place, "[") {
        let after = closing(place)? + 1;
        parts.push((std::mem::replace(&mut place, after)..after, Form::Dropped));
    }
    if is_at(place, "(") {
        let close = closing(place)?;
        for item in split(tokens, place + 1..close, 1, |text| text == ",") {
            // A parameter keeps its name, and a keyword of a class too.
            let pieces = split(tokens, item, 1, |text| matches!(text, ":" | "="));
            let kept = usize::from(tokens[start].text == "def" || pieces.len() > 1);
            parts.extend(pieces.into_iter().skip(kept).map(|range| (range, Form::Unread)));
        }
        place = close + 1;
    }
    // After `->` or `=`.
    parts.push((place + 1..end, Form::Unread));
    Some(parts)
}

fn in_forms<'a>(tokens: &[Token<'a>], parts: &[Part]) -> Vec<Token<'a>> {
    let (mut written, mut copied) = (Vec::new(), 0);
    for (range, form) in parts.iter().filter(|(_, form)| *form != Form::AsItIs) {
        written.extend(&tokens[copied..range.start]);
        copied = range.end;
        let (first, last) = (tokens[range.start], tokens[range.end - 1]);
        let inside = match form {
            Form::InBrackets => &tokens[range.clone()],
            Form::Unread => &[Token { text: UNREAD, ..first }][..],
            _ => continue,
        };
        written.push(Token { text: "(", is_apart: true, ..first });
        written.extend(inside.iter().map(|token| Token { depth: token.depth + 1, ..*token }));
        written.push(Token { text: ")", line: last.line + breaks(last.text), ..first });
    }
    written.extend(&tokens[copied..]);
    written
}

fn breaks(text: &str) -> u32 {
    text.matches('\n').count() as u32
}

/// Writes tokens on their own lines, without comments. The grammar believes that indentation matters
/// inside brackets, so every line of a statement is indented like its first.
struct Writer {
    text: String,
    line: u32,
    indent: usize,
    is_at_the_start: bool,
}

impl Writer {
    fn at(line: u32) -> Self {
        Self { text: String::new(), line, indent: 0, is_at_the_start: true }
    }

    fn start_line(&mut self, line: u32, indent: usize) {
        (self.indent, self.is_at_the_start) = (indent.min(MAX_INDENT), true);
        self.text.extend((self.line..line).map(|_| '\n'));
        self.line = line;
        self.text.extend((0..self.indent).map(|_| ' '));
    }

    fn write(&mut self, tokens: &[Token<'_>]) {
        for token in tokens {
            if token.line > self.line && !self.is_at_the_start {
                let is_inside = token.depth > 0 || matches!(token.text, ")" | "]" | "}");
                let line_end = if is_inside { "\n" } else { " \\\n" };
                self.text.extend((self.line..token.line).map(|_| line_end));
                self.text.extend((0..self.indent).map(|_| ' '));
                self.line = token.line;
            } else if token.is_apart && !self.is_at_the_start {
                self.text.push(' ');
            }
            self.text.push_str(token.text);
            self.line += breaks(token.text);
            self.is_at_the_start = false;
        }
    }
}
