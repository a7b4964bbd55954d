//! Reads the words of a run as its parser would, and writes them in their canonical form.

use std::collections::{BTreeSet, VecDeque};

use super::{Argument, Command, WordKind};

/// The words of a run, sorted by the arguments that they are for.
#[derive(Debug, Clone, Default)]
pub struct Line<'a> {
    /// The program, and then each subcommand that is named.
    pub levels: Vec<Level<'a>>,
    pub leniencies: BTreeSet<Leniency>,
    /// Whether the parser is bound to refuse it.
    pub has_mistake: bool,
}

#[derive(Debug, Clone)]
pub struct Level<'a> {
    pub command: &'a Command,
    pub given: Vec<Given<'a>>,
}

/// One use of an argument.
#[derive(Debug, Clone)]
pub struct Given<'a> {
    pub argument: &'a Argument,
    /// As it is spelled; empty for a positional argument.
    pub flag: String,
    pub values: Vec<String>,
}

/// What Python's parsers accept, and clap does not unless it is told to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Leniency {
    Abbreviation,
    /// An option that is given again, and so overridden.
    Repetition,
    /// Such as `1_0`, or digits of another script.
    Number,
    /// Text that starts with a dash.
    Dash,
    Empty,
}

impl Leniency {
    /// The leniency that it takes to accept this value.
    pub fn of_value(argument: &Argument, word: &str) -> Option<Self> {
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        let is_digit = |char: char| char.is_numeric();
        let cleaned: String = word.trim().replace('_', "").replace(is_digit, "1");
        let is_numeric = matches!(argument.kind, WordKind::Int | WordKind::Float);
        match word {
            _ if argument.choices.iter().any(|choice| choice == word) => None,
            "" => Some(Self::Empty),
            _ if !is_number(word) && is_number(&cleaned) => Some(Self::Number),
            _ if is_flag(word) && !(is_numeric && is_negative_number(word)) => Some(Self::Dash),
            _ => None,
        }
    }
}

fn is_flag(word: &str) -> bool {
    word.len() > 1 && word.starts_with('-')
}

/// As argparse knows one, which takes `-1e3` for an option.
fn is_negative_number(word: &str) -> bool {
    let is_plain = |rest: &str| rest.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    word.strip_prefix('-').is_some_and(is_plain) && word.parse::<f64>().is_ok()
}

fn is_option(word: &str) -> bool {
    is_flag(word)
        && !is_negative_number(word)
        && !word.split('=').next().unwrap_or(word).contains(' ')
}

impl Argument {
    /// Whether its choices and its kind allow a value. A type of the program's own may still refuse it.
    pub fn accepts(&self, word: &str) -> bool {
        let digits = word.strip_prefix(['-', '+']).unwrap_or(word);
        let is_lenient = Leniency::of_value(self, word) == Some(Leniency::Number);
        match self.kind {
            _ if !self.choices.is_empty() => self.choices.iter().any(|choice| choice == word),
            WordKind::Int => {
                is_lenient || (!digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit()))
            }
            WordKind::Float => is_lenient || word.parse::<f64>().is_ok(),
            _ => true,
        }
    }
}

impl Command {
    pub fn read(&self, words: &[String]) -> Line<'_> {
        let is_lone_flag =
            matches!(words, [only] if self.arguments.iter().any(|it| it.flags.contains(only)));
        let words = if self.is_unknown && !is_lone_flag { &[] } else { words };
        let mut reader = Reader { line: Line::default(), words: words.iter().cloned().collect() };
        let mut next = Some(self);
        while let Some(command) = next {
            next = reader.level(command);
        }
        reader.line
    }
}

struct Reader<'a> {
    line: Line<'a>,
    words: VecDeque<String>,
}

