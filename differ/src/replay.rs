//! Runs a port over a corpus: on every core, a batch at a time, each input in two processes.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use pyrity_corpora::store::{self, Batch, Index, Store};
use pyrity_corpora::{
    Answer, Api, Detail, Port, PortEnd, PortResult, Runner, Vector, follow_long_iterators, fresh,
};
use pyrity_verdict::{Judgement, Part, Rules, Tally, judge};

use crate::{Error, Event, Progress};

/// `add` counts a vector with the port's answers.
pub fn replay(
    port: &dyn Port,
    rules: &Rules,
    store: &Store,
    index: &Index,
    part: &Part,
    add: &(dyn Fn(&mut Tally, &Vector, Vec<Answer>) + Sync),
    progress: Progress,
) -> Result<Tally, Error> {
    let tallies = each_batch(port, store, index, part, |runner, vectors, tally: &mut Tally| {
        for (vector, answers) in vectors.iter().zip(twice(runner, rules, &index.api, vectors)?) {
            add(tally, vector, answers);
        }
        progress(Event::Replayed { vectors: vectors.len() as u64 });
        Ok(true)
    })?;
    Ok(tallies.into_iter().fold(Tally::default(), |mut all, one| {
        all.merge(one);
        all
    }))
}

/// Hands each batch to one of the threads, which has a runner and a state of its own, until `work`
/// answers false.
pub fn each_batch<S: Default + Send>(
    port: &dyn Port,
    store: &Store,
    index: &Index,
    part: &Part,
    work: impl Fn(&mut dyn Runner, &[Vector], &mut S) -> Result<bool, Error> + Sync,
) -> Result<Vec<S>, Error> {
    let modules = index.modules.iter().filter(|(module, _)| part.has_module(module));
    let batches = modules.flat_map(
        |(_, entry)| -> Box<dyn Iterator<Item = Result<Batch, store::Error>> + Send> {
            match store.batches(entry) {
                Ok(batches) => Box::new(batches),
                Err(error) => Box::new(std::iter::once(Err(error))),
            }
        },
    );
    let (batches, is_over) = (Mutex::new(batches), AtomicBool::new(false));
    let next = || {
        batches
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .next()
            .filter(|_| !is_over.load(Ordering::Relaxed))
    };
    let thread = || {
        let (mut state, mut runner) = (S::default(), None);
        while let Some(batch) = next() {
            let mut vectors = batch?.vectors()?;
            vectors.retain(|vector| part.has_vector(vector));
            if vectors.is_empty() {
                continue;
            }
            let mut started =
                runner.take().map_or_else(|| port.runner(), Ok).map_err(Error::Port)?;
            if !work(&mut *started, &vectors, &mut state)? {
                is_over.store(true, Ordering::Relaxed);
            }
            runner = Some(started);
        }
        Ok(state)
    };
    let states = rayon::broadcast(|_| {
        thread().inspect_err(|_: &Error| is_over.store(true, Ordering::Relaxed))
    });
    states.into_iter().collect()
}

/// Runs vectors in a fresh process.
pub fn once<'v>(
    runner: &mut dyn Runner,
    vectors: impl Iterator<Item = &'v Vector>,
) -> Result<Vec<PortResult>, Error> {
    let vectors: Vec<_> = vectors.collect();
    let mut run = || {
        runner.forget();
        let mut replies = runner.run(
            &vectors.iter().map(|vector| &vector.input).collect::<Vec<_>>(),
            Detail::Outcomes,
        )?;
        for (vector, reply) in vectors.iter().zip(&mut replies) {
            follow_long_iterators(runner, &vector.input, &vector.outcomes, reply)?;
            reply.answers.iter_mut().for_each(|answer| answer.effects.touches.clear());
            reply.fresh = fresh::adopt(&vector.outcomes, &mut reply.answers);
        }
        Ok(replies)
    };
    run().map_err(Error::Port)
}

/// The second run goes backwards, so that what one call leaves behind for the next shows too.
fn twice(
    runner: &mut dyn Runner,
    rules: &Rules,
    api: &Api,
    vectors: &[Vector],
) -> Result<Vec<Vec<Answer>>, Error> {
    let (mut all, mut fresh) = (vec![Vec::new(); vectors.len()], vec![Vec::new(); vectors.len()]);
    let compared = |place: &usize| {
        vectors[*place]
            .outcomes
            .first()
            .is_some_and(|first| first.end != pyrity_corpora::End::Outside)
    };
    let mut places: Vec<_> = (0..vectors.len()).filter(compared).collect();
    for (&place, reply) in
        places.iter().zip(once(runner, places.iter().map(|&place| &vectors[place]))?)
    {
        (all[place], fresh[place]) = (reply.answers, reply.fresh);
    }
    // A crash or a hang has been confirmed already.
    places.retain(|&place| {
        !all[place].iter().any(|answer| matches!(answer.end, PortEnd::Crash(_) | PortEnd::Timeout))
    });
    places.reverse();
    for (&place, mut second) in
        places.iter().zip(once(runner, places.iter().map(|&place| &vectors[place]))?)
    {
        // A port may read a variable or a file once and then remember it, so any call may be the one.
        for (first, second) in all[place].iter_mut().zip(&mut second.answers) {
            if first.effects.outside.is_empty() {
                first.effects.outside.clone_from(&second.effects.outside);
            }
            second.effects.outside.clone_from(&first.effects.outside);
        }
        if all[place] != second.answers {
            mark_unstable(rules, api, &vectors[place], &mut all[place], &second.answers);
        }
        if let Some(repeated) = fresh[place].iter().find(|value| second.fresh.contains(value)) {
            mark_repeated(&vectors[place], &mut all[place], repeated);
        }
    }
    Ok(all)
}

/// A value that the Python makes anew each time must not be the same on both runs of the port.
fn mark_repeated(vector: &Vector, answers: &mut [Answer], value: &str) {
    let first = vector.outcomes.iter().zip(answers).find(|(outcome, _)| !outcome.fresh.is_empty());
    first.into_iter().for_each(|(_, answer)| {
        answer
            .effects
            .world
            .0
            .push(("the same on every run".into(), pyrity_corpora::Value::str(value)))
    });
}

/// Answers that differ only in what is not compared, such as a float's last digits, are one answer.
fn mark_unstable(
    rules: &Rules,
    api: &Api,
    vector: &Vector,
    first: &mut Vec<Answer>,
    second: &[Answer],
) {
    let judged = |answers| {
        judge(rules, api, &vector.input, vector.origin.is_generated(), &vector.outcomes, answers)
    };
    let (of_first, of_second) = (judged(first), judged(second));
    let differs = |&place: &usize| match (
        first.get(place),
        second.get(place),
        of_first.get(place),
        of_second.get(place),
    ) {
        (a, b, ..) if a == b => false,
        (Some(a), Some(b), Some(Judgement::Diverged(_)), Some(Judgement::Diverged(_))) => {
            // A port that fails to match may well show fresh values of its own.
            a.end != b.end
                && vector.outcomes.iter().all(|outcome| outcome.fresh.is_empty())
                && [a, b].iter().all(|answer| matches!(answer.end, PortEnd::Returned(_)))
        }
        (_, _, a, b) => a.map(std::mem::discriminant) != b.map(std::mem::discriminant),
    };
    if let Some(place) = (0..first.len()).find(differs) {
        first.truncate(place);
        first.push(PortEnd::Unstable.into());
    }
}
