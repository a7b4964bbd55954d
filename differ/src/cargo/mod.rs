//! Everything that knows Cargo: manifests, the dependency graph, and running it.

mod confined;
mod graph;
mod manifest;
mod project;
mod tool;

pub use confined::Confined;
pub use graph::{Graph, Package};
pub use manifest::Workspace;
pub use project::{Local, Project};
pub use tool::{Cargo, Fault, Ran};
