//! Arrays: their shape, their dtype, and the precision of their elements.

use pyrity_corpora::{Array, Call, Value, short_name};

use super::{Compared, Comparison};
use crate::path::{Step, Trail};

/// The last step of the place at which two arrays differ by their dtype or their class.
pub(crate) const DTYPE: &str = "dtype";

/// What the Python computed a float in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Precision {
    Single,
    Double,
    /// A plain `float`, which may have come out of a float32 array.
    Unmarked,
}

/// The dtype of a value of numpy's, and its class if that is not `ndarray`. What is no [`Array`]
/// comes from the worker as a [`Value::Built`]: `numpy.float32`, or `numpy.MaskedArray[int64]`.
pub(super) fn numpy_type(value: &Value) -> Option<String> {
    match value {
        Value::Array(array) => Some(array.dtype().to_string()),
        Value::Built(built) if built.class.starts_with("numpy.") => {
            Some(match built.class.strip_prefix("numpy.ndarray[") {
                Some(dtype) => dtype.strip_suffix(']').unwrap_or(dtype).into(),
                None => short_name(&built.class).into(),
            })
        }
        _ => None,
    }
}

/// A single number is the Python number of its value, whatever holds it.
fn array_type(value: &Value) -> Option<String> {
    let is_number = match value {
        Value::Array(array) => array.shape().is_empty(),
        Value::Built(built) => !built.class.ends_with(']'),
        _ => false,
    };
    numpy_type(value).filter(|_| !is_number)
}

pub(crate) fn is_array(value: &Value) -> bool {
    array_type(value).is_some()
}

fn is_single(value: &Value) -> bool {
    let is_single = |dtype: &str| matches!(dtype, "float32" | "complex64");
    numpy_type(value).is_some_and(|name| name.split(['[', ']']).any(is_single))
}

/// Whether there are float32 numbers in any of the values.
pub(crate) fn has_singles<'v>(mut values: impl Iterator<Item = &'v Value>) -> bool {
    values.any(|value| value.any(&mut is_single))
}

pub(crate) fn arguments(calls: &[Call]) -> impl Iterator<Item = &Value> {
    calls.iter().flat_map(|call| call.args.values())
}

pub(crate) fn fits_a_single(number: f64) -> bool {
    f64::from(number as f32) == number
}

impl Comparison<'_> {
    /// Two values of which at least one is numpy's.
    pub(super) fn arrays(&mut self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        if let (Value::Array(python), Value::Array(rust)) = (content(legacy), content(port))
            && python.shape() != rust.shape()
        {
            let shapes = [python, rust].map(|array| array.shape_as_tuple());
            return self.differ(&at.then(Step::Name("shape")), Some(&shapes[0]), Some(&shapes[1]));
        }
        let outer = (self.precision, self.is_port_python);
        if numpy_type(legacy).is_some() {
            self.precision = if is_single(legacy) { Precision::Single } else { Precision::Double };
        }
        let typed = self.dtypes(at, legacy, port);
        // The dtype has settled the classes of the rows and of the elements.
        self.is_port_python &= !is_array(legacy) && !is_array(port);
        let compared = typed.and_then(|()| match (content(legacy), content(port)) {
            (Value::Array(python), Value::Array(rust)) if python.items() == rust.items() => Ok(()),
            (python, rust) => {
                let [ours, theirs] = [python, rust].map(|it| as_array(it).map(Array::nested));
                self.values(at, ours.as_ref().unwrap_or(python), theirs.as_ref().unwrap_or(rust))
            }
        });
        (self.precision, self.is_port_python) = outer;
        compared
    }

    /// A crate's callers are written for its own types. An extension keeps the Python's callers, for
    /// whom a list or another dtype changes what `*`, `/` and an assignment to an element do.
    fn dtypes(&self, at: &Trail<'_>, legacy: &Value, port: &Value) -> Compared {
        let is_items = |value: &Value| {
            is_array(value) || matches!(value, Value::List(_) | Value::Tuple(_) | Value::Bytes(_))
        };
        if !self.is_port_python || !is_items(legacy) || !is_items(port) {
            return Ok(());
        }
        let (at, [python, rust]) = (at.then(Step::Name(DTYPE)), [legacy, port].map(array_type));
        // numpy makes this of an empty list, whatever the list holds when it is not empty.
        let is_untyped = python.as_deref() == Some("float64")
            && as_array(legacy).is_some_and(|array| array.shape() == [0]);
        if python == rust || (is_untyped && as_array(port).is_some()) || self.is_ignored(&at) {
            return Ok(());
        }
        self.differ(&at, python.map(Value::Str).as_ref(), rust.map(Value::Str).as_ref())
    }

    /// Whether a float of the Python's has no more than the precision of a float32.
    pub(super) fn is_single(&self, legacy: f64) -> bool {
        match self.precision {
            Precision::Unmarked => fits_a_single(legacy) && has_singles(arguments(self.calls)),
            known => known == Precision::Single,
        }
    }
}

fn content(value: &Value) -> &Value {
    match value {
        Value::Built(built) => &built.value,
        other => other,
    }
}

fn as_array(value: &Value) -> Option<&Array> {
    if let Value::Array(array) = value { Some(array) } else { None }
}
