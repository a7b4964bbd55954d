//! The part of a corpus that a run covers.

use std::collections::BTreeSet;
use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use pyrity_corpora::{Api, Kind, Signature, Vector, VectorId};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The default is the whole corpus.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub shard: Option<Shard>,
    pub module: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub only: Option<Only>,
}

/// What `--only` chose.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Only {
    /// The names and globs, as they were given.
    pub names: Vec<String>,
    pub functions: BTreeSet<String>,
    /// The modules of which every function was chosen.
    pub whole_modules: BTreeSet<String>,
    /// Those, and every other module whose vectors may call a chosen function.
    pub modules: BTreeSet<String>,
}

/// `--shard I/N`, counting from 1.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

impl Part {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.module.as_deref().is_none_or(|chosen| chosen == module)
            && self.only.as_ref().is_none_or(|only| only.modules.contains(module))
    }

    /// Whether every function of one of its modules is judged.
    pub fn has_all_of(&self, module: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.whole_modules.contains(module))
    }

    /// Whether a function of one of its modules is judged.
    pub fn has_function(&self, function: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.functions.contains(function))
    }

    /// Whether an input that starts with this function may call one that is judged.
    pub fn has_entry(&self, api: &Api, entry: &str) -> bool {
        self.only.as_ref().is_none_or(|only| only.follows_from(api, entry))
    }

    pub fn has_vector(&self, vector: &Vector) -> bool {
        self.shard.is_none_or(|shard| shard.contains(vector.id))
            && vector.input.calls.iter().any(|call| self.has_function(&call.function))
    }
}

impl Only {
    /// `is_chosen` is asked about the name of each module, and of each function in scope.
    pub fn new(names: Vec<String>, api: &Api, is_chosen: impl Fn(&str) -> bool) -> Self {
        let in_scope = || api.functions.values().filter(|function| function.in_scope);
        // What a method does to its object shows in the attributes that are read after it.
        let methods = in_scope().filter(|it| it.kind != Kind::Attribute && is_chosen(&it.name));
        let changed = BTreeSet::from_iter(methods.filter_map(|it| it.class.as_ref()));
        let shows = |it: &Signature| {
            it.kind == Kind::Attribute && it.class.as_ref().is_some_and(|it| changed.contains(it))
        };
        let (chosen, left): (Vec<_>, Vec<_>) =
            in_scope().partition(|it| is_chosen(&it.name) || is_chosen(&it.module) || shows(it));
        let mut modules: BTreeSet<_> = chosen.iter().map(|it| it.module.clone()).collect();
        modules.extend(api.modules.keys().filter(|module| is_chosen(module)).cloned());
        let mut whole_modules = modules.clone();
        left.iter().for_each(|function| _ = whole_modules.remove(&function.module));
        let functions = chosen.iter().map(|function| function.name.clone()).collect();
        let only = Self { names, functions, whole_modules, modules: BTreeSet::new() };
        let entries = api.entries().filter(|entry| only.follows_from(api, &entry.name));
        modules.extend(entries.map(|entry| entry.module.clone()));
        Self { modules, ..only }
    }

    fn follows_from(&self, api: &Api, entry: &str) -> bool {
        let is_chosen = |function: &str| self.functions.contains(function);
        let Some(entry) = api.functions.get(entry) else { return false };
        let class = entry.class.as_deref().filter(|_| entry.makes_instance());
        let on_instance =
            class.into_iter().flat_map(|class| api.members(class)).filter(|it| it.needs_instance());
        is_chosen(&entry.name)
            || on_instance.chain(api.followers(entry)).any(|later| is_chosen(&later.name))
    }
}

impl Shard {
    pub fn contains(self, id: VectorId) -> bool {
        id.0.checked_rem(self.of.into()).is_some_and(|rest| rest + 1 == u64::from(self.index))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, of)| {
            Some(Self { index: index.parse().ok()?, of: of.parse().ok()? })
        });
        parsed.filter(|shard| (1..=shard.of).contains(&shard.index)).ok_or_else(|| {
            format!("{text:?} is no shard; write I/N with I from 1 to N, such as 1/4")
        })
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

impl Display for Part {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(only) = &self.only {
            return f.write_str(&only.names.join(", "));
        }
        match (self.shard, &self.module) {
            (Some(shard), Some(module)) => write!(f, "shard {shard} of module {module}"),
            (Some(shard), None) => write!(f, "shard {shard}"),
            (None, Some(module)) => write!(f, "module {module}"),
            (None, None) => f.write_str("the whole corpus"),
        }
    }
}
