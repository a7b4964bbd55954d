//! Builds the API: the functions in scope, and every class with its constructor.

mod callables;
mod classes;
mod functions;
mod members;
mod mentions;
mod records;
mod routes;
mod selection;

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Api, Class, ClassKind, Field, Kind, Type, short_name};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

pub use functions::loose_type;
pub use members::is_left_to_python;
pub use mentions::{concrete_classes, set_aside_unmentioned};
pub use selection::{ExportPath, Selector};

use crate::Error;
use crate::names::{Binding, Project, Scope, owner};
use crate::source::Unit;
use functions::{Draft, Reader};
use members::Members;
use routes::Reachable;

pub struct Catalog {
    /// Without its modules.
    pub api: Api,
    /// The classes in scope.
    pub selected: BTreeSet<String>,
    pub documented: BTreeMap<String, Vec<(String, Type)>>,
}

pub struct Builder<'p, 'a> {
    project: &'p Project<'a>,
    selector: &'p Selector,
    reachable: BTreeMap<String, Reachable>,
}

/// A class, read in full.
struct ReadClass {
    name: String,
    is_selected: bool,
    fields: Vec<Field>,
    drafts: Vec<Draft>,
}

impl<'p, 'a> Builder<'p, 'a> {
    pub fn new(project: &'p Project<'a>, sources: &[Unit], selector: &'p Selector) -> Self {
        Self { project, selector, reachable: routes::collect(project, sources, selector) }
    }

    pub fn build(&self) -> Catalog {
        let scopes = self.project.source_classes();
        let classes = scopes
            .par_iter()
            .map(|scope| (scope.name.clone(), classes::class(self.project, scope)));
        let mut api = Api { classes: classes.collect(), ..Api::default() };
        let bags: Vec<_> = classes::attribute_bags(self.project).collect();
        api.classes.extend(bags.iter().map(|(class, _)| (class.name.clone(), class.clone())));
        let reader = Reader { project: self.project, classes: &api };
        let extended = self.extended(&api, &scopes);
        let read_class = |scope: &&'p Scope<'a>| {
            self.class(reader, &api.classes[&scope.name], scope, extended.contains(&scope.name))
        };
        let classes: Vec<_> = scopes.par_iter().map(read_class).collect();
        let mut drafts: Vec<_> = self
            .reachable
            .par_iter()
            .filter_map(|(name, reachable)| self.top_level(reader, name, reachable))
            .collect();
        let mut selected = BTreeSet::new();
        drafts.reserve(classes.iter().map(|class| class.drafts.len()).sum());
        for class in classes {
            api.classes.entry(class.name.clone()).and_modify(|known| known.fields = class.fields);
            selected.extend(class.is_selected.then_some(class.name));
            drafts.extend(class.drafts);
        }
        let with_types = drafts.iter_mut().filter(|draft| !draft.documented.is_empty());
        let documented = with_types
            .map(|draft| (draft.signature.name.clone(), std::mem::take(&mut draft.documented)))
            .collect();
        let mut functions: Vec<_> = drafts
            .into_par_iter()
            .map(|draft| (draft.signature.name.clone(), draft.signature))
            .collect();
        functions.extend(
            bags.into_iter().map(|(_, constructor)| (constructor.name.clone(), constructor.into())),
        );
        functions.par_sort_by(|a, b| a.0.cmp(&b.0));
        // Collecting them would make one more copy of each.
        api.functions.extend(functions.into_iter().map(|(name, signature)| (name, *signature)));
        Catalog { api, selected, documented }
    }

