//! The command line of pyrity: arguments, `pyrity.toml`, progress, and the order of the steps.
//!
//! This library exists for the binary and its tests, and promises no stable API.

mod cli;
mod commands;
mod config;
mod console;
mod error;
mod interrupt;
mod pipeline;
mod project;

mod visible;
mod work;

pub use cli::main;
pub use config::Config;
