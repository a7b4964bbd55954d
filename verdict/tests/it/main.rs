//! The verdict, from values to reports.

mod calls;
mod conditions;
mod findings;
mod gaps;
mod gate;
mod parts;
mod properties;
mod ratchet;
mod scene;
mod shards;
mod suggest;
mod values;
