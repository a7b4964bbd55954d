//! Picks what to do with a result by the traits that its type has, which only rustc knows.
//!
//! A method call on `Dispatch<T, 0>` passes over each impl whose bounds `T` does not meet, and goes on
//! through `Deref` to the next level. That works where the type is known, so it is used in macros.

use std::any::type_name;
use std::fmt::{Debug, Display};
use std::future::Future;
use std::marker::PhantomData;
use std::ops::Deref;
use std::pin::pin;

use crate::decode::Decode;
use crate::encode::{Encode, drained};
use crate::rt::{Call, Encoder, Object, Refusal, Stop, Value};

pub struct Dispatch<T: ?Sized, const N: u8>(PhantomData<T>);

pub fn level<T: ?Sized>(_: &T) -> Dispatch<T, 0> {
    Dispatch(PhantomData)
}

/// The level of a field's type, which need not have a name that the harness can write.
pub fn field<S, T>(_: fn(&S) -> &T) -> Dispatch<T, 0> {
    Dispatch(PhantomData)
}

macro_rules! descend {
    ($($from:literal $to:literal),*) => {$(
        impl<T: ?Sized> Deref for Dispatch<T, $from> {
            type Target = Dispatch<T, $to>;

            fn deref(&self) -> &Self::Target {
                &Dispatch(PhantomData)
            }
        }
    )*};
}

descend!(0 1, 1 2, 2 3, 3 4, 4 5);

/// The value of a reference, as well as its type allows.
macro_rules! encode {
    ($value:expr, $encoder:expr) => {{
        let value = $value;
        $crate::level::level(value).encode(value, $encoder)
    }};
}

impl<T: Encode + ?Sized> Dispatch<T, 0> {
    pub fn encode(&self, value: &T, encoder: &mut Encoder) -> Value {
        value.encode(encoder)
    }
}

impl<T: Deref<Target: Encode> + ?Sized> Dispatch<T, 1> {
    pub fn encode(&self, value: &T, encoder: &mut Encoder) -> Value {
        value.deref().encode(encoder)
    }
}

// Level 2 is `Serialize`, where the port has serde.

impl<T: Deref<Target: Encode> + ?Sized> Dispatch<&T, 3> {
    pub fn encode(&self, value: &&T, encoder: &mut Encoder) -> Value {
        T::deref(value).encode(encoder)
    }
}

impl<T: Display + ?Sized> Dispatch<T, 4> {
    pub fn encode(&self, value: &T, _: &mut Encoder) -> Value {
        let mut object = Object::new(type_name::<T>());
        object.text = Some(value.to_string());
        object.done()
    }
}

impl<T: ?Sized> Dispatch<T, 5> {
    pub fn encode(&self, _: &T, _: &mut Encoder) -> Value {
        Value::Opaque(type_name::<T>().into())
    }

    /// What a struct is besides its fields.
    pub fn plain(&self, _: &T, _: &mut Encoder) -> Option<Value> {
        None
    }

    pub fn serialized(&self, _: &T, _: &mut Encoder) -> Option<Value> {
        None
    }

    pub fn show(&self, _: &T, _: &mut Object) {}

    pub fn debug(&self, _: &T) -> Option<String> {
        None
    }
}

impl<T: Deref<Target: Encode>> Dispatch<T, 0> {
    pub fn plain(&self, value: &T, encoder: &mut Encoder) -> Option<Value> {
        encoder.getter(&mut |encoder| Some(value.deref().encode(encoder)))
    }
}

impl<T: AsRef<str>> Dispatch<T, 1> {
    pub fn plain(&self, value: &T, encoder: &mut Encoder) -> Option<Value> {
        encoder.getter(&mut |encoder| Some(value.as_ref().encode(encoder)))
    }
}

impl<T: Display> Dispatch<T, 0> {
    pub fn show(&self, value: &T, object: &mut Object) {
        object.show(value);
    }
}

impl<T: Debug> Dispatch<T, 0> {
    pub fn debug(&self, value: &T) -> Option<String> {
        Some(format!("{value:?}"))
    }
}

impl<T: Decode> Dispatch<T, 0> {
    pub fn decode(&self, value: &Value, call: &Call) -> Result<T, Refusal> {
        T::decode(value, call)
    }
}

impl<T: Future> Dispatch<T, 0> {
    pub fn wait(&self, future: T) -> T::Output {
        let mut output = None;
        crate::block_on(pin!(async { output = Some(future.await) }));
        output.expect("the future has finished")
    }
}

