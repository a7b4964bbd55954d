//! Decides which Rust each Python function stands against, and writes the code that calls it.

mod attribute;
mod callback;
mod callee;
mod class;
mod closure;
mod code;
mod constructor;
mod free;
mod generics;
mod method;
mod names;
mod operator;
mod pairing;
mod suggest;

use std::collections::BTreeMap;

use proc_macro2::{Ident, Span, TokenStream};
use pyrity_corpora::{Api, Kind, Location, Reason, Signature};
use quote::{format_ident, quote};

pub use attribute::getter_for;
pub use class::Counterpart;
pub use generics::Scope;

use crate::paste::Recipe;
use crate::source::{Index, ItemId};
use crate::{Error, Settings};

pub struct Binder<'a> {
    pub index: &'a Index,
    pub api: &'a Api,
    pub settings: &'a Settings,
    /// The Rust type of each class, or why it has none.
    classes: BTreeMap<&'a str, Result<Counterpart, Refused>>,
    /// The type arguments that the Python's values chose for each generic type.
    arguments: BTreeMap<ItemId, Vec<TokenStream>>,
}

pub struct Bound {
    /// To be tried in order until one compiles.
    pub attempts: Vec<Attempt>,
    pub location: Option<Location>,
    /// Whether the name is only supposed to exist, since a macro may make it.
    pub supposed: bool,
}

pub struct Attempt {
    /// The Rust path or closure, as a report shows it.
    pub target: String,
    /// The body of the binding.
    pub code: TokenStream,
    /// The Python parameters, by index, that the port does not have.
    pub lacking: Vec<usize>,
    /// Those whose ints are of one type that reaches beyond `i64`, with its name.
    pub wide_ints: Vec<(usize, String)>,
    pub recipe: Recipe,
}

#[derive(Debug, Clone)]
pub struct Refused {
    pub reason: Reason,
    pub detail: String,
    pub candidates: Vec<String>,
}

impl Refused {
    fn new(reason: Reason, detail: impl Into<String>) -> Self {
        Self { reason, detail: detail.into(), candidates: Vec::new() }
    }
}

impl<'a> Binder<'a> {
    pub fn new(index: &'a Index, api: &'a Api, settings: &'a Settings) -> Result<Self, Error> {
        let mut binder =
            Self { index, api, settings, classes: BTreeMap::new(), arguments: BTreeMap::new() };
        binder.check_modules()?;
        for class in api.classes.values() {
            let counterpart = binder.find_class(class)?;
            binder.classes.insert(&class.name, counterpart);
        }
        binder.choose_arguments();
        Ok(binder)
    }

    pub fn bind(&self, python: &Signature) -> Result<Bound, Refused> {
        let bound = match (self.settings.functions.get(&python.name), &python.class, python.kind) {
            (Some(rust), ..) => self.bind_configured(python, rust),
            (None, None, _) => self.bind_free(python),
            (None, Some(_), Kind::Constructor) => self.bind_constructor(python),
            (None, Some(_), Kind::Attribute) => self.bind_attribute(python),
            (None, Some(_), Kind::Constant) => self.bind_class_constant(python),
            (None, Some(_), _) => self.bind_method(python),
        };
        bound.map_err(|mut refused| {
            if refused.candidates.is_empty() && refused.reason == Reason::Unbound {
                refused.candidates = self.candidates(python);
            }
            refused
        })
    }
}

/// A name that may be a keyword.
pub fn ident(name: &str) -> Ident {
    let plain = syn::parse_str::<Ident>(name).or_else(|_| syn::parse_str(&format!("r#{name}")));
    plain.unwrap_or_else(|_| Ident::new("unnameable", Span::call_site()))
}

pub fn path(segments: &[String]) -> TokenStream {
    let segments = segments.iter().map(|name| ident(name));
    quote!(#(#segments)::*)
}

/// The variable that holds a Rust argument.
fn argument(place: usize) -> Ident {
    format_ident!("__a{place}")
}
