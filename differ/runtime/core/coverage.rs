//! What guides a hunt: the edge counters and comparison operands that rustc's instrumentation gives.

use std::ptr::null_mut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::bytes::{Writer, flag};

const MOST_OPERANDS: usize = 64;
const MOST_TEXTS: usize = 32;
const LONGEST_TEXT: usize = 64;

static COUNTERS: AtomicPtr<u8> = AtomicPtr::new(null_mut());
static LENGTH: AtomicUsize = AtomicUsize::new(0);
static COUNTING: AtomicBool = AtomicBool::new(false);
static WANTS_OPERANDS: AtomicBool = AtomicBool::new(false);
static WANTS_PATH: AtomicBool = AtomicBool::new(false);
static TRACING: AtomicBool = AtomicBool::new(false);
static FOUND: Mutex<Found> = Mutex::new(Found {
    seen: Vec::new(),
    features: Vec::new(),
    operands: Vec::new(),
    texts: Vec::new(),
});

struct Found {
    /// For each counter, a bit for each bucket that this process has reported.
    seen: Vec<u8>,
    features: Vec<usize>,
    operands: Vec<(i64, i64)>,
    texts: Vec<[Vec<u8>; 2]>,
}

fn found() -> MutexGuard<'static, Found> {
    FOUND.lock().unwrap_or_else(PoisonError::into_inner)
}

fn counters() -> &'static mut [u8] {
    let start = COUNTERS.load(Relaxed);
    if start.is_null() {
        return &mut [];
    }
    // SAFETY: the linker's section of counters, used here only while no call of the port runs.
    unsafe { std::slice::from_raw_parts_mut(start, LENGTH.load(Relaxed)) }
}

pub fn configure(flags: u64) {
    COUNTING.store(flags & flag::GUIDED != 0, Relaxed);
    WANTS_OPERANDS.store(flags & flag::OPERANDS != 0, Relaxed);
    WANTS_PATH.store(flags & flag::PATH != 0, Relaxed);
    if flags & flag::GUIDED != 0 {
        let mut found = found();
        found.seen.resize(counters().len(), 0);
        found.operands.reserve(MOST_OPERANDS);
    }
}

pub fn begin() {
    if COUNTING.load(Relaxed) {
        counters().fill(0);
        TRACING.store(WANTS_OPERANDS.load(Relaxed), Relaxed);
    }
}

pub fn end() {
    if !COUNTING.load(Relaxed) {
        return;
    }
    TRACING.store(false, Relaxed);
    let Found { seen, features, .. } = &mut *found();
    for (block, counts) in counters().chunks(64).enumerate() {
        if counts.iter().fold(0, |any, count| any | count) == 0 {
            continue;
        }
        for (index, &count) in (block * 64..).zip(counts).filter(|(_, count)| **count != 0) {
            let bucket = [1, 2, 3, 7, 15, 31, 127].iter().filter(|&&top| count > top).count();
            if seen[index] & 1 << bucket == 0 || WANTS_PATH.load(Relaxed) {
                seen[index] |= 1 << bucket;
                features.push(index * 8 + bucket);
            }
        }
    }
}

/// Writes what the input's calls found, and forgets it.
pub fn report(out: &mut Writer) {
    let mut found = found();
    out.count(found.features.len());
    for feature in found.features.drain(..) {
        out.count(feature);
    }
    out.count(found.operands.len());
    for (left, right) in found.operands.drain(..) {
        out.signed(left).signed(right);
    }
    out.count(found.texts.len());
    for [left, right] in found.texts.drain(..) {
        out.bytes(&left).bytes(&right);
    }
}

/// Whether a number may be an address, which differs from run to run.
fn is_address(number: i64) -> bool {
    (1 << 46..1 << 48).contains(&number.unsigned_abs())
}

#[cold]
fn note(left: i64, right: i64) {
    let Ok(mut found) = FOUND.try_lock() else { return };
    // A loop meets one bound with many values; two of them are enough.
    let alike = found.operands.iter().filter(|pair| pair.0 == left || pair.1 == right);
    let is_known = alike.count() >= 2 || found.operands.contains(&(left, right));
    let has_room = found.operands.len() < MOST_OPERANDS;
    if has_room && left != right && !is_known && !is_address(left) && !is_address(right) {
        found.operands.push((left, right));
    }
}

#[cold]
fn note_texts(texts: [&[u8]; 2]) {
    let Ok(mut found) = FOUND.try_lock() else { return };
    if found.texts.len() < MOST_TEXTS && found.texts.iter().all(|known| *known != texts) {
        found.texts.push(texts.map(Vec::from));
    }
}

/// Stands in for the C library's, which is what rustc calls for `==` on texts and bytes.
#[unsafe(no_mangle)]
extern "C" fn bcmp(left: *const u8, right: *const u8, length: usize) -> i32 {
    unsafe extern "C" {
        fn memcmp(left: *const u8, right: *const u8, length: usize) -> i32;
    }
    // Hidden from the compiler, which would make this a call of `bcmp` again.
    let compare = std::hint::black_box(memcmp as unsafe extern "C" fn(_, _, _) -> _);
    // SAFETY: the caller vouches for that many bytes on each side.
    let order = unsafe { compare(left, right, length) };
    if order != 0 && TRACING.load(Relaxed) && (2..=LONGEST_TEXT).contains(&length) {
        // SAFETY: likewise.
        note_texts([left, right].map(|text| unsafe { std::slice::from_raw_parts(text, length) }));
    }
    order
}

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_8bit_counters_init(start: *mut u8, stop: *mut u8) {
    COUNTERS.store(start, Relaxed);
    LENGTH.store(stop as usize - start as usize, Relaxed);
}

macro_rules! comparisons {
    ($($any:ident $constant:ident $int:ty;)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $any(left: $int, right: $int) {
            $constant(left, right);
        }

        #[unsafe(no_mangle)]
        extern "C" fn $constant(constant: $int, other: $int) {
            if TRACING.load(Relaxed) {
                note(other.into(), constant.into());
            }
        }
    )*};
}

comparisons! {
    __sanitizer_cov_trace_cmp1 __sanitizer_cov_trace_const_cmp1 u8;
    __sanitizer_cov_trace_cmp2 __sanitizer_cov_trace_const_cmp2 u16;
    __sanitizer_cov_trace_cmp4 __sanitizer_cov_trace_const_cmp4 i32;
    __sanitizer_cov_trace_cmp8 __sanitizer_cov_trace_const_cmp8 i64;
}

#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_switch(value: i64, table: *const i64) {
    if TRACING.load(Relaxed) {
        // SAFETY: LLVM's table is the number of cases, their width, and the cases in rising order.
        let cases = unsafe { std::slice::from_raw_parts(table.add(2), *table as usize) };
        let next = cases.partition_point(|&case| case <= value);
        for &case in cases.iter().skip(next.saturating_sub(1)).take(2) {
            note(value, case);
        }
    }
}
