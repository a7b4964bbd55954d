//! Which names a module makes public.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use pyrity_corpora::{Api, Value};

use super::{Binding, MAX_ALIASES, Meaning, Names, Project, Scope};
use crate::eval::Evaluator;
use crate::syntax::Expr;

/// The names in `__all__`, as far as reading shows them.
#[derive(Default)]
pub struct All {
    pub names: BTreeSet<String>,
    /// False where there is no `__all__`, or only running the code would fill it.
    pub is_complete: bool,
}

impl<'a> Project<'a> {
    pub fn all(&self, module: &Scope<'a>) -> All {
        let is_filled_by_calls =
            module.unit.facts.hazards.iter().any(|hazard| hazard.what == "changes __all__");
        let mut all = All { names: BTreeSet::new(), is_complete: !is_filled_by_calls };
        self.add_all_of(module, &mut all, &mut Vec::new());
        all
    }

    fn add_all_of(&self, module: &Scope<'a>, all: &mut All, visited: &mut Vec<&'a str>) {
        if visited.contains(&module.unit.name.as_str()) {
            return;
        }
        visited.push(&module.unit.name);
        let borrowed = self.imported_from(module, "__all__").next();
        all.is_complete &= borrowed.is_some() || !module.all.is_empty();
        if visited.len() > MAX_ALIASES * MAX_ALIASES {
            all.is_complete = false;
            return;
        }
        borrowed.into_iter().for_each(|other| self.add_all_of(other, all, visited));
        let mut pending = module.all.clone();
        while let Some(expr) = pending.pop() {
            match (expr, self.owner_of_all(module, expr)) {
                (_, Some(other)) => self.add_all_of(other, all, visited),
                (Expr::Str(name), _) => _ = all.names.insert(name.clone()),
                (Expr::List(items) | Expr::Tuple(items), _) => pending.extend(items),
                (Expr::Binary(left, operator, right), _) if operator == "+" => {
                    pending.extend([&**left, &**right])
                }
                (Expr::Star(inner), _) => pending.push(inner),
                _ => match Evaluator::new(self, &Api::default(), &module.name).value(expr) {
                    Some(Value::List(names) | Value::Tuple(names)) => {
                        all.names.extend(names.into_iter().filter_map(crate::eval::text))
                    }
                    _ => all.is_complete = false,
                },
            }
        }
    }

    /// The module of `module.__all__`.
    fn owner_of_all(&self, module: &Scope<'a>, expr: &Expr) -> Option<&Scope<'a>> {
        match expr {
            Expr::Attribute(other, name) if name == "__all__" => {
                match self.path(&module.name, other)? {
                    Meaning::Module(name) => self.module(&name),
                    // Importing a submodule also binds it in its package.
                    Meaning::Unbound(name) => self.module(&format!("{}.{name}", module.name)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The modules that a module imports a name from.
    fn imported_from(&self, module: &Scope<'a>, name: &str) -> impl Iterator<Item = &Scope<'a>> {
        module.get(name).iter().filter_map(|binding| match binding {
            Binding::Import(imported) if imported.name.is_some() => {
                self.module(&module.unit.absolute(imported)?)
            }
            _ => None,
        })
    }

    /// The names in `__all__`; else those without an underscore that it defines, or takes from
    /// private modules or, as a package, from its own. Each comes with the module to look it up in.
    pub fn exports<'s>(&'s self, module: &'s Scope<'a>, all: &All) -> BTreeMap<String, &'s str> {
        let mut names: BTreeMap<_, _> =
            all.names.iter().map(|name| (name.clone(), module.name.as_str())).collect();
        if all.is_complete {
            return names;
        }
        let is_private = |other: &Scope<'_>| is_private_to(&other.name, &module.name);
        let is_within = |other: &Scope<'_>| {
            other.name.strip_prefix(&module.name).is_some_and(|rest| rest.starts_with('.'))
        };
        let mut pending = vec![(module, All::default())];
        let mut seen = HashSet::from([&module.name]);
        while let Some((scope, all)) = pending.pop() {
            let is_own = |name: &&str| {
                scope.definition(name).is_some()
                    || self.imported_from(scope, name).any(|it| is_private(it) || is_within(it))
            };
            let unlisted = scope.names().filter(|_| !all.is_complete).filter(is_own);
            for name in unlisted
                .chain(all.names.iter().map(String::as_str))
                .filter(|name| !name.starts_with('_'))
            {
                names.entry(name.to_owned()).or_insert(&scope.name);
            }
            let stars = scope
                .stars
                .iter()
                .filter(|_| !all.is_complete)
                .filter_map(|star| self.module(star));
            pending.extend(
                stars
                    .filter(|star| is_private(star) && seen.insert(&star.name))
                    .map(|star| (star, self.all(star))),
            );
        }
        names
    }
}

/// Whether a module's name has a private part beyond what it shares with the importer's.
fn is_private_to(module: &str, importer: &str) -> bool {
    let shared = module.split('.').zip(importer.split('.')).take_while(|(a, b)| a == b).count();
    module.split('.').skip(shared).any(|part| part.starts_with('_'))
}
