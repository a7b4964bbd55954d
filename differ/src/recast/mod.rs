//! The further builds of a function that is generic over the elements of its arrays, and which of them an
//! input needs. A *cast* is one choice of dtypes for the whole API.

mod plan;

use std::collections::BTreeMap;

use pyrity_corpora::{Api, Call, Casts, Input};
use serde::{Deserialize, Serialize};

pub use self::plan::Plan;
use crate::paste::Recipe;
use crate::table::{Callable, Table};

/// The further builds of one function.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recasts {
    /// The parameters whose arrays may have several dtypes, each with whether it is generic.
    open: BTreeMap<String, bool>,
    /// Each with its number among the bindings, or `None` where it does not compile.
    builds: Vec<Option<(usize, Recipe)>>,
    /// By cast, its place in `builds`. Any other has the usual build.
    places: BTreeMap<usize, usize>,
    pub takes: Casts,
    /// The generic parameters whose hints allow complex elements, if those could not be built.
    #[serde(default)]
    without_complex: Vec<String>,
}

impl Recasts {
    fn generic(&self) -> impl Iterator<Item = &String> {
        self.open.iter().filter(|(_, is_generic)| **is_generic).map(|(param, _)| param)
    }

    /// Whether a parameter takes only the dtypes that the Python is known to get.
    pub fn is_fixed(&self, param: &str, cast: Option<usize>) -> bool {
        self.open.get(param).is_some_and(|is_generic| !is_generic || cast.is_none())
    }
}

impl Callable {
    /// Its number and its call for an input [of this cast](Table::cast_of), if it has one.
    pub fn build(&self, cast: Option<usize>) -> Option<(usize, &Recipe)> {
        match cast.and_then(|cast| self.recasts.places.get(&cast)) {
            Some(&at) => self.recasts.builds[at].as_ref().map(|(number, recipe)| (*number, recipe)),
            None => Some((self.number, &self.recipe)),
        }
    }
}

impl Table {
    /// What callers could give a function and no build of it takes, in words. The arrays of its
    /// constructor count as its own.
    pub fn unbuilt_casts(&self, api: &Api, function: &str) -> Vec<String> {
        let class = api.functions.get(function).and_then(|it| it.class.as_ref());
        let maker = class.and_then(|it| api.constructor(it)).map(|it| it.name.as_str());
        let functions = maker.into_iter().filter(|&it| it != function).chain([function]);
        let all = Vec::from_iter(functions.filter_map(|it| Some(&self.callable(it)?.recasts)));
        let Some(own) = all.last().filter(|it| !it.takes.is_empty()) else { return Vec::new() };
        let in_all = |cast: &&usize| all.iter().all(|it| it.takes.contains_key(cast));
        let casts = Vec::from_iter(own.takes.keys().filter(in_all));
        // Parameters that have one dtype in every cast share a type.
        let mut types = BTreeMap::new();
        for (recasts, param) in all.iter().flat_map(|it| it.generic().map(move |name| (it, name))) {
            let dtypes = Vec::from_iter(casts.iter().map(|cast| recasts.takes[cast][param]));
            types.entry(dtypes).or_insert(format!("`{param}`"));
        }
        let mut params = Vec::from_iter(types.into_values());
        params.sort();
        let mixed = (params.len() > 2).then(|| {
            let params = params.join(", ");
            format!("no vector gives {params} a dtype each; leave two open with `types`")
        });
        let complex = own.without_complex.iter().map(|param| {
            format!("no vector gives `{param}` complex elements, as cargo cannot fetch num-complex")
        });
        mixed.into_iter().chain(complex).collect()
    }

    /// One for each call. Where no one cast serves them all, each needs only to agree with the call that
    /// made its object.
    pub fn casts_of(&self, Input { calls, .. }: &Input) -> Vec<Option<usize>> {
        let own = |call: &Call| {
            let maker = calls.get(call.on.as_ref().map_or(0, |on| on.call));
            let maker = maker.filter(|it| it.function != call.function);
            self.cast_of(maker.into_iter().chain([call])).map(Some)
        };
        let whole = self.cast_of(calls);
        let apart = whole.is_none().then(|| calls.iter().map(own).collect()).flatten();
        apart.unwrap_or_else(|| vec![whole; calls.len()])
    }

    /// The first cast in which each array of a generic parameter keeps its dtype.
    pub fn cast_of<'a>(&self, calls: impl IntoIterator<Item = &'a Call>) -> Option<usize> {
        let mut arrays = Vec::new();
        for Call { function, args, .. } in calls {
            let Some(Callable { recasts, .. }) = self.callable(function) else { continue };
            for param in recasts.generic() {
                let dtypes = args.get(param).into_iter().flat_map(|value| value.dtypes());
                arrays.extend(dtypes.map(|dtype| (&recasts.takes, param, dtype)));
            }
        }
        arrays.first()?.0.keys().copied().find(|cast| {
            arrays
                .iter()
                .all(|(takes, param, dtype)| takes.get(cast).is_some_and(|it| it[*param] == *dtype))
        })
    }
}
