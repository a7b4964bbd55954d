//! Follows statements in order: every branch, and each turn of a loop over known items.

use std::collections::HashMap;

use pyrity_corpora::{ParamKind, Value};

use super::calls::expects_failure;
use super::{Arguments, Evaluated, Evaluator, MAX_TURNS, operators, sequences};
use crate::syntax::{Def, Expr, Guard, Stmt};

impl<'a> Evaluator<'a> {
    /// Gives what the first `return` or `yield` outside a branch gives.
    pub fn run(&mut self, body: &'a [Stmt]) -> Evaluated<'a> {
        self.step(|this| {
            let mut result = None;
            for statement in body {
                if let Some(returned) = this.statement(statement) {
                    result.get_or_insert(returned);
                }
            }
            result.unwrap_or_default()
        })
    }

    fn statement(&mut self, statement: &'a Stmt) -> Option<Evaluated<'a>> {
        match statement {
            Stmt::Return(value) => return Some(self.expr(value)),
            Stmt::Expr(Expr::Call(callee, arguments))
                if callee.word() == "append" && arguments.len() == 1 =>
            {
                self.append(statement, callee, &arguments[0].value)
            }
            Stmt::Expr(expr) => _ = self.expr(expr),
            Stmt::Import(imported) => {
                let thing = self.meaning(self.names.import(&self.scope, imported));
                self.locals.insert(imported.bound_name().to_owned(), thing);
            }
            Stmt::Def(def) => _ = self.locals.insert(def.name.clone(), Evaluated::Closure(def)),
            Stmt::Class(class) => _ = self.locals.insert(class.name.clone(), Evaluated::Unknown),
            Stmt::Assign(assign) => {
                let thing = self.expr(assign.value.as_ref()?);
                assign.targets.iter().for_each(|target| self.assign(target, thing.clone()));
            }
            Stmt::Augment(target, operator, operand) => {
                let operands = self.value(target).zip(self.value(operand));
                self.assign(
                    target,
                    operands
                        .and_then(|(left, right)| operators::binary(left, operator, right))
                        .into(),
                );
            }
            Stmt::For(target, iterable, body) => {
                for item in self
                    .items(iterable)
                    .unwrap_or(vec![Evaluated::Unknown])
                    .into_iter()
                    .take(MAX_TURNS)
                {
                    self.assign(target, item);
                    self.run(body);
                }
            }
            Stmt::With(managers, body) => self.with(managers, body),
            Stmt::Branch(Guard::MayRaise, body) => {
                _ = self.expecting_failure(|this| this.run(body))
            }
            Stmt::Branch(_, body) => _ = self.run(body),
            Stmt::Delete(_) => {}
        }
        None
    }

    /// Tests often build their lists item by item.
    fn append(&mut self, statement: &'a Stmt, callee: &'a Expr, item: &'a Expr) {
        let list = callee.dotted().filter(|(name, rest)| {
            rest.len() == 1
                && matches!(self.locals.get(*name), Some(Evaluated::Value(Value::List(_))))
        });
        match (list, statement) {
            (Some((name, _)), _) => match (self.value(item), self.locals.get_mut(name)) {
                (Some(item), Some(Evaluated::Value(Value::List(items)))) => items.push(item),
                _ => _ = self.locals.insert(name.to_owned(), Evaluated::Unknown),
            },
            (None, Stmt::Expr(call)) => _ = self.expr(call),
            _ => {}
        }
    }

    fn with(&mut self, managers: &'a [(Expr, Option<Expr>)], body: &'a [Stmt]) {
        for (manager, target) in managers {
            let thing = self.expr(manager);
            target.iter().for_each(|target| self.assign(target, thing.clone()));
        }
        match managers.iter().any(|(manager, _)| expects_failure(manager)) {
            true => self.expecting_failure(|this| this.run(body)),
            false => self.run(body),
        };
    }

    pub fn assign(&mut self, target: &Expr, thing: Evaluated<'a>) {
        match target {
            Expr::Name(name) => _ = self.locals.insert(name.clone(), thing),
            Expr::Attribute(object, name) if matches!(object.word(), "self" | "cls") => {
                _ = self.locals.insert(format!("self.{name}"), thing)
            }
            Expr::Star(inner) => self.assign(inner, Evaluated::Unknown),
            Expr::List(targets) | Expr::Tuple(targets) => {
                let mut items = sequences::items(thing)
                    .filter(|items| items.len() == targets.len())
                    .unwrap_or_default()
                    .into_iter();
                targets
                    .iter()
                    .for_each(|target| self.assign(target, items.next().unwrap_or_default()));
            }
            _ => {}
        }
    }

    /// Follows a function of the tests. A closure sees all the caller's locals; a method, its `self`.
    pub fn run_helper(
        &mut self,
        scope: &str,
        def: &'a Def,
        arguments: Arguments<Evaluated<'a>>,
        is_closure: bool,
    ) -> Evaluated<'a> {
        let is_shared = |name: &str| is_closure || name == "self" || name.starts_with("self.");
        let shared = self.locals.iter().filter(|(name, _)| is_shared(name));
        let locals: HashMap<_, _> =
            shared.map(|(name, thing)| (name.clone(), thing.clone())).collect();
        self.within(scope, locals, |this| {
            this.take_arguments(def, arguments);
            this.run(&def.body)
        })
    }

    fn take_arguments(&mut self, def: &'a Def, mut arguments: Arguments<Evaluated<'a>>) {
        let mut positional = arguments.positional.into_iter();
        for param in def.params.iter().filter(|param| param.name != "self" && param.name != "cls") {
            let by_name = arguments.keywords.iter().position(|(name, _)| *name == param.name);
            let given = match (param.kind, by_name) {
                (ParamKind::Rest, _) => {
                    Some(sequences::gather(positional.by_ref().collect(), Value::Tuple))
                }
                (ParamKind::Keywords, _) => {
                    let pairs = arguments
                        .keywords
                        .drain(..)
                        .map(|(name, thing)| Some((Value::Str(name), self.stored(thing)?)));
                    Some(pairs.collect::<Option<_>>().map(Value::Dict).into())
                }
                (_, Some(place)) => Some(arguments.keywords.remove(place).1),
                (_, None) => positional.next(),
            };
            let thing = given.or_else(|| Some(self.expr(param.default.as_ref()?)));
            self.locals.insert(param.name.clone(), thing.unwrap_or_default());
        }
    }
}
