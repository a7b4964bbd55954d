//! Binds the functions and constants of a module, and names that only rustc can see.

use proc_macro2::TokenStream;
use pyrity_corpora::{Kind, Reason, Signature, Type as Hint, fold_name, short_name};
use quote::quote;

use heck::ToSnakeCase;

use super::callee::Callee;
use super::code::{Argument, Invocation, Receiver};
use super::{Attempt, Binder, Bound, Refused, Scope, argument, path};
use crate::source::{Item, ItemId, ItemKind, Resolved, Space};

impl<'a> Binder<'a> {
    pub(super) fn bind_free(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let name = short_name(&python.name);
        let is_namesake = |other: &&Signature| {
            let is_free = other.class.is_none()
                && other.kind == python.kind
                && !self.settings.functions.contains_key(&other.name);
            is_free && fold_name(short_name(&other.name)) == fold_name(name)
        };
        let namesakes: Vec<_> = self
            .api
            .functions
            .values()
            .filter(is_namesake)
            .map(|other| other.module.as_str())
            .collect();
        let is_constant = python.kind == Kind::Constant;
        let is_written = |item: &Item| {
            if is_constant {
                matches!(item.kind, ItemKind::Constant) && !item.is_opened
            } else {
                matches!(item.kind, ItemKind::Function(_))
            }
        };
        if let Some((id, path)) = self.find(name, &python.module, &namesakes, is_written)? {
            return self.bind_item(python, id, path);
        }
        let is_made = |item: &Item| {
            matches!(item.kind, ItemKind::Made)
                && item.name.starts_with(char::is_uppercase) == is_constant
        };
        if let Some((id, path)) = self.find(name, &python.module, &namesakes, is_made)? {
            return Ok(Bound { supposed: true, ..self.bind_item(python, id, path)? });
        }
        if self.index.has_macros && !is_constant {
            let attempts =
                self.homes(python, namesakes.len() == 1).into_iter().flat_map(|mut home| {
                    home.push(name.to_snake_case());
                    self.unseen(python, &home.join("::"), &path(&home))
                });
            let attempts: Vec<_> = attempts.collect();
            if !attempts.is_empty() {
                return Ok(Bound { attempts, location: None, supposed: true });
            }
        }
        let kind = if is_constant { "constant" } else { "function" };
        Err(Refused::new(Reason::Unbound, format!("the port has no public {kind} `{name}`")))
    }

    /// The modules in which a macro may have put a function whose name it spells itself.
    fn homes(&self, python: &Signature, is_unique: bool) -> Vec<Vec<String>> {
        let root = vec![self.index.library().to_owned()];
        let own = self
            .configured_module(&python.module)
            .unwrap_or_else(|| [root.clone(), vec![short_name(&python.module).into()]].concat());
        let exists =
            matches!(self.index.resolve_outside(&own, Space::Type), Some(Resolved::Module(_)));
        exists.then_some(own).into_iter().chain(is_unique.then_some(root)).collect()
    }

    pub(super) fn bind_item(
        &'a self,
        python: &Signature,
        id: ItemId,
        public: &[String],
    ) -> Result<Bound, Refused> {
        let item = &self.index.items[id];
        let (target, path, location) = (public.join("::"), path(public), item.location.clone());
        match &item.kind {
            ItemKind::Function(signature) => self.call(
                python,
                Callee { target, path, signature, scope: Scope::new(self, item.module), location },
            ),
            _ => Ok(Bound::new(self.unseen(python, &target, &path), location)),
        }
    }

    /// Attempts at a path whose signature is not known: by inference, then with the Python's types.
    pub(super) fn unseen(
        &self,
        python: &Signature,
        target: &str,
        path: &TokenStream,
    ) -> Vec<Attempt> {
        if python.kind == Kind::Constant {
            let expression = if python.makes_instance() { quote!(#path) } else { quote!(&#path) };
            return vec![self.attempt(
                python,
                Invocation { target: target.into(), expression, ..Invocation::default() },
            )];
        }
        let least =
            python.params.iter().rposition(|param| !param.is_optional()).map_or(0, |last| last + 1);
        let receiver = python.needs_instance().then_some(Receiver::Unique);
        let attempt = |count: usize, way: usize| {
            let arguments = python.params[..count].iter().enumerate().map(|(param, python)| {
                let declared = self.declared(&python.argument_type(), way);
                Argument { param, known: declared.clone(), declared }
            });
            let this = receiver.map(|_| quote!(__this,));
            let names = (0..count).map(argument);
            let expression = quote!(#path(#this #(#names),*));
            self.attempt(
                python,
                Invocation {
                    target: target.into(),
                    receiver,
                    arguments: arguments.collect(),
                    expression,
                    ..Invocation::default()
                },
            )
        };
        (least..=python.params.len())
            .rev()
            .flat_map(|count| (0..WAYS).map(move |way| (count, way)))
            .map(|(count, way)| attempt(count, way))
            .collect()
    }

    /// The type of an argument that the Rust does not spell out: inferred, owned or borrowed.
    pub(super) fn declared(&self, hint: &Hint, way: usize) -> TokenStream {
        let owned = self.rust_type(hint, 0);
        match (way, hint) {
            (0, _) => quote!(_),
            (1, _)
            | (_, Hint::Bool | Hint::Int | Hint::Float | Hint::Tuple(_) | Hint::Union(_)) => owned,
            (_, Hint::Str | Hint::Any) => quote!(&str),
            _ => quote!(&#owned),
        }
    }
}

pub const WAYS: usize = 3;
