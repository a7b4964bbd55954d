//! What is public, what it is called, and what `include` and `exclude` select.

use pyrity_planner::{Settings, inspect};

use crate::tree::{Tree, in_scope};

#[rustfmt::skip]
const MODULES: &[(&str, &str, &str)] = &[
    ("underscores are private", "def a(): ...\ndef _b(): ...\nasync def c(): ...", "m.a m.c"),
    ("__all__ decides", "__all__ = ['_b']\ndef a(): ...\ndef _b(): ...", "m._b"),
    ("__all__ is built up", "__all__ = ['a']\n__all__ += ('b',)\n__all__.extend('c d'.split())\n__all__.append('e')\ndef a(): ...\ndef b(): ...\ndef c(): ...\ndef d(): ...\ndef e(): ...\ndef f(): ...", "m.a m.b m.c m.d m.e"),
    ("a computed __all__ hides nothing", "def a(): ...\n__all__ = [n for n in dir() if n[0] != '_']", "m.a"),
    ("an __all__ filled by a decorator hides nothing", "__all__ = []\ndef _export(f):\n  __all__.append(f.__name__)\n  return f\n@_export\ndef a(): ...", "m.a"),
    ("a listed name that is made at run time counts", "__all__ = ['a']\nglobals()['a'] = len", "m.a"),
    ("branches count", "try:\n  from fast import a\nexcept ImportError:\n  def a(): ...\nif x:\n  def b(): ...\nelif y:\n  def c(): ...\nwith z:\n  def d(): ...", "m.a m.b m.c m.d"),
    ("what an import never sees does not count", "if __name__ == '__main__':\n  def a(): ...\nif TYPE_CHECKING:\n  def b(): ...\ndef c(): ...\ndel c\ndef d():\n  def e(): ...", "m.d"),
    ("aliases, lambdas and partials count", "from functools import partial, cache\ndef _f(x, y): ...\na = _f\nb = lambda x: x\nc = partial(_f, 1)\nd = cache(_f)\ne, g = _f, a", "m.a m.b m.c m.d m.e m.g"),
    ("a factory's result counts", "def _make(n):\n  def f(x): ...\n  return f\ndouble = _make(2)", "m.double"),
    ("a typed wrapper's result counts", "def _old(name, f):\n  def g(x): ...\n  return cast(F, g)\ndef new(x): ...\nold = _old('old', new)", "m.new m.old"),
    ("listed data is no function", "__all__ = ['a', 'b']\ndef _text() -> str: ...\ndef _any(): ...\na = _text()\nb = _any()", "m.b"),
    ("a bound method counts", "class _C:\n  def go(self, x): ...\n_one = _C()\ngo = _one.go", "m.go"),
    ("rewrapping keeps a function", "def a(x): ...\na = decorate(a)", "m.a"),
    ("constants are data", "import re, logging\nLIMIT = f()\nrate = 0.2\nlog = logging.getLogger()\nWORD = re.compile('a')\nT = TypeVar('T')\nPair = tuple[int, int]\n__version__ = '1'", "m.LIMIT m.rate"),
    ("an alias of a type is no constant", "import numpy.typing as npt\nfrom collections import deque\nfrom typing import Sequence\nA = npt.NDArray[float]\nB = deque[int]\nC = Sequence[B]\nD = int | None\nE = D | str\nF = C\nG = _Box[int]\nclass _Box: ...", ""),
    ("an index or a union of data is one", "import os, re\nfrom enum import Enum\nclass _K(Enum):\n  X = 1\n_list = f()\nA = _list[0]\nB = os.environ['X']\nC = re.I | re.M\nD = _K['X']\nE = A", "m.A m.B m.C m.D m.E"),
    ("imports are not public", "from os import getcwd\nimport json\ndef a(): ...", "m.a"),
    ("exceptions, typed dicts and protocols have no functions", "class E(ValueError):\n  def a(self): ...\nclass D(TypedDict):\n  x: int\nclass P(Protocol):\n  def b(self): ...", ""),
    ("an enum without methods has none", "class K(Enum):\n  A = 1", ""),
    ("an enum with methods has its members", "class K(Enum):\n  A = 1\n  ALIAS = 1\n  def up(self): ...", "m.K.A m.K.up"),
    ("special methods count but for the machinery", "class C:\n  def __init__(self): ...\n  def __str__(self): ...\n  def __repr__(self): ...\n  def __hash__(self): ...\n  def __add__(self, o): ...\n  __radd__ = __add__\n  def _p(self): ...", "m.C.__add__ m.C.__init__ m.C.__radd__ m.C.__str__"),
    ("inherited methods are the subclass's", "class _A:\n  def a(self): ...\nclass B(_A):\n  def b(self): ...", "m.B.a m.B.b"),
    ("an abstract class lends its methods", "class A(ABC):\n  @abstractmethod\n  def a(self): ...\n  def b(self): ...\nclass B(A):\n  def a(self): ...", "m.B.a m.B.b"),
    ("an abstract class with no public heir keeps them", "class A(ABC):\n  @abstractmethod\n  def a(self): ...\n  def b(self): ...\nclass _B(A):\n  def a(self): ...", "m.A.b"),
    ("attributes are those that construction sets", "class C:\n  def __init__(self):\n    self.a, self._b = 1, 2\n    self._set()\n  def _set(self):\n    self.c = 1\n  def _later(self):\n    self.d = 1", "m.C.__init__ m.C.a m.C.c"),
    ("a base that is not initialised sets nothing", "class _A:\n  def __init__(self):\n    self.a = 1\nclass B(_A):\n  def __init__(self): ...\nclass C(_A):\n  def __init__(self):\n    super().__init__()", "m.B.__init__ m.C.__init__ m.C.a"),
    ("nested classes count", "class A:\n  class B:\n    @staticmethod\n    def f(): ...", "m.A.B.f"),
];

