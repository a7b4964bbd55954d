//! Shares one search of a program among several cores. Each of its inputs has processes of its own, so
//! the results do not depend on how many there are.

use std::panic::resume_unwind;
use std::thread;

use pyrity_corpora::{Input, Kind, Signature};

use crate::{Error, Search};

/// A worker gets at least so many inputs, since it starts the application anew for each batch.
const LEAST_SHARE: usize = 4;

impl Search<'_> {
    /// How many workers the search of an entry has.
    pub(crate) fn width(&self, entry: &Signature) -> usize {
        if entry.kind == Kind::Start {
            rayon::current_num_threads().div_ceil(self.known.len().max(1))
        } else {
            1
        }
    }
}

/// What `work` gives for each input, in their order.
pub fn spread<W: Send, T: Send>(
    workers: &mut [W],
    inputs: &[Input],
    work: impl Fn(&mut W, &[Input]) -> Result<Vec<T>, Error> + Sync,
) -> Result<Vec<T>, Error> {
    let count = workers.len().min(inputs.len().div_ceil(LEAST_SHARE));
    if count <= 1 {
        return work(&mut workers[0], inputs);
    }
    // They are dealt in turns, since neighbours are alike in length.
    let share = |first: usize| Vec::from_iter(inputs.iter().skip(first).step_by(count).cloned());
    thread::scope(|scope| {
        let work = &work;
        let start = |(worker, inputs): (_, Vec<_>)| scope.spawn(move || work(worker, &inputs));
        let threads: Vec<_> = workers.iter_mut().zip((0..count).map(share)).map(start).collect();
        let parts = threads.into_iter().map(|thread| {
            thread.join().unwrap_or_else(|panic| resume_unwind(panic)).map(Vec::into_iter)
        });
        let mut parts = parts.collect::<Result<Vec<_>, _>>()?;
        Ok((0..inputs.len()).filter_map(|at| parts[at % count].next()).collect())
    })
}
