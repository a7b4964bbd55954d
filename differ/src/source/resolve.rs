//! Follows paths through `mod`, `use` and globs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{Index, ItemId, ItemKind, ModuleId, Name, Target, segments};

/// Rust keeps a type or module apart from a function of the same name.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Type,
    Value,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Resolved {
    Item(ItemId),
    Module(ModuleId),
    /// Of a crate that was not read, or of the prelude.
    Foreign(Vec<String>),
}

/// The names being looked up, since imports may form cycles.
type VisitedPaths = Vec<(ModuleId, String, Space)>;

impl Index {
    pub fn resolve(&self, from: ModuleId, path: &[String], space: Space) -> Option<Resolved> {
        self.follow(from, path, space, &mut VisitedPaths::new())
    }

    /// A path as the config or the harness writes it, with the crate's name first.
    pub fn resolve_outside(&self, path: &[String], space: Space) -> Option<Resolved> {
        let (_, root) = self.roots.iter().find(|(name, _)| Some(name) == path.first())?;
        self.descend(Resolved::Module(*root), &path[1..], space, &mut VisitedPaths::new())
    }

    /// The path of the one module of a dependency from which a module imports all names, if there is one.
    pub fn foreign_glob(&self, from: ModuleId) -> Option<Vec<String>> {
        let mut foreign = self.modules[from].globs.iter().filter_map(|glob| {
            match self.target(from, &glob.target, Space::Type, &mut VisitedPaths::new())? {
                Resolved::Foreign(path) => Some(path),
                _ => None,
            }
        });
        foreign
            .next()
            .filter(|path| foreign.next().is_none() && self.is_in_reach_of_tests(&path[0]))
    }

    /// The struct or enum that a type is or refers to, through aliases.
    pub fn type_item(&self, from: ModuleId, ty: &syn::Type) -> Option<ItemId> {
        let (mut from, mut ty) = (from, ty);
        for _ in 0..16 {
            match ty {
                syn::Type::Reference(reference) => ty = &reference.elem,
                syn::Type::Path(path) if path.qself.is_none() => {
                    let Resolved::Item(id) =
                        self.resolve(from, &segments(&path.path), Space::Type)?
                    else {
                        break;
                    };
                    match &self.items[id].kind {
                        ItemKind::Alias(aliased) => (from, ty) = (self.items[id].module, aliased),
                        _ => return self.items[id].generics().map(|_| id),
                    }
                }
                _ => break,
            }
        }
        None
    }

    fn follow(
        &self,
        from: ModuleId,
        path: &[String],
        space: Space,
        trail: &mut VisitedPaths,
    ) -> Option<Resolved> {
        let (first, rest) = path.split_first()?;
        let root = self.modules[from].root;
        let start = match first.as_str() {
            "crate" => Resolved::Module(root),
            "self" => Resolved::Module(from),
            "super" => Resolved::Module(self.modules[from].parent?),
            _ => {
                let space = if rest.is_empty() { space } else { Space::Type };
                let of_crate = || {
                    self.modules[root]
                        .crates
                        .get(first)
                        .copied()
                        .filter(|_| space == Space::Type)
                        .map(Resolved::Module)
                };
                // The 2015 edition starts an import at the crate's root.
                let found = self.find(from, first, space, trail).or_else(of_crate).or_else(|| {
                    self.find(root, first, space, trail)
                        .filter(|found| !rest.is_empty() && matches!(found, Resolved::Module(_)))
                });
                found.unwrap_or_else(|| Resolved::Foreign(vec![first.clone()]))
            }
        };
        self.descend(start, rest, space, trail)
    }

    fn descend(
        &self,
        start: Resolved,
        path: &[String],
        space: Space,
        trail: &mut VisitedPaths,
    ) -> Option<Resolved> {
        path.iter().enumerate().try_fold(start, |at, (place, name)| match at {
            Resolved::Module(module) if name == "super" => {
                self.modules[module].parent.map(Resolved::Module)
            }
            Resolved::Module(module) => self.find(
                module,
                name,
                if place + 1 == path.len() { space } else { Space::Type },
                trail,
            ),
            Resolved::Foreign(above) => {
                Some(Resolved::Foreign([above, vec![name.clone()]].concat()))
            }
            Resolved::Item(_) => None,
        })
    }

