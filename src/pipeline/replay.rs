//! `verify --replay`: runs the Python again, for drift from the corpus and for the speed of each side.

use anyhow::Result;
use pyrity_corpora::store::Index;
use pyrity_corpora::{Api, Binding, Input, Port, SourcedInput, Vector};
use pyrity_differ::Built;
use pyrity_verdict::{Extras, Rules, Speed};
use rayon::prelude::*;

use super::changes::Drifts;
use super::outcomes::ran_through;
use super::{BuiltPort, Source, VerifyOptions, port};

const VECTORS_AT_ONCE: usize = 32_768;

pub(super) fn replay(
    source: &Source,
    index: &Index,
    port: &BuiltPort,
    rules: &Rules,
    options: &VerifyOptions,
    extras: &mut Extras,
) -> Result<()> {
    let (api, part) = (&index.api, &options.part);
    let timed = match port::port_settings(source)?.filter(|_| options.release && port.compiles()) {
        Some(mut settings) => {
            settings.release = true;
            Some(port::build(source, &settings, api)?)
        }
        None => port.built().cloned(),
    };
    let step = source.console.step("Replaying", None);
    for (module, entry) in index.modules.iter().filter(|(module, _)| part.has_module(module)) {
        if source.analysis.retired.contains(module) {
            extras.notes.push(format!("{module} is retired, so it was not run again."));
            continue;
        }
        step.working_on(module);
        let mut stored = source.store.vectors(entry)?;
        let mut drifts = Drifts::default();
        loop {
            let mut vectors: Vec<Vector> =
                stored.by_ref().take(VECTORS_AT_ONCE).collect::<Result<_, _>>()?;
            if vectors.is_empty() {
                break;
            }
            vectors.retain(|vector| part.has_vector(vector));
            let entries: Vec<_> =
                vectors.chunk_by(|a, b| a.input.entry() == b.input.entry()).collect();
            for (stored, now) in vectors.iter().zip(run_again(source, api, &entries)?) {
                drifts.add(rules, api, stored, &now.outcomes);
            }
            // One at a time, so that neither side competes for the cores.
            for vectors in entries {
                if let Some(built) = &timed
                    && let Some(speed) = speed(source, api, built, vectors, options)?
                {
                    add_speed(&mut extras.speeds, speed);
                }
            }
        }
        extras.drift.extend(drifts.into_vec());
    }
    Ok(())
}

fn run_again(source: &Source, api: &Api, entries: &[&[Vector]]) -> Result<Vec<Vector>> {
    let oracle = source.oracle()?;
    let again = |vectors: &&[Vector]| {
        // As if given by hand, so that none is dropped for its cost and each has an outcome.
        let origin = pyrity_corpora::Origin::Config;
        let inputs = vectors.iter().map(|item| SourcedInput { origin, input: item.input.clone() });
        Ok(oracle.vectors(api, &inputs.collect::<Vec<_>>())?)
    };
    let now: Vec<Vec<Vector>> = entries.par_iter().map(again).collect::<Result<_>>()?;
    Ok(now.into_iter().flatten().collect())
}

/// The time of both sides on those vectors of one entry on which both return.
fn speed(
    source: &Source,
    api: &Api,
    built: &Built,
    vectors: &[Vector],
    options: &VerifyOptions,
) -> Result<Option<Speed>> {
    let returned = |vector: &&Vector| {
        ran_through(vector) && vector.outcomes.iter().all(|item| item.end.is_success())
    };
    let inputs: Vec<&Input> = vectors.iter().filter(returned).map(|item| &item.input).collect();
    let Some(function) = inputs.first().map(|input| input.entry().to_owned()) else {
        return Ok(None);
    };
    if !matches!(built.binding(&function), Binding::Bound { .. }) {
        return Ok(None);
    }
    let replies = super::verify::run(built, &inputs)?;
    let answered = inputs.into_iter().zip(replies).filter(|(input, reply)| {
        use pyrity_corpora::PortEnd::{Absent, Exited, Replied, Returned};
        let returns = reply
            .answers
            .iter()
            .filter(|item| matches!(item.end, Returned(_) | Absent | Exited(0) | Replied(..400)));
        returns.count() == input.calls.len()
    });
    let inputs: Vec<Input> = answered.map(|(input, _)| input.clone()).collect();
    if inputs.is_empty() {
        return Ok(None);
    }
    let legacy = source.oracle()?.session()?.time(api, &inputs)?;
    let function =
        api.program_of(&function).map_or(function.clone(), |(program, _)| program.into());
    Ok(Some(Speed {
        function,
        calls: legacy.values().map(|timing| timing.calls).sum(),
        legacy_seconds: legacy.values().map(|timing| timing.time.as_secs_f64()).sum(),
        port_seconds: built.time(&inputs.iter().collect::<Vec<_>>())?.as_secs_f64(),
        release: options.release,
    }))
}

fn add_speed(speeds: &mut Vec<Speed>, more: Speed) {
    match speeds.last_mut().filter(|last| last.function == more.function) {
        Some(last) => {
            last.calls += more.calls;
            last.legacy_seconds += more.legacy_seconds;
            last.port_seconds += more.port_seconds;
        }
        None => speeds.push(more),
    }
}
