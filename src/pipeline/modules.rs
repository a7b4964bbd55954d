//! The second stage: finds the modules that are due, imports them, and gathers their inputs.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;
use pyrity_corpora::Api;
use pyrity_corpora::store::{Index, Writer};
use pyrity_oracle::Description;
use rayon::prelude::*;

use super::previous::PreviousCorpus;
use super::state::{ModuleState, Purpose};
use super::{Source, WAITING, api, explore, inputs, record};

#[derive(Debug, Default)]
pub struct CaptureOptions {
    /// Shell commands whose calls into the API become inputs.
    pub record: Vec<String>,
    /// Copies of the corpus, whose hunts have found more inputs.
    pub from: Vec<Utf8PathBuf>,
    /// Capture every module, stale or not.
    pub force: bool,
    /// Let go of the modules whose source is gone.
    pub prune: bool,
    /// Start the Python even if nothing is stale, since it or its packages may have changed.
    pub check_environment: bool,
}

/// Its inputs and its API are settled, so the port can be built while the capture runs.
pub struct Modules<'a> {
    pub source: &'a Source,
    pub api: Api,
    pub(super) imported: ImportedModules,
    pub(super) writer: Writer,
    pub(super) force: bool,
}

impl<'a> Modules<'a> {
    /// Imports what is due, records the tests, and explores.
    pub fn prepare(source: &'a mut Source, options: &CaptureOptions) -> Result<Self> {
        let writer = source.store.writer(|| source.console.note(WAITING))?;
        let previous = intact_part(source, &writer, options)?;
        let recalled =
            record::recalled_tests(source, options.check_environment).filter(|_| !options.force);
        let must_record = recalled.is_none() && !source.analysis.modules.is_empty();
        inputs::purge_redacted(source, &writer, &previous.api)?;
        if let Some(recalled) = recalled {
            inputs::store_recorded(source, &writer, &source.analysis.manifest.api, recalled)?;
        }
        let mut gathered = Vec::new();
        for folder in &options.from {
            gathered.extend(inputs::gather(source, &writer, folder)?);
        }

        let mut imported = ImportedModules::new(source, previous)?;
        // What an import lacked may have been installed since, which no hash shows.
        let failed_before = imported
            .previous
            .modules
            .iter()
            .filter(|(_, entry)| entry.capture.import_error.is_some());
        let again = source
            .analysis
            .modules
            .iter()
            .filter(|_| options.force)
            .chain(failed_before.map(|(module, _)| module));
        imported.make_due(again.cloned().chain(gathered).collect());
        imported.import_due(source, options.check_environment)?;
        if must_record || !options.record.is_empty() {
            let (api, mut gained) = (imported.api(source), Vec::new());
            if must_record {
                gained = inputs::store_recorded(
                    source,
                    &writer,
                    &api,
                    record::record_tests(source, &api)?,
                )?;
            }
            for line in &options.record {
                gained.extend(inputs::store(
                    &writer,
                    &api,
                    record::record_command(source, &api, line)?,
                )?);
            }
            imported.make_due(gained);
            imported.import_due(source, false)?;
        }

        let api = imported.api(source);
        source.resolve(&api)?;
        let mut working = imported.due(source);
        working
            .retain(|module| imported.descriptions.get(module).is_some_and(|it| it.import.is_ok()));
        working.iter().try_for_each(|module| writer.mend_found(module))?;
        let api = explore::explore(source, &writer, &api, &working)?;
        Ok(Self { source, api, imported, writer, force: options.force })
    }
}

/// What can be kept of the corpus that is there.
fn intact_part(source: &Source, writer: &Writer, options: &CaptureOptions) -> Result<Index> {
    let (analysis, mut previous) = (&source.analysis, PreviousCorpus::read(writer)?);
    if !options.prune {
        analysis.require_sources(&source.project, &previous.index)?;
    }
    let mut damaged = previous.drop_damaged(writer)?;
    let index = previous.index;
    for module in index.api.entries().map(|entry| &entry.module) {
        ensure!(
            !analysis.retired.contains(module) || index.modules.contains_key(module),
            "the corpus of {module} is damaged, and a retired module cannot be captured again. \
             Restore parity/ from git"
        );
    }
    damaged.retain(|module, _| analysis.modules.contains(module));
    for error in previous.damage.iter().chain(damaged.values()) {
        source.console.warn(format!("{}. It is captured anew.", error.damage()));
    }
    Ok(index)
}

