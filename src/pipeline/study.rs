//! Completes the API that was read with what importing the modules shows.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::Api;
use pyrity_corpora::store::Index;
use pyrity_oracle::Description;
use rayon::prelude::*;

use super::Pipeline;
use super::earlier::adopt;

/// The modules that this run has imported. What the earlier corpus says stands for the others.
pub struct Study {
    pub earlier: Index,
    pub descriptions: BTreeMap<String, Description>,
}

impl Study {
    /// Why a module that has outcomes no longer imports.
    pub fn lost(&self, module: &str) -> Option<&String> {
        let entry = self.earlier.modules.get(module)?;
        let error = self.descriptions.get(module)?.import.as_ref().err();
        error.filter(|_| entry.capture.import_error.is_none())
    }

    pub fn imports(&self, module: &str) -> bool {
        self.descriptions.get(module).is_some_and(|own| own.import.is_ok())
    }

    /// Whether the earlier corpus was captured with another interpreter or other packages.
    pub fn environment_differs(&self, interpreter: &str) -> bool {
        let then = &self.earlier.environment;
        let mut packages = self.descriptions.values().flat_map(|own| &own.packages);
        then.interpreter != interpreter
            || packages.any(|(name, now)| then.packages.get(name).is_some_and(|then| then != now))
    }
}

impl Pipeline<'_> {
    /// Imports those of `modules` that the study lacks, and the modules that only lend them classes.
    pub(super) fn describe(&self, study: &mut Study, modules: &BTreeSet<String>) -> Result<()> {
        let api = &self.survey.manifest.api;
        let functions = api.functions.values().map(|own| &own.module);
        let owners = functions.chain(api.classes.values().map(|own| &own.module));
        let lenders = owners.filter(|own| !self.survey.modules.contains(*own));
        let mut wanted: BTreeSet<&String> = lenders.chain(modules).collect();
        wanted
            .retain(|own| api.modules.contains_key(*own) && !study.descriptions.contains_key(*own));
        if wanted.is_empty() {
            return Ok(());
        }
        let oracle = self.oracle()?;
        let step = self.console.step("Importing", Some(wanted.len() as u64));
        let describe = |module: &String| {
            step.working_on(module);
            let description = oracle.session()?.describe(api, module)?;
            step.inc(1);
            Ok((module.clone(), description))
        };
        let described: Result<Vec<_>> = wanted.into_par_iter().map(describe).collect();
        study.descriptions.extend(described?);
        Ok(())
    }

    /// The API of the source as far as the study goes.
    pub(super) fn api_of(&self, study: &Study) -> Api {
        let (survey, earlier) = (&self.survey, &study.earlier.api);
        let mut api = survey.manifest.api.clone();
        for (module, description) in &study.descriptions {
            description.apply(module, &mut api);
            let selects = |name: &str| self.project.config.source.selects(name);
            let unlisted = description.unlisted.iter().filter(|own| selects(&own.name));
            if survey.modules.contains(module) {
                api.functions.extend(unlisted.map(|own| (own.name.clone(), own.clone())));
            }
        }
        self.keep_to_scope(&mut api);
        let is_gone =
            |module: &str| survey.retired.contains(module) || study.lost(module).is_some();
        let is_kept = |module: &str| {
            is_gone(module)
                || (!study.descriptions.contains_key(module)
                    && survey.modules.contains(module)
                    && study.earlier.modules.contains_key(module))
        };
        adopt(&mut api, earlier, is_kept);
        let gone = earlier.modules.iter().filter(|(module, _)| is_gone(module));
        api.modules.extend(gone.map(|(name, module)| (name.clone(), module.clone())));
        if study.earlier.modules.keys().any(|module| is_kept(module)) {
            keep_what_was_lent(&mut api, study);
        }
        api
    }

    /// Applies `include` and `exclude` to what only the running code showed.
    fn keep_to_scope(&self, api: &mut Api) {
        for (name, function) in &mut api.functions {
            function.in_scope = match self.survey.manifest.api.functions.get(name) {
                Some(read) => read.in_scope,
                None => {
                    function.in_scope
                        && self.survey.modules.contains(&function.module)
                        && self.project.config.source.selects(name)
                }
            };
        }
    }
}

/// The vectors that are kept may need classes and constructors that this run has not seen.
fn keep_what_was_lent(api: &mut Api, study: &Study) {
    let (earlier, was_seen) =
        (&study.earlier.api, |module| study.descriptions.contains_key(module));
    for (name, function) in earlier.functions.iter().filter(|(_, own)| !own.in_scope) {
        let own = api.functions.get(name);
        if own.is_none_or(|own| !own.in_scope && !was_seen(&function.module)) {
            api.functions.insert(name.clone(), function.clone());
        }
    }
    for (name, class) in &earlier.classes {
        let is_present = api.modules.contains_key(&class.module);
        if is_present && !(was_seen(&class.module) && api.classes.contains_key(name)) {
            api.classes.insert(name.clone(), class.clone());
        }
    }
}
