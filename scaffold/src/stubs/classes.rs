//! The struct or enum for a class, with the stubs of its methods.

use std::collections::BTreeSet;

use proc_macro2::{Ident, TokenStream};
use pyrity_corpora::{Class, ClassKind, Field, Kind, Signature, Type, Value, short_name};
use pyrity_planner::migration::STUB;
use quote::quote;

use super::operators::Traits;
use super::types::items_of;
use super::{Stubs, docs, in_file_order, names};

impl<'a> Stubs<'a> {
    pub(super) fn class(&mut self, class: &'a Class) {
        let members = in_file_order(self.legacy.api.members(&class.name));
        let Some((_, name)) = self.catalog.types.get(&class.name) else {
            let reason = match class.kind {
                ClassKind::Exception => "an exception becomes a variant of the error enum",
                ClassKind::Abstract => "its class is abstract",
                _ => "its class has no name of its own in Rust",
            };
            for member in members {
                self.attempt::<()>(member, |_| Err(reason.to_owned()));
            }
            return;
        };
        let name = names::ident(name);
        let (fields, public) = self.fields(class);
        let (mut methods, mut traits, mut taken) = (Vec::new(), Traits::default(), BTreeSet::new());
        for member in members {
            let own = short_name(&member.name);
            if class.kind == ClassKind::Enum && member.kind == Kind::Constant {
                continue;
            }
            let method = self.attempt(member, |stubs| match member.kind {
                Kind::Attribute if public.contains(own) => Ok(None),
                Kind::Attribute if member.has_setter() => {
                    stubs.property(member, own, &mut taken).map(Some)
                }
                Kind::Constructor => stubs.function(member, "new", &mut taken).map(Some),
                _ if own.starts_with("__") && own.ends_with("__") => {
                    stubs.special(member, &name, &mut traits, &mut taken)
                }
                _ => stubs.function(member, own, &mut taken).map(Some),
            });
            methods.extend(method.flatten());
        }
        let docs = docs(&[self.legacy.class_summary(class)]);
        let definition = match class.kind {
            ClassKind::Enum => enumeration(class, &name, &traits),
            _ => {
                let equality = (!traits.has("PartialEq")).then(|| quote!(PartialEq));
                quote! {
                    #[derive(Debug, Clone, #equality)]
                    pub struct #name { #(#fields,)* }
                }
            }
        };
        self.push([quote!(#docs #definition)]);
        self.push((!methods.is_empty()).then(|| quote!(impl #name { #(#methods)* })));
        self.push(traits.into_items());
    }

    /// The getter of a property that can be assigned to, and its setter if that has a Rust form.
    fn property(
        &mut self,
        property: &Signature,
        name: &str,
        taken: &mut BTreeSet<String>,
    ) -> Result<TokenStream, String> {
        let getter =
            self.function(&Signature { params: Vec::new(), ..property.clone() }, name, taken)?;
        let value = self.parameter_type(property, &property.params[0]).ty;
        let setter_name = format!("set_{name}");
        let value = self
            .owned(&value, property.class.as_deref())
            .ok()
            .filter(|_| taken.insert(setter_name.clone()));
        let setter = value.map(|value| {
            let (ident, returns) = (
                names::ident(&setter_name),
                self.fallible(quote!(()), &self.legacy.behaviour(property)),
            );
            let returns = (returns.to_string() != "()").then(|| quote!(-> #returns));
            quote! { pub fn #ident(&mut self, value: #value) #returns { todo!(#STUB) } }
        });
        Ok(quote!(#getter #setter))
    }

    /// A record's fields are public. What state any other class keeps is the porter's choice.
    fn fields(&mut self, class: &'a Class) -> (Vec<TokenStream>, BTreeSet<&'a str>) {
        let (mut fields, mut public, mut used) = (Vec::new(), BTreeSet::new(), BTreeSet::new());
        let is_record = matches!(class.kind, ClassKind::Record | ClassKind::TypedDict);
        for field in class.fields.iter().filter(|_| is_record) {
            let before = self.needs.clone();
            let name = names::of_value(&field.name).filter(|name| used.insert(name.clone()));
            match name.zip(self.field_type(class, field).ok()) {
                Some((name, ty)) => {
                    let name = names::ident(&name);
                    fields.push(quote!(pub #name: #ty));
                    public.insert(&*field.name);
                }
                None => self.needs = before,
            }
        }
        if !is_record || public.len() < class.fields.len() {
            fields.push(quote! {
                #[doc = " Replace this with the state that the methods need."]
                _state: ()
            });
        }
        (fields, public)
    }

    fn field_type(&mut self, class: &Class, field: &Field) -> Result<TokenStream, String> {
        let ty = self.settled_field(class, field);
        let owner = Some(&*class.name);
        if !self.holds_inline(&ty, &class.name, &mut BTreeSet::new()) {
            return self.owned(&ty, owner);
        }
        let inner = self.owned(&ty.options()[0], owner)?;
        Ok(if ty.options().len() > 1 { quote!(Option<Box<#inner>>) } else { quote!(Box<#inner>) })
    }

    fn settled_field(&self, class: &Class, field: &Field) -> Type {
        let read = self.legacy.learned.get(&format!("{}.{}", class.name, field.name));
        self.settle(&field.ty, read.map_or(&Type::Any, |read| &read.returns)).ty
    }

    /// Whether a value of this type would contain one of `class` with no heap in between.
    fn holds_inline(&self, ty: &Type, class: &str, seen: &mut BTreeSet<String>) -> bool {
        match ty {
            Type::Class(name) if name == class => true,
            Type::Class(name) if seen.insert(name.clone()) => {
                let Some(other) = self.legacy.api.classes.get(name) else {
                    return false;
                };
                other
                    .fields
                    .iter()
                    .any(|field| self.holds_inline(&self.settled_field(other, field), class, seen))
            }
            Type::Union(_) | Type::Tuple(_) => {
                items_of(ty).iter().any(|item| self.holds_inline(item, class, seen))
            }
            _ => false,
        }
    }

    /// A special method becomes a trait's, or an ordinary one with the name that Rust has for it.
    fn special(
        &mut self,
        method: &Signature,
        owner: &Ident,
        traits: &mut Traits,
        taken: &mut BTreeSet<String>,
    ) -> Result<Option<TokenStream>, String> {
        let name = match short_name(&method.name) {
            "__len__" => "len",
            "__iter__" => "iter",
            "__contains__" => "contains",
            "__getitem__" => "get",
            "__abs__" => "abs",
            "__pow__" => "pow",
            _ => return self.operator(method, owner, traits).map(|()| None),
        };
        self.function(method, name, taken).map(Some)
    }
}

fn enumeration(class: &Class, name: &Ident, traits: &Traits) -> TokenStream {
    let mut used = BTreeSet::new();
    let variants = class.members.iter().filter_map(|member| match member {
        Value::Member(member) => Some(names::variant(&member.name)),
        _ => None,
    });
    let variants: Vec<_> = variants
        .filter(|variant| used.insert(variant.clone()))
        .map(|variant| names::ident(&variant))
        .collect();
    let equality = (!traits.has("PartialEq")).then(|| quote!(PartialEq, Hash,));
    let order = (!traits.has("PartialOrd")).then(|| quote!(PartialOrd,));
    quote! {
        #[derive(Debug, Clone, Copy, #equality Eq, #order Ord)]
        pub enum #name { #(#variants,)* }
    }
}
