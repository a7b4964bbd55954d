//! One request to a service, and the arguments that a vector stores it as.

use std::time::Duration;

use num_bigint::BigInt;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::{Fields, Param, Type, Value};

/// A dollar is left, since it starts a reference.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'$').remove(b'@');

/// Each of its texts may hold references.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Request {
    pub method: String,
    /// With its escapes, and without the query.
    pub path: String,
    pub query: Vec<(String, String)>,
    /// Over the service's own. One without a value is left out.
    pub headers: Vec<(String, Option<String>)>,
    pub body: Body,
    /// What passes before it is sent, up to [`Request::LONGEST_WAIT`].
    pub after: Duration,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Body {
    #[default]
    None,
    Json(Value),
    Form(Vec<(String, String)>),
    /// Text or bytes, sent as they are.
    Raw(Value),
}

/// A text as a part of a path, a query or a form.
pub fn escaped(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

/// A value as a path, a query, a header or a form has it.
pub fn text_of(value: &Value) -> String {
    match value {
        Value::Str(text) => text.clone(),
        Value::Bool(flag) => flag.to_string(),
        other => other.to_string(),
    }
}

/// A plain number is stored as one, so that it is bounded and shrunk as one.
fn stored(pairs: impl Iterator<Item = (String, Option<String>)>) -> Value {
    let value = |text: String| {
        let number =
            text.parse::<BigInt>().ok().filter(|it| text.len() < 40 && it.to_string() == text);
        number.map_or(Value::Str(text), Value::Int)
    };
    let pairs = Vec::from_iter(
        pairs.map(|(name, text)| (Value::Str(name), text.map_or(Value::None, value))),
    );
    match pairs
        .iter()
        .enumerate()
        .any(|(at, pair)| pairs[..at].iter().any(|other| other.0 == pair.0))
    {
        true => Value::List(
            pairs.into_iter().map(|(name, value)| Value::dict([(text_of(&name), value)])).collect(),
        ),
        false => Value::Dict(pairs),
    }
}

fn read(value: Option<&Value>) -> impl Iterator<Item = (String, Option<String>)> {
    let dicts = match value {
        Some(Value::List(dicts)) => Vec::from_iter(dicts),
        other => Vec::from_iter(other),
    };
    let pairs = dicts.into_iter().filter_map(Value::pairs).flatten();
    pairs.map(|(name, value)| (text_of(name), (!value.is_none()).then(|| text_of(value))))
}

impl Request {
    /// A year.
    pub const LONGEST_WAIT: Duration = Duration::from_secs(366 * 86_400);

    /// From the third equal request on. At one a second no limit of 100 a minute would be reached, and
    /// this step is exact as a float.
    pub const GAP_IN_A_BURST: Duration = Duration::from_millis(125);

    /// The method of the one step that is no request: the server is told to end, as by `SIGTERM`.
    pub const SHUTDOWN: &str = "SHUTDOWN";

    pub fn shutdown() -> Self {
        Self::new(Self::SHUTDOWN, "/")
    }

    pub fn is_shutdown(&self) -> bool {
        self.method == Self::SHUTDOWN
    }

    pub fn new(method: &str, path: &str) -> Self {
        Self { method: method.into(), path: path.into(), ..Self::default() }
    }

    pub(crate) fn params() -> Vec<Param> {
        let needed = ["method", "path"].map(|name| Param {
            name: name.into(),
            ty: Type::Str,
            ..Param::default()
        });
        let optional = ["query", "headers", "json", "form", "raw", "after"].map(|name| Param {
            name: name.into(),
            default: Some(Value::None),
            ..Param::default()
        });
        needed.into_iter().chain(optional).collect()
    }

    /// What passes between the request before and this one, which is the last of `so_far`.
    pub fn gap<T: PartialEq>(&self, so_far: &[T]) -> Duration {
        self.after
            + match so_far {
                [] | [_] => Duration::ZERO,
                [.., a, b, c] if a == b && b == c => Self::GAP_IN_A_BURST,
                _ => Duration::from_secs(1),
            }
    }

    /// From a number of seconds, to the millisecond.
    pub(super) fn wait(seconds: &str) -> Option<Duration> {
        let wait = Duration::try_from_secs_f64(seconds.parse().ok()?).ok()?;
        let rounded = || Duration::from_millis((wait.as_secs_f64() * 1e3).round() as u64);
        (wait <= Self::LONGEST_WAIT).then(rounded)
    }

    /// `None` for the arguments of any other call.
    pub fn of(args: &Fields) -> Option<Self> {
        let pairs = |name| {
            read(args.get(name)).map(|(name, text)| (name, text.unwrap_or_default())).collect()
        };
        Some(Self {
            method: text_of(args.get("method")?),
            path: text_of(args.get("path")?),
            query: pairs("query"),
            headers: read(args.get("headers")).collect(),
            after: args.get("after").and_then(|it| Self::wait(&it.to_string())).unwrap_or_default(),
            body: match (args.get("json"), args.get("form"), args.get("raw")) {
                (Some(json), ..) => Body::Json(json.clone()),
                (_, Some(_), _) => Body::Form(pairs("form")),
                (.., raw) => raw.cloned().map_or(Body::None, Body::Raw),
            },
        })
    }

    pub fn arguments(&self) -> Fields {
        let given = |pairs: &[(String, String)]| {
            stored(pairs.iter().map(|(name, text)| (name.clone(), Some(text.clone()))))
        };
        let parts = [
            Some(("method", Value::str(&self.method))),
            Some(("path", Value::str(&self.path))),
            (!self.query.is_empty()).then(|| ("query", given(&self.query))),
            (!self.headers.is_empty()).then(|| ("headers", stored(self.headers.iter().cloned()))),
            match &self.body {
                Body::None => None,
                Body::Json(json) => Some(("json", json.clone())),
                Body::Form(pairs) => Some(("form", given(pairs))),
                Body::Raw(content) => Some(("raw", content.clone())),
            },
            (!self.after.is_zero()).then(|| match self.after.subsec_millis() {
                0 => ("after", Value::int(self.after.as_secs())),
                _ => ("after", Value::float(self.after.as_secs_f64())),
            }),
        ];
        parts.into_iter().flatten().map(|(name, value)| (name.to_owned(), value)).collect()
    }

    /// Why HTTP cannot carry it, if it cannot.
    pub fn fault(&self) -> Option<&'static str> {
        let is_token = |text: &str| {
            !text.is_empty()
                && text.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_".contains(&it))
        };
        let is_in_a_path =
            |byte: u8| byte.is_ascii_alphanumeric() || b"/-._~%!$&'()*+,;=:@".contains(&byte);
        let is_value = |text: &String| {
            text.trim() == text && text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
        };
        let is_header = |(name, value): &(String, Option<String>)| {
            is_token(name) && value.as_ref().is_none_or(is_value)
        };
        let has_no_form =
            &mut |part: &Value| matches!(part, Value::Float(number) if !number.0.is_finite());
        match () {
            () if !is_token(&self.method) || self.method != self.method.to_uppercase() => {
                Some("a request starts with a method, such as GET")
            }
            () if !self.path.starts_with('/') || !self.path.bytes().all(is_in_a_path) => {
                Some("a path starts with `/`, and has escapes such as %20 for unusual characters")
            }
            () if !self.headers.iter().all(is_header) => {
                Some("a header is ASCII on one line, and its name is one word")
            }
            () if matches!(&self.body, Body::Json(json) if json.any(has_no_form)) => {
                Some("JSON has no NaN and no infinity")
            }
            () => None,
        }
    }

    /// Replaces a header, whatever its case. With `None` the service's own, if any, is sent.
    pub fn set_header(&mut self, name: &str, value: Option<Option<String>>) {
        self.headers.retain(|(known, _)| !known.eq_ignore_ascii_case(name));
        self.headers.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// The path, and then the values of the query, the headers and the body.
    pub fn texts_mut(&mut self) -> Vec<&mut String> {
        fn within<'a>(value: &'a mut Value, texts: &mut Vec<&'a mut String>) {
            match value {
                Value::Str(text) => texts.push(text),
                Value::Dict(pairs) => pairs.iter_mut().for_each(|(_, inner)| within(inner, texts)),
                other => other.children_mut().into_iter().for_each(|inner| within(inner, texts)),
            }
        }
        let mut texts = vec![&mut self.path];
        texts.extend(self.query.iter_mut().map(|(_, text)| text));
        texts.extend(self.headers.iter_mut().filter_map(|(_, text)| text.as_mut()));
        match &mut self.body {
            Body::Json(json) => within(json, &mut texts),
            Body::Form(pairs) => texts.extend(pairs.iter_mut().map(|(_, text)| text)),
            Body::None | Body::Raw(_) => {}
        }
        texts
    }
}
