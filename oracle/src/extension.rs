//! An extension module as the port, in a worker that lacks what it replaces. It is the user's own
//! build, or a library that pyrity has built.

mod library;

use std::collections::BTreeMap;

use pyrity_corpora::{
    Answer, Api, Binding, Detail, Hash, Input, Port, PortEnd, PortError, PortResult, Reason,
    Runner, Signature, Value, short_name,
};
use serde::Deserialize;
use serde_json::json;

pub use self::library::Library;

use self::library::{ALIAS, Pairing};
use crate::batch::{Batch, Mode, Record, Stop};
use crate::channel::{Ending, parse};
use crate::stage::ShownFiles;
use crate::{Error, Oracle, Session, Settings};

/// The modules of [`Settings::extensions`], bound to the legacy's API.
#[derive(Clone)]
pub struct Extension {
    oracle: Oracle,
    api: Api,
    bindings: BTreeMap<String, Binding>,
    lost_names: LostNames,
    digests: Vec<String>,
    /// Whether its runners report features and operands.
    guided: bool,
}

/// By function, the parameters that the extension does not take by their names.
type LostNames = BTreeMap<String, Vec<String>>;

#[derive(Deserialize)]
struct Bound {
    bindings: BTreeMap<String, Binding>,
    lost_names: LostNames,
    /// Of the extension's file.
    digest: String,
}

fn not_run(reason: Reason, detail: String) -> Binding {
    Binding::NotRun { reason, detail, candidates: Vec::new() }
}

impl Oracle {
    /// The interpreter, as PyO3's build scripts want it described.
    pub fn pyo3_config(&self) -> Result<String, Error> {
        parse(&self.session()?.inspect("", &json!({ "op": "build_config" }))?.body)
    }

    /// A worker without the legacy modules that `settings` has extensions for.
    fn for_port(&self, settings: Settings, api: &Api) -> Result<Self, Error> {
        let root = settings.root.clone();
        let replaced = settings.extensions.keys().filter_map(|name| api.modules.get(name));
        let leave_out = replaced.map(|module| root.join(&module.path)).collect();
        let view = ShownFiles { name: "port", base: &root, leave_out, is_port: true };
        self.with_view(Settings { functions: BTreeMap::new(), ..settings }, view)
    }
}

impl Extension {
    /// A module that does not import leaves its functions `not_run`.
    pub fn new(legacy: &Oracle, api: &Api) -> Result<Self, Error> {
        Self::bind(legacy.for_port(legacy.settings().clone(), api)?, api)
    }

    /// The library stands in for each module of which it has a function or a class. `renamed` is
    /// the `rust` of the config, by the module, class or function that has one.
    pub fn of_library(
        legacy: &Oracle,
        api: &Api,
        mut library: Library,
        renamed: &BTreeMap<String, String>,
    ) -> Result<Self, Error> {
        let view = |library: &Library, modules: Vec<&String>| {
            let extensions = modules.into_iter().map(|it| (it.clone(), ALIAS.into())).collect();
            let library = Some(library.clone());
            legacy.for_port(Settings { extensions, library, ..legacy.settings().clone() }, api)
        };
        // No function is called yet, so the library may still import whatever it likes.
        let first = view(&library, Vec::new())?;
        let mut session = first.session()?;
        let reply = session.inspect(ALIAS, &json!({ "op": "exports" }))?;
        if reply.end != Ending::Done {
            let detail =
                format!("the extension does not import: {}", session.explain(&reply.detail));
            let failed = |name: &String| (name.clone(), not_run(Reason::Build, detail.clone()));
            let bindings = api.functions.keys().map(failed).collect();
            return Ok(Self {
                oracle: first,
                api: api.clone(),
                bindings,
                lost_names: LostNames::new(),
                digests: Vec::new(),
                guided: false,
            });
        }
        let exports: Vec<_> = parse(&reply.body)?;
        drop((session, first));
        let pairing = Pairing { api, exports: &exports, renamed };
        library.targets = pairing.targets();
        let target = |it: &Signature| library.targets.get(it.class.as_ref().unwrap_or(&it.name));
        let exported = api.functions.values().filter(|function| target(function).is_some());
        let mut bound = Self::bind(view(&library, exported.map(|it| &it.module).collect())?, api)?;
        for function in api.functions.values() {
            let name = short_name(&function.name);
            let is_closure =
                renamed.get(&function.name).is_some_and(|it| library::written(it).is_none());
            let binding = match (target(function), bound.bindings.get(&function.name)) {
                (None, _) => Binding::NotRun {
                    reason: Reason::Unbound,
                    detail: format!("the extension has no `{name}` that is sure to be this one"),
                    candidates: pairing.candidates(&function.name, &library.targets),
                },
                _ if is_closure => not_run(
                    Reason::Unsupported,
                    "pyrity cannot run a closure on a #[pyclass]; give a method's name as `rust`"
                        .into(),
                ),
                (Some(owner), Some(Binding::Bound { .. })) => {
                    let member = [owner.clone(), vec![name.into()]].concat();
                    let path = library.targets.get(&function.name).unwrap_or(&member);
                    Binding::Bound { target: library.shown(path), location: None }
                }
                _ => continue,
            };
            bound.bindings.insert(function.name.clone(), binding);
        }
        Ok(bound)
    }

