//! numpy's arrays, and nested lists, as ndarray has them.

use std::any::type_name;

use crate::their_ndarray::{
    ArcArray, Array, ArrayBase, ArrayView, ArrayViewMut, Axis, CowArray, Data, Dimension, IxDyn,
    Slice,
};

use crate::decode::{of_whole, Decode};
use crate::encode::{encoded, Encode};
use crate::rt::{self, layout, Call, Encoder, Refusal, Value};

/// The lengths of nested lists, along their first items.
fn shape_of(value: &Value, dimensions: Option<usize>) -> Vec<usize> {
    let rows = std::iter::successors(value.items(), |rows| rows.first()?.items());
    let mut shape: Vec<usize> = rows.map(<[Value]>::len).collect();
    match dimensions {
        Some(count) if shape.len() > count || shape.contains(&0) => shape.resize(count, 0),
        _ => {}
    }
    shape
}

/// Gathers the elements row by row. `None` if the lists are ragged.
fn flatten<'v>(value: &'v Value, shape: &[usize], into: &mut Vec<&'v Value>) -> Option<()> {
    let Some((&length, inner)) = shape.split_first() else {
        into.push(value);
        return Some(());
    };
    let rows = value.items().filter(|rows| rows.len() == length)?;
    rows.iter().try_for_each(|row| flatten(row, inner, into))
}

fn in_layout<A: Decode, D: Dimension>(
    value: &Value,
    call: &Call,
    layout: u8,
) -> Result<Array<A, D>, Refusal> {
    let unfit = || Refusal::kind::<Array<A, D>>(value);
    let (shape, nested) = match value {
        Value::Array(array) => (array.shape.clone(), &array.nested),
        _ => (shape_of(value, D::NDIM), value),
    };
    let mut items = Vec::new();
    flatten(nested, &shape, &mut items).ok_or_else(unfit)?;
    let mut places = Array::from_shape_vec(IxDyn(&shape), items).map_err(|_| unfit())?;
    let last = Axis(shape.len().saturating_sub(1));
    match layout {
        layout::COLUMNS => places = places.reversed_axes(),
        layout::REVERSED => places.invert_axis(last),
        layout::STRIDED => {
            let twice: Vec<usize> = (0..2 * places.len_of(last)).map(|at| at / 2).collect();
            places = places.select(last, &twice);
        }
        _ => {}
    }
    let elements: Result<Vec<A>, _> = places.iter().map(|item| A::decode(item, call)).collect();
    let elements = elements.map_err(|refusal| of_whole::<Array<A, D>>(value, refusal))?;
    let mut array = Array::from_shape_vec(places.raw_dim(), elements).map_err(|_| unfit())?;
    match layout {
        layout::COLUMNS => array = array.reversed_axes(),
        layout::REVERSED => array.invert_axis(last),
        layout::STRIDED => array.slice_axis_inplace(last, Slice::new(0, None, 2)),
        _ => {}
    }
    array.into_dimensionality().map_err(|_| unfit())
}

/// With its memory as the Python has it.
pub fn viewed<A: Decode, D: Dimension>(
    value: &Value,
    call: &Call,
) -> Result<Box<Array<A, D>>, Refusal> {
    let layout = if let Value::Array(array) = value { array.layout } else { layout::ROWS };
    in_layout(value, call, layout).map(Box::new)
}

/// As `to_owned` makes it of a view: it keeps the order of the memory, but no gaps.
fn owned<A: Decode, D: Dimension>(value: &Value, call: &Call) -> Result<Array<A, D>, Refusal> {
    match value {
        Value::Array(array) if array.layout != layout::STRIDED => in_layout(value, call, array.layout),
        _ => in_layout(value, call, layout::ROWS),
    }
}

decodes! { |value, call|
    [A: Decode, D: Dimension + 'static] Array<A, D> => owned(value, call)?;
    [A: Decode, D: Dimension + 'static] ArcArray<A, D> => Array::<A, D>::decode(value, call)?.into();
    [A: Decode, D: Dimension + 'static] ArrayView<'static, A, D> => Box::leak(viewed::<A, D>(value, call)?).view();
    [A: Decode, D: Dimension + 'static] CowArray<'static, A, D> => ArrayView::<A, D>::decode(value, call)?.into();
    [A: Decode + Encode, D: Dimension + 'static] ArrayViewMut<'static, A, D> => call.lend(|| viewed::<A, D>(value, call), encoded)?.view_mut();
}

impl<A: Encode, S: Data<Elem = A>, D: Dimension> Encode for ArrayBase<S, D> {
    fn encode(&self, encoder: &mut Encoder) -> Value {
        encoder.nested(&mut |encoder| {
            let (shape, mut items) = (self.shape(), self.iter().map(|item| item.encode(encoder)));
            Value::Array(Box::new(rt::Array {
                dtype: type_name::<A>().into(),
                shape: shape.into(),
                layout: layout::ROWS,
                nested: rt::Array::nest(shape, &mut items),
            }))
        })
    }
}
