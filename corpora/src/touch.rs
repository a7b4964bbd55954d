//! What of its world a call used, and what is known of that for a function.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Api, Node, Signature, Value, World};

/// Variables that pyrity sets, or that belong to a runtime, by the start of their names.
const RESERVED_STARTS: [&str; 9] =
    ["PYRITY_", "PYTHON", "PYTEST_", "RUST_", "LD_", "LC_", "SSL_", "OMP_", "OPENBLAS_"];
const RESERVED: [&str; 7] =
    ["PATH", "HOME", "TMPDIR", "LANG", "TZ", "DATABASE_URL", "REQUESTS_CA_BUNDLE"];

/// One use of the world. It tells a search what is worth varying.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Touch {
    /// An absolute path that it read, wrote or looked for.
    File(String),
    /// The absolute path of a folder that it listed.
    Listing(String),
    /// A variable that the project's own code read; `*` if it went through them all.
    Variable(String),
    /// A variable that a server read as it started. For the Python, `usual` is its value or else its
    /// default, and is empty if neither is known.
    Setting {
        name: String,
        usual: Option<String>,
    },
    /// The name of a file in the working folder that a server looked for as it started, and did not find.
    Missing(String),
    /// The absolute path of a file that a server opened. In a [`WorldUse`], the name of one that was empty
    /// then, which shows nothing of how it is read.
    Opened(String),
    Clock,
    Zone,
    Stdin,
    /// A method and a URL.
    Request(String),
    /// The name of a program that it ran.
    Program(String),
    Postgres,
    /// A server went on working after its reply.
    Background,
}

impl Touch {
    /// Whether a search may give a variable any value.
    pub fn is_free_variable(name: &str) -> bool {
        !(RESERVED.contains(&name) || RESERVED_STARTS.iter().any(|start| name.starts_with(start)))
    }
}

/// How much of stderr is compared.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Stderr {
    #[default]
    Ignore,
    /// Both sides write to it, or neither does.
    Empty,
    Exact,
}

/// How a function stands to the world.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct WorldUse {
    /// Its `world` in the config.
    #[serde(skip_serializing_if = "World::is_empty")]
    pub given: World,
    /// What it was seen to need: files of the project, what its module's import leaves, and the
    /// replies that its tests gave.
    #[serde(skip_serializing_if = "World::is_empty")]
    pub found: World,
    /// What its calls used. Paths and URLs, which arguments multiply, are left empty.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub touches: BTreeSet<Touch>,
    /// Whether some call changed the world.
    pub changes: bool,
    pub stderr: Stderr,
    /// Whether the calls of a callable that returns something are compared too.
    pub callbacks: bool,
}

impl WorldUse {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }

    pub fn is_used(&self) -> bool {
        self.changes || !self.touches.is_empty()
    }

    /// Whether it uses what an earlier call could have left.
    pub fn has_storage(&self) -> bool {
        self.touches
            .iter()
            .any(|touch| matches!(touch, Touch::File(_) | Touch::Listing(_) | Touch::Postgres))
    }

    /// Adds what other calls of the same function showed.
    pub fn absorb(&mut self, other: &Self) {
        self.found.overlay(&other.found);
        self.touches.extend(other.touches.iter().cloned());
        self.changes |= other.changes;
    }

    /// The parts that it reads, by the names of [`World::parts`]. Until some vector sets each, a port
    /// that ignored it would pass.
    pub fn needed_parts(&self) -> Vec<String> {
        let name = |touch: &Touch| match touch {
            Touch::Variable(name) if name != "*" => Some(format!("${name}")),
            Touch::Missing(name) => {
                Some(World::file_part(name, self.touches.contains(&Touch::Opened(name.clone()))))
            }
            Touch::Clock => Some(World::CLOCK.into()),
            Touch::Zone => Some("$TZ".into()),
            Touch::Stdin => Some("stdin".into()),
            _ => None,
        };
        self.touches.iter().filter_map(name).collect()
    }
}

impl World {
    /// Its name among the [`Self::parts`].
    pub const CLOCK: &str = "the clock";

    /// What a file is called among the parts that a vector must set.
    pub fn file_part(name: &str, with_content: bool) -> String {
        format!("the file {name}{}", if with_content { ", with some content" } else { "" })
    }

    /// Whether it holds a file of this name with nothing in it.
    pub fn has_empty(&self, name: &str) -> bool {
        matches!(self.files.get(name), Some(Node::File { content, .. }) if content.as_bytes().is_empty())
    }

    /// Any other value of such a variable leads to a database without tables, or out of the world.
    pub fn names_its_database(&self, variable: &str) -> bool {
        let Some((Value::Str(text), Value::Str(url))) =
            self.env.get(variable).zip(self.env.get("DATABASE_URL"))
        else {
            return false;
        };
        text.contains(url) || text.contains(Self::DATABASE)
    }

    /// The names of the variables, the clock and stdin, where it sets them.
    pub fn parts(&self) -> impl Iterator<Item = String> {
        let others = [(self.clock.is_some(), Self::CLOCK), (!self.stdin.is_none(), "stdin")];
        let others =
            others.into_iter().filter(|(is_set, _)| *is_set).map(|(_, name)| name.to_owned());
        self.env.keys().map(|name| format!("${name}")).chain(others)
    }
}

impl Api {
    /// The world beneath that of each input of an entry.
    pub fn base_world(&self, entry: &Signature) -> World {
        let users: Vec<_> =
            self.followers(entry).into_iter().chain([entry]).map(|user| &user.world).collect();
        let layers = users
            .iter()
            .map(|user| &user.found)
            .chain([&self.world])
            .chain(users.iter().map(|user| &user.given));
        layers.fold(World::default(), |mut base, layer| {
            base.overlay(layer);
            base
        })
    }
}
