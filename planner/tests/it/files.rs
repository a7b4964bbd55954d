//! Files as people save them, files that are not Python 3, and the cache.

use pyrity_planner::{Settings, inspect};

use crate::tree::{Tree, in_scope};

const CLEAN: &str = "# one\ndef größe(s: str = '''é\nb''', t='a\\\nb'):\n    \"\"\"\n    >>> größe('ü')\n    \"\"\"\n    return s\n";

fn of(bytes: impl AsRef<[u8]>) -> Tree {
    let tree = Tree::of("");
    tree.write("m.py", bytes);
    tree
}

#[test]
fn however_a_file_is_saved_the_manifest_is_the_same() {
    let clean = of(CLEAN).manifest();
    assert_eq!(clean.api.show(&clean.inputs["m.größe"][0].input), "größe('ü')");
    let latin: Vec<u8> = CLEAN
        .replace("# one", "# -*- coding: latin-1 -*-")
        .chars()
        .map(|char| char as u8)
        .collect();
    let texts = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace("    ", "\t"),
        CLEAN.trim_end().to_owned(),
    ];
    for variant in texts.map(String::into_bytes).into_iter().chain([latin]) {
        assert_eq!(of(&variant).manifest(), clean, "{:?}", String::from_utf8_lossy(&variant));
    }
    assert_eq!(
        of(format!("\u{feff}{}", CLEAN.replace('\n', "\r\n"))).inspect(),
        of(CLEAN).inspect()
    );
}

#[test]
fn a_coding_line_is_read_as_python_reads_it_and_only_in_python() {
    let tree = of(b"# coding: latin-1\ndef f(s='\x80'): ...\n");
    tree.write("late.py", "import m\n# encoding: see below\ndef g(): ...\n");
    tree.write("README.md", "# Base32 encoding: a library\n\n>>> import m\n>>> m.f('shown')\n");
    let manifest = tree.manifest();
    let default = &manifest.api.functions["m.f"].params[0].default;
    assert_eq!(*default, Some(pyrity_corpora::Value::str("\u{80}")));
    assert_eq!(manifest.api.modules["late"].fault, None);
    assert_eq!(manifest.api.show(&manifest.inputs["m.f"][0].input), "f('shown')");
}

