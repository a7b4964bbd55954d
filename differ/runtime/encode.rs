//! Values from results of the standard library's types.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, LinkedList, VecDeque};
use std::error::Error;
use std::ffi::{OsStr, OsString};
use std::num::{NonZero, ParseFloatError, ParseIntError, TryFromIntError, Wrapping};
use std::ops::{Range, RangeInclusive};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crate::rt::{Encoder, Object, Value, civil};

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be built from a Python value and read back"
)]
pub trait Encode {
    fn encode(&self, encoder: &mut Encoder) -> Value;

    /// A sequence of these, which for `u8` is bytes.
    fn encode_many(items: &[Self], encoder: &mut Encoder) -> Value
    where
        Self: Sized,
    {
        all(items, encoder, Value::List)
    }
}

pub fn encoded<T: Encode + ?Sized>(value: &T) -> Value {
    value.encode(&mut Encoder::default())
}

/// Calls the `from_rust` of a `[type]`, and so tells rustc what that closure takes.
pub fn adapted<'a, T, R>(value: &'a T, convert: impl FnOnce(&'a T) -> R) -> R {
    convert(value)
}

/// Text stands for a value of the standard class of this `kind`, if there is one.
pub fn as_scalar(value: Value, kind: &str) -> Value {
    match value {
        Value::Str(text) if !kind.is_empty() => Value::Scalar(kind.into(), text),
        other => other,
    }
}

pub fn all<T: Encode>(
    items: impl IntoIterator<Item = T>,
    encoder: &mut Encoder,
    kind: fn(Vec<Value>) -> Value,
) -> Value {
    let mut items = items.into_iter();
    encoder.nested(&mut |encoder| {
        let mut values = Vec::new();
        for item in &mut items {
            values.push(item.encode(encoder));
        }
        kind(values)
    })
}

pub fn map<K: Encode, V: Encode>(
    pairs: impl IntoIterator<Item = (K, V)>,
    encoder: &mut Encoder,
) -> Value {
    let mut pairs = pairs.into_iter();
    encoder.nested(&mut |encoder| {
        Value::Dict(
            (&mut pairs).map(|(key, value)| (key.encode(encoder), value.encode(encoder))).collect(),
        )
    })
}

/// An iterator's first items, of which there is one more than the bound if it was cut.
pub fn drained<T: Encode>(mut items: Vec<T>, encoder: &mut Encoder) -> Value {
    let kind = if items.len() > Encoder::items() { Value::Cut } else { Value::Iter };
    items.truncate(Encoder::items());
    all(items, encoder, kind)
}

macro_rules! ints {
    ($($int:ty $({ $($more:tt)* })?),*) => {$(
        impl Encode for $int {
            fn encode(&self, _: &mut Encoder) -> Value {
                match i64::try_from(*self).ok() {
                    Some(number) => Value::Int(number),
                    None => Value::Digits(self.to_string()),
                }
            }
            $($($more)*)?
        }

        impl Encode for NonZero<$int> {
            fn encode(&self, encoder: &mut Encoder) -> Value {
                self.get().encode(encoder)
            }
        }
    )*};
}

ints!(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize, u8 {
    fn encode_many(items: &[u8], _: &mut Encoder) -> Value {
        Value::Bytes(items.to_vec())
    }
});

/// Each row is a type and the value of `this`.
macro_rules! encodes {
    (|$this:ident, $encoder:ident| $([$($generics:tt)*] $type:ty => $value:expr;)*) => {$(
        impl<$($generics)*> $crate::encode::Encode for $type {
            fn encode(&self, $encoder: &mut $crate::rt::Encoder) -> $crate::rt::Value {
                let $this = self;
                let _ = ($this, &$encoder);
                $value
            }
        }
    )*};
}

