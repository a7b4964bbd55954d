//! Tells source from tests and clutter by the names of files and folders.

use camino::{Utf8Path, Utf8PathBuf};

/// The entries of one folder, sorted. Names that are not Unicode cannot be imported, and are left out.
pub(super) struct Listing {
    pub entries: Vec<(String, std::fs::FileType)>,
}

impl Listing {
    pub fn of(folder: &Utf8Path) -> std::io::Result<Self> {
        let mut entries = Vec::new();
        for entry in std::fs::read_dir(folder)? {
            let entry = entry?;
            if let Ok(name) = entry.file_name().into_string() {
                entries.push((name, entry.file_type()?));
            }
        }
        entries.sort_by(|a, b| a.0.cmp(&b.0));
        Ok(Self { entries })
    }

    pub fn has(&self, name: &str) -> bool {
        self.entries.binary_search_by(|(entry, _)| entry.as_str().cmp(name)).is_ok()
    }

    pub fn is_package(&self) -> bool {
        self.has("__init__.py")
    }

    pub fn is_repository(&self) -> bool {
        [".git", "pyproject.toml", "setup.py", "setup.cfg"].iter().any(|name| self.has(name))
    }

    /// Whether this folder is a virtual environment or a cache.
    pub fn is_environment(&self) -> bool {
        self.has("pyvenv.cfg") || self.has("conda-meta") || self.has("CACHEDIR.TAG")
    }

    /// Whether this folder, called `name`, holds nothing of the project's own code.
    pub fn is_clutter(&self, name: &str, in_package: bool) -> bool {
        let is_output = matches!(name, "build" | "dist" | "target" | "examples" | "benchmarks")
            && !self.is_package();
        self.is_environment() || (!in_package && (is_output || matches!(name, "docs" | "doc")))
    }

    /// Whether this folder, called `name`, holds tests. A library's `test` package of helpers does not.
    pub fn holds_tests(&self, name: &str, in_package: bool) -> bool {
        let has_test_file = || {
            self.entries.iter().any(|(file, _)| file.starts_with("test_") && file.ends_with(".py"))
        };
        match name {
            "tests" => true,
            "test" => !in_package || has_test_file(),
            "testing" | "_tests" | "unittests" => has_test_file(),
            _ => false,
        }
    }
}

/// Whether a folder of this name can be part of a module's name.
pub(super) fn is_importable(name: &str) -> bool {
    name.chars().all(|char| char.is_alphanumeric() || char == '_') && !is_ignored(name)
}

pub(super) fn is_ignored(name: &str) -> bool {
    name.starts_with('.') || matches!(name, "__pycache__" | "node_modules" | "LC_MESSAGES")
}

/// Whether a file is named like tests. Only its content settles that.
pub(super) fn looks_like_tests(stem: &str) -> bool {
    stem.starts_with("test_") || stem.ends_with("_test") || matches!(stem, "test" | "tests")
}

/// The test folders directly inside `folder`.
pub(super) fn test_folders(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let has_python = |listing: &Listing| {
        listing.entries.iter().any(|(name, kind)| name.ends_with(".py") || kind.is_dir())
    };
    let is_tests = |name: &&str| {
        let path = folder.join(name);
        !path.is_symlink()
            && Listing::of(&path)
                .is_ok_and(|listing| listing.holds_tests(name, false) && has_python(&listing))
    };
    ["tests", "test", "testing"]
        .into_iter()
        .filter(is_tests)
        .map(|name| folder.join(name))
        .collect()
}
