//! The manifest: the inputs that reading alone suggests, with no outcomes.

mod configured;
mod edges;
mod inferred;
mod samples;
mod sequences;

use std::collections::{BTreeMap, HashMap, HashSet};

use pyrity_corpora::{
    Api, Call, Domain, Fields, Found, Input, Origin, Signature, VectorId, short_name,
};
use rayon::prelude::*;

use crate::api::set_aside_unmentioned;
use crate::inspection::Sighting;
use crate::{Error, Inspection};

/// How many inputs from tests and doctests one function keeps.
const MAX_SIGHTINGS: usize = 1000;

/// What the config says about the inputs of one function.
#[derive(Debug, Clone, Default)]
pub struct FunctionInputs {
    /// Argument lists; for a member of a class, also whole sequences.
    pub inputs: Vec<String>,
    pub critical: Vec<String>,
    /// Hints, by parameter.
    pub types: BTreeMap<String, String>,
    pub fixed: Option<String>,
    pub domain: Domain,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Manifest {
    /// With the types that the config, tests and docstrings add, and with `fixed` filled in.
    pub api: Api,
    /// By entry. An entry without inputs is absent.
    pub inputs: BTreeMap<String, Vec<Found>>,
    /// The vectors that must match, by the function that names them.
    pub critical: BTreeMap<String, Vec<VectorId>>,
}

/// What generating inputs draws on.
struct Context<'a> {
    api: &'a Api,
    settings: &'a BTreeMap<String, FunctionInputs>,
    default: &'a Domain,
    /// By function, the arguments of calls that are not expected to raise, the most telling first.
    examples: HashMap<&'a str, Vec<&'a Fields>>,
    instances: samples::Instances,
}

impl<'a> Context<'a> {
    fn domain(&self, function: &str) -> &'a Domain {
        self.settings.get(function).map_or(self.default, |settings| &settings.domain)
    }

    fn examples(&self, function: &str) -> &[&'a Fields] {
        self.examples.get(function).map_or(&[], Vec::as_slice)
    }
}

/// `settings` is keyed by the exact names of functions; the others get the `default` domain.
pub fn manifest(
    inspection: &Inspection,
    settings: &BTreeMap<String, FunctionInputs>,
    default: &Domain,
) -> Result<Manifest, Error> {
    let leads = &inspection.leads;
    let mut api = joined(&inspection.api, &leads.spare);
    configured::apply(&mut api, settings)?;
    let sightings: Vec<_> =
        leads.sightings.iter().map(|sighting| without_fixed(&api, sighting.clone())).collect();
    let written = configured::read(&api, settings)?;
    let mut examples = examples(&sightings, &written);
    share_with_namesakes(&inspection.api, &api, &mut examples);
    inferred::fill_in_types(&mut api, &examples, &leads.documented, settings);

    let context = Context { api: &api, settings, default, examples, instances: Default::default() };
    let mut given: HashMap<String, Vec<Found>> = HashMap::new();
    let mut critical: BTreeMap<String, Vec<VectorId>> = BTreeMap::new();
    for entry in &written {
        let input = api.with_final_reads(configured::with_instance(&context, entry)?);
        if entry.is_critical {
            critical.entry(entry.function.to_owned()).or_default().push(input.id());
        }
        given
            .entry(input.entry().to_owned())
            .or_default()
            .push(Found { origin: Origin::Config, input });
    }
    for sighting in &sightings {
        let found =
            Found { origin: sighting.origin, input: api.with_final_reads(sighting.input.clone()) };
        given.entry(found.input.entry().to_owned()).or_default().push(found);
    }
    let entries: Vec<_> =
        api.entries().map(|entry| (entry, given.remove(&entry.name).unwrap_or_default())).collect();
    let inputs: BTreeMap<_, _> = entries
        .into_par_iter()
        .map(|(entry, given)| (entry.name.clone(), inputs_of(&context, entry, given)))
        .filter(|(_, inputs)| !inputs.is_empty())
        .collect();

    let values = inputs
        .values()
        .flatten()
        .filter(|found| found.origin != Origin::Edge)
        .flat_map(|found| found.input.values());
    set_aside_unmentioned(&mut api, inspection.api.classes.keys().map(String::as_str), values);
    Ok(Manifest { api, inputs, critical })
}

