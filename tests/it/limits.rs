//! What is taken for a limit on requests in a service's sources.

use pyrity_corpora::service::{Limit, LimitKind};

use crate::fixture::Fixture;

/// A comment says what each limit is taken for.
const SOURCE: &str = r#"
import enum, os

TOO_MANY = 429
PLANS = {"price": "1,200/day", "help": "Limits: see below, 100/day"}
DEFAULT_LIMITS = ["200 per day; 50/Hour"]  # 200/86400 50/3600
RATE = os.getenv("API_RATE", "10000/hour")  # 5/60

class Code(enum.Enum):
    BUSY = ("busy", 429)
    LOST = ("lost", 404)

class Slow(Exception):
    status = 429

class Daily(Slow): ...
class Quota(Exception): ...

class AppError(Exception):
    CODES = {"lost": 404, "busy": 429}

class Throttle:  # unknown
    def allow_request(self): ...

STATUSES = {Quota: 429}

def never_called(limiter, reply, abort, errors, count):
    limiter.limit(f"{count}/minute")  # unknown
    limiter.limit("3 per 2 months")  # 3/5184000
    abort(TOO_MANY)  # refusal
    abort(Code.BUSY)  # refusal
    abort(Code.LOST)
    abort(Daily())  # refusal
    abort(Quota())  # refusal
    abort(AppError("lost"))
    abort(retry=[429, *range(500, 600)], price=429.0, text=errors[429])
    if reply.status == 429:
        abort(429)
    return errors.BUSY, 429  # refusal

def within_quota(user, most=5):
    within_quota(user, 5000)  # unknown
    within_quota(user)
    user.query.limit(5000)
    raise Slow()  # refusal

def app(environ, start_response):
    start_response("204 No Content", [])
    return []
"#;

#[test]
fn rates_and_refusals_are_told_from_what_only_looks_like_them() {
    let config = "[source]\nroot = 'legacy'\n[service.gate]\npython = 'gate:app'\n\
        generate = false\nrequests = ['GET /']\nworld.env = { API_RATE = '5/minute' }\n";
    let project = Fixture::new(&[("pyrity.toml", config), ("legacy/gate.py", SOURCE)]);
    project.run(&["capture"]).exits(0);
    let index: serde_json::Value = project.read("parity/corpus.json").parse().unwrap();
    let limits = index["api"]["programs"]["gate"]["service"]["limits"].clone();
    let limits: Vec<Limit> = serde_json::from_value(limits).unwrap();
    for (text, line) in SOURCE.lines().zip(1..) {
        let found = limits.iter().filter(|it| it.line == line).map(|it| match it.kind {
            LimitKind::Refusal => "refusal".into(),
            LimitKind::Unknown => "unknown".into(),
            LimitKind::Rate(rate) => format!("{}/{}", rate.count, rate.seconds),
        });
        let expected = text.split_once("  # ").map_or("", |it| it.1);
        assert_eq!(Vec::from_iter(found).join(" "), expected, "{text}");
    }
}
