//! BLAKE3 hashes, written as `blake3:` and 64 hex digits.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct Hash(pub [u8; 32]);

impl Hash {
    pub fn of(bytes: &[u8]) -> Self {
        blake3::hash(bytes).into()
    }

    /// The hash of a text file however it was saved: without a BOM, and with CRLF read as LF.
    pub fn of_text(bytes: &[u8]) -> Self {
        Self::of_lines(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))
    }

    /// The hash of a file however git checked it out: with CRLF read as LF.
    pub fn of_lines(bytes: &[u8]) -> Self {
        let mut hasher = blake3::Hasher::new();
        if !bytes.contains(&b'\r') {
            return Self::of(bytes);
        }
        for line in bytes.split_inclusive(|&byte| byte == b'\n') {
            match line.strip_suffix(b"\r\n") {
                Some(content) => hasher.update(content).update(b"\n"),
                None => hasher.update(line),
            };
        }
        hasher.finalize().into()
    }

    /// The hash of a value's JSON form. Its maps must have string keys and a fixed order.
    pub fn of_json(value: &impl Serialize) -> Self {
        Self::of(&serde_json::to_vec(value).expect("hashed data has string keys"))
    }

    /// The first 16 hex digits, for file names.
    pub fn short(&self) -> String {
        hex::encode(&self.0[..8])
    }

    /// A seed that follows from the hashed content.
    pub fn seed(&self) -> u64 {
        self.0[..8].iter().fold(0, |seed, &byte| seed << 8 | u64::from(byte))
    }
}

impl From<blake3::Hash> for Hash {
    fn from(hash: blake3::Hash) -> Self {
        Self(hash.into())
    }
}

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "blake3:{}", hex::encode(self.0))
    }
}

impl fmt::Debug for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Hash {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hash =
            text.strip_prefix("blake3:").and_then(|digits| blake3::Hash::from_hex(digits).ok());
        hash.map(Self::from).ok_or_else(|| format!("{text:?} is not `blake3:` and 64 hex digits"))
    }
}

impl TryFrom<String> for Hash {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Hash> for String {
    fn from(hash: Hash) -> Self {
        hash.to_string()
    }
}
