//! Works out the values that code spells out, and notes the calls that it makes into the API.
//! Nothing is run: whatever is not a literal, or made from literals by a known rule, is unknown.

mod arguments;
mod builtins;
mod calls;
mod operators;
mod scalars;
mod sequences;
mod statements;

use std::collections::HashMap;

use pyrity_corpora::{Api, Call, Fields, Kind, MAX_DEPTH, New, Value, short_name};

pub use arguments::Arguments;
pub use sequences::{dict, pairs, text};

use crate::names::{Meaning, Names, owner};
use crate::syntax::{Comprehension, Def, Expr};

pub const NOT_LITERAL: &str = "an argument is neither a literal nor made from literals";

/// How many steps one evaluator takes before all else is unknown.
const FUEL: u64 = 250_000;
/// How deeply expressions, variables and helpers nest, together.
const MAX_NESTING: u32 = 120;
/// How many turns of a loop are followed.
pub const MAX_TURNS: usize = 1000;

#[derive(Debug, Clone, Default)]
pub enum Thing<'a> {
    #[default]
    Unknown,
    Value(Value),
    /// A list or tuple of which not every item is a plain value, with what would make it one.
    Items(Vec<Thing<'a>>, fn(Vec<Value>) -> Value),
    /// The values of a `pytest.param`.
    Row(Vec<Thing<'a>>),
    Named(Meaning<'a>),
    /// The object of one of the trails.
    Instance(usize),
    /// A function defined inside a test.
    Closure(&'a Def),
}

impl From<Option<Value>> for Thing<'_> {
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
    pub locals: HashMap<String, Thing<'a>>,
    pub trails: Vec<Trail>,
    /// The trail that grew last.
    pub latest: Option<usize>,
    /// The first reason why something is unknown, if reasons are asked for.
    pub complaint: Option<String>,
    explains: bool,
    variables: HashMap<String, Thing<'a>>,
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
        Self { explains: true, ..Self::new(api, api, module) }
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
            .filter(|(_, thing)| !matches!(thing, Thing::Unknown))
            .map(|(name, thing)| (format!("{}.{name}", self.scope), thing));
        self.variables.extend(locals);
    }

    pub fn value(&mut self, expr: &'a Expr) -> Option<Value> {
        let thing = self.expr(expr);
        self.stored(thing)
    }

    /// A thing as it is stored in an input.
    pub fn stored(&mut self, thing: Thing<'a>) -> Option<Value> {
        match thing {
            Thing::Value(value) => Some(value),
            Thing::Items(items, make) => {
                items.into_iter().map(|item| self.stored(item)).collect::<Option<_>>().map(make)
            }
            Thing::Instance(trail) => {
                let (first, _) = self.trails[trail].first()?;
                let class = owner(&first.function).to_owned();
                match self.api.functions.get(&first.function)?.kind {
                    Kind::Constructor => {
                        Some(Value::New(New { class, args: first.args.clone() }.into()))
                    }
                    _ => self.member(&class, short_name(&first.function)),
                }
            }
            Thing::Named(meaning) => {
                self.complain(|| format!("`{}` is not a literal", meaning.name()))
            }
            Thing::Unknown | Thing::Closure(_) | Thing::Row(_) => {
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
    fn step(&mut self, run: impl FnOnce(&mut Self) -> Thing<'a>) -> Thing<'a> {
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

    pub fn expr(&mut self, expr: &'a Expr) -> Thing<'a> {
        self.step(|this| match expr {
            Expr::Name(name) => this.name(name),
            Expr::Attribute(object, name) => {
                match this.locals.get(&format!("{}.{name}", object.word())) {
                    Some(local) => local.clone(),
                    None => {
                        let object = this.expr(object);
                        this.attribute(object, name)
                    }
                }
            }
            Expr::Call(callee, arguments) => this.call(callee, arguments),
            Expr::List(items) => this.display(items, Value::List),
            Expr::Tuple(items) => this.display(items, Value::Tuple),
            Expr::Set(items) => this.display(items, Value::set),
            Expr::Index(object, index) => this.index(object, index).unwrap_or_default(),
            Expr::Comprehension(comprehension) => this.comprehension(comprehension),
            Expr::Lambda(params, body) => {
                let unknown = params.iter().map(|param| (param.name.clone(), Thing::Unknown));
                let outer = this.locals.clone();
                this.locals.extend(unknown);
                this.expr(body);
                this.locals = outer;
                Thing::Unknown
            }
            _ => this.plain(expr).into(),
        })
    }

    /// An expression that can only be a value.
    fn plain(&mut self, expr: &'a Expr) -> Option<Value> {
        match expr {
            Expr::None => Some(Value::None),
            Expr::Bool(flag) => Some(Value::Bool(*flag)),
            Expr::Number(digits) => operators::number(digits),
            Expr::Str(text) => Some(Value::str(text)),
            Expr::Surrogates(points) => Some(Value::Surrogates(points.clone())),
            Expr::Bytes(bytes) => Some(Value::Bytes(bytes.clone())),
            Expr::Format(pieces) => {
                let pieces = self.values(pieces)?.into_iter().map(builtins::to_text);
                pieces.collect::<Option<String>>().map(Value::Str)
            }
            Expr::Dict(items) => {
                let groups: Vec<_> = items.iter().map(|item| self.pairs(item)).collect();
                Some(sequences::dict(groups.into_iter().collect::<Option<Vec<_>>>()?.concat()))
            }
            Expr::Unary(operator, operand) => operators::unary(operator, self.value(operand)?),
            Expr::Binary(left, operator, right) => {
                let (left, right) = (self.value(left), self.value(right));
                let result = operators::binary(left?, operator, right?);
                result.or_else(|| {
                    self.complain(|| {
                        format!("`{operator}` fails on these values, or its result is too large")
                    })
                })
            }
            Expr::Other(inner) => self.values(inner).and(None),
            _ => None,
        }
    }

    /// All are evaluated, since the calls in one count although another is unknown.
    fn values(&mut self, exprs: &'a [Expr]) -> Option<Vec<Value>> {
        let values: Vec<_> = exprs.iter().map(|expr| self.value(expr)).collect();
        values.into_iter().collect()
    }

    fn pairs(&mut self, item: &'a Expr) -> Option<Vec<(Value, Value)>> {
        match item {
            Expr::DoubleStar(inner) => sequences::pairs(self.value(inner)?),
            _ => sequences::pairs(Value::List(vec![self.value(item)?])),
        }
    }

    fn name(&mut self, name: &str) -> Thing<'a> {
        match self.locals.get(name) {
            Some(local) => local.clone(),
            None => self.meaning(self.names.global(&self.scope, name)),
        }
    }

    pub fn meaning(&mut self, meaning: Meaning<'a>) -> Thing<'a> {
        match meaning {
            Meaning::Data(name, _)
                if self
                    .api
                    .functions
                    .get(&name)
                    .is_some_and(|alias| alias.kind != Kind::Constant) =>
            {
                Thing::Named(Meaning::Function(name))
            }
            Meaning::Data(name, assign) => {
                if let Some(known) = self.variables.get(&name) {
                    return known.clone();
                }
                self.variables.insert(name.clone(), Thing::Unknown);
                let thing = self.within(owner(&name), HashMap::new(), |this| {
                    assign.value.as_ref().map(|value| this.expr(value)).unwrap_or_default()
                });
                match self.fuel {
                    0 => self.variables.remove(&name),
                    _ => self.variables.insert(name, thing.clone()),
                };
                thing
            }
            Meaning::External(ref name) | Meaning::Unbound(ref name) => {
                builtins::constant(name).map_or(Thing::Named(meaning), Thing::Value)
            }
            _ => Thing::Named(meaning),
        }
    }

    /// Runs in another scope, with other locals.
    fn within(
        &mut self,
        scope: &str,
        locals: HashMap<String, Thing<'a>>,
        run: impl FnOnce(&mut Self) -> Thing<'a>,
    ) -> Thing<'a> {
        let outer = (
            std::mem::replace(&mut self.scope, scope.to_owned()),
            std::mem::replace(&mut self.locals, locals),
        );
        let thing = run(self);
        (self.scope, self.locals) = outer;
        thing
    }

    fn attribute(&mut self, object: Thing<'a>, name: &str) -> Thing<'a> {
        match object {
            Thing::Named(of) => match self.member(of.name(), name) {
                Some(member) => self
                    .start(&format!("{}.{name}", of.name()), Fields::default())
                    .unwrap_or(Thing::Value(member)),
                None => self.meaning(self.names.member(&of, name)),
            },
            Thing::Instance(trail) => self.extend(trail, name, None),
            _ => Thing::Unknown,
        }
    }

    fn member(&self, class: &str, name: &str) -> Option<Value> {
        let mut members = self.api.classes.get(class)?.members.iter();
        members
            .find(|member| matches!(member, Value::Member(member) if member.name == name))
            .cloned()
    }

    fn display(&mut self, exprs: &'a [Expr], make: fn(Vec<Value>) -> Value) -> Thing<'a> {
        let mut items = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match expr {
                Expr::Star(inner) => {
                    items.extend(self.items(inner).unwrap_or(vec![Thing::Unknown]))
                }
                _ => items.push(self.expr(expr)),
            }
        }
        sequences::gather(items, make)
    }

    /// What a loop over it yields.
    pub fn items(&mut self, expr: &'a Expr) -> Option<Vec<Thing<'a>>> {
        match self.expr(expr) {
            Thing::Named(Meaning::Class(name)) => {
                let members = self.api.classes.get(&name)?.members.iter().cloned();
                Some(members.map(Thing::Value).collect())
            }
            thing => sequences::items(thing),
        }
    }

    fn index(&mut self, object: &'a Expr, index: &'a [Expr]) -> Option<Thing<'a>> {
        let object = self.expr(object);
        match index {
            [Expr::Slice(bounds)] => {
                sequences::slice(self.stored(object)?, &self.values(&bounds[..])?).map(Thing::Value)
            }
            [key] => sequences::item(object, &self.value(key)?),
            _ => None,
        }
    }

    fn comprehension(&mut self, comprehension: &'a Comprehension) -> Thing<'a> {
        let outer = self.locals.clone();
        let mut items = Vec::new();
        self.turns(&comprehension.loops, &mut |this| items.push(this.expr(&comprehension.item)));
        self.locals = outer;
        match (comprehension.maker.as_str(), sequences::gather(items, Value::List)) {
            _ if comprehension.is_filtered => Thing::Unknown,
            ("list", list) => list,
            (maker, list) => {
                self.stored(list).and_then(|list| builtins::function(maker, vec![list])).into()
            }
        }
    }

    /// Runs `body` for each turn of nested loops; once, with unknown targets, where they are unknown.
    fn turns(&mut self, loops: &'a [(Expr, Expr)], body: &mut dyn FnMut(&mut Self)) {
        let Some(((target, iterable), inner)) = loops.split_first() else {
            return body(self);
        };
        for item in self.items(iterable).unwrap_or(vec![Thing::Unknown]) {
            self.assign(target, item);
            self.step(|this| {
                this.turns(inner, body);
                Thing::Unknown
            });
        }
    }
}

/// How many parts a thing has, and how deeply they nest.
fn measure(thing: &Thing<'_>) -> (u64, usize) {
    match thing {
        Thing::Value(value) => sequences::measure(value),
        Thing::Items(items, _) | Thing::Row(items) => items
            .iter()
            .map(measure)
            .fold((1, 1), |(size, depth), inner| (size + inner.0, depth.max(inner.1 + 1))),
        _ => (0, 0),
    }
}
