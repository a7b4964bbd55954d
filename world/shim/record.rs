//! The file in which the listener records what it sees. pyrity and the shim both compile this.
//!
//! It starts with 32-bit words. From [`RING`] on it is a ring of looks at the file system, each a
//! byte for its kind, an absolute path and a zero.

/// The variable that names the file. Process 1 makes it, and every other process maps it.
pub const FILE_VARIABLE: &str = "PYRITY_WATCH";
/// The variable that lists, between colons, the folders in which a look is not recorded.
pub const QUIET_VARIABLE: &str = "PYRITY_WATCH_QUIET";
/// If this variable is set, all that happens before the first read of stdin is forgotten.
pub const START_VARIABLE: &str = "PYRITY_WATCH_FROM_STDIN";

/// The word that holds the [`event`]s since someone last cleared it.
pub const EVENTS: usize = 0;
/// The word that is 1 while a listener runs.
pub const LISTENING: usize = 1;
/// The word that counts the bytes ever written to the ring.
pub const WRITTEN: usize = 2;
/// The word that counts the bytes ever taken from the ring. Only a reader moves it.
pub const TAKEN: usize = 3;

pub const RING: usize = 64;
pub const RING_BYTES: usize = 4 << 20;

/// The bits of the word [`EVENTS`].
pub mod event {
    pub const WROTE: u32 = 1;
    pub const PROCESS: u32 = 1 << 1;
    pub const SOCKET: u32 = 1 << 2;
    pub const SIGNAL: u32 = 1 << 3;
    /// It changed its working folder or its variables.
    pub const SETTINGS: u32 = 1 << 4;
    pub const STDIN: u32 = 1 << 5;
    pub const VARIABLE: u32 = 1 << 6;
    /// It looked at a path outside the quiet folders.
    pub const LOOKED: u32 = 1 << 7;
    pub const STDERR: u32 = 1 << 8;
    /// A look is missing from the ring, which was full.
    pub const OVERFLOW: u32 = 1 << 9;
    /// There is no listener, so anything may have happened.
    pub const UNWATCHED: u32 = 1 << 10;
}

/// The kinds of look.
pub mod look {
    pub const READ: u8 = b'r';
    pub const PROBED: u8 = b'p';
    pub const LISTED: u8 = b'l';
}
