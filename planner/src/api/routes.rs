//! Collects, for each definition at the top of a module, the names under which it can be reached.

use std::collections::BTreeMap;

use pyrity_corpora::short_name;
use rayon::prelude::*;

use super::selection::{ExportPath, Selector};
use crate::names::{Meaning, Names, Project, Scope, owner};
use crate::source::Unit;

#[derive(Default)]
pub struct Reachable {
    pub routes: Vec<ExportPath>,
    /// Whether an `__all__` names it.
    pub is_listed: bool,
}

/// By the dotted name of the definition.
pub fn collect(
    project: &Project<'_>,
    sources: &[Unit],
    selector: &Selector,
) -> BTreeMap<String, Reachable> {
    let modules = sources.par_iter().filter_map(|unit| project.module(&unit.name));
    let found: Vec<_> =
        modules.flat_map_iter(|module| of_module(project, module, selector)).collect();
    let mut all = BTreeMap::<String, Reachable>::new();
    for (defined, route, is_listed) in found {
        let reachable = all.entry(defined).or_default();
        reachable.is_listed |= is_listed;
        reachable.routes.push(route);
    }
    all
}

fn of_module<'a>(
    project: &Project<'a>,
    module: &Scope<'a>,
    selector: &Selector,
) -> Vec<(String, ExportPath, bool)> {
    let here = ExportPath::to_module(&module.name);
    let all = project.all(module);
    let exports =
        if selector.opens(&here) { project.exports(module, &all) } else { BTreeMap::new() };
    let mut found = Vec::new();
    for (name, home) in &exports {
        let (route, is_listed) = (here.then(name, true), all.names.contains(name));
        let Some(defined) =
            definition(project, module, project.lookup(home, name), name, is_listed)
        else {
            continue;
        };
        if defined != route.path {
            let by_own_name = ExportPath { path: defined.clone(), hidden: route.hidden.clone() };
            found.push((defined.clone(), by_own_name, is_listed));
        }
        found.push((defined, route, is_listed));
    }
    let unexported = module.defined().filter(|(name, _)| !exports.contains_key(*name));
    found.extend(
        unexported
            .map(|(name, _)| here.then(name, false))
            .map(|route| (route.path.clone(), route, false)),
    );
    found
}

/// Where an exported name is defined; `None` for modules and for what is not the source's own.
fn definition(
    project: &Project<'_>,
    module: &Scope<'_>,
    meaning: Meaning<'_>,
    name: &str,
    is_listed: bool,
) -> Option<String> {
    match (&meaning, project.unalias(meaning.clone())) {
        (_, Meaning::Module(_)) | (Meaning::External(_), _) => None,
        (_, Meaning::Class(class)) => Some(class),
        // Under another name, an alias is a function of its own, which the port may lack.
        (_, Meaning::Function(original))
            if short_name(&original) == name && project.module(owner(&original)).is_some() =>
        {
            Some(original)
        }
        (Meaning::Unbound(dotted), _) if project.source(owner(dotted)).is_some() => {
            Some(dotted.clone())
        }
        (Meaning::Unbound(_), _) => {
            let may_be_foreign = module.stars.iter().any(|star| {
                project.module(star).is_none()
                    && project.source(star.split('.').next().unwrap_or_default()).is_none()
            });
            (!(may_be_foreign && is_listed)).then(|| format!("{}.{name}", module.name))
        }
        _ => Some(meaning.name().to_owned()),
    }
}