#[test]
fn a_module_shows_what_is_public() {
    for (behaviour, code, expected) in MODULES {
        assert_eq!(
            in_scope(&Tree::of(&format!("## m.py\n{code}")).inspect()),
            *expected,
            "{behaviour}"
        );
    }
}

const PACKAGE: &str = "
## shop/__init__.py
from ._core import price as cost
from ._more import *
from .tax import vat
def top(): ...
## shop/_core.py
def price(): ...
def inner(): ...
def _secret(): ...
## shop/_more.py
__all__ = ['extra']
def extra(): ...
def unlisted(): ...
## shop/tax.py
__all__ = ['vat', 'Rate']
def vat(): ...
def unlisted(): ...
class Rate:
    def __init__(self): ...
    def apply(self): ...
    def __repr__(self): ...";

const EVERYTHING: &str = "shop._core.price shop._more.extra shop.tax.Rate.__init__ shop.tax.Rate.apply shop.tax.vat shop.top";

#[rustfmt::skip]
const SELECTIONS: &[(&[&str], &[&str], &str)] = &[
    (&[], &[], EVERYTHING),
    (&["shop"], &[], EVERYTHING),
    (&["shop.*"], &[], EVERYTHING),
    (&["shop.tax"], &[], "shop.tax.Rate.__init__ shop.tax.Rate.apply shop.tax.vat"),
    (&["shop._core.*"], &[], "shop._core.inner shop._core.price"),
    (&["shop._core._secret", "shop.tax.unlisted"], &[], "shop._core._secret shop.tax.unlisted"),
    (&["shop.cost"], &[], "shop._core.price"),
    (&["shop.vat"], &[], "shop.tax.vat"),
    (&["shop.tax.Rate.apply"], &[], "shop.tax.Rate.apply"),
    (&["shop.tax.Rate.__repr__"], &[], "shop.tax.Rate.__repr__"),
    (&["*.v?t"], &[], "shop.tax.vat"),
    (&[], &["shop.tax", "shop.cost"], "shop._more.extra shop.top"),
    (&["shop.tax.*"], &["*.apply"], "shop.tax.Rate.__init__ shop.tax.vat"),
];

