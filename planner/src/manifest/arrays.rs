//! The edge values of an array's type.

use pyrity_corpora::{Array, ArrayType, Layout, Value};

use super::samples::{Sampler, interleaved};

/// More than a byte can count.
const LONG: usize = 300;

impl Sampler<'_, '_> {
    /// Where nothing tells the dimensions, vectors and matrices take turns.
    pub(super) fn arrays(self, ty: ArrayType, count: usize) -> Vec<Value> {
        let dtype = ty.usual_dtype();
        let mut items = self.values(&dtype.item(), count.max(3));
        let ends = dtype.range().into_iter().flat_map(<[i128; 2]>::from).map(Value::int);
        items.extend(ends.filter(|end| self.domain.admits(end)));
        let with = |shape: Vec<usize>, first: usize, step: usize| {
            let places = 0..shape.iter().product();
            let picked = places.map(|place| items.get((first + place * step) % items.len().max(1)));
            Array::new(dtype, shape, &Vec::from_iter(picked.flatten().cloned()))
        };
        let of_dimensions = |dimensions: usize| {
            // No two axes are alike, so that one cannot be mistaken for another.
            let plain = Vec::from_iter(
                (0..dimensions).map(|axis| 3_usize.saturating_sub(dimensions - 1 - axis).max(1)),
            );
            let ending = |length| {
                plain
                    .iter()
                    .copied()
                    .take(dimensions.max(1) - 1)
                    .chain((dimensions > 0).then_some(length))
                    .collect()
            };
            let ordinary = with(plain.clone(), 0, 1);
            let mut arrays = vec![
                ordinary.clone(),
                with(ending(0), 0, 1),
                with(vec![1; dimensions], 0, 1),
                with(plain.clone(), 0, 0),
                with(vec![2; dimensions.min(8)], 1, 1).filter(|_| dimensions <= 8),
                ordinary.clone().map(|array| array.laid_out(Layout::Columns)),
                ordinary.clone().map(|array| array.laid_out(Layout::Strided)),
                ordinary.map(|array| array.laid_out(Layout::Reversed)),
                // Their sum does not fit an int of twice the width.
                with(ending(LONG), items.len().saturating_sub(1), 0)
                    .filter(|_| dtype.size() == 1 && dtype.range().is_some()),
            ];
            arrays.extend((3..items.len()).step_by(2).map(|first| with(plain.clone(), first, 1)));
            arrays.push(with(ending(33), 0, 1));
            arrays.into_iter().flatten().map(Value::from).collect()
        };
        interleaved(
            ty.dimensions
                .map_or(vec![1, 2], |it| vec![it])
                .into_iter()
                .map(of_dimensions)
                .collect(),
        )
    }
}
