//! Runs a program in isolation, on Docker or natively.
//!
//! A job sees the same thing on both backends: the host's `/usr` and libraries and its own mounts,
//! a minimal `/etc` and `/dev`, a private `/tmp`, and no network but its own loopback.
//!
//! The job is process 1 of its namespace. So its children cannot kill or stop it, orphans become
//! its children to reap, `kill(-1, SIGKILL)` from it ends every other process, a signal for which it
//! has no handler does not reach it (its children behave as usual), and everything ends when it does.

#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod copy;
mod error;
mod job;
mod log;
mod process;
mod settings;

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "linux")]
use linux as platform;
#[cfg(not(target_os = "linux"))]
mod unsupported;
#[cfg(not(target_os = "linux"))]
use unsupported as platform;

use std::sync::Arc;

pub use copy::{Copied, Filter, MAX_FILE_BYTES, copy_through, filtered_copy, is_bulk};
pub use error::Error;
pub use job::{Job, Limits, Mount};
pub use process::{Exit, Output, Process, Stopped, run};
pub use settings::{Backend, Settings};

/// A way to start isolated jobs.
pub trait Sandbox: Send + Sync {
    /// `"docker"` or `"native"`.
    fn name(&self) -> &'static str;

    /// The image in which jobs with [`Job::use_image`] run.
    fn image(&self) -> Option<&str> {
        None
    }

    /// Starts the job. Fails if its program cannot be executed.
    fn spawn(&self, job: &Job) -> Result<Process, Error>;
}

/// One fact about this machine, for `pyrity doctor`.
#[derive(Debug, Clone, PartialEq, Eq, serde::Serialize)]
pub struct Check {
    pub name: String,
    pub ok: bool,
    pub detail: String,
    pub remedy: Option<String>,
}

/// Opens the configured backend. `auto` is Docker if `probe` succeeds there, else native.
pub fn open(settings: &Settings, probe: Option<&Job>) -> Result<Arc<dyn Sandbox>, Error> {
    let sandbox = platform::open(settings, probe)?;
    Ok(match settings.logs.clone() {
        Some(folder) => Arc::new(log::Logged { sandbox, folder }),
        None => sandbox,
    })
}

/// Tries each backend: one check named `docker`, one named `native`.
pub fn diagnose(settings: &Settings) -> Vec<Check> {
    platform::diagnose(settings)
}

/// Ends every job and waits until its processes and container are gone.
///
/// The caller must exit next. From here on, a thread that waits for a job or starts one sleeps for
/// good, so that it cannot take the interruption for a crash of the code under test.
pub fn stop_all() {
    platform::stop_all();
}
