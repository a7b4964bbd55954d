//! What a capture did to the corpus, and above all which outcomes changed.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use anyhow::Result;
use pyrity_corpora::store::{Entry, Store};
use pyrity_corpora::{Api, Hash, Outcome, Vector};
use pyrity_report::plain;
use pyrity_verdict::{Drift, Rules, counted, grouped};
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub corpus: Hash,
    pub modules: Vec<ModuleSummary>,
}

#[derive(Debug, Serialize)]
pub struct ModuleSummary {
    pub name: String,
    pub state: ModuleChange,
    pub vectors: u64,
    /// Generated inputs that ran past the budget of steps or size.
    pub dropped: u64,
    #[serde(flatten)]
    pub changes: Changes,
    pub import_error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ModuleChange {
    Captured,
    /// Nothing that it depends on has changed.
    Current,
    Retired,
    /// It does not import. Whatever outcomes it had are kept.
    Failed,
    /// It has left the scope, and the corpus.
    Removed,
}

#[derive(Debug, Default, Serialize)]
pub struct Changes {
    pub added: u64,
    pub removed: u64,
    /// The functions that now give another outcome for an input that they had before.
    pub changed: Vec<Drift>,
}

/// The differences between stored and new outcomes, summed up by function as they come.
#[derive(Default)]
pub struct Drifts(BTreeMap<String, Drift>);

impl Drifts {
    pub fn add(&mut self, rules: &Rules, api: &Api, stored: &Vector, now: &[Outcome]) {
        for drift in pyrity_verdict::drift(rules, api, [(stored, now)]) {
            let earlier = self.0.entry(drift.function.clone());
            earlier.and_modify(|first| first.vectors += 1).or_insert(drift);
        }
    }

    pub fn into_vec(self) -> Vec<Drift> {
        self.0.into_values().collect()
    }
}

impl Changes {
    pub fn between(
        store: &Store,
        rules: &Rules,
        api: &Api,
        old: &Entry,
        new: &Entry,
    ) -> Result<Self> {
        if old.corpus == new.corpus {
            return Ok(Self::default());
        }
        let (mut shared, mut drifts) = (0, Drifts::default());
        let mut news = store.vectors(new)?;
        let mut next = news.next().transpose()?;
        for before in store.vectors(old)? {
            let before = before?;
            while next.as_ref().is_some_and(|now| now.order() < before.order()) {
                next = news.next().transpose()?;
            }
            if let Some(now) = next.as_ref().filter(|now| now.order() == before.order()) {
                shared += 1;
                drifts.add(rules, api, &before, &now.outcomes);
            }
        }
        Ok(Self {
            added: new.vectors.saturating_sub(shared),
            removed: old.vectors.saturating_sub(shared),
            changed: drifts.into_vec(),
        })
    }
}

impl Summary {
    /// The changed outcomes alone, a paragraph for each function.
    pub fn changed_outcomes(&self) -> Vec<String> {
        let show = |drift: &Drift| {
            format!(
                "{} has another outcome on {}\n  call    {}\n  before  {}\n  now     {}",
                plain(&drift.function),
                counted(drift.vectors, "vector"),
                plain(&drift.call),
                plain(&drift.corpus),
                plain(&drift.now),
            )
        };
        let modules = self.modules.iter();
        modules.flat_map(|module| &module.changes.changed).map(show).collect()
    }

    pub fn count(&self, state: ModuleChange) -> u64 {
        self.modules.iter().filter(|module| module.state == state).count() as u64
    }

    pub fn has_failures(&self) -> bool {
        self.count(ModuleChange::Failed) > 0
    }

    /// The capture in one sentence, unless it had nothing to do.
    pub fn headline(&self) -> Option<String> {
        let captured = self.count(ModuleChange::Captured);
        let vectors = counted(self.modules.iter().map(|module| module.vectors).sum(), "vector");
        (captured > 0).then(|| {
            format!("Captured {}; the corpus holds {vectors}.", counted(captured, "module"))
        })
    }
}

impl Display for Summary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let names = self.modules.iter().map(|module| module.name.chars().count());
        let width = names.max().unwrap_or(0);
        for module in &self.modules {
            writeln!(f, "{:width$}  {module}", plain(&module.name))?;
        }
        for paragraph in self.changed_outcomes() {
            writeln!(f, "\n{paragraph}")?;
        }
        let headline = match self.count(ModuleChange::Failed) {
            0 => self.headline().unwrap_or("The corpus is up to date.".into()),
            failed => format!("{} could not be imported.", counted(failed, "module")),
        };
        write!(f, "\n{headline}")
    }
}

impl Display for ModuleSummary {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let state = format!("{:?}", self.state).to_lowercase();
        write!(f, "{state:8} {:>15}", counted(self.vectors, "vector"))?;
        let Changes { added, removed, changed } = &self.changes;
        let changed = changed.iter().map(|drift| drift.vectors).sum();
        let parts = [(*added, "new"), (*removed, "gone"), (changed, "changed")];
        for (count, what) in parts.into_iter().chain([(self.dropped, "too costly to keep")]) {
            if count > 0 {
                write!(f, ", {} {what}", grouped(count))?;
            }
        }
        Ok(())
    }
}
