//! The planner, on source trees that each test writes.

mod django;
mod files;
mod imports;
mod layouts;
mod limits;
mod literals;
mod manifest;
mod migration;
mod overview;
mod scope;
mod signatures;
mod tree;
