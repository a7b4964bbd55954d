//! The inputs that the config, tests, doctests and types give.

use std::collections::BTreeMap;

use pyrity_corpora::{Domain, FloatDomain, IntDomain, Origin, TextDomain, Value};
use pyrity_planner::{FunctionInputs, Manifest, manifest, parse_input};

use crate::tree::Tree;

const SOURCE: &str = "## p/__init__.py
from ._m import f, Box
## p/_m.py
def f(x, y=0): ...
class Box:
    def __init__(self, size):
        self._size = size
    def put(self, item): ...
";

/// The inputs that were read rather than generated.
fn read(manifest: &Manifest) -> String {
    let found = manifest.inputs.values().flatten().filter(|found| !found.origin.is_generated());
    let mut shown: Vec<_> = found.map(|found| manifest.api.show(&found.input)).collect();
    shown.sort();
    shown.join(" | ")
}

#[rustfmt::skip]
const SUITES: &[(&str, &str, &str)] = &[
    ("aliases", "import p as q\nfrom p import f as g\ndef test():\n  from p._m import f\n  assert q.f(1) == g(2, y=3) == f(4)", "f(1) | f(2, 3) | f(4)"),
    ("variables", "from p import *\nA = 2\ndef test():\n  b = [A]\n  b.append(3)\n  f(b)\n  b = other()\n  f(b)", "f([2, 3])"),
    ("loops", "from p import f\ndef test():\n  for a, b in {'k': 1, 'l': 2}.items():\n    f(a, b)\n  all(f(n) for n in range(2))", "f('k', 1) | f('l', 2) | f(0) | f(1)"),
    ("parametrize", "from p import f\n@pytest.mark.parametrize('a, want', [(1, other()), pytest.param(2, 0, id='x')])\n@pytest.mark.parametrize('b', [(3, 4)])\ndef test(a, b, want):\n  f(a, b)", "f(1, (3, 4)) | f(2, (3, 4))"),
    ("fixtures", "from p import f\ndef test(n, box):\n  box.put(n)\n## tests/conftest.py\nimport p\n@pytest.fixture(params=[1, 2])\ndef n(request):\n  return request.param\n@pytest.fixture\ndef box():\n  yield p.Box(9)", "o = Box(9); o.put(1) | o = Box(9); o.put(2)"),
    ("unittest", "from p import f, Box\nclass T(TestCase):\n  N = 5\n  def setUp(self):\n    self.box = Box(1)\n  def check(self, *args):\n    self.assertEqual(f(*args), 0)\n  def test(self):\n    self.box.put(self.N)\n    self.check(2, 3)\n    self.assertRaises(ValueError, f, -1)", "f(-1) | f(2, 3) | o = Box(1); o.put(5)"),
    ("data of another file", "from p import f\nfrom cases import ALL\ndef test():\n  f(ALL[-1])\n## tests/cases.py\nALL = [1, 2]", "f(2)"),
    ("objects as arguments", "from p import f, Box\ndef test():\n  f([Box(1)])", "Box(1) | f([Box(1)])"),
    ("attribute bags as arguments", "from p import f\nfrom argparse import Namespace\ndef test():\n  f(Namespace(a=1))", "f(Namespace(**{'a': 1}))"),
    ("a namesake is not the function", "def f(x): ...\ndef test():\n  f(1)", ""),
    ("calls that do not fit", "from p import f\ndef test():\n  f(1, 2, 3)", ""),
    ("a helper that never ends", "from p import f\ndef go(n):\n  return [go((n,)), go(n)]\ndef test():\n  f(1)\n  go(1)", "f(1)"),
    ("doctests in prose", "\n## README.rst\n>>> import p\n>>> for n in [7]:\n...     p.f(n)", "f(7)"),
];

#[test]
fn tests_give_their_literal_calls() {
    for (behaviour, code, expected) in SUITES {
        assert_eq!(
            read(&Tree::of(&format!("{SOURCE}## tests/test_p.py\n{code}")).manifest()),
            *expected,
            "{behaviour}"
        );
    }
}

fn configured(code: &str, function: &str, settings: FunctionInputs) -> Result<Manifest, String> {
    let default = settings.domain;
    manifest(
        &Tree::of(code).inspect(),
        &BTreeMap::from([(function.to_owned(), settings)]),
        &default,
    )
    .map_err(|error| error.to_string())
}

#[test]
fn a_method_takes_a_sequence_or_arguments_for_a_known_instance() {
    let settings = FunctionInputs {
        inputs: vec!["o = Box(1); o.put(2)".into()],
        critical: vec!["'a;b'".into()],
        ..FunctionInputs::default()
    };
    let manifest = configured(SOURCE, "p._m.Box.put", settings).unwrap();
    assert_eq!(read(&manifest), "o = Box(1); o.put('a;b') | o = Box(1); o.put(2)");
    assert_eq!(
        manifest.critical["p._m.Box.put"],
        [parse_input(&manifest.api, "Box(1).put('a;b')").unwrap().id()]
    );
}

#[test]
fn fixed_arguments_leave_the_signature_and_the_inputs() {
    let code = format!("{SOURCE}## test_p.py\nfrom p import f\ndef test():\n  f('a', 2)");
    let manifest = configured(
        &code,
        "p._m.f",
        FunctionInputs { fixed: Some("y=5".into()), ..FunctionInputs::default() },
    )
    .unwrap();
    let signature = &manifest.api.functions["p._m.f"];
    assert_eq!((signature.params.len(), signature.fixed.get("y")), (1, Some(&Value::int(5))));
    assert_eq!(read(&manifest), "f('a')");
}

