//! Gets the configured port ready to run, whichever kind it is.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use pyrity_corpora::{Api, Hash, Port};
use pyrity_differ::{Built, Event, PortSource, Settings};
use pyrity_oracle::Extension;

use super::Source;
use crate::config::{Crate, Resolved};
use crate::console::Step;
use crate::project::Project;
use crate::work::Work;

pub struct BuiltPort {
    /// Of the port's content.
    pub hash: Hash,
    pub(super) kind: PortKind,
}

pub(super) enum PortKind {
    /// A crate or a command.
    Built {
        plain: Built,
        for_hunt: Built,
    },
    Extension(Box<Extension>),
}

impl BuiltPort {
    /// Builds the port, or imports it. One that does not compile is no error: its bindings say so.
    pub fn new(source: &Source, api: &Api) -> Result<BuiltPort> {
        let Some(settings) = port_settings(source)? else {
            let extension = Extension::new(&source.oracle()?, api)?;
            return Ok(BuiltPort {
                hash: extension.fingerprint(),
                kind: PortKind::Extension(extension.into()),
            });
        };
        let hash = pyrity_differ::fingerprint(&settings)?;
        let plain = build(source, &settings, api)?;
        if let Some(failure) = plain.failure() {
            // The port is not to blame for a harness that its toolchain is too old for.
            pyrity_differ::require_toolchain(&settings, api)?;
            source
                .console
                .warn(format!("the port does not compile, so nothing is compared:\n{failure}"));
        }
        let for_hunt = plain.for_hunt();
        Ok(BuiltPort { hash, kind: PortKind::Built { plain, for_hunt } })
    }

    pub fn port(&self) -> &dyn Port {
        match &self.kind {
            PortKind::Built { plain, .. } => plain,
            PortKind::Extension(extension) => &**extension,
        }
    }

    /// The same port, which also tells what its calls reach and compare if it can.
    pub fn for_hunt(&self) -> &dyn Port {
        match &self.kind {
            PortKind::Built { for_hunt, .. } => for_hunt,
            PortKind::Extension(extension) => &**extension,
        }
    }

    pub(super) fn built(&self) -> Option<&Built> {
        match &self.kind {
            PortKind::Built { plain, .. } => Some(plain),
            PortKind::Extension(_) => None,
        }
    }

    pub fn compiles(&self) -> bool {
        self.built().is_none_or(|built| built.failure().is_none())
    }
}

/// Fails, before anything slow is done, if there is no port to be had, or no toolchain to build it.
pub fn require_port(source: &Source) -> Result<()> {
    if let Some(settings) = port_settings(source)? {
        pyrity_differ::fingerprint(&settings)?;
        pyrity_differ::require_toolchain(&settings, &source.analysis.manifest.api)?;
    }
    Ok(())
}

/// The toolchain that the port selects, or why it will not do. `None` if no port is to be built.
pub fn port_toolchain(source: &Source) -> Result<Option<String>> {
    let Some(settings) = settings(&source.project, &source.analysis.resolved, &source.work)? else {
        return Ok(None);
    };
    Ok(pyrity_differ::require_toolchain(&settings, &source.analysis.manifest.api)?)
}

/// The hash of a crate or a command, for which nothing is run. An extension has none until it
/// is imported.
pub fn port_hash(source: &Source) -> Result<Option<Hash>> {
    let settings = port_settings(source)?;
    Ok(settings.as_ref().map(pyrity_differ::fingerprint).transpose()?)
}

pub(super) fn build(source: &Source, settings: &Settings, api: &Api) -> Result<Built> {
    let settings = &super::interpreter::with_interpreter(source, settings)?;
    let step = source.console.step("Building", None);
    Ok(pyrity_differ::build(settings, api, source.sandbox()?, &|event| show(&step, event))?)
}

/// What a command must not see: each package in scope, and the whole root unless the command's
/// own files may lie in it.
fn legacy_paths(source: &Source) -> Vec<Utf8PathBuf> {
    let (root, api) = (source.project.root(), &source.analysis.names);
    let config = &source.project.config;
    let words = config
        .programs()
        .map(|(_, program)| program.command)
        .chain([config.port.command.clone()])
        .flatten()
        .flatten();
    let own: Vec<_> = words
        .map(|word| source.project.path(word.as_str().into()))
        .filter(|file| file.is_file())
        .collect();
    let modules = source.analysis.modules.iter().filter_map(|module| api.modules.get(module));
    let tops = modules.filter_map(|module| module.path.split('/').next()).map(|top| root.join(top));
    let paths: BTreeSet<_> = tops.chain([root.clone()]).collect();
    paths
        .into_iter()
        .filter(|path| {
            !source.project.folder.starts_with(path)
                && !own.iter().any(|file| file.starts_with(path))
        })
        .collect()
}

/// None for an extension.
pub(super) fn port_settings(source: &Source) -> Result<Option<Settings>> {
    match settings(&source.project, &source.analysis.resolved, &source.work)? {
        Some(settings) => Ok(Some(Settings {
            legacy: legacy_paths(source),
            open_dtypes: source.analysis.open_dtypes(),
            ..settings
        })),
        None if source.project.config.port.extension.is_some() => Ok(None),
        None => bail!(
            "{} names no port; add `crate = \"FOLDER\"` under [port], or start a crate with \
             `pyrity scaffold`",
            source.project.text.name
        ),
    }
}

/// None where there is nothing to build or to start.
pub(super) fn settings(
    project: &Project,
    resolved: &Resolved,
    work: &Work,
) -> Result<Option<Settings>> {
    let config = &project.config;
    let port = match (&config.port.krate, &config.port.command) {
        (Some(Crate::Folder(folder)), _) => PortSource::Crate(folder.clone()),
        (Some(Crate::Dependency(table)), _) => PortSource::Dependency(table.clone()),
        (_, Some(command)) => PortSource::Command(command.clone()),
        _ if config.programs().any(|(_, program)| program.command.is_some()) => PortSource::Nothing,
        _ => return Ok(None),
    };
    let mut settings = Settings::new(port, &project.folder, work.private("port")?);
    settings.cache = crate::work::user_cache();
    settings.filter = project.visible().for_the_port();
    settings.programs =
        config.programs().filter_map(|(name, table)| Some((name.clone(), table.port()?))).collect();
    let functions = resolved.functions.iter();
    settings.functions =
        functions.filter_map(|(name, table)| Some((name.clone(), table.rust.clone()?))).collect();
    let modules = resolved.modules.iter();
    settings.modules =
        modules.filter_map(|(name, table)| Some((name.clone(), table.rust.clone()?))).collect();
    settings.classes = resolved.classes.clone();
    settings.types = project.config.rust_types();
    settings.sandboxed_build = config.sandbox.build;
    if let Some(seconds) = config.limits.port {
        settings.time_limit = Duration::from_secs_f64(seconds);
    }
    Ok(Some(settings))
}

/// Shows the differ's progress.
pub(super) fn show(step: &Step, event: Event) {
    match event {
        Event::Resolving => step.working_on("the port's dependencies"),
        Event::Building { .. } => step.working_on("the port"),
        Event::Compiled { package } => step.working_on(&package),
        Event::Replayed { vectors } => step.inc(vectors),
        Event::Mutants { done, total } => {
            step.set_length(total as u64);
            step.set_position(done as u64);
        }
    }
}
