//! How a run of pyrity's executable becomes the helper or the runner, and how those reach the record.
#![allow(unsafe_code, reason = "it starts before `main`, and shares memory with other processes")]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, SystemTime};

use crate::{GUEST_RECORD, record};

const BYTES: usize = record::RING + record::RING_BYTES;

/// This runs before `main`, so that any program which links this crate is its own helper, a test too.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_START: extern "C" fn() = on_start;

extern "C" fn on_start() {
    let is_set = |name| std::env::var_os(name).is_some();
    let (role, serve): (_, fn() -> io::Result<()>) = match () {
        () if is_set(record::HELPER_VARIABLE) => ("helper", crate::helper::serve),
        () if is_set(record::RUNNER_VARIABLE) => ("runner", crate::runner::serve),
        () => return,
    };
    // SAFETY: they take numbers. The last keeps the code under test from its memory and descriptors.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::umask(0o022);
        libc::prctl(libc::PR_SET_DUMPABLE, 0_usize);
    }
    if let Err(error) = serve() {
        eprintln!("the {role} of the world has failed: {error}");
    }
    std::process::exit(1);
}

/// The words of the mapped file that [`record`] describes.
#[derive(Clone, Copy)]
pub struct Record(&'static [AtomicU64]);

impl Record {
    pub fn map() -> io::Result<Self> {
        let file = File::options().read(true).write(true).open(GUEST_RECORD)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: the mapping is new and never removed, and the file has its size.
        unsafe {
            match libc::mmap(
                std::ptr::null_mut(),
                BYTES,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            ) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(Self(std::slice::from_raw_parts(start.cast(), BYTES / 8))),
            }
        }
    }

    pub fn word(self, index: usize) -> &'static AtomicU32 {
        // SAFETY: it is one half of a long word that is never used whole.
        unsafe { AtomicU32::from_ptr(self.0[index / 2].as_ptr().cast::<u32>().add(index % 2)) }
    }

    pub fn clock(self) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_nanos(self.0[record::CLOCK].load(SeqCst))
    }

    pub fn set_clock(self, nanoseconds: u64) {
        self.word(record::CLOCK_TURNS).fetch_add(1, SeqCst);
        self.0[record::CLOCK].store(nanoseconds, SeqCst);
        self.word(record::READINGS).store(0, SeqCst);
    }

    pub fn step_clock(self) {
        self.set_clock(self.0[record::CLOCK].load(SeqCst).saturating_add(1_000_000_000));
    }

    /// How far the monotonic clock is ahead of the real one.
    pub fn skipped(self) -> &'static AtomicU64 {
        &self.0[record::SKIPPED]
    }

    /// The deadlines of the tasks that wait, on the monotonic clock.
    pub fn deadlines(self) -> &'static [AtomicU64] {
        &self.0[record::DEADLINES]
    }

    /// The part of the ring that has been written since this was last called.
    pub fn take_looks(self) -> Vec<u8> {
        let written = self.word(record::WRITTEN).load(SeqCst);
        let taken = self.word(record::TAKEN).swap(written, SeqCst) as usize;
        let length = (written.wrapping_sub(taken as u32) as usize).min(record::RING_BYTES);
        let places = (taken..taken + length).map(|at| record::RING + at % record::RING_BYTES);
        places.map(|at| self.0[at / 8].load(SeqCst).to_ne_bytes()[at % 8]).collect()
    }

    /// The edges that programs have passed since this was last called, each with a bucket for how often.
    pub fn take_features(self) -> Vec<u32> {
        let longs = self.0[record::COUNTERS.start / 8..record::COUNTERS.end / 8].iter().zip(0..);
        let passed = longs.filter(|(long, _)| long.load(SeqCst) != 0);
        let counts =
            passed.flat_map(|(long, index)| (index * 8..).zip(long.swap(0, SeqCst).to_ne_bytes()));
        counts.filter_map(|(edge, count)| Some(edge * 8 + count.checked_ilog2()?)).collect()
    }
}
