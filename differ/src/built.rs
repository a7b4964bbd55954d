//! A port that is ready to be run.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use num_bigint::BigInt;
use pyrity_corpora::{Api, Binding, Input, Outcome, Port, PortError, Runner, Value};
use pyrity_sandbox::Sandbox;

use crate::command::CommandPort;
use crate::compile::compile;
use crate::run::{Harness, Worker};
use crate::{Error, PortSource, Progress, Settings, paste};

#[derive(Clone)]
pub struct Built {
    kind: Arc<BuiltKind>,
    guided: bool,
}

enum BuiltKind {
    Crate { harness: Harness, toolchain: String, place: &'static str },
    Command(CommandPort),
}

/// A port that does not compile is a `Built` whose every binding says so.
pub fn build(
    settings: &Settings,
    api: &Api,
    sandbox: Arc<dyn Sandbox>,
    progress: Progress,
) -> Result<Built, Error> {
    let kind = if let PortSource::Command(words) = &settings.source {
        BuiltKind::Command(CommandPort::new(settings, words, api, sandbox)?)
    } else {
        let compiled = compile(settings, api, &*sandbox, progress)?;
        BuiltKind::Crate {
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
            BuiltKind::Crate { harness, .. } => Some(harness),
            BuiltKind::Command(_) => None,
        }
    }

    /// What cargo said, if the port does not compile.
    pub fn failure(&self) -> Option<&str> {
        self.harness()?.table.failure.as_deref()
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`; none for a command.
    pub fn toolchain(&self) -> Option<&str> {
        match &*self.kind {
            BuiltKind::Crate { toolchain, .. } => Some(toolchain),
            BuiltKind::Command(_) => None,
        }
    }

    /// Where it was compiled: `host`, `sandbox`, or `none` for a command.
    pub fn place(&self) -> &'static str {
        match &*self.kind {
            BuiltKind::Crate { place, .. } => place,
            BuiltKind::Command(_) => "none",
        }
    }

    /// The time that the port spends in these calls. For a command, that includes its protocol.
    pub fn time(&self, inputs: &[&Input]) -> Result<Duration, Error> {
        match &*self.kind {
            BuiltKind::Crate { harness, .. } => Worker::new(harness, false).time(inputs),
            BuiltKind::Command(program) => program.time(inputs),
        }
    }
}

impl Port for Built {
    fn binding(&self, function: &str) -> Binding {
        match &*self.kind {
            BuiltKind::Crate { harness, .. } => harness.table.binding(function),
            BuiltKind::Command(program) => program.binding(),
        }
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Ok(match &*self.kind {
            BuiltKind::Crate { harness, .. } => Box::new(Worker::new(harness, self.guided)),
            BuiltKind::Command(program) => Box::new(program.runner()),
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

    fn keeps_several_objects(&self) -> bool {
        self.harness().is_some()
    }

    fn test(&self, input: &Input, last: &Outcome) -> Option<String> {
        let harness = self.harness()?;
        paste::test(&harness.table, &harness.api, input, last)
    }
}
