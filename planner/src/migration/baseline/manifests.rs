//! Dependencies, pinned versions and entry points, from the files that declare them.

use serde_json::Value;

use super::{Baseline, Fact, add_once};
use crate::migration::tree::{Tree, numbered, split};

/// Files that hold nothing but a version.
const VERSION_FILES: &[(&str, &str)] = &[
    (".python-version", "python"),
    ("runtime.txt", "python"),
    ("rust-toolchain", "rust"),
    (".nvmrc", "node"),
    (".node-version", "node"),
    (".ruby-version", "ruby"),
    (".terraform-version", "terraform"),
];

/// Where a TOML or JSON manifest pins a language.
const VERSION_KEYS: &[(&str, &str)] = &[
    ("project.requires-python", "python"),
    ("tool.poetry.dependencies.python", "python"),
    ("requires.python_version", "python"),
    ("package.rust-version", "rust"),
    ("workspace.package.rust-version", "rust"),
    ("toolchain.channel", "rust"),
    ("engines.node", "node"),
];

#[rustfmt::skip]
const DEPENDENCY_KEYS: &[&str] = &[
    "project.dependencies", "project.optional-dependencies.*", "dependency-groups.*", "tool.poetry.dependencies",
    "tool.poetry.group.*.dependencies", "packages", "dev-packages", "dependencies", "devDependencies", "workspace.dependencies",
];

const SCRIPT_KEYS: &[&str] = &["project.scripts", "project.gui-scripts", "tool.poetry.scripts"];

pub(super) fn read(tree: &Tree, path: &str, baseline: &mut Baseline) {
    let (folder, name) = split(path);
    let is_requirements = name.starts_with("requirements") || folder.ends_with("requirements");
    let pinned = VERSION_FILES.iter().find(|(file, _)| *file == name);
    let parse: fn(&mut Manifest) = match name {
        "pyproject.toml" | "Pipfile" | "Cargo.toml" | "rust-toolchain.toml" => {
            |manifest| manifest.tables(toml::from_str(manifest.text).ok())
        }
        "package.json" => |manifest| manifest.tables(serde_json::from_str(manifest.text).ok()),
        "setup.cfg" | "setup.py" => |manifest| manifest.setup(),
        "environment.yml" | "environment.yaml" => |manifest| manifest.conda(),
        "go.mod" | ".tool-versions" => |manifest| manifest.pairs(),
        _ if is_requirements && name.ends_with(".txt") => |manifest| manifest.requirements(),
        _ if pinned.is_some() => |_| {},
        _ => return,
    };
    let text = tree.read(path).unwrap_or_default();
    let mut manifest = Manifest { path, text: &text, baseline };
    parse(&mut manifest);
    if let (Some((_, language)), Some(version)) = (pinned, text.split_whitespace().next()) {
        manifest.version(language, version.trim_start_matches("python-"), 1);
    }
}

struct Manifest<'a> {
    path: &'a str,
    text: &'a str,
    baseline: &'a mut Baseline,
}

