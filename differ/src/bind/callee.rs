//! Calls a Rust function whose signature `syn` has read.

use proc_macro2::TokenStream;
use pyrity_corpora::{ClassKind, Kind, Location, ParamKind, Reason, Signature, Type as Hint};
use quote::{ToTokens, quote};
use syn::{FnArg, GenericParam, Pat, ReturnType, Type};

use super::code::{Argument, Ending, Invocation, Receiver};
use super::generics::GUESSES;
use super::pairing::pair;
use super::{Binder, Bound, Refused, Scope, argument, callback};
use crate::paste::Shape;
use crate::source::name_of;

pub struct Callee<'a> {
    pub target: String,
    pub path: TokenStream,
    pub signature: &'a syn::Signature,
    pub scope: Scope<'a>,
    pub location: Option<Location>,
}

pub fn pattern_name(pattern: &Pat) -> String {
    match pattern {
        Pat::Ident(named) => name_of(&named.ident),
        Pat::Type(typed) => pattern_name(&typed.pat),
        Pat::Reference(reference) => pattern_name(&reference.pat),
        other => other.to_token_stream().to_string(),
    }
}

pub fn receiver_of(ty: &Type) -> Receiver {
    match ty {
        Type::Reference(reference) if reference.mutability.is_some() => Receiver::Unique,
        Type::Reference(_) => Receiver::Shared,
        _ => Receiver::Owned,
    }
}

pub fn parameters(signature: &syn::Signature) -> Vec<(String, &Type)> {
    let named = signature.inputs.iter().map(|input| match input {
        FnArg::Receiver(receiver) => ("self".into(), &*receiver.ty),
        FnArg::Typed(typed) => (pattern_name(&typed.pat), &*typed.ty),
    });
    named.collect()
}

fn mentions(ty: &Type, words: &[&str]) -> bool {
    ty.to_token_stream()
        .to_string()
        .split(|char: char| !char.is_alphanumeric() && char != '_')
        .any(|word| words.contains(&word))
}

