//! An outgoing request: how it is read, and what of it is compared.

use std::collections::BTreeMap;
use std::io::BufRead;

use percent_encoding::percent_decode_str;
use pyrity_corpora::Value;

use crate::conversation::Message;
use crate::wire;

const LARGEST_BODY: u64 = 8 << 20;
/// Each client sets these in its own way.
const OF_THE_CLIENT: [&str; 7] = [
    "accept-encoding",
    "connection",
    "content-length",
    "expect",
    "host",
    "keep-alive",
    "transfer-encoding",
];
/// How the `User-Agent` of a client starts if nobody has set it.
const AGENTS: [&str; 8] = [
    "python-requests/",
    "python-httpx/",
    "python-urllib",
    "python/",
    "ureq/",
    "reqwest/",
    "curl/",
    "attohttpc/",
];

pub struct Request {
    pub method: String,
    /// Without its query.
    pub url: String,
    pub query: String,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    /// Nothing unless it is a whole request of HTTP/1.
    pub fn read(stream: &mut impl BufRead, scheme: &str) -> Option<Self> {
        let Message { method, target, headers: lines, body, .. } =
            wire::request(stream, LARGEST_BODY).ok()?;
        let mut headers = BTreeMap::<String, String>::new();
        for (name, value) in lines {
            headers
                .entry(name)
                .and_modify(|known| *known += &format!(", {value}"))
                .or_insert(value);
        }
        let (path, query) = target.split_once('?').unwrap_or((&target, ""));
        let host = headers.get("host")?.to_lowercase();
        let host =
            host.strip_suffix(if scheme == "https" { ":443" } else { ":80" }).unwrap_or(&host);
        Some(Self {
            method,
            url: format!("{scheme}://{host}{}", unescaped(path)),
            query: query.into(),
            headers,
            body,
        })
    }

    /// As the `to` of a reply has it.
    pub fn address(&self) -> String {
        format!("{} {}", self.method, self.url)
    }

    pub fn value(mut self) -> Value {
        let full_type = self.headers.get("content-type").cloned().unwrap_or_default();
        let media_type = full_type.split(';').next().unwrap_or_default().trim().to_lowercase();
        self.headers.entry("content-type".into()).and_modify(|value| value.clone_from(&media_type));
        self.headers.retain(|name, value| match name.as_str() {
            "accept" => value != "*/*",
            "user-agent" => !AGENTS.iter().any(|start| value.to_lowercase().starts_with(start)),
            name => !OF_THE_CLIENT.contains(&name),
        });
        let json = serde_json::from_slice(&self.body)
            .ok()
            .filter(|_| media_type.ends_with("json") || media_type.is_empty());
        let body = match (json, full_type.split_once("boundary=")) {
            (Some(json), _) => json,
            _ if media_type == "application/x-www-form-urlencoded" => pairs(&self.body),
            (_, Some((_, boundary))) => parts(&self.body, boundary.trim_matches('"')),
            _ => Value::content(self.body.clone()),
        };
        let more = [
            (!self.query.is_empty()).then(|| ("query", pairs(self.query.as_bytes()))),
            Some((
                "headers",
                Value::dict(
                    self.headers.into_iter().map(|(name, value)| (name, Value::Str(value))),
                ),
            )),
            (!self.body.is_empty()).then_some(("body", body)),
        ];
        Value::dict(
            [("method", Value::Str(self.method)), ("url", Value::Str(self.url))]
                .into_iter()
                .chain(more.into_iter().flatten()),
        )
    }
}

/// Clients escape different characters of a path. Only an escaped slash or question mark means
/// something else than the character.
pub fn unescaped(path: &str) -> String {
    let segment = |segment| match percent_decode_str(segment).decode_utf8() {
        Ok(text) => text.replace('%', "%25").replace('/', "%2F").replace('?', "%3F"),
        Err(_) => str::to_uppercase(segment),
    };
    path.split('/').map(segment).collect::<Vec<_>>().join("/")
}

/// A query or a form, as a multiset.
pub fn pairs(text: &[u8]) -> Value {
    Value::unordered(
        form_urlencoded::parse(text)
            .map(|(name, value)| Value::Tuple(vec![Value::str(name), Value::str(value)]))
            .collect(),
    )
}

/// The parts of a multipart body, whose boundary is each client's own.
fn parts(body: &[u8], boundary: &str) -> Value {
    let text: String = body.iter().copied().map(char::from).collect();
    let part = |part: &str| {
        let (head, content) = part.strip_suffix("\r\n")?.split_once("\r\n\r\n")?;
        let content = Value::content(content.chars().map(|char| char as u8).collect());
        Some(Value::Tuple(vec![
            Value::unordered(
                head.trim().lines().map(|line| Value::Str(line.to_lowercase())).collect(),
            ),
            content,
        ]))
    };
    Value::unordered(text.split(&format!("--{boundary}")).filter_map(part).collect())
}
