//! The steps from a source to a verdict, which the commands put together.
//!
//! A [`Survey`] reads the source. [`Pipeline::prepare`] and [`Pipeline::capture`] bring the corpus up
//! to date, or [`Pipeline::corpus`] takes it as it is. [`Pipeline::port`] builds the port,
//! [`Pipeline::hunt`] adds witnesses, and [`Pipeline::verify`] gives the report. No Python starts
//! before a step needs it.

mod attempt;
mod capture;
mod changes;
mod corpus;
mod dependencies;
mod earlier;
mod explore;
mod hunt;
mod inputs;
mod outcomes;
mod port;
mod record;
mod replay;
mod retired;
mod rules;
mod stale;
mod study;
mod survey;
mod verify;

use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use pyrity_corpora::Api;
use pyrity_corpora::store::Store;
use pyrity_oracle::Oracle;
use pyrity_sandbox::{Job, Sandbox};
use pyrity_verdict::counted;

pub use attempt::Attempt;
pub use capture::CaptureOptions;
pub use corpus::Corpus;
pub use port::BuiltPort;
pub use survey::{Sketch, Survey};
pub use verify::VerifyOptions;

use crate::cli::Context;
use crate::console::Console;
use crate::project::Project;
use crate::work::Work;
use earlier::Earlier;

const WAITING: &str = "Waiting for another run of pyrity in this project to finish.";

/// One run on a project, which keeps other runs out while it lives.
pub struct Pipeline<'a> {
    pub console: &'a Console,
    pub project: Project,
    pub work: Work,
    pub survey: Survey,
    store: Store,
    sandbox: Lazy<Arc<dyn Sandbox>>,
    oracle: Lazy<Oracle>,
    _lock: File,
}

impl<'a> Pipeline<'a> {
    /// Reads the config and the source. Runs nothing.
    pub fn open(context: &'a Context) -> Result<Self> {
        Self::open_then(context, || Ok(()))
    }

    /// [`Pipeline::open`], which calls `alone` as soon as no other run is under way.
    pub fn open_then(context: &'a Context, alone: impl FnOnce() -> Result<()>) -> Result<Self> {
        let (console, project) = (&context.console, context.project()?);
        let work = Work::open(&project.folder)?;
        let lock = work.lock(|| console.note(WAITING))?;
        alone()?;
        let store = project.store();
        let earlier = Earlier::read(&store)?;
        let survey = Survey::new(&project, Some(work.private("cache")?), Some(&earlier.index))?;
        for problem in &survey.inspection.problems {
            console.warn(problem);
        }
        Ok(Self {
            console,
            project,
            work,
            survey,
            store,
            sandbox: Lazy::default(),
            oracle: Lazy::default(),
            _lock: lock,
        })
    }

    /// In a checkout that cannot be written, goes on with a copy of `parity/` in the work folder.
    pub fn spare_a_read_only_corpus(&mut self) -> Result<()> {
        if self.work.is_beside_the_config() {
            return Ok(());
        }
        let copy = self.work.path("parity");
        if self.store.folder().exists() {
            pyrity_sandbox::filtered_copy(self.store.folder(), &copy, &[])?;
        }
        self.store = Store::at(copy);
        let message = "this checkout is read-only, so what the run finds is not saved in parity/";
        self.console.warn(message);
        Ok(())
    }

    /// The sandbox of a port that needs no Python.
    pub fn sandbox(&self) -> Result<Arc<dyn Sandbox>> {
        self.sandbox.get(|| self.open_sandbox(None))
    }

    fn open_sandbox(&self, probe: Option<&Job>) -> Result<Arc<dyn Sandbox>> {
        let mut settings = self.project.sandbox_settings();
        settings.cache = Some(self.work.path("sandbox"));
        Ok(pyrity_sandbox::open(&settings, probe)?)
    }

    pub fn oracle(&self) -> Result<Oracle> {
        self.oracle.get(|| {
            let interpreter = self.project.interpreter()?;
            let sandbox = self.open_sandbox(Some(&interpreter.probe_job()))?;
            // Where `auto` finds that Docker cannot run the Python, the port goes native too.
            self.sandbox.get(|| Ok(sandbox.clone()))?;
            let oracle = Oracle::new(sandbox, interpreter, self.oracle_settings()?)?;
            if let [(path, why), others @ ..] = oracle.skipped() {
                let more = match others.len() {
                    0 => String::new(),
                    count => format!("; nor {}", counted(count as u64, "other file")),
                };
                let path = path.display();
                self.console.warn(format!("the Python will not see {path}, as {why}{more}"));
            }
            Ok(oracle)
        })
    }

    fn oracle_settings(&self) -> Result<pyrity_oracle::Settings> {
        let (config, root) = (&self.project.config, self.project.root());
        let mut settings = pyrity_oracle::Settings::new(root, self.work.private("oracle")?);
        settings.redaction = pyrity_oracle::Redaction(self.survey.resolved.redact.clone());
        settings.filter = self.project.visible().filter.clone();
        settings.project = Some(self.project.visible().project.clone());
        settings.functions = self.survey.resolved.expressions(&self.survey.names);
        settings.extensions = config.port.extension.clone().unwrap_or_default();
        settings.steps = config.limits.steps.unwrap_or(settings.steps);
        if let Some(seconds) = config.limits.python {
            settings.time_limit = Duration::from_secs_f64(seconds);
        }
        Ok(settings)
    }

    /// Holds the config against an API that running the code has completed.
    fn resolve(&mut self, api: &Api) -> Result<()> {
        let before = self.survey.resolved.expressions(&self.survey.names);
        self.survey.resolve(&self.project, api)?;
        if self.survey.resolved.expressions(&self.survey.names) != before {
            self.oracle = Lazy::default();
        }
        Ok(())
    }
}

/// A handle that is made on its first use, by whichever thread comes first.
struct Lazy<T>(Mutex<Option<T>>);

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> Lazy<T> {
    fn get(&self, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut slot = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*slot {
            Some(made) => Ok(made.clone()),
            None => Ok(slot.insert(make()?).clone()),
        }
    }
}
