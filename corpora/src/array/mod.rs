//! numpy's arrays of numbers, and their types.

mod dtype;
mod stored;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use dtype::{Dtype, Family};

use crate::{Type, Value};

/// As in numpy before version 2.
const MOST_DIMENSIONS: usize = 32;
/// An array without elements costs nothing to store, however many empty rows it has.
const MOST_EMPTY_ROWS: usize = 1 << 20;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Array {
    dtype: Dtype,
    shape: Vec<usize>,
    layout: Layout,
    /// Row by row, whatever the layout. After a change, [`Array::refit`] makes them elements again.
    pub(crate) items: Vec<Value>,
}

/// How an argument lies in memory. No comparison looks at it, but code that takes the memory for a
/// slice of rows goes wrong on the others.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    #[default]
    Rows,
    Columns,
    /// With gaps between the elements.
    Strided,
    /// Backwards along its last axis.
    Reversed,
}

impl Layout {
    fn is_rows(&self) -> bool {
        *self == Self::Rows
    }
}

impl Array {
    /// Casts the items to the dtype. `None` if they are no numbers, or do not fill the shape.
    pub fn new(dtype: Dtype, shape: Vec<usize>, items: &[Value]) -> Option<Self> {
        let rows =
            shape.iter().try_fold(1_usize, |rows, &length| rows.checked_mul(length.max(1)))?;
        let fits = match shape.contains(&0) {
            true => items.is_empty() && rows <= MOST_EMPTY_ROWS,
            false => items.len() == rows,
        };
        let items = items.iter().map(|item| dtype.cast(item)).collect::<Option<_>>()?;
        (fits && shape.len() <= MOST_DIMENSIONS).then_some(Self {
            dtype,
            shape,
            layout: Layout::Rows,
            items,
        })
    }

    /// What `numpy.array` makes of a number, an array or nested sequences.
    pub fn of(value: &Value, dtype: Option<Dtype>) -> Option<Self> {
        let rows = match value {
            Value::Array(array) => {
                return Self::new(dtype.unwrap_or(array.dtype), array.shape.clone(), &array.items);
            }
            Value::List(rows) | Value::Tuple(rows) => rows,
            number => {
                let items = std::slice::from_ref(number);
                return Self::new(dtype.or(Dtype::of_items(items))?, Vec::new(), items);
            }
        };
        let rows: Vec<Self> = rows.iter().map(|row| Self::of(row, dtype)).collect::<Option<_>>()?;
        let inner = rows.first().map_or(&[][..], Self::shape);
        let shape =
            rows.iter().all(|row| row.shape == inner).then(|| [&[rows.len()], inner].concat());
        let widest = rows.iter().map(Self::dtype).max().unwrap_or(Dtype::Float64);
        let items = Vec::from_iter(rows.into_iter().flat_map(|row| row.items));
        Self::new(dtype.unwrap_or(widest), shape?, &items)
    }

