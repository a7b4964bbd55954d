//! What the shim needs of the C library that it stands before.

use core::ffi::{CStr, c_char, c_int, c_void};
use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::Relaxed;

use crate::kernel::ERRORS;

type Handler = Option<extern "C" fn()>;

#[link(name = "c")]
#[link(name = "dl")]
unsafe extern "C" {
    pub static environ: *const *const c_char;
    pub safe fn __register_atfork(
        before: Handler,
        parent: Handler,
        child: Handler,
        library: usize,
    ) -> c_int;
    pub safe fn signal(number: c_int, handler: extern "C" fn(c_int)) -> usize;
    pub safe fn _exit(status: c_int) -> !;
    safe fn __errno_location() -> &'static mut c_int;
    fn dlsym(library: isize, name: *const c_char) -> *mut c_void;
    fn dlvsym(library: isize, name: *const c_char, version: *const c_char) -> *mut c_void;
}

/// A function of the library that the shim hides. All take up to four words, and give one.
pub struct Hidden {
    name: &'static CStr,
    address: AtomicUsize,
}

impl Hidden {
    pub const fn new(name: &'static CStr) -> Self {
        Self { name, address: AtomicUsize::new(0) }
    }

    pub fn is_found(&self) -> bool {
        self.address.load(Relaxed) != 0
    }

    pub fn find(&self) -> usize {
        const NEXT: isize = -1;
        if !self.is_found() {
            let name = self.name.as_ptr();
            // SAFETY: the names are C strings. Without a version, an old library gives the oldest
            // functions for condition variables, which have another layout.
            let address = unsafe {
                let is_versioned = self.name == c"pthread_cond_timedwait";
                let versioned = is_versioned.then(|| dlvsym(NEXT, name, c"GLIBC_2.3.2".as_ptr()));
                versioned.filter(|address| !address.is_null()).unwrap_or_else(|| dlsym(NEXT, name))
            };
            self.address.store(address as usize, Relaxed);
        }
        self.address.load(Relaxed)
    }

    /// # Safety
    ///
    /// The arguments must be those that the function takes.
    pub unsafe fn call(&self, [a, b, c, d]: [usize; 4]) -> isize {
        type Function = unsafe extern "C" fn(usize, usize, usize, usize) -> isize;
        // SAFETY: a program that calls the shim's function was linked to a library that has it.
        unsafe { core::mem::transmute::<usize, Function>(self.find())(a, b, c, d) }
    }
}

pub fn errno() -> &'static mut c_int {
    __errno_location()
}

/// A result of the kernel as the C library gives it.
pub fn with_errno(result: isize) -> isize {
    if !ERRORS.contains(&result) {
        return result;
    }
    *errno() = -result as c_int;
    -1
}
