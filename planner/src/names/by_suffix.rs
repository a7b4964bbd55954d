//! Looks names up in an API, where any unambiguous end of a dotted name will do.

use pyrity_corpora::{Api, short_name};

use super::{Meaning, Names, owner};

/// The classes and the module-level functions that a user may mean by `written`.
pub fn candidates<'a>(api: &'a Api, written: &str) -> Vec<&'a str> {
    let functions = api.functions.values().filter(|function| function.class.is_none());
    let names =
        functions.map(|function| &function.name).chain(api.classes.keys()).map(String::as_str);
    let namesakes: Vec<_> = names.filter(|name| short_name(name) == short_name(written)).collect();
    let (suffix, package) = (format!(".{written}"), format!("{}.", owner(written)));
    let tests: [&dyn Fn(&str) -> bool; 3] = [
        &|name| name == written,
        &|name| name.ends_with(&suffix),
        // A package may hand out what its modules define.
        &|name| name.starts_with(&package),
    ];
    let found =
        tests.map(|test| namesakes.iter().copied().filter(|name| test(name)).collect::<Vec<_>>());
    found.into_iter().find(|names| !names.is_empty()).unwrap_or_default()
}

fn find<'a>(api: &'a Api, module: &str, written: &str) -> Meaning<'a> {
    let mut names = candidates(api, written);
    let imports = api.modules.get(module).map_or(&[][..], |module| &module.imports);
    let distance =
        |name: &str| (owner(name) != module, !imports.iter().any(|import| import == owner(name)));
    let least = names.iter().map(|name| distance(name)).min();
    names.retain(|name| Some(distance(name)) == least);
    match names.as_slice() {
        [name] if api.classes.contains_key(*name) => Meaning::Class((*name).to_owned()),
        [name] => Meaning::Function((*name).to_owned()),
        _ => Meaning::Unbound(written.to_owned()),
    }
}

impl Names for Api {
    fn global(&self, scope: &str, name: &str) -> Meaning<'_> {
        find(self, scope, name)
    }

    fn member(&self, of: &Meaning<'_>, name: &str) -> Meaning<'_> {
        let dotted = format!("{}.{name}", of.name());
        match of {
            _ if self.classes.contains_key(&dotted) => Meaning::Class(dotted),
            Meaning::Class(_) if self.functions.contains_key(&dotted) => Meaning::Function(dotted),
            // The word before the dot was a module that shares a function's or class's name.
            Meaning::Class(found) | Meaning::Function(found) => {
                find(self, "", &format!("{}.{name}", short_name(found)))
            }
            _ => find(self, "", &dotted),
        }
    }
}
