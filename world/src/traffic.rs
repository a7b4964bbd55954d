//! Replies from recorded traffic: VCR cassettes and HAR files. No credential is kept.

use std::collections::BTreeMap;
use std::io::Read;

use base64::prelude::*;
use pyrity_corpora::service::Reference;
use pyrity_corpora::{Reply, Value, fold_name};
use serde::Deserialize;

use crate::conversation::Message;

const LARGEST_BODY: u64 = 16 << 20;
/// A header, a parameter or a field whose name holds one of these is a credential.
const SECRET_PARTS: [&str; 10] = [
    "accesstoken",
    "apikey",
    "authorization",
    "authtoken",
    "cookie",
    "credential",
    "password",
    "refreshtoken",
    "secret",
    "signature",
];
const SECRET_NAMES: [&str; 8] =
    ["auth", "idtoken", "jwt", "key", "passwd", "sessionid", "sig", "token"];
pub(crate) const PLACEHOLDER: &str = "redacted";
/// They describe one transfer, and the stand-in makes its own.
const OF_THE_TRANSFER: [&str; 6] =
    ["connection", "content-encoding", "content-length", "date", "keep-alive", "transfer-encoding"];

#[derive(Deserialize)]
struct Request {
    method: String,
    #[serde(alias = "uri")]
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ArchivedRequest {
    #[serde(flatten)]
    line: Request,
    #[serde(default)]
    headers: Vec<Header>,
    post_data: Option<Content>,
}

#[derive(Deserialize)]
struct Exchange<R, Q = Request> {
    request: Q,
    response: R,
}

#[derive(Deserialize)]
struct Cassette {
    interactions: Vec<Exchange<Taped>>,
}

#[derive(Deserialize)]
struct Taped {
    status: Option<Status>,
    /// This and `content` are how httpx's replies were once written.
    status_code: Option<u16>,
    content: Option<String>,
    #[serde(default)]
    headers: BTreeMap<String, Vec<String>>,
    body: Option<Body>,
}

#[derive(Deserialize)]
struct Status {
    code: u16,
}

/// Text, or `!!binary` as base64.
#[derive(Deserialize)]
struct Body {
    string: Option<String>,
}

#[derive(Deserialize)]
struct Archive {
    log: Log,
}

#[derive(Deserialize)]
struct Log {
    entries: Vec<Exchange<Archived, ArchivedRequest>>,
}

#[derive(Deserialize)]
struct Archived {
    status: u16,
    #[serde(default)]
    headers: Vec<Header>,
    content: Content,
}

#[derive(Deserialize)]
struct Header {
    name: String,
    value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Content {
    mime_type: String,
    text: String,
    encoding: Option<String>,
}

/// The error names the line.
pub fn from_cassette(text: &str) -> Result<Vec<Reply>, String> {
    let options = serde_saphyr::options! { ignore_binary_tag_for_string: true };
    let cassette: Cassette = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| error.without_snippet().to_string())?;
    let reply = |Exchange { request, response }: Exchange<Taped>| {
        let body =
            response.body.and_then(|body| body.string).or(response.content).unwrap_or_default();
        // The parser drops the tag, which stands just before the first line of the base64.
        let is_binary = body.lines().next().is_some_and(|first| {
            let mut tagged =
                text.match_indices("!!binary").map(|(at, tag)| &text[at + tag.len()..]);
            tagged.any(|rest| {
                rest.trim_start_matches(|it: char| it.is_whitespace() || "|-\"'".contains(it))
                    .starts_with(first)
            })
        });
        let body = is_binary
            .then(|| BASE64_STANDARD.decode(body.replace('\n', "")).ok())
            .flatten()
            .unwrap_or(body.into_bytes());
        let headers = response.headers.into_iter().map(|(name, values)| (name, values.join(", ")));
        reply(
            &request,
            response.status.map(|status| status.code).or(response.status_code).unwrap_or(200),
            headers.collect(),
            body,
        )
    };
    Ok(cassette.interactions.into_iter().map(reply).collect())
}

impl Content {
    fn bytes(self) -> Vec<u8> {
        self.encoding
            .and_then(|_| BASE64_STANDARD.decode(&self.text).ok())
            .unwrap_or(self.text.into_bytes())
    }

