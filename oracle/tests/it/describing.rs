//! What an import shows that reading does not, and what happens when it fails.

use std::collections::BTreeSet;

use pyrity_corpora::{Access, AccessKind, End, Kind, Origin, Signature, SourcedInput};
use pyrity_oracle::Error;

use crate::legacy::{Folder, Legacy, fixture, json};

const HIDDEN: &str = r#"
import functools, typing
from decimal import Decimal
from models import Line, Point
Cents = typing.NewType("Cents", int)
LIMIT = 2 * 21

def price(lines: "list[Line]", limit: typing.Optional[Cents] = LIMIT, *, rate=Decimal("0.5"),
          key=len, mode: typing.Literal["up", "down"] = "up") -> "dict[str, tuple[int, ...]]": ...

#= scale
scale = functools.partial(lambda factor, point, times=2: 0, 3)
#= RATE
RATE = 3
#= gone
for name in ("up", "_down"):
    globals()[name] = lambda step=1: step
alias = price

class Week(typing.NamedTuple):
    year: int

class Gauge:
    def __init__(self): ...
    def read(self): ...
    def _scaled(self, factor): ...
    again = read
    doubled = functools.partialmethod(_scaled, 2)
for name in ("low", "_high"):
    setattr(Gauge, name, lambda self, margin=0: margin)
Gauge.level = property(lambda self: 1)
Gauge.parse = staticmethod(lambda text: text)
Gauge.zero = Gauge()
Gauge.borrowed = typing.get_type_hints
"#;

const MODELS: &str = r#"
import dataclasses, typing
Point = typing.NamedTuple("Point", [("x", float)])

@dataclasses.dataclass
class Line:
    at: Point
    tags: set[str] = dataclasses.field(default_factory=set)
"#;

pub fn shown(signature: &Signature) -> String {
    let params = signature.params.iter().map(|param| match &param.default {
        Some(default) => format!("{}: {} = {}", param.name, param.ty, json(default)),
        None => format!("{}: {}", param.name, param.ty),
    });
    format!("({}) -> {}", params.collect::<Vec<_>>().join(", "), signature.returns)
}

pub fn check_real_signatures(open: impl Fn(&camino::Utf8Path) -> Legacy) {
    let folder = Folder::with(&[("hidden.py", HIDDEN), ("models.py", MODELS)]);
    let legacy = open(&folder.path).described("models").described("hidden");
    let function = |name: &str| &legacy.api.functions[name];
    assert_eq!(
        shown(function("hidden.price")),
        r#"(lines: list[Line], limit: int | None = 42, rate: Any = {"$decimal":"0.5"}, "#
            .to_owned()
            + r#"key: Any = {"$opaque":"builtin_function_or_method"}, "#
            + r#"mode: Literal['up', 'down'] = "up") -> dict[str, tuple[int, ...]]"#
    );
    assert_eq!(shown(function("hidden.scale")), "(point: Any, times: Any = 2) -> Any");
    assert_eq!(function("hidden.RATE").kind, Kind::Constant);
    let line = r#"(at: Point, tags: set[str] = {"$set":[]}) -> Any"#;
    assert_eq!(shown(function("models.Line.__init__")), line);
    assert_eq!(function("models.Line.tags").kind, Kind::Attribute);
    assert_eq!(shown(function("models.Point.__init__")), "(x: float) -> Any");
    assert!(!function("models.Point.__init__").in_scope);
    let description = legacy.oracle.session().unwrap().describe(&legacy.api, "hidden").unwrap();
    assert_eq!(description.missing, ["hidden.gone"]);
    let unlisted: Vec<_> =
        description.unlisted.iter().map(|it| it.name.clone() + &shown(it)).collect();
    let expected = [
        "hidden.up(step: Any = 1) -> Any",
        "hidden.Gauge.doubled() -> Any",
        "hidden.Gauge.low(margin: Any = 0) -> Any",
        "hidden.Gauge.parse(text: Any) -> Any",
        "hidden.Gauge.zero() -> Any",
    ];
    assert_eq!(unlisted, expected);
    assert!(function("hidden.Week.__lt__").if_ported);
    assert!(!legacy.api.functions.contains_key("models.Line.__lt__"));
    assert_eq!(function("hidden.Gauge.level").kind, Kind::Attribute);
    assert_eq!(files_read(&description.accessed), ["hidden.py", "models.py"]);
}

