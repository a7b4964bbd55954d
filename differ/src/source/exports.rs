//! The items of an extension that are written for Python. Only an interpreter can call them.

use proc_macro2::{TokenStream, TokenTree};
use pyrity_corpora::{Location, Signature, fold_name, short_name};
use quote::ToTokens;
use syn::Attribute;

use super::{Index, name_of};

pub struct Export {
    /// The Rust name of the function or method.
    pub rust: String,
    pub location: Option<Location>,
    /// As Python calls it, and the type that it is a method of.
    pub(super) python: String,
    pub(super) owner: Option<String>,
}

fn words(tokens: TokenStream) -> Vec<String> {
    let of_token = |token| match token {
        TokenTree::Group(group) => words(group.stream()),
        other => vec![other.to_string()],
    };
    tokens.into_iter().flat_map(of_token).collect()
}

/// Those of the attributes that are no comments, which `cfg_attr` may wrap.
fn attribute_words(attributes: &[Attribute]) -> Vec<String> {
    let attributes = attributes.iter().filter(|it| !it.path().is_ident("doc"));
    attributes.flat_map(|it| words(it.meta.to_token_stream())).collect()
}

pub(super) fn is_marked(attributes: &[Attribute]) -> bool {
    let marks = ["pyfunction", "pyclass", "pymethods"];
    attribute_words(attributes).iter().any(|word| marks.contains(&word.as_str()))
}

/// Whether a signature has a type of PyO3's or of the numpy crate's.
pub(super) fn needs_python(signature: &syn::Signature) -> bool {
    words(signature.to_token_stream()).iter().any(|word| {
        word.strip_prefix("Py")
            .is_some_and(|rest| matches!(rest, "" | "thon") || rest.starts_with(char::is_uppercase))
    })
}

/// The name under which Python sees an item.
pub(super) fn python_name(attributes: &[Attribute], ident: &syn::Ident) -> String {
    let words = attribute_words(attributes);
    match words.windows(3).find(|it| it[0] == "name" && it[1] == "=") {
        Some(named) => named[2].trim_matches('"').into(),
        None if words.first().is_some_and(|word| word == "new") => "__init__".into(),
        None => name_of(ident),
    }
}

impl Index {
    /// The Rust that an extension may have for a Python function, which it exports as `exported`.
    pub fn exports(&self, python: &Signature, exported: &str) -> Vec<&Export> {
        let names =
            [fold_name(short_name(exported)), format!("get{}", fold_name(short_name(exported)))];
        let class = python.class.as_deref().map(|class| fold_name(short_name(class)));
        let namesakes = self.exports.iter().filter(|export| {
            export.owner.is_some() == class.is_some() && names.contains(&fold_name(&export.python))
        });
        // A Rust type is often the class's name with `Py` before it.
        let is_of_class = |export: &&Export| {
            let both = export.owner.as_ref().zip(class.as_ref());
            both.is_none_or(|(owner, class)| fold_name(owner).ends_with(class))
        };
        namesakes.filter(is_of_class).collect()
    }
}
