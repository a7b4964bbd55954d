//! A stored vector holds each object once. The tokens of a parser, say, each hold their neighbours.
//!
//! Objects are numbered from 0 in the order in which they end, and `{"$again": N}` stands for one.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::{End, Outcome, Value};

/// The class of the [`Value::Built`] that such a reference is read as. No Python class has this name.
pub(crate) const AGAIN: &str = "$again";
/// With fewer objects, a vector is easier to read as it is.
const FEW: usize = 16;
/// The most values and bytes of text that the references of a vector stand for. It bounds the memory
/// that a damaged line can take.
const ROOM: usize = 4 << 20;
/// More than any JSON that can be read nests.
const DEEPEST: usize = 128;

fn size(value: &Value) -> usize {
    let own = match value {
        Value::Object(object) => {
            let names = object.fields.iter().map(|(name, _)| name);
            names.chain([&object.class]).chain(&object.text).map(String::len).sum()
        }
        Value::Str(_) | Value::Bytes(_) => value.as_bytes().len(),
        _ if value.children().is_empty() => value.to_string().len(),
        _ => 0,
    };
    1 + own + value.children().into_iter().map(size).sum::<usize>()
}

pub(crate) fn folded(outcomes: &[Outcome]) -> Cow<'_, [Outcome]> {
    fn fold(
        value: &mut Value,
        known: &mut HashMap<Value, usize>,
        count: &mut usize,
        room: &mut usize,
    ) {
        let is_object = matches!(value, Value::Object(_));
        if let Some(&number) = is_object.then(|| known.get(value)).flatten()
            && let Some(left) = room.checked_sub(size(value))
        {
            (*value, *room) = (Value::built(AGAIN, Value::int(number)), left);
            return;
        }
        let whole = is_object.then(|| value.clone());
        value.children_mut().into_iter().for_each(|child| fold(child, known, count, room));
        known.extend(whole.map(|whole| (whole, *count)));
        *count += usize::from(is_object);
    }
    let mut objects = 0;
    let is_one_too_many = &mut |value: &Value| {
        objects += usize::from(matches!(value, Value::Object(_)));
        objects >= FEW
    };
    if !any_result(outcomes, is_one_too_many) {
        return Cow::Borrowed(outcomes);
    }
    let (mut outcomes, mut known, mut count, mut room) =
        (outcomes.to_vec(), HashMap::new(), 0, ROOM);
    results(&mut outcomes).for_each(|it| fold(it, &mut known, &mut count, &mut room));
    Cow::Owned(outcomes)
}

pub(crate) fn unfold(outcomes: &mut [Outcome]) -> Result<(), &'static str> {
    fn visit(value: &mut Value, known: &mut Vec<Value>, room: &mut usize) -> Option<()> {
        if let Some(number) = reference(value) {
            let object =
                known.get(usize::try_from(number).ok()?).filter(|it| depth(it) <= DEEPEST)?;
            *room = room.checked_sub(size(object))?;
            *value = object.clone();
            return Some(());
        }
        value.children_mut().into_iter().try_for_each(|child| visit(child, known, room))?;
        known.extend(matches!(value, Value::Object(_)).then(|| value.clone()));
        Some(())
    }
    let is_reference = &mut |value: &Value| reference(value).is_some();
    if !any_result(outcomes, is_reference) {
        return Ok(());
    }
    let (mut known, mut room) = (Vec::new(), ROOM);
    let whole = results(outcomes).try_for_each(|it| visit(it, &mut known, &mut room));
    whole.ok_or("`$again` names no earlier object, or too much")
}

fn reference(value: &Value) -> Option<&num_bigint::BigInt> {
    match value {
        Value::Built(built) if built.class == AGAIN => match &built.value {
            Value::Int(number) => Some(number),
            _ => None,
        },
        _ => None,
    }
}

fn depth(value: &Value) -> usize {
    1 + value.children().into_iter().map(depth).max().unwrap_or(0)
}

/// What each call returned, and then what was observed of that.
fn results(outcomes: &mut [Outcome]) -> impl Iterator<Item = &mut Value> {
    outcomes.iter_mut().flat_map(|Outcome { end, observed, .. }| {
        let result = if let End::Returned(result) = end { Some(result) } else { None };
        result.into_iter().chain(observed)
    })
}

fn any_result(outcomes: &[Outcome], test: &mut impl FnMut(&Value) -> bool) -> bool {
    outcomes.iter().any(|Outcome { end, observed, .. }| {
        matches!(end, End::Returned(result) if result.any(test))
            || observed.as_ref().is_some_and(|it| it.any(test))
    })
}
