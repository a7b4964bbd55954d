//! What the preloaded shim tells of the world. Without it, nothing is known.

use std::ffi::CStr;
use std::sync::OnceLock;

use super::system;

type Export = OnceLock<Option<extern "C" fn(u64) -> u64>>;

macro_rules! call {
    ($name:literal, $argument:expr) => {{
        static EXPORT: Export = OnceLock::new();
        let name: &CStr = $name;
        EXPORT.get_or_init(|| system::find_function(name)).map(|export| export($argument))
    }};
}

/// What the listener saw since this was last called.
pub fn take_events() -> Option<u64> {
    call!(c"pyrity_take_events", 0)
}

/// Its looks at the file system since then.
pub fn take_looks() -> Vec<u8> {
    std::iter::from_fn(|| call!(c"pyrity_take_look_byte", 0)?.try_into().ok()).collect()
}

/// Whether a process, or a file outside the world, may have been left behind since then.
pub fn take_untidy() -> bool {
    call!(c"pyrity_take_untidy", 0) != Some(0)
}

/// Whether the world may have changed since it was laid out.
pub fn is_dirty() -> bool {
    call!(c"pyrity_is_dirty", 0) == Some(1)
}

pub fn has_helper() -> bool {
    call!(c"pyrity_has_helper", 0) == Some(1)
}

pub fn set_clock(instant: u64) {
    call!(c"pyrity_set_clock", instant);
}

/// Moves the clock and the monotonic one on.
pub fn step_clocks(nanoseconds: u64) {
    call!(c"pyrity_step_clocks", nanoseconds);
}
