//! Which of a crate's code a call may run, so that an edit elsewhere need not be hunted again.
//!
//! It goes by names, and errs on the side of too much. A free function, a constant or a type with
//! its `impl` blocks is reached once its name stands anywhere in reached code, even in a string.
//! Everything else, from a `use` to the lock file, is reached by every call.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use camino::Utf8Path;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use pyrity_corpora::Hash;
use quote::{ToTokens, quote};
use syn::{Attribute, Item, UseTree};

use super::{fingerprint, sources};
use crate::cargo::Project;
use crate::places::relative;
use crate::source::name_of;
use crate::{Error, PortSource, ProgramPort, Settings};

/// Any other attribute may have its item run although nothing names it.
const INERT_ATTRIBUTES: [&str; 15] = [
    "allow",
    "cfg",
    "cold",
    "deny",
    "deprecated",
    "derive",
    "doc",
    "error",
    "expect",
    "inline",
    "must_use",
    "non_exhaustive",
    "repr",
    "serde",
    "track_caller",
];

/// A port's code, without its comments, its layout and its tests.
#[derive(Default)]
pub struct Code {
    shared: Piece,
    named: BTreeMap<String, Piece>,
}

#[derive(Default)]
struct Piece {
    hashes: Vec<Hash>,
    words: BTreeSet<String>,
    /// Whether a macro puts names together, as `paste!` does, so that it may name anything.
    makes_names: bool,
}

impl Settings {
    /// Reads files and runs nothing. A port that is no local crate is one piece.
    pub fn code(&self) -> Result<Code, Error> {
        let is_command = |port: &ProgramPort| matches!(port, ProgramPort::Command(_));
        if matches!(self.source, PortSource::Command(_) | PortSource::Nothing)
            || self.programs.values().any(is_command)
        {
            let shared = Piece { hashes: vec![fingerprint(self)?], ..Piece::default() };
            return Ok(Code { shared, ..Code::default() });
        }
        let (project, mut code) = (Project::find(self)?, Code::default());
        code.shared.hashes.push(Hash::of_json(&project.dependency));
        for local in project.local.iter() {
            for file in sources(local) {
                let Ok(content) = fs::read(&file) else { continue };
                code.add_file(&relative(&local.folder, &file), &content);
            }
        }
        Ok(code)
    }
}

impl Code {
    pub fn whole(&self) -> Hash {
        self.hash(self.named.keys().map(String::as_str))
    }

    /// The hash of what these Rust paths and closures may run.
    pub fn reached_from(&self, targets: &[String]) -> Hash {
        let mut names = Vec::from_iter(self.shared.words.iter().map(String::as_str));
        for target in targets {
            // Then a macro has made it, or another crate.
            if !words(target).any(|word| self.named.contains_key(word)) {
                return self.whole();
            }
            names.extend(words(target));
        }
        let mut reached = BTreeSet::new();
        let mut makes_names = self.shared.makes_names;
        while let Some(name) = names.pop() {
            if let Some(piece) = self.named.get(name).filter(|_| reached.insert(name)) {
                names.extend(piece.words.iter().map(String::as_str));
                makes_names |= piece.makes_names;
            }
        }
        if makes_names { self.whole() } else { self.hash(reached.into_iter()) }
    }

    fn hash<'a>(&self, names: impl Iterator<Item = &'a str>) -> Hash {
        let named = Vec::from_iter(names.map(|name| &self.named[name].hashes));
        Hash::of_json(&(&self.shared.hashes, named))
    }

    fn add_file(&mut self, path: &Utf8Path, content: &[u8]) {
        let text = String::from_utf8_lossy(content);
        let is_rust = path.extension() == Some("rs");
        match is_rust.then(|| syn::parse_file(&text)) {
            Some(Ok(file)) if path.ends_with("build.rs") => self.shared.add(path.as_str(), &file),
            Some(Ok(file)) => {
                file.attrs.iter().for_each(|attribute| self.shared.add(path.as_str(), attribute));
                self.add_items(path.as_str(), &file.items);
            }
            _ => {
                self.shared.hashes.push(Hash::of_json(&(path, Hash::of_text(content))));
                // An expression that is included, or a template, may call functions.
                if !matches!(path.extension(), Some("toml" | "lock" | "md")) {
                    self.shared.words.extend(words(&text).map(String::from));
                }
            }
        }
    }

    /// `place` tells one module from another.
    fn add_items(&mut self, place: &str, items: &[Item]) {
        let types = items.iter().filter_map(|item| match item {
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. }) => Some(ident),
            _ => None,
        });
        let types: Vec<_> = types.collect();
        for item in items {
            let (attributes, name): (&[Attribute], _) = match item {
                Item::Fn(it) => (&it.attrs, Some(&it.sig.ident)),
                Item::Const(it) => (&it.attrs, Some(&it.ident).filter(|name| *name != "_")),
                Item::Static(it) => (&it.attrs, Some(&it.ident)),
                Item::Struct(it) => (&it.attrs, Some(&it.ident)),
                Item::Enum(it) => (&it.attrs, Some(&it.ident)),
                Item::Type(it) => (&it.attrs, Some(&it.ident)),
                Item::Macro(it) => (&it.attrs, it.ident.as_ref()),
                Item::Impl(it) => {
                    (&it.attrs, bare_name(&it.self_ty).filter(|it| types.contains(it)))
                }
                Item::Mod(it) => (&it.attrs, None),
                Item::Use(it) => (&it.attrs, None),
                _ => (&[], None),
            };
            if attributes.iter().any(is_for_tests) {
                continue;
            }
            let is_inert = attributes.iter().all(|attribute| {
                INERT_ATTRIBUTES.iter().any(|inert| attribute.path().is_ident(inert))
            });
            match (item, name) {
                (Item::Mod(syn::ItemMod { vis, ident, content, .. }), _) if is_inert => {
                    self.shared.add_without_words(place, &quote!(#(#attributes)* #vis mod #ident));
                    if let Some((_, items)) = content {
                        self.add_items(&format!("{place} {ident}"), items);
                    }
                }
                (Item::Use(import), _) => {
                    self.shared.add_without_words(place, import);
                    self.add_disguised(&import.tree);
                }
                (_, Some(name)) if is_inert => {
                    self.named.entry(name_of(name)).or_default().add(place, item)
                }
                _ => self.shared.add(place, item),
            }
        }
    }

    /// What a `use` lets code reach without naming it: a renamed item, or an enum through a variant.
    fn add_disguised(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(step) => {
                self.shared.words.insert(name_of(&step.ident));
                self.add_disguised(&step.tree);
            }
            UseTree::Rename(leaf) => _ = self.shared.words.insert(name_of(&leaf.ident)),
            UseTree::Group(group) => group.items.iter().for_each(|tree| self.add_disguised(tree)),
            UseTree::Name(_) | UseTree::Glob(_) => {}
        }
    }
}

