//! Ctrl-C and termination: no worker or container outlives the run.

use std::sync::atomic::{AtomicBool, Ordering};

static GENTLE: AtomicBool = AtomicBool::new(false);
static STOP: AtomicBool = AtomicBool::new(false);

pub fn listen() -> anyhow::Result<()> {
    Ok(ctrlc::set_handler(|| {
        if GENTLE.swap(false, Ordering::SeqCst) {
            STOP.store(true, Ordering::SeqCst);
            return;
        }
        pyrity_sandbox::stop_all();
        std::process::exit(130);
    })?)
}

/// Runs `work`, during which the first interrupt only sets the flag that it is given, so that it
/// can keep what it has found. A second one ends the run.
pub fn gently<T>(work: impl FnOnce(&AtomicBool) -> T) -> T {
    GENTLE.store(true, Ordering::SeqCst);
    let result = work(&STOP);
    GENTLE.store(false, Ordering::SeqCst);
    result
}