fn select(
    tree: &Tree,
    include: &[&str],
    exclude: &[&str],
) -> Result<pyrity_planner::Inspection, String> {
    let owned = |names: &[&str]| names.iter().map(ToString::to_string).collect();
    inspect(&Settings { include: owned(include), exclude: owned(exclude), ..tree.settings() })
        .map_err(|error| error.to_string())
}

#[test]
fn a_package_makes_public_what_it_imports_from_its_modules() {
    let code = "## p/__init__.py\nfrom p.m import b\n## p/m.py\n__all__ = ['a']\ndef a(): ...\ndef b(): ...\ndef c(): ...";
    assert_eq!(in_scope(&Tree::of(code).inspect()), "p.m.a p.m.b");
}

#[test]
fn patterns_select_by_dotted_name() {
    let tree = Tree::of(PACKAGE);
    for (include, exclude, expected) in SELECTIONS {
        assert_eq!(
            in_scope(&select(&tree, include, exclude).unwrap()),
            *expected,
            "{include:?} but {exclude:?}"
        );
    }
}

#[test]
fn a_pattern_that_matches_nothing_names_the_nearest() {
    let tree = Tree::of(PACKAGE);
    for (wrong, nearest) in [
        ("shop.tax.vta", "shop.tax.vat"),
        ("shop.tx.*", "shop.tax.*"),
        ("shop.tax.Rate.aply", "shop.tax.Rate.apply"),
        ("top", "shop.top"),
    ] {
        let error = select(&tree, &["shop.top", wrong], &[]).unwrap_err();
        assert!(error.contains(&format!("did you mean {nearest:?}")), "{error}");
    }
    assert!(select(&tree, &[], &["shop.taxes"]).unwrap_err().starts_with("`exclude` names"));
    assert!(select(&tree, &["shop.[a"], &[]).unwrap_err().contains("not a valid glob"));
}

#[test]
fn all_may_be_gathered_from_other_modules() {
    let tree = Tree::of(
        "## p/__init__.py\nfrom . import _a\nfrom ._a import *\nfrom ._b import *\n__all__ = [*_a.__all__] + _b.__all__\n## p/_a.py\n__all__ = []\n__all__ += ['a']\ndef a(): ...\ndef x(): ...\n## p/_b.py\n__all__ = ['b']\ndef b(): ...",
    );
    assert_eq!(in_scope(&tree.inspect()), "p._a.a p._b.b");
}

#[test]
fn a_broken_module_is_a_fault_only_in_scope() {
    let tree = Tree::of(
        "## p/__init__.py\nfrom ._a import *\n## p/_a.py\ndef (\n## p/_b.py\ndef (\n## p/c.py\ndef (\n## p/d.py\ndef f(): ...",
    );
    let faulty = |include: &[&str], exclude: &[&str]| {
        let modules = select(&tree, include, exclude).unwrap().api.modules.into_iter();
        modules
            .filter(|(_, module)| module.fault.is_some())
            .map(|(name, _)| name)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(faulty(&[], &[]), "p._a p.c");
    assert_eq!(faulty(&[], &["p.c"]), "p._a");
    assert_eq!(faulty(&["p.d"], &[]), "");
    assert_eq!(faulty(&["p.c.lost"], &[]), "p.c");
}

#[test]
fn the_api_holds_the_constructors_that_parameters_need() {
    let code = "## m.py\nclass _A:\n  def __init__(self, n: int): ...\nclass _B:\n  def __init__(self, a: _A): ...\nclass _Unused: ...\ndef f(items: list[_B]): ...";
    let api = Tree::of(code).inspect().api;
    assert_eq!(api.functions.keys().collect::<Vec<_>>(), ["m._A.__init__", "m._B.__init__", "m.f"]);
    assert_eq!(api.entries().count(), 1);
}
