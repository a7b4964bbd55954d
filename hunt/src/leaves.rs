//! The parts of an input, for code that changes one part wherever it lies.

use pyrity_corpora::{Array, Input, Value};

fn is_leaf(value: &Value) -> bool {
    use Value::{Bool, Bytes, Float, Int, Scalar, Str};
    matches!(value, Bool(_) | Int(_) | Float(_) | Str(_) | Bytes(_) | Scalar(..))
}

/// Every value of the input, containers before what they hold.
pub fn parts(input: &Input) -> Vec<&Value> {
    fn collect<'a>(value: &'a Value, into: &mut Vec<&'a Value>) {
        into.push(value);
        value.children().into_iter().for_each(|child| collect(child, into));
    }
    let mut parts = Vec::new();
    input.values().for_each(|value| collect(value, &mut parts));
    parts
}

/// The numbers, texts and flags of the input, each with its index among the [`parts`].
pub fn leaves(input: &Input) -> Vec<(usize, &Value)> {
    parts(input).into_iter().enumerate().filter(|(_, part)| is_leaf(part)).collect()
}

pub fn arrays(input: &Input) -> Vec<&Array> {
    let parts = parts(input).into_iter();
    parts
        .filter_map(|part| if let Value::Array(array) = part { Some(&**array) } else { None })
        .collect()
}

/// A copy of the input in which `change` has replaced some [`parts`]. Only one container may be
/// replaced at a time, since that shifts the indexes after it.
pub fn replaced(input: &Input, mut change: impl FnMut(usize, &Value) -> Option<Value>) -> Input {
    fn visit(
        value: &mut Value,
        next: &mut usize,
        change: &mut impl FnMut(usize, &Value) -> Option<Value>,
    ) {
        *next += 1;
        if let Some(new) = change(*next - 1, value) {
            *value = new;
            return;
        }
        value.children_mut().into_iter().for_each(|child| visit(child, next, change));
        tidy(value);
    }
    let mut input = input.clone();
    let mut next = 0;
    for value in input.values_mut() {
        visit(value, &mut next, &mut change);
    }
    input
}

pub fn with_part(input: &Input, index: usize, value: Value) -> Input {
    let mut value = Some(value);
    replaced(input, |at, _| value.take_if(|_| at == index))
}

/// Makes a container one that Python could hold: no member or key twice, and no element beyond its dtype.
pub fn tidy(value: &mut Value) {
    match value {
        Value::Set(members) => {
            members.sort();
            drop_repeats(members, |member| member);
        }
        Value::Array(array) => array.refit(),
        Value::Dict(pairs) => drop_repeats(pairs, |(key, _)| key),
        _ => {}
    }
}

fn drop_repeats<T>(items: &mut Vec<T>, key: impl Fn(&T) -> &Value) {
    let mut seen = std::collections::HashSet::new();
    items.retain(|item| seen.insert(as_key(key(item))));
}

/// Python takes `1`, `1.0` and `True` for one key, and `0.0` and `-0.0` too.
fn as_key(value: &Value) -> Value {
    match value {
        Value::Bool(flag) => Value::int(u8::from(*flag)),
        Value::Float(number) if number.0.fract() == 0.0 => Value::int(number.0 as i128),
        Value::Tuple(items) => Value::Tuple(items.iter().map(as_key).collect()),
        _ => value.clone(),
    }
}
