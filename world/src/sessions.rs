//! Turns the requests that a test or a browser has made into ones that can be made again: what they
//! took from earlier replies becomes a reference.

use std::collections::BTreeMap;

use pyrity_corpora::Value;
use pyrity_corpora::service::{Body, Reference, Request, escaped, text_of};

use crate::conversation::{FORM, Message};
use crate::traffic::{self, is_secret};

/// A longer session is cut into several.
const MOST_REQUESTS: usize = 40;
/// A shorter text may be equal to one of a reply by chance.
const SHORTEST_TOKEN: usize = 8;
/// Clients and proxies set those that start so.
const OF_THE_CLIENT: [&str; 16] = [
    ":",
    "accept",
    "cache-control",
    "connection",
    "content-length",
    "cookie",
    "dnt",
    "host",
    "origin",
    "pragma",
    "priority",
    "referer",
    "sec-",
    "transfer-encoding",
    "user-agent",
    "x-forwarded-",
];

/// Each exchange is a request with its reply. A test may leave one of the `configured` headers out.
pub fn of_a_test(
    exchanges: &[(Message, Message)],
    configured: &BTreeMap<String, String>,
) -> Vec<Vec<Request>> {
    let requests = |chunk: &[(Message, Message)]| {
        let mut requests = linked(chunk);
        for (request, (sent, reply)) in requests.iter_mut().zip(chunk) {
            for (name, value) in configured {
                match sent.header(name) {
                    Some(given) if given == value => request.set_header(name, None),
                    None if matches!(reply.status, 401 | 403) => {
                        request.set_header(name, Some(None))
                    }
                    _ => {}
                }
            }
        }
        requests
    };
    exchanges
        .chunks(MOST_REQUESTS)
        .map(requests)
        .filter(|all| all.iter().all(|it| it.fault().is_none()))
        .collect()
}

/// The requests of a HAR file to its commonest host, without their credentials. The error names the line.
pub fn of_har(text: &str) -> Result<Vec<Vec<Request>>, String> {
    let mut exchanges = traffic::exchanges_of_har(text)?;
    let mut hosts = BTreeMap::<String, usize>::new();
    exchanges.iter().for_each(|(sent, _)| {
        *hosts.entry(sent.header("host").unwrap_or_default().into()).or_default() += 1
    });
    let host = hosts.into_iter().max_by_key(|(_, count)| *count).map(|(host, _)| host);
    exchanges.retain(|(sent, _)| {
        sent.header("host") == host.as_deref() && plain(sent).fault().is_none()
    });
    let mut sessions: Vec<_> = exchanges.chunks(MOST_REQUESTS).map(linked).collect();
    for request in sessions.iter_mut().flatten() {
        let is_linked = |text: &str| {
            text.split(' ')
                .next_back()
                .is_some_and(|last| Reference::whole(&Value::str(last)).is_some())
        };
        let hide = |(name, text): &mut (String, String)| {
            if is_secret(name) && !is_linked(text) {
                *text = traffic::PLACEHOLDER.into();
            }
        };
        request.headers.retain(|(name, value)| {
            !(is_secret(name) || name.ends_with("token")) || value.as_deref().is_some_and(is_linked)
        });
        request.query.iter_mut().for_each(hide);
        match &mut request.body {
            Body::Json(json) => traffic::hide(json),
            Body::Form(pairs) => pairs.iter_mut().for_each(hide),
            // Nothing tells where a credential may lie in it.
            body => *body = Body::None,
        }
    }
    Ok(sessions)
}

