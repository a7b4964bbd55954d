//! Smaller and plainer arrays. Each step changes many elements, as there is no budget for a round each.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Array, Input, Layout, Value};

use super::shorter;
use crate::leaves::{arrays, replaced};

/// How many corners of a few elements, and how many stretches of an axis, are tried.
const MOST_WINDOWS: usize = 16;

/// The indexes of an axis that may stay: all but a stretch, or only a stretch.
fn kept(length: usize) -> Vec<Vec<usize>> {
    let all = Vec::from_iter(0..length);
    let widths =
        [1, 2, length.div_ceil(MOST_WINDOWS)].into_iter().filter(|&it| 0 < it && it < length);
    let stretches = widths.flat_map(|width| all.chunks(width).take(MOST_WINDOWS));
    stretches.map(<[usize]>::to_vec).chain(shorter(&all)).collect()
}

/// Shorter along some axes, in rows, or with plain numbers for some or all elements.
pub fn simpler(array: &Array) -> Vec<Array> {
    let mut arrays = vec![array.clone().laid_out(Layout::Rows)];
    for (axis, &length) in array.shape().iter().enumerate() {
        arrays.extend(kept(length).iter().filter_map(|indexes| array.take(axis, indexes)));
    }
    arrays.extend([1, 2, 3].into_iter().filter_map(|side| corner(array, side)));
    let refilled = plainer(array.items()).into_iter().filter_map(|items| {
        Some(Array::new(array.dtype(), array.shape().into(), &items)?.laid_out(array.layout()))
    });
    arrays.into_iter().chain(refilled).collect()
}

/// With no axis longer than `side`.
fn corner(array: &Array, side: usize) -> Option<Array> {
    array.shape().iter().enumerate().try_fold(array.clone(), |array, (axis, &length)| {
        array.take(axis, &Vec::from_iter(0..length.min(side)))
    })
}

/// All alike, counting up, in their order of size, or zero but for some.
fn plainer(items: &[Value]) -> Vec<Vec<Value>> {
    let each = |item: &dyn Fn(usize) -> Value| Vec::from_iter((0..items.len()).map(item));
    let sorted = BTreeSet::from_iter(items);
    let ranks = BTreeMap::from_iter(sorted.into_iter().zip(0_usize..));
    let mut variants = vec![
        each(&|_| Value::int(1)),
        each(&Value::int),
        each(&|at| Value::int(ranks[&items[at]])),
    ];
    variants.extend(kept(items.len()).into_iter().map(|kept| {
        each(&|at| if kept.binary_search(&at).is_ok() { items[at].clone() } else { Value::int(0) })
    }));
    variants
}

/// Axes of one length often have to stay so, in one array or in several, and are cut together.
pub fn cut_together(input: &Input) -> Vec<Input> {
    let lengths = Vec::from_iter(arrays(input).into_iter().flat_map(Array::shape).copied());
    let is_shared = |length: &&usize| lengths.iter().filter(|other| other == length).count() > 1;
    let shared = BTreeSet::from_iter(lengths.iter().filter(is_shared));
    let changed = |change: &dyn Fn(&Array) -> Option<Array>| {
        replaced(input, |_, part| match part {
            Value::Array(array) => change(array).map(Value::from),
            _ => None,
        })
    };
    let cut = |length: usize, kept: &[usize]| {
        changed(&|array| {
            let mut axes = (0..array.shape().len()).filter(|&axis| array.shape()[axis] == length);
            axes.try_fold(array.clone(), |array, axis| array.take(axis, kept))
        })
    };
    let of_length = |&length: &usize| kept(length).into_iter().map(move |kept| cut(length, &kept));
    let corners =
        (1..=3).filter(|_| !shared.is_empty()).map(|side| changed(&|it| corner(it, side)));
    shared.iter().copied().flat_map(of_length).chain(corners).collect()
}
