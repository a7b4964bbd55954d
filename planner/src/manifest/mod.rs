//! The manifest: the inputs that reading alone suggests, with no outcomes.

mod adapted;
mod arrays;
mod configured;
mod edges;
mod examples;
mod inferred;
mod inputs;
mod samples;
mod sequences;
mod zones;

pub(crate) use adapted::build_arguments;

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Domain, Fields, Input, Origin, Signature, SourcedInput, VectorId};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::api::set_aside_unmentioned;
use crate::inspection::{Leads, Sighting};
use crate::{Error, Inspection};
pub(crate) use adapted::Adapted;
use examples::Examples;
use inputs::Inputs;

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
    pub inputs: BTreeMap<String, Vec<SourcedInput>>,
    /// The vectors that must match, by the function that names them.
    pub critical: BTreeMap<String, Vec<VectorId>>,
}

/// What generating inputs draws on.
struct Context<'a> {
    api: &'a Api,
    settings: &'a BTreeMap<String, FunctionInputs>,
    default: &'a Domain,
    examples: Examples,
    instances: samples::Instances,
    lists: edges::Lists<'a>,
}

impl<'a> Context<'a> {
    fn domain(&self, function: &str) -> &'a Domain {
        self.settings.get(function).map_or(self.default, |settings| &settings.domain)
    }

    fn examples(&self, function: &str) -> &[Fields] {
        self.examples.get(function).map_or(&[], Vec::as_slice)
    }
}

/// All that the inputs of each entry follow from.
pub(crate) struct Recipe<'a> {
    context: Context<'a>,
    /// By entry, those of the config and the tests, in the order of the manifest.
    given: FxHashMap<String, Vec<SourcedInput>>,
    critical: BTreeMap<String, Vec<VectorId>>,
}

/// `settings` is keyed by the exact names of functions; the others get the `default` domain.
pub fn manifest(
    inspection: &Inspection,
    settings: &BTreeMap<String, FunctionInputs>,
    default: &Domain,
) -> Result<Manifest, Error> {
    let mut api = inspection.api.clone();
    let recipe = Recipe::new(&mut api, &inspection.leads, settings, default)?;
    let inputs = recipe.each_entry(|inputs| inputs.spelled_out());
    let inputs: BTreeMap<_, _> = inputs
        .into_iter()
        .filter_map(|inputs| Some((inputs.first()?.input.entry().to_owned(), inputs)))
        .collect();
    let critical = recipe.critical;
    let values = inputs
        .values()
        .flatten()
        .filter(|found| found.origin != Origin::Edge)
        .flat_map(|found| found.input.values());
    drop(recipe.context);
    set_aside_unmentioned(&mut api, inspection.api.classes.keys().map(String::as_str), values);
    Ok(Manifest { api, inputs, critical })
}

impl<'a> Recipe<'a> {
    /// Adds to `api` the spare classes, and what the config, tests and docstrings say of it.
    pub fn new(
        api: &'a mut Api,
        leads: &Leads,
        settings: &'a BTreeMap<String, FunctionInputs>,
        default: &'a Domain,
    ) -> Result<Self, Error> {
        api.functions.extend(leads.spare.functions.clone());
        api.classes.extend(leads.spare.classes.clone());
        let as_read = configured::apply(api, settings, &leads.adapted)?;
        let sightings: Vec<_> =
            leads.sightings.iter().map(|sighting| without_fixed(api, sighting.clone())).collect();
        let written = configured::read(api, settings)?;
        let mut examples = examples::collect(&sightings, &written);
        examples::share_with_namesakes(api, &as_read, &mut examples);
        inferred::fill_in_types(api, &examples, &leads.documented, settings);

        let api = &*api;
        let (instances, lists) = Default::default();
        let context = Context { api, settings, default, examples, instances, lists };
        let mut given = FxHashMap::<String, Vec<SourcedInput>>::default();
        let mut give = |origin, input: Input| {
            given.entry(input.entry().to_owned()).or_default().push(SourcedInput { origin, input });
        };
        let mut critical = BTreeMap::<String, Vec<VectorId>>::new();
        for entry in &written {
            let input = api.with_final_reads(configured::with_instance(&context, entry)?);
            if entry.is_critical {
                critical.entry(entry.function.to_owned()).or_default().push(input.id());
            }
            give(Origin::Config, input);
        }
        for sighting in sightings {
            give(sighting.origin, api.with_final_reads(sighting.input));
        }
        given.par_iter_mut().for_each(|(_, found)| {
            found.sort_by_cached_key(|found| (found.origin, found.input.id()));
        });
        Ok(Self { context, given, critical })
    }

    pub fn api(&self) -> &'a Api {
        self.context.api
    }

    /// How many calls of each function the manifest would hold. Counting them is many times quicker
    /// than writing them out.
    pub fn calls(&self) -> FxHashMap<&str, usize> {
        let counted = self.each_entry(|inputs| inputs.calls());
        let mut all = FxHashMap::default();
        all.reserve(self.api().functions.len());
        for (function, calls) in counted.into_iter().flatten() {
            *all.entry(function).or_default() += calls;
        }
        all
    }

    fn each_entry<'s, T: Send>(&'s self, keep: impl Fn(Inputs<'s, '_>) -> T + Sync) -> Vec<T> {
        let entries: Vec<_> = self.api().entries().collect();
        let of_entry = |entry: &'a Signature| {
            let given = self.given.get(&entry.name).map_or(&[][..], Vec::as_slice);
            let parts = sequences::Parts::of(&self.context, entry);
            keep(Inputs::of(&self.context, given, &parts))
        };
        entries.into_par_iter().map(of_entry).collect()
    }
}

fn without_fixed(api: &Api, mut sighting: Sighting) -> Sighting {
    for call in &mut sighting.input.calls {
        configured::strip_fixed(api, &call.function, &mut call.args);
    }
    sighting
}
