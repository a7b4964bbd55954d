//! Reads the config's text, and points at the line of whatever is wrong with it.

use std::fmt::Display;
use std::time::Duration;

use anyhow::{Error, Result};
use jiff::civil::Date;
use pyrity_corpora::IntDomain;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::Config;
use super::names::nearest;
use crate::error::ErrorKind;

/// The config as it was written.
#[derive(Debug, Clone, Default)]
pub struct Text {
    /// The file's name in messages.
    pub name: String,
    pub content: String,
}

impl Text {
    pub fn parse(&self) -> Result<Config> {
        let config: Config = toml::from_str(&self.content).map_err(|error| {
            let offset = error.span().map(|span| span.start);
            let line = offset.map_or("", |offset| self.line(offset).1);
            self.error_at(offset, explain(error.message(), line))
        })?;
        self.check_tables(&config)?;
        self.check_numbers(&config)?;
        Ok(config)
    }

    /// An error that shows the line reached by `path`: keys or strings, each somewhere inside the last.
    pub fn error(&self, path: &[&str], message: impl Display) -> Error {
        let root = DeTable::parse(&self.content).ok();
        let root = root.map(|root| Spanned::new(0..0, DeValue::Table(root.into_inner())));
        let mut place = root.as_ref().map(|root| (None, root));
        for word in path {
            let inner = place.and_then(|(_, value)| find(value, word));
            place = inner.map(|(at, value)| (Some(at), value)).or(place);
        }
        self.error_at(place.and_then(|(at, _)| at), message)
    }

    fn error_at(&self, offset: Option<usize>, message: impl Display) -> Error {
        let name = &self.name;
        let message = match offset.map(|offset| self.line(offset)) {
            Some((number, line)) => format!("{name}:{number}: {message}\n{number:>5} | {line}"),
            None => format!("{name}: {message}"),
        };
        ErrorKind::Config.error(message).into()
    }

    fn line(&self, offset: usize) -> (usize, &str) {
        let before = self.content.bytes().take(offset);
        let index = before.filter(|&byte| byte == b'\n').count();
        (index + 1, self.content.lines().nth(index).unwrap_or(""))
    }

    fn check_tables(&self, config: &Config) -> Result<()> {
        let port = &config.port;
        let kinds = [port.krate.is_some(), port.extension.is_some(), port.command.is_some()];
        if kinds.into_iter().filter(|&set| set).count() > 1 {
            let message = "[port] takes only one of `crate`, `extension` and `command`";
            return Err(self.error(&["port"], message));
        }
        if port.command.as_ref().is_some_and(Vec::is_empty) {
            let message = "`command` is empty; give a program and its arguments";
            return Err(self.error(&["port", "command"], message));
        }
        for (name, program) in config.programs() {
            let fault = match (&program.rust, program.command.as_deref()) {
                _ if name.is_empty()
                    || name
                        .contains(|char: char| char.is_whitespace() || "/*?[{".contains(char)) =>
                {
                    "its name must be one word, such as `todo`"
                }
                _ if port.extension.is_some() => {
                    "it needs an executable, and [port] names an extension; check it with a config of its own"
                }
                _ if config.service.contains_key(name)
                    && config.program.as_ref().is_some_and(|it| it.contains_key(name)) =>
                {
                    "a program has this name too"
                }
                _ if config.service.get(name).is_some_and(|it| !it.python.contains(':')) => {
                    "`python` is a module and its application, such as \"shop.app:app\" or \"shop:create_app()\""
                }
                _ if let Some(service) = config.service.get(name)
                    && let Some(fault) = service.fault() =>
                {
                    fault
                }
                (Some(_), Some(_)) => "it takes only one of `rust` and `command`",
                (_, Some([])) => "`command` is empty; give an executable",
                _ => continue,
            };
            return Err(self.error(&[config.table_of(name), name], fault));
        }
        match config.waiver.iter().find(|waiver| waiver.reason.trim().is_empty()) {
            Some(waiver) => Err(self.error(
                &["waiver", &waiver.name],
                "this waiver's `reason` is empty; say why it is acceptable",
            )),
            None => Ok(()),
        }
    }

    fn check_numbers(&self, config: &Config) -> Result<()> {
        let range = |path: &[&str], int: Option<IntDomain>| match int {
            Some(IntDomain { min, max }) if min > max => {
                Err(self.error(path, format!("`min` {min} is above `max` {max}; swap them")))
            }
            _ => Ok(()),
        };
        range(&["inputs", "int"], config.inputs.int)?;
        for (name, table) in &config.function {
            range(&["function", name, "int"], table.int)?;
        }
        for (name, table) in &config.module {
            if let Some(share) = table.threshold.filter(|share| !(0.0..=1.0).contains(share)) {
                let message = format!("{share} is not a share from 0 to 1; for 95%, write 0.95");
                return Err(self.error(&["module", name, "threshold"], message));
            }
        }
        let day = Duration::from_hours(24).as_secs_f64();
        for (key, seconds) in [("python", config.limits.python), ("port", config.limits.port)] {
            if seconds.is_some_and(|seconds| !(0.1..=day).contains(&seconds)) {
                let message = format!("give a number of seconds from 0.1 to {day}");
                return Err(self.error(&["limits", key], message));
            }
        }
        if config.limits.steps.is_some_and(|steps| !(1_000..=1_000_000).contains(&steps)) {
            return Err(self.error(&["limits", "steps"], "give a number from 1,000 to 1,000,000"));
        }
        Ok(())
    }
}

/// The offset of the nearest key or string `word` inside a value, and what stands there.
fn find<'a, 'i>(
    value: &'a Spanned<DeValue<'i>>,
    word: &str,
) -> Option<(usize, &'a Spanned<DeValue<'i>>)> {
    match value.get_ref() {
        DeValue::String(text) => (text == word).then(|| (value.span().start, value)),
        DeValue::Array(items) => items.iter().find_map(|item| find(item, word)),
        DeValue::Table(table) => {
            let direct = table.iter().find(|(key, _)| key.get_ref() == word);
            direct
                .map(|(key, inner)| (key.span().start, inner))
                .or_else(|| table.values().find_map(|inner| find(inner, word)))
        }
        _ => None,
    }
}

/// Rewords what serde says of an unknown name, so that it offers the nearest known one.
fn explain(message: &str, line: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let unknown = quoted.next().unwrap_or_default();
    let nearest = nearest(unknown, quoted);
    let header = line.trim().strip_prefix('[').and_then(|line| line.split_once(']'));
    let dotted = header.and_then(|(header, _)| header.split_once('.'));
    let is_key = message.starts_with("unknown field");
    match (dotted, nearest) {
        (Some((table @ ("function" | "module" | "class"), name)), _)
            if is_key && !name.starts_with(['"', '\'']) =>
        {
            format!("a dotted name needs quotes: [{table}.\"{name}\"]")
        }
        (_, Some(nearest)) if is_key => {
            format!("unknown key `{unknown}`; did you mean `{nearest}`?")
        }
        _ if line.starts_with("<<<<<<<") => "it holds a merge conflict; resolve that first".into(),
        _ => message.trim_end().to_owned(),
    }
}

/// Reads a TOML date, with or without quotes.
pub(super) fn date<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Date>, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    let refuse = |_| serde::de::Error::custom(format!("{text} is not a date such as 2027-06-30"));
    text.parse().map(Some).map_err(refuse)
}
