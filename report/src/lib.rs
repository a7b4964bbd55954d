//! Renders a verdict in every format, attests it, and audits an attested one.

mod attestation;
mod audit;
mod error;
mod facts;
mod files;
mod findings;
mod gaps;
mod html;
mod junit;
mod markdown;
mod sarif;
mod screen;
mod signing;
mod terminal;
mod text;

pub use audit::{Audit, Check, Standing};
pub use error::Error;
pub use files::{FILES, Options, clear, read_report, write_all};
pub use signing::{Key, Trusted};
pub use terminal::{FindingInFull, View, changes, in_full, terminal};
pub use text::{plain, plain_lines};
