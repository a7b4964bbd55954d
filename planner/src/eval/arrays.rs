//! numpy's ways to spell an array or one of its numbers.

use num_traits::ToPrimitive;
use pyrity_corpora::{Array, Dtype, Layout, Value, short_name};

use super::operators::{integer, real};
use super::{Arguments, Evaluated};

const MOST_ELEMENTS: usize = 100_000;

/// What follows `numpy.` in a name. The config has no imports, and writes `np.`.
pub fn numpy_name(dotted: &str) -> Option<&str> {
    dotted.strip_prefix("numpy.").or(dotted.strip_prefix("np."))
}

/// A dtype is no value of its own, so it reaches numpy as its name.
pub fn name_dtypes(arguments: &mut Arguments<Evaluated<'_>>) {
    let by_keyword = arguments.keywords.iter_mut().map(|(_, thing)| thing);
    for thing in arguments.positional.iter_mut().chain(by_keyword) {
        if let Evaluated::Named(named) = thing
            && Dtype::named(short_name(named.name())).is_some()
        {
            *thing = Evaluated::Value(Value::str(short_name(named.name())));
        }
    }
}

pub fn function(word: &str, given: &Arguments<Value>) -> Option<Value> {
    if given.keywords.iter().any(|(name, _)| !["dtype", "order", "num"].contains(&name.as_str())) {
        return None;
    }
    let mut words = Vec::from_iter(&given.positional);
    let by_position = words.pop_if(|last| matches!(last, Value::Str(_)));
    let dtype = match by_position.or(given.get(usize::MAX, "dtype")) {
        None | Some(Value::None) => None,
        Some(name) => Some(dtype_of(name)?),
    };
    let filled = |shape: &Value, item: &Value| {
        let shape = shape_of(shape)?;
        let items = vec![item.clone(); size(&shape)?];
        Array::new(dtype.or(Dtype::of_items(std::slice::from_ref(item)))?, shape, &items)
    };
    let array = match (word, &words[..]) {
        ("array" | "asarray" | "ascontiguousarray" | "asfortranarray", [items]) => {
            Array::of(items, dtype)
        }
        ("zeros", [shape]) => filled(shape, &Value::float(0.0)),
        ("ones", [shape]) => filled(shape, &Value::float(1.0)),
        ("full", [shape, item]) => filled(shape, item),
        ("eye" | "identity", [side]) => {
            let side = length(side)?;
            let places = 0..size(&[side, side])?;
            let items = Vec::from_iter(places.map(|place| Value::Bool(place % (side + 1) == 0)));
            Array::new(dtype.unwrap_or(Dtype::Float64), vec![side, side], &items)
        }
        ("arange", bounds) => Array::of(&arange(bounds)?, dtype),
        ("linspace", [start, stop] | [start, stop, _]) => {
            let count = given.get(2, "num").map_or(Some(50), length)?;
            Array::of(&linspace(real(start)?, real(stop)?, size(&[count])?), dtype)
        }
        (name, [number]) => return Dtype::named(name)?.cast(number),
        _ => None,
    };
    let by_columns =
        word == "asfortranarray" || given.get(usize::MAX, "order") == Some(&Value::str("F"));
    Some(array?.laid_out(if by_columns { Layout::Columns } else { Layout::Rows }).into())
}

pub fn method(array: &Array, name: &str, given: &Arguments<Value>) -> Option<Value> {
    let made = match (name, &given.positional[..]) {
        _ if !given.keywords.is_empty() => None,
        ("tolist", []) => return Some(array.nested()),
        ("copy", []) => Some(array.clone().laid_out(Layout::Rows)),
        ("transpose", []) => Some(array.transposed()),
        ("astype", [dtype]) => Array::new(dtype_of(dtype)?, array.shape().into(), array.items())
            .map(|cast| cast.laid_out(array.layout())),
        ("reshape", [Value::Tuple(lengths) | Value::List(lengths)]) => reshaped(array, lengths),
        ("reshape", lengths) => reshaped(array, lengths),
        ("repeat", [times, axis]) => {
            let (times, axis) = (length(times)?, place(axis, array.shape().len())?);
            size(&[times, array.items().len().max(array.shape()[axis])])?;
            let indexes = (0..array.shape()[axis] * times).map(|at| at / times);
            array.take(axis, &Vec::from_iter(indexes))
        }
        _ => None,
    };
    made.map(Value::from)
}

