//! Spreads the capture of one entry over the cores.

use pyrity_corpora::{Api, End, SourcedInput, Vector};
use rayon::prelude::*;

use crate::{Captured, Error, Oracle};

/// An entry's inputs are cut into so many pieces, so that a slow function spreads over workers.
/// It does not follow the number of cores, on which the corpus must not depend.
const PIECES: usize = 4;
const SMALLEST_PIECE: usize = 8;
const LARGEST_PIECE: usize = 8192;

impl Oracle {
    /// Captures the inputs that `load` gives for `sources`, which share one entry. Only what `keep`
    /// makes of each piece stays in memory.
    pub fn capture_in_pieces<S: Sync, T: Send, E: From<Error> + Send>(
        &self,
        api: &Api,
        sources: &[S],
        load: impl Fn(&[S]) -> Result<Vec<SourcedInput>, E> + Sync,
        keep: impl Fn(Captured) -> Result<T, E> + Sync,
    ) -> Result<Vec<T>, E> {
        let capture = |piece| {
            let captured = self.session()?.capture(api, &load(piece)?)?;
            let mut outcomes = captured.vectors.iter().flat_map(|vector| &vector.outcomes);
            Ok((outcomes.any(|outcome| outcome.end == End::Unstable), keep(captured)?))
        };
        let size = sources.len().div_ceil(PIECES).clamp(SMALLEST_PIECE, LARGEST_PIECE);
        let pieces = sources.par_chunks(size).with_max_len(1).map(capture);
        let (unstable, kept): (Vec<bool>, Vec<T>) = pieces.collect::<Result<_, E>>()?;
        // One unstable vector puts all of its function's in doubt, those of the other pieces too.
        if unstable.contains(&true) && unstable.contains(&false) {
            let doubted = |piece| keep(self.session()?.capture_doubted(api, &load(piece)?)?);
            return sources.par_chunks(LARGEST_PIECE).map(doubted).collect();
        }
        Ok(kept)
    }

    /// Captures inputs that share one entry, in their order.
    pub fn vectors(&self, api: &Api, inputs: &[SourcedInput]) -> Result<Vec<Vector>, Error> {
        let load = |piece: &[SourcedInput]| Ok::<_, Error>(piece.to_vec());
        Ok(self.capture_in_pieces(api, inputs, load, |piece| Ok(piece.vectors))?.concat())
    }
}
