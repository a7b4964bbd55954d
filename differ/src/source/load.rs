//! Reads a crate's files into the index. A file that does not parse is left for rustc to explain.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use proc_macro2::{Span, TokenStream, TokenTree};
use pyrity_corpora::Location;
use quote::ToTokens;
use syn::{Attribute, UseTree, Visibility};

use super::exports::{self, Export};
use super::private::{Declared, Private, Restriction};
use super::{
    Impl, Index, Item, ItemKind, Method, Module, ModuleId, Name, Target, cfg, is_public, name_of,
};
use crate::cargo::{Edits, Graph, Package};
use crate::places::Places;
use crate::runtime;

const DEEPEST_MODULE: usize = 32;

impl Index {
    /// The port, what it depends on by path, and the crates that those re-export from.
    pub fn read(graph: &Graph, places: &Places, edits: &Edits) -> Self {
        let dependencies = graph.port().dependencies.keys().cloned().collect();
        let mut index = Self { dependencies, ..Self::default() };
        let mut read = BTreeMap::new();
        let port = index.read_package(graph, 0, places, edits, &mut read);
        index.roots.push((graph.port().library.clone(), port));
        for (name, package) in
            graph.direct().into_iter().filter(|(_, package)| package.source.is_none())
        {
            let root = read.iter().find(|(place, _)| graph.packages[**place].root == package.root);
            index.roots.extend(root.map(|(_, &root)| (name.into(), root)));
        }
        index.link();
        index
    }

    fn read_package(
        &mut self,
        graph: &Graph,
        place: usize,
        places: &Places,
        edits: &Edits,
        read: &mut BTreeMap<usize, ModuleId>,
    ) -> ModuleId {
        if let Some(&root) = read.get(&place) {
            return root;
        }
        let (package, root) = (&graph.packages[place], self.modules.len());
        read.insert(place, root);
        self.modules.push(Module {
            root,
            path: vec![package.library.clone()],
            ..Module::default()
        });
        let folder = package.root.parent().unwrap_or(&package.folder).into();
        CrateReader {
            index: self,
            package,
            places,
            edits,
            is_extension: graph.is_extension,
            module: root,
            file: package.root.clone(),
            folder,
        }
        .read_file();
        let names = self.modules[root..]
            .iter()
            .flat_map(|module| module.names.values().flatten().chain(&module.globs));
        let exported = names.filter_map(|name| match &name.target {
            Target::Use(path) if name.public => path.first().cloned(),
            _ => None,
        });
        let exported: Vec<_> = exported.collect();
        for (name, &place) in &package.dependencies {
            let dependency = &graph.packages[place];
            if (dependency.source.is_none() || exported.contains(name))
                && !runtime::has_conversions(&dependency.library)
            {
                let theirs = self.read_package(graph, place, places, edits, read);
                self.modules[root].crates.insert(name.clone(), theirs);
            }
        }
        root
    }
}

struct CrateReader<'a> {
    index: &'a mut Index,
    package: &'a Package,
    places: &'a Places,
    edits: &'a Edits,
    is_extension: bool,
    module: ModuleId,
    file: Utf8PathBuf,
    /// Where the files of this module's modules are.
    folder: Utf8PathBuf,
}

