//! What a search needs of the legacy: the twin of [`crate::Port`].

use serde::Deserialize;

use crate::{Api, Detail, Input, Outcome, Pattern, PortError, Signature, Touch, Value, World};

/// The Python, ready to be run.
pub trait Legacy: Sync {
    /// Starts a sandboxed worker.
    fn prober(&self) -> Result<Box<dyn Prober + '_>, PortError>;
}

/// Runs an instrumented copy of the legacy, and stores nothing.
pub trait Prober: Send {
    /// Runs inputs that share one entry, once each.
    fn probe(
        &mut self,
        api: &Api,
        inputs: &[Input],
        detail: Detail,
    ) -> Result<Vec<Probe>, PortError>;

    /// The constants and regular expressions that these functions, of one module, can reach.
    fn hints(&mut self, api: &Api, functions: &[String]) -> Result<Hints, PortError>;

    /// The dotted names of the project's globals that the probes of an entry have changed. The first
    /// call for an entry only notes how they are, and so must come before those probes.
    fn changed_globals(&mut self, entry: &Signature) -> Result<Vec<String>, PortError>;

    /// How the functions of the API use some globals that the calls of a module have changed.
    fn state_uses(
        &mut self,
        api: &Api,
        module: &str,
        globals: &[String],
    ) -> Result<Vec<StateUse>, PortError>;

    /// What the import of an entry's module leaves in the world, and the project's own files at the paths
    /// that were touched.
    fn found_world(
        &mut self,
        api: &Api,
        entry: &Signature,
        touches: &[&Touch],
    ) -> Result<World, PortError>;

    /// Makes the next probe start in a fresh process that has reported no features.
    fn forget(&mut self);
}

/// What one run of the instrumented code shows.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Probe {
    /// `None` past the budget of steps, size or time.
    pub outcomes: Option<Vec<Outcome>>,
    /// Those not yet reported since [`Prober::forget`] or a change of entry; after a crash or a
    /// time-out some come again. They are the same in any process. A dropped input has none.
    pub features: Vec<u32>,
    /// What the code had, and what it held that against.
    pub operands: Vec<(Value, Value)>,
    /// The same for the libraries that it called, where those are followed.
    pub library_operands: Vec<(Value, Value)>,
    /// With [`Detail::Path`], the statements that it ran and that work something out. They are
    /// sorted, which within a file is the order of the source.
    pub statements: Vec<u32>,
    /// The steps that it took; for a dropped input, the whole budget.
    pub steps: u32,
}

/// Material for new inputs.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct Hints {
    /// Those nearest to the functions come first.
    pub constants: Vec<Value>,
    pub patterns: Vec<Pattern>,
    /// Those that only the libraries behind the functions spell out.
    #[serde(default)]
    pub library_words: Vec<String>,
    /// Whether numpy is loaded, so that an argument may be an array.
    #[serde(default)]
    pub has_numpy: bool,
}

/// The functions whose code can reach a global.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
pub struct StateUse {
    pub global: String,
    /// Those that may use what it holds.
    pub readers: Vec<String>,
    /// Those that may change it.
    pub writers: Vec<String>,
    /// Whether one definition alone both reads and changes it, as a function does with its cache.
    pub is_private: bool,
}
