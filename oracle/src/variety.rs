//! Orders a set of inputs so that the rare shapes among them come first.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Input, Type, Value};

/// What makes two arguments alike: their type, and roughly their size and content.
type Likeness = (Type, i64, u8);

fn likeness(value: &Value) -> Likeness {
    let magnitude = |size: usize| i64::from(usize::BITS - size.leading_zeros());
    let (size, content) = match value {
        Value::Bool(flag) => (0, u8::from(*flag)),
        Value::Int(number) => (magnitude(number.bits() as usize), number.sign() as u8),
        Value::Float(float) => (float.0.classify() as i64, float.0.is_sign_negative().into()),
        Value::Str(text) => {
            (magnitude(text.len()), text.chars().fold(0, |seen, char| seen | class(char)))
        }
        Value::Bytes(bytes) => (magnitude(bytes.len()), 0),
        _ => (magnitude(value.children().len()), 0),
    };
    (Type::of(value), size, content)
}

fn class(char: char) -> u8 {
    match char {
        'a'..='z' => 1,
        'A'..='Z' => 2,
        '0'..='9' => 4,
        ' ' => 8,
        _ if char.is_ascii_punctuation() => 16,
        _ if char.is_ascii() => 32,
        _ => 64,
    }
}

/// One of each shape in turn, and within a shape by hash.
pub(crate) fn ranked(inputs: BTreeSet<Input>) -> Vec<Input> {
    let mut shapes = BTreeMap::<_, Vec<Input>>::new();
    for input in inputs {
        let functions: BTreeSet<_> = input.calls.iter().map(|call| call.function.clone()).collect();
        let in_world = input
            .world
            .values()
            .into_iter()
            .map(|value| (String::new(), value.clone()))
            .collect::<Vec<_>>();
        let arguments = input.calls.iter().flat_map(|call| call.args.iter()).chain(&in_world);
        let arguments: BTreeSet<_> =
            arguments.map(|(name, value)| (name.clone(), likeness(value))).collect();
        shapes.entry((functions, arguments)).or_default().push(input);
    }
    let mut ranked = Vec::new();
    for mut alike in shapes.into_values() {
        alike.sort_by_cached_key(Input::id);
        ranked.extend(alike.into_iter().enumerate().map(|(rank, input)| (rank, input.id(), input)));
    }
    ranked.sort();
    ranked.into_iter().map(|(.., input)| input).collect()
}
