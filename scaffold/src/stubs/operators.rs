//! The trait implementations that stand for Python's special methods.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use pyrity_corpora::{Param, Signature, Type, short_name};
use pyrity_planner::migration::STUB;
use quote::quote;

use super::{Stubs, names};

#[rustfmt::skip]
const OPERATORS: &[(&str, &str)] = &[
    ("add", "Add"), ("sub", "Sub"), ("mul", "Mul"), ("truediv", "Div"), ("floordiv", "Div"), ("mod", "Rem"),
    ("and", "BitAnd"), ("or", "BitOr"), ("xor", "BitXor"), ("lshift", "Shl"), ("rshift", "Shr"),
    ("neg", "Neg"), ("invert", "Not"),
];

#[derive(Clone, Copy, PartialEq)]
enum Form {
    Plain,
    /// With the instance on the right, as in `__radd__`.
    Reflected,
    InPlace,
}

/// The implementations of one type, by trait.
#[derive(Default)]
pub(super) struct Traits(BTreeMap<String, TokenStream>);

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
            special => return self.arithmetic(method, special.trim_matches('_'), owner, traits),
        };
        traits.0.insert(name.to_owned(), item);
        Ok(())
    }

    /// One implementation for each type of operand. `special` is such as `add`, `radd` or `iadd`.
    fn arithmetic(
        &mut self,
        method: &Signature,
        special: &str,
        owner: &Ident,
        traits: &mut Traits,
    ) -> Result<(), String> {
        let forms = [("", Form::Plain), ("r", Form::Reflected), ("i", Form::InPlace)];
        let found = forms.into_iter().find_map(|(prefix, form)| {
            let plain = special.strip_prefix(prefix)?;
            Some((prefix, form, OPERATORS.iter().find(|row| row.0 == plain)?.1))
        });
        let (prefix, form, name) = found
            .ok_or("no Rust trait stands for it; name a counterpart with `rust` in the config")?;
        let class = method.class.as_deref().unwrap_or_default();
        let divides = self.legacy.api.functions.contains_key(&format!("{class}.__truediv__"));
        let key = format!("{name}{prefix}");
        if traits.has(&key) || (special.ends_with("floordiv") && divides) {
            return Err(format!("`{name}` stands for another method"));
        }
        let own = Type::Class(class.to_owned());
        let operands = match (&method.params[..], matches!(name, "Neg" | "Not")) {
            ([], true) => vec![None],
            ([param], false) => self.operands(method, param, &own, form)?.map(Some).collect(),
            _ => return Err(format!("its parameters are not those of `{name}`")),
        };
        let (mut items, mut refusal) = (BTreeMap::new(), String::new());
        for operand in operands {
            let before = self.needs.clone();
            match self.implementation(method, (name, form), owner, operand.as_ref()) {
                Ok((head, item)) => _ = items.entry(head).or_insert(item),
                Err(reason) => (self.needs, refusal) = (before, reason),
            }
        }
        if items.is_empty() {
            return Err(refusal);
        }
        traits.0.insert(key, items.into_values().collect());
        Ok(())
    }

    /// Those on which calls returned; or else those of its hint, which may be only inferred.
    fn operands(
        &self,
        method: &Signature,
        param: &Param,
        own: &Type,
        form: Form,
    ) -> Result<impl Iterator<Item = Type> + use<>, String> {
        let learned = self.legacy.learned.get(&method.name);
        let seen = Type::union(learned.iter().flat_map(|it| it.by_operand.keys().cloned()));
        let is_vague = |ty: &Type| matches!(ty, Type::Any | Type::Unsupported(_));
        let mut operands = if seen.is_any() { &param.ty } else { &seen }.options().to_vec();
        // Python takes an int for a float, and a bool for an int.
        if param.ty.options().contains(&Type::Float) && !param.ty.options().contains(&Type::Int) {
            operands.iter_mut().filter(|ty| **ty == Type::Int).for_each(|ty| *ty = Type::Float);
        }
        let has_number = operands.contains(&Type::Int) || operands.contains(&Type::Float);
        operands.retain(|ty| match ty {
            Type::Bool => !has_number,
            // With a class of the port on the left, the implementation is that class's to write.
            Type::Class(_) => form != Form::Reflected,
            _ => *ty != Type::None && !is_vague(ty),
        });
        if operands.is_empty() && form == Form::Reflected {
            return Err("no call has shown what may stand on its left".into());
        }
        operands.extend(operands.is_empty().then(|| own.clone()));
        Ok(operands.into_iter())
    }

    /// With its first line, which two of them may not share.
    fn implementation(
        &mut self,
        method: &Signature,
        (name, form): (&str, Form),
        owner: &Ident,
        operand: Option<&Type>,
    ) -> Result<(String, TokenStream), String> {
        let class = method.class.as_deref();
        let own = Type::Class(class.unwrap_or_default().to_owned());
        // In a reflected implementation, `Self` is the operand.
        let this = class.filter(|_| form != Form::Reflected);
        let settled = operand.map(|ty| self.settle(ty, &Type::Any).ty);
        let other = settled.map(|ty| self.owned(&ty, this)).transpose()?;
        let generic = other.as_ref().filter(|_| operand != Some(&own)).map(|ty| quote!(<#ty>));
        let function = name.to_lowercase();
        if form == Form::InPlace {
            let [name, function] =
                [format!("{name}Assign"), format!("{function}_assign")].map(|it| names::ident(&it));
            let head = quote!(impl std::ops::#name #generic for #owner);
            let item = quote!(#head { fn #function(&mut self, other: #other) { todo!(#STUB) } });
            return Ok((head.to_string(), item));
        }
        let behaviour = self.legacy.behaviour(method);
        let learned = self.legacy.learned.get(&method.name);
        let seen = learned.zip(operand).and_then(|(learned, ty)| learned.by_operand.get(ty));
        let result = match seen {
            // A hint knows a float that was an int here, and the items of a list that was empty.
            Some(seen) if method.returns == Type::Float || !seen.parts().is_empty() => {
                self.settle(&method.returns, seen)
            }
            Some(seen) => self.settle(&Type::Any, seen),
            None => self.result_type(method, &behaviour),
        };
        let output = self.owned(if result.is_guess { &own } else { &result.ty }, this)?;
        let output = self.fallible(output, &behaviour);
        let [name, function] = [name, &function].map(names::ident);
        let (head, param) = match form {
            Form::Reflected => {
                (quote!(impl std::ops::#name<#owner> for #other), Some(quote!(#owner)))
            }
            _ => (quote!(impl std::ops::#name #generic for #owner), other),
        };
        let param = param.map(|ty| quote!(other: #ty));
        let item = quote! {
            #head {
                type Output = #output;
                fn #function(self, #param) -> Self::Output { todo!(#STUB) }
            }
        };
        Ok((head.to_string(), item))
    }
}
