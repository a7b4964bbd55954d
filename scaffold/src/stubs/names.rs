//! Rust's names for Python's. Only case and underscores change, so that the two still bind.

use heck::{ToSnakeCase, ToUpperCamelCase};
use proc_macro2::Ident;

/// The types that stubs name without a path.
const PRELUDE: &[&str] =
    &["Self", "Option", "Result", "String", "Vec", "Box", "PartialEq", "PartialOrd"];

/// The name of a function, parameter or field.
pub(super) fn of_value(python: &str) -> Option<String> {
    let snake = python.to_snake_case();
    let forms = [snake.clone(), format!("r#{snake}"), format!("{snake}_"), format!("_{snake}")];
    // syn does not know that the 2024 edition reserves `gen`.
    forms.into_iter().find(|form| !snake.is_empty() && form != "gen" && is_identifier(form))
}

pub(super) fn of_type(python: &str) -> Option<String> {
    let camel = python.to_upper_camel_case();
    let forms = [camel.clone(), format!("{camel}_"), format!("_{camel}")];
    forms
        .into_iter()
        .find(|form| !camel.is_empty() && !PRELUDE.contains(&&**form) && is_identifier(form))
}

/// The variant for an enum's member or an exception class.
pub(crate) fn variant(python: &str) -> String {
    let camel = python.to_upper_camel_case();
    let forms = [camel.clone(), format!("{camel}_"), format!("_{camel}")];
    forms.into_iter().find(|form| is_identifier(form)).unwrap_or("Other".to_owned())
}

/// For a name that one of the functions above gave.
pub(super) fn ident(name: &str) -> Ident {
    syn::parse_str(name).expect("the name was checked")
}

fn is_identifier(name: &str) -> bool {
    syn::parse_str::<Ident>(name).is_ok()
}
