//! The calls into Linux that the standard library does not offer.

use std::ffi::CStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::raw::{c_char, c_int, c_long, c_ulong, c_void};
use std::ptr::null_mut;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

pub const SIGXFSZ: i32 = 25;
const SIGKILL: i32 = 9;
const SIGCHLD: i32 = 17;
const SIGCONT: i32 = 18;
const SIGSTOP: i32 = 19;

type Signals = [u64; 16];
type Timespec = [c_long; 2];

const CHILD_SIGNAL: Signals = {
    let mut set = [0; 16];
    set[0] = 1 << (SIGCHLD - 1);
    set
};

mod c {
    use super::{Signals, Timespec, c_char, c_int, c_long, c_ulong, c_void};

    unsafe extern "C" {
        pub safe fn fork() -> c_int;
        pub safe fn kill(process: c_int, signal: c_int) -> c_int;
        pub safe fn raise(signal: c_int) -> c_int;
        pub safe fn _exit(status: c_int) -> !;
        pub safe fn dup2(from: c_int, to: c_int) -> c_int;
        pub safe fn lseek(file: c_int, offset: c_long, whence: c_int) -> c_long;
        pub safe fn ftruncate(file: c_int, length: c_long) -> c_int;
        pub safe fn waitpid(process: c_int, status: &mut c_int, options: c_int) -> c_int;
        pub safe fn waitid(kind: c_int, id: c_int, info: &mut [u64; 16], options: c_int) -> c_int;
        pub safe fn sigprocmask(how: c_int, set: &Signals, old: Option<&mut Signals>) -> c_int;
        pub safe fn sigtimedwait(
            set: &Signals,
            info: Option<&mut [u64; 16]>,
            time: &Timespec,
        ) -> c_int;
        pub safe fn setrlimit(resource: c_int, limits: &[c_ulong; 2]) -> c_int;
        pub safe fn clock_getcpuclockid(process: c_int, clock: &mut c_int) -> c_int;
        pub safe fn clock_gettime(clock: c_int, time: &mut Timespec) -> c_int;
        pub fn statvfs(path: *const c_char, facts: &mut [c_ulong; 32]) -> c_int;
        pub static environ: *const *const c_char;
        pub fn dlsym(
            library: *mut c_void,
            name: *const c_char,
        ) -> Option<extern "C" fn(u64) -> u64>;
        pub safe fn umask(mask: u32) -> u32;
        pub fn prctl(option: c_int, ...) -> c_int;
        pub fn memfd_create(name: *const c_char, flags: c_int) -> c_int;
        pub fn madvise(at: *mut c_void, length: usize, advice: c_int) -> c_int;
        pub fn mmap(
            at: *mut c_void,
            length: usize,
            access: c_int,
            flags: c_int,
            file: c_int,
            offset: c_long,
        ) -> *mut c_void;
    }
}

fn checked(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}

/// Keeps children from this process's descriptors and memory, and holds their signals for [`pause`].
pub fn become_supervisor() {
    set_readable(false);
    c::umask(0o022);
    c::sigprocmask(0, &CHILD_SIGNAL, None);
}

/// Whether other processes may read this one's memory, as the listener does for a child's paths.
fn set_readable(is_readable: bool) {
    const PR_SET_DUMPABLE: c_int = 4; // SAFETY: this option takes one integer.
    unsafe { c::prctl(PR_SET_DUMPABLE, c_ulong::from(is_readable)) };
}

/// A function of the preloaded shim, all of which take and give one number.
pub fn find_function(name: &CStr) -> Option<extern "C" fn(u64) -> u64> {
    // SAFETY: the name is a C string, and the function of that name has this signature.
    unsafe { c::dlsym(null_mut(), name.as_ptr()) }
}

#[allow(unused_unsafe, reason = "they are safe functions in older editions")]
pub fn set_variable(name: &str, value: Option<&str>) {
    // SAFETY: a child sets its variables before it runs any of the port, so it has no other thread.
    unsafe {
        match value {
            Some(value) => std::env::set_var(name, value),
            None => std::env::remove_var(name),
        }
    }
}

