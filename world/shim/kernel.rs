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
}

/// In place of a folder's descriptor: the working folder.
pub const WORKING_FOLDER: i32 = -100;

/// The call's result, or `None` if it failed. Arguments that are not given are zero.
///
/// # Safety
///
/// Each argument that the call takes for a pointer must point to as much memory as it uses.
pub unsafe fn call(number: u32, given: &[usize]) -> Option<usize> {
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
    (!(-4095..0).contains(&result)).then_some(result as usize)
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