impl Piece {
    fn add(&mut self, place: &str, code: &impl ToTokens) {
        let text = self.add_without_words(place, code);
        self.makes_names |= text.contains("[<");
        self.words.extend(words(&text).map(String::from));
    }

    fn add_without_words(&mut self, place: &str, code: &impl ToTokens) -> String {
        let text = without_docs(code.to_token_stream()).to_string();
        self.hashes.extend((!text.is_empty()).then(|| Hash::of_json(&(place, &text))));
        text
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|char: char| char != '_' && !char.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The `Money` of `Money`, `&Money` or `Money<T>`.
fn bare_name(ty: &syn::Type) -> Option<&syn::Ident> {
    match ty {
        syn::Type::Reference(reference) => bare_name(&reference.elem),
        syn::Type::Path(ty) if ty.path.segments.len() == 1 => Some(&ty.path.segments[0].ident),
        _ => None,
    }
}

fn is_for_tests(attribute: &Attribute) -> bool {
    matches!(attribute.meta.to_token_stream().to_string().as_str(), "test" | "cfg (test)")
}

/// Whether it is the `[doc = "…"]` that a doc comment becomes.
pub fn is_doc(group: &Group) -> bool {
    let tokens = Vec::from_iter(group.stream().into_iter().take(4));
    group.delimiter() == Delimiter::Bracket
        && matches!(tokens.as_slice(), [TokenTree::Ident(name), TokenTree::Punct(sign), TokenTree::Literal(_)]
            if name == "doc" && sign.as_char() == '=')
}

fn without_docs(code: TokenStream) -> TokenStream {
    let is_sign =
        |token: &TokenTree, sign| matches!(token, TokenTree::Punct(it) if it.as_char() == sign);
    let mut kept = Vec::new();
    for token in code {
        match token {
            TokenTree::Group(group) if is_doc(&group) => {
                kept.pop_if(|last| is_sign(last, '!'));
                kept.pop_if(|last| is_sign(last, '#'));
            }
            TokenTree::Group(group) => {
                kept.push(Group::new(group.delimiter(), without_docs(group.stream())).into())
            }
            token => kept.push(token),
        }
    }
    kept.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CODE: &str = r#"
        //! A port.
        use inner::hidden as other;
        use Sign::*;
        const WIDTH: usize = 8;
        pub enum Sign { Plus }
        impl Sign { fn flip(self) -> u8 { 10 } }
        pub struct Money(i64);
        impl std::ops::Neg for &Money { type Output = i64; fn neg(self) -> i64 { 11 } }
        trait Twice { fn twice(self) -> u8; }
        impl Twice for u8 { fn twice(self) -> u8 { by_trait() } }
        fn by_trait() -> u8 { 12 }
        mod inner { pub fn hidden() -> u8 { 13 } }
        #[ctor] fn at_start() { 14; }
        macro_rules! call { () => { by_macro() } }
        fn by_macro() -> u8 { 15 }
        fn make() -> Money { Money(16) }
        /// Says so.
        pub fn first() -> String { call!(); format!("{:WIDTH$}", -&make()) }
        pub fn second() -> u8 { 17 }
        pub fn third() -> u8 { paste! { [<sec ond>]() } }
        #[cfg(test)] mod tests { use super::*; fn helper() { 18; } }
    "#;

    #[test]
    fn an_edit_changes_the_hash_of_just_what_may_run_it() {
        let names = ["first", "second", "third", "generated"];
        let hashes = |text: &str| {
            let mut code = Code::default();
            code.add_file("src/lib.rs".as_ref(), text.as_bytes());
            names.map(|name| code.reached_from(&[format!("port::{name}")]))
        };
        let (all, first, second) =
            ("first second third generated", "first third generated", "second third generated");
        for (old, new, affected) in [
            ("A port.", "The port.\n//! More.", ""),
            ("Says so.", "Says.\n// Why.\n\n", ""),
            ("18", "0", ""),
            ("= 8", "= 9", first),
            ("11", "0", first),
            ("15", "0", first),
            ("16", "0", first),
            ("17", "0", second),
            ("10", "0", all),
            ("12", "0", all),
            ("13", "0", all),
            ("14", "0", all),
            ("use Sign::*;", "use Sign::*; use Ext;", all),
        ] {
            let (before, after) = (hashes(CODE), hashes(&CODE.replace(old, new)));
            let changed = (0..names.len()).filter(|&at| before[at] != after[at]);
            assert_eq!(Vec::from_iter(changed.map(|at| names[at])).join(" "), affected, "{old}");
        }
    }
}
