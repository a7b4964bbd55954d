//! Works out the values that code spells out, and notes the calls that it makes into the API.
//! Nothing is run: whatever is not a literal, or made from literals by a known rule, is unknown.

mod arguments;
mod arrays;
mod builtins;
mod calls;
mod expressions;
mod operators;
mod scalars;
mod sequences;
mod statements;

use std::collections::HashMap;

use pyrity_corpora::{Api, Call, Kind, MAX_DEPTH, New, Value, short_name};

pub use arguments::Arguments;
pub use arrays::numpy_name;
pub use sequences::{dict, pairs, text};

use crate::names::{Meaning, Names, owner};
use crate::syntax::{Def, Expr};

pub const NOT_LITERAL: &str = "an argument is neither a literal nor made from literals";

/// How many steps one evaluator takes before all else is unknown.
const FUEL: u64 = 250_000;
/// How deeply expressions, variables and helpers nest, together.
const MAX_NESTING: u32 = 120;
/// How many turns of a loop are followed.
pub const MAX_TURNS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub enum Evaluated<'a> {
    #[default]
    Unknown,
    Value(Value),
    /// A list or tuple of which not every item is a plain value, with what would make it one.
    Items(Vec<Evaluated<'a>>, fn(Vec<Value>) -> Value),
    /// The values of a `pytest.param`.
    Row(Vec<Evaluated<'a>>),
    Named(Meaning<'a>),
    /// The object of one of the trails.
    Instance(usize),
    /// A function defined inside a test.
    Closure(&'a Def),
}

impl From<Option<Value>> for Evaluated<'_> {
    fn from(value: Option<Value>) -> Self {
        value.map_or(Self::Unknown, Self::Value)
    }
}

/// A call, and the later calls on what it made, each with whether it is expected to raise.
pub type Trail = Vec<(Call, bool)>;

pub struct Evaluator<'a> {
    names: &'a dyn Names,
    api: &'a Api,
    /// The module or class whose code this is.
    pub scope: String,
    /// Attributes of a test's `self` are here too, as `self.name`.
    pub locals: HashMap<String, Evaluated<'a>>,
    pub trails: Vec<Trail>,
    /// The trail that grew last.
    pub latest: Option<usize>,
    /// The first reason why something is unknown, if reasons are asked for.
    pub complaint: Option<String>,
    explains: bool,
    variables: HashMap<String, Evaluated<'a>>,
    may_raise: bool,
    fuel: u64,
    nesting: u32,
}

impl<'a> Evaluator<'a> {
    pub fn new(names: &'a dyn Names, api: &'a Api, scope: &str) -> Self {
        Self {
            names,
            api,
            scope: scope.to_owned(),
            locals: HashMap::new(),
            trails: Vec::new(),
            latest: None,
            complaint: None,
            explains: false,
            variables: HashMap::new(),
            may_raise: false,
            fuel: FUEL,
            nesting: 0,
        }
    }

    /// For text that a user wrote about the API, in which all must be known.
    pub fn explaining(api: &'a Api, module: &str) -> Self {
        Self::explaining_with(api, api, module)
    }

    pub fn explaining_with(names: &'a dyn Names, api: &'a Api, module: &str) -> Self {
        Self { explains: true, ..Self::new(names, api, module) }
    }

    /// Starts on other code, with no locals and a full tank.
    pub fn restart(&mut self) {
        self.locals.clear();
        self.fuel = FUEL;
    }

    /// Keeps what a module's body has assigned as the values of its variables.
    pub fn keep_as_variables(&mut self) {
        let locals = self
            .locals
            .drain()
            .filter(|(_, thing)| !matches!(thing, Evaluated::Unknown))
            .map(|(name, thing)| (format!("{}.{name}", self.scope), thing));
        self.variables.extend(locals);
    }

    pub fn value(&mut self, expr: &'a Expr) -> Option<Value> {
        let thing = self.expr(expr);
        self.stored(thing)
    }

    /// A thing as it is stored in an input.
    pub fn stored(&mut self, thing: Evaluated<'a>) -> Option<Value> {
        match thing {
            Evaluated::Value(value) => Some(value),
            Evaluated::Items(items, make) => {
                items.into_iter().map(|item| self.stored(item)).collect::<Option<_>>().map(make)
            }
            Evaluated::Instance(trail) => {
                let (first, _) = self.trails[trail].first()?;
                let class = owner(&first.function).to_owned();
                match self.api.functions.get(&first.function)?.kind {
                    Kind::Constructor => {
                        Some(Value::New(New { class, args: first.args.clone() }.into()))
                    }
                    _ => self.member(&class, short_name(&first.function)),
                }
            }
            Evaluated::Named(meaning) => {
                self.complain(|| format!("`{}` is not a literal", meaning.name()))
            }
            Evaluated::Unknown | Evaluated::Closure(_) | Evaluated::Row(_) => {
                self.complain(|| NOT_LITERAL.to_owned())
            }
        }
    }

    fn complain<T>(&mut self, reason: impl FnOnce() -> String) -> Option<T> {
        if self.explains {
            self.complaint.get_or_insert_with(reason);
        }
        None
    }

    /// Runs a step that costs fuel and may nest.
    fn step(&mut self, run: impl FnOnce(&mut Self) -> Evaluated<'a>) -> Evaluated<'a> {
        if self.fuel == 0 || self.nesting >= MAX_NESTING {
            return self.complain(|| "it is too large or too deeply nested".to_owned()).into();
        }
        self.nesting += 1;
        let thing = run(self);
        self.nesting -= 1;
        let (size, depth) = measure(&thing);
        self.fuel = self.fuel.saturating_sub(1 + size / 4);
        match depth < MAX_DEPTH {
            true => thing,
            false => {
                self.complain(|| format!("a value may nest at most {} deep", MAX_DEPTH - 1)).into()
            }
        }
    }
}

/// How many parts a thing has, and how deeply they nest.
fn measure(thing: &Evaluated<'_>) -> (u64, usize) {
    match thing {
        Evaluated::Value(value) => sequences::measure(value),
        Evaluated::Items(items, _) | Evaluated::Row(items) => items
            .iter()
            .map(measure)
            .fold((1, 1), |(size, depth), inner| (size + inner.0, depth.max(inner.1 + 1))),
        _ => (0, 0),
    }
}
