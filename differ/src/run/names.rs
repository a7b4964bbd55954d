//! The names of Rust types and errors, as `[errors]` and a reader know them.

use pyrity_corpora::{Fields, PortEnd, Value};

/// A type without its modules: `Vec<Entry>`, or `Error::Empty`.
pub fn short(name: &str) -> String {
    let is_path = |char: char| char.is_alphanumeric() || matches!(char, '_' | ':');
    let shorten = |mut piece| -> &str {
        while let Some((_, rest)) = str::split_once(piece, "::")
            .filter(|(module, _)| module.starts_with(char::is_lowercase))
        {
            piece = rest;
        }
        piece
    };
    name.split_inclusive(|char| !is_path(char)).map(shorten).collect()
}

/// `ty` is the error's full type name, and `debug` what `Debug` gives, if anything.
pub fn error(ty: &str, debug: &str, value: &Value) -> PortEnd {
    let mut names = Vec::new();
    gather(value, &mut names);
    let path = ty.trim_start_matches('&').split('<').next().unwrap_or_default();
    let own = short(path);
    let first_word =
        debug.split(|char: char| !char.is_alphanumeric() && char != '_').next().unwrap_or_default();
    let is_unknown = matches!(value, Value::Opaque(_))
        || matches!(value, Value::Object(object) if object.class == short(ty) && object.fields.is_empty());
    // Of a type that the harness does not know, a derived `Debug` still starts with the variant or struct.
    let is_derived = first_word.starts_with(char::is_uppercase)
        && (debug.len() == first_word.len() || debug.ends_with([')', '}']));
    if is_unknown && is_derived && first_word != own {
        let is_boxed =
            ty.contains("dyn ") || path.starts_with("anyhow") || path.starts_with("eyre");
        names.insert(0, if is_boxed { first_word.into() } else { format!("{own}::{first_word}") });
    }
    names.push(if ty.starts_with('&') && own == "str" {
        "&str".into()
    } else if ty.contains("dyn ") {
        short(ty)
    } else {
        own
    });
    let mut seen = std::collections::BTreeSet::new();
    names.retain(|name| seen.insert(name.clone()));
    let first_line = debug.lines().next().unwrap_or_default();
    let shown = match names[0].rsplit_once("::") {
        _ if debug.is_empty() => names[0].clone(),
        Some((of_type, variant)) if variant == first_word => format!("{of_type}::{first_line}"),
        _ => first_line.into(),
    };
    PortEnd::Error { names, shown: format!("Err({shown})") }
}

/// The variant and type of an error, then those of the error or kind that it holds.
fn gather(value: &Value, names: &mut Vec<String>) {
    match value {
        Value::Member(member) => {
            names.extend([format!("{}::{}", member.class, member.name), member.class.clone()])
        }
        Value::Object(object) => {
            let (kind, source) = (object.fields.get("kind"), object.fields.get("source"));
            names.push(object.class.clone());
            kind.into_iter()
                .chain(source)
                .chain(&object.plain)
                .for_each(|inner| gather(inner, names));
            names.extend(object.class.rsplit_once("::").map(|(of_type, _)| of_type.into()));
        }
        _ => {}
    }
}

/// The fields of an error, and then those of an error that it wraps. Unnamed ones go by their index.
pub fn error_fields(error: &Value) -> Fields {
    let Value::Object(object) = error else { return Fields::default() };
    let unnamed = match &object.plain {
        Some(Value::Tuple(items)) => items.iter().collect(),
        only => Vec::from_iter(only),
    };
    let unnamed =
        unnamed.into_iter().enumerate().map(|(index, value)| (index.to_string(), value.clone()));
    let own: Vec<_> = object.fields.iter().cloned().chain(unnamed).collect();
    let wrapped: Vec<_> = own.iter().flat_map(|(_, inner)| error_fields(inner).0).collect();
    own.into_iter().chain(wrapped).collect()
}
