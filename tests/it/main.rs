//! The binary, end to end.

mod audit;
mod bad_input;
mod cases;
mod commands;
#[cfg(target_os = "linux")]
mod containment;
mod corpus;
mod doctor;
mod faults;
#[cfg(unix)]
mod files;
mod fixture;
mod format_one;
mod gate;
mod hunting;
#[cfg(target_os = "linux")]
mod interruption;
mod judge;
mod limits;
mod manual;
mod pasted;
mod planning;
mod porting_loop;
mod ports;
mod schemas;
mod secrets;
#[cfg(target_os = "linux")]
mod setups;
mod shop;
mod staleness;
