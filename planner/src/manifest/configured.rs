//! What the config adds: types, fixed arguments and inputs.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Call, Fields, Input, Kind, ParamKind, Signature, Value, short_name};

use super::{Adapted, Context, FunctionInputs, adapted, sequences};
use crate::error::{Error, nearest};
use crate::parse::{self, bad_input};

/// One item of `inputs` or `critical`. For a method it may still lack the call that makes the instance.
pub struct Written<'a> {
    pub function: &'a str,
    pub text: &'a str,
    pub input: Input,
    pub is_critical: bool,
}

/// Gives back the signatures that it replaced.
pub fn apply(
    api: &mut Api,
    settings: &BTreeMap<String, FunctionInputs>,
    adapted: &Adapted,
) -> Result<BTreeMap<String, Signature>, Error> {
    let mut replaced = BTreeMap::new();
    for (function, settings) in settings
        .iter()
        .filter(|(_, settings)| !settings.types.is_empty() || settings.fixed.is_some())
    {
        let mut signature = parse::signature(api, function)?.clone();
        for (name, text) in &settings.types {
            let ty = parse::hint(api, &signature.module, text, adapted).map_err(|cause| {
                bad_input(text, format!("the type of `{name}` in {function}"), cause)
            })?;
            match signature.params.iter_mut().find(|param| param.name == *name) {
                Some(param) => param.ty = ty,
                None => return Err(no_such_parameter(&signature, "types", name)),
            }
        }
        if let Some(text) = &settings.fixed {
            fix(api, &mut signature, text)?;
        }
        let as_read = api.functions.insert(function.clone(), signature);
        replaced.extend(as_read.map(|as_read| (function.clone(), as_read)));
    }
    Ok(replaced)
}

fn no_such_parameter(signature: &Signature, key: &str, name: &str) -> Error {
    Error::NoMatch {
        key: format!("function.\"{}\".{key}", signature.name),
        name: name.to_owned(),
        nearest: nearest(name, signature.params.iter().map(|param| param.name.as_str())),
    }
}

fn fix(api: &Api, signature: &mut Signature, text: &str) -> Result<(), Error> {
    let role = format!("the fixed arguments of {}", signature.name);
    let given = parse::arguments(api, &signature.module, text)
        .map_err(|cause| bad_input(text, role.clone(), cause))?;
    if !given.positional.is_empty() {
        return Err(bad_input(text, role, "each must be written as `name=value`".to_owned()));
    }
    let takes_any = signature.params.iter().any(|param| param.kind == ParamKind::Keywords);
    for (name, _) in &given.keywords {
        match signature.params.iter().position(|param| {
            param.name == *name
                && matches!(param.kind, ParamKind::Positional | ParamKind::KeywordOnly)
        }) {
            Some(place) => _ = signature.params.remove(place),
            None if takes_any => {}
            None => return Err(no_such_parameter(signature, "fixed", name)),
        }
    }
    signature.fixed = Fields(given.keywords);
    Ok(())
}

/// Takes out of a test's call what `fixed` now gives.
pub fn strip_fixed(api: &Api, function: &str, args: &mut Fields) {
    let Some(signature) = api.functions.get(function) else { return };
    args.0.retain(|(name, _)| signature.fixed.get(name).is_none());
    for (name, value) in &mut args.0 {
        let is_keywords = signature
            .params
            .last()
            .is_some_and(|last| last.kind == ParamKind::Keywords && last.name == *name);
        match value {
            Value::Dict(pairs) if is_keywords => pairs.retain(
                |(key, _)| !matches!(key, Value::Str(key) if signature.fixed.get(key).is_some()),
            ),
            _ => strip_nested(api, value),
        }
    }
}

fn strip_nested(api: &Api, value: &mut Value) {
    match value {
        Value::New(new) => strip_fixed(api, &format!("{}.__init__", new.class), &mut new.args),
        Value::List(items) | Value::Tuple(items) => {
            items.iter_mut().for_each(|item| strip_nested(api, item))
        }
        Value::Dict(pairs) => pairs.iter_mut().for_each(|(_, item)| strip_nested(api, item)),
        _ => {}
    }
}

pub fn read<'a>(
    api: &Api,
    settings: &'a BTreeMap<String, FunctionInputs>,
) -> Result<Vec<Written<'a>>, Error> {
    let mut all = Vec::new();
    for (function, settings) in settings {
        let texts = settings
            .inputs
            .iter()
            .map(|text| (text, false))
            .chain(settings.critical.iter().map(|text| (text, true)));
        for (text, is_critical) in texts {
            let mut input = input(api, function, text)?;
            adapted::build_arguments(api, &mut input);
            all.push(Written { function, text, input, is_critical });
        }
    }
    Ok(all)
}

fn input(api: &Api, function: &str, text: &str) -> Result<Input, Error> {
    let signature = parse::signature(api, function)?;
    if signature.is_of_a_program() {
        return crate::parse_runs(api, function, text);
    }
    let as_arguments = parse::parse_arguments(api, function, text).map(Input::from);
    let calls_it = |input: &Input| input.calls.iter().any(|call| call.function == function);
    let is_sequence = signature.class.is_some()
        && (text.contains(';') || text.contains(&format!(".{}", short_name(function))));
    if as_arguments.is_ok() || !is_sequence {
        return as_arguments;
    }
    let sequence = parse::input_in(api, &signature.module, text).and_then(|input| {
        match calls_it(&input) || signature.kind == Kind::Attribute {
            true => Ok(input),
            false => Err(format!("it never calls `{}`", short_name(function))),
        }
    });
    sequence.map_err(|cause| bad_input(text, format!("a sequence for {function}"), cause))
}

/// The input, after a known construction if it needs one.
pub fn with_instance(context: &Context<'_>, written: &Written<'_>) -> Result<Input, Error> {
    let mut input = written.input.clone();
    let first = parse::signature(context.api, input.entry())?;
    if let Some(class) = first.class.as_deref().filter(|_| first.needs_instance()) {
        let advice = || {
            format!(
                "no way to construct a {0} is known; write a whole sequence, as in `o = {0}(...); o.{1}(...)`",
                short_name(class),
                short_name(&first.name)
            )
        };
        let construction: Option<Call> =
            sequences::construction(context, context.api.members(class));
        input.calls.insert(
            0,
            construction.ok_or_else(|| {
                bad_input(written.text, format!("an input of {}", written.function), advice())
            })?,
        );
    }
    Ok(input)
}