impl<'a> Binder<'a> {
    pub(super) fn call(&'a self, python: &Signature, callee: Callee<'a>) -> Result<Bound, Refused> {
        let mut params = parameters(callee.signature);
        let receiver = self.take_receiver(python, &callee, &mut params);
        let names: Vec<_> = params.iter().map(|(name, _)| name.clone()).collect();
        let paired = pair(&python.params, &names).map_err(|refused| Refused {
            detail: format!("{}: {}", callee.target, refused.detail),
            ..refused
        })?;
        let hints: Vec<_> =
            paired.iter().map(|&index| python.params[index].argument_type()).collect();
        let mut scope = callee.scope.clone().with(&callee.signature.generics);
        let mut callbacks = Vec::new();
        for (place, ((name, ty), hint)) in params.iter().zip(&hints).enumerate() {
            let is_callable =
                hint.options().iter().any(|option| matches!(option, Hint::Callable(_)));
            let callback = callback::argument(&scope, ty, &argument(place).into_token_stream());
            if callback.is_some() && !is_callable && !mentions(ty, &["Option"]) {
                let remedy = "give the Python's a hint such as `Callable[[str], int]`, or pass one in a test";
                return Err(Refused::new(
                    Reason::Signature,
                    format!(
                        "{}: `{name}` is a function, and no callable can be made for it; {remedy}",
                        callee.target
                    ),
                ));
            }
            callbacks.push(callback.filter(|_| is_callable));
        }
        params.iter().zip(&hints).for_each(|((_, ty), hint)| scope.meet(ty, hint));
        let returns =
            if let ReturnType::Type(_, ty) = &callee.signature.output { Some(&**ty) } else { None };
        if let Some(returns) = returns {
            let met = scope.hints.clone();
            scope.meet(returns, &python.returns);
            scope.hints.extend(met.into_iter().filter(|(_, hint)| !hint.is_any()));
        }
        let rebuilds =
            receiver == Some(Receiver::Owned) && returns.is_some_and(|ty| mentions(ty, &["Self"]));
        let mut attempts: Vec<super::Attempt> = Vec::new();
        for guess in 0..GUESSES {
            scope.guess = guess;
            let arguments = params.iter().zip(&hints).zip(&paired).zip(&callbacks).map(
                |((((_, ty), hint), &param), callback)| {
                    if let Some((declared, _)) = callback {
                        return Argument { param, declared: declared.clone(), known: quote!(_) };
                    }
                    let known = scope.concrete(ty, hint);
                    Argument {
                        param,
                        declared: if mentions(ty, &["impl"]) { known.clone() } else { quote!(_) },
                        known,
                    }
                },
            );
            let values = receiver.map(|_| quote!(__this)).into_iter().chain(
                callbacks.iter().enumerate().map(|(place, callback)| {
                    callback
                        .clone()
                        .map_or_else(|| argument(place).into_token_stream(), |(_, made)| made)
                }),
            );
            let (path, generics) = (&callee.path, turbofish(&scope, &callee.signature.generics));
            let mut attempt = self.attempt(
                python,
                Invocation {
                    target: callee.target.clone(),
                    receiver,
                    arguments: arguments.collect(),
                    expression: quote!(#path #generics(#(#values),*)),
                    returns: match returns {
                        Some(Type::ImplTrait(_)) => quote!(_),
                        Some(ty) => scope.concrete(ty, &python.returns),
                        None => quote!(()),
                    },
                    ending: match python.name.ends_with(".__setitem__")
                        || python.name.ends_with(".__delitem__")
                        || python.params.iter().any(|param| param.kind == ParamKind::Assigned)
                    {
                        true => Ending::Discarded,
                        false if rebuilds && python.returns == Hint::None => Ending::Replaces,
                        false => Ending::Returned,
                    },
                },
            );
            attempt.recipe.is_plain &= callee.signature.asyncness.is_none();
            // What stands for `impl Trait` in an argument is no more than a guess in a result.
            if let Some(ty) = returns.filter(|ty| mentions(ty, &["impl"])) {
                let is_iterator = matches!(ty, Type::ImplTrait(_)) && mentions(ty, &["Iterator"]);
                let known =
                    if is_iterator { scope.concrete(ty, &python.returns) } else { quote!(_) };
                attempt.recipe.returns = Shape::of(self, &known);
            }
            if attempts.iter().all(|earlier| earlier.code.to_string() != attempt.code.to_string()) {
                attempts.push(attempt);
            }
        }
        Ok(Bound::new(attempts, callee.location))
    }

    /// The first parameter, if it stands for the Python's `self`.
    fn take_receiver(
        &self,
        python: &Signature,
        callee: &Callee,
        params: &mut Vec<(String, &Type)>,
    ) -> Option<Receiver> {
        let (name, ty) = params.first().filter(|_| python.needs_instance())?;
        let own =
            self.own_class(python).ok().map(|class| self.index.items[class.item].name.as_str());
        let is_named = self.settings.functions.contains_key(&python.name)
            && own.is_none_or(|own| mentions(ty, &[own, "Self"]));
        if name != "self" && !is_named {
            return None;
        }
        let class = python.class.as_ref().and_then(|class| self.api.classes.get(class));
        let is_read = python.kind == Kind::Attribute
            || class.is_some_and(|class| class.kind == ClassKind::Enum);
        let receiver = receiver_of(ty);
        let is_conversion = callee.signature.ident.to_string().starts_with("to_");
        params.remove(0);
        Some(if receiver == Receiver::Owned && (is_read || is_conversion) {
            Receiver::Cloned
        } else {
            receiver
        })
    }
}

fn turbofish(scope: &Scope, generics: &syn::Generics) -> Option<TokenStream> {
    generics.type_params().next()?;
    let arguments = generics.params.iter().filter_map(|parameter| match parameter {
        GenericParam::Type(ty) => Some(scope.parameter(&ty.ident.to_string())),
        GenericParam::Const(_) => Some(quote!(_)),
        GenericParam::Lifetime(_) => None,
    });
    Some(quote!(::<#(#arguments),*>))
}
