//! What only the imported code shows: its real signatures, and the constants that guide a hunt.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use pyrity_corpora::program::{Command, Program};
use pyrity_corpora::service::Service;
use pyrity_corpora::{Access, Api, Class, Hash, Hints, Signature, StateUse, traps};
use pyrity_world::Base;
use serde::Deserialize;
use serde_json::json;

use crate::channel::{Address, Ending, Lane, ProgramAddress, WorkerReply, parse};
use crate::{Error, Session};

pub(crate) const INSPECTION_LIMIT: Duration = Duration::from_secs(60);

#[derive(Debug, Clone, PartialEq)]
pub struct Description {
    /// The error is for people; it may name the interpreter's path, which [`Self::fault`] does not.
    pub import: Result<(), String>,
    /// Why the module does not import, in words that are the same on any machine.
    pub fault: Option<String>,
    /// The looks at the file system that the import took.
    pub accessed: BTreeSet<Access>,
    /// The module's functions, corrected, and the attributes and constructors that were missed.
    pub functions: Vec<Signature>,
    /// The module's classes, and those that only the real hints mention.
    pub classes: Vec<Class>,
    /// Names in the API that the imported module lacks. Their calls fail.
    pub missing: Vec<String>,
    /// Public functions that the module makes as it runs, which the API lacks. [`Self::apply`]
    /// leaves them out, since only the caller knows whether they are in scope.
    pub unlisted: Vec<Signature>,
    /// What the parser accepts, if the module is a program too.
    pub command: Option<Command>,
    /// What only running it shows, if it is a service.
    pub service: Option<Service>,
    /// The versions of the distributions that it imports.
    pub packages: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Described {
    command: Option<Command>,
    #[serde(flatten)]
    service: Service,
    functions: Vec<Signature>,
    classes: Vec<Class>,
    missing: Vec<String>,
    unlisted: Vec<Signature>,
    packages: BTreeMap<String, String>,
}

impl Description {
    /// Puts what was seen of `module` in place of what was read.
    pub fn apply(&self, module: &str, api: &mut Api) {
        let start = api.functions.get(&Program::start(module)).cloned();
        if let Some((mut program, start)) = api.programs.get(module).cloned().zip(start) {
            program.command.clone_from(&self.command);
            if let Some((known, seen)) = program.service.as_mut().zip(self.service.clone()) {
                *known = Service { headers: known.headers.clone(), strict: known.strict, ..seen };
            }
            api.set_program(module, program, &start.path, start.line);
        }
        for function in &self.functions {
            if function.module == module || !api.functions.contains_key(&function.name) {
                api.functions.insert(function.name.clone(), function.clone());
            }
        }
        for class in &self.classes {
            if class.module == module || !api.classes.contains_key(&class.name) {
                api.classes.insert(class.name.clone(), class.clone());
            }
        }
    }
}

impl Session {
    /// Imports a module and holds the API against it. A type that `api` gives is kept.
    pub fn describe(&mut self, api: &Api, module: &str) -> Result<Description, Error> {
        let functions: Vec<_> =
            api.functions_of(module).filter(|it| !it.is_of_a_program()).collect();
        let classes: Vec<_> = api.classes.values().filter(|it| it.module == module).collect();
        let program = ProgramAddress::of(api, &Program::start(module));
        let mut replies = Vec::new();
        if program.is_none() || !functions.is_empty() || !classes.is_empty() {
            let task = json!({
                "op": "describe",
                "module": module,
                "functions": functions,
                "classes": classes,
                "known": api.classes.keys().collect::<Vec<_>>(),
            });
            replies.push(self.inspect(module, &task)?);
        }
        let is_service = api.programs.get(module).is_some_and(|it| it.service.is_some());
        if let Some(start) = api.functions.get(&Program::start(module)) {
            let task = json!({ "op": if is_service { "routes" } else { "parser" }, "world": Base::new(&api.base_world(start)) });
            let address = Address { program, ..Address::new(module, INSPECTION_LIMIT) };
            replies.push(self.with_channel(|channel| channel.ask(address, &task, ""))?);
        }
        let accessed = replies.iter().flat_map(WorkerReply::accessed).collect();
        let fault =
            replies.iter().find(|reply| reply.end != Ending::Done).map(|it| it.detail.clone());
        let mut parts =
            replies.iter().filter(|_| fault.is_none()).map(|reply| parse::<Described>(&reply.body));
        let Described {
            functions,
            classes,
            missing,
            unlisted,
            mut packages,
            mut command,
            mut service,
        } = parts.next().transpose()?.unwrap_or_default();
        if let Some(of_program) = parts.next().transpose()? {
            packages.extend(of_program.packages);
            (command, service) = (of_program.command, of_program.service);
        }
        command
            .iter_mut()
            .for_each(|command| self.shared.settings.redaction.hide_defaults(command));
        let command =
            command.or_else(|| program.filter(|_| !is_service).map(|_| Command::unknown()));
        let hidden = &self.shared.settings.redaction.0;
        service.words.retain(|name, words| !words.is_empty() && !hidden.contains(name));
        service.routes.get_or_insert_default();
        self.note_packages(&packages);
        let import = fault.as_deref().map_or(Ok(()), |fault| Err(self.explain(fault)));
        Ok(Description {
            import,
            fault,
            accessed,
            functions,
            classes,
            missing,
            unlisted,
            command,
            service: is_service.then_some(service),
            packages,
        })
    }

