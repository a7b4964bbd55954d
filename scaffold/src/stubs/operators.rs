//! The trait implementations that stand for Python's special methods.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use pyrity_corpora::{Signature, Type, short_name};
use pyrity_planner::migration::STUB;
use quote::quote;

use super::{Stubs, names};

#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("__add__", "Add"), ("__sub__", "Sub"), ("__mul__", "Mul"), ("__truediv__", "Div"), ("__floordiv__", "Div"), ("__mod__", "Rem"),
    ("__and__", "BitAnd"), ("__or__", "BitOr"), ("__xor__", "BitXor"), ("__lshift__", "Shl"), ("__rshift__", "Shr"),
    ("__neg__", "Neg"), ("__invert__", "Not"),
];

/// The implementations of one type, by trait.
#[derive(Default)]
pub(super) struct Traits(BTreeMap<&'static str, TokenStream>);

impl Traits {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub fn into_items(self) -> impl Iterator<Item = TokenStream> {
        self.0.into_values()
    }
}

impl Stubs<'_> {
    pub(super) fn operator(
        &mut self,
        method: &Signature,
        owner: &Ident,
        traits: &mut Traits,
    ) -> Result<(), String> {
        let (name, item) = match short_name(&method.name) {
            "__str__" => (
                "Display",
                quote! {
                    impl std::fmt::Display for #owner {
                        fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result { todo!(#STUB) }
                    }
                },
            ),
            "__eq__" | "__ne__" => (
                "PartialEq",
                quote! {
                    impl PartialEq for #owner {
                        fn eq(&self, other: &Self) -> bool { todo!(#STUB) }
                    }
                },
            ),
            "__lt__" | "__le__" | "__gt__" | "__ge__" => (
                "PartialOrd",
                quote! {
                    impl PartialOrd for #owner {
                        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> { todo!(#STUB) }
                    }
                },
            ),
            "__bool__" => return Err("write `is_empty`, which stands for its opposite".to_owned()),
            special => {
                match OPERATORS.iter().find(|(python, _)| *python == special) {
                    Some((_, name)) if traits.has(name) => {
                        return Err(format!("`{name}` stands for another method"));
                    }
                    Some((_, name)) => (*name, self.arithmetic(method, owner, name)?),
                    None => return Err(
                        "no Rust trait stands for it; name a counterpart with `rust` in the config"
                            .to_owned(),
                    ),
                }
            }
        };
        traits.0.insert(name, item);
        Ok(())
    }

    fn arithmetic(
        &mut self,
        method: &Signature,
        owner: &Ident,
        name: &str,
    ) -> Result<TokenStream, String> {
        let class = method.class.as_deref();
        let behaviour = self.legacy.behaviour(method);
        let own = Type::Class(class.unwrap_or_default().to_owned());
        let or_own = |settled: super::types::Settled| {
            if settled.is_guess { own.clone() } else { settled.ty }
        };
        let output = self.owned(&or_own(self.result_type(method, &behaviour)), class)?;
        let output = self.fallible(output, &behaviour);
        let (generic, operand) = match (&method.params[..], matches!(name, "Neg" | "Not")) {
            ([], true) => (None, None),
            ([param], false) => {
                let ty = or_own(self.parameter_type(method, param));
                let rust = self.owned(&ty, class)?;
                ((ty != own).then(|| quote!(<#rust>)), Some(quote!(other: #rust)))
            }
            _ => return Err(format!("its parameters are not those of `{name}`")),
        };
        let function = names::ident(&name.to_lowercase());
        let name = names::ident(name);
        Ok(quote! {
            impl std::ops::#name #generic for #owner {
                type Output = #output;
                fn #function(self, #operand) -> Self::Output { todo!(#STUB) }
            }
        })
    }
}
