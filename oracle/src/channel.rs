//! The conversation with one supervisor: a request, then a head and a body in reply.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use pyrity_corpora::program::Launch;
use pyrity_corpora::{Access, AccessKind, Api, Signature};
use pyrity_sandbox::{Exit, Process, Stopped};
use pyrity_world::record::look;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::stage::Stage;
use crate::{Error, worker};

/// The supervisor enforces the limits of the code under test. This only catches its own failure.
const PATIENCE: Duration = Duration::from_secs(3600);
const START_PATIENCE: Duration = Duration::from_secs(120);

/// Which process is to do a task.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Address<'a> {
    /// Decides the hash seed, the random seed and the time zone.
    pub variant: u32,
    pub instrumented: bool,
    /// Imported before the process is forked; empty for none.
    pub module: &'a str,
    /// The program that the process is to run, in place of that import.
    pub program: Option<ProgramAddress<'a>>,
    pub lane: Lane,
    /// Whether to fork anew rather than go on in the last process.
    pub fresh: bool,
    /// Seconds that the task may take without progress.
    pub limit: f64,
}

/// Each has a process of its own.
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) enum Lane {
    Common,
    /// So that other tasks do not make it forget.
    Probing,
    /// It makes no call, so one process serves for a whole module.
    Reading,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct ProgramAddress<'a> {
    pub name: &'a str,
    pub launch: &'a Launch,
    pub libraries: &'a [String],
}

impl<'a> ProgramAddress<'a> {
    pub fn of(api: &'a Api, function: &str) -> Option<Self> {
        let (name, program) = api.program_of(function)?;
        Some(Self { name, launch: &program.launch, libraries: &program.libraries })
    }
}

impl<'a> Address<'a> {
    /// That of the process in which a function is called, or a program is run.
    pub fn of(api: &'a Api, function: &'a Signature, limit: Duration) -> Self {
        Self {
            program: ProgramAddress::of(api, &function.name),
            ..Self::new(&function.module, limit)
        }
    }

    pub fn new(module: &'a str, limit: Duration) -> Self {
        let limit = limit.as_secs_f64();
        Self {
            variant: 0,
            instrumented: false,
            module,
            program: None,
            lane: Lane::Common,
            fresh: true,
            limit,
        }
    }
}

/// How a task ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    /// Its process wrote whole records, though perhaps not for every input.
    Done,
    Timeout,
    /// Its process ended, or was ended, during a call.
    Died,
    /// The module does not import.
    Import,
    Expression,
    /// An exception in the worker's own code.
    Fault,
}

/// What a task used that can make its outcomes vary: randomness, and the monotonic clock, a bit each.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
pub(crate) struct Suspicion(u8);

impl Suspicion {
    pub fn add(&mut self, other: Self) {
        self.0 |= other.0;
    }

    pub fn is_any(self) -> bool {
        self.0 != 0
    }

    /// Whether a number that varies can only be a measured time.
    pub fn is_only_time(self) -> bool {
        self.0 == 2
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct WorkerReply {
    pub end: Ending,
    pub detail: String,
    /// Each a letter for the kind of look, and then a path.
    accessed: Vec<String>,
    pub suspect: Suspicion,
    #[serde(skip)]
    pub body: String,
}

impl WorkerReply {
    /// The looks at the file system that the task, and the import before it, have taken.
    pub fn accessed(&self) -> impl Iterator<Item = Access> {
        self.accessed.iter().filter_map(|look| {
            let (letter, path) = look.split_at_checked(1)?;
            let kind = match letter.as_bytes()[0] {
                look::WRITTEN | look::EXECUTED => return None,
                look::READ => AccessKind::Read,
                look::PROBED => AccessKind::Probed,
                look::LISTED => AccessKind::Listed,
                _ => AccessKind::Sought,
            };
            Some(Access { path: path.into(), kind })
        })
    }
}

#[derive(Deserialize)]
struct Greeting {
    interpreter: String,
    bytecode: BTreeMap<String, String>,
}

pub(crate) struct Channel {
    process: Process,
    /// Such as `CPython 3.12.1`.
    pub interpreter: String,
}

impl Channel {
    pub fn open(stage: &Stage) -> Result<Self, Error> {
        let process = stage.sandbox.spawn(&stage.job)?;
        let mut channel = Self { process, interpreter: String::new() };
        let greeting: Greeting = match channel.head(START_PATIENCE) {
            Err(Error::Worker(cause)) => {
                return Err(Error::Interpreter {
                    name: stage.interpreter.path().to_string(),
                    cause,
                });
            }
            greeting => greeting?,
        };
        for (name, digits) in &greeting.bytecode {
            worker::keep_bytecode(&stage.worker, name, digits);
        }
        channel.interpreter = greeting.interpreter;
        Ok(channel)
    }

    /// `inputs` are lines that follow the task.
    pub fn ask(
        &mut self,
        address: Address,
        task: &serde_json::Value,
        inputs: &str,
    ) -> Result<WorkerReply, Error> {
        let (op, mode, count) = (&task["op"], &task["mode"], inputs.matches('\n').count());
        self.process.note(format_args!("{op} {mode} of {count} inputs: {address:?}"));
        let (task, start) = (task.to_string(), Instant::now());
        let head = serde_json::json!([address, task.len() + 1 + inputs.len()]);
        self.process.send(format!("{head}\n{task}\n{inputs}").into_bytes());
        let mut reply: WorkerReply = self.head(PATIENCE)?;
        reply.body = self.line(PATIENCE)?;
        let (end, time) = (&reply.end, start.elapsed());
        self.process.note(format_args!("{end:?} after {time:.1?}. {}", reply.detail));
        match reply.end {
            Ending::Expression => Err(Error::Expression(reply.detail)),
            Ending::Fault => Err(self.fault(reply.detail)),
            _ => Ok(reply),
        }
    }

    fn fault(&self, cause: impl std::fmt::Display) -> Error {
        Error::Worker(self.process.explain(cause))
    }

    fn head<T: DeserializeOwned>(&mut self, patience: Duration) -> Result<T, Error> {
        let line = self.line(patience)?;
        serde_json::from_str(&line)
            .map_err(|error| self.fault(format!("its reply cannot be read: {error}")))
    }

    fn line(&mut self, patience: Duration) -> Result<String, Error> {
        match self.process.recv_line(patience) {
            Ok(line) => Ok(String::from_utf8_lossy(&line).into_owned()),
            Err(Stopped::Closed) => Err(match self.process.finish(Duration::from_secs(10)) {
                Exit::Lost(cause) => pyrity_sandbox::Error::Lost(cause).into(),
                exit => self.fault(match self.process.stderr_tail().trim() {
                    "" => format!("it ended with {exit}"),
                    said => said.replace(|char: char| char.is_control() && char != '\n', " "),
                }),
            }),
            Err(stopped) => Err(self.fault(stopped)),
        }
    }
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    serde_json::from_str(text)
        .map_err(|error| Error::Worker(format!("its reply cannot be read: {error}")))
}
