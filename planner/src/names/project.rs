//! Looks names up across the modules of a source and its tests, as Python would.

use pyrity_corpora::short_name;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Binding, Importable, Meaning, Names, Scope, owner};
use crate::source::{Role, Tree, Unit};
use crate::syntax::{Def, Imported, Stmt};

pub struct Project<'a> {
    modules: FxHashMap<&'a str, Scope<'a>>,
    classes: FxHashMap<String, Scope<'a>>,
    /// The same modules and classes, as `.pyi` files describe them.
    stubs: FxHashMap<String, Scope<'a>>,
    importable: Importable<'a>,
    /// Every name in a module from which another imports `*`.
    starred: FxHashSet<&'a str>,
}

/// The scope of a module, and then of each class in it.
fn scopes<'a>(unit: &'a Unit, body: &'a [Stmt]) -> Vec<Scope<'a>> {
    let mut scopes = vec![Scope::new(unit.name.clone(), unit, None, body)];
    let mut next = 0;
    while let Some(outer) = scopes.get(next) {
        let inner = outer.defined().filter_map(|(name, binding)| match binding {
            Binding::Class(class) => {
                Some(Scope::new(format!("{}.{name}", outer.name), unit, Some(class), &class.body))
            }
            _ => None,
        });
        scopes.extend(inner.collect::<Vec<_>>());
        next += 1;
    }
    scopes
}

impl<'a> Project<'a> {
    pub fn new(tree: &'a Tree) -> Self {
        // The source comes last, so that it hides a test of the same name.
        let units = tree.tests.par_iter().chain(&tree.sources);
        let all: Vec<_> = units.flat_map_iter(|unit| scopes(unit, &unit.facts.body)).collect();
        let (mut modules, mut classes) = (
            FxHashMap::default(),
            FxHashMap::with_capacity_and_hasher(all.len(), Default::default()),
        );
        for scope in all {
            match scope.class {
                Some(_) => classes.insert(scope.name.clone(), scope),
                None => modules.insert(scope.unit.name.as_str(), scope),
            };
        }
        let stubs =
            tree.sources.iter().filter_map(|unit| Some(scopes(unit, &unit.stub.as_ref()?.body)));
        let starred: FxHashSet<&str> =
            modules.values().flat_map(|scope| &scope.stars).map(String::as_str).collect();
        Self {
            starred: starred
                .into_iter()
                .filter_map(|name| modules.get(name))
                .flat_map(Scope::names)
                .collect(),
            importable: Importable::new(&tree.sources),
            stubs: stubs.flatten().map(|scope| (scope.name.clone(), scope)).collect(),
            modules,
            classes,
        }
    }

