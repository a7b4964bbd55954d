//! What pyrity asks of the runner, the process that runs a port's executable in the sandbox, and
//! what the runner answers. Each is a line of JSON.

use std::time::Duration;

use pyrity_corpora::{Touch, Value};
use serde::{Deserialize, Serialize};

use crate::conversation::Script;
use crate::{Changes, Layout};

/// The most that a run may print, as for the Python.
pub const MOST_OUTPUT: u64 = 1 << 20;

/// One input. The answer is a [`Ran`] for each run, up to the first that did not exit by itself.
#[derive(Debug, Serialize, Deserialize)]
pub struct RunRequest {
    /// The executable, and any words that always follow it.
    pub command: Vec<String>,
    /// The helper's part of the world beneath the input's, unless it is that of the last request.
    pub base: Option<String>,
    pub layout: Layout,
    /// The words of each run, and the file that is its stdin.
    pub runs: Vec<(Vec<String>, Option<String>)>,
    /// In place of runs, for an executable that is a server.
    pub script: Option<Script>,
    /// How long one run may compute or wait.
    pub limit: Duration,
    pub wants_features: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ran {
    pub end: RunEnd,
    pub stdout: Value,
    pub stderr: Value,
    pub changes: Changes,
    pub touches: Vec<Touch>,
    /// With a server's first reply, the variables that it read as it started.
    pub settings: Vec<Touch>,
    /// Whether it loaded the shim, and so met the world's clock and the stand-in.
    pub is_in_world: bool,
    /// The edges that it passed, each with the order of magnitude of how often.
    pub features: Vec<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum RunEnd {
    Exited(u8),
    /// A server answered with this status. The rest of its reply is among the changes.
    Replied(u16),
    /// Whether a server ran out of time, and what it did in place of answering.
    NoReply(bool, String),
    /// Why a server never listened.
    NoServer(String),
    Signal(i32),
    Timeout,
    TooMuchOutput,
    /// Its world was not as the run needs it.
    NoWorld(String),
    NoExecutable(String),
}

impl From<RunEnd> for Ran {
    fn from(end: RunEnd) -> Self {
        let (stdout, stderr, changes, touches, settings, features) = Default::default();
        Self { end, stdout, stderr, changes, touches, settings, is_in_world: true, features }
    }
}
