//! Has the runner in the sandbox make the runs of inputs. What comes back is not trusted.

use std::time::Duration;

use pyrity_corpora::program::Run;
use pyrity_corpora::{
    Answer, Binding, Effects, Input, PortEnd, PortResult, Reason, Signature, Touch, Value,
    limit_after_hangs,
};
use pyrity_sandbox::{Exit, Process, Stopped};
use pyrity_world::Base;
use pyrity_world::conversation::Script;
use pyrity_world::runs::{Ran, RunEnd, RunRequest};

use super::{Programs, Staged};
use crate::Error;

/// The runner keeps the limits itself, so a longer silence is the sandbox's fault.
const SILENCE: Duration = Duration::from_secs(600);
/// However many hangs there were, a run gets this long.
const LEAST_LIMIT: Duration = Duration::from_millis(200);
const PANIC_STATUS: u8 = 101;

pub struct ProgramRunner<'a> {
    programs: &'a Programs,
    guided: bool,
    /// With the entry that it was started for.
    process: Option<(String, Process)>,
    hangs: u32,
}

impl<'a> ProgramRunner<'a> {
    pub fn new(programs: &'a Programs, guided: bool) -> Self {
        Self { programs, guided, process: None, hangs: 0 }
    }

    /// The inputs share one entry.
    pub fn run(&mut self, inputs: &[&Input]) -> Result<Vec<PortResult>, Error> {
        let (programs, entry) = (self.programs, inputs.first().map_or("", |input| input.entry()));
        let (Some(port), Some(start)) = (programs.port(entry), programs.api.functions.get(entry))
        else {
            return Ok(vec![PortResult::default(); inputs.len()]);
        };
        let base = Base::new(&programs.api.base_world(start));
        inputs
            .iter()
            .map(|input| match port {
                Ok(staged) => {
                    let runs = self.ask(input, staged, &base)?;
                    self.result(input, runs)
                }
                Err(binding) => Ok(skipped(input, binding)),
            })
            .collect()
    }

    fn ask(&mut self, input: &Input, staged: &Staged, base: &Base) -> Result<Vec<Ran>, Error> {
        let known = self.process.take().filter(|(entry, _)| entry == input.entry());
        let full = self.programs.time_limit / if self.guided { 4 } else { 1 };
        let request = RunRequest {
            command: staged.command.clone(),
            base: known.is_none().then(|| base.text.clone()),
            layout: base.under(&input.world),
            runs: input
                .calls
                .iter()
                .filter_map(Run::of)
                .map(|run| (run.words, run.stdin))
                .collect(),
            script: Script::of(&self.programs.api, input),
            limit: limit_after_hangs(full, self.hangs, LEAST_LIMIT.min(full)),
            wants_features: self.guided,
        };
        if let Some(problem) = request.layout.problem.clone() {
            self.process = known;
            return Ok(vec![RunEnd::NoWorld(problem).into()]);
        }
        let mut process =
            known.map_or_else(|| self.programs.sandbox.spawn(&staged.job), |(_, it)| Ok(it))?;
        process.send([serde_json::to_vec(&request).unwrap_or_default(), vec![b'\n']].concat());
        match process.recv_line(SILENCE).map(|line| serde_json::from_slice(&line)) {
            Ok(Ok(runs)) => {
                self.process = Some((input.entry().into(), process));
                Ok(runs)
            }
            Err(Stopped::Timeout) => Err(Error::Worker(process.explain("does not answer"))),
            // A program can end the runner, or write into its answers. The next input gets a new one.
            _ => match process.finish(Duration::from_secs(10)) {
                Exit::Lost(cause) => Err(pyrity_sandbox::Error::Lost(cause).into()),
                Exit::Code(1..128) => Err(Error::Worker(
                    process
                        .explain(format!("ended: {}", process.stderr_tail().trim().escape_debug())),
                )),
                _ => Ok(vec![RunEnd::NoWorld("disturbs the process that runs it".into()).into()]),
            },
        }
    }

    fn result(&mut self, input: &Input, runs: Vec<Ran>) -> Result<PortResult, Error> {
        let mut result = PortResult {
            answers: vec![PortEnd::Returned(Value::None).into()],
            ..PortResult::default()
        };
        let signatures = input
            .calls
            .iter()
            .skip(1)
            .filter_map(|call| self.programs.api.functions.get(&call.function));
        for (mut ran, signature) in runs.into_iter().zip(signatures) {
            self.hangs += u32::from(matches!(
                ran.end,
                RunEnd::Timeout | RunEnd::NoReply(true, _) | RunEnd::NoServer(_)
            ));
            result.answers[0].effects.touches.append(&mut ran.settings);
            result.features.append(&mut ran.features);
            result.answers.push(self.answer(ran, signature)?);
        }
        Ok(result)
    }

