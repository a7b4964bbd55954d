//! Binds a class to a struct, an enum or a variant.

use proc_macro2::TokenStream;
use pyrity_corpora::{Class, Reason, Signature, Type as Hint, fold_name, short_name};
use quote::quote;

use super::callee::parameters;
use super::generics::block_parameters;
use super::pairing::pair;
use super::{Binder, Refused, Scope, path};
use crate::Error;
use crate::source::{Item, ItemId, ItemKind, Resolved, Space, name_of};

#[derive(Clone)]
pub struct Counterpart {
    pub item: ItemId,
    /// For a subclass that the port has as a variant.
    pub variant: Option<syn::Variant>,
}

impl<'a> Binder<'a> {
    pub fn find_class(&self, class: &Class) -> Result<Result<Counterpart, Refused>, Error> {
        let whole = |item| Counterpart { item, variant: None };
        if let Some(rust) =
            self.settings.classes.get(&class.name).and_then(|settings| settings.rust.as_ref())
        {
            let path = self.absolute(rust);
            let variant = || {
                self.variant(self.named_type(&path[..path.len().saturating_sub(1)])?, path.last()?)
            };
            let missing = || {
                Error::setting(
                    format!("[class.\"{}\"] rust", class.name),
                    format!("the port has no public struct, enum or variant `{rust}`"),
                )
            };
            return self.named_type(&path).map(whole).or_else(variant).map(Ok).ok_or_else(missing);
        }
        let name = short_name(&class.name);
        let namesakes = self
            .api
            .classes
            .values()
            .filter(|other| fold_name(short_name(&other.name)) == fold_name(name));
        let namesakes: Vec<_> = namesakes.map(|other| other.module.as_str()).collect();
        let is_type = |item: &Item| {
            matches!(item.kind, ItemKind::Struct(_) | ItemKind::Enum(_) | ItemKind::Alias(_))
        };
        let constructed = || {
            self.type_mentioned(self.settings.functions.get(&format!("{}.__init__", class.name))?)
        };
        let variant = || {
            let variants: Vec<_> =
                self.index.public().filter_map(|(id, _)| self.variant(id, name)).collect();
            variants.first().filter(|_| variants.len() == 1 && !class.bases.is_empty()).cloned()
        };
        Ok(self.find(name, &class.module, &namesakes, is_type).and_then(|found| {
            let found = found
                .and_then(|(_, path)| self.named_type(path))
                .or_else(constructed)
                .map(whole)
                .or_else(variant);
            found.ok_or_else(|| {
                Refused::new(Reason::Unbound, format!("the port has no public type `{name}`"))
            })
        }))
    }

    /// The public struct or enum at a path, through aliases.
    pub(super) fn named_type(&self, path: &[String]) -> Option<ItemId> {
        let Resolved::Item(id) = self.index.resolve_outside(path, Space::Type)? else {
            return None;
        };
        let item = &self.index.items[id];
        let id = if let ItemKind::Alias(ty) = &item.kind {
            self.index.type_item(item.module, ty)?
        } else {
            id
        };
        self.index.items[id].generics().and(self.index.path(id)).map(|_| id)
    }

    /// The public path of the port's type that the config names, if it is one.
    pub fn own_type(&self, written: &str) -> Option<String> {
        self.named_type(&self.absolute(written)).map(|item| self.name_of(item))
    }

    pub(super) fn variant(&self, item: ItemId, name: &str) -> Option<Counterpart> {
        let ItemKind::Enum(definition) = &self.index.items[item].kind else { return None };
        let variant = definition
            .variants
            .iter()
            .find(|variant| fold_name(&name_of(&variant.ident)) == fold_name(name))?;
        Some(Counterpart { item, variant: Some(variant.clone()) })
    }

    pub fn counterpart(&self, class: &str) -> Option<&Counterpart> {
        self.classes.get(class)?.as_ref().ok()
    }

    pub(super) fn own_class(&self, python: &Signature) -> Result<&Counterpart, Refused> {
        let class = python.class.as_deref().unwrap_or_default();
        match self.classes.get(class) {
            Some(found) => {
                found.as_ref().map_err(|refused| Refused::new(refused.reason, &refused.detail))
            }
            None => Err(Refused::new(Reason::Unbound, format!("the class `{class}` is not known"))),
        }
    }

