//! Binds special methods to the traits that do their work in Rust.

use heck::ToSnakeCase;
use proc_macro2::TokenStream;
use pyrity_corpora::{Signature, Type as Hint, short_name};
use quote::quote;

use super::code::{Argument, Invocation, Receiver};
use super::{Attempt, Binder, Bound, Scope, ident};
use crate::source::{Impl, ItemId};

const ARITHMETIC: &[(&str, &str)] = &[
    ("add", "Add"),
    ("sub", "Sub"),
    ("mul", "Mul"),
    ("truediv", "Div"),
    ("floordiv", "Div"),
    ("mod", "Rem"),
    ("and", "BitAnd"),
    ("or", "BitOr"),
    ("xor", "BitXor"),
    ("lshift", "Shl"),
    ("rshift", "Shr"),
    ("neg", "Neg"),
    ("invert", "Not"),
];

impl<'a> Binder<'a> {
    pub(super) fn bind_operator(&'a self, python: &Signature, item: ItemId) -> Option<Bound> {
        let name = short_name(&python.name);
        let has = |name: &str| !self.methods(item, name).is_empty();
        let (required, expression, receiver) = match name {
            "__str__" => ("Display", quote!(ToString::to_string(__this)), Receiver::Shared),
            "to_string" if !has(name) => {
                ("Display", quote!(ToString::to_string(__this)), Receiver::Shared)
            }
            "__repr__" => ("Debug", quote!(format!("{:?}", __this)), Receiver::Shared),
            "__eq__" | "__ne__" | "__lt__" | "__le__" | "__gt__" | "__ge__" => {
                return self.bind_comparison(python, item, name.trim_matches('_'));
            }
            "__bool__" if has("is_empty") => ("", quote!(!(__this).is_empty()), Receiver::Shared),
            "__iter__" if has("iter") => ("", quote!((__this).iter()), Receiver::Shared),
            "__iter__" if self.index.implements(item, "Iterator") => {
                ("Iterator", quote!(Iterator::by_ref(__this)), Receiver::Unique)
            }
            "__iter__" => {
                let by_reference = self
                    .index
                    .impls_of(item)
                    .any(|block| block.is_of("IntoIterator") && is_for_reference(block));
                (
                    "IntoIterator",
                    quote!(IntoIterator::into_iter(__this)),
                    if by_reference { Receiver::Shared } else { Receiver::Cloned },
                )
            }
            "__getitem__" if !has("get") => {
                let block = self.index.impls_of(item).find(|block| block.is_of("Index"))?;
                let key = Scope::of_impl(self, block).concrete(block.trait_argument()?, &Hint::Any);
                return self.by_trait(
                    python,
                    item,
                    "Index",
                    Receiver::Shared,
                    Some(key),
                    quote!(std::ops::Index::index(__this, __a0)),
                );
            }
            _ => {
                return self.bind_arithmetic(
                    python,
                    item,
                    name.strip_prefix("__")?.strip_suffix("__")?,
                );
            }
        };
        self.by_trait(python, item, required, receiver, None, expression)
    }

