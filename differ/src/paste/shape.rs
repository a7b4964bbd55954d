//! As much of a Rust type as it takes to write a value of it in a test of the port's.

use std::fmt;

use proc_macro2::TokenStream;
use pyrity_corpora::Dtype;
use pyrity_corpora::{Type as Hint, Value};
use quote::ToTokens;
use serde::{Deserialize, Serialize};
use syn::Type;

use super::adapted::Adapted;
use crate::bind::{Binder, Scope};
use crate::source::{ItemId, ItemKind, Resolved, Space, is_public, segments, type_arguments};

const DEEPEST: usize = 4;
pub const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
/// The other types that need no path.
const PRELUDE: [&str; 10] =
    ["bool", "char", "str", "f32", "f64", "String", "Vec", "Option", "Result", "Box"];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub enum Shape {
    #[default]
    Unknown,
    /// A type of the standard library or of a dependency, with its path and its arguments.
    Foreign(String, Vec<Shape>),
    /// One that a test cannot write: its last name, and its parts.
    Unnameable(String, Vec<Shape>),
    Adapted(Box<Adapted>),
    Reference {
        unique: bool,
        to: Box<Shape>,
    },
    Slice(Box<Shape>),
    Tuple(Vec<Shape>),
    Own(Box<Own>),
}

/// A struct or an enum of the port.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Own {
    pub path: String,
    /// Each with whether it is without data.
    pub variants: Vec<(String, bool)>,
    /// For an enum that stands for a union, the variants that hold one value, each with its type.
    pub wrappers: Vec<(String, Shape)>,
    /// Whether the harness may make it by one of its conversions, whose variant no test can know.
    pub has_conversions: bool,
    /// The public ones.
    pub fields: Vec<(String, Shape)>,
    /// Whether another crate can make it from its fields.
    pub is_open: bool,
    pub is_clone: bool,
}

impl Shape {
    pub fn needs_no_path(name: &str) -> bool {
        INTEGERS.iter().chain(&PRELUDE).any(|known| *known == name)
    }

    /// Of a type as the harness writes it.
    pub fn of(binder: &Binder, ty: &TokenStream) -> Self {
        Self::within(binder, ty, 0)
    }

    fn within(binder: &Binder, ty: &TokenStream, depth: usize) -> Self {
        let of = |ty: &Type| Self::within(binder, &ty.to_token_stream(), depth);
        let path = match syn::parse2(ty.clone()) {
            Ok(Type::Reference(inner)) => {
                let unique = inner.mutability.is_some();
                return Self::Reference { unique, to: of(&inner.elem).into() };
            }
            Ok(Type::Slice(inner)) => return Self::Slice(of(&inner.elem).into()),
            Ok(Type::Tuple(tuple)) => return Self::Tuple(tuple.elems.iter().map(of).collect()),
            Ok(Type::Path(named)) if depth < DEEPEST => named.path,
            _ => return Self::Unknown,
        };
        let names = segments(&path);
        let is_in_reach = match &names[..] {
            [only] => Self::needs_no_path(only),
            _ => binder.index.is_in_reach_of_tests(&names[0]),
        };
        let idents = path.segments.iter().map(|segment| segment.ident.to_string());
        let written = Vec::from_iter(idents).join("::");
        let arguments: Vec<_> = path.segments.iter().flat_map(type_arguments).map(of).collect();
        let last = names.last().cloned().unwrap_or_default();
        let tables = binder.settings.types.values();
        let tables = Vec::from_iter(tables.filter(|it| it.rust.rsplit("::").next() == Some(&last)));
        let resolved = binder.index.resolve_outside(&names, Space::Type);
        let is_opened =
            matches!(resolved, Some(Resolved::Item(id)) if binder.index.items[id].is_opened);
        match tables[..] {
            [] if is_in_reach => {}
            [table] if is_in_reach && !is_opened && arguments.is_empty() => {
                return Self::Adapted(Adapted::new(written, table, of).into());
            }
            _ => return Self::Unnameable(last, arguments),
        }
        let Some(Resolved::Item(id)) = resolved else {
            return Self::Foreign(written, arguments);
        };
        let item = &binder.index.items[id];
        let inner = |ty: &Type| {
            let ty = Scope::new(binder, item.module).concrete(ty, &Hint::Any);
            Self::within(binder, &ty, depth + 1)
        };
        match &item.kind {
            ItemKind::Alias(ty) => match inner(ty) {
                // The alias's own parameters are unknown, and take its arguments in turn.
                Self::Foreign(path, parts) => {
                    let mut given = arguments.into_iter();
                    let fill =
                        |it: Self| if it.is_unknown() { given.next().unwrap_or(it) } else { it };
                    Self::Foreign(path, parts.into_iter().map(fill).collect())
                }
                aliased => aliased,
            },
            ItemKind::Struct(_) | ItemKind::Enum(_) => {
                let own = Own::of(binder, id, written, inner);
                match item.is_opened {
                    true => Self::Unnameable(last, own.fields.into_iter().map(|it| it.1).collect()),
                    false => Self::Own(own.into()),
                }
            }
            _ => Self::Unknown,
        }
    }

