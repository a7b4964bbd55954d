//! The cookies of a conversation. They are sent past their lifetime, since a server must not trust a
//! client to drop them.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use pyrity_corpora::Value;

pub(crate) struct SetCookie<'a> {
    pub name: &'a str,
    pub value: &'a str,
    /// By their names in lower case.
    attributes: BTreeMap<String, &'a str>,
}

impl<'a> SetCookie<'a> {
    pub fn parse(line: &'a str) -> Option<Self> {
        let mut parts =
            line.split(';').map(|part| part.trim().split_once('=').unwrap_or((part.trim(), "")));
        let (name, value) = parts.next()?;
        Some(Self {
            name,
            value,
            attributes: parts.map(|(name, value)| (name.to_lowercase(), value)).collect(),
        })
    }

    /// `None` for one that lasts until the browser is closed.
    fn lifetime(&self, now: SystemTime) -> Option<Duration> {
        let age = self.attributes.get("max-age").and_then(|age| age.parse::<i64>().ok());
        age.map(|age| Duration::from_secs(age.try_into().unwrap_or(0))).or_else(|| {
            // Browsers also take `01-Jan-1970`, which some servers write.
            let date = self.attributes.get("expires")?.replace('-', " ");
            Some(httpdate::parse_http_date(&date).ok()?.duration_since(now).unwrap_or_default())
        })
    }

    /// What a user could notice of it, but for its name and value.
    fn terms(&self, now: SystemTime) -> Vec<(&'static str, Value)> {
        let same_site = self.attributes.get("samesite").map(|it| Value::Str(it.to_lowercase()));
        let minutes =
            self.lifetime(now).map(|it| Value::int((it.as_secs() as i64).saturating_add(30) / 60));
        vec![
            ("minutes", minutes.unwrap_or(Value::None)),
            ("same_site", same_site.unwrap_or(Value::None)),
            ("secure", Value::Bool(self.attributes.contains_key("secure"))),
        ]
    }
}

struct Kept {
    value: String,
    path: String,
}

#[derive(Default)]
pub(crate) struct Jar(BTreeMap<String, Kept>);

/// What is compared of the cookies that one reply sets.
#[derive(Default)]
pub(crate) struct Given<'a> {
    pub readable: BTreeMap<&'a str, Value>,
    /// No script can read an `HttpOnly` cookie, so its name and value are each side's own.
    pub handle: Option<Value>,
}

impl Jar {
    pub fn header(&self, path: &str) -> Option<String> {
        let sent = self.0.iter().filter(|(_, it)| path.starts_with(&it.path));
        let pairs = Vec::from_iter(sent.map(|(name, it)| format!("{name}={}", it.value)));
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    pub fn keep<'a>(
        &mut self,
        cookies: impl Iterator<Item = SetCookie<'a>>,
        now: SystemTime,
    ) -> Given<'a> {
        let mut given = Given::default();
        for cookie in cookies {
            let has_ended = cookie.lifetime(now) == Some(Duration::ZERO);
            if cookie.value.trim_matches('"').is_empty() || has_ended {
                self.0.remove(cookie.name);
                continue;
            }
            let path = cookie.attributes.get("path").copied().unwrap_or("/").into();
            self.0.insert(cookie.name.into(), Kept { value: cookie.value.into(), path });
            let mut terms = cookie.terms(now);
            if cookie.attributes.contains_key("httponly") {
                given.handle = Some(Value::dict(terms));
            } else {
                terms.push(("value", Value::str(cookie.value)));
                given.readable.insert(cookie.name, Value::dict(terms));
            }
        }
        given
    }
}
