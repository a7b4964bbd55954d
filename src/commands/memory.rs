//! Keeps what one run saw for the next, and for `show`.

use std::fs;

use pyrity_verdict::Memory;

use crate::work::Work;

const FILE: &str = "findings.json";

/// One that is damaged starts again, like any cache.
pub fn read(work: &Work) -> Memory {
    let text = fs::read(work.path(FILE)).unwrap_or_default();
    serde_json::from_slice(&text).unwrap_or_default()
}

/// No verdict depends on it, so a failure to write is not an error.
pub fn write(work: &Work, memory: &Memory) {
    let _ = serde_json::to_vec(memory).map(|json| fs::write(work.path(FILE), json));
}
