//! Whether both sides left their world alike.

use std::borrow::Cow;
use std::collections::BTreeSet;

use pyrity_corpora::{Fields, Value, matches_wildcards};

use crate::compare::{Compared, Comparison};
use crate::path::{Step, Trail};
use crate::{Compare, FileFormat};

impl Comparison<'_> {
    /// Each side lists only what it changed. Both started alike, so that decides.
    pub(crate) fn worlds(&mut self, rules: &Compare, legacy: &Fields, port: &Fields) -> Compared {
        if legacy.is_empty() && port.is_empty() {
            return Ok(());
        }
        for part in
            BTreeSet::from_iter(legacy.iter().chain(port.iter()).map(|(part, _)| part.as_str()))
        {
            let (at, sides) = (Trail::root(part), [legacy.get(part), port.get(part)]);
            self.enter_world(part == "tables");
            if !matches!(part, "files" | "tables" | "env") {
                self.present(&at, sides.map(|side| side.map(Cow::Borrowed)))?;
                continue;
            }
            let sides = sides.map(|side| side.and_then(Value::pairs).unwrap_or_default());
            for key in BTreeSet::from_iter(sides.iter().copied().flatten().map(|(key, _)| key)) {
                let at = at.then(Step::Key(key));
                let mut sides = sides.map(|side| {
                    side.iter()
                        .find(|(known, _)| known == key)
                        .map(|(_, value)| Cow::Borrowed(value))
                });
                match part {
                    "files" => sides
                        .iter_mut()
                        .flatten()
                        .for_each(|file| read_as_configured(rules, key, file)),
                    "tables" => self.set_rules_aside(&at, &mut sides)?,
                    _ => {}
                }
                self.present(&at, sides)?;
            }
        }
        Ok(())
    }

    fn present(&mut self, at: &Trail<'_>, sides: [Option<Cow<'_, Value>>; 2]) -> Compared {
        match sides {
            [Some(legacy), Some(port)] => self.values(at, &legacy, &port),
            _ if self.is_ignored(at) => Ok(()),
            [legacy, port] => self.differ(at, legacy.as_deref(), port.as_deref()),
        }
    }

    /// As many checks or triggers, written otherwise, may or may not mean the same.
    fn set_rules_aside(
        &mut self,
        at: &Trail<'_>,
        sides: &mut [Option<Cow<'_, Value>>; 2],
    ) -> Compared {
        fn entry<'v>(value: &'v mut Value, name: &str) -> Option<&'v mut Value> {
            let Value::Dict(pairs) = value else { return None };
            pairs
                .iter_mut()
                .find(|(key, _)| key.as_bytes() == name.as_bytes())
                .map(|(_, value)| value)
        }
        let [Some(legacy), Some(port)] = sides else { return Ok(()) };
        let [legacy, port] =
            [legacy, port].map(|table| entry(entry(table.to_mut(), "schema")?, "rules"));
        match legacy.zip(port) {
            Some((legacy, port))
                if legacy != port
                    && legacy.children().len() == port.children().len()
                    && !self.is_ignored(at) =>
            {
                port.clone_from(legacy);
                self.unseen(
                    at,
                    format_args!("has checks or triggers that the port writes in another way"),
                )
            }
            _ => Ok(()),
        }
    }
}

/// A file that does not parse stays text.
fn read_as_configured(rules: &Compare, name: &Value, file: &mut Cow<'_, Value>) {
    let name = String::from_utf8_lossy(name.as_bytes());
    if rules.files.iter().any(|(glob, FileFormat::Json)| matches_wildcards(glob, &name)) {
        let content = match file.to_mut() {
            Value::Dict(pairs) if !pairs.is_empty() => &mut pairs[0].1,
            content => content,
        };
        if let Some(value) = as_json(content) {
            *content = Value::dict([("json", value)]);
        }
    }
}

pub(crate) fn as_json(content: &Value) -> Option<Value> {
    fn sorted(value: &mut Value) {
        value.children_mut().into_iter().for_each(sorted);
        if let Value::Dict(pairs) = value {
            pairs.sort();
        }
    }
    let mut value = serde_json::from_slice(content.as_bytes()).ok()?;
    sorted(&mut value);
    Some(value)
}