/// A slice of one axis, from its start, stop and step.
pub fn slice(array: &Array, axis: usize, bounds: &[Value]) -> Option<Value> {
    let [start, stop, step] = bounds else { return None };
    let all = Value::List((0..*array.shape().get(axis)?).map(Value::int).collect());
    let (way, stride) = match step {
        Value::None => (Value::None, 1),
        _ if *step == Value::int(-1) => (step.clone(), 1),
        _ => (Value::None, length(step).filter(|&stride| stride > 0)?),
    };
    let kept = super::sequences::slice(all, &[start.clone(), stop.clone(), way])?;
    let indexes: Vec<_> =
        kept.children().into_iter().step_by(stride).map(length).collect::<Option<_>>()?;
    let is_a_run_of_rows = axis == 0 && step.is_none() && array.layout() == Layout::Rows;
    let layout = match () {
        () if is_a_run_of_rows => Layout::Rows,
        () if *step == Value::int(-1) && axis + 1 == array.shape().len() => Layout::Reversed,
        () => Layout::Strided,
    };
    Some(array.take(axis, &indexes)?.laid_out(layout).into())
}

fn arange(bounds: &[&Value]) -> Option<Value> {
    let numbers: Vec<f64> = bounds.iter().map(|bound| real(bound)).collect::<Option<_>>()?;
    let (start, stop, step) = match numbers[..] {
        [stop] => (0.0, stop, 1.0),
        [start, stop] => (start, stop, 1.0),
        [start, stop, step] => (start, stop, step),
        _ => return None,
    };
    let count = size(&[((stop - start) / step).ceil().max(0.0).to_usize()?])?;
    let are_ints = bounds.iter().all(|bound| matches!(bound, Value::Int(_)));
    let items = Vec::from_iter((0..count).map(|at| Value::float(start + at as f64 * step)));
    let dtype = if are_ints { Dtype::Int64 } else { Dtype::Float64 };
    Array::new(dtype, vec![count], &items).map(Value::from)
}

fn linspace(start: f64, stop: f64, count: usize) -> Value {
    let step = (stop - start) / (count.max(2) - 1) as f64;
    let item = |at: usize| if at > 0 && at + 1 == count { stop } else { at as f64 * step + start };
    Value::List((0..count).map(item).map(Value::float).collect())
}

/// One length may be -1, for what the others leave.
fn reshaped(array: &Array, lengths: &[Value]) -> Option<Array> {
    let others = size(&Vec::from_iter(lengths.iter().filter_map(length)))?;
    let rest =
        |it: &Value| array.items().len().checked_div(others).filter(|_| *it == Value::int(-1));
    let shape = lengths.iter().map(|it| length(it).or_else(|| rest(it))).collect::<Option<_>>()?;
    Array::new(array.dtype(), shape, array.items())
}

fn dtype_of(name: &Value) -> Option<Dtype> {
    Dtype::named(str::from_utf8(name.as_bytes()).ok()?)
}

fn length(value: &Value) -> Option<usize> {
    integer(value)?.to_usize()
}

/// An index that may count from the end.
fn place(index: &Value, count: usize) -> Option<usize> {
    let index = integer(index)?.to_isize()?;
    let from_start = if index < 0 { count.checked_add_signed(index)? } else { index as usize };
    (from_start < count).then_some(from_start)
}

fn shape_of(value: &Value) -> Option<Vec<usize>> {
    match value {
        Value::Tuple(lengths) | Value::List(lengths) => lengths.iter().map(length).collect(),
        _ => Some(vec![length(value)?]),
    }
}

/// How many elements a shape has, unless they are too many.
fn size(shape: &[usize]) -> Option<usize> {
    let count = shape.iter().try_fold(1_usize, |count, &length| count.checked_mul(length));
    count.filter(|&count| count <= MOST_ELEMENTS)
}
