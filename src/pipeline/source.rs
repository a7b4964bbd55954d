//! The first stage: a project whose config and Python have been read.

use std::collections::BTreeSet;
use std::fs::File;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use pyrity_corpora::Api;
use pyrity_corpora::store::Store;
use pyrity_oracle::Oracle;
use pyrity_sandbox::{Job, Sandbox};
use pyrity_verdict::counted;

use super::previous::PreviousCorpus;
use super::{SourceAnalysis, WAITING};
use crate::console::Console;
use crate::project::{Project, shown};
use crate::work::Work;

/// One run on a project, which keeps other runs out while it lives.
pub struct Source {
    pub console: Console,
    pub project: Project,
    pub work: Work,
    pub analysis: SourceAnalysis,
    pub store: Store,
    sandbox: Lazy<Arc<dyn Sandbox>>,
    oracle: Lazy<Oracle>,
    _lock: File,
}

impl Source {
    /// Reads the source, and runs nothing. `alone` is called as soon as no other run is under way.
    pub fn open(
        project: Project,
        console: Console,
        alone: impl FnOnce() -> Result<()>,
    ) -> Result<Self> {
        let work = Work::open(&project.folder)?;
        let lock = work.lock(|| console.note(WAITING))?;
        alone()?;
        work.clear_logs();
        let store = project.store();
        let previous = PreviousCorpus::read(&store)?;
        let analysis = SourceAnalysis::new(
            &project,
            Some(work.private("cache")?),
            Some(&previous.index),
            Some(&work),
        )?;
        for problem in &analysis.inspection.problems {
            console.warn(problem);
        }
        Ok(Self {
            console,
            project,
            work,
            analysis,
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
        settings.logs = Some(shown(&self.work.private("logs")?));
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
        settings.redaction = pyrity_oracle::Redaction(self.analysis.resolved.redact.clone());
        settings.world = self.analysis.world.clone();
        settings.filter = self.project.visible().filter.clone();
        settings.project = Some(self.project.visible().project.clone());
        settings.functions = self.analysis.resolved.expressions(&self.analysis.names);
        settings.extensions = config.port.extension.clone().unwrap_or_default();
        let port = super::port::settings(&self.project, &self.analysis.resolved, &self.work)?;
        let in_scope = self.analysis.names.functions.values().filter(|it| it.in_scope);
        let in_scope = BTreeSet::from_iter(in_scope.map(|function| function.module.clone()));
        let port_module = port.as_ref().and_then(pyrity_differ::extension_module);
        settings.port_module = port_module.map(|name| (name, Vec::from_iter(in_scope)));
        settings.types = config.python_types();
        settings.steps = config.limits.steps.unwrap_or(settings.steps);
        if let Some(seconds) = config.limits.python {
            settings.time_limit = Duration::from_secs_f64(seconds);
        }
        Ok(settings)
    }

    /// Holds the config against an API that running the code has completed.
    pub(super) fn resolve(&mut self, api: &Api) -> Result<()> {
        let before = self.analysis.resolved.expressions(&self.analysis.names);
        self.analysis.resolve(&self.project, api)?;
        if self.analysis.resolved.expressions(&self.analysis.names) != before {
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
