//! What other crates cannot name, and the edits that make it public without changing what the
//! crate's own code means.
//!
//! Visibility takes part in how names resolve: a glob brings in only what is visible, and a private
//! method yields to a trait's. So nothing is opened whose name is used where it was out of sight.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::{LineColumn, TokenTree};
use pyrity_corpora::fold_name;
use quote::ToTokens;
use syn::Visibility;

use super::{Index, ItemId, ItemKind, ModuleId, Resolved, Space, Target, name_of};
use crate::cargo::Edits;

/// A declaration that is not `pub`.
pub(super) struct Private {
    pub name: String,
    pub what: Declared,
    pub module: ModuleId,
    pub file: Utf8PathBuf,
    pub visibility: Restriction,
}

#[derive(Clone, Copy)]
pub(super) enum Declared {
    Item(ItemId),
    /// In the impl of this index.
    Method(usize),
    Field(ItemId),
}

pub(super) struct Restriction {
    /// How many modules above its own it is visible in.
    levels: usize,
    /// Of its text, which is empty where there is none.
    start: LineColumn,
    end: LineColumn,
}

impl Restriction {
    /// `None` for what is `pub`.
    pub fn of(visibility: &Visibility, declaration: &impl ToTokens) -> Option<Self> {
        match visibility {
            Visibility::Public(_) => None,
            Visibility::Restricted(it) => Some(Self {
                levels: match it.path.get_ident() {
                    Some(name) if name == "crate" => usize::MAX,
                    Some(name) if name == "super" => 1,
                    _ => 0,
                },
                start: it.pub_token.span.start(),
                end: it.paren_token.span.close().end(),
            }),
            Visibility::Inherited => {
                let mut tokens = declaration.to_token_stream().into_iter();
                // An attribute is two tokens.
                while let Some(token) = tokens.next() {
                    if !matches!(&token, TokenTree::Punct(mark) if mark.as_char() == '#') {
                        let start = token.span().start();
                        return Some(Self { levels: 0, start, end: start });
                    }
                    tokens.next();
                }
                None
            }
        }
    }
}

impl Index {
    /// Whether the port has something of one of these folded names that other crates cannot name.
    pub fn hides_any(&self, names: &BTreeSet<String>) -> bool {
        let is_hidden = |id: &ItemId| !self.paths.contains_key(id);
        let items = (0..self.items.len()).filter(is_hidden).map(|id| &self.items[id]);
        let items = items.filter(|item| !matches!(item.kind, ItemKind::Made));
        let members = self.private.iter().filter(|it| matches!(it.what, Declared::Method(_)));
        let mut hidden = items.map(|item| &item.name).chain(members.map(|it| &it.name));
        hidden.any(|name| names.contains(&fold_name(name)))
    }

    /// The path of a private function of this name that cannot be opened.
    pub fn sealed_function(&self, name: &str) -> Option<String> {
        self.private.iter().find_map(|private| {
            let Declared::Item(id) = private.what else { return None };
            let is_it = matches!(self.items[id].kind, ItemKind::Function(_))
                && fold_name(&private.name) == fold_name(name)
                && !self.may_open(private);
            is_it.then(|| format!("{}::{}", self.home(id).join("::"), private.name))
        })
    }

    /// Opens the port's modules and types, and the functions of these folded names. A public type
    /// keeps its other members private, since they are no part of what its callers see.
    pub fn opening(&self, wanted: &BTreeSet<String>) -> Edits {
        let is_hidden = |item: ItemId| !self.paths.contains_key(&item);
        let is_needed = |private: &&Private| match private.what {
            _ if self.modules[private.module].root != self.roots[0].1 => false,
            Declared::Field(owner) => is_hidden(owner),
            Declared::Method(block) if self.impls[block].target.is_some_and(is_hidden) => true,
            Declared::Item(id) if !self.items[id].is_value() => true,
            _ => wanted.contains(&fold_name(&private.name)),
        };
        let mut spans: BTreeMap<&Utf8Path, BTreeMap<_, _>> = BTreeMap::new();
        for private in self.private.iter().filter(is_needed).filter(|it| self.may_open(it)) {
            let Restriction { start, end, .. } = private.visibility;
            spans.entry(&private.file).or_default().insert(start, end);
        }
        let edited = spans.into_iter().filter_map(|(file, spans)| {
            Some((file.to_owned(), made_public(&fs::read_to_string(file).ok()?, &spans)?))
        });
        edited.collect()
    }

    /// Marks what only [`Index::opening`] has made public, and keeps the paths of all else.
    pub fn compare_with(&mut self, closed: &Self) {
        for (&id, paths) in &mut self.paths {
            match closed.paths.get(&id) {
                Some(own) => paths.clone_from(own),
                None => self.items[id].is_opened = true,
            }
        }
    }

    fn above(&self, module: ModuleId) -> impl Iterator<Item = ModuleId> {
        std::iter::successors(Some(module), |&inner| self.modules[inner].parent)
    }

    fn may_open(&self, private: &Private) -> bool {
        let Private { name, module: home, .. } = private;
        let levels = private.visibility.levels.saturating_add(1);
        let scope = self.above(*home).take(levels).last().unwrap_or(*home);
        let mut outside = self.modules.iter().enumerate().filter(|(id, module)| {
            module.root == self.modules[*home].root && self.above(*id).all(|it| it != scope)
        });
        !outside.any(|(id, module)| {
            let words = &module.words;
            let is_imported = || {
                self.modules[*home].path.last().is_some_and(|it| words.globbed.contains(it))
                    || !module.names.contains_key(name) && self.globs_from(id).contains(home)
            };
            match private.what {
                Declared::Method(_) => words.members.contains(name),
                Declared::Field(owner) => {
                    words.members.contains(name) && self.implements(owner, "Deref")
                }
                Declared::Item(id) if matches!(self.items[id].kind, ItemKind::Module(_)) => {
                    words.heads.contains(name) && is_imported()
                }
                // A trait acts by being in scope, without its name.
                Declared::Item(id) if let ItemKind::Trait(methods) = &self.items[id].kind => {
                    let mut methods = methods.iter().map(|it| name_of(&it.signature.ident));
                    (words.bare.contains(name) || methods.any(|it| words.members.contains(&it)))
                        && is_imported()
                }
                Declared::Item(_) => words.bare.contains(name) && is_imported(),
            }
        })
    }

    /// The modules whose names a module may get through globs.
    fn globs_from(&self, module: ModuleId) -> BTreeSet<ModuleId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![module]);
        while let Some(next) = pending.pop() {
            for glob in &self.modules[next].globs {
                if let Target::Use(path) = &glob.target
                    && let Some(Resolved::Module(other)) = self.resolve(next, path, Space::Type)
                    && found.insert(other)
                {
                    pending.push(other);
                }
            }
        }
        found
    }
}

/// The text with `pub` for each span. No line moves, so that reports still point at the right ones.
fn made_public(text: &str, spans: &BTreeMap<LineColumn, LineColumn>) -> Option<String> {
    let text = text.trim_start_matches('\u{feff}');
    let mut lines: Vec<_> = text.split_inclusive('\n').map(String::from).collect();
    for (start, end) in spans.iter().rev().filter(|(start, end)| start.line == end.line) {
        let line = lines.get_mut(start.line.checked_sub(1)?)?;
        let offset = |column| line.chars().take(column).map(char::len_utf8).sum::<usize>();
        let span = offset(start.column)..offset(end.column);
        line.replace_range(span, "pub ");
    }
    Some(lines.concat())
}
