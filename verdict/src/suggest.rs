//! The config lines that would settle a report's `not_run` vectors. None is ever a waiver.

mod errors;
mod narrowed;
mod renamed;

use pyrity_corpora::{Api, Reason, Signature, Type};
use serde::Serialize;
use serde_json::{Value, json};

use crate::{FunctionReport, Report, counted};

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct Suggestions {
    /// What follows from the run, and may be written.
    pub settings: Vec<Setting>,
    /// What only a person can decide.
    pub hints: Vec<Hint>,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Setting {
    /// The tables that it is in, then its key: `["function", "billing.fees.total", "requires"]`.
    pub key: Vec<String>,
    pub value: Value,
    pub why: String,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Hint {
    /// A function or a module.
    pub name: String,
    pub text: String,
    /// Lines that may be right, likeliest first.
    pub options: Vec<Setting>,
}

impl Setting {
    fn new(key: &[&str], value: Value, why: impl Into<String>) -> Self {
        Self { key: key.iter().map(|&part| part.into()).collect(), value, why: why.into() }
    }
}

impl Suggestions {
    fn hint(
        &mut self,
        name: &str,
        text: impl Into<String>,
        options: impl IntoIterator<Item = (&'static str, Value)>,
    ) {
        let options = options
            .into_iter()
            .map(|(key, value)| Setting::new(&["function", name, key], value, ""));
        self.hints.push(Hint { name: name.into(), text: text.into(), options: options.collect() });
    }
}

pub fn suggest(report: &Report, api: &Api) -> Suggestions {
    let mut suggestions = Suggestions::default();
    renamed::suggest(report, &mut suggestions);
    errors::suggest(report, &mut suggestions);
    narrowed::suggest(report, api, &mut suggestions);
    for function in report.functions() {
        warn_of_given_inputs(&mut suggestions, function);
        tolerance(&mut suggestions, report, function);
        quarantine(&mut suggestions, function);
    }
    let functions: std::collections::BTreeMap<_, _> =
        report.functions().map(|function| (&function.name, function)).collect();
    let mut open: Vec<_> = report.not_run.iter().filter(|entry| !entry.waived).collect();
    open.dedup_by_key(|entry| (&entry.module, &entry.function, entry.reason));
    for entry in open {
        match entry
            .function
            .as_ref()
            .and_then(|name| functions.get(name).zip(api.functions.get(name)))
        {
            Some((function, signature)) => {
                hint(&mut suggestions, function, signature, entry.reason, &entry.detail)
            }
            None => {
                suggestions.hint(&entry.module, &entry.detail, []);
                let functions =
                    report.module(&entry.module).into_iter().flat_map(|module| &module.functions);
                functions
                    .filter(|function| !function.candidates.is_empty())
                    .for_each(|function| unbound(&mut suggestions, function));
            }
        }
    }
    suggestions
}

/// A domain that leaves out what the project itself passes may leave out real use.
fn warn_of_given_inputs(suggestions: &mut Suggestions, function: &FunctionReport) {
    if !function.narrowed.iter().any(|narrowing| narrowing.given) {
        return;
    }
    for setting in &mut suggestions.settings {
        if let [_, name, key] = setting.key.as_slice()
            && *name == function.name
            && matches!(key.as_str(), "requires" | "fixed")
        {
            setting.why += "; this leaves out an input that the project's own tests or config give";
        }
    }
}

fn quarantine(suggestions: &mut Suggestions, FunctionReport { name, counts, .. }: &FunctionReport) {
    if counts.quarantined > 0 {
        let text = format!(
            "the Python's outcome varies on {}, which `pyrity show {name}` lists; compare the \
             stable part with `observe`, leave such inputs out with `requires`, or waive it",
            counted(counts.quarantined, "vector")
        );
        suggestions.hint(name, text, []);
    }
}

/// The smallest tolerance of one significant digit that settles a function's findings of rounding.
fn tolerance(suggestions: &mut Suggestions, report: &Report, function: &FunctionReport) {
    let Some(needed) =
        function.findings.iter().filter_map(|finding| finding.rounding).reduce(|mut all, one| {
            all.widen(one);
            all
        })
    else {
        return;
    };
    let allowed = report.terms.of(&function.name).compare.tolerance(None);
    let wider = [("rel", needed.rel, allowed.rel), ("abs", needed.abs, allowed.abs)]
        .into_iter()
        .filter(|(_, needed, allowed)| needed > allowed);
    let rounded_up = |error: f64| {
        let power = error.log10().floor();
        format!("{}e{power}", (error / 10_f64.powf(power)).floor() + 1.0).parse().unwrap_or(error)
    };
    let keys: serde_json::Map<_, _> =
        wider.map(|(key, needed, _)| (key.into(), json!(rounded_up(needed)))).collect();
    suggestions.hint(&function.name, "some floats differ only by rounding; if their last digits do not matter, this settles them", [("compare", keys.into())]);
}

fn unbound(suggestions: &mut Suggestions, function: &FunctionReport) {
    let text = if function.candidates.is_empty() {
        "port it, or name its Rust function with `rust`"
    } else {
        "it has no Rust function of its name; check whether one of these is meant"
    };
    suggestions.hint(
        &function.name,
        text,
        function.candidates.iter().map(|path| ("rust", json!(path))),
    );
}

fn hint(
    suggestions: &mut Suggestions,
    function: &FunctionReport,
    signature: &Signature,
    reason: Reason,
    detail: &str,
) {
    let name = &function.name;
    if signature.is_of_a_program() && matches!(reason, Reason::NoInputs | Reason::OnlyErrors) {
        let (key, table) = if signature.params.iter().any(|it| it.name == "method") {
            ("requests", "service")
        } else {
            ("runs", "program")
        };
        let advice = format!(
            "{detail}; give `{key}` under [{table}.{}] with which it does",
            signature.module
        );
        return suggestions.hint(name, advice, []);
    }
    let untyped = signature.params.iter().filter(|param| {
        !param.is_optional() && matches!(param.ty, Type::Any | Type::Unsupported(_))
    });
    let untyped = Vec::from_iter(untyped.map(|param| format!("`{}`", param.name))).join(", ");
    // Where only a person can write the value, the advice names its key, and no line is offered.
    let table = format!("[function.{name:?}]");
    let (advice, option) = match reason {
        Reason::UnmappedError | Reason::Narrowed => return,
        Reason::Unbound if function.target.is_none() => return unbound(suggestions, function),
        Reason::Unbound | Reason::Stub | Reason::Build | Reason::Environment => {
            return suggestions.hint(name, detail, []);
        }
        Reason::Signature | Reason::Unsupported => {
            (format!("a Rust closure as `rust` under {table} can adapt the call"), None)
        }
        Reason::Unobserved if signature.returns == Type::None => {
            ("add a public function that shows it, on both sides, or waive it".into(), None)
        }
        Reason::Unobserved => (
            "make it public in the port, or say what to compare".into(),
            Some(("observe", json!("str(result)"))),
        ),
        Reason::Effects => (
            "if another test covers that, the outcome alone can be compared".into(),
            Some(("effects", json!("ignore"))),
        ),
        Reason::NoInputs if function.counts.matched > 0 => {
            let pin = "pin a parameter that the port need not have with `fixed`";
            (format!("give a call that does in `inputs` under {table}, or {pin}"), None)
        }
        Reason::NoInputs if !untyped.is_empty() => {
            (format!("give the type of {untyped} in `types` under {table}"), None)
        }
        Reason::NoInputs | Reason::OnlyErrors => {
            (format!("give a call on which it returns in `inputs` under {table}"), None)
        }
    };
    suggestions.hint(name, format!("{detail}; {advice}"), option);
}
