use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::Duration;

unsafe extern "C" {
    safe fn signal(number: i32, handler: extern "C" fn(i32));
}

extern "C" fn save(_: i32) {
    std::thread::sleep(Duration::from_secs(9));
    std::fs::write("saved", "a").unwrap();
    std::process::exit(3);
}

fn main() {
    let mode = std::env::var("MODE").unwrap();
    if std::env::var_os("SAVES").is_some() {
        signal(15, save);
    }
    assert!(mode != "absent", "no config");
    // It takes no notice of $PORT.
    let listener = TcpListener::bind("0.0.0.0:3456").unwrap();
    let id = std::fs::read_to_string("/proc/sys/kernel/random/uuid").unwrap();
    let (id, mut note, mut buffer) = (id.trim(), String::new(), [0; 4096]);
    for mut stream in listener.incoming().flatten() {
        let Ok(length @ 1..) = stream.read(&mut buffer) else { continue };
        let request = String::from_utf8_lossy(&buffer[..length]);
        let (status, cookie, body) = match (mode.as_str(), request.split(' ').nth(1).unwrap()) {
            ("dies", _) => std::process::exit(9),
            ("hangs", _) => loop {
                std::thread::park();
            },
            ("streams", _) => {
                let _ = stream.write_all(b"HTTP/1.0 200 OK\r\n\r\n");
                while stream.write_all(&[b'y'; 999]).is_ok() {}
                continue;
            }
            ("garbles", _) => {
                let _ = stream.write_all(b"hello\r\n\r\n");
                continue;
            }
            ("right", "/remember") => (200, "Set-Cookie: id=other; HttpOnly; Max-Age=3600\r\n", "{}".into()),
            (_, "/login" | "/remember") => (200, "Set-Cookie: id=other; HttpOnly\r\n", "{}".into()),
            ("right", "/later") => {
                std::thread::spawn(|| {
                    std::thread::sleep(Duration::from_secs(3));
                    std::fs::write("later", "a")
                });
                (200, "", "{}".into())
            }
            (_, "/later" | "/endless") => (200, "", "{}".into()),
            (_, "/fails") => (422, "", "\"other words\"".into()),
            _ if !request.contains("id=other") => (401, "", "{}".into()),
            (_, "/notes") => {
                note = request.split_once("\r\n\r\n").unwrap().1.into();
                (201, "", format!(r#"{{"size":1,"id":"{id}"}}"#))
            }
            (_, path) if path.ends_with(id) => (200, "", note.clone()),
            _ => (404, "", "{}".into()),
        };
        let head = format!("HTTP/1.1 {status} X\r\n{cookie}Content-Type: application/json\r\nTransfer-Encoding: chunked");
        let _ = write!(stream, "{head}\r\n\r\n{:x}\r\n{body}\r\n0\r\n\r\n", body.len());
    }
}
