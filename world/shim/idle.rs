//! Lets a timed wait end at once, when nothing else could happen before its deadline.
//!
//! To skip every wait would run a background loop on by a year, and make a request time out before the
//! stand-in has answered. So each task that waits publishes its deadline, and the clock jumps to the
//! earliest only when all tasks are asleep, the helper and the database included.

use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::SeqCst;

use crate::clock::{self, MONOTONIC, REALTIME, SECOND};
use crate::kernel::{File, call, number};
use crate::path::Path;
use crate::{Record, record};

/// How long a task really waits between two looks at the others.
const SLICE: u64 = SECOND / 1000;
/// One look could miss two tasks that wake each other in turn.
const QUIET_LOOKS: u32 = 2;
/// A client and a server do just that, and what one has sent may still be on its way in the kernel.
const QUIET_LOOKS_WHILE_SERVED: u32 = 10;
/// After this many, a task whose deadline has come is taken for dead.
const LOOKS_FOR_THE_DEAD: u32 = 50;
/// Tasks that all look would keep each other awake. So one whose deadline is not the next looks this
/// seldom, in case the task of that deadline is dead.
const SLICES_PER_IDLE_LOOK: u32 = 16;
/// A longer wait is meant to have no end.
const LONGEST: u64 = 30 * 365 * 86_400 * SECOND;

/// Waits for `length` nanoseconds of the world's time. `attempt` really waits for as long as it is
/// told, and gives a result unless that time ran out. `is_sleep` says that nothing else can end it.
pub fn wait<T>(
    record: Record,
    length: u64,
    is_sleep: bool,
    mut attempt: impl FnMut(u64) -> Option<T>,
) -> Option<T> {
    let caller = record.word(record::CALLER).load(SeqCst) as usize;
    // SAFETY: it takes a number.
    let is_bystander = caller != 0 && unsafe { call(number::GETPGID, &[]) } != Some(caller);
    if length == 0 || length > LONGEST || is_bystander {
        return attempt(length);
    }
    let (start, deadline) = (clock::now(record, REALTIME), clock::now(record, MONOTONIC) + length);
    let turn = record.word(record::CLOCK_TURNS).load(SeqCst);
    let mut ended = if is_sleep { None } else { attempt(0) };
    if ended.is_none() && is_alone(record, is_sleep) {
        // A thread may have ended the wait, and then itself, since the first attempt.
        ended = if is_sleep { None } else { attempt(0) };
        if ended.is_none() {
            clock::skip(record, length);
        }
    } else if ended.is_none() {
        let publish =
            |slot: &&AtomicU64| slot.compare_exchange(0, deadline, SeqCst, SeqCst).is_ok();
        let slot = record::DEADLINES.map(|index| record.long(index)).find(publish);
        ended = among_others(record, deadline, is_sleep, attempt);
        record.stir();
        slot.inspect(|slot| _ = slot.compare_exchange(deadline, 0, SeqCst, SeqCst));
        // What was really waited counts too, unless the clock has been set meanwhile.
        let complete = |shown| {
            let is_unset = turn == record.word(record::CLOCK_TURNS).load(SeqCst)
                && (start..start + length).contains(&shown);
            (ended.is_none() && is_unset).then_some(start + length)
        };
        _ = record.long(record::CLOCK).fetch_update(SeqCst, SeqCst, complete);
    }
    ended
}

