//! The library that is preloaded into every process of a watched job, on either side.
//!
//! In process 1 it starts the listener. In the others it stands in for the C library's variables,
//! clock, timed waits and connections, so that they are those of the world.

#![no_std]
#![cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
#![allow(unsafe_code, reason = "it runs beneath the C library of another program")]

mod calls;
mod clock;
mod coverage;
mod exports;
mod helper;
mod idle;
mod kernel;
mod libc;
mod listener;
mod network;
mod path;
#[allow(dead_code, reason = "pyrity reads what the shim writes")]
mod record;
mod waits;

use core::ffi::{CStr, c_char};
use core::ptr::{null, null_mut};
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64};

use kernel::{File, call, number};
use path::Path;
use record::{RING, RING_BYTES, event};

/// Rust's runtime and common thread pools read these for their own sake, by prefix.
const RUNTIME_VARIABLES: [&[u8]; 4] = [b"RUST_", b"RAYON_", b"TOKIO_", b"MIMALLOC_"];

static MAPPING: AtomicPtr<u8> = AtomicPtr::new(null_mut());

/// Whether this is process 1, the supervisor, which lives in the real world.
static IS_FIRST: AtomicBool = AtomicBool::new(false);
static IS_SERVER: AtomicBool = AtomicBool::new(false);
static NOTES_VARIABLES: AtomicBool = AtomicBool::new(false);

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

extern "C" fn on_load() {
    // SAFETY: it takes no argument.
    let is_first = unsafe { call(number::GETPID, &[]) } == Some(1);
    IS_FIRST.store(is_first, SeqCst);
    IS_SERVER.store(variable(record::SERVER_VARIABLE.as_bytes()).is_some(), SeqCst);
    NOTES_VARIABLES.store(variable(record::VARIABLES_VARIABLE.as_bytes()).is_some(), SeqCst);
    extern "C" fn in_a_fork() {
        IS_FIRST.store(false, SeqCst);
    }
    libc::__register_atfork(None, None, Some(in_a_fork), 0);
    clock::find_the_real_one();
    match Record::map(is_first) {
        Some(record) if is_first => listener::start(record),
        Some(record) => record.word(record::LOADED).store(1, SeqCst),
        None => {}
    }
}

/// The mapped file that [`record`] describes.
#[derive(Clone, Copy)]
struct Record(*mut u8);

impl Record {
    fn map(creates: bool) -> Option<Self> {
        const READ_WRITE: usize = 0o2;
        const CREATE: usize = 0o100;
        const SHARED: usize = 1;
        // A variable's value is followed by a zero.
        let path = variable(record::FILE_VARIABLE.as_bytes())?;
        let file = File::open(path, READ_WRITE | if creates { CREATE } else { 0 })?;
        // SAFETY: the mapping is new, at a place that the kernel chooses, and the file has its size.
        let start = unsafe {
            if creates {
                call(number::FTRUNCATE, &[file.0, RING + RING_BYTES])?;
            }
            call(number::MMAP, &[0, RING + RING_BYTES, 3, SHARED, file.0])?
        };
        MAPPING.store(start as *mut u8, SeqCst);
        Self::get()
    }

    fn get() -> Option<Self> {
        Some(Self(MAPPING.load(SeqCst))).filter(|record| !record.0.is_null())
    }

    fn word(self, index: usize) -> &'static AtomicU32 {
        // SAFETY: the mapping is never removed, and the indexes lie before the ring.
        unsafe { AtomicU32::from_ptr(self.0.cast::<u32>().add(index)) }
    }

    fn long(self, index: usize) -> &'static AtomicU64 {
        // SAFETY: as for a word.
        unsafe { AtomicU64::from_ptr(self.0.cast::<u64>().add(index)) }
    }

    /// The record, if this process is to see the world's clock.
    fn with_clock() -> Option<Self> {
        Self::get()
            .filter(|record| !IS_FIRST.load(SeqCst) && record.long(record::CLOCK).load(SeqCst) != 0)
    }

    /// The record, if this process runs the code under test in a world.
    fn in_world() -> Option<Self> {
        Self::with_clock().filter(|_| !IS_SERVER.load(SeqCst))
    }

    fn raise(self, event: u32) {
        if event & (event::WROTE | event::SERVED) != 0 {
            self.word(record::DIRTY).store(1, SeqCst);
        }
        if event & (event::PROCESS | event::ESCAPED | event::SIGNAL) != 0 {
            self.word(record::UNTIDY).store(1, SeqCst);
        }
        self.word(record::EVENTS).fetch_or(event, SeqCst);
    }

    fn stir(self) {
        self.word(record::ACTIVITY).fetch_add(1, SeqCst);
    }

    fn add_look(self, kind: u8, path: &[u8]) {
        let mut written = self.word(record::WRITTEN).load(SeqCst);
        let waiting = written.wrapping_sub(self.word(record::TAKEN).load(SeqCst)) as usize;
        if waiting + path.len() + 2 > RING_BYTES {
            return self.raise(event::LOOKED | event::OVERFLOW);
        }
        for &byte in [kind].iter().chain(path).chain(&[0]) {
            // SAFETY: the place is within the ring.
            unsafe { self.0.add(RING + written as usize % RING_BYTES).write_volatile(byte) };
            written = written.wrapping_add(1);
        }
        self.word(record::WRITTEN).store(written, SeqCst);
        self.raise(event::LOOKED);
    }
}

fn variable(name: &[u8]) -> Option<&'static [u8]> {
    // SAFETY: `environ` is null, or a list of C strings that ends with a null.
    unsafe {
        let mut entries = libc::environ;
        while let Some(entry) = entries.as_ref().filter(|entry| !entry.is_null()) {
            let value = CStr::from_ptr(*entry).to_bytes().strip_prefix(name);
            if let Some([b'=', value @ ..]) = value {
                return Some(value);
            }
            entries = entries.add(1);
        }
    }
    None
}

/// Stands in for the C library's.
///
/// # Safety
///
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller vouches for it.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    if NOTES_VARIABLES.load(SeqCst)
        && !RUNTIME_VARIABLES.iter().any(|prefix| name.starts_with(prefix))
    {
        // Only the listener writes to the ring, so it is told by a look at a path that is not there.
        let mut path = Path::new(record::VARIABLES.as_bytes());
        let path = path.push(name).push(b"\0").as_bytes().as_ptr() as usize;
        // SAFETY: the kernel reads the path up to its zero.
        unsafe { call(number::FACCESSAT, &[kernel::WORKING_FOLDER as usize, path]) };
    }
    variable(name).map_or(null(), |value| value.as_ptr().cast())
}

#[cfg(preloaded)]
#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    unsafe extern "C" {
        safe fn abort() -> !;
    }
    abort()
}
