//! Runs inputs through the harness, in the sandbox.

mod answer;
mod names;
mod request;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use pyrity_corpora::{Api, Detail, Input, PortError, PortResult, Runner, Stderr};
use pyrity_sandbox::{Exit, Job, Mount, Process, Sandbox, Stopped};
use pyrity_world::{Watch, record};

pub use self::request::ends_sequence;

use self::answer::Ended;
use self::request::HarnessBatch;
use crate::compile::Compiled;
use crate::runtime::bytes::{Reader, flag, from_line};
use crate::table::Table;
use crate::{Error, Settings};

/// The supervisor sends a line every second, so a longer silence is the sandbox's fault.
const SILENCE: Duration = Duration::from_secs(120);
const GUEST: &str = "/port/harness";

pub struct Harness {
    pub table: Table,
    pub api: Api,
    /// Absent if the port does not compile.
    job: Option<Job>,
    sandbox: Arc<dyn Sandbox>,
    time_limit: Duration,
    compares_stderr: bool,
    /// The hangs that were confirmed, by entry, and apart for hunts.
    hangs: Mutex<BTreeMap<(String, bool), u64>>,
}

impl Harness {
    pub fn new(
        compiled: Compiled,
        api: &Api,
        sandbox: Arc<dyn Sandbox>,
        settings: &Settings,
    ) -> Result<Self, Error> {
        let Compiled { table, executable, sources, .. } = compiled;
        let watch = Watch::install(&settings.work).map_err(Error::file("write", &settings.work))?;
        // The port finds its own files where it was compiled, as through `CARGO_MANIFEST_DIR`.
        let job = executable.map(|executable| {
            let job = Job::new(GUEST).mount(Mount::read_only(executable, GUEST));
            let quiet = sources.iter().map(|mount| mount.guest.as_path());
            let mut job =
                watch.job(job, quiet.chain([GUEST.into()])).env(record::VARIABLES_VARIABLE, "1");
            job.mounts.extend(sources.iter().cloned());
            job
        });
        Ok(Self {
            table,
            api: api.clone(),
            job,
            sandbox,
            time_limit: settings.time_limit,
            compares_stderr: api
                .functions
                .values()
                .any(|function| function.world.stderr != Stderr::Ignore),
            hangs: Mutex::default(),
        })
    }

    fn hangs(&self) -> MutexGuard<'_, BTreeMap<(String, bool), u64>> {
        self.hangs.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn spawn(&self) -> Result<Process, Error> {
        let job = self.job.as_ref().ok_or_else(|| Error::Worker("was not built".into()))?;
        Ok(self.sandbox.spawn(job)?)
    }
}

pub struct Worker<'a> {
    harness: &'a Harness,
    guided: bool,
    /// Started by the first call that needs it.
    process: Option<Process>,
    /// What the present child has been running.
    entry: Option<String>,
    spent: Duration,
}

impl<'a> Worker<'a> {
    pub fn new(harness: &'a Harness, guided: bool) -> Self {
        Self { harness, guided, process: None, entry: None, spent: Duration::ZERO }
    }

    pub fn time(mut self, inputs: &[&Input]) -> Result<Duration, Error> {
        self.answer(inputs, 0).map(|_| self.spent)
    }

    fn answer(&mut self, inputs: &[&Input], asked: u64) -> Result<Vec<PortResult>, Error> {
        let mut replies = Vec::with_capacity(inputs.len());
        for mut inputs in inputs.chunk_by(|a, b| a.entry() == b.entry()) {
            while !inputs.is_empty() {
                let request = HarnessBatch::of(self.harness, &mut inputs);
                let ended = self.exchange(&request, asked)?;
                replies.extend(request.replies(ended));
            }
        }
        Ok(replies)
    }

    /// `asked` holds the flags that the caller wants.
    fn exchange(&mut self, request: &HarnessBatch, asked: u64) -> Result<Vec<Ended>, Error> {
        if request.sent == 0 {
            return Ok(Vec::new());
        }
        let key = (request.entry.to_owned(), self.guided);
        let fresh = self.entry.replace(key.0.clone()).as_ref() != Some(&key.0);
        let flags = [
            (fresh, flag::FRESH),
            (self.guided, flag::GUIDED),
            (
                self.harness
                    .api
                    .functions
                    .get(request.entry)
                    .is_some_and(|entry| entry.shared_state.is_some()),
                flag::ISOLATED,
            ),
            (self.harness.compares_stderr, flag::STDERR),
            (true, asked),
        ];
        let flags = flags.into_iter().filter(|(is_set, _)| *is_set).map(|(_, flag)| flag).sum();
        let hangs = self.harness.hangs().get(&key).copied().unwrap_or(0);
        let mut process = self.process.take().map_or_else(|| self.harness.spawn(), Ok)?;
        process.note(format_args!("{} inputs of {}, flags {flags}", request.sent, key.0));
        process.send(request.frame(flags, self.harness.time_limit, hangs));
        let mut ended = Vec::with_capacity(request.sent);
        while ended.len() < request.sent {
            let records = from_line(
                &process.recv_line(SILENCE).map_err(|stopped| lost(&mut process, stopped))?,
            );
            let mut records = Reader(&records);
            while !records.0.is_empty() {
                let one = Ended::read(&mut records, &self.harness.table.places);
                let Some(one) = one else {
                    let cause = "whose port may write to memory that is not its own";
                    return Err(Error::Worker(
                        process.explain(format!("sent a damaged answer for {}, {cause}", key.0)),
                    ));
                };
                self.spent = self.spent.saturating_add(one.spent);
                if one.hung {
                    *self.harness.hangs().entry(key.clone()).or_default() += 1;
                }
                ended.push(one);
            }
        }
        self.process = Some(process);
        Ok(ended)
    }
}

fn lost(process: &mut Process, stopped: Stopped) -> Error {
    if stopped != Stopped::Closed {
        return Error::Worker(process.explain(format!("does not answer ({stopped})")));
    }
    match process.finish(Duration::from_secs(10)) {
        Exit::Lost(cause) => pyrity_sandbox::Error::Lost(cause).into(),
        exit => Error::Worker(process.explain(format!(
            "ended ({exit}): {}",
            process.stderr_tail().lines().last().unwrap_or_default().escape_debug()
        ))),
    }
}

impl Runner for Worker<'_> {
    fn run(&mut self, inputs: &[&Input], detail: Detail) -> Result<Vec<PortResult>, PortError> {
        let asked = match detail {
            Detail::Operands if self.guided => flag::OPERANDS,
            Detail::Path if self.guided => flag::PATH,
            _ => 0,
        };
        Ok(self.answer(inputs, asked)?)
    }

    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        Ok(self.answer(&[input], flag::LONG)?)
    }

    fn forget(&mut self) {
        self.entry = None;
    }
}