    /// Whether it is the element of a dtype, or has such a part.
    pub fn holds(&self, dtype: Dtype) -> bool {
        match self {
            Self::Unnameable(name, parts) | Self::Foreign(name, parts)
                if name.ends_with("Complex") =>
            {
                parts.iter().any(|part| format!("Complex<{part}>") == dtype.rust_name())
            }
            Self::Foreign(name, _) if *name == dtype.rust_name() => true,
            Self::Foreign(_, parts) | Self::Unnameable(_, parts) | Self::Tuple(parts) => {
                parts.iter().any(|part| part.holds(dtype))
            }
            Self::Reference { to, .. } | Self::Slice(to) => to.holds(dtype),
            Self::Unknown | Self::Adapted(_) | Self::Own(_) => false,
        }
    }

    /// The crate, the last name and the arguments of a foreign type. The prelude is of `std`.
    pub fn foreign(&self) -> Option<(&str, &str, &[Shape])> {
        let Self::Foreign(path, arguments) = self else { return None };
        let library = path.split_once("::").map_or("std", |(library, _)| library);
        Some((
            if library == "core" { "std" } else { library },
            path.rsplit("::").next()?,
            arguments,
        ))
    }

    /// What a `Result` or an `Option` holds, and the variant that holds it.
    pub fn wrapped(&self) -> Option<(&'static str, &Self)> {
        match self.foreign()? {
            (_, "Result", inner) => Some(("Ok", inner.first().unwrap_or(&Self::Unknown))),
            ("std", "Option", [inner]) => Some(("Some", inner)),
            _ => None,
        }
    }

    /// Whether one of the types in it has one of these names.
    pub fn mentions(&self, names: &[&str]) -> bool {
        let any = |parts: &[Self]| parts.iter().any(|part| part.mentions(names));
        match self {
            Self::Unknown => false,
            Self::Unnameable(name, parts) => names.contains(&name.as_str()) || any(parts),
            Self::Adapted(it) => names.iter().any(|name| it.path.rsplit("::").next() == Some(name)),
            Self::Foreign(path, parts) => {
                names.iter().any(|name| path.rsplit("::").next() == Some(name)) || any(parts)
            }
            Self::Reference { to: inner, .. } | Self::Slice(inner) => inner.mentions(names),
            Self::Tuple(parts) => any(parts),
            Self::Own(own) => own.fields.iter().any(|(_, field)| field.mentions(names)),
        }
    }

    /// Whether it is no more than some type, which may be lazy or may fail.
    pub fn is_unknown(&self) -> bool {
        matches!(self, Self::Unknown | Self::Unnameable(..))
    }

