//! The vocabulary of pyrity and its content-hashed store.

mod access;
mod api;
mod array;
pub mod cache;
mod call;
pub mod complex;
mod coverage;
mod detail;
mod domain;
mod effects;
pub mod fresh;
mod glob;
mod hangs;
mod hash;
mod json;
mod legacy;
mod literal;
mod moment;
mod order;
mod pattern;
mod port;
pub mod program;
mod repeats;
mod sequence;
pub mod service;
pub mod stand_ins;
pub mod store;
mod touch;
pub mod traps;
mod types;
mod typing;
mod value;
mod vector;
mod world;

pub use access::{Access, AccessKind};
pub use api::{
    Api, Class, ClassKind, Field, Kind, LeftOut, LeftOutKind, Module, Param, ParamKind,
    PythonVersions, Signature, fold_name, short_name,
};
pub use array::{Array, ArrayType, Casts, Dtype, Family, Layout, OpenDtypes};
pub use call::{Call, Input, Origin, Receiver, SourcedInput, VectorId};
pub use coverage::{Coverage, CoveredPath, Point};
pub use detail::Detail;
pub use domain::{Domain, FloatDomain, IntDomain, TextDomain};
pub use effects::{Effects, Failure};
pub use glob::{NameGlob, matches_wildcards};
pub use hangs::limit_after_hangs;
pub use hash::Hash;
pub use legacy::{Hints, Legacy, Probe, Prober, StateUse};
pub use literal::is_invisible;
pub use moment::Moment;
pub use order::{Order, OrderRule};
pub use pattern::{CharSet, Pattern};
pub use port::{
    Answer, Binding, Divergence, ITEMS_AT_FIRST, Location, MOST_ITEMS, Port, PortEnd, PortError,
    PortResult, Reason, Runner, follow_long_iterators,
};
pub use touch::{Stderr, Touch, WorldUse};
pub use types::Type;
pub use value::{Built, Fields, Float, MAX_DEPTH, Member, New, Object, Scalar, Value};
pub use vector::{End, Outcome, Vector};
pub use world::{Node, Reply, World};
