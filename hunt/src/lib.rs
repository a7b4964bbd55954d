//! Searches for inputs: those that take the legacy somewhere new, and those on which the port differs.
//!
//! Every entry has a search of its own, with its own seed and a budget that counts calls. So the
//! results do not depend on how many searches run at once.

mod campaign;
mod causes;
mod dictionary;
mod entry_hunt;
mod explore;
mod infer;
mod leaves;
mod maker;
mod pool;
mod repair;
mod results;
mod shapes;
mod shrink;
mod sides;
mod solve;
mod spread;
mod state;
mod sweep;
mod trapping;
mod world;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};

use pyrity_corpora::{Api, Domain, Legacy, PortError, Signature, SourcedInput};

pub use campaign::{Budget, Hunted, SeenDivergence};
pub use explore::Explored;

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub default: Domain,
    /// By function.
    pub domains: BTreeMap<String, Domain>,
    pub open_dtypes: pyrity_corpora::OpenDtypes,
}

impl Settings {
    fn domain(&self, function: &str) -> &Domain {
        self.domains.get(function).unwrap_or(&self.default)
    }
}

/// The inputs to start from, by entry. Only the entries that are keys are searched.
pub type Known = BTreeMap<String, Vec<SourcedInput>>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    Started {
        entries: usize,
    },
    /// That many more calls were made.
    Called {
        calls: u64,
    },
    /// The first divergence of a function.
    Diverged {
        function: String,
    },
    Finished {
        entry: String,
    },
}

/// A search fails only if the worker of one side does.
pub type Error = PortError;

/// What every search needs.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub legacy: &'a dyn Legacy,
    pub api: &'a Api,
    pub settings: &'a Settings,
    pub known: &'a Known,
    /// Once set, the search ends soon, with what it has found.
    pub stop: &'a AtomicBool,
    pub progress: &'a (dyn Fn(Event) + Sync),
}

impl<'a> Search<'a> {
    /// The entries that inputs may be generated for.
    fn entries(&self) -> Vec<&'a Signature> {
        let entries = self.known.keys().filter_map(|entry| self.api.functions.get(entry));
        entries.filter(|entry| self.settings.domain(&entry.name).generate).collect()
    }

    fn is_stopped(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }
}
