//! A running job and the channel to it, the same for both backends.

use std::collections::VecDeque;
use std::fmt;
use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use crate::log::Log;
use crate::{Error, Job, Sandbox, platform};

/// The longest line that a job may send, and the most that [`run`] keeps of its stdout.
const MAX_LINE: usize = 64 << 20;
const STDERR_TAIL: usize = 64 << 10;
/// Chunks read ahead of the caller. Past these the job blocks, so endless output costs no memory.
const READ_AHEAD: usize = 64;
/// How long a killed job may take to go.
const GRACE: Duration = Duration::from_secs(10);

/// Why no line came.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Stopped {
    /// The job still runs; a later call goes on with the same line.
    #[error("the sandboxed process did not answer in time")]
    Timeout,
    /// The job has ended; [`Process::finish`] says how.
    #[error("the sandboxed process ended")]
    Closed,
    /// The line passed 64 MiB. The job has been killed.
    #[error("the sandboxed process wrote a line of more than 64 MiB")]
    TooLong,
}

/// How a job ended.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Exit {
    /// Its exit code, or 128 plus the signal that ended it.
    Code(i32),
    /// It was killed because its time was up.
    TimedOut,
    /// The sandbox itself failed, as when the daemon vanishes. This says nothing about the job.
    Lost(String),
}

impl Exit {
    pub fn success(&self) -> bool {
        *self == Self::Code(0)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code @ 129..=192) => write!(f, "signal {}", code - 128),
            Self::Code(code) => write!(f, "exit code {code}"),
            Self::TimedOut => f.write_str("a time-out"),
            Self::Lost(cause) => f.write_str(cause),
        }
    }
}

/// All that a finished job left.
#[derive(Debug, Clone)]
pub struct Output {
    pub exit: Exit,
    /// The first 64 MiB.
    pub stdout: Vec<u8>,
    /// The last 64 KiB.
    pub stderr: String,
}

/// Runs a job to its end with an empty stdin. One that outlasts `timeout` is [`Exit::TimedOut`].
pub fn run(sandbox: &dyn Sandbox, job: &Job, timeout: Duration) -> Result<Output, Error> {
    let mut process = sandbox.spawn(job)?;
    let mut stdout = Vec::new();
    let exit = process.drain(timeout, |chunk| {
        stdout.extend_from_slice(&chunk[..chunk.len().min(MAX_LINE - stdout.len())]);
    });
    match exit {
        Exit::Lost(cause) => Err(Error::Lost(cause)),
        exit => Ok(Output { exit, stdout, stderr: process.stderr_tail() }),
    }
}

enum ProcessEvent {
    Stdout(Vec<u8>),
    Closed,
    Exit(Exit),
}

/// The end of a job's stderr, and the log that gets all of it.
#[derive(Default)]
struct Stderr {
    tail: VecDeque<u8>,
    log: Option<Log>,
}

type Tail = Arc<Mutex<Stderr>>;

fn lock(stderr: &Tail) -> MutexGuard<'_, Stderr> {
    stderr.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Where a backend puts what the job writes.
pub(crate) struct Sink {
    events: SyncSender<ProcessEvent>,
    stderr: Tail,
}

// Once the `Process` is gone, output is still read and dropped: a daemon cannot remove a container
// whose output is stuck.
impl Sink {
    pub fn stdout(&self, chunk: &[u8]) {
        let _ = self.events.send(ProcessEvent::Stdout(chunk.to_vec()));
    }

    pub fn stderr(&self, chunk: &[u8]) {
        let Stderr { tail, log } = &mut *lock(&self.stderr);
        log.iter_mut().for_each(|log| log.write(chunk));
        tail.extend(chunk);
        let excess = tail.len().saturating_sub(STDERR_TAIL);
        tail.drain(..excess);
    }

    pub fn close(&self) {
        let _ = self.events.send(ProcessEvent::Closed);
    }
}

/// A running job. Dropping it kills the job and all that it started.
pub struct Process {
    stdin: Option<Sender<Vec<u8>>>,
    events: Receiver<ProcessEvent>,
    stderr: Tail,
    chunk: io::Cursor<Vec<u8>>,
    line: Vec<u8>,
    closed: bool,
    exit: Option<Exit>,
    lifeline: Option<Box<dyn Send>>,
}

impl Process {
    /// `pump` feeds the sink until the job ends. Dropping `lifeline` must kill the job.
    pub(crate) fn new(
        mut stdin: impl Write + Send + 'static,
        pump: impl FnOnce(&Sink) -> Exit + Send + 'static,
        lifeline: impl Send + 'static,
    ) -> io::Result<Self> {
        let (queue, queued) = mpsc::channel::<Vec<u8>>();
        thread::Builder::new()
            .name("sandbox-stdin".into())
            .spawn(move || queued.iter().try_for_each(|bytes| stdin.write_all(&bytes)))?;

        let (sender, events) = mpsc::sync_channel(READ_AHEAD);
        let stderr = Tail::default();
        let sink = Sink { events: sender, stderr: stderr.clone() };
        thread::Builder::new().name("sandbox-stdout".into()).spawn(move || {
            let _ = sink.events.send(ProcessEvent::Exit(pump(&sink)));
        })?;

        Ok(Self {
            stdin: Some(queue),
            events,
            stderr,
            chunk: io::Cursor::default(),
            line: Vec::new(),
            closed: false,
            exit: None,
            lifeline: Some(Box::new(lifeline)),
        })
    }

