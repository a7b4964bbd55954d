//! The staged legacy, and the sessions that run it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use pyrity_corpora::{Hash, PythonVersions};
use pyrity_sandbox::Sandbox;

use crate::channel::Channel;
use crate::stage::{ShownFiles, Stage};
use crate::{Error, Interpreter, Settings};

/// The legacy, ready to be run. Clones share their workers.
#[derive(Clone)]
pub struct Oracle {
    pub(crate) shared: Arc<Shared>,
    follows_libraries: bool,
}

pub(crate) struct Shared {
    pub stage: Stage,
    pub settings: Settings,
    pub recalled: crate::recall::Recalled,
    /// By its task, each reply to a request for hints.
    hints: Mutex<BTreeMap<Hash, String>>,
    version: OnceLock<String>,
    packages: Mutex<BTreeMap<String, String>>,
    idle: Mutex<Vec<Channel>>,
}

/// A sandboxed worker, for one thread. When it is dropped, the next session takes its worker over.
pub struct Session {
    pub(crate) shared: Arc<Shared>,
    pub(crate) follows_libraries: bool,
    /// Absent before the first task, and after one that failed.
    channel: Option<Channel>,
    /// The entry whose features the probing process has seen.
    pub(crate) probed: Option<String>,
    /// Whether that entry has a process of the plain code too.
    pub(crate) has_skimmed: bool,
    /// By function and whether it succeeded, how often its UUIDs were all that was fresh.
    pub(crate) right_guesses: BTreeMap<(String, bool), i32>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Shared {
    pub fn hints(&self) -> MutexGuard<'_, BTreeMap<Hash, String>> {
        lock(&self.hints)
    }
}

impl Oracle {
    /// Makes the filtered copy of the sources. Nothing runs yet.
    pub fn new(
        sandbox: Arc<dyn Sandbox>,
        interpreter: Interpreter,
        settings: Settings,
    ) -> Result<Self, Error> {
        let root =
            settings.root.canonicalize_utf8().map_err(Error::file("read", &settings.root))?;
        let view =
            ShownFiles { name: "source", base: &root, leave_out: Vec::new(), is_port: false };
        Self::viewing(sandbox, interpreter, Settings { root: root.clone(), ..settings }, view)
    }

    pub(crate) fn viewing(
        sandbox: Arc<dyn Sandbox>,
        mut interpreter: Interpreter,
        mut settings: Settings,
        view: ShownFiles,
    ) -> Result<Self, Error> {
        if sandbox.image().is_some() && !interpreter.is_in_image() {
            interpreter = Interpreter::in_image(None);
        }
        let work = &settings.work;
        settings.work = camino::absolute_utf8(work).map_err(Error::file("create", work))?;
        let shared = Shared {
            stage: Stage::new(sandbox, interpreter, &settings, view)?,
            settings,
            hints: Mutex::default(),
            version: OnceLock::new(),
            packages: Mutex::default(),
            idle: Mutex::default(),
            recalled: Mutex::default(),
        };
        Ok(Self { shared: Arc::new(shared), follows_libraries: false })
    }

    /// The same legacy, whose probes also tell what its libraries reach and compare. Exploring does
    /// without, or the corpus would grow with each library's size.
    #[must_use]
    pub fn for_hunt(self) -> Self {
        Self { follows_libraries: true, ..self }
    }

    /// The files under the source root that the code might miss in the sandbox, and why.
    pub fn skipped(&self) -> &[(std::path::PathBuf, &'static str)] {
        &self.shared.stage.skipped
    }

    /// The same legacy, with other files in sight.
    pub(crate) fn with_view(&self, settings: Settings, view: ShownFiles) -> Result<Self, Error> {
        let stage = &self.shared.stage;
        Self::viewing(stage.sandbox.clone(), stage.interpreter.clone(), settings, view)
    }

    /// Cheap: an idle worker is reused, and a new one starts with its first task.
    pub fn session(&self) -> Result<Session, Error> {
        let channel = lock(&self.shared.idle).pop();
        Ok(Session {
            shared: self.shared.clone(),
            follows_libraries: self.follows_libraries,
            channel,
            probed: None,
            has_skimmed: false,
            right_guesses: BTreeMap::new(),
        })
    }

    /// The interpreter, and the packages that the modules described so far import.
    pub fn environment(&self) -> Result<PythonVersions, Error> {
        let interpreter = match self.shared.version.get() {
            Some(version) => version.clone(),
            None => self.session()?.with_channel(|channel| Ok(channel.interpreter.clone()))?,
        };
        Ok(PythonVersions { interpreter, packages: lock(&self.shared.packages).clone() })
    }

    pub fn settings(&self) -> &Settings {
        &self.shared.settings
    }
}

impl Session {
    pub(crate) fn with_channel<T>(
        &mut self,
        work: impl FnOnce(&mut Channel) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut channel = match self.channel.take() {
            Some(channel) => channel,
            None => Channel::open(&self.shared.stage)?,
        };
        self.shared.version.get_or_init(|| channel.interpreter.clone());
        let result = work(&mut channel)?;
        self.channel = Some(channel);
        Ok(result)
    }

    pub(crate) fn note_packages(&self, packages: &BTreeMap<String, String>) {
        lock(&self.shared.packages).extend(packages.clone());
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        lock(&self.shared.idle).extend(self.channel.take());
    }
}
