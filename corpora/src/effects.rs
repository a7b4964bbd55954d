//! What a call of either side does besides returning or failing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::fresh::is_temporary_name;
use crate::{Fields, Stderr, Touch, Value, WorldUse};

/// What a call left behind. The legacy's outcomes and the port's answers share it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Effects {
    /// The arguments that the call changed, as it left them, by their Python names.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub after: Fields,
    /// What it printed: text, or bytes where that is not UTF-8. See [`Effects::printed`].
    #[serde(default, skip_serializing_if = "Value::is_none")]
    pub stdout: Value,
    /// What it did to its world, each part only if it has changed: `files`, `tables`, `env`, `cwd`,
    /// `requests`, `stderr`, what was `written` to file objects, and the `calls` of callables.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub world: Fields,
    /// Its dealings with anything else, such as `opens a socket`. They are not compared, so a call that
    /// has some is not run.
    #[serde(rename = "effects", default, skip_serializing_if = "Vec::is_empty")]
    pub outside: Vec<String>,
    /// What it used of its world. That guides a search, and is neither stored nor compared.
    #[serde(default, skip_serializing)]
    #[schemars(skip)]
    pub touches: Vec<Touch>,
}

impl Effects {
    /// The one value that stands for some output, so that equal values mean equal bytes.
    pub fn printed(bytes: Vec<u8>) -> Value {
        if bytes.is_empty() { Value::None } else { Value::content(bytes) }
    }

    /// Whether there is nothing to compare.
    pub fn is_empty(&self) -> bool {
        self.after.is_empty() && self.stdout.is_none() && self.world.is_empty()
    }

    /// The parts of the `world` that outlast the call, unlike a reply or a line on stderr.
    pub fn lasting(&self) -> impl Iterator<Item = &(String, Value)> {
        self.world.iter().filter(|(part, _)| {
            part != "stderr" && !crate::service::REPLY_PARTS.contains(&part.as_str())
        })
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &Value> {
        self.after.values().chain([&self.stdout]).chain(self.world.values())
    }

    pub(crate) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        self.after.values_mut().chain([&mut self.stdout]).chain(self.world.values_mut())
    }

    /// Leaves of the world only what counts, in one order. A side reports all that it sees: also the
    /// `queries` of callables that return something, and temporary files that nobody is told of.
    pub fn tidy(&mut self, rules: &WorldUse, result: Option<&Value>) {
        if self.world.is_empty() {
            return;
        }
        let told = Vec::from_iter(
            result
                .into_iter()
                .chain(self.after.values())
                .chain([&self.stdout])
                .map(Value::to_string),
        )
        .concat();
        let is_kept = |path: &Value| {
            let name = str::from_utf8(path.as_bytes())
                .ok()
                .and_then(|path| path.strip_prefix("/tmp/")?.split('/').next());
            name.is_none_or(|name| !is_temporary_name(name) || told.contains(name))
        };
        self.world.0.retain_mut(|(part, value)| match (part.as_str(), value) {
            ("files", Value::Dict(files)) => {
                files.retain(|(path, _)| is_kept(path));
                !files.is_empty()
            }
            ("stderr", text) if rules.stderr == Stderr::Empty => {
                *text = Value::Bool(true);
                true
            }
            ("stderr", _) => rules.stderr == Stderr::Exact,
            ("queries", _) => rules.callbacks,
            _ => true,
        });
        self.world.0.sort();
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
}
