//! What the harness asks of the record. It finds these functions by their names.

use core::sync::atomic::Ordering::{Relaxed, SeqCst};

use crate::Record;
use crate::record::{self, RING, RING_BYTES, event};

fn listened_to() -> Option<Record> {
    Record::get().filter(|record| record.word(record::LISTENING).load(SeqCst) == 1)
}

/// The events since this was last called.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_take_events(_: u64) -> u64 {
    listened_to()
        .map_or(event::UNWATCHED, |record| record.word(record::EVENTS).swap(0, SeqCst))
        .into()
}

/// The next byte of the ring, or a larger number if there is none.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_take_look_byte(_: u64) -> u64 {
    let has_more = |record: &Record| {
        record.word(record::TAKEN).load(SeqCst) != record.word(record::WRITTEN).load(SeqCst)
    };
    let Some(record) = Record::get().filter(has_more) else { return u64::MAX };
    let taken = record.word(record::TAKEN).fetch_add(1, SeqCst) as usize;
    // SAFETY: the place is within the ring.
    unsafe { record.0.add(RING + taken % RING_BYTES).read_volatile() }.into()
}

/// Whether a process may have been left behind since this was last called.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_take_untidy(_: u64) -> u64 {
    listened_to().map_or(1, |record| record.word(record::UNTIDY).swap(0, SeqCst)).into()
}

/// Whether the world may have changed since it was laid out.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_is_dirty(_: u64) -> u64 {
    Record::get().map_or(0, |record| record.word(record::DIRTY).load(SeqCst)).into()
}

#[unsafe(no_mangle)]
pub extern "C" fn pyrity_has_helper(_: u64) -> u64 {
    Record::get().is_some_and(crate::helper::is_running).into()
}

/// Gives what the clock showed.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_set_clock(instant: u64) -> u64 {
    Record::get().map_or(0, |record| {
        record.word(record::READINGS).store(0, Relaxed);
        record.long(record::CLOCK).swap(instant, SeqCst)
    })
}

/// Moves the clock and the monotonic one on, and gives what the first showed.
#[unsafe(no_mangle)]
pub extern "C" fn pyrity_step_clocks(nanoseconds: u64) -> u64 {
    Record::get().map_or(0, |record| {
        record.word(record::READINGS).store(0, Relaxed);
        record.long(record::SKIPPED).fetch_add(nanoseconds, SeqCst);
        record.long(record::CLOCK).fetch_add(nanoseconds, SeqCst)
    })
}