#[test]
fn a_wrong_setting_is_named() {
    let types = |name: &str, hint: &str| FunctionInputs {
        types: [(name.into(), hint.into())].into(),
        ..FunctionInputs::default()
    };
    let rows = [
        ("p._m.f", types("xx", "int"), "did you mean \"x\""),
        ("p._m.f", types("x", "list[itn]"), "did you mean `int`"),
        (
            "p._m.f",
            FunctionInputs { fixed: Some("1".into()), ..FunctionInputs::default() },
            "name=value",
        ),
        (
            "p._m.Box.put",
            FunctionInputs { inputs: vec!["1".into()], ..FunctionInputs::default() },
            "write a whole sequence",
        ),
    ];
    for (function, settings, cause) in rows {
        let error = configured(SOURCE, function, settings).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

const TYPED: &str = "## m.py
class Kind(Enum):
    A = 1
    B = 2
class Row(TypedDict):
    n: int
@dataclass
class Node:
    kind: Kind
    next: 'Node | None' = None
class Stack:
    def __init__(self, limit: int):
        self.limit = limit
    def push(self, item: str): ...
    def pop(self): ...
def text(s: str, upper: bool = False, key=None): ...
def numbers(n: int, x: float): ...
def nested(a: dict[str, list[tuple[int, bytes]]], b: set[Kind], c: Row, d: list[Node]): ...
def scalars(a: Decimal, b: Fraction, c: date, d: time, e: datetime, f: timedelta, g: UUID, h: Path, i: complex): ...
def rest(a: int = 1, /, *more: int, **named: str): ...
def untyped(x): ...
def bare(): ...";

fn arguments<'a>(manifest: &'a Manifest, function: &str, param: &'a str) -> Vec<Option<&'a Value>> {
    manifest.inputs[function].iter().map(|found| found.input.calls[0].args.get(param)).collect()
}

#[test]
fn edges_follow_the_types() {
    let manifest = Tree::of(TYPED).manifest();
    for function in ["m.text", "m.numbers", "m.nested", "m.scalars", "m.rest"] {
        assert!(
            (30..=90).contains(&manifest.inputs[function].len()),
            "{function}: {}",
            manifest.inputs[function].len()
        );
    }
    assert!(arguments(&manifest, "m.text", "s").contains(&Some(&Value::str("\r\n"))));
    assert!(arguments(&manifest, "m.numbers", "n").contains(&Some(&Value::int(i64::MIN))));
    assert!(
        arguments(&manifest, "m.numbers", "x").iter().all(|x| matches!(x, Some(Value::Float(_))))
    );
    assert!((1..5).contains(&arguments(&manifest, "m.text", "upper").iter().flatten().count()));
    assert!(arguments(&manifest, "m.text", "key").iter().all(Option::is_none));
    assert!(!manifest.inputs.contains_key("m.untyped"));
}

#[test]
fn sequences_call_every_method_and_end_with_the_state() {
    let manifest = Tree::of(TYPED).manifest();
    let shown: Vec<_> = manifest.inputs["m.Stack.__init__"]
        .iter()
        .map(|found| manifest.api.show(&found.input))
        .collect();
    assert!(shown.iter().all(|sequence| sequence.ends_with("; o.limit")));
    assert!(shown.iter().any(|sequence| sequence.matches("o.push").count() == 2 && sequence.contains("o.pop()")));
}

#[test]
fn every_shown_input_reads_back() {
    let manifest = Tree::of(TYPED).manifest();
    for found in manifest.inputs.values().flatten() {
        assert_eq!(
            parse_input(&manifest.api, &manifest.api.show(&found.input)).unwrap(),
            found.input
        );
    }
}

#[test]
fn edges_keep_to_the_domain() {
    let inspection = Tree::of(TYPED).inspect();
    let narrow = Domain {
        generate: true,
        int: IntDomain { min: 20, max: 50 },
        float: FloatDomain::Finite,
        text: TextDomain::Ascii,
    };
    let within = manifest(&inspection, &BTreeMap::new(), &narrow).unwrap();
    assert!(
        within
            .inputs
            .values()
            .flatten()
            .all(|found| found.input.values().all(|value| narrow.admits(value)))
    );
    for end in [20, 50] {
        assert!(arguments(&within, "m.numbers", "n").contains(&Some(&Value::int(end))));
    }
    let none =
        manifest(&inspection, &BTreeMap::new(), &Domain { generate: false, ..narrow }).unwrap();
    let left: Vec<_> = none
        .inputs
        .values()
        .flatten()
        .map(|found| (found.origin, none.api.show(&found.input)))
        .collect();
    assert_eq!(left, [(Origin::Edge, "bare()".to_owned()), (Origin::Edge, "rest()".to_owned())]);
}

#[test]
fn a_wrapped_function_is_varied_around_its_wrappers_examples() {
    let code = "## core.py\ndef f(x): ...\n## old.py\nimport core\nf = functools.cache(core.f)\n## test_old.py\nimport old\ndef test():\n  old.f('1.2')";
    assert_eq!(arguments(&Tree::of(code).manifest(), "core.f", "x")[0], Some(&Value::str("1.2")));
}

#[test]
fn a_time_beside_a_zone_is_tried_in_the_hour_that_comes_twice() {
    let code = "## m.py\nfrom datetime import datetime\nfrom zoneinfo import ZoneInfo\ndef f(at: datetime, zone: ZoneInfo): ...";
    let manifest = Tree::of(code).manifest();
    let mut calls = manifest.inputs.values().flatten().map(|it| manifest.api.show(&it.input));
    assert!(calls.any(|call| call.contains("2024-10-27T02:30:00") && call.contains("Paris")));
}
