//! What a route takes, whichever framework it is made with.

use percent_encoding::percent_decode_str;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Body, Limit, Reference, Request, escaped, text_of};
use crate::{Pattern, Value};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Route {
    pub method: String,
    /// With its parameters in braces.
    pub path: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parameters: Vec<Parameter>,
    /// Whether it reads a JSON body, of which every field may be optional.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub takes_json: bool,
    /// The file under the source root, and the line, of its handler.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub defined_at: Option<(String, u32)>,
    /// Those in its handler and its decorators.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub limits: Vec<Limit>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Parameter {
    /// Empty for a JSON body that is not an object.
    pub name: String,
    pub place: Place,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// Nothing declares it: the handler's code or an earlier request suggests it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_guess: bool,
    pub schema: Schema,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "ParameterPlace")]
pub enum Place {
    Path,
    Query,
    Header,
    Form,
    #[default]
    Json,
}

/// The part of JSON Schema that guides a search.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Schema {
    pub kind: SchemaKind,
    /// Whether it takes other types too.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_loose: bool,
    /// Such as `uuid` or `date`. With `path`, a parameter takes the rest of a path.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub format: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub choices: Vec<Value>,
    /// Its default and its examples.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub samples: Vec<Value>,
    /// The least number, or the least length.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub least: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub most: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<serde_json::Value>")]
    pub pattern: Option<Pattern>,
    /// The fields of an object, or the one item of a list.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Parameter>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SchemaKind {
    #[default]
    Any,
    Text,
    Int,
    Float,
    Bool,
    List,
    Object,
}

impl Schema {
    /// Whether a value is of its type, whatever its bounds. `is_text` says that all values are text there.
    pub fn is_type_of(&self, value: &Value, is_text: bool) -> bool {
        let inner = |name: &str| self.parts.iter().find(|part| part.name == name);
        match (self.kind, value) {
            (SchemaKind::Any, _) | (_, Value::None) => true,
            _ if self.is_loose || Reference::whole(value).is_some() => true,
            (SchemaKind::Text, Value::Str(text)) => self.has_format(text),
            (SchemaKind::Int, Value::Str(text)) => {
                is_text && text.parse::<i128>().is_ok_and(|it| it.to_string() == *text)
            }
            (SchemaKind::Float, Value::Str(text)) => {
                is_text && text.parse::<f64>().is_ok_and(f64::is_finite)
            }
            (SchemaKind::Bool, Value::Str(text)) => is_text && text.parse::<bool>().is_ok(),
            (SchemaKind::Int | SchemaKind::Float, Value::Int(_))
            | (SchemaKind::Float, Value::Float(_))
            | (SchemaKind::Bool, Value::Bool(_)) => true,
            (SchemaKind::List, _) if is_text || matches!(value, Value::List(_)) => {
                let items = if is_text { vec![value] } else { value.children() };
                items
                    .iter()
                    .all(|item| inner("").is_none_or(|it| it.schema.is_type_of(item, is_text)))
            }
            (SchemaKind::Object, Value::Dict(pairs)) => pairs.iter().all(|(key, value)| {
                inner(&text_of(key))
                    .map_or(self.parts.is_empty(), |it| it.schema.is_type_of(value, false))
            }),
            _ => false,
        }
    }

    fn has_format(&self, text: &str) -> bool {
        let shape = || {
            String::from_iter(
                text.chars().map(|it| if matches!(it, '0'..='9' | 'a'..='f') { '0' } else { it }),
            )
        };
        match self.format.as_str() {
            "uuid" => shape() == "00000000-0000-0000-0000-000000000000",
            "date" => shape() == "0000-00-00",
            "time" => shape().starts_with("00:00:00"),
            "date-time" => {
                shape().starts_with("0000-00-00T00:00:00")
                    && text.parse::<jiff::Timestamp>().is_ok()
            }
            _ => true,
        }
    }
}

impl Route {
    pub fn row(&self, service: &str) -> String {
        format!("{service} {} {}", self.method, self.path)
    }

