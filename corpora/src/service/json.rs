//! JSON as it goes over the wire, where no key is a tag.

use num_traits::FromPrimitive;
use serde_json::Value as Json;

use crate::Value;

/// By value: keys are sorted, and `1.0` is `1`.
pub fn from_json(json: &Json) -> Value {
    match json {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::String(text) => Value::str(text),
        Json::Array(items) => Value::List(items.iter().map(from_json).collect()),
        Json::Object(fields) => {
            let mut pairs: Vec<_> =
                fields.iter().map(|(key, it)| (Value::str(key), from_json(it))).collect();
            pairs.sort();
            Value::Dict(pairs)
        }
        Json::Number(number) => {
            let float = number.as_f64().unwrap_or_default();
            let whole = number
                .as_i128()
                .map(Into::into)
                .or(FromPrimitive::from_f64(float).filter(|_| float.fract() == 0.0));
            whole.map_or(Value::float(float), Value::Int)
        }
    }
}

/// What JSON has no form for becomes text.
pub fn to_json(value: &Value) -> String {
    let quoted = |value: &Value| Json::from(super::text_of(value)).to_string();
    match value {
        Value::None => "null".into(),
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Float(number) => Json::from(number.0).to_string(),
        Value::List(items) => format!("[{}]", Vec::from_iter(items.iter().map(to_json)).join(", ")),
        Value::Dict(pairs) => {
            let fields =
                pairs.iter().map(|(key, value)| format!("{}: {}", quoted(key), to_json(value)));
            format!("{{{}}}", Vec::from_iter(fields).join(", "))
        }
        _ => quoted(value),
    }
}
