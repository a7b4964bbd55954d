//! Writes `Decode` and `Encode` for the Rust types that `[type]` tables name.

use std::collections::BTreeMap;

use proc_macro2::TokenStream;
use pyrity_corpora::Scalar;
use quote::quote;

use super::{Role, Unit};
use crate::Error;
use crate::bind::Binder;
use crate::settings::TypeSettings;

/// Each has the key of the unit that it takes the place of, if the type is the port's own.
pub fn units(binder: &Binder) -> Result<Vec<Unit>, Error> {
    let mut by_type = BTreeMap::<String, Vec<(&String, &TypeSettings)>>::new();
    for (class, settings) in &binder.settings.types {
        let name = binder.own_type(&settings.rust).unwrap_or_else(|| settings.rust.clone());
        by_type.entry(name).or_default().push((class, settings));
    }
    let mut units = Vec::new();
    for (name, tables) in by_type {
        let ty: syn::Type = parsed(tables[0].0, "rust", &name)?;
        let (mut ways, mut back) = (Vec::new(), None);
        for &(class, settings) in &tables {
            let kind = Scalar::of_class(class).map(Scalar::word).unwrap_or_default();
            let is_by_text = settings.to_rust.is_none() && settings.from_rust.is_none();
            let closure = |key, given: &Option<String>, by_text: TokenStream| match given {
                Some(text) => parsed::<syn::Expr>(class, key, text).map(|it| Some(quote!(#it))),
                None => Ok(is_by_text.then_some(by_text)),
            };
            let to_rust =
                closure("to_rust", &settings.to_rust, quote!(|text: &str| text.parse::<#ty>()))?;
            ways.extend(to_rust.map(|closure| {
                quote! {
                    let made = decode::adapted(value, #kind, call, #closure)?;
                    level::level(&made).peel(made).map_err(|_| rt::Refusal::value::<Self>())
                }
            }));
            let from_rust =
                closure("from_rust", &settings.from_rust, quote!(|it: &#ty| it.to_string()))?;
            back = back.or(from_rust.map(|closure| {
                (
                    class,
                    quote! {
                        let plain = encode::adapted(self, #closure);
                        encode::as_scalar(encode!(&plain, encoder), #kind)
                    },
                )
            }));
        }
        if !ways.is_empty() {
            let code = quote! {
                impl decode::Decode for #ty {
                    fn decode(value: &Value, call: &rt::Call) -> Result<Self, rt::Refusal> {
                        call.construct(value).unwrap_or_else(|| call.choose(&[#(&|| { #ways }),*], false, value))
                    }
                }
            };
            units.push(Unit::new(
                format!("decode {name}"),
                Role::Adapter(tables[0].0.clone()),
                [code],
            ));
        }
        if let Some((class, body)) = back {
            let code = quote! {
                impl encode::Encode for #ty {
                    fn encode(&self, encoder: &mut rt::Encoder) -> Value { #body }
                }
            };
            units.push(Unit::new(format!("encode {name}"), Role::Adapter(class.clone()), [code]));
        }
    }
    Ok(units)
}

fn parsed<T: syn::parse::Parse>(class: &str, key: &str, text: &str) -> Result<T, Error> {
    syn::parse_str(text).map_err(|error| {
        Error::setting(
            format!("[type.\"{class}\"] {key}"),
            format!("`{text}` is not Rust: {error}"),
        )
    })
}

/// Fails on an adapter that rustc has refused, as no call could then mean what the config says.
pub fn check(units: &[Unit], decisions: &[super::Decision]) -> Result<(), Error> {
    for (unit, decision) in units.iter().zip(decisions) {
        if let (Role::Adapter(class), Some(complaint)) = (&unit.role, &decision.complaint) {
            let cause = match complaint.contains("conflicting implementations") {
                true => "pyrity converts this Rust type already; to change what it gets, set `as`, `build` and `observe`".into(),
                false => format!("its Rust does not compile: {complaint}"),
            };
            return Err(Error::setting(format!("[type.\"{class}\"]"), cause));
        }
    }
    Ok(())
}
