//! Everything that knows Cargo: manifests, the dependency graph, and running it.

pub mod config;
mod confined;
mod copy;
mod features;
mod graph;
mod manifest;
mod project;
mod pyo3;
mod sources;
mod tool;
mod toolchain;

pub use confined::Confined;
pub use copy::{Edits, PortCopy, linkable_manifest};
pub use graph::{Graph, Package};
pub use manifest::Workspace;
pub use project::{Local, Project, manifest};
pub use sources::{copy_sources, mirrored};
pub use tool::{Cargo, Executable, Fault, Goal, Ran};
pub use toolchain::require_toolchain;