impl<'a> Reader<'a> {
    /// Reads the words of one command, and gives the subcommand that they go on to.
    fn level(&mut self, command: &'a Command) -> Option<&'a Command> {
        let mut level = Level { command, given: Vec::new() };
        let (mut loose, mut next, mut has_options) = (Vec::new(), None, true);
        let before_command: usize = command.positionals().map(|it| it.least).sum();
        while let Some(word) = self.words.pop_front() {
            if has_options && word == "--" {
                has_options = false;
            } else if has_options && is_option(&word) {
                self.option(&mut level, &word);
            } else if command.commands.is_empty() || loose.len() < before_command {
                has_options &= !command.options_first || !command.commands.is_empty();
                loose.push(word);
            } else {
                next = command
                    .commands
                    .iter()
                    .find(|it| it.name == word || it.aliases.contains(&word));
                self.line.has_mistake |= next.is_none();
                break;
            }
        }
        self.distribute(&mut level, loose);
        self.check(&level, next.is_some());
        self.line.levels.push(level);
        next
    }

    fn option(&mut self, level: &mut Level<'a>, word: &str) {
        let command = level.command;
        let flags =
            || command.arguments.iter().flat_map(|it| it.flags.iter().map(move |flag| (it, flag)));
        let (head, attached) =
            word.split_once('=').map_or((word, None), |(head, rest)| (head, Some(rest)));
        let mut longer = flags().filter(|(_, flag)| command.abbreviates && flag.starts_with(head));
        let short = flags().find(|(_, flag)| flag.len() == 2 && word.starts_with(*flag));
        let (argument, flag, attached) =
            if let Some((exact, _)) = flags().find(|(_, flag)| *flag == head) {
                (exact, head, attached)
            } else if let Some((argument, flag)) = short {
                // `-ofile`, or `-ab` for `-a -b`.
                let rest = &word[flag.len()..];
                if !argument.takes_values() {
                    self.words.push_front(format!("-{rest}"));
                }
                (argument, flag.as_str(), argument.takes_values().then_some(rest))
            } else if let (Some((only, _)), None) = (longer.next(), longer.next()) {
                self.line.leniencies.insert(Leniency::Abbreviation);
                (only, head, attached)
            } else {
                self.line.has_mistake = true;
                return;
            };
        let mut values = Vec::from_iter(attached.map(String::from));
        while attached.is_none() && argument.most.is_none_or(|most| values.len() < most) {
            let is_value = |word: &mut String| values.len() < argument.least || !is_option(word);
            let Some(value) = self.words.pop_front_if(is_value) else { break };
            values.push(value);
        }
        level.given.push(Given { argument, flag: flag.into(), values });
    }

    /// Each positional argument gets the words that it needs, and the first ones all that they can take.
    fn distribute(&mut self, level: &mut Level<'a>, words: Vec<String>) {
        let needed: usize = level.command.positionals().map(|it| it.least).sum();
        let (mut spare, mut words) = (words.len().saturating_sub(needed), words.into_iter());
        for argument in level.command.positionals() {
            let more =
                argument.most.map_or(spare, |most| spare.min(most.saturating_sub(argument.least)));
            spare -= more;
            let values: Vec<_> = words.by_ref().take(argument.least + more).collect();
            if !values.is_empty() {
                level.given.push(Given { argument, flag: String::new(), values });
            }
        }
        self.line.has_mistake |= spare > 0;
    }

    fn check(&mut self, level: &Level<'a>, goes_on: bool) {
        for (place, Given { argument, values, .. }) in level.given.iter().enumerate() {
            let earlier = || level.given[..place].iter().map(|given| given.argument);
            let is_excluded = |other: &Argument| {
                other != *argument && other.group.is_some() && other.group == argument.group
            };
            self.line.has_mistake |= !(argument.least..=argument.most.unwrap_or(usize::MAX))
                .contains(&values.len())
                || !values.iter().all(|value| argument.accepts(value))
                || earlier().any(is_excluded);
            let is_repeated = !argument.repeats
                && earlier().any(|other| {
                    other.name == argument.name && (other.takes_values() || other == *argument)
                });
            self.line.leniencies.extend(is_repeated.then_some(Leniency::Repetition));
            self.line
                .leniencies
                .extend(values.iter().filter_map(|it| Leniency::of_value(argument, it)));
        }
        let is_missing = |argument: &Argument| argument.required && !level.has(argument);
        let lacks = level.command.arguments.iter().any(is_missing)
            || (level.command.needs_command && !goes_on);
        let asks_for_help = level.given.iter().any(|it| it.argument.kind == WordKind::Help);
        self.line.has_mistake |= lacks && !asks_for_help;
    }
}

impl<'a> Level<'a> {
    /// Adds a use of an argument, in place of those that it would override or exclude.
    pub fn give(&mut self, given: Given<'a>) {
        let new = given.argument;
        let stays = |old: &Argument| match old == new {
            true => new.repeats && !new.flags.is_empty(),
            false => {
                (new.repeats || old.name != new.name)
                    && (new.group.is_none() || old.group != new.group)
            }
        };
        self.given.retain(|old| stays(old.argument));
        self.given.push(given);
    }

    pub fn has(&self, argument: &Argument) -> bool {
        self.given.iter().any(|given| given.argument == argument)
    }
}

impl<'a> Line<'a> {
    pub fn given(&self) -> impl Iterator<Item = &Given<'a>> {
        self.levels.iter().flat_map(|level| &level.given)
    }

    /// Whether it holds `--help` or `--version`.
    pub fn asks_for_help(&self) -> bool {
        self.given().any(|given| given.argument.kind == WordKind::Help)
    }

    /// Whether every parser that has these arguments reads it alike.
    pub fn is_canonical(&self) -> bool {
        !self.has_mistake && self.leniencies.is_empty()
    }

    pub fn words(&self) -> Vec<String> {
        let mut words = Vec::new();
        for (depth, Level { command, given }) in self.levels.iter().enumerate() {
            words.extend((depth > 0).then(|| command.name.clone()));
            let place = |given: &&Given| {
                let position = command.positionals().position(|it| it == given.argument);
                (position.is_none() != command.options_first, position)
            };
            let mut given: Vec<_> = given.iter().collect();
            given.sort_by_key(place);
            for Given { argument, flag, values } in given {
                match &values[..] {
                    // Written apart, it would take the next word too.
                    [only] if flag.starts_with("--") && argument.most.is_none() => {
                        words.push(format!("{flag}={only}"));
                    }
                    _ => words.extend(
                        [flag].into_iter().filter(|it| !it.is_empty()).chain(values).cloned(),
                    ),
                }
            }
        }
        words
    }
}
