//! The stub of a function, method, getter or constructor.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use pyrity_corpora::{Kind, Param, ParamKind, Signature, Type, Value, short_name};
use pyrity_planner::migration::STUB;
use quote::quote;

use super::types::Settled;
use super::{Stubs, docs, names};
use crate::behaviour::Behaviour;

/// What clippy takes for too many.
const MANY_PARAMETERS: usize = 7;

impl Stubs<'_> {
    /// `taken` holds the names that are in use beside it.
    pub(super) fn function(
        &mut self,
        function: &Signature,
        name: &str,
        taken: &mut BTreeSet<String>,
    ) -> Result<TokenStream, String> {
        let name = names::of_value(name).ok_or("Rust allows no such name")?;
        if taken.contains(&name) {
            return Err(format!("another function is already called `{name}`"));
        }
        let behaviour = self.legacy.behaviour(function);
        let mut notes = Vec::new();
        let mut params = Vec::from_iter(function.needs_instance().then(|| {
            match behaviour.changes.contains("self") {
                true => quote!(&mut self),
                false => quote!(&self),
            }
        }));
        let mut used = BTreeSet::new();
        for param in &function.params {
            params.extend(self.parameter(function, param, &behaviour, &mut used, &mut notes)?);
        }
        let returns = self.returns(function, &behaviour, &mut notes)?;
        let docs = docs(&[self.legacy.summary(function), &notes.join(" ")]);
        let allow =
            (params.len() > MANY_PARAMETERS).then(|| quote!(#[allow(clippy::too_many_arguments)]));
        let ident = names::ident(&name);
        taken.insert(name);
        Ok(quote! {
            #docs
            #allow
            pub fn #ident(#(#params),*) #returns {
                todo!(#STUB)
            }
        })
    }

    /// An optional parameter with no Rust type is dropped, since the calls that omit it still bind.
    fn parameter(
        &mut self,
        function: &Signature,
        param: &Param,
        behaviour: &Behaviour,
        used: &mut BTreeSet<String>,
        notes: &mut Vec<String>,
    ) -> Result<Option<TokenStream>, String> {
        let settled = self.parameter_type(function, param);
        let before = self.needs.clone();
        let is_changed = behaviour.changes.contains(&param.name)
            && !matches!(param.kind, ParamKind::Rest | ParamKind::Keywords);
        let ty = match self.borrowed(&settled.ty, is_changed, function.class.as_deref()) {
            _ if param.kind == ParamKind::Keywords && settled.is_guess => {
                Err("its values have no known type".to_owned())
            }
            _ if matches!(param.default, Some(Value::Opaque(_))) => {
                Err("its default has no Rust value".to_owned())
            }
            ty => ty,
        };
        let ty = match ty {
            Ok(ty) => ty,
            Err(reason) if param.is_optional() => {
                self.needs = before;
                notes.push(format!("The optional `{}` is left out: {reason}.", param.name));
                return Ok(None);
            }
            Err(reason) => return Err(format!("for `{}`, {reason}", param.name)),
        };
        notes.extend(note(&settled, &format!("`{}`", param.name), &param.ty));
        let mut name = names::of_value(&param.name).unwrap_or("value".to_owned());
        while !used.insert(name.clone()) {
            name = format!("{}_", name.trim_start_matches("r#"));
        }
        let name = names::ident(&name);
        Ok(Some(quote!(#name: #ty)))
    }

    /// The port is handed the Python's default, so the type must hold it.
    pub(super) fn parameter_type(&self, function: &Signature, param: &Param) -> Settled {
        let learned = self.legacy.learned.get(&function.name);
        let seen = learned.and_then(|learned| learned.params.get(&param.name));
        let default =
            param.default.iter().filter(|value| !matches!(value, Value::None | Value::Opaque(_)));
        let default = Type::union(default.map(Type::of));
        let seen = Type::union([default.clone()].into_iter().chain(seen.cloned()));
        let mut options = param.argument_type().options().to_vec();
        options.sort_by_key(|option| {
            std::mem::discriminant(option) != std::mem::discriminant(&default)
        });
        let is_none = |option: &Type| *option == Type::None;
        let is_optional = options.iter().any(is_none) || param.default == Some(Value::None);
        let mut settled = match options.iter().all(is_none) {
            true => self.settle(&Type::Any, &seen),
            false => self.settle(&Type::union(options), &seen),
        };
        if settled.ty == Type::None {
            settled = self.settle(&Type::Any, &Type::Any);
        }
        if is_optional && !matches!(settled.ty, Type::Union(_)) {
            settled.ty = Type::Union(vec![settled.ty, Type::None]);
        }
        settled
    }

    pub(super) fn result_type(&self, function: &Signature, behaviour: &Behaviour) -> Settled {
        let seen = self.legacy.learned.get(&function.name).map(|learned| &learned.returns);
        let seen = match seen.filter(|seen| !seen.is_any()) {
            Some(seen) => seen,
            None if behaviour.gives_value => &Type::Any,
            None => &Type::None,
        };
        match (function.kind, &function.class) {
            (Kind::Constructor, Some(class)) => self.settle(&Type::Class(class.clone()), seen),
            _ => self.settle(&function.returns, seen),
        }
    }

    fn returns(
        &mut self,
        function: &Signature,
        behaviour: &Behaviour,
        notes: &mut Vec<String>,
    ) -> Result<TokenStream, String> {
        let settled = self.result_type(function, behaviour);
        let ty = self
            .owned(&settled.ty, function.class.as_deref())
            .map_err(|reason| format!("for its result, {reason}"))?;
        notes.extend(note(&settled, "the result", &function.returns));
        if self.holds_set_as_vec(&settled.ty) {
            notes.push(
                "A `Vec` stands for a set in the result: give it `unordered = true` under `compare` in pyrity.toml."
                    .into(),
            );
        }
        let ty = match (&settled.ty, short_name(&function.name), behaviour.raises.is_empty()) {
            (Type::None, _, true) => return Ok(TokenStream::new()),
            (Type::Int, "__len__", _) => quote!(usize),
            (Type::List(item), "__iter__", _) => {
                let item = self.owned(item, function.class.as_deref())?;
                quote!(std::vec::IntoIter<#item>)
            }
            _ => ty,
        };
        let ty = self.fallible(ty, behaviour);
        Ok(quote!(-> #ty))
    }

    /// Wraps a type in `Result` if the Python can raise.
    pub(super) fn fallible(&mut self, ty: TokenStream, behaviour: &Behaviour) -> TokenStream {
        if behaviour.raises.is_empty() {
            return ty;
        }
        self.needs.errors.extend(behaviour.raises.keys().cloned());
        let error = match self.owns_error {
            true => self.catalog.error.parse().unwrap_or_default(),
            false => self.import(&format!("crate::{}", self.catalog.error)),
        };
        quote!(Result<#ty, #error>)
    }
}

fn note(settled: &Settled, what: &str, declared: &Type) -> Option<String> {
    match (settled.is_guess, settled.is_partial, declared) {
        (true, ..) => Some(format!("The type of {what} is a guess.")),
        (_, true, Type::Any) => Some(format!("In Python, {what} can have other types too.")),
        (_, true, _) => Some(format!("In Python, {what} is `{declared}`.")),
        _ => None,
    }
}
