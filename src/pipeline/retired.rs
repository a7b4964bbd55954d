//! Modules of the corpus whose source is gone: on purpose, or by mistake.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use pyrity_corpora::store::Index;
use pyrity_corpora::{Api, NameGlob};
use pyrity_planner::{Error, Inspection};

use super::analysis::located;
use crate::config::no_match;
use crate::project::{Project, shown};

fn retirement(project: &Project, name: &str) -> Result<NameGlob> {
    NameGlob::new(name).map_err(|error| project.text.error(&["source", "retired", name], error))
}

pub(super) fn named_as_retired(project: &Project, api: &Api) -> Result<BTreeSet<String>> {
    let mut modules = BTreeSet::new();
    for name in &project.config.source.retired {
        let pattern = retirement(project, name)?;
        modules.extend(api.modules.keys().filter(|known| pattern.covers(known)).cloned());
    }
    Ok(modules)
}

/// The modules that git ignores and `data` names, and that this checkout lacks, as a fresh clone does.
/// Like retired ones, they are judged by their corpus.
pub(super) fn not_generated_here(project: &Project, index: &Index) -> Vec<String> {
    let is_absent = |module: &&String| {
        let Some(path) = index.api.modules.get(*module).map(|known| &known.path) else {
            return false;
        };
        let file = project.root().join(path);
        index.modules[*module].capture.files.untracked.contains(path)
            && project.config.source.data.iter().any(|data| file.starts_with(project.path(data)))
            && !file.exists()
    };
    index.modules.keys().filter(is_absent).cloned().collect()
}

pub(super) fn check_retired(project: &Project, names: &Api) -> Result<()> {
    for name in &project.config.source.retired {
        let pattern = retirement(project, name)?;
        if !names.modules.keys().any(|known| pattern.covers(known)) {
            let what = "module of the source or the corpus";
            let message = no_match(name, what, names.modules.keys());
            return Err(project.text.error(&["source", "retired", name], message));
        }
    }
    Ok(())
}

/// Inspects what is left of the source. Paths and globs that led to retired modules may lead nowhere.
pub(super) fn inspect(
    project: &Project,
    cache: Option<Utf8PathBuf>,
    earlier: &Api,
    retired: &BTreeSet<String>,
) -> Result<Inspection> {
    let mut settings = project.planner_settings(cache);
    if !retired.is_empty() {
        settings.tests.iter_mut().for_each(|tests| tests.retain(|path| path.exists()));
    }
    let is_retired = |name: &str| {
        let functions = earlier.functions.values().filter(|known| retired.contains(&known.module));
        let mut names = retired.iter().chain(functions.map(|known| &known.name));
        NameGlob::new(name).is_ok_and(|pattern| {
            names.any(|known| pattern.covers(known) || name.starts_with(&format!("{known}.")))
        })
    };
    loop {
        match pyrity_planner::inspect(&settings) {
            Err(Error::NoMatch { name, .. }) if is_retired(&name) => {
                let before = (settings.include.len(), settings.exclude.len());
                settings.include.retain(|known| *known != name);
                settings.exclude.retain(|known| *known != name);
                let unchanged = before == (settings.include.len(), settings.exclude.len());
                if unchanged || (before.0 > 0 && settings.include.is_empty()) {
                    return Ok(Inspection::default());
                }
            }
            Err(error) if !retired.is_empty() && is_gone(&error, &settings) => {
                return Ok(Inspection::default());
            }
            inspected => return inspected.map_err(|error| located(project, error)),
        }
    }
}

fn is_gone(error: &Error, settings: &pyrity_planner::Settings) -> bool {
    matches!(error, Error::NoPython { .. }) || !settings.root.exists()
}

/// The modules of the corpus whose files are gone, with those files.
pub(super) fn missing<'a>(
    project: &Project,
    earlier: &'a Api,
    now: &Api,
    retired: &BTreeSet<String>,
) -> BTreeMap<&'a String, Utf8PathBuf> {
    let root = project.root();
    let captured = earlier.entries().map(|entry| &entry.module);
    captured
        .filter(|&module| !now.modules.contains_key(module) && !retired.contains(module))
        .filter_map(|module| Some((module, root.join(&earlier.modules.get(module)?.path))))
        .filter(|(_, path)| !path.exists())
        .collect()
}

pub(super) fn refuse_missing(
    project: &Project,
    gone: &BTreeMap<&String, Utf8PathBuf>,
) -> Result<()> {
    let Some((module, path)) = gone.first_key_value() else {
        return Ok(());
    };
    let remedy =
        if project.root().exists() { "Restore it" } else { "Correct `root`, or restore it" };
    bail!(
        "{} is missing, though the corpus holds {module}. {remedy}; or, if it was deleted on \
         purpose, add retired = {:?} under [source] in {} to keep its corpus as the reference; or \
         drop its corpus with `pyrity capture --prune`",
        shown(path),
        gone.keys().collect::<Vec<_>>(),
        project.text.name,
    )
}
