//! Keeps the values that `[report] redact` names out of what a capture or a recording stores.

use pyrity_corpora::program::{Argument, Command};
use pyrity_corpora::service::Request;
use pyrity_corpora::{Api, End, Fields, Input, Outcome, Value, short_name};

/// Dotted names of functions, and bare names of parameters, fields and keys.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Redaction(pub Vec<String>);

impl Redaction {
    /// Whether an input gives a value to something that is named.
    pub fn touches(&self, api: &Api, input: &Input) -> bool {
        let is_set = |fields: &Fields| fields.iter().any(|(name, _)| self.0.contains(name));
        let holds_one = &mut |value: &Value| match value {
            Value::New(new) => is_set(&new.args),
            _ => value.pairs().into_iter().flatten().any(|(key, _)| self.names_key(key)),
        };
        let sets = |call: &pyrity_corpora::Call| {
            api.line_of(call)
                .is_some_and(|line| line.given().any(|given| self.names(given.argument)))
                || is_set(&call.args)
                || Request::of(&call.args).is_some_and(|request| {
                    request
                        .headers
                        .iter()
                        .any(|(name, _)| self.0.iter().any(|it| it.eq_ignore_ascii_case(name)))
                        || api.route(&call.function).is_some_and(|route| {
                            route.parameters.iter().any(|it| {
                                self.0.contains(&it.name) && route.get(&request, it).is_some()
                            })
                        })
                })
                || (self.0.contains(&call.function) && !call.args.is_empty())
        };
        !self.0.is_empty()
            && (input.calls.iter().any(sets)
                || input.world.env.keys().any(|name| self.0.contains(name))
                || input.values().any(|value| value.any(holds_one)))
    }

    /// Puts a hash in place of each named text. The port's text is hashed too, and so compared.
    pub(crate) fn apply(&self, input: &Input, outcomes: &mut [Outcome]) {
        for (call, outcome) in input.calls.iter().zip(outcomes).filter(|_| !self.0.is_empty()) {
            let names = [&call.function, short_name(&call.function)];
            let is_named = self.0.iter().any(|name| names.contains(&name.as_str()));
            if let End::Returned(result) = &mut outcome.end {
                self.hide(result, is_named);
            }
            outcome.observed.iter_mut().for_each(|observed| self.hide(observed, is_named));
            self.hide_fields(&mut outcome.effects.after, is_named);
            self.hide(
                &mut outcome.effects.stdout,
                is_named && matches!(outcome.end, End::Exited(_)),
            );
            self.hide_fields(&mut outcome.effects.world, is_named);
            if let Some(failure) = &mut outcome.failure {
                self.hide_fields(&mut failure.fields, is_named);
                self.hide_fields(&mut failure.constants, is_named);
                failure.yielded.iter_mut().flatten().for_each(|item| self.hide(item, is_named));
            }
        }
    }

    fn names(&self, argument: &Argument) -> bool {
        self.0.iter().any(|name| argument.is_called(name))
    }

    pub(crate) fn hide_defaults(&self, command: &mut Command) {
        command.arguments.iter_mut().filter(|it| self.names(it)).for_each(|it| it.default = None);
        command.commands.iter_mut().for_each(|inner| self.hide_defaults(inner));
    }

    fn names_key(&self, key: &Value) -> bool {
        matches!(key, Value::Str(key) if self.0.contains(key))
    }

    fn hide_fields(&self, fields: &mut Fields, is_named: bool) {
        for (name, value) in &mut fields.0 {
            self.hide(value, is_named || self.0.contains(name));
        }
    }

    fn hide(&self, value: &mut Value, is_named: bool) {
        match value {
            Value::Str(_) | Value::Bytes(_) if is_named => {
                *value = value.digest().unwrap_or_default()
            }
            Value::Dict(pairs) | Value::OrderedDict(pairs) => {
                for (key, inner) in pairs {
                    self.hide(inner, is_named || self.names_key(key));
                }
            }
            Value::Object(object) => {
                // Its text may be made of the named field.
                if is_named || object.fields.iter().any(|(name, _)| self.0.contains(name)) {
                    object.text = None;
                }
                let items = object.fields.clone();
                self.hide_fields(&mut object.fields, is_named);
                // A named tuple's content is its fields again.
                if let Some(Value::Tuple(content)) = &mut object.plain {
                    for item in content {
                        let place = items.values().position(|field| field == item);
                        place.inspect(|&place| item.clone_from(&object.fields.0[place].1));
                    }
                }
                object.plain.iter_mut().for_each(|plain| self.hide(plain, is_named));
            }
            _ => value.children_mut().into_iter().for_each(|inner| self.hide(inner, is_named)),
        }
    }
}
