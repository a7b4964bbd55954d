//! Binds, builds and runs a Rust port against a corpus.
#![allow(dead_code)]

mod error;
mod event;
mod settings;

use std::sync::Arc;
use pyrity_corpora::{Api, Binding, Hash, Port, PortError, Runner};
use pyrity_sandbox::Sandbox;

pub use error::Error;
pub use event::{Event, Progress};
pub use settings::{ClassSettings, Settings, Source};

#[derive(Clone)]
pub struct Built;
fn soon<T>() -> Result<T, Error> { Err(Error::Worker("is not written yet".into())) }
pub fn fingerprint(_: &Settings) -> Result<Hash, Error> { soon() }
pub fn build(_: &Settings, _: &Api, _: Arc<dyn Sandbox>, _: Progress) -> Result<Built, Error> { soon() }
impl Built {
    /// The same build, whose runners report features and operands and repeat themselves.
    pub fn for_hunt(&self) -> Self { Self }
    /// What cargo said, if the port does not compile.
    pub fn failure(&self) -> Option<&str> { None }
    /// Such as `rustc 1.95.0 (59807616e 2026-04-14)`; none for a command.
    pub fn toolchain(&self) -> Option<&str> { None }
    /// `host`, `sandbox`, or `none` for a command.
    pub fn place(&self) -> &'static str { "host" }
}
impl Port for Built {
    fn binding(&self, _: &str) -> Binding { unreachable!() }
    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> { Ok(soon()?) }
}
