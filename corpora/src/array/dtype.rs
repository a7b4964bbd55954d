//! The types of an array's elements.

use std::fmt::{self, Display, Formatter};

use num_traits::ToPrimitive;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Scalar, Type, Value, complex};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    Bool,
    UInt8,
    Int8,
    UInt16,
    Int16,
    UInt32,
    Int32,
    UInt64,
    Int64,
    Float32,
    Float64,
    Complex64,
    Complex128,
}

/// An abstract class of numpy's numbers.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Family {
    Floating,
    Integer,
    SignedInteger,
    UnsignedInteger,
    ComplexFloating,
    Inexact,
    Number,
}

impl Family {
    pub fn named(name: &str) -> Option<Self> {
        serde_json::from_value(name.into()).ok()
    }
}

impl Dtype {
    /// The smallest first.
    pub const ALL: [Self; 13] = {
        use Dtype::*;
        [
            Bool, UInt8, Int8, UInt16, Int16, UInt32, Int32, Float32, UInt64, Int64, Float64,
            Complex64, Complex128,
        ]
    };

    /// By any name that numpy takes for it, on a 64-bit machine.
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "bool_" | "?" => Self::Bool,
            "ubyte" | "u1" => Self::UInt8,
            "byte" | "i1" => Self::Int8,
            "ushort" | "u2" => Self::UInt16,
            "short" | "i2" => Self::Int16,
            "uintc" | "u4" => Self::UInt32,
            "intc" | "i4" => Self::Int32,
            "uint" | "uintp" | "u8" => Self::UInt64,
            "int" | "int_" | "intp" | "longlong" | "i8" => Self::Int64,
            "single" | "f4" => Self::Float32,
            "float" | "float_" | "double" | "f8" => Self::Float64,
            "csingle" | "c8" => Self::Complex64,
            "complex" | "cdouble" | "c16" => Self::Complex128,
            _ => Self::ALL.into_iter().find(|dtype| dtype.to_string() == name)?,
        })
    }

    /// What a hint means by a name of numpy's. An abstract class takes its commonest form.
    pub fn hinted(name: &str) -> Option<Self> {
        match Family::named(name) {
            Some(Family::Integer | Family::SignedInteger) => Some(Self::Int64),
            Some(Family::UnsignedInteger) => Some(Self::UInt64),
            Some(Family::Floating) => Some(Self::Float64),
            Some(Family::ComplexFloating) => Some(Self::Complex128),
            Some(Family::Inexact | Family::Number) => None,
            None => Self::named(name),
        }
    }

    pub fn is_complex(self) -> bool {
        self >= Self::Complex64
    }

    /// All, or those of a family.
    pub fn within(family: Option<Family>) -> Vec<Self> {
        let belongs = |dtype: &Self| match (family, dtype.range()) {
            (None, _) => true,
            (Some(Family::Floating), _) => dtype.item() == Type::Float,
            (Some(Family::ComplexFloating), _) => dtype.is_complex(),
            (Some(Family::Inexact), _) => dtype.is_complex() || dtype.item() == Type::Float,
            (Some(Family::Number), _) => *dtype != Self::Bool,
            (Some(Family::Integer), range) => range.is_some(),
            (Some(Family::SignedInteger), range) => range.is_some_and(|(least, _)| least < 0),
            (Some(Family::UnsignedInteger), range) => range.is_some_and(|(least, _)| least == 0),
        };
        Self::ALL.into_iter().filter(belongs).collect()
    }

    /// The one that numpy gives an array of these elements.
    pub fn of_items(items: &[Value]) -> Option<Self> {
        let of = |item: &Value| match item {
            Value::Bool(_) => Some(Self::Bool),
            Value::Int(_) => Some(Self::Int64),
            Value::Float(_) => Some(Self::Float64),
            Value::Scalar(Scalar::Complex, _) => Some(Self::Complex128),
            _ => None,
        };
        let all: Vec<Self> = items.iter().map(of).collect::<Option<_>>()?;
        Some(all.into_iter().max().unwrap_or(Self::Float64))
    }

    /// The Python type of its elements.
    pub fn item(self) -> Type {
        match self {
            Self::Bool => Type::Bool,
            Self::Float32 | Self::Float64 => Type::Float,
            Self::Complex64 | Self::Complex128 => Type::Scalar(Scalar::Complex),
            _ => Type::Int,
        }
    }

    /// The Rust type of its elements. A complex one is num-complex's.
    pub fn rust_name(self) -> String {
        match self {
            Self::Complex64 => "Complex<f32>".into(),
            Self::Complex128 => "Complex<f64>".into(),
            _ => self.to_string().replace("uint", "u").replace("int", "i").replace("float", "f"),
        }
    }

    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            Self::Bool | Self::UInt8 | Self::Int8 => 1,
            Self::UInt16 | Self::Int16 => 2,
            Self::UInt32 | Self::Int32 | Self::Float32 => 4,
            Self::UInt64 | Self::Int64 | Self::Float64 | Self::Complex64 => 8,
            Self::Complex128 => 16,
        }
    }

    /// The least and the greatest element of an integer type.
    pub fn range(self) -> Option<(i128, i128)> {
        let bits = 8 * self.size();
        match self {
            Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64 => Some((0, (1 << bits) - 1)),
            Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64 => {
                Some((-(1 << (bits - 1)), (1 << (bits - 1)) - 1))
            }
            _ => None,
        }
    }

    /// A number as an element, as numpy casts it: an int wraps around, and a float is rounded.
    pub fn cast(self, value: &Value) -> Option<Value> {
        let [real, imaginary] = match value {
            Value::Bool(flag) => [u8::from(*flag).into(), 0.0],
            Value::Int(number) => [number.to_f64()?, 0.0],
            Value::Float(number) => [number.0, 0.0],
            Value::Scalar(Scalar::Complex, text) => complex::parts(text)?,
            _ => return None,
        };
        let single = |number: f64| f64::from(number as f32);
        Some(match self {
            Self::Bool => Value::Bool(real != 0.0 || imaginary != 0.0),
            Self::Float32 => Value::float(single(real)),
            Self::Float64 => Value::float(real),
            Self::Complex64 => complex::value(single(real), single(imaginary)),
            Self::Complex128 => complex::value(real, imaginary),
            _ => {
                let whole = match value {
                    Value::Int(number) => number.to_i128()?,
                    _ => real.to_i128()?,
                };
                let (least, greatest) = self.range()?;
                Value::int(whole.wrapping_sub(least).rem_euclid(greatest - least + 1) + least)
            }
        })
    }

    /// Appends the little-endian bytes of one of its elements.
    pub(super) fn pack(self, item: &Value, bytes: &mut Vec<u8>) {
        let mut float = |number: f64| {
            // Every NaN is one value, and so has one form.
            let number = if number.is_nan() { f64::NAN } else { number };
            match self {
                Self::Float32 | Self::Complex64 => bytes.extend((number as f32).to_le_bytes()),
                _ => bytes.extend(number.to_le_bytes()),
            }
        };
        match item {
            Value::Float(number) => float(number.0),
            Value::Scalar(_, text) => complex::parts(text).into_iter().flatten().for_each(float),
            Value::Int(number) => {
                bytes.extend(&number.to_i128().unwrap_or(0).to_le_bytes()[..self.size()]);
            }
            other => bytes.push(u8::from(*other == Value::Bool(true))),
        }
    }

    /// The element of [`Dtype::size`] bytes.
    pub(super) fn unpack(self, bytes: &[u8]) -> Value {
        let bits = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let float = |bytes: &[u8]| match bytes.len() {
            4 => f32::from_bits(bits(bytes) as u32).into(),
            _ => f64::from_bits(bits(bytes)),
        };
        match (self, self.range()) {
            (Self::Bool, _) => Value::Bool(bits(bytes) != 0),
            (Self::Float32 | Self::Float64, _) => Value::float(float(bytes)),
            (_, Some((0, _))) => Value::int(bits(bytes)),
            (_, Some(_)) => {
                let unused = 64 - 8 * bytes.len();
                Value::int((bits(bytes) << unused).cast_signed() >> unused)
            }
            (_, None) => {
                let (real, imaginary) = bytes.split_at(bytes.len() / 2);
                complex::value(float(real), float(imaginary))
            }
        }
    }
}

impl Display for Dtype {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}
