//! Arguments from values. Inference picks the type, and what is borrowed is leaked.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, LinkedList, VecDeque};
use std::ffi::{OsStr, OsString};
use std::hash::{BuildHasher, Hash};
use std::num::{NonZero, Wrapping};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::encode::{Encode, encoded};
use crate::rt::{Call, Callback, Refusal, Stop, Stream, Value, civil};

#[diagnostic::on_unimplemented(message = "a `{Self}` cannot be built from a Python value")]
pub trait Decode: Sized + 'static {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal>;

    /// A sequence of these, which for some types is more than a list.
    fn decode_many(value: &Value, call: &Call) -> Result<Vec<Self>, Refusal> {
        items(value, call)
    }
}

/// The argument of the Python parameter of this index.
pub fn arg<T: Decode>(call: &Call, param: usize) -> Result<T, Stop> {
    T::decode(call.value(param), call).map_err(|refusal| Stop::Refused(param, refusal))
}

fn items<T: Decode>(value: &Value, call: &Call) -> Result<Vec<T>, Refusal> {
    let items = value.items().ok_or_else(|| Refusal::kind::<[T]>(value))?;
    let mut decoded = Vec::with_capacity(items.len());
    for item in items {
        decoded.push(T::decode(item, call).map_err(|refusal| of_whole::<[T]>(value, refusal))?);
    }
    Ok(decoded)
}

/// Calls the `to_rust` of a `[type]`. Where that is of a standard class, it takes only values of
/// this `kind`, as they are or as their text.
pub fn adapted<A: Decode, R>(
    value: &Value,
    kind: &str,
    call: &Call,
    convert: impl FnOnce(A) -> R,
) -> Result<R, Refusal> {
    if kind.is_empty() {
        return A::decode(value, call).map(convert);
    }
    let text = match value {
        Value::Int(_) | Value::Digits(_) if kind == "decimal" => {
            number_text::<R>(value, kind, call)?
        }
        _ => civil::text(value, kind).ok_or_else(|| Refusal::kind::<R>(value))?.into(),
    };
    let as_text = |refusal| A::decode(&Value::Str(text), call).map_err(|_| refusal);
    A::decode(value, call).or_else(as_text).map(convert)
}

/// The elements of an array are all of one kind, so it is the array that does not fit.
pub fn of_whole<T: ?Sized>(value: &Value, refusal: Refusal) -> Refusal {
    let is_about_kind =
        matches!(value, Value::Array(_)) && refusal.cause.starts_with("cannot take");
    if is_about_kind { Refusal::kind::<T>(value) } else { refusal }
}

pub fn pairs<K: Decode, V: Decode>(value: &Value, call: &Call) -> Result<Vec<(K, V)>, Refusal> {
    let Value::Dict(pairs) = value else { return Err(Refusal::kind::<HashMap<K, V>>(value)) };
    pairs.iter().map(|(key, value)| Ok((K::decode(key, call)?, V::decode(value, call)?))).collect()
}

/// A set, unless it would lose members of a list.
pub fn set<T: Decode, S: FromIterator<T>>(
    value: &Value,
    call: &Call,
    length: fn(&S) -> usize,
) -> Result<S, Refusal> {
    let members = items(value, call)?;
    let count = members.len();
    let set = members.into_iter().collect();
    if length(&set) == count {
        Ok(set)
    } else {
        Err(Refusal::because::<S>("cannot hold an item twice"))
    }
}

/// An enum member that also is its value, as that value.
pub fn plain<'v>(value: &'v Value, call: &Call) -> &'v Value {
    match value {
        Value::Member(member) if !call.is_strict() => member.value.as_ref().unwrap_or(value),
        _ => value,
    }
}

/// The text of a scalar of this kind, or of an int, which any exact number can hold.
pub fn number_text<T>(value: &Value, kind: &str, call: &Call) -> Result<String, Refusal> {
    match value {
        Value::Scalar(its_kind, text) if its_kind == kind => Ok(text.clone()),
        _ if kind != "int" && call.is_strict() => Err(Refusal::kind::<T>(value)),
        Value::Int(number) => Ok(number.to_string()),
        Value::Digits(digits) => Ok(digits.clone()),
        _ => Err(Refusal::kind::<T>(value)),
    }
}

