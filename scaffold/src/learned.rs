//! What the corpus shows of a function: the types that pass through it, its errors, and examples.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, End, Input, Outcome, Type, Value, Vector, short_name};

/// How many kinds of outcome keep an example.
const KINDS: usize = 8;

#[derive(Debug, Default)]
pub(crate) struct Learned {
    /// Of the calls that returned, by parameter.
    pub params: BTreeMap<String, Type>,
    pub returns: Type,
    /// For an operator, what it returned for each type of operand.
    pub by_operand: BTreeMap<Type, Type>,
    /// Short names of classes.
    pub raised: BTreeSet<String>,
    /// The arguments that it changed, and `self`.
    pub changed: BTreeSet<String>,
    /// For each kind of outcome, the smallest input that a person wrote and the smallest that
    /// pyrity made up.
    pub examples: BTreeMap<(bool, String), (Input, Outcome)>,
}

impl Learned {
    pub fn add(all: &mut BTreeMap<String, Self>, api: &Api, vector: &Vector) {
        for (index, (call, outcome)) in vector.input.calls.iter().zip(&vector.outcomes).enumerate()
        {
            let kind = match (&outcome.end, outcome.value()) {
                (_, Some(value)) => shape(value),
                (End::Raised(classes), _) => format!("raises {}", classes.join(" ")),
                (End::Exited(status), _) => format!(
                    "{status} {} {}",
                    outcome.effects.stdout.is_none(),
                    outcome.effects.world.is_empty()
                ),
                (End::Replied(status) | End::Rejected(status), _) => status.to_string(),
                (End::Refused, _) => "refused".into(),
                _ => continue,
            };
            let learned = all.entry(call.function.clone()).or_default();
            if let Some(value) = outcome.value() {
                widen(&mut learned.returns, value);
                if let [(_, operand)] = &call.args.0[..]
                    && call.function.ends_with("__")
                {
                    widen(learned.by_operand.entry(Type::of(operand)).or_default(), value);
                }
                for (name, value) in call.args.iter() {
                    widen(learned.params.entry(name.clone()).or_default(), value);
                }
            }
            if let End::Raised(classes) = &outcome.end {
                // A test that passes the wrong type on purpose has no counterpart in Rust.
                let is_ill_typed = |class: &&str| {
                    matches!(*class, "TypeError" | "AttributeError")
                        && !(vector.origin.is_generated() && is_typed(api, &call.function))
                };
                let class = classes.first().map(|class| short_name(class));
                learned
                    .raised
                    .extend(class.filter(|class| !is_ill_typed(class)).map(str::to_owned));
            }
            learned.changed.extend(outcome.effects.after.iter().map(|(name, _)| name.clone()));
            learned.changed.extend(outcome.changed.then(|| "self".to_owned()));
            let input = vector.input.up_to(index);
            learned.offer((vector.origin.is_generated(), kind), input, outcome);
        }
    }

    fn offer(&mut self, key: (bool, String), input: Input, outcome: &Outcome) {
        let is_better = match self.examples.get(&key) {
            Some((known, _)) => input.weight() < known.weight(),
            None => self.examples.keys().filter(|known| known.0 == key.0).count() < KINDS,
        };
        if is_better {
            self.examples.insert(key, (input, outcome.clone()));
        }
    }
}

fn widen(known: &mut Type, value: &Value) {
    *known = Type::union([std::mem::take(known), Type::of(value)]);
}

fn is_typed(api: &Api, function: &str) -> bool {
    let params = api.functions.get(function).into_iter().flat_map(|found| &found.params);
    params.into_iter().all(|param| !param.ty.is_any())
}

/// A coarse class of values, so that examples differ from each other.
fn shape(value: &Value) -> String {
    match value {
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => format!("int {:?}", number.sign()),
        Value::Float(number) => format!("float {} {}", number.0.is_finite(), number.0 < 0.0),
        Value::Str(text) => format!("str {} {}", text.is_empty(), text.is_ascii()),
        Value::None => "none".to_owned(),
        Value::Object(object) => {
            let is_set = |value: &Value| if *value == Value::None { '-' } else { '+' };
            format!("{} {}", object.class, String::from_iter(object.fields.values().map(is_set)))
        }
        other => format!("{} items", other.children().len().min(2)),
    }
}