    fn answer(&self, mut ran: Ran, signature: &Signature) -> Result<Answer, Error> {
        let out_of_reach =
            |touch: &Touch| matches!(touch, Touch::Clock | Touch::Request(_) | Touch::Postgres);
        let not_run = |what: String| PortEnd::Skipped {
            reason: Reason::Environment,
            detail: format!("the port {what}"),
        };
        let end = match ran.end {
            RunEnd::NoExecutable(cause) => {
                let cause = format!(
                    "it does not start in the sandbox, which shows only the project and /usr: {}",
                    cause.escape_debug()
                );
                return Err(Error::setting(self.programs.table(&signature.module), cause));
            }
            RunEnd::NoWorld(problem) => not_run(problem),
            RunEnd::NoServer(why) => {
                let detail = format!(
                    "the port's server does not start: it {why}{}",
                    with_log(&std::mem::take(&mut ran.stderr))
                );
                PortEnd::Skipped { reason: Reason::Build, detail }
            }
            _ if !ran.is_in_world && signature.world.touches.iter().any(out_of_reach) => not_run(
                "is a static executable, which the clock and the servers of its world cannot reach"
                    .into(),
            ),
            RunEnd::Exited(PANIC_STATUS) if let Some(panic) = self.panic(&ran.stderr) => panic,
            RunEnd::Exited(status) => PortEnd::Exited(status),
            RunEnd::Replied(status) => PortEnd::Replied(status),
            RunEnd::NoReply(_, what) => {
                let log = std::mem::take(&mut ran.stderr);
                self.panic(&log).unwrap_or_else(|| {
                    PortEnd::Crash(format!("the server {what}{}", with_log(&log)))
                })
            }
            RunEnd::Signal(_)
                if String::from_utf8_lossy(ran.stderr.as_bytes())
                    .contains("has overflowed its stack") =>
            {
                PortEnd::Crash("stack overflow".into())
            }
            RunEnd::Signal(signal) => PortEnd::Crash(format!("signal {signal}")),
            RunEnd::Timeout => PortEnd::Timeout,
            RunEnd::TooMuchOutput => PortEnd::Crash("output past the limit of size".into()),
        };
        let mut world = ran.changes.world;
        world.0.extend((!ran.stderr.is_none()).then(|| ("stderr".into(), ran.stderr)));
        ran.touches.append(&mut ran.changes.touches);
        let unread = ran
            .changes
            .problem
            .map(|problem| format!("leaves a world that cannot be read: {problem}"));
        let outside = ran.changes.effects.into_iter().chain(unread).collect();
        let effects = Effects {
            stdout: ran.stdout,
            world,
            outside,
            touches: ran.touches,
            ..Effects::default()
        };
        Ok(Answer { effects, ..end.into() }.tidied(signature))
    }

    /// Reads `thread 'main' panicked at src/main.rs:3:5:`, and the message on the next line.
    fn panic(&self, stderr: &Value) -> Option<PortEnd> {
        let text = String::from_utf8_lossy(stderr.as_bytes());
        let mut lines = text.rsplit_once(" panicked at ")?.1.lines();
        let mut place = lines.next()?.rsplitn(4, ':').skip(2);
        let (line, file) = (place.next().and_then(|line| line.parse().ok()), place.next());
        let location = file
            .zip(line)
            .and_then(|(file, line)| self.programs.places()?.locate(file.into(), line));
        Some(PortEnd::Panic { message: lines.next().unwrap_or_default().into(), location })
    }
}

fn skipped(input: &Input, binding: &Binding) -> PortResult {
    let Binding::NotRun { reason, detail, .. } = binding else { return PortResult::default() };
    let answer = Answer::from(PortEnd::Skipped { reason: *reason, detail: detail.clone() });
    PortResult { answers: vec![answer; input.calls.len()], ..PortResult::default() }
}

/// The last lines of a server's log, to follow what it did.
fn with_log(log: &Value) -> String {
    let text = String::from_utf8_lossy(log.as_bytes());
    let lines = Vec::from_iter(text.trim().lines());
    match lines[lines.len().saturating_sub(4)..].join(" | ") {
        tail if tail.is_empty() => ", and its log is empty".into(),
        tail => format!("; its log ends with {}", Value::Str(tail)),
    }
}
