//! `fit_port`, `requires` and `fixed` for the inputs that the port's parameters cannot express.

use num_bigint::BigInt;
use pyrity_corpora::{Api, Param, ParamKind, Reason, Signature, Type, Value};
use serde_json::json;

use super::{Setting, Suggestions};
use crate::{FunctionReport, FunctionRules, Narrowing, Report};

const FIT_PORT: &str =
    "generated ints and dtypes that the port's types cannot hold are then outside the claim";

enum Remedy {
    FitPort,
    Requires(String),
    Fixed(String),
}

pub(super) fn suggest(report: &Report, api: &Api, suggestions: &mut Suggestions) {
    let mut to_fit = Vec::new();
    for function in report.functions() {
        if let Some(signature) = api.functions.get(&function.name)
            && settle(function, signature, report.terms.of(&function.name), suggestions)
        {
            to_fit.push(function.name.as_str());
        }
    }
    // For the whole run, it could leave a waiver with nothing to cover.
    let waived =
        report.not_run.iter().any(|entry| entry.reason == Reason::Narrowed && entry.waived);
    if waived || report.terms.default.fit_port {
        suggestions.settings.extend(
            to_fit
                .iter()
                .map(|name| Setting::new(&["function", name, "fit_port"], json!(true), FIT_PORT)),
        );
    } else if !to_fit.is_empty() {
        suggestions.settings.push(Setting::new(&["inputs", "fit_port"], json!(true), FIT_PORT));
    }
}

/// Tells whether the function needs `fit_port` too.
fn settle(
    function: &FunctionReport,
    signature: &Signature,
    rules: &FunctionRules,
    suggestions: &mut Suggestions,
) -> bool {
    let (mut fit_port, mut requires, mut fixed) = (false, Vec::new(), Vec::new());
    for narrowing in &function.narrowed {
        let why = format!("`{}`: {}", narrowing.param, narrowing.detail);
        match remedy(narrowing, signature) {
            Some(Remedy::FitPort) => fit_port = true,
            Some(Remedy::Requires(text)) => requires.push((text, why)),
            Some(Remedy::Fixed(text)) => fixed.push((text, why)),
            None => suggestions.hint(
                &function.name,
                format!("{why}; widen the port's parameter, or narrow the domain with `requires`"),
                [],
            ),
        }
    }
    let known = rules.requires.as_ref().map(|known| format!("({known})"));
    for (key, known, mut parts, joint) in
        [("requires", known, requires, " and "), ("fixed", rules.fixed.clone(), fixed, ", ")]
    {
        parts.dedup_by(|a, b| a.0 == b.0);
        let (texts, whys): (Vec<_>, Vec<_>) = parts.into_iter().unzip();
        if !texts.is_empty() {
            let text = known.into_iter().chain(texts).collect::<Vec<_>>().join(joint);
            suggestions.settings.push(Setting::new(
                &["function", &function.name, key],
                json!(text),
                whys.join("; "),
            ));
        }
    }
    fit_port
}

fn remedy(narrowing: &Narrowing, signature: &Signature) -> Option<Remedy> {
    if narrowing.range && !narrowing.given {
        return Some(Remedy::FitPort);
    }
    let param = signature.params.iter().find(|param| param.name == narrowing.param)?;
    let name = &param.name;
    let mut words = narrowing.detail.split(|char: char| !char.is_alphanumeric());
    if narrowing.range {
        within(name, &param.argument_type(), &words.find_map(bounds)?).map(Remedy::Requires)
    } else if narrowing.detail.contains("no such parameter") {
        at_its_default(param)
    } else if let Some(text) = without_arrays(name, &narrowing.detail) {
        Some(Remedy::Requires(text))
    } else if let Some(test) = of_awareness(&narrowing.detail)
        && param.ty == Type::Scalar(pyrity_corpora::Scalar::DateTime)
    {
        Some(Remedy::Requires(format!("{name}.{test}")))
    } else if param.ty == Type::Str && words.any(|word| word == "char") {
        Some(Remedy::Requires(format!("len({name}) == 1")))
    } else {
        without_types(param, narrowing).map(Remedy::Requires)
    }
}

