//! Whole programs. To the rest of pyrity a program is a module whose functions are its subcommands:
//! an input is a call that starts it, which counts nowhere, and then one call for each run.

mod command;
mod line;
mod run;

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::command::{Argument, Command, WordKind};
pub use self::line::{Given, Leniency, Level, Line};
pub use self::run::{Run, RunError, quote};
use crate::service::{Request, Service};
use crate::{Api, Call, Fields, Input, Kind, Module, Param, Signature, Type, Value, World};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    pub launch: Launch,
    /// The packages and modules of the source that `exclude` names. They are run as libraries are:
    /// imported once, and in no coverage.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<String>,
    /// What its parser accepts. Only running it shows that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
    /// Present if it is a server, which takes requests in place of words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub service: Option<Service>,
}

/// How the Python of a program is started.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Launch {
    /// A module, and the function in it that an installed script would call.
    Function(String, String),
    /// As by `python -m`.
    Module(String),
    /// A file, by its path from the source root.
    Script(String),
    /// A module, and the Python in it that gives a WSGI or ASGI application.
    Application(String, String),
}

impl Launch {
    /// Whether it calls the function of this dotted name.
    pub fn is_function(&self, name: &str) -> bool {
        matches!(self, Self::Function(module, function) | Self::Application(module, function) if format!("{module}.{}", function.split('(').next().unwrap_or(function)) == name)
    }

    /// Reads `package.cli:main`, `-m package` or `tool.py`.
    pub fn parse(text: &str) -> Self {
        match (text.trim().strip_prefix("-m "), text.split_once(':')) {
            (Some(module), _) => Self::Module(module.trim().into()),
            (_, Some((module, function))) => {
                // An entry point may end with the extras that it needs.
                let function = function.split('[').next().unwrap_or(function);
                Self::Function(module.trim().into(), function.trim().into())
            }
            _ => Self::Script(text.into()),
        }
    }
}

impl std::fmt::Display for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Function(module, function) | Self::Application(module, function) => {
                write!(f, "{module}:{function}")
            }
            Self::Module(module) => write!(f, "-m {module}"),
            Self::Script(path) => f.write_str(path),
        }
    }
}

impl Program {
    /// The function of the call that starts each input of a program.
    pub fn start(name: &str) -> String {
        format!("{name}.__start__")
    }

    /// Its start, and a function for itself and for each subcommand. All are defined at one place.
    pub fn signatures(&self, name: &str, path: &str, line: u32) -> Vec<Signature> {
        let start = Signature {
            name: Self::start(name),
            module: name.into(),
            kind: Kind::Start,
            path: path.into(),
            line,
            ..Signature::default()
        };
        if let Some(service) = &self.service {
            let row = |name: String, defined: Option<(String, u32)>| {
                let (path, line) = defined.unwrap_or((path.into(), line));
                Signature {
                    name,
                    kind: Kind::Run,
                    params: Request::params(),
                    in_scope: true,
                    path,
                    line,
                    ..start.clone()
                }
            };
            let routes =
                service.routes().iter().map(|route| row(route.row(name), route.defined_at.clone()));
            return routes.chain([row(name.into(), None), start.clone()]).collect();
        }
        let words = Type::List(Type::union([Type::Str, Type::Int]).into());
        let params = vec![
            Param { name: "words".into(), ty: words, ..Param::default() },
            Param {
                name: "stdin".into(),
                ty: Type::Str,
                default: Some(Value::None),
                ..Param::default()
            },
        ];
        let row = |path: &Vec<&Command>| {
            let defined = path.last().and_then(|command| command.defined_at.clone());
            let (file, line) = defined.unwrap_or((start.path.clone(), line));
            Signature {
                name: row_name(name, path.iter().copied()),
                kind: Kind::Run,
                params: params.clone(),
                in_scope: true,
                path: file,
                line,
                ..start.clone()
            }
        };
        self.root().paths().iter().map(row).chain([start.clone()]).collect()
    }

    /// Whether running it has shown its parser or its routes.
    pub fn is_described(&self) -> bool {
        self.service.as_ref().map_or(self.command.is_some(), |service| service.routes.is_some())
    }

