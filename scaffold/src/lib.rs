//! Writes for the porter: the stub crate, a brief for each module, and the progress so far.

mod behaviour;
mod brief;
mod history;
mod learned;
mod legacy;
mod package;
mod progress;
mod stubs;
mod traps;

pub use brief::Brief;
pub use history::{History, Judged, Run};
pub use legacy::Legacy;
pub use package::{Scaffold, WriteError};
pub use progress::{Progress, State, StepProgress};
pub use stubs::LeftOut;
