//! Works out the source root from the one path that a user gives.

use camino::{Utf8Path, Utf8PathBuf};

use super::layout::{self, Listing};
use super::walk::{Role, canonical, walk};
use crate::Error;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Located {
    /// The folder to put on `sys.path`; absolute.
    pub root: Utf8PathBuf,
    /// Empty unless the root holds more than was asked for.
    pub include: Vec<String>,
    /// Absolute.
    pub tests: Vec<Utf8PathBuf>,
}

/// `python` is a repository, a folder on `sys.path`, a package or one file.
pub fn locate(python: &Utf8Path) -> Result<Located, Error> {
    let path = canonical(python)?;
    let listing = Listing::of(&path).ok();
    let repository =
        listing.as_ref().filter(|listing| listing.is_repository() || !listing.is_package());
    let root = match repository {
        Some(_) => source_root(&path),
        None => above_packages(&path).to_owned(),
    };
    let walked = walk(&root, &[], &[])?;
    let sources = || walked.files.iter().filter(|file| file.role <= Role::Link);
    let is_asked_for = |location: &Utf8Path| {
        location.starts_with(&path)
            || (location.file_stem() == Some("__init__")
                && location.parent().is_some_and(|package| path.starts_with(package)))
    };
    if !sources().any(|file| file.location.starts_with(&path)) {
        return Err(Error::NoPython { path: python.to_owned() });
    }
    let holds_more =
        sources().any(|file| file.role != Role::SourceOrTest && !is_asked_for(&file.location));
    let include = path.strip_prefix(&root).ok().filter(|_| holds_more).map(dotted_name);
    let mut tests = match repository {
        Some(_) if root != path => layout::test_folders(&path),
        _ => super::tests_beside(&root),
    };
    let holds_python = |folder: &&Utf8PathBuf| {
        walked.files.iter().any(|file| file.role == Role::Test && file.location.starts_with(folder))
    };
    let lone = walked
        .files
        .iter()
        .filter(|file| file.role == Role::SourceOrTest && file.module.contains("test_"));
    tests.extend(
        lone.map(|file| file.location.clone())
            .chain(walked.test_folders.iter().filter(holds_python).cloned()),
    );
    tests.sort();
    Ok(Located { root, include: include.into_iter().collect(), tests })
}

fn above_packages(path: &Utf8Path) -> &Utf8Path {
    let is_package = |folder: &Utf8Path| {
        folder.join("__init__.py").is_file()
            && folder.file_name().is_some_and(layout::is_importable)
    };
    path.ancestors().skip(1).find(|folder| !is_package(folder)).unwrap_or(path)
}

fn dotted_name(relative: &Utf8Path) -> String {
    let name = relative.as_str().trim_end_matches(".py").trim_end_matches("/__init__");
    globset::escape(&name.replace('/', "."))
}

/// The folder itself, or the one inside it that it keeps its code in.
fn source_root(folder: &Utf8Path) -> Utf8PathBuf {
    let Ok(listing) = Listing::of(folder) else { return folder.to_owned() };
    let has_package = !packages(folder).is_empty();
    let is_root = |name: &str| {
        let inner = folder.join(name);
        let is_usual =
            name == "src" || (listing.is_repository() && matches!(name, "lib" | "python"));
        let sources = || {
            walk(&inner, &[], &[])
                .map(|walked| walked.files)
                .unwrap_or_default()
                .into_iter()
                .filter(|file| file.role == Role::Source)
        };
        match packages(&inner).as_slice() {
            [] => is_usual && !has_package && sources().next().is_some(),
            _ if is_usual => name == "src" || !has_package,
            // Else it may be a namespace package, whose code would import under the longer name.
            names => !has_package && sources().any(|file| imports_any(&file.location, names)),
        }
    };
    let mut roots =
        subfolders(folder).into_iter().filter(|(name, inner)| !inner.is_package() && is_root(name));
    match (roots.next(), roots.next()) {
        (Some((name, _)), None) => folder.join(name),
        (Some(_), Some(_)) if is_root("src") => folder.join("src"),
        _ => folder.to_owned(),
    }
}

/// The folders in one that may hold source.
fn subfolders(folder: &Utf8Path) -> Vec<(String, Listing)> {
    let entries =
        Listing::of(folder).map(|listing| listing.entries).unwrap_or_default().into_iter();
    let folders = entries.filter(|(name, kind)| kind.is_dir() && layout::is_importable(name));
    let listed = folders
        .filter_map(|(name, _)| Listing::of(&folder.join(&name)).ok().map(|inner| (name, inner)));
    listed
        .filter(|(name, inner)| !inner.holds_tests(name, false) && !inner.is_clutter(name, false))
        .collect()
}

fn packages(folder: &Utf8Path) -> Vec<String> {
    subfolders(folder)
        .into_iter()
        .filter(|(_, inner)| inner.is_package())
        .map(|(name, _)| name)
        .collect()
}

fn imports_any(file: &Utf8Path, packages: &[String]) -> bool {
    let is_own = |line: &str| {
        let imported = line.strip_prefix("from ").or(line.strip_prefix("import "));
        imported
            .and_then(|rest| rest.split(['.', ' ']).next())
            .is_some_and(|top| packages.iter().any(|name| name == top))
    };
    std::fs::read_to_string(file).is_ok_and(|text| text.lines().any(is_own))
}
