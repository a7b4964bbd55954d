//! The Rust that stands in for one Python module until somebody ports it.

mod classes;
mod functions;
mod names;
mod operators;
pub(crate) mod program;
mod types;

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::TokenStream;
use pyrity_corpora::{ClassKind, Kind, Signature, short_name};
use pyrity_planner::migration::Mapping;
use pyrity_planner::migration::page::visible;
use quote::quote;
use serde::Serialize;

pub(crate) use names::variant;

use crate::Legacy;

/// The width at which comments wrap.
const WIDTH: usize = 92;

/// A function that has no stub.
#[derive(Debug, Clone, Serialize)]
pub struct LeftOut {
    pub function: String,
    pub reason: String,
}

/// The Rust types of the project's classes.
pub(crate) struct Catalog {
    /// By class: the path of its module within the crate, and its name.
    types: BTreeMap<String, (String, String)>,
    /// The name of the crate's error enum.
    pub error: String,
}

/// What a file's items need from elsewhere.
#[derive(Debug, Clone, Default)]
pub(crate) struct Needs {
    /// The path that each name in the file stands for; empty for the file's own types.
    imports: BTreeMap<String, String>,
    pub crates: BTreeSet<&'static str>,
    /// Short names of exception classes.
    pub errors: BTreeSet<String>,
}

pub(crate) struct Stubs<'a> {
    legacy: &'a Legacy<'a>,
    catalog: &'a Catalog,
    module: &'a str,
    /// Whether the error enum is in this file rather than at the crate's root.
    owns_error: bool,
    items: Vec<String>,
    constants: Vec<&'a str>,
    pub needs: Needs,
    pub declared: Vec<String>,
    pub left_out: Vec<LeftOut>,
}

impl Catalog {
    pub fn new(legacy: &Legacy) -> Self {
        let modules: BTreeMap<_, _> = legacy
            .plan
            .mappings()
            .map(|mapping| (&mapping.source_module, inner_path(mapping)))
            .collect();
        let mut taken = BTreeSet::new();
        let mut types = BTreeMap::new();
        for class in legacy
            .api
            .classes
            .values()
            .filter(|class| !matches!(class.kind, ClassKind::Exception | ClassKind::Abstract))
        {
            let place = modules.get(&class.module).zip(names::of_type(short_name(&class.name)));
            let place = place.map(|(module, name)| (module.clone(), name));
            types.extend(
                place
                    .filter(|place| taken.insert(place.clone()))
                    .map(|place| (class.name.clone(), place)),
            );
        }
        let mut error = String::from("Error");
        while taken.iter().any(|(_, name)| *name == error) {
            error.insert_str(0, "Port");
        }
        Self { types, error }
    }
}

/// A module's path within the crate, starting with `crate`.
pub(crate) fn inner_path(mapping: &Mapping) -> String {
    let parts = mapping.target_module.split("::").skip(1);
    ["crate"].into_iter().chain(parts).collect::<Vec<_>>().join("::")
}

impl<'a> Stubs<'a> {
    pub fn of(
        legacy: &'a Legacy<'a>,
        catalog: &'a Catalog,
        module: &'a str,
        owns_error: bool,
    ) -> Self {
        let mut stubs = Self {
            legacy,
            catalog,
            module,
            owns_error,
            items: Vec::new(),
            constants: Vec::new(),
            needs: Needs::default(),
            declared: Vec::new(),
            left_out: Vec::new(),
        };
        let mut classes: Vec<_> =
            legacy.api.classes.values().filter(|class| class.module == module).collect();
        classes.sort_by_key(|class| class.line);
        let own = classes.iter().filter_map(|class| catalog.types.get(&class.name));
        stubs.needs.imports.extend(own.map(|(_, name)| (name.clone(), String::new())));
        classes.into_iter().for_each(|class| stubs.class(class));
        let functions = legacy.api.functions.values();
        let mut taken = BTreeSet::new();
        for function in
            in_file_order(functions.filter(|found| found.module == module && found.class.is_none()))
        {
            let item = stubs.attempt(function, |stubs| {
                stubs.function(function, short_name(&function.name), &mut taken)
            });
            stubs.push(item);
        }
        stubs
    }