    /// The name of its table in the config.
    pub fn table(&self) -> &'static str {
        if self.service.is_some() { "service" } else { "program" }
    }

    /// Until its parser is known, it takes any words.
    pub fn root(&self) -> &Command {
        self.command.as_ref().unwrap_or(&command::UNKNOWN)
    }

    /// The call of a run, under the subcommand that its words reach.
    pub fn call(&self, name: &str, run: &Run) -> Call {
        let line = self.root().read(&run.words);
        Call::new(row_name(name, line.levels.iter().map(|level| level.command)), run.arguments())
    }

    /// Whether pyrity may make a run up. Parsers differ on `--`, and on help beside other words, and
    /// what lies outside the world is not the same for both sides.
    pub fn may_generate(&self, run: &Run) -> bool {
        let line = self.root().read(&run.words);
        let leaves_the_world = |word: &String| {
            let is_foreign = word.starts_with('/') && World::name_of(word).is_none();
            is_foreign || word.split('/').any(|part| part == "..")
        };
        let values = line.given().flat_map(|given| &given.values);
        !run.words.iter().any(|word| word == "--" || word.contains('\0'))
            && !run.words.iter().chain(values).chain(&run.stdin).any(leaves_the_world)
            && !(line.asks_for_help() && (line.has_mistake || line.given().count() > 1))
    }

    /// The input that makes these runs.
    pub fn input(&self, name: &str, runs: &[Run]) -> Input {
        let start = Call::new(Self::start(name), Fields::default());
        Input::new([start].into_iter().chain(runs.iter().map(|run| self.call(name, run))).collect())
    }
}

fn row_name<'a>(program: &str, path: impl Iterator<Item = &'a Command>) -> String {
    path.skip(1).fold(program.to_owned(), |row, command| format!("{row} {}", command.name))
}

impl Signature {
    pub fn is_of_a_program(&self) -> bool {
        matches!(self.kind, Kind::Start | Kind::Run)
    }
}

impl Api {
    /// The program, with its name, that a function starts or runs.
    pub fn program_of(&self, function: &str) -> Option<(&str, &Program)> {
        self.programs.first_key_value()?; // This is asked for every call, and most projects have none.
        let signature = self.functions.get(function).filter(|it| it.is_of_a_program())?;
        self.programs.get_key_value(&signature.module).map(|(name, it)| (name.as_str(), it))
    }

    /// How the parser reads the words of a call, if that is a run.
    pub fn line_of(&self, call: &Call) -> Option<Line<'_>> {
        let (_, program) = self.program_of(&call.function)?;
        Some(program.root().read(&Run::of(call)?.words))
    }

    /// Whether an input makes some run if it is a program's, and only such as pyrity may make up.
    pub fn may_generate(&self, input: &Input) -> bool {
        self.program_of(input.entry()).is_none_or(|(_, program)| {
            input.calls.len() > 1
                && input.calls.iter().filter_map(Run::of).all(|run| program.may_generate(&run))
                && program.service.as_ref().is_none_or(|it| it.may_generate(&input.requests()))
        })
    }

    /// The commands from a program's own down to the one that a function stands for.
    pub fn commands_of(&self, function: &str) -> Option<Vec<&Command>> {
        let (name, program) = self.program_of(function).filter(|(_, it)| it.service.is_none())?;
        let mut paths = program.root().paths().into_iter();
        paths.find(|path| row_name(name, path.iter().copied()) == function)
    }

    /// The source files of a program, by their paths from the root: the package that it starts in, and
    /// all that this imports, but for its libraries. A function that is not a program's has none.
    pub fn files_behind(&self, function: &str) -> BTreeSet<&str> {
        let Some((name, program)) = self.program_of(function) else { return BTreeSet::new() };
        let start = self.functions.get(&Program::start(name)).map_or("", |start| &start.path);
        let is_within =
            |module: &str, outer: &str| format!("{module}.").starts_with(&format!("{outer}."));
        let package = start.split_once('/').map(|(top, _)| top);
        let mut pending: Vec<_> = self
            .modules
            .iter()
            .filter(|(module, it)| {
                it.path == start || package.is_some_and(|top| is_within(module, top))
            })
            .collect();
        let mut files = BTreeSet::new();
        while let Some((module, Module { path, imports, .. })) = pending.pop() {
            if !program.libraries.iter().any(|library| is_within(module, library))
                && files.insert(path.as_str())
            {
                pending
                    .extend(imports.iter().filter_map(|import| self.modules.get_key_value(import)));
            }
        }
        files.retain(|path| path.ends_with(".py") || *path == start);
        files
    }

    /// All that a module defines, the runs of a program of its name included.
    pub fn functions_of<'a>(&'a self, module: &'a str) -> impl Iterator<Item = &'a Signature> {
        let near = self.functions.range(module.to_owned()..format!("{module}/"));
        near.map(|(_, function)| function).filter(move |function| function.module == module)
    }

    /// Puts a program in place of the one of its name.
    pub fn set_program(&mut self, name: &str, program: Program, path: &str, line: u32) {
        self.functions.retain(|_, it| !(it.is_of_a_program() && it.module == name));
        let signatures = program.signatures(name, path, line).into_iter();
        self.functions.extend(signatures.map(|it| (it.name.clone(), it)));
        self.programs.insert(name.into(), program);
    }

    /// The functions and classes alone, for whatever binds or calls those.
    #[must_use]
    pub fn without_programs(&self) -> Self {
        let mut api = Self { programs: Default::default(), ..self.clone() };
        api.functions.retain(|_, function| !function.is_of_a_program());
        api
    }
}
