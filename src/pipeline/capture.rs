//! Brings the corpus up to date, running only the modules that need it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use pyrity_corpora::store::{Entry, Index, UnstableSide, Writer};
use pyrity_corpora::{Api, Environment};
use rayon::prelude::*;

use super::changes::{Changes, ModuleSummary, State, Summary};
use super::corpus::{Access, Corpus};
use super::earlier::Earlier;
use super::outcomes::Outcomes;
use super::study::Study;
use super::{Pipeline, WAITING, inputs};
use crate::console::Step;

#[derive(Debug, Default)]
pub struct CaptureOptions {
    /// Shell commands whose calls into the API become inputs.
    pub record: Vec<String>,
    /// Capture every module, stale or not.
    pub force: bool,
    /// Let go of the modules whose source is gone.
    pub prune: bool,
    /// Start the Python even if nothing is stale, since it or its packages may have changed.
    pub check_environment: bool,
}

/// A capture whose inputs and API are settled, so that the port can be built meanwhile.
pub struct Prepared {
    pub api: Api,
    writer: Writer,
    study: Study,
    force: bool,
}

impl Pipeline<'_> {
    /// Imports what is stale, records the tests, and explores.
    pub fn prepare(&mut self, options: &CaptureOptions) -> Result<Prepared> {
        let writer = self.store.writer(|| self.console.note(WAITING))?;
        let mut study =
            Study { earlier: self.earlier(&writer, options)?, descriptions: BTreeMap::new() };
        let recalled = self.recalled_tests(options.check_environment).filter(|_| !options.force);
        let must_record = recalled.is_none() && !self.survey.modules.is_empty();
        self.purge_redacted(&writer)?;
        if let Some(recalled) = recalled {
            self.store_recorded(&writer, &self.survey.manifest.api, recalled)?;
        }
        self.describe_due(&mut study, options)?;
        if must_record || !options.record.is_empty() {
            let api = self.api_of(&study);
            if must_record {
                self.store_recorded(&writer, &api, self.record_tests(&api)?)?;
            }
            for line in &options.record {
                inputs::store(&writer, &api, self.record_command(&api, line)?)?;
            }
            self.describe_due(&mut study, options)?;
        }
        let api = self.api_of(&study);
        self.resolve(&api)?;
        let mut due = self.survey.modules.clone();
        due.retain(|module| study.imports(module));
        for module in &due {
            writer.mend_found(module)?;
        }
        Ok(Prepared {
            api: self.explore(&writer, &api, &due)?,
            force: options.force,
            writer,
            study,
        })
    }

    /// What can be kept of the corpus that is there.
    fn earlier(&self, writer: &Writer, options: &CaptureOptions) -> Result<Index> {
        let mut earlier = Earlier::read(writer)?;
        if !options.prune {
            self.survey.require_sources(&self.project, &earlier.index)?;
        }
        let mut damaged = earlier.drop_damaged(writer)?;
        let index = earlier.index;
        for entry in index.api.entries().filter(|own| self.survey.retired.contains(&own.module)) {
            let module = &entry.module;
            ensure!(
                index.modules.contains_key(module),
                "the corpus of {module} is damaged, and a retired module cannot be captured again. \
                 Restore parity/ from git"
            );
        }
        self.require_retired_unchanged(&index)?;
        damaged.retain(|module, _| self.survey.modules.contains(module));
        for error in earlier.damage.iter().chain(damaged.values()) {
            let error = error.to_string();
            let cause = error.rsplit_once(". ").map_or(&*error, |(cause, _advice)| cause);
            self.console.warn(format!("{cause}. It is captured anew."));
        }
        Ok(index)
    }

    /// Imports every module that is to be captured.
    fn describe_due(&self, study: &mut Study, options: &CaptureOptions) -> Result<()> {
        let mut due = BTreeSet::new();
        for module in &self.survey.modules {
            let capture = study.earlier.modules.get(module).map(|entry| &entry.capture);
            // What an import lacked may have been installed since, which no hash shows.
            match capture.filter(|own| own.import_error.is_none() && !options.force) {
                Some(capture) if self.is_current(module, capture)? => {}
                _ => drop(due.insert(module.clone())),
            }
        }
        if self.survey.modules.is_empty() || (due.is_empty() && !options.check_environment) {
            return Ok(());
        }
        if !due.is_empty() {
            self.describe(study, &due)?;
        }
        if study.environment_differs(&self.oracle()?.environment()?.interpreter) {
            self.describe(study, &self.survey.modules)?;
        }
        Ok(())
    }

    /// Records the outcomes of the modules that were due, and commits the corpus.
    pub fn capture(&self, prepared: Prepared) -> Result<(Corpus, Summary)> {
        let study = &prepared.study;
        let mut due: BTreeSet<&String> = self.survey.modules.iter().collect();
        due.retain(|own| study.descriptions.contains_key(*own) && study.lost(own).is_none());
        let entries = prepared.api.entries().filter(|entry| due.contains(&entry.module));
        let step = self.console.step("Capturing", Some(entries.count() as u64));
        // Made here, since a thread of the pool that waited for it could be the one to make it.
        if !due.is_empty() {
            self.oracle()?;
        }
        let capture = |&module: &&String| {
            Ok((module.clone(), self.capture_module(&prepared, module, &step)?))
        };
        let captured: BTreeMap<String, Entry> =
            due.par_iter().map(capture).collect::<Result<_>>()?;
        drop(step);

        let mut modules = study.earlier.modules.clone();
        modules.retain(|own, _| {
            self.survey.modules.contains(own) || self.survey.retired.contains(own)
        });
        let environment = self.environment(study, modules.keys().all(|own| due.contains(own)))?;
        modules.extend(captured);
        let index = Index::new(prepared.api, environment, modules);
        let summary = self.summarise(study, &index)?;
        prepared.writer.commit(&index)?;

        let mut corpus = Corpus::new(index, Access::Write(prepared.writer));
        for module in &summary.modules {
            let (name, Some(error)) = (&module.name, &module.import_error) else {
                continue;
            };
            let (errors, outcomes) = match study.lost(name) {
                Some(_) => (&mut corpus.lost, "; its earlier outcomes are kept, but not judged"),
                None => (&mut corpus.import_errors, ""),
            };
            self.console.warn(format!("{name} does not import{outcomes}: {error}"));
            errors.insert(name.clone(), error.clone());
        }
        Ok((corpus, summary))
    }

    fn capture_module(&self, prepared: &Prepared, module: &str, step: &Step) -> Result<Entry> {
        let (api, writer) = (&prepared.api, &prepared.writer);
        let description = &prepared.study.descriptions[module];
        let fault = description.fault.clone();
        if let Some(entry) = writer.finished(module).filter(|_| !prepared.force)
            && entry.capture.import_error == fault
            && self.is_current(module, &entry.capture)?
        {
            return Ok(entry);
        }
        let draft = writer.draft(module)?;
        let mut outcomes = match fault {
            None => Outcomes::capture(
                &self.oracle()?,
                api,
                &self.inputs_of(api, module)?,
                &draft,
                step,
            )?,
            Some(_) => Outcomes::default(),
        };
        outcomes.accessed.extend(description.accessed.iter().cloned());
        let mut entry = self.write_module(draft, module, outcomes, fault, None)?;
        // The port that did not repeat itself is no better for a new capture.
        let earlier = prepared
            .study
            .earlier
            .modules
            .get(module)
            .into_iter()
            .flat_map(|own| own.capture.unrepeated.clone());
        entry
            .capture
            .unrepeated
            .extend(earlier.filter(|(_, own)| own.side != UnstableSide::Legacy));
        Ok(entry)
    }

    /// The interpreter and packages behind the new corpus; `afresh` if no earlier module stays.
    fn environment(&self, study: &Study, afresh: bool) -> Result<Environment> {
        let mut environment = study.earlier.environment.clone();
        let is_new = |module: &String| {
            study.descriptions.contains_key(module) && study.lost(module).is_none()
        };
        if self.survey.modules.iter().any(is_new) {
            let now = self.oracle()?.environment()?;
            environment.interpreter = now.interpreter;
            environment.packages.retain(|_, _| !afresh);
            environment
                .packages
                .extend(study.descriptions.values().flat_map(|own| own.packages.clone()));
        }
        Ok(environment)
    }

    fn summarise(&self, study: &Study, index: &Index) -> Result<Summary> {
        let earlier = &study.earlier.modules;
        let rules = self.bare_rules();
        let summarise = |name: &String| {
            let (old, new) = (earlier.get(name), index.modules.get(name));
            let description = study.descriptions.get(name).filter(|_| new.is_some());
            let import_error = description.and_then(|own| own.import.clone().err());
            let state = match (new, description) {
                (None, _) => State::Removed,
                _ if import_error.is_some() => State::Failed,
                _ if self.survey.retired.contains(name) => State::Retired,
                (_, Some(_)) => State::Captured,
                (_, None) => State::Current,
            };
            let changes = match (old, new) {
                (Some(old), Some(new)) => {
                    Changes::between(&self.store, &rules, &index.api, old, new)?
                }
                _ => Changes::default(),
            };
            Ok(ModuleSummary {
                name: name.clone(),
                vectors: new.map_or(0, |entry| entry.vectors),
                dropped: new.map_or(0, |entry| entry.capture.dropped.values().sum()),
                state,
                changes,
                import_error,
            })
        };
        let names: BTreeSet<&String> = earlier.keys().chain(index.modules.keys()).collect();
        Ok(Summary {
            corpus: index.hash(),
            modules: names.into_iter().map(summarise).collect::<Result<_>>()?,
        })
    }
}
