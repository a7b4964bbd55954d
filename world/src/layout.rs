//! What pyrity tells either side of a world, and what the helper tells it back.
//!
//! A side sets the variables and the clock itself. It passes the rest on to the helper as it is.

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Fields, Touch, Value, World};
use serde::{Deserialize, Serialize};

pub const DATABASE_URL: &str = "postgresql://pyrity@127.0.0.1:5432/postgres";
const ZONES: &str = "/usr/share/zoneinfo";

/// The world beneath the inputs of one entry. A side gets it once for all of them.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Base {
    /// The helper's part; empty if it has nothing to do.
    pub text: String,
    /// For an input that has no world of its own.
    pub layout: Layout,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// The variables to set, or to remove.
    pub env: Vec<(String, Option<String>)>,
    /// In nanoseconds since 1970.
    pub clock: u64,
    /// The helper's part of the input's own world; empty if there is none.
    pub text: String,
    /// Whether the helper writes a file that is to be stdin.
    pub has_stdin: bool,
    /// What this machine lacks for it.
    pub problem: Option<String>,
}

/// The helper's answer on what a call did.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    pub world: Fields,
    pub touches: Vec<Touch>,
    /// What it did that cannot be compared.
    pub effects: Vec<String>,
    /// The first request for which there is no reply.
    pub unanswered: Option<String>,
    /// Whether there are replies, and none of them is for that request's host.
    pub is_other_host: bool,
    /// Why the helper could not do as it was asked.
    pub problem: Option<String>,
}

impl Base {
    pub fn new(world: &World) -> Self {
        let layout = Layout { clock: World::NOW.as_nanosecond() as u64, ..Layout::default() };
        let layout = Self { text: String::new(), layout }.under(world);
        Self { text: layout.text.clone(), layout: Layout { text: String::new(), ..layout } }
    }

    /// The layout of an input that has this world of its own.
    pub fn under(&self, world: &World) -> Layout {
        let text =
            |value: &Value| if let Value::Str(text) = value { Some(text.clone()) } else { None };
        let own = world.env.iter().map(|(name, value)| (name.clone(), text(value)));
        let helpers = World { env: Default::default(), clock: None, ..world.clone() };
        let zone = world.env.get("TZ").and_then(text).filter(|zone| zone.contains('/'));
        let missing = zone.filter(|zone| !Utf8Path::new(ZONES).join(zone).exists());
        Layout {
            env: self.layout.env.iter().cloned().chain(own).collect(),
            clock: world
                .clock
                .map_or(self.layout.clock, |instant| instant.as_nanosecond().max(1) as u64),
            text: if helpers.is_empty() {
                String::new()
            } else {
                serde_json::to_string(&helpers).expect("a world's keys are strings")
            },
            has_stdin: self.layout.has_stdin || !world.stdin.is_none(),
            problem: missing
                .map(|zone| format!("needs the time zone {zone}; install tzdata"))
                .or(self.layout.problem.clone()),
        }
    }
}

/// The folder of the newest PostgreSQL server under `/usr`, which is all that a sandbox is shown.
pub fn postgres_programs() -> Option<Utf8PathBuf> {
    let versions =
        Utf8Path::new("/usr/lib/postgresql").read_dir_utf8().into_iter().flatten().flatten();
    let mut versions: Vec<_> = versions
        .map(|entry| (entry.file_name().parse::<u32>().ok(), entry.path().join("bin")))
        .collect();
    versions.sort();
    let mut folders = versions
        .into_iter()
        .rev()
        .map(|(_, folder)| folder)
        .chain(["/usr/bin", "/usr/local/pgsql/bin"].map(Into::into));
    folders.find(|folder| folder.join("initdb").exists() && folder.join("postgres").exists())
}
