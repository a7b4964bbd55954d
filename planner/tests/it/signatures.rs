//! Parameters, hints and the types that are inferred where hints are missing.

use pyrity_corpora::{ParamKind, Signature};

use crate::tree::Tree;

fn shown(signature: &Signature) -> String {
    let params = signature.params.iter().map(|param| {
        let mark = match param.kind {
            ParamKind::PositionalOnly => "/",
            ParamKind::Positional => "",
            ParamKind::Rest => "*",
            ParamKind::KeywordOnly => "!",
            ParamKind::Keywords => "**",
            ParamKind::Assigned => "=",
        };
        let default =
            param.default.as_ref().map_or(String::new(), |default| format!(" = {default}"));
        format!("{mark}{}: {}{default}", param.name, param.ty)
    });
    format!(
        "{:?}({}) -> {}",
        signature.kind,
        params.collect::<Vec<_>>().join(", "),
        signature.returns
    )
}

/// `/` marks a positional-only parameter, and `!` a keyword-only one.
#[rustfmt::skip]
const ROWS: &[(&str, &str, &str)] = &[
    ("def f(a, /, b: int, *c: str, d=2**3, **e: float) -> None: ...", "f", "Function(/a: Any, b: int, *c: str, !d: int = 8, **e: float) -> None"),
    ("N = 4\ndef f(a=N, *, b=g(), c: int = None): ...", "f", "Function(a: int = 4, !b: Any = <default>, !c: int | None = None) -> Any"),
    ("import typing as t\ndef f(a: t.Optional[t.List[int]], b: 'dict[str, tuple[int, ...]]', c: t.Union[int, str], d: t.Optional[t.Any]): ...", "f", "Function(a: list[int] | None, b: dict[str, tuple[int, ...]], c: int | str, d: Any) -> Any"),
    ("def f(a: Literal['x', 1, None], b: Annotated[int, 0], c: Iterator[bytes], d: Callable[[], int]): ...", "f", "Function(a: Literal['x', 1] | None, b: int, c: Iterator[bytes], d: Callable) -> Any"),
    ("Id = NewType('Id', int)\nT = TypeVar('T', bound=str)\nU = TypeVar('U')\ntype Ids = list[Id]\ndef f(a: Ids, b: T, c: U): ...", "f", "Function(a: list[int], b: str, c: Any) -> Any"),
    ("import numpy as np, numpy.typing as npt\ndef f(a: npt.DTypeLike, b: type[np.float32], c: type[int]): ...", "f", "Function(a: dtype, b: generic, c: type) -> Any"),
    ("def f[T: int](a: T): ...", "f", "Function(a: int) -> Any"),
    ("Tree = Union[int, list['Tree']]\ndef f(a: Tree): ...", "f", "Function(a: int | list[Any]) -> Any"),
    ("import datetime as dt\nfrom decimal import Decimal as D\ndef f(a: dt.date, b: D): ...", "f", "Function(a: date, b: Decimal) -> Any"),
    ("@overload\ndef f(a: int) -> int: ...\n@overload\ndef f(a: str) -> str: ...\ndef f(a): ...", "f", "Function(a: int | str) -> int | str"),
    ("def f(a, b=1.5): ...\n## m.pyi\nText = list[str]\ndef f(a: Text, b: float = ...) -> int: ...", "f", "Function(a: list[str], b: float = 1.5) -> int"),
    ("def _g(a: int, b: str, c: bool): ...\nf = partial(_g, 1, b='x')", "f", "Function(!c: bool) -> Any"),
    ("def f(a: int): ...\ndef f(b: str): ...", "f", "Function(b: str) -> Any"),
    ("def f(a, b):\n  '''Do.\n\n  :param int a: one\n  :type b: list of str or None\n  '''", "f", "Function(a: int, b: list[str] | None) -> Any"),
    ("def f(a, b):\n  '''Args:\n    a (float): one\n    b (str, optional): two\n  '''", "f", "Function(a: float, b: str) -> Any"),
    ("def f(a, b):\n  '''\n  Parameters\n  ----------\n  a : bytes\n  b : {'x', 'y'}\n  '''", "f", "Function(a: bytes, b: Literal['x', 'y']) -> Any"),
    ("def f(a, b=None, c=None):\n  '''\n  >>> f([1], 'x')\n  >>> f(2.5)\n  Traceback (most recent call last):\n  '''", "f", "Function(a: list[int], b: str | None = None, c: Any = None) -> Any"),
    ("def f(a: list): ...\n## test_m.py\nfrom m import f\ndef test():\n  f(['x'])\n  f(3)\n  with pytest.raises(TypeError):\n    f([None])", "f", "Function(a: list[str]) -> Any"),
    ("class C:\n  @classmethod\n  def parse(cls, text: str):\n    return cls()", "C.parse", "Function(text: str) -> C"),
    ("class _A:\n  def __lt__(self, other): ...\nclass C(_A): ...", "C.__lt__", "Method(other: C) -> Any"),
    ("class _A:\n  def f(self, a: int): ...\nclass _B(_A): ...\nclass _C(_A):\n  def f(self, c: int) -> Self: ...\nclass D(_B, _C): ...", "D.f", "Method(c: int) -> D"),
    ("class C:\n  @property\n  def x(self) -> int: ...\n  @x.setter\n  def x(self, value): ...", "C.x", "Attribute() -> int"),
    ("class C:\n  def __init__(self, n: int):\n    self.size = n", "C.size", "Attribute() -> int"),
    ("@dataclass\nclass A:\n  a: int\n  k: ClassVar[int] = 1\n@dataclass\nclass C(A):\n  b: list[int] = field(default_factory=list)\n  c: int = field(init=False)\n  _: KW_ONLY\n  d: str = ''", "C.__init__", "Constructor(a: int, b: list[int] = [], !d: str = '') -> None"),
    ("@dataclass\nclass C:\n  date: date = None", "C.date", "Attribute() -> date"),
    ("@dataclass(order=True)\nclass C:\n  a: int", "C.__lt__", "Method(other: C) -> bool"),
    ("C = collections.namedtuple('C', 'a, b', defaults=[1])", "C.__init__", "Constructor(a: Any, b: int = 1) -> None"),
    ("class C(NamedTuple):\n  a: float", "C.__init__", "Constructor(a: float) -> None"),
    ("@attr.s\nclass C:\n  _a = attr.ib(type=int)\n  b = attr.ib(default='x')", "C.__init__", "Constructor(a: int, b: str = 'x') -> None"),
    ("from pydantic import BaseModel\nclass C(BaseModel):\n  a: int = Field(..., gt=0)\n  b: str = Field('x', alias='B')", "C.__init__", "Constructor(!a: int, !B: str = 'x') -> None"),
    ("class K(Enum):\n  A = 1\ndef f(k: K = K.A): ...", "f", "Function(k: K = K.A) -> Any"),
];

#[test]
fn signatures_are_read_as_python_means_them() {
    for (code, name, expected) in ROWS {
        let api = Tree::of(&format!("## m.py\n{code}")).manifest().api;
        assert_eq!(
            api.functions.get(&format!("m.{name}")).map(shown).as_deref(),
            Some(*expected),
            "{code}"
        );
    }
}

#[test]
fn enum_members_carry_a_value_only_if_they_are_it() {
    let api = Tree::of("## m.py\nclass A(IntFlag):\n  X = auto()\n  Y = auto()\n  Z = auto()\nclass B(StrEnum):\n  X = auto()\nC = Enum('C', 'X')").inspect().api;
    let values = api.classes.values().flat_map(|class| &class.members).map(|member| match member {
        pyrity_corpora::Value::Member(member) => {
            member.value.clone().unwrap_or_default().to_string()
        }
        other => panic!("{other} is no member"),
    });
    assert_eq!(values.collect::<Vec<_>>(), ["1", "2", "4", "'x'", "None"]);
}
