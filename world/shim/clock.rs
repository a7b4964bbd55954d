//! The clock of the world. It stands still but for waits, and the monotonic one runs on past them.

use core::ffi::c_int;
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

use crate::Record;
use crate::kernel::{number, raw};
use crate::libc::{Hidden, with_errno};
use crate::record::{self, event};

pub type Timespec = [i64; 2];

pub const REALTIME: c_int = 0;
pub const MONOTONIC: c_int = 1;
pub const SECOND: u64 = 1_000_000_000;
/// After this many readings each moves it on by a millisecond, so that a loop which waits for it ends.
const STILL_READINGS: u32 = 10_000;

/// What the monotonic clock last showed this process.
static LAST_READING: AtomicU64 = AtomicU64::new(0);
static CLOCK_GETTIME: Hidden = Hidden::new(c"clock_gettime");

/// Looking it up allocates, and an allocator may read the clock, so it is not left to the first call.
pub fn find_the_real_one() {
    CLOCK_GETTIME.find();
}

pub fn nanoseconds([seconds, rest]: Timespec) -> u64 {
    (seconds.max(0) as u64).saturating_mul(SECOND).saturating_add(rest.max(0) as u64)
}

pub fn timespec(nanoseconds: u64) -> Timespec {
    [(nanoseconds / SECOND) as i64, (nanoseconds % SECOND) as i64]
}

fn read_real(clock: c_int, time: &mut Timespec) -> c_int {
    let args = [clock as usize, time.as_mut_ptr() as usize, 0, 0];
    // SAFETY: both take a clock and the place for its time.
    unsafe {
        if CLOCK_GETTIME.is_found() {
            CLOCK_GETTIME.call(args) as c_int
        } else {
            with_errno(raw(number::CLOCK_GETTIME, &args)) as c_int
        }
    }
}

pub fn real(clock: c_int) -> u64 {
    let mut time = [0; 2];
    read_real(clock, &mut time);
    nanoseconds(time)
}

/// What a clock shows in the world, without counting as a reading.
pub fn now(record: Record, clock: c_int) -> u64 {
    match clock {
        REALTIME => record.long(record::CLOCK).load(SeqCst),
        _ => real(clock).saturating_add(record.long(record::SKIPPED).load(SeqCst)),
    }
}

/// The reading from which a caller has worked out a deadline, if it has only just taken one. Counting
/// from it gives the exact length that was asked for.
pub fn start_of_deadline(record: Record, clock: c_int) -> u64 {
    let (now, last) = (now(record, clock), LAST_READING.load(SeqCst));
    if clock != REALTIME && now.saturating_sub(last) < SECOND / 4 { last } else { now }
}

/// Moves both clocks on.
pub fn skip(record: Record, nanoseconds: u64) {
    record.long(record::SKIPPED).fetch_add(nanoseconds, SeqCst);
    record.long(record::CLOCK).fetch_add(nanoseconds, SeqCst);
    record.raise(event::NOTED);
}

fn wall() -> u64 {
    if let Some(record) = Record::in_world() {
        record.raise(event::CLOCK);
        if record.word(record::READINGS).fetch_add(1, SeqCst) > STILL_READINGS {
            skip(record, SECOND / 1000);
        }
    }
    Record::with_clock().map_or_else(|| real(REALTIME), |record| now(record, REALTIME))
}

#[unsafe(no_mangle)]
pub extern "C" fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int {
    // Each has coarse, raw and other forms.
    match (clock, Record::in_world()) {
        (REALTIME | 5 | 11, _) => *time = timespec(wall()),
        (MONOTONIC | 4 | 6 | 7, Some(record)) => {
            record.word(record::STOPWATCH).store(1, core::sync::atomic::Ordering::Relaxed);
            let now = now(record, clock);
            LAST_READING.store(now, SeqCst);
            *time = timespec(now);
        }
        _ => return read_real(clock, time),
    }
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn gettimeofday(
    time: Option<&mut Timespec>,
    zone: Option<&mut [c_int; 2]>,
) -> c_int {
    let [seconds, rest] = timespec(wall());
    time.into_iter().for_each(|time| *time = [seconds, rest / 1000]);
    zone.into_iter().for_each(|zone| *zone = [0; 2]);
    0
}

#[unsafe(no_mangle)]
pub extern "C" fn time(place: Option<&mut i64>) -> i64 {
    let [seconds, _] = timespec(wall());
    place.into_iter().for_each(|place| *place = seconds);
    seconds
}

/// # Safety
///
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn localtime_r(time: usize, fields: usize) -> isize {
    static HIDDEN: Hidden = Hidden::new(c"localtime_r");
    Record::in_world().inspect(|record| record.raise(event::ZONE));
    // SAFETY: the arguments are the caller's.
    unsafe { HIDDEN.call([time, fields, 0, 0]) }
}

/// # Safety
///
/// As for the C library's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mktime(fields: usize) -> isize {
    static HIDDEN: Hidden = Hidden::new(c"mktime");
    Record::in_world().inspect(|record| record.raise(event::ZONE));
    // SAFETY: the argument is the caller's.
    unsafe { HIDDEN.call([fields, 0, 0, 0]) }
}
