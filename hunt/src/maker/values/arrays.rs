//! Arrays: shapes that fit one another, and elements at the ends of their dtype.

use pyrity_corpora::{Array, ArrayType, Call, Dtype, Layout, Signature, Value};

use crate::maker::{Maker, pick};

/// An array grows past this many elements only if it was given so.
const MOST_ELEMENTS: usize = 1200;

/// Among the siblings, only the shapes of the input's arrays are tuples.
fn as_shape(sibling: &Value) -> Option<Vec<usize>> {
    let Value::Tuple(lengths) = sibling else { return None };
    let length =
        |it: &Value| if let Value::Int(length) = it { length.try_into().ok() } else { None };
    lengths.iter().map(length).collect()
}

impl Maker<'_> {
    pub(super) fn array(&mut self, ty: ArrayType) -> Option<Array> {
        let dimensions =
            ty.dimensions.unwrap_or_else(|| pick(&mut self.rng, &[1, 1, 1, 1, 2, 2, 3]));
        let (dtype, shape) = (ty.usual_dtype(), self.shape(dimensions));
        // With an extreme element in nearly every array, most results would be NaN or infinite.
        let is_tame = self.rng.bool();
        let mut items: Vec<Value> =
            (0..shape.iter().product()).map(|_| self.element(dtype, is_tame)).collect();
        if self.one_in(8) {
            items.sort();
        }
        let array = Array::new(dtype, shape, &items)?.laid_out(self.layout());
        self.siblings.push(array.shape_as_tuple());
        Some(array)
    }

    /// A call whose arrays fit one another, but not those of earlier calls.
    pub fn unrelated_call(&mut self, signature: &Signature) -> Option<Call> {
        self.siblings.retain(|sibling| as_shape(sibling).is_none());
        self.call(signature)
    }

    /// Mostly that of another array of the input, or made of its lengths, as a product needs.
    fn shape(&mut self, dimensions: usize) -> Vec<usize> {
        let other = self.sibling(as_shape).filter(|_| !self.one_in(6));
        let other = other.unwrap_or_default();
        if other.len() == dimensions && (dimensions < 2 || !self.one_in(3)) {
            return other;
        }
        let mut room = MOST_ELEMENTS;
        let mut length = || {
            let lent = self.rng.choice(&other).copied().filter(|_| !self.one_in(4));
            let length = lent.unwrap_or_else(|| match self.rng.u8(..40) {
                0 | 1 => 0,
                2 => self.notable_length(),
                3..8 => self.rng.usize(6..if dimensions == 1 { 40 } else { 10 }),
                _ => self.rng.usize(1..6),
            });
            let length = length.min(room);
            room /= length.max(1);
            length
        };
        (0..dimensions).map(|_| length()).collect()
    }

    fn layout(&mut self) -> Layout {
        match self.rng.u8(..12) {
            0 | 1 => Layout::Columns,
            2 => Layout::Strided,
            3 => Layout::Reversed,
            _ => Layout::Rows,
        }
    }

    fn element(&mut self, dtype: Dtype, is_tame: bool) -> Value {
        let item = match (dtype, dtype.range()) {
            (Dtype::Float32 | Dtype::Float64, _) if is_tame && !self.narrow => {
                Value::float(f64::from(self.rng.i16(-200..400)) / 8.0)
            }
            (_, Some((least, _))) if is_tame && !self.narrow => {
                Value::int(self.rng.i128(least.max(-5)..30))
            }
            (_, Some((least, greatest))) if self.one_in(6) && self.rng.f32() <= self.boldness => {
                Value::int(pick(&mut self.rng, &[least, least + 1, greatest - 1, greatest]))
            }
            _ => self.value(&dtype.item()).unwrap_or_default(),
        };
        let cast = dtype.cast(&item).filter(|item| self.domain.admits_element(item));
        cast.unwrap_or_else(|| {
            Value::int(1.clamp(self.domain.int.min, self.domain.int.max.max(self.domain.int.min)))
        })
    }

    /// Changes elements, the length of an axis, the order along it, or the layout.
    pub(super) fn vary_array(&mut self, array: &mut Array) -> Option<()> {
        let (dtype, shape) = (array.dtype(), array.shape().to_vec());
        let axis = self.rng.usize(..shape.len().max(1));
        let mut indexes = Vec::from_iter(0..shape.get(axis).copied().unwrap_or(1));
        let at = self.rng.choice(0..indexes.len())?;
        match self.rng.u8(..20) {
            0..12 => {
                let mut items = array.items().to_vec();
                let (place, other) =
                    (self.rng.choice(0..items.len())?, self.rng.usize(..items.len()));
                match self.rng.u8(..8) {
                    0 | 1 => items[place] = items[other].clone(),
                    2 | 3 => items[place] = self.element(dtype, false),
                    4 if self.one_in(3) => items.fill(self.element(dtype, false)),
                    _ => self.vary_value(&mut items[place], &dtype.item()),
                }
                *array = Array::new(dtype, shape, &items)?.laid_out(array.layout());
                return Some(());
            }
            12 => {
                let layout = pick(
                    &mut self.rng,
                    &[Layout::Rows, Layout::Columns, Layout::Strided, Layout::Reversed],
                );
                *array = array.clone().laid_out(layout);
                return Some(());
            }
            13 if shape.len() > 1 => {
                *array = array.transposed();
                return Some(());
            }
            13 | 14 => self.rng.shuffle(&mut indexes),
            15 => indexes.truncate(at),
            16 | 17 => drop(indexes.remove(at)),
            _ if array.items().len() < MOST_ELEMENTS => indexes.insert(at, at),
            _ => indexes.reverse(),
        }
        *array = array.take(axis, &indexes)?;
        Some(())
    }
}
