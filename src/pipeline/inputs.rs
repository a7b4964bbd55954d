//! The inputs of a module: those that were read, and those found earlier that still apply.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use pyrity_corpora::store::{Listing, Writer};
use pyrity_corpora::{Api, Call, Domain, Fields, Found, Origin, Signature, Type, Value};

use super::Pipeline;

/// How many inputs of one entry a search starts from. They are in the order of their hashes, so
/// the first are a fair sample.
pub(super) const SEEDS_PER_ENTRY: usize = 4096;

impl Pipeline<'_> {
    pub(super) fn inputs_of<'a>(&'a self, api: &'a Api, module: &str) -> Result<Listing<'a>> {
        let entries = api.entries().filter(|entry| entry.module == module);
        let entries: BTreeSet<&str> = entries.map(|entry| entry.name.as_str()).collect();
        let manifest = &self.survey.manifest.inputs;
        let read = entries.iter().filter_map(|entry| manifest.get(*entry)).flatten();
        let (read, own) = (read.cloned().collect(), entries.clone());
        let mut listing = self.store.listing(module, read, move |found| {
            let found = Found { input: api.with_final_reads(found.input), ..found };
            (own.contains(found.input.entry()) && self.still_applies(api, &found)).then_some(found)
        })?;
        for entry in entries {
            listing.entries.entry(entry.into()).or_default();
        }
        Ok(listing)
    }

    /// Whether an input fits the signatures and, if it was generated, the domain and the types.
    fn still_applies(&self, api: &Api, found: &Found) -> bool {
        let resolved = &self.survey.resolved;
        let fits = |call: &Call| {
            api.functions.get(&call.function).is_some_and(|signature| {
                let configured = &resolved.terms.of(&call.function).types;
                let has_its_type = |param: &pyrity_corpora::Param| {
                    // A hint may be wrong, so it alone does not take a witness out of the corpus.
                    let is_bound = found.origin == Origin::Explored
                        || (found.origin == Origin::Witness
                            && configured.contains_key(&param.name));
                    let value = call.args.get(&param.name).filter(|_| is_bound);
                    value.is_none_or(|value| {
                        Some(value) == param.default.as_ref()
                            || could_be(value, &param.argument_type())
                    })
                };
                fits(api, signature, &call.args) && signature.params.iter().all(has_its_type)
            })
        };
        found.origin == Origin::Config
            || (found.input.calls.iter().all(fits)
                && (!found.origin.is_generated()
                    || Domain::admits_input(&found.input, |name| resolved.domain_of(name))))
    }
}

/// Stores found inputs under the modules of their entries, and names the modules that gained by it.
pub fn store(writer: &Writer, api: &Api, inputs: Vec<Found>) -> Result<Vec<String>> {
    let mut by_module: BTreeMap<&String, Vec<Found>> = BTreeMap::new();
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

fn fits(api: &Api, signature: &Signature, args: &Fields) -> bool {
    let params = &signature.params;
    let cannot_be_made = &mut |value: &Value| match value {
        Value::New(new) => api.constructor(&new.class).is_none_or(|own| !fits(api, own, &new.args)),
        _ => false,
    };
    args.iter().all(|(name, _)| params.iter().any(|param| param.name == *name))
        && params.iter().all(|param| param.is_optional() || args.get(&param.name).is_some())
        && !args.values().any(|value| value.any(cannot_be_made))
}

/// False only where a built-in value plainly has another type.
fn could_be(value: &Value, ty: &Type) -> bool {
    let all = |ty: &Type| value.children().into_iter().all(|item| could_be(item, ty));
    match (ty, value) {
        (Type::Any | Type::Class(_) | Type::Unsupported(_), _) => true,
        (Type::Union(options), _) => options.iter().any(|option| could_be(value, option)),
        (Type::Literal(values), _) => values.contains(value),
        (Type::Float, Value::Int(_)) => true,
        (
            Type::List(item) | Type::TupleOf(item) | Type::Set(item) | Type::Iter(item),
            Value::List(_) | Value::Tuple(_) | Value::Set(_) | Value::Iter(_),
        ) => all(item),
        (Type::Tuple(types), Value::Tuple(items) | Value::List(items)) => {
            types.len() == items.len()
                && items.iter().zip(types).all(|(item, ty)| could_be(item, ty))
        }
        (Type::Dict(keys, values), Value::Dict(pairs)) => {
            pairs.iter().all(|(key, value)| could_be(key, keys) && could_be(value, values))
        }
        _ => *ty == Type::of(value),
    }
}