    /// Declares a function, or notes why not and forgets what the attempt would have imported.
    fn attempt<T>(
        &mut self,
        function: &'a Signature,
        declare: impl FnOnce(&mut Self) -> Result<T, String>,
    ) -> Option<T> {
        if function.kind == Kind::Constant {
            self.constants.push(
                function.name.strip_prefix(self.module).unwrap_or_default().trim_start_matches('.'),
            );
            return None;
        }
        let before = self.needs.clone();
        match declare(self) {
            Ok(item) => {
                self.declared.extend(function.in_scope.then(|| function.name.clone()));
                Some(item)
            }
            Err(reason) => {
                self.needs = before;
                self.left_out.push(LeftOut { function: function.name.clone(), reason });
                None
            }
        }
    }

    fn push(&mut self, items: impl IntoIterator<Item = TokenStream>) {
        self.items.extend(items.into_iter().map(pretty));
    }

    /// The `use` lines: the standard library, other crates and this one, each as a group.
    pub fn imports(&self) -> Vec<String> {
        let mut groups = BTreeMap::<u8, BTreeSet<String>>::new();
        for path in self.needs.imports.values().filter(|path| !path.is_empty()) {
            let group =
                u8::from(!path.starts_with("std::")) + u8::from(path.starts_with("crate::"));
            groups.entry(group).or_default().insert(format!("use {path};\n"));
        }
        groups.into_values().map(String::from_iter).collect()
    }

    /// The items, and comments on what has none.
    pub fn blocks(&self) -> Vec<String> {
        let mut blocks = self.items.clone();
        let prefix = format!("{}.", self.module);
        let left_out = self.left_out.iter().map(|left| {
            comment(
                "//",
                &format!(
                    "`{}` is left out: {}.",
                    left.function.trim_start_matches(&prefix),
                    left.reason
                ),
            )
        });
        blocks.extend((!self.left_out.is_empty()).then(|| left_out.collect()));
        if !self.constants.is_empty() {
            blocks.push(comment(
                "//",
                &format!(
                    "Constants are compared once you declare them: {}.",
                    self.constants.join(", ")
                ),
            ));
        }
        blocks
    }
}

fn in_file_order<'a>(functions: impl Iterator<Item = &'a Signature>) -> Vec<&'a Signature> {
    let mut functions: Vec<_> = functions.collect();
    functions.sort_by_key(|function| (function.kind != Kind::Constructor, function.line));
    functions
}

/// The enum with a variant for each exception class.
pub(crate) fn error_enum(name: &str, classes: &BTreeSet<String>) -> String {
    let name = names::ident(name);
    let variants: BTreeSet<String> = classes.iter().map(|class| variant(class)).collect();
    let variants = variants.iter().map(|variant| names::ident(variant));
    let items = [
        quote! {
            #[doc = " The exceptions of the Python. `[errors]` in `pyrity.toml` pairs them with these variants."]
            #[derive(Debug, Clone, PartialEq, Eq)]
            pub enum #name { #(#variants,)* }
        },
        quote! {
            impl std::fmt::Display for #name {
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    std::fmt::Debug::fmt(self, f)
                }
            }
        },
        quote! { impl std::error::Error for #name {} },
    ];
    items.map(pretty).join("\n")
}

/// One item as source text, with an empty line between its methods.
fn pretty(item: TokenStream) -> String {
    let file = syn::parse2(item).expect("stubs are built from checked names");
    prettyplease::unparse(&file).replace("\n    }\n    ", "\n    }\n\n    ")
}

/// Doc attributes for paragraphs of any text.
fn docs(paragraphs: &[&str]) -> TokenStream {
    let paragraphs = paragraphs.iter().filter(|paragraph| !paragraph.is_empty());
    let text = paragraphs.map(|paragraph| comment("", paragraph)).collect::<Vec<_>>().join("\n");
    let lines = text.lines();
    quote! { #(#[doc = #lines])* }
}

/// Any text as wrapped comment lines, in which rustdoc finds no code to run.
pub(crate) fn comment(marker: &str, text: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split_whitespace() {
        let word = visible(word).replace("``", "`").replace("``", "'").replace("~~~", "~");
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{marker} {word}")),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}
