//! Exact values, as they pass between the legacy, the corpus and the port.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use num_bigint::BigInt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How deeply a stored value may nest. One level takes up to three levels of JSON, whose readers
/// commonly stop at 128.
pub const MAX_DEPTH: usize = 40;

/// A value. `==` is identity of the stored form; what counts as parity is the verdict's business.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    #[default]
    None,
    Bool(bool),
    Int(BigInt),
    Float(Float),
    Str(String),
    /// The code points of a Python `str` that holds a lone surrogate, which no Rust string can.
    Surrogates(Vec<u32>),
    /// `bytes` or `bytearray`; from a port, any sequence of `u8`.
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    /// Sorted; build it with [`Value::set`].
    Set(Vec<Value>),
    /// Pairs in insertion order.
    Dict(Vec<(Value, Value)>),
    /// A dict whose order the Python chose; from a port, a map that has an order.
    OrderedDict(Vec<(Value, Value)>),
    /// A list in the order of a set, which the Python does not promise. It is stored sorted.
    Unordered(Vec<Value>),
    /// Stands for a redacted `str` or `bytes` in an outcome, by the hash of its bytes.
    Digest(crate::Hash),
    /// An iterator, drained to its end.
    Iter(Vec<Value>),
    /// The first items of an iterator that ran past its bound.
    Cut(Vec<Value>),
    /// A value of a standard library class, in the text form that [`Scalar`] gives.
    Scalar(Scalar, String),
    /// A numpy array; from a port, one of ndarray's.
    Array(Box<crate::Array>),
    Member(Box<Member>),
    Object(Box<Object>),
    New(Box<New>),
    Built(Box<Built>),
    /// Something of which nothing can be compared, by the name of its type.
    Opaque(String),
}

/// A float that equals itself: every NaN is one value, and `-0.0` is not `0.0`.
#[derive(Debug, Clone, Copy)]
pub struct Float(pub f64);

impl Float {
    fn canonical(self) -> f64 {
        if self.0.is_nan() { f64::NAN } else { self.0 }
    }
}

impl PartialEq for Float {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Float {}

impl PartialOrd for Float {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Float {
    fn cmp(&self, other: &Self) -> Ordering {
        self.canonical().total_cmp(&other.canonical())
    }
}

impl Hash for Float {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.canonical().to_bits().hash(state);
    }
}

/// The standard library classes that are stored as text.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Scalar {
    /// `str(value)`: `1.50`, `1E+3`, `NaN`.
    Decimal,
    /// In lowest terms, always with a denominator: `-3/1`.
    Fraction,
    /// `repr(value)`: `(1+2j)`.
    Complex,
    /// `isoformat()`: `2024-02-29`.
    Date,
    /// `isoformat()`: `23:59:59`, `23:59:59.500000`; nine digits where a port has nanoseconds.
    Time,
    /// `isoformat()`: a date, `T`, a time, and `+01:00` if it is aware; then `[Europe/Paris]` if it
    /// is in a named zone. There an argument may lack the offset, and is the earlier of two such times.
    DateTime,
    /// A `timezone`: `+01:00`.
    Offset,
    /// The key of a `ZoneInfo`: `Europe/Paris`.
    Zone,
    /// Whole microseconds: `-1500000`; with three decimals where a port has nanoseconds.
    TimeDelta,
    /// Lower case, with hyphens.
    Uuid,
    /// `str(value)`.
    Path,
}

impl Scalar {
    /// By the dotted name of its class.
    pub fn of_class(name: &str) -> Option<Self> {
        Some(match name {
            "decimal.Decimal" => Self::Decimal,
            "fractions.Fraction" => Self::Fraction,
            "complex" => Self::Complex,
            "datetime.date" => Self::Date,
            "datetime.time" => Self::Time,
            "datetime.datetime" => Self::DateTime,
            "datetime.timezone" => Self::Offset,
            "zoneinfo.ZoneInfo" => Self::Zone,
            "datetime.timedelta" => Self::TimeDelta,
            "uuid.UUID" => Self::Uuid,
            "pathlib.Path" => Self::Path,
            _ => return None,
        })
    }

