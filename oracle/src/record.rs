//! Runs the project's own tests, or any program, and takes the inputs of its calls into the API.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::program::{Program, Run};
use pyrity_corpora::{Api, Call, End, Input, Origin, Outcome, SourcedInput, Touch, World};
use pyrity_world::conversation::Message;
use pyrity_world::sessions;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use crate::batch::{Batch, Mode};
use crate::capture::comparable;
use crate::channel::{Address, Ending};
use crate::interpreter::entries;
use crate::stage::{ShownFiles, guest_path};
use crate::{Error, Oracle, Redaction, variety};

/// For each program that is run. A test of its own has a shorter one.
const PROGRAM_LIMIT: Duration = Duration::from_secs(300);

/// Files beside or above the tests that decide how they run.
pub const TEST_SETTINGS: &[&str] = &[
    ".pytest.ini",
    ".pytest.toml",
    "__init__.py",
    "conftest.py",
    "pyproject.toml",
    "pytest.ini",
    "pytest.toml",
    "setup.cfg",
    "tox.ini",
];

/// What to run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Suite {
    /// These files and folders, which may be none, and the doctests of the modules in scope.
    Tests(Vec<Utf8PathBuf>),
    /// A shell command, in a read-only copy of the folder from which it is meant to run.
    Command { line: String, folder: Utf8PathBuf },
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Recording {
    /// Sorted by entry.
    pub inputs: Vec<SourcedInput>,
    pub unstorable: Vec<Unstorable>,
    /// What the user should know of the run, such as that tests failed.
    pub notes: Vec<String>,
}

/// Calls whose inputs could not be stored, for one reason.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unstorable {
    pub function: String,
    /// Such as `` `key` is a function ``.
    pub reason: String,
    pub calls: u64,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum RecorderEvent {
    Call(Call, World),
    /// A program, and the words of a run.
    Run(String, Vec<String>, World),
    /// The requests of one test, each with its reply.
    Requests(Vec<(Message, Message)>),
    /// What a call on the instance with this name added to its world.
    World(String, World),
    /// A call on the instance with this name; the first of them made it.
    Step(String, Call),
    /// How a call ended for the test that made it.
    Saw(Call, End),
    /// A function, a reason, and how many calls.
    Unstorable(String, String, u64),
    Note(String),
}

impl Oracle {
    /// A suite that fails or hangs still yields the inputs that it got to.
    pub fn record(&self, api: &Api, suite: Suite) -> Result<Recording, Error> {
        let real = |path: &Utf8PathBuf| path.canonicalize_utf8().map_err(Error::file("read", path));
        let paths: Vec<_> = match &suite {
            Suite::Tests(paths) => paths.iter().map(real).collect::<Result<_, _>>()?,
            Suite::Command { folder, .. } => vec![real(folder)?],
        };
        let root = &self.settings().root;
        let has_doctests = api.modules.values().any(|module| {
            let source = std::fs::read(root.join(&module.path)).unwrap_or_default();
            source.windows(3).any(|it| it == b">>>")
        });
        if paths.is_empty() && !has_doctests {
            return Ok(Recording::default());
        }
        let holds_all = |base: &&Utf8Path| paths.iter().all(|path| path.starts_with(base));
        let project = self.settings().project.as_deref().unwrap_or(root);
        let base = project.ancestors().find(holds_all).unwrap_or(root);
        let mut wanted: Vec<_> = paths.iter().map(|path| folder_of(path, base)).collect();
        wanted.push(project);
        let view =
            ShownFiles { name: "suite", base, leave_out: unwanted(base, &wanted), is_port: false };
        let oracle = self.with_view(self.settings().clone(), view)?;

        let commands = api.programs.iter().filter(|(_, it)| it.service.is_none());
        let describe = |(name, it): (_, &Program)| json!({ "name": name, "launch": it.launch, "command": it.root() });
        let task = json!({
            "op": "record",
            "functions": api.functions.values().filter(|it| !it.is_of_a_program()).collect::<Vec<_>>(),
            "programs": Vec::from_iter(commands.map(describe)),
            "has_services": api.programs.values().any(|it| it.service.is_some()),
            "has_doctests": has_doctests,
            "paths": paths.iter().map(|path| guest_path(base, path)).collect::<Vec<_>>(),
            "command": match &suite { Suite::Command { line, .. } => Some(line), Suite::Tests(_) => None },
            "limit": PROGRAM_LIMIT.as_secs(),
            "test_limit": 2.0 * self.settings().time_limit.as_secs_f64(),
        });
        let address = Address::new("", 3 * PROGRAM_LIMIT);
        let reply = oracle.session()?.with_channel(|channel| channel.ask(address, &task, ""))?;
        let events: Vec<&RawValue> = serde_json::from_str(&reply.body).unwrap_or_default();
        let events = events.iter().filter_map(|event| serde_json::from_str(event.get()).ok());
        let (mut recording, seen) = assemble(api, events, &self.settings().redaction);
        let entries = recording.inputs.par_chunk_by(|a, b| a.input.entry() == b.input.entry());
        let kept: Vec<_> =
            entries.map(|it| self.session()?.telling(api, it)).collect::<Result<_, _>>()?;
        recording.inputs = kept.concat();
        self.mark_unrepeatable(api, &mut recording.inputs, &seen)?;
        if reply.end != Ending::Done {
            recording.notes.push(format!("the recording was lost: {}", reply.detail));
        }
        Ok(recording)
    }

