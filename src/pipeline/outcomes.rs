//! Runs inputs through the Python on all cores, and writes a module's vectors.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::store::{Capture, Entry, Writer};
use pyrity_corpora::{Api, Coverage, End, Found, Input, Vector};
use pyrity_hunt::Known;
use pyrity_oracle::{Captured, Oracle};
use rayon::prelude::*;

use super::Pipeline;
use crate::console::Step;

/// An entry's inputs are cut into so many pieces, so that a slow function spreads over workers.
/// It does not follow the number of cores, on which the corpus must not depend.
const PIECES: usize = 4;
const SMALLEST_PIECE: usize = 8;
const LARGEST_PIECE: usize = 8192;

/// What the Python gave for some entries of one module.
#[derive(Default)]
pub struct Outcomes {
    pub vectors: Vec<Vector>,
    pub coverage: BTreeMap<String, Coverage>,
    /// By entry.
    pub dropped: BTreeMap<String, u64>,
    pub opened: BTreeSet<String>,
}

impl Outcomes {
    pub fn capture(oracle: &Oracle, api: &Api, known: &Known, step: &Step) -> Result<Self> {
        let run = |(entry, inputs): (&String, &Vec<Found>)| {
            step.working_on(entry);
            let captured = capture_entry(oracle, api, inputs)?;
            let coverage = cover(oracle, api, &captured.vectors)?;
            step.inc(1);
            Ok((entry.clone(), captured, coverage))
        };
        let entries: Result<Vec<_>> = known.par_iter().map(run).collect();
        let mut all = Self::default();
        for (entry, captured, coverage) in entries? {
            all.vectors.extend(captured.vectors);
            all.opened.extend(captured.opened);
            all.dropped.extend((captured.dropped > 0).then_some((entry, captured.dropped)));
            for (function, coverage) in coverage {
                all.coverage.entry(function).or_default().merge(coverage);
            }
        }
        Ok(all)
    }
}

/// Captures inputs that share one entry, in their order.
pub fn capture_entry(oracle: &Oracle, api: &Api, inputs: &[Found]) -> Result<Captured> {
    let capture = |inputs| Ok(oracle.session()?.capture(api, inputs)?);
    let size = inputs.len().div_ceil(PIECES).clamp(SMALLEST_PIECE, LARGEST_PIECE);
    let pieces: Vec<Captured> = inputs.par_chunks(size).map(capture).collect::<Result<_>>()?;
    let is_unstable = |piece: &Captured| {
        let mut outcomes = piece.vectors.iter().flat_map(|vector| &vector.outcomes);
        outcomes.any(|outcome| outcome.end == End::Unstable)
    };
    // One unstable vector puts all of its function's in doubt, those of the other pieces too.
    if pieces.iter().any(is_unstable) && !pieces.iter().all(is_unstable) {
        return capture(inputs);
    }
    let mut all = Captured::default();
    for piece in pieces {
        all.vectors.extend(piece.vectors);
        all.opened.extend(piece.opened);
        all.dropped += piece.dropped;
    }
    Ok(all)
}

/// Whether every call of a vector came to an end.
pub fn ran_through(vector: &Vector) -> bool {
    !vector.outcomes.iter().any(|outcome| matches!(outcome.end, End::Failed(_)))
}

fn cover(oracle: &Oracle, api: &Api, vectors: &[Vector]) -> Result<BTreeMap<String, Coverage>> {
    let ended = vectors.iter().filter(|vector| ran_through(vector));
    let inputs: Vec<Input> = ended.map(|vector| vector.input.clone()).collect();
    if inputs.is_empty() {
        return Ok(BTreeMap::new());
    }
    Ok(oracle.session()?.coverage(api, &inputs)?)
}

impl Pipeline<'_> {
    /// Writes a module's files, with all that will show when they have gone stale.
    pub(super) fn write_module(
        &self,
        writer: &Writer,
        module: &str,
        outcomes: &Outcomes,
        import_error: Option<String>,
    ) -> Result<Entry> {
        let source = self.survey.manifest.api.modules.get(module);
        let paths = outcomes.opened.iter().chain(source.map(|own| &own.path));
        let hashed = |path: &String| Some((path.clone(), self.survey.hash_of(path)?));
        let capture = Capture {
            dropped: outcomes.dropped.clone(),
            import_error,
            opened: paths.filter_map(hashed).collect(),
            settings: self.settings_hash(module),
            inputs: self.inputs_hash(module)?,
        };
        Ok(writer.write_module(module, &outcomes.vectors, &outcomes.coverage, capture)?)
    }
}