#[test]
fn signatures_come_from_the_running_code() {
    check_real_signatures(Legacy::at);
}

#[test]
fn a_failed_import_names_its_cause_and_spares_other_modules() {
    let rows = [
        ("a", "import no_such", "ModuleNotFoundError: No module named 'no_such', at a.py:1"),
        ("b", "\nraise KeyError(object())", "KeyError: <object object>, at b.py:2"),
        ("c", "import os; os._exit(3)", "it ends its process: exit status 3"),
        (
            "d",
            "from json import nope",
            "ImportError: cannot import name 'nope' from 'json' (json/__init__.py), at d.py:1",
        ),
        (
            "time",
            "",
            "ImportError: Python has its own module named time, which hides the project's",
        ),
    ];
    let files =
        rows.map(|(name, source, _)| (format!("{name}.py"), format!("{source}\ndef f(): ...")));
    let mut files: Vec<_> = files.iter().map(|(name, source)| (&**name, &**source)).collect();
    files.push(("fine.py", "print('noise')\n#> f => 1\ndef f(): return 1"));
    let folder = Folder::with(&files);
    let legacy = Legacy::at(&folder.path);
    let mut session = legacy.oracle.session().unwrap();
    for (module, _, fault) in rows {
        let description = session.describe(&legacy.api, module).unwrap();
        assert_eq!(description.fault.as_deref(), Some(fault));
        assert!(description.import.unwrap_err().contains("bin/python"));
        let found = SourcedInput { origin: Origin::Edge, input: legacy.input(module, "f") };
        let captured = session.capture(&legacy.api, &[found]).unwrap();
        let failed = End::Failed(format!("its module does not import: {fault}"));
        assert_eq!(captured.vectors[0].outcomes[0].end, failed);
    }
    drop(session);
    legacy.check_rows("fine");
}

#[test]
fn a_capture_lists_the_files_that_calls_read() {
    let legacy = Legacy::at(&fixture("outcomes"));
    let found = SourcedInput { origin: Origin::Test, input: legacy.input("effects", "reads") };
    let captured = legacy.oracle.session().unwrap().capture(&legacy.api, &[found]).unwrap();
    assert_eq!(files_read(&captured.accessed), ["data.txt", "effects.py"]);
}

#[test]
fn an_expression_that_does_not_parse_is_an_error() {
    let folder = Folder::with(&[("m.py", "#: f requires 1 <\ndef f(): ...")]);
    let legacy = Legacy::at(&folder.path);
    let found = SourcedInput { origin: Origin::Test, input: legacy.input("m", "f") };
    let error = legacy.oracle.session().unwrap().capture(&legacy.api, &[found]).unwrap_err();
    assert!(matches!(&error, Error::Expression(it) if it.contains("`requires` of m.f")), "{error}");
}

#[test]
fn files_run_as_people_save_them() {
    let source = "\u{feff}#\r\n#~ f => \"a\\né\"\r\ndef f():\r\n\treturn '''a\r\né'''\r\n";
    let folder = Folder::with(&[("a folder/größe.py", source)]);
    Legacy::at(&folder.path.join("a folder")).check_rows("größe");
}

#[test]
fn a_slow_call_is_confirmed_alone_before_it_counts_as_a_hang() {
    let source = "import threading\n#> f => false\ndef f(): return threading.Event().wait(0.2)";
    Legacy::at(&Folder::with(&[("slow.py", source)]).path).check_rows("slow");
}

/// The names of the project's files that were opened.
fn files_read(accessed: &BTreeSet<Access>) -> Vec<&str> {
    let read = accessed.iter().filter(|access| access.kind == AccessKind::Read);
    read.filter_map(|access| access.path.rsplit('/').next())
        .filter(|name| !name.ends_with(".pyc"))
        .collect()
}
