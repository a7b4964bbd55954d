//! Decides, without running anything, whether a module's part of the corpus still holds.

use std::collections::BTreeMap;

use anyhow::Result;
use pyrity_corpora::store::{Capture, FORMAT, Index};
use pyrity_corpora::{Api, Hash, Signature};

use super::{Pipeline, dependencies};
use crate::project::shown;

type Conditions = BTreeMap<String, Vec<String>>;

/// The items of a map by dotted name that a module defines.
pub fn defined_in<'a, T>(
    items: &'a BTreeMap<String, T>,
    module: &'a str,
    module_of: impl Fn(&T) -> &str,
) -> impl Iterator<Item = &'a T> {
    let beneath = items.range(format!("{module}.")..format!("{module}/"));
    beneath.map(|(_, item)| item).filter(move |item| module_of(item) == module)
}

pub fn functions_of<'a>(api: &'a Api, module: &'a str) -> impl Iterator<Item = &'a Signature> {
    defined_in(&api.functions, module, |function| &function.module)
}

impl Pipeline<'_> {
    /// The `when` expressions of the waivers, for each function of a module that has some.
    pub(super) fn conditions(&self, module: &str) -> Conditions {
        let when = |own: &Signature| self.survey.resolved.when.get_key_value(&own.name);
        let named = functions_of(&self.survey.names, module).filter_map(when);
        named.map(|(name, expressions)| (name.clone(), expressions.clone())).collect()
    }

    /// Of the settings that shape a module's vectors.
    pub(super) fn settings_hash(&self, module: &str) -> Hash {
        self.settings_hash_under(module, &self.conditions(module), Some(FORMAT))
    }

    pub fn source_hash(&self, index: &Index) -> Hash {
        dependencies::source_hash(&self.project, index)
    }

    fn settings_hash_under(
        &self,
        module: &str,
        conditions: &Conditions,
        format: Option<u32>,
    ) -> Hash {
        let resolved = &self.survey.resolved;
        let shape = |function: &Signature| {
            let table = resolved.functions.get(&function.name).cloned().unwrap_or_default();
            let domain = resolved.domain_of(&function.name);
            let shape = (
                (table.inputs, table.critical, table.types),
                (table.fixed, table.requires, table.observe),
                conditions.get(&function.name),
                (*domain != resolved.domain).then_some(domain),
            );
            (shape != Default::default()).then(|| (function.name.clone(), shape))
        };
        let shapes: Vec<_> = functions_of(&self.survey.names, module).filter_map(shape).collect();
        let limits = self.project.config.limits;
        let hash = Hash::of_json(&(resolved.domain, limits.python, shapes));
        let hash = limits.steps.map_or(hash, |steps| Hash::of_json(&(hash, steps)));
        let keeps_messages =
            |own: &&Signature| resolved.terms.of(&own.name).compare.messages == Some(true);
        let messages: Vec<_> = functions_of(&self.survey.names, module)
            .filter(keeps_messages)
            .map(|own| &own.name)
            .collect();
        // In format 1, `redact` had no part in a capture.
        let redact = if format.is_some() { &self.project.config.report.redact[..] } else { &[] };
        let more = (messages, redact, &self.project.config.source.data);
        if more.0.is_empty() && more.1.is_empty() && more.2.is_empty() {
            hash
        } else {
            Hash::of_json(&(hash, more))
        }
    }

    /// Of a module's inputs, read and found, and of what else a new capture should follow.
    pub(super) fn inputs_hash(&self, module: &str) -> Result<Hash> {
        let (manifest, config) = (&self.survey.manifest, &self.project.config);
        let functions: Vec<_> = functions_of(&manifest.api, module).collect();
        let classes = defined_in(&manifest.api.classes, module, |class| &class.module);
        let read = functions.iter().map(|function| manifest.inputs.get(&function.name));
        Ok(Hash::of_json(&(
            (&functions, classes.collect::<Vec<_>>()),
            read.map(|inputs| Hash::of_json(&inputs)).collect::<Vec<_>>(),
            self.store.found_hash(module)?,
            (
                &config.source.include,
                &config.source.exclude,
                &config.source.python,
                &config.sandbox.image,
            ),
        )))
    }

    /// Why a module's outcomes may no longer be those of the source and the config.
    pub(super) fn why_stale(&self, module: &str, capture: &Capture) -> Option<String> {
        let survey = &self.survey;
        // The gate demands that an unused waiver goes, even where no new capture can follow.
        let wanted = self.conditions(module);
        let was_evaluated = |(name, expressions): (&String, &Vec<String>)| {
            capture
                .when
                .get(name)
                .is_some_and(|then| expressions.iter().all(|it| then.contains(it)))
        };
        let suffices = survey.retired.contains(module) && wanted.iter().all(was_evaluated);
        let conditions = if suffices { &capture.when } else { &wanted };
        if capture.settings != self.settings_hash_under(module, conditions, capture.format) {
            let config = &self.project.text.name;
            return Some(format!("{config} has changed in what shapes the vectors of {module}"));
        }
        if survey.retired.contains(module) {
            return None;
        }
        let is_retired = |path: &str| {
            let mut modules = survey.retired.iter().filter_map(|own| survey.names.modules.get(own));
            modules.any(|own| own.path == path)
        };
        let change = dependencies::changed_file(&self.project, capture, is_retired)?;
        Some(format!("{change} since {module} was captured"))
    }

    /// Which package of a module has changed, where there is an interpreter to ask.
    pub(super) fn why_packages_stale(
        &self,
        module: &str,
        capture: &Capture,
        must_be_there: bool,
    ) -> Option<String> {
        let is_worth_asking =
            must_be_there || !(capture.packages.is_empty() && capture.editables.is_empty());
        if !is_worth_asking || self.survey.retired.contains(module) {
            return None;
        }
        let interpreter = self.project.interpreter().ok()?;
        let change = dependencies::changed_package(&interpreter, capture, must_be_there)?;
        Some(format!("{change} since {module} was captured"))
    }

    /// Whether capturing a module again would give what it has.
    pub(super) fn is_current(&self, module: &str, capture: &Capture) -> Result<bool> {
        Ok(capture.format == Some(FORMAT)
            && self.why_stale(module, capture).is_none()
            && self.why_packages_stale(module, capture, true).is_none()
            && !dependencies::is_shown_more(&self.project, capture)
            && capture.inputs == self.inputs_hash(module)?)
    }

    /// Why the corpus cannot stand for the source, if it cannot.
    pub(super) fn why_corpus_stale(&self, index: &Index) -> Option<String> {
        let mut modules = index.modules.iter();
        let changed = modules.find_map(|(module, entry)| self.why_stale(module, &entry.capture));
        changed.or_else(|| self.change_of_scope(index))
    }

    fn change_of_scope(&self, index: &Index) -> Option<String> {
        let (survey, now) = (&self.survey, &self.survey.manifest.api);
        let in_scope =
            |api: &Api, name: &str| api.functions.get(name).is_some_and(|own| own.in_scope);
        let place = |path: &str| shown(&self.project.root().join(path));
        // Format 1 took a file at the top that is named like a test for one, whatever it defined.
        let is_newly_source = |module: &str| {
            index.format == 1
                && !module.contains('.')
                && module.contains("test")
                && !index.api.modules.contains_key(module)
        };
        if let Some(module) = survey
            .modules
            .iter()
            .find(|own| !index.modules.contains_key(*own) && !is_newly_source(own))
        {
            let path = place(now.modules.get(module).map_or("", |own| &own.path));
            return Some(format!("{module} ({path}) was never captured"));
        }
        let is_new = |own: &&Signature| {
            own.in_scope && !in_scope(&index.api, &own.name) && !is_newly_source(&own.module)
        };
        if let Some(new) = now.functions.values().find(is_new) {
            return Some(format!("{} ({}) was never captured", new.name, place(&new.path)));
        }
        let has_left = |own: &&Signature| {
            let is_wanted = || match now.functions.get(&own.name) {
                Some(read) => read.in_scope,
                None => self.project.config.source.selects(&own.name),
            };
            own.in_scope && !survey.retired.contains(&own.module) && !is_wanted()
        };
        let is_out =
            |own: &&String| !survey.modules.contains(*own) && !survey.retired.contains(*own);
        let function = index.api.functions.values().find(has_left).map(|own| &own.name);
        let left = function.or(index.modules.keys().find(is_out))?;
        Some(format!("{left} is no longer in scope"))
    }
}
