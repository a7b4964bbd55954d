//! The stories of a session that must come to an end: at its logout, or with the browser.

use pyrity_corpora::service::{Request, Service};
use pyrity_corpora::{Call, Input, Outcome, Value};

use super::Maker;
use super::links::changes_a_cookie;

/// Whether a request is sent with other cookies than a browser would hold. A port may then answer
/// otherwise, so nothing further is built on it.
pub(super) fn has_other_cookies(call: &Call) -> bool {
    let headers = call.args.get("headers").and_then(Value::pairs).unwrap_or_default();
    headers
        .iter()
        .any(|(name, it)| name.as_bytes() == b"Cookie" && it.as_bytes().ends_with(b"cookie"))
}

/// The input without what follows such a request.
pub fn up_to_other_cookies(mut input: Input) -> Input {
    let end = input.calls.iter().position(has_other_cookies);
    input.calls.truncate(end.map_or(usize::MAX, |at| at + 1));
    input
}

fn handles(outcome: &Outcome) -> Option<Vec<&Value>> {
    outcome.effects.world.get("handles").map(Value::children)
}

/// If the last request removes a cookie, the number of the reply that set the cookies before it, from 1.
pub(super) fn login_before_a_logout(outcomes: &[Outcome]) -> Option<usize> {
    let (last, earlier) = outcomes.split_last()?;
    let readable = last.effects.world.get("cookies").and_then(Value::pairs).unwrap_or_default();
    let is_fewer =
        |now: Vec<_>| earlier.iter().rev().find_map(handles).is_some_and(|it| now.len() < it.len());
    let removes = handles(last).is_some_and(is_fewer) || readable.iter().any(|it| it.1.is_none());
    removes.then(|| earlier.iter().rposition(changes_a_cookie))?.map(|at| at + 1)
}

/// The last request as a browser makes it once all but the longest lived `HttpOnly` cookies have ended.
/// That shows what a side keeps in one that the other lacks.
pub(super) fn with_the_lasting_cookies(
    requests: &[Request],
    outcomes: &[Outcome],
) -> Option<Vec<Request>> {
    let (last, earlier) = requests.split_last()?;
    let held = outcomes[..earlier.len()].iter().rev().find_map(handles)?;
    let (_, minutes) = held.first()?.pairs()?.iter().find(|it| it.0.as_bytes() == b"minutes")?;
    let mut last = last.clone();
    last.set_header("Cookie", Some(Some(format!("${}.lasting_cookie", earlier.len()))));
    (!minutes.is_none()).then(|| [earlier, &[last]].concat())
}

impl Maker<'_> {
    /// Each route is asked with the cookies of the reply `login`, which the last request has removed. It is
    /// first asked twice without them, which shows what the port answers to a stranger.
    pub(super) fn with_the_old_cookie(
        &mut self,
        service: &Service,
        requests: &[Request],
        login: usize,
    ) -> Vec<Vec<Request>> {
        let routes = self.routes();
        let story = |route| {
            let plain = self.usual_request(service, requests, route, 0);
            let mut old = plain.clone();
            old.set_header("Cookie", Some(Some(format!("${login}.cookie"))));
            [requests, &[plain.clone(), plain, old]].concat()
        };
        routes.into_iter().map(story).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_follows_an_old_cookie() {
        let (plain, mut old) = (Request::new("GET", "/who"), Request::new("GET", "/who"));
        old.set_header("Cookie", Some(Some("$1.cookie".into())));
        let requests = [plain.clone(), old, plain];
        let kept = up_to_other_cookies(Service::default().input("desk", &requests));
        assert_eq!(kept.requests(), requests[..2]);
    }
}
