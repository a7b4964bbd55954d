//! The body of a binding: decode the arguments, make the call, encode the result.

use proc_macro2::TokenStream;
use pyrity_corpora::{Kind, Location, Signature, Type as Hint, short_name};
use quote::quote;

use super::{Attempt, Binder, Bound, argument};
use crate::paste::{self, Recipe, Shape};

/// How a call gets the instance of its sequence, as `__this`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    Shared,
    Unique,
    /// By value. Unless the type is `Copy`, the sequence cannot go on: the Python may have changed
    /// its instance, or not.
    Owned,
    /// By value, where the Python is known to leave its instance as it is.
    Cloned,
}

pub struct Argument {
    /// The index of the Python parameter.
    pub param: usize,
    /// What the harness declares, which is `_` wherever inference will do.
    pub declared: TokenStream,
    /// As much of the type as is known.
    pub known: TokenStream,
}

/// A Rust expression over `__this` and the arguments `__a0`, `__a1`, ….
#[derive(Default)]
pub struct Invocation {
    pub target: String,
    pub receiver: Option<Receiver>,
    pub arguments: Vec<Argument>,
    pub expression: TokenStream,
    pub returns: TokenStream,
    pub ending: Ending,
}

#[derive(Default, Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    #[default]
    Returned,
    /// The Python has no result to compare.
    Discarded,
    /// The result is the instance from now on, as the Python changed its own.
    Replaces,
}