    /// Gives [`Origin::Unrepeatable`] to each input whose replay ends otherwise than its test saw.
    fn mark_unrepeatable(
        &self,
        api: &Api,
        inputs: &mut [SourcedInput],
        seen: &BTreeMap<Call, End>,
    ) -> Result<(), Error> {
        let mut session = self.session()?;
        let mut with_ends: Vec<_> = inputs
            .iter_mut()
            .filter(|found| {
                found.input.world.is_empty()
                    && found.input.calls.first().is_some_and(|call| seen.contains_key(call))
            })
            .collect();
        for group in with_ends.chunk_by_mut(|a, b| a.input.entry() == b.input.entry()) {
            let batch = Batch::new(api, self.settings(), group.iter().map(|found| &found.input))?;
            let records = session.run(&batch, &batch.all(), Mode::Capture, 0, true)?.records;
            for (found, record) in group.iter_mut().zip(records) {
                let call = &found.input.calls[0];
                let Some((now, signature)) = record
                    .outcomes(api, &found.input)
                    .into_iter()
                    .next()
                    .zip(api.functions.get(&call.function))
                else {
                    continue;
                };
                let mut then = seen[call].clone();
                if let End::Returned(result) = &mut then {
                    signature.order.iter().for_each(|rule| rule.apply(result));
                }
                // Any other call is not compared anyway, or not with the arguments that the test gave.
                let is_plain = matches!(now.end, End::Returned(_) | End::Raised(_))
                    && now.effects.outside.is_empty()
                    && now.effects.touches.is_empty()
                    && signature.fixed.is_empty();
                if is_plain && comparable(&Outcome::from(now.end)) != comparable(&then.into()) {
                    found.origin = Origin::Unrepeatable;
                }
            }
        }
        Ok(())
    }
}

/// A test file needs the helpers and data beside it, unless that is the whole repository.
fn folder_of<'a>(path: &'a Utf8Path, base: &Utf8Path) -> &'a Utf8Path {
    path.parent().filter(|parent| path.is_file() && *parent != base).unwrap_or(path)
}

/// All under `folder` that neither is wanted nor leads to something that is.
fn unwanted(folder: &Utf8Path, wanted: &[&Utf8Path]) -> Vec<Utf8PathBuf> {
    if wanted.contains(&folder) {
        return Vec::new();
    }
    let judge = |entry: Utf8PathBuf| match entry.file_name() {
        _ if wanted.iter().any(|path| path.starts_with(&entry)) => unwanted(&entry, wanted),
        Some(name) if TEST_SETTINGS.contains(&name) => Vec::new(),
        _ => vec![entry],
    };
    entries(folder).into_iter().flat_map(judge).collect()
}

