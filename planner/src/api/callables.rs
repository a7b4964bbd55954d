//! Functions that no `def` names: aliases, lambdas, partials, bound methods and wrappers.

use pyrity_corpora::{Param, ParamKind, Type, short_name};

use super::functions::{Draft, Reader, is_property};
use crate::names::{Binding, MAX_ALIASES, Meaning, Names, Scope, owner};
use crate::syntax::{Assign, Def, Expr};

/// Functions of the standard library that wrap a function and keep its parameters.
const WRAPPERS: &[&str] = &[
    "cache",
    "lru_cache",
    "wraps",
    "update_wrapper",
    "singledispatch",
    "contextmanager",
    "staticmethod",
    "classmethod",
    "deprecated",
];
/// Functions of the standard library that make a function.
const MAKERS: &[&str] = &["partial", "partialmethod", "itemgetter", "attrgetter", "methodcaller"];

impl<'a> Reader<'_, 'a> {
    /// The function that an expression of `scope` makes, if it makes one.
    pub fn callable(&self, scope: &Scope<'a>, expr: &'a Expr, depth: usize) -> Option<Draft> {
        match expr {
            _ if depth > MAX_ALIASES => None,
            Expr::Lambda(params, _) => {
                Some(Draft::with_params(self.params(&scope.name, params, &mut self.hints(None))))
            }
            Expr::Name(name) if scope.class.is_some() && scope.definition(name).is_some() => {
                self.bound_name(scope, name, depth)
            }
            Expr::Name(_) | Expr::Attribute(..) => self.named(scope, expr, depth),
            Expr::Call(..) => self.made(scope, expr, depth),
            Expr::Other(branches) if branches.len() == 3 => {
                self.callable(scope, &branches[0], depth + 1)
            }
            _ => None,
        }
    }

    fn bound_name(&self, scope: &Scope<'a>, name: &str, depth: usize) -> Option<Draft> {
        match scope.definition(name)? {
            Binding::Def(def) => Some(self.def(scope, def, None)),
            Binding::Assign(assign) => self.callable(scope, assign.value.as_ref()?, depth + 1),
            _ => None,
        }
    }

    fn named(&self, scope: &Scope<'a>, expr: &'a Expr, depth: usize) -> Option<Draft> {
        match self.project.path(&scope.name, expr) {
            Some(Meaning::Function(name) | Meaning::Data(name, _)) => {
                let (definer, _) = self
                    .project
                    .lineage(self.project.scope(owner(&name))?)
                    .find(short_name(&name))?;
                let draft = self.bound_name(definer, short_name(&name), depth)?;
                let is_class_method = definer
                    .defs(short_name(&name))
                    .any(|def| def.decorator(&["classmethod"]).is_some());
                Some(if is_class_method { draft.without_receiver() } else { draft })
            }
            _ => self.bound_method(scope, expr, depth),
        }
    }

    /// `instance.method`, where the instance is of a class of the source or a compiled pattern.
    fn bound_method(&self, scope: &Scope<'a>, expr: &Expr, depth: usize) -> Option<Draft> {
        let Expr::Attribute(object, name) = expr else { return None };
        let (home, made) = match self.project.path(&scope.name, object) {
            Some(Meaning::Data(variable, Assign { value: Some(value), .. })) => {
                (owner(&variable).to_owned(), value)
            }
            _ => (scope.name.clone(), &**object),
        };
        let Expr::Call(maker, _) = made else { return None };
        match self.project.path(&home, maker)? {
            Meaning::Class(class) => {
                let (definer, _) = self.project.lineage(self.project.class(&class)?).find(name)?;
                let is_property = definer.defs(name).any(is_property);
                self.bound_name(definer, name, depth)
                    .filter(|_| !is_property)
                    .map(Draft::without_receiver)
            }
            Meaning::External(maker) if maker == "re.compile" && name != "pattern" => {
                Some(Draft::unknown())
            }
            _ => None,
        }
    }

    fn made(&self, scope: &Scope<'a>, call: &'a Expr, depth: usize) -> Option<Draft> {
        let wrapped = || {
            call.arguments()
                .iter()
                .take(2)
                .find_map(|argument| self.callable(scope, &argument.value, depth + 1))
        };
        let word = call.word();
        if word == "cast" {
            return self.callable(scope, call.positional(1)?, depth + 1);
        }
        if word.starts_with("partial") && MAKERS.contains(&word) {
            let function =
                call.positional(0).and_then(|first| self.callable(scope, first, depth + 1));
            return Some(
                function.map_or_else(Draft::unknown, |draft| partially_applied(draft, call)),
            );
        }
        let is_factory = self.makes_functions(scope, call);
        let is_known = is_factory || MAKERS.contains(&word) || WRAPPERS.contains(&word);
        is_known.then(|| wrapped().unwrap_or_else(Draft::unknown))
    }

    /// Whether a call is of a function of the source that returns functions.
    fn makes_functions(&self, scope: &Scope<'a>, mut call: &Expr) -> bool {
        while let Expr::Call(callee, _) = call {
            call = callee;
        }
        let Some(Meaning::Function(name)) = self.project.path(&scope.name, call) else {
            return false;
        };
        self.project.scope(owner(&name)).is_some_and(|home| {
            let by_hint =
                |def: &Def| def.returns.as_ref().is_some_and(|hint| hint.word() == "Callable");
            home.defs(short_name(&name)).any(|def| {
                by_hint(def)
                    || home
                        .unit
                        .facts
                        .outline_at(def.line)
                        .is_some_and(|outline| outline.returns_function)
            })
        })
    }

    /// Whether a variable may hold a function although reading shows none: neither a hint nor a
    /// class says otherwise.
    pub fn may_be_function(&self, scope: &Scope<'a>, assign: &Assign) -> bool {
        let is_data = |home: &str, hint: &Option<Expr>| {
            hint.as_ref().is_some_and(|hint| {
                !matches!(self.hints(None).read(home, hint), Type::Any | Type::Unsupported(_))
            })
        };
        let makes_data = |callee: &Expr| match self.project.path(&scope.name, callee) {
            Some(Meaning::Function(name)) => self.project.scope(owner(&name)).is_some_and(|home| {
                home.defs(short_name(&name)).any(|def| is_data(&home.name, &def.returns))
            }),
            Some(Meaning::External(_)) => {
                callee.word().starts_with(char::is_uppercase) || callee.word() == "getLogger"
            }
            _ => true,
        };
        match &assign.value {
            _ if is_data(&scope.name, &assign.hint) => false,
            Some(Expr::Call(callee, _)) => {
                matches!(**callee, Expr::Call(..)) || !makes_data(callee)
            }
            value => matches!(value, Some(Expr::Name(_) | Expr::Attribute(..) | Expr::Index(..))),
        }
    }
}

/// What is left to give after `partial(function, ...)`.
fn partially_applied(mut draft: Draft, call: &Expr) -> Draft {
    let params = &mut draft.signature.params;
    let by_position =
        |param: &Param| matches!(param.kind, ParamKind::PositionalOnly | ParamKind::Positional);
    let places = params.iter().take_while(|param| by_position(param)).count();
    let given = call
        .arguments()
        .iter()
        .filter(|argument| argument.keyword.is_none())
        .count()
        .saturating_sub(1);
    let receivers = usize::from(call.word() == "partialmethod").min(places);
    params.drain(receivers..places.min(receivers + given));
    let is_given = |param: &Param| call.keyword(&param.name).is_some();
    if let Some(first) = params.iter().position(|param| by_position(param) && is_given(param)) {
        params[first..]
            .iter_mut()
            .filter(|param| by_position(param))
            .for_each(|param| param.kind = ParamKind::KeywordOnly);
        params.retain(|param| param.kind != ParamKind::Rest);
    }
    params.retain(|param| !is_given(param));
    draft
}
