//! Explores the modules that are to be captured, for inputs that reach more of their code.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;

use anyhow::{Result, anyhow};
use pyrity_corpora::store::{Place, Writer};
use pyrity_corpora::{Api, Found, Hash, Origin, Signature};
use pyrity_hunt::{Event, Known, Search};
use serde::{Deserialize, Serialize};

use super::stale::functions_of;
use super::{Pipeline, inputs};

/// Modules are explored together until they have this many entries: enough to keep every core
/// busy, and little to lose if the run is killed.
const ENTRIES_AT_ONCE: usize = 48;

/// What exploring one module gave.
#[derive(Default, Serialize, Deserialize)]
struct Finds {
    inputs: Vec<Found>,
    /// Those whose types were learned.
    functions: Vec<Signature>,
}

struct Start<'a> {
    module: &'a String,
    seeds: Known,
    /// The hash of all that exploring depends on. While it is the same, an earlier run's finds serve.
    key: Hash,
}

impl Pipeline<'_> {
    /// Stores what it finds, and returns the API with the types that it learned.
    pub(super) fn explore(
        &self,
        writer: &Writer,
        api: &Api,
        modules: &BTreeSet<String>,
    ) -> Result<Api> {
        let mut learned = api.clone();
        let mut keep = |finds: Finds| {
            let functions = finds.functions.into_iter();
            learned.functions.extend(functions.map(|own| (own.name.clone(), own)));
            inputs::store(writer, api, finds.inputs).map(drop)
        };
        let entries = api.entries().filter(|entry| modules.contains(&entry.module));
        let step = self.console.step("Exploring", Some(entries.count() as u64));
        let progress = |event| {
            if let Event::Finished { entry } = event {
                step.working_on(&entry);
                step.inc(1);
            }
        };
        let mut batch = Vec::new();
        for module in modules {
            let start = self.start(api, module)?;
            match self.work.recall(&note(module), start.key) {
                Some(finds) => keep(finds)?,
                None if start.seeds.is_empty() => {}
                None => batch.push(start),
            }
            let waiting: usize = batch.iter().map(|start| start.seeds.len()).sum();
            if waiting >= ENTRIES_AT_ONCE || (waiting > 0 && Some(module) == modules.last()) {
                let finds = self.explore_batch(api, std::mem::take(&mut batch), &progress)?;
                finds.into_iter().try_for_each(&mut keep)?;
            }
        }
        Ok(learned)
    }

    /// Starts from given inputs alone, so that exploring again finds the same and adds nothing.
    fn start<'a>(&self, api: &Api, module: &'a String) -> Result<Start<'a>> {
        let mut seeds = Known::new();
        let listing = self.inputs_of(api, module)?;
        let is_given = |own: &&Place| {
            !matches!(own.origin, Origin::Explored | Origin::Witness | Origin::Unrepeatable)
        };
        for (entry, places) in &listing.entries {
            let given = places.iter().filter(is_given).take(inputs::SEEDS_PER_ENTRY);
            seeds.insert(entry.clone(), listing.load(&Vec::from_iter(given.copied()))?);
        }
        let key = Hash::of_json(&(
            (self.survey.hash_of_modules(), self.settings_hash(module)),
            self.oracle()?.environment()?,
            functions_of(api, module).collect::<Vec<_>>(),
            &seeds,
        ));
        Ok(Start { module, seeds, key })
    }

    fn explore_batch(
        &self,
        api: &Api,
        mut batch: Vec<Start>,
        progress: &(dyn Fn(Event) + Sync),
    ) -> Result<Vec<Finds>> {
        let seeds = batch.iter_mut().flat_map(|start| std::mem::take(&mut start.seeds));
        let search = Search {
            legacy: &self.oracle()?,
            api,
            settings: &self.hunt_settings(),
            known: &seeds.collect(),
            stop: &AtomicBool::new(false),
            progress,
        };
        let explored = search.explore().map_err(|error| anyhow!(error))?;
        let share = |start: &Start| {
            let is_own =
                |name: &str| api.functions.get(name).is_some_and(|own| own.module == *start.module);
            let inputs = explored.inputs.iter().filter(|found| is_own(found.input.entry()));
            let functions = explored.functions.values().filter(|own| is_own(&own.name));
            let finds = Finds {
                inputs: inputs.cloned().collect(),
                functions: functions.cloned().collect(),
            };
            self.work.remember(&note(start.module), start.key, &finds);
            finds
        };
        Ok(batch.iter().map(share).collect())
    }

    pub(super) fn hunt_settings(&self) -> pyrity_hunt::Settings {
        let resolved = &self.survey.resolved;
        let own = resolved.terms.functions.iter();
        pyrity_hunt::Settings {
            default: resolved.domain,
            domains: own.map(|(name, rules)| (name.clone(), rules.domain)).collect(),
        }
    }
}

fn note(module: &str) -> String {
    format!("explored-{module}")
}
