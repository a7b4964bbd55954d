//! Lays out the world that a call meets, serves it, and says what changed; on either side alike.
//!
//! Three things do that. The **shim** is a small library that a [`Watch`] preloads into every process
//! of a job: it gives them the world's clock, and leads their connections to the stand-in. In process 1
//! it starts the **listener**, a thread that the kernel tells of each system call which touches a file,
//! a socket or another process. The **helper** is pyrity's own executable, run inside the sandbox when
//! a call first needs files, replies or a database. As the **runner**, the same executable starts a
//! port that is a whole program or a server.
//!
//! They share a file in memory, laid out as [`record`] says, which whoever makes the calls reads after
//! each. So a call that touches nothing costs one read of memory.

pub mod conversation;
mod cookies;
#[cfg(target_os = "linux")]
mod helper;
mod layout;
#[cfg(target_os = "linux")]
mod process;
#[path = "../shim/record.rs"]
pub mod record;
#[cfg(target_os = "linux")]
mod runner;
pub mod runs;
pub mod sessions;
pub mod traffic;
mod trust;
mod watch;
#[cfg(target_os = "linux")]
mod wire;

pub use layout::{Base, Changes, DATABASE_URL, Layout, postgres_programs};
pub use trust::roots_source;
pub use watch::{EFFECTS, GUEST_RECORD, LASTING, Outside, Watch, effects, touches};

/// What a server does within this much of the world's time after a reply belongs to that request.
pub const BACKGROUND: std::time::Duration = std::time::Duration::from_secs(5);
/// How much of the world's time a server has for its shutdown.
pub const GRACE: std::time::Duration = std::time::Duration::from_secs(30);
