//! Finds the files of a source tree and reads them, in parallel.

mod layout;
mod locate;
mod read;
mod testpaths;
mod walk;

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::{Hash, LeftOut, short_name};

pub use locate::{Located, locate};
pub use walk::Role;

use crate::syntax::{Damage, Facts, Imported};
use crate::{Error, Problem, Settings};

/// A module of the source or of the tests.
pub struct Unit {
    pub name: String,
    pub path: String,
    pub role: Role,
    pub hash: Hash,
    pub facts: Facts,
    /// From the `.pyi` file beside it.
    pub stub: Option<Box<Facts>>,
    location: Utf8PathBuf,
}

pub struct Tree {
    /// By name.
    pub sources: Vec<Unit>,
    pub tests: Vec<Unit>,
    pub test_paths: Vec<Utf8PathBuf>,
    pub problems: Vec<Problem>,
    pub left_out: Vec<LeftOut>,
}

impl Unit {
    pub fn is_package(&self) -> bool {
        self.path.rsplit_once('/').is_some_and(|(_, file)| file.starts_with("__init__."))
    }

    /// The module that an import in this one names, or `None` if it climbs out of the root.
    pub fn absolute(&self, imported: &Imported) -> Option<String> {
        let rest = imported.module.trim_start_matches('.');
        let level = imported.module.len() - rest.len();
        if level == 0 {
            return Some(rest.to_owned());
        }
        let mut package = self.name.as_str();
        for _ in usize::from(self.is_package())..level {
            package = package.rsplit_once('.')?.0;
        }
        Some(if rest.is_empty() { package.to_owned() } else { format!("{package}.{rest}") })
    }

    pub fn problem(&self, line: u32, message: String) -> Problem {
        Problem { path: self.path.clone(), line, module: Some(self.name.clone()), message }
    }

    fn defines_tests(&self) -> bool {
        self.facts.outlines.iter().any(|outline| short_name(&outline.name).starts_with("test"))
    }
}

pub fn read_tree(settings: &Settings) -> Result<Tree, Error> {
    let root = walk::canonical(&settings.root)?;
    let named_tests = match &settings.tests {
        Some(paths) => paths.iter().map(|path| walk::canonical(path)).collect::<Result<_, _>>()?,
        None => tests_beside(&root),
    };
    let walked = walk::walk(&root, &named_tests, &settings.ignored)?;
    let mut units = read::read_all(walked.files, settings.cache.as_deref());
    settle_roles(&mut units);
    let (mut tests, others): (Vec<_>, Vec<_>) =
        units.into_iter().partition(|unit| unit.role >= Role::Test);
    let sources = one_per_name(others);
    if sources.is_empty() {
        return Err(Error::NoPython { path: settings.root.clone() });
    }
    let mut test_paths = named_tests;
    if settings.tests.is_none() {
        test_paths.extend(walked.test_folders);
        let is_lone = |unit: &&Unit| {
            unit.defines_tests() && !test_paths.iter().any(|path| unit.location.starts_with(path))
        };
        test_paths.extend(
            tests.iter().filter(is_lone).map(|unit| unit.location.clone()).collect::<Vec<_>>(),
        );
        test_paths.retain(|path| tests.iter().any(|unit| unit.location.starts_with(path)));
        test_paths.sort();
    }
    let is_shared =
        |unit: &Unit| short_name(&unit.name) == "conftest" || unit.path.starts_with("README.");
    tests.retain(|unit| {
        is_shared(unit) || test_paths.iter().any(|path| unit.location.starts_with(path))
    });
    tests.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Tree { sources, tests, test_paths, problems: walked.problems, left_out: walked.left_out })
}

/// The tests next to a root that is only a part of its repository, such as `src`.
fn tests_beside(root: &Utf8Path) -> Vec<Utf8PathBuf> {
    let is_whole = layout::Listing::of(root).is_ok_and(|listing| listing.is_repository());
    let parent = root.parent().filter(|_| !is_whole && layout::test_folders(root).is_empty());
    let mut folders = parent.map(layout::test_folders).unwrap_or_default();
    folders.extend(parent.map(testpaths::named_in).unwrap_or_default());
    // For its doctests, pytest is often given the source too, which must not be taken for tests.
    folders.retain(|folder| !folder.starts_with(root) && !root.starts_with(folder));
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

/// A file that is named like tests is source if the source imports it, or if it defines no test.
fn settle_roles(units: &mut [Unit]) {
    let doubtful: HashSet<&str> = units
        .iter()
        .filter(|unit| unit.role == Role::SourceOrTest)
        .map(|unit| short_name(&unit.name))
        .collect();
    let mut imported = HashSet::new();
    for unit in units.iter().filter(|unit| unit.role == Role::Source) {
        for (import, _) in &unit.facts.imports {
            match import.name.as_deref().filter(|name| doubtful.contains(name)) {
                Some(name) => {
                    imported.extend(unit.absolute(import).map(|module| format!("{module}.{name}")))
                }
                None if doubtful.contains(short_name(&import.module)) => {
                    imported.extend(unit.absolute(import))
                }
                None => {}
            }
        }
    }
    for unit in units.iter_mut().filter(|unit| unit.role == Role::SourceOrTest) {
        // At the top, a file that defines nothing at all is a script of assertions.
        let is_library =
            !unit.defines_tests() && (unit.name.contains('.') || !unit.facts.outlines.is_empty());
        unit.role =
            if is_library || imported.contains(&unit.name) { Role::Source } else { Role::Test };
    }
}

/// As on import, a package hides a module of its name. A stub joins the module that it describes.
fn one_per_name(mut units: Vec<Unit>) -> Vec<Unit> {
    let order = |unit: &Unit| (unit.role, !unit.is_package());
    units.sort_by(|a, b| (&a.name, order(a), &a.path).cmp(&(&b.name, order(b), &b.path)));
    let mut kept: Vec<Unit> = Vec::with_capacity(units.len());
    for unit in units {
        match (kept.last_mut().filter(|last| last.name == unit.name), unit.role) {
            (Some(module), Role::Stub) if module.role == Role::Compiled => {
                module.facts = unit.facts
            }
            (Some(module), Role::Stub) => module.stub = Some(unit.facts.into()),
            (None, Role::Compiled) => {
                let damage = Damage::fatal(
                    1,
                    "it is compiled, so its functions are unknown; put a .pyi stub beside it",
                );
                kept.push(Unit { facts: damage.into(), ..unit });
            }
            (Some(_), _) | (None, Role::Stub) => {}
            (None, _) => kept.push(unit),
        }
    }
    kept
}