    /// What the harness calls it.
    pub fn word(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

/// A member of an `Enum`, or a Rust variant without data.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Member {
    pub class: String,
    pub name: String,
    /// Present only where the member also is its value: `IntEnum`, `StrEnum`, flags. From a port,
    /// the variant's explicit discriminant.
    #[serde(default, deserialize_with = "crate::json::present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<Value>,
    /// From a port, what `Display` gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// What can be seen of an object or a struct that a call produced.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Object {
    /// The qualified Python class; from a port, `Type` or `Type::Variant`.
    pub class: String,
    /// Public attributes and properties; from a port, public fields and getters.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
    /// The built-in value that it also is: a named tuple's tuple, a newtype's content.
    #[serde(default, deserialize_with = "crate::json::present")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub plain: Option<Value>,
    /// What the class's own `__str__`, or `Display`, gives.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// An object as an argument: how to construct it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct New {
    pub class: String,
    /// The arguments of the class's `__init__`, named as in a [`crate::Call`].
    pub args: Fields,
}

/// An argument that the port gets as a plain value, and the Python as an instance that is built from
/// that: a special container, a subclass of a standard class, or what `[type]` describes.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Built {
    pub class: String,
    pub value: Value,
    /// The `tzinfo` of a `datetime` or a `time`, or the dotted name of the global that holds it.
    #[serde(default, skip_serializing_if = "Value::is_none")]
    pub zone: Value,
}

/// Named values in a fixed order.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fields(pub Vec<(String, Value)>);

impl Fields {
    pub fn get(&self, name: &str) -> Option<&Value> {
        self.iter().find(|(key, _)| key == name).map(|(_, value)| value)
    }

    pub fn iter(&self) -> std::slice::Iter<'_, (String, Value)> {
        self.0.iter()
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.iter().map(|(_, value)| value)
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.0.iter_mut().map(|(_, value)| value)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl FromIterator<(String, Value)> for Fields {
    fn from_iter<I: IntoIterator<Item = (String, Value)>>(pairs: I) -> Self {
        Self(pairs.into_iter().collect())
    }
}

impl Value {
    pub fn int(number: impl Into<BigInt>) -> Self {
        Self::Int(number.into())
    }

    pub fn float(number: f64) -> Self {
        Self::Float(Float(number))
    }

    pub fn str(text: impl Into<String>) -> Self {
        Self::Str(text.into())
    }

    pub fn built(class: &str, value: Value) -> Self {
        Self::Built(Box::new(Built { class: class.into(), value, zone: Self::None }))
    }

    /// Text where the bytes are UTF-8, so that equal values mean equal bytes.
    pub fn content(bytes: Vec<u8>) -> Self {
        String::from_utf8(bytes).map_or_else(|error| Self::Bytes(error.into_bytes()), Self::Str)
    }

