//! What systems other than Linux get: a refusal that names the remedy.

use std::sync::Arc;

use crate::{Check, Error, Job, Sandbox, Settings};

pub fn open(_: &Settings, _: Option<&Job>) -> Result<Arc<dyn Sandbox>, Error> {
    Err(refusal())
}

pub fn diagnose(_: &Settings) -> Vec<Check> {
    ["docker", "native"].map(|name| refusal().into_check(name)).into()
}

pub fn stop_all() {}

pub fn sleep_if_stopped() {}

fn refusal() -> Error {
    Error::Unavailable {
        cause: format!("the sandbox needs Linux, and this is {}", std::env::consts::OS),
        remedy: "run pyrity in its dev container, in WSL 2 or in a Linux virtual machine".into(),
    }
}
