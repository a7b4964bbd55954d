//! Follows paths through `mod`, `use` and globs.

use std::collections::{BTreeSet, VecDeque};

use super::{Index, ItemId, ItemKind, ModuleId, Target, segments};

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
type Trail = Vec<(ModuleId, String)>;

impl Index {
    pub fn resolve(&self, from: ModuleId, path: &[String], space: Space) -> Option<Resolved> {
        self.follow(from, path, space, &mut Trail::new())
    }

    /// A path as the config or the harness writes it, with the crate's name first.
    pub fn resolve_outside(&self, path: &[String], space: Space) -> Option<Resolved> {
        let (_, root) = self.roots.iter().find(|(name, _)| Some(name) == path.first())?;
        self.descend(Resolved::Module(*root), &path[1..], space, &mut Trail::new())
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
        trail: &mut Trail,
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
        trail: &mut Trail,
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
        trail: &mut Trail,
    ) -> Option<Resolved> {
        if trail.iter().any(|(at, sought)| *at == module && sought == name) {
            return None;
        }
        trail.push((module, name.into()));
        let named = self.modules[module].names.get(name).into_iter().flatten();
        let mut found: Vec<_> =
            named.filter_map(|name| self.target(module, &name.target, space, trail)).collect();
        let is_made = |found: &Resolved| matches!(found, Resolved::Item(id) if matches!(self.items[*id].kind, ItemKind::Made));
        if found.iter().all(is_made) {
            for glob in &self.modules[module].globs {
                if let Some(Resolved::Module(other)) =
                    self.target(module, &glob.target, Space::Type, trail)
                {
                    found.extend(self.find(other, name, space, trail));
                }
            }
        }
        trail.pop();
        found.into_iter().min_by_key(is_made)
    }

    fn target(
        &self,
        module: ModuleId,
        target: &Target,
        space: Space,
        trail: &mut Trail,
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

    fn exported(
        &self,
        module: ModuleId,
        visited: &mut BTreeSet<ModuleId>,
        names: &mut BTreeSet<String>,
    ) {
        if !visited.insert(module) {
            return;
        }
        let own = self.modules[module].names.iter().filter(|(_, named)| {
            // A macro's input also holds names that are defined or imported privately.
            let mut real = named.iter().filter(|name| !matches!(name.target, Target::Item(id) if matches!(self.items[id].kind, ItemKind::Made))).peekable();
            real.peek().is_none() || real.any(|name| name.public)
        });
        names.extend(own.map(|(name, _)| name.clone()).filter(|name| name != "_"));
        for glob in self.modules[module].globs.iter().filter(|glob| glob.public) {
            if let Some(Resolved::Module(other)) =
                self.target(module, &glob.target, Space::Type, &mut Trail::new())
            {
                self.exported(other, visited, names);
            }
        }
    }

    /// Finds the public paths, and the type of each impl.
    pub(super) fn link(&mut self) {
        let mut visits = vec![0; self.modules.len()];
        for (name, root) in self.roots.clone() {
            let mut pending = VecDeque::from([(root, vec![name])]);
            while let Some((module, path)) = pending.pop_front() {
                // A module may be re-exported under a few names, or inside itself.
                visits[module] += 1;
                let mut names = BTreeSet::new();
                if visits[module] <= 3 {
                    self.exported(module, &mut BTreeSet::new(), &mut names);
                }
                for (name, space) in
                    names.iter().flat_map(|name| [(name, Space::Type), (name, Space::Value)])
                {
                    let path = [path.clone(), vec![name.clone()]].concat();
                    match self.find(module, name, space, &mut Trail::new()) {
                        Some(Resolved::Module(inner)) => pending.push_back((inner, path)),
                        Some(Resolved::Item(id)) => self.paths.entry(id).or_default().push(path),
                        _ => {}
                    }
                }
            }
        }
        for place in 0..self.impls.len() {
            self.impls[place].target =
                self.type_item(self.impls[place].module, &self.impls[place].self_type);
        }
    }
}