impl CrateReader<'_> {
    fn read_file(&mut self) {
        let edited = self.edits.get(&self.file).cloned();
        let text = edited.or_else(|| fs::read_to_string(&self.file).ok()).unwrap_or_default();
        for item in syn::parse_file(&text).map(|file| file.items).unwrap_or_default() {
            self.read(item);
        }
    }

    fn keeps(&self, attributes: &[Attribute]) -> bool {
        cfg::is_kept(attributes, &self.package.features)
    }

    fn locate(&self, span: Span) -> Option<Location> {
        self.places.locate(&self.file, span.start().line as u32)
    }

    fn declare(&mut self, tokens: &impl ToTokens) {
        let _ = writeln!(self.index.interface, "{} {}", self.module, tokens.to_token_stream());
    }

    fn name(&mut self, name: String, public: bool, target: Target) {
        self.index.modules[self.module]
            .names
            .entry(name)
            .or_default()
            .push(Name { public, target });
    }

    fn add(&mut self, ident: &syn::Ident, public: bool, kind: ItemKind) {
        let (name, location) = (name_of(ident), self.locate(ident.span()));
        let _ = writeln!(self.index.interface, "{public} {name}");
        self.name(name.clone(), public, Target::Item(self.index.items.len()));
        self.index.items.push(Item { name, module: self.module, location, kind, is_opened: false });
    }

    fn note_private(
        &mut self,
        name: String,
        what: Declared,
        visibility: &Visibility,
        declaration: &impl ToTokens,
    ) {
        let (module, file) = (self.module, self.file.clone());
        let restriction = Restriction::of(visibility, declaration);
        let private = |visibility| Private { name, what, module, file, visibility };
        self.index.private.extend(restriction.map(private));
    }

    /// Notes what is private of the item that is added next.
    fn note_privates(&mut self, item: &syn::Item) {
        use syn::Item as Syn;
        let id = self.index.items.len();
        let (Syn::Fn(syn::ItemFn { attrs, vis, sig: syn::Signature { ident, .. }, .. })
        | Syn::Struct(syn::ItemStruct { attrs, vis, ident, .. })
        | Syn::Enum(syn::ItemEnum { attrs, vis, ident, .. })
        | Syn::Const(syn::ItemConst { attrs, vis, ident, .. })
        | Syn::Static(syn::ItemStatic { attrs, vis, ident, .. })
        | Syn::Type(syn::ItemType { attrs, vis, ident, .. })
        | Syn::Trait(syn::ItemTrait { attrs, vis, ident, .. })
        | Syn::Mod(syn::ItemMod { attrs, vis, ident, .. })) = item
        else {
            return;
        };
        if !self.keeps(attrs) || self.index.modules[self.module].path.len() > DEEPEST_MODULE {
            return;
        }
        self.note_private(name_of(ident), Declared::Item(id), vis, item);
        if let Syn::Struct(syn::ItemStruct { fields, .. }) = item {
            for (member, field) in fields.members().zip(fields) {
                let name = member.to_token_stream().to_string();
                self.note_private(name, Declared::Field(id), &field.vis, field);
            }
        }
    }

    /// Whether an item is written for Python, and so is kept out of the harness's sight.
    fn read_export(&mut self, item: &syn::Item) -> bool {
        let mut export = |attributes, signature: &syn::Signature, body: &syn::Block, owner| {
            let (rust, location) = (name_of(&signature.ident), self.locate(signature.ident.span()));
            self.index.literals.add(rust.clone(), body.to_token_stream());
            let python = exports::python_name(attributes, &signature.ident);
            self.index.exports.push(Export { rust, location, python, owner });
        };
        match item {
            syn::Item::Fn(item) if exports::is_marked(&item.attrs) => {
                export(&item.attrs, &item.sig, &item.block, None)
            }
            syn::Item::Impl(item) if exports::is_marked(&item.attrs) => {
                let owner = item.self_ty.to_token_stream().to_string();
                for member in &item.items {
                    if let syn::ImplItem::Fn(member) = member {
                        export(&member.attrs, &member.sig, &member.block, Some(owner.clone()));
                    }
                }
            }
            syn::Item::Fn(item) if exports::needs_python(&item.sig) => {
                self.index.literals.add(name_of(&item.sig.ident), item.block.to_token_stream())
            }
            syn::Item::Struct(syn::ItemStruct { attrs, .. }) if exports::is_marked(attrs) => {}
            _ => return false,
        }
        true
    }

    fn method(&mut self, signature: syn::Signature, body: &impl ToTokens) -> Method {
        self.declare(&signature);
        self.index.literals.add(name_of(&signature.ident), body.to_token_stream());
        Method { location: self.locate(signature.ident.span()), signature }
    }

    fn constant(&mut self, ident: &syn::Ident, ty: &syn::Type, value: &syn::Expr) {
        self.declare(ty);
        self.index.literals.add(name_of(ident), value.to_token_stream());
    }

    fn kept_fields(&self, fields: &mut syn::Fields) {
        if let syn::Fields::Named(fields) = fields {
            fields.named = std::mem::take(&mut fields.named)
                .into_iter()
                .filter(|field| self.keeps(&field.attrs))
                .collect();
        }
    }

    fn read(&mut self, item: syn::Item) {
        use syn::Item as Syn;
        if !matches!(item, Syn::Mod(_) | Syn::Use(_)) {
            self.index.modules[self.module].words.read(item.to_token_stream());
        }
        if self.is_extension && self.read_export(&item) {
            return;
        }
        self.note_privates(&item);
        if !matches!(item, Syn::Fn(_) | Syn::Impl(_) | Syn::Mod(_) | Syn::Const(_) | Syn::Static(_))
        {
            self.declare(&item);
        }
        match item {
            Syn::Fn(item) if self.keeps(&item.attrs) => {
                let signature = self.method(item.sig, &item.block).signature;
                self.add(
                    &signature.ident.clone(),
                    is_public(&item.vis),
                    ItemKind::Function(signature),
                );
            }
            Syn::Struct(mut item) if self.keeps(&item.attrs) => {
                self.kept_fields(&mut item.fields);
                self.add(&item.ident.clone(), is_public(&item.vis), ItemKind::Struct(item));
            }
            Syn::Enum(mut item) if self.keeps(&item.attrs) => {
                item.variants = item
                    .variants
                    .into_iter()
                    .filter(|variant| self.keeps(&variant.attrs))
                    .collect();
                self.add(&item.ident.clone(), is_public(&item.vis), ItemKind::Enum(item));
            }
            Syn::Const(syn::ItemConst { attrs, vis, ident, ty, expr, .. })
            | Syn::Static(syn::ItemStatic { attrs, vis, ident, ty, expr, .. })
                if self.keeps(&attrs) =>
            {
                self.constant(&ident, &ty, &expr);
                self.add(&ident, is_public(&vis), ItemKind::Constant);
            }
            Syn::Type(item) if self.keeps(&item.attrs) => {
                self.add(&item.ident, is_public(&item.vis), ItemKind::Alias(*item.ty))
            }
            Syn::Trait(item) if self.keeps(&item.attrs) => {
                let methods = item.items.into_iter().filter_map(|member| match member {
                    syn::TraitItem::Fn(member) => Some(self.method(member.sig, &member.default)),
                    _ => None,
                });
                let kind = ItemKind::Trait(methods.collect());
                self.add(&item.ident, is_public(&item.vis), kind);
            }
            Syn::Impl(item) if self.keeps(&item.attrs) => self.read_impl(item),
            Syn::Mod(item) if self.keeps(&item.attrs) => self.read_module(item),
            Syn::Use(item) if self.keeps(&item.attrs) => {
                self.read_use(&item.tree, Vec::new(), is_public(&item.vis))
            }
            Syn::ExternCrate(item) if is_public(&item.vis) => {
                let name = item.rename.as_ref().map_or(&item.ident, |(_, name)| name);
                self.name(name_of(name), true, Target::Use(vec![name_of(&item.ident)]));
            }
            Syn::Macro(item) if self.keeps(&item.attrs) => match &item.ident {
                Some(name) => self.index.literals.add(name_of(name), item.mac.tokens),
                None => self.read_invocation(&item.mac),
            },
            _ => {}
        }
    }

    fn read_invocation(&mut self, invocation: &syn::Macro) {
        self.index.has_macros = true;
        let mut names = BTreeMap::new();
        idents(invocation.tokens.clone(), &mut names);
        // A table of thousands of names defines no functions worth the search.
        for (name, ident) in names.into_iter().take(200) {
            let maker = invocation.path.to_token_stream();
            self.index.literals.add(name, maker);
            self.add(&ident, true, ItemKind::Made);
        }
        if let Some(name) = invocation.tokens.clone().into_iter().find_map(|token| match token {
            TokenTree::Ident(name)
                if !["pub", "static", "ref", "fn"].contains(&name.to_string().as_str()) =>
            {
                Some(name)
            }
            _ => None,
        }) {
            self.index.literals.add(name_of(&name), invocation.tokens.clone());
        }
    }

    fn read_impl(&mut self, item: syn::ItemImpl) {
        let of_trait = item.trait_.map(|(_, path, _)| path);
        let (generics, self_type, bounds) =
            (&item.generics, &item.self_ty, &item.generics.where_clause);
        self.declare(&quote::quote!(#generics #of_trait #self_type #bounds));
        let (mut methods, mut constants, mut output) = (Vec::new(), Vec::new(), None);
        for member in item.items {
            match member {
                syn::ImplItem::Fn(member) if self.keeps(&member.attrs) => {
                    let can_call = !(self.is_extension && exports::needs_python(&member.sig));
                    if of_trait.is_none() && can_call {
                        let what = Declared::Method(self.index.impls.len());
                        self.note_private(name_of(&member.sig.ident), what, &member.vis, &member);
                    }
                    let method = self.method(member.sig, &member.block);
                    let is_visible = of_trait.is_some() || is_public(&member.vis);
                    methods.extend((can_call && is_visible).then_some(method));
                }
                syn::ImplItem::Const(member) if self.keeps(&member.attrs) => {
                    self.constant(&member.ident, &member.ty, &member.expr);
                    let location = self.locate(member.ident.span());
                    constants.extend(is_public(&member.vis).then_some((member.ident, location)));
                }
                syn::ImplItem::Type(member) if member.ident == "Output" => {
                    self.declare(&member);
                    output = Some(member.ty);
                }
                other => self.declare(&other),
            }
        }
        let (module, location) = (self.module, self.locate(item.impl_token.span));
        self.index.impls.push(Impl {
            module,
            generics: item.generics,
            self_type: *item.self_ty,
            of_trait,
            target: None,
            output,
            methods,
            constants,
            location,
        });
    }

    fn read_module(&mut self, item: syn::ItemMod) {
        let (name, module) = (name_of(&item.ident), self.index.modules.len());
        let Module { root, path, .. } = &self.index.modules[self.module];
        if path.len() > DEEPEST_MODULE {
            return;
        }
        let path = [path.as_slice(), std::slice::from_ref(&name)].concat();
        self.index.modules.push(Module {
            parent: Some(self.module),
            root: *root,
            path,
            ..Module::default()
        });
        self.add(&item.ident, is_public(&item.vis), ItemKind::Module(module));
        let named = item
            .attrs
            .iter()
            .find(|attribute| attribute.path().is_ident("path"))
            .and_then(|path| cfg::text_of(&path.meta));
        let mut folder = self.folder.join(named.as_ref().unwrap_or(&name));
        let file = match (&item.content, &named) {
            (Some(_), _) => self.file.clone(),
            (None, Some(path)) => {
                let file = self.file.with_file_name(path);
                folder = file.parent().map(Utf8Path::to_owned).unwrap_or(folder);
                file
            }
            (None, None) => Some(folder.with_extension("rs"))
                .filter(|file| file.is_file())
                .unwrap_or_else(|| folder.join("mod.rs")),
        };
        let mut inner = CrateReader {
            index: self.index,
            package: self.package,
            places: self.places,
            edits: self.edits,
            is_extension: self.is_extension,
            module,
            file,
            folder,
        };
        match item.content {
            Some((_, items)) => items.into_iter().for_each(|item| inner.read(item)),
            None => inner.read_file(),
        }
    }

    fn read_use(&mut self, tree: &UseTree, mut path: Vec<String>, public: bool) {
        let (ident, rename) = match tree {
            UseTree::Path(step) => {
                path.push(name_of(&step.ident));
                return self.read_use(&step.tree, path, public);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.read_use(tree, path.clone(), public));
            }
            UseTree::Glob(_) => {
                return self.index.modules[self.module]
                    .globs
                    .push(Name { public, target: Target::Use(path) });
            }
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(name_of(&leaf.rename))),
        };
        path.extend((ident != "self").then(|| name_of(ident)));
        if let Some(name) = rename.or_else(|| path.last().cloned()) {
            self.name(name, public, Target::Use(path));
        }
    }
}

fn idents(tokens: TokenStream, found: &mut BTreeMap<String, syn::Ident>) {
    for token in tokens {
        match token {
            TokenTree::Group(group) => idents(group.stream(), found),
            TokenTree::Ident(ident) => drop(found.entry(name_of(&ident)).or_insert(ident)),
            _ => {}
        }
    }
}