pub fn replace_stdin(file: &File) {
    c::dup2(file.as_raw_fd(), 0);
}

/// A number that changes when a variable is set or removed, which no system call shows.
pub fn variables_stamp() -> usize {
    // SAFETY: `environ` is null, or a list of pointers that ends with a null.
    unsafe {
        let entries = (0..)
            .take_while(|_| !c::environ.is_null())
            .map(|index| *c::environ.add(index) as usize);
        entries.take_while(|&entry| entry != 0).fold(0, usize::wrapping_add)
    }
}

/// A flag that is set in this process, and that the kernel clears in each copy of it.
pub fn mark_of_this_process() -> Option<&'static AtomicBool> {
    const READ_WRITE: c_int = 3;
    const PRIVATE_ANONYMOUS: c_int = 0x22;
    const MADV_WIPEONFORK: c_int = 18;
    // SAFETY: the mapping is new and never removed, and `madvise` succeeds only if it was made.
    unsafe {
        let page = c::mmap(null_mut(), 1, READ_WRITE, PRIVATE_ANONYMOUS, -1, 0);
        let mark = (c::madvise(page, 1, MADV_WIPEONFORK) == 0).then(|| &*page.cast::<AtomicBool>());
        mark.inspect(|mark| mark.store(true, Relaxed))
    }
}

/// Gives a child these as stdin, stdout and stderr, which closes its way to pyrity.
pub fn become_child(streams: [&File; 3], most_output: u64) {
    const RLIMIT_FSIZE: c_int = 1;
    set_readable(true);
    for (descriptor, file) in (0..).zip(streams) {
        c::dup2(file.as_raw_fd(), descriptor);
    }
    c::setrlimit(RLIMIT_FSIZE, &[most_output as c_ulong; 2]);
    c::sigprocmask(1, &CHILD_SIGNAL, None);
}

pub fn stdin() -> File {
    // SAFETY: descriptor 0 is open, and the supervisor reads it through this file alone.
    unsafe { File::from_raw_fd(0) }
}

/// A file without a name.
pub fn scratch_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the new descriptor has no other owner.
    unsafe { Ok(File::from_raw_fd(checked(c::memfd_create(c"output".as_ptr(), 1))?)) }
}

/// Zeroed memory that children share, and that costs nothing until it is touched.
pub fn shared_memory(length: usize) -> io::Result<*mut c_void> {
    const SHARED_ANONYMOUS_UNRESERVED: c_int = 0x4021;
    // SAFETY: a new mapping, at a place that the kernel chooses.
    let start = unsafe { c::mmap(null_mut(), length, 3, SHARED_ANONYMOUS_UNRESERVED, -1, 0) };
    if start as isize == -1 { Err(io::Error::last_os_error()) } else { Ok(start) }
}

/// How much was written to stdout; `None` once it is closed.
pub fn stdout_position() -> Option<u64> {
    c::lseek(1, 0, 1).try_into().ok()
}

/// Whether stdout holds what all calls of this turn have printed, so that none of it may go.
pub static IS_HASTY: AtomicBool = AtomicBool::new(false);

/// Takes back what was written to stdout.
pub fn discard_stdout() {
    let _ = io::stdout().flush();
    if !IS_HASTY.load(Relaxed) && stdout_position() != Some(0) {
        c::ftruncate(1, 0);
        c::lseek(1, 0, 0);
    }
}

/// The folders that the code under test can write to.
pub const WRITABLE: [&CStr; 2] = [c"/tmp", c"/dev/shm"];

/// Whether one of them has less than an eighth of its blocks or files left.
pub fn is_short_of_room() -> bool {
    WRITABLE.iter().any(|folder| {
        let mut facts = [0; 32];
        // SAFETY: the path is a C string, and the buffer is larger than the struct.
        unsafe { c::statvfs(folder.as_ptr(), &mut facts) };
        let [_, _, blocks, free_blocks, _, files, free_files, ..] = facts;
        free_blocks < blocks / 8 || free_files < files / 8
    })
}