    fn bind(oracle: Oracle, api: &Api) -> Result<Self, Error> {
        let (mut bindings, mut lost_names, mut digests) =
            (BTreeMap::new(), LostNames::new(), Vec::new());
        let mut session = oracle.session()?;
        for (module, extension) in &oracle.settings().extensions {
            let functions: Vec<_> =
                api.functions.values().filter(|it| it.module == *module).collect();
            let task = json!({ "op": "bind", "extension": extension, "functions": functions });
            let reply = session.inspect(extension, &task)?;
            if reply.end == Ending::Done {
                let bound: Bound = parse(&reply.body)?;
                bindings.extend(bound.bindings);
                lost_names.extend(bound.lost_names);
                digests.push(bound.digest);
            } else {
                let detail =
                    format!("{extension} does not import: {}", session.explain(&reply.detail));
                let failed = not_run(Reason::Build, detail);
                bindings.extend(functions.iter().map(|it| (it.name.clone(), failed.clone())));
            }
        }
        Ok(Self { oracle, api: api.clone(), bindings, lost_names, digests, guided: false })
    }

    /// The same library, whose runners report features and operands.
    pub fn for_hunt(&self) -> Self {
        Self { guided: true, ..self.clone() }
    }

    /// The content of the extensions' files.
    pub fn fingerprint(&self) -> Hash {
        Hash::of_json(&(&self.oracle.settings().extensions, &self.digests))
    }
}

impl Port for Extension {
    fn binding(&self, function: &str) -> Binding {
        let unbound = || not_run(Reason::Unbound, "no extension stands in for its module".into());
        self.bindings.get(function).cloned().unwrap_or_else(unbound)
    }

    fn is_extension(&self, _function: &str) -> bool {
        true
    }

    fn lost_names(&self, function: &str) -> Vec<String> {
        self.lost_names.get(function).cloned().unwrap_or_default()
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Ok(Box::new(ExtensionRunner { port: self, session: self.oracle.session()? }))
    }
}

struct ExtensionRunner<'a> {
    port: &'a Extension,
    session: Session,
}

impl ExtensionRunner<'_> {
    fn run_entry(
        &mut self,
        entry: &str,
        inputs: &[&Input],
        mode: Mode,
    ) -> Result<Vec<PortResult>, Error> {
        if let Binding::NotRun { reason, detail, .. } = self.port.binding(entry) {
            let answers = vec![PortEnd::Skipped { reason, detail }.into()];
            return Ok(vec![PortResult { answers, ..PortResult::default() }; inputs.len()]);
        }
        let settings = self.port.oracle.settings();
        let mut batch = Batch::new(&self.port.api, settings, inputs.iter().copied())?;
        if let Some(extension) = settings.extensions.get(batch.module()) {
            batch.import(extension);
        }
        let fresh = self.session.enter(entry);
        let pass = self.session.run(&batch, &batch.all(), mode, 0, fresh)?;
        let tidied = |(input, record): (&&Input, &Record)| {
            let signatures =
                input.calls.iter().filter_map(|call| self.port.api.functions.get(&call.function));
            let answers = answers(record).into_iter().zip(signatures);
            let (features, operands): (_, Vec<(i64, i64)>) = record.extra();
            PortResult {
                answers: answers.map(|(answer, signature)| answer.tidied(signature)).collect(),
                features,
                operands: operands
                    .into_iter()
                    .map(|(a, b)| (Value::int(a), Value::int(b)))
                    .collect(),
                fresh: Vec::new(),
            }
        };
        Ok(inputs.iter().zip(&pass.records).map(tidied).collect())
    }
}

fn answers(record: &Record) -> Vec<Answer> {
    let garbled = |_| PortEnd::Crash("an answer that cannot be read".into()).into();
    let read = |field| serde_json::from_str(field).map_or_else(garbled, Answer::with_dict_order);
    let last = record.stop.clone().map(|stop| match stop {
        Stop::Timeout => PortEnd::Timeout,
        Stop::Died(how) => PortEnd::Crash(how),
        Stop::Refused(detail) => PortEnd::Skipped { reason: Reason::Environment, detail },
    });
    let marked = |answer| Answer { is_from_python: true, ..answer };
    record.calls().map(read).map(marked).chain(last.map(Answer::from)).collect()
}

impl Runner for ExtensionRunner<'_> {
    fn run(&mut self, inputs: &[&Input], detail: Detail) -> Result<Vec<PortResult>, PortError> {
        let mode = match detail {
            _ if !self.port.guided => Mode::Port,
            Detail::Outcomes | Detail::Features => Mode::PortEdges,
            Detail::Operands => Mode::PortOperands,
            Detail::Path => Mode::PortPath,
        };
        let mut replies = Vec::with_capacity(inputs.len());
        for group in inputs.chunk_by(|a, b| a.entry() == b.entry()) {
            replies.extend(self.run_entry(group[0].entry(), group, mode)?);
        }
        Ok(replies)
    }

    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        Ok(self.run_entry(input.entry(), &[input], Mode::LongPort)?)
    }

    fn forget(&mut self) {
        self.session.forget();
    }
}
