//! The small process that ends a job when pyrity lets go of it or dies.
//!
//! A keeper holds one end of a socket pair, and pyrity the other. The kernel closes pyrity's end
//! however pyrity dies, and whichever thread started the job, which `PR_SET_PDEATHSIG` does not
//! promise. A keeper is a fork of a process with threads that executes no other program, so it may
//! only make system calls: no allocation, no lock, no panic.

#![allow(unsafe_code)]

use std::io::{self, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use std::{mem, ptr};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::retry_on_intr;
use rustix::process::{Pid, WaitOptions, waitpid};

const STOP_PATIENCE: Duration = Duration::from_secs(10);
/// Above every descriptor that a keeper is given.
const SPARE: RawFd = 16;

static STOPPED: AtomicBool = AtomicBool::new(false);
static LIVE: Mutex<Vec<Arc<UnixStream>>> = Mutex::new(Vec::new());

/// pyrity's end of the socket pair. Dropping it tells the keeper to end the job.
pub struct Lifeline(Arc<UnixStream>);

impl Lifeline {
    /// Tells the keeper that pyrity has done its part of the start.
    pub fn signal(&self) -> io::Result<()> {
        (&*self.0).write_all(&[1])
    }
}

impl Drop for Lifeline {
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Write);
    }
}

pub struct Keeper {
    pub pid: Pid,
    pub lifeline: Lifeline,
    /// Yields the keeper's exit code, or nothing if it was killed.
    pub exit: JoinHandle<Option<i32>>,
}

/// Forks a keeper into new `namespaces`. It has `given` as descriptors 0, 1 and so on, its lifeline
/// next, and no other. `body` returns its exit code.
///
/// # Safety
/// `body` must keep to system calls, as the head of this file says.
pub unsafe fn start<const N: usize>(
    namespaces: i32,
    given: [BorrowedFd<'_>; N],
    body: impl FnOnce(BorrowedFd<'_>) -> i32,
) -> io::Result<Keeper> {
    let (pyrity_end, child_end) = UnixStream::pair()?;
    let pyrity_end = Arc::new(pyrity_end);
    let mut descriptors: Vec<RawFd> = given.iter().map(AsRawFd::as_raw_fd).collect();
    descriptors.push(child_end.as_raw_fd());

    let mut live = live();
    if STOPPED.load(Ordering::SeqCst) {
        drop(live);
        sleep_for_good();
    }
    // SAFETY: the child only makes system calls and leaves by `_exit`. Its signals stay blocked, so
    // none of pyrity's handlers runs in it. The sets are plain data, valid when zeroed.
    let pid = unsafe {
        let (mut all, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let forked = fork(namespaces);
        if let Ok(None) = forked {
            // Out of the terminal's reach, since it must outlive pyrity to clean up.
            libc::setsid();
            let kept = keep_only(&mut descriptors);
            libc::_exit(if kept { body(BorrowedFd::borrow_raw(N as RawFd)) } else { 127 });
        }
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        forked?.ok_or(io::ErrorKind::Other)?
    };
    live.push(pyrity_end.clone());
    drop(live);

    let lifeline = Lifeline(pyrity_end.clone());
    let exit = thread::Builder::new().name("sandbox-keeper".into()).spawn(move || {
        let status = retry_on_intr(|| waitpid(Some(pid), WaitOptions::empty()));
        self::live().retain(|other| !Arc::ptr_eq(other, &pyrity_end));
        status.ok()??.1.exit_status()
    })?;
    Ok(Keeper { pid, lifeline, exit })
}

/// `fork` with namespaces: `None` in the child.
///
/// # Safety
/// The child must keep to system calls.
pub unsafe fn fork(namespaces: i32) -> io::Result<Option<Pid>> {
    let flags = libc::c_long::from(namespaces | libc::SIGCHLD);
    // SAFETY: with no stack and no shared memory, `clone` is a `fork`.
    match unsafe { libc::syscall(libc::SYS_clone, flags, 0usize, 0usize, 0usize, 0usize) } {
        -1 => Err(io::Error::last_os_error()),
        pid => Ok(Pid::from_raw(pid as i32)),
    }
}

/// Renumbers `descriptors` from 0 and closes all others.
///
/// # Safety
/// Only for a fresh fork, in which nothing will use the descriptors that Rust thinks it owns.
unsafe fn keep_only(descriptors: &mut [RawFd]) -> bool {
    let count = descriptors.len() as RawFd;
    // SAFETY: these calls touch no memory.
    unsafe {
        for descriptor in descriptors.iter_mut() {
            *descriptor = libc::fcntl(*descriptor, libc::F_DUPFD, SPARE);
        }
        let moved = descriptors.iter().zip(0..).all(|(&from, to)| libc::dup2(from, to) == to);
        // Docker also runs on kernels older than `close_range`.
        if libc::syscall(libc::SYS_close_range, count, u32::MAX, 0) != 0 {
            (count..1 << 14).for_each(|descriptor| _ = libc::close(descriptor));
        }
        moved
    }
}

pub fn stop_all() {
    let lifelines = {
        let live = live();
        STOPPED.store(true, Ordering::SeqCst);
        live.clone()
    };
    for lifeline in &lifelines {
        let _ = lifeline.shutdown(Shutdown::Write);
    }
    let started = Instant::now();
    for lifeline in &lifelines {
        // A keeper never writes, so its end turns readable only when it exits.
        let _ = retry_on_intr(|| {
            let left = Timespec::try_from(STOP_PATIENCE.saturating_sub(started.elapsed()));
            poll(&mut [PollFd::new(&**lifeline, PollFlags::IN)], left.ok().as_ref())
        });
    }
}

pub fn sleep_if_stopped() {
    if STOPPED.load(Ordering::SeqCst) {
        sleep_for_good();
    }
}

fn sleep_for_good() -> ! {
    loop {
        thread::park();
    }
}

fn live() -> MutexGuard<'static, Vec<Arc<UnixStream>>> {
    LIVE.lock().unwrap_or_else(PoisonError::into_inner)
}
