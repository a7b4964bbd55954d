//! Writes a finding as a Rust `#[test]`, for the debugger and for the port's own suite.
//!
//! A test must compile, fail on the port as it is, and pass once that is mended. So it is written only
//! from types that are known, and asserts only what the port's answer is seen to contradict.

mod adapted;
mod assertion;
mod literal;
mod scalar;
mod shape;

use heck::ToSnakeCase;
use pyrity_corpora::{Api, Call, Divergence, End, Kind, PortEnd, Signature, Value, short_name};
use serde::{Deserialize, Serialize};

pub use shape::Shape;

use self::assertion::{Asserter, Place};
use self::literal::{LiteralWriter, Written};
use crate::table::Table;

/// How a binding's call is written.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// With `__this` for the receiver, and `__a0`, `__a1`, … for the arguments.
    pub expression: String,
    pub receiver: Option<String>,
    pub arguments: Vec<Argument>,
    pub returns: Shape,
    /// Whether the expression is all of the call: nothing is awaited, and no instance replaced.
    pub is_plain: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Argument {
    /// The index of the Python parameter.
    pub param: usize,
    pub shape: Shape,
    /// Whether rustc knows its type from the call.
    pub is_inferred: bool,
}

pub fn test(table: &Table, api: &Api, divergence: &Divergence) -> Option<String> {
    let Divergence { input, outcome, answer, .. } = *divergence;
    let signature = |call: &Call| api.functions.get(&call.function);
    // A recipe knows neither how to assign nor how to name any object but the sequence's instance.
    let assigns =
        |call: &Call| !call.args.is_empty() && signature(call).is_some_and(Signature::has_setter);
    // Nor can it lay out a world, or make up a fresh value.
    let uses_world = |call: &Call| signature(call).is_some_and(|it| it.world.is_used());
    let needs_world =
        !input.world.is_empty() || !outcome.fresh.is_empty() || input.calls.iter().any(uses_world);
    if needs_world || input.calls.iter().any(|call| call.on.is_some() || assigns(call)) {
        return None;
    }
    let mut writer = LiteralWriter::new(table, api, table.cast_of(&input.calls));
    let (call, before) = input.calls.split_last()?;
    let Written { expression, lent } = last_call(&mut writer, before, call)?;
    let returns = &writer.recipe(&call.function)?.returns;
    let port = match &answer.end {
        PortEnd::Returned(value) => Some(value),
        PortEnd::Absent if returns.wrapped().is_some_and(|it| it.0 == "Some") => Some(&Value::None),
        PortEnd::Absent | PortEnd::Error { .. } if returns.wrapped().is_some() => None,
        PortEnd::Panic { .. } => None,
        _ => return None,
    };
    let has_panicked = matches!(answer.end, PortEnd::Panic { .. });
    let mut asserter = Asserter { writer: &mut writer, divergence };
    let mut attributes = "#[test]";
    let of_result = match (&outcome.end, outcome.value()) {
        (End::Raised(_), _) if let Some(line) = failure(returns, divergence) => Some(vec![line]),
        (End::Raised(_), _) if port.is_some() && always_returns(returns) => {
            attributes = "#[test]\n#[should_panic]";
            Some(Vec::new())
        }
        (End::Raised(_), _) => None,
        _ if signature(call)?.kind == Kind::Constructor => {
            let failed = returns.wrapped().filter(|_| !matches!(answer.end, PortEnd::Returned(_)));
            failed.map(|(variant, _)| {
                vec![format!("assert!(result.is_{}());", variant.to_lowercase())]
            })
        }
        // Of `Ok(None)`, the port's answer does not tell which layer it is.
        _ if matches!(answer.end, PortEnd::Absent) && port.is_none() => {
            let place = Place {
                text: "result",
                shape: returns,
                legacy: outcome.value()?,
                port: Some(&Value::None),
            };
            asserter.lines(place)
        }
        (_, legacy) => {
            asserter.lines(Place { text: "result", shape: returns, legacy: legacy?, port })
        }
    };
    let of_argument = |(param, text, shape): &(String, String, Shape)| {
        let passed = call.args.get(param);
        let legacy = outcome.effects.after.get(param).or(passed)?;
        let port = Some(answer.effects.after.get(param).or(passed)?);
        asserter.lines(Place { text, shape, legacy, port })
    };
    // A lazy result would panic only once it is used.
    let is_eager = !returns.is_unknown() && !returns.to_string().contains("IntoIter");
    let (kept, lines) = match of_result {
        Some(lines) => (if lines.is_empty() { "_" } else { "result" }, lines),
        None if has_panicked => ("_", (is_eager && outcome.value().is_some()).then(Vec::new)?),
        None => ("_", lent.iter().filter(|_| is_eager).find_map(of_argument)?),
    };
    let lines = [writer.lines, vec![format!("let {kept} = {expression};")], lines].concat();
    // The tests of one function's findings may well be pasted into one file.
    let (name, id) = (short_name(&call.function).to_snake_case(), input.id().0 as u16);
    Some(format!(
        "{attributes}\nfn {name}_is_like_the_python_{id:04x}() {{\n    {}\n}}",
        lines.join("\n    ")
    ))
}