/// What leaves out the kind of `datetime` that the harness has named in its refusal.
fn of_awareness(detail: &str) -> Option<&'static str> {
    let tests = [
        ("a naive datetime", "tzinfo is not None"),
        ("an aware datetime", "tzinfo is None"),
        ("an offset other than zero", "utcoffset().total_seconds() == 0"),
        ("an offset without a zone", "tzinfo.__class__.__name__ == 'ZoneInfo'"),
    ];
    tests.into_iter().find(|(cause, _)| detail.ends_with(cause)).map(|(_, test)| test)
}

/// Leaves out the kind of array that the harness has named in its refusal.
fn without_arrays(name: &str, detail: &str) -> Option<String> {
    if detail.ends_with("an array without rows") {
        return Some(format!("all({name}.shape[:-1])"));
    }
    let (before, dtype) = detail.split_once("-dimensional array of ")?;
    let dimensions = before.rsplit(' ').next()?;
    Some(format!("({name}.ndim, {name}.dtype) != ({dimensions}, '{dtype}')"))
}

/// The least and greatest value of a Rust integer type.
fn bounds(ty: &str) -> Option<(BigInt, BigInt)> {
    let (sign, bits) = ty.split_at_checked(1)?;
    let bits: u8 = if bits == "size" { 64 } else { bits.parse().ok().filter(|bits| *bits >= 8)? };
    let power = |bits: u8| BigInt::from(1) << bits;
    match sign {
        "u" => Some((0.into(), power(bits) - 1)),
        "i" => Some((-power(bits - 1), power(bits - 1) - 1)),
        _ => None,
    }
}

fn within(name: &str, ty: &Type, range @ (min, max): &(BigInt, BigInt)) -> Option<String> {
    match ty {
        Type::Int => Some(format!("{min} <= {name} <= {max}")),
        Type::List(item) | Type::TupleOf(item) | Type::Set(item) => {
            let each = format!("{name}_");
            Some(format!("all({} for {each} in {name})", within(&each, item, range)?))
        }
        Type::Union(options) if options.len() == 2 && options.contains(&Type::None) => {
            let other = options.iter().find(|option| **option != Type::None)?;
            Some(format!("({name} is None or {})", within(name, other, range)?))
        }
        _ => None,
    }
}

fn at_its_default(param: &Param) -> Option<Remedy> {
    let name = &param.name;
    let is_literal = |value: &&Value| {
        !value.any(&mut |part| {
            matches!(
                part,
                Value::Opaque(_)
                    | Value::Object(_)
                    | Value::New(_)
                    | Value::Built(_)
                    | Value::Member(_)
                    | Value::Scalar(..)
            )
        })
    };
    Some(match (param.kind, param.default.as_ref().filter(is_literal)) {
        (ParamKind::Rest | ParamKind::Keywords, _) => Remedy::Requires(format!("not {name}")),
        (ParamKind::PositionalOnly, default) => Remedy::Requires(format!("{name} == {}", default?)),
        (_, default) => Remedy::Fixed(format!("{name}={}", default?)),
    })
}

/// Leaves out the members of a union that the port does not take, if some other member remains.
fn without_types(param: &Param, narrowing: &Narrowing) -> Option<String> {
    let name = &param.name;
    let tests = narrowing.types.iter().map(|ty| match ty.as_str() {
        "None" => Some(format!("{name} is not None")),
        "bool" | "int" | "float" | "str" | "bytes" | "list" | "tuple" | "set" | "dict" => {
            Some(format!("type({name}) is not {ty}"))
        }
        _ => None,
    });
    let tests = tests.collect::<Option<Vec<_>>>()?;
    (1..param.ty.options().len()).contains(&tests.len()).then(|| tests.join(" and "))
}