    pub fn module(&self, name: &str) -> Option<&Scope<'a>> {
        self.modules.get(name)
    }

    /// A module that is not a test.
    pub fn source(&self, name: &str) -> Option<&'a Unit> {
        self.importable.source(name)
    }

    pub fn class(&self, name: &str) -> Option<&Scope<'a>> {
        self.classes.get(name)
    }

    /// The classes of the source, by name.
    pub fn source_classes(&self) -> Vec<&Scope<'a>> {
        let mut classes: Vec<_> =
            self.classes.values().filter(|class| class.unit.role < Role::Test).collect();
        classes.sort_unstable_by_key(|class| &class.name);
        classes
    }

    /// A module or a class.
    pub fn scope(&self, name: &str) -> Option<&Scope<'a>> {
        self.module(name).or_else(|| self.class(name))
    }

    pub fn stub(&self, name: &str) -> Option<&Scope<'a>> {
        self.stubs.get(name)
    }

    /// Follows imports to where a module's name is defined. Of several ways, one that ends in
    /// Python source wins.
    pub fn lookup(&self, module: &str, name: &str) -> Meaning<'_> {
        let mut pending = vec![(module.to_owned(), name)];
        let mut seen = FxHashSet::default();
        let mut fallback = None;
        while let Some((module, name)) = pending.pop() {
            let dotted = || format!("{module}.{name}");
            let Some(scope) = self.module(&module) else {
                fallback.get_or_insert_with(|| self.as_module(dotted()));
                continue;
            };
            match scope.definition(name).map(|binding| meaning(dotted(), binding)) {
                Some(found @ (Meaning::Class(_) | Meaning::Function(_)))
                    if scope.unit.role != Role::Compiled =>
                {
                    return found;
                }
                Some(found) => _ = fallback.get_or_insert(found),
                None => {}
            }
            let ways_on = self.ways_on(scope, name, &mut fallback).into_iter().rev();
            pending.extend(ways_on.filter(|way| seen.insert(way.clone())));
            if fallback.is_none() && pending.is_empty() && scope.unit.is_package() {
                fallback = Some(self.as_module(dotted()))
                    .filter(|found| matches!(found, Meaning::Module(_)));
            }
        }
        fallback.unwrap_or_else(|| Meaning::Unbound(name.to_owned()))
    }

    /// The modules that `scope` may have a name from, each with what the name is called there.
    fn ways_on<'n, 's>(
        &'s self,
        scope: &Scope<'a>,
        name: &'n str,
        fallback: &mut Option<Meaning<'s>>,
    ) -> Vec<(String, &'n str)>
    where
        'a: 'n,
    {
        let mut ways = Vec::new();
        for binding in scope.get(name) {
            let Binding::Import(imported) = binding else { continue };
            match (self.imported_module(scope.unit, imported), imported.name.as_deref()) {
                (module, Some(original)) => ways.push((module, original)),
                (module, None) => _ = fallback.get_or_insert_with(|| self.as_module(module)),
            }
        }
        if scope.get(name).is_empty() && self.starred.contains(name) {
            let stars = scope.stars.iter().rev().filter(|star| self.module(star).is_some());
            ways.extend(stars.map(|star| (star.clone(), name)));
        }
        ways
    }

    /// The module that an import binds, or takes its name from.
    fn imported_module(&self, unit: &Unit, imported: &Imported) -> String {
        let module = match (&imported.name, &imported.alias) {
            (None, None) => imported.bound_name().to_owned(),
            _ => unit.absolute(imported).unwrap_or_default(),
        };
        // Test runners put a test's own folder on `sys.path`.
        let sibling = (unit.role == Role::Test && self.module(&module).is_none())
            .then(|| format!("{}.{module}", owner(&unit.name)));
        sibling.filter(|sibling| self.module(sibling).is_some()).unwrap_or(module)
    }

    fn as_module(&self, name: String) -> Meaning<'_> {
        let top = name.split('.').next().unwrap_or_default();
        match self.module(&name).is_some() || self.importable.is_folder(&name) {
            true => Meaning::Module(name),
            false if self.source(top).is_some() => Meaning::Unbound(name),
            false => Meaning::External(name),
        }
    }
}

fn meaning(dotted: String, binding: Binding<'_>) -> Meaning<'_> {
    match binding {
        Binding::Def(_) => Meaning::Function(dotted),
        Binding::Class(_) => Meaning::Class(dotted),
        Binding::Assign(assign) => Meaning::Data(dotted, assign),
        Binding::Unpacked(_) | Binding::Import(_) => Meaning::Unbound(dotted),
    }
}

impl Names for Project<'_> {
    fn global(&self, scope: &str, name: &str) -> Meaning<'_> {
        let Some(class) = self.class(scope) else {
            return match (
                self.lookup(scope, name),
                self.stub(scope).and_then(|stub| stub.definition(name)),
            ) {
                (Meaning::Unbound(_), Some(alias @ Binding::Assign(_))) => {
                    meaning(format!("{scope}.{name}"), alias)
                }
                (found, _) => found,
            };
        };
        // A field or method may share the name of the type in its own hint, as in `date: date`.
        match class.definition(name) {
            Some(binding @ (Binding::Class(_) | Binding::Assign(_)))
                if name.trim_start_matches('_').starts_with(char::is_uppercase) =>
            {
                meaning(format!("{scope}.{name}"), binding)
            }
            _ => self.lookup(&class.unit.name, name),
        }
    }

    fn member(&self, of: &Meaning<'_>, name: &str) -> Meaning<'_> {
        let dotted = format!("{}.{name}", of.name());
        match of {
            Meaning::Module(module) => self.lookup(module, name),
            Meaning::Class(class) => {
                match self.class(class).and_then(|class| class.definition(name)) {
                    Some(binding) => meaning(dotted, binding),
                    None => Meaning::Function(dotted),
                }
            }
            Meaning::External(_) => Meaning::External(dotted),
            _ => Meaning::Unbound(dotted),
        }
    }

    fn import(&self, scope: &str, imported: &Imported) -> Meaning<'_> {
        let module = self.scope(scope).map(|scope| self.imported_module(scope.unit, imported));
        match &imported.name {
            Some(name) => self.lookup(&module.unwrap_or_default(), name),
            None => self.as_module(module.unwrap_or_default()),
        }
    }

    fn helper(&self, function: &str) -> Option<(&str, &Def)> {
        let scope = self.scope(owner(function)).filter(|scope| scope.unit.role == Role::Test)?;
        let mut scopes = self.lineage(scope).classes.into_iter();
        scopes.find_map(|scope| {
            Some((scope.unit.name.as_str(), scope.defs(short_name(function)).next()?))
        })
    }
}
