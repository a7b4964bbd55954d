//! The import graph, its phases, and hazards.

use crate::tree::Tree;

#[test]
fn imports_resolve_as_in_python() {
    let inspection = Tree::of(
        "## p/__init__.py\nVALUE = 1\n## p/a.py\n## p/sub/__init__.py\n## p/sub/b.py\n## ns/deep/c.py\n## p/sub/main.py
from .. import a, VALUE
from . import b
import ns.deep.c as c, os.path, requests
if TYPE_CHECKING:
    import p.sub
else:
    from ns import deep
def f():
    from p.a import thing
from ....far import x
import p.missing",
    )
    .inspect();
    let main = inspection.modules.iter().find(|module| module.name == "p.sub.main").unwrap();
    let imports: Vec<_> = main
        .imports
        .iter()
        .map(|import| format!("{} {} {:?}", import.line, import.module, import.kind))
        .collect();
    assert_eq!(
        imports,
        [
            "1 p TopLevel",
            "1 p.a TopLevel",
            "2 p.sub.b TopLevel",
            "3 ns.deep.c TopLevel",
            "5 p.sub TypeChecking",
            "9 p.a Deferred"
        ]
    );
    let external: Vec<_> =
        main.external.iter().map(|import| (import.module.as_str(), import.stdlib)).collect();
    assert_eq!(external, [("os.path", true), ("requests", false)]);
    assert_eq!(
        inspection.problems.iter().map(|problem| problem.line).collect::<Vec<_>>(),
        [10, 11]
    );
}

#[test]
fn a_cycle_is_one_step_after_what_it_imports() {
    let tree = Tree::of(
        "## a.py\n## b.py\nimport a, c\n## c.py\ndef f():\n  import b\n## d.py\nimport c\n## e.py",
    );
    assert_eq!(
        tree.inspect().phases,
        [vec![vec!["a"], vec!["e"]], vec![vec!["b", "c"]], vec![vec!["d"]]]
    );
}

#[test]
fn hazards_have_their_kind_line_and_function() {
    let tree = Tree::of(
        "## m.py
import time as t, ctypes, numpy
from random import choice
SEEN = {}
class C:
    def f(self, name):
        global count
        SEEN[name] = eval(name) + t.time()
        return getattr(self, name), getattr(self, 'fixed'), open(name), choice(name)
def calm(time):
    SEEN = {}
    SEEN[1] = time.time()",
    );
    let hazards = tree.inspect().modules.remove(0).hazards;
    let shown: Vec<_> = hazards
        .iter()
        .map(|hazard| format!("{} {:?} {}", hazard.line, hazard.kind, hazard.what))
        .collect();
    let expected = "1 Extension numpy, 6 Globals global count, 7 Eval eval, 7 Clock time.time, 7 Globals changes SEEN, 8 Reflection getattr, 8 Io open, 8 Randomness random.choice";
    assert_eq!(shown.join(", "), expected);
    assert_eq!(hazards[1].function.as_deref(), Some("m.C.f"));
}

#[test]
fn a_compiled_module_is_known_by_its_stub_or_its_importers() {
    let tree = Tree::of(
        "## p/__init__.py\nfrom ._c import fast\nfrom ._d import typed\n## p/_c.abi3.so\n## p/_d.abi3.so\n## p/_d.pyi\ndef typed(n: int): ...",
    );
    let inspection = tree.inspect();
    assert_eq!(crate::tree::in_scope(&inspection), "p._d.typed p.fast");
    assert_eq!(inspection.modules[0].hazards.len(), 2);
}
