//! Decides, without running anything, whether a module's part of the corpus still holds.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use pyrity_corpora::store::{Capture, FORMAT, Index};
use pyrity_corpora::{Api, Hash, Signature};

use super::{Source, dependencies};
use crate::error::ErrorKind;
use crate::project::shown;

/// How a module stands to its part of the corpus. A run works this out once, and only importing the
/// module or finding inputs for it changes that.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModuleState {
    /// A capture would give what the corpus has.
    Current,
    /// Its source was deleted on purpose, and its corpus is the reference.
    Retired,
    /// Its outcomes hold, but it has other inputs now.
    Behind,
    /// Its outcomes hold, but a capture may see more: of a newer format, or an import that works now.
    Incomplete,
    /// This machine has other packages than its capture had.
    OtherPackages(String),
    /// Its outcomes may not be those of the source and the config, or it has none.
    Stale(String),
    /// It has outcomes, and no longer imports. They are kept, but not judged.
    Lost(String),
}

/// What the states are wanted for. A machine that only verifies needs none of the Python's packages.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Capture,
    Verify,
}

impl ModuleState {
    /// The state of each module that the source or the corpus has.
    pub fn of_all(
        source: &Source,
        index: &Index,
        purpose: Purpose,
    ) -> Result<BTreeMap<String, Self>> {
        let analysis = &source.analysis;
        let modules: BTreeSet<&String> =
            analysis.modules.iter().chain(index.modules.keys()).collect();
        let mut states = BTreeMap::new();
        for module in modules {
            let state = match index.modules.get(module) {
                Some(entry) => Self::of(source, module, &entry.capture, purpose)?,
                None if is_newly_source(index, module)
                    || (index.format == 1 && analysis.names.programs.contains_key(module)) =>
                {
                    Self::Incomplete
                }
                None => {
                    let path =
                        analysis.manifest.api.modules.get(module).map_or("", |read| &read.path);
                    Self::Stale(format!(
                        "{module} ({}) was never captured",
                        shown(&source.project.root().join(path))
                    ))
                }
            };
            if let (Self::Stale(cause), true) = (&state, analysis.retired.contains(module)) {
                bail!(ErrorKind::Stale.error(format!(
                    "the corpus is stale: {cause}, which is retired and cannot be captured again. \
                     Undo that change, or restore the module's source"
                )));
            }
            states.insert(module.clone(), state);
        }
        Ok(states)
    }

    pub fn of(source: &Source, module: &str, capture: &Capture, purpose: Purpose) -> Result<Self> {
        Ok(if let Some(cause) = why_stale(source, module, capture) {
            Self::Stale(cause)
        } else if source.analysis.retired.contains(module) {
            Self::Retired
        } else if let Some(change) = changed_package(source, capture, purpose) {
            Self::OtherPackages(format!("{change} since {module} was captured"))
        } else if capture.format != Some(FORMAT) {
            Self::Incomplete
        } else if capture.inputs != inputs_hash(source, module)? {
            Self::Behind
        } else if dependencies::is_shown_more(&source.project, capture) {
            Self::Incomplete
        } else {
            Self::Current
        })
    }

    /// Whether a capture must run it.
    pub fn is_due(&self) -> bool {
        !matches!(self, Self::Current | Self::Retired | Self::Lost(_))
    }
}

/// Format 1 took a file at the top that is named like a test for one, whatever it defined.
fn is_newly_source(index: &Index, module: &str) -> bool {
    index.format == 1
        && !module.contains('.')
        && module.contains("test")
        && !index.api.modules.contains_key(module)
}

/// Which package of a module has changed, where there is an interpreter to ask.
fn changed_package(source: &Source, capture: &Capture, purpose: Purpose) -> Option<String> {
    let must_be_there = purpose == Purpose::Capture;
    if !must_be_there && capture.packages.is_empty() && capture.editables.is_empty() {
        return None;
    }
    dependencies::changed_package(&source.project.interpreter().ok()?, capture, must_be_there)
}

/// By function, the `when` expressions of the waivers that name it.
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

/// The `when` expressions of the waivers, for each function of a module that has some.
pub(super) fn conditions(source: &Source, module: &str) -> Conditions {
    let when = |function: &Signature| source.analysis.resolved.when.get_key_value(&function.name);
    let named = source.analysis.names.functions_of(module).filter_map(when);
    named.map(|(name, expressions)| (name.clone(), expressions.clone())).collect()
}

/// The hash of the settings that shape a module's vectors.
pub(super) fn settings_hash(source: &Source, module: &str) -> Hash {
    settings_hash_under(source, module, &conditions(source, module), Some(FORMAT))
}