encodes! { |this, encoder|
    [] () => Value::None;
    [] bool => Value::Bool(*this);
    [] f64 => Value::Float(*this);
    [] f32 => Value::Float((*this).into());
    [] char => Value::Str(this.to_string());
    [] str => Value::Str(this.into());
    [] String => Value::Str(this.clone());
    [] OsStr => this.to_string_lossy().encode(encoder);
    [] OsString => this.to_string_lossy().encode(encoder);
    [] Path => Value::scalar("path", this.display());
    [] PathBuf => Value::scalar("path", this.display());
    [] Duration => civil::from_nanos(this.as_nanos() as i128);
    [] Ordering => Value::Int(*this as i64);

    [T: Encode + ?Sized] &T => (**this).encode(encoder);
    [T: Encode + ?Sized] &mut T => (**this).encode(encoder);
    [T: Encode + ?Sized] Box<T> => (**this).encode(encoder);
    [T: Encode + ?Sized] Rc<T> => (**this).encode(encoder);
    [T: Encode + ?Sized] Arc<T> => (**this).encode(encoder);
    [T: Encode + ?Sized + ToOwned] Cow<'_, T> => (**this).encode(encoder);
    [T: Encode + Copy] Cell<T> => this.get().encode(encoder);
    [T: Encode] RefCell<T> => this.try_borrow().map_or(Value::Opaque("RefCell".into()), |inner| inner.encode(encoder));
    [T: Encode] Wrapping<T> => this.0.encode(encoder);
    [T: Encode] Reverse<T> => this.0.encode(encoder);
    [T: Encode] io::Cursor<T> => this.get_ref().encode(encoder);
    [T: Encode] Option<T> => this.as_ref().map_or(Value::None, |inner| inner.encode(encoder));
    [T: Encode, E] Result<T, E> => this.as_ref().map_or(Value::member("Result", "Err"), |inner| inner.encode(encoder));

    [T: Encode] [T] => T::encode_many(this, encoder);
    [T: Encode] Vec<T> => T::encode_many(this, encoder);
    [T: Encode, const N: usize] [T; N] => T::encode_many(this, encoder);
    [T: Encode] VecDeque<T> => all(this, encoder, Value::List);
    [T: Encode] LinkedList<T> => all(this, encoder, Value::List);
    [T: Encode] BTreeSet<T> => all(this, encoder, Value::Set);
    [T: Encode, S] HashSet<T, S> => all(this, encoder, Value::Set);
    [K: Encode, V: Encode] BTreeMap<K, V> => map(this, encoder);
    [K: Encode, V: Encode, S] HashMap<K, V, S> => match map(this, encoder) { Value::Dict(pairs) => Value::Hashed(pairs), other => other };

    [] io::Error => with_kind("io::Error", &this.kind());
    [] ParseIntError => with_kind("ParseIntError", this.kind());
}

// A range inside a result may stand for a span or for its items, so it is left unobserved.
encodes! { |this, encoder|
    [T] Range<T> => Value::Opaque("Range".into());
    [T] RangeInclusive<T> => Value::Opaque("RangeInclusive".into());
}

fn with_kind<K: fmt::Debug>(class: &str, kind: &K) -> Value {
    let mut error = Object::new(class);
    let kinds = std::any::type_name::<K>().rsplit("::").next().unwrap_or_default();
    error.field("kind", Some(Value::member(kinds, &format!("{kind:?}"))));
    error.done()
}

macro_rules! tuples {
    ($($($part:ident $index:tt)+;)*) => {$(
        impl<$($part: Encode),+> Encode for ($($part,)+) {
            fn encode(&self, encoder: &mut Encoder) -> Value {
                encoder.nested(&mut |encoder| Value::Tuple(vec![$(self.$index.encode(encoder)),+]))
            }
        }
    )*};
}

tuples! {
    A 0;
    A 0 B 1;
    A 0 B 1 C 2;
    A 0 B 1 C 2 D 3;
    A 0 B 1 C 2 D 3 E 4;
    A 0 B 1 C 2 D 3 E 4 F 5;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8;
    A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9;
}

/// Encodes an error if it is of one type.
pub type Downcast = fn(&(dyn Error + 'static), &mut Encoder) -> Option<Value>;

pub fn downcast<E: Error + Encode + 'static>(
    error: &(dyn Error + 'static),
    encoder: &mut Encoder,
) -> Option<Value> {
    Some(error.downcast_ref::<E>()?.encode(encoder))
}

macro_rules! errors {
    ($($error:ty => $name:literal),*) => {
        encodes! { |this, encoder| $([] $error => Object::new($name).done();)* }
        const STANDARD_ERRORS: &[Downcast] = &[downcast::<io::Error>, downcast::<ParseIntError>, $(downcast::<$error>),*];
    };
}

errors! {
    ParseFloatError => "ParseFloatError", TryFromIntError => "TryFromIntError", fmt::Error => "fmt::Error",
    std::str::Utf8Error => "Utf8Error", std::str::ParseBoolError => "ParseBoolError",
    std::string::FromUtf8Error => "FromUtf8Error", std::char::ParseCharError => "ParseCharError"
}

/// The first error of a known type among an error and its sources.
fn inside(error: &(dyn Error + 'static), encoder: &mut Encoder) -> Value {
    let chain = std::iter::successors(Some(error), |&error| error.source()).take(16);
    let mut casts = chain.flat_map(|error| {
        crate::ERRORS.iter().chain(STANDARD_ERRORS).map(move |cast| (cast, error))
    });
    casts
        .find_map(|(cast, error)| cast(error, encoder))
        .unwrap_or(Value::Opaque("dyn Error".into()))
}

encodes! { |this, encoder|
    [] dyn Error + 'static => inside(this, encoder);
    [] dyn Error + Send + 'static => inside(this, encoder);
    [] dyn Error + Send + Sync + 'static => inside(this, encoder);
}
