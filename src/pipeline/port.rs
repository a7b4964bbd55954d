//! Gets the configured port ready to run, whichever kind it is.

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use camino::Utf8PathBuf;
use pyrity_corpora::{Api, Hash, Port};
use pyrity_differ::{Built, Event, Settings, Source};
use pyrity_oracle::Extension;

use super::Pipeline;
use crate::config::Crate;
use crate::console::Step;

pub struct BuiltPort {
    /// Of the port's content.
    pub hash: Hash,
    pub(super) kind: Kind,
}

pub(super) enum Kind {
    /// A crate or a command.
    Built {
        plain: Built,
        for_hunt: Built,
    },
    Extension(Box<Extension>),
}

impl BuiltPort {
    pub fn port(&self) -> &dyn Port {
        match &self.kind {
            Kind::Built { plain, .. } => plain,
            Kind::Extension(extension) => &**extension,
        }
    }

    /// The same port, which also tells what its calls reach and compare if it can.
    pub fn for_hunt(&self) -> &dyn Port {
        match &self.kind {
            Kind::Built { for_hunt, .. } => for_hunt,
            Kind::Extension(extension) => &**extension,
        }
    }

    pub(super) fn built(&self) -> Option<&Built> {
        match &self.kind {
            Kind::Built { plain, .. } => Some(plain),
            Kind::Extension(_) => None,
        }
    }

    pub fn compiles(&self) -> bool {
        self.built().is_none_or(|built| built.failure().is_none())
    }
}

impl Pipeline<'_> {
    /// Fails, before anything slow is done, if there is no port to be had.
    pub fn require_port(&self) -> Result<()> {
        self.port_hash().map(drop)
    }

    /// The hash of a crate or a command, for which nothing is run. An extension has none until it
    /// is imported.
    pub fn port_hash(&self) -> Result<Option<Hash>> {
        let settings = self.port_settings()?;
        Ok(settings.as_ref().map(pyrity_differ::fingerprint).transpose()?)
    }

    /// Builds the port, or imports it. One that does not compile is no error: its bindings say so.
    pub fn port(&self, api: &Api) -> Result<BuiltPort> {
        let Some(settings) = self.port_settings()? else {
            let extension = Extension::new(&self.oracle()?, api)?;
            return Ok(BuiltPort {
                hash: extension.fingerprint(),
                kind: Kind::Extension(extension.into()),
            });
        };
        let hash = pyrity_differ::fingerprint(&settings)?;
        let plain = self.build(&settings, api)?;
        if let Some(failure) = plain.failure() {
            self.console
                .warn(format!("the port does not compile, so nothing is compared:\n{failure}"));
        }
        let for_hunt = plain.for_hunt();
        Ok(BuiltPort { hash, kind: Kind::Built { plain, for_hunt } })
    }

    pub(super) fn build(&self, settings: &Settings, api: &Api) -> Result<Built> {
        let step = self.console.step("Building", None);
        Ok(pyrity_differ::build(settings, api, self.sandbox()?, &|event| show(&step, event))?)
    }

    /// What a command must not see: each package in scope, and the whole root unless the command's
    /// own files may lie in it.
    fn legacy_paths(&self) -> Vec<Utf8PathBuf> {
        let (root, api) = (self.project.root(), &self.survey.names);
        let words = self.project.config.port.command.iter().flatten();
        let own: Vec<_> = words
            .map(|word| self.project.path(word.as_ref()))
            .filter(|file| file.is_file())
            .collect();
        let modules = self.survey.modules.iter().filter_map(|module| api.modules.get(module));
        let tops =
            modules.filter_map(|module| module.path.split('/').next()).map(|top| root.join(top));
        let paths: BTreeSet<_> = tops.chain([root.clone()]).collect();
        paths
            .into_iter()
            .filter(|path| {
                !self.project.folder.starts_with(path)
                    && !own.iter().any(|file| file.starts_with(path))
            })
            .collect()
    }

    /// None for an extension.
    pub(super) fn port_settings(&self) -> Result<Option<Settings>> {
        let (config, resolved) = (&self.project.config, &self.survey.resolved);
        let source = match (&config.port.krate, &config.port.command) {
            (Some(Crate::Folder(folder)), _) => Source::Crate(folder.clone()),
            (Some(Crate::Dependency(table)), _) => Source::Dependency(table.clone()),
            (_, Some(command)) => Source::Command(command.clone()),
            _ if config.port.extension.is_some() => return Ok(None),
            _ => bail!(
                "{} names no port; add `crate = \"FOLDER\"` under [port], or start a crate with \
                 `pyrity scaffold`",
                self.project.text.name
            ),
        };
        let mut settings = Settings::new(source, &self.project.folder, self.work.private("port")?);
        settings.filter = self.project.visible().for_the_port();
        settings.legacy = self.legacy_paths();
        let functions = resolved.functions.iter();
        settings.functions = functions
            .filter_map(|(name, table)| Some((name.clone(), table.rust.clone()?)))
            .collect();
        let modules = resolved.modules.iter();
        settings.modules =
            modules.filter_map(|(name, table)| Some((name.clone(), table.rust.clone()?))).collect();
        settings.classes = resolved.classes.clone();
        settings.sandboxed_build = config.sandbox.build;
        if let Some(seconds) = config.limits.port {
            settings.time_limit = Duration::from_secs_f64(seconds);
        }
        Ok(Some(settings))
    }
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