/// Whether a value stands for a variant without data, of this folded name.
pub fn is_named(value: &Value, name: &str, literals: &[&str], is_none: bool) -> bool {
    match value {
        Value::Member(member) => member.name == name,
        Value::Str(text) => literals.contains(&text.as_str()),
        Value::None => is_none,
        _ => false,
    }
}

/// The values for a struct's fields, from a dict or a record that has these and no others.
pub fn fields<'v, T>(value: &'v Value, names: &[&[&str]]) -> Result<Vec<&'v Value>, Refusal> {
    let given: Vec<(&str, &Value)> = match value {
        Value::New(new) if new.fields.len() == new.args.len() => {
            new.fields.iter().map(String::as_str).zip(&new.args).collect()
        }
        Value::Dict(pairs) => pairs
            .iter()
            .map(|(key, value)| (if let Value::Str(key) = key { key } else { "" }, value))
            .collect(),
        _ => return Err(Refusal::kind::<T>(value)),
    };
    let mut found = vec![&Value::Unknown; names.len()];
    for (key, value) in given {
        let place = names.iter().position(|spellings| spellings.contains(&key));
        found[place.ok_or_else(|| Refusal::because::<T>("has no field for one of its keys"))?] =
            value;
    }
    Ok(found)
}

macro_rules! ints {
    ($($int:ty $({ $($more:tt)* })?),*) => {$(
        impl Decode for $int {
            fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
                let fitted = match plain(value, call) {
                    Value::Int(number) => Self::try_from(*number).ok(),
                    Value::Digits(digits) => digits.parse().ok(),
                    other => return Err(Refusal::kind::<Self>(other)),
                };
                fitted.ok_or_else(Refusal::range::<Self>)
            }
            $($($more)*)?
        }

        impl Decode for NonZero<$int> {
            fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
                Self::new(<$int>::decode(value, call)?).ok_or_else(Refusal::range::<Self>)
            }
        }
    )*};
}

ints!(i8, i16, i32, i64, i128, isize, u16, u32, u64, u128, usize, u8 {
    fn decode_many(value: &Value, call: &Call) -> Result<Vec<u8>, Refusal> {
        if let Value::Bytes(bytes) = value { Ok(bytes.clone()) } else { items(value, call) }
    }
});

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl Decode for $float {
            fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
                let (near, exact) = match value {
                    Value::Float(number) => return Ok(*number as Self),
                    Value::Int(number) if !call.is_strict() => {
                        (*number as Self, *number as Self as i128 == i128::from(*number))
                    }
                    Value::Digits(digits) if !call.is_strict() => {
                        let near: Self = digits.parse().unwrap_or_default();
                        (near, format!("{near:.0}") == *digits)
                    }
                    _ => return Err(Refusal::kind::<Self>(value)),
                };
                if exact { Ok(near) } else { Err(Refusal::because::<Self>("cannot hold it exactly")) }
            }
        }
    )*};
}

floats!(f32, f64);

impl Decode for bool {
    fn decode(value: &Value, _: &Call) -> Result<Self, Refusal> {
        if let Value::Bool(flag) = value { Ok(*flag) } else { Err(Refusal::kind::<Self>(value)) }
    }
}

impl Decode for String {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
        match plain(value, call) {
            Value::Str(text) => Ok(text.clone()),
            Value::Scalar(kind, text) if kind == "path" && !call.is_strict() => Ok(text.clone()),
            other => Err(Refusal::kind::<str>(other)),
        }
    }
}

impl Decode for char {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
        let Value::Str(text) = plain(value, call) else { return Err(Refusal::kind::<Self>(value)) };
        text.parse().map_err(|_| Refusal::value::<Self>())
    }

    fn decode_many(value: &Value, call: &Call) -> Result<Vec<Self>, Refusal> {
        if let Value::Str(text) = value { Ok(text.chars().collect()) } else { items(value, call) }
    }
}

