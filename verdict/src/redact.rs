//! Hides the values that `[report] redact` names, before any of them becomes text.

use pyrity_corpora::service::{Body, Place, Request};
use pyrity_corpora::{
    Answer, Api, Call, Effects, End, Failure, Fields, Input, Outcome, PortEnd, Signature, Value,
};

use crate::Rules;
use crate::show::{LONGEST, cut, show_answer, show_outcome};

const HIDDEN: &str = "redacted";

/// What may be shown of an input, as far as one of its calls.
pub(crate) struct Redaction<'a> {
    names: &'a [String],
    shown: Input,
    /// Whether an argument is hidden. Outcomes derive from it, so they are hidden whole.
    secret: bool,
}

impl<'a> Redaction<'a> {
    pub fn new(rules: &'a Rules, api: &Api, input: &Input, index: usize) -> Self {
        let names = rules.redact.as_slice();
        let mut calls: Vec<_> = input.calls.iter().take(index + 1).cloned().collect();
        let mut secret = calls.iter().any(|call| names.contains(&call.function));
        for call in calls.iter_mut().filter(|_| secret) {
            match api.program_of(&call.function) {
                Some(_) => hide_words(call),
                None => call.args.values_mut().for_each(|value| *value = hidden()),
            }
        }
        // An argument that is left out or fixed is as secret as one that is given.
        let has_named = |signature: &Signature| {
            let params = signature.params.iter().map(|param| &param.name);
            params
                .chain(signature.fixed.iter().map(|(name, _)| name))
                .any(|name| names.contains(name))
        };
        let constructs_named = &mut |value: &Value| matches!(value, Value::New(new) if api.constructor(&new.class).is_some_and(has_named));
        for call in calls.iter_mut().filter(|_| !names.is_empty()) {
            secret |= api.functions.get(&call.function).is_some_and(has_named)
                || call.args.values().any(|value| value.any(constructs_named));
            let mut arguments =
                api.commands_of(&call.function).into_iter().flatten().flat_map(|it| &it.arguments);
            if arguments.any(|it| names.iter().any(|name| it.is_called(name))) {
                secret = true;
                hide_words(call);
            }
            let is_named =
                |header: &String| names.iter().any(|name| name.eq_ignore_ascii_case(header));
            if let Some(((_, service), request)) =
                api.service_of(&call.function).zip(Request::of(&call.args))
            {
                let in_path = api.route(&call.function).is_some_and(|route| {
                    route.parameters.iter().any(|it| it.place == Place::Path && is_named(&it.name))
                });
                if in_path || request.headers.iter().any(|(name, _)| is_named(name)) {
                    hide_words(call);
                    secret = true;
                }
                secret |= service.headers.keys().any(is_named);
            }
            secret |= mask_fields(names, &mut call.args);
        }
        // A method or an attribute that has a hidden field's name gives that field.
        secret |= calls.last().is_some_and(|call| {
            names.iter().any(|name| name == pyrity_corpora::short_name(&call.function))
        });
        let mut shown = input.with_calls(calls);
        secret |= shown.world.env.keys().any(|name| names.contains(name));
        secret |=
            shown.world.values_mut().into_iter().fold(false, |any, value| mask(names, value) | any);
        if secret {
            shown.world.values_mut().into_iter().for_each(|value| *value = hidden());
            shown.world.replies.clear();
        }
        Self { names, shown, secret }
    }

    pub fn call(&self, api: &Api) -> String {
        cut(api.show(&self.shown), 5 * LONGEST)
    }

    pub fn last_call(&self, api: &Api) -> String {
        api.show(&self.shown.with_calls(self.shown.calls.last().cloned().into_iter().collect()))
    }

    /// The input, if all of it may be shown.
    pub fn input(self) -> Option<Input> {
        (!self.secret).then_some(self.shown)
    }

    pub fn is_secret(&self) -> bool {
        self.secret
    }

    /// Tells whether anything of these two is hidden. Where only one side names a hidden field, the
    /// other may hold its value without the name, so from then on both are hidden whole.
    pub fn meet(&mut self, outcome: &Outcome, answer: &Answer) -> bool {
        let legacy = self.masked_outcome(outcome) != *outcome;
        let port = self.masked_answer(answer) != *answer;
        self.secret |= legacy != port;
        self.secret || legacy
    }

    pub fn outcome(&self, outcome: &Outcome) -> String {
        cut(show_outcome(&self.masked_outcome(outcome)), LONGEST)
    }

