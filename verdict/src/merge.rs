//! One report from the reports of all shards.

use jiff::civil::Date;

use crate::{Extras, Part, Provenance, Report, Shard, conclude};

/// `report` is an index into the reports that were given.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum MergeError {
    #[error("there is no report to merge")]
    Empty,
    #[error("it is not a shard's report; merge those that `pyrity verify --shard I/N` wrote")]
    NotAShard { report: usize },
    #[error(
        "it is from another run than the first report: its {what} differs; run every shard on the same commit with the same pyrity"
    )]
    Foreign { report: usize, what: &'static str },
    #[error("it is not as pyrity wrote it; run its shard again")]
    Edited { report: usize },
    #[error("shard {shard} is given twice; give each once")]
    Doubled { report: usize, shard: Shard },
    #[error("shard {shard} is missing; give the report of every shard")]
    Missing { shard: Shard },
}

impl MergeError {
    /// The report at fault, if one is.
    pub fn report(&self) -> Option<usize> {
        match self {
            Self::NotAShard { report }
            | Self::Foreign { report, .. }
            | Self::Edited { report }
            | Self::Doubled { report, .. } => Some(*report),
            Self::Empty | Self::Missing { .. } => None,
        }
    }
}

/// The verdict that one run would have given on the day `today`.
pub fn merge(reports: Vec<Report>, today: Date) -> Result<Report, MergeError> {
    let mut shards = std::collections::BTreeMap::new();
    for (index, report) in reports.iter().enumerate() {
        let shard = check(index, report, &reports[0])?;
        if shards.insert(shard.index, index).is_some() {
            return Err(MergeError::Doubled { report: index, shard });
        }
    }
    let first = reports.first().ok_or(MergeError::Empty)?;
    let Part { shard, module, only } = first.part.clone().unwrap_or_default();
    let of = shard.map_or(0, |shard| shard.of);
    if let Some(index) = (1..=of).find(|index| !shards.contains_key(index)) {
        return Err(MergeError::Missing { shard: Shard { index, of } });
    }
    let provenance =
        Provenance {
            sandbox: each(&reports, |provenance| &provenance.sandbox),
            build: each(&reports, |provenance| &provenance.build),
            rustc: first.provenance.rustc.as_ref().map(|_| {
                each(&reports, |provenance| provenance.rustc.as_deref().unwrap_or("none"))
            }),
            date: today,
            command: format!("pyrity verify {}", module.as_deref().unwrap_or("")).trim_end().into(),
            ..first.provenance.clone()
        };
    let mut reports = reports;
    let mut evidence = shards.into_values().filter_map(|index| reports[index].evidence.take());
    let mut sum = evidence.next().ok_or(MergeError::Empty)?;
    evidence.for_each(|other| sum.merge(*other));
    Ok(conclude::report(*sum, Part { shard: None, module, only }, provenance))
}

fn check(index: usize, report: &Report, first: &Report) -> Result<Shard, MergeError> {
    let not_a_shard = || MergeError::NotAShard { report: index };
    let (part, evidence) =
        report.part.as_ref().zip(report.evidence.as_ref()).ok_or_else(not_a_shard)?;
    let shard =
        part.shard.filter(|shard| (1..=shard.of).contains(&shard.index)).ok_or_else(not_a_shard)?;
    let (sum, added, first_part) =
        (&report.provenance, &first.provenance, first.part.as_ref().unwrap_or(part));
    let agreements = [
        ("version of pyrity", sum.version == added.version),
        ("corpus", sum.corpus == added.corpus),
        ("source", sum.source == added.source),
        ("port", sum.port == added.port),
        ("config", sum.config == added.config && report.terms == first.terms),
        ("number of shards", Some(shard.of) == first_part.shard.map(|shard| shard.of)),
        ("module", (&part.module, &part.only) == (&first_part.module, &first_part.only)),
    ];
    if let Some((what, _)) = agreements.into_iter().find(|(_, agrees)| !agrees) {
        return Err(MergeError::Foreign { report: index, what });
    }
    let redrawn = conclude::report((**evidence).clone(), part.clone(), sum.clone());
    let as_written = (&redrawn.modules, &redrawn.terms, &redrawn.critical, &redrawn.extras)
        == (&report.modules, &report.terms, &report.critical, &report.extras);
    if !as_written || !report.inconsistencies().is_empty() {
        return Err(MergeError::Edited { report: index });
    }
    Ok(shard)
}

/// Shards may run on machines that differ.
fn each(reports: &[Report], field: impl Fn(&Provenance) -> &str) -> String {
    let values: std::collections::BTreeSet<_> =
        reports.iter().map(|report| field(&report.provenance)).collect();
    Vec::from_iter(values).join(", ")
}

/// Where shards disagree on a lane, the worse result stands.
pub(crate) fn extras(sum: &mut Extras, added: Extras) {
    for lane in added.lanes {
        match sum.lanes.iter_mut().find(|known| known.name == lane.name) {
            Some(known) if known.passed && !lane.passed => *known = lane,
            Some(_) => {}
            None => sum.lanes.push(lane),
        }
    }
    sum.mutants =
        sum.mutants.take().into_iter().chain(added.mutants).min_by_key(|mutants| mutants.caught);
    for drift in added.drift {
        match sum.drift.binary_search_by(|known| known.function.cmp(&drift.function)) {
            Ok(at) => sum.drift[at].vectors = sum.drift[at].vectors.saturating_add(drift.vectors),
            Err(at) => sum.drift.insert(at, drift),
        }
    }
    for speed in added.speeds {
        match sum.speeds.iter_mut().find(|known| known.function == speed.function) {
            Some(known) => {
                known.calls = known.calls.saturating_add(speed.calls);
                known.legacy_seconds += speed.legacy_seconds;
                known.port_seconds += speed.port_seconds;
            }
            None => sum.speeds.push(speed),
        }
    }
    let new: Vec<_> = added.notes.into_iter().filter(|note| !sum.notes.contains(note)).collect();
    sum.notes.extend(new);
}
