//! A port that is any program: it reads one call per line of JSON, and writes one answer per line.

use std::fs;
use std::sync::Arc;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{
    Answer, Api, Binding, Call, Detail, Effects, Failure, Fields, Input, PortEnd, PortError,
    PortResult, Reason, Runner, Signature, Value,
};
use pyrity_sandbox::{Exit, Filter, Job, Mount, Process, Sandbox, Stopped, copy_through};

use pyrity_world::{LASTING, Outside, Watch};
use serde::{Deserialize, Serialize};

use crate::run::ends_sequence;
use crate::{Error, Settings, files};

const GUEST: &str = "/port";
const GIVEN: &str = "/given";
/// A program's first answer may have to wait for its runtime.
const START: u32 = 5;

pub struct CommandPort {
    job: Job,
    watch: Watch,
    shown: String,
    api: Api,
    sandbox: Arc<dyn Sandbox>,
    time_limit: Duration,
}

#[derive(Serialize)]
struct Question<'a> {
    function: &'a str,
    args: Fields,
    /// False for the later calls of a sequence.
    first: bool,
}

#[derive(Deserialize)]
struct Said {
    #[serde(flatten)]
    end: SaidEnd,
    #[serde(default)]
    after: Fields,
    #[serde(default)]
    stdout: Value,
    /// With an error: `fields`, `message` and `yielded`.
    #[serde(flatten)]
    failure: Failure,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum SaidEnd {
    Value(Value),
    Error(String),
    Inexpressible(String),
    Unbound(serde::de::IgnoredAny),
}

/// All the files that a command can see: the project's, and those that its words name.
pub fn files(settings: &Settings, words: &[String]) -> Vec<Utf8PathBuf> {
    let named = words.iter().map(|word| settings.base.join(word));
    named.filter(|file| file.is_file() && !is_system(file)).chain(visible(settings).1).collect()
}

fn is_system(file: &Utf8Path) -> bool {
    ["/usr", "/bin"].iter().any(|system| file.starts_with(system))
}

/// What a command sees of the project, and those files. It could pass each call on to the legacy,
/// and reports, which name its hash, cannot be part of that hash.
fn visible(settings: &Settings) -> (Filter, Vec<Utf8PathBuf>) {
    let mut filter = settings.filter.clone();
    filter.leave_out.extend(settings.legacy.iter().chain([&settings.work]).cloned());
    let (mut pending, mut files) = (vec![settings.base.clone()], Vec::new());
    while let Some(folder) = pending.pop() {
        for entry in folder.read_dir_utf8().into_iter().flatten().flatten() {
            let path = entry.path();
            if is_report_folder(path) {
                filter.leave_out.push(path.into());
            } else if filter.shows(settings.base.as_std_path(), path.as_std_path()) {
                let is_folder = entry.file_type().is_ok_and(|kind| kind.is_dir());
                if is_folder { &mut pending } else { &mut files }.push(entry.into_path());
            }
        }
    }
    (filter, files)
}

fn is_report_folder(path: &Utf8Path) -> bool {
    ["report.json", "attestation.json"].iter().all(|name| path.join(name).exists())
}

/// Copies what a command may see into a folder of this name. Gives the mounts that show it, and the
/// command's words with each file by its path in the sandbox. `key` is its place in the config.
pub fn stage(
    settings: &Settings,
    key: &str,
    words: &[String],
    name: &str,
) -> Result<(Vec<Mount>, Vec<String>), Error> {
    let program = words
        .first()
        .ok_or_else(|| Error::setting(key, "give the program, such as [\"./port\"]"))?;
    if program.contains('/') && !settings.base.join(program).is_file() {
        return Err(Error::setting(
            key,
            format!("there is no file `{program}`; build it first, or correct the path"),
        ));
    }
    let _lock = files::lock(&settings.work)?;
    let copy = settings.work.join(name);
    copy_through(&visible(settings).0, &settings.base, &copy)?;
    let (mut mounts, mut staged) = (vec![Mount::read_only(&copy, GUEST)], Vec::new());
    for (number, word) in words.iter().enumerate() {
        let file = settings.base.join(word);
        staged.push(if !file.is_file() || is_system(&file) {
            word.clone()
        } else if word.starts_with('/') || word.starts_with("..") || !copy.join(word).is_file() {
            // The copy leaves out build folders, where a compiled program usually lies.
            let alone = settings.work.join(format!("{name}-{number}"));
            let guest = format!("{GIVEN}/{number}/{}", file.file_name().unwrap_or("file"));
            files::write_program(&alone, fs::read(&file).map_err(Error::file("read", &file))?)?;
            mounts.push(Mount::read_only(alone, &guest));
            guest
        } else {
            format!("{GUEST}/{word}")
        });
    }
    Ok((mounts, staged))
}

impl CommandPort {
    pub fn new(
        settings: &Settings,
        words: &[String],
        api: &Api,
        sandbox: Arc<dyn Sandbox>,
    ) -> Result<Self, Error> {
        let (mounts, staged) = stage(settings, "[port] command", words, "command")?;
        // Under a shell the program is not process 1, so signals end it as they do anywhere.
        let mut job =
            Job::new("/bin/sh").args(["-c", "\"$@\"; exit $?", "sh"]).args(staged).workdir(GUEST);
        job.mounts = mounts;
        job.use_image = true;
        let watch = Watch::install(&settings.work).map_err(Error::file("write", &settings.work))?;
        Ok(Self {
            job,
            watch,
            shown: words.join(" "),
            api: api.clone(),
            sandbox,
            time_limit: settings.time_limit,
        })
    }

