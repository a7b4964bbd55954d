//! Projects, interpreters and tools as people have them.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use camino::{Utf8Path, Utf8PathBuf};

use crate::fixture::{CARGO_TOML, Fixture, Run};

const CONFIG: &str = "[source]\nroot = \"legacy\"\n[port]\ncrate = \"port\"\n";
const RATE: &str = "def rate(flag: bool) -> int:\n    return 20 if flag else 0\n";
const PORT: &str = "pub fn rate(flag: bool) -> i64 { if flag { 20 } else { 0 } }";

fn project(python: &str) -> Fixture {
    Fixture::new(&[
        ("pyrity.toml", CONFIG),
        ("legacy/calc.py", python),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", PORT),
    ])
}

#[track_caller]
fn shell(project: &Fixture, line: &str) -> String {
    let output = Command::new("sh").args(["-ec", line]).current_dir(project.root()).output();
    Run::from(output.unwrap()).exits(0).stdout.trim().into()
}

/// The vectors of a capture that had no trouble, as text.
#[track_caller]
fn captured(project: &Fixture) -> String {
    let mut command = project.command(&["capture"]);
    command.env_remove("VIRTUAL_ENV");
    let run = Run::from(command.output().unwrap()).exits(0);
    assert!(!run.stderr.contains("While recording"), "{}", run.stderr);
    let files = project.files("parity/corpus").into_values();
    files.map(|bytes| String::from_utf8(bytes).unwrap()).collect()
}

/// Makes an empty virtual environment, and gives its `site-packages`.
fn environment(project: &Fixture, name: &str) -> Utf8PathBuf {
    let line = format!("python3 -m venv --without-pip {name}; echo {name}/lib/*/site-packages");
    project.path(&shell(project, &line))
}