    pub fn is_str(&self) -> bool {
        matches!(self.foreign(), Some(("std", "str", _)))
    }
}

impl Own {
    fn of(binder: &Binder, id: ItemId, path: String, shape: impl Fn(&Type) -> Shape) -> Self {
        let is_clone = binder.index.implements(id, "Clone");
        let is_exhaustive = |attributes: &[syn::Attribute]| {
            !attributes.iter().any(|attribute| attribute.path().is_ident("non_exhaustive"))
        };
        let mut own = Self { path, is_clone, ..Self::default() };
        match &binder.index.items[id].kind {
            ItemKind::Enum(item) => {
                for syn::Variant { ident, fields, attrs, .. } in &item.variants {
                    let is_unit = *fields == syn::Fields::Unit && is_exhaustive(attrs);
                    own.variants.push((ident.to_string(), is_unit));
                    if let (syn::Fields::Unnamed(held), 1) = (fields, fields.len())
                        && is_exhaustive(attrs)
                    {
                        own.wrappers.push((ident.to_string(), shape(&held.unnamed[0].ty)));
                    }
                }
                own.has_conversions = binder.index.items[id].derives("EnumString")
                    || ["From", "TryFrom", "FromStr"]
                        .iter()
                        .any(|it| binder.index.implements(id, it));
            }
            ItemKind::Struct(item) => {
                let fields = item.fields.members().zip(&item.fields);
                let public = fields.filter(|(_, field)| is_public(&field.vis));
                own.fields.extend(
                    public.map(|(name, it)| (name.to_token_stream().to_string(), shape(&it.ty))),
                );
                own.is_open = own.fields.len() == item.fields.len() && is_exhaustive(&item.attrs);
            }
            _ => {}
        }
        own
    }

    /// The path of the one variant that holds just this kind of value, and the type of its content.
    pub fn wrapper(&self, value: &Value) -> Option<(String, &Shape)> {
        let holds = |shape: &Shape| match (value, shape.foreign().map_or("", |it| it.1)) {
            (Value::Int(_), name) => INTEGERS.contains(&name),
            (Value::Bool(_), "bool")
            | (Value::Float(_), "f32" | "f64")
            | (Value::Str(_), "String" | "char")
            | (Value::List(_) | Value::Tuple(_) | Value::Bytes(_), "Vec" | "VecDeque")
            | (Value::Set(_), "HashSet" | "BTreeSet")
            | (Value::Dict(_), "HashMap" | "BTreeMap" | "IndexMap") => true,
            (Value::Str(_), _) => matches!(shape, Shape::Reference { to, .. } if to.is_str()),
            _ => false,
        };
        let mut holding = self.wrappers.iter().filter(|(_, shape)| holds(shape));
        let (variant, shape) = holding.next().filter(|_| holding.next().is_none())?;
        Some((format!("{}::{variant}", self.path), shape))
    }
}

/// As a type in Rust.
impl fmt::Display for Shape {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let list = |shapes: &[Self]| Vec::from_iter(shapes.iter().map(Self::to_string)).join(", ");
        match self {
            Self::Unknown | Self::Unnameable(..) => write!(out, "_"),
            Self::Foreign(path, arguments) if arguments.is_empty() => write!(out, "{path}"),
            Self::Foreign(path, arguments) => write!(out, "{path}<{}>", list(arguments)),
            Self::Reference { unique, to } => {
                write!(out, "&{}{to}", if *unique { "mut " } else { "" })
            }
            Self::Slice(item) => write!(out, "[{item}]"),
            Self::Tuple(parts) if parts.len() == 1 => write!(out, "({},)", parts[0]),
            Self::Tuple(parts) => write!(out, "({})", list(parts)),
            Self::Adapted(adapted) => write!(out, "{}", adapted.path),
            Self::Own(own) => write!(out, "{}", own.path),
        }
    }
}
