//! The Rust type for a Python type.

use proc_macro2::TokenStream;
use pyrity_corpora::{ArrayType, ClassKind, Scalar, Type};
use quote::quote;

use super::Stubs;

/// The longest tuple for which Rust has its usual traits.
const LONGEST_TUPLE: usize = 12;

/// A type in which every choice has been made, and whether one of them was a guess or a loss.
pub(super) struct Settled {
    pub ty: Type,
    pub is_partial: bool,
    pub is_guess: bool,
}

impl Stubs<'_> {
    /// Fills what `declared` leaves open from what was `seen`, and takes one member of each union.
    pub(super) fn settle(&self, declared: &Type, seen: &Type) -> Settled {
        let mut settled = Settled { ty: Type::Any, is_partial: false, is_guess: false };
        settled.ty = self.choose(&refine(declared, seen), &mut settled);
        settled
    }

    fn choose(&self, ty: &Type, notes: &mut Settled) -> Type {
        let mut inner = |ty: &Type| Box::new(self.choose(ty, notes));
        match ty {
            Type::Any => {
                notes.is_guess = true;
                Type::Str
            }
            Type::Literal(values) => *inner(&Type::union(values.iter().map(Type::of))),
            Type::List(item) | Type::TupleOf(item) | Type::Iter(item) => Type::List(inner(item)),
            Type::Built(_, plain) => *inner(plain),
            Type::Array(array) => {
                notes.is_guess |= array.is_vague();
                Type::Array(ArrayType::new(array.usual_dtype(), array.dimensions.unwrap_or(1)))
            }
            Type::Set(item) => Type::Set(inner(item)),
            Type::Dict(key, value) => Type::Dict(inner(key), inner(value)),
            Type::Tuple(items) if (1..=LONGEST_TUPLE).contains(&items.len()) => {
                Type::Tuple(items.iter().map(|item| *inner(item)).collect())
            }
            Type::Tuple(items) => Type::List(inner(&Type::union(items.iter().cloned()))),
            Type::Union(options) => self.choose_among(options, notes),
            other => other.clone(),
        }
    }

    fn choose_among(&self, options: &[Type], notes: &mut Settled) -> Type {
        let mut kept: Vec<Type> =
            options.iter().filter(|option| **option != Type::None).cloned().collect();
        let is_optional = kept.len() < options.len();
        if kept.len() > 1
            && kept
                .iter()
                .all(|option| matches!(option, Type::Tuple(_) | Type::List(_) | Type::TupleOf(_)))
        {
            kept = vec![Type::List(Type::union(kept.iter().flat_map(items_of)).into())];
        }
        if kept.contains(&Type::Float) {
            kept.retain(|option| *option != Type::Int);
        }
        let chosen = Type::union(kept.iter().map(|option| self.choose(option, notes)));
        let is_optional = is_optional || chosen.options().contains(&Type::None);
        let mut kept: Vec<&Type> =
            chosen.options().iter().filter(|option| **option != Type::None).collect();
        notes.is_partial |= kept.len() > 1;
        // A float that may also be written as text is a number first.
        let has_number = kept.contains(&&Type::Float);
        kept.sort_by_key(|option| {
            (
                !self.is_known(option),
                has_number && matches!(option, Type::Str | Type::Bytes | Type::Bool),
            )
        });
        match (kept.first(), is_optional) {
            (Some(&first), true) => Type::Union(vec![first.clone(), Type::None]),
            (Some(&first), false) => first.clone(),
            (None, _) => Type::None,
        }
    }

    fn is_known(&self, ty: &Type) -> bool {
        match ty {
            Type::Unsupported(_) | Type::Callable(_) | Type::Scalar(Scalar::Fraction) => false,
            Type::Array(array) => {
                array.dimensions <= Some(6)
                    && !matches!(array.usual_dtype().item(), Type::Scalar(_))
            }
            Type::Class(name) => self.catalog.types.contains_key(name),
            Type::Dict(key, value) => self.is_ordered(key) && self.is_known(value),
            _ => items_of(ty).iter().all(|item| self.is_known(item)),
        }
    }

    pub(super) fn holds_set_as_vec(&self, ty: &Type) -> bool {
        matches!(ty, Type::Set(item) if !self.is_ordered(item))
            || ty.parts().into_iter().any(|part| self.holds_set_as_vec(part))
    }

    /// Whether its Rust type is `Ord`.
    fn is_ordered(&self, ty: &Type) -> bool {
        match ty {
            Type::Float | Type::Dict(..) | Type::Array(_) => false,
            Type::Scalar(Scalar::Complex | Scalar::Offset | Scalar::Zone) => false,
            Type::Class(_) => self.is_enum(ty),
            _ => self.is_known(ty) && items_of(ty).iter().all(|item| self.is_ordered(item)),
        }
    }

    fn is_enum(&self, ty: &Type) -> bool {
        let class = |name| {
            self.legacy.api.classes.get(name).filter(|_| self.catalog.types.contains_key(name))
        };
        matches!(ty, Type::Class(name) if class(name).is_some_and(|class| class.kind == ClassKind::Enum))
    }

    /// The type of a result or a field, for a settled type. `owner` is the class that is `Self`.
    pub(super) fn owned(&mut self, ty: &Type, owner: Option<&str>) -> Result<TokenStream, String> {
        if !self.is_known(ty) {
            return Err(format!("`{ty}` has no plain Rust type"));
        }
        let items = items_of(ty);
        let items =
            items.iter().map(|item| self.owned(item, owner)).collect::<Result<Vec<_>, _>>()?;
        Ok(match ty {
            Type::Bool => quote!(bool),
            Type::Int => quote!(i64),
            Type::Float => quote!(f64),
            Type::Str => quote!(String),
            Type::Bytes => quote!(Vec<u8>),
            Type::Scalar(scalar) => self.scalar(*scalar),
            Type::Array(array) => self.array(*array, "Array"),
            Type::Set(item) if self.is_ordered(item) => {
                let set = self.import("std::collections::BTreeSet");
                quote!(#set<#(#items)*>)
            }
            Type::List(_) | Type::Set(_) => quote!(Vec<#(#items)*>),
            Type::Dict(..) => {
                let map = self.import("std::collections::BTreeMap");
                quote!(#map<#(#items),*>)
            }
            Type::Tuple(_) => quote!((#(#items,)*)),
            Type::Union(_) => {
                let item = &items[0];
                quote!(Option<#item>)
            }
            Type::Class(name) if owner == Some(name) => quote!(Self),
            Type::Class(name) => {
                let (module, name) = &self.catalog.types[name];
                self.import(&format!("{module}::{name}"))
            }
            _ => quote!(()),
        })
    }

    /// The type of a parameter, for a settled type.
    pub(super) fn borrowed(
        &mut self,
        ty: &Type,
        is_changed: bool,
        owner: Option<&str>,
    ) -> Result<TokenStream, String> {
        let is_struct = matches!(ty, Type::Class(_)) && !self.is_enum(ty);
        let is_container = is_struct || matches!(ty, Type::Set(_) | Type::Dict(..));
        Ok(match ty {
            Type::Union(options) => {
                let item = self.borrowed(&options[0], is_changed, owner)?;
                quote!(Option<#item>)
            }
            _ if is_changed && (is_container || matches!(ty, Type::List(_) | Type::Bytes)) => {
                let owned = self.owned(ty, owner)?;
                quote!(&mut #owned)
            }
            Type::Array(array) if self.is_known(ty) => {
                self.array(*array, if is_changed { "ArrayViewMut" } else { "ArrayView" })
            }
            Type::Str => quote!(&str),
            Type::Bytes => quote!(&[u8]),
            Type::Scalar(Scalar::Path) => {
                let path = self.import("std::path::Path");
                quote!(&#path)
            }
            Type::List(item) => {
                let item = self.owned(item, owner)?;
                quote!(&[#item])
            }
            _ => {
                let (owned, by_reference) =
                    (self.owned(ty, owner)?, is_container.then(|| quote!(&)));
                quote!(#by_reference #owned)
            }
        })
    }

    fn array(&mut self, array: ArrayType, kind: &str) -> TokenStream {
        self.needs.crates.insert("ndarray");
        let name = self.import(&format!("ndarray::{kind}{}", array.dimensions.unwrap_or(1)));
        let element = quote::format_ident!("{}", array.usual_dtype().rust_name());
        quote!(#name<#element>)
    }

    fn scalar(&mut self, scalar: Scalar) -> TokenStream {
        let path = match scalar {
            Scalar::Date => "chrono::NaiveDate",
            Scalar::Time => "chrono::NaiveTime",
            Scalar::DateTime => "chrono::NaiveDateTime",
            Scalar::TimeDelta => "chrono::TimeDelta",
            Scalar::Uuid => "uuid::Uuid",
            Scalar::Path => "std::path::PathBuf",
            Scalar::Offset => "chrono::FixedOffset",
            Scalar::Zone => "chrono_tz::Tz",
            Scalar::Complex => "num_complex::Complex64",
            Scalar::Decimal | Scalar::Fraction => "rust_decimal::Decimal",
        };
        let name = path.split("::").next().filter(|name| *name != "std");
        self.needs.crates.extend(name);
        // A module of the port may have the crate's name.
        let is_hidden = name.is_some_and(|name| {
            self.legacy.api.modules.contains_key(&format!("{}.{name}", self.module))
        });
        self.import(&format!("{}{path}", if is_hidden { "::" } else { "" }))
    }

    /// The item's bare name with a `use` line for it, or its path if that name is taken.
    pub(super) fn import(&mut self, path: &str) -> TokenStream {
        let (module, name) = path.rsplit_once("::").unwrap_or_default();
        let mut own =
            self.legacy.plan.mappings().filter(|mapping| mapping.source_module == self.module);
        let wanted =
            if own.any(|mapping| super::inner_path(mapping) == module) { "" } else { path };
        let known = self.needs.imports.entry(name.to_owned()).or_insert(wanted.to_owned());
        let written = if known == wanted { name } else { path };
        written.parse().expect("paths are built from checked names")
    }
}

/// The types directly inside a type.
pub(super) fn items_of(ty: &Type) -> Vec<Type> {
    match ty {
        Type::List(item) | Type::TupleOf(item) | Type::Set(item) | Type::Iter(item) => {
            vec![(**item).clone()]
        }
        Type::Dict(key, value) => vec![(**key).clone(), (**value).clone()],
        Type::Tuple(items) | Type::Union(items) => items.clone(),
        _ => Vec::new(),
    }
}

/// A hint wins wherever it says something.
fn refine(declared: &Type, seen: &Type) -> Type {
    let present = || seen.options().iter().filter(|option| **option != Type::None);
    match declared {
        Type::Any => seen.clone(),
        Type::Unsupported(_)
            if present().any(|option| !matches!(option, Type::Any | Type::Unsupported(_))) =>
        {
            seen.clone()
        }
        Type::List(item) | Type::TupleOf(item) | Type::Iter(item) => {
            Type::List(refine(item, &Type::union(present().flat_map(items_of))).into())
        }
        Type::Array(array) => {
            let refined =
                |seen: &Type| if let Type::Array(seen) = seen { array.and(*seen) } else { None };
            Type::Array(present().find_map(refined).unwrap_or(*array))
        }
        Type::Set(item) => {
            Type::Set(refine(item, &Type::union(present().flat_map(items_of))).into())
        }
        Type::Dict(key, value) => match present().find(|option| matches!(option, Type::Dict(..))) {
            Some(Type::Dict(seen_key, seen_value)) => {
                Type::Dict(refine(key, seen_key).into(), refine(value, seen_value).into())
            }
            _ => declared.clone(),
        },
        Type::Union(options) => Type::Union(
            options.iter().map(|option| refine(option, &Type::union(present().cloned()))).collect(),
        ),
        _ => declared.clone(),
    }
}
