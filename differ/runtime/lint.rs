//! A harness of one binding, through which the compiler and clippy read the runtime.

#![allow(unused_macros, reason = "generated bindings use them")]
#![allow(clippy::result_large_err, reason = "a call makes one `Stop` at most, and then ends")]

// The runtime is compiled by the port's own toolchain.
#[clippy::msrv = "1.82"]
#[path = "core/mod.rs"]
pub mod rt;

#[clippy::msrv = "1.82"]
#[macro_use]
pub mod encode;
#[clippy::msrv = "1.82"]
#[macro_use]
pub mod decode;
#[clippy::msrv = "1.82"]
#[macro_use]
pub mod level;

use rt::block_on;

const ERRORS: &[encode::Downcast] = &[];

pub fn parse(call: &rt::Call, _: &mut rt::Instance) -> Result<rt::Value, rt::Stop> {
    let text = decode::arg(call, 0)?;
    call.begin();
    let result = str::parse::<i64>(text);
    let result = settle!(call, result);
    let result = drain!(call, result);
    Ok(returned!(call, result))
}
