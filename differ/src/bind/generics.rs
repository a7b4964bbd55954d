//! Writes the port's types as the harness must name them, with a concrete type for each generic one.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use pyrity_corpora::{ArrayType, Scalar, Type as Hint, stand_ins};
use quote::{ToTokens, quote};
use syn::{GenericArgument, PathArguments, Type, TypeParamBound, WherePredicate};

use super::{Binder, path};
use crate::paste::Shape;
use crate::source::{Impl, ModuleId, Resolved, Space, segments, type_arguments};

/// How many types are tried for a value of which neither side says anything.
pub const GUESSES: usize = 3;

#[derive(Clone)]
pub struct Scope<'a> {
    binder: &'a Binder<'a>,
    module: ModuleId,
    /// By the text of what is bounded: `T`, `&T`, or `I :: Item`.
    bounds: BTreeMap<String, Vec<&'a TypeParamBound>>,
    /// The Python types that meet each type parameter.
    pub(super) hints: BTreeMap<String, Hint>,
    /// `Self`, and the parameters that its type settles.
    fixed: BTreeMap<String, TokenStream>,
    pub(super) guess: usize,
    depth: usize,
}

impl<'a> Scope<'a> {
    pub fn new(binder: &'a Binder<'a>, module: ModuleId) -> Self {
        Self {
            binder,
            module,
            bounds: BTreeMap::new(),
            hints: BTreeMap::new(),
            fixed: BTreeMap::new(),
            guess: 0,
            depth: 0,
        }
    }

    pub fn of_impl(binder: &'a Binder<'a>, block: &'a Impl) -> Self {
        let mut scope = Self::new(binder, block.module).with(&block.generics);
        if let Some(item) = block.target {
            let chosen = binder.arguments.get(&item).into_iter().flatten().cloned();
            scope.fixed.extend(block_parameters(block).zip(chosen));
        }
        scope.fixed.insert("Self".into(), scope.concrete(&block.self_type, &Hint::Any));
        scope
    }

    pub(super) fn with(mut self, generics: &'a syn::Generics) -> Self {
        for parameter in generics.type_params() {
            self.bounds.entry(parameter.ident.to_string()).or_default().extend(&parameter.bounds);
        }
        for predicate in generics.where_clause.iter().flat_map(|clause| &clause.predicates) {
            if let WherePredicate::Type(predicate) = predicate {
                if let Type::Reference(_) = predicate.bounded_ty {
                    // What a borrowed collection yields is for rustc to work out.
                    let items = traits(predicate.bounds.iter()).filter_map(named_item).map(text);
                    let open = items.filter(|name| {
                        generics.type_params().any(|parameter| parameter.ident == name)
                    });
                    self.fixed.extend(open.map(|name| (name, quote!(_))));
                }
                let bounded = match &predicate.bounded_ty {
                    Type::Reference(reference) => format!("&{}", text(&reference.elem)),
                    other => text(other),
                };
                self.bounds.entry(bounded).or_default().extend(&predicate.bounds);
            }
        }
        self
    }

    /// Notes which Python types the type parameters in a Rust type meet.
    pub(super) fn meet(&mut self, ty: &Type, hint: &Hint) {
        let name = text(ty);
        if let Some(bounds) = self.bounds.remove(&name) {
            let known = self.hints.remove(&name).unwrap_or_default();
            self.hints.insert(name.clone(), Hint::union([known, hint.clone()]));
            let borrowed = self.bounds.get(&format!("&{name}")).cloned().unwrap_or_default();
            self.meet_bounds(bounds.iter().copied().chain(borrowed), hint);
            self.bounds.insert(name, bounds);
            return;
        }
        match ty {
            Type::Reference(inner) => self.meet(&inner.elem, hint),
            Type::Slice(inner) => self.meet(&inner.elem, &item(hint)),
            Type::Array(inner) => self.meet(&inner.elem, &item(hint)),
            Type::Tuple(tuple) => tuple
                .elems
                .iter()
                .enumerate()
                .for_each(|(place, ty)| self.meet(ty, &part(hint, place))),
            Type::ImplTrait(bounded) => self.meet_bounds(bounded.bounds.iter(), hint),
            Type::Path(path) => path
                .path
                .segments
                .iter()
                .flat_map(|segment| held(segment, hint))
                .for_each(|(ty, hint)| self.meet(ty, &hint)),
            _ => {}
        }
    }