/// Writes the calls `before` as statements, and gives the expression of the last.
fn last_call(writer: &mut LiteralWriter, before: &[Call], last: &Call) -> Option<Written> {
    let mut instance = None;
    for (place, call) in before.iter().chain([last]).enumerate() {
        let is_last = place == before.len();
        if place == 0 && !is_last && writer.api.functions.get(&call.function)?.makes_instance() {
            let (made, own) = writer.instance(&call.function, &call.args)?;
            writer.lines.push(format!("let mut o = {made};"));
            instance = Some(own);
            continue;
        }
        // The port did not make a call that has no binding.
        let Some(recipe) = writer.recipe(&call.function) else { continue };
        let receiver = match (recipe.receiver.as_deref(), instance) {
            (None, _) => "",
            (Some(borrowed), Some(_)) if borrowed.starts_with('&') => borrowed,
            (Some(_), Some(_)) if is_last => "o",
            (Some(_), Some(own)) if own.is_clone => "o.clone()",
            _ => return None,
        };
        let written = writer.call(&call.function, &call.args, receiver)?;
        if is_last {
            return Some(written);
        }
        // The harness would drain an iterator, which may change the instance.
        let returns = recipe.returns.to_string();
        if receiver == "&mut o" && (returns == "_" || returns.contains("IntoIter")) {
            return None;
        }
        writer.lines.push(format!("let _ = {};", written.expression));
    }
    None
}

/// Whether a panic is the only way in which a function of this type can fail.
fn always_returns(returns: &Shape) -> bool {
    !returns.is_unknown()
        && returns.wrapped().is_none()
        && !returns.to_string().contains("IntoIter")
}

/// The assertion that the call fails as it should, if the port's does not.
fn failure(returns: &Shape, divergence: &Divergence) -> Option<String> {
    let is_lazy = returns.to_string().contains("IntoIter");
    let names = match (returns.wrapped().filter(|_| !is_lazy)?.0, &divergence.answer.end) {
        ("Some", PortEnd::Returned(_) | PortEnd::Panic { .. }) => {
            return Some("assert!(result.is_none());".into());
        }
        ("Ok", PortEnd::Error { names, .. }) => names,
        ("Ok", _) => return Some("assert!(result.is_err());".into()),
        _ => return None,
    };
    let (_, _, [_, Shape::Own(error)]) = returns.foreign()? else { return None };
    let last = |path: &str| path.rsplit("::").next().map(String::from);
    let is_allowed =
        |variant: &&String| divergence.errors.iter().any(|it| last(it).as_ref() == Some(variant));
    let allowed: Vec<_> =
        error.variants.iter().map(|(variant, _)| variant).filter(is_allowed).collect();
    let found = last(names.first()?)?;
    let patterns = allowed.iter().map(|variant| format!("{}::{variant} {{ .. }}", error.path));
    (!allowed.is_empty() && !allowed.contains(&&found)).then(|| {
        format!("assert!(matches!(result, Err({})));", Vec::from_iter(patterns).join(" | "))
    })
}
