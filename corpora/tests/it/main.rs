//! The vocabulary and the store, from outside.

mod store;
mod values;
mod words;
