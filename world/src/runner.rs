//! The runner: pyrity's own executable in the sandbox, where it starts a port's program for each run.
//!
//! It is the child of a shell, which as process 1 holds the listener. It does not load the shim, so
//! its own clock is the real one.

mod child;
mod server;
mod tasks;

use std::fs::File;
use std::io::{self, BufRead, Read, Write};
use std::net::{Ipv4Addr, Shutdown, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use pyrity_corpora::{Touch, World};

use crate::Changes;
use crate::helper::STDIN;
use crate::process::Record;
use crate::record::{self, event};
use crate::runs::{Ran, RunEnd, RunRequest};
use crate::watch::{GUEST_SHIM, touches};

const HELPER_PATIENCE: Duration = Duration::from_secs(100);
/// What the shell adds to the variables, and the Python's side does not have.
const SHELL_VARIABLES: [&str; 5] = ["PWD", "OLDPWD", "SHLVL", "_", record::RUNNER_VARIABLE];

struct Runner {
    record: Record,
    base: String,
    /// What the helper was last told to lay out.
    entered: Option<String>,
    /// Where the last server listened.
    address: SocketAddr,
}

pub fn serve() -> io::Result<()> {
    let mut runner = Runner {
        record: Record::map()?,
        base: String::new(),
        entered: None,
        address: (Ipv4Addr::LOCALHOST, server::PORT).into(),
    };
    child::adopt_orphans();
    for line in io::stdin().lock().lines() {
        let mut answer = serde_json::to_vec(&runner.input(serde_json::from_str(&line?)?)?)?;
        answer.push(b'\n');
        io::stdout().write_all(&answer)?;
    }
    Ok(())
}

impl Runner {
    fn input(&mut self, mut request: RunRequest) -> io::Result<Vec<Ran>> {
        if let Some(base) = request.base.take() {
            (self.base, self.entered) = (base, None);
        }
        self.record.set_clock(request.layout.clock);
        if let Some(problem) = self.enter(&request) {
            return Ok(vec![RunEnd::NoWorld(problem).into()]);
        }
        if let Some(script) = &request.script {
            return self.converse(&request, script);
        }
        let mut all = Vec::<Ran>::new();
        for (words, stdin) in &request.runs {
            all.push(self.run(&request, words, stdin.as_deref())?);
            if !all.last().is_some_and(|ran| matches!(ran.end, RunEnd::Exited(_))) {
                break;
            }
            self.record.step_clock();
        }
        Ok(all)
    }

    /// Says why the world cannot be laid out, if it cannot.
    fn enter(&mut self, RunRequest { layout, .. }: &RunRequest) -> Option<String> {
        if self.record.word(record::LISTENING).load(SeqCst) != 1 {
            return crate::effects(&crate::EFFECTS, event::UNWATCHED).pop();
        }
        if self.is_dirty() || self.entered.as_ref() != Some(&layout.text) {
            let problem = self.ask(&format!("e{}\n{}", self.base, layout.text)).problem;
            self.entered = problem.is_none().then(|| layout.text.clone());
            return problem
                .map(|problem| format!("has a world that cannot be laid out: {problem}"));
        }
        None
    }

    fn is_dirty(&self) -> bool {
        self.record.word(record::DIRTY).load(SeqCst) != 0
    }

    fn run(
        &mut self,
        request: &RunRequest,
        words: &[String],
        stdin: Option<&str>,
    ) -> io::Result<Ran> {
        let usual = if request.layout.has_stdin { STDIN } else { "/dev/null" };
        let path = Path::new(World::WORKING_FOLDER).join(stdin.unwrap_or(usual));
        // A pipe that an earlier run has left there would never open.
        let Ok(input) = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path)
        else {
            return Ok(RunEnd::NoWorld("lacks the file that is to be its stdin".into()).into());
        };
        let mut command = command(request)?;
        command.args(words).stdin(input);
        self.forget_events();
        self.record.word(record::LOADED).store(0, SeqCst);
        let (end, stdout, stderr) = child::run(command, request.limit)?;
        let mut ran = Ran { stdout, stderr, ..self.ran(end) };
        ran.touches.extend(stdin.map(|_| Touch::File(path.to_string_lossy().into())));
        self.finish(request, &mut ran);
        Ok(ran)
    }

    fn forget_events(&self) {
        self.record.take_looks();
        self.record.word(record::EVENTS).store(0, SeqCst);
    }

    /// With all that has happened since the events were forgotten.
    fn ran(&self, end: RunEnd) -> Ran {
        // What ends a run that does not exit is a signal: its own, or the runner's.
        let is_cut_short = matches!(
            end,
            RunEnd::Signal(_) | RunEnd::Timeout | RunEnd::TooMuchOutput | RunEnd::NoReply(..)
        );
        let events = self.record.word(record::EVENTS).load(SeqCst)
            & !if is_cut_short { event::SIGNAL } else { 0 };
        let (touches, effects) = touches(events, &self.record.take_looks());
        let mut changes = if self.is_dirty() { self.ask("c") } else { Changes::default() };
        changes.effects.extend(effects);
        Ran {
            changes,
            touches,
            is_in_world: self.record.word(record::LOADED).load(SeqCst) == 1,
            ..end.into()
        }
    }

    /// For when the executable has ended.
    fn finish(&mut self, request: &RunRequest, last: &mut Ran) {
        if child::end_the_rest() {
            // The helper went with them.
            self.entered = None;
            last.changes.effects.extend(
                matches!(last.end, RunEnd::Exited(_)).then(|| "leaves a process running".into()),
            );
        }
        last.features = Some(self.record.take_features())
            .filter(|_| request.wants_features)
            .unwrap_or_default();
    }

    fn ask(&self, request: &str) -> Changes {
        let exchange = || {
            let (started, mut answer) = (Instant::now(), Vec::new());
            let mut helper = loop {
                match UnixStream::connect(record::HELPER_SOCKET) {
                    Err(_) if started.elapsed() < HELPER_PATIENCE => child::start_helper(),
                    connected => break connected?,
                }
                std::thread::sleep(Duration::from_millis(1));
            };
            helper.set_read_timeout(Some(HELPER_PATIENCE))?;
            helper.write_all(request.as_bytes()).and(helper.shutdown(Shutdown::Write))?;
            helper.read_to_end(&mut answer)?;
            io::Result::Ok(serde_json::from_slice(&answer)?)
        };
        exchange().unwrap_or_else(|_| Changes {
            problem: Some("pyrity's helper does not answer in the sandbox".into()),
            ..Changes::default()
        })
    }
}

/// The executable with its variables, in the working folder.
fn command(request: &RunRequest) -> io::Result<Command> {
    let (program, fixed) = request.command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command.args(fixed).current_dir(World::WORKING_FOLDER).env("LD_PRELOAD", GUEST_SHIM);
    SHELL_VARIABLES.iter().for_each(|name| _ = command.env_remove(name));
    command.envs(request.script.is_some().then_some(("PORT", server::PORT.to_string())));
    for (name, value) in &request.layout.env {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    Ok(command)
}