    pub fn dtype(&self) -> Dtype {
        self.dtype
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn layout(&self) -> Layout {
        self.layout
    }

    pub fn items(&self) -> &[Value] {
        &self.items
    }

    /// In that layout, if its shape lets it differ from rows.
    #[must_use]
    pub fn laid_out(self, layout: Layout) -> Self {
        let long_axes = self.shape.iter().filter(|&&length| length > 1).count();
        let differs = !self.items.is_empty() && long_axes > usize::from(layout == Layout::Columns);
        Self { layout: if differs { layout } else { Layout::Rows }, ..self }
    }

    /// Casts each item to the dtype; what is no number becomes a zero.
    pub fn refit(&mut self) {
        let dtype = self.dtype;
        for item in &mut self.items {
            *item = dtype.cast(item).or_else(|| dtype.cast(&Value::int(0))).unwrap_or_default();
        }
    }

    /// The array of these indexes along one axis, as `numpy.take` gives it.
    pub fn take(&self, axis: usize, indexes: &[usize]) -> Option<Self> {
        let length = *self.shape.get(axis).filter(|&&it| indexes.iter().all(|&at| at < it))?;
        let run: usize = self.shape[axis + 1..].iter().product();
        let blocks = self.items.chunks((length * run).max(1));
        let items =
            blocks.flat_map(|block| indexes.iter().flat_map(|at| &block[at * run..][..run]));
        let mut shape = self.shape.clone();
        shape[axis] = indexes.len();
        let taken = Self { shape, items: items.cloned().collect(), ..*self };
        Some(taken.laid_out(self.layout))
    }

    /// With its axes in reverse order, laid out as `array.T` is.
    #[must_use]
    pub fn transposed(&self) -> Self {
        let shape = Vec::from_iter(self.shape.iter().rev().copied());
        let source = |mut place: usize| {
            self.shape.iter().fold(0, |source, &length| {
                let index = place % length;
                place /= length;
                source * length + index
            })
        };
        let items = (0..self.items.len()).map(|place| self.items[source(place)].clone()).collect();
        Self { shape, items, ..*self }.laid_out(match self.layout {
            Layout::Rows => Layout::Columns,
            Layout::Columns => Layout::Rows,
            Layout::Strided | Layout::Reversed => Layout::Strided,
        })
    }

    /// As `tolist` gives it.
    pub fn nested(&self) -> Value {
        nested(&self.shape, &self.items)
    }

    /// Whether nested lists tell its shape, which they do not where an empty axis has others after it.
    pub fn is_told_by_lists(&self) -> bool {
        !self.shape.iter().rev().skip(1).any(|&length| length == 0)
    }

    pub fn shape_as_tuple(&self) -> Value {
        Value::Tuple(self.shape.iter().copied().map(Value::int).collect())
    }
}

fn nested(shape: &[usize], items: &[Value]) -> Value {
    let Some((&length, inner)) = shape.split_first() else {
        return items.first().cloned().unwrap_or_default();
    };
    let run: usize = inner.iter().product();
    Value::List((0..length).map(|row| nested(inner, &items[row * run..][..run])).collect())
}

impl From<Array> for Value {
    fn from(array: Array) -> Self {
        Self::Array(Box::new(array))
    }
}

/// As Python that can be pasted.
impl Display for Array {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dtype = match self.dtype {
            dtype if Dtype::of_items(&self.items) == Some(dtype) => String::new(),
            Dtype::Bool => ", dtype=bool".into(),
            dtype => format!(", dtype=np.{dtype}"),
        };
        if !self.is_told_by_lists() {
            return write!(f, "np.zeros({}{dtype})", self.shape_as_tuple());
        }
        let rest = match self.layout {
            Layout::Rows => ")",
            Layout::Columns => ", order='F')",
            Layout::Strided => ").repeat(2, -1)[..., ::2]",
            Layout::Reversed => ")[..., ::-1].copy()[..., ::-1]",
        };
        write!(f, "np.array({}{dtype}{rest}", self.nested())
    }
}

/// What is known of the arrays that a parameter takes.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
pub struct ArrayType {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dtype: Option<Dtype>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dimensions: Option<usize>,
    /// The abstract class that a hint names. `dtype` is then its commonest member.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub family: Option<Family>,
}

/// By function and parameter, the dtypes that its arrays may have, where there are several.
pub type OpenDtypes = BTreeMap<String, BTreeMap<String, Vec<Dtype>>>;

/// The dtype of each generic parameter of a port's function, by the number of a cast. All calls of an input
/// run in one cast.
pub type Casts = BTreeMap<usize, BTreeMap<String, Dtype>>;

impl ArrayType {
    pub fn new(dtype: Dtype, dimensions: usize) -> Self {
        Self { dtype: Some(dtype), dimensions: Some(dimensions), family: None }
    }

    pub fn of(array: &Array) -> Self {
        Self::new(array.dtype, array.shape.len())
    }

    pub fn is_vague(self) -> bool {
        self.dtype.is_none() || self.dimensions.is_none()
    }

    pub fn names_a_dtype(self) -> bool {
        self.dtype.is_some() && self.family.is_none()
    }

    /// The dtype of the arrays that are made for it.
    pub fn usual_dtype(self) -> Dtype {
        self.dtype.unwrap_or(Dtype::Float64)
    }

    /// The type of one step along the first axis.
    pub fn row(self) -> Type {
        match self.dimensions {
            Some(dimensions @ 2..) => {
                Type::Array(Self { dimensions: Some(dimensions - 1), ..self })
            }
            _ => self.usual_dtype().item(),
        }
    }

    /// What both say, unless they disagree.
    pub fn and(self, other: Self) -> Option<Self> {
        let both = |a: Self, b: Self| Self {
            dtype: a.dtype.or(b.dtype),
            dimensions: a.dimensions.or(b.dimensions),
            family: a.family.or(b.family),
        };
        Some(both(self, other)).filter(|first| *first == both(other, self))
    }
}

/// As a hint.
impl Display for ArrayType {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dtype = self.dtype.map_or("Any".into(), |dtype| format!("np.{dtype}"));
        match self.dimensions {
            None if self.dtype.is_none() => f.write_str("np.ndarray"),
            None => write!(f, "NDArray[{dtype}]"),
            Some(count) => {
                let axes = if count == 0 { "()".into() } else { vec!["int"; count].join(", ") };
                write!(f, "np.ndarray[tuple[{axes}], np.dtype[{dtype}]]")
            }
        }
    }
}
