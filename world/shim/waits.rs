//! Stands in for the C library's timed waits, so that they run on the world's clock.
#![allow(
    clippy::missing_safety_doc,
    reason = "each has the contract of the function that it hides"
)]

use core::ffi::{c_int, c_long};

use crate::clock::{self, MONOTONIC, REALTIME, SECOND, Timespec, nanoseconds, timespec};
use crate::kernel::{number, raw};
use crate::libc::{Hidden, errno, with_errno};
use crate::{Record, idle};

const TIMED_OUT: isize = 110;
const MILLISECOND: u64 = SECOND / 1000;

/// Outside a world, the one attempt takes all the time.
fn wait<T>(length: u64, is_sleep: bool, mut attempt: impl FnMut(u64) -> Option<T>) -> Option<T> {
    match Record::in_world() {
        Some(record) => idle::wait(record, length, is_sleep, attempt),
        None => attempt(length),
    }
}

fn now(clock: c_int) -> u64 {
    Record::in_world().map_or_else(|| clock::real(clock), |record| clock::now(record, clock))
}

fn until(clock: c_int, deadline: &Timespec) -> u64 {
    nanoseconds(*deadline).saturating_sub(now(clock))
}

/// Really sleeps, and gives the negated error if it is interrupted.
pub fn nap(length: u64) -> Option<isize> {
    let length = timespec(length);
    // SAFETY: the time outlives the call.
    Some(unsafe {
        raw(number::CLOCK_NANOSLEEP, &[MONOTONIC as usize, 0, length.as_ptr() as usize])
    })
    .filter(|result| *result != 0)
}

