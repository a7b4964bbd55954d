//! The words of a program's runs: new ones from what its parser accepts, and variants of known ones.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::program::{Argument, Command, Given, Level, Line, Run, WordKind};
use pyrity_corpora::{Call, Node, Outcome, Signature, Touch, Value, World};

use super::{Maker, pick};

/// What a type of the program's own is likely to ask for.
#[rustfmt::skip]
pub(super) const SHAPES: [&str; 12] = [
    "a", "1", "a.txt", "2027-01-31", "1.5", "12:30", "2027-01-31T12:30:00", "a=1", "a,b", "1-3",
    "ada@mail.example", "https://site.example/a",
];
const MOST_REMEMBERED: usize = 24;

/// What the runs so far have shown of a program's words. Arguments go by their labels, so that
/// the `id` of one subcommand serves the next.
#[derive(Default)]
pub struct Vocabulary {
    /// The values of runs that succeeded, and of those that the parser at least let pass.
    good: BTreeMap<String, Vec<String>>,
    passed: BTreeMap<String, Vec<String>>,
    /// The arguments that have named a file.
    paths: BTreeSet<String>,
    /// Words of the output, such as the ids that it gives out.
    printed: Vec<String>,
    /// The events that have had their traps.
    pub(super) trapped: BTreeSet<String>,
}

/// The argument whose value names the file or the folder that was touched.
pub fn argument_for<'a>(line: &Line<'a>, touch: &Touch) -> Option<&'a Argument> {
    let (Touch::File(path) | Touch::Listing(path)) = touch else { return None };
    let names_it =
        |value: &String| World::path_of(value.trim_start_matches("./")).as_ref() == Some(path);
    line.given().find(|given| given.values.iter().any(names_it)).map(|given| given.argument)
}

fn remember(known: &mut Vec<String>, word: &str) {
    if known.len() < MOST_REMEMBERED && word.len() < 80 && known.iter().all(|other| other != word) {
        known.push(word.into());
    }
}

impl Vocabulary {
    /// For a run that the parser let pass.
    pub(super) fn learn(&mut self, line: &Line, outcome: &Outcome, touches: &[Touch]) {
        let by_label = if outcome.end.is_success() { &mut self.good } else { &mut self.passed };
        for Given { argument, values, .. } in line.given() {
            let known = by_label.entry(argument.label().into()).or_default();
            values.iter().for_each(|value| remember(known, value));
        }
        let named = touches.iter().filter_map(|touch| argument_for(line, touch));
        self.paths.extend(named.map(|argument| argument.label().into()));
        let output = String::from_utf8_lossy(outcome.effects.stdout.as_bytes());
        output.split_whitespace().take(4).for_each(|word| remember(&mut self.printed, word));
    }

    /// The values that an argument is known to take, the likeliest to succeed first.
    pub(super) fn values<'a>(&'a self, argument: &'a Argument) -> impl Iterator<Item = &'a String> {
        let learned = [&self.good, &self.passed].map(|by_label| by_label.get(argument.label()));
        let declared = argument.choices.iter().chain(&argument.default).chain(&argument.samples);
        learned
            .into_iter()
            .flatten()
            .flatten()
            .chain(declared)
            .filter(|word| argument.accepts(word))
    }
}

impl<'a> Maker<'a> {
    pub(super) fn run(&mut self, row: &Signature) -> Option<Call> {
        let (name, program) = self.api.program_of(&row.name)?;
        let words = match program.root().is_unknown {
            true => (0..self.rng.usize(..4)).map(|_| self.loose_word()).collect(),
            false => {
                let rarity = pick(&mut self.rng, &[2, 3, 8]);
                let commands = self.api.commands_of(&row.name)?.into_iter();
                let levels = commands.map(|command| self.level(command, rarity)).collect();
                Line { levels, ..Line::default() }.words()
            }
        };
        Some(program.call(name, &Run::new(words)))
    }

