//! The runs that every program gets whatever the budget: each subcommand, option and choice, the
//! usual mistakes, and each leniency of Python's parsers on its own.

use pyrity_corpora::program::{Argument, Given, Level, Line, Run, WordKind};
use pyrity_corpora::{End, Input, Outcome, Signature, Touch, Value};

use super::Maker;
use super::runs::SHAPES;

const MOST_CHOICES: usize = 32;
const INTS: [&str; 8] = ["1", "0", "2", "-1", "10", "+3", "007", "70000"];
const FLOATS: [&str; 8] = ["1.5", "0", "2", "-1.5", "0.125", "1e3", "2.675", "1e20"];
const TEXTS: [&str; 5] = ["a b", " a ", "é", "A", "a\"'\\<&"];

fn given<'a>(argument: &'a Argument, value: &str) -> Given<'a> {
    let count = argument.least.max(usize::from(argument.takes_values()));
    let flag = argument.flags.iter().max_by_key(|flag| flag.len()).cloned().unwrap_or_default();
    Given { argument, flag, values: vec![value.into(); count] }
}

/// The words of a line, with one level changed.
fn changed<'a>(line: &Line<'a>, depth: usize, change: impl FnOnce(&mut Level<'a>)) -> Vec<String> {
    let mut line = line.clone();
    change(&mut line.levels[depth]);
    line.words()
}

impl<'a> Maker<'a> {
    /// The values worth trying first for an argument.
    fn first_values(&self, argument: &Argument) -> Vec<String> {
        let known = self.vocabulary.values(argument).take(2).map(String::as_str);
        let usual = match argument.kind {
            _ if !argument.takes_values() => return vec![String::new()],
            _ if !argument.choices.is_empty() => {
                return argument.choices.iter().take(MOST_CHOICES).cloned().collect();
            }
            WordKind::Int => &INTS[..],
            WordKind::Float => &FLOATS,
            WordKind::Path => &["a.txt", "."],
            _ => &SHAPES,
        };
        known.chain(usual.iter().copied()).map(String::from).collect()
    }

    /// For each subcommand its help, and the shortest lines that may pass its parser.
    pub fn first_runs(&self, start: &Signature) -> Vec<Input> {
        let Some((name, program)) = self.api.program_of(&start.name) else { return Vec::new() };
        let mut lines = Vec::new();
        for commands in self.methods.iter().filter_map(|row| self.api.commands_of(&row.name)) {
            let names = || commands.iter().skip(1).map(|command| command.name.clone());
            let own = commands.last().into_iter().flat_map(|command| &command.arguments);
            let helps = own.filter(|it| it.kind == WordKind::Help).flat_map(|it| &it.flags);
            lines.extend(helps.map(|flag| names().chain([flag.clone()]).collect()));
            lines.push(names().collect());
            for turn in 0..SHAPES.len() {
                let first = |argument| {
                    let values = self.first_values(argument);
                    given(argument, &values[turn % values.len()])
                };
                let levels = commands.iter().map(|&command| Level {
                    command,
                    given: command.inputs().filter(|it| it.required).map(first).collect(),
                });
                lines.push(Line { levels: levels.collect(), ..Line::default() }.words());
            }
        }
        lines.into_iter().map(|words| program.input(name, &[Run::new(words)])).collect()
    }

