//! Evaluates expressions other than calls.

use std::collections::HashMap;

use pyrity_corpora::{Fields, Kind, Value};

use super::{Evaluated, Evaluator, arrays, builtins, operators, sequences};
use crate::names::{Meaning, owner};
use crate::syntax::{Comprehension, Expr};

impl<'a> Evaluator<'a> {
    pub fn expr(&mut self, expr: &'a Expr) -> Evaluated<'a> {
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
                let unknown = params.iter().map(|param| (param.name.clone(), Evaluated::Unknown));
                let outer = this.locals.clone();
                this.locals.extend(unknown);
                this.expr(body);
                this.locals = outer;
                Evaluated::Unknown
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

    fn name(&mut self, name: &str) -> Evaluated<'a> {
        match self.locals.get(name) {
            Some(local) => local.clone(),
            None => self.meaning(self.names.global(&self.scope, name)),
        }
    }

    pub fn meaning(&mut self, meaning: Meaning<'a>) -> Evaluated<'a> {
        match meaning {
            Meaning::Data(name, _)
                if self
                    .api
                    .functions
                    .get(&name)
                    .is_some_and(|alias| alias.kind != Kind::Constant) =>
            {
                Evaluated::Named(Meaning::Function(name))
            }
            Meaning::Data(name, assign) => {
                if let Some(known) = self.variables.get(&name) {
                    return known.clone();
                }
                self.variables.insert(name.clone(), Evaluated::Unknown);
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
                builtins::constant(name).map_or(Evaluated::Named(meaning), Evaluated::Value)
            }
            _ => Evaluated::Named(meaning),
        }
    }

    /// Runs in another scope, with other locals.
    pub(super) fn within(
        &mut self,
        scope: &str,
        locals: HashMap<String, Evaluated<'a>>,
        run: impl FnOnce(&mut Self) -> Evaluated<'a>,
    ) -> Evaluated<'a> {
        let outer = (
            std::mem::replace(&mut self.scope, scope.to_owned()),
            std::mem::replace(&mut self.locals, locals),
        );
        let thing = run(self);
        (self.scope, self.locals) = outer;
        thing
    }

    pub(super) fn attribute(&mut self, object: Evaluated<'a>, name: &str) -> Evaluated<'a> {
        match object {
            Evaluated::Named(of) => match self.member(of.name(), name) {
                Some(member) => self
                    .start(&format!("{}.{name}", of.name()), Fields::default())
                    .unwrap_or(Evaluated::Value(member)),
                None => self.meaning(self.names.member(&of, name)),
            },
            Evaluated::Instance(trail) => self.extend(trail, name, None),
            Evaluated::Value(Value::Array(array)) if name == "T" => {
                Evaluated::Value(array.transposed().into())
            }
            _ => Evaluated::Unknown,
        }
    }

    pub(super) fn member(&self, class: &str, name: &str) -> Option<Value> {
        let mut members = self.api.classes.get(class)?.members.iter();
        members
            .find(|member| matches!(member, Value::Member(member) if member.name == name))
            .cloned()
    }

    fn display(&mut self, exprs: &'a [Expr], make: fn(Vec<Value>) -> Value) -> Evaluated<'a> {
        let mut items = Vec::with_capacity(exprs.len());
        for expr in exprs {
            match expr {
                Expr::Star(inner) => {
                    items.extend(self.items(inner).unwrap_or(vec![Evaluated::Unknown]))
                }
                _ => items.push(self.expr(expr)),
            }
        }
        sequences::gather(items, make)
    }

    /// What a loop over it yields.
    pub fn items(&mut self, expr: &'a Expr) -> Option<Vec<Evaluated<'a>>> {
        match self.expr(expr) {
            Evaluated::Named(Meaning::Class(name)) => {
                let members = self.api.classes.get(&name)?.members.iter().cloned();
                Some(members.map(Evaluated::Value).collect())
            }
            thing => sequences::items(thing),
        }
    }

    fn index(&mut self, object: &'a Expr, index: &'a [Expr]) -> Option<Evaluated<'a>> {
        let object = self.expr(object);
        if let Evaluated::Value(Value::Array(array)) = &object {
            let (axis, bounds) = match index {
                [Expr::Slice(bounds)] => (0, bounds),
                [Expr::Ellipsis, Expr::Slice(bounds)] => {
                    (array.shape().len().checked_sub(1)?, bounds)
                }
                _ => return None,
            };
            return arrays::slice(array, axis, &self.values(&bounds[..])?).map(Evaluated::Value);
        }
        match index {
            [Expr::Slice(bounds)] => {
                sequences::slice(self.stored(object)?, &self.values(&bounds[..])?)
                    .map(Evaluated::Value)
            }
            [key] => sequences::item(object, &self.value(key)?),
            _ => None,
        }
    }

    fn comprehension(&mut self, comprehension: &'a Comprehension) -> Evaluated<'a> {
        let outer = self.locals.clone();
        let mut items = Vec::new();
        self.turns(&comprehension.loops, &mut |this| items.push(this.expr(&comprehension.item)));
        self.locals = outer;
        match (comprehension.maker.as_str(), sequences::gather(items, Value::List)) {
            _ if comprehension.is_filtered => Evaluated::Unknown,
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
        for item in self.items(iterable).unwrap_or(vec![Evaluated::Unknown]) {
            self.assign(target, item);
            self.step(|this| {
                this.turns(inner, body);
                Evaluated::Unknown
            });
        }
    }
}
