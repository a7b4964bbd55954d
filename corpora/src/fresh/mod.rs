//! Values that are new on every run, such as a UUID, and are compared by their shape.
//!
//! [`settle`] finds them by what differs between captures, and puts a numbered sample of its shape in
//! place of each. [`adopt`] puts the same samples in place of the port's, so that the ordinary
//! comparison decides whether they stand in the same places.

mod shape;
mod texts;

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use shape::Shape;
pub(crate) use shape::is_temporary_name;
use texts::{Text, rewrite, texts, words};

use crate::{Answer, End, Outcome, Scalar, Value};

/// The name of the [`Value::Opaque`] that stands for a measured time.
pub const DURATION: &str = "a duration";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Fresh {
    /// What stands for it in the outcomes.
    pub text: String,
    pub shape: Shape,
    /// The field or key under which it first appears, if it has one.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub place: String,
}

/// Whether other captures are worth making, to see if the outcomes hold something fresh.
pub fn may_be_in(outcomes: &[Outcome], with_durations: bool) -> bool {
    let is_token = |word: &str| {
        word.contains("tmp")
            || word.contains(|char: char| char.is_ascii_digit())
            || word.len() >= 12
    };
    let test = &mut |value: &Value| match value {
        Value::Str(text) | Value::Scalar(Scalar::Uuid | Scalar::Path, text) => {
            words(text).any(is_token)
        }
        _ => with_durations && is_duration(value),
    };
    outcomes.iter().flat_map(Outcome::values).any(|value| value.any(test))
}

pub fn is_duration(value: &Value) -> bool {
    match value {
        Value::Float(seconds) => seconds.0 >= 0.0,
        Value::Scalar(Scalar::TimeDelta, text) => !text.starts_with('-'),
        _ => false,
    }
}

/// Puts samples in place of what differs between captures of one input, if each such part has a
/// known shape. The caller then sees whether the captures have become equal. Unless `is_final`, more
/// captures may follow, so a part may yet turn out longer.
pub fn settle(captures: &mut [Vec<Outcome>], with_durations: bool, is_final: bool) -> Option<()> {
    let calls = captures.first()?.len();
    captures.iter().all(|capture| capture.len() == calls).then_some(())?;
    let all_words = |capture: &Vec<Outcome>| -> BTreeSet<String> {
        let texts = texts(capture.iter().flat_map(Outcome::values), &BTreeSet::new());
        texts.iter().flat_map(|text| words(&text.text)).map(String::from).collect()
    };
    let steady = captures.iter().map(all_words).reduce(|all, one| &all & &one)?;
    let mut found: Vec<(usize, Vec<String>, Fresh)> = Vec::new();
    for call in 0..calls {
        let varying = |capture: &Vec<Outcome>| -> Vec<Text> {
            let in_text = |Text { place, text }| {
                Vec::from_iter(
                    words(&text)
                        .filter(|word| !steady.contains(*word))
                        .map(|word| Text { place: String::clone(&place), text: word.into() }),
                )
            };
            texts(capture[call].values(), &steady).into_iter().flat_map(in_text).collect()
        };
        let lists: Vec<Vec<Text>> = captures.iter().map(varying).collect();
        lists.iter().all(|list| list.len() == lists[0].len()).then_some(())?;
        for (index, word) in lists[0].iter().enumerate() {
            let column: Vec<&str> = lists.iter().map(|list| list[index].text.as_str()).collect();
            for (range, shape) in shape::holes(&column, is_final)? {
                let tokens: Vec<String> =
                    column.iter().map(|word| word[range.clone()].into()).collect();
                if found.iter().all(|(_, known, _)| *known != tokens) {
                    let place = if word
                        .place
                        .chars()
                        .all(|char| char.is_alphabetic() || "_-".contains(char))
                    {
                        word.place.clone()
                    } else {
                        String::new()
                    };
                    found.push((
                        call,
                        tokens,
                        Fresh { text: shape.sample(found.len() + 1), shape, place },
                    ));
                }
            }
        }
    }
    for (index, capture) in captures.iter_mut().enumerate() {
        let samples = found
            .iter()
            .map(|(_, tokens, fresh)| (tokens[index].clone(), fresh.text.clone()))
            .collect();
        capture.iter_mut().flat_map(Outcome::values_mut).for_each(|value| rewrite(value, &samples));
        found.iter().for_each(|(call, _, fresh)| capture[*call].fresh.push(fresh.clone()));
    }
    for call in (0..calls).filter(|_| with_durations) {
        let mut outcomes: Vec<_> = captures.iter_mut().map(|capture| &mut capture[call]).collect();
        if settle_durations(outcomes.iter_mut().map(|outcome| outcome.values_mut()).collect()) {
            let fresh = Fresh { text: String::new(), shape: Shape::Duration, place: String::new() };
            outcomes.iter_mut().for_each(|outcome| outcome.fresh.push(fresh.clone()));
        }
    }
    Some(())
}

