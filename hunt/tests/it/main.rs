//! The search, on two sides that are plain functions.

mod fake;
mod finding;
