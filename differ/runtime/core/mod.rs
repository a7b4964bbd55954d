//! The part of the harness that is the same for every port: values, processes and counters.
//!
//! It is a crate of its own, so that it is optimised, compiled once, and never instrumented.

#![allow(unsafe_code, reason = "without dependencies, the C library is called directly")]

mod bytes;
mod call;
mod child;
pub mod civil;
mod coverage;
mod executor;
mod shared;
mod shim;
pub mod stand_ins;
mod supervisor;
mod system;
mod value;
mod world;

pub use bytes::layout;
pub use call::{Binding, Call, Instance, Refusal, Stop};
pub use executor::block_on;
pub use stand_ins::{Callback, Stream};
pub use supervisor::serve;
pub use value::{Array, Encoder, Member, New, Object, Value};