    /// The Python classes that stand against a type.
    pub fn classes_of(&self, item: ItemId) -> impl Iterator<Item = &'a Class> {
        self.api.classes.values().filter(move |class| {
            self.counterpart(&class.name).is_some_and(|found| found.item == item)
        })
    }

    pub(super) fn name_of(&self, item: ItemId) -> String {
        self.index.path(item).unwrap_or_default().join("::")
    }

    /// A type with `'static` for its lifetimes, and the arguments that were chosen for it.
    pub fn type_of(&self, item: ItemId) -> TokenStream {
        let path = path(self.index.path(item).unwrap_or_default());
        let lifetimes = self.index.items[item]
            .generics()
            .into_iter()
            .flat_map(syn::Generics::lifetimes)
            .map(|_| quote!('static));
        let arguments: Vec<_> =
            lifetimes.chain(self.arguments.get(&item).into_iter().flatten().cloned()).collect();
        if arguments.is_empty() { path } else { quote!(#path<#(#arguments),*>) }
    }

    /// Gives each generic type one set of arguments, from what its class's methods take.
    pub(super) fn choose_arguments(&mut self) {
        let generic =
            self.index.public().filter_map(|(id, item)| Some((id, item, item.generics()?)));
        let chosen = generic.map(|(id, item, generics)| {
            let mut scope = Scope::new(self, item.module).with(generics);
            let open =
                || generics.type_params().take_while(|parameter| parameter.default.is_none());
            for (place, parameter) in open().enumerate() {
                scope.hints.insert(parameter.ident.to_string(), self.hint_for(id, place));
            }
            (id, open().map(|parameter| scope.parameter(&parameter.ident.to_string())).collect())
        });
        self.arguments = chosen.collect();
    }

    fn hint_for(&self, item: ItemId, place: usize) -> Hint {
        let mut hints = Vec::new();
        for python in self.classes_of(item).flat_map(|class| self.api.members(&class.name)) {
            let name = fold_name(&short_name(&python.name).replace("__init__", "new"));
            for block in self.index.impls_of(item) {
                for method in block
                    .methods
                    .iter()
                    .filter(|method| fold_name(&name_of(&method.signature.ident)) == name)
                {
                    let (names, types): (Vec<_>, Vec<_>) = parameters(&method.signature)
                        .into_iter()
                        .filter(|(name, _)| name != "self")
                        .unzip();
                    let mut scope = Scope::new(self, block.module)
                        .with(&block.generics)
                        .with(&method.signature.generics);
                    for (ty, index) in
                        types.into_iter().zip(pair(&python.params, &names).unwrap_or_default())
                    {
                        scope.meet(ty, &python.params[index].argument_type());
                    }
                    hints.extend(
                        block_parameters(block)
                            .nth(place)
                            .and_then(|name| scope.hints.remove(&name)),
                    );
                }
            }
        }
        Hint::union(hints)
    }

    pub(super) fn bind_class_constant(&self, python: &Signature) -> Result<super::Bound, Refused> {
        let (item, name) = (self.own_class(python)?.item, short_name(&python.name));
        let variant = self
            .variant(item, name)
            .and_then(|found| found.variant)
            .filter(|variant| variant.fields.is_empty());
        let variant =
            variant.map(|variant| (variant.ident, self.index.items[item].location.clone()));
        let mut constants = self.index.impls_of(item).flat_map(|block| &block.constants);
        let constant =
            || constants.find(|(ident, _)| fold_name(&name_of(ident)) == fold_name(name)).cloned();
        let missing = || {
            Refused::new(
                Reason::Unbound,
                format!("`{}` has no public constant `{name}`", self.name_of(item)),
            )
        };
        let (ident, location) = variant.or_else(constant).ok_or_else(missing)?;
        let target = format!("{}::{ident}", self.name_of(item));
        Ok(super::Bound::new(
            self.unseen(python, &target, &self.member_path(item, &ident)),
            location,
        ))
    }

    /// `Type::name`, in the form that reads best where the type has no arguments.
    pub(super) fn member_path(&self, item: ItemId, name: &syn::Ident) -> TokenStream {
        let ty = self.type_of(item);
        if self.index.items[item].generics().is_some_and(|generics| generics.params.is_empty()) {
            quote!(#ty::#name)
        } else {
            quote!(<#ty>::#name)
        }
    }
}