/// The two times may be one, so they are not references.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clock_nanosleep(
    clock: c_int,
    flags: c_int,
    time: *const Timespec,
    left: *mut Timespec,
) -> c_int {
    // SAFETY: the caller gives a time.
    let (time, is_absolute) = (unsafe { time.read() }, flags & 1 != 0);
    let length = match Record::in_world() {
        _ if !is_absolute => nanoseconds(time),
        Some(record) => nanoseconds(time).saturating_sub(clock::start_of_deadline(record, clock)),
        None => until(clock, &time),
    };
    let deadline = now(MONOTONIC).saturating_add(length);
    let Some(error) = wait(length, true, nap) else { return 0 };
    if !is_absolute && !left.is_null() {
        // SAFETY: the caller gives room for a time.
        unsafe { left.write(timespec(deadline.saturating_sub(now(MONOTONIC)))) };
    }
    -error as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn nanosleep(time: *const Timespec, left: *mut Timespec) -> c_int {
    // SAFETY: the arguments are the caller's.
    with_errno(-unsafe { clock_nanosleep(MONOTONIC, 0, time, left) } as isize) as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn poll(descriptors: usize, count: usize, milliseconds: c_int) -> c_int {
    let attempt = |time: Option<Timespec>| {
        // SAFETY: the descriptors are the caller's, and the time outlives the call.
        unsafe {
            raw(
                number::PPOLL,
                &[descriptors, count, time.as_ref().map_or(0, |time| time.as_ptr() as usize)],
            )
        }
    };
    with_errno(match u64::try_from(milliseconds) {
        Ok(length) => wait(length * MILLISECOND, count == 0, |slice| {
            Some(attempt(Some(timespec(slice)))).filter(|ready| *ready != 0)
        })
        .unwrap_or(0),
        Err(_) => attempt(None),
    }) as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn epoll_wait(
    poller: c_int,
    events: usize,
    most: c_int,
    milliseconds: c_int,
) -> c_int {
    // SAFETY: the buffer is the caller's.
    let attempt = |milliseconds: usize| unsafe {
        raw(number::EPOLL_PWAIT, &[poller as usize, events, most as usize, milliseconds])
    };
    with_errno(match u64::try_from(milliseconds) {
        Ok(length) => wait(length * MILLISECOND, false, |slice| {
            Some(attempt(slice.div_ceil(MILLISECOND) as usize)).filter(|ready| *ready != 0)
        })
        .unwrap_or(0),
        Err(_) => attempt(usize::MAX),
    }) as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn select(
    count: c_int,
    read: *mut u64,
    write: *mut u64,
    other: *mut u64,
    time: Option<&Timespec>,
) -> c_int {
    const MOST_WORDS: usize = 16;
    let words = (count.max(0) as usize).div_ceil(64).min(MOST_WORDS);
    let sets = [read, write, other];
    // The kernel clears the sets when the time runs out, so each attempt starts from a copy.
    let mut wanted = [[0; MOST_WORDS]; 3];
    for (set, copy) in sets.iter().zip(&mut wanted).filter(|(set, _)| !set.is_null()) {
        // SAFETY: a set has a bit for each descriptor below the count.
        unsafe { set.copy_to(copy.as_mut_ptr(), words) };
    }
    let attempt = |time: Option<Timespec>| {
        let time = time.as_ref().map_or(0, |time| time.as_ptr() as usize);
        // SAFETY: as above, and the time outlives the call.
        unsafe {
            sets.iter()
                .zip(&wanted)
                .filter(|(set, _)| !set.is_null())
                .for_each(|(set, copy)| set.copy_from(copy.as_ptr(), words));
            raw(
                number::PSELECT,
                &[count as usize, read as usize, write as usize, other as usize, time],
            )
        }
    };
    with_errno(match time {
        Some(&[seconds, microseconds]) => {
            let length = nanoseconds([seconds, microseconds.saturating_mul(1000)]);
            wait(length, count == 0, |slice| {
                Some(attempt(Some(timespec(slice)))).filter(|ready| *ready != 0)
            })
            .unwrap_or(0)
        }
        None => attempt(None),
    }) as c_int
}

/// Rust waits for its locks, channels and threads through this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn syscall(
    call: c_long,
    a: usize,
    b: usize,
    c: usize,
    d: usize,
    e: usize,
    f: usize,
) -> isize {
    const PRIVATE: usize = 128;
    const ON_THE_WALL: usize = 256;
    const WAIT_FOR: usize = 0;
    const WAIT_UNTIL: usize = 9;
    let operation = b as u32 as usize & !(PRIVATE | ON_THE_WALL);
    let is_timed_wait =
        call as u32 == number::FUTEX && matches!(operation, WAIT_FOR | WAIT_UNTIL) && d != 0;
    // SAFETY: the arguments are the caller's, and the fourth of a timed wait is a time.
    with_errno(unsafe {
        if is_timed_wait {
            let (time, clock) =
                (&*(d as *const Timespec), if b & ON_THE_WALL == 0 { MONOTONIC } else { REALTIME });
            let length =
                if operation == WAIT_FOR { nanoseconds(*time) } else { until(clock, time) };
            let attempt = |slice| {
                let slice = timespec(slice);
                Some(raw(number::FUTEX, &[a, b & PRIVATE, c, slice.as_ptr() as usize]))
                    .filter(|result| *result != -TIMED_OUT)
            };
            wait(length, false, attempt).unwrap_or(-TIMED_OUT)
        } else {
            raw(call as u32, &[a, b, c, d, e, f])
        }
    })
}

/// Python waits for its locks through this and the next.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn sem_clockwait(
    semaphore: usize,
    clock: c_int,
    deadline: &Timespec,
) -> c_int {
    static HIDDEN: Hidden = Hidden::new(c"sem_timedwait");
    let attempt = |slice: u64| {
        let deadline = timespec(clock::real(REALTIME).saturating_add(slice));
        // SAFETY: the semaphore is the caller's, and the time outlives the call.
        match unsafe { HIDDEN.call([semaphore, deadline.as_ptr() as usize, 0, 0]) } as c_int {
            0 => Some(0),
            _ => Some(-(*errno() as isize)).filter(|error| *error != -TIMED_OUT),
        }
    };
    with_errno(wait(until(clock, deadline), false, attempt).unwrap_or(-TIMED_OUT)) as c_int
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn sem_timedwait(semaphore: usize, deadline: &Timespec) -> c_int {
    // SAFETY: the arguments are the caller's.
    unsafe { sem_clockwait(semaphore, REALTIME, deadline) }
}

/// A condition variable is really waited for: it guards Python's interpreter, and is never idle.
fn really(clock: c_int, deadline: &Timespec) -> Timespec {
    timespec(clock::real(clock).saturating_add(until(clock, deadline)))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_cond_timedwait(
    condition: usize,
    mutex: usize,
    deadline: &Timespec,
) -> c_int {
    static HIDDEN: Hidden = Hidden::new(c"pthread_cond_timedwait");
    // Which clock the variable has cannot be asked. The deadline is nearer to that one.
    let distance = |clock| now(clock).abs_diff(nanoseconds(*deadline));
    let deadline = really(
        if distance(REALTIME) < distance(MONOTONIC) { REALTIME } else { MONOTONIC },
        deadline,
    );
    // SAFETY: the arguments are the caller's, and the time outlives the call.
    unsafe { HIDDEN.call([condition, mutex, deadline.as_ptr() as usize, 0]) as c_int }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn pthread_cond_clockwait(
    condition: usize,
    mutex: usize,
    clock: c_int,
    deadline: &Timespec,
) -> c_int {
    static HIDDEN: Hidden = Hidden::new(c"pthread_cond_clockwait");
    let deadline = really(clock, deadline);
    // SAFETY: the arguments are the caller's, and the time outlives the call.
    unsafe { HIDDEN.call([condition, mutex, clock as usize, deadline.as_ptr() as usize]) as c_int }
}
