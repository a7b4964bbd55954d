//! which.
