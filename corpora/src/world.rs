//! The world that an input's calls meet: files, variables, the clock, stdin, replies and a database.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Value;

/// A world holds only what differs from the one beneath it. At the bottom lies one with empty
/// folders, the time zone UTC and the clock at [`World::NOW`].
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(default)]
pub struct World {
    /// By name: `a.txt` in the working folder, `~/a.txt` in the home, or `/tmp/a.txt`.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub files: BTreeMap<String, Node>,
    /// Text, or `None` for a variable that is not set.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub env: BTreeMap<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub clock: Option<Timestamp>,
    /// Text or bytes.
    #[serde(skip_serializing_if = "Value::is_none")]
    pub stdin: Value,
    /// Those to one request are given in turn, and the last again and again.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
    /// The scripts that fill a PostgreSQL database, if there is to be one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub postgres: Option<Vec<String>>,
}

/// What lies at a path. The folders above it are made as needed.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Node {
    /// Nothing, whatever the world beneath has there.
    Absent,
    File {
        /// Text or bytes.
        content: Value,
        /// The permission bits, unless they are 644 in octal.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        mode: Option<u32>,
    },
    Folder,
    Link(String),
    Sqlite {
        /// Scripts. One that starts with `CREATE TRIGGER` runs after the rows are in.
        sql: Vec<String>,
        /// By table, a list of dicts.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        rows: BTreeMap<String, Value>,
    },
}

/// What the stand-in answers to an outgoing request.
#[derive(
    Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(deny_unknown_fields)]
pub struct Reply {
    /// A method and a URL, in which `*` stands for any text.
    pub to: String,
    /// 200 by default. With 0, the connection is cut without a reply.
    #[serde(default = "ok")]
    pub status: u16,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(
        default,
        deserialize_with = "crate::json::present",
        skip_serializing_if = "Option::is_none"
    )]
    pub json: Option<Value>,
    /// The body, where it is not `json`.
    #[serde(default, skip_serializing_if = "Value::is_none")]
    pub text: Value,
}

fn ok() -> u16 {
    200
}

impl Node {
    pub fn file(content: Value) -> Self {
        Self::File { content, mode: None }
    }
}

impl Reply {
    /// Whether it is for this method and URL, whatever the query of either.
    pub fn serves(&self, request: &str) -> bool {
        let path = |text| str::split(text, '?').next().unwrap_or_default();
        crate::matches_wildcards(path(&self.to), path(request))
    }
}

