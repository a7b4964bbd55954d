//! The cookies of a conversation. They are sent past their lifetime, since a server must not trust a
//! client to drop them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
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

    /// Without one of its own, it is sent only to the folder of the path that set it.
    fn path(&self, asked: &'a str) -> &'a str {
        let folder = asked.rsplit_once('/').map(|(folder, _)| folder).filter(|it| !it.is_empty());
        let own = self.attributes.get("path").copied().filter(|path| path.starts_with('/'));
        own.or(folder).unwrap_or("/")
    }

    /// What a user could notice of it, but for its name and value. The lifetime comes first.
    fn terms(&self, asked: &str, now: SystemTime) -> Vec<(&'static str, Value)> {
        let text = |name| {
            let given = self.attributes.get(name).map(|it| it.trim_start_matches('.'));
            given.map_or(Value::None, |it| Value::Str(it.to_lowercase()))
        };
        let minutes =
            self.lifetime(now).map(|it| Value::int((it.as_secs() as i64).saturating_add(30) / 60));
        vec![
            ("minutes", minutes.unwrap_or(Value::None)),
            ("domain", text("domain")),
            ("path", Value::str(self.path(asked))),
            ("same_site", text("samesite")),
            ("secure", Value::Bool(self.attributes.contains_key("secure"))),
        ]
    }
}

struct Kept {
    value: String,
    /// The terms of an `HttpOnly` cookie. No script can read it, so its name and value are each side's own.
    handle: Option<Value>,
}

/// By name and path.
#[derive(Default)]
pub(crate) struct Jar(BTreeMap<(String, String), Kept>);

/// What is compared of the cookies that one reply sets.
#[derive(Default)]
pub(crate) struct Given<'a> {
    /// `None` stands for one that is removed.
    pub readable: BTreeMap<&'a str, Value>,
    /// If it sets or removes a handle, all that are held now, the longest lived first.
    pub handles: Option<Vec<Value>>,
}

impl Jar {
    pub fn header(&self, asked: &str) -> Option<String> {
        Self::joined(self.sent_to(asked))
    }

    /// The header for `/` once all handles have ended but those that live longest.
    pub fn lasting_header(&self) -> Option<String> {
        let minutes = |kept: &Kept| Some(kept.handle.as_ref()?.pairs()?.first()?.1.clone());
        let mut sent = self.sent_to("/");
        let longest = sent.iter().filter_map(|(_, kept)| minutes(kept)).max();
        sent.retain(|(_, kept)| kept.handle.is_none() || minutes(kept) == longest);
        Self::joined(sent)
    }

    /// By name, those of the longest path first.
    fn sent_to(&self, asked: &str) -> Vec<(&str, &Kept)> {
        let covers = |path: &str| {
            let rest = asked.strip_prefix(path);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || path.ends_with('/'))
        };
        let mut sent = Vec::from_iter(self.0.iter().filter(|((_, path), _)| covers(path)));
        sent.sort_by_key(|((_, path), _)| Reverse(path.len()));
        sent.into_iter().map(|((name, _), kept)| (name.as_str(), kept)).collect()
    }

    fn joined(sent: Vec<(&str, &Kept)>) -> Option<String> {
        let pairs = Vec::from_iter(sent.iter().map(|(name, it)| format!("{name}={}", it.value)));
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    /// `asked` is the path of the request.
    pub fn keep<'a>(
        &mut self,
        cookies: impl Iterator<Item = SetCookie<'a>>,
        asked: &str,
        now: SystemTime,
    ) -> Given<'a> {
        let (mut readable, mut changes_a_handle) = (BTreeMap::new(), false);
        for cookie in cookies {
            let key = (cookie.name.to_owned(), cookie.path(asked).to_owned());
            let has_ended = cookie.lifetime(now) == Some(Duration::ZERO);
            if cookie.value.trim_matches('"').is_empty() || has_ended {
                match self.0.remove(&key) {
                    Some(Kept { handle: None, .. }) => {
                        drop(readable.insert(cookie.name, Value::None))
                    }
                    removed => changes_a_handle |= removed.is_some(),
                }
                continue;
            }
            let mut terms = cookie.terms(asked, now);
            let handle =
                cookie.attributes.contains_key("httponly").then(|| Value::dict(terms.clone()));
            changes_a_handle |= handle.is_some();
            if handle.is_none() {
                terms.extend([
                    ("http_only", Value::Bool(false)),
                    ("value", Value::str(cookie.value)),
                ]);
                readable.insert(cookie.name, Value::dict(terms));
            }
            self.0.insert(key, Kept { value: cookie.value.into(), handle });
        }
        let held = BTreeSet::from_iter(self.0.values().filter_map(|it| it.handle.as_ref()));
        Given {
            readable,
            handles: changes_a_handle.then(|| held.into_iter().rev().cloned().collect()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn keep<'a>(jar: &mut Jar, asked: &str, lines: &[&'a str]) -> Given<'a> {
        jar.keep(lines.iter().filter_map(|it| SetCookie::parse(it)), asked, SystemTime::UNIX_EPOCH)
    }

    #[test]
    fn a_cookie_goes_where_a_browser_sends_it() {
        let mut jar = Jar::default();
        keep(&mut jar, "/auth/login", &["near=1", "far=2; Path=/"]);
        assert_eq!(jar.header("/auth/me").as_deref(), Some("near=1; far=2"));
        assert_eq!(jar.header("/authors").as_deref(), Some("far=2"));

        assert!(keep(&mut jar, "/auth/logout", &["far=; Max-Age=0"]).readable.is_empty());
        assert_eq!(jar.header("/").as_deref(), Some("far=2"));
        let given = keep(&mut jar, "/logout", &["far=; Max-Age=0"]);
        assert_eq!((&given.readable["far"], jar.header("/")), (&Value::None, None));
    }

    #[test]
    fn every_handle_is_told_with_the_longest_lived_first() {
        let mut jar = Jar::default();
        let lines = ["a=1; HttpOnly", "b=2; HttpOnly; Max-Age=6000", "c=3; HttpOnly; Max-Age=60"];
        let handles = keep(&mut jar, "/", &lines).handles.unwrap();
        let minutes = Vec::from_iter(handles.iter().map(|it| it.pairs().unwrap()[0].1.clone()));
        assert_eq!(minutes, [Value::int(100), Value::int(1), Value::None]);
        assert_eq!(jar.lasting_header().as_deref(), Some("b=2"));
        assert_eq!(keep(&mut jar, "/", &["b="]).handles.unwrap(), handles[1..]);
        assert_eq!(keep(&mut jar, "/", &["d=4"]).handles, None);
    }
}