    pub fn binding(&self) -> Binding {
        Binding::Bound { target: self.shown.clone(), location: None }
    }

    pub fn runner(&self) -> Session<'_> {
        Session { program: self, process: None, entry: String::new(), hangs: 0 }
    }

    pub fn time(&self, inputs: &[&Input]) -> Result<Duration, Error> {
        let mut session = self.runner();
        inputs.iter().take(1).try_for_each(|input| session.answer(input).map(drop))?;
        let started = Instant::now();
        inputs.iter().try_for_each(|input| session.answer(input).map(drop))?;
        Ok(started.elapsed())
    }
}

pub struct Session<'a> {
    program: &'a CommandPort,
    process: Option<(Process, Outside)>,
    entry: String,
    hangs: u32,
}

impl Session<'_> {
    fn answer(&mut self, input: &Input) -> Result<Vec<Answer>, Error> {
        if self.entry != input.entry() {
            (self.process, self.entry, self.hangs) = (None, input.entry().into(), 0);
        }
        let entry = self.program.api.functions.get(input.entry());
        self.process.take_if(|_| entry.is_some_and(|entry| entry.shared_state.is_some()));
        let has_hung = |answers: &[Answer]| {
            answers.last().is_some_and(|answer| answer.end == PortEnd::Timeout)
        };
        let was_alone = self.process.is_none();
        let mut answers = self.attempt(input)?;
        if has_hung(&answers) && !was_alone {
            answers = self.attempt(input)?;
        }
        self.hangs += u32::from(has_hung(&answers));
        Ok(answers)
    }

    fn attempt(&mut self, input: &Input) -> Result<Vec<Answer>, Error> {
        let mut answers = Vec::new();
        for call in &input.calls {
            let signature = self.program.api.functions.get(&call.function);
            let needs_world = !input.world.is_empty()
                || signature.is_some_and(|signature| signature.world.is_used());
            let mut answer = match call.on {
                Some(_) => PortEnd::Skipped {
                    reason: Reason::Unobserved,
                    detail: "a command keeps no object but that of its sequence".into(),
                }
                .into(),
                None => self.ask(call, answers.is_empty())?,
            };
            answer.effects.outside.extend(
                needs_world.then(|| {
                    "is a command, which is not given the world that the Python uses".into()
                }),
            );
            let is_over = ends_sequence(
                &answer.end,
                answers.is_empty() && signature.is_some_and(Signature::makes_instance),
            );
            answers.push(answer);
            if is_over {
                break;
            }
        }
        Ok(answers)
    }

    fn ask(&mut self, call: &Call, first: bool) -> Result<Answer, Error> {
        let CommandPort { job, watch, sandbox, api, time_limit, shown } = self.program;
        let full = *time_limit * if self.process.is_none() { START } else { 1 };
        let limit = pyrity_corpora::limit_after_hangs(full, self.hangs, full / 16);
        let start = || {
            let (job, outside) = watch
                .foreign_job(job.clone())
                .map_err(Error::file("write", Utf8Path::new("the record of system calls")))?;
            Ok::<_, Error>((sandbox.spawn(&job)?, outside))
        };
        let (mut process, mut outside) = self.process.take().map_or_else(start, Ok)?;
        let args = api
            .functions
            .get(&call.function)
            .map_or_else(|| call.args.clone(), |signature| signature.with_defaults(&call.args));
        let question = serde_json::to_string(&Question { function: &call.function, args, first })
            .unwrap_or_default();
        process.send((question + "\n").into_bytes());
        let end = match process.recv_line(limit).map(|line| serde_json::from_slice::<Said>(&line)) {
            Ok(Ok(said)) => {
                let mut answer = Answer::from(said).with_dict_order();
                // A runtime reads files and variables for its own sake at any time.
                answer.effects.outside = pyrity_world::effects(&LASTING, outside.take_events());
                self.process = Some((process, outside));
                return Ok(answer);
            }
            Ok(Err(_)) => PortEnd::Crash("a line on stdout that is no answer".into()),
            Err(Stopped::Timeout) => PortEnd::Timeout,
            Err(Stopped::TooLong) => PortEnd::Crash("output past the limit of size".into()),
            Err(Stopped::Closed) => match process.finish(*time_limit) {
                Exit::Lost(cause) => return Err(pyrity_sandbox::Error::Lost(cause).into()),
                Exit::Code(126 | 127) => {
                    let cause = process.explain(process.stderr_tail().trim().escape_debug());
                    return Err(Error::setting(
                        "[port] command",
                        format!(
                            "`{shown}` does not start in the sandbox, which shows only the project and /usr: {cause}"
                        ),
                    ));
                }
                Exit::Code(code @ 129..) => PortEnd::Crash(format!("signal {}", code - 128)),
                Exit::Code(code) => PortEnd::Crash(format!("exit status {code}")),
                Exit::TimedOut => PortEnd::Timeout,
            },
        };
        Ok(end.into())
    }
}