impl World {
    pub const WORKING_FOLDER: &str = "/tmp/work";
    pub const HOME: &str = "/tmp/home";
    /// The temporary folder, which holds the other two.
    pub const TOP: &str = "/tmp";
    /// The SQLite database of `[world] database`.
    pub const DATABASE: &str = "/tmp/database.sqlite";
    /// 2027-01-15T09:30:45.125Z. Its fraction is exact as a float.
    pub const NOW: Timestamp = Timestamp::constant(1_800_005_445, 125_000_000);

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
            && self.env.is_empty()
            && self.clock.is_none()
            && self.stdin.is_none()
            && self.replies.is_empty()
            && self.postgres.is_none()
    }

    /// The name of an absolute path, if it lies in the world. That of the working folder is empty.
    pub fn name_of(path: &str) -> Option<String> {
        let within = |folder| {
            path.strip_prefix(folder).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let in_work = within(Self::WORKING_FOLDER).map(|rest| match rest.trim_start_matches('/') {
            name if name.split('/').next() == Some("~") => format!("./{name}"),
            name => name.to_owned(),
        });
        in_work
            .or(within(Self::HOME).map(|rest| format!("~{rest}")))
            .or(within(Self::TOP).map(|_| path.to_owned()))
    }

    /// The absolute path of a name, unless that would be no file of the world.
    pub fn path_of(name: &str) -> Option<String> {
        let path = match name.strip_prefix("~/") {
            Some(rest) => format!("{}/{rest}", Self::HOME),
            None if name.starts_with('/') => name.to_owned(),
            None => format!("{}/{}", Self::WORKING_FOLDER, name.trim_start_matches("./")),
        };
        let is_plain = |part: &str| {
            !matches!(part, "" | "." | "..") && part.len() < 256 && !part.contains('\0')
        };
        let is_sound = name != "~"
            && path.len() < 1024
            && path[1..].split('/').all(is_plain)
            && path != Self::TOP;
        (is_sound && Self::name_of(&path).as_deref() == Some(name)).then_some(path)
    }

    /// Lays another world over this one.
    pub fn overlay(&mut self, other: &Self) {
        for (name, _) in other.files.iter().filter(|(_, node)| **node != Node::Folder) {
            let inside = format!("{name}/");
            self.files.retain(|known, _| !known.starts_with(&inside));
        }
        self.files.extend(other.files.clone());
        self.env.extend(other.env.clone());
        self.clock = other.clock.or(self.clock);
        if !other.stdin.is_none() {
            self.stdin.clone_from(&other.stdin);
        }
        self.replies.retain(|known| other.replies.iter().all(|reply| reply.to != known.to));
        self.replies.splice(..0, other.replies.clone());
        self.postgres = other.postgres.clone().or(self.postgres.take());
    }

    /// Whether both sides could be given it.
    pub fn is_sound(&self) -> bool {
        let is_variable = |(name, value): (&String, &Value)| {
            !name.is_empty()
                && !name.contains(['=', '\0'])
                && match value {
                    Value::Str(text) => !text.contains('\0'),
                    other => other.is_none(),
                }
        };
        self.files.keys().all(|name| Self::path_of(name).is_some())
            && self.env.iter().all(is_variable)
    }

    /// The values that a search varies and shrinks as it does arguments. A zone is not free text.
    pub fn values(&self) -> Vec<&Value> {
        let mut values = Vec::new();
        for node in self.files.values() {
            match node {
                Node::File { content, .. } => values.push(content),
                Node::Sqlite { rows, .. } => values.extend(rows.values()),
                _ => {}
            }
        }
        values.extend(self.env.iter().filter(|(name, _)| *name != "TZ").map(|(_, value)| value));
        values.extend(self.replies.iter().map(|reply| reply.json.as_ref().unwrap_or(&reply.text)));
        values.extend(Some(&self.stdin).filter(|stdin| !stdin.is_none()));
        values
    }

    /// [`World::values`], to be changed.
    pub fn values_mut(&mut self) -> Vec<&mut Value> {
        let mut values = Vec::new();
        for node in self.files.values_mut() {
            match node {
                Node::File { content, .. } => values.push(content),
                Node::Sqlite { rows, .. } => values.extend(rows.values_mut()),
                _ => {}
            }
        }
        values
            .extend(self.env.iter_mut().filter(|(name, _)| *name != "TZ").map(|(_, value)| value));
        values.extend(
            self.replies.iter_mut().map(|reply| reply.json.as_mut().unwrap_or(&mut reply.text)),
        );
        values.extend(Some(&mut self.stdin).filter(|stdin| !stdin.is_none()));
        values
    }

    /// What there is to read besides the [`World::values`].
    pub(crate) fn weight(&self) -> u64 {
        let modes =
            self.files.values().filter(|node| matches!(node, Node::File { mode: Some(_), .. }));
        let headers: usize = self.replies.iter().map(|reply| 1 + reply.headers.len()).sum();
        32 * (self.files.len()
            + modes.count()
            + self.env.len()
            + headers
            + usize::from(self.clock.is_some())) as u64
    }
}

/// As a finding shows it: `'a.txt' holds 'x'; $MODE is 'live'`.
impl Display for World {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let file = |(name, node): (&String, &Node)| {
            let what = match node {
                Node::Absent => "is missing".into(),
                Node::File { content, mode: None } => format!("holds {content}"),
                Node::File { content, mode: Some(mode) } => {
                    format!("holds {content}, with mode {mode:03o}")
                }
                Node::Folder => "is a folder".into(),
                Node::Link(target) => format!("is a link to {}", Value::str(target)),
                Node::Sqlite { rows, .. } => {
                    let tables = rows.iter().map(|(table, rows)| (Value::str(table), rows.clone()));
                    format!("is a database with the rows {}", Value::Dict(tables.collect()))
                }
            };
            format!("{} {what}", Value::str(name))
        };
        let variable = |(name, value): (&String, &Value)| match value {
            Value::None => format!("${} is not set", name.escape_debug()),
            _ => format!("${} is {value}", name.escape_debug()),
        };
        let reply = |reply: &Reply| {
            let body = reply.json.as_ref().or(Some(&reply.text).filter(|text| !text.is_none()));
            let body = body.map(|body| format!(" {body}")).unwrap_or_default();
            match reply.status {
                0 => format!("{} is cut off", reply.to.escape_debug()),
                status => format!("{} gets {status}{body}", reply.to.escape_debug()),
            }
        };
        let mut parts: Vec<String> = self.files.iter().map(file).collect();
        parts.extend(self.env.iter().map(variable));
        parts.extend(self.clock.map(|instant| format!("it is {instant}")));
        parts.extend((!self.stdin.is_none()).then(|| format!("stdin holds {}", self.stdin)));
        parts.extend(self.replies.iter().map(reply));
        f.write_str(&parts.join("; "))
    }
}
