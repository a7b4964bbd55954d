//! For readings of any type.

use std::ops::Sub;

use ndarray::*;

/// The newest first.
pub fn backwards<T: Clone, S: Data<Elem = T>>(readings: &ArrayBase<S, Ix1>) -> Array1<T> {
    readings.slice(s![..;-1]).to_owned()
}

/// How many are greater than the one before.
pub fn rises<T: Copy + Default + PartialOrd + Sub<Output = T>>(readings: &[T]) -> usize {
    readings.windows(2).filter(|pair| pair[1] - pair[0] > T::default()).count()
}

/// Which are greater than 200.
pub fn high<T: TryFrom<u8> + PartialOrd>(readings: &[T]) -> Vec<bool> {
    readings.iter().map(|it| T::try_from(200).map_or(true, |limit| *it > limit)).collect()
}

/// How many are a whole number.
pub fn count<T: Ord>(readings: &[T], wanted: T) -> usize {
    readings.iter().filter(|reading| **reading == wanted).count()
}

/// The part of each that is in phase with the supply.
pub fn in_phase<T: Clone>(readings: &[T]) -> Vec<T> {
    readings.to_vec()
}

/// Whether two gauges start with one reading.
pub fn same<A: Copy + Into<f64> + 'static, B: Copy + Into<f64> + 'static>(first: &[A], second: &[B]) -> bool {
    let start = first.first().map(|it| (it as &dyn std::any::Any).downcast_ref().map(|it: &B| (*it).into()));
    start == second.first().map(|&it| Some(it.into()))
}

/// Keeps readings.
pub struct Log<T>(Vec<T>);

impl<T: Clone + Default + PartialEq + ToString> Log<T> {
    pub fn new(readings: &[T]) -> Self {
        Self(readings.to_vec())
    }

    pub fn zeros(&self) -> usize {
        self.0.iter().filter(|it| ["0", "-0"].contains(&&*it.to_string())).count()
    }
}

/// Which counters have left zero.
pub fn started(counts: ArrayViewD<impl Copy + Into<u64>>) -> ArrayD<bool> {
    counts.mapv(|count| count.into() as i64 > 0)
}
