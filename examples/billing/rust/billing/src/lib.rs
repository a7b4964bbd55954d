//! Subscription billing, ported from Python. The `export` module is still to do.

pub mod dates;
pub mod fees;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Error {
    NotADate,
    NoSuchMonth,
    NoSuchDay,
    Term,
    Instalments,
}
