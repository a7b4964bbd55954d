//! The material that inputs are made of: constants of both sources, and parts of known inputs.

use std::collections::{BTreeMap, HashSet};

use num_traits::ToPrimitive;
use pyrity_corpora::{Api, Float, Kind, New, Pattern, Scalar, Value};

use crate::Known;

/// Longer constants are prose or data, which no comparison looks for.
const LONGEST_WORD: usize = 200;
/// A table with thousands of rows would crowd out every other constant.
const MOST_WORDS: usize = 1500;
const MOST_EXAMPLES: usize = 40;

#[derive(Debug, Clone, Default)]
pub struct Dictionary {
    pub ints: Vec<i64>,
    pub floats: Vec<f64>,
    pub words: Vec<String>,
    /// Those that only the libraries behind the functions spell out.
    pub library_words: Vec<String>,
    /// The characters of the words.
    pub chars: Vec<char>,
    pub scalars: BTreeMap<Scalar, Vec<String>>,
    /// Constructions that are known to be used, by class.
    pub instances: BTreeMap<String, Vec<Value>>,
    pub patterns: Vec<Pattern>,
    seen: HashSet<Value>,
}

impl Dictionary {
    /// Takes in a value and everything that it holds.
    pub fn add(&mut self, value: &Value) {
        value.children().into_iter().for_each(|child| self.add(child));
        if !self.seen.insert(value.clone()) {
            return;
        }
        match value {
            Value::Int(number) => self.ints.extend(number.to_i64()),
            Value::Float(Float(number)) => self.floats.push(*number),
            Value::Str(text) => self.add_word(text.clone()),
            Value::Bytes(bytes) => self.add_word(bytes.iter().copied().map(char::from).collect()),
            Value::Scalar(kind, text) => self.scalars.entry(*kind).or_default().push(text.clone()),
            Value::New(new) => {
                self.instances.entry(new.class.clone()).or_default().push(value.clone())
            }
            _ => {}
        }
    }

    /// Takes in the arguments that people wrote for these functions, and the instances that they made.
    pub fn add_written(&mut self, known: &Known, functions: &[String], api: &Api) {
        let inputs = functions.iter().filter_map(|function| known.get(function));
        let written = inputs.flat_map(|inputs| {
            inputs.iter().filter(|found| !found.origin.is_generated()).take(MOST_EXAMPLES)
        });
        for call in written.flat_map(|found| &found.input.calls) {
            let constructor = api
                .functions
                .get(&call.function)
                .filter(|function| function.kind == Kind::Constructor);
            match constructor.and_then(|constructor| constructor.class.clone()) {
                Some(class) => {
                    self.add(&Value::New(Box::new(New { class, args: call.args.clone() })))
                }
                None => call.args.values().for_each(|value| self.add(value)),
            }
        }
    }

    fn add_word(&mut self, word: String) {
        if word.is_empty() || word.len() > LONGEST_WORD || self.words.len() >= MOST_WORDS {
            return;
        }
        for char in word.chars() {
            if !self.chars.contains(&char) {
                self.chars.push(char);
            }
        }
        self.words.push(word);
    }
}
