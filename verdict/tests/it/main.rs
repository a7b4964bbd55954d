//! The verdict, from values to reports.

mod calls;
mod findings;
mod gate;
mod properties;
mod ratchet;
mod scene;
mod suggest;
mod values;