impl Decode for PathBuf {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
        match (civil::text(value, "path"), value) {
            (Some(path), _) => Ok(path.into()),
            (None, Value::Str(text)) if !call.is_strict() => Ok(text.into()),
            _ => Err(Refusal::kind::<Path>(value)),
        }
    }
}

impl Decode for Duration {
    fn decode(value: &Value, _: &Call) -> Result<Self, Refusal> {
        let (seconds, nanos) =
            civil::duration(value).ok_or_else(|| Refusal::kind::<Self>(value))?;
        Ok(Self::new(seconds.try_into().map_err(|_| Refusal::value::<Self>())?, nanos))
    }
}

impl<T: Decode> Decode for Option<T> {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
        match value {
            Value::None | Value::Unknown => Ok(None),
            _ => T::decode(value, call).map(Some),
        }
    }
}

impl<T: Decode, const N: usize> Decode for [T; N] {
    fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
        T::decode_many(value, call)?
            .try_into()
            .map_err(|_| Refusal::because::<Self>("has another length"))
    }
}

/// Each row is a type and how it is made from `value` and `call`.
macro_rules! decodes {
    (|$value:ident, $call:ident| $([$($generics:tt)*] $type:ty => $make:expr;)*) => {$(
        impl<$($generics)*> $crate::decode::Decode for $type {
            fn decode($value: &$crate::rt::Value, $call: &$crate::rt::Call) -> Result<Self, $crate::rt::Refusal> {
                let _ = $call;
                Ok($make)
            }
        }
    )*};
}