/// Goes through the same values of each capture side by side, and says whether it changed one.
fn settle_durations(captures: Vec<Vec<&mut Value>>) -> bool {
    let (mut captures, mut has_found) =
        (Vec::from_iter(captures.into_iter().map(Vec::into_iter)), false);
    while let Some(column) = captures.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
        if column.iter().all(|value| is_duration(value))
            && column.iter().any(|value| *value != column[0])
        {
            column.into_iter().for_each(|value| *value = Value::Opaque(DURATION.into()));
            has_found = true;
        } else {
            has_found |= settle_durations(column.into_iter().map(Value::children_mut).collect());
        }
    }
    has_found
}

/// Whether all fresh values are of the one shape whose ends two captures show for certain.
pub fn has_only_uuids(outcomes: &[Outcome]) -> bool {
    outcomes
        .iter()
        .flat_map(|outcome| &outcome.fresh)
        .all(|fresh| matches!(fresh.shape, Shape::Uuid(_)))
}

/// What another capture would give if all that is new on each run were the random UUIDs, but for
/// those that are `given`.
pub fn with_other_uuids(outcomes: &[Outcome], given: &str) -> Vec<Outcome> {
    let all = texts(outcomes.iter().flat_map(Outcome::values), &BTreeSet::new());
    let starts =
        all.iter().flat_map(|Text { text, .. }| text.char_indices().map(|(at, _)| &text[at..]));
    let found =
        starts.filter_map(|rest| Some(&rest[..*Shape::Uuid('4').lengths_at(rest).first()?]));
    let other = |uuid: &str| {
        (
            uuid.to_owned(),
            format!("{:08x}{}", crate::Hash::of(uuid.as_bytes()).seed() as u32, &uuid[8..]),
        )
    };
    let others = found.filter(|uuid| !given.contains(uuid)).map(other).collect();
    let mut outcomes = outcomes.to_vec();
    outcomes.iter_mut().flat_map(Outcome::values_mut).for_each(|value| rewrite(value, &others));
    outcomes
}

/// Whether a call gives one fresh value and shows nothing else, which any port could match.
pub fn is_all(outcome: &Outcome) -> bool {
    let is_fresh = match outcome.value() {
        Some(Value::Str(text) | Value::Scalar(_, text)) => {
            outcome.fresh.iter().any(|fresh| fresh.text == *text)
        }
        Some(Value::Opaque(name)) => name == DURATION,
        _ => false,
    };
    is_fresh && outcome.effects.is_empty() && matches!(outcome.end, End::Returned(_))
}

/// Puts the legacy's samples in place of the port's own fresh values, and gives those values.
pub fn adopt(outcomes: &[Outcome], answers: &mut [Answer]) -> Vec<String> {
    let all: Vec<&Fresh> = outcomes
        .iter()
        .flat_map(|outcome| &outcome.fresh)
        .filter(|fresh| fresh.shape != Shape::Duration)
        .collect();
    if all.is_empty() {
        return Vec::new();
    }
    let of_legacy = texts(outcomes.iter().flat_map(Outcome::values), &BTreeSet::new());
    let is_steady = |word: &&str| all.iter().all(|fresh| !word.contains(&fresh.text));
    let steady = of_legacy
        .iter()
        .flat_map(|text| words(&text.text))
        .filter(is_steady)
        .map(String::from)
        .collect();
    let mut samples = BTreeMap::new();
    for (outcome, answer) in outcomes.iter().zip(&*answers) {
        let (legacy, port) = (texts(outcome.values(), &steady), texts(answer.values(), &steady));
        for fresh in outcome.fresh.iter().filter(|fresh| fresh.shape != Shape::Duration) {
            let templates = legacy.iter().filter(|text| text.text.contains(&fresh.text));
            let pairs =
                templates.flat_map(|template| port.iter().map(move |text| (template, text)));
            let candidates = pairs.filter_map(|(template, text)| {
                let token = token_in(&template.text, &text.text, &all, fresh)?;
                let is_free = !samples.contains_key(token) && !steady.contains(token);
                is_free.then_some((template.place != text.place, token.to_owned()))
            });
            let best = candidates.min_by_key(|(is_elsewhere, _)| *is_elsewhere);
            samples.extend(best.map(|(_, token)| (token, fresh.text.clone())));
        }
    }
    answers.iter_mut().flat_map(Answer::values_mut).for_each(|value| rewrite(value, &samples));
    samples.into_keys().collect()
}

/// What `text` has where `template` has `wanted`, if the two agree up to there.
fn token_in<'t>(template: &str, text: &'t str, all: &[&Fresh], wanted: &Fresh) -> Option<&'t str> {
    let places = all.iter().filter_map(|fresh| Some((template.find(&fresh.text)?, *fresh)));
    let (start, fresh) = places.min_by_key(|(start, _)| *start)?;
    let (text, rest) =
        (text.strip_prefix(&template[..start])?, &template[start + fresh.text.len()..]);
    let next = |length: &usize| text[*length..].chars().next();
    let lengths = fresh.shape.lengths_at(text);
    let length =
        lengths.iter().find(|length| next(length) == rest.chars().next()).or(lengths.first())?;
    if fresh == wanted {
        Some(&text[..*length])
    } else {
        token_in(rest, &text[*length..], all, wanted)
    }
}