fn among_others<T>(
    record: Record,
    deadline: u64,
    is_sleep: bool,
    mut attempt: impl FnMut(u64) -> Option<T>,
) -> Option<T> {
    let (mut quiet, mut activity) = (0, record.word(record::ACTIVITY).load(SeqCst));
    let earliest = || {
        let slots = record::DEADLINES.map(|index| record.long(index));
        slots.filter(|slot| slot.load(SeqCst) != 0).min_by_key(|slot| slot.load(SeqCst))
    };
    let mut slices = 0_u32;
    loop {
        let left = deadline.checked_sub(clock::now(record, MONOTONIC)).filter(|left| *left > 0)?;
        if let Some(ended) = attempt(left.min(SLICE)) {
            return Some(ended);
        }
        slices = slices.wrapping_add(1);
        let ahead = clock::now(record, MONOTONIC)..deadline;
        if earliest().is_some_and(|slot| ahead.contains(&slot.load(SeqCst)))
            && !slices.is_multiple_of(SLICES_PER_IDLE_LOOK)
        {
            continue;
        }
        let is_quiet =
            record.word(record::ACTIVITY).load(SeqCst) == activity && others_are_asleep();
        let before = core::mem::replace(&mut activity, record.word(record::ACTIVITY).load(SeqCst));
        quiet = if is_quiet && before == activity { quiet + 1 } else { 0 };
        let is_served = record.word(record::CONNECTIONS).load(SeqCst) != 0
            || record.word(record::IN_FLIGHT).load(SeqCst) != 0
            || record.word(record::POSTGRES).load(SeqCst) == 2;
        if quiet < if is_served && !is_sleep { QUIET_LOOKS_WHILE_SERVED } else { QUIET_LOOKS } {
            continue;
        }
        if let Some(ended) = attempt(0) {
            return Some(ended);
        }
        let earliest = earliest();
        let next = earliest.map_or(deadline, |slot| slot.load(SeqCst).min(deadline));
        match next.checked_sub(clock::now(record, MONOTONIC)) {
            Some(gap) => {
                record.stir();
                clock::skip(record, gap);
            }
            None if quiet > LOOKS_FOR_THE_DEAD => {
                _ = earliest.inspect(|slot| slot.store(0, SeqCst))
            }
            None => {}
        }
    }
}

/// Whether no thread, child, parent or server could end the wait or get anything done during it.
fn is_alone(record: Record, is_sleep: bool) -> bool {
    const ANY_CHILD_WITHOUT_WAITING: usize = 0x100_0005;
    let mut facts = [0_u64; 16];
    // SAFETY: the buffer has the size of a `siginfo_t`.
    let (has_children, parent) = unsafe {
        let args = [0, 0, facts.as_mut_ptr() as usize, ANY_CHILD_WITHOUT_WAITING];
        (call(number::WAITID, &args).is_some(), call(number::GETPPID, &[]))
    };
    let is_unreachable = parent == Some(1) && record.word(record::DIRTY).load(SeqCst) == 0;
    let mut threads = 0;
    !has_children
        && (is_sleep || is_unreachable)
        && all_numbered(b"/proc/self/task\0", |_| {
            threads += 1;
            threads == 1
        })
}

/// Process 1 only watches.
fn others_are_asleep() -> bool {
    // SAFETY: it takes no argument.
    let own = unsafe { call(number::GETTID, &[]) }.unwrap_or(0) as u32;
    let is_asleep = |task: u32| {
        let mut line = [0; 64];
        let file = File::open(Path::in_proc(task).push(b"/stat\0").as_bytes(), 0);
        let length = file.and_then(|file| file.read_at(&mut line, 0)).unwrap_or(0);
        let end_of_name = line.iter().take(length).rposition(|&byte| byte == b')');
        !matches!(end_of_name.and_then(|end| line.get(end + 2)), Some(b'R' | b'D'))
    };
    all_numbered(b"/proc\0", |process| {
        process == 1
            || all_numbered(Path::in_proc(process).push(b"/task\0").as_bytes(), |task| {
                task == own || is_asleep(task)
            })
    })
}

/// Whether a test holds for each entry of a folder whose name is a number. `folder` ends with a zero.
fn all_numbered(folder: &[u8], mut test: impl FnMut(u32) -> bool) -> bool {
    const NAME: usize = 19;
    let Some(folder) = File::open(folder, 0) else { return true };
    let mut buffer = [0_u8; 4096];
    let fill = |buffer: &mut [u8]| {
        // SAFETY: the kernel writes no more than the buffer's length.
        unsafe { call(number::GETDENTS, &[folder.0, buffer.as_mut_ptr() as usize, buffer.len()]) }
    };
    while let Some(length @ 1..) = fill(&mut buffer) {
        let mut entries = buffer.get(..length).unwrap_or_default();
        while let Some(&[low, high]) = entries.get(16..18)
            && let Some((entry, rest)) =
                entries.split_at_checked(u16::from_ne_bytes([low, high]).into())
        {
            let digits = entry.iter().skip(NAME).take_while(|byte| byte.is_ascii_digit());
            let number = digits.fold(0_u32, |number, digit| {
                number.wrapping_mul(10).wrapping_add((digit - b'0').into())
            });
            if number != 0 && !test(number) {
                return false;
            }
            entries = rest;
        }
    }
    true
}