    fn message(self, headers: Vec<Header>) -> Message {
        let headers = headers.into_iter().map(|header| (header.name, header.value));
        let mut message = Message { headers: headers.collect(), ..Message::default() };
        if message.header("content-type").is_none() {
            message.headers.push(("content-type".into(), self.mime_type.clone()));
        }
        Message { body: self.bytes(), ..message }
    }
}

fn entries(text: &str) -> Result<Vec<Exchange<Archived, ArchivedRequest>>, String> {
    serde_json::from_str(text)
        .map(|archive: Archive| archive.log.entries)
        .map_err(|error| error.to_string())
}

/// The error names the line.
pub fn from_har(text: &str) -> Result<Vec<Reply>, String> {
    let reply = |Exchange { request, response }: Exchange<Archived, ArchivedRequest>| {
        let headers = response.headers.into_iter().map(|header| (header.name, header.value));
        reply(&request.line, response.status, headers.collect(), response.content.bytes())
    };
    Ok(entries(text)?.into_iter().map(reply).collect())
}

/// Each request with its reply, credentials and all.
pub(crate) fn exchanges_of_har(text: &str) -> Result<Vec<(Message, Message)>, String> {
    let exchange = |Exchange { request, response }: Exchange<Archived, ArchivedRequest>| {
        let Request { method, url } = request.line;
        let address = url.split_once("://").map_or(&*url, |(_, rest)| rest);
        let (host, target) = address.split_once('/').unwrap_or((address, ""));
        let mut sent = request.post_data.unwrap_or_default().message(request.headers);
        sent.headers.insert(0, ("host".into(), host.into()));
        let reply =
            Message { status: response.status, ..response.content.message(response.headers) };
        (Message { method: method.to_uppercase(), target: format!("/{target}"), ..sent }, reply)
    };
    Ok(entries(text)?.into_iter().map(exchange).collect())
}

fn reply(
    request: &Request,
    status: u16,
    headers: BTreeMap<String, String>,
    body: Vec<u8>,
) -> Reply {
    let is_packed = headers
        .iter()
        .any(|(name, value)| name.eq_ignore_ascii_case("content-encoding") && value == "gzip");
    let mut unpacked = Vec::new();
    let is_unpacked = is_packed
        && flate2::read::GzDecoder::new(&*body)
            .take(LARGEST_BODY)
            .read_to_end(&mut unpacked)
            .is_ok();
    let text = Value::content(if is_unpacked { unpacked } else { body });
    cleaned(Reply {
        to: format!("{} {}", request.method.to_uppercase(), request.url),
        status,
        headers,
        json: None,
        text,
    })
}

/// A recorded reply without its credentials, and with a JSON body as a value that can be varied.
pub fn cleaned(mut reply: Reply) -> Reply {
    let (address, query) = reply.to.split_once('?').unwrap_or((&reply.to, ""));
    let address = match address.split_once("://") {
        Some((start, rest)) => {
            let host = rest.split('/').next().unwrap_or_default();
            format!("{start}://{}", &rest[host.rfind('@').map_or(0, |at| at + 1)..])
        }
        None => address.to_owned(),
    };
    let query = without_secrets(query);
    reply.to = if query.is_empty() { address } else { format!("{address}?{query}") };
    let headers = std::mem::take(&mut reply.headers)
        .into_iter()
        .map(|(name, value)| (name.to_lowercase(), value));
    let headers = headers.filter(|(name, _)| {
        !OF_THE_TRANSFER.contains(&name.as_str())
            && !is_secret(name)
            && !name.ends_with("token")
            && !name.starts_with(':')
    });
    reply.headers = headers
        .map(|(name, value)| match value.split_once('?') {
            Some((start, query)) => (name, format!("{start}?{}", without_secrets(query))),
            None => (name, value),
        })
        .collect();
    if let Value::Str(text) = &mut reply.text {
        // A key that starts with `$` would be read as a tag.
        match (serde_json::from_str(text), serde_json::from_str::<serde_json::Value>(text)) {
            (Ok(json @ (Value::Dict(_) | Value::List(_))), _) if !text.contains("\"$") => {
                (reply.json, reply.text) = (Some(json), Value::None)
            }
            (_, Ok(mut json)) => {
                hide_in_plain_json(&mut json, false);
                *text = json.to_string();
            }
            _ if !text.contains(char::is_whitespace) => *text = without_secrets(text),
            _ => {}
        }
    }
    reply.json.iter_mut().for_each(hide);
    reply
}

pub(crate) fn is_secret(name: &str) -> bool {
    let name = fold_name(&name.replace('-', ""));
    SECRET_NAMES.contains(&name.as_str()) || SECRET_PARTS.iter().any(|part| name.contains(part))
}

/// As a field of a body, `key` is nearly always an id.
fn is_secret_field(name: &str) -> bool {
    name != "key" && is_secret(name)
}

fn without_secrets(query: &str) -> String {
    let is_kept = |pair: &&str| pair.split_once('=').is_none_or(|(name, _)| !is_secret(name));
    query.split('&').filter(is_kept).collect::<Vec<_>>().join("&")
}

pub(crate) fn hide(value: &mut Value) {
    if let Value::Dict(pairs) = value {
        for pair in pairs {
            if let (Value::Str(name), Value::Str(text)) = pair
                && is_secret_field(name)
                && Reference::whole(&Value::str(&*text)).is_none()
            {
                *text = PLACEHOLDER.into();
            }
        }
    }
    value.children_mut().into_iter().for_each(hide);
}

fn hide_in_plain_json(value: &mut serde_json::Value, is_hidden: bool) {
    match value {
        serde_json::Value::String(text) if is_hidden => *text = PLACEHOLDER.into(),
        serde_json::Value::Array(items) => {
            items.iter_mut().for_each(|item| hide_in_plain_json(item, is_hidden))
        }
        serde_json::Value::Object(fields) => fields
            .iter_mut()
            .for_each(|(name, field)| hide_in_plain_json(field, is_secret_field(name))),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cassette(body: &str) -> String {
        format!(
            "interactions:\n- request:\n    method: get\n    uri: https://me:sesame@api.example/a?b=1&api_key=sesame\n  \
             response:\n    status: {{code: 201}}\n    headers:\n      Set-Cookie: [id=sesame]\n    body:\n      string: {body}\n"
        )
    }

    #[test]
    fn a_cassette_gives_its_replies_and_no_credential() {
        let replies =
            from_cassette(&cassette(r#"'{"n": 1, "user": {"access_token": "sesame"}}'"#)).unwrap();
        assert_eq!((&*replies[0].to, replies[0].status), ("GET https://api.example/a?b=1", 201));
        let stored = serde_json::to_string(&replies).unwrap();
        assert!(stored.contains(r#""n":1"#) && !stored.contains("sesame"), "{stored}");
    }

    #[test]
    fn a_binary_body_is_decoded_however_it_is_written() {
        for body in ["!!binary aGk/", "!!binary \"aGk/\"", "!!binary |\n        aGk/"] {
            for text in [cassette(body), cassette(body).replace('\n', "\r\n")] {
                assert_eq!(from_cassette(&text).unwrap()[0].text, Value::str("hi?"), "{text}");
            }
        }
        assert_eq!(from_cassette(&cassette("aGk/")).unwrap()[0].text, Value::str("aGk/"));
    }

    #[test]
    fn a_har_file_gives_its_replies_and_no_credential() {
        let har = r#"{"log": {"entries": [{"request": {"method": "GET", "url": "http://a.example/?token=sesame"},
            "response": {"status": 200, "headers": [{"name": "X-Api-Key", "value": "sesame"}],
            "content": {"text": "aGk/", "encoding": "base64"}}}]}}"#;
        let replies = from_har(har).unwrap();
        assert_eq!(
            (&*replies[0].to, &replies[0].text),
            ("GET http://a.example/", &Value::str("hi?"))
        );
        assert!(replies[0].headers.is_empty());
    }

    #[test]
    fn what_does_not_parse_is_told_with_its_line() {
        assert!(from_har("{\n\n]").unwrap_err().contains("line 3"));
        assert!(from_cassette(&cassette("a").replace("201", "x")).unwrap_err().contains("line 6"));
    }
}
