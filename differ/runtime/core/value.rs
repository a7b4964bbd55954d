//! Values as the harness reads and writes them.

use std::fmt::{self, Display};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::bytes::{Reader, Writer, tag};

#[derive(Debug, Clone, PartialEq)]
pub enum Value {
    None,
    Bool(bool),
    Int(i64),
    /// An int that may lie beyond 64 bits, in decimal digits.
    Digits(String),
    Float(f64),
    Str(String),
    Bytes(Vec<u8>),
    List(Vec<Value>),
    Tuple(Vec<Value>),
    Set(Vec<Value>),
    Dict(Vec<(Value, Value)>),
    /// From the port, a map that has no order.
    Hashed(Vec<(Value, Value)>),
    Iter(Vec<Value>),
    Cut(Vec<Value>),
    /// The lower-case name of a class of Python's library, and the value as text.
    Scalar(String, String),
    Array(Box<Array>),
    Member(Box<Member>),
    Object(Box<Object>),
    New(Box<New>),
    /// What pyrity makes itself: its class, the parameter that it is passed as, and its arguments.
    StandIn(String, String, Vec<Value>),
    /// From the port, the name of a type; to the port, what the argument is.
    Opaque(String),
    /// An omitted argument whose default cannot be stored.
    Unknown,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Array {
    /// From the port, the Rust type of its elements.
    pub dtype: String,
    pub shape: Vec<usize>,
    pub layout: u8,
    /// The elements, as nested lists.
    pub nested: Value,
}

impl Array {
    /// From elements that come row by row.
    pub fn nest(shape: &[usize], items: &mut dyn Iterator<Item = Value>) -> Value {
        match shape.split_first() {
            Some((&length, inner)) => {
                Value::List((0..length).map(|_| Self::nest(inner, items)).collect())
            }
            None => items.next().unwrap_or(Value::None),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Member {
    pub class: String,
    /// To the port, without case and underscores.
    pub name: String,
    pub value: Option<Value>,
    pub text: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Object {
    pub class: String,
    pub fields: Vec<(&'static str, Value)>,
    pub plain: Option<Value>,
    pub text: Option<String>,
}

/// An instance of a Python class, as an argument.
#[derive(Debug, Clone, PartialEq)]
pub struct New {
    /// The binding that constructs it, if one takes these arguments.
    pub constructor: Option<usize>,
    pub args: Vec<Value>,
    /// The names of the arguments, if they are the instance's fields.
    pub fields: Vec<String>,
}

impl Value {
    pub fn scalar(kind: &str, text: impl Display) -> Self {
        Self::Scalar(kind.into(), text.to_string())
    }

    pub fn member(class: &str, name: &str) -> Self {
        Self::variant(class, name, None, None)
    }

    /// A variant without data, with its explicit discriminant and what it displays.
    pub fn variant(class: &str, name: &str, value: Option<Value>, text: Option<String>) -> Self {
        Self::Member(Box::new(Member { class: class.into(), name: name.into(), value, text }))
    }

    /// The items of a list, tuple, set or iterator; the rows of an array, if they tell its shape.
    pub fn items(&self) -> Option<&[Value]> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) | Self::Iter(items) => {
                Some(items)
            }
            Self::Array(array) if !array.shape.iter().rev().skip(1).any(|&length| length == 0) => {
                array.nested.items()
            }
            _ => None,
        }
    }

    /// What kind of value it is, for a message.
    pub fn kind(&self) -> String {
        let kind = match self {
            Self::None => "None",
            Self::Bool(_) => "a bool",
            Self::Int(_) | Self::Digits(_) => "an int",
            Self::Float(_) => "a float",
            Self::Str(_) => "a str",
            Self::Bytes(_) => "bytes",
            Self::List(_) => "a list",
            Self::Tuple(_) => "a tuple",
            Self::Set(_) => "a set",
            Self::Dict(_) | Self::Hashed(_) => "a dict",
            Self::Iter(_) | Self::Cut(_) => "an iterator",
            Self::Scalar(kind, _) if kind == "offset" => "a timezone",
            Self::Scalar(kind, _) => return format!("a {kind}"),
            Self::Array(array) if self.items().is_none() && !array.shape.is_empty() => {
                "the shape of an array without rows"
            }
            Self::Array(array) => {
                return format!("a {}-dimensional array of {}", array.shape.len(), array.dtype);
            }
            Self::Member(_) => "this enum member",
            Self::Object(_) | Self::New(_) => "this object",
            Self::StandIn(class, ..) => return format!("a {class}"),
            Self::Opaque(what) => what,
            Self::Unknown => "a default that cannot be stored",
        };
        kind.into()
    }

    pub(super) fn read(input: &mut Reader) -> Option<Self> {
        Some(match input.byte()? {
            tag::NONE => Self::None,
            tag::TRUE => Self::Bool(true),
            tag::FALSE => Self::Bool(false),
            tag::INT => Self::Int(input.signed()?),
            tag::DIGITS => Self::Digits(input.text()?),
            tag::FLOAT => Self::Float(f64::from_bits(input.number()?)),
            tag::STR => Self::Str(input.text()?),
            tag::BYTES => Self::Bytes(input.bytes()?.to_vec()),
            tag::LIST => Self::List(input.many(Self::read)?),
            tag::TUPLE => Self::Tuple(input.many(Self::read)?),
            tag::SET => Self::Set(input.many(Self::read)?),
            tag::ITER => Self::Iter(input.many(Self::read)?),
            tag::DICT => Self::Dict(input.many(|pair| Self::read(pair).zip(Self::read(pair)))?),
            tag::SCALAR => Self::Scalar(input.text()?, input.text()?),
            tag::ARRAY => Self::Array(Box::new(Array {
                dtype: input.text()?,
                shape: input.many(Reader::count)?,
                layout: input.byte()?,
                nested: Self::read(input)?,
            })),
            tag::MEMBER => Self::Member(Box::new(Member {
                class: input.text()?,
                name: input.text()?,
                value: input.maybe(Self::read)?,
                text: None,
            })),
            tag::NEW => Self::New(Box::new(New {
                constructor: input.maybe(Reader::count)?,
                args: input.many(Self::read)?,
                fields: input.many(Reader::text)?,
            })),
            tag::STAND_IN => Self::StandIn(input.text()?, input.text()?, input.many(Self::read)?),
            tag::OPAQUE => Self::Opaque(input.text()?),
            tag::UNKNOWN => Self::Unknown,
            _ => return None,
        })
    }

    pub(super) fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        let all = |out: &'w mut Writer, tag, items: &[Value]| {
            items.iter().fold(out.byte(tag).count(items.len()), |out, item| item.write(out))
        };
        match self {
            Self::None => out.byte(tag::NONE),
            Self::Bool(flag) => out.byte(if *flag { tag::TRUE } else { tag::FALSE }),
            Self::Int(number) => out.byte(tag::INT).signed(*number),
            Self::Digits(digits) => out.byte(tag::DIGITS).text(digits),
            Self::Float(number) => out.byte(tag::FLOAT).number(number.to_bits()),
            Self::Str(text) => out.byte(tag::STR).text(text),
            Self::Bytes(bytes) => out.byte(tag::BYTES).bytes(bytes),
            Self::List(items) => all(out, tag::LIST, items),
            Self::Tuple(items) => all(out, tag::TUPLE, items),
            Self::Set(items) => all(out, tag::SET, items),
            Self::Iter(items) => all(out, tag::ITER, items),
            Self::Cut(items) => all(out, tag::CUT, items),
            Self::Dict(pairs) | Self::Hashed(pairs) => {
                let tag = if matches!(self, Self::Dict(_)) { tag::DICT } else { tag::HASHED };
                let out = out.byte(tag).count(pairs.len());
                pairs.iter().fold(out, |out, (key, value)| value.write(key.write(out)))
            }
            Self::Scalar(kind, text) => out.byte(tag::SCALAR).text(kind).text(text),
            Self::Array(array) => {
                let out = out.byte(tag::ARRAY).text(&array.dtype).count(array.shape.len());
                array.nested.write(array.shape.iter().fold(out, |out, &length| out.count(length)))
            }
            Self::Member(member) => maybe(
                member.value.as_ref(),
                out.byte(tag::MEMBER).text(&member.class).text(&member.name),
            )
            .maybe_text(member.text.as_deref()),
            Self::Object(object) => object.write(out.byte(tag::OBJECT)),
            Self::Opaque(name) => out.byte(tag::OPAQUE).text(name),
            Self::New(_) | Self::StandIn(..) | Self::Unknown => {
                out.byte(tag::OPAQUE).text("argument")
            }
        }
    }
}

pub(super) fn maybe<'w>(value: Option<&Value>, out: &'w mut Writer) -> &'w mut Writer {
    match value {
        Some(value) => value.write(out.byte(1)),
        None => out.byte(0),
    }
}

