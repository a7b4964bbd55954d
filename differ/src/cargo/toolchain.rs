//! Whether the Rust toolchain that a port selects is there, and can build the harness.

use pyrity_corpora::Api;

use super::{Cargo, Project, config};
use crate::{Error, PortSource, Settings};

/// The minor version of the oldest Rust that compiles `runtime/`, as `runtime/lint.rs` tells clippy.
const OLDEST_MINOR: u32 = 82;

/// Fails where building the port would fail for its toolchain. Nothing is compiled.
/// It gives the toolchain's name, if the port needs one.
pub fn require_toolchain(settings: &Settings, api: &Api) -> Result<Option<String>, Error> {
    if matches!(settings.source, PortSource::Command(_) | PortSource::Nothing) {
        return Ok(None);
    }
    let cargo = Cargo::new(settings, &Project::find(settings)?)?;
    // It has worked for any earlier build.
    if !settings.work.join("bin").is_dir() {
        cargo.ask_tool("cargo", "--version")?;
    }
    // A program's binaries are built as they are, by any toolchain.
    let needs_harness = api.functions.values().any(|it| it.in_scope && !it.is_of_a_program());
    let pinned = config::toolchain_file(&cargo.home).map(|file| format!(", as {file} pins it"));
    let found = cargo.toolchain.clone() + &pinned.unwrap_or_default();
    // No other toolchain is taken unasked, since the port's results may differ with it: the order of
    // an unstable sort does, and so do the tables of Unicode.
    match cargo.toolchain.split('.').nth(1).and_then(|minor| minor.parse().ok()) {
        Some(..OLDEST_MINOR) if needs_harness => {
            Err(Error::OldToolchain { found, oldest: OLDEST_MINOR })
        }
        _ => Ok(Some(found)),
    }
}
