//! One run of a program: starting it, holding it to its limits, and ending what it leaves running.

#![allow(unsafe_code, reason = "the standard library has none of these system calls")]

use std::fs::{self, File};
use std::io;
use std::net::TcpStream;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use pyrity_corpora::{Effects, Value};

use crate::record::{LEAVE_EDGES, START_HELPER};
use crate::runs::{MOST_OUTPUT, RunEnd};

pub const TICK: Duration = Duration::from_millis(20);

/// Makes whatever a run leaves behind a child of this process.
pub fn adopt_orphans() {
    // SAFETY: it takes numbers.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1_usize) };
}

pub fn start_helper() {
    // SAFETY: it takes numbers.
    unsafe { libc::kill(START_HELPER as i32, 0) };
}

/// How it ended, and its stdout and stderr.
pub fn run(mut command: Command, limit: Duration) -> io::Result<(RunEnd, Value, Value)> {
    let outputs = [in_memory()?, in_memory()?];
    command.stdout(outputs[0].try_clone()?).stderr(outputs[1].try_clone()?);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            return Ok((RunEnd::NoExecutable(error.to_string()), Value::None, Value::None));
        }
    };
    let end = watch(&mut child, &outputs, limit)?;
    child.kill().and(child.wait())?;
    let read = |file: &File| {
        let mut bytes = vec![0; size(file).min(MOST_OUTPUT) as usize];
        file.read_exact_at(&mut bytes, 0).map_or(Value::None, |()| Effects::printed(bytes))
    };
    Ok(match end {
        RunEnd::Timeout | RunEnd::TooMuchOutput => (end, Value::None, Value::None),
        _ => (end, read(&outputs[0]), read(&outputs[1])),
    })
}

/// The limit counts time on a core and time asleep, so a loaded machine does not shorten it.
fn watch(child: &mut Child, outputs: &[File; 2], limit: Duration) -> io::Result<RunEnd> {
    // SAFETY: it takes numbers, and the descriptor that it gives has no other owner.
    let ending = unsafe {
        let descriptor = libc::syscall(libc::SYS_pidfd_open, child.id(), 0) as i32;
        (descriptor >= 0).then(|| OwnedFd::from_raw_fd(descriptor))
    };
    let mut asleep = Duration::ZERO;
    loop {
        let fd = ending.as_ref().map_or(-1, AsRawFd::as_raw_fd);
        // SAFETY: it is given one descriptor to wait for.
        unsafe {
            libc::poll(
                &mut libc::pollfd { fd, events: libc::POLLIN, revents: 0 },
                1,
                TICK.as_millis() as i32,
            )
        };
        let status = child.try_wait()?;
        if size(&outputs[0]) > MOST_OUTPUT || size(&outputs[1]) > 64 * MOST_OUTPUT {
            return Ok(RunEnd::TooMuchOutput);
        }
        if let Some(status) = status {
            return Ok(status
                .signal()
                .map_or(RunEnd::Exited(status.code().unwrap_or(0) as u8), RunEnd::Signal));
        }
        let stat = fs::read_to_string(format!("/proc/{}/stat", child.id())).unwrap_or_default();
        if !stat.rsplit(") ").next().is_some_and(|rest| rest.starts_with(['R', 'D'])) {
            asleep += TICK;
        }
        if cpu_time(child).max(asleep) > limit {
            return Ok(RunEnd::Timeout);
        }
    }
}

pub fn cpu_time(child: &Child) -> Duration {
    let (mut clock, mut time) = (0, libc::timespec { tv_sec: 0, tv_nsec: 0 });
    // SAFETY: each writes to the one value that it is given.
    unsafe {
        if libc::clock_getcpuclockid(child.id() as i32, &mut clock) == 0 {
            libc::clock_gettime(clock, &mut time);
        }
    }
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// If a run has left a process running, ends all in the sandbox but this one and the first.
pub fn end_the_rest() -> bool {
    // SAFETY: they take numbers. Only in a sandbox is the parent process 1 and the record there.
    unsafe {
        let reap = |options| libc::waitpid(-1, std::ptr::null_mut(), options);
        let is_left =
            std::iter::repeat_with(|| reap(libc::WNOHANG)).find(|&found| found <= 0) == Some(0);
        while is_left && libc::getppid() == 1 && libc::kill(-1, libc::SIGKILL) == 0 && reap(0) > 0 {
        }
        is_left
    }
}

pub fn in_memory() -> io::Result<File> {
    // SAFETY: the name is a C string, and the descriptor has no other owner.
    unsafe {
        match libc::memfd_create(c"output".as_ptr(), libc::MFD_CLOEXEC) {
            -1 => Err(io::Error::last_os_error()),
            descriptor => Ok(File::from_raw_fd(descriptor)),
        }
    }
}

pub fn size(file: &File) -> u64 {
    file.metadata().map_or(0, |facts| facts.len())
}

/// Asks a process to end, as a service manager does.
pub fn terminate(child: &mut Child) {
    if let Ok(None) = child.try_wait() {
        // SAFETY: it takes numbers, and the child has not been waited for, so its id is still its own.
        unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    }
}

/// Ends a process and its group. One that counts its edges first leaves them in the record.
pub fn end_group(child: &mut Child, wants_edges: bool) -> io::Result<()> {
    let (id, started) = (child.id() as i32, Instant::now());
    // SAFETY: they take numbers, and the child has not been waited for, so its id is still its own.
    unsafe {
        if wants_edges && child.try_wait()?.is_none() {
            libc::kill(id, LEAVE_EDGES);
            while child.try_wait()?.is_none() && started.elapsed() < 10 * TICK {
                std::thread::sleep(Duration::from_micros(100));
            }
        }
        libc::kill(-id, libc::SIGKILL);
        child.kill().and(child.wait())?;
        while libc::waitpid(-id, std::ptr::null_mut(), 0) > 0 {}
    }
    Ok(())
}

/// Makes closing a connection reset it, so that the next server can have its port at once.
pub fn reset_on_close(stream: &TcpStream) {
    let linger = libc::linger { l_onoff: 1, l_linger: 0 };
    // SAFETY: the option is given with its size.
    unsafe {
        libc::setsockopt(
            stream.as_raw_fd(),
            libc::SOL_SOCKET,
            libc::SO_LINGER,
            (&raw const linger).cast(),
            size_of_val(&linger) as u32,
        )
    };
}

/// The real monotonic clock, in nanoseconds.
pub fn monotonic() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: it writes to the one value that it is given.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32).as_nanos() as u64
}
