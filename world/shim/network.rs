//! Leads every host name, and every connection that would leave the sandbox, to the stand-in.
#![allow(
    clippy::missing_safety_doc,
    reason = "each has the contract of the function that it hides"
)]

use core::ffi::{CStr, c_char, c_int};
use core::sync::atomic::Ordering::SeqCst;

use crate::calls::TO_THE_WORLD;
use crate::kernel::{number, raw};
use crate::libc::{Hidden, with_errno};
use crate::record::{self, event};
use crate::{Record, helper};

const UNIX: u16 = 1;
const IPV4: u16 = 2;
const IPV6: u16 = 10;
/// `127.0.0.1` as IPv6 writes it.
const LOOPBACK: [u8; 16] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 255, 127, 0, 0, 1];

/// `struct addrinfo`, as far as it gives hints.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Hints {
    flags: c_int,
    family: c_int,
    rest: [u64; 5],
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn getaddrinfo(
    name: *const c_char,
    service: usize,
    hints: *const Hints,
    found: usize,
) -> c_int {
    static HIDDEN: Hidden = Hidden::new(c"getaddrinfo");
    const NUMERIC: c_int = 4;
    const IF_CONFIGURED: c_int = 32;
    // SAFETY: the arguments are the caller's, or a C string and hints that outlive the call.
    unsafe {
        let Some(record) = Record::in_world().filter(|_| !name.is_null()) else {
            return HIDDEN.call([name as usize, service, hints as usize, found]) as c_int;
        };
        let mut hints = hints.as_ref().copied().unwrap_or_default();
        let must_be_numeric = hints.flags & NUMERIC != 0;
        hints.flags = hints.flags & !IF_CONFIGURED | NUMERIC;
        let resolve = |name: *const c_char| {
            HIDDEN.call([name as usize, service, &raw const hints as usize, found]) as c_int
        };
        // To sort its results, the library opens sockets of its own.
        let events = record.word(record::EVENTS);
        let before = events.load(SeqCst);
        let mut error = resolve(name);
        if error != 0 && !must_be_numeric && name.read() != 0 {
            // An address that is set aside for documentation.
            error = resolve(
                match (CStr::from_ptr(name) == c"localhost", hints.family == IPV6.into()) {
                    (true, false) => c"127.0.0.1",
                    (true, true) => c"::1",
                    (false, false) => c"198.51.100.1",
                    (false, true) => c"::ffff:198.51.100.1",
                }
                .as_ptr(),
            );
        }
        events.fetch_and(before | !event::SOCKET, SeqCst);
        error
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn connect(socket: c_int, address: *const u8, length: u32) -> c_int {
    let mut copy = [0; 128];
    let attempt = |address: *const u8, mark: u32| {
        // SAFETY: the address is the caller's or its copy.
        with_errno(unsafe {
            raw(
                number::CONNECT,
                &[socket as usize, address as usize, length as usize, mark as usize],
            )
        }) as c_int
    };
    let Some(record) =
        Record::in_world().filter(|_| !address.is_null() && length as usize <= copy.len())
    else {
        return attempt(address, 0);
    };
    // SAFETY: the caller's address has this length.
    unsafe { address.copy_to(copy.as_mut_ptr(), length as usize) };
    if lead_to_the_world(record, &mut copy) {
        attempt(copy.as_ptr(), TO_THE_WORLD)
    } else {
        attempt(address, 0)
    }
}

/// Whether a part of the world answers at the address, which may be changed for that.
fn lead_to_the_world(record: Record, address: &mut [u8; 128]) -> bool {
    let (family, port) = (
        u16::from_ne_bytes([address[0], address[1]]),
        u16::from_be_bytes([address[2], address[3]]),
    );
    let host = match family {
        IPV4 => 4..8,
        IPV6 => 8..24,
        UNIX if address[2..].split(|&byte| byte == 0).next()
            == Some(record::HELPER_SOCKET.as_bytes()) =>
        {
            helper::require(record);
            return true;
        }
        _ => return false,
    };
    let loopback = &LOOPBACK[16 - host.len()..];
    let given = &address[host.clone()];
    let is_local = given.starts_with(&loopback[..host.len() - 3])
        || given[..host.len() - 1].iter().all(|&byte| byte == 0);
    let postgres = record.word(record::POSTGRES);
    if is_local && port == record::POSTGRES_PORT && postgres.load(SeqCst) != 0 {
        postgres.store(2, SeqCst);
    } else if !is_local
        || (port != 0
            && record::SERVED_PORTS
                .into_iter()
                .any(|index| record.word(index).load(SeqCst) == port.into()))
    {
        helper::require(record);
        record.word(record::CONNECTIONS).fetch_add(1, SeqCst);
        address[2..4].copy_from_slice(&record::STAND_IN_PORT.to_be_bytes());
    } else {
        return false;
    }
    address[host].copy_from_slice(loopback);
    record.raise(event::SERVED);
    true
}
