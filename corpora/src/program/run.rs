//! One run of a program, as a call and as a shell writes it.

use std::fmt::{self, Display, Formatter, Write};
use std::iter::Peekable;
use std::str::Chars;

use num_bigint::BigInt;

use crate::{Call, Fields, Value, is_invisible};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Run {
    /// Without the program's name.
    pub words: Vec<String>,
    /// The file that is its stdin, in place of the world's.
    pub stdin: Option<String>,
}

/// Why a text is not a list of runs.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RunError {
    #[error("a quote is never closed")]
    Unclosed,
    #[error("`<` must be followed by the name of a file")]
    NoFile,
    #[error("a run has no `{0}`, only `<` and `;`; quote it if it is part of a word")]
    Operator(char),
    #[error("a word cannot hold a NUL")]
    Nul,
}

impl Run {
    pub fn new(words: Vec<String>) -> Self {
        Self { words, stdin: None }
    }

    /// `None` for the call that starts a program.
    pub fn of(call: &Call) -> Option<Self> {
        let text = |value: &Value| match value {
            Value::Str(text) => text.clone(),
            other => other.to_string(),
        };
        Some(Self {
            words: call.args.get("words")?.children().into_iter().map(text).collect(),
            stdin: call.args.get("stdin").map(text),
        })
    }

    /// A word that is a plain number is stored as one, so that it is bounded, varied and shrunk as one.
    pub(super) fn arguments(&self) -> Fields {
        let value = |word: &String| {
            let number =
                word.parse::<BigInt>().ok().filter(|it| word.len() < 40 && it.to_string() == *word);
            number.map_or_else(|| Value::str(word), Value::Int)
        };
        let words = ("words".to_owned(), Value::List(self.words.iter().map(value).collect()));
        [words]
            .into_iter()
            .chain(self.stdin.iter().map(|it| ("stdin".into(), Value::str(it))))
            .collect()
    }

    /// Reads runs that `;` separates: shell words, of which nothing is expanded, and `< FILE`.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, RunError> {
        let (mut chars, mut runs) = (text.chars().peekable(), vec![Self::default()]);
        let mut is_redirected = false;
        loop {
            while chars.next_if(|char| char.is_ascii_whitespace()).is_some() {}
            let run = runs.last_mut().expect("there is one from the start");
            match chars.peek() {
                None | Some(';' | '<') if is_redirected => return Err(RunError::NoFile),
                None => break,
                Some(';') => runs.extend(chars.next().map(|_| Self::default())),
                Some('<') => is_redirected = chars.next().is_some(),
                Some(&operator @ ('|' | '&' | '>')) => return Err(RunError::Operator(operator)),
                Some(_) if std::mem::take(&mut is_redirected) => {
                    run.stdin = Some(word(&mut chars)?)
                }
                Some(_) => run.words.push(word(&mut chars)?),
            }
        }
        let ends_with_a_semicolon = runs.len() > 1;
        runs.pop_if(|last| ends_with_a_semicolon && *last == Self::default());
        Ok(runs)
    }
}

fn word(chars: &mut Peekable<Chars>) -> Result<String, RunError> {
    let mut word = String::new();
    while let Some(char) =
        chars.next_if(|char| !char.is_ascii_whitespace() && !";<|&>".contains(*char))
    {
        let has_escapes = char == '$' && chars.next_if_eq(&'\'').is_some();
        let quote = match char {
            _ if has_escapes => '\'',
            '\'' | '"' => char,
            '\\' => {
                word.extend(chars.next().filter(|char| *char != '\n'));
                continue;
            }
            _ => {
                word.push(char);
                continue;
            }
        };
        let mut bytes = Vec::new();
        loop {
            match chars.next().ok_or(RunError::Unclosed)? {
                char if char == quote => break,
                '\\' if has_escapes => bytes.push(escape(chars).ok_or(RunError::Unclosed)?),
                '\\' if quote == '"' => bytes
                    .push(chars.next_if(|it| "\"\\$`".contains(*it)).map_or(b'\\', |it| it as u8)),
                char => bytes.extend(char.to_string().bytes()),
            }
        }
        word.push_str(&String::from_utf8_lossy(&bytes));
    }
    if word.contains('\0') { Err(RunError::Nul) } else { Ok(word) }
}

/// The byte that follows a backslash in `$'…'`.
fn escape(chars: &mut Peekable<Chars>) -> Option<u8> {
    Some(match chars.next()? {
        'n' => b'\n',
        'r' => b'\r',
        't' => b'\t',
        'x' => u8::from_str_radix(&chars.take(2).collect::<String>(), 16).ok()?,
        other => other as u8,
    })
}

/// One word for bash, on one line, in which all is visible.
pub fn quote(word: &[u8]) -> String {
    let is_bare = |char: char| char.is_ascii_alphanumeric() || "_-+=.,/:@%".contains(char);
    match str::from_utf8(word) {
        Ok(text) if !text.is_empty() && text.chars().all(is_bare) => return text.into(),
        Ok(text) if !text.contains(|char| char == '\'' || is_invisible(char)) => {
            return format!("'{text}'");
        }
        _ => {}
    }
    let mut quoted = String::from("$'");
    let in_hex = |bytes: &[u8], quoted: &mut String| {
        bytes.iter().for_each(|byte| _ = write!(quoted, "\\x{byte:02x}"));
    };
    for chunk in word.utf8_chunks() {
        for char in chunk.valid().chars() {
            match char {
                '\n' | '\r' | '\t' | '\\' | '\'' => quoted.extend(char.escape_default()),
                _ if is_invisible(char) => in_hex(char.to_string().as_bytes(), &mut quoted),
                _ => quoted.push(char),
            }
        }
        in_hex(chunk.invalid(), &mut quoted);
    }
    quoted + "'"
}

/// What follows the program's name, with a space before each word.
impl Display for Run {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.words.iter().try_for_each(|word| write!(f, " {}", quote(word.as_bytes())))?;
        self.stdin.iter().try_for_each(|file| write!(f, " < {}", quote(file.as_bytes())))
    }
}
