//! A port that is ready to be run. Each input goes to its functions, or to one of its programs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use num_bigint::BigInt;
use pyrity_corpora::{
    Api, Binding, Input, Outcome, Port, PortError, PortResult, Reason, Runner, Value,
};
use pyrity_sandbox::Sandbox;

use crate::command::CommandPort;
use crate::compile::compile;
use crate::programs::{ProgramRunner, Programs};
use crate::run::{Harness, Worker};
use crate::{Error, PortSource, Progress, Settings, paste};

#[derive(Clone)]
pub struct Built {
    functions: Arc<Functions>,
    programs: Arc<Programs>,
    is_sandboxed: bool,
    guided: bool,
}

enum Functions {
    Crate { harness: Box<Harness>, toolchain: String },
    Command(Box<CommandPort>),
    None,
}

/// A port that does not compile is a `Built` whose every binding says so.
pub fn build(
    settings: &Settings,
    api: &Api,
    sandbox: Arc<dyn Sandbox>,
    progress: Progress,
) -> Result<Built, Error> {
    let programs = Programs::new(settings, api, sandbox.clone(), progress)?;
    let api = &api.without_programs();
    let functions = match &settings.source {
        _ if api.functions.is_empty() && !programs.is_empty() => Functions::None,
        PortSource::Nothing => Functions::None,
        PortSource::Command(words) => {
            Functions::Command(CommandPort::new(settings, words, api, sandbox)?.into())
        }
        _ => {
            let compiled = compile(settings, api, &*sandbox, progress)?;
            Functions::Crate {
                toolchain: compiled.toolchain.clone(),
                harness: Harness::new(compiled, api, sandbox, settings)?.into(),
            }
        }
    };
    Ok(Built {
        functions: functions.into(),
        programs: programs.into(),
        is_sandboxed: settings.sandboxed_build,
        guided: false,
    })
}

impl Built {
    /// The same build, whose runners report features and operands, and repeat themselves.
    pub fn for_hunt(&self) -> Self {
        Self { guided: true, ..self.clone() }
    }

    fn harness(&self) -> Option<&Harness> {
        if let Functions::Crate { harness, .. } = &*self.functions { Some(harness) } else { None }
    }

    /// What cargo said, if the port does not compile.
    pub fn failure(&self) -> Option<&str> {
        self.harness()
            .and_then(|harness| harness.table.failure.as_deref())
            .or(self.programs.failure())
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`; none if nothing was compiled.
    pub fn toolchain(&self) -> Option<&str> {
        match &*self.functions {
            Functions::Crate { toolchain, .. } => Some(toolchain),
            _ => self.programs.toolchain(),
        }
    }

    /// Where it was compiled: `host`, `sandbox` or `none`.
    pub fn place(&self) -> &'static str {
        match self.toolchain() {
            None => "none",
            Some(_) if self.is_sandboxed => "sandbox",
            Some(_) => "host",
        }
    }

    /// The time that the port spends in the calls of one entry. For a command that includes its
    /// protocol, and for a program its starts.
    pub fn time(&self, inputs: &[&Input]) -> Result<Duration, Error> {
        match &*self.functions {
            _ if inputs.first().is_some_and(|input| self.programs.has(input.entry())) => {
                let mut runner = ProgramRunner::new(&self.programs, false);
                runner.run(&inputs[..1])?;
                let started = Instant::now();
                runner.run(inputs).map(|_| started.elapsed())
            }
            Functions::Crate { harness, .. } => Worker::new(harness, false).time(inputs),
            Functions::Command(command) => command.time(inputs),
            Functions::None => Ok(Duration::ZERO),
        }
    }
}

impl Port for Built {
    fn binding(&self, function: &str) -> Binding {
        self.programs.binding(function).unwrap_or_else(|| match &*self.functions {
            Functions::Crate { harness, .. } => harness.table.binding(function),
            Functions::Command(command) => command.binding(),
            Functions::None => Binding::NotRun {
                reason: Reason::Unbound,
                detail: "[port] names no crate".into(),
                candidates: Vec::new(),
            },
        })
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        let functions: Option<Box<dyn Runner>> = match &*self.functions {
            Functions::Crate { harness, .. } => Some(Box::new(Worker::new(harness, self.guided))),
            Functions::Command(command) => Some(Box::new(command.runner())),
            Functions::None => None,
        };
        Ok(Box::new(Router {
            built: self,
            functions,
            programs: ProgramRunner::new(&self.programs, self.guided),
        }))
    }

    fn constants(&self, function: &str) -> Vec<Value> {
        let callable = self.harness().and_then(|harness| harness.table.callable(function));
        callable.map_or_else(
            || self.programs.constants(function),
            |callable| callable.constants.clone(),
        )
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

struct Router<'a> {
    built: &'a Built,
    functions: Option<Box<dyn Runner + 'a>>,
    programs: ProgramRunner<'a>,
}

impl Runner for Router<'_> {
    fn run(&mut self, inputs: &[&Input], operands: bool) -> Result<Vec<PortResult>, PortError> {
        let mut results = Vec::with_capacity(inputs.len());
        for inputs in inputs.chunk_by(|a, b| a.entry() == b.entry()) {
            results.extend(match &mut self.functions {
                Some(functions) if !self.built.programs.has(inputs[0].entry()) => {
                    functions.run(inputs, operands)?
                }
                _ => self.programs.run(inputs)?,
            });
        }
        Ok(results)
    }

    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        self.functions.as_mut().map_or(Ok(Vec::new()), |functions| functions.run_long(input))
    }

    fn forget(&mut self) {
        self.functions.iter_mut().for_each(|functions| functions.forget());
    }
}
