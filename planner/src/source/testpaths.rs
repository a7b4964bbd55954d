//! The folders that pytest's `testpaths` names.

use std::fs;

use camino::{Utf8Path, Utf8PathBuf};

/// In the order in which pytest looks, each with the tables or the section that may hold its settings.
const FILES: &[(&str, &[&str])] = &[
    ("pytest.toml", &["pytest"]),
    (".pytest.toml", &["pytest"]),
    ("pytest.ini", &["pytest"]),
    (".pytest.ini", &["pytest"]),
    ("pyproject.toml", &["tool.pytest", "tool.pytest.ini_options"]),
    ("tox.ini", &["pytest"]),
    ("setup.cfg", &["tool:pytest"]),
];

/// Those that are in `folder`, canonical.
pub(super) fn named_in(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let read = |(name, sections): &(&str, &[&str])| {
        let file = Some(folder.join(name)).filter(|file| file.is_file())?;
        let text = fs::read_to_string(file).ok()?;
        let find = if name.ends_with(".toml") { in_toml } else { in_ini };
        sections.iter().find_map(|section| find(&text, section))
    };
    let paths = FILES.iter().find_map(read).unwrap_or_default();
    let paths = paths.iter().filter_map(|path| folder.join(path).canonicalize_utf8().ok());
    paths.filter(|path| path.is_dir() && path.starts_with(folder)).collect()
}

fn in_toml(text: &str, table: &str) -> Option<Vec<String>> {
    let settings = toml::Value::Table(text.parse().ok()?);
    let mut keys = table.split('.').chain(["testpaths"]);
    match keys.try_fold(&settings, |value, key| value.get(key))? {
        toml::Value::String(words) => Some(words.split_whitespace().map(String::from).collect()),
        list => list.clone().try_into().ok(),
    }
}

fn in_ini(text: &str, section: &str) -> Option<Vec<String>> {
    let (_, rest) = text.split_once(&format!("[{section}]"))?;
    let mut lines = rest.lines().take_while(|line| !line.starts_with('['));
    let first =
        lines.find_map(|line| line.strip_prefix("testpaths")?.trim_start().strip_prefix('='))?;
    let continued = lines.take_while(|line| line.starts_with([' ', '\t']));
    Some(
        [first]
            .into_iter()
            .chain(continued)
            .flat_map(str::split_whitespace)
            .map(String::from)
            .collect(),
    )
}
