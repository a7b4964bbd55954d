//! Decides whether the port must be built from a copy in which more of it is public.

use std::collections::BTreeSet;

use pyrity_corpora::{Api, Kind, Reason, Signature, fold_name, short_name};

use crate::Settings;
use crate::bind::Binder;
use crate::cargo::{Edits, Graph};
use crate::places::Places;
use crate::source::Index;

pub struct Opening {
    pub edits: Edits,
    /// Of the edited source.
    pub index: Index,
    /// The functions that need it.
    pub gained: BTreeSet<String>,
}

impl Opening {
    /// `None` where no function would gain by it, so that most crates are built as they are.
    pub fn plan(
        closed: &Index,
        graph: &Graph,
        places: &Places,
        api: &Api,
        settings: &Settings,
    ) -> Option<Self> {
        let before = Binder::new(closed, api, settings).ok();
        let lacks = |function: &&Signature| match settings.functions.get(&function.name) {
            Some(rust) => names_hidden(closed, rust),
            // What counts only where the port has it is not looked for among its private parts.
            None if function.if_ported || function.kind == Kind::Constant => false,
            None => before.as_ref().is_none_or(|binder| match binder.bind(function) {
                Ok(bound) => bound.supposed,
                Err(refused) => refused.reason == Reason::Unbound,
            }),
        };
        let lacking: Vec<_> = api.functions.values().filter(lacks).collect();
        let mut wanted = BTreeSet::from_iter(lacking.iter().flat_map(|it| names(it, settings)));
        let classes = settings.classes.values().filter_map(|class| class.rust.as_deref());
        wanted.extend(classes.filter(|_| before.is_none()).flat_map(path_words).map(fold_name));
        if !closed.hides_any(&wanted) {
            return None;
        }
        let edits = closed.opening(&wanted);
        let mut index = Index::read(graph, places, &edits);
        index.compare_with(closed);
        let after = Binder::new(&index, api, settings).ok()?;
        let gains = |function: &&Signature| match after.bind(function) {
            Ok(bound) => !bound.supposed,
            Err(refused) => refused.reason != Reason::Unbound,
        };
        let gained: BTreeSet<_> =
            lacking.into_iter().filter(gains).map(|function| function.name.clone()).collect();
        (before.is_none() || !gained.is_empty()).then_some(Self { edits, index, gained })
    }
}

/// The folded names that the Rust for a function may have.
fn names(function: &Signature, settings: &Settings) -> Vec<String> {
    let mut names = match (settings.functions.get(&function.name), function.kind) {
        (Some(rust), _) => path_words(rust).collect(),
        (None, Kind::Constructor) => vec!["new", "try_new"],
        (None, _) => vec![short_name(&function.name)],
    };
    names.extend(function.class.as_deref().map(short_name));
    names.into_iter().map(fold_name).collect()
}

/// The names in some Rust of the config.
fn path_words(rust: &str) -> impl Iterator<Item = &str> {
    rust.split(|char: char| !char.is_alphanumeric() && char != '_').filter(|it| !it.is_empty())
}

/// Whether some Rust of the config may name what other crates cannot.
fn names_hidden(index: &Index, rust: &str) -> bool {
    index.hides_any(&path_words(rust).map(fold_name).collect())
}
