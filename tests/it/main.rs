//! The binary, end to end.

mod audit;
mod bad_input;
mod cases;
mod commands;
mod corpus;
mod faults;
#[cfg(unix)]
mod files;
mod fixture;
mod planning;
mod schemas;
mod shop;
mod tutorial;