    fn find(
        &self,
        module: ModuleId,
        name: &str,
        space: Space,
        trail: &mut VisitedPaths,
    ) -> Option<Resolved> {
        if trail
            .iter()
            .any(|sought| (sought.0, sought.1.as_str(), sought.2) == (module, name, space))
        {
            return None;
        }
        trail.push((module, name.into(), space));
        let named = self.modules[module].names.get(name).into_iter().flatten();
        let mut found: Vec<_> =
            named.filter_map(|name| self.target(module, &name.target, space, trail)).collect();
        if found.iter().all(|found| self.is_made(found)) {
            for glob in &self.modules[module].globs {
                if let Some(Resolved::Module(other)) =
                    self.target(module, &glob.target, Space::Type, trail)
                {
                    found.extend(self.find(other, name, space, trail));
                }
            }
        }
        trail.pop();
        // `use name::name` beside `mod name` finds itself as well as the module.
        found
            .into_iter()
            .min_by_key(|found| (matches!(found, Resolved::Foreign(_)), self.is_made(found)))
    }

    fn is_made(&self, found: &Resolved) -> bool {
        matches!(found, Resolved::Item(id) if matches!(self.items[*id].kind, ItemKind::Made))
    }

    fn target(
        &self,
        module: ModuleId,
        target: &Target,
        space: Space,
        trail: &mut VisitedPaths,
    ) -> Option<Resolved> {
        let id = match target {
            Target::Use(path) => return self.follow(module, path, space, trail),
            Target::Item(id) => *id,
        };
        match (&self.items[id].kind, space) {
            (ItemKind::Module(inner), Space::Type) => Some(Resolved::Module(*inner)),
            (ItemKind::Function(_) | ItemKind::Constant | ItemKind::Made, _) => {
                (space == Space::Value).then_some(Resolved::Item(id))
            }
            _ => (space == Space::Type).then_some(Resolved::Item(id)),
        }
    }

    /// What another crate sees in a module. A name is public or not in each space by itself.
    fn exported(
        &self,
        module: ModuleId,
        space: Space,
        visited: &mut BTreeSet<ModuleId>,
    ) -> BTreeMap<&str, Resolved> {
        let mut exported = BTreeMap::new();
        if !visited.insert(module) {
            return exported;
        }
        let target =
            |name: &Name, space| self.target(module, &name.target, space, &mut VisitedPaths::new());
        for glob in self.modules[module].globs.iter().filter(|glob| glob.public) {
            let Some(Resolved::Module(other)) = target(glob, Space::Type) else { continue };
            for (name, found) in self.exported(other, space, visited) {
                if exported.get(name).is_none_or(|known| self.is_made(known)) {
                    exported.insert(name, found);
                }
            }
        }
        for (name, named) in self.modules[module].names.iter().filter(|(name, _)| *name != "_") {
            let found = named.iter().filter_map(|name| Some((name.public, target(name, space)?)));
            match found.min_by_key(|(public, found)| (self.is_made(found), !public)) {
                Some((_, found))
                    if self.is_made(&found) && exported.contains_key(name.as_str()) =>
                {
                    None
                }
                Some((true, found)) => exported.insert(name, found),
                // Of an import from a crate that was not read, the space is not known.
                Some((false, Resolved::Foreign(_))) | None => None,
                Some((false, _)) => exported.remove(name.as_str()),
            };
        }
        exported
    }

    /// Finds the public paths, and the type of each impl.
    pub(super) fn link(&mut self) {
        let mut paths: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut visits = vec![0; self.modules.len()];
        for (name, root) in self.roots.clone() {
            let mut pending = VecDeque::from([(root, vec![name])]);
            while let Some((module, path)) = pending.pop_front() {
                // A module may be re-exported under a few names, or inside itself.
                visits[module] += 1;
                let spaces =
                    [Space::Type, Space::Value].into_iter().filter(|_| visits[module] <= 3);
                for (name, found) in
                    spaces.flat_map(|space| self.exported(module, space, &mut BTreeSet::new()))
                {
                    let path = [path.clone(), vec![name.into()]].concat();
                    match found {
                        Resolved::Module(inner) => pending.push_back((inner, path)),
                        Resolved::Item(id) => paths.entry(id).or_default().push(path),
                        Resolved::Foreign(_) => {}
                    }
                }
            }
        }
        self.paths = paths;
        for place in 0..self.impls.len() {
            self.impls[place].target =
                self.type_item(self.impls[place].module, &self.impls[place].self_type);
        }
    }
}
