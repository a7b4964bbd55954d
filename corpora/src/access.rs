//! The ways in which code can depend on a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One look that the code under test took at the file system.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Access {
    /// Absolute in the sandbox, with links left as they are.
    pub path: String,
    pub kind: AccessKind,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum AccessKind {
    /// It opened the file, or tried to.
    Read,
    /// It asked whether the path exists, or what it is.
    Probed,
    /// It listed the folder.
    Listed,
    /// Python looked for a module. The path is the folder and the module's name, without a suffix.
    Sought,
}