fn write_script(project: &Fixture, path: &str, body: &str) {
    project.write(path, format!("#!/bin/sh\n{body}\n"));
    fs::set_permissions(project.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

fn path_with(first: &Utf8Path) -> String {
    format!("{first}:{}", std::env::var("PATH").unwrap())
}

#[test]
fn the_interpreter_judges_what_the_grammar_refuses() {
    let refused = "def rate(flag: bool) -> int:\n    _ = *(flag or [0],), *[1]\n    \
                   return int(f'{20:=^2}') if flag else 0\n";
    let project = project(refused);
    let run = project.run(&["check", "--no-hunt", "--json"]).exits(0);
    assert_eq!(run.statuses()["calc.rate"], "matched");
    project.append("legacy/calc.py", "_BROKEN = 1 +\n");
    project.run(&["check", "--no-hunt"]).exits(3).says("SyntaxError");
}

#[test]
fn a_clone_verifies_without_generated_files_and_whatever_git_ignores() {
    let project = project(&format!("from version import version as _version\n{RATE}"));
    project.write("legacy/version.py", "version = '1.0'\n");
    project.write("legacy/other.py", "import local\ndef f() -> int: return 1\n");
    project.write("legacy/local.py", "_KEY = 'secret'\n");
    project.write(".gitignore", "version.py\nlocal.py\ncoverage\ninputs/\n*.json*\n.*\n");
    shell(&project, "git init -q");
    project.run(&["check", "--no-hunt"]).exits(3).says("legacy/version.py");
    project.run(&["suggest", "--write"]).exits(0).says("# legacy/local.py: ");
    assert!(project.read("pyrity.toml").contains("data = [\"legacy/version.py\"]\n"));
    fs::remove_file(project.path("legacy/other.py")).unwrap();
    project.run(&["capture", "--prune"]).exits(0);
    shell(&project, "git add -A; git clean -qfdx -e .pyrity; test ! -e legacy/version.py");
    assert_eq!(project.run(&["verify", "--json"]).exits(0).statuses()["calc.rate"], "matched");
}

#[test]
fn packages_are_found_through_layers_links_and_every_kind_of_editable() {
    let project = project(
        "import layered, linked, member, mapped, flit\ndef f() -> list[str]:\n    \
         return [layered.N, linked.N, flit.N, member.__file__, mapped.__file__]\n",
    );
    let outside = Fixture::new(&[
        ("cache/1/linked.py", "N = 'linked'"),
        ("cache/1/linked-1.dist-info/METADATA", ""),
        ("flit/__init__.py", "N = 'flit'"),
    ]);
    let (site, lower) = (environment(&project, ".venv"), environment(&outside, "lower"));
    let top = project.root().canonicalize_utf8().unwrap();
    project.write("libs/member/member.py", "");
    project.write("libs/source.py", "");
    let finder = format!(
        "import sys, importlib.util as util\nFILES = {{'mapped': '{top}/libs/source.py'}}\n\
         class Finder:\n    def find_spec(name, *_):\n        \
         return util.spec_from_file_location(name, FILES[name]) if name in FILES else None\n\
         sys.meta_path.insert(0, Finder)"
    );
    for (file, text) in [
        (lower.join("layered.py"), "N = 'layered'".into()),
        (site.join("overlay.pth"), format!("import site; site.addsitedir(\"{lower}\")")),
        (site.join("member.pth"), format!("{top}/libs/member\nimport _mapped_editable")),
        (site.join("_mapped_editable.py"), finder),
    ] {
        fs::write(file, text).unwrap();
    }
    fs::create_dir(site.join("linked-1.dist-info")).unwrap();
    for name in ["linked.py", "linked-1.dist-info/METADATA"] {
        symlink(outside.path("cache/1").join(name), site.join(name)).unwrap();
    }
    symlink(outside.path("flit"), site.join("flit")).unwrap();

    let vectors = captured(&project);
    let expected =
        r#"["layered","linked","flit","/source/libs/member/member.py","/source/libs/source.py"]"#;
    assert!(vectors.contains(expected), "{vectors}");
    project.append("libs/source.py", "# edited");
    project.run(&["verify"]).exits(2).says("libs/source.py has changed");
}

#[test]
fn a_shim_of_asdf_or_mise_gives_the_version_that_the_project_names() {
    let manager = Fixture::new(&[]);
    write_script(&manager, "shims/python3", "echo 'no version is set' >&2; exit 1");
    for version in ["3.98.1", "3.99.2", "3.99.10"] {
        environment(&manager, &format!("installs/python/{version}"));
    }
    for (file, text, expected) in [
        (".tool-versions", "nodejs 20\npython 3.98.1 3.99.2 # why\n", "3.98.1/bin/python3) runs"),
        ("mise.toml", "[tools]\npython = { version = '3.99' }\n", "3.99.10/bin/python3) runs"),
        (".tool-versions", "python 3.97\n", ".tool-versions asks for Python 3.97"),
    ] {
        let project = Fixture::new(&[(file, text)]);
        let mut doctor = project.command(&["doctor"]);
        doctor.env("PATH", path_with(&manager.path("shims"))).env("DOCKER_HOST", "none");
        doctor.env_remove("VIRTUAL_ENV").env_remove("CONDA_PREFIX");
        Run::from(doctor.output().unwrap()).says(expected);
    }
}

#[test]
fn a_missing_or_old_toolchain_is_reported_before_the_capture() {
    let project = project(RATE);
    for (rustc, expected) in [
        ("echo 'toolchain 1.99 is not installed' >&2; exit 1", "1.99 is not installed"),
        ("echo 'rustc 1.80.1 (3f5fd8dd4 2024-08-06)'", "needs Rust 1.82 or later"),
    ] {
        write_script(&project, "tools/rustc", rustc);
        let mut check = project.command(&["check"]);
        check.env("PATH", path_with(&project.path("tools")));
        Run::from(check.output().unwrap()).exits(2).says(expected);
        assert!(!project.path("parity").exists());
        let mut doctor = project.command(&["doctor"]);
        doctor.env("PATH", path_with(&project.path("tools"))).env("DOCKER_HOST", "none");
        Run::from(doctor.output().unwrap()).exits(2).says(expected);
    }
}

const NEWEST: &str = "
lazy import _counter
lazy from math import prod
from dataclasses import dataclass
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from collections import deque
    from numbers import Integral
@dataclass
class _Factors:
    first: Integral
def rate[T = int](flag: bool) -> Integral:
    factors = {**row for row in [{'a': _Factors(4).first}, {'b': _counter.FIVE}]}
    return prod(factors.values()) if flag and t'{flag}'.values else 0
def _rotated(items: deque[int]) -> Integral: ...
";

#[test]
#[ignore = "needs python3.15 on PATH or in PYRITY_TEST_PYTHONS"]
fn the_newest_syntax_and_lazy_annotations_get_a_verdict() {
    let project = project(NEWEST);
    project.write("legacy/_counter.py", "FIVE = 5");
    project.edit("pyrity.toml", "[port]", "python = 'python3.15'\n[port]");
    let mut check = project.command(&["check", "--no-hunt", "--json"]);
    let listed = std::env::var("PYRITY_TEST_PYTHONS").unwrap_or_default();
    check.env("PATH", format!("{}:{listed}", std::env::var("PATH").unwrap()));
    assert_eq!(Run::from(check.output().unwrap()).exits(0).statuses()["calc.rate"], "matched");
}

#[rustfmt::skip]
const PYTEST_SETTINGS: &[(&str, &str)] = &[
    ("pytest.toml", "[pytest]\nstrict = true\ncache_dir = '.cache'\nlog_file = 'log'\nfilterwarnings = ['error']\n\
        markers = ['slow']\naddopts = ['--import-mode=importlib', '-x', '-m', 'not slow', '--junitxml=out.xml']"),
    ("tox.ini", "[pytest]\nrequired_plugins = pytest-absent\nabsent_option = 1\n\
        addopts = --import-mode importlib --strict-config -n 2 --cov legacy --absent elsewhere -p no:cacheprovider\nmarkers = slow"),
];

#[test]
#[ignore = "installs packages with uv"]
fn tests_are_recorded_under_the_settings_of_pytest() {
    let project = project(
        "import warnings\ndef shout(text: str) -> str:\n    warnings.warn('old')\n    return text\n",
    );
    shell(
        &project,
        "uv venv -q -p python3; uv pip install -q -p .venv 'pytest==9.*' pytest-xdist pytest-cov hypothesis",
    );
    // The inputs are computed, so that only running the tests shows them.
    let start = "import calc, codecs, pytest\nfrom hypothesis import given, strategies\n";
    let slow = "@pytest.mark.slow\ndef test(): calc.shout(codecs.encode('arrqyr', 'rot13'))";
    let drawn = "@given(strategies.none())\ndef test(n): calc.shout(f'hay{n}')";
    project.write("tests/one/test_calc.py", format!("{start}{slow}"));
    project.write("tests/two/test_calc.py", format!("{start}{drawn}"));
    let check = |wanted: &[&str]| {
        let _ = fs::remove_dir_all(project.path("parity"));
        let vectors = captured(&project);
        let is_recorded = |text: &&str| {
            vectors.lines().any(|line| line.contains(*text) && line.contains(r#""recorded""#))
        };
        assert!(wanted.iter().all(is_recorded), "{vectors}");
    };
    for (file, text) in PYTEST_SETTINGS {
        project.write(file, text);
        check(&["needle", "hayNone"]);
        fs::remove_file(project.path(file)).unwrap();
    }
    fs::remove_dir_all(project.path("tests/two")).unwrap();
    project.write("pytest.ini", "[pytest]\naddopts = -p absent_plugin");
    check(&["needle"]);
}
