//! A port that is ready to be run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use num_bigint::BigInt;
use pyrity_corpora::{Api, Binding, Input, Outcome, Port, PortError, Runner, Value};
use pyrity_sandbox::Sandbox;

use crate::command::Program;
use crate::compile::compile;
use crate::run::{Harness, Worker};
use crate::{Error, Progress, Settings, Source, paste};

#[derive(Clone)]
pub struct Built {
    kind: Arc<Kind>,
    guided: bool,
}

enum Kind {
    Crate { harness: Harness, toolchain: String, place: &'static str },
    Command(Program),
}

/// A port that does not compile is a `Built` whose every binding says so.
pub fn build(
    settings: &Settings,
    api: &Api,
    sandbox: Arc<dyn Sandbox>,
    progress: Progress,
) -> Result<Built, Error> {
    let kind = if let Source::Command(words) = &settings.source {
        Kind::Command(Program::new(settings, words, api, sandbox)?)
    } else {
        let compiled = compile(settings, api, &*sandbox, progress)?;
        Kind::Crate {
            toolchain: compiled.toolchain.clone(),
            harness: Harness::new(compiled, api, sandbox, settings)?,
            place: if settings.sandboxed_build { "sandbox" } else { "host" },
        }
    };
    Ok(Built { kind: Arc::new(kind), guided: false })
}

impl Built {
    /// The same build, whose runners report features and operands, and repeat themselves.
    pub fn for_hunt(&self) -> Self {
        Self { kind: Arc::clone(&self.kind), guided: true }
    }

    fn harness(&self) -> Option<&Harness> {
        match &*self.kind {
            Kind::Crate { harness, .. } => Some(harness),
            Kind::Command(_) => None,
        }
    }

    /// What cargo said, if the port does not compile.
    pub fn failure(&self) -> Option<&str> {
        self.harness()?.table.failure.as_deref()
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`; none for a command.
    pub fn toolchain(&self) -> Option<&str> {
        match &*self.kind {
            Kind::Crate { toolchain, .. } => Some(toolchain),
            Kind::Command(_) => None,
        }
    }

    /// Where it was compiled: `host`, `sandbox`, or `none` for a command.
    pub fn place(&self) -> &'static str {
        match &*self.kind {
            Kind::Crate { place, .. } => place,
            Kind::Command(_) => "none",
        }
    }

    /// The time that the port spends in these calls. For a command, that includes its protocol.
    pub fn time(&self, inputs: &[&Input]) -> Result<Duration, Error> {
        match &*self.kind {
            Kind::Crate { harness, .. } => Worker::new(harness, false).time(inputs),
            Kind::Command(program) => program.time(inputs),
        }
    }
}

impl Port for Built {
    fn binding(&self, function: &str) -> Binding {
        match &*self.kind {
            Kind::Crate { harness, .. } => harness.table.binding(function),
            Kind::Command(program) => program.binding(),
        }
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Ok(match &*self.kind {
            Kind::Crate { harness, .. } => Box::new(Worker::new(harness, self.guided)),
            Kind::Command(program) => Box::new(program.runner()),
        })
    }

    fn constants(&self, function: &str) -> Vec<Value> {
        let callable = self.harness().and_then(|harness| harness.table.callable(function));
        callable.map(|callable| callable.constants.clone()).unwrap_or_default()
    }

    fn wide_ints(&self, function: &str) -> BTreeMap<String, (BigInt, BigInt)> {
        let found = self.harness().and_then(|harness| {
            harness.api.functions.get(function).zip(harness.table.callable(function))
        });
        let Some((signature, callable)) = found else { return BTreeMap::new() };
        let range = |(index, ty): &(usize, String)| {
            let range = match ty.as_str() {
                "i128" => (i128::MIN.into(), i128::MAX.into()),
                "u128" => (0.into(), u128::MAX.into()),
                _ => (0.into(), u64::MAX.into()),
            };
            Some((signature.params.get(*index)?.name.clone(), range))
        };
        callable.wide_ints.iter().filter_map(range).collect()
    }

    fn test(&self, input: &Input, last: &Outcome) -> Option<String> {
        let harness = self.harness()?;
        paste::test(&harness.table, &harness.api, input, last)
    }
}
