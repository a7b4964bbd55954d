//! As much of a Rust type as it takes to write a value of it.

use proc_macro2::TokenStream;
use pyrity_corpora::Type as Hint;
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::Type;

use crate::bind::{Binder, Scope};
use crate::source::{ItemKind, Resolved, Space, is_public, name_of, segments, type_arguments};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    #[default]
    Unknown,
    /// A number, `bool`, `char`, `str`, or whatever else has no parts, by its last name.
    Named(String),
    Reference {
        unique: bool,
        to: Box<Shape>,
    },
    Slice(Box<Shape>),
    Tuple(Vec<Shape>),
    /// Such as `Vec` or `Option`, with its path and its arguments.
    Generic(String, Vec<Shape>),
    /// Its path and its variants.
    Enum(String, Vec<String>),
    /// Its path and its public fields.
    Struct(String, Vec<(String, Shape)>),
}

impl Shape {
    /// Of a type as the harness writes it.
    pub fn of(binder: &Binder, ty: &TokenStream) -> Self {
        Self::within(binder, ty, 0)
    }

    fn within(binder: &Binder, ty: &TokenStream, depth: usize) -> Self {
        let of = |ty: &Type| Self::within(binder, &ty.to_token_stream(), depth);
        let path = match syn::parse2(ty.clone()) {
            Ok(Type::Reference(inner)) => {
                return Self::Reference {
                    unique: inner.mutability.is_some(),
                    to: of(&inner.elem).into(),
                };
            }
            Ok(Type::Slice(inner)) => return Self::Slice(of(&inner.elem).into()),
            Ok(Type::Tuple(tuple)) => return Self::Tuple(tuple.elems.iter().map(of).collect()),
            Ok(Type::Path(named)) if depth < 3 => named.path,
            _ => return Self::Unknown,
        };
        let names = segments(&path);
        let (written, last) = (names.join("::"), names.last().cloned().unwrap_or_default());
        let arguments: Vec<_> = path.segments.iter().flat_map(type_arguments).map(of).collect();
        let item = match binder.index.resolve_outside(&names, Space::Type) {
            Some(Resolved::Item(id)) => &binder.index.items[id],
            _ if arguments.is_empty() && last != "Result" => return Self::Named(last),
            _ => return Self::Generic(written, arguments),
        };
        let inner = |ty: &Type| {
            Self::within(
                binder,
                &Scope::new(binder, item.module).concrete(ty, &Hint::Any),
                depth + 1,
            )
        };
        match &item.kind {
            ItemKind::Enum(item) => Self::Enum(
                written,
                item.variants.iter().map(|variant| name_of(&variant.ident)).collect(),
            ),
            ItemKind::Struct(item) => {
                let public = item
                    .fields
                    .members()
                    .zip(&item.fields)
                    .filter(|(_, field)| is_public(&field.vis));
                Self::Struct(
                    written,
                    public
                        .map(|(member, field)| {
                            (member.to_token_stream().to_string(), inner(&field.ty))
                        })
                        .collect(),
                )
            }
            ItemKind::Alias(ty) => match inner(ty) {
                Self::Generic(path, _) if !arguments.is_empty() => Self::Generic(path, arguments),
                aliased => aliased,
            },
            _ => Self::Unknown,
        }
    }

    /// The last name and the arguments of a generic type.
    pub fn generic(&self) -> Option<(&str, &[Shape])> {
        let Self::Generic(path, arguments) = self else { return None };
        Some((path.rsplit("::").next()?, arguments))
    }

    /// Whether one of the types in it has one of these names.
    pub fn mentions(&self, names: &[&str]) -> bool {
        match self {
            Self::Named(name) => names.contains(&name.as_str()),
            Self::Reference { to: inner, .. } | Self::Slice(inner) => inner.mentions(names),
            Self::Tuple(parts) | Self::Generic(_, parts) => {
                parts.iter().any(|it| it.mentions(names))
            }
            Self::Struct(_, fields) => fields.iter().any(|(_, field)| field.mentions(names)),
            Self::Unknown | Self::Enum(..) => false,
        }
    }

    pub fn behind_references(&self) -> &Self {
        if let Self::Reference { to, .. } = self { to.behind_references() } else { self }
    }
}
