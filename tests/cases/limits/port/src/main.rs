use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use tiny_http::{Response, Server};

fn main() {
    let mut counted = HashMap::<String, Vec<SystemTime>>::new();
    for request in Server::http("127.0.0.1:8000").unwrap().incoming_requests() {
        let path = request.url().split('?').next().unwrap().to_owned();
        let (count, seconds) = match (request.method().as_str(), path.as_str()) {
            ("GET", "/bell") => (110, 60),
            ("GET", "/chime") => (110, 90),
            ("GET", "/gong") => (5, 60),
            ("GET", "/census" | "/siren" | "/door") => (usize::MAX, 0),
            _ => {
                let _ = request.respond(Response::empty(404));
                continue;
            }
        };
        let times = counted.entry(path.clone()).or_default();
        times.retain(|at| at.elapsed().unwrap() < Duration::from_secs(seconds));
        let status = if times.len() < count { 204 } else { 429 };
        if status != 429 || path == "/bell" {
            times.push(SystemTime::now());
        }
        let _ = request.respond(Response::empty(status));
    }
}
