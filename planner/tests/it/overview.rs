//! Inputs that are counted without being made, and counts that are kept between runs.

use std::collections::BTreeMap;
use std::fs::File;

use pyrity_corpora::{Domain, Hash};
use pyrity_planner::{FunctionInputs, Overview, Settings, Sources, manifest};

use crate::tree::Tree;

const FILES: &str = "\
## base.py
class Base:
    def __init__(self, size: int):
        self.size = size
        return None
    def grow(self, by=1):
        return self.size + 1
    def join(self, other):
        return other
## heir.py
from base import Base
class Heir(Base):
    @classmethod
    def empty(cls):
        return cls(0)
def double(n, exact=True):
    return 2 * n
## tests/test_heir.py
from heir import Heir, double
def test():
    double(1)
    Heir(3).grow(1)";

fn fresh(tree: &Tree) -> Overview {
    Overview::new(tree.inspect(), &BTreeMap::new(), &Domain::default()).unwrap()
}

#[test]
fn the_counts_are_those_of_the_manifest() {
    let inspection = Tree::of(FILES).inspect();
    let inputs = FunctionInputs { inputs: vec!["7".into(), "1".into()], ..Default::default() };
    let closed = Domain { generate: false, ..Domain::default() };
    let settings = BTreeMap::from([
        ("heir.Heir.grow".to_owned(), inputs.clone()),
        ("base.Base.grow".to_owned(), FunctionInputs { domain: closed, ..inputs.clone() }),
        ("heir.double".to_owned(), FunctionInputs { fixed: Some("exact=False".into()), ..inputs }),
    ]);
    for settings in [BTreeMap::new(), settings] {
        let manifest = manifest(&inspection, &settings, &Domain::default()).unwrap();
        let counted = Overview::new(inspection.clone(), &settings, &Domain::default()).unwrap();
        assert_eq!(counted, Overview::of(&inspection, &manifest));
    }
}

/// A file, a text in it, what replaces that, and whether the counts are kept.
const EDITS: &[(&str, &str, &str, bool)] = &[
    ("base.py", "size + 1", "size + 2", true),
    ("base.py", "        return None\n", "        pass\n\n\n        return None\n", true),
    ("heir.py", "2 * n", "2 * n\n# the end", true),
    ("base.py", "size: int", "size: str", false),
    ("base.py", "def join", "def _oin", false),
    ("base.py", "self.size = size", "self.sive = size", false),
    ("heir.py", "cls(0)", "int(0)", false),
    ("heir.py", "2 * n", "2 * *", false),
    ("tests/test_heir.py", "double(1)", "double(x)", false),
];

fn cached(tree: &Tree) -> Settings {
    Settings { cache: Some(tree.root.join(".cache")), ..tree.settings() }
}

fn remembered() -> Tree {
    let tree = Tree::of(FILES);
    Sources::read(cached(&tree)).unwrap().remember(Hash::of(b"key"), &fresh(&tree), &());
    tree
}

fn recall(settings: Settings, key: &[u8]) -> Option<Overview> {
    Sources::read(settings).unwrap().recall(Hash::of(key)).map(|(overview, ())| overview)
}

#[test]
fn kept_counts_follow_moved_lines_and_outlive_no_other_edit() {
    for (file, from, to, is_kept) in EDITS {
        let tree = remembered();
        let (before, path) = (fresh(&tree), tree.root.join(file));
        let modified = path.metadata().unwrap().modified().unwrap();
        tree.write(file, std::fs::read_to_string(&path).unwrap().replace(from, to));
        File::open(path).unwrap().set_modified(modified).unwrap();
        assert_ne!(fresh(&tree), before, "{to}");
        assert_eq!(recall(cached(&tree), b"key"), is_kept.then(|| fresh(&tree)), "{to}");
    }
}

#[test]
fn kept_counts_serve_no_other_config_or_set_of_files_and_none_when_damaged() {
    let tree = remembered();
    assert_eq!(recall(cached(&tree), b"key"), Some(fresh(&tree)));
    assert_eq!(recall(cached(&tree), b"other"), None);
    assert_eq!(recall(Settings { exclude: vec!["heir".into()], ..cached(&tree) }, b"key"), None);
    let changes: [fn(&Tree); 3] = [
        |tree| tree.write("empty.py", ""),
        |tree| tree.write("heir.pyi", "def double(n: str, exact: bool): ..."),
        |tree| {
            let mut bytes = std::fs::read(tree.root.join(".cache/python-counts")).unwrap();
            bytes[1] ^= 1;
            tree.write(".cache/python-counts", bytes);
        },
    ];
    for change in changes {
        let tree = remembered();
        change(&tree);
        assert_eq!(recall(cached(&tree), b"key"), None);
    }
}
