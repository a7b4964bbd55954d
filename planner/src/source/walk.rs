//! Lists the files of a source root and of its tests. No link out of the tree is followed.

use std::fs::FileType;

use camino::{Utf8Path, Utf8PathBuf};

use pyrity_corpora::{LeftOut, LeftOutKind};

use super::layout::{self, Listing};
use crate::{Error, Problem};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Source,
    /// Named like tests, but where a library's own module could be.
    SourceOrTest,
    Compiled,
    /// A link to a package, or a `.py` link that leads to nothing in the tree.
    Link,
    Stub,
    Test,
    /// Text that may hold doctests.
    Prose,
}

pub struct File {
    pub location: Utf8PathBuf,
    /// Relative to the root, or for tests outside it to the folder that holds them.
    pub path: String,
    pub module: String,
    pub role: Role,
}

#[derive(Default)]
pub struct Walked {
    pub files: Vec<File>,
    pub test_folders: Vec<Utf8PathBuf>,
    pub problems: Vec<Problem>,
    pub left_out: Vec<LeftOut>,
}

#[derive(Clone, Default)]
struct Folder {
    /// Empty, or ending in `/`.
    path: String,
    in_package: bool,
    in_tests: bool,
}

pub fn canonical(path: &Utf8Path) -> Result<Utf8PathBuf, Error> {
    let path = if path == "" { Utf8Path::new(".") } else { path };
    path.canonicalize_utf8().map_err(|source| Error::Unreadable { path: path.to_owned(), source })
}

/// Walks `root`, and then the paths of `tests` that lie outside it. All paths are canonical.
pub fn walk(
    root: &Utf8Path,
    tests: &[Utf8PathBuf],
    ignored: &[Utf8PathBuf],
) -> Result<Walked, Error> {
    let listing =
        Listing::of(root).map_err(|source| Error::Unreadable { path: root.to_owned(), source })?;
    let mut walked = Walked::default();
    Walk { base: root, tree: root, tests, ignored, walked: &mut walked }
        .descend(Folder::default(), listing);
    for path in tests.iter().filter(|path| !path.starts_with(root)) {
        let (base, name) = (path.parent().unwrap_or(path), path.file_name().unwrap_or_default());
        let mut walk = Walk { base, tree: path, tests, ignored, walked: &mut walked };
        let folder = Folder { in_tests: true, ..Folder::default() };
        match Listing::of(path) {
            Ok(listing) => walk.descend(Folder { path: format!("{name}/"), ..folder }, listing),
            Err(_) => walk.file(&folder, name, false),
        }
    }
    Ok(walked)
}

struct Walk<'a> {
    /// What paths are relative to.
    base: &'a Utf8Path,
    /// What links must stay in.
    tree: &'a Utf8Path,
    tests: &'a [Utf8PathBuf],
    ignored: &'a [Utf8PathBuf],
    walked: &'a mut Walked,
}

