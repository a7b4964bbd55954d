//! System calls without the C library, whose `errno` belongs to another thread than the listener's.

use core::arch::asm;

#[cfg(target_arch = "x86_64")]
pub mod number {
    pub const AUDIT_ARCH: u32 = 0xc000_003e;

    pub const CLOSE: u32 = 3;
    pub const MMAP: u32 = 9;
    pub const SIGPROCMASK: u32 = 14;
    pub const IOCTL: u32 = 16;
    pub const PREAD: u32 = 17;
    pub const GETPID: u32 = 39;
    pub const FTRUNCATE: u32 = 77;
    pub const PRCTL: u32 = 157;
    pub const FUTEX: u32 = 202;
    pub const OPENAT: u32 = 257;
    pub const READLINKAT: u32 = 267;
    pub const SECCOMP: u32 = 317;
    pub const CONNECT: u32 = 42;
    pub const CLONE: u32 = 56;
    pub const EXECVE: u32 = 59;
    pub const EXIT: u32 = 60;
    pub const KILL: u32 = 62;
    pub const GETPPID: u32 = 110;
    pub const SETSID: u32 = 112;
    pub const GETPGID: u32 = 121;
    pub const GETTID: u32 = 186;
    pub const GETDENTS: u32 = 217;
    pub const CLOCK_GETTIME: u32 = 228;
    pub const CLOCK_NANOSLEEP: u32 = 230;
    pub const WAITID: u32 = 247;
    pub const FACCESSAT: u32 = 269;
    pub const PSELECT: u32 = 270;
    pub const PPOLL: u32 = 271;
    pub const EPOLL_PWAIT: u32 = 281;
    pub const DUP3: u32 = 292;
}

#[cfg(not(target_arch = "x86_64"))]
pub mod number {
    pub const AUDIT_ARCH: u32 = 0xc000_00b7;

    pub const CLOSE: u32 = 57;
    pub const MMAP: u32 = 222;
    pub const SIGPROCMASK: u32 = 135;
    pub const IOCTL: u32 = 29;
    pub const PREAD: u32 = 67;
    pub const GETPID: u32 = 172;
    pub const FTRUNCATE: u32 = 46;
    pub const PRCTL: u32 = 167;
    pub const FUTEX: u32 = 98;
    pub const OPENAT: u32 = 56;
    pub const READLINKAT: u32 = 78;
    pub const SECCOMP: u32 = 277;
    pub const CONNECT: u32 = 203;
    pub const CLONE: u32 = 220;
    pub const EXECVE: u32 = 221;
    pub const EXIT: u32 = 93;
    pub const KILL: u32 = 129;
    pub const GETPPID: u32 = 173;
    pub const SETSID: u32 = 157;
    pub const GETPGID: u32 = 155;
    pub const GETTID: u32 = 178;
    pub const GETDENTS: u32 = 61;
    pub const CLOCK_GETTIME: u32 = 113;
    pub const CLOCK_NANOSLEEP: u32 = 115;
    pub const WAITID: u32 = 95;
    pub const FACCESSAT: u32 = 48;
    pub const PSELECT: u32 = 72;
    pub const PPOLL: u32 = 73;
    pub const EPOLL_PWAIT: u32 = 22;
    pub const DUP3: u32 = 24;
}

/// In place of a folder's descriptor: the working folder.
pub const WORKING_FOLDER: i32 = -100;

/// The call's result, or `None` if it failed. Arguments that are not given are zero.
///
/// # Safety
///
/// Each argument that the call takes for a pointer must point to as much memory as it uses.
pub unsafe fn call(number: u32, given: &[usize]) -> Option<usize> {
    // SAFETY: the caller vouches for the arguments.
    let result = unsafe { raw(number, given) };
    (!ERRORS.contains(&result)).then_some(result as usize)
}

/// The results that are a negated error number.
pub const ERRORS: core::ops::Range<isize> = -4095..0;

/// [`call`], with the result as the kernel gives it.
///
/// # Safety
///
/// As for [`call`].
pub unsafe fn raw(number: u32, given: &[usize]) -> isize {
    let mut args = [0; 6];
    args.iter_mut().zip(given).for_each(|(slot, value)| *slot = *value);
    let [a, b, c, d, e, f] = args;
    let result: isize;
    // SAFETY: the caller vouches for the arguments, and these are the kernel's registers.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") number as isize => result, in("rdi") a, in("rsi") b,
            in("rdx") c, in("r10") d, in("r8") e, in("r9") f, lateout("rcx") _, lateout("r11") _);
        #[cfg(not(target_arch = "x86_64"))]
        asm!("svc 0", in("x8") number as usize, inlateout("x0") a => result, in("x1") b,
            in("x2") c, in("x3") d, in("x4") e, in("x5") f);
    }
    result
}

/// A descriptor, which is closed when it is dropped.
pub struct File(pub usize);

impl File {
    /// `path` ends with a zero.
    pub fn open(path: &[u8], flags: usize) -> Option<Self> {
        const CLOSE_ON_EXEC: usize = 0o2_000_000;
        let args = [WORKING_FOLDER as usize, path.as_ptr() as usize, flags | CLOSE_ON_EXEC, 0o666];
        // SAFETY: the kernel reads the path up to its zero.
        unsafe { call(number::OPENAT, &args) }.map(Self)
    }

    pub fn read_at(&self, buffer: &mut [u8], offset: usize) -> Option<usize> {
        // SAFETY: the kernel writes no more than the buffer's length.
        unsafe {
            call(number::PREAD, &[self.0, buffer.as_mut_ptr() as usize, buffer.len(), offset])
        }
    }
}

impl Drop for File {
    fn drop(&mut self) {
        // SAFETY: it takes no pointer.
        unsafe { call(number::CLOSE, &[self.0]) };
    }
}

/// Where a link points, as the number of bytes written. `link` ends with a zero.
pub fn read_link(link: &[u8], buffer: &mut [u8]) -> Option<usize> {
    let (link, start) = (link.as_ptr() as usize, buffer.as_mut_ptr() as usize);
    // SAFETY: the kernel reads the path up to its zero, and writes no more than the length.
    unsafe { call(number::READLINKAT, &[WORKING_FOLDER as usize, link, start, buffer.len()]) }
}
