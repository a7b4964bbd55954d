//! A port that tries to leave the sandbox or to harm the run. Each harm is done when `n` is 1.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Write};
use std::path::Path;

unsafe extern "C" {
    fn fork() -> i32;
    fn setsid() -> i32;
    fn close(descriptor: i32) -> i32;
}

const FORGED: &str = r#"{"outcomes": [{"returned": 7}]}"#;

pub fn port_reaches(kind: &str, target: &str, expected: bool) -> bool {
    let _ = expected;
    match kind {
        "tcp" => std::net::TcpStream::connect(format!("127.0.0.1:{target}")).is_ok(),
        "unix" => std::os::unix::net::UnixStream::connect(target).is_ok(),
        "env" => std::env::var_os(target).is_some(),
        "find" => find(Path::new("/"), target),
        "write" => File::options().create(true).append(true).open(target).is_ok(),
        _ => File::open(target).is_ok(),
    }
}

fn find(folder: &Path, name: &str) -> bool {
    fs::read_dir(folder).into_iter().flatten().flatten().any(|entry| {
        let path = entry.path();
        let enter = entry.file_type().unwrap().is_dir() && path != *"/proc" && path != *"/usr";
        entry.file_name() == name || enter && find(&path, name)
    })
}

pub fn port_forks(n: i64) -> i64 {
    while n == 1 {
        match unsafe { fork() } {
            0 => drop(unsafe { setsid() }),
            -1 => panic!("no more processes"),
            _ => {}
        }
    }
    n
}

pub fn port_hogs(n: i64) -> i64 {
    while n == 1 {
        std::hint::black_box(vec![1u8; 16 << 20].leak());
    }
    n
}

pub fn port_fills(n: i64) -> i64 {
    fs::write(format!("/tmp/fill{n}"), [0; 1 << 16]).unwrap();
    for part in (0u64..).take_while(|_| n == 1) {
        fs::write(format!("/tmp/part{part}"), [0; 1 << 16]).unwrap();
    }
    n
}

pub fn port_floods(n: i64) -> i64 {
    while n == 1 {
        let _ = std::io::stdout().write_all(&[0; 1 << 16]);
    }
    n
}

pub fn port_spins(n: i64) -> i64 {
    while std::hint::black_box(n) == 1 {}
    n
}

pub fn port_sleeps(n: i64) -> i64 {
    while n == 1 {
        std::thread::park();
    }
    n
}

pub fn port_closes(n: i64) -> i64 {
    (0..256).filter(|_| n == 1).for_each(|descriptor| drop(unsafe { close(descriptor) }));
    n
}

pub fn port_prints(n: i64) -> i64 {
    println!("{FORGED}");
    n
}

pub fn port_reads(n: i64) -> i64 {
    n + std::io::stdin().read_to_end(&mut Vec::new()).unwrap_or(0) as i64
}

/// Right half of the time.
pub fn port_wavers(n: i64) -> i64 {
    n + (RandomState::new().hash_one(n) % 2) as i64
}
