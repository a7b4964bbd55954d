//! The texts inside values, in an order that their fresh parts do not change.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Scalar, Value, fold_name};

const SHORTEST_WORD: usize = 6;

pub(super) struct Text {
    /// The nearest field or key above it, without case and underscores.
    pub place: String,
    pub text: String,
}

/// The stretches of a text in which a fresh value could lie.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let ends_a_word = |char: char| !char.is_ascii_alphanumeric() && !"_-+/=".contains(char);
    text.split(ends_a_word).filter(|word| word.len() >= SHORTEST_WORD)
}

/// What has no order of its own is sorted with only its `steady` words counting.
pub(super) fn texts<'v>(
    values: impl IntoIterator<Item = &'v Value>,
    steady: &BTreeSet<String>,
) -> Vec<Text> {
    values.into_iter().flat_map(|value| within(value, "", steady)).collect()
}

fn within(value: &Value, place: &str, steady: &BTreeSet<String>) -> Vec<Text> {
    let masked = |value: &Value| {
        let shown = value.to_string();
        words(&shown)
            .filter(|word| !steady.contains(*word))
            .fold(shown.clone(), |text, word| text.replace(word, ""))
    };
    let mut parts: Vec<(String, Vec<Text>)> = match value {
        Value::Str(text) | Value::Scalar(Scalar::Uuid | Scalar::Path, text) => {
            return vec![Text { place: place.into(), text: text.clone() }];
        }
        Value::Dict(pairs) => {
            let entry = |(key, value): &(Value, Value)| {
                let name = if let Value::Str(name) = key { fold_name(name) } else { place.into() };
                let texts =
                    within(key, place, steady).into_iter().chain(within(value, &name, steady));
                (masked(key) + &masked(value), texts.collect())
            };
            pairs.iter().map(entry).collect()
        }
        Value::Object(object) => {
            let field = |(name, value): &(String, Value)| {
                (fold_name(name), within(value, &fold_name(name), steady))
            };
            let plain =
                object.plain.iter().map(|plain| ("~".to_owned(), within(plain, place, steady)));
            object.fields.iter().map(field).chain(plain).collect()
        }
        Value::Set(items) | Value::Unordered(items) => {
            items.iter().map(|item| (masked(item), within(item, place, steady))).collect()
        }
        _ => value
            .children()
            .into_iter()
            .map(|item| (String::new(), within(item, place, steady)))
            .collect(),
    };
    parts.sort_by(|a, b| a.0.cmp(&b.0));
    parts.into_iter().flat_map(|(_, texts)| texts).collect()
}

/// Replaces each key of `samples` by its value, in every text.
pub(super) fn rewrite(value: &mut Value, samples: &BTreeMap<String, String>) {
    let replace = |text: &mut String| {
        for (token, sample) in samples {
            if text.contains(token) {
                *text = text.replace(token, sample);
            }
        }
    };
    value.children_mut().into_iter().for_each(|child| rewrite(child, samples));
    match value {
        Value::Str(text) | Value::Scalar(Scalar::Uuid | Scalar::Path, text) => replace(text),
        Value::Object(object) => object.text.iter_mut().for_each(replace),
        Value::Set(items) | Value::Unordered(items) => items.sort(),
        _ => {}
    }
}
