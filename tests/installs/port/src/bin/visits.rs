use std::fs::File;
use std::io::{Read, Write};

fn main() -> std::io::Result<()> {
    for mut stream in std::net::TcpListener::bind("127.0.0.1:8000")?.incoming().flatten() {
        if let Ok(1..) = stream.read(&mut [0; 4096]) {
            File::options().create(true).append(true).open("visits")?.write_all(b".")?;
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n")?;
        }
    }
    Ok(())
}
