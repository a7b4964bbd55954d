//! A port that is ready to be run. Each input goes to its functions, to its extension module, or to
//! one of its programs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use num_bigint::BigInt;
use pyrity_corpora::{
    Api, Binding, Casts, Detail, Divergence, Input, Port, PortEnd, PortError, PortResult, Reason,
    Runner, Value,
};
use pyrity_sandbox::Sandbox;

use crate::command::CommandPort;
use crate::compile::{Product, compile};
use crate::extension::Extension;
use crate::programs::{ProgramRunner, Programs};
use crate::run::{Harness, Worker};
use crate::table::Table;
use crate::{Error, PortSource, Progress, Settings, paste};

#[derive(Clone)]
pub struct Built {
    /// Of an extension, those that it does not export.
    functions: Arc<Functions>,
    extension: Option<Arc<Extension>>,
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
    let python = settings.python.as_ref().filter(|_| !api.functions.is_empty());
    let extension = python.map(|it| Extension::new(settings, it, api, &*sandbox, progress));
    let extension = extension.transpose()?;
    let rest = extension.as_ref().map(|extension| extension.rest_of(api));
    let api = rest.as_ref().unwrap_or(api);
    let functions = match &settings.source {
        _ if api.functions.is_empty() && (!programs.is_empty() || settings.python.is_some()) => {
            Functions::None
        }
        PortSource::Nothing => Functions::None,
        PortSource::Command(words) => {
            Functions::Command(CommandPort::new(settings, words, api, sandbox)?.into())
        }
        _ => {
            let compiled = compile(settings, api, Product::Harness, &*sandbox, progress)?;
            Functions::Crate {
                toolchain: compiled.toolchain.clone(),
                harness: Harness::new(compiled, api, sandbox, settings)?.into(),
            }
        }
    };
    Ok(Built {
        functions: functions.into(),
        extension: extension.map(Arc::new),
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

    /// The extension, if it answers for a function.
    fn extension_for(&self, function: &str) -> Option<&Extension> {
        let is_left = |harness: &Harness| harness.api.functions.contains_key(function);
        let is_other =
            self.programs.binding(function).is_some() || self.harness().is_some_and(is_left);
        self.extension.as_deref().filter(|_| !is_other)
    }

    fn table(&self) -> Option<&Table> {
        self.extension.as_ref().map(|it| &it.table).or(self.harness().map(|it| &it.table))
    }

    /// What cargo said, if the port does not compile.
    pub fn failure(&self) -> Option<&str> {
        self.table().and_then(|table| table.failure.as_deref()).or(self.programs.failure())
    }

    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`; none if nothing was compiled.
    pub fn toolchain(&self) -> Option<&str> {
        match &*self.functions {
            Functions::Crate { toolchain, .. } => Some(toolchain),
            _ => self.extension.as_ref().map(|it| &*it.toolchain).or(self.programs.toolchain()),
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
    /// protocol, as it does for an extension, and for a program its starts.
    pub fn time(&self, inputs: &[&Input]) -> Result<Duration, Error> {
        let is_apart = |entry| self.programs.has(entry) || self.extension_for(entry).is_some();
        match &*self.functions {
            _ if inputs.first().is_some_and(|input| is_apart(input.entry())) => {
                let mut runner = self.runner().map_err(Error::Port)?;
                runner.run(&inputs[..1], Detail::Outcomes).map_err(Error::Port)?;
                let started = Instant::now();
                runner.run(inputs, Detail::Outcomes).map(|_| started.elapsed()).map_err(Error::Port)
            }
            Functions::Crate { harness, .. } => Worker::new(harness, false).time(inputs),
            Functions::Command(command) => command.time(inputs),
            Functions::None => Ok(Duration::ZERO),
        }
    }
}

impl Port for Built {
    fn binding(&self, function: &str) -> Binding {
        if let Some(extension) = self.extension_for(function) {
            return extension.binding(function);
        }
        // What the extension has under a like name is the best guess.
        if let Some(near @ Binding::NotRun { candidates, .. }) =
            &self.extension.as_ref().map(|it| it.binding(function))
            && !candidates.is_empty()
            && self.harness().is_some_and(|harness| harness.table.callable(function).is_none())
        {
            return near.clone();
        }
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
        let extension = self.extension.as_ref().and_then(|it| it.port(self.guided));
        Ok(Box::new(Router {
            built: self,
            extension: extension.map(Port::runner).transpose()?,
            functions,
            programs: ProgramRunner::new(&self.programs, self.guided),
        }))
    }

    fn constants(&self, function: &str) -> Vec<Value> {
        if let Some(extension) = self.extension_for(function) {
            return extension.constants(function);
        }
        let callable = self.harness().and_then(|harness| harness.table.callable(function));
        callable.map_or_else(
            || self.programs.constants(function),
            |callable| {
                // Only a port that takes named zones is given times in them.
                let mut shapes = callable.recipe.arguments.iter().map(|argument| &argument.shape);
                let takes_zones = shapes.any(|shape| shape.mentions(&["Tz", "Zoned"]));
                let zoned = pyrity_corpora::traps::zoned().filter(|_| takes_zones);
                callable.constants.iter().cloned().chain(zoned).collect()
            },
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

    fn casts(&self, function: &str) -> Casts {
        let callable = self.harness().and_then(|harness| harness.table.callable(function));
        callable.map(|it| it.recasts.takes.clone()).unwrap_or_default()
    }

    fn unbuilt_casts(&self, function: &str) -> Vec<String> {
        self.harness().map_or(Vec::new(), |it| it.table.unbuilt_casts(&it.api, function))
    }

    fn is_extension(&self, function: &str) -> bool {
        self.extension_for(function).is_some()
    }

    fn lost_names(&self, function: &str) -> Vec<String> {
        let extension = self.extension_for(function).and_then(|it| it.port(false));
        extension.map(|it| it.lost_names(function)).unwrap_or_default()
    }

    fn keeps_several_objects(&self) -> bool {
        self.harness().is_some() && self.extension.is_none()
    }

    fn has_name(&self, entry: &str) -> bool {
        // The errors of a program or a command are not known from any source.
        self.table().is_none_or(|table| table.failure.is_some() || table.names.has(entry))
    }

    fn test(&self, divergence: &Divergence) -> Option<String> {
        let harness = self.harness()?;
        paste::test(&harness.table, &harness.api, divergence)
    }
}

struct Router<'a> {
    built: &'a Built,
    functions: Option<Box<dyn Runner + 'a>>,
    extension: Option<Box<dyn Runner + 'a>>,
    programs: ProgramRunner<'a>,
}

impl Router<'_> {
    /// The runner of an entry that is no program.
    fn runner_for(&mut self, entry: &str) -> Option<&mut dyn Runner> {
        let is_exported = self.built.extension_for(entry).is_some();
        let runner = if is_exported { &mut self.extension } else { &mut self.functions };
        Some(&mut **runner.as_mut().filter(|_| !self.built.programs.has(entry))?)
    }
}

impl Runner for Router<'_> {
    fn run(&mut self, inputs: &[&Input], detail: Detail) -> Result<Vec<PortResult>, PortError> {
        let (built, mut results) = (self.built, Vec::with_capacity(inputs.len()));
        for inputs in inputs.chunk_by(|a, b| a.entry() == b.entry()) {
            let entry = inputs[0].entry();
            results.extend(match self.runner_for(entry) {
                Some(runner) => runner.run(inputs, detail)?,
                None => match built.extension_for(entry).map(|it| it.binding(entry)) {
                    Some(Binding::NotRun { reason, detail, .. }) => {
                        let answers = vec![PortEnd::Skipped { reason, detail }.into()];
                        vec![PortResult { answers, ..PortResult::default() }; inputs.len()]
                    }
                    _ => self.programs.run(inputs)?,
                },
            });
        }
        Ok(results)
    }

    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        self.runner_for(input.entry()).map_or(Ok(Vec::new()), |runner| runner.run_long(input))
    }

    fn forget(&mut self) {
        self.functions.iter_mut().chain(&mut self.extension).for_each(|runner| runner.forget());
    }
}