    /// The bytes of a text or of bytes; none of anything else.
    pub fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Str(text) => text.as_bytes(),
            Self::Bytes(bytes) => bytes,
            _ => &[],
        }
    }

    /// A dict with texts for keys.
    pub fn dict<K: Into<String>>(pairs: impl IntoIterator<Item = (K, Value)>) -> Self {
        Self::Dict(pairs.into_iter().map(|(key, value)| (Self::str(key), value)).collect())
    }

    pub fn is_none(&self) -> bool {
        matches!(self, Self::None)
    }

    /// A list whose order does not count, in its one stored order.
    pub fn unordered(mut items: Vec<Value>) -> Self {
        items.sort();
        Self::Unordered(items)
    }

    /// A set in its one stored order, whatever order its members came in.
    pub fn set(mut members: Vec<Value>) -> Self {
        members.sort();
        members.dedup();
        Self::Set(members)
    }

    /// The values directly inside this one.
    pub fn children(&self) -> Vec<&Value> {
        match self {
            Self::List(items)
            | Self::Tuple(items)
            | Self::Set(items)
            | Self::Iter(items)
            | Self::Unordered(items)
            | Self::Cut(items) => items.iter().collect(),
            Self::Dict(pairs) | Self::OrderedDict(pairs) => {
                pairs.iter().flat_map(|(key, value)| [key, value]).collect()
            }
            Self::Object(object) => object.fields.values().chain(&object.plain).collect(),
            Self::New(new) => new.args.values().collect(),
            Self::Array(array) => array.items.iter().collect(),
            Self::Built(built) => [&built.value]
                .into_iter()
                .chain(Some(&built.zone).filter(|it| !it.is_none()))
                .collect(),
            _ => Vec::new(),
        }
    }

    /// The pairs of a dict, whether or not its order counts.
    pub fn pairs(&self) -> Option<&[(Value, Value)]> {
        match self {
            Self::Dict(pairs) | Self::OrderedDict(pairs) => Some(pairs),
            _ => None,
        }
    }

    /// [`Value::children`], to be changed.
    pub fn children_mut(&mut self) -> Vec<&mut Value> {
        match self {
            Self::List(items)
            | Self::Tuple(items)
            | Self::Set(items)
            | Self::Iter(items)
            | Self::Unordered(items)
            | Self::Cut(items) => items.iter_mut().collect(),
            Self::Dict(pairs) | Self::OrderedDict(pairs) => {
                pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect()
            }
            Self::Object(object) => {
                let fields = object.fields.0.iter_mut().map(|(_, value)| value);
                fields.chain(&mut object.plain).collect()
            }
            Self::Array(array) => array.items.iter_mut().collect(),
            Self::Built(built) => {
                let zone = Some(&mut built.zone).filter(|it| !it.is_none());
                [&mut built.value].into_iter().chain(zone).collect()
            }
            Self::New(new) => new.args.0.iter_mut().map(|(_, value)| value).collect(),
            _ => Vec::new(),
        }
    }

    /// Those of the arrays that it is or holds, but for the arguments of a constructor.
    pub fn dtypes(&self) -> Vec<crate::Dtype> {
        match self {
            Self::Array(array) => vec![array.dtype()],
            Self::New(_) => Vec::new(),
            _ => self.children().into_iter().flat_map(Self::dtypes).collect(),
        }
    }

    /// Says of each dict in it that it has an order, as those of a port in Python or JSON do.
    pub fn keep_dict_order(&mut self) {
        if let Self::Dict(pairs) = self {
            *self = Self::OrderedDict(std::mem::take(pairs));
        }
        self.children_mut().into_iter().for_each(Self::keep_dict_order);
    }

    /// What stands for a redacted text or bytes; nothing for any other value.
    pub fn digest(&self) -> Option<Self> {
        match self {
            Self::Str(text) => Some(Self::Digest(crate::Hash::of(text.as_bytes()))),
            Self::Bytes(bytes) => Some(Self::Digest(crate::Hash::of(bytes))),
            _ => None,
        }
    }

    /// Whether `test` holds for this value or one inside it.
    pub fn any(&self, test: &mut impl FnMut(&Value) -> bool) -> bool {
        test(self)
            || match self {
                Self::Bool(_) | Self::Int(_) | Self::Float(_) | Self::Str(_) => false,
                Self::List(items) | Self::Tuple(items) => items.iter().any(|it| it.any(test)),
                _ => self.children().into_iter().any(|child| child.any(test)),
            }
    }

    /// How much there is to read; the smallest witness is the one with the least weight.
    pub fn weight(&self) -> u64 {
        let bare_weight = match self {
            Self::None => 0,
            Self::Bool(flag) => u64::from(*flag),
            Self::Int(number) => {
                number.bits() * 2 + u64::from(number.sign() == num_bigint::Sign::Minus)
            }
            Self::Float(Float(number)) if number.is_finite() => {
                4 * format!("{number:?}").len() as u64
            }
            Self::Str(text) => text.chars().map(char_weight).sum(),
            Self::Scalar(_, text) => 8 * text.len() as u64,
            Self::Bytes(bytes) => bytes.iter().map(|&byte| char_weight(byte.into())).sum(),
            Self::Surrogates(points) => 24 * points.len() as u64,
            Self::Float(_) => 24,
            Self::Array(array) => {
                let lengths: usize = array.shape().iter().map(|length| length + 1).sum();
                lengths as u64 + 8 * array.layout() as u64
            }
            _ => 0,
        };
        bare_weight + self.children().into_iter().map(|child| 16 + child.weight()).sum::<u64>()
    }
}

fn char_weight(char: char) -> u64 {
    match char {
        'a' | '0' => 16,
        _ if char.is_ascii_alphanumeric() => 17,
        ' '..='~' => 18,
        _ => 18 + char.len_utf8() as u64,
    }
}
