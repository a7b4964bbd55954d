//! Builds a function that is generic over the elements of its arrays once more for each dtype.
//!
//! The whole API is bound anew with that dtype, so a generic struct is covered with all its methods.
//! Which dtypes meet the bounds is for rustc to say.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, ArrayType, Dtype, Input, Param, Signature, Type};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::bind::{Attempt, Binder, Bound};
use crate::harness::{Decision, Unit};
use crate::paste::Recipe;
use crate::rows::Binds;
use crate::table::{Callable, Row, Table};

/// The further builds of one function.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recasts {
    /// The parameters whose arrays have a dtype that no hint names, each with whether it is generic.
    open: BTreeMap<String, bool>,
    /// Its number among the bindings and its call, or `None` where that does not compile.
    builds: BTreeMap<Dtype, Option<(usize, Recipe)>>,
}

/// A function with another dtype, which rustc is yet to try.
pub struct Recast {
    function: String,
    dtype: Dtype,
    number: usize,
    bound: Bound,
}

/// The parameters that get arrays of a dtype that no hint names, each with its place and those that it allows.
fn open_params<'a>(
    binder: &'a Binder,
    python: &'a Signature,
) -> Vec<(usize, &'a Param, &'a [Dtype])> {
    let open = |(at, param): (usize, &'a Param)| {
        let dtypes = binder.settings.open_dtypes.get(&python.name)?.get(&param.name)?;
        param.ty.arrays().first().map(|_| (at, param, &dtypes[..]))
    };
    python.params.iter().enumerate().filter_map(open).collect()
}

/// Numbers them after `binds`.
pub fn plan(binder: &Binder, binds: &Binds) -> Result<Vec<Recast>, Error> {
    let mut recasts = Vec::new();
    if binds.iter().all(|(python, _)| open_params(binder, python).is_empty()) {
        return Ok(recasts);
    }
    let code = |attempt: &Attempt| attempt.code.to_string();
    for dtype in Dtype::real(None) {
        let api = with_dtype(binder, dtype);
        let other = Binder::new(binder.index, &api, binder.settings)?;
        for (python, usual) in binds {
            let (Ok(usual), Ok(mut bound)) = (usual, other.bind(&api.functions[&python.name]))
            else {
                continue;
            };
            let (usual, name) =
                (Vec::from_iter(usual.attempts.iter().map(code)), dtype.rust_name());
            let differs = !bound.attempts.iter().map(code).eq(usual.iter().cloned());
            bound.attempts.retain(|attempt| {
                let code = code(attempt);
                usual.first() != Some(&code)
                    && code.split(|it: char| !it.is_alphanumeric()).any(|word| word == name)
            });
            if differs && !bound.attempts.is_empty() {
                let number = binds.len() + recasts.len();
                recasts.push(Recast { function: python.name.clone(), dtype, number, bound });
            }
        }
    }
    Ok(recasts)
}

fn with_dtype(binder: &Binder, dtype: Dtype) -> Api {
    let mut api = binder.api.clone();
    for (python, changed) in binder.api.functions.values().zip(api.functions.values_mut()) {
        for (at, param, _) in
            open_params(binder, python).into_iter().filter(|it| it.2.contains(&dtype))
        {
            changed.params[at].ty = param.ty.replaced(&|ty| match ty {
                Type::Array(array) => Some(Type::Array(ArrayType { dtype: Some(dtype), ..*array })),
                _ => None,
            });
        }
    }
    api
}

impl Recast {
    pub fn unit(&self) -> Unit {
        Unit::binding(&format!("{} of {}", self.function, self.dtype), self.number, &self.bound)
    }
}

/// Gives each row what rustc has decided. `decisions` starts with one for each recast.
pub fn settle(binder: &Binder, table: &mut Table, recasts: Vec<Recast>, decisions: &[Decision]) {
    for (recast, decision) in recasts.into_iter().zip(decisions) {
        if let Some(Row::Bound(callable)) = table.rows.get_mut(&recast.function) {
            let attempt = recast.bound.attempts.into_iter().nth(decision.attempt);
            let build = attempt.map(|attempt| (recast.number, attempt.recipe));
            callable.recasts.builds.insert(recast.dtype, build);
        }
    }
    for (name, Callable { recipe, recasts, .. }) in table.callables() {
        for (at, param, _) in open_params(binder, &binder.api.functions[name]) {
            let shape = |recipe: &Recipe| {
                recipe.arguments.iter().find(|it| it.param == at).map(|it| it.shape.clone())
            };
            let is_generic =
                recasts.builds.values().flatten().any(|it| shape(&it.1) != shape(recipe));
            recasts.open.insert(param.name.clone(), is_generic);
        }
    }
}

impl Recasts {
    fn generic(&self) -> impl Iterator<Item = &String> {
        self.open.iter().filter(|(_, is_generic)| **is_generic).map(|(param, _)| param)
    }

    pub fn generic_arrays(&self) -> BTreeMap<String, Vec<Dtype>> {
        let built = self.builds.iter().filter(|(_, build)| build.is_some());
        let dtypes = Vec::from_iter(built.map(|(dtype, _)| *dtype));
        self.generic().map(|param| (param.clone(), dtypes.clone())).collect()
    }

    /// Whether a parameter takes only the dtypes that the Python is known to get.
    pub fn is_fixed(&self, param: &str, dtype: Option<Dtype>) -> bool {
        self.open.get(param).is_some_and(|is_generic| !is_generic || dtype.is_none())
    }
}

impl Callable {
    /// Its number and its call for an input [of this dtype](Table::dtype_of), if it has one.
    pub fn build(&self, dtype: Option<Dtype>) -> Option<(usize, &Recipe)> {
        match dtype.and_then(|dtype| self.recasts.builds.get(&dtype)) {
            Some(build) => build.as_ref().map(|(number, recipe)| (*number, recipe)),
            None => Some((self.number, &self.recipe)),
        }
    }
}

impl Table {
    /// The dtype that all arrays of generic parameters have, if there is a further build for it.
    pub fn dtype_of(&self, input: &Input) -> Option<Dtype> {
        let mut dtypes = BTreeSet::new();
        for call in &input.calls {
            let Some(Callable { recasts, .. }) = self.callable(&call.function) else { continue };
            let values = recasts.generic().filter_map(|param| call.args.get(param));
            for dtype in values.flat_map(|value| value.dtypes()) {
                dtypes.insert(recasts.builds.get(&dtype)?.as_ref().and(Some(dtype))?);
            }
        }
        dtypes.pop_first().filter(|_| dtypes.is_empty())
    }
}
