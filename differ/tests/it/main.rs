//! The differ against real crates, real cargo and the native sandbox.

mod building;
mod command;
mod fixture;
mod opening;
mod replaying;
mod rows;
mod running;
