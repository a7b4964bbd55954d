//! What the differ tells a listener while it works.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Event {
    /// Cargo resolves and fetches the port's dependencies.
    Resolving,
    /// Cargo starts on the harness. Rounds after the first retry the bindings that did not compile.
    Building { round: usize },
    /// A package was compiled.
    Compiled { package: String },
    /// So many more vectors were replayed.
    Replayed { vectors: u64 },
    /// So many of the mutants have been tried.
    Mutants { done: usize, total: usize },
}

pub type Progress<'a> = &'a (dyn Fn(Event) + Sync);
