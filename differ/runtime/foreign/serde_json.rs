//! What `json.loads` gives, as `serde_json::Value`.

use crate::their_serde_json::{Map, Number, Value as Json};

use crate::decode::{pairs, Decode};
use crate::encode::{map, Encode};
use crate::rt::{Refusal, Value};

decodes! { |value, call|
    [] Map<String, Json> => pairs(value, call)?.into_iter().collect();
    [] Number => match value {
        Value::Float(number) => Number::from_f64(*number).ok_or_else(Refusal::value::<Self>)?,
        Value::Int(number) => (*number).into(),
        _ => u64::decode(value, call)?.into(),
    };
    [] Json => match value {
        Value::None => Json::Null,
        Value::Bool(flag) => Json::Bool(*flag),
        Value::Int(_) | Value::Digits(_) | Value::Float(_) => Json::Number(Decode::decode(value, call)?),
        Value::Str(text) => Json::String(text.clone()),
        Value::List(_) => Json::Array(Decode::decode(value, call)?),
        Value::Dict(_) => Json::Object(Decode::decode(value, call)?),
        _ => return Err(Refusal::kind::<Self>(value)),
    };
}

encodes! { |this, encoder|
    [] Map<String, Json> => map(this, encoder);
    [] Number => match this.to_string() {
        text if text.contains(['.', 'e', 'E']) => Value::Float(text.parse().unwrap_or(f64::NAN)),
        digits => Value::Digits(digits),
    };
    [] Json => match this {
        Json::Null => Value::None,
        Json::Bool(flag) => Value::Bool(*flag),
        Json::Number(number) => number.encode(encoder),
        Json::String(text) => text.encode(encoder),
        Json::Array(items) => items.encode(encoder),
        Json::Object(pairs) => pairs.encode(encoder),
    };
}