impl Walk<'_> {
    fn descend(&mut self, folder: Folder, listing: Listing) {
        let mut pending = vec![(folder, listing)];
        while let Some((folder, listing)) = pending.pop() {
            for (name, kind) in listing.entries.iter().filter(|(name, _)| !layout::is_ignored(name))
            {
                let is_ignored = !self.ignored.is_empty()
                    && self.ignored.contains(&self.base.join(&folder.path).join(name));
                match kind.is_dir() {
                    _ if is_ignored => self.leave_out(&folder, name, "git ignores it"),
                    true => pending.extend(self.subfolder(&folder, name)),
                    false => self.entry(&folder, name, *kind),
                }
            }
        }
    }

    fn subfolder(&mut self, parent: &Folder, name: &str) -> Option<(Folder, Listing)> {
        let path = format!("{}{name}", parent.path);
        let location = self.base.join(&path);
        let leads_to_tests = self.tests.iter().any(|tests| tests.starts_with(&location));

        if !parent.in_tests && !leads_to_tests && !layout::is_importable(name) {
            self.leave_out(parent, name, "its name cannot be imported");
            return None;
        }
        let listing = match Listing::of(&location) {
            Ok(listing) => listing,
            Err(_) if parent.in_package => {
                self.closed_package(parent, name, false);
                return None;
            }
            Err(error) => {
                self.report(&path, format!("the folder cannot be read: {error}"));
                return None;
            }
        };
        let is_foreign =
            listing.is_clutter(name, parent.in_package) || !layout::is_importable(name);
        if listing.is_clutter(name, parent.in_package) && !leads_to_tests {
            if !listing.is_environment() {
                self.leave_out(
                    parent,
                    name,
                    "it is named like a folder of documents, examples or builds",
                );
            }
            return None;
        }
        let is_named =
            self.tests.contains(&location) && (!listing.is_package() || name.contains("test"));
        let in_tests = parent.in_tests
            || is_foreign
            || is_named
            || listing.holds_tests(name, parent.in_package);
        if in_tests && !parent.in_tests {
            self.walked.test_folders.push(location);
        }
        let in_package = parent.in_package || listing.is_package();
        Some((Folder { path: path + "/", in_package, in_tests }, listing))
    }

    fn entry(&mut self, folder: &Folder, name: &str, kind: FileType) {
        if !kind.is_symlink() {
            return if kind.is_file() {
                self.file(folder, name, false)
            };
        }
        let path = format!("{}{name}", folder.path);
        match self.base.join(&path).canonicalize_utf8() {
            Ok(target) if target.starts_with(self.tree) && target.is_file() => {
                self.file(folder, name, false)
            }
            _ if name.ends_with(".py") => self.file(folder, name, true),
            Ok(target) if target.join("__init__.py").exists() && layout::is_importable(name) => {
                self.closed_package(folder, name, true)
            }
            Ok(target) if target.is_dir() && layout::is_importable(name) => {
                self.report(&path, "it is a link to a folder, which is not followed; if it holds source, put the folder itself here".to_owned());
            }
            _ => {}
        }
    }

    fn file(&mut self, folder: &Folder, name: &str, is_stray_link: bool) {
        let Some((stem, extension)) = name.split_once('.') else { return };
        let is_readme = stem == "README" && folder.path.is_empty();
        let is_top_script =
            folder.path.is_empty() && matches!(stem, "setup" | "noxfile" | "versioneer");
        let is_test = folder.in_tests || stem == "conftest";
        let role = match extension {
            "md" | "rst" | "txt" if folder.in_tests || is_readme => Role::Prose,
            _ if is_top_script => {
                return self.leave_out(folder, name, "it is a script of the build");
            }
            _ if is_stray_link && is_test => return,
            "py" if is_stray_link => Role::Link,
            "py" if is_test => Role::Test,
            "py" if layout::looks_like_tests(stem) => Role::SourceOrTest,
            "py" => Role::Source,
            _ if is_test => return,
            "pyi" => Role::Stub,
            _ if is_extension_module(stem, extension) => Role::Compiled,
            _ => return,
        };
        let path = format!("{}{name}", folder.path);
        let module = match (stem, role) {
            (_, Role::Prose) => path.clone(),
            ("__init__", _) if !folder.path.is_empty() => {
                folder.path.trim_end_matches('/').replace('/', ".")
            }
            _ => folder.path.replace('/', ".") + stem,
        };
        self.walked.files.push(File { location: self.base.join(&path), path, module, role });
    }

    /// A package that is not read still counts as a module, so that the verdict names it.
    fn closed_package(&mut self, parent: &Folder, name: &str, is_link: bool) {
        let folder = Folder {
            path: format!("{}{name}/", parent.path),
            in_package: true,
            in_tests: parent.in_tests || name == "tests",
        };
        self.file(&folder, "__init__.py", is_link);
    }

    /// Notes a file or a folder of the source that is passed over, if it is or holds Python.
    fn leave_out(&mut self, parent: &Folder, name: &str, why: &str) {
        let path = format!("{}{name}", parent.path);
        let has_python =
            |listing: Listing| listing.entries.iter().any(|(name, _)| name.ends_with(".py"));
        let kind = match Listing::of(&self.base.join(&path)).map(has_python) {
            _ if parent.in_tests => return,
            Ok(true) => LeftOutKind::Folder,
            Err(_) if name.ends_with(".py") => LeftOutKind::File,
            _ => return,
        };
        self.walked.left_out.push(LeftOut { kind, name: path, why: why.into() });
    }

    fn report(&mut self, path: &str, message: String) {
        self.walked.problems.push(Problem {
            path: path.to_owned(),
            line: 1,
            module: None,
            message,
        });
    }
}

fn is_extension_module(stem: &str, extension: &str) -> bool {
    let is_tagged = extension.starts_with("cpython-")
        || extension.starts_with("abi3.")
        || extension.starts_with("pypy");
    let is_binary = (extension == "so" && !stem.starts_with("lib"))
        || (is_tagged && extension.ends_with(".so"));
    is_binary && layout::is_importable(stem) && !stem.ends_with("__mypyc")
}
