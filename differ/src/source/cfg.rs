//! Whether `#[cfg]` keeps an item. What cannot be told here is kept, and left to rustc.

use std::collections::BTreeSet;

use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Lit, Meta, Token};

pub fn is_kept(attributes: &[Attribute], features: &BTreeSet<String>) -> bool {
    let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
    conditions
        .filter_map(|attribute| attribute.parse_args().ok())
        .all(|condition| holds(&condition, features) != Some(false))
}

pub fn text_of(meta: &Meta) -> Option<String> {
    match &meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: Lit::Str(text), .. }) => Some(text.value()),
        _ => None,
    }
}

fn holds(condition: &Meta, features: &BTreeSet<String>) -> Option<bool> {
    let parts = || {
        let parts = condition
            .require_list()
            .ok()?
            .parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)
            .ok()?;
        Some(parts.iter().map(|part| holds(part, features)).collect::<Vec<_>>())
    };
    let decided_by = |decisive: bool| {
        let parts = parts()?;
        if parts.contains(&Some(decisive)) {
            Some(decisive)
        } else {
            (!parts.contains(&None)).then_some(!decisive)
        }
    };
    match condition.path().get_ident()?.to_string().as_str() {
        "test" | "doc" | "doctest" | "docsrs" | "windows" | "fuzzing" | "miri"
        | "debug_assertions" => Some(false),
        "unix" => Some(true),
        "feature" => Some(features.contains(&text_of(condition)?)),
        "target_os" => Some(text_of(condition)? == std::env::consts::OS),
        "target_arch" => Some(text_of(condition)? == std::env::consts::ARCH),
        "target_family" => Some(text_of(condition)? == std::env::consts::FAMILY),
        "not" => parts()?.first()?.map(|holds| !holds),
        "all" => decided_by(false),
        "any" => decided_by(true),
        _ => None,
    }
}
