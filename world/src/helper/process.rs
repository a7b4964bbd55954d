//! How a run of pyrity's executable becomes the helper, and how that reaches the record.
#![allow(unsafe_code, reason = "it starts before `main`, and shares memory with other processes")]

use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::time::{Duration, SystemTime};

use crate::{GUEST_RECORD, record};

/// This runs before `main`, so that any program which links this crate is its own helper, a test too.
#[used]
#[unsafe(link_section = ".init_array")]
static ON_START: extern "C" fn() = on_start;

extern "C" fn on_start() {
    if std::env::var_os(record::HELPER_VARIABLE).is_none() {
        return;
    }
    // SAFETY: they take numbers. The last keeps the code under test from its memory and descriptors.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_IGN);
        libc::umask(0o022);
        libc::prctl(libc::PR_SET_DUMPABLE, 0_usize);
    }
    if let Err(error) = super::serve() {
        eprintln!("the helper of the world has failed: {error}");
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
        // SAFETY: the mapping is new and never removed, and the file is longer.
        unsafe {
            match libc::mmap(
                std::ptr::null_mut(),
                record::RING,
                access,
                libc::MAP_SHARED,
                file.as_raw_fd(),
                0,
            ) {
                libc::MAP_FAILED => Err(io::Error::last_os_error()),
                start => Ok(Self(std::slice::from_raw_parts(start.cast(), record::RING / 8))),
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
}
