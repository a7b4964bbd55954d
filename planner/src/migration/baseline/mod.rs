//! What the repository is today: its commit, languages, stack, layout and infrastructure.

mod catalog;
mod manifests;
mod tools;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::infrastructure::{self, Resource};
use super::language;
use super::tree::{Tree, split};

#[derive(Debug, Clone, Default, Serialize, JsonSchema)]
pub struct Baseline {
    pub available: bool,
    /// Why the repository could not be read.
    pub reason: Option<String>,
    /// Its URL, if it was cloned.
    pub repository: Option<String>,
    /// The `--ref` that was asked for, else the branch that is checked out.
    pub base_ref: Option<String>,
    pub commit: Option<String>,
    /// The one with the most files first.
    pub languages: Vec<String>,
    /// The versions of languages and tools that the repository pins.
    pub versions: Vec<Fact>,
    pub package_managers: Vec<Fact>,
    pub dependencies: Vec<Fact>,
    pub frameworks: Vec<Fact>,
    pub databases: Vec<Fact>,
    pub cloud_sdks: Vec<Fact>,
    pub layout: Vec<Folder>,
    pub entry_points: Vec<Fact>,
    pub test_command: Option<Fact>,
    pub linters: Vec<Fact>,
    pub infrastructure: Vec<Resource>,
    /// Links and submodules, which are never followed, and files that could not be parsed.
    pub not_read: Vec<Fact>,
}

/// Something that the repository says, and where.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Fact {
    pub name: String,
    /// A version, an entry point's `module:function`, or why a file was not read.
    #[serde(skip_serializing_if = "String::is_empty", default)]
    pub detail: String,
    pub path: String,
    pub line: u32,
}

/// A top-level folder; `.` stands for the files beside them.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Folder {
    pub path: String,
    pub files: usize,
    pub languages: Vec<String>,
}

impl Fact {
    pub(super) fn new(name: &str, detail: &str, path: &str, line: u32) -> Self {
        Self { name: name.to_owned(), detail: detail.to_owned(), path: path.to_owned(), line }
    }

    /// The module that an entry point starts.
    pub(super) fn module(&self) -> &str {
        self.detail.split(':').next().unwrap_or_default().trim()
    }
}

impl Baseline {
    pub(super) fn read(tree: &Tree, within: &str) -> Self {
        let skipped = tree.skipped.iter();
        let mut baseline = Self {
            available: true,
            languages: languages(tree.files.iter()),
            layout: layout(tree, within),
            not_read: skipped.map(|path| Fact::skipped(path)).collect(),
            ..Self::default()
        };
        let mut own: Vec<&str> = tree.files.iter().map(String::as_str).collect();
        own.retain(|path| path.matches('/').count() <= 3 && !is_aside(path));
        // What lies nearest to the top speaks for the repository.
        own.sort_by_key(|path| path.matches('/').count());
        for path in &own {
            manifests::read(tree, path, &mut baseline);
        }
        tools::read(tree, &own, &mut baseline);
        infrastructure::read(tree, &mut baseline);
        baseline
    }

    /// Names the stack, from the declared dependencies and then from what the code imports.
    pub(super) fn classify(&mut self, imports: impl Iterator<Item = Fact>) {
        for fact in self.dependencies.clone().into_iter().chain(imports) {
            let Some((role, name)) = catalog::role(&fact.name) else {
                continue;
            };
            let list = match role {
                catalog::Role::Framework => &mut self.frameworks,
                catalog::Role::Database => &mut self.databases,
                catalog::Role::Cloud => &mut self.cloud_sdks,
                catalog::Role::Linter if self.dependencies.contains(&fact) => &mut self.linters,
                catalog::Role::Linter => continue,
            };
            add_once(list, Fact::new(name, &fact.detail, &fact.path, fact.line));
        }
    }
}

impl Fact {
    pub(super) fn skipped(path: &str) -> Self {
        Self::new(split(path).1, "a link or a submodule", path, 1)
    }
}

fn add_once(list: &mut Vec<Fact>, fact: Fact) {
    if list.iter().all(|known| known.name != fact.name) {
        list.push(fact);
    }
}

/// Whether a path lies among tests, samples or copies of other projects.
pub(super) fn is_aside(path: &str) -> bool {
    #[rustfmt::skip]
    const ASIDE: &[&str] = &["tests", "testdata", "fixtures", "docs", "examples", "vendor", "third_party"];
    split(path).0.split('/').any(|part| ASIDE.contains(&part))
}

fn languages<'a>(files: impl Iterator<Item = &'a String>) -> Vec<String> {
    let mut counts = BTreeMap::<_, usize>::new();
    for language in files.filter_map(|path| language::of_path(path)) {
        *counts.entry(language).or_default() += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, files)| Reverse(files));
    counts.iter().map(|(name, _)| (*name).to_owned()).collect()
}

fn layout(tree: &Tree, within: &str) -> Vec<Folder> {
    let start = if within.is_empty() { 0 } else { within.len() + 1 };
    let mut folders = BTreeMap::<_, Vec<_>>::new();
    for path in &tree.files {
        let end = path.get(start..).and_then(|rest| rest.find('/'));
        let folder = end.map_or(if start == 0 { "." } else { within }, |end| &path[..start + end]);
        folders.entry(folder).or_default().push(path);
    }
    let folder = |(path, files): (&str, Vec<&String>)| Folder {
        path: path.to_owned(),
        files: files.len(),
        languages: languages(files.into_iter()),
    };
    folders.into_iter().map(folder).collect()
}
