//! The executables that stand for Python programs: binaries of the crate, and any others.

mod build;
mod runner;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use camino::Utf8Path;
use pyrity_corpora::{Api, Binding, Kind, Location, Reason, Value};
use pyrity_sandbox::{Job, Mount, Sandbox};
use pyrity_world::Watch;

use self::build::Binaries;
pub use self::runner::ProgramRunner;
use crate::offer::binary_for;
use crate::places::Places;
use crate::table::Table;
use crate::{Error, PortSource, ProgramPort, Progress, Settings, command};

pub struct Programs {
    api: Api,
    /// By program: what stands for it, or why nothing does.
    ports: BTreeMap<String, Result<Staged, Binding>>,
    binaries: Option<Binaries>,
    sandbox: Arc<dyn Sandbox>,
    time_limit: Duration,
}

/// An executable, ready to be run.
struct Staged {
    job: Job,
    /// As the sandbox knows it.
    command: Vec<String>,
    /// As a report names it.
    target: String,
    location: Option<Location>,
}

impl Programs {
    pub fn new(
        settings: &Settings,
        api: &Api,
        sandbox: Arc<dyn Sandbox>,
        progress: Progress,
    ) -> Result<Self, Error> {
        let is_built = |name| !matches!(settings.programs.get(name), Some(ProgramPort::Command(_)));
        let has_crate = matches!(settings.source, PortSource::Crate(_) | PortSource::Dependency(_));
        let binaries = (has_crate && api.programs.keys().any(is_built))
            .then(|| build::binaries(settings, &*sandbox, progress))
            .transpose()?;
        let mut ports = BTreeMap::new();
        for (name, program) in &api.programs {
            let table = format!("[{}.{name}]", program.table());
            let watch =
                Watch::install(&settings.work).map_err(Error::file("write", &settings.work))?;
            let port = match settings.programs.get(name) {
                Some(ProgramPort::Command(words)) => {
                    let key = format!("{table} command");
                    let (mounts, command) =
                        command::stage(settings, &key, words, &format!("program-{name}"))?;
                    let job = Job { use_image: true, ..job(&watch, mounts) };
                    Ok(Staged { job, command, target: words.join(" "), location: None })
                }
                Some(ProgramPort::Binary(wanted)) => {
                    binary(&watch, binaries.as_ref(), name, &table, Some(wanted))
                }
                None => binary(&watch, binaries.as_ref(), name, &table, None),
            };
            ports.insert(name.clone(), port);
        }
        let api = if ports.is_empty() { Api::default() } else { api.clone() };
        Ok(Self { api, ports, binaries, sandbox, time_limit: settings.time_limit })
    }

    pub fn is_empty(&self) -> bool {
        self.ports.is_empty()
    }

    /// Whether a function starts a program, or is a run of one.
    pub fn has(&self, function: &str) -> bool {
        self.api.program_of(function).is_some()
    }

    fn port(&self, function: &str) -> Option<&Result<Staged, Binding>> {
        self.ports.get(self.api.program_of(function)?.0)
    }

    /// `None` for a function that is not a program's.
    pub fn binding(&self, function: &str) -> Option<Binding> {
        Some(match self.port(function)? {
            Ok(Staged { target, location, .. }) => {
                Binding::Bound { target: target.clone(), location: location.clone() }
            }
            Err(binding) => binding.clone(),
        })
    }

    pub fn constants(&self, function: &str) -> Vec<Value> {
        let is_start = self.api.functions.get(function).is_some_and(|it| it.kind == Kind::Start);
        self.binaries
            .as_ref()
            .filter(|_| is_start)
            .map(|it| it.constants.clone())
            .unwrap_or_default()
    }

    /// What cargo said, if the crate's binaries do not compile.
    pub fn failure(&self) -> Option<&str> {
        self.binaries.as_ref()?.built.as_ref().err().map(String::as_str)
    }

    /// `None` if nothing was compiled for them.
    pub fn toolchain(&self) -> Option<&str> {
        self.binaries.as_ref().map(|binaries| binaries.toolchain.as_str())
    }

    /// A program's table in the config.
    fn table(&self, name: &str) -> String {
        format!("[{}.{name}]", self.api.programs.get(name).map_or("program", |it| it.table()))
    }

    fn places(&self) -> Option<&Places> {
        self.binaries.as_ref().map(|binaries| &binaries.places)
    }
}

/// A program's looks at its own files are no use of its world.
fn job(watch: &Watch, mounts: Vec<Mount>) -> Job {
    let quiet = mounts.iter().map(|mount| match mount.guest.parent() {
        Some(folder) if mount.host.is_file() => folder,
        _ => &mount.guest,
    });
    let mut job = watch.runner_job(quiet.collect::<Vec<&Utf8Path>>());
    job.mounts.extend(mounts);
    job
}

fn binary(
    watch: &Watch,
    binaries: Option<&Binaries>,
    program: &str,
    table: &str,
    wanted: Option<&String>,
) -> Result<Staged, Binding> {
    let unbound =
        |detail, candidates| Binding::NotRun { reason: Reason::Unbound, detail, candidates };
    let Some(Binaries { built, places, sources, .. }) = binaries else {
        let detail =
            format!("it has no port; name a `crate` under [port], or a `command` under {table}");
        return Err(unbound(detail, Vec::new()));
    };
    let built =
        built.as_ref().map_err(|complaint| Table::failed(complaint.clone()).binding(program))?;
    let mut names: Vec<_> = built.iter().map(|it| it.name.clone()).collect();
    names.sort();
    let name = wanted.or_else(|| binary_for(program, &names)).map_or(program, String::as_str);
    let Some(binary) = built.iter().find(|it| it.name == name) else {
        let others =
            if names.is_empty() { String::new() } else { format!(", only {}", names.join(", ")) };
        let remedy = format!("name one as `rust` under {table}");
        return Err(unbound(
            format!("the crate has no binary `{name}`{others}; {remedy}"),
            Vec::new(),
        ));
    };
    let guest = format!("/port/{name}");
    // It finds its own files where it was compiled, as through `CARGO_MANIFEST_DIR`.
    let mounts =
        [Mount::read_only(&binary.path, &guest)].into_iter().chain(sources.iter().cloned());
    let text = std::fs::read_to_string(&binary.source).unwrap_or_default();
    let line = text.lines().position(|line| line.contains("fn main(")).unwrap_or(0) as u32 + 1;
    Ok(Staged {
        job: job(watch, mounts.collect()),
        command: vec![guest],
        target: name.into(),
        location: places.locate(&binary.source, line),
    })
}
