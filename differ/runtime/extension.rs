//! The library that Python imports in place of a PyO3 crate's own: that crate, which pyrity links
//! in below, and the counters that guide a hunt. The worker calls these functions through `ctypes`.

#![allow(unsafe_code, reason = "the functions must have the names that C knows")]

#[path = "core/bytes.rs"]
mod bytes;
#[path = "core/coverage.rs"]
mod coverage;

use std::ffi::{CString, c_char};
use std::sync::{Mutex, PoisonError};

static REPORT: Mutex<Option<CString>> = Mutex::new(None);

#[unsafe(no_mangle)]
extern "C" fn pyrity_begin(wants_operands: i32, wants_path: i32) {
    use bytes::flag::{GUIDED, OPERANDS, PATH};
    let if_set = |is_set: i32, flag: u64| if is_set == 0 { 0 } else { flag };
    coverage::configure(GUIDED | if_set(wants_operands, OPERANDS) | if_set(wants_path, PATH));
    coverage::begin();
}

#[unsafe(no_mangle)]
extern "C" fn pyrity_end() {
    coverage::end();
}

/// The features and the operands since the last report, as JSON that lasts until the next.
#[unsafe(no_mangle)]
extern "C" fn pyrity_report() -> *const c_char {
    let mut written = bytes::Writer(Vec::new());
    coverage::report(&mut written);
    let mut found = bytes::Reader(&written.0);
    let features = found.many(bytes::Reader::number).unwrap_or_default();
    let operands = found.many(|found| Some([found.signed()?, found.signed()?])).unwrap_or_default();
    let json = CString::new(format!("[{features:?},{operands:?}]")).unwrap_or_default();
    REPORT.lock().unwrap_or_else(PoisonError::into_inner).insert(json).as_ptr()
}
