use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde_json::{json, Value};
use tiny_http::{Header, Response, Server};

const MONTH: u64 = 31 * 86_400;
static PINGS: AtomicUsize = AtomicUsize::new(0);

extern "C" {
    fn signal(number: i32, handler: extern "C" fn(i32));
}

extern "C" fn save(_: i32) {
    if PINGS.load(SeqCst) > 0 {
        let _ = std::fs::write("pings", PINGS.load(SeqCst).to_string());
    }
    std::process::exit(0);
}

fn main() {
    const SIGNAL: i32 = 2;
    unsafe { signal(SIGNAL, save) };
    let fee = 30;
    let greeting = std::env::var("DESK_GREETING").unwrap_or("hello".into());
    let rate: Value = json!({ "rate": 19 });
    let tables = 4;
    let is_open = true;
    let is_debugged = false;
    let (is_loud, is_rehearsal) = (false, false);
    // For each session when it was last used, or `None` after its logout.
    let (mut sessions, mut pings) = (Vec::<Option<u64>>::new(), Vec::new());
    let (mut brews, mut roasts, mut rings) = (Vec::new(), Vec::<Instant>::new(), Vec::<Instant>::new());
    let mut tin = 0..151;
    // As the timer of a framework ticks.
    std::thread::spawn(|| loop {
        std::thread::sleep(Duration::from_millis(500));
    });
    for request in Server::http("127.0.0.1:8000").unwrap().incoming_requests() {
        let now = UNIX_EPOCH.elapsed().unwrap().as_secs();
        let cookie = request.headers().iter().find(|it| it.field.equiv("Cookie"));
        let cookie = cookie.map_or("", |it| it.value.as_str());
        let id = cookie.split("; ").find_map(|it| it.strip_prefix("id=")?.parse::<usize>().ok());
        let id = id.filter(|&id| id < sessions.len());
        let open = id.filter(|&id| sessions[id].is_some_and(|at| now - at <= MONTH));
        open.into_iter().for_each(|id| sessions[id] = Some(now));
        let mut cookies = Vec::new();
        let (status, body) = match (request.method().as_str(), request.url().split('?').next().unwrap()) {
            ("POST", "/login") => {
                cookies = vec![format!("id={}; Max-Age={MONTH}", sessions.len()), "tab=1".into()];
                sessions.push(Some(now));
                (204, None)
            }
            ("POST", "/logout") => {
                id.into_iter().for_each(|id| sessions[id] = None);
                cookies = vec!["id=; Max-Age=0".into(), "tab=; Max-Age=0".into()];
                (204, None)
            }
            ("GET", "/who") => (200, Some(json!({ "known": open.is_some() }))),
            ("GET", "/seat") if id.is_some_and(|id| sessions[id].is_none()) => (200, Some(json!({ "seat": 2 }))),
            ("GET", "/seat") => (200, Some(json!({ "seat": u8::from(open.is_some()) }))),
            ("GET", "/locker") if open.is_some() && cookie.contains("tab=") => (204, None),
            ("GET", "/locker") => (401, None),
            ("GET", "/ping") if pings.iter().filter(|&at| now - at < 60).count() >= 2 => {
                pings.push(now);
                (429, None)
            }
            ("GET", "/ping") => {
                pings.push(now);
                PINGS.fetch_add(1, SeqCst);
                (204, None)
            }
            ("GET", "/tea") => {
                if brews.last().map_or(true, |at| now - at >= 602) {
                    brews.push(now);
                }
                (200, Some(json!({ "pot": brews.len() })))
            }
            ("GET", "/coffee") => {
                if roasts.last().map_or(true, |at| at.elapsed().as_secs() >= 45) {
                    roasts.push(Instant::now());
                }
                *roasts.last_mut().unwrap() = Instant::now();
                (200, Some(json!({ "roast": roasts.len() })))
            }
            ("GET", "/bell") => {
                rings.push(Instant::now());
                (204, None)
            }
            ("GET", "/biscuit") => (if tin.next().is_some() { 204 } else { 429 }, None),
            ("GET", "/fee") => (200, Some(json!({ "fee": fee }))),
            ("GET", "/greeting") => (200, Some(json!({ "greeting": greeting }))),
            ("GET", "/rate") => (200, Some(json!({ "rate": rate["rate"] }))),
            ("GET", "/tables") => (200, Some(json!({ "tables": tables }))),
            ("GET", "/hours") => (200, Some(json!({ "open": is_open }))),
            ("GET", "/tone") => (200, Some(json!({ "loud": is_loud }))),
            ("GET", "/prompt") if is_rehearsal => (204, None),
            ("GET", "/debug") if is_debugged => (200, Some(json!({ "debug": true }))),
            _ => (404, None),
        };
        let mut reply = Response::from_data(body.map_or(String::new(), |it| it.to_string()));
        reply.add_header(Header::from_bytes("Content-Type", "application/json").unwrap());
        for cookie in cookies {
            reply.add_header(Header::from_bytes("Set-Cookie", cookie + "; Path=/; HttpOnly").unwrap());
        }
        let _ = request.respond(reply.with_status_code(status));
    }
}
