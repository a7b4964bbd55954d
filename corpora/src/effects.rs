//! What a call of either side does besides returning or failing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Fields, Value};

/// What a call left behind. The legacy's outcomes and the port's answers share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Effects {
    /// The arguments that the call changed, as it left them, by their Python names.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub after: Fields,
    /// What it printed: text, or bytes where that is not UTF-8. See [`Effects::printed`].
    #[serde(default, skip_serializing_if = "Value::is_none")]
    pub stdout: Value,
    /// Its dealings with the world outside its process, such as `writes a file`. They are not
    /// compared, so a call that has some is not run.
    #[serde(rename = "effects", default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
}

impl Effects {
    /// The one value that stands for some output, so that equal values mean equal bytes.
    pub fn printed(bytes: Vec<u8>) -> Value {
        match String::from_utf8(bytes) {
            Ok(text) if text.is_empty() => Value::None,
            Ok(text) => Value::Str(text),
            Err(error) => Value::Bytes(error.into_bytes()),
        }
    }
}

/// What a caller can learn from an exception or an `Err`, besides its type.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    /// The public attributes of an exception of the project; the fields of the port's error.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fields: Fields,
    /// The public constants of its class, which are compared where the port's error has such a field.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub constants: Fields,
    /// Its text. The legacy's is stored only where `[compare] messages` asks for it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// Where the result is an iterator, the items that came before the failure.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub yielded: Option<Vec<Value>>,
    /// Whether the port raised a Python exception, as an extension module does.
    #[serde(skip)]
    pub is_exception: bool,
}
