//! Decides what it means that calls changed a module's globals: a cache, or state to be compared.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Detail, End, Input, Kind, Prober, Signature, StateUse, Value};

use crate::{Error, Search};

/// How many of an entry's inputs are run again to see whether earlier calls change their results.
const REPEATED_INPUTS: usize = 48;
/// How many other functions are tried after one that may only fill a cache.
const MOST_READERS: usize = 8;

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
                let known = search
                    .api
                    .functions
                    .get(name)
                    .filter(|it| it.kind != Kind::Constant && it.module == module);
                if let Some(known) = known {
                    how(learned.entry(name.clone()).or_insert_with(|| known.clone()));
                }
            };
            if uses.readers.is_empty() {
                let hide = |writer: &mut Signature| writer.hidden_state.push(uses.global.clone());
                uses.writers.iter().for_each(|writer| change(writer, &hide));
            } else if !is_cache(search, prober, &uses, &entries)? {
                let is_here = |name: &&String| {
                    search.api.functions.get(*name).is_some_and(|it| it.module == module)
                };
                let (here, elsewhere): (Vec<_>, Vec<_>) =
                    uses.readers.iter().chain(&uses.writers).chain(entries).partition(is_here);
                let share = |user: &mut Signature| {
                    user.shared_state = Some(module.into());
                    let all: BTreeSet<_> = user
                        .state_users
                        .drain(..)
                        .chain(elsewhere.iter().copied().cloned())
                        .collect();
                    user.state_users = all.into_iter().collect();
                };
                for user in here {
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
    // What is remembered of one world must not show in the next.
    let uses_world = |entry: &&String| {
        search.api.functions.get(*entry).is_some_and(|entry| !entry.world.touches.is_empty())
    };
    if !uses.is_private || entries.iter().any(uses_world) {
        return Ok(false);
    }
    let inputs_of = |entry: &String| -> Vec<Input> {
        let known = search.known.get(entry).into_iter().flatten().take(REPEATED_INPUTS);
        known.map(|it| search.api.with_final_reads(it.input.clone())).collect()
    };
    for &entry in entries {
        let mut inputs = inputs_of(entry);
        let (first, again) =
            (ends(search, prober, &inputs, true)?, ends(search, prober, &inputs, false)?);
        inputs.reverse();
        let mut backwards = ends(search, prober, &inputs, true)?;
        backwards.reverse();
        let gives_nothing =
            first.iter().flatten().flatten().all(|end| *end == End::Returned(Value::None));
        if differ(&first, &again) || differ(&first, &backwards) || gives_nothing {
            return Ok(false);
        }

        // Nor may the result of another function depend on whether this one came before it.
        inputs.retain(|input| input.calls.len() == 1);
        for reader in uses.readers.iter().filter(|reader| *reader != entry).take(MOST_READERS) {
            let mut alone = inputs_of(reader);
            alone.retain(|input| input.calls.len() == 1);
            let alone: Vec<Input> =
                alone.iter().cycle().take(alone.len().max(inputs.len())).cloned().collect();
            let pairs = inputs.iter().cycle().zip(&alone);
            let paired: Vec<Input> = pairs
                .map(|(before, it)| it.with_calls([&before.calls[..], &it.calls].concat()))
                .collect();
            let mut after = ends(search, prober, &paired, true)?;
            after.iter_mut().for_each(|ends| {
                *ends = ends.take().filter(|it| it.len() == 2).map(|it| it[1..].to_vec())
            });
            if differ(&ends(search, prober, &alone, true)?, &after) {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// How each call of each input ends; nothing for an input that was dropped.
type Ends = Vec<Option<Vec<End>>>;

fn ends(
    search: Search,
    prober: &mut dyn Prober,
    inputs: &[Input],
    is_fresh: bool,
) -> Result<Ends, Error> {
    if is_fresh {
        prober.forget();
    }
    let outcomes =
        prober.probe(search.api, inputs, Detail::Features)?.into_iter().map(|probe| probe.outcomes);
    Ok(outcomes.map(|outcomes| Some(outcomes?.into_iter().map(|it| it.end).collect())).collect())
}

/// What is remembered may take fewer steps, so an input may be dropped in one run alone.
fn differ(first: &Ends, second: &Ends) -> bool {
    first.iter().zip(second).any(|(a, b)| a.is_some() && b.is_some() && a != b)
}
