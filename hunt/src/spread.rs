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
    let share = inputs.len().div_ceil(workers.len()).max(LEAST_SHARE);
    if inputs.len() <= share {
        return work(&mut workers[0], inputs);
    }
    thread::scope(|scope| {
        let work = &work;
        let start = |(worker, inputs)| scope.spawn(move || work(worker, inputs));
        let threads: Vec<_> = workers.iter_mut().zip(inputs.chunks(share)).map(start).collect();
        let parts = threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)));
        Ok(parts.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect())
    })
}
