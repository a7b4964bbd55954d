//! Binds the API anew for each dtype, and for each two where a function's arrays may differ in that.
//!
//! So a generic struct is covered with all its methods. Which casts meet the bounds is for rustc to say.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, ArrayType, Dtype, Kind, Param, Signature, Type};

use super::Recasts;
use crate::Error;
use crate::bind::{Attempt, Binder, Bound};
use crate::harness::{Decision, Unit};
use crate::paste::{Recipe, Shape};
use crate::rows::Binds;
use crate::table::{Row, Table};

#[derive(Clone, Copy)]
struct Cast<'a> {
    dtype: Dtype,
    /// The parameters that have another.
    but: Option<(Slot<'a>, Dtype)>,
}

/// The parameters of one name: those of constructors, or all others.
type Slot<'a> = (&'a str, bool);

fn slot<'a>(python: &Signature, param: &'a Param) -> Slot<'a> {
    (&param.name, python.kind == Kind::Constructor)
}

/// A function with other dtypes, which rustc is yet to try.
struct Recast {
    function: String,
    /// The casts that all come to this code.
    casts: Vec<usize>,
    bound: Bound,
}

#[derive(Default)]
pub struct Plan<'a> {
    casts: Vec<Cast<'a>>,
    recasts: Vec<Recast>,
    /// By function and code, its place in `recasts`.
    known: BTreeMap<(String, String), usize>,
    /// The number of the first among the bindings.
    first: usize,
    has_complex: bool,
}

/// The parameters whose arrays may have several dtypes, each with its place and those that it allows.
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

impl Cast<'_> {
    fn dtypes(self) -> impl Iterator<Item = Dtype> {
        self.but.map(|it| it.1).into_iter().chain([self.dtype])
    }

    fn of(self, python: &Signature, param: &Param) -> Dtype {
        self.but.filter(|it| it.0 == slot(python, param)).map_or(self.dtype, |it| it.1)
    }

    /// `is_strict` leaves alone a parameter whose hint does not allow its dtype.
    fn apply(self, binder: &Binder, is_strict: bool) -> Api {
        let mut api = binder.api.clone();
        for (python, changed) in binder.api.functions.values().zip(api.functions.values_mut()) {
            for (at, param, allowed) in open_params(binder, python) {
                let dtype =
                    Some(self.of(python, param)).filter(|it| !is_strict || allowed.contains(it));
                changed.params[at].ty = param.ty.replaced(&|ty| match ty {
                    Type::Array(it) if dtype.is_some() => {
                        Some(Type::Array(ArrayType { dtype, ..*it }))
                    }
                    _ => None,
                });
            }
        }
        api
    }
}

fn names(attempt: &Attempt, dtype: Dtype) -> bool {
    let (code, name) = (attempt.code.to_string(), dtype.rust_name());
    match dtype.is_complex() {
        true => code.replace(' ', "").contains(&name),
        false => code.split(|it: char| !it.is_alphanumeric()).any(|word| word == name),
    }
}

impl<'a> Plan<'a> {
    /// Numbers its builds after `binds`.
    pub fn new(binder: &'a Binder, binds: &Binds, has_complex: bool) -> Result<Self, Error> {
        let mut plan = Self { first: binds.len(), has_complex, ..Self::default() };
        let slots = |it: &'a Signature| open_params(binder, it).into_iter().map(|p| slot(it, p.1));
        let params = BTreeSet::from_iter(binder.api.functions.values().flat_map(slots));
        let is_built = |dtype: &Dtype| !params.is_empty() && (has_complex || !dtype.is_complex());
        let dtypes = Vec::from_iter(Dtype::ALL.into_iter().filter(is_built));
        let mut usual = Vec::from_iter(
            binds.iter().filter_map(|(it, bound)| Some((*it, bound.as_ref().ok()?))),
        );
        for &dtype in &dtypes {
            plan.add(binder, Cast { dtype, but: None }, &usual)?;
        }
        usual.retain(|(python, _)| plan.recasts.iter().any(|it| it.function == python.name));
        for name in params.into_iter().filter(|_| !usual.is_empty()) {
            let mixing = mixing(binder, name, &usual)?;
            let pairs =
                dtypes.iter().flat_map(|one| dtypes.iter().map(move |other| (*one, *other)));
            for (dtype, other) in pairs.filter(|(one, other)| one != other && !mixing.is_empty()) {
                plan.add(binder, Cast { dtype, but: Some((name, other)) }, &mixing)?;
            }
        }
        Ok(plan)
    }

