//! Results of which nothing can be seen but how they serialize.

use std::fmt::{self, Display};

use crate::their_serde::ser::{self, Serialize, Serializer};

use crate::encode::encoded;
use crate::level::Dispatch;
use crate::rt::{Encoder, Object, Value};

impl<T: Serialize> Dispatch<T, 2> {
    pub fn encode(&self, value: &T, encoder: &mut Encoder) -> Value {
        let name = std::any::type_name::<T>();
        match self.serialized(value, encoder) {
            // Text may be all that a type shows of itself, so it is not taken for a `str`.
            Some(Value::Str(text)) => Object { text: Some(text), ..Object::new(name) }.done(),
            other => other.unwrap_or_else(|| Value::Opaque(name.into())),
        }
    }

    pub fn serialized(&self, value: &T, encoder: &mut Encoder) -> Option<Value> {
        encoder.getter(&mut |_| value.serialize(ToValue).ok())
    }
}

#[derive(Debug)]
struct Failed;

impl Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("it does not serialize")
    }
}

impl std::error::Error for Failed {}

impl ser::Error for Failed {
    fn custom<T: Display>(_: T) -> Self {
        Self
    }
}

struct ToValue;

#[derive(Default)]
struct Parts {
    object: Object,
    items: Vec<Value>,
}

fn parts(class: &str) -> Result<Parts, Failed> {
    Ok(Parts { object: Object::new(class), items: Vec::new() })
}

macro_rules! plain {
    ($($method:ident $type:ty),*) => {$(
        fn $method(self, value: $type) -> Result<Value, Failed> {
            Ok(encoded(&value))
        }
    )*};
}

macro_rules! compound {
    ($($kind:ident $method:ident($($parameter:pat, $type:ty);*) => $class:expr;)*) => {$(
        type $kind = Parts;

        fn $method(self, $($parameter: $type),*) -> Result<Parts, Failed> {
            parts($class)
        }
    )*};
}

impl Serializer for ToValue {
    type Ok = Value;
    type Error = Failed;

    plain! {
        serialize_bool bool, serialize_char char, serialize_str &str, serialize_bytes &[u8], serialize_f32 f32, serialize_f64 f64,
        serialize_i8 i8, serialize_i16 i16, serialize_i32 i32, serialize_i64 i64, serialize_i128 i128,
        serialize_u8 u8, serialize_u16 u16, serialize_u32 u32, serialize_u64 u64, serialize_u128 u128
    }

    compound! {
        SerializeSeq serialize_seq(_, Option<usize>) => "";
        SerializeTuple serialize_tuple(_, usize) => "";
        SerializeMap serialize_map(_, Option<usize>) => "";
        SerializeTupleStruct serialize_tuple_struct(_, &str; _, usize) => "";
        SerializeStruct serialize_struct(name, &str; _, usize) => name;
        SerializeTupleVariant serialize_tuple_variant(name, &str; _, u32; variant, &str; _, usize) => &format!("{name}::{variant}");
        SerializeStructVariant serialize_struct_variant(name, &str; _, u32; variant, &str; _, usize) => &format!("{name}::{variant}");
    }

    fn serialize_none(self) -> Result<Value, Failed> {
        Ok(Value::None)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Failed> {
        value.serialize(self)
    }

    fn serialize_unit(self) -> Result<Value, Failed> {
        Ok(Value::None)
    }

    fn serialize_unit_struct(self, name: &str) -> Result<Value, Failed> {
        Ok(Object::new(name).done())
    }

    fn serialize_unit_variant(self, name: &str, _: u32, variant: &str) -> Result<Value, Failed> {
        Ok(Value::member(name, variant))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &str,
        value: &T,
    ) -> Result<Value, Failed> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: &str,
        _: u32,
        variant: &str,
        value: &T,
    ) -> Result<Value, Failed> {
        Ok(Object {
            plain: Some(value.serialize(self)?),
            ..Object::new(&format!("{name}::{variant}"))
        }
        .done())
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<Value, Failed> {
        Ok(Value::Str(value.to_string()))
    }
}

macro_rules! collectors {
    ($($trait:ident [$($method:ident $(($name:ident))?),*] |$parts:ident| $end:expr;)*) => {$(
        impl ser::$trait for Parts {
            type Ok = Value;
            type Error = Failed;

            $(fn $method<T: Serialize + ?Sized>(&mut self, $($name: &'static str,)? value: &T) -> Result<(), Failed> {
                self.items.push(value.serialize(ToValue)?);
                $(self.object.field($name, self.items.pop());)?
                Ok(())
            })*

            fn end(self) -> Result<Value, Failed> {
                let $parts = self;
                Ok($end)
            }
        }
    )*};
}

collectors! {
    SerializeSeq [serialize_element] |parts| Value::List(parts.items);
    SerializeTuple [serialize_element] |parts| Value::Tuple(parts.items);
    SerializeTupleStruct [serialize_field] |parts| Value::Tuple(parts.items);
    SerializeTupleVariant [serialize_field] |parts| Object { plain: Some(Value::Tuple(parts.items)), ..parts.object }.done();
    SerializeStruct [serialize_field(name)] |parts| parts.object.done();
    SerializeStructVariant [serialize_field(name)] |parts| parts.object.done();
    SerializeMap [serialize_key, serialize_value] |parts| Value::Dict(parts.items.chunks_exact(2).map(|pair| (pair[0].clone(), pair[1].clone())).collect());
}
