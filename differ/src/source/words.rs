//! The names that the port's code uses, without regard to what they resolve to.

use std::collections::BTreeSet;

use proc_macro2::{Group, TokenStream, TokenTree};

use super::{Index, ItemKind, name_of};
use crate::table::Names;

/// The names that the code of a module uses.
#[derive(Default)]
pub(super) struct Words {
    /// Those that stand alone or start a path.
    pub bare: BTreeSet<String>,
    pub heads: BTreeSet<String>,
    /// Those that follow `.` or `::`.
    pub members: BTreeSet<String>,
    /// The modules that a glob inside a function imports from.
    pub globbed: BTreeSet<String>,
}

impl Words {
    pub fn read(&mut self, tokens: TokenStream) {
        let tokens = Vec::from_iter(tokens);
        let is = |place: usize, text: &str| {
            text.chars().zip(place..).all(|(mark, place)| {
                matches!(tokens.get(place), Some(TokenTree::Punct(it)) if it.as_char() == mark)
            })
        };
        for (place, token) in tokens.iter().enumerate() {
            let follows = |text: &str| place.checked_sub(text.len()).is_some_and(|at| is(at, text));
            match token {
                TokenTree::Group(group) if follows("#") && is_inert(group) => {}
                TokenTree::Group(group) => self.read(group.stream()),
                TokenTree::Ident(name) => {
                    let name = name_of(name);
                    self.globbed.extend(is(place + 1, "::*").then(|| name.clone()));
                    if follows("::") || follows(".") && !follows("..") {
                        self.members.insert(name);
                    } else {
                        self.heads.extend(is(place + 1, "::").then(|| name.clone()));
                        self.bare.insert(name);
                    }
                }
                _ => {}
            }
        }
    }
}

/// Whether an attribute is one of those that name nothing of the crate.
fn is_inert(attribute: &Group) -> bool {
    let first = attribute.stream().into_iter().next().map(|word| word.to_string());
    matches!(first.as_deref(), Some("doc" | "cfg" | "allow" | "inline"))
}

impl Index {
    pub fn names(&self) -> Names {
        let mut names = Names::default();
        for item in &self.items {
            if let ItemKind::Enum(it) = &item.kind {
                let variants = it.variants.iter().map(|variant| name_of(&variant.ident));
                names.variants.entry(item.name.clone()).or_default().extend(variants);
            }
        }
        let words = self.modules.iter().flat_map(|module| {
            module.words.bare.iter().chain(&module.words.members).chain(module.names.keys())
        });
        names.words.extend(words.filter(|it| it.starts_with(char::is_uppercase)).cloned());
        names
    }
}