    /// With the required arguments, and about one in `rarity` of the others, but never many.
    fn level(&mut self, command: &'a Command, rarity: usize) -> Level<'a> {
        let mut level = Level { command, given: Vec::new() };
        let options = command.inputs().count();
        for argument in command.inputs() {
            let rarity = if argument.flags.is_empty() { 2 } else { rarity.max(options / 3) };
            if argument.required || self.rng.usize(..rarity) == 0 {
                let given = self.given(argument);
                level.give(given);
            }
        }
        level
    }

    fn given(&mut self, argument: &'a Argument) -> Given<'a> {
        let least = argument.least.max(usize::from(argument.flags.is_empty()));
        let count = (least + pick(&mut self.rng, &[0, 0, 1, 1, 2]))
            .min(argument.most.unwrap_or(usize::MAX));
        Given {
            argument,
            flag: self.rng.choice(&argument.flags).cloned().unwrap_or_default(),
            values: (0..count).map(|_| self.word_for(argument)).collect(),
        }
    }

    fn word_for(&mut self, argument: &Argument) -> String {
        let known = self.rng.choice(Vec::from_iter(self.vocabulary.values(argument))).cloned();
        let is_path =
            argument.kind == WordKind::Path || self.vocabulary.paths.contains(argument.label());
        let word = match self.rng.u8(..12) {
            _ if !argument.choices.is_empty() => self.rng.choice(&argument.choices).cloned(),
            0..3 => {
                self.sibling(|value| text_of(value).filter(|word| argument.accepts(word))).or(known)
            }
            3..7 => known,
            _ if argument.kind == WordKind::Int || argument.kind == WordKind::Float => None,
            7..11 if is_path => Some(self.file_name()),
            7 => self.rng.choice(&self.vocabulary.printed).cloned(),
            8 => Some(pick(&mut self.rng, &SHAPES).into()),
            _ => None,
        };
        let word = word.unwrap_or_else(|| match argument.kind {
            WordKind::Int => self.int().to_string(),
            WordKind::Float => format!("{:?}", self.float()),
            _ if is_path => self.file_name(),
            _ => self.text(),
        });
        self.siblings.push(Value::str(&word));
        word
    }

    /// For a program that reads its words by itself.
    fn loose_word(&mut self) -> String {
        let word = match self.rng.u8(..8) {
            0..3 => self.rng.choice(&self.dictionary.words).cloned(),
            3 => self.sibling(text_of),
            4 => Some(self.int().to_string()),
            5 => Some(self.file_name()),
            _ => None,
        };
        word.unwrap_or_else(|| self.text())
    }

    fn file_name(&mut self) -> String {
        let given = self.base.files.iter().filter(|(_, node)| **node != Node::Absent);
        let names = given.map(|(name, _)| name).chain(self.written.keys());
        let known =
            self.rng.choice(Vec::from_iter(names.filter(|name| !name.starts_with('~')))).cloned();
        let new = pick(&mut self.rng, &["a.txt", "b.txt", "a", "sub/a.txt", "é b.txt", ".", "-"]);
        known.filter(|_| self.rng.bool()).unwrap_or(new.into())
    }

    pub(super) fn vary_run(&mut self, call: &mut Call) -> Option<()> {
        let (name, program) = self.api.program_of(&call.function)?;
        let mut run = Run::of(call)?;
        if program.root().is_unknown {
            let (at, place) =
                (self.rng.choice(0..run.words.len()), self.rng.usize(..=run.words.len()));
            match (self.rng.u8(..5), at) {
                (0, Some(at)) => drop(run.words.remove(at)),
                (1, Some(at)) => run.words[at] = self.loose_word(),
                (2 | 3, Some(at)) => run.words[at] = self.vary_text(&run.words[at]),
                _ => run.words.insert(place, self.loose_word()),
            }
        } else {
            let mut line = program.root().read(&run.words);
            let depth = line.levels.len() - 1;
            let depth = if self.one_in(4) { self.rng.usize(..=depth) } else { depth };
            self.vary_level(&mut line.levels[depth]);
            run.words = line.words();
        }
        *call = program.call(name, &run);
        Some(())
    }

    fn vary_level(&mut self, level: &mut Level<'a>) -> Option<()> {
        let at = self.rng.choice(0..level.given.len());
        match (self.rng.u8(..8), at) {
            (0, Some(at)) if !level.given[at].argument.required => drop(level.given.remove(at)),
            (1..6, Some(at)) if !level.given[at].values.is_empty() => {
                let Given { argument, values, .. } = &mut level.given[at];
                let value = self.rng.choice(values)?;
                *value = match (value.parse(), argument.kind) {
                    _ if self.one_in(3) || !argument.choices.is_empty() => self.word_for(argument),
                    (Ok(number), WordKind::Int) => self.vary_int(&number).to_string(),
                    (_, WordKind::Float) => format!("{:?}", self.vary_float(value.parse().ok()?)),
                    _ => self.vary_text(value),
                };
            }
            _ => {
                let argument = self.rng.choice(Vec::from_iter(level.command.inputs()))?;
                level.give(self.given(argument));
            }
        }
        Some(())
    }
}

fn text_of(value: &Value) -> Option<String> {
    if let Value::Str(text) = value { Some(text.clone()) } else { None }
}