decodes! { |value, call|
    [T: Decode] Vec<T> => T::decode_many(value, call)?;
    [T: Decode] VecDeque<T> => T::decode_many(value, call)?.into();
    [T: Decode] LinkedList<T> => T::decode_many(value, call)?.into_iter().collect();
    [T: Decode + Ord] BinaryHeap<T> => T::decode_many(value, call)?.into();
    [T: Decode] std::vec::IntoIter<T> => T::decode_many(value, call)?.into_iter();
    [T: Decode] Box<dyn Iterator<Item = T>> => Box::new(T::decode_many(value, call)?.into_iter());
    [T: Decode + Ord] BTreeSet<T> => set(value, call, Self::len)?;
    [T: Decode + Eq + Hash, S: BuildHasher + Default + 'static] HashSet<T, S> => set(value, call, Self::len)?;
    [K: Decode + Ord, V: Decode] BTreeMap<K, V> => pairs(value, call)?.into_iter().collect();
    [K: Decode + Eq + Hash, V: Decode, S: BuildHasher + Default + 'static] HashMap<K, V, S> => pairs(value, call)?.into_iter().collect();
    [T: Decode] Wrapping<T> => Wrapping(T::decode(value, call)?);
    [T: Decode] std::io::Cursor<T> => Self::new(T::decode(value, call)?);
    [] OsString => String::decode(value, call)?.into();
    [] Stream => Stream::new(value)?;
    [] std::io::BufReader<Stream> => Self::new(Stream::new(value)?);
    [] Callback => Callback::new(value, call.param())?;
    [T: Decode, E: 'static] Result<T, E> => Ok(T::decode(value, call)?);

    [T: Decode] Box<T> => Box::new(T::decode(value, call)?);
    [T: Decode] Box<[T]> => T::decode_many(value, call)?.into();
    [] Box<str> => String::decode(value, call)?.into();
    [] Box<Path> => PathBuf::decode(value, call)?.into();
    [] Box<OsStr> => OsString::decode(value, call)?.into();
    [T: ?Sized + Boxed] &'static T => Box::leak(T::boxed(value, call)?);
    [T: ?Sized + Boxed + Encode] &'static mut T => call.lend(|| T::boxed(value, call), encoded)?;
    [T: ?Sized + Boxed] Rc<T> => T::boxed(value, call)?.into();
    [T: ?Sized + Boxed] Arc<T> => T::boxed(value, call)?.into();
    [T: ?Sized + Boxed + ToOwned] Cow<'static, T> => Cow::Owned((*T::boxed(value, call)?).to_owned());
}

/// What a pointer can be decoded to: also `str` and slices.
#[diagnostic::on_unimplemented(message = "a `{Self}` cannot be built from a Python value")]
pub trait Boxed: 'static {
    fn boxed(value: &Value, call: &Call) -> Result<Box<Self>, Refusal>;
}

macro_rules! boxed {
    ($([$($generics:tt)*] $type:ty;)*) => {$(
        impl<$($generics)*> Boxed for $type {
            fn boxed(value: &Value, call: &Call) -> Result<Box<Self>, Refusal> {
                Decode::decode(value, call)
            }
        }
    )*};
}

boxed! { [T: Decode] T; [T: Decode] [T]; [] str; [] Path; [] OsStr; }

/// Each is a trait of a file object.
macro_rules! streams {
    ($($type:ty),*) => {$(
        impl Boxed for $type {
            fn boxed(value: &Value, _: &Call) -> Result<Box<Self>, Refusal> {
                Ok(Box::new(Stream::new(value)?))
            }
        }

        impl Decode for Box<$type> {
            fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
                <$type>::boxed(value, call)
            }
        }

        impl Encode for $type {
            fn encode(&self, _: &mut crate::rt::Encoder) -> Value {
                Value::Opaque("a file object".into())
            }
        }
    )*};
}

streams!(
    dyn std::io::Read,
    dyn std::io::BufRead,
    dyn std::io::Write,
    dyn std::io::Write + Send,
    dyn std::fmt::Write
);

impl Encode for Stream {
    fn encode(&self, _: &mut crate::rt::Encoder) -> Value {
        Value::Opaque("a file object".into())
    }
}

impl Decode for () {
    fn decode(value: &Value, _: &Call) -> Result<Self, Refusal> {
        if *value == Value::None { Ok(()) } else { Err(Refusal::kind::<Self>(value)) }
    }
}

/// What a callable returns for these arguments.
pub fn answer<R: Decode>(callback: Callback, args: Vec<Value>) -> R {
    R::decode(callback.answer(args), &Call::idle())
        .unwrap_or_else(|refusal| callback.refuse(refusal))
}

/// The parts of a tuple: the items of a sequence, or the fields of a record.
pub fn parts<T>(value: &Value, count: usize) -> Result<&[Value], Refusal> {
    let parts = match value {
        Value::Tuple(items) | Value::List(items) => &items[..],
        Value::New(new) if !new.fields.is_empty() => &new.args,
        Value::Array(_) => value.items().ok_or_else(|| Refusal::kind::<T>(value))?,
        _ => return Err(Refusal::kind::<T>(value)),
    };
    if parts.len() == count { Ok(parts) } else { Err(Refusal::because::<T>("has another length")) }
}

macro_rules! tuples {
    ($($count:literal: $($part:ident $index:tt)+ $({ $($more:tt)* })?;)*) => {$(
        impl<$($part: Decode),+> Decode for ($($part,)+) {
            fn decode(value: &Value, call: &Call) -> Result<Self, Refusal> {
                let parts = parts::<Self>(value, $count)?;
                Ok(($($part::decode(&parts[$index], call)?,)+))
            }
            $($($more)*)?
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0 B 1 {
        fn decode_many(value: &Value, call: &Call) -> Result<Vec<Self>, Refusal> {
            if let Value::Dict(_) = value { pairs(value, call) } else { items(value, call) }
        }
    };
    3: A 0 B 1 C 2;
    4: A 0 B 1 C 2 D 3;
    5: A 0 B 1 C 2 D 3 E 4;
    6: A 0 B 1 C 2 D 3 E 4 F 5;
    7: A 0 B 1 C 2 D 3 E 4 F 5 G 6;
    8: A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7;
}
