//! The sandbox as its callers meet it.

#![cfg(target_os = "linux")]

mod channel;
mod containment;
mod copying;
mod daemons;
mod rig;