impl Attempt {
    /// Goes on to `other` with a call whose arguments this one refuses.
    pub(super) fn or_else(mut self, other: Self) -> Self {
        let (own, other) = (self.code, other.code);
        self.code = quote! {
            let first: rt::Binding = |__call, __instance| { #own };
            match first(__call, __instance) {
                Err(Stop::Refused(..)) => { #other }
                ended => ended,
            }
        };
        self
    }
}

impl Bound {
    pub(super) fn new(attempts: Vec<Attempt>, location: Option<Location>) -> Self {
        Self { attempts, location, supposed: false }
    }
}

impl Binder<'_> {
    pub(super) fn attempt(&self, python: &Signature, invocation: Invocation) -> Attempt {
        let receiver = invocation.receiver.map(|receiver| self.receiver(python, receiver));
        let arguments = invocation.arguments.iter().enumerate().map(
            |(place, Argument { param, declared, .. })| {
                let name = argument(place);
                quote!(let #name: #declared = decode::arg(__call, #param)?;)
            },
        );
        let (expression, ending) = (&invocation.expression, self.ending(python, &invocation));
        let code = quote! {
            #(#arguments)*
            #receiver
            __call.begin();
            let result = #expression;
            let result = settle!(__call, result);
            #ending
        };
        let is_taken =
            |index: &usize| invocation.arguments.iter().any(|argument| argument.param == *index);
        let lacking = (0..python.params.len()).filter(|index| !is_taken(index)).collect();
        let recipe = Recipe {
            expression: crate::harness::expression(expression),
            receiver: invocation.receiver.map(|receiver| match receiver {
                Receiver::Shared => "&o".into(),
                Receiver::Unique => "&mut o".into(),
                Receiver::Owned => "o".into(),
                Receiver::Cloned => "o.clone()".into(),
            }),
            arguments: invocation
                .arguments
                .iter()
                .map(|argument| paste::Argument {
                    param: argument.param,
                    shape: Shape::of(self, &argument.known),
                    is_inferred: argument.declared.to_string() == "_"
                        || invocation.target.starts_with('|'),
                })
                .collect(),
            returns: match short_name(&python.name) {
                _ if !invocation.returns.is_empty() => Shape::of(self, &invocation.returns),
                "__str__" | "__repr__" => Shape::of(self, &quote!(String)),
                "__eq__" | "__ne__" | "__lt__" | "__le__" | "__gt__" | "__ge__" | "__bool__" => {
                    Shape::of(self, &quote!(bool))
                }
                _ => Shape::Unknown,
            },
            is_plain: invocation.ending != Ending::Replaces
                && !expression.to_string().contains("async"),
        };
        let wide_ints = invocation
            .arguments
            .iter()
            .filter_map(|argument| Some((argument.param, wide_int(&argument.known)?)))
            .collect();
        Attempt { target: invocation.target, code, lacking, wide_ints, recipe }
    }

    pub(super) fn single(
        &self,
        python: &Signature,
        invocation: Invocation,
        location: Option<Location>,
    ) -> Bound {
        Bound::new(vec![self.attempt(python, invocation)], location)
    }

    fn receiver(&self, python: &Signature, receiver: Receiver) -> TokenStream {
        let ty = self.own_class(python).map_or(quote!(_), |class| self.type_of(class.item));
        let duplicate = match receiver {
            Receiver::Shared => return quote!(let __this: &#ty = __instance.shared()?;),
            Receiver::Unique => return quote!(let __this: &mut #ty = __instance.unique()?;),
            Receiver::Owned => quote!(copied),
            Receiver::Cloned => quote!(cloned),
        };
        quote! {
            let __this: &#ty = __instance.shared()?;
            let __this: #ty = match level::level(__this).#duplicate(__this) {
                Some(duplicate) => duplicate,
                None => __instance.take()?,
            };
        }
    }
}

/// The one integer type in a type, if it reaches beyond `i64`.
fn wide_int(ty: &TokenStream) -> Option<String> {
    let text = ty.to_string();
    let words = text.split(|char: char| !char.is_alphanumeric());
    let is_int = |word: &&str| {
        word.strip_prefix(['i', 'u'])
            .is_some_and(|bits| bits == "size" || bits.parse::<u8>().is_ok())
    };
    match words.filter(is_int).collect::<Vec<_>>()[..] {
        [only @ ("u64" | "usize" | "i128" | "u128")] => Some(only.into()),
        _ => None,
    }
}

/// Keeps a result for follow-ups, unless it may borrow from the instance in a way that is not plain.
fn keep(invocation: &Invocation) -> Option<TokenStream> {
    let returns = invocation.returns.to_string();
    let borrows = matches!(invocation.receiver, Some(Receiver::Shared | Receiver::Unique));
    let outer = returns.split('&').next().unwrap_or_default().trim_end_matches([' ', '<']);
    if !borrows
        || !(returns.is_empty()
            || returns.contains(['&', '\''])
            || returns.split(' ').any(|word| word == "_"))
    {
        return Some(quote!(__call.keep(result);));
    }
    let is_reference = returns.matches(['&', '\'']).count() <= 2
        && returns.contains('&')
        && (outer.is_empty() || outer.ends_with("Option") || outer.ends_with("Result"));
    is_reference.then(|| quote!(__call.keep_borrowed(&*result);))
}

impl Binder<'_> {
    fn ending(&self, python: &Signature, invocation: &Invocation) -> TokenStream {
        let ending = invocation.ending;
        let is_private = |option: &Hint| matches!(option, Hint::Class(class) if self.api.classes.get(class).is_some_and(|class| class.private_state));
        let keep = keep(invocation).filter(|_| python.returns.options().iter().any(is_private));
        let is_object =
            python.returns.options().iter().any(|option| matches!(option, Hint::Class(_)));
        let drain = (!is_object).then(|| quote!(let result = drain!(__call, result);));
        match ending {
            Ending::Discarded => quote!(Ok(Value::None)),
            _ if ending == Ending::Replaces || python.kind == Kind::Constructor => quote! {
                __instance.keep(result);
                Ok(Value::None)
            },
            _ if python.makes_instance() => quote! {
                let value = returned!(__call, result);
                __instance.keep(result);
                Ok(value)
            },
            _ => quote! {
            #drain
                let value = returned!(__call, result);
                #keep
                Ok(value)
            },
        }
    }
}
