//! Writes for the porter: the stub crate, a brief for each module, and the progress so far.

mod history;
mod progress;

pub use history::{History, Judged, Run};
pub use progress::{Progress, State, StepProgress};
