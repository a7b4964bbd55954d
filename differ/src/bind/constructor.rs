//! Binds `__init__`: to `new`, else to the fields, else to the one conversion that fits.

use pyrity_corpora::{Reason, Signature, Type as Hint, fold_name};
use quote::quote;

use super::code::{Argument, Invocation};
use super::pairing::pair;
use super::{Binder, Bound, Counterpart, Refused, Scope, argument, path};
use crate::source::{ItemKind, is_public, name_of};

impl<'a> Binder<'a> {
    pub(super) fn bind_constructor(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let class = self.own_class(python)?;
        let named = ["new", "try_new"]
            .into_iter()
            .flat_map(|name| self.methods(class.item, name))
            .filter(|_| class.variant.is_none());
        let by_name = self.first_that_fits(python, named);
        if let Some(Ok(bound)) = by_name {
            return Ok(bound);
        }
        let by_fields = self.by_fields(python, class);
        if let Some(Ok(bound)) = by_fields {
            return Ok(bound);
        }
        let converted = self
            .by_conversion(python, class)
            .filter(|_| by_name.is_none() && class.variant.is_none());
        converted.map(Ok).or(by_name).or(by_fields).unwrap_or_else(|| {
            Err(Refused::new(
                Reason::Unbound,
                format!(
                    "`{}` has no public `new`, fields or conversion to construct it",
                    self.name_of(class.item)
                ),
            ))
        })
    }

    fn by_fields(
        &'a self,
        python: &Signature,
        class: &Counterpart,
    ) -> Option<Result<Bound, Refused>> {
        let item = &self.index.items[class.item];
        let fields = match (&class.variant, &item.kind) {
            (Some(variant), _) => &variant.fields,
            (None, ItemKind::Struct(definition))
                if definition.fields.iter().all(|field| is_public(&field.vis)) =>
            {
                &definition.fields
            }
            _ => return None,
        };
        let python_name = |rust: String| {
            self.renamed(python.class.as_deref())
                .find(|(_, to)| **to == rust)
                .map_or(rust.clone(), |(from, _)| from.clone())
        };
        let names: Vec<_> = fields
            .iter()
            .map(|field| field.ident.as_ref().map(name_of).map(python_name).unwrap_or_default())
            .collect();
        let is_record = python
            .class
            .as_ref()
            .and_then(|class| self.api.classes.get(class))
            .is_some_and(|class| class.kind == pyrity_corpora::ClassKind::Record);
        // The parameters of a plain class need not be what it stores, so only names can tell.
        let is_known = |name: &String| {
            name.is_empty()
                || python.params.iter().any(|param| fold_name(&param.name) == fold_name(name))
        };
        if !is_record && !names.iter().all(is_known) {
            return None;
        }
        Some(pair(&python.params, &names).map(|paired| {
            let scope = Scope::new(self, item.module);
            let arguments = fields.iter().zip(paired).map(|(field, param)| Argument {
                param,
                declared: quote!(_),
                known: scope.concrete(&field.ty, &Hint::Any),
            });
            let mut public = self.index.path(class.item).unwrap_or_default().to_vec();
            public.extend(class.variant.as_ref().map(|variant| name_of(&variant.ident)));
            let (path, members, values) =
                (path(&public), fields.members(), (0..fields.len()).map(argument));
            let mut expression = quote!(#path { #(#members: #values),* });
            let returns = self.type_of(class.item);
            if self.arguments.get(&class.item).is_some_and(|arguments| !arguments.is_empty()) {
                expression = quote!(std::convert::identity::<#returns>(#expression));
            }
            let invocation = Invocation {
                target: public.join("::"),
                arguments: arguments.collect(),
                expression,
                returns,
                ..Invocation::default()
            };
            self.single(python, invocation, item.location.clone())
        }))
    }

    fn by_conversion(&'a self, python: &Signature, class: &Counterpart) -> Option<Bound> {
        let item = &self.index.items[class.item];
        if let [only, rest @ ..] = &python.params[..]
            && rest.iter().all(|param| param.is_optional())
        {
            let callees = ["from_str", "try_from", "from"]
                .into_iter()
                .flat_map(|name| self.methods(class.item, name));
            let takes = |ty: &syn::Type| {
                let ty = quote!(#ty).to_string();
                let is_text = ty.ends_with("str") || ty == "String";
                only.ty.is_any() || only.ty.options().contains(&Hint::Str) == is_text
            };
            let mut fitting = callees.filter(|callee| {
                super::callee::parameters(callee.signature).first().is_some_and(|(_, ty)| takes(ty))
            });
            if let Some(bound) = fitting.find_map(|callee| self.call(python, callee).ok()) {
                return Some(bound);
            }
        }
        let ty = self.type_of(class.item);
        let invocation = Invocation {
            target: format!("{}::default", self.name_of(class.item)),
            expression: quote!(<#ty as Default>::default()),
            returns: ty,
            ..Invocation::default()
        };
        let fits = self.index.implements(class.item, "Default")
            && python.params.iter().all(|param| param.is_optional());
        fits.then(|| self.single(python, invocation, item.location.clone()))
    }
}
