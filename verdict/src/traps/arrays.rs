//! The traps of code that works on arrays, whose rules are numpy's and not Python's.

use pyrity_corpora::{Array, PortEnd, Value};

use super::Trap;
use crate::compare::{DTYPE, arguments, is_array};
use crate::judge::Case;
use crate::{DifferenceKind, FirstDifference};

/// The arrays that the Python was given, and those that it made.
fn arrays<'a>(case: &Case<'a>) -> (Vec<&'a Array>, Vec<&'a Array>) {
    fn within(value: &Value) -> Vec<&Array> {
        match value {
            Value::Array(array) => vec![array],
            _ => value.children().into_iter().flat_map(within).collect(),
        }
    }
    let given = arguments(&case.input.calls[..=case.index]);
    let made = case.outcome.value().into_iter().chain(case.outcome.effects.after.values());
    (given.flat_map(within).collect(), made.flat_map(within).collect())
}

pub(super) fn recognise(
    case: &Case<'_>,
    kind: DifferenceKind,
    spot: Option<&FirstDifference>,
) -> Option<Trap> {
    if case.tries_another_dtype() {
        return Some(Trap::OtherDtype);
    }
    let (given, made) = arrays(case);
    let has_ints = |arrays: &[&Array]| arrays.iter().any(|it| it.dtype().range().is_some());
    let Some(spot) = spot else {
        let is_wrapped = kind == DifferenceKind::Overflow && (has_ints(&given) || has_ints(&made));
        return is_wrapped.then_some(Trap::ArrayWrapping);
    };
    let answered = case.answer.map(|answer| &answer.end);
    let has_array = !given.is_empty()
        || !made.is_empty()
        || case.outcome.value().is_some_and(|value| value.any(&mut is_array))
        || matches!(answered, Some(PortEnd::Returned(value)) if value.any(&mut is_array));
    let is_nan = |item: &Value| matches!(item, Value::Float(number) if number.0.is_nan());
    match (&spot.legacy, &spot.port) {
        _ if !has_array => None,
        _ if spot.path.rsplit('.').next() == Some(DTYPE) => Some(Trap::Dtype),
        // A dict is reordered as a whole, and has nothing to do with axes.
        (Some(legacy), _) if spot.reordered && legacy.pairs().is_none() => Some(Trap::Axes),
        (Some(legacy), Some(port @ Value::Float(_))) if is_nan(legacy) && !is_nan(port) => {
            let is_given = given.iter().any(|array| array.items().iter().any(is_nan))
                || case.call().args.values().any(is_nan);
            is_given.then_some(Trap::ArrayNan)
        }
        (Some(Value::Int(legacy)), Some(Value::Int(port))) => {
            let (legacy, port) = (i128::try_from(legacy).ok()?, i128::try_from(port).ok()?);
            let typed = if made.is_empty() { &given } else { &made };
            let mut ranges = typed.iter().filter_map(|array| array.dtype().range());
            let has_wrapped = |(least, greatest): (i128, i128)| {
                let went_on = port.rem_euclid(greatest - least + 1)
                    == legacy.rem_euclid(greatest - least + 1);
                // Zero is where an unsigned type stops, but too common a result to prove it.
                let stopped = port != 0 && [least, greatest].contains(&port);
                (least..=greatest).contains(&legacy) && (went_on || stopped)
            };
            ranges.any(has_wrapped).then_some(Trap::ArrayWrapping)
        }
        _ => None,
    }
}

/// The indexes with which a place ends: those of `result.grid[1][0]` are 1 and 0.
pub(super) fn indexes(path: &str) -> Vec<usize> {
    let steps = path.rsplit('[').map_while(|step| step.strip_suffix(']')?.parse().ok());
    let mut indexes = Vec::from_iter(steps);
    indexes.reverse();
    indexes
}

/// The element that an operation on whole arrays takes for the result's element at these indexes.
/// Among all of an array's elements, some two would show any trap by chance.
pub(super) fn operand<'a>(array: &'a Array, indexes: &[usize]) -> Option<&'a Value> {
    if let [only] = array.items() {
        return Some(only);
    }
    let own = &indexes[indexes.len().checked_sub(array.shape().len())?..];
    let place = own.iter().zip(array.shape()).try_fold(0, |place, (&index, &length)| {
        let index = if length == 1 { 0 } else { index };
        (index < length).then(|| place * length + index)
    });
    array.items().get(place?)
}
