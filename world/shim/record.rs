//! The file in which the listener records what it sees. pyrity and the shim both compile this.
//!
//! It starts with words of 32 and 64 bits. From [`RING`] on it is a ring of looks at the file system, each a
//! byte for its kind, an absolute path and a zero.

/// The variable that names the file. Process 1 makes it, and every other process maps it.
pub const FILE_VARIABLE: &str = "PYRITY_WATCH";
/// The variable that lists, between colons, the folders in which a look is not recorded.
pub const QUIET_VARIABLE: &str = "PYRITY_WATCH_QUIET";
/// If this variable is set, all that happens before the first read of stdin is forgotten.
pub const START_VARIABLE: &str = "PYRITY_WATCH_FROM_STDIN";

/// If this variable is set, a read of a variable is recorded, as a look into [`VARIABLES`].
pub const VARIABLES_VARIABLE: &str = "PYRITY_WATCH_VARIABLES";
pub const VARIABLES: &str = "/.variables/";
/// Set for the database server, which shares the clock and nothing else.
pub const SERVER_VARIABLE: &str = "PYRITY_WATCH_SERVER";
/// Set for a run of pyrity's own executable that is to be the helper.
pub const HELPER_VARIABLE: &str = "PYRITY_WORLD_HELPER";
/// Set for a run of pyrity's own executable that is to run a program, for input after input.
pub const RUNNER_VARIABLE: &str = "PYRITY_WORLD_RUNNER";
/// A signal to this process, which cannot exist, asks the listener to start the helper.
pub const START_HELPER: u32 = 0x7fff_0001;
/// The signal on which an instrumented server leaves its [`COUNTERS`] and exits.
pub const LEAVE_EDGES: i32 = 63;
pub const HELPER_PROGRAM: &str = "/pyrity-helper";
/// Where the helper listens. To connect to it is to start it.
pub const HELPER_SOCKET: &str = "/dev/shm/pyrity-world";
pub const STAND_IN_PORT: u16 = 61_080;
pub const POSTGRES_PORT: u16 = 5432;

/// The word that holds the [`event`]s since someone last cleared it.
pub const EVENTS: usize = 0;
/// The word that is 1 while a listener runs.
pub const LISTENING: usize = 1;
/// The word that counts the bytes ever written to the ring.
pub const WRITTEN: usize = 2;
/// The word that counts the bytes ever taken from the ring. Only a reader moves it.
pub const TAKEN: usize = 3;

/// The word that holds the helper's process id, once it has been started.
pub const HELPER: usize = 4;
/// The word that is 1 once that helper answers.
pub const READY: usize = 5;
/// The word that is 1 if the world may have changed since the helper laid it out.
pub const DIRTY: usize = 6;
/// The word that counts the connections to the stand-in since then.
pub const CONNECTIONS: usize = 7;
/// The word that moves whenever a task does something that another may be waiting for.
pub const ACTIVITY: usize = 8;
/// The word that is 1 while PostgreSQL runs, and 2 once something has connected to it.
pub const POSTGRES: usize = 9;
/// The word that counts the readings of the clock since it was set.
pub const READINGS: usize = 10;
/// The word that is 1 once the monotonic clock has been read.
pub const STOPWATCH: usize = 11;
/// The word that is 1 once a process may have left others behind, or files outside the world.
pub const UNTIDY: usize = 12;
/// The word that holds the process group whose waits are skipped; 0 for all.
pub const CALLER: usize = 13;
/// The word that is 1 once a program has loaded the shim, which a static one never does.
pub const LOADED: usize = 14;
/// The word that is 1 while the runner waits for a server's reply.
pub const IN_FLIGHT: usize = 15;
/// The words that hold the ports of the loopback on which the stand-in answers.
pub const SERVED_PORTS: core::ops::Range<usize> = 16..24;

/// The long word that holds the clock, in nanoseconds since 1970. While it is 0, there is no world.
pub const CLOCK: usize = 12;
/// The long word that holds the nanoseconds of waiting that were skipped.
pub const SKIPPED: usize = 13;
/// The word that moves whenever the clock is set for a request or a run.
pub const CLOCK_TURNS: usize = 28;
/// The long words that hold the deadlines of the tasks which wait, on the monotonic clock.
pub const DEADLINES: core::ops::Range<usize> = 16..128;

/// The bytes in which an instrumented program leaves how often it passed its edges.
pub const COUNTERS: core::ops::Range<usize> = 1024..1024 + (64 << 10);

pub const RING: usize = COUNTERS.end;
pub const RING_BYTES: usize = 4 << 20;

/// The bits of the word [`EVENTS`].
pub mod event {
    /// It changed a file of its world, or tried to.
    pub const WROTE: u32 = 1;
    pub const PROCESS: u32 = 1 << 1;
    pub const SOCKET: u32 = 1 << 2;
    pub const SIGNAL: u32 = 1 << 3;
    /// It changed its working folder.
    pub const SETTINGS: u32 = 1 << 4;
    pub const STDIN: u32 = 1 << 5;
    /// It changed a file outside its world, or tried to.
    pub const ESCAPED: u32 = 1 << 6;
    /// It looked at a path outside the quiet folders.
    pub const LOOKED: u32 = 1 << 7;
    pub const STDERR: u32 = 1 << 8;
    /// A look is missing from the ring, which was full.
    pub const OVERFLOW: u32 = 1 << 9;
    /// There is no listener, so anything may have happened.
    pub const UNWATCHED: u32 = 1 << 10;
    pub const CLOCK: u32 = 1 << 11;
    pub const ZONE: u32 = 1 << 12;
    /// It connected to the stand-in or the database.
    pub const SERVED: u32 = 1 << 13;
    /// Whoever makes the calls has seen something that takes no system call.
    pub const NOTED: u32 = 1 << 14;
    pub const TERMINAL: u32 = 1 << 15;
}

/// The kinds of look.
pub mod look {
    pub const READ: u8 = b'r';
    pub const PROBED: u8 = b'p';
    pub const LISTED: u8 = b'l';
    pub const WRITTEN: u8 = b'w';
    pub const EXECUTED: u8 = b'x';
}
