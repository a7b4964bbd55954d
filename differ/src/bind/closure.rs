//! Binds a function to the path or closure that the config gives it.

use pyrity_corpora::{Kind, Reason, Signature};
use quote::{ToTokens, quote};
use syn::{Expr, ExprClosure, Pat, ReturnType};

use super::callee::{pattern_name, receiver_of};
use super::code::{Argument, Invocation, Receiver};
use super::free::WAYS;
use super::pairing::pair;
use super::{Binder, Bound, Refused, argument, path};
use crate::source::{Resolved, Space, segments};

impl<'a> Binder<'a> {
    pub(super) fn bind_configured(
        &'a self,
        python: &Signature,
        rust: &str,
    ) -> Result<Bound, Refused> {
        let written = match syn::parse_str(rust) {
            Ok(Expr::Closure(closure)) => return self.bind_closure(python, rust, &closure),
            Ok(Expr::Path(written)) => written,
            Ok(value) if python.kind == Kind::Constant => {
                return Ok(Bound::new(self.unseen(python, rust, &quote!((#value))), None));
            }
            Ok(_) => {
                return Err(Refused::new(
                    Reason::Build,
                    format!("`rust = \"{rust}\"` is neither a path nor a closure"),
                ));
            }
            Err(error) => {
                return Err(Refused::new(
                    Reason::Build,
                    format!("`rust = \"{rust}\"` is not Rust: {error}"),
                ));
            }
        };
        if written.qself.is_some()
            || written.path.segments.iter().any(|segment| !segment.arguments.is_none())
        {
            return Ok(Bound::new(self.unseen(python, rust, &written.to_token_stream()), None));
        }
        let absolute = self.absolute(&segments(&written.path).join("::"));
        if let Some(Resolved::Item(id)) = self.index.resolve_outside(&absolute, Space::Value) {
            return self.bind_item(python, id, &absolute);
        }
        let (name, owner) =
            absolute.split_last().map_or(("", &[][..]), |(name, owner)| (name.as_str(), owner));
        if let Some(callee) =
            self.named_type(owner).and_then(|item| self.methods(item, name).into_iter().next())
        {
            return self.call(python, callee);
        }
        Ok(Bound {
            supposed: true,
            ..Bound::new(self.unseen(python, rust, &path(&absolute)), None)
        })
    }

    /// The parameters become `let`s, since a closure cannot return what it borrows from its own.
    fn bind_closure(
        &self,
        python: &Signature,
        rust: &str,
        closure: &ExprClosure,
    ) -> Result<Bound, Refused> {
        let mut params: Vec<_> = closure.inputs.iter().map(split).collect();
        let this = (python.needs_instance() && !params.is_empty()).then(|| params.remove(0));
        let receiver = this.map(|(_, ty)| ty.map_or(Receiver::Unique, receiver_of));
        let receiver = receiver
            .map(|receiver| if receiver == Receiver::Owned { Receiver::Cloned } else { receiver });
        let names: Vec<_> = params.iter().map(|(pattern, _)| pattern_name(pattern)).collect();
        let paired = pair(&python.params, &names)?;
        let this = this.map(|(pattern, ty)| {
            let ty = ty.map(|ty| quote!(: #ty));
            quote!(let #pattern #ty = __this;)
        });
        let lets = params.iter().enumerate().map(|(place, (pattern, ty))| {
            let (value, ty) = (argument(place), ty.map(|ty| quote!(: #ty)));
            quote!(let #pattern #ty = #value;)
        });
        let (body, output, asyncness) = (&closure.body, &closure.output, closure.asyncness);
        let leaves = body
            .to_token_stream()
            .to_string()
            .split([' ', ')', ';'])
            .any(|word| word == "return" || word.starts_with('?'));
        let body = match output {
            _ if asyncness.is_some() => quote!(async move { #body }),
            ReturnType::Default if !leaves => quote!(#body),
            _ => quote!((move || #output { #body })()),
        };
        let expression = quote!({ #this #(#lets)* #body });
        let ways = if params.iter().all(|(_, ty)| ty.is_some()) { 1 } else { WAYS };
        let attempts = (0..ways).map(|way| {
            let arguments = params.iter().zip(&paired).map(|((_, ty), &param)| {
                let declared = ty.map_or_else(
                    || self.declared(&python.params[param].argument_type(), way),
                    ToTokens::to_token_stream,
                );
                Argument { param, known: declared.clone(), declared }
            });
            let returns =
                if let ReturnType::Type(_, ty) = output { ty.to_token_stream() } else { quote!(_) };
            let (target, expression) = (rust.into(), expression.clone());
            self.attempt(
                python,
                Invocation {
                    target,
                    receiver,
                    arguments: arguments.collect(),
                    expression,
                    returns,
                    ..Invocation::default()
                },
            )
        });
        let location = self.mentioned(rust).into_iter().find_map(|(owner, name)| match owner {
            Some(item) => self
                .index
                .impls_of(item)
                .flat_map(|block| &block.methods)
                .find(|method| method.signature.ident == name)?
                .location
                .clone(),
            None => self
                .index
                .public()
                .find(|(_, item)| item.name == name && item.generics().is_none())?
                .1
                .location
                .clone(),
        });
        Ok(Bound::new(attempts.collect(), location))
    }

    /// The names that end a path with `::` in some code, each with the port's type before it, if any.
    fn mentioned(&self, code: &str) -> Vec<(Option<usize>, String)> {
        let paths = code
            .split(|char: char| !char.is_alphanumeric() && !matches!(char, '_' | ':'))
            .filter(|word| word.contains("::"));
        let split = |written: &str| {
            let mut path = self.absolute(written.trim_matches(':'));
            let name = path.pop()?;
            (path.first()? == self.index.library()).then(|| (self.named_type(&path), name))
        };
        paths.filter_map(split).collect()
    }

    /// The type that a configured constructor names first.
    pub(super) fn type_mentioned(&self, code: &str) -> Option<usize> {
        let named = |(owner, name): (Option<usize>, String)| {
            owner.or_else(|| {
                self.index
                    .public()
                    .find(|(_, item)| item.name == name && item.generics().is_some())
                    .map(|(id, _)| id)
            })
        };
        self.mentioned(code.rsplit_once('|').map_or(code, |(_, body)| body))
            .into_iter()
            .find_map(named)
    }
}

fn split(pattern: &Pat) -> (&Pat, Option<&syn::Type>) {
    if let Pat::Type(typed) = pattern { (&typed.pat, Some(&typed.ty)) } else { (pattern, None) }
}
