//! The limits on requests that a service's sources show.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Request;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// Relative to the source root.
    pub path: String,
    pub line: u32,
    pub kind: LimitKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LimitKind {
    /// A statement that refuses a request as one too many.
    Refusal,
    Rate(Rate),
    /// A limiter whose rate is not spelled out there.
    Unknown,
}

/// What a text such as `120 per minute` says.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Rate {
    pub count: u32,
    pub seconds: u64,
}

impl Rate {
    pub fn outruns_a_burst(&self) -> bool {
        Request::GAP_IN_A_BURST * self.count >= Duration::from_secs(self.seconds)
    }
}