    pub fn answer(&self, answer: &Answer) -> String {
        cut(show_answer(&self.masked_answer(answer)), LONGEST)
    }

    fn masked_outcome(&self, outcome: &Outcome) -> Outcome {
        let mut outcome = outcome.clone();
        let mut masked = false;
        match &mut outcome.end {
            End::Returned(value) => masked = self.mask(value),
            End::Failed(why) if self.secret => *why = hidden().to_string(),
            _ => {}
        }
        match &mut outcome.observed {
            // What is observed may be made of the hidden field.
            Some(observed) if masked => *observed = hidden(),
            Some(observed) => _ = self.mask(observed),
            None => {}
        }
        self.mask_the_rest(&mut outcome.effects, &mut outcome.failure);
        outcome
    }

    fn masked_answer(&self, answer: &Answer) -> Answer {
        let mut answer = answer.clone();
        let is_sensitive =
            |text: &str| self.secret || self.names.iter().any(|name| text.contains(name.as_str()));
        match &mut answer.end {
            PortEnd::Returned(value) => _ = self.mask(value),
            PortEnd::Error { names, shown } if is_sensitive(shown) => {
                *shown = format!("Err({} {})", names.first().map_or("", String::as_str), hidden());
            }
            PortEnd::Panic { message, .. } if is_sensitive(message) => {
                *message = hidden().to_string()
            }
            _ => {}
        }
        self.mask_the_rest(&mut answer.effects, &mut answer.failure);
        answer
    }

    fn mask_the_rest(
        &self,
        Effects { after, stdout, world, .. }: &mut Effects,
        failure: &mut Option<Box<Failure>>,
    ) {
        let has_named = |failure: &mut Box<Failure>| {
            let items = failure.yielded.iter_mut().flatten();
            items.fold(
                mask_fields(self.names, &mut failure.fields)
                    | mask_fields(self.names, &mut failure.constants),
                |any, item| mask(self.names, item) | any,
            )
        };
        failure.take_if(|failure| self.secret || has_named(failure));
        after.values_mut().chain(world.values_mut()).for_each(|value| _ = self.mask(value));
        if self.secret && !stdout.is_none() {
            *stdout = hidden();
        }
    }

    fn mask(&self, value: &mut Value) -> bool {
        if self.secret {
            *value = hidden();
        }
        self.secret || mask(self.names, value)
    }
}

fn hidden() -> Value {
    Value::Opaque(HIDDEN.into())
}

/// Leaves of a run only the names of its subcommands, and of a request only its route.
fn hide_words(call: &mut Call) {
    if let Some(request) = Request::of(&call.args) {
        let path = call.function.split(' ').nth(2).unwrap_or("/");
        call.args = Request { body: Body::Json(hidden()), ..Request::new(&request.method, path) }
            .arguments();
        return;
    }
    let words = call.function.split(' ').skip(1).map(Value::str).chain([hidden()]);
    call.args.0.retain(|(name, _)| name == "words");
    call.args.values_mut().for_each(|value| *value = Value::List(words.clone().collect()));
}

/// Hides a value if its name is among `names`, and else what is so named inside it. Like the two
/// functions below, it returns whether it hid anything.
fn mask_named(names: &[String], name: &str, value: &mut Value) -> bool {
    let named = names.iter().any(|chosen| chosen == name);
    if named {
        *value = hidden();
    }
    named || mask(names, value)
}

fn mask_fields(names: &[String], fields: &mut Fields) -> bool {
    fields.0.iter_mut().fold(false, |any, (name, value)| mask_named(names, name, value) | any)
}

fn mask(names: &[String], value: &mut Value) -> bool {
    match value {
        Value::List(items)
        | Value::Tuple(items)
        | Value::Set(items)
        | Value::Iter(items)
        | Value::Cut(items)
        | Value::Unordered(items) => {
            items.iter_mut().fold(false, |any, item| mask(names, item) | any)
        }
        Value::Dict(pairs) | Value::OrderedDict(pairs) => {
            pairs.iter_mut().fold(false, |any, (key, value)| {
                let name = if let Value::Str(name) = key { name.as_str() } else { "" };
                mask_named(names, name, value) | mask(names, key) | any
            })
        }
        Value::Object(object) => {
            mask_fields(names, &mut object.fields)
                | object.plain.as_mut().is_some_and(|plain| mask(names, plain))
        }
        Value::Built(built) => mask(names, &mut built.value) | mask(names, &mut built.zone),
        Value::New(new) => mask_fields(names, &mut new.args),
        _ => false,
    }
}
