//! How much a search wants to know of a run, from either side.

/// A side that is not instrumented tells no more than outcomes, whatever it is asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    /// Outcomes alone. The Python then runs as it is, with no budget of steps.
    Outcomes,
    /// Also the features that this process has not reported yet.
    Features,
    /// Features, and what was compared.
    Operands,
    /// Features, and the whole path: the Python's statements, and the port's known features too.
    Path,
}
