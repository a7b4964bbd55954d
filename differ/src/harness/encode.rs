//! Writes `Encode` for a type of the port: by its public fields and getters, else as it serializes.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use pyrity_corpora::{Class, ClassKind, Kind, short_name};
use quote::{format_ident, quote};
use syn::{Fields, Member};

use super::headers;
use crate::bind::{Binder, getter_for};
use crate::source::{ItemId, ItemKind, is_public, name_of};

/// The getters by which a newtype with a private field commonly shows it.
const CONTENT: &[&str] = &["get", "value", "inner", "as_str", "as_slice", "as_inner"];

pub fn attempts(binder: &Binder, item: ItemId) -> Vec<TokenStream> {
    let headers = headers(binder, item, &quote!(encode::Encode), true);
    let bodies = [body(binder, item, true), body(binder, item, false)];
    let attempt = |(generics, ty): &(TokenStream, TokenStream), body: &TokenStream| {
        quote! {
            impl #generics encode::Encode for #ty {
                fn encode(&self, encoder: &mut rt::Encoder) -> Value {
                    encoder.nested(&mut |encoder| { #body })
                }
            }
        }
    };
    bodies.iter().flat_map(|body| headers.iter().map(move |header| attempt(header, body))).collect()
}

fn body(binder: &Binder, id: ItemId, with_getters: bool) -> TokenStream {
    let item = &binder.index.items[id];
    let python = Names::of(binder, id);
    let getters = with_getters.then(|| getters(binder, id, &python));
    let name = &item.name;
    let finish = quote! {
        #getters
        level::level(self).show(self, &mut object);
        object.done()
    };
    match &item.kind {
        ItemKind::Struct(definition) => {
            let members = || definition.fields.members();
            let public =
                members().zip(&definition.fields).filter(|(_, field)| is_public(&field.vis));
            let content = content(
                &definition.fields,
                public.map(|(member, _)| (quote!(&self.#member), member)).collect(),
                &python,
            );
            quote! {
                let mut object = rt::Object::new(#name);
                #content
                if object.plain.is_none() && object.fields.is_empty() {
                    object.plain = level::level(self).plain(self, encoder);
                }
                #getters
                if object.plain.is_none() && object.fields.is_empty() {
                    object.plain = level::level(self).serialized(self, encoder);
                }
                level::level(self).show(self, &mut object);
                object.done()
            }
        }
        ItemKind::Enum(definition) => {
            let variants = || definition.variants.iter();
            let has_discriminants = variants().any(|variant| variant.discriminant.is_some())
                && variants().all(|variant| variant.fields.is_empty());
            let arms = definition.variants.iter().map(|variant| {
                let (ident, variant_name) = (&variant.ident, name_of(&variant.ident));
                if variant.fields.is_empty() {
                    let value = if with_getters && has_discriminants { quote!(Some(encode!(&(Self::#ident as i128), encoder))) } else { quote!(None) };
                    return quote!(Self::#ident { .. } => {
                        level::level(self).show(self, &mut object);
                        return Value::variant(#name, #variant_name, #value, object.text);
                    });
                }
                let bound: Vec<_> = (0..variant.fields.len()).map(|place| format_ident!("field_{place}")).collect();
                let members = variant.fields.members();
                let content = content(&variant.fields, bound.iter().map(|bound| quote!(#bound)).zip(variant.fields.members()).collect(), &python);
                let class = format!("{name}::{}", class_of(binder, id, ident).unwrap_or(&variant_name));
                quote!(Self::#ident { #(#members: #bound,)* .. } => { object.class = #class.into(); #content })
            });
            quote! {
                let mut object = rt::Object::new(#name);
                match self {
                    #(#arms)*
                    _ => return Value::Opaque(#name.into()),
                }
                #finish
            }
        }
        _ => quote!(),
    }
}

/// The name of the Python class that the config binds to a variant. `[errors]` needs the variant's.
fn class_of<'a>(binder: &'a Binder, item: ItemId, variant: &syn::Ident) -> Option<&'a str> {
    let renamed = binder.settings.classes.keys().filter_map(|name| binder.api.classes.get(name));
    let is_it = |class: &&Class| {
        matches!(binder.find_class(class), Ok(Ok(found))
            if found.item == item && found.variant.as_ref().is_some_and(|own| own.ident == *variant))
    };
    let class = renamed.filter(|class| class.kind != ClassKind::Exception).find(is_it)?;
    Some(short_name(&class.name))
}

/// Named fields by name; the fields of a tuple, if all can be seen, as the plain value.
fn content(fields: &Fields, visible: Vec<(TokenStream, Member)>, python: &Names) -> TokenStream {
    let named = visible.iter().filter_map(|(value, member)| {
        let name = match member {
            Member::Named(ident) => python.of_field(&name_of(ident)),
            Member::Unnamed(place) => python.of_place(place.index as usize, fields.len())?,
        };
        Some(quote!(object.field(#name, Some(encode!(#value, encoder)));))
    });
    let values = visible.iter().map(|(value, _)| quote!(encode!(#value, encoder)));
    let plain = match fields {
        Fields::Unnamed(_) if visible.len() < fields.len() => None,
        Fields::Unnamed(_) if fields.len() == 1 => Some(quote!(object.plain = Some(#(#values)*);)),
        Fields::Unnamed(_) => Some(quote!(object.plain = Some(Value::Tuple(vec![#(#values),*]));)),
        _ => None,
    };
    quote!(#(#named)* #plain)
}

/// Only `&self` methods without arguments, named like an attribute of the Python or a private field.
fn getters(binder: &Binder, id: ItemId, python: &Names) -> TokenStream {
    let fields = if let ItemKind::Struct(definition) = &binder.index.items[id].kind {
        Some(&definition.fields)
    } else {
        None
    };
    let named = |public: bool| {
        let fields =
            fields.into_iter().flatten().filter(move |field| is_public(&field.vis) == public);
        fields.filter_map(|field| field.ident.as_ref().map(name_of))
    };
    let blocks = binder.index.impls_of(id).filter(|block| block.of_trait.is_none());
    let methods: Vec<_> = blocks
        .flat_map(|block| &block.methods)
        .map(|method| &method.signature)
        .filter(|signature| {
            let is_shared = |this: &syn::Receiver| {
                this.mutability.is_none()
                    && (this.reference.is_some() || binder.index.items[id].derives("Copy"))
            };
            let is_plain = signature.generics.type_params().next().is_none()
                && signature.asyncness.is_none()
                && signature.unsafety.is_none();
            is_plain
                && signature.inputs.len() == 1
                && signature.receiver().is_some_and(is_shared)
                && signature.output != syn::ReturnType::Default
        })
        .collect();
    let mut wanted: BTreeMap<_, _> =
        named(false).map(|name| (python.of_field(&name), name)).collect();
    wanted.extend(python.attributes.clone());
    wanted.retain(|_, rust| {
        !named(true)
            .any(|field| pyrity_corpora::fold_name(&field) == pyrity_corpora::fold_name(rust))
    });
    let read = |signature: &syn::Signature| {
        let method = &signature.ident;
        if signature.receiver().is_some_and(|this| this.reference.is_some()) {
            quote!(getter!(encoder, Self::#method(self)))
        } else {
            quote!(getter!(encoder, Self::#method(*self)))
        }
    };
    let by_name = wanted.iter().filter_map(|(name, rust)| {
        let fitting = methods.iter().filter(|signature| getter_for(&name_of(&signature.ident), rust));
        let read = read(fitting.min_by_key(|signature| name_of(&signature.ident).len())?);
        Some(quote!(if object.fields.iter().all(|field| field.0 != #name) { object.field(#name, #read); }))
    });
    let is_newtype =
        fields.is_some_and(|fields| matches!(fields, Fields::Unnamed(_)) && fields.len() == 1);
    let content = methods
        .iter()
        .find(|signature| is_newtype && CONTENT.iter().any(|name| signature.ident == name))
        .map(|signature| read(signature));
    let content = content.map(|read| quote!(if object.plain.is_none() { object.plain = #read; }));
    quote!(#(#by_name)* #content)
}

/// What the Python calls the parts of a type.
pub struct Names {
    /// The attributes of its classes, each with its name in Rust.
    attributes: BTreeMap<String, String>,
    /// In their order, if it stands for one class.
    fields: Vec<String>,
}

impl Names {
    pub fn of(binder: &Binder, item: ItemId) -> Self {
        let mut classes: Vec<_> = binder.classes_of(item).collect();
        let fields = if let [only] = classes[..] {
            only.fields.iter().map(|field| field.name.clone()).collect()
        } else {
            Vec::new()
        };
        if classes.is_empty() {
            classes.extend(
                binder
                    .api
                    .classes
                    .values()
                    .filter(|class| binder.counterpart(&class.name).is_none()),
            );
        }
        let mut attributes = BTreeMap::new();
        for class in classes {
            let properties = binder
                .api
                .members(&class.name)
                .filter(|member| member.kind == Kind::Attribute)
                .map(|member| short_name(&member.name));
            attributes.extend(
                class
                    .fields
                    .iter()
                    .map(|field| field.name.as_str())
                    .chain(properties)
                    .map(|name| (name.into(), name.into())),
            );
            attributes.extend(
                binder
                    .renamed(Some(&class.name))
                    .map(|(python, rust)| (python.clone(), rust.clone())),
            );
        }
        Self { attributes, fields }
    }

    pub fn of_field(&self, rust: &str) -> String {
        let folded = pyrity_corpora::fold_name(rust);
        let alike =
            self.attributes.iter().filter(|(_, name)| pyrity_corpora::fold_name(name) == folded);
        alike
            .min_by_key(|(python, name)| (python == name, *name != rust))
            .map_or(rust, |(python, _)| python)
            .into()
    }

    fn of_place(&self, place: usize, count: usize) -> Option<String> {
        let renamed = self
            .attributes
            .iter()
            .find(|(_, rust)| **rust == place.to_string())
            .map(|(python, _)| python);
        renamed.or(self.fields.get(place).filter(|_| self.fields.len() == count)).cloned()
    }
}
