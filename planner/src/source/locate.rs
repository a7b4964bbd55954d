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
    let walked = walk(&root, &[])?;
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
    let lone = walked
        .files
        .iter()
        .filter(|file| file.role == Role::SourceOrTest && file.module.contains("test_"));
    tests.extend(lone.map(|file| file.location.clone()).chain(walked.test_folders));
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

/// The folder itself, or the one inside it that it keeps its packages in.
fn source_root(folder: &Utf8Path) -> Utf8PathBuf {
    let holds_source = |root: &Utf8PathBuf| {
        let is_plain = !root.is_symlink() && !root.join("__init__.py").exists();
        is_plain
            && walk(root, &[])
                .is_ok_and(|walked| walked.files.iter().any(|file| file.role == Role::Source))
    };
    let is_package = |name: &str| {
        Listing::of(&folder.join(name)).is_ok_and(|inner| {
            inner.is_package() && !inner.holds_tests(name, false) && !inner.is_clutter(name, false)
        })
    };
    let listing = Listing::of(folder).ok();
    let has_package = listing.as_ref().is_some_and(|listing| {
        listing.entries.iter().any(|(name, kind)| kind.is_dir() && is_package(name))
    });
    let is_repository = listing.is_some_and(|listing| listing.is_repository());
    let candidates: &[&str] = match (has_package, is_repository) {
        (true, _) => &[],
        (false, true) => &["src", "lib", "python"],
        (false, false) => &["src"],
    };
    candidates
        .iter()
        .map(|name| folder.join(name))
        .find(holds_source)
        .unwrap_or_else(|| folder.to_owned())
}
