//! How long a call may take once others of its function have hung.

use std::time::Duration;

/// A function that has hung has diverged or is not run already, so each further hang may cost less:
/// every one that was confirmed quarters the limit, down to `least`.
pub fn limit_after_hangs(full: Duration, hangs: u32, least: Duration) -> Duration {
    (full / 4_u32.pow(hangs.min(8))).max(least.min(full))
}