impl Object {
    pub fn new(class: &str) -> Self {
        Self { class: class.into(), ..Self::default() }
    }

    pub fn field(&mut self, name: &'static str, value: Option<Value>) {
        self.fields.extend(value.map(|value| (name, value)));
    }

    /// Adds what `Display` gives, unless it fails.
    pub fn show(&mut self, value: &dyn Display) {
        let mut text = String::new();
        let written =
            catch_unwind(AssertUnwindSafe(|| fmt::write(&mut text, format_args!("{value}"))));
        self.text = matches!(written, Ok(Ok(()))).then_some(text);
    }

    pub fn done(self) -> Value {
        Value::Object(Box::new(self))
    }

    fn write<'w>(&self, out: &'w mut Writer) -> &'w mut Writer {
        let out = out.text(&self.class).count(self.fields.len());
        let out = self.fields.iter().fold(out, |out, (name, value)| value.write(out.text(name)));
        maybe(self.plain.as_ref(), out).maybe_text(self.text.as_deref())
    }
}

pub(super) static FOLLOWS_LONG: AtomicBool = AtomicBool::new(false);

/// Keeps a result finite, although it may be cyclic, or have getters that make more of its kind.
#[derive(Default)]
pub struct Encoder {
    depth: usize,
    getters: usize,
    containers: usize,
}

impl Encoder {
    const DEPTH: usize = 48;
    const GETTERS: usize = 4;
    const CONTAINERS: usize = 1_000_000;

    /// How many items are taken from an iterator, as on the Python's side.
    pub fn items() -> usize {
        if FOLLOWS_LONG.load(Relaxed) { 1_000_000 } else { 1000 }
    }

    /// Encodes a value that holds others.
    pub fn nested(&mut self, encode: &mut dyn FnMut(&mut Self) -> Value) -> Value {
        self.containers += 1;
        if self.depth >= Self::DEPTH || self.containers > Self::CONTAINERS {
            return Value::Opaque("a value past the limits of depth and size".into());
        }
        self.depth += 1;
        let value = encode(self);
        self.depth -= 1;
        value
    }

    /// Reads a getter that the vector did not ask for, so that its failure is not the call's.
    pub fn getter(&mut self, read: &mut dyn FnMut(&mut Self) -> Option<Value>) -> Option<Value> {
        let (depth, getters) = (self.depth, self.getters);
        if getters >= Self::GETTERS {
            return None;
        }
        self.getters += 1;
        let value = catch_unwind(AssertUnwindSafe(|| read(self)));
        (self.depth, self.getters) = (depth, getters);
        value.ok().flatten()
    }
}