/// The state of every module, and what this run's imports have shown.
pub(super) struct ImportedModules {
    pub previous: Index,
    pub states: BTreeMap<String, ModuleState>,
    pub descriptions: BTreeMap<String, Description>,
}

impl ImportedModules {
    pub fn new(source: &Source, previous: Index) -> Result<Self> {
        let states = ModuleState::of_all(source, &previous, Purpose::Capture)?;
        Ok(Self { previous, states, descriptions: BTreeMap::new() })
    }

    pub fn api(&self, source: &Source) -> Api {
        api::assemble(source, &self.previous.api, &self.states, &self.descriptions)
    }

    /// The modules in scope that are to be captured.
    pub fn due(&self, source: &Source) -> BTreeSet<String> {
        let is_due = |module: &&String| self.states.get(*module).is_some_and(ModuleState::is_due);
        source.analysis.modules.iter().filter(is_due).cloned().collect()
    }

    fn make_due(&mut self, modules: Vec<String>) {
        for module in modules {
            if let Some(state @ ModuleState::Current) = self.states.get_mut(&module) {
                *state = ModuleState::Incomplete;
            }
        }
    }

    /// Imports the modules that are due. If that shows another interpreter or other packages than
    /// the corpus had, all are.
    fn import_due(&mut self, source: &Source, check_environment: bool) -> Result<()> {
        let due = self.due(source);
        if source.analysis.modules.is_empty() || (due.is_empty() && !check_environment) {
            return Ok(());
        }
        self.import(source, &due)?;
        let then = &self.previous.environment;
        let mut packages = self.descriptions.values().flat_map(|description| &description.packages);
        if then.interpreter != source.oracle()?.environment()?.interpreter
            || packages.any(|(name, now)| then.packages.get(name).is_some_and(|then| then != now))
        {
            self.make_due(source.analysis.modules.iter().cloned().collect());
            self.import(source, &self.due(source))?;
        }
        Ok(())
    }

    /// Imports these modules, and those out of scope that lend them classes, unless that is done.
    pub fn import(&mut self, source: &Source, modules: &BTreeSet<String>) -> Result<()> {
        let read = &source.analysis.manifest.api;
        let of_functions = read.functions.values().map(|function| &function.module);
        let owners = of_functions.chain(read.classes.values().map(|class| &class.module));
        let lenders = owners.filter(|module| !source.analysis.modules.contains(*module));
        let mut wanted: BTreeSet<&String> = lenders.chain(modules).collect();
        wanted.retain(|module| {
            read.modules.contains_key(*module) && !self.descriptions.contains_key(*module)
        });
        if modules.is_empty() || wanted.is_empty() {
            return Ok(());
        }
        let oracle = source.oracle()?;
        let step = source.console.step("Importing", Some(wanted.len() as u64));
        // A program is described by starting it, for which it needs its world.
        let in_worlds = (!read.programs.is_empty())
            .then(|| api::assemble(source, &Api::default(), &BTreeMap::new(), &BTreeMap::new()));
        let read = in_worlds.as_ref().unwrap_or(read);
        let describe = |module: &String| {
            step.working_on(module);
            let description = oracle.session()?.describe(read, module)?;
            step.inc(1);
            Ok((module.clone(), description))
        };
        for (module, description) in
            wanted.into_par_iter().map(describe).collect::<Result<Vec<_>>>()?
        {
            let has_outcomes = self
                .previous
                .modules
                .get(&module)
                .is_some_and(|entry| entry.capture.import_error.is_none());
            if let (Err(error), true) = (&description.import, has_outcomes) {
                self.states.insert(module.clone(), ModuleState::Lost(error.clone()));
            }
            self.descriptions.insert(module, description);
        }
        Ok(())
    }
}
