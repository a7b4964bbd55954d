//! The vocabulary of pyrity and its content-hashed store.

mod api;
mod call;
mod coverage;
mod domain;
mod hash;
mod json;
mod literal;
mod pattern;
mod port;
pub mod store;
pub mod traps;
mod types;
mod value;
mod vector;

pub use api::{
    Api, Class, ClassKind, Environment, Field, Kind, Module, Param, ParamKind, Signature,
    fold_name, short_name,
};
pub use call::{Call, Found, Input, Origin, VectorId};
pub use coverage::{Coverage, Point, Route};
pub use domain::{Domain, FloatDomain, IntDomain, TextDomain};
pub use hash::Hash;
pub use literal::is_invisible;
pub use pattern::{CharSet, Pattern};
pub use port::{Answer, Binding, Location, Port, PortError, Reason, Reply, Response, Runner};
pub use types::Type;
pub use value::{Fields, Float, MAX_DEPTH, Member, New, Object, Scalar, Value};
pub use vector::{End, Outcome, Vector};
