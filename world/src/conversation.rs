//! The client of a service, for either side: it makes each request from the replies before it, keeps
//! the cookies, and says what of a reply is compared.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use pyrity_corpora::service::{
    Body, Reference, Request, escaped, from_json, substitute, text_of, to_json,
};
use pyrity_corpora::{Api, Call, Fields, Input, Touch, Value};
use serde::{Deserialize, Serialize};

use crate::cookies::{Given, Jar, SetCookie};

pub(crate) const HOST: &str = "localhost";
pub(crate) const FORM: &str = "application/x-www-form-urlencoded";
/// Each server sets these in its own way.
const OF_THE_SERVER: [&str; 8] = [
    "connection",
    "content-length",
    "content-type",
    "date",
    "keep-alive",
    "server",
    "set-cookie",
    "transfer-encoding",
];
/// Frameworks add these by themselves.
const OF_THE_FRAMEWORK: [&str; 3] = ["accept-ranges", "allow", "vary"];

/// The requests of one input.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Script {
    pub headers: BTreeMap<String, String>,
    pub strict: bool,
    pub requests: Vec<Fields>,
    /// Whether what the server does as it starts counts, as part of a first request that has no route.
    pub with_start: bool,
    /// For each request, whether the Python's route is known to go on working after its reply.
    #[serde(default)]
    pub lingers: Vec<bool>,
}

/// A request or a reply as it goes over the wire.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Message {
    pub method: String,
    pub target: String,
    /// How many milliseconds after the start a request is made.
    pub at: u64,
    pub status: u16,
    pub headers: Vec<(String, String)>,
    #[serde(with = "hex")]
    pub body: Vec<u8>,
}

#[derive(Default)]
pub struct Conversation {
    script: Script,
    /// What references are looked up in.
    replies: Vec<Value>,
    jar: Jar,
    /// The world's clock at the first request, since 1970.
    start: Duration,
    /// The path of the request that is being answered, and its [`Message::at`].
    asked: (String, u64),
}

impl Script {
    /// `None` for an input that is not a service's.
    pub fn of(api: &Api, input: &Input) -> Option<Self> {
        let (name, service) = api.service_of(input.entry())?;
        let lingers = |call: &Call| {
            api.functions
                .get(&call.function)
                .is_none_or(|it| it.world.touches.contains(&Touch::Background))
        };
        Some(Self {
            lingers: input.calls.iter().skip(1).map(lingers).collect(),
            headers: service.headers.clone(),
            strict: service.strict,
            requests: input.calls.iter().skip(1).map(|call| call.args.clone()).collect(),
            with_start: input.calls.get(1).is_some_and(|first| first.function == name),
        })
    }
}

impl Message {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub(crate) fn media_type(&self) -> String {
        self.header("content-type")
            .and_then(|full| full.split(';').next())
            .unwrap_or_default()
            .trim()
            .to_lowercase()
    }

    pub(crate) fn json(&self) -> Option<Value> {
        serde_json::from_slice(&self.body)
            .ok()
            .filter(|_| self.media_type().ends_with("json"))
            .map(|json| from_json(&json))
    }

    fn set_cookies(&self) -> impl Iterator<Item = SetCookie<'_>> {
        let lines = self.headers.iter().filter(|(name, _)| name.eq_ignore_ascii_case("set-cookie"));
        lines.filter_map(|(_, line)| SetCookie::parse(line))
    }

    /// All that a later request may refer to: the fields of the body, an `id` in any case, the
    /// `headers` and the `cookies`.
    pub(crate) fn referable(&self) -> Value {
        let mut pairs = match self.json() {
            Some(Value::Dict(pairs)) => pairs,
            Some(Value::List(items)) => items
                .into_iter()
                .enumerate()
                .map(|(at, it)| (Value::str(at.to_string()), it))
                .collect(),
            other => Vec::from_iter(other.map(|alone| (Value::str("id"), alone))),
        };
        let last_part =
            self.header("location").and_then(|it| it.trim_end_matches('/').rsplit('/').next());
        pairs.extend(
            last_part.filter(|it| !it.is_empty()).map(|id| (Value::str("id"), Value::str(id))),
        );
        let headers =
            self.headers.iter().map(|(name, value)| (name.to_lowercase(), Value::str(value)));
        let cookies = self.set_cookies().map(|it| (it.name, Value::str(it.value)));
        pairs.extend([
            (Value::str("headers"), Value::dict(headers)),
            (Value::str("cookies"), Value::dict(cookies)),
        ]);
        Value::Dict(pairs)
    }
}

impl Conversation {
    pub fn new(script: Script, clock: SystemTime) -> Self {
        let start = clock.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
        Self { script, start, ..Self::default() }
    }

    fn look_up(&self, Reference { reply, field }: &Reference) -> Option<&Value> {
        let mut keys = if field.is_empty() { "id" } else { &field[1..] }.split('.');
        let found =
            keys.try_fold(self.replies.get(reply.checked_sub(1)?)?, |value, key| match value {
                Value::List(items) => items.get(key.parse::<usize>().ok()?),
                _ => value
                    .pairs()?
                    .iter()
                    .find(|pair| pair.0.as_bytes() == key.as_bytes())
                    .map(|pair| &pair.1),
            });
        found.filter(|value| !value.is_none())
    }