    fn meet_bounds<'b>(&mut self, bounds: impl Iterator<Item = &'b TypeParamBound>, hint: &Hint) {
        for bound in traits(bounds) {
            if let (PathArguments::Parenthesized(function), Hint::Callable(result)) =
                (&bound.arguments, present(hint))
                && let syn::ReturnType::Type(_, ty) = &function.output
            {
                self.meet(ty, &result);
            }
            match (named_item(bound), bound.ident.to_string().as_str()) {
                (Some(ty), _) => self.meet(ty, &item(hint)),
                (None, _) if let Some(ty) = named_type(bound, "Elem") => self.meet(ty, hint),
                (None, "AsArray") => {
                    type_arguments(bound).take(1).for_each(|ty| self.meet(ty, &element(hint)))
                }
                (None, "AsRef" | "Borrow" | "Into" | "TryInto") => {
                    type_arguments(bound).for_each(|ty| self.meet(ty, hint))
                }
                _ => {}
            }
        }
    }

    /// `_` stands for whatever has no public name.
    pub fn concrete(&self, ty: &Type, hint: &Hint) -> TokenStream {
        match ty {
            Type::Paren(inner) => self.concrete(&inner.elem, hint),
            Type::Reference(reference) => {
                let (mutability, inner) =
                    (reference.mutability, self.concrete(&reference.elem, hint));
                quote!(&#mutability #inner)
            }
            Type::Slice(slice) => {
                let item = self.concrete(&slice.elem, &item(hint));
                quote!([#item])
            }
            Type::Tuple(tuple) => {
                let parts = tuple
                    .elems
                    .iter()
                    .enumerate()
                    .map(|(place, ty)| self.concrete(ty, &part(hint, place)));
                quote!((#(#parts,)*))
            }
            Type::ImplTrait(bounded) => {
                self.fulfil(&traits(bounded.bounds.iter()).collect::<Vec<_>>(), "", hint)
            }
            Type::Path(named) if named.qself.is_none() => match named.path.get_ident() {
                Some(name) if self.is_parameter(&name.to_string()) => {
                    self.parameter(&name.to_string())
                }
                _ => self.path(&named.path, hint).unwrap_or(quote!(_)),
            },
            _ => quote!(_),
        }
    }

    fn is_parameter(&self, name: &str) -> bool {
        self.fixed.contains_key(name) || self.bounds.contains_key(name)
    }

    pub(super) fn path(&self, written: &syn::Path, hint: &Hint) -> Option<TokenStream> {
        let names = segments(written);
        let index = self.binder.index;
        let start = match index
            .resolve(self.module, &names, Space::Type)
            .filter(|_| !self.is_parameter(&names[0]))?
        {
            Resolved::Item(id) => path(index.path(id)?),
            Resolved::Foreign(mut names) => {
                if names[0] == "alloc" {
                    names[0] = "std".into();
                }
                if matches!(&names[..], [only] if !Shape::needs_no_path(only)) {
                    names.splice(..0, index.foreign_glob(self.module).unwrap_or_default());
                }
                path(&names)
            }
            Resolved::Module(_) => return None,
        };
        let arguments: Vec<_> = held(written.segments.last()?, hint)
            .map(|(ty, hint)| self.concrete(ty, &hint))
            .collect();
        Some(if arguments.is_empty() { start } else { quote!(#start<#(#arguments),*>) })
    }

    /// The bounds of a type parameter.
    pub(super) fn bounds_of(&self, ty: &Type) -> Vec<&'a TypeParamBound> {
        self.bounds.get(&text(ty)).cloned().unwrap_or_default()
    }

    pub(super) fn parameter(&self, name: &str) -> TokenStream {
        self.fixed.get(name).cloned().unwrap_or_else(|| {
            self.bounded(name, &self.hints.get(name).cloned().unwrap_or_default())
        })
    }

    fn bounded(&self, name: &str, hint: &Hint) -> TokenStream {
        let bounds = self.bounds.get(name).into_iter().flatten().copied();
        self.fulfil(&traits(bounds).collect::<Vec<_>>(), name, hint)
    }

    /// A type that meets the bounds; where they name none, the Python's.
    fn fulfil(&self, bounds: &[&syn::PathSegment], name: &str, hint: &Hint) -> TokenStream {
        if self.depth > 8 {
            return quote!(_);
        }
        let inner = Self { depth: self.depth + 1, ..self.clone() };
        let items = || {
            let named = bounds
                .iter()
                .find_map(|bound| named_item(bound))
                .map(|ty| inner.concrete(ty, &item(hint)));
            let constrained = bounds.iter().flat_map(|bound| item_bounds(bound));
            let elsewhere =
                self.bounds.get(&format!("{name} :: Item")).into_iter().flatten().copied();
            named.unwrap_or_else(|| {
                inner.fulfil(
                    &traits(constrained.chain(elsewhere)).collect::<Vec<_>>(),
                    "",
                    &item(hint),
                )
            })
        };
        let has = |names: &[&str]| {
            bounds.iter().find(|bound| names.iter().any(|name| bound.ident == name))
        };
        if has(&["Iterator", "ExactSizeIterator", "DoubleEndedIterator"]).is_some() {
            let items = items();
            quote!(std::vec::IntoIter<#items>)
        } else if has(&["IntoIterator"]).is_some() {
            let items = items();
            quote!(Vec<#items>)
        } else if let Some(array) = inner.of_ndarray(bounds, hint) {
            array
        } else if let Some(element) = hint.options().iter().find_map(as_element)
            && self.guess + 1 < GUESSES
        {
            // The dtype decides, also where a plain number meets the same parameter. The last guess
            // is for bounds that it does not meet.
            self.binder.rust_type(&Hint::Array(element), 0)
        } else if has(&super::callback::TRAITS).is_some() {
            quote!(_)
        } else if hint.options().iter().any(is_file_object) {
            quote!(rt::Stream)
        } else if has(&["Read", "BufRead"]).is_some() {
            quote!(std::io::Cursor<Vec<u8>>)
        } else if let Some(target) = has(&["AsRef", "Borrow", "Into", "TryInto"])
            .and_then(|bound| type_arguments(bound).next())
        {
            match (target, inner.concrete(target, hint)) {
                (Type::Slice(slice), _) => {
                    let item = inner.concrete(&slice.elem, &item(hint));
                    quote!(Vec<#item>)
                }
                (_, sized) => match sized.to_string().rsplit(' ').next() {
                    Some("str") if !matches!(target, Type::Reference(_)) => quote!(String),
                    Some("Path") => quote!(std::path::PathBuf),
                    Some("OsStr") => quote!(std::ffi::OsString),
                    _ => sized,
                },
            }
        } else {
            let plain = |hint: &Hint| as_element(hint).map(ArrayType::row);
            self.binder.rust_type(&present(hint).replaced(&plain), self.guess)
        }
    }

    /// The storage, the dimensions or the array that ndarray's bounds ask for. It is a view where
    /// they allow one, since only a view shows the port every layout.
    fn of_ndarray(&self, bounds: &[&syn::PathSegment], hint: &Hint) -> Option<TokenStream> {
        let find = |names: &[&str]| {
            bounds.iter().find(|bound| names.iter().any(|name| bound.ident == name))
        };
        if !self.binder.index.is_in_reach_of_tests("ndarray") {
            return None;
        }
        if find(&["Dimension", "RemoveAxis"]).is_some() {
            return Some(quote!(crate::their_ndarray::IxDyn));
        }
        if let Some(bound) = find(&["AsArray"]) {
            let mut given = type_arguments(bound).map(|ty| self.concrete(ty, &element(hint)));
            let (element, axes) = (given.next()?, given.next());
            let axes = axes.unwrap_or(quote!(crate::their_ndarray::Ix1));
            return Some(quote!(crate::their_ndarray::ArrayView<#element, #axes>));
        }
        find(&["Data", "DataMut", "DataOwned", "RawData", "RawDataMut"])?;
        let element = match bounds.iter().find_map(|bound| named_type(bound, "Elem")) {
            Some(ty) => self.concrete(ty, hint),
            None => self.binder.rust_type(hint, self.guess),
        };
        let mutability = find(&["DataMut", "RawDataMut"]).map(|_| quote!(mut));
        Some(match find(&["DataOwned"]) {
            Some(_) => quote!(crate::their_ndarray::OwnedRepr<#element>),
            None => quote!(crate::their_ndarray::ViewRepr<&#mutability #element>),
        })
    }
}

impl Binder<'_> {
    /// The owned Rust type that holds a Python type's values.
    pub(super) fn rust_type(&self, hint: &Hint, guess: usize) -> TokenStream {
        let of = |hint: &Hint| self.rust_type(hint, guess);
        let within = |outer: TokenStream, inner: &[&Hint]| {
            let inner = inner.iter().map(|hint| of(hint));
            quote!(#outer<#(#inner),*>)
        };
        match hint {
            Hint::Bool => quote!(bool),
            Hint::Int => [quote!(i64), quote!(u64), quote!(f64)][guess].clone(),
            Hint::Float => quote!(f64),
            Hint::Str => [quote!(String), quote!(&str), quote!(char)][guess].clone(),
            Hint::Bytes => quote!(Vec<u8>),
            Hint::Scalar(Scalar::Path) => quote!(std::path::PathBuf),
            Hint::List(item) | Hint::TupleOf(item) | Hint::Iter(item) => {
                within(quote!(Vec), &[item])
            }
            Hint::Array(array) => match (array.row(), array.dtype) {
                (row, Some(dtype)) if !matches!(row, Hint::Array(_)) => {
                    let home = dtype.is_complex().then(|| quote!(crate::their_num_complex::));
                    let name: TokenStream = dtype.rust_name().parse().expect("it is a type");
                    let element = quote!(#home #name);
                    if array.dimensions == Some(0) {
                        quote!(#element)
                    } else {
                        quote!(Vec<#element>)
                    }
                }
                (row, _) => within(quote!(Vec), &[&row]),
            },
            Hint::Set(item) => within(quote!(std::collections::HashSet), &[item]),
            Hint::Dict(key, value) => within(quote!(std::collections::HashMap), &[key, value]),
            Hint::Tuple(parts) => {
                let parts = parts.iter().map(of);
                quote!((#(#parts,)*))
            }
            Hint::Built(_, plain) => of(plain),
            Hint::Literal(values) => of(&Hint::union(values.iter().map(Hint::of))),
            Hint::Union(options) if options.contains(&Hint::None) => {
                within(quote!(Option), &[&present(hint)])
            }
            Hint::Union(options) => self.rust_type(&options[guess % options.len()], 0),
            Hint::Class(_) if is_file_object(hint) => quote!(rt::Stream),
            Hint::Class(class) => {
                self.counterpart(class).map_or(quote!(_), |found| self.type_of(found.item))
            }
            _ => [quote!(i64), quote!(String), quote!(f64)][guess].clone(),
        }
    }
}

/// The names that an impl gives the type parameters of its type.
pub(super) fn block_parameters(block: &Impl) -> impl Iterator<Item = String> {
    let mut ty = &block.self_type;
    while let Type::Reference(reference) = ty {
        ty = &reference.elem;
    }
    let last = if let Type::Path(path) = ty { path.path.segments.last() } else { None };
    let is_generic =
        |name: &String| block.generics.type_params().any(|parameter| parameter.ident == name);
    last.into_iter()
        .flat_map(type_arguments)
        .map(text)
        .map(move |name| if is_generic(&name) { name } else { String::new() })
}

fn text(ty: &Type) -> String {
    ty.to_token_stream().to_string()
}

fn traits<'b>(
    bounds: impl Iterator<Item = &'b TypeParamBound>,
) -> impl Iterator<Item = &'b syn::PathSegment> {
    bounds.filter_map(|bound| {
        if let TypeParamBound::Trait(bound) = bound { bound.path.segments.last() } else { None }
    })
}

fn arguments(segment: &syn::PathSegment) -> impl Iterator<Item = &GenericArgument> {
    let list = if let PathArguments::AngleBracketed(list) = &segment.arguments {
        Some(&list.args)
    } else {
        None
    };
    list.into_iter().flatten()
}

/// The `T` of `Item = T`.
fn named_item(bound: &syn::PathSegment) -> Option<&Type> {
    named_type(bound, "Item")
}

fn named_type<'b>(bound: &'b syn::PathSegment, name: &str) -> Option<&'b Type> {
    arguments(bound).find_map(|argument| match argument {
        GenericArgument::AssocType(named) if named.ident == name => Some(&named.ty),
        _ => None,
    })
}

/// The bounds of `Item: Bounds`.
fn item_bounds(bound: &syn::PathSegment) -> impl Iterator<Item = &TypeParamBound> {
    arguments(bound)
        .filter_map(|argument| {
            if let GenericArgument::Constraint(item) = argument { Some(&item.bounds) } else { None }
        })
        .flatten()
}

/// A type's arguments, each with the Python type that it meets.
fn held<'s>(segment: &'s syn::PathSegment, hint: &Hint) -> impl Iterator<Item = (&'s Type, Hint)> {
    let wraps =
        ["Option", "Result", "Box", "Rc", "Arc", "Cow"].iter().any(|name| segment.ident == name);
    type_arguments(segment).enumerate().map(move |(place, ty)| match present(hint) {
        hint if wraps => (ty, if place == 0 { hint } else { Hint::Any }),
        Hint::Dict(..) if type_arguments(segment).count() > 1 => (ty, part(&item(hint), place)),
        Hint::Class(_) => (ty, Hint::Any),
        hint if segment.ident.to_string().contains("Array") => (ty, element(&hint)),
        hint => (ty, item(&hint)),
    })
}

/// What lies in an array or in nested lists. An array without dimensions stands for an element of
/// its dtype, which a plain `int` or `float` would not tell.
fn element(hint: &Hint) -> Hint {
    Hint::union(present(hint).options().iter().map(|option| match option {
        Hint::Array(array) => Hint::Array(ArrayType::new(array.usual_dtype(), 0)),
        Hint::List(_) | Hint::TupleOf(_) | Hint::Tuple(_) => element(&item(option)),
        other => other.clone(),
    }))
}

fn as_element(hint: &Hint) -> Option<ArrayType> {
    if let Hint::Array(array @ ArrayType { dimensions: Some(0), .. }) = hint {
        Some(*array)
    } else {
        None
    }
}

fn is_file_object(hint: &Hint) -> bool {
    matches!(hint, Hint::Class(class) if [stand_ins::TEXT_FILE, stand_ins::BINARY_FILE].contains(&class.as_str()))
}

/// Without `None`.
fn present(hint: &Hint) -> Hint {
    Hint::union(hint.plain().options().iter().filter(|option| **option != Hint::None).cloned())
}

fn item(hint: &Hint) -> Hint {
    Hint::union(hint.plain().options().iter().map(|option| match option {
        Hint::List(item) | Hint::TupleOf(item) | Hint::Set(item) | Hint::Iter(item) => {
            (**item).clone()
        }
        Hint::Tuple(parts) => Hint::union(parts.iter().cloned()),
        Hint::Dict(key, value) => Hint::Tuple(vec![(**key).clone(), (**value).clone()]),
        Hint::Array(array) if !matches!(array.row(), Hint::Array(_)) => element(option),
        Hint::Array(array) => array.row(),
        Hint::Str => Hint::Str,
        Hint::Bytes => Hint::Int,
        _ => Hint::Any,
    }))
}

fn part(hint: &Hint, place: usize) -> Hint {
    match present(hint) {
        Hint::Tuple(parts) => parts.get(place).cloned().unwrap_or_default(),
        other => item(&other),
    }
}
