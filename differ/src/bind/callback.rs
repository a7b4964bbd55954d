//! Writes the closure through which a port calls a callable that pyrity has made.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{PathArguments, Type, TypeParamBound};

use super::Scope;
use crate::source::type_arguments;

pub const TRAITS: [&str; 3] = ["Fn", "FnMut", "FnOnce"];

/// For a parameter that takes a function: the type of what the harness decodes, and the expression
/// that makes the argument of that, which is named `decoded`. rustc infers the closure's own types.
pub fn argument(
    scope: &Scope,
    ty: &Type,
    decoded: &TokenStream,
) -> Option<(TokenStream, TokenStream)> {
    let closure = |count: usize, capture: TokenStream, callback: TokenStream| {
        let params: Vec<_> = (0..count).map(|place| format_ident!("__p{place}")).collect();
        quote!(#capture |#(#params),*| decode::answer(#callback, vec![#(encode!(&#params, &mut rt::Encoder::default())),*]))
    };
    let bounded = |bounds: Vec<&TypeParamBound>| {
        let count = bounds.into_iter().find_map(|bound| match bound {
            TypeParamBound::Trait(bound) => match &bound.path.segments.last()?.arguments {
                PathArguments::Parenthesized(function) => Some(function.inputs.len()),
                _ => None,
            },
            _ => None,
        })?;
        Some((quote!(rt::Callback), closure(count, quote!(move), decoded.clone())))
    };
    let within = |ty, decoded: &TokenStream, wrap: &dyn Fn(TokenStream) -> TokenStream| {
        argument(scope, ty, decoded).map(|(declared, made)| (declared, wrap(made)))
    };
    match ty {
        Type::Paren(inner) => argument(scope, &inner.elem, decoded),
        Type::ImplTrait(ty) => bounded(ty.bounds.iter().collect()),
        Type::TraitObject(ty) => bounded(ty.bounds.iter().collect()),
        Type::Reference(syn::TypeReference { mutability, elem, .. }) => {
            within(elem, decoded, &|made| quote!(&#mutability #made))
        }
        // A function pointer can hold nothing of its own.
        Type::BareFn(function) => {
            let made = closure(
                function.inputs.len(),
                quote!(),
                quote!({
                    let held = *HELD.lock().unwrap();
                    held.unwrap()
                }),
            );
            Some((
                quote!(rt::Callback),
                quote!({
                    static HELD: std::sync::Mutex<Option<rt::Callback>> = std::sync::Mutex::new(None);
                    *HELD.lock().unwrap() = Some(#decoded);
                    #made
                }),
            ))
        }
        Type::Path(path) => {
            let last = path.path.segments.last()?;
            match (last.ident.to_string().as_str(), type_arguments(last).next()) {
                ("Option", Some(inner)) => {
                    let (declared, made) = argument(scope, inner, &quote!(callback))?;
                    Some((
                        quote!(Option<#declared>),
                        quote!(match #decoded { Some(callback) => Some(#made), None => None }),
                    ))
                }
                ("Box", Some(inner)) => within(inner, decoded, &|made| quote!(Box::new(#made))),
                ("Rc", Some(inner)) => {
                    within(inner, decoded, &|made| quote!(std::rc::Rc::new(#made)))
                }
                ("Arc", Some(inner)) => {
                    within(inner, decoded, &|made| quote!(std::sync::Arc::new(#made)))
                }
                _ => bounded(scope.bounds_of(ty)),
            }
        }
        _ => None,
    }
}