/// The inputs, and how the tests saw some calls end.
fn assemble(
    api: &Api,
    events: impl Iterator<Item = RecorderEvent>,
    redaction: &Redaction,
) -> (Recording, BTreeMap<Call, End>) {
    let mut seen = BTreeMap::new();
    let mut inputs = Vec::new();
    let mut sequences = BTreeMap::<String, Vec<Call>>::new();
    let mut worlds = BTreeMap::<String, World>::new();
    let mut unstorable = BTreeMap::<(String, String), u64>::new();
    let mut notes = Vec::new();
    for event in events {
        match event {
            RecorderEvent::Call(call, world) => inputs.push(Input::from(call).in_world(world)),
            RecorderEvent::Run(name, words, mut world) => {
                world.env.retain(|name, value| {
                    Touch::is_free_variable(name)
                        || (["TZ", "HOME"].contains(&name.as_str()) && !value.is_none())
                });
                let run =
                    |program: &Program| program.input(&name, &[Run::new(words)]).in_world(world);
                inputs.extend(api.programs.get(&name).map(run));
            }
            RecorderEvent::Requests(exchanges) => {
                for (name, service) in
                    api.programs.iter().filter_map(|(name, it)| Some((name, it.service.as_ref()?)))
                {
                    let sessions = sessions::of_a_test(&exchanges, &service.headers).into_iter();
                    let is_its_own = |requests: &Vec<_>| {
                        service.routes().is_empty()
                            || requests.iter().any(|it| service.route_of(it).is_some())
                    };
                    inputs.extend(
                        sessions.filter(is_its_own).map(|requests| service.input(name, &requests)),
                    );
                }
            }
            RecorderEvent::World(instance, mut world) => {
                let known = worlds.entry(instance).or_default();
                let replies =
                    [std::mem::take(&mut known.replies), std::mem::take(&mut world.replies)]
                        .concat();
                world.overlay(known);
                *known = World { replies, ..world };
            }
            RecorderEvent::Step(instance, call) => {
                sequences.entry(instance).or_default().push(call)
            }
            RecorderEvent::Unstorable(function, why, calls) => {
                *unstorable.entry((function, why)).or_default() += calls
            }
            RecorderEvent::Saw(call, end) => _ = seen.entry(call).or_insert(end),
            RecorderEvent::Note(note) => notes.push(note),
        }
    }
    inputs.extend(
        sequences.into_iter().map(|(name, calls)| {
            Input::new(calls).in_world(worlds.remove(&name).unwrap_or_default())
        }),
    );
    for Input { world, .. } in &mut inputs {
        world.replies = world.replies.drain(..).map(pyrity_world::traffic::cleaned).collect();
    }
    inputs.retain(|input| input.world.is_sound() && !redaction.touches(api, input));

    let entries: BTreeSet<&str> = api.entries().map(|entry| entry.name.as_str()).collect();
    let mut by_entry = BTreeMap::<String, BTreeSet<Input>>::new();
    for input in inputs {
        let is_known = |call: &Call| api.functions.contains_key(&call.function);
        if entries.contains(input.entry()) && input.calls.iter().all(is_known) {
            by_entry.entry(input.entry().into()).or_default().insert(api.with_final_reads(input));
        }
    }
    let kept = by_entry.into_values().flat_map(variety::ranked);
    let named = |((function, reason), calls)| Unstorable { function, reason, calls };
    let recording = Recording {
        inputs: kept.map(|input| SourcedInput { origin: Origin::Recorded, input }).collect(),
        unstorable: unstorable.into_iter().map(named).collect(),
        notes,
    };
    (recording, seen)
}
