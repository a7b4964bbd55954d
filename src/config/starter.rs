//! The first `pyrity.toml` of a project, written from two paths.

use std::fs::File;
use std::io::Write;

use anyhow::{Context, Result};
use camino::Utf8Path;
use pyrity_corpora::program::Launch;
use pyrity_differ::{Targets, binary_for};
use pyrity_planner::{Located, Settings};
use toml::Value;

use crate::project::{relative, shown};

/// What `init` adds below the paths: the keys that most ports come to need.
pub const HINTS: &str = r#"
# What the port may answer where the Python raises. After a check, `pyrity suggest` fills this in.
# [errors]
# ValueError = ["ParseError"]

# What generated inputs may hold.
# [inputs]
# int = { min = -1_000_000, max = 1_000_000 }

# A function that has another name in Rust, or that only some inputs are meant for.
# [function."package.module.name"]
# rust = "module::other_name"
# requires = "0 <= rate <= 1"
"#;

/// A config in `folder` that names the Python and, if there is one, the crate. Paths are absolute.
pub fn minimal(folder: &Utf8Path, python: &Located, port: Option<&Utf8Path>) -> String {
    let path = |path: &Utf8Path| Value::from(relative(path, folder).as_str());
    let mut text = format!("[source]\nroot = {}\n", path(&python.root));
    let programs = port.map(|port| lone_programs(python, port)).unwrap_or_default();
    if !python.include.is_empty() && programs.is_empty() {
        text += &format!("include = {}\n", Value::from(python.include.clone()));
    }
    if !python.tests.is_empty() {
        let tests = python.tests.iter().map(|tests| path(tests));
        text += &format!("tests = {}\n", Value::Array(tests.collect()));
    }
    if let Some(port) = port {
        text += &format!("\n[port]\ncrate = {}\n", path(port));
    }
    for (name, launch) in programs {
        let python = match launch {
            Launch::Script(script) => path(&python.root.join(script)),
            launch => launch.to_string().into(),
        };
        text += &format!("\n[program.{}]\npython = {python}\n", toml_edit::Key::new(name));
    }
    text
}

/// The programs that were asked for among other Python, if they are all that the crate could stand
/// for. With `include`, the crate would be expected to have their functions too.
fn lone_programs(python: &Located, port: &Utf8Path) -> Vec<(String, Launch)> {
    let targets = Targets::in_folder(port);
    if python.include.is_empty() || targets.has_library {
        return Vec::new();
    }
    let settings = Settings {
        root: python.root.clone(),
        include: python.include.clone(),
        ..Settings::default()
    };
    let modules = pyrity_planner::inspect(&settings).unwrap_or_default().modules;
    let offered = pyrity_planner::offered(&python.root, &modules).into_iter();
    offered
        .filter(|(name, _)| binary_for(name, &targets.binaries).is_some())
        .map(|(name, it)| (name, it.launch))
        .collect()
}

/// Writes a config where there is none.
pub fn create(file: &Utf8Path, text: &str) -> Result<()> {
    File::create_new(file)
        .and_then(|mut file| file.write_all(text.as_bytes()))
        .with_context(|| format!("cannot write {}; name another place with --config", shown(file)))
}
