//! What a program that rustc has instrumented calls. Its counters go into the record as it exits.

use core::sync::atomic::Ordering::Relaxed;
use core::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::record::{COUNTERS, LEAVE_EDGES};
use crate::{Record, libc};

static START: AtomicPtr<u8> = AtomicPtr::new(core::ptr::null_mut());
static LENGTH: AtomicUsize = AtomicUsize::new(0);

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = on_exit;

extern "C" fn on_exit() {
    let Some(record) = Record::get() else { return };
    for edge in 0..LENGTH.load(Relaxed) {
        // SAFETY: the first lies in the program's section of counters, and the second in the record's.
        unsafe {
            let count = START.load(Relaxed).add(edge).read_volatile();
            if count != 0 {
                record.0.add(COUNTERS.start + edge % COUNTERS.len()).write_volatile(count);
            }
        }
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, stop: *mut u8) {
    extern "C" fn leave(_: i32) {
        on_exit();
        libc::_exit(0);
    }
    libc::signal(LEAVE_EDGES, leave);
    START.store(start, Relaxed);
    LENGTH.store(stop as usize - start as usize, Relaxed);
}
