//! Binds a public attribute or property to a public field, or else to a getter.

use pyrity_corpora::{Kind, Reason, Signature, Type as Hint, fold_name, short_name};
use quote::{ToTokens, quote};

use super::callee::Callee;
use super::code::{Argument, Ending, Invocation, Receiver};
use super::{Attempt, Binder, Bound, Refused, Scope, path};
use crate::source::{ItemKind, is_public, name_of};

/// Whether a method's name is that of a getter for an attribute.
pub fn getter_for(method: &str, attribute: &str) -> bool {
    ["", "get", "is"]
        .iter()
        .any(|prefix| fold_name(method) == format!("{prefix}{}", fold_name(attribute)))
}

impl<'a> Binder<'a> {
    /// The Python attributes of a class that have another name in Rust.
    pub fn renamed(
        &self,
        class: Option<&str>,
    ) -> impl Iterator<Item = (&'a String, &'a String)> + use<'a> {
        class
            .and_then(|class| self.settings.classes.get(class))
            .into_iter()
            .flat_map(|settings| &settings.fields)
    }

    /// One binding serves a property's getter and its setter: a call with an argument assigns.
    pub(super) fn bind_attribute(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let mut bound = self.bind_getter(&Signature { params: Vec::new(), ..python.clone() })?;
        if !python.has_setter() {
            return Ok(bound);
        }
        let setters = self.bind_setter(python).map(|setter| setter.attempts).unwrap_or_default();
        bound.attempts.iter_mut().for_each(|getter| getter.lacking = vec![0]);
        let both = bound.attempts.iter().take(1).flat_map(|getter| setters.iter().map(move |setter| { let (read, assign) = (&getter.code, &setter.code); Attempt { target: getter.target.clone(), code: quote!(if matches!(__call.value(0), Value::Unknown) { #read } else { #assign }), lacking: Vec::new(), wide_ints: setter.wide_ints.clone(), recipe: getter.recipe.clone() } }));
        let both: Vec<_> = both.collect();
        bound.attempts.splice(..0, both);
        Ok(bound)
    }

    fn rust_name<'n>(&self, python: &'n Signature) -> &'n str
    where
        'a: 'n,
    {
        let name = short_name(&python.name);
        self.renamed(python.class.as_deref())
            .find(|(from, _)| *from == name)
            .map_or(name, |(_, to)| to)
    }

    /// To `set_x`, or else to the public field.
    fn bind_setter(&'a self, python: &Signature) -> Option<Bound> {
        let (class, name) = (self.own_class(python).ok()?, self.rust_name(python));
        let assignment = Signature { kind: Kind::Method, returns: Hint::None, ..python.clone() };
        let takes_a_value = |callee: &Callee| callee.signature.inputs.len() == 2;
        let setters =
            self.methods(class.item, &format!("set_{name}")).into_iter().filter(takes_a_value);
        if let Some(Ok(bound)) = self.first_that_fits(&assignment, setters) {
            return Some(bound);
        }
        let item = &self.index.items[class.item];
        let ItemKind::Struct(definition) = &item.kind else { return None };
        let is_it = |field: &&syn::Field| {
            is_public(&field.vis)
                && field
                    .ident
                    .as_ref()
                    .is_some_and(|ident| fold_name(&name_of(ident)) == fold_name(name))
        };
        let field = definition.fields.iter().find(is_it)?;
        let (ident, known) =
            (&field.ident, Scope::new(self, item.module).concrete(&field.ty, &python.returns));
        let invocation = Invocation {
            receiver: Some(Receiver::Unique),
            arguments: vec![Argument { param: 0, declared: quote!(_), known }],
            expression: quote!({ __this.#ident = __a0; }),
            ending: Ending::Discarded,
            ..Invocation::default()
        };
        Some(self.single(&assignment, invocation, None))
    }

    fn bind_getter(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let (class, name) = (self.own_class(python)?, self.rust_name(python));
        let item = &self.index.items[class.item];
        let fields = match (&class.variant, &item.kind) {
            (Some(variant), _) => Some(&variant.fields),
            (None, ItemKind::Struct(definition)) => Some(&definition.fields),
            _ => None,
        };
        // The fields of a tuple stand for the class's, if there are as many.
        let attributes = python
            .class
            .as_ref()
            .and_then(|class| self.api.classes.get(class))
            .map_or(&[][..], |class| &class.fields);
        let is_named = |member: &syn::Member| match member {
            syn::Member::Named(ident) => fold_name(&name_of(ident)) == fold_name(name),
            syn::Member::Unnamed(place) => {
                let by_place = fields.is_some_and(|fields| fields.len() == attributes.len());
                place.index.to_string() == name
                    || by_place && attributes[place.index as usize].name == name
            }
        };
        let mut all = fields.into_iter().flat_map(|fields| fields.iter().zip(fields.members()));
        if let Some((field, member)) = all.find(|(field, member)| {
            (class.variant.is_some() || is_public(&field.vis)) && is_named(member)
        }) {
            let expression = match &class.variant {
                None => quote!(&(__this).#member),
                Some(syn::Variant { ident, .. }) => {
                    let path = path(self.index.path(class.item).unwrap_or_default());
                    quote!(match __this { #path::#ident { #member: field, .. } => Some(field), _ => None })
                }
            };
            let ty = Scope::new(self, item.module).concrete(&field.ty, &python.returns);
            let returns = if class.variant.is_none() { quote!(&#ty) } else { quote!(Option<&#ty>) };
            let target = format!("{}.{}", self.name_of(class.item), quote!(#member));
            let invocation = Invocation {
                target,
                receiver: Some(Receiver::Shared),
                expression,
                returns,
                ..Invocation::default()
            };
            return Ok(self.single(python, invocation, item.location.clone()));
        }
        let getters = ["", "get_", "is_"]
            .into_iter()
            .flat_map(|prefix| self.methods(class.item, &format!("{prefix}{name}")));
        // One that takes `self` and gives `Self` back is a builder's setter.
        let getters = getters.filter(|callee| {
            callee.signature.receiver().is_some_and(|this| {
                this.reference.is_some()
                    || !callee.signature.output.to_token_stream().to_string().contains("Self")
            })
        });
        self.first_that_fits(python, getters).and_then(Result::ok).ok_or_else(|| {
            Refused::new(
                Reason::Unobserved,
                format!("`{}` has no public field or getter `{name}`", self.name_of(class.item)),
            )
        })
    }
}
