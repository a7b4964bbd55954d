//! Starts the helper, the process that lays out a world and serves it, when it is first needed.

use core::sync::atomic::Ordering::SeqCst;

use crate::kernel::{File, call, number};
use crate::path::Path;
use crate::record::START_HELPER;
use crate::{Record, record, waits};

/// How many tenths of a millisecond it may take to answer.
const PATIENCE: u32 = 300_000;

pub fn is_running(record: Record) -> bool {
    let helper = record.word(record::HELPER).load(SeqCst) as usize;
    // SAFETY: it takes a number.
    helper != 0 && unsafe { call(number::GETPGID, &[helper]) }.is_some()
}

/// For any process of the world: has the listener start the helper, and waits until it answers.
pub fn require(record: Record) {
    if !is_running(record) {
        // SAFETY: it takes numbers.
        unsafe { call(number::KILL, &[START_HELPER as usize]) };
    }
    for _ in 0..PATIENCE {
        if record.word(record::READY).load(SeqCst) == 1 || !is_running(record) {
            return;
        }
        record.stir();
        waits::nap(100_000);
    }
}

/// For the listener, whose children are not watched.
pub fn start(record: Record) {
    const SIGCHLD: usize = 17;
    const SET_MASK: usize = 2;
    if is_running(record) {
        return;
    }
    record.word(record::READY).store(0, SeqCst);
    let (mut program, mut variable) = (
        Path::new(record::HELPER_PROGRAM.as_bytes()),
        Path::new(record::HELPER_VARIABLE.as_bytes()),
    );
    let words = [program.push(b"\0").as_bytes().as_ptr() as usize, 0];
    let variables = [variable.push(b"=1\0").as_bytes().as_ptr() as usize, 0];
    // SAFETY: without a stack, `clone` is a fork. The child makes system calls alone, on lists that
    // end with a null, and gives up the supervisor's stdin and stdout before it runs anything.
    unsafe {
        match call(number::CLONE, &[SIGCHLD]) {
            Some(0) => {
                if let Some(nothing) = File::open(b"/dev/null\0", 2) {
                    call(number::SETSID, &[]);
                    call(number::DUP3, &[nothing.0, 0]);
                    call(number::DUP3, &[nothing.0, 1]);
                    call(number::SIGPROCMASK, &[SET_MASK, &0_u64 as *const u64 as usize, 0, 8]);
                    call(
                        number::EXECVE,
                        &[words[0], words.as_ptr() as usize, variables.as_ptr() as usize],
                    );
                }
                call(number::EXIT, &[127]);
            }
            helper => record.word(record::HELPER).store(helper.unwrap_or(0) as u32, SeqCst),
        }
    }
}
