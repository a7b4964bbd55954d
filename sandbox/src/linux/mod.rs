//! The two backends, and the choice between them.

mod keeper;
mod native;
mod user;
mod view;

use std::sync::Arc;
pub use keeper::{sleep_if_stopped, stop_all};
use crate::{Check, Error, Job, Sandbox, Settings};

pub fn open(settings: &Settings, _: Option<&Job>) -> Result<Arc<dyn Sandbox>, Error> { Ok(Arc::new(native::Native::open(settings)?)) }
pub fn diagnose(_: &Settings) -> Vec<Check> { Vec::new() }
