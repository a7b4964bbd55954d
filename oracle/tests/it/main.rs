//! The oracle, against real interpreters in the real sandbox.

mod describing;
mod environments;
mod extensions;
mod guidance;
mod legacy;
mod outcomes;
mod recording;
