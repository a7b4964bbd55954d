//! Decides what it means that calls changed a module's globals: a cache, or state to be compared.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{End, Input, Kind, Prober, Signature, StateUse, Value};

use crate::{Error, Search};

/// How many of an entry's inputs are run again to see whether earlier calls change their results.
const REPEATED_INPUTS: usize = 48;

/// The signatures that change, given the globals that the calls of each entry changed.
pub fn learn<'a>(
    search: Search<'a>,
    changed: impl Iterator<Item = (&'a Signature, &'a Vec<String>)>,
) -> Result<Vec<Signature>, Error> {
    let mut by_module = BTreeMap::<&str, BTreeMap<String, BTreeSet<&String>>>::new();
    for (entry, globals) in changed {
        for global in globals {
            let changers = by_module.entry(&entry.module).or_default();
            changers.entry(global.clone()).or_default().insert(&entry.name);
        }
    }
    let mut learned = BTreeMap::<String, Signature>::new();
    for (module, changers) in by_module {
        let prober = &mut *search.legacy.prober()?;
        let globals: Vec<String> = changers.keys().cloned().collect();
        for mut uses in prober.state_uses(search.api, module, &globals)? {
            let entries: Vec<&String> =
                changers.get(&uses.global).into_iter().flatten().copied().collect();
            if uses.writers.is_empty() {
                uses.writers.extend(entries.iter().copied().cloned());
            }
            let mut change = |name: &String, how: &dyn Fn(&mut Signature)| {
                let known = search.api.functions.get(name).filter(|it| it.kind != Kind::Constant);
                if let Some(known) = known {
                    how(learned.entry(name.clone()).or_insert_with(|| known.clone()));
                }
            };
            if uses.readers.is_empty() {
                let hide = |writer: &mut Signature| writer.hidden_state.push(uses.global.clone());
                uses.writers.iter().for_each(|writer| change(writer, &hide));
            } else if !is_cache(search, prober, &uses, &entries)? {
                let share = |user: &mut Signature| user.shared_state = Some(module.into());
                for user in uses.readers.iter().chain(&uses.writers).chain(entries) {
                    change(user, &share);
                    // A method is reached through whatever makes its instance.
                    let class = search.api.functions.get(user).and_then(|it| it.class.as_deref());
                    let members = class.into_iter().flat_map(|class| search.api.members(class));
                    members
                        .filter(|it| it.makes_instance())
                        .for_each(|it| change(&it.name, &share));
                }
            }
        }
    }
    Ok(learned.into_values().collect())
}

/// Whether one definition keeps the global to itself, and no result depends on the calls before it.
fn is_cache(
    search: Search,
    prober: &mut dyn Prober,
    uses: &StateUse,
    entries: &[&String],
) -> Result<bool, Error> {
    if !uses.is_private {
        return Ok(false);
    }
    for &entry in entries {
        let known = search.known.get(entry).into_iter().flatten().take(REPEATED_INPUTS);
        let mut inputs: Vec<Input> =
            known.map(|it| search.api.with_final_reads(it.input.clone())).collect();
        let mut ends = |inputs: &[Input], is_fresh: bool| {
            if is_fresh {
                prober.forget();
            }
            let probes = prober.probe(search.api, inputs, false)?;
            let ends = |outcomes: Vec<_>| {
                outcomes.into_iter().map(|it: pyrity_corpora::Outcome| it.end).collect()
            };
            Ok::<Vec<Option<Vec<End>>>, Error>(
                probes.into_iter().map(|it| it.outcomes.map(ends)).collect(),
            )
        };
        let (first, again) = (ends(&inputs, true)?, ends(&inputs, false)?);
        inputs.reverse();
        let mut backwards = ends(&inputs, true)?;
        backwards.reverse();
        // What is remembered may take fewer steps, so an input may be dropped in one run alone.
        let differ = |other: &[Option<Vec<End>>]| {
            first.iter().zip(other).any(|(a, b)| a.is_some() && b.is_some() && a != b)
        };
        let gives_nothing =
            first.iter().flatten().flatten().all(|end| *end == End::Returned(Value::None));
        if differ(&again) || differ(&backwards) || gives_nothing {
            return Ok(false);
        }
    }
    Ok(true)
}
