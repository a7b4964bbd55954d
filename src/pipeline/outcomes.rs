//! Runs inputs through the Python on all cores, and writes a module's vectors.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::store::{Capture, Draft, Entry, Listing, Place, SortedChunk};
use pyrity_corpora::{Access, Api, Coverage, End, Input, Vector};
use pyrity_oracle::{Captured, Oracle};
use rayon::prelude::*;

use super::{Source, dependencies, state};
use crate::console::Step;

/// Coverage is measured on so many inputs of an entry, which leaves it a lower bound. They are in
/// the order of their hashes, so the first are a fair sample.
const COVERED_INPUTS: usize = 2000;

/// What the Python gave for some entries of one module.
#[derive(Default)]
pub struct Outcomes {
    pub runs: Vec<SortedChunk>,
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
            step.working_on(entry.trim_end_matches(".__start__"));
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
                let sample = vectors.take_while(|vector| uncovered.is_none_or(|id| vector.id < id));
                let sample =
                    sample.filter(|vector| ran_through(vector)).map(|vector| vector.input.clone());
                Ok((part, sample.collect::<Vec<_>>()))
            };
            let pieces = oracle.capture_in_pieces(
                api,
                entry,
                places,
                |piece| anyhow::Ok(listing.load(piece)?),
                keep,
            )?;
            let (parts, sample): (Vec<Self>, Vec<Vec<Input>>) = pieces.into_iter().unzip();
            let coverage = oracle.coverage(api, &Vec::from_iter(sample.into_iter().flatten()))?;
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

/// Whether every call of a vector came to an end.
pub fn ran_through(vector: &Vector) -> bool {
    !vector.outcomes.iter().any(|outcome| matches!(outcome.end, End::Failed(_)))
}

/// Writes a module's files, with all that will show when they have gone stale. `earlier` is the
/// capture that some of its vectors come from.
pub(super) fn write_module(
    source: &Source,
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
        when: state::conditions(source, module),
        ..Capture::new(state::settings_hash(source, module), state::inputs_hash(source, module)?)
    };
    dependencies::record(
        &mut capture,
        &source.project,
        source.oracle()?.trees(),
        &outcomes.accessed,
    )?;
    // An import that fails early never opens the module's own file, and yet a change to it counts.
    let read = source.analysis.manifest.api.modules.get(module).map(|read| &read.path);
    if let Some((path, hash)) = read.and_then(|path| source.analysis.hashes.get_key_value(path))
        && path.ends_with(".py")
        && !source.project.root().join(path).is_symlink()
    {
        capture.files.opened.entry(path.clone()).or_insert(*hash);
    }
    earlier.inspect(|earlier| dependencies::keep(&mut capture, earlier));
    Ok(draft.finish(outcomes.runs, &outcomes.coverage, capture)?)
}
