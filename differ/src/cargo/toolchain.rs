//! Whether the Rust toolchain that a port selects is there, and can build the harness.

use pyrity_corpora::Api;

use super::{Cargo, Project, config};
use crate::{Error, PortSource, Settings};

/// The minor version of the oldest Rust that compiles `runtime/`, as `runtime/lint.rs` tells clippy.
const OLDEST_MINOR: u32 = 82;

/// Fails where building the port would fail for its toolchain. Nothing is compiled.
pub fn require_toolchain(settings: &Settings, api: &Api) -> Result<(), Error> {
    if matches!(settings.source, PortSource::Command(_) | PortSource::Nothing) {
        return Ok(());
    }
    let cargo = Cargo::new(settings, &Project::find(settings)?)?;
    cargo.ask_tool("cargo", "--version")?;
    // A program's binaries are built as they are, by any toolchain.
    let needs_harness = api.functions.values().any(|it| it.in_scope && !it.is_of_a_program());
    if needs_harness { require_recent(&cargo) } else { Ok(()) }
}

/// No other toolchain is taken unasked, since the port's results may differ with it: the order of an
/// unstable sort does, and so do the tables of Unicode.
fn require_recent(cargo: &Cargo) -> Result<(), Error> {
    let minor = cargo.toolchain.split('.').nth(1).and_then(|minor| minor.parse::<u32>().ok());
    if minor.is_none_or(|minor| minor >= OLDEST_MINOR) {
        return Ok(());
    }
    let pinned = config::toolchain_file(&cargo.home).map(|file| format!(", as {file} pins it"));
    Err(Error::OldToolchain {
        found: cargo.toolchain.clone() + &pinned.unwrap_or_default(),
        oldest: OLDEST_MINOR,
    })
}
