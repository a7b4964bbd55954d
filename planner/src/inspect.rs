//! Reads a source tree into an [`Inspection`].

use pyrity_corpora::{Api, LeftOut, LeftOutKind, Module};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use crate::api::{Builder, ExportPath, Selector, is_left_to_python, set_aside_unmentioned};
use crate::imports::{phases, source_module, tidy};
use crate::inspection::Leads;
use crate::names::{Importable, Project};
use crate::source::{Tree, Unit, read_tree};
use crate::{Error, Inspection, Problem, Settings, SourceModule, sightings};

pub fn inspect(settings: &Settings) -> Result<Inspection, Error> {
    Sources::read(settings.clone())?.inspect()
}

/// The files of a source tree, each read on its own.
pub struct Sources {
    pub(crate) settings: Settings,
    pub(crate) tree: Tree,
    selector: Selector,
}

impl Sources {
    pub fn read(settings: Settings) -> Result<Self, Error> {
        Ok(Self { selector: Selector::new(&settings)?, tree: read_tree(&settings)?, settings })
    }

    pub fn inspect(&self) -> Result<Inspection, Error> {
        let Self { tree, selector, .. } = self;
        let project = Project::new(tree);
        let builder = Builder::new(&project, &tree.sources, selector);
        let (catalog, (mut modules, problems)) = rayon::join(|| builder.build(), || self.modules());
        let mut api = catalog.api;

        let in_scope = api
            .functions
            .values()
            .filter(|function| function.in_scope)
            .map(|function| &function.module);
        let with_content: FxHashSet<_> = in_scope
            .chain(catalog.selected.iter().map(|class| &api.classes[class].module))
            .collect();
        for module in &mut modules {
            module.in_scope = selector.selects_module(&ExportPath::to_module(&module.name))
                || with_content.contains(&module.name);
        }
        let faults: Vec<_> =
            tree.sources.iter().map(|unit| fault(unit, &modules, selector)).collect();
        builder.check_patterns(&tree.sources)?;
        for (module, fault) in modules.iter_mut().zip(faults) {
            module.in_scope |= fault.is_some();
            let mut imports: Vec<_> =
                module.imports.iter().map(|import| import.module.clone()).collect();
            tidy(&mut imports);
            api.modules
                .insert(module.name.clone(), Module { path: module.path.clone(), imports, fault });
        }

        let sightings = sightings::find(&project, &api, tree);
        let spare = set_aside_unmentioned(
            &mut api,
            catalog.selected.iter().map(String::as_str),
            [].into_iter(),
        );
        let left_out =
            special_methods(&api, &modules).chain(tree.left_out.iter().cloned()).collect();
        Ok(Inspection {
            left_out,
            api,
            phases: phases(&modules),
            modules,
            problems,
            tests: tree.test_paths.clone(),
            leads: Leads { spare, sightings, documented: catalog.documented, ..Leads::default() },
        })
    }

    /// The modules, none of them yet in scope, and what is wrong in any file.
    pub(crate) fn modules(&self) -> (Vec<SourceModule>, Vec<Problem>) {
        let tree = &self.tree;
        let importable = Importable::new(&tree.sources);
        let (modules, problems): (Vec<_>, Vec<_>) =
            tree.sources.par_iter().map(|unit| source_module(&importable, unit)).unzip();
        let in_tests = tree.tests.iter().filter_map(|unit| {
            unit.facts
                .damage
                .as_ref()
                .map(|damage| unit.problem(damage.line, damage.message.clone()))
        });
        let mut problems: Vec<_> = problems
            .into_iter()
            .flatten()
            .chain(in_tests)
            .chain(tree.problems.iter().cloned())
            .collect();
        tidy(&mut problems);
        (modules, problems)
    }
}

/// The special methods of classes in scope that only Python's own machinery calls.
fn special_methods<'a>(api: &'a Api, modules: &'a [SourceModule]) -> impl Iterator<Item = LeftOut> {
    let is_left_out = |name: &&String| {
        name.rsplit_once('.').is_some_and(|(class, method)| {
            is_left_to_python(method)
                && !api.functions.contains_key(*name)
                && api.members(class).any(|member| member.in_scope)
        })
    };
    let names =
        modules.iter().flat_map(|module| &module.definitions).map(|definition| &definition.name);
    names.filter(is_left_out).map(|name| LeftOut {
        kind: LeftOutKind::SpecialMethod,
        name: name.clone(),
        why: "`include` does not name it".into(),
    })
}

/// Why functions in scope may be missing from a module.
fn fault(unit: &Unit, modules: &[SourceModule], selector: &Selector) -> Option<String> {
    let damage = unit.facts.damage.as_ref().filter(|damage| damage.is_fatal)?;
    let route = ExportPath::to_module(&unit.name);
    // What a private module defines is public through a module that takes all its names.
    let may_be_exported = || {
        let mut importers = modules
            .iter()
            .filter(|module| module.imports.iter().any(|import| import.module == unit.name));
        !route.hidden.is_empty()
            && !selector.excludes(&route)
            && importers.any(|module| selector.selects_module(&ExportPath::to_module(&module.name)))
    };
    let is_needed = selector.may_select_within(&route)
        || (unit.role != crate::source::Role::Compiled && may_be_exported());
    is_needed.then(|| format!("{}:{}: {}", unit.path, damage.line, damage.message))
}
