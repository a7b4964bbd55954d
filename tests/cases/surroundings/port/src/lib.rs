use std::collections::hash_map::RandomState;
use std::hash::BuildHasher;
use std::io::{self, BufRead, Read, Write};
use std::net::TcpStream;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

fn name(level: bool) -> &'static str {
    if level { "high" } else { "low" }
}

pub fn count_lines() -> usize {
    io::stdin().lock().bytes().filter(|byte| matches!(byte, Ok(b'\n'))).count()
}

pub fn count_lines_wrongly() -> usize {
    io::stdin().lock().split(b'\n').count()
}

pub fn warn(level: bool) {
    eprintln!("{}", name(level));
}

pub fn warn_wrongly(level: bool) {
    eprint!("{}", name(level));
}

pub fn mark(level: bool) {
    let _ = std::fs::File::options().append(true).create(true).open(name(level));
}

pub fn mark_wrongly(level: bool) {
    let _ = Command::new("mkdir").arg(name(level)).status();
}

pub fn switch_wrongly(on: bool) {
    if on {
        std::env::set_var("DESK_LAMP", "on");
    }
}

pub fn after_an_hour() -> u64 {
    std::thread::sleep(Duration::from_secs(3600));
    UNIX_EPOCH.elapsed().unwrap().as_secs()
}

fn token() -> String {
    format!("{:016x}{:016x}", RandomState::new().hash_one(0), RandomState::new().hash_one(1))
}

pub fn ticket() -> (String, String) {
    let token = token();
    (token.clone(), format!("show {token}"))
}

pub fn ticket_wrongly() -> (String, String) {
    (token(), format!("show {}", token()))
}

fn get(headers: &str) -> io::Result<String> {
    let mut stream = TcpStream::connect("rates.example:80")?;
    write!(stream, "GET /today HTTP/1.1\r\nHost: rates.example\r\n{headers}\r\n")?;
    let mut reply = Vec::new();
    stream.read_to_end(&mut reply)?;
    let reply = String::from_utf8_lossy(&reply);
    let found = reply.split_once("\r\n\r\n").filter(|(head, _)| head.starts_with("HTTP/1.1 2"));
    Ok(found.map_or("", |(_, body)| body).into())
}

pub fn rate() -> String {
    get("").unwrap_or_default()
}

pub fn rate_wrongly() -> String {
    get("X-Account: 7\r\n").unwrap_or_default()
}

pub fn size_wrongly() -> std::io::Result<usize> {
    std::io::Read::read(&mut std::io::stdin(), &mut vec![0; 65_536])
}

pub fn age() -> std::io::Result<u64> {
    Ok(std::fs::metadata("cache")?.modified()?.elapsed().unwrap_or_default().as_secs())
}

pub fn is_stale_wrongly() -> std::io::Result<bool> {
    Ok(age()? > 86_400_000)
}