    /// Queues bytes for the job's stdin, adding no newline. Never blocks; a job that has ended
    /// shows in [`recv_line`](Self::recv_line).
    pub fn send(&self, bytes: Vec<u8>) {
        if let Some(stdin) = &self.stdin {
            let _ = stdin.send(bytes);
        }
    }

    /// Ends the job's stdin after what is queued.
    pub fn close_stdin(&mut self) {
        self.stdin = None;
    }

    /// The next whole line of stdout, without its newline. A last line that was cut short is dropped.
    pub fn recv_line(&mut self, timeout: Duration) -> Result<Vec<u8>, Stopped> {
        let mut started = None;
        loop {
            // Reading from memory cannot fail.
            let _ = self.chunk.read_until(b'\n', &mut self.line);
            let whole = self.line.pop_if(|last| *last == b'\n').is_some();
            if self.line.len() > MAX_LINE {
                (self.line, self.chunk) = Default::default();
                (self.closed, self.lifeline) = (true, None);
                return Err(Stopped::TooLong);
            }
            if whole {
                return Ok(std::mem::take(&mut self.line));
            }
            if self.closed {
                return Err(Stopped::Closed);
            }
            let waited = started.get_or_insert_with(Instant::now).elapsed();
            let chunk = self.next_chunk(timeout.saturating_sub(waited))?;
            self.chunk = io::Cursor::new(chunk);
        }
    }

    /// The last 64 KiB of stderr. It is untrusted text.
    pub fn stderr_tail(&self) -> String {
        String::from_utf8_lossy(lock(&self.stderr).tail.make_contiguous()).into_owned()
    }

    pub(crate) fn log_to(&self, mut log: Log) {
        let mut stderr = lock(&self.stderr);
        log.write(stderr.tail.make_contiguous());
        stderr.log = Some(log);
    }

    /// Adds a line to the job's log, if it has one.
    pub fn note(&self, line: fmt::Arguments<'_>) {
        lock(&self.stderr).log.iter_mut().for_each(|log| log.write(format!("{line}\n").as_bytes()));
    }

    /// The cause of a failure of this job, as its log gets it too, and then where that log is.
    pub fn explain(&self, cause: impl fmt::Display) -> String {
        self.note(format_args!("{cause}"));
        match &lock(&self.stderr).log {
            Some(log) => format!("{cause} (its log is {})", log.path),
            None => cause.to_string(),
        }
    }

    /// Ends stdin, drops the rest of stdout, and waits for the job, which is killed after `timeout`.
    pub fn finish(&mut self, timeout: Duration) -> Exit {
        self.drain(timeout, |_| {})
    }

    fn drain(&mut self, timeout: Duration, mut keep: impl FnMut(&[u8])) -> Exit {
        self.close_stdin();
        let mut exit = self.wait(timeout, &mut keep);
        if exit.is_none() && self.closed {
            // The job was in time, and a busy daemon is slow to say how it ended.
            exit = self.wait(GRACE, &mut keep);
        }
        self.lifeline = None;
        let exit = exit.unwrap_or_else(|| match self.wait(GRACE, &mut keep) {
            Some(Exit::Lost(cause)) => Exit::Lost(cause),
            Some(_) => Exit::TimedOut,
            None => Exit::Lost(
                "the sandbox did not end a job when told to; `pyrity doctor` checks it".into(),
            ),
        });
        self.exit.insert(exit).clone()
    }

    fn wait(&mut self, timeout: Duration, keep: &mut impl FnMut(&[u8])) -> Option<Exit> {
        let started = Instant::now();
        while self.exit.is_none() {
            keep(&self.next_chunk(timeout.checked_sub(started.elapsed())?).ok()?);
        }
        self.exit.clone()
    }

    /// Takes one event; the chunk is empty if it was not output.
    fn next_chunk(&mut self, timeout: Duration) -> Result<Vec<u8>, Stopped> {
        let event = self.events.recv_timeout(timeout);
        platform::sleep_if_stopped();
        match event {
            Ok(ProcessEvent::Stdout(chunk)) => return Ok(chunk),
            Err(RecvTimeoutError::Timeout) => return Err(Stopped::Timeout),
            Ok(ProcessEvent::Closed) => {}
            Ok(ProcessEvent::Exit(exit)) => self.exit = Some(exit),
            Err(RecvTimeoutError::Disconnected) => {
                self.exit.get_or_insert(Exit::Lost("the sandbox's output was lost".into()));
            }
        }
        self.closed = true;
        Ok(Vec::new())
    }
}

impl fmt::Debug for Process {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Process").field("exit", &self.exit).finish_non_exhaustive()
    }
}
