//! The inputs that random changes would hardly ever make, tried once and in order: the words that only
//! a library knows, deep nesting, and texts that cross the end of a buffer.

use std::collections::{BTreeSet, VecDeque};
use std::mem::discriminant;

use pyrity_corpora::{Input, Value};

use crate::dictionary::Dictionary;
use crate::leaves::{parts, with_part};

const MOST_PARTS: usize = 3;
/// Just past the usual limits of parsers.
const DEPTHS: [usize; 4] = [33, 65, 129, 257];
const BRACKETS: [(&str, &str); 4] = [("[", "]"), ("(", ")"), ("{", "}"), ("{\"a\":", "}")];
const BUFFERS: [usize; 8] = [128, 256, 512, 1024, 2048, 4096, 8192, 16_384];
/// A number of the sources may be the size of a buffer too.
const LARGEST_BUFFER: i64 = 1 << 16;
const MOST_OWN_BUFFERS: usize = 6;
const LONGEST_LIST: usize = 1024;
/// What CPython's own parsers take, and no Python source spells out.
const OF_THE_INTERPRETER: [&str; 5] = ["inf", "nan", "-inf", "infinity", "1e999"];

#[derive(Clone, Copy)]
enum Round {
    Words,
    Depth(usize),
    Size(usize),
}

pub struct Sweep {
    /// One on which the Python returns.
    base: Input,
    rounds: VecDeque<Round>,
    present: Round,
}

impl Sweep {
    /// `None` if the input holds nothing that could grow.
    pub fn of(base: &Input, dictionary: &Dictionary) -> Option<Self> {
        growing(base).first()?;
        let own = dictionary.ints.iter().filter(|it| (64..=LARGEST_BUFFER).contains(*it));
        let own = own.take(MOST_OWN_BUFFERS).map(|&size| size as usize);
        let sizes = BTreeSet::from_iter(own.chain(BUFFERS)).into_iter().map(Round::Size);
        let rounds = [Round::Words].into_iter().chain(DEPTHS.map(Round::Depth)).chain(sizes);
        Some(Self { base: base.clone(), rounds: rounds.collect(), present: Round::Words })
    }

    pub fn is_over(&self) -> bool {
        self.rounds.is_empty()
    }

    /// Gives up on the rounds of the present kind, whose inputs only get dearer.
    pub fn give_up(&mut self) {
        self.rounds.retain(|round| discriminant(round) != discriminant(&self.present));
    }

    pub fn next_round(&mut self, dictionary: &Dictionary) -> Vec<Input> {
        let Some(round) = self.rounds.pop_front() else { return Vec::new() };
        self.present = round;
        let variants = |part: &Value| -> Vec<Value> {
            match (part, round) {
                (Value::Str(text), _) => {
                    texts(text, round, dictionary).into_iter().map(Value::Str).collect()
                }
                (Value::Bytes(bytes), _) => {
                    let texts = texts(&String::from_utf8_lossy(bytes), round, dictionary);
                    texts.into_iter().map(|text| Value::Bytes(text.into_bytes())).collect()
                }
                (Value::List(items), Round::Size(size @ ..=LONGEST_LIST)) => {
                    vec![Value::List(items.iter().cycle().take(size + 1).cloned().collect())]
                }
                _ => Vec::new(),
            }
        };
        let changed = |(at, part)| variants(part).into_iter().map(move |it| (at, it));
        let changes = growing(&self.base).into_iter().flat_map(changed);
        changes.map(|(at, value)| with_part(&self.base, at, value)).collect()
    }
}

/// The first texts and lists that are not empty, each with its index among the parts.
fn growing(input: &Input) -> Vec<(usize, &Value)> {
    let grows = |(_, part): &(usize, &Value)| match part {
        Value::Str(_) | Value::Bytes(_) => !part.as_bytes().is_empty(),
        Value::List(items) => !items.is_empty() && part.weight() < 1000,
        _ => false,
    };
    parts(input).into_iter().enumerate().filter(grows).take(MOST_PARTS).collect()
}

fn texts(text: &str, round: Round, dictionary: &Dictionary) -> Vec<String> {
    match round {
        Round::Words => {
            let words = dictionary.library_words.iter().map(String::as_str);
            let words = Vec::from_iter(words.chain(OF_THE_INTERPRETER));
            let tokens = text.split(|char: char| !char.is_alphanumeric() && char != '.');
            let mut tokens = tokens.filter(|token| !token.is_empty());
            let ends = tokens.next().into_iter().chain(tokens.next_back());
            let in_place = |token| words.iter().map(move |word| text.replacen(token, word, 1));
            ends.flat_map(in_place).collect()
        }
        Round::Depth(depth) => {
            let is_known = |open: &str| {
                let bracket = open.chars().next().unwrap_or_default();
                text.contains(bracket) || dictionary.words.iter().any(|word| word == open)
            };
            let known = BRACKETS.into_iter().filter(|(open, _)| is_known(open));
            known.map(|(open, close)| open.repeat(depth) + text + &close.repeat(depth)).collect()
        }
        Round::Size(size) => {
            // Each of these lies across the end of the buffer, in bytes and in characters alike.
            let across = |tail: &str| "a".repeat(size - 1) + tail;
            let half = text.len().div_ceil(2).min(size);
            let repeated = |separator| vec![text; size / text.len() + 2].join(separator);
            let padded = " ".repeat(size - half) + text;
            vec![across("é"), across("\r\na"), across(text), padded, repeated("\n"), repeated("")]
        }
    }
}
