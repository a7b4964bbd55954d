//! For heights of any type.

use std::any::Any;

fn start<T: Copy + Into<i64>>(heights: &[T]) -> Option<i64> {
    heights.first().map(|&it| it.into())
}

/// The part of each that is in phase with the moon.
pub fn in_phase<T: Clone>(heights: &[T]) -> Vec<T> {
    heights.to_vec()
}

/// Whether three gauges start in this order.
pub fn rising<A, B, C>(low: &[A], middle: &[B], high: &[C]) -> bool
where
    A: Copy + Into<i64>,
    B: Copy + Into<i64>,
    C: Copy + Into<i64>,
{
    let [a, b, c] = [size_of::<A>(), size_of::<B>(), size_of::<C>()];
    start(low) < start(middle) && start(middle) < start(high) && (a == b || b == c || a == c)
}

/// Whether three gauges start alike.
pub fn level<A: Copy + Into<i64>, B: Copy + Into<i64>>(low: &[A], middle: &[A], high: &[B]) -> bool {
    start(low) == start(middle) && start(middle) == start(high)
}

/// Keeps its first height.
pub struct Gauge<T>(Option<T>);

impl<T: Copy + Into<i64> + 'static> Gauge<T> {
    pub fn new(heights: &[T]) -> Self {
        Self(heights.first().copied())
    }

    pub fn starts_like<U: Copy + Into<i64> + 'static>(&self, heights: &[U]) -> bool {
        (&self.0 as &dyn Any).is::<Option<U>>() && self.0.map(Into::into) == start(heights)
    }
}
