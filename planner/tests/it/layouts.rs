//! Where the source and the tests of a repository are, and that reading them runs nothing.

use pyrity_planner::{Settings, inspect, locate};

use crate::tree::{Tree, in_scope};

/// The files, the path that is given, and then the root, `include` and the tests.
#[rustfmt::skip]
const LAYOUTS: &[(&str, &str, &str)] = &[
    ("## pyproject.toml\n## src/p/__init__.py\n## tools/__init__.py\n## tests/test_p.py", "", "src [] [tests]"),
    ("## setup.py\n## src/m.py", "", "src [] []"),
    ("## setup.py\n## p/__init__.py\n## test_p.py\n## src/lib.rs\n## tests/it.rs", "", " [] [test_p.py]"),
    ("## legacy/p/__init__.py\nfrom p import x\n## tests/test_p.py", "", "legacy [] [tests]"),
    ("## legacy/p/__init__.py\n## tests/test_p.py", "legacy", "legacy [] [tests]"),
    ("## space/p/__init__.py\nfrom space.p import x", "", " [] []"),
    ("## p/__init__.py\n## p/tests/test_p.py", "p", " [] [p/tests]"),
    ("## p/__init__.py\n## p/q/__init__.py\n## p/r.py", "p/q", " [p.q] []"),
    ("## a.py\n## b.py", "a.py", " [a] []"),
];

#[test]
fn one_path_is_enough_to_find_the_source() {
    for (files, given, expected) in LAYOUTS {
        let tree = Tree::of(files);
        let located = locate(&tree.root.join(given)).unwrap();
        let tests: Vec<_> = located
            .tests
            .iter()
            .map(|path| path.strip_prefix(&tree.root).unwrap().as_str())
            .collect();
        let root = located.root.strip_prefix(&tree.root).unwrap();
        assert_eq!(
            format!("{root} [{}] [{}]", located.include.join(" "), tests.join(" ")),
            *expected,
            "{files}"
        );
    }
}

#[test]
fn a_path_without_python_is_refused() {
    let tree = Tree::of("## notes.txt\n## tests/test_a.py");
    assert!(locate(&tree.root).unwrap_err().to_string().contains("holds no Python source"));
    assert!(inspect(&tree.settings()).unwrap_err().to_string().contains("holds no Python source"));
    assert!(locate(&tree.root.join("absent")).unwrap_err().to_string().contains("absent"));
}

#[test]
fn only_the_librarys_own_modules_are_source() {
    let tree = Tree::of(
        "## setup.py\n## conftest.py\n## docs/conf.py\n## build/lib/p/__init__.py\n## env/pyvenv.cfg\n## env/a.py\n## p-1.dist-info/a.py\n## .tox/a.py
## tests/helpers.py\n## p/tests/a.py\n## p/test_a.py\ndef test_a(): ...
## p/__init__.py\nfrom .checks import tests\n## p/checks/tests.py\ndef test_odd(n): ...
## p/test/__init__.py\n## p/test/client.py\n## p/build/__init__.py\n## p/build.py",
    );
    let names: Vec<_> =
        tree.inspect().api.modules.into_values().map(|module| module.path).collect();
    assert_eq!(
        names,
        [
            "p/__init__.py",
            "p/build/__init__.py",
            "p/checks/tests.py",
            "p/test/__init__.py",
            "p/test/client.py"
        ]
    );
}

#[test]
fn configured_tests_are_not_source() {
    let tree = Tree::of("## m.py\ndef f(): ...\n## checks/basic.py\ndef test_f(): ...");
    let inspection =
        inspect(&Settings { tests: Some(vec![tree.root.join("checks")]), ..tree.settings() })
            .unwrap();
    assert_eq!(in_scope(&inspection), "m.f");
}

#[cfg(unix)]
#[test]
fn a_link_out_of_the_tree_is_named_and_never_followed() {
    use std::os::unix::fs::symlink;
    let (tree, outside) =
        (Tree::of("## m.py\ndef f(): ..."), Tree::of("## secret.py\ndef leaked(): ..."));
    symlink(outside.root.join("secret.py"), tree.root.join("file.py")).unwrap();
    symlink(&outside.root, tree.root.join("folder")).unwrap();
    symlink(&tree.root, tree.root.join("cycle")).unwrap();
    outside.write("p/__init__.py", "def leaked(): ...");
    symlink(outside.root.join("p"), tree.root.join("package")).unwrap();
    symlink("m.py", tree.root.join("inside.py")).unwrap();
    let inspection = tree.inspect();
    assert_eq!(in_scope(&inspection), "inside.f m.f");
    assert!(["file", "package"].iter().all(|&name| inspection.api.modules[name].fault.is_some()));
    assert_eq!(
        inspection.problems.iter().map(|problem| problem.path.as_str()).collect::<Vec<_>>(),
        ["cycle", "file.py", "folder", "package/__init__.py"]
    );
}

#[test]
fn planning_runs_none_of_the_repository() {
    let (tree, markers) = (Tree::of(""), Tree::of(""));
    let mark = |name: &str| format!("open({:?}, 'w')", markers.root.join(name));
    for path in ["setup.py", "conftest.py", "sitecustomize.py", "p/__init__.py", "tests/test_p.py"]
    {
        tree.write(
            path,
            format!("{}\nimport p\ndef test(x={}):\n  p.f(1)\n", mark("body"), mark("default")),
        );
    }
    tree.write(
        "p/__init__.py",
        format!(
            "{}\ndef f(x: {}):\n  '''\n  >>> {}\n  '''\n",
            mark("module"),
            mark("hint"),
            mark("doctest")
        ),
    );
    locate(&tree.root).unwrap();
    assert!(!tree.manifest().inputs["p.f"].is_empty());
    assert_eq!(markers.root.read_dir().unwrap().count(), 0);
}

#[test]
fn tests_beside_the_root_are_found_by_the_settings_of_pytest() {
    for settings in [
        "pytest.toml\n[pytest]\ntestpaths = ['src', 'qa/unit', '.']",
        "pyproject.toml\n[tool.pytest.ini_options]\ntestpaths = 'src/pkg qa/unit'",
        "setup.cfg\n[tool:pytest]\ntestpaths =\n  src\n  qa/unit\nother = docs",
    ] {
        let tree = Tree::of(&format!(
            "## {settings}\n## src/pkg/__init__.py\ndef f(): ...\n## docs/conf.py\n\
             ## qa/unit/test_pkg.py\ndef test(): ..."
        ));
        let inspection =
            inspect(&Settings { root: tree.root.join("src"), ..tree.settings() }).unwrap();
        assert_eq!(inspection.tests, [tree.root.join("qa/unit")], "{settings}");
        assert_eq!(in_scope(&inspection), "pkg.f");
    }
}