    /// The ancestors of the classes in scope that have instances.
    fn extended(&self, api: &Api, scopes: &[&'p Scope<'a>]) -> FxHashSet<&'p String> {
        let is_heir = |scope: &&&Scope<'a>| {
            api.classes[&scope.name].kind != ClassKind::Abstract
                && self.selector.selects(&scope.name, &self.class_routes(&scope.name))
        };
        let ancestors = scopes
            .par_iter()
            .filter(is_heir)
            .flat_map_iter(|scope| self.project.lineage(scope).classes.into_iter().skip(1));
        ancestors.map(|ancestor| &ancestor.name).collect()
    }

    /// A function or constant of a module, if it is in scope.
    fn top_level(
        &self,
        reader: Reader<'_, 'a>,
        name: &str,
        reachable: &Reachable,
    ) -> Option<Draft> {
        let module = self.project.module(owner(name))?;
        let (word, binding) = (short_name(name), module.definition(short_name(name)));
        if matches!(binding, Some(Binding::Class(_)))
            || !self.selector.selects(name, &reachable.routes)
        {
            return None;
        }
        let may_be_function =
            word.trim_start_matches('_').starts_with(char::is_lowercase) && !word.starts_with("__");
        let mut draft = match binding {
            Some(Binding::Def(def)) => reader.def(module, def, None),
            Some(Binding::Assign(assign)) => {
                let function =
                    assign.value.as_ref().and_then(|value| reader.callable(module, value, 0));
                let unread = || {
                    (reachable.is_listed
                        && may_be_function
                        && reader.may_be_function(module, assign))
                    .then(Draft::unknown)
                };
                function
                    .or_else(|| reader.constant(module, word, assign))
                    .or_else(unread)?
                    .at(module, assign.line)
            }
            Some(Binding::Unpacked(assign)) if !word.contains(char::is_lowercase) => {
                Draft::of_data(Kind::Constant, Type::Any).at(module, assign.line)
            }
            // Made at run time or compiled, so known by name alone.
            None if may_be_function => Draft::unknown().at(module, 1),
            _ => return None,
        };
        let signature = &mut draft.signature;
        (signature.name, signature.module, signature.in_scope) =
            (name.to_owned(), module.name.clone(), true);
        Some(draft)
    }

    fn class_routes(&self, class: &str) -> Vec<ExportPath> {
        let mut routes =
            self.reachable.get(class).map(|reachable| reachable.routes.clone()).unwrap_or_default();
        if self.project.module(owner(class)).is_none() && class.contains('.') {
            let name = short_name(class);
            routes.extend(
                self.class_routes(owner(class))
                    .iter()
                    .map(|outer| outer.then(name, !name.starts_with('_'))),
            );
        }
        routes
    }

    fn class(
        &self,
        reader: Reader<'_, 'a>,
        class: &Class,
        scope: &'p Scope<'a>,
        is_extended: bool,
    ) -> ReadClass {
        let routes = self.class_routes(&class.name);
        let is_selected = self.selector.selects(&class.name, &routes);
        let selects = |name: &str| match self.selector.is_default() {
            true => is_selected && members::is_public(name),
            false => {
                let routes: Vec<_> =
                    routes.iter().map(|route| route.then(name, members::is_public(name))).collect();
                self.selector.selects(&format!("{}.{name}", class.name), &routes)
            }
        };
        let members = Members::new(reader, class, scope);
        let (constructor, is_spelled_out) = members.constructor();
        let listed = members.list(&constructor.signature.params, &selects);
        let attributes = listed.iter().filter(|(name, draft)| {
            draft.signature.kind == Kind::Attribute
                && (!name.starts_with('_') || class.kind == ClassKind::TypedDict)
        });
        let fields = attributes
            .map(|(name, draft)| Field {
                name: (*name).to_owned(),
                ty: draft.signature.returns.clone(),
            })
            .collect();
        let is_callable = |draft: &Draft| match class.kind {
            ClassKind::Exception | ClassKind::TypedDict => false,
            ClassKind::Abstract if classes::is_protocol(self.project, scope) => false,
            // Its methods are listed under the classes that have instances.
            ClassKind::Abstract => !(is_extended && draft.signature.needs_instance()),
            ClassKind::Enum => !(class.members.is_empty() && draft.signature.needs_instance()),
            ClassKind::Plain | ClassKind::Record => true,
        };
        let in_scope =
            listed.into_iter().filter(|(name, draft)| is_callable(draft) && selects(name));
        let mut drafts: Vec<_> = in_scope.map(|(name, draft)| (name, draft, true)).collect();
        match class.kind {
            ClassKind::Enum
                if drafts.iter().any(|(_, draft, _)| draft.signature.needs_instance()) =>
            {
                drafts.extend(
                    members.enum_members().map(|(name, draft)| (name, draft, selects(name))),
                );
            }
            ClassKind::Plain | ClassKind::Record => {
                drafts.push(("__init__", constructor, selects("__init__") && is_spelled_out))
            }
            _ => {}
        }
        // The whole API is sorted quickly if its parts are.
        drafts.sort_by_cached_key(|(name, ..)| *name);
        let named = |(name, mut draft, in_scope): (&str, Draft, bool)| {
            let signature = &mut draft.signature;
            (signature.name, signature.module) =
                ([&class.name, ".", name].concat(), class.module.clone());
            (signature.class, signature.in_scope) = (Some(class.name.clone()), in_scope);
            draft
        };
        let is_selected = is_selected || drafts.iter().any(|(_, _, in_scope)| *in_scope);
        ReadClass {
            name: class.name.clone(),
            is_selected,
            fields,
            drafts: drafts.into_iter().map(named).collect(),
        }
    }

    /// Fails on a pattern that has matched nothing, naming the nearest name.
    pub fn check_patterns(&self, sources: &[Unit]) -> Result<(), Error> {
        self.selector.check_all_used(|| {
            let mut known: Vec<_> = sources.iter().map(|unit| unit.name.clone()).collect();
            known.extend(
                self.reachable
                    .values()
                    .flat_map(|reachable| &reachable.routes)
                    .map(|route| route.path.clone()),
            );
            for class in self.project.source_classes() {
                let members =
                    self.project.lineage(class).classes.into_iter().flat_map(Scope::names);
                known.extend(members.map(|name| format!("{}.{name}", class.name)));
            }
            known
        })
    }
}
