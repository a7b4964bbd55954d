//! Runs inputs through the Python on all cores, and writes a module's vectors.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::store::{Capture, Draft, Entry, Listing, Place, Run};
use pyrity_corpora::{Access, Api, Coverage, End, Found, Input, Vector};
use pyrity_oracle::{Captured, Oracle};
use rayon::prelude::*;

use super::{Pipeline, dependencies};
use crate::console::Step;

/// An entry's inputs are cut into so many pieces, so that a slow function spreads over workers.
/// It does not follow the number of cores, on which the corpus must not depend.
const PIECES: usize = 4;
const SMALLEST_PIECE: usize = 8;
const LARGEST_PIECE: usize = 8192;
/// Coverage is measured on so many inputs of an entry, which leaves it a lower bound. They are in
/// the order of their hashes, so the first are a fair sample.
const COVERED_INPUTS: usize = 2000;

/// What the Python gave for some entries of one module.
#[derive(Default)]
pub struct Outcomes {
    pub runs: Vec<Run>,
    pub coverage: BTreeMap<String, Coverage>,
    /// By entry.
    pub dropped: BTreeMap<String, u64>,
    pub smallest_dropped: BTreeMap<String, Input>,
    pub accessed: BTreeSet<Access>,
}

impl Outcomes {
    pub fn capture(
        oracle: &Oracle,
        api: &Api,
        listing: &Listing,
        draft: &Draft,
        step: &Step,
    ) -> Result<Self> {
        let run = |(entry, places): (&String, &Vec<Place>)| {
            step.working_on(entry);
            let uncovered = places.get(COVERED_INPUTS).map(|place| place.id);
            let keep = |captured: Captured| {
                let part = Self {
                    runs: Vec::from_iter(draft.set_aside(&captured.vectors)?),
                    dropped: BTreeMap::from_iter(
                        (captured.dropped > 0).then(|| (entry.clone(), captured.dropped)),
                    ),
                    smallest_dropped: BTreeMap::from_iter(
                        captured.smallest_dropped.map(|input| (entry.clone(), input)),
                    ),
                    accessed: captured.accessed,
                    coverage: BTreeMap::new(),
                };
                // Not `into_iter`, with which even an empty sample would keep the piece's memory.
                let vectors = captured.vectors.iter();
                let sample = vectors.take_while(|own| uncovered.is_none_or(|id| own.id < id));
                let sample = sample.filter(|own| ran_through(own)).map(|own| own.input.clone());
                Ok((part, sample.collect::<Vec<_>>()))
            };
            let pieces = in_pieces(oracle, api, places, |own| Ok(listing.load(own)?), keep)?;
            let (parts, sample): (Vec<Self>, Vec<Vec<Input>>) = pieces.into_iter().unzip();
            let coverage = cover(oracle, api, &Vec::from_iter(sample.into_iter().flatten()))?;
            step.inc(1);
            Ok(parts.into_iter().fold(Self { coverage, ..Self::default() }, Self::and))
        };
        let entries: Vec<Self> = listing.entries.par_iter().map(run).collect::<Result<_>>()?;
        Ok(entries.into_iter().fold(Self::default(), Self::and))
    }

    fn and(mut self, other: Self) -> Self {
        self.runs.extend(other.runs);
        self.accessed.extend(other.accessed);
        for (entry, input) in other.smallest_dropped {
            if self.smallest_dropped.get(&entry).is_none_or(|known| input.weight() < known.weight())
            {
                self.smallest_dropped.insert(entry, input);
            }
        }
        for (entry, dropped) in other.dropped {
            *self.dropped.entry(entry).or_default() += dropped;
        }
        for (function, coverage) in other.coverage {
            self.coverage.entry(function).or_default().merge(coverage);
        }
        self
    }
}

/// Captures the inputs of one entry, and holds on only to what `keep` makes of each piece.
fn in_pieces<S: Sync, T: Send>(
    oracle: &Oracle,
    api: &Api,
    sources: &[S],
    load: impl Fn(&[S]) -> Result<Vec<Found>> + Sync,
    keep: impl Fn(Captured) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let capture = |piece| {
        let captured = oracle.session()?.capture(api, &load(piece)?)?;
        let mut outcomes = captured.vectors.iter().flat_map(|vector| &vector.outcomes);
        Ok((outcomes.any(|outcome| outcome.end == End::Unstable), keep(captured)?))
    };
    let size = sources.len().div_ceil(PIECES).clamp(SMALLEST_PIECE, LARGEST_PIECE);
    let pieces = sources.par_chunks(size).with_max_len(1).map(capture);
    let (unstable, kept): (Vec<bool>, Vec<T>) = pieces.collect::<Result<_>>()?;
    // One unstable vector puts all of its function's in doubt, those of the other pieces too.
    if unstable.contains(&true) && unstable.contains(&false) {
        let doubted = |piece| keep(oracle.session()?.capture_doubted(api, &load(piece)?)?);
        return sources.par_chunks(LARGEST_PIECE).map(doubted).collect();
    }
    Ok(kept)
}

/// Captures inputs that share one entry, in their order.
pub fn vectors_of(oracle: &Oracle, api: &Api, inputs: &[Found]) -> Result<Vec<Vector>> {
    let pieces = in_pieces(oracle, api, inputs, |own| Ok(own.to_vec()), |own| Ok(own.vectors))?;
    Ok(pieces.into_iter().flatten().collect())
}

/// Whether every call of a vector came to an end.
pub fn ran_through(vector: &Vector) -> bool {
    !vector.outcomes.iter().any(|outcome| matches!(outcome.end, End::Failed(_)))
}

fn cover(oracle: &Oracle, api: &Api, inputs: &[Input]) -> Result<BTreeMap<String, Coverage>> {
    if inputs.is_empty() {
        return Ok(BTreeMap::new());
    }
    Ok(oracle.session()?.coverage(api, inputs)?)
}

impl Pipeline<'_> {
    /// Writes a module's files, with all that will show when they have gone stale. `earlier` is the
    /// capture that some of its vectors come from.
    pub(super) fn write_module(
        &self,
        draft: Draft,
        module: &str,
        outcomes: Outcomes,
        import_error: Option<String>,
        earlier: Option<&Capture>,
    ) -> Result<Entry> {
        let mut capture = Capture {
            dropped: outcomes.dropped,
            smallest_dropped: outcomes.smallest_dropped,
            import_error,
            when: self.conditions(module),
            ..Capture::new(self.settings_hash(module), self.inputs_hash(module)?)
        };
        dependencies::record(
            &mut capture,
            &self.project,
            self.oracle()?.trees(),
            &outcomes.accessed,
        )?;
        // A module that the import never came to is still one that its capture rests on.
        let path =
            self.survey.manifest.api.modules.get(module).map(|own| &own.path).filter(|path| {
                path.ends_with(".py") && !self.project.root().join(path).is_symlink()
            });
        capture.files.opened.extend(path.and_then(|path| {
            Some((
                path.clone(),
                *self
                    .survey
                    .hashes
                    .get(path)
                    .filter(|_| !capture.files.opened.contains_key(path))?,
            ))
        }));
        earlier.inspect(|earlier| dependencies::keep(&mut capture, earlier));
        Ok(draft.finish(outcomes.runs, &outcomes.coverage, capture)?)
    }
}
