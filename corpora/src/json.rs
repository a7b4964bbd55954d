//! The JSON form of a [`Value`].
//!
//! JSON's own forms serve where they are exact. Everything else is an object whose one key starts
//! with `$`; a dict with such a key is itself written as `$dict`, so no user key imitates a tag.

use std::borrow::Cow;
use std::fmt;

use num_traits::ToPrimitive;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::repeats::AGAIN;
use crate::{Fields, Float, Scalar, Value};

fn tagged<S: Serializer>(
    serializer: S,
    tag: &str,
    content: &impl Serialize,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(Some(1))?;
    map.serialize_entry(tag, content)?;
    map.end()
}

fn is_plain_key(key: &Value) -> bool {
    matches!(key, Value::Str(text) if !text.starts_with('$'))
}

impl Scalar {
    fn tag(self) -> &'static str {
        match self {
            Self::Decimal => "$decimal",
            Self::Fraction => "$fraction",
            Self::Complex => "$complex",
            Self::Date => "$date",
            Self::Time => "$time",
            Self::DateTime => "$datetime",
            Self::Offset => "$offset",
            Self::Zone => "$zone",
            Self::TimeDelta => "$timedelta",
            Self::Uuid => "$uuid",
            Self::Path => "$path",
        }
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::None => out.serialize_unit(),
            Self::Bool(flag) => out.serialize_bool(*flag),
            Self::Int(number) => match number.to_i64() {
                Some(small) => out.serialize_i64(small),
                None => tagged(out, "$int", &number.to_string()),
            },
            Self::Float(Float(number)) if number.is_finite() => out.serialize_f64(*number),
            Self::Float(Float(number)) => tagged(out, "$float", &number.to_string().to_lowercase()),
            Self::Str(text) => out.serialize_str(text),
            Self::Surrogates(points) => tagged(out, "$str", points),
            Self::Bytes(bytes) => tagged(out, "$bytes", &hex::encode(bytes)),
            Self::List(items) => items.serialize(out),
            Self::Tuple(items) => tagged(out, "$tuple", items),
            Self::Set(items) => tagged(out, "$set", items),
            Self::Iter(items) => tagged(out, "$iter", items),
            Self::Cut(items) => tagged(out, "$cut", items),
            Self::Dict(pairs) if pairs.iter().all(|(key, _)| is_plain_key(key)) => {
                out.collect_map(pairs.iter().map(|(key, value)| (key, value)))
            }
            Self::Dict(pairs) => tagged(out, "$dict", pairs),
            Self::OrderedDict(pairs) => tagged(out, "$ordered", pairs),
            Self::Unordered(items) => tagged(out, "$unordered", items),
            Self::Digest(hash) => tagged(out, "$digest", hash),
            Self::Scalar(kind, text) => tagged(out, kind.tag(), text),
            Self::Array(array) => tagged(out, "$array", array),
            Self::Member(member) => tagged(out, "$enum", member),
            Self::Object(object) => tagged(out, "$object", object),
            Self::New(new) => tagged(out, "$new", new),
            Self::Built(built) if built.class == AGAIN => tagged(out, AGAIN, &built.value),
            Self::Built(built) => tagged(out, "$built", built),
            Self::Opaque(name) => tagged(out, "$opaque", name),
        }
    }
}

struct ValueVisitor;

impl<'de> Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::None)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Value, E> {
        Ok(Value::Bool(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(Value::int(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(Value::int(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Value, E> {
        Ok(Value::float(number))
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(Value::str(text))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(seq)).map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut pairs = Vec::new();
        while let Some(key) = map.next_key::<String>()? {
            let Some(tag) = key.strip_prefix('$') else {
                pairs.push((Value::Str(key), map.next_value()?));
                continue;
            };
            let value = untag(tag, &mut map)?;
            if !pairs.is_empty() || map.next_key::<de::IgnoredAny>()?.is_some() {
                return Err(de::Error::custom(format!("the tag {key} has other keys beside it")));
            }
            return Ok(value);
        }
        Ok(Value::Dict(pairs))
    }
}

fn untag<'de, A: MapAccess<'de>>(tag: &str, map: &mut A) -> Result<Value, A::Error> {
    use de::Error;
    Ok(match tag {
        "int" => Value::Int(map.next_value::<String>()?.parse().map_err(Error::custom)?),
        "float" => Value::float(map.next_value::<String>()?.parse().map_err(Error::custom)?),
        "str" => Value::Surrogates(map.next_value()?),
        "bytes" => Value::Bytes(hex::decode(map.next_value::<String>()?).map_err(Error::custom)?),
        "tuple" => Value::Tuple(map.next_value()?),
        "set" => Value::set(map.next_value()?),
        "iter" => Value::Iter(map.next_value()?),
        "cut" => Value::Cut(map.next_value()?),
        "dict" => Value::Dict(map.next_value()?),
        "ordered" => Value::OrderedDict(map.next_value()?),
        "unordered" => Value::unordered(map.next_value()?),
        "digest" => Value::Digest(map.next_value()?),
        "array" => Value::Array(map.next_value()?),
        "enum" => Value::Member(map.next_value()?),
        "object" => Value::Object(map.next_value()?),
        "new" => Value::New(map.next_value()?),
        "built" => Value::Built(map.next_value()?),
        "again" => Value::built(AGAIN, Value::int(map.next_value::<u32>()?)),
        "opaque" => Value::Opaque(map.next_value()?),
        _ => {
            let kind: Result<Scalar, A::Error> = Scalar::deserialize(tag.into_deserializer());
            let kind = kind.map_err(|_| Error::custom(format!("${tag} is not a known tag")))?;
            Value::Scalar(kind, map.next_value()?)
        }
    })
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(ValueVisitor)
    }
}

impl JsonSchema for Value {
    fn schema_name() -> Cow<'static, str> {
        "Value".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "A Python value: plain JSON, or an object whose one key is a tag that starts with `$`." })
    }
}

/// For an `Option<Value>` field that is left out when absent, so that `null` reads as Python's `None`.
pub(crate) fn present<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(input).map(Some)
}

impl Serialize for Fields {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_map(self.iter().map(|(name, value)| (name, value)))
    }
}

struct FieldsVisitor;

impl<'de> Visitor<'de> for FieldsVisitor {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("named values")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}

impl<'de> Deserialize<'de> for Fields {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_map(FieldsVisitor)
    }
}

impl JsonSchema for Fields {
    fn schema_name() -> Cow<'static, str> {
        "Fields".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "object", "additionalProperties": generator.subschema_for::<Value>() })
    }
}

/// A list that mostly has one large item, where a `Vec` would be read with room for four.
pub(crate) struct Few<T>(pub Vec<T>);

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Few<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut items = Vec::with_capacity(1);
        Vec::deserialize_in_place(input, &mut items)?;
        Ok(Self(items))
    }
}