#[rustfmt::skip]
const BROKEN: &[(&[u8], &str)] = &[
    (b"def f():\n    print 'hi'\n", "m.py:2: it is Python 2 source"),
    (b"MODE = 0755\n", "Python 2"),
    (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git-lfs pointer"),
    (b"x = 1\n<<<<<<< HEAD\ny = 1\n=======\ny = 2\n>>>>>>> other\n", "m.py:2: it has an unresolved merge conflict"),
    (b"x = 1\ndff f(x):\n    return 1\n", "m.py:2: it has a syntax error"),
    (b"def f(x y): ...\n", "syntax error"),
    (b"from import x\n", "syntax error"),
    (b"def f(:\n    pass\n", "m.py:1: it has a syntax error"),
    (b"def f():\nreturn 1\n", "syntax error"),
    (b"x = 'open\ndef f(): ...\n", "syntax error"),
    (b"x = '\xe9'\n", "not UTF-8"),
    (b"\xff\xfex\0=\x001\0", "not UTF-8"),
    (b"# coding: klingon\n", "\"klingon\""),
];

#[test]
fn a_broken_file_is_named_for_what_it_is_and_spares_the_others() {
    for (bytes, cause) in BROKEN {
        let tree = of(bytes);
        tree.write("other.py", "def g(): ...");
        let inspection = tree.inspect();
        let fault = inspection.api.modules["m"].fault.clone().unwrap_or_default();
        assert!(fault.contains(cause), "{fault:?} for {}", String::from_utf8_lossy(bytes));
        assert_eq!(inspection.problems[0].to_string(), fault);
        assert!(in_scope(&inspection).ends_with("other.g"));
    }
}

/// Valid in some CPython, each with whether all of it can be read.
#[rustfmt::skip]
const AHEAD_OF_THE_GRAMMAR: &[(&str, bool)] = &[
    ("class _A[T = int](dict, metaclass=type):\n    x: T", false),
    ("type _T[K = int] = list[K]", false),
    ("def _g[T = int](x: T): ...", false),
    ("def _g(a):\n    return f'{a:=^10}'", false),
    ("def _g(a):\n    return f'{a[''] # }\n:=^{'}'}}' f\"\"\"\ndef hidden(): ...\"\"\", {**b for b in a}", false),
    ("def _g(a):\n    return (a.\nb +\n# why\n  1)", true),
    ("def _g(a):\n    return *(a or [0]), *[1]", true),
    ("for _a in *[1], *[2]: _b = *[_a], 1; pass", true),
    ("lazy import json\nlazy from math import (prod,\n  pi)", true),
    ("_d = {**row for row in []}", false),
    ("@(lambda *a: a)([*row for row in []])\nasync def _g(key=lambda a, b=1: {**c for c in a}): ...", false),
    ("match 1:\n  case 1 if [{**c for c in ()}]: pass\n  case _: pass", false),
    ("try: pass\nexcept [{**c for c in ()}][0]: pass\nelse: pass", false),
    ("def _g(*a: *tuple[int, ...]): ...", true),
    ("import sys\nprint >> sys.stderr\nprint -1", true),
];

#[test]
fn valid_python_that_the_grammar_refuses_keeps_its_definitions_and_their_lines() {
    for (code, is_whole) in AHEAD_OF_THE_GRAMMAR {
        let inspection = of(format!("def e(): ...\n{code}\ndef f(): ...\n")).inspect();
        assert_eq!(inspection.api.modules["m"].fault, None, "{code}");
        assert_eq!(in_scope(&inspection), "m.e m.f", "{code}");
        assert_eq!(inspection.api.functions["m.f"].line as usize, code.lines().count() + 2);
        let unread = inspection.problems.iter().map(|it| it.message.contains("interpreter"));
        assert_eq!(Vec::from_iter(unread), vec![true; usize::from(!is_whole)], "{code}");
    }
}

#[test]
fn only_the_part_that_the_grammar_refuses_is_lost() {
    let clean = "import n\n__all__ = ('f', 'C')\ndef f(a: int, b=g(),\n      *, c: str = 'x') -> int: ...\n\
                 class C(dict):\n    def m(self):\n        self.x: int = g()\ndef private(): ...\n";
    let ahead = (clean.replace("import", "lazy import").replace("('f', 'C')", "*['f'], *['C']"))
        .replace("g()", "{**r for r in ()}")
        .replace("f(a", "f[T = int](a");
    let [clean, ahead] = [clean, &ahead].map(|text| {
        let tree = of(text);
        tree.write("n.py", "");
        let mut api = tree.inspect().api;
        api.functions.get_mut("m.f").unwrap().params[1].default = None;
        api
    });
    assert_eq!(ahead, clean);
}

#[test]
fn the_cache_never_changes_the_result() {
    let tree = Tree::of(&format!(
        "## m.py\n{CLEAN}\n## tests/test_m.py\nimport m\ndef test():\n  m.größe('x')"
    ));
    let settings = Settings { cache: Some(tree.root.join(".cache")), ..tree.settings() };
    let agrees = || assert_eq!(inspect(&settings).unwrap(), tree.inspect());
    agrees();
    let file = tree.root.join(".cache").read_dir().unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&file).unwrap();
    agrees();
    let name = whole.windows(4).position(|bytes| bytes == b"test").unwrap();
    let mut altered = whole.clone();
    altered[name] = b'r';
    for damaged in [&altered, &whole[..whole.len() / 2], &[]] {
        std::fs::write(&file, damaged).unwrap();
        agrees();
        assert_eq!(std::fs::read(&file).unwrap(), whole);
    }
    tree.write("m.py", "def changed(): ...");
    agrees();
    assert_eq!(
        inspect(&Settings { cache: Some(tree.root.join("m.py/cache")), ..tree.settings() })
            .unwrap(),
        tree.inspect()
    );
}