    /// By name, what a path has in the places of its parameters, if it is one of this route.
    pub fn values_in<'p>(&self, path: &'p str) -> Option<Vec<(&str, &'p str)>> {
        self.matching(&self.path, path)
    }

    fn matching<'t, 'p>(
        &self,
        template: &'t str,
        path: &'p str,
    ) -> Option<Vec<(&'t str, &'p str)>> {
        let Some((fixed, (name, after))) =
            template.split_once('{').and_then(|(fixed, rest)| Some((fixed, rest.split_once('}')?)))
        else {
            return (template == path).then(Vec::new);
        };
        let path = path.strip_prefix(fixed)?;
        let takes_the_rest =
            self.parameters.iter().any(|it| it.name == name && it.schema.format == "path");
        let longest = path.find('/').filter(|_| !takes_the_rest).unwrap_or(path.len());
        (1..=longest).rev().find_map(|length| {
            let (value, rest) = path.split_at_checked(length)?;
            Some([vec![(name, value)], self.matching(after, rest)?].concat())
        })
    }

    /// Whether each parameter in a path of this route parses.
    pub fn takes(&self, path: &str) -> bool {
        let request = Request::new(&self.method, path);
        let parses = |it: &Parameter| {
            self.get(&request, it).is_some_and(|value| it.schema.is_type_of(&value, true))
        };
        self.parameters.iter().filter(|it| it.place == Place::Path).all(parses)
    }

    pub fn is_canonical(&self, request: &Request) -> bool {
        let declared = || self.parameters.iter().filter(|it| !it.is_guess);
        let fits = |it: &Parameter| {
            self.get(request, it)
                .is_none_or(|value| it.schema.is_type_of(&value, it.place != Place::Json))
        };
        let fields = Vec::from_iter(
            declared().filter(|it| it.place == Place::Json).map(|it| it.name.as_str()),
        );
        let is_field = |(key, _): &(Value, Value)| fields.contains(&text_of(key).as_str());
        let has_its_body = match &request.body {
            Body::Json(json) => {
                fields.is_empty()
                    || fields == [""]
                    || json.pairs().is_some_and(|pairs| pairs.iter().all(is_field))
            }
            _ => !self.takes_json,
        };
        let names_its_type = request
            .headers
            .iter()
            .all(|(name, value)| value.is_some() || !name.eq_ignore_ascii_case("content-type"));
        declared().all(fits) && has_its_body && names_its_type
    }

    /// What a request gives for a parameter.
    pub fn get(
        &self,
        request: &Request,
        Parameter { name, place, .. }: &Parameter,
    ) -> Option<Value> {
        let find = |pairs: &[(String, String)]| {
            pairs.iter().find(|pair| pair.0 == *name).map(|pair| Value::str(&pair.1))
        };
        match (place, &request.body) {
            (Place::Path, _) => {
                let (_, text) =
                    self.values_in(&request.path)?.into_iter().find(|pair| pair.0 == name)?;
                Some(Value::str(percent_decode_str(text).decode_utf8_lossy()))
            }
            (Place::Query, _) => find(&request.query),
            (Place::Header, _) => request
                .headers
                .iter()
                .find(|it| it.0.eq_ignore_ascii_case(name))?
                .1
                .as_ref()
                .map(Value::str),
            (Place::Form, Body::Form(pairs)) => find(pairs),
            (Place::Json, Body::Json(json)) if name.is_empty() => Some(json.clone()),
            (Place::Json, Body::Json(json)) => json
                .pairs()?
                .iter()
                .find(|pair| text_of(&pair.0) == *name)
                .map(|pair| pair.1.clone()),
            _ => None,
        }
    }

    /// A copy of the request, after [`Self::set`].
    pub fn with(&self, request: &Request, parameter: &Parameter, value: Option<Value>) -> Request {
        let mut request = request.clone();
        self.set(&mut request, parameter, value);
        request
    }

    /// Gives a parameter a value, or leaves it out. Outside JSON, a list is its first item.
    pub fn set(
        &self,
        request: &mut Request,
        Parameter { name, place, schema, .. }: &Parameter,
        value: Option<Value>,
    ) {
        let first = value
            .as_ref()
            .and_then(|it| if let Value::List(items) = it { items.first() } else { Some(it) });
        let text = first.filter(|it| !it.is_none()).map(text_of);
        let replace = |pairs: &mut Vec<(String, String)>| {
            pairs.retain(|pair| pair.0 != *name);
            pairs.extend(text.clone().map(|text| (name.clone(), text)));
            pairs.sort_by(|a, b| a.0.cmp(&b.0));
        };
        match (place, &mut request.body) {
            (Place::Path, _) => {
                // Servers differ on an escaped slash.
                let new = escaped(&text.unwrap_or_default())
                    .replace("%2F", if schema.format == "path" { "/" } else { "-" });
                let values = self.values_in(&request.path).unwrap_or_default();
                let filled = |path: String, (known, old): &(&str, &str)| {
                    path.replace(&format!("{{{known}}}"), if known == name { &new } else { old })
                };
                request.path = values.iter().fold(self.path.clone(), filled);
            }
            (Place::Query, _) => replace(&mut request.query),
            (Place::Header, _) => request.set_header(name, text.map(Some)),
            (Place::Form, Body::Form(pairs)) => replace(pairs),
            (Place::Form, body) => {
                *body = Body::Form(Vec::from_iter(text.map(|text| (name.clone(), text))))
            }
            (Place::Json, body) if name.is_empty() => *body = value.map_or(Body::None, Body::Json),
            (Place::Json, body) => {
                let mut pairs = if let Body::Json(Value::Dict(pairs)) = body {
                    std::mem::take(pairs)
                } else {
                    Vec::new()
                };
                pairs.retain(|pair| text_of(&pair.0) != *name);
                pairs.extend(value.map(|value| (Value::str(name), value)));
                pairs.sort();
                *body = Body::Json(Value::Dict(pairs));
            }
        }
    }
}
