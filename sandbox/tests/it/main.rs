//! The sandbox as its callers meet it.

#![cfg(target_os = "linux")]

mod containment;
mod rig;
