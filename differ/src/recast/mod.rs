//! The further builds of a function that is generic over the elements of its arrays, and which of them an
//! input needs. A *cast* is one choice of dtypes for the whole API.

mod plan;

use std::collections::BTreeMap;

use pyrity_corpora::{Call, Casts, Input};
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
    /// The first cast in which each array of a generic parameter keeps its dtype.
    pub fn cast_of(&self, input: &Input) -> Option<usize> {
        let mut arrays = Vec::new();
        for Call { function, args, .. } in &input.calls {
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
