//! What runs between the fork and the job's program. It may only make system calls.
//!
//! The keeper is process 1 of an outer PID namespace, and the job of an inner one. The job cannot see
//! the keeper, whose memory is a copy of pyrity's, and the kernel ends it if the keeper dies.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsFd, BorrowedFd, RawFd};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, FdFlags, retry_on_intr};
use rustix::process::{self, Pid, PidfdFlags, Signal, WaitOptions};

use super::step::Step;
use crate::linux::keeper::{self, Keeper};

/// The descriptor on which a failed start is reported. Executing the program closes it.
const REPORT: RawFd = 3;
const FAILED: i32 = 127;

const JOB_NAMESPACES: i32 = libc::CLONE_NEWPID
    | libc::CLONE_NEWNS
    | libc::CLONE_NEWNET
    | libc::CLONE_NEWIPC
    | libc::CLONE_NEWUTS
    | libc::CLONE_NEWCGROUP;

/// Starts a keeper with the job's stdin, stdout and stderr and the report pipe. It waits for
/// [`Lifeline::signal`](keeper::Lifeline::signal), and exits with the job's code.
pub fn start(pipes: [BorrowedFd<'_>; 4], steps: &[Step]) -> io::Result<Keeper> {
    let namespaces = libc::CLONE_NEWUSER | libc::CLONE_NEWPID;
    // SAFETY: `keep` and the steps only make system calls.
    unsafe { keeper::start(namespaces, pipes, |lifeline| keep(lifeline, steps)) }
}

/// The index of the step that failed, past the last if none was reached, and the cause.
pub fn read_report(bytes: &[u8]) -> Option<(usize, io::Error)> {
    let report = u64::from_ne_bytes(bytes.try_into().ok()?);
    Some(((report >> 32) as usize, io::Error::from_raw_os_error(report as i32)))
}

fn report(step: usize, errno: i32) -> i32 {
    let report = (step as u64) << 32 | u64::from(errno as u32);
    let _ = rustix::io::write(report_pipe(), &report.to_ne_bytes());
    FAILED
}

fn report_pipe() -> BorrowedFd<'static> {
    // SAFETY: it is open from the keeper's start until after its last use.
    unsafe { BorrowedFd::borrow_raw(REPORT) }
}

fn keep(lifeline: BorrowedFd<'_>, steps: &[Step]) -> i32 {
    if rustix::io::read(lifeline, &mut [0]) != Ok(1) {
        return FAILED;
    }
    for private in [report_pipe(), lifeline] {
        if let Err(errno) = rustix::io::fcntl_setfd(private, FdFlags::CLOEXEC) {
            return report(steps.len(), errno.raw_os_error());
        }
    }
    // SAFETY: the steps only make system calls.
    match unsafe { keeper::fork(JOB_NAMESPACES) } {
        Err(error) => report(steps.len(), error.raw_os_error().unwrap_or(0)),
        Ok(None) => take(steps),
        Ok(Some(job)) => {
            // SAFETY: these are the job's now, and the keeper does not use them again.
            (0..=REPORT).for_each(|descriptor| unsafe { rustix::io::close(descriptor) });
            watch(job, lifeline).unwrap_or(FAILED)
        }
    }
}

fn take(steps: &[Step]) -> i32 {
    for (index, step) in steps.iter().enumerate() {
        if let Err(errno) = step.take() {
            return report(index, errno.raw_os_error());
        }
    }
    FAILED
}

fn watch(job: Pid, lifeline: BorrowedFd<'_>) -> Result<i32, Errno> {
    let ended = process::pidfd_open(job, PidfdFlags::empty())?;
    let mut either =
        [lifeline, ended.as_fd()].map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    retry_on_intr(|| poll(&mut either, None))?;
    process::kill_process(job, Signal::KILL)?;
    // This returns only when every process of the job's namespace is gone.
    let (_, status) = process::waitpid(Some(job), WaitOptions::empty())?.ok_or(Errno::CHILD)?;
    Ok(status.exit_status().unwrap_or(128 + status.terminating_signal().unwrap_or(0)))
}
