//! What a program's parser accepts, whichever library it is made with.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(super) static UNKNOWN: LazyLock<Command> = LazyLock::new(Command::unknown);

/// A program, or one of its subcommands.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Command {
    /// For the program itself, the name in its usage line.
    pub name: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub aliases: Vec<String>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub help: String,
    pub arguments: Vec<Argument>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub commands: Vec<Command>,
    /// Whether a line must go on to one of its subcommands.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub needs_command: bool,
    /// Whether it takes `--verb` for `--verbose`.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub abbreviates: bool,
    /// Whether all that follows its first positional argument is positional too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub options_first: bool,
    /// The program has no parser that pyrity can read, so any words may mean something.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unknown: bool,
    /// The file under the source root, and the line, of the function that does its work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defined_at: Option<(String, u32)>,
}

/// An option, or a positional argument.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Argument {
    /// The Python's name for its value.
    pub name: String,
    /// Such as `-o` and `--output`; none for a positional argument.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub flags: Vec<String>,
    /// How many values it takes at least.
    pub least: usize,
    /// How many at most, if there is a limit.
    pub most: Option<usize>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Whether giving it again adds to it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub repeats: bool,
    pub kind: WordKind,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// Values that its type accepts, such as the ends of a range.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<String>,
    /// The variable that stands in for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Arguments of one command with the same number exclude each other.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub group: Option<u32>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub help: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum WordKind {
    #[default]
    Text,
    Int,
    Float,
    Path,
    /// `--help` or `--version`, whose answer is each side's own.
    Help,
}

impl Command {
    /// For a program whose parser pyrity cannot read.
    pub fn unknown() -> Self {
        let help = |name: &str| Argument {
            name: name.into(),
            flags: vec![format!("--{name}")],
            most: Some(0),
            kind: WordKind::Help,
            ..Argument::default()
        };
        Self { is_unknown: true, arguments: vec![help("help"), help("version")], ..Self::default() }
    }

    /// For itself and each command beneath it, the commands that lead there from this one.
    pub fn paths(&self) -> Vec<Vec<&Self>> {
        let below = self.commands.iter().flat_map(Self::paths);
        [Vec::new()].into_iter().chain(below).map(|path| [vec![self], path].concat()).collect()
    }

    pub fn positionals(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| argument.flags.is_empty())
    }

    /// Its arguments but for those that ask for help.
    pub fn inputs(&self) -> impl Iterator<Item = &Argument> {
        self.arguments.iter().filter(|argument| argument.kind != WordKind::Help)
    }
}

impl Argument {
    /// Its longest flag, or else its name.
    pub fn label(&self) -> &str {
        self.flags.iter().max_by_key(|flag| flag.len()).unwrap_or(&self.name)
    }

    pub fn takes_values(&self) -> bool {
        self.most != Some(0)
    }

    /// Whether `name`, such as one in `redact`, means this argument.
    pub fn is_called(&self, name: &str) -> bool {
        let plain = |text: &str| text.trim_start_matches('-').replace('-', "_");
        self.flags.iter().chain([&self.name]).any(|known| plain(known) == plain(name))
    }
}