/// Whether this process has a child, running or ended. None is reaped.
pub fn has_children() -> bool {
    const ENDED_NO_HANG_AND_NO_WAIT: c_int = 0x100_0005;
    c::waitid(0, 0, &mut [0; 16], ENDED_NO_HANG_AND_NO_WAIT) == 0
}

pub fn has_running_children() -> bool {
    const ENDED_NO_HANG_AND_NO_WAIT: c_int = 0x100_0005;
    let mut ended = [0; 16];
    c::waitid(0, 0, &mut ended, ENDED_NO_HANG_AND_NO_WAIT) == 0 && ended[0] == 0
}

/// Stops this process until it is resumed.
pub fn suspend() {
    c::raise(SIGSTOP);
}

/// Ends this process, without the handlers that the code under test may have left.
pub fn quit() -> ! {
    c::_exit(0)
}

/// Sleeps until a child stops or ends, or the time is over.
pub fn pause(time: Duration) {
    c::sigtimedwait(
        &CHILD_SIGNAL,
        None,
        &[time.as_secs() as c_long, time.subsec_nanos() as c_long],
    );
}

pub enum State {
    Running,
    Suspended,
    Exited(i32),
    Killed(i32),
}

/// Dropping it ends it.
pub struct Child {
    id: c_int,
    reaped: bool,
}

impl Child {
    /// `None` in the new process.
    pub fn fork() -> io::Result<Option<Self>> {
        let id = checked(c::fork())?;
        Ok(if id == 0 { None } else { Some(Self { id, reaped: false }) })
    }

    pub fn resume(&self) {
        c::kill(self.id, SIGCONT);
    }

    pub fn state(&mut self) -> State {
        const NO_HANG_AND_STOPS: c_int = 3;
        let mut status = 0;
        loop {
            // Orphans are reaped too, or they would use up the sandbox's processes.
            match c::waitpid(-1, &mut status, NO_HANG_AND_STOPS) {
                id if id == self.id => break,
                1.. => {}
                _ => return State::Running,
            }
        }
        self.reaped = status & 0x7f != 0x7f;
        match status & 0x7f {
            0x7f => State::Suspended,
            0 => State::Exited(status >> 8 & 0xff),
            signal => State::Killed(signal),
        }
    }

    pub fn cpu_time(&self) -> Duration {
        let (mut clock, mut time) = (0, [0; 2]);
        if c::clock_getcpuclockid(self.id, &mut clock) == 0 {
            c::clock_gettime(clock, &mut time);
        }
        Duration::new(time[0] as u64, time[1] as u32)
    }

    /// Whether it waits for something other than a core or a disk.
    pub fn is_asleep(&self) -> bool {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.id)).unwrap_or_default();
        !stat.rsplit(") ").next().is_some_and(|rest| rest.starts_with(['R', 'D']))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        if !self.reaped {
            c::kill(self.id, SIGKILL);
            c::waitpid(self.id, &mut 0, 0);
        }
    }
}

/// Ends every other process, the helper of the world too, and says whether it did. Only process 1 of
/// a sandbox may: anywhere else that would reach the user's.
pub fn end_all_others() -> bool {
    let is_first = std::process::id() == 1;
    while is_first && c::kill(-1, SIGKILL) == 0 && c::waitpid(-1, &mut 0, 0) > 0 {}
    is_first
}

static RANDOM: AtomicU64 = AtomicU64::new(0);

pub fn seed_randomness(seed: u64) {
    RANDOM.store(seed, Relaxed);
}

/// Stands in for the C library's, from which `HashMap` takes its seed.
#[unsafe(no_mangle)]
extern "C" fn getrandom(buffer: *mut u8, length: usize, _flags: u32) -> isize {
    for index in 0..length {
        let mut bits = RANDOM.fetch_add(0x9e37_79b9_7f4a_7c15, Relaxed);
        bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        // SAFETY: the caller gives a buffer of this length.
        unsafe { buffer.add(index).write((bits >> 56) as u8) };
    }
    length as isize
}