    fn add(&mut self, binder: &Binder, cast: Cast<'a>, usual: &[Usual]) -> Result<(), Error> {
        let api = cast.apply(binder, true);
        let other = Binder::new(binder.index, &api, binder.settings)?;
        let code = |attempt: &Attempt| attempt.code.to_string();
        for (python, usual) in usual {
            let Ok(mut bound) = other.bind(&api.functions[&python.name]) else { continue };
            let usual = Vec::from_iter(usual.attempts.iter().map(code));
            let differs = !bound.attempts.iter().map(code).eq(usual.iter().cloned());
            // A method may name only one of the two.
            bound.attempts.retain(|attempt| {
                usual.first() != Some(&code(attempt)) && cast.dtypes().any(|it| names(attempt, it))
            });
            if let Some(first) = bound.attempts.first().filter(|_| differs) {
                let function = python.name.clone();
                let place =
                    *self.known.entry((function.clone(), code(first))).or_insert_with(|| {
                        self.recasts.push(Recast { function, casts: Vec::new(), bound });
                        self.recasts.len() - 1
                    });
                self.recasts[place].casts.push(self.casts.len());
            }
        }
        self.casts.push(cast);
        Ok(())
    }

    pub fn builds_complex(&self) -> bool {
        let casts = self.recasts.iter().flat_map(|it| &it.casts);
        casts.flat_map(|&at| self.casts[at].dtypes()).any(Dtype::is_complex)
    }

    pub fn units(&self) -> Vec<Unit> {
        let unit = |(number, recast): (usize, &Recast)| {
            Unit::binding(
                &format!("{} as {}", recast.function, recast.casts[0]),
                number,
                &recast.bound,
            )
        };
        (self.first..).zip(&self.recasts).map(unit).collect()
    }

    /// Gives each row what rustc has decided. `decisions` starts with one for each of its units.
    pub fn settle(self, binder: &Binder, table: &mut Table, decisions: &[Decision]) {
        for ((number, recast), decision) in (self.first..).zip(self.recasts).zip(decisions) {
            if let Some(Row::Bound(callable)) = table.rows.get_mut(&recast.function) {
                let Recasts { builds, places, .. } = &mut callable.recasts;
                let attempt = recast.bound.attempts.into_iter().nth(decision.attempt);
                places.extend(recast.casts.into_iter().map(|cast| (cast, builds.len())));
                builds.push(attempt.map(|attempt| (number, attempt.recipe)));
            }
        }
        for (name, callable) in table.callables() {
            let python = &binder.api.functions[name];
            for (at, param, allowed) in open_params(binder, python) {
                let mut others = callable.recasts.builds.iter().flatten();
                let is_generic = others.any(|it| shape(&it.1, at) != shape(&callable.recipe, at));
                callable.recasts.open.insert(param.name.clone(), is_generic);
                if is_generic && !self.has_complex && allowed.iter().any(|it| it.is_complex()) {
                    callable.recasts.without_complex.push(param.name.clone());
                }
                let usual =
                    Vec::from_iter(param.ty.arrays().into_iter().map(|it| it.usual_dtype()));
                for (number, cast) in self.casts.iter().enumerate().filter(|_| is_generic) {
                    // Parameters that share a type get one dtype, whatever the cast says.
                    let asked = [cast.of(python, param)].into_iter().chain(cast.dtypes());
                    let mut dtypes = asked.filter(|it| allowed.contains(it)).chain(usual.clone());
                    let shape = callable.build(Some(number)).and_then(|it| shape(it.1, at));
                    if let Some(dtype) =
                        dtypes.find(|&it| shape.is_some_and(|shape| shape.holds(it)))
                    {
                        callable
                            .recasts
                            .takes
                            .entry(number)
                            .or_default()
                            .insert(param.name.clone(), dtype);
                    }
                }
            }
            let generic = callable.recasts.generic().count();
            callable.recasts.takes.retain(|_, dtypes| dtypes.len() == generic);
        }
    }
}

type Usual<'a> = (&'a Signature, &'a Bound);

/// The functions in which such a parameter may have a dtype of its own, and the others of their classes.
fn mixing<'a>(binder: &Binder, name: Slot, generic: &[Usual<'a>]) -> Result<Vec<Usual<'a>>, Error> {
    let mut found = Vec::new();
    for [dtype, other] in [[Dtype::Int8, Dtype::UInt16], [Dtype::UInt16, Dtype::Int8]] {
        let cast = Cast { dtype, but: Some((name, other)) };
        let api = cast.apply(binder, false);
        let binder = Binder::new(binder.index, &api, binder.settings)?;
        found.extend(generic.iter().map(|it| it.0).filter(|python| {
            let bound = binder.bind(&api.functions[&python.name]);
            bound.is_ok_and(|it| {
                it.attempts.iter().any(|attempt| cast.dtypes().all(|it| names(attempt, it)))
            })
        }));
    }
    let owner = |it: &'a Signature| it.class.as_ref().unwrap_or(&it.name);
    Ok(generic
        .iter()
        .filter(|it| found.iter().any(|one| owner(one) == owner(it.0)))
        .copied()
        .collect())
}

fn shape(recipe: &Recipe, param: usize) -> Option<&Shape> {
    recipe.arguments.iter().find(|it| it.param == param).map(|it| &it.shape)
}
