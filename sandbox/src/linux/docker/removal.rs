//! A keeper that removes a container: without making pyrity wait, and even if pyrity was killed.
//!
//! It may only make system calls, so it sends requests that were written beforehand.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::{SocketAddr, UnixStream};
use std::time::Duration;

use camino::Utf8Path;

use crate::linux::keeper::{self, Lifeline};

const PATIENCE: Duration = Duration::from_secs(60);
const CREATION: Duration = Duration::from_millis(500);
const CREATION_TRIES: usize = 10;

/// Call it before creating the container, and signal the lifeline once the daemon has answered.
pub fn on_release(socket: &Utf8Path, container: &str) -> io::Result<Lifeline> {
    let address = SocketAddr::from_pathname(socket)?;
    let request = |method, rest| format!("{method} /containers/{container}{rest} HTTP/1.0\r\n\r\n");
    let remove = request("DELETE", "?force=1&v=1");
    let wait = request("POST", "/wait?condition=removed");
    let null = File::open("/dev/null")?;
    // SAFETY: the body makes system calls and nothing else; none of them allocates in std.
    let keeper = unsafe {
        keeper::start(0, [null.as_fd(); 3], |lifeline| {
            let created = rustix::io::read(lifeline, &mut [0]) == Ok(1);
            let _ = rustix::io::read(lifeline, &mut [0]);
            for _ in 0..CREATION_TRIES {
                match send(&address, &remove) {
                    // pyrity died while the daemon was creating the container.
                    Ok([b'4', b'0', b'4']) if !created => std::thread::sleep(CREATION),
                    // The daemon is removing it already.
                    Ok([b'4', b'0', b'9']) => return send(&address, &wait).is_err().into(),
                    other => return other.is_err().into(),
                }
            }
            0
        })
    };
    Ok(keeper?.lifeline)
}

/// The status code of the answer, once all of it has come.
fn send(address: &SocketAddr, request: &str) -> io::Result<[u8; 3]> {
    let mut stream = UnixStream::connect_addr(address)?;
    stream.set_read_timeout(Some(PATIENCE))?;
    stream.write_all(request.as_bytes())?;
    let mut start = *b"HTTP/1.0 000";
    stream.read_exact(&mut start)?;
    while stream.read(&mut [0; 512])? > 0 {}
    let [.., hundreds, tens, ones] = start;
    Ok([hundreds, tens, ones])
}
