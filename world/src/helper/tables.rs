//! A database as it is compared, whichever kind it is.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::Value;

use super::files::Changed;

pub const MOST_ROWS: usize = 200_000;

pub type Tables = BTreeMap<String, Table>;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Table {
    /// Its `columns` and constraints. What is known only by its text is under `rules`.
    pub schema: Value,
    /// Dicts by column.
    pub rows: Vec<Value>,
}

pub fn all_keys<'m, V>(
    a: &'m BTreeMap<String, V>,
    b: &'m BTreeMap<String, V>,
) -> BTreeSet<&'m String> {
    a.keys().chain(b.keys()).collect()
}

/// For each table that differs, its new `schema` and the rows that were `added` and `removed`, or
/// `None` if it is gone.
pub fn changes(before: &Tables, after: &Tables) -> Changed {
    let nothing = Table::default();
    let change = |name: &String| {
        let Some(now) = after.get(name) else { return Some((name.clone(), Value::None)) };
        let then = before.get(name).unwrap_or(&nothing);
        let mut counts = BTreeMap::<&Value, isize>::new();
        for (rows, sign) in [(&now.rows, 1), (&then.rows, -1)].into_iter().filter(|_| now != then) {
            rows.iter().for_each(|row| *counts.entry(row).or_default() += sign);
        }
        let rows = |sign: isize| {
            let rows = counts.iter().flat_map(|(&row, count)| {
                std::iter::repeat_n(row.clone(), (count * sign).max(0) as usize)
            });
            Some(Value::Unordered(rows.collect())).filter(|rows| !rows.children().is_empty())
        };
        let parts = [
            ("schema", (now.schema != then.schema).then(|| now.schema.clone())),
            ("added", rows(1)),
            ("removed", rows(-1)),
        ];
        let parts =
            Vec::from_iter(parts.into_iter().filter_map(|(part, value)| Some((part, value?))));
        (!parts.is_empty()).then(|| (name.clone(), Value::dict(parts)))
    };
    all_keys(before, after).into_iter().filter_map(change).collect()
}

/// Where a script fails. One from the config starts with a comment that names its file.
pub fn place_in(script: &str, offset: usize) -> String {
    let line = script.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    match script.lines().next().and_then(|first| first.strip_prefix("-- ")) {
        Some(name) => format!("{name}:{}: ", line.max(1)),
        None => String::new(),
    }
}