fn settings_hash_under(
    source: &Source,
    module: &str,
    conditions: &Conditions,
    format: Option<u32>,
) -> Hash {
    let resolved = &source.analysis.resolved;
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
    // Format 1 knew no programs.
    let functions = || {
        source
            .analysis
            .names
            .functions_of(module)
            .filter(|it| format.is_some() || !it.is_of_a_program())
    };
    let shapes: Vec<_> = functions().filter_map(shape).collect();
    let limits = source.project.config.limits;
    let hash = Hash::of_json(&(resolved.domain, limits.python, shapes));
    let hash = limits.steps.map_or(hash, |steps| Hash::of_json(&(hash, steps)));
    // What is said of a class holds wherever it is an argument, in any module.
    let of_classes = resolved.functions.iter().filter(|(name, _)| name.ends_with(".__init__"));
    let domains =
        Vec::from_iter(of_classes.filter_map(|(name, it)| Some((name, it.requires.as_ref()?))));
    let of_types = (&resolved.terms.types, domains);
    let is_silent = format.is_none() || (of_types.0.is_empty() && of_types.1.is_empty());
    let hash = if is_silent { hash } else { Hash::of_json(&(hash, of_types)) };
    let keeps_messages =
        |function: &&Signature| resolved.terms.of(&function.name).compare.messages == Some(true);
    let messages: Vec<_> = source
        .analysis
        .names
        .functions_of(module)
        .filter(keeps_messages)
        .map(|function| &function.name)
        .collect();
    let uses = functions().map(|function| (&function.name, source.analysis.world_of(function)));
    let worlds =
        (&source.analysis.world, Vec::from_iter(uses.filter(|(_, uses)| !uses.is_default())));
    let hash = if worlds.0.is_empty() && worlds.1.is_empty() {
        hash
    } else {
        Hash::of_json(&(hash, worlds))
    };
    let program = source.analysis.names.programs.get(module).filter(|_| format.is_some());
    let hash = program.map_or(hash, |it| {
        let service = it.service.as_ref().map(|service| (&service.headers, service.strict));
        Hash::of_json(&(hash, &it.launch, &it.libraries, service))
    });
    // In format 1, `redact` had no part in a capture.
    let redact = if format.is_some() { &source.project.config.report.redact[..] } else { &[] };
    let more = (messages, redact, &source.project.config.source.data);
    if more.0.is_empty() && more.1.is_empty() && more.2.is_empty() {
        hash
    } else {
        Hash::of_json(&(hash, more))
    }
}

/// The hash of a module's inputs, read and found, and of its signatures, its scope and the
/// interpreter that the config names.
pub(super) fn inputs_hash(source: &Source, module: &str) -> Result<Hash> {
    let (manifest, config) = (&source.analysis.manifest, &source.project.config);
    let functions: Vec<_> = manifest.api.functions_of(module).collect();
    let classes = defined_in(&manifest.api.classes, module, |class| &class.module);
    let read = functions.iter().map(|function| manifest.inputs.get(&function.name));
    Ok(Hash::of_json(&(
        (&functions, classes.collect::<Vec<_>>()),
        read.map(|inputs| Hash::of_json(&inputs)).collect::<Vec<_>>(),
        source.store.found_hash(module)?,
        (
            &config.source.include,
            &config.source.exclude,
            &config.source.python,
            &config.sandbox.image,
        ),
    )))
}

/// Why a module's outcomes may no longer be those of the source and the config.
fn why_stale(source: &Source, module: &str, capture: &Capture) -> Option<String> {
    let analysis = &source.analysis;
    // The gate demands that an unused waiver goes. A retired module cannot be captured again, so
    // for it that must not count as a change of settings.
    let wanted = conditions(source, module);
    let was_evaluated = |(name, expressions): (&String, &Vec<String>)| {
        capture.when.get(name).is_some_and(|then| expressions.iter().all(|it| then.contains(it)))
    };
    let suffices = analysis.retired.contains(module) && wanted.iter().all(was_evaluated);
    let conditions = if suffices { &capture.when } else { &wanted };
    if capture.settings != settings_hash_under(source, module, conditions, capture.format) {
        let config = &source.project.text.name;
        return Some(format!("{config} has changed in what shapes the vectors of {module}"));
    }
    if analysis.retired.contains(module) {
        return None;
    }
    let is_retired = |path: &str| {
        let mut modules =
            analysis.retired.iter().filter_map(|function| analysis.names.modules.get(function));
        modules.any(|function| function.path == path)
    };
    let change = dependencies::changed_file(&source.project, capture, is_retired)?;
    Some(format!("{change} since {module} was captured"))
}

/// Why the functions in scope are no longer those of a corpus, if they are not.
pub(super) fn change_of_scope(source: &Source, index: &Index) -> Option<String> {
    let (analysis, now) = (&source.analysis, &source.analysis.manifest.api);
    let in_scope =
        |api: &Api, name: &str| api.functions.get(name).is_some_and(|function| function.in_scope);
    let place = |path: &str| shown(&source.project.root().join(path));
    let is_new = |function: &&Signature| {
        function.in_scope
            && !in_scope(&index.api, &function.name)
            && !is_newly_source(index, &function.module)
            && (index.format > 1 || !function.is_of_a_program())
    };
    if let Some(new) = now.functions.values().find(is_new) {
        return Some(format!("{} ({}) was never captured", new.name, place(&new.path)));
    }
    let has_left = |function: &&Signature| {
        let is_wanted = || match now.functions.get(&function.name) {
            Some(read) => read.in_scope,
            None if function.is_of_a_program() => now.programs.contains_key(&function.module),
            None => source.project.config.source.selects(&function.name),
        };
        function.in_scope && !analysis.retired.contains(&function.module) && !is_wanted()
    };
    let is_out = |function: &&String| {
        !analysis.modules.contains(*function) && !analysis.retired.contains(*function)
    };
    let function = index.api.functions.values().find(has_left).map(|function| &function.name);
    let left = function.or(index.modules.keys().find(is_out))?;
    Some(format!("{left} is no longer in scope"))
}
