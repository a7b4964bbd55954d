//! The package managers, linters and test command, known by the files that configure them.

use super::{Baseline, Fact, add_once};
use crate::migration::tree::{Tree, numbered, split};

/// The tool, the name of a file (a trailing `*` stands for the rest), and how a line in that file
/// starts, if having it is not enough.
type Sign = (&'static str, &'static str, &'static str);

const PACKAGE_MANAGERS: &[Sign] = &[
    ("uv", "uv.lock", ""),
    ("uv", "pyproject.toml", "[tool.uv"),
    ("poetry", "poetry.lock", ""),
    ("poetry", "pyproject.toml", "[tool.poetry"),
    ("pdm", "pdm.lock", ""),
    ("hatch", "pyproject.toml", "[tool.hatch"),
    ("pipenv", "Pipfile", ""),
    ("conda", "environment.y*", ""),
    ("pip", "requirements*", ""),
    ("pip", "pyproject.toml", "[project]"),
    ("setuptools", "setup.py", ""),
    ("setuptools", "pyproject.toml", "[tool.setuptools"),
    ("cargo", "Cargo.toml", ""),
    ("npm", "package-lock.json", ""),
    ("yarn", "yarn.lock", ""),
    ("pnpm", "pnpm-lock.yaml", ""),
    ("go", "go.mod", ""),
    ("maven", "pom.xml", ""),
    ("gradle", "build.gradle*", ""),
    ("bundler", "Gemfile", ""),
];

const LINTERS: &[Sign] = &[
    ("ruff", "pyproject.toml", "[tool.ruff"),
    ("ruff", "ruff.toml", ""),
    ("ruff", ".ruff.toml", ""),
    ("mypy", "pyproject.toml", "[tool.mypy"),
    ("mypy", "mypy.ini", ""),
    ("mypy", "setup.cfg", "[mypy"),
    ("pyright", "pyproject.toml", "[tool.pyright"),
    ("pyright", "pyrightconfig.json", ""),
    ("black", "pyproject.toml", "[tool.black"),
    ("isort", "pyproject.toml", "[tool.isort"),
    ("pylint", "pyproject.toml", "[tool.pylint"),
    ("pylint", ".pylintrc", ""),
    ("flake8", ".flake8", ""),
    ("flake8", "setup.cfg", "[flake8]"),
    ("flake8", "tox.ini", "[flake8]"),
    ("pre-commit", ".pre-commit-config.yaml", ""),
    ("clippy", "clippy.toml", ""),
    ("clippy", "Cargo.toml", "[lints.clippy"),
    ("clippy", "Cargo.toml", "[workspace.lints.clippy"),
    ("rustfmt", "rustfmt.toml", ""),
    ("rustfmt", ".rustfmt.toml", ""),
    ("eslint", "eslint.config.*", ""),
    ("eslint", ".eslintrc*", ""),
    ("golangci-lint", ".golangci.*", ""),
    ("tflint", ".tflint.hcl", ""),
    ("yamllint", ".yamllint*", ""),
    ("hadolint", ".hadolint.y*", ""),
];

/// The first that is found wins.
const TEST_COMMANDS: &[Sign] = &[
    ("make test", "Makefile", "test:"),
    ("pytest", "pyproject.toml", "[tool.pytest"),
    ("pytest", "pytest.ini", ""),
    ("pytest", "setup.cfg", "[tool:pytest]"),
    ("tox", "tox.ini", "[testenv"),
    ("nox", "noxfile.py", ""),
    ("python manage.py test", "manage.py", ""),
    ("pytest", "conftest.py", ""),
    ("pytest", "test_*", "import pytest"),
    ("pytest", "test_*", "def test_"),
    ("python -m unittest discover", "test_*", "import unittest"),
    ("cargo test", "Cargo.toml", ""),
    ("go test ./...", "go.mod", ""),
    ("npm test", "package.json", "\"test\":"),
];

/// `own` lists the files that speak for the repository, those nearest to the top first.
pub(super) fn read(tree: &Tree, own: &[&str], baseline: &mut Baseline) {
    for (signs, list) in
        [(PACKAGE_MANAGERS, &mut baseline.package_managers), (LINTERS, &mut baseline.linters)]
    {
        for fact in signs.iter().filter_map(|sign| find(tree, own, sign)) {
            add_once(list, fact);
        }
    }
    let is_test = |path: &&str| {
        let name = split(path).1;
        name == "conftest.py" || (name.starts_with("test_") && name.ends_with(".py"))
    };
    let tests = tree.files.iter().map(String::as_str).filter(is_test).take(20);
    let files: Vec<&str> = own.iter().copied().filter(|path| !is_test(path)).chain(tests).collect();
    baseline.test_command = TEST_COMMANDS.iter().find_map(|sign| find(tree, &files, sign));
}

fn find(tree: &Tree, files: &[&str], &(tool, file, start): &Sign) -> Option<Fact> {
    let fits =
        |name: &str| file.strip_suffix('*').map_or(name == file, |start| name.starts_with(start));
    let mut candidates = files.iter().filter(|path| fits(split(path).1));
    candidates.find_map(|path| {
        if start.is_empty() {
            return Some(Fact::new(tool, "", path, 1));
        }
        let text = tree.read(path)?;
        let (line, _) = numbered(&text).find(|(_, text)| {
            text.trim_start().starts_with(start)
                && (start != "def test_" || text.starts_with(start))
        })?;
        Some(Fact::new(tool, "", path, line))
    })
}