impl From<Said> for Answer {
    fn from(Said { end, after, stdout, failure }: Said) -> Self {
        let end = match end {
            SaidEnd::Value(value) => PortEnd::Returned(value),
            SaidEnd::Error(name) => {
                let of_type = name.rsplit_once("::").map(|(of_type, _)| of_type.to_owned());
                PortEnd::Error {
                    shown: format!("Err({name})"),
                    names: [name].into_iter().chain(of_type).collect(),
                }
            }
            SaidEnd::Inexpressible(param) => PortEnd::Inexpressible {
                param,
                detail: "the command cannot take it".into(),
                range: false,
            },
            SaidEnd::Unbound(_) => PortEnd::Skipped {
                reason: Reason::Unbound,
                detail: "the command has no such function".into(),
            },
        };
        let stdout = match stdout {
            Value::Str(text) => Effects::printed(text.into_bytes()),
            Value::Bytes(bytes) => Effects::printed(bytes),
            other => other,
        };
        let failure = matches!(end, PortEnd::Error { .. }).then(|| failure.into());
        Self { effects: Effects { after, stdout, ..Effects::default() }, failure, ..end.into() }
    }
}

impl Runner for Session<'_> {
    fn run(&mut self, inputs: &[&Input], _: Detail) -> Result<Vec<PortResult>, PortError> {
        inputs
            .iter()
            .map(|input| Ok(PortResult { answers: self.answer(input)?, ..PortResult::default() }))
            .collect()
    }

    fn forget(&mut self) {
        self.process = None;
    }
}