impl Manifest<'_> {
    fn tables(&mut self, document: Option<Value>) {
        let Some(document) = document else {
            let fact = Fact::new(split(self.path).1, "does not parse", self.path, 1);
            return self.baseline.not_read.push(fact);
        };
        for (key, language) in VERSION_KEYS {
            for version in find(&document, key).into_iter().filter_map(Value::as_str) {
                self.version(language, version, self.line_of(version));
            }
        }
        for list in DEPENDENCY_KEYS.iter().flat_map(|key| find(&document, key)) {
            for requirement in list.as_array().into_iter().flatten().filter_map(Value::as_str) {
                self.requirement(requirement, self.line_of(&format!("\"{requirement}")));
            }
            for (name, wanted) in list.as_object().into_iter().flatten() {
                let version = wanted.get("version").unwrap_or(wanted).as_str();
                let version = version.filter(|version| !version.contains(':'));
                self.dependency(name, version.unwrap_or_default(), self.line_of_key(name));
            }
        }
        for scripts in SCRIPT_KEYS.iter().flat_map(|key| find(&document, key)) {
            for (name, target) in scripts.as_object().into_iter().flatten() {
                let target = target.as_str().unwrap_or_default();
                self.script(name, target, self.line_of(target));
            }
        }
    }

    /// Reads the literal lists of `setup.py` and `setup.cfg`. What they compute stays unknown.
    fn setup(&mut self) {
        let is_code = self.path.ends_with(".py");
        let mut list = None;
        for (line, text) in numbered(self.text) {
            let mut keys = ["install_requires", "console_scripts", "python_requires"].into_iter();
            let opened = keys.find_map(|key| Some((key, text.split_once(key)?.1)));
            if opened.is_none() && !is_code && !text.starts_with([' ', '\t']) {
                list = None;
            }
            list = opened.map(|(key, _)| key).or(list);
            let rest = opened.map_or(text, |(_, rest)| rest.trim_start_matches(['"', '\'', ' ']));
            let items: Vec<&str> = match is_code {
                true => rest.split(['"', '\'']).skip(1).step_by(2).collect(),
                false => vec![rest.trim_start_matches('=')],
            };
            for item in items.into_iter().map(str::trim) {
                match (list, item.split_once('=')) {
                    (Some("install_requires"), _) => self.requirement(item, line),
                    (Some("python_requires"), _) => self.version("python", item, line),
                    (Some(_), Some((name, target))) if target.contains(':') => {
                        self.script(name.trim(), target.trim(), line);
                    }
                    _ => {}
                }
            }
            let is_open = rest.matches('[').count() > rest.matches(']').count();
            let closes = rest.trim_end_matches([',', ' ', ')', '}']).ends_with(']');
            if list == Some("python_requires")
                || (is_code && !is_open && (closes || opened.is_some()))
            {
                list = None;
            }
        }
    }

    fn requirements(&mut self) {
        for (line, text) in numbered(self.text) {
            self.requirement(text, line);
        }
    }

    fn conda(&mut self) {
        let lines = numbered(self.text).skip_while(|(_, text)| !text.starts_with("dependencies"));
        for (line, text) in lines {
            self.requirement(text.trim().strip_prefix("- ").unwrap_or_default(), line);
        }
    }

    /// Lines of a name and a version: a module's where the name has a slash, else a tool's.
    fn pairs(&mut self) {
        for (line, text) in numbered(self.text) {
            let mut words = text.trim_start_matches("require").split_whitespace();
            let (Some(name), Some(version)) = (words.next(), words.next()) else {
                continue;
            };
            match version.trim_start_matches('v').starts_with(|first: char| first.is_ascii_digit())
            {
                true if name.contains('/') => self.dependency(name, version, line),
                true => self.version(name, version, line),
                false => {}
            }
        }
    }

    /// Keeps the name and the version alone: the URL in a requirement may hold a token.
    fn requirement(&mut self, text: &str, line: u32) {
        let text = text.split(['#', ';', '\\']).next().unwrap_or_default().trim();
        let end = text.find(|char: char| !char.is_ascii_alphanumeric() && !"-_.".contains(char));
        let (name, rest) = text.split_at(end.unwrap_or(text.len()));
        if !name.starts_with(|first: char| first.is_ascii_alphanumeric())
            || rest.starts_with(['+', ':'])
        {
            return;
        }
        let rest = rest.rsplit(']').next().unwrap_or(rest).trim();
        let is_version = rest.starts_with(['=', '<', '>', '~', '!']);
        let version = rest.split(" --").next().filter(|_| is_version);
        match (name, version) {
            ("python", Some(version)) => self.version(name, version, line),
            _ => self.dependency(name, version.unwrap_or_default(), line),
        }
    }

    fn dependency(&mut self, name: &str, version: &str, line: u32) {
        if name != "python" {
            add_once(&mut self.baseline.dependencies, Fact::new(name, version, self.path, line));
        }
    }

    fn version(&mut self, name: &str, version: &str, line: u32) {
        self.baseline.versions.push(Fact::new(name, version, self.path, line));
    }

    fn script(&mut self, name: &str, target: &str, line: u32) {
        add_once(&mut self.baseline.entry_points, Fact::new(name, target, self.path, line));
    }

    fn line_of(&self, needle: &str) -> u32 {
        let found = numbered(self.text).find(|(_, text)| text.contains(needle));
        found.map_or(1, |(line, _)| line)
    }

    fn line_of_key(&self, key: &str) -> u32 {
        let is_key = |text: &str| {
            text.split(['=', ':', '.'])
                .next()
                .is_some_and(|first| first.trim().trim_matches('"') == key)
        };
        let found = numbered(self.text).find(|(_, text)| is_key(text));
        found.map_or(1, |(line, _)| line)
    }
}

/// The values at a dotted key, in which `*` stands for every key of a table.
fn find<'a>(document: &'a Value, key: &str) -> Vec<&'a Value> {
    key.split('.').fold(vec![document], |values, part| {
        let entries = values.into_iter().filter_map(Value::as_object).flatten();
        let fitting = entries.filter(|(name, _)| part == "*" || *name == part);
        fitting.map(|(_, value)| value).collect()
    })
}