impl<T, E> Dispatch<Result<T, E>, 0> {
    pub fn peel(&self, result: Result<T, E>) -> Result<T, Option<E>> {
        result.map_err(Some)
    }
}

impl<T> Dispatch<Option<T>, 0> {
    pub fn peel(&self, option: Option<T>) -> Result<T, Option<()>> {
        option.ok_or(None)
    }
}

impl<T: Clone> Dispatch<T, 0> {
    pub fn cloned(&self, value: &T) -> Option<T> {
        Some(value.clone())
    }
}

impl<T: Copy> Dispatch<T, 0> {
    pub fn copied(&self, value: &T) -> Option<T> {
        Some(*value)
    }
}

/// An iterator that fails is a generator that raises.
impl<T: Encode, E, I: Iterator<Item = Result<T, E>>> Dispatch<I, 0> {
    pub fn drain(&self, items: I, call: &Call) -> Result<Drained, Option<E>> {
        let mut before = Vec::new();
        let ended = items
            .take(Encoder::items() + 1)
            .try_for_each(|item| item.map(|item| before.push(item)));
        call.end();
        let items = drained(before, &mut Encoder::default());
        match ended {
            Ok(()) => Ok(Drained(items)),
            Err(error) => {
                call.yielded.replace(Some(items));
                Err(Some(error))
            }
        }
    }
}

impl<I: Iterator<Item: Encode>> Dispatch<I, 1> {
    pub fn drain(&self, items: I, call: &Call) -> Result<Drained, Option<()>> {
        let items = items.take(Encoder::items() + 1).collect();
        call.end();
        Ok(Drained(drained(items, &mut Encoder::default())))
    }
}

impl<T> Dispatch<T, 2> {
    pub fn decode(&self, _: &Value, _: &Call) -> Result<T, Refusal> {
        Err(Refusal::because::<T>("cannot be built from a Python value"))
    }

    pub fn wait(&self, value: T) -> T {
        value
    }

    pub fn peel(&self, value: T) -> Result<T, Option<()>> {
        Ok(value)
    }

    pub fn drain(&self, value: T, _: &Call) -> Result<T, Option<()>> {
        Ok(value)
    }

    pub fn cloned(&self, _: &T) -> Option<T> {
        None
    }

    pub fn copied(&self, _: &T) -> Option<T> {
        None
    }
}

pub struct Drained(Value);

encodes! { |this, encoder| [] Drained => this.0.clone(); }

pub fn fault<E>(_: &E, value: Value, debug: Option<String>, shown: Object) -> Stop {
    Stop::Error { ty: type_name::<E>(), value, debug, text: shown.text }
}

/// The value of what `peel` or `drain` gave, or else a return from the binding.
macro_rules! or_stop {
    ($call:ident, $peeled:expr) => {
        match $peeled {
            Ok(value) => value,
            Err(None) => return Err($crate::rt::Stop::Absent),
            Err(Some(error)) => {
                $call.end();
                let value = encode!(&error, &mut $crate::rt::Encoder::default());
                let mut shown = $crate::rt::Object::default();
                $crate::level::level(&error).show(&error, &mut shown);
                let debug = $crate::level::level(&error).debug(&error);
                return Err($crate::level::fault(&error, value, debug, shown));
            }
        }
    };
}

/// A result, awaited and with `Ok` and `Some` taken off.
macro_rules! settle {
    ($call:ident, $result:ident) => {{
        let value = $crate::level::level(&$result).wait($result);
        let value = or_stop!($call, $crate::level::level(&value).peel(value));
        or_stop!($call, $crate::level::level(&value).peel(value))
    }};
}

/// The items of a result that is an iterator; any other result as it is.
macro_rules! drain {
    ($call:ident, $result:ident) => {
        or_stop!($call, $crate::level::level(&$result).drain($result, $call))
    };
}

/// Ends the call, and gives the result's value.
macro_rules! returned {
    ($call:ident, $result:ident) => {{
        $call.end();
        encode!(&$result, &mut $crate::rt::Encoder::default())
    }};
}

/// What a getter gives; nothing if it fails.
macro_rules! getter {
    ($encoder:ident, $read:expr) => {
        $encoder.getter(&mut |encoder| {
            let value = $read;
            match $crate::level::level(&value).peel(value) {
                Ok(value) => {
                    let call = $crate::rt::Call::idle();
                    let value = $crate::level::level(&value).drain(value, &call).ok()?;
                    Some(encode!(&value, encoder))
                }
                Err(None) => Some($crate::rt::Value::None),
                Err(Some(_)) => None,
            }
        })
    };
}