    /// An operand goes to an impl for its own type, such as `PartialEq<str>`, before that for `Self`.
    fn bind_comparison(&'a self, python: &Signature, item: ItemId, method: &str) -> Option<Bound> {
        let required = if matches!(method, "eq" | "ne") { "PartialEq" } else { "PartialOrd" };
        let (of_trait, method) = (ident(required), ident(method));
        let with = |ty: TokenStream| {
            self.by_trait(
                python,
                item,
                required,
                Receiver::Shared,
                Some(quote!(&#ty)),
                quote!(#of_trait::#method(__this, __a0)),
            )
        };
        let blocks: Vec<_> = self
            .index
            .impls_of(item)
            .filter(|block| block.is_of(required) && !is_for_reference(block))
            .collect();
        let other_operand = |block: &&'a Impl| {
            let ty = block.trait_argument().filter(|ty| {
                quote!(#ty).to_string() != "Self"
                    && self.index.type_item(block.module, ty) != Some(item)
            })?;
            Some(Scope::of_impl(self, block).concrete(ty, &Hint::Any))
        };
        let others: Vec<_> = blocks.iter().filter_map(other_operand).collect();
        let has_own = self.index.items[item].derives(required) || others.len() < blocks.len();
        let own = with(self.type_of(item)).filter(|_| has_own);
        let all =
            others.into_iter().filter_map(with).chain(with(self.type_of(item)).filter(|_| has_own));
        let merged = all.flat_map(|bound| bound.attempts).reduce(Attempt::or_else)?;
        // If another operand cannot be built from a Python value, the one for `Self` still serves.
        let mut bound = own.unwrap_or_else(|| {
            Bound::new(Vec::new(), blocks.first().and_then(|block| block.location.clone()))
        });
        let recipe = bound.attempts.first().map_or(merged.recipe.clone(), |own| own.recipe.clone());
        bound.attempts.insert(0, Attempt { recipe, ..merged });
        Some(bound)
    }

    fn by_trait(
        &self,
        python: &Signature,
        item: ItemId,
        required: &str,
        receiver: Receiver,
        operand: Option<TokenStream>,
        expression: TokenStream,
    ) -> Option<Bound> {
        let is_derived = required == "Display" && self.index.items[item].derives("Error");
        let fits = required.is_empty() || is_derived || self.index.implements(item, required);
        let block = self.index.impls_of(item).find(|block| block.is_of(required));
        let location =
            block.map_or(&self.index.items[item].location, |block| &block.location).clone();
        let arguments: Vec<_> = operand
            .map(|ty| Argument { param: 0, declared: ty.clone(), known: ty })
            .into_iter()
            .collect();
        let target = if required.is_empty() {
            self.name_of(item)
        } else {
            format!("<{} as {required}>", self.name_of(item))
        };
        (fits && python.params.len() == arguments.len()).then(|| {
            self.single(
                python,
                Invocation {
                    target,
                    receiver: Some(receiver),
                    arguments,
                    expression,
                    ..Invocation::default()
                },
                location,
            )
        })
    }

    /// With several impls, such as `Mul<f64>` and `Mul<Self>`, each call goes to the first that takes its operand.
    fn bind_arithmetic(&'a self, python: &Signature, item: ItemId, name: &str) -> Option<Bound> {
        let find = |name: &str| ARITHMETIC.iter().find(|row| row.0 == name).map(|row| row.1);
        let (of_trait, form) = find(name)
            .map(|found| (found, ' '))
            .or_else(|| Some((find(name.get(1..)?)?, name.chars().next()?)))?;
        let class = python.class.as_deref()?;
        if name.ends_with("floordiv")
            && self.api.functions.contains_key(&format!("{class}.__truediv__"))
        {
            return None;
        }
        let of_trait = if form == 'i' { format!("{of_trait}Assign") } else { of_trait.into() };
        let is_own = |block: &&Impl| match form {
            'r' => {
                block.target != Some(item)
                    && block.trait_argument().and_then(|ty| self.index.type_item(block.module, ty))
                        == Some(item)
            }
            _ => block.target == Some(item),
        };
        let mut blocks: Vec<_> =
            self.index.impls.iter().filter(|block| block.is_of(&of_trait)).filter(is_own).collect();
        let is_float = |block: &Impl| {
            block
                .trait_argument()
                .is_some_and(|ty| ["f64", "f32"].contains(&quote!(#ty).to_string().as_str()))
        };
        blocks.sort_by_key(|block| (!is_for_reference(block), is_float(block)));
        let (trait_name, method) = (
            ident(&of_trait),
            ident(
                &of_trait
                    .replace("Bit", "bit")
                    .to_lowercase()
                    .replace("assign", "Assign")
                    .to_snake_case(),
            ),
        );
        let attempts = blocks.iter().map(|block| {
            let scope = Scope::of_impl(self, block);
            let (this, other) = match (form, block.trait_argument().unwrap_or(&block.self_type)) {
                ('r', operand) => (operand, &block.self_type),
                (_, operand) => (&block.self_type, operand),
            };
            let other = scope.concrete(
                other,
                &python.params.first().map(|param| param.ty.clone()).unwrap_or_default(),
            );
            let receiver = if matches!(this, syn::Type::Reference(_)) {
                Receiver::Shared
            } else {
                Receiver::Cloned
            };
            let function = quote!(std::ops::#trait_name::#method);
            let (receiver, expression) = match form {
                _ if python.params.is_empty() => (receiver, quote!(#function(__this))),
                'r' => (receiver, quote!(#function(__a0, __this))),
                'i' => {
                    (Receiver::Unique, quote!({ let this = __this; #function(this, __a0); &*this }))
                }
                _ => (receiver, quote!(#function(__this, __a0))),
            };
            let arguments = python
                .params
                .first()
                .map(|_| Argument { param: 0, declared: other.clone(), known: other })
                .into_iter()
                .collect();
            let returns = scope.concrete(block.output.as_ref().unwrap_or(this), &Hint::Any);
            let target = format!("<{} as {of_trait}>", self.name_of(item));
            self.attempt(
                python,
                Invocation {
                    target,
                    receiver: Some(receiver),
                    arguments,
                    expression,
                    returns,
                    ..Invocation::default()
                },
            )
        });
        let merged = attempts.reduce(Attempt::or_else);
        Some(Bound::new(vec![merged?], blocks.first()?.location.clone()))
    }
}

fn is_for_reference(block: &Impl) -> bool {
    matches!(block.self_type, syn::Type::Reference(_))
}
