//! `[port] extension`: an extension module as the port, in a worker that lacks what it replaces.

use std::collections::BTreeMap;

use pyrity_corpora::{
    Answer, Api, Binding, Hash, Input, Port, PortEnd, PortError, PortResult, Reason, Runner,
};
use serde::Deserialize;
use serde_json::json;

use crate::batch::{Batch, Mode, Record, Stop};
use crate::channel::{Ending, parse};
use crate::stage::ShownFiles;
use crate::{Error, Oracle, Session, Settings};

/// The modules of [`Settings::extensions`], bound to the legacy's API.
pub struct Extension {
    oracle: Oracle,
    api: Api,
    bindings: BTreeMap<String, Binding>,
    digests: Vec<String>,
}

#[derive(Deserialize)]
struct Bound {
    bindings: BTreeMap<String, Binding>,
    /// Of the extension's file.
    digest: String,
}

fn not_run(reason: Reason, detail: String) -> Binding {
    Binding::NotRun { reason, detail, candidates: Vec::new() }
}

impl Extension {
    /// A module that does not import leaves its functions `not_run`.
    pub fn new(legacy: &Oracle, api: &Api) -> Result<Self, Error> {
        let settings = Settings { functions: BTreeMap::new(), ..legacy.settings().clone() };
        let root = settings.root.clone();
        let replaced = settings.extensions.keys().filter_map(|name| api.modules.get(name));
        let leave_out = replaced.map(|module| root.join(&module.path)).collect();
        let view = ShownFiles { name: "port", base: &root, leave_out, is_port: true };
        let oracle = legacy.with_view(settings, view)?;

        let (mut bindings, mut digests) = (BTreeMap::new(), Vec::new());
        let mut session = oracle.session()?;
        for (module, extension) in &oracle.settings().extensions {
            let functions: Vec<_> =
                api.functions.values().filter(|it| it.module == *module).collect();
            let task = json!({ "op": "bind", "extension": extension, "functions": functions });
            let reply = session.inspect(extension, &task)?;
            if reply.end == Ending::Done {
                let bound: Bound = parse(&reply.body)?;
                bindings.extend(bound.bindings);
                digests.push(bound.digest);
            } else {
                let detail =
                    format!("{extension} does not import: {}", session.explain(&reply.detail));
                let failed = not_run(Reason::Build, detail);
                bindings.extend(functions.iter().map(|it| (it.name.clone(), failed.clone())));
            }
        }
        Ok(Self { oracle, api: api.clone(), bindings, digests })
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
    ) -> Result<Vec<Vec<Answer>>, Error> {
        if let Binding::NotRun { reason, detail, .. } = self.port.binding(entry) {
            return Ok(vec![vec![PortEnd::Skipped { reason, detail }.into()]; inputs.len()]);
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
            answers(record)
                .into_iter()
                .zip(signatures)
                .map(|(answer, signature)| answer.tidied(signature))
                .collect()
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
    let marked = |mut answer: Answer| {
        if matches!(answer.end, PortEnd::Error { .. }) {
            answer.failure.get_or_insert_default().is_exception = true;
        }
        answer
    };
    record.calls().map(read).map(marked).chain(last.map(Answer::from)).collect()
}

impl Runner for ExtensionRunner<'_> {
    fn run(&mut self, inputs: &[&Input], _operands: bool) -> Result<Vec<PortResult>, PortError> {
        let mut replies = Vec::with_capacity(inputs.len());
        for group in inputs.chunk_by(|a, b| a.entry() == b.entry()) {
            let answers = self.run_entry(group[0].entry(), group, Mode::Port)?;
            replies.extend(
                answers.into_iter().map(|answers| PortResult { answers, ..PortResult::default() }),
            );
        }
        Ok(replies)
    }

    fn run_long(&mut self, input: &Input) -> Result<Vec<PortResult>, PortError> {
        let answers = self.run_entry(input.entry(), &[input], Mode::LongPort)?;
        Ok(answers
            .into_iter()
            .map(|answers| PortResult { answers, ..PortResult::default() })
            .collect())
    }

    fn forget(&mut self) {
        self.session.forget();
    }
}
