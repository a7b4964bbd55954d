//! Assembles the API of a capture from what was read, what imports showed and what the corpus has.

use std::collections::BTreeMap;

use pyrity_corpora::Api;
use pyrity_oracle::Description;

use super::Source;
use super::state::ModuleState;

/// A module that this run has imported is as the import showed it. Any other that has outcomes is as
/// the `previous` corpus has it, since its vectors were made for those signatures.
pub fn assemble(
    source: &Source,
    previous: &Api,
    states: &BTreeMap<String, ModuleState>,
    imported: &BTreeMap<String, Description>,
) -> Api {
    let (analysis, scope) = (&source.analysis, &source.project.config.source);
    let read = &analysis.manifest.api;
    let mut api = Api { world: analysis.world.clone(), ..read.clone() };
    for (module, description) in imported {
        description.apply(module, &mut api);
        let unlisted = description
            .unlisted
            .iter()
            .filter(|function| analysis.modules.contains(module) && scope.selects(&function.name));
        api.functions.extend(unlisted.map(|function| (function.name.clone(), function.clone())));
    }
    // Reading has applied `include` and `exclude` to all but what only the import showed.
    for (name, function) in &mut api.functions {
        let is_selected = function.in_scope
            && analysis.modules.contains(&function.module)
            && (function.is_of_a_program() || scope.selects(name));
        function.world = analysis.world_of(function);
        function.in_scope = read.functions.get(name).map_or(is_selected, |read| read.in_scope);
        function.if_ported |= read
            .functions
            .get(name)
            .map_or(analysis.is_narrowed && !function.is_of_a_program(), |read| read.if_ported);
    }

    let is_gone = |module: &str| {
        matches!(states.get(module), Some(ModuleState::Retired | ModuleState::Lost(_)))
    };
    let is_kept = |module: &str| {
        is_gone(module)
            || (analysis.modules.contains(module)
                && states.get(module) == Some(&ModuleState::Current))
    };
    api.take_modules(previous, is_kept);
    let gone = previous.modules.iter().filter(|(name, _)| is_gone(name));
    api.modules.extend(gone.map(|(name, module)| (name.clone(), module.clone())));
    if !states.keys().any(|module| is_kept(module)) {
        return api;
    }

    // The vectors that are kept may need classes and constructors that this run has not imported.
    for (name, helper) in previous
        .functions
        .iter()
        .filter(|(_, function)| !function.in_scope && !function.is_of_a_program())
    {
        if api
            .functions
            .get(name)
            .is_none_or(|known| !known.in_scope && !imported.contains_key(&helper.module))
        {
            api.functions.insert(name.clone(), helper.clone());
        }
    }
    for (name, class) in
        previous.classes.iter().filter(|(_, class)| api.modules.contains_key(&class.module))
    {
        if !(imported.contains_key(&class.module) && api.classes.contains_key(name)) {
            api.classes.insert(name.clone(), class.clone());
        }
    }
    api
}
