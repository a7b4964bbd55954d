//! What a plan needs of the Python: its modules, and how many calls each function gets.

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Domain, Kind};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::manifest::Recipe;
use crate::{Error, FunctionInputs, Inspection, Manifest, Problem, SourceModule};

/// Empty where there is no Python.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Overview {
    pub(crate) modules: Vec<SourceModule>,
    pub(crate) phases: Vec<Vec<Vec<String>>>,
    pub(crate) problems: Vec<Problem>,
    pub(crate) functions: Functions,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Functions {
    /// Those in scope, other than constants.
    pub by_module: BTreeMap<String, Vec<Counted>>,
    /// The files that define them, relative to the source root.
    pub paths: Vec<String>,
    /// Whether the API holds anything that is not called `main`.
    pub has_api: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Counted {
    pub name: String,
    /// How many calls of it the manifest holds.
    pub calls: usize,
    /// An index into [`Functions::paths`].
    pub path: usize,
    pub line: u32,
}

impl Overview {
    /// Counts the inputs that [`crate::manifest`] would give, without making them.
    pub fn new(
        inspection: Inspection,
        settings: &BTreeMap<String, FunctionInputs>,
        default: &Domain,
    ) -> Result<Self, Error> {
        let Inspection { mut api, modules, phases, problems, leads, .. } = inspection;
        let has_api = has_api(&api);
        let functions = {
            let recipe = Recipe::new(&mut api, &leads, settings, default)?;
            functions(recipe.api(), &recipe.calls(), has_api)
        };
        rayon::spawn(move || drop((api, leads)));
        Ok(Self { modules, phases, problems, functions })
    }

    /// The same, where the manifest is at hand.
    pub fn of(inspection: &Inspection, manifest: &Manifest) -> Self {
        let mut calls = FxHashMap::default();
        for call in manifest.inputs.values().flatten().flat_map(|found| &found.input.calls) {
            *calls.entry(&*call.function).or_default() += 1;
        }
        Self {
            modules: inspection.modules.clone(),
            phases: inspection.phases.clone(),
            problems: inspection.problems.clone(),
            functions: functions(&inspection.api, &calls, has_api(&inspection.api)),
        }
    }

    pub fn modules(&self) -> &[SourceModule] {
        &self.modules
    }

    pub(crate) fn functions_of(&self, module: &str) -> &[Counted] {
        self.functions.by_module.get(module).map_or(&[], Vec::as_slice)
    }
}

fn has_api(api: &Api) -> bool {
    api.functions.values().any(|it| !it.name.ends_with(".main") && !it.is_of_a_program())
}

fn functions(api: &Api, calls: &FxHashMap<&str, usize>, has_api: bool) -> Functions {
    let mut modules = FxHashMap::<&str, Vec<Counted>>::default();
    let (mut paths, mut indices) = (Vec::new(), FxHashMap::default());
    for function in api
        .functions
        .values()
        .filter(|item| item.in_scope && item.kind != Kind::Constant && !item.is_of_a_program())
    {
        let path = *indices.entry(&function.path).or_insert_with(|| {
            paths.push(function.path.clone());
            paths.len() - 1
        });
        modules.entry(&function.module).or_default().push(Counted {
            name: function.name.clone(),
            calls: calls.get(&*function.name).copied().unwrap_or(0),
            path,
            line: function.line,
        });
    }
    let by_module = modules.into_iter().map(|(module, item)| (module.to_owned(), item)).collect();
    Functions { by_module, paths, has_api }
}