    /// The next request, if there is one. The error follows `the Python` or `the port`.
    pub fn request(&mut self) -> Option<Result<Message, String>> {
        let mut request = Request::of(self.script.requests.get(self.replies.len())?)?;
        if let Some(missing) = request.references().iter().find(|it| self.look_up(it).is_none()) {
            return Some(Err(format!("has given no reply that holds `{missing}`")));
        }
        let found = |reference| self.look_up(&reference).map(text_of).unwrap_or_default();
        request.path =
            substitute(&request.path, "$$", |it| escaped(&found(it)).replace('$', "%24"));
        if let Body::Json(json) = &mut request.body {
            self.keep_types(json);
        }
        request.texts_mut().into_iter().for_each(|text| *text = substitute(text, "$", found));
        let (media_type, body) = match &request.body {
            Body::None => (None, Vec::new()),
            Body::Json(json) => (Some("application/json"), to_json(json).into()),
            Body::Form(pairs) => (Some(FORM), Request::joined(pairs).into()),
            Body::Raw(content) => (None, content.as_bytes().into()),
        };
        let has_length = !body.is_empty()
            || !["GET", "HEAD", "OPTIONS", "DELETE"].contains(&request.method.as_str());
        let usual = [
            ("Host", Some(HOST.into())),
            ("Content-Type", media_type.map(String::from)),
            ("Content-Length", has_length.then(|| body.len().to_string())),
            ("Cookie", self.jar.header(&request.path)),
        ];
        let configured =
            self.script.headers.iter().map(|(name, value)| (name.clone(), Some(value.clone())));
        let all = usual
            .into_iter()
            .map(|(name, value)| (name.to_owned(), value))
            .chain(configured)
            .chain(request.headers.clone());
        let by_name = BTreeMap::from_iter(all.map(|(name, value)| (name.to_lowercase(), value)));
        let headers = by_name
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?.replace(['\r', '\n'], " "))));
        let gap = request.gap(&self.script.requests[..=self.replies.len()]);
        self.asked = (request.path.clone(), self.asked.1 + gap.as_millis() as u64);
        Some(Ok(Message {
            at: self.asked.1,
            target: request.target(),
            method: request.method,
            headers: headers.collect(),
            body,
            status: 0,
        }))
    }

    /// A reference that is all of a JSON value gives a number as a number.
    fn keep_types(&self, json: &mut Value) {
        match Reference::whole(json).and_then(|it| self.look_up(&it)) {
            Some(Value::Str(_)) => {}
            Some(found) => json.clone_from(found),
            None => json.children_mut().into_iter().for_each(|inner| self.keep_types(inner)),
        }
    }

    /// Takes in the reply to that request, and gives the parts that are compared.
    pub fn hear(&mut self, reply: &Message) -> Fields {
        let (path, at) = &self.asked;
        let now = SystemTime::UNIX_EPOCH + self.start + Duration::from_millis(*at);
        let Given { readable: cookies, handles } = self.jar.keep(reply.set_cookies(), path, now);
        let mut referable = reply.referable();
        if let Value::Dict(pairs) = &mut referable {
            let kept =
                [("cookie", self.jar.header("/")), ("lasting_cookie", self.jar.lasting_header())];
            pairs.extend(
                kept.map(|(name, it)| (Value::str(name), Value::Str(it.unwrap_or_default()))),
            );
        }
        self.replies.push(referable);
        let mut headers = BTreeMap::<String, String>::new();
        for (name, value) in
            reply.headers.iter().map(|(name, value)| (name.to_lowercase(), value.trim()))
        {
            if !OF_THE_SERVER.contains(&name.as_str())
                && (self.script.strict || !OF_THE_FRAMEWORK.contains(&name.as_str()))
            {
                let value = value
                    .strip_prefix(&format!("http://{HOST}"))
                    .filter(|path| path.starts_with('/'))
                    .unwrap_or(value);
                headers
                    .entry(name)
                    .and_modify(|known| *known += &format!(", {value}"))
                    .or_insert(value.into());
            }
        }
        // Nobody sees the page that a framework puts under a redirect.
        let is_redirect = (300..400).contains(&reply.status)
            && headers.contains_key("location")
            && !self.script.strict;
        let has_body = !reply.body.is_empty() && !is_redirect && !matches!(reply.status, 204 | 304);
        let parts = [
            has_body.then(|| {
                ("body", reply.json().unwrap_or_else(|| Value::content(reply.body.clone())))
            }),
            (!cookies.is_empty()).then(|| ("cookies", Value::dict(cookies))),
            handles.map(|handles| ("handles", Value::List(handles))),
            (!headers.is_empty()).then(|| {
                (
                    "headers",
                    Value::dict(headers.into_iter().map(|(name, it)| (name, Value::Str(it)))),
                )
            }),
            has_body.then(|| ("type", Value::Str(reply.media_type()))),
        ];
        parts.into_iter().flatten().map(|(name, value)| (name.to_owned(), value)).collect()
    }
}
