//! A `[type."…"]` table: what holds for a class wherever it occurs.

use std::collections::BTreeMap;

use anyhow::Result;
use pyrity_corpora::Api;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Config, Text, no_match};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TypeTable {
    /// The hint of the plain values that stand for its instances as arguments.
    #[serde(rename = "as")]
    pub plain: Option<String>,
    /// Python that makes an instance of such a `value`; by default a call of the class.
    pub build: Option<String>,
    /// Python that makes a plain value of an instance, which is `value`.
    pub observe: Option<String>,
    /// The domain: Python that is true of each argument `value` that is inside it.
    pub requires: Option<String>,
    /// A Rust type that stands for it. Without the closures, it is parsed from text and displayed.
    pub rust: Option<String>,
    /// A closure that makes the Rust type of what the port is given.
    pub to_rust: Option<String>,
    /// A closure that makes what is compared of a reference to the Rust type.
    pub from_rust: Option<String>,
}

impl TypeTable {
    /// The keys that bear on the Python, and so on the corpus and the claim.
    fn of_python(&self) -> BTreeMap<String, String> {
        let keys = [
            ("as", &self.plain),
            ("build", &self.build),
            ("observe", &self.observe),
            ("requires", &self.requires),
        ];
        keys.into_iter().filter_map(|(key, text)| Some((key.into(), text.clone()?))).collect()
    }

    fn fault(&self, class: &str) -> Option<&'static str> {
        let has_closure = self.to_rust.is_some() || self.from_rust.is_some();
        let is_built_in = ["bool", "int", "float", "complex", "str", "bytes"].contains(&class);
        if !class.contains('.') && !is_built_in {
            Some("a type is named with its module, as in `decimal.Decimal`")
        } else if is_built_in && (self.plain.is_some() || self.observe.is_some()) {
            Some("a built-in type takes no `as` or `observe`")
        } else if self.build.is_some() && self.plain.is_none() {
            Some("`build` needs `as`, the hint of the values that it takes")
        } else if has_closure && self.rust.is_none() {
            Some("`to_rust` and `from_rust` need `rust`, the type that they convert")
        } else {
            None
        }
    }
}

impl Config {
    /// A class of another package is checked once the Python has imported it.
    pub(super) fn check_types(&self, text: &Text, api: &Api) -> Result<()> {
        for (class, table) in &self.types {
            if let Some(fault) = table.fault(class) {
                return Err(text.error(&["type", class], fault));
            }
            // The API has a class only where it is defined, and the config must mean that one.
            let is_own = class.rsplit_once('.').is_some_and(|it| api.modules.contains_key(it.0));
            let is_elsewhere =
                |known: &String| known.rsplit('.').next() == class.rsplit('.').next();
            if is_own && !api.classes.contains_key(class) && api.classes.keys().any(is_elsewhere) {
                return Err(
                    text.error(&["type", class], no_match(class, "class", api.classes.keys()))
                );
            }
        }
        Ok(())
    }

    pub fn type_terms(&self) -> BTreeMap<String, BTreeMap<String, String>> {
        let all = self.types.iter().map(|(class, table)| (class.clone(), table.of_python()));
        all.filter(|(_, keys)| !keys.is_empty()).collect()
    }

    /// By class, the hint of the values that it is built from.
    pub fn plain_types(&self) -> BTreeMap<String, String> {
        self.types
            .iter()
            .filter_map(|(class, table)| Some((class.clone(), table.plain.clone()?)))
            .collect()
    }

    pub fn python_types(&self) -> BTreeMap<String, pyrity_oracle::TypeSettings> {
        let settings = |table: &TypeTable| pyrity_oracle::TypeSettings {
            build: table.build.clone(),
            observe: table.observe.clone(),
            requires: table.requires.clone(),
            is_built: table.plain.is_some(),
        };
        self.types.iter().map(|(class, table)| (class.clone(), settings(table))).collect()
    }

    pub fn rust_types(&self) -> BTreeMap<String, pyrity_differ::TypeSettings> {
        let settings = |TypeTable { rust, to_rust, from_rust, .. }| {
            Some(pyrity_differ::TypeSettings { rust: rust?, to_rust, from_rust })
        };
        self.types
            .iter()
            .filter_map(|(class, table)| Some((class.clone(), settings(table.clone())?)))
            .collect()
    }
}
