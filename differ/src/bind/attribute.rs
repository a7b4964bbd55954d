//! Binds a public attribute or property to a public field, or else to a getter.

use pyrity_corpora::{Reason, Signature, fold_name, short_name};
use quote::{ToTokens, quote};

use super::code::{Invocation, Receiver};
use super::{Binder, Bound, Refused, Scope, path};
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

    pub(super) fn bind_attribute(&'a self, python: &Signature) -> Result<Bound, Refused> {
        let (class, name) = (self.own_class(python)?, short_name(&python.name));
        let name = self
            .renamed(python.class.as_deref())
            .find(|(from, _)| *from == name)
            .map_or(name, |(_, to)| to);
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