    /// Learns from the last run of an input, and gives the traps for what it is the first to do.
    pub fn run_traps(
        &mut self,
        input: &Input,
        outcome: &Outcome,
        touches: &[Touch],
    ) -> Option<Vec<Input>> {
        let call = input.calls.last()?;
        let ((name, program), run) = self.api.program_of(&call.function).zip(Run::of(call))?;
        let line = program.root().read(&run.words);
        if !line.is_canonical() || program.root().is_unknown || outcome.end == End::Helped {
            return None;
        }
        let has_passed = matches!(outcome.end, End::Exited(_) | End::Raised(_));
        if has_passed {
            self.vocabulary.learn(&line, outcome, touches);
        }
        // A refusal sets them too, since it may be for want of one option of a group.
        let stage = (has_passed, outcome.end.is_success());
        let (mut lines, mut inputs) = (Vec::new(), Vec::new());
        let with_words = |words| {
            let mut input = input.clone();
            input.calls.pop();
            input.calls.push(program.call(name, &Run { words, ..run.clone() }));
            input
        };
        let mut place = String::new();
        for (depth, level) in line.levels.iter().enumerate() {
            place += &format!(" {}", level.command.name);
            let mut is_first = |event: String| {
                self.vocabulary.trapped.insert(format!("{place} {stage:?} {event}"))
            };
            let is_new = is_first(String::new());
            let news: Vec<_> = level
                .given
                .iter()
                .enumerate()
                .filter(|(_, it)| stage.1 && is_first(it.argument.label().into()))
                .collect();
            for (at, given) in news {
                lines.extend(spellings(&line, depth, at));
                if let (Some(variable), [value]) = (&given.argument.variable, &given.values[..]) {
                    for words in
                        [line.words(), changed(&line, depth, |level| drop(level.given.remove(at)))]
                    {
                        for value in [value, ""] {
                            let mut input = with_words(words.clone());
                            input.world.env.insert(variable.clone(), Value::str(value));
                            inputs.push(input);
                        }
                    }
                }
            }
            if is_new {
                for argument in level.command.inputs() {
                    let with = |value: &String| {
                        changed(&line, depth, |level| level.give(given(argument, value)))
                    };
                    lines.extend(self.first_values(argument).iter().map(with));
                }
                lines.extend(mistakes(&line, depth).into_iter().filter(|_| stage.1));
            }
        }
        inputs.extend(lines.into_iter().map(with_words));
        Some(inputs)
    }
}

/// The other ways to give one argument of a line that succeeds: right, lenient and wrong.
fn spellings(line: &Line, depth: usize, at: usize) -> Vec<Vec<String>> {
    let Given { argument, flag, values } = &line.levels[depth].given[at];
    let with = |flag: &str, values: &[String]| {
        let new = Given { argument, flag: flag.into(), values: values.to_vec() };
        changed(line, depth, |level| level.given[at] = new)
    };
    let mut lines: Vec<_> = argument.flags.iter().map(|flag| with(flag, values)).collect();
    if !flag.is_empty() {
        lines.push(changed(line, depth, |level| level.given.push(level.given[at].clone())));
    }
    if let Some(long) = argument.flags.iter().find(|flag| flag.starts_with("--")) {
        let shorter = &long[..long.floor_char_boundary(long.len() - 1)];
        lines.extend((shorter.len() > 2).then(|| with(shorter, values)));
        if let [only] = &values[..] {
            lines.push(with(&format!("{long}={only}"), &[]));
        }
    }
    let others = match argument.kind {
        _ if values.is_empty() => &[][..],
        _ if !argument.choices.is_empty() => &["unheard-of"],
        WordKind::Int => &["1_0", " 1", "\u{663}", "a", "1.5", ""],
        WordKind::Float => &["1_0", " 1", "a", "", "nan", "inf"],
        _ => &[&TEXTS[..], &["", "-1"]].concat(),
    };
    lines.extend(others.iter().map(|&value| with(flag, &vec![value.into(); values.len()])));
    lines
}

/// A line that succeeds, made wrong in each usual way. And with the other names of its subcommand.
fn mistakes(line: &Line, depth: usize) -> Vec<Vec<String>> {
    let Level { command, given: uses } = &line.levels[depth];
    let mut lines = Vec::new();
    if depth == line.levels.len() - 1 {
        lines.extend(
            ["--unheard-of", "extra"].map(|word| [line.words(), vec![word.into()]].concat()),
        );
    } else {
        let so_far = Line { levels: line.levels[..=depth].to_vec(), ..Line::default() };
        lines.push([so_far.words(), vec!["unheard-of".into()]].concat());
    }
    for at in (0..uses.len()).filter(|&at| uses[at].argument.required) {
        lines.push(changed(line, depth, |level| drop(level.given.remove(at))));
    }
    let grouped = Vec::from_iter(command.inputs().filter(|it| it.group.is_some()));
    for pair in grouped.windows(2).filter(|pair| pair[0].group == pair[1].group) {
        let value = |argument: &Argument| argument.choices.first().cloned().unwrap_or("1".into());
        let both = pair.iter().map(|argument| given(argument, &value(argument)));
        lines.push(changed(line, depth, |level| level.given.extend(both)));
    }
    for alias in &command.aliases {
        let mut words = line.words();
        words
            .iter_mut()
            .filter(|word| **word == command.name)
            .take(1)
            .for_each(|word| word.clone_from(alias));
        lines.push(words);
    }
    lines
}
