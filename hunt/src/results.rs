//! Which functions without a return hint give objects with private state, so that those are followed up.

use std::collections::BTreeMap;

use pyrity_corpora::{Detail, Input, Prober, Signature, Type, Value};

use crate::dictionary::Dictionary;
use crate::maker::Maker;
use crate::{Error, Search};

/// How many of an entry's known inputs are tried, and as many new ones.
const SAMPLES: usize = 60;

/// Those functions, each with the types of the results that were seen as its hint.
pub fn learn(search: Search) -> Result<Vec<Signature>, Error> {
    let api = search.api;
    let is_followed = |class: &str| {
        api.classes.get(class).is_some_and(|it| it.private_state)
            && api.observers(class).next().is_some()
    };
    if !api.classes.keys().any(|class| is_followed(class)) {
        return Ok(Vec::new());
    }
    let mut entries = Vec::from_iter(search.known.keys().filter_map(|it| api.functions.get(it)));
    entries.retain(|entry| {
        let members = entry.class.iter().filter(|_| entry.makes_instance());
        let mut functions = members.flat_map(|class| api.members(class)).chain([*entry]);
        !entry.is_of_a_program() && functions.any(|function| function.returns.is_any())
    });
    let mut seen = BTreeMap::<String, Vec<Type>>::new();
    for (function, ty) in search.for_each(&entries, result_types)?.into_iter().flatten() {
        seen.entry(function).or_default().push(ty);
    }
    let learned = seen.into_iter().filter_map(|(name, types)| {
        let function = api.functions.get(&name).filter(|function| function.returns.is_any())?;
        let is_shown = |ty: &Type| matches!(ty, Type::Class(class) if is_followed(class));
        let returns = types.iter().any(is_shown).then(|| Type::union(types))?;
        Some(Signature { returns, ..function.clone() })
    });
    Ok(learned.collect())
}

fn result_types(
    search: Search,
    prober: &mut dyn Prober,
    entry: &Signature,
) -> Result<Vec<(String, Type)>, Error> {
    let mut maker = Maker::new(search.api, search.settings, Dictionary::default(), 0);
    maker.boldness = 0.0;
    maker.methods = search.api.followers(entry);
    let known = &search.known[&entry.name];
    let known = known.iter().step_by(known.len().div_ceil(SAMPLES).max(1));
    let new = (0..SAMPLES).filter_map(|_| maker.fresh(entry));
    let new = new.filter(|_| search.settings.domain(&entry.name).generate);
    let inputs = known.map(|found| found.input.clone()).chain(new);
    let inputs: Vec<Input> = inputs.map(|input| search.api.with_final_reads(input)).collect();
    let mut types = Vec::new();
    for (input, probe) in inputs.iter().zip(prober.probe(search.api, &inputs, Detail::Features)?) {
        for (call, outcome) in input.calls.iter().zip(probe.outcomes.unwrap_or_default()) {
            let known = outcome.value().filter(|value| !matches!(value, Value::Opaque(_)));
            types.extend(known.map(|value| (call.function.clone(), Type::of(value))));
        }
    }
    Ok(types)
}
