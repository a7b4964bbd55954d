//! Finds the public item that bears a Python name; the module path breaks ties. One that is public
//! in the port itself comes before any that pyrity has opened.

use pyrity_corpora::{Reason, fold_name, short_name};

use super::{Binder, Refused};
use crate::Error;
use crate::source::{Item, ItemId, Resolved, Space};

/// A public path, and what it leads to.
pub type Named<'a> = (ItemId, &'a [String]);

impl<'a> Binder<'a> {
    /// A path from the config, which may leave out the crate's name or write `crate`.
    pub(super) fn absolute(&self, written: &str) -> Vec<String> {
        let mut path: Vec<_> = written
            .split("::")
            .map(|name| name.trim().trim_start_matches("r#").replace('-', "_"))
            .collect();
        path.retain(|name| !name.is_empty() && name != "crate");
        let inside = [vec![self.index.library().into()], path.clone()].concat();
        let is_known = |path: &[String], depth: usize| {
            let start = &path[..depth.min(path.len())];
            [Space::Type, Space::Value]
                .iter()
                .any(|&space| self.index.resolve_outside(start, space).is_some())
        };
        let is_inside = written.starts_with("crate") || !is_known(&path, 2) && is_known(&inside, 2);
        if is_inside { inside } else { path }
    }

    pub(super) fn check_modules(&self) -> Result<(), Error> {
        // The module of an extension need not be one of Rust's.
        for (python, rust) in
            self.settings.modules.iter().filter(|_| self.settings.python.is_none())
        {
            if !matches!(
                self.index.resolve_outside(&self.absolute(rust), Space::Type),
                Some(Resolved::Module(_))
            ) {
                return Err(Error::setting(
                    format!("[module.\"{python}\"] rust"),
                    format!("the port has no module `{rust}`"),
                ));
            }
        }
        Ok(())
    }

    /// The Rust module that the config gives for a Python module.
    pub(super) fn configured_module(&self, module: &str) -> Option<Vec<String>> {
        self.settings.modules.get(module).map(|rust| self.absolute(rust))
    }

    /// How much an item's modules are like a Python module.
    fn likeness(&self, module: &str, item: ItemId) -> usize {
        let public = self.index.paths[&item].iter().map(|path| &path[..path.len() - 1]);
        let modules = public.chain([self.index.home(item)]);
        if let Some(configured) = self.configured_module(module) {
            return if modules.into_iter().any(|rust| rust == configured) { usize::MAX } else { 0 };
        }
        let python: Vec<_> = module.split('.').map(fold_name).collect();
        let like = |rust: &[String]| {
            let rust: Vec<_> = rust[1..].iter().map(|name| fold_name(name)).collect();
            let shared = rust.iter().filter(|name| python.contains(name)).count();
            let ends_alike = rust.last() == python.last() || rust.is_empty() && python.len() == 1;
            1 + shared + 2 * usize::from(ends_alike)
        };
        modules.map(like).max().unwrap_or(0)
    }

    /// The item for a Python name. `namesakes` are the modules that have one of that name too; an
    /// item that is more like theirs is not taken.
    pub(super) fn find(
        &self,
        name: &str,
        module: &str,
        namesakes: &[&str],
        is_kind: impl Fn(&Item) -> bool,
    ) -> Result<Option<Named<'a>>, Refused> {
        let (name, folded) = (short_name(name), fold_name(short_name(name)));
        let is_configured = self.settings.modules.contains_key(module);
        let mut found = Vec::new();
        let mut contested = Vec::new();
        for (&id, paths) in
            self.index.paths.iter().filter(|(id, _)| is_kind(&self.index.items[**id]))
        {
            let fits = |path: &&Vec<String>| {
                (is_configured || path[0] == self.index.library())
                    && fold_name(&path[path.len() - 1]) == folded
            };
            let Some(path) = paths.iter().find(fits) else { continue };
            let likeness = self.likeness(module, id);
            match namesakes
                .iter()
                .filter(|other| **other != module)
                .map(|other| self.likeness(other, id))
                .max()
            {
                Some(theirs) if theirs == likeness => contested.push(path.join("::")),
                theirs if theirs.unwrap_or(0) >= likeness => {}
                _ => found.push((
                    (
                        !self.index.items[id].is_opened,
                        likeness,
                        path[path.len() - 1] == name,
                        std::cmp::Reverse(path.len()),
                    ),
                    id,
                    path.as_slice(),
                )),
            }
        }
        let best = found.iter().map(|found| found.0).max();
        found.retain(|found| Some(found.0) == best);
        let ambiguous = |detail: String, candidates| {
            Err(Refused { reason: Reason::Unbound, detail, candidates })
        };
        match found[..] {
            [(_, id, path)] => Ok(Some((id, path))),
            [] if contested.is_empty() => Ok(None),
            [] => ambiguous(
                format!("the port's `{name}` could as well be that of another module"),
                contested,
            ),
            _ => ambiguous(
                format!("the port has several of the name `{name}`"),
                found.iter().map(|found| found.2.join("::")).collect(),
            ),
        }
    }
}
