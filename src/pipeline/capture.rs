//! The third stage: records the outcomes of the modules that are due, and commits the corpus.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::PythonVersions;
use pyrity_corpora::store::{Entry, Index, UnstableSide};
use rayon::prelude::*;

use super::changes::{Changes, ModuleChange, ModuleSummary, Summary};
use super::corpus::{Corpus, Hold};
use super::outcomes::{Outcomes, write_module};
use super::state::{ModuleState, Purpose};
use super::{Modules, inputs};
use crate::console::Step;

pub struct Capture<'a> {
    pub corpus: Corpus<'a>,
    pub summary: Summary,
}

impl<'a> Capture<'a> {
    pub fn run(modules: Modules<'a>) -> Result<Self> {
        let (source, imported) = (modules.source, &modules.imported);
        let (analysis, due) = (&source.analysis, imported.due(source));
        let count = modules.api.entries().filter(|entry| due.contains(&entry.module)).count();
        let step = source.console.step("Capturing", Some(count as u64));
        // Made here, since a thread of the pool that waited for it could be the one to make it.
        if !due.is_empty() {
            source.oracle()?;
        }
        let capture =
            |module: &String| Ok((module.clone(), capture_module(&modules, module, &step)?));
        let captured: BTreeMap<String, Entry> =
            due.par_iter().map(capture).collect::<Result<_>>()?;
        drop(step);

        let mut entries = imported.previous.modules.clone();
        entries.retain(|module, _| {
            analysis.modules.contains(module) || analysis.retired.contains(module)
        });
        let versions = match due.is_empty() {
            true => imported.previous.environment.clone(),
            false => versions(&modules, entries.keys().all(|module| due.contains(module)))?,
        };
        entries.extend(captured);
        let index = Index::new(modules.api.clone(), versions, entries);
        let summary = summarise(&modules, &index)?;
        modules.writer.commit(&index)?;

        let mut corpus = Corpus::new(source, index, Hold::Write(modules.writer));
        for module in &summary.modules {
            let (name, Some(error)) = (&module.name, &module.import_error) else { continue };
            let (errors, outcomes) = match modules.imported.states.get(name) {
                Some(ModuleState::Lost(_)) => {
                    (&mut corpus.lost, "; its earlier outcomes are kept, but not judged")
                }
                _ => (&mut corpus.import_errors, ""),
            };
            source.console.warn(format!("{name} does not import{outcomes}: {error}"));
            errors.insert(name.clone(), error.clone());
        }
        Ok(Self { corpus, summary })
    }
}

fn capture_module(modules: &Modules, module: &str, step: &Step) -> Result<Entry> {
    let Modules { source, api, imported, writer, force } = modules;
    let description = &imported.descriptions[module];
    let fault = description.fault.clone();
    // A run that was killed may have finished this module.
    if let Some(entry) = writer.finished(module).filter(|_| !force)
        && entry.capture.import_error == fault
        && ModuleState::of(source, module, &entry.capture, Purpose::Capture)?
            == ModuleState::Current
    {
        return Ok(entry);
    }
    let draft = writer.draft(module)?;
    let mut outcomes = match fault {
        None => Outcomes::capture(
            &source.oracle()?,
            api,
            &inputs::inputs_of(source, api, module)?,
            &draft,
            step,
        )?,
        Some(_) => Outcomes::default(),
    };
    outcomes.accessed.extend(description.accessed.iter().cloned());
    let mut entry = write_module(source, draft, module, outcomes, fault, None)?;
    // A port that did not repeat itself is no better for a new capture of the Python.
    if let Some(previous) = imported.previous.modules.get(module) {
        let unrepeated = previous.capture.unrepeated.clone().into_iter();
        entry
            .capture
            .unrepeated
            .extend(unrepeated.filter(|(_, call)| call.side != UnstableSide::Legacy));
        entry.capture.causes.clone_from(&previous.capture.causes);
    }
    Ok(entry)
}

/// The interpreter and packages behind the new corpus; `afresh` if no earlier module stays.
fn versions(Modules { source, imported, .. }: &Modules, afresh: bool) -> Result<PythonVersions> {
    let mut versions = imported.previous.environment.clone();
    versions.interpreter = source.oracle()?.environment()?.interpreter;
    versions.packages.retain(|_, _| !afresh);
    versions.packages.extend(imported.descriptions.values().flat_map(|it| it.packages.clone()));
    Ok(versions)
}

fn summarise(Modules { source, imported, .. }: &Modules, index: &Index) -> Result<Summary> {
    let (previous, rules) = (&imported.previous.modules, source.analysis.resolved.rules());
    let summarise = |name: &String| {
        let (old, new) = (previous.get(name), index.modules.get(name));
        let description = imported.descriptions.get(name).filter(|_| new.is_some());
        let import_error = description.and_then(|it| it.import.clone().err());
        let state = match imported.states.get(name) {
            _ if new.is_none() => ModuleChange::Removed,
            _ if import_error.is_some() => ModuleChange::Failed,
            Some(ModuleState::Retired) => ModuleChange::Retired,
            Some(ModuleState::Current) => ModuleChange::Current,
            _ => ModuleChange::Captured,
        };
        let changes = match (old, new) {
            (Some(old), Some(new)) => {
                Changes::between(&source.store, &rules, &index.api, old, new)?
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
    let names: BTreeSet<&String> = previous.keys().chain(index.modules.keys()).collect();
    Ok(Summary {
        corpus: index.hash(),
        modules: names.into_iter().map(summarise).collect::<Result<_>>()?,
    })
}
