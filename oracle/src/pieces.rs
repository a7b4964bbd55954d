//! Spreads the capture of one entry over the cores.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Coverage, End, Input, Signature, SourcedInput, Vector};
use rayon::prelude::*;

use crate::batch::{Batch, Mode};
use crate::{Captured, Error, Oracle};

/// An entry's inputs are cut into so many pieces, so that a slow function spreads over workers.
/// It does not follow the number of cores, on which the corpus must not depend.
const PIECES: usize = 4;
/// Each piece costs several forks, which is as much as hundreds of plain calls, or a few in a world.
const SMALLEST_PIECE: usize = 128;
const SMALLEST_PIECE_IN_A_WORLD: usize = 8;
const LARGEST_PIECE: usize = 8192;

impl Oracle {
    /// Captures the inputs that `load` gives for `sources`, which share an entry. Only what `keep`
    /// makes of each piece stays in memory.
    pub fn capture_in_pieces<S: Sync, T: Send, E: From<Error> + Send>(
        &self,
        api: &Api,
        entry: &str,
        sources: &[S],
        load: impl Fn(&[S]) -> Result<Vec<SourcedInput>, E> + Sync,
        keep: impl Fn(Captured) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let capture = |piece| {
            let captured = self.session()?.capture(api, &load(piece)?)?;
            let mut outcomes = captured.vectors.iter().flat_map(|vector| &vector.outcomes);
            Ok((outcomes.any(|outcome| outcome.end == End::Unstable), keep(captured)?))
        };
        let is_plain = |it: &Signature| !it.is_of_a_program() && !it.world.is_used();
        let smallest = match api.functions.get(entry).is_some_and(is_plain) {
            true => SMALLEST_PIECE,
            false => SMALLEST_PIECE_IN_A_WORLD,
        };
        let size = sources.len().div_ceil(PIECES).clamp(smallest, LARGEST_PIECE);
        let pieces = sources.par_chunks(size).with_max_len(1).map(capture);
        let (unstable, kept): (Vec<bool>, Vec<T>) = pieces.collect::<Result<_, E>>()?;
        // One unstable vector puts all of its function's in doubt, those of the other pieces too.
        if unstable.contains(&true) && unstable.contains(&false) {
            let doubted = |piece| keep(self.session()?.capture_doubted(api, &load(piece)?)?);
            return sources.par_chunks(LARGEST_PIECE).map(doubted).collect();
        }
        Ok(kept)
    }

    /// The coverage of inputs that share one entry. A program's are run in pieces first, and then recalled.
    pub fn coverage(
        &self,
        api: &Api,
        inputs: &[Input],
    ) -> Result<BTreeMap<String, Coverage>, Error> {
        let Some(first) = inputs.first() else { return Ok(BTreeMap::new()) };
        if api.program_of(first.entry()).is_some() {
            let size = inputs.len().div_ceil(PIECES).max(SMALLEST_PIECE_IN_A_WORLD);
            inputs.par_chunks(size).with_max_len(1).try_for_each(|piece| {
                let batch = Batch::new(api, self.settings(), piece)?;
                self.session()?.run(&batch, &batch.all(), Mode::Coverage, 0, true).map(drop)
            })?;
        }
        self.session()?.coverage(api, inputs)
    }

    /// Captures inputs that share one entry, in their order.
    pub fn vectors(&self, api: &Api, inputs: &[SourcedInput]) -> Result<Vec<Vector>, Error> {
        let load = |piece: &[SourcedInput]| Ok::<_, Error>(piece.to_vec());
        let entry = inputs.first().map_or("", |first| first.input.entry());
        Ok(self.capture_in_pieces(api, entry, inputs, load, |piece| Ok(piece.vectors))?.concat())
    }
}