fn plain(sent: &Message) -> Request {
    let mut request = Request::to(&sent.method, &sent.target);
    request.body = match sent.json() {
        Some(json) => Body::Json(json),
        None if sent.body.is_empty() => Body::None,
        None if sent.media_type() == FORM => Body::Form(Request::pairs(&sent.body)),
        None => Body::Raw(Value::content(sent.body.clone())),
    };
    for (name, value) in sent.headers.iter().map(|(name, value)| (name.to_lowercase(), value)) {
        let is_implied = name == "content-type" && !matches!(request.body, Body::Raw(_));
        if !is_implied && !OF_THE_CLIENT.iter().any(|start| name.starts_with(start)) {
            request.headers.push((name, Some(value.trim().into())));
        }
    }
    request.texts_mut().into_iter().for_each(|text| *text = Reference::escape(text));
    request
}

fn linked(exchanges: &[(Message, Message)]) -> Vec<Request> {
    // The texts that the server has given out, the first of each.
    let mut given = BTreeMap::<String, String>::new();
    let mut requests = Vec::<Request>::new();
    for (sent, reply) in exchanges {
        let mut request = plain(sent);
        let mut texts = request.texts_mut().into_iter();
        if let Some(path) = texts.next() {
            let part = |part| {
                given
                    .iter()
                    .find(|(token, _)| escaped(token) == part)
                    .map_or(part, |(_, it)| it.as_str())
            };
            *path = Vec::from_iter(path.split('/').map(part)).join("/");
        }
        for text in texts {
            let (start, last) = text.split_at(text.rfind(' ').map_or(0, |at| at + 1));
            *text = format!("{start}{}", given.get(last).map_or(last, String::as_str));
        }
        requests.push(request);
        let is_own = |token: &str| {
            requests.iter().any(|it| it.clone().texts_mut().iter().any(|text| text.contains(token)))
        };
        each_text(&reply.referable(), "", &mut |field, token| {
            if token.len() >= SHORTEST_TOKEN
                && token.contains(|it: char| it.is_ascii_digit())
                && !is_own(token)
            {
                let field = if field == ".id" { "" } else { field }.into();
                let reference = Reference { reply: requests.len(), field }.to_string();
                if Reference::whole(&Value::str(&reference)).is_some() {
                    given.entry(token.into()).or_insert(reference);
                }
            }
        });
    }
    requests
}

fn each_text(value: &Value, field: &str, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::Str(text) => visit(field, text),
        Value::List(items) => items
            .iter()
            .enumerate()
            .for_each(|(at, it)| each_text(it, &format!("{field}.{at}"), visit)),
        Value::Dict(pairs) => pairs
            .iter()
            .for_each(|(key, it)| each_text(it, &format!("{field}.{}", text_of(key)), visit)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn recorded_traffic_keeps_its_links_and_loses_its_credentials() {
        let entry = |method, url, bearer: &str, body: &str, reply: &str| {
            let headers =
                [("Authorization", format!("Bearer {bearer}")), ("Cookie", "s=hunter2".into())];
            let headers = headers.map(|(name, value)| json!({ "name": name, "value": value }));
            let content = |text| json!({ "mimeType": "application/json", "text": text });
            let request = json!({ "method": method, "url": url, "headers": headers, "postData": content(body) });
            json!({ "request": request, "response": { "status": 200, "content": content(reply) } })
        };
        let entries = [
            entry(
                "POST",
                "https://shop.example/login",
                "hunter2",
                r#"{"password": "hunter2"}"#,
                r#"{"token": "t0ken-of-1", "id": "user-0001"}"#,
            ),
            entry("GET", "https://fonts.example/a.css", "", "", ""),
            entry(
                "GET",
                "https://shop.example/users/user-0001?api_key=hunter2",
                "t0ken-of-1",
                "",
                "",
            ),
        ];
        let sessions =
            super::of_har(&json!({ "log": { "entries": entries } }).to_string()).unwrap();
        let shown = Vec::from_iter(sessions.iter().flatten().map(ToString::to_string));
        let linked = "GET /users/$1?api_key=redacted [authorization: Bearer $1.token]";
        assert_eq!(shown, [r#"POST /login {"password": "redacted"}"#, linked]);
    }
}