fn joined(api: &Api, spare: &Api) -> Api {
    let functions: Vec<_> = api.functions.iter().chain(&spare.functions).collect();
    let functions: Vec<_> = functions
        .into_par_iter()
        .map(|(name, function)| (name.clone(), function.clone()))
        .collect();
    Api {
        modules: api.modules.clone(),
        functions: functions.into_iter().collect(),
        classes: api.classes.clone().into_iter().chain(spare.classes.clone()).collect(),
    }
}

fn without_fixed(api: &Api, mut sighting: Sighting) -> Sighting {
    for call in &mut sighting.input.calls {
        configured::strip_fixed(api, &call.function, &mut call.args);
    }
    sighting
}

fn examples<'a>(
    sightings: &'a [Sighting],
    written: &'a [configured::Written<'_>],
) -> HashMap<&'a str, Vec<&'a Fields>> {
    let mut calls: Vec<&Call> = sightings
        .iter()
        .flat_map(|sighting| sighting.input.calls.iter().zip(&sighting.raises))
        .filter(|(_, raises)| !**raises)
        .map(|(call, _)| call)
        .collect();
    // An empty or a huge argument is a poor base to vary.
    calls.sort_by_cached_key(|call| {
        (
            call.args.values().map(|value| value.weight().abs_diff(120)).sum::<u64>()
                / call.args.0.len().max(1) as u64
                + 200 * u64::from(call.args.is_empty()),
            *call,
        )
    });
    calls.dedup();
    let mut examples: HashMap<&str, Vec<&Fields>> = HashMap::new();
    for call in calls.into_iter().chain(written.iter().flat_map(|entry| &entry.input.calls)) {
        examples.entry(&call.function).or_default().push(&call.args);
    }
    examples
}

/// A function without examples borrows those of one with the same name and parameters, which is
/// usually its wrapper in another module.
fn share_with_namesakes<'a>(
    read: &'a Api,
    configured: &Api,
    examples: &mut HashMap<&'a str, Vec<&'a Fields>>,
) {
    let free = read.functions.values().filter(|function| {
        function.class.is_none() && configured.functions[&function.name].fixed.is_empty()
    });
    let (lenders, borrowers): (Vec<_>, Vec<_>) =
        free.partition(|function| examples.contains_key(function.name.as_str()));
    let lenders: HashMap<_, _> =
        lenders.into_iter().map(|lender| (short_name(&lender.name), lender)).collect();
    for borrower in borrowers {
        let lender = lenders
            .get(short_name(&borrower.name))
            .filter(|lender| lender.params == borrower.params);
        let lent = lender.and_then(|lender| examples.get(lender.name.as_str()).cloned());
        examples.extend(lent.map(|lent| (borrower.name.as_str(), lent)));
    }
}

fn inputs_of(context: &Context<'_>, entry: &Signature, mut found: Vec<Found>) -> Vec<Found> {
    let from_config = found.iter().filter(|found| found.origin == Origin::Config).count();
    found.sort_by_cached_key(|found| (found.origin, found.input.id()));
    found = distinct(context.api, found);
    found.truncate(from_config + MAX_SIGHTINGS);
    let generated = match entry.makes_instance() {
        true => sequences::of(context, entry),
        false => edges::calls(context, entry, edges::BUDGET).into_iter().map(Input::from).collect(),
    };
    let admitted = generated
        .into_iter()
        .filter(|input| Domain::admits_input(input, |function| context.domain(function)));
    found.extend(admitted.map(|input| Found { origin: Origin::Edge, input }));
    distinct(context.api, found)
}

/// Of equal inputs, keeps the first.
fn distinct(api: &Api, mut found: Vec<Found>) -> Vec<Found> {
    // The reads that end every sequence of an entry alike are most of what there is to hash.
    let first = found.first().and_then(|found| found.input.calls.first());
    let reads = first.map_or(0, |call| api.with_final_reads(call.clone().into()).calls.len() - 1);
    let mut seen = HashSet::with_capacity(found.len());
    let calls = found.iter().map(|found| &found.input.calls);
    let mut is_first = calls
        .map(|calls| seen.insert(&calls[..calls.len() - reads]))
        .collect::<Vec<_>>()
        .into_iter();
    found.retain(|_| is_first.next().unwrap_or(true));
    found
}
