//! The names that the body of a module or class binds.

use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::source::Unit;
use crate::syntax::{Assign, ClassDef, Def, Expr, Guard, Imported, Stmt};

#[derive(Debug, Clone, Copy)]
pub enum Binding<'a> {
    Def(&'a Def),
    Class(&'a ClassDef),
    Assign(&'a Assign),
    /// One of several targets, whose value is a part of the assigned one.
    Unpacked(&'a Assign),
    Import(&'a Imported),
}

pub struct Scope<'a> {
    /// Dotted.
    pub name: String,
    pub unit: &'a Unit,
    pub class: Option<&'a ClassDef>,
    /// In the order of their first binding.
    order: Vec<&'a str>,
    /// For each name, the bindings that may be in force at the end.
    bindings: FxHashMap<&'a str, Vec<Binding<'a>>>,
    /// Names that only a type checker sees.
    type_only: Vec<&'a str>,
    /// The modules of `from module import *`.
    pub stars: Vec<String>,
    /// What is assigned or added to `__all__`.
    pub all: Vec<&'a Expr>,
    /// A class's direct bases, dotted.
    pub(super) bases: OnceLock<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reach {
    Always,
    Maybe,
    TypeChecker,
}

impl<'a> Scope<'a> {
    pub fn new(
        name: String,
        unit: &'a Unit,
        class: Option<&'a ClassDef>,
        body: &'a [Stmt],
    ) -> Self {
        let mut scope = Self {
            name,
            unit,
            class,
            order: Vec::new(),
            bindings: FxHashMap::with_capacity_and_hasher(body.len(), Default::default()),
            type_only: Vec::new(),
            stars: Vec::new(),
            all: Vec::new(),
            bases: OnceLock::new(),
        };
        scope.read(body, Reach::Always);
        scope
    }

    pub fn get(&self, name: &str) -> &[Binding<'a>] {
        self.bindings.get(name).map_or(&[], Vec::as_slice)
    }

    /// The names that exist when the code has run.
    pub fn names(&self) -> impl Iterator<Item = &'a str> {
        self.order
            .iter()
            .copied()
            .filter(|name| !self.get(name).is_empty() && !self.type_only.contains(name))
    }

    /// The names that are bound by statements of its own.
    pub fn defined(&self) -> impl Iterator<Item = (&'a str, Binding<'a>)> {
        self.names().filter_map(|name| Some((name, self.definition(name)?)))
    }

    /// The statement that best says what a name is: a `def` or `class`, else an assignment.
    pub fn definition(&self, name: &str) -> Option<Binding<'a>> {
        let rank = |binding: &Binding<'_>| match binding {
            Binding::Def(def) if def.decorator(&["overload"]).is_some() => 1,
            Binding::Def(_) | Binding::Class(_) => 0,
            Binding::Assign(Assign { value: Some(Expr::None) | None, .. }) => 3,
            _ => 2,
        };
        let own = self.get(name).iter().filter(|binding| !matches!(binding, Binding::Import(_)));
        own.copied().min_by_key(rank)
    }

    pub fn defs(&self, name: &str) -> impl Iterator<Item = &'a Def> {
        self.get(name).iter().filter_map(|binding| match binding {
            Binding::Def(def) => Some(*def),
            _ => None,
        })
    }

    fn read(&mut self, body: &'a [Stmt], reach: Reach) {
        for statement in body {
            match statement {
                Stmt::Import(imported) if imported.name.as_deref() == Some("*") => {
                    self.stars.extend(self.unit.absolute(imported))
                }
                Stmt::Import(imported) => {
                    self.bind(imported.bound_name(), Binding::Import(imported), reach)
                }
                Stmt::Def(def)
                    if def.decorator(&["setter", "deleter"]).is_some()
                        && !self.get(&def.name).is_empty() => {}
                Stmt::Def(def) => self.bind(&def.name, Binding::Def(def), reach),
                Stmt::Class(class) => self.bind(&class.name, Binding::Class(class), reach),
                Stmt::Assign(assign) => {
                    assign.targets.iter().for_each(|target| self.assign(target, assign, reach))
                }
                Stmt::Augment(target, _, added) if target.word() == "__all__" => {
                    self.all.push(added)
                }
                Stmt::Expr(Expr::Call(method, arguments)) if adds_to_all(method) => {
                    self.all.extend(arguments.last().map(|added| &added.value))
                }
                Stmt::Delete(targets) if reach == Reach::Always => self.delete(targets),
                Stmt::With(_, body) => self.read(body, reach),
                Stmt::Branch(Guard::TypeChecking, body) => self.read(body, Reach::TypeChecker),
                Stmt::Branch(Guard::Other | Guard::MayRaise, body) | Stmt::For(_, _, body) => {
                    self.read(body, reach.max(Reach::Maybe))
                }
                _ => {}
            }
        }
    }

    fn assign(&mut self, target: &'a Expr, assign: &'a Assign, reach: Reach) {
        match target {
            Expr::Name(name) if name == "__all__" => self.all.extend(&assign.value),
            Expr::Name(name) => self.bind(name, Binding::Assign(assign), reach),
            _ => {
                let names = target
                    .items()
                    .unwrap_or_default()
                    .iter()
                    .filter(|item| matches!(item, Expr::Name(_)));
                names.for_each(|name| self.bind(name.word(), Binding::Unpacked(assign), reach));
            }
        }
    }

    fn delete(&mut self, targets: &[Expr]) {
        for target in targets {
            match target {
                Expr::Name(name) => {
                    self.bindings.get_mut(name.as_str()).into_iter().for_each(Vec::clear)
                }
                _ => self.delete(target.items().unwrap_or_default()),
            }
        }
    }

    fn bind(&mut self, name: &'a str, binding: Binding<'a>, reach: Reach) {
        let bindings = self.bindings.entry(name).or_insert_with(|| {
            self.order.push(name);
            Vec::new()
        });
        match reach {
            Reach::TypeChecker if bindings.is_empty() => self.type_only.push(name),
            Reach::TypeChecker => {}
            _ => self.type_only.retain(|other| *other != name),
        }
        let builds_on_earlier = match binding {
            Binding::Assign(assign) => assign.value.as_ref().is_none_or(|value| wraps(value, name)),
            _ => false,
        };
        if reach == Reach::Always && !builds_on_earlier {
            bindings.retain(|earlier| matches!(earlier, Binding::Def(def) if def.decorator(&["overload"]).is_some()));
        }
        bindings.push(binding);
    }
}

/// Whether it is `decorate(name)`.
fn wraps(value: &Expr, name: &str) -> bool {
    value.arguments().iter().any(|argument| {
        matches!(&argument.value, Expr::Name(given) if given == name)
            || wraps(&argument.value, name)
    })
}

fn adds_to_all(method: &Expr) -> bool {
    matches!(method, Expr::Attribute(list, name) if list.word() == "__all__" && matches!(name.as_str(), "append" | "extend" | "insert"))
}