    /// Adds to an import's error which interpreter was tried.
    pub(crate) fn explain(&self, fault: &str) -> String {
        let python = self.shared.stage.interpreter.path();
        if fault.starts_with("ModuleNotFoundError") {
            format!("{fault}; install it for {python}, or name another `python` under [source]")
        } else {
            format!("{fault} (with {python})")
        }
    }

    /// The constants and regular expressions that these functions, of one module, can reach.
    pub fn hints(&mut self, api: &Api, functions: &[String]) -> Result<Hints, Error> {
        let functions: Vec<_> = functions.iter().filter_map(|it| api.functions.get(it)).collect();
        let Some(first) = functions.first() else { return Ok(Hints::default()) };
        let address = Address {
            lane: Lane::Reading,
            fresh: false,
            ..Address::of(api, first, INSPECTION_LIMIT)
        };
        let files = api.files_behind(&first.name);
        let wants_zones = functions.iter().any(|it| {
            let expressions = self.shared.settings.functions.get(&it.name);
            expressions
                .and_then(|it| it.requires.as_ref())
                .is_some_and(|it| it.contains("ZoneInfo"))
        });
        let functions = if address.program.is_some() { &[] } else { &functions[..] };
        let places = functions
            .iter()
            .map(|it| json!({ "name": it.name, "module": it.module, "class": it.class }));
        let task = json!({ "op": "hints", "functions": Vec::from_iter(places), "files": files });
        let key = Hash::of_json(&(&first.name, &task));
        if !self.shared.hints().contains_key(&key) {
            let reply = self.with_channel(|channel| channel.ask(address, &task, ""))?;
            self.shared.hints().extend((reply.end == Ending::Done).then_some((key, reply.body)));
        }
        let body = self.shared.hints().get(&key).cloned();
        let mut hints: Hints = body.as_deref().map(parse).transpose()?.unwrap_or_default();
        // No other generated time lies in a named zone, so such a domain would stay empty.
        hints.constants.splice(..0, traps::zoned().filter(|_| wants_zones));
        Ok(hints)
    }

    /// How the functions of the API use some globals that the calls of a module have changed.
    pub fn state_uses(
        &mut self,
        api: &Api,
        module: &str,
        globals: &[String],
    ) -> Result<Vec<StateUse>, Error> {
        let functions: Vec<_> = api.functions.values().filter(|it| !it.is_of_a_program()).collect();
        let task = json!({ "op": "state_uses", "module": module, "functions": functions, "globals": globals });
        let reply = self.inspect(module, &task)?;
        match reply.end {
            Ending::Done => parse(&reply.body),
            _ => Ok(Vec::new()),
        }
    }

    pub(crate) fn inspect(
        &mut self,
        module: &str,
        task: &serde_json::Value,
    ) -> Result<WorkerReply, Error> {
        self.with_channel(|channel| channel.ask(Address::new(module, INSPECTION_LIMIT), task, ""))
    }
}
