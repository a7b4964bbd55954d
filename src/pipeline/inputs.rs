//! The inputs of a module: those that were read, and those found earlier that still apply.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, ensure};
use camino::Utf8Path;
use pyrity_corpora::store::{Listing, Store, Writer};
use pyrity_corpora::{
    Api, Call, Domain, Fields, Origin, Signature, SourcedInput, Value, stand_ins,
};

use pyrity_oracle::Redaction;

use super::Source;
use crate::error::ErrorKind;

/// How many inputs of one entry a search starts from. They are in the order of their hashes, so
/// the first are a fair sample.
pub(super) const SEEDS_PER_ENTRY: usize = 4096;

pub(super) fn inputs_of<'a>(source: &'a Source, api: &'a Api, module: &str) -> Result<Listing<'a>> {
    sample_of(source, api, module, usize::MAX, |_| true)
}

/// For each entry, the `first` so many inputs whose origin is wanted.
pub(super) fn sample_of<'a>(
    source: &'a Source,
    api: &'a Api,
    module: &str,
    first: usize,
    is_wanted: fn(Origin) -> bool,
) -> Result<Listing<'a>> {
    let entries = api.entries().filter(|entry| entry.module == module);
    let entries: BTreeSet<&str> = entries.map(|entry| entry.name.as_str()).collect();
    let manifest = &source.analysis.manifest.inputs;
    let read = entries.iter().filter_map(|entry| manifest.get(*entry)).flatten();
    let (read, names) = (read.cloned().collect(), entries.clone());
    let mut listing = source.store.sample(module, read, first, move |found| {
        let found = Some(found).filter(|it| is_wanted(it.origin))?;
        let found = SourcedInput { input: api.with_final_reads(found.input), ..found };
        (names.contains(found.input.entry()) && still_applies(source, api, &found)).then_some(found)
    })?;
    for entry in entries {
        listing.entries.entry(entry.into()).or_default();
    }
    Ok(listing)
}

/// Stores what the tests gave, and names the modules whose inputs that changed. An input that only
/// says that a test's call cannot be repeated goes once no test makes that call.
pub(super) fn store_recorded(
    source: &Source,
    writer: &Writer,
    api: &Api,
    recorded: Vec<SourcedInput>,
) -> Result<Vec<String>> {
    let current: BTreeSet<_> = recorded
        .iter()
        .filter(|found| found.is_flawed())
        .map(|found| (found.origin, &found.input))
        .collect();
    let mut changed = Vec::new();
    for module in &source.analysis.modules {
        let is_kept = |found: &SourcedInput| {
            !found.is_flawed() || current.contains(&(found.origin, &found.input))
        };
        if writer.may_have_flawed(module)? && writer.retain_found(module, is_kept)? {
            changed.push(module.clone());
        }
    }
    changed.extend(store(writer, api, recorded)?);
    Ok(changed)
}

/// Removes the recorded inputs that hold what `redact` names, from before it did.
pub(super) fn purge_redacted(source: &Source, writer: &Writer, api: &Api) -> Result<()> {
    let redaction = Redaction(source.analysis.resolved.redact.clone());
    let is_secret = |found: &SourcedInput| {
        matches!(found.origin, Origin::Recorded | Origin::Unrepeatable)
            && redaction.touches(api, &found.input)
    };
    for module in source.analysis.modules.iter().filter(|_| !redaction.0.is_empty()) {
        writer.retain_found(module, |found| !is_secret(found))?;
    }
    Ok(())
}

/// Whether an input fits the signatures and, if it was generated, the domain and the types.
fn still_applies(source: &Source, api: &Api, found: &SourcedInput) -> bool {
    let resolved = &source.analysis.resolved;
    let fits = |call: &Call| {
        api.functions.get(&call.function).is_some_and(|signature| {
            let configured = &resolved.terms.of(&call.function).types;
            let has_its_type = |param: &pyrity_corpora::Param| {
                // A hint may be wrong, so it alone does not take a witness out of the corpus.
                let is_bound = found.origin == Origin::Explored
                    || (found.origin == Origin::Witness && configured.contains_key(&param.name));
                let value = call.args.get(&param.name).filter(|_| is_bound);
                value.is_none_or(|value| {
                    Some(value) == param.default.as_ref()
                        || api.has_type(value, &param.argument_type())
                        || matches!(value, Value::Built(it) if it.class == stand_ins::SAME)
                        || (!value.dtypes().is_empty()
                            && source.analysis.leaves_dtype_open(&call.function, &param.name))
                })
            };
            names_fit(api, signature, &call.args) && signature.params.iter().all(has_its_type)
        })
    };
    found.origin == Origin::Config
        || (found.input.calls.iter().all(fits)
            && (!found.origin.is_generated()
                || (is_in_domain(source, found) && api.may_generate(&found.input))))
}

/// A hunt also takes ints beyond `i64` where the port does, unless the config bounds them.
fn is_in_domain(source: &Source, found: &SourcedInput) -> bool {
    fn narrow(value: &mut Value) {
        match value {
            Value::Int(_) => *value = Value::int(0),
            _ => value.children_mut().into_iter().for_each(narrow),
        }
    }
    let domain_of = |name: &str| source.analysis.resolved.domain_of(name);
    Domain::admits_input(&found.input, domain_of) || {
        let mut input = found.input.clone();
        let unbounded = input
            .calls
            .iter_mut()
            .filter(|call| domain_of(&call.function).int == Default::default());
        unbounded.flat_map(|call| &mut call.args.0).for_each(|(_, value)| narrow(value));
        Domain::admits_input(&input, domain_of)
    }
}

/// Stores found inputs under the modules of their entries, and names the modules that gained by it.
pub fn store(writer: &Writer, api: &Api, inputs: Vec<SourcedInput>) -> Result<Vec<String>> {
    let mut by_module: BTreeMap<&String, Vec<SourcedInput>> = BTreeMap::new();
    for found in inputs {
        if let Some(entry) = api.functions.get(found.input.entry()) {
            by_module.entry(&entry.module).or_default().push(found);
        }
    }
    let mut changed = Vec::new();
    for (module, inputs) in by_module {
        if writer.add_found(module, inputs)? {
            changed.push(module.clone());
        }
    }
    Ok(changed)
}

/// Stores the generated inputs of another copy of the corpus, and names the modules that gained by it.
pub(super) fn gather(source: &Source, writer: &Writer, folder: &Utf8Path) -> Result<Vec<String>> {
    let (other, mut changed) = (Store::at(folder), Vec::new());
    ensure!(
        other.index()?.is_some(),
        ErrorKind::Corpus.error(format!("{folder} holds no corpus; name a copy of parity/"))
    );
    for module in &source.analysis.modules {
        let mut found = other.found(module)?;
        found.retain(|found| found.origin.is_generated());
        changed.extend(writer.add_found(module, found)?.then(|| module.clone()));
    }
    Ok(changed)
}

/// Whether the arguments name only parameters, and all that are required, in constructors too.
fn names_fit(api: &Api, signature: &Signature, args: &Fields) -> bool {
    let params = &signature.params;
    let cannot_be_made = &mut |value: &Value| match value {
        Value::New(new) if !stand_ins::is_stand_in(&new.class) => {
            api.constructor(&new.class).is_none_or(|maker| !names_fit(api, maker, &new.args))
        }
        _ => false,
    };
    args.iter().all(|(name, _)| params.iter().any(|param| param.name == *name))
        && params.iter().all(|param| param.is_optional() || args.get(&param.name).is_some())
        && !args.values().any(|value| value.any(cannot_be_made))
}
