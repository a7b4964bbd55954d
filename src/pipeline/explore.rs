//! Explores the modules that are to be captured, for inputs that reach more of their code.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use pyrity_corpora::store::Writer;
use pyrity_corpora::{Api, Hash, Origin, Signature, SourcedInput};
use pyrity_hunt::{Event, Known, Search};
use serde::{Deserialize, Serialize};

use super::state;
use super::{Source, inputs};

/// Modules are explored together until they have this many entries: enough to keep every core
/// busy, and little to lose if the run is killed.
const ENTRIES_AT_ONCE: usize = 48;

/// What exploring one module gave.
#[derive(Default, Serialize, Deserialize)]
struct ExploredModule {
    inputs: Vec<SourcedInput>,
    /// Those whose types were learned.
    functions: Vec<Signature>,
}

struct Start<'a> {
    module: &'a String,
    seeds: Known,
    /// The hash of all that exploring depends on. While it is the same, an earlier run's result is reused.
    key: Hash,
}

/// Stores what it finds, and returns the API with the types that it learned.
pub(super) fn explore(
    source: &Source,
    writer: &Writer,
    api: &Api,
    modules: &BTreeSet<String>,
) -> Result<Api> {
    let mut learned = api.clone();
    let mut keep = |explored_module: ExploredModule| {
        let functions = explored_module.functions.into_iter();
        learned.functions.extend(functions.map(|item| (item.name.clone(), item)));
        inputs::store(writer, api, explored_module.inputs).map(drop)
    };
    let entries = api.entries().filter(|entry| modules.contains(&entry.module));
    let step = source.console.step("Exploring", Some(entries.count() as u64));
    let progress = |event| {
        if let Event::Finished { entry } = event {
            step.working_on(&entry);
            step.inc(1);
        }
    };
    let mut batch = Vec::new();
    for module in modules {
        let start = start(source, api, module)?;
        match source.work.recall(&note(module), start.key) {
            Some(explored_module) => keep(explored_module)?,
            None if start.seeds.is_empty() => {}
            None => batch.push(start),
        }
        let waiting: usize = batch.iter().map(|start| start.seeds.len()).sum();
        if waiting >= ENTRIES_AT_ONCE || (waiting > 0 && Some(module) == modules.last()) {
            let explored_module =
                explore_batch(source, api, std::mem::take(&mut batch), &progress)?;
            explored_module.into_iter().try_for_each(&mut keep)?;
        }
    }
    Ok(learned)
}

/// Starts from given inputs alone, so that exploring again finds the same and adds nothing.
fn start<'a>(source: &Source, api: &Api, module: &'a String) -> Result<Start<'a>> {
    let mut seeds = Known::new();
    let is_given = |origin| !matches!(origin, Origin::Explored | Origin::Witness);
    let listing = inputs::sample_of(source, api, module, inputs::SEEDS_PER_ENTRY, is_given)?;
    for (entry, places) in &listing.entries {
        let given = places.iter().filter(|place| place.origin != Origin::Unrepeatable);
        seeds.insert(entry.clone(), listing.load(&Vec::from_iter(given.copied()))?);
    }
    let key = Hash::of_json(&(
        (source.analysis.hash_of_modules(), state::settings_hash(source, module)),
        source.oracle()?.environment()?,
        api.functions_of(module).collect::<Vec<_>>(),
        &seeds,
    ));
    Ok(Start { module, seeds, key })
}

fn explore_batch(
    source: &Source,
    api: &Api,
    mut batch: Vec<Start>,
    progress: &(dyn Fn(Event) + Sync),
) -> Result<Vec<ExploredModule>> {
    let seeds = batch.iter_mut().flat_map(|start| std::mem::take(&mut start.seeds));
    let search = Search {
        legacy: &source.oracle()?,
        api,
        settings: &hunt_settings(source),
        known: &seeds.collect(),
        stop: &AtomicBool::new(false),
        progress,
    };
    let explored = search.explore().map_err(anyhow::Error::from_boxed)?;
    let share = |start: &Start| {
        let is_own =
            |name: &str| api.functions.get(name).is_some_and(|item| item.module == *start.module);
        let inputs = explored.inputs.iter().filter(|found| is_own(found.input.entry()));
        let functions = explored.functions.values().filter(|item| is_own(&item.name));
        let explored_module = ExploredModule {
            inputs: inputs.cloned().collect(),
            functions: functions.cloned().collect(),
        };
        // The key does not cover the files of the project that a function was found to need.
        if explored_module.functions.iter().all(|function| function.world.found.files.is_empty()) {
            source.work.remember(&note(start.module), start.key, &explored_module);
        }
        explored_module
    };
    Ok(batch.iter().map(share).collect())
}

pub(super) fn hunt_settings(source: &Source) -> pyrity_hunt::Settings {
    let resolved = &source.analysis.resolved;
    let item = resolved.terms.functions.iter();
    pyrity_hunt::Settings {
        default: resolved.domain,
        domains: item.map(|(name, rules)| (name.clone(), rules.domain)).collect(),
        open_dtypes: source.analysis.open_dtypes(),
    }
}

fn note(module: &str) -> String {
    format!("explored-{module}")
}
