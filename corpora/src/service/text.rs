//! Requests as people write them: `POST /orders?dry=1 [Idempotency-Key: k1] {"sku": "tea"}; GET /orders/$1`.
//!
//! `[no NAME]` leaves a header out, and `[after 90 s]` lets time pass first. A body is JSON, a form such as `a=1&b=2`, or `raw "text"`.

use std::fmt::{self, Display, Formatter};

use super::{Body, Request, escaped, from_json, to_json};
use crate::Value;

impl Request {
    /// The error says what is wrong.
    pub fn parse_all(text: &str) -> Result<Vec<Self>, String> {
        let (mut requests, mut rest) = (Vec::new(), text.trim());
        while !rest.is_empty() || requests.is_empty() {
            if requests.last().is_some_and(Self::is_shutdown) {
                return Err("no request can follow `SHUTDOWN`".into());
            }
            let request = one(&mut rest)?;
            if let Some(wrong) =
                request.references().iter().find(|it| !(1..=requests.len()).contains(&it.reply))
            {
                return Err(format!(
                    "`{wrong}` refers to no earlier request; for the text itself, write `${wrong}`"
                ));
            }
            request.fault().map_or(Ok(()), Err)?;
            requests.push(request);
            let next = rest.strip_prefix(';').or(rest.is_empty().then_some(rest));
            rest = next
                .ok_or_else(|| format!("a `;` must come before {:?}", word(&mut rest)))?
                .trim_start();
        }
        Ok(requests)
    }

    /// The request for a method and what follows it on the wire.
    pub fn to(method: &str, target: &str) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        Self { query: Self::pairs(query.as_bytes()), ..Self::new(method, path) }
    }

    /// Reads a query or a form.
    pub fn pairs(text: &[u8]) -> Vec<(String, String)> {
        form_urlencoded::parse(text).into_owned().collect()
    }

    pub fn joined(pairs: &[(String, String)]) -> String {
        Vec::from_iter(
            pairs.iter().map(|(name, value)| format!("{}={}", escaped(name), escaped(value))),
        )
        .join("&")
    }

    /// The path with the query.
    pub fn target(&self) -> String {
        if self.query.is_empty() {
            self.path.clone()
        } else {
            format!("{}?{}", self.path, Self::joined(&self.query))
        }
    }
}

fn word<'a>(rest: &mut &'a str) -> &'a str {
    let (word, after) = rest.split_at(
        rest.find(|char: char| char.is_whitespace() || char == ';').unwrap_or(rest.len()),
    );
    *rest = after.trim_start();
    word
}

fn json(rest: &mut &str) -> Result<Value, String> {
    let mut values = serde_json::Deserializer::from_str(rest).into_iter();
    let value = values
        .next()
        .ok_or("a body is missing")?
        .map_err(|error| format!("its body is not JSON: {error}"))?;
    *rest = rest[values.byte_offset()..].trim_start();
    Ok(from_json(&value))
}

fn one(rest: &mut &str) -> Result<Request, String> {
    let mut request = match word(rest) {
        Request::SHUTDOWN => return Ok(Request::shutdown()),
        method => Request::to(method, word(rest)),
    };
    while let Some((header, after)) = rest.strip_prefix('[').and_then(|inner| inner.split_once(']'))
    {
        if let Some(wait) = header.strip_prefix("after ") {
            request.after = wait
                .strip_suffix('s')
                .and_then(|seconds| Request::wait(seconds.trim()))
                .ok_or("a wait is up to a year, in seconds, such as [after 90 s]")?;
            *rest = after.trim_start();
            continue;
        }
        request.headers.push(match (header.strip_prefix("no "), header.split_once(':')) {
            (Some(name), _) => (name.trim().into(), None),
            (_, Some((name, value))) if name.starts_with(char::is_alphabetic) => {
                (name.into(), Some(value.trim().into()))
            }
            _ => break,
        });
        *rest = after.trim_start();
    }
    request.body = match word(&mut { *rest }) {
        "" => Body::None,
        "raw" => {
            word(rest);
            Body::Raw(json(rest)?)
        }
        first if first.contains('=') && !first.starts_with(['{', '[', '"']) => {
            Body::Form(Request::pairs(word(rest).as_bytes()))
        }
        _ => Body::Json(json(rest)?),
    };
    Ok(request)
}

impl Display for Request {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.is_shutdown() {
            return f.write_str(Self::SHUTDOWN);
        }
        write!(f, "{} {}", self.method, self.target())?;
        if !self.after.is_zero() {
            write!(f, " [after {} s]", self.after.as_secs_f64())?;
        }
        for (name, value) in &self.headers {
            match value {
                Some(value) => write!(f, " [{name}: {value}]")?,
                None => write!(f, " [no {name}]")?,
            }
        }
        match &self.body {
            Body::None => Ok(()),
            Body::Json(json) => write!(f, " {}", to_json(json)),
            Body::Form(pairs) => write!(f, " {}", Self::joined(pairs)),
            Body::Raw(content) => write!(f, " raw {}", to_json(content)),
        }
    }
}
