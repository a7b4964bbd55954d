//! The part of a corpus that a run covers.

use std::fmt::{self, Display, Formatter};
use std::str::FromStr;

use pyrity_corpora::VectorId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The default is the whole corpus.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Part {
    pub shard: Option<Shard>,
    pub module: Option<String>,
}

/// `--shard I/N`, counting from 1.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Shard {
    pub index: u32,
    pub of: u32,
}

impl Part {
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }

    pub fn has_module(&self, module: &str) -> bool {
        self.module.as_deref().is_none_or(|chosen| chosen == module)
    }

    pub fn has_vector(&self, id: VectorId) -> bool {
        self.shard.is_none_or(|shard| shard.contains(id))
    }
}

impl Shard {
    pub fn contains(self, id: VectorId) -> bool {
        id.0.checked_rem(self.of.into()).is_some_and(|rest| rest + 1 == u64::from(self.index))
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, of)| {
            Some(Self { index: index.parse().ok()?, of: of.parse().ok()? })
        });
        parsed.filter(|shard| (1..=shard.of).contains(&shard.index)).ok_or_else(|| {
            format!("{text:?} is no shard; write I/N with I from 1 to N, such as 1/4")
        })
    }
}

impl Display for Shard {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.of)
    }
}

impl Display for Part {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match (self.shard, &self.module) {
            (Some(shard), Some(module)) => write!(f, "shard {shard} of module {module}"),
            (Some(shard), None) => write!(f, "shard {shard}"),
            (None, Some(module)) => write!(f, "module {module}"),
            (None, None) => f.write_str("the whole corpus"),
        }
    }
}
