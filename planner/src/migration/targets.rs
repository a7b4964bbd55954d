//! Where each Python module goes in the port.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToSnakeCase;
use schemars::JsonSchema;
use serde::Serialize;

use super::Place;
use super::language::{self, RUST};
use super::request::{ConfiguredPort, Graph, Request, Scope};
use super::tree::join;

/// Rust's keywords, and the names of files that Cargo gives a meaning.
#[rustfmt::skip]
const RESERVED: &[&str] = &[
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "crate", "do", "dyn", "else", "enum",
    "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match", "mod", "move", "mut",
    "override", "priv", "pub", "ref", "return", "self", "static", "struct", "super", "trait", "true", "try", "type", "typeof",
    "unsafe", "unsized", "use", "virtual", "where", "while", "yield", "lib", "main", "bin", "std",
];

/// The port that the plan leads to.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Target {
    /// The crate's name.
    pub name: String,
    /// Its folder, relative to the project.
    pub path: String,
    /// The Python package that becomes the crate's root, if there is only one.
    pub package: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Mapping {
    pub source_module: String,
    /// Such as `billing::fees`.
    pub target_module: String,
    pub source_path: String,
    pub target_path: String,
}

impl Target {
    pub(super) fn choose(scope: &Scope, language: &str, request: &Request) -> Self {
        let mut sizes = BTreeMap::<&str, usize>::new();
        for module in scope.iter().copied().chain(request.retired.iter().map(String::as_str)) {
            *sizes.entry(module.split('.').next().unwrap_or(module)).or_default() += 1;
        }
        let largest = sizes.iter().rev().max_by_key(|(_, size)| **size);
        let largest = largest.map_or("port", |(name, _)| name);
        let name = identifier(largest.trim_matches('_'));
        let name = match name.as_str() {
            "core" | "alloc" | "test" => format!("{name}_port"),
            _ if name.starts_with('_') => format!("port{name}"),
            _ if name.ends_with('_') => format!("{name}port"),
            _ => name,
        };
        let place = request.decisions.layout().map(|layout| layout.place);
        let path = match (&request.port, place) {
            (Some(ConfiguredPort::Crate(path)), _) => {
                path.trim_start_matches("./").trim_end_matches('/').to_owned()
            }
            (_, Some(Place::NewRepository)) => {
                format!("../{name}-{}", language::extension(language))
            }
            _ => format!("{language}/{name}"),
        };
        Self { name, path, package: (sizes.len() == 1).then(|| largest.to_owned()) }
    }

    /// A file of the port, relative to the project.
    pub fn file(&self, path: &str) -> String {
        join(&self.path, path)
    }

    /// No two modules get the same file, so steps never share one.
    pub(super) fn map<'a>(
        &self,
        scope: &Scope<'a>,
        graph: &Graph,
        language: &str,
        renames: &BTreeMap<&str, &str>,
    ) -> BTreeMap<&'a str, Mapping> {
        let mut places = BTreeMap::<&str, Vec<String>>::new();
        places.extend(self.package.as_deref().map(|package| (package, Vec::new())));
        let mut taken = BTreeSet::new();
        for (module, path) in renames {
            let parts = path.split("::").skip_while(|part| *part == "crate" || *part == self.name);
            let parts: Vec<String> = parts.map(identifier).collect();
            if !parts.is_empty() && taken.insert(parts.clone()) {
                places.insert(module, parts);
            }
        }
        let mut mappings = BTreeMap::new();
        for &module in scope {
            let mut parts = Vec::new();
            let ends = module.match_indices('.').map(|(end, _)| end);
            for name in ends.chain([module.len()]).map(|end| &module[..end]) {
                let place = places.entry(name).or_insert_with(|| {
                    parts.push(identifier(pyrity_corpora::short_name(name)));
                    while !taken.insert(parts.clone()) {
                        parts.last_mut().into_iter().for_each(|last| last.push('_'));
                    }
                    parts.clone()
                });
                parts.clone_from(place);
            }
            let stem = match (parts.is_empty(), language) {
                (true, RUST) => "lib".to_owned(),
                (true, _) => self.name.clone(),
                (false, _) => parts.join("/"),
            };
            parts.insert(0, self.name.clone());
            let mapping = Mapping {
                source_module: module.to_owned(),
                target_module: parts.join("::"),
                source_path: graph.path(module),
                target_path: self.file(&format!("src/{stem}.{}", language::extension(language))),
            };
            mappings.insert(module, mapping);
        }
        mappings
    }
}

/// The name of a Rust module. Underscores are free, since names are compared without them; letters
/// beyond ASCII are not allowed in a module's file name.
fn identifier(name: &str) -> String {
    let ascii = |char: char| {
        if char.is_ascii() { char.to_string() } else { format!("u{:x}", u32::from(char)) }
    };
    let snake: String = name.to_snake_case().chars().map(ascii).collect();
    let is_private = name.starts_with('_') && !name.ends_with("__");
    match snake.as_str() {
        "" => "unnamed".to_owned(),
        _ if is_private || snake.starts_with(|first: char| first.is_ascii_digit()) => {
            format!("_{snake}")
        }
        word if RESERVED.contains(&word) => format!("{word}_"),
        _ => snake,
    }
}
