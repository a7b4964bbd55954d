//! What `syn` sees of the port: its items, and the public paths to them.

mod cfg;
mod exports;
mod literals;
mod load;
mod private;
mod resolve;
mod words;

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::Location;
use syn::ext::IdentExt;

pub use literals::Literals;
pub use resolve::{Resolved, Space};

pub type ItemId = usize;
pub type ModuleId = usize;

#[derive(Default)]
pub struct Index {
    pub items: Vec<Item>,
    pub impls: Vec<Impl>,
    modules: Vec<Module>,
    /// The crates that the harness can name, the port first.
    roots: Vec<(String, ModuleId)>,
    /// The public paths of each item, shortest first.
    pub paths: BTreeMap<ItemId, Vec<Vec<String>>>,
    /// The source without the bodies of functions: all that decides whether a binding compiles.
    pub interface: String,
    pub literals: Literals,
    /// Whether macros make items, so that there may be names which `syn` does not see.
    pub has_macros: bool,
    /// The names of the port's own dependencies.
    dependencies: BTreeSet<String>,
    private: Vec<private::Private>,
    exports: Vec<exports::Export>,
}

pub struct Item {
    pub name: String,
    pub module: ModuleId,
    pub location: Option<Location>,
    pub kind: ItemKind,
    /// Whether it is public only in pyrity's copy of the port.
    pub is_opened: bool,
}

pub enum ItemKind {
    Module(ModuleId),
    Function(syn::Signature),
    Struct(syn::ItemStruct),
    Enum(syn::ItemEnum),
    Trait(Vec<Method>),
    Alias(syn::Type),
    Constant,
    /// A name in the input of a macro, which may be a function that it makes.
    Made,
}

#[derive(Clone)]
pub struct Method {
    pub signature: syn::Signature,
    pub location: Option<Location>,
}

pub struct Impl {
    pub module: ModuleId,
    pub generics: syn::Generics,
    pub self_type: syn::Type,
    pub of_trait: Option<syn::Path>,
    /// The struct or enum that it is for, behind a reference too.
    pub target: Option<ItemId>,
    /// The `Output` of an operator.
    pub output: Option<syn::Type>,
    pub methods: Vec<Method>,
    pub constants: Vec<(syn::Ident, Option<Location>)>,
    pub location: Option<Location>,
}

#[derive(Default)]
struct Module {
    parent: Option<ModuleId>,
    root: ModuleId,
    /// From the crate's name down.
    path: Vec<String>,
    names: BTreeMap<String, Vec<Name>>,
    globs: Vec<Name>,
    /// In a crate's root, the roots of those of its dependencies that were read.
    crates: BTreeMap<String, ModuleId>,
    words: words::Words,
}

struct Name {
    public: bool,
    target: Target,
}

enum Target {
    Item(ItemId),
    Use(Vec<String>),
}

pub fn name_of(ident: &syn::Ident) -> String {
    ident.unraw().to_string()
}

pub fn segments(path: &syn::Path) -> Vec<String> {
    path.segments.iter().map(|segment| name_of(&segment.ident)).collect()
}

pub fn is_public(visibility: &syn::Visibility) -> bool {
    matches!(visibility, syn::Visibility::Public(_))
}

impl Item {
    pub fn is_value(&self) -> bool {
        matches!(self.kind, ItemKind::Function(_) | ItemKind::Constant | ItemKind::Made)
    }

    pub fn generics(&self) -> Option<&syn::Generics> {
        match &self.kind {
            ItemKind::Struct(item) => Some(&item.generics),
            ItemKind::Enum(item) => Some(&item.generics),
            _ => None,
        }
    }

    pub fn derives(&self, name: &str) -> bool {
        let attributes = match &self.kind {
            ItemKind::Struct(item) => &item.attrs,
            ItemKind::Enum(item) => &item.attrs,
            _ => return false,
        };
        let lists = attributes.iter().filter_map(|attribute| attribute.meta.require_list().ok());
        let mut words =
            lists.filter(|list| list.path.is_ident("derive")).flat_map(|list| list.tokens.clone());
        words.any(|word| word.to_string() == name)
    }
}

impl Impl {
    pub fn is_of(&self, name: &str) -> bool {
        self.of_trait
            .as_ref()
            .and_then(|path| path.segments.last())
            .is_some_and(|last| last.ident == name)
    }

    /// The `T` of `From<T>` or `Add<T>`.
    pub fn trait_argument(&self) -> Option<&syn::Type> {
        type_arguments(self.of_trait.as_ref()?.segments.last()?).next()
    }
}

pub fn type_arguments(segment: &syn::PathSegment) -> impl Iterator<Item = &syn::Type> {
    let list = match &segment.arguments {
        syn::PathArguments::AngleBracketed(list) => Some(&list.args),
        _ => None,
    };
    list.into_iter().flatten().filter_map(|argument| match argument {
        syn::GenericArgument::Type(ty) => Some(ty),
        _ => None,
    })
}

impl Index {
    pub fn library(&self) -> &str {
        &self.roots[0].0
    }

    /// Whether the port's tests can name a crate.
    pub fn is_in_reach_of_tests(&self, name: &str) -> bool {
        ["std", "core", self.library()].contains(&name) || self.dependencies.contains(name)
    }

    pub fn path(&self, item: ItemId) -> Option<&[String]> {
        Some(self.paths.get(&item)?.first()?)
    }

    pub fn public(&self) -> impl Iterator<Item = (ItemId, &Item)> {
        self.paths.keys().map(|&id| (id, &self.items[id]))
    }

    /// Where an item is defined, public or not.
    pub fn home(&self, item: ItemId) -> &[String] {
        &self.modules[self.items[item].module].path
    }

    pub fn impls_of(&self, item: ItemId) -> impl Iterator<Item = &Impl> {
        self.impls.iter().filter(move |block| block.target == Some(item))
    }

    pub fn implements(&self, item: ItemId, name: &str) -> bool {
        self.items[item].derives(name) || self.impls_of(item).any(|block| block.is_of(name))
    }
}
