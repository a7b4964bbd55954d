//! Argument lists and calls as users write them.

use pyrity_corpora::Api;
use pyrity_planner::{Sources, parse_arguments, parse_input};

use crate::tree::Tree;

fn api() -> Api {
    let code = "## shop/__init__.py\n## shop/m.py
LIMIT = 3
def one(x): ...
def many(a, /, b, c=1, *rest, d=2, **more): ...
class Kind(Enum):
    A = 1
    def up(self): ...
class Box:
    def __init__(self, size, label=''):
        self.size = size
    def put(self, item): ...
    @classmethod
    def parse(cls, text): return cls(1)
def twin(): ...
## shop/n.py
def twin(): ...";
    Tree::of(code).inspect().api
}

/// The right side is what CPython gives, in the form in which pyrity shows it.
#[rustfmt::skip]
const VALUES: &[(&str, &str)] = &[
    ("[0x_ff, 0o17, 0b11, 1_000, 00]", "[255, 15, 3, 1000, 0]"),
    ("[1., .5, 1e3, -0.0, 1_0.0, 1e999]", "[1.0, 0.5, 1000.0, -0.0, 10.0, float('inf')]"),
    ("[2**100, -2**2, -7 // 2, -7 % 2, 7 % -2, 1 << 3, ~5, 6 & 3 | 8, True + 1]", "[1267650600228229401496703205376, -4, -4, 1, -1, 8, -6, 10, 2]"),
    ("[1 / 4, 2**-1, 1.5 * 2, float('nan'), -float('inf'), math.inf]", "[0.25, 0.5, 3.0, float('nan'), float('-inf'), float('inf')]"),
    (r#"'a' "b" '''c''' r'\n' '\x41\101\u00e9\U0001F600\q\0'"#, r"'abc\\nAAé😀\\q\x00'"),
    ("'a\\\nb'", "'ab'"),
    (r"'\ud800'", r"'\ud800'"),
    (r"[b'\xff\u1' b'a', bytes(2), bytes([65]), bytes.fromhex('0a ff'), 'é'.encode()]", r"[b'\xff\\u1a', b'\x00\x00', b'A', b'\n\xff', b'\xc3\xa9']"),
    ("['ab' * 2 + 'c', 2 * [0], f'{1 + 1}{{x}}', '-'.join('ab'), 'abc'[::-1], chr(97)]", "['ababc', [0, 0], '2{x}', 'a-b', 'cba', 'a']"),
    ("[(), (1,), (1), set(), frozenset([2, 1, 2]), [*range(5, 0, -2)], [n * n for n in (1, 2)]]", "[(), (1,), 1, set(), {1, 2}, [5, 3, 1], [1, 4]]"),
    ("[{'a': 1, 'b': 2, **{'a': 3}}, dict(a=1), dict([(1, 2)])]", "[{'a': 3, 'b': 2}, {'a': 1}, {1: 2}]"),
    ("[Decimal('01.50'), Decimal('1e3'), Decimal('0.0000001'), Decimal('-.000001'), Decimal('-0'), decimal.Decimal('inf')]", "[Decimal('1.50'), Decimal('1E+3'), Decimal('1E-7'), Decimal('-0.000001'), Decimal('-0'), Decimal('Infinity')]"),
    ("[Fraction(2, -4), Fraction('1.5'), Fraction(0), 1 + 2j]", "[Fraction('-1/2'), Fraction('3/2'), Fraction('0/1'), complex('(1+2j)')]"),
    ("[date(2024, 2, day=29), time(1, 2, 3, 500000)]", "[date.fromisoformat('2024-02-29'), time.fromisoformat('01:02:03.500000')]"),
    ("datetime.datetime(2024, 1, 2, 3, tzinfo=timezone.utc)", "datetime.fromisoformat('2024-01-02T03:00:00+00:00')"),
    ("-timedelta(1, hours=0.5)", "timedelta(days=-1, minutes=-30)"),
    ("[UUID('{ABCDEF78123446789234567812345678}'), Path('a//b/./', 'c')]", "[UUID('abcdef78-1234-4678-9234-567812345678'), Path('a/b/c')]"),
    ("[np.array([[1, 2.5]]), numpy.asarray((1, 0), bool), np.full(2, 7, dtype='u1'), np.float32(0.5)]", "[np.array([[1.0, 2.5]]), np.array([True, False]), np.array([7, 7], dtype=np.uint8), 0.5]"),
    ("[np.arange(6).reshape(-1, 3).T, np.linspace(0, 1, 3)[::2], np.eye(2).astype(np.int8)]", "[np.array([[0, 3], [1, 4], [2, 5]], order='F'), np.array([0.0, 1.0]).repeat(2, -1)[..., ::2], np.array([[1, 0], [0, 1]], dtype=np.int8)]"),
    ("[np.zeros((0, 3), int), np.ones(0), np.array(np.nan)]", "[np.zeros((0, 3), dtype=np.int64), np.array([]), np.array(float('nan'))]"),
    ("[datetime(2024, 1, 2, tzinfo=ZoneInfo('Asia/Tokyo')), timezone(-timedelta(hours=1))]", "[datetime.fromisoformat('2024-01-02T00:00:00').replace(tzinfo=ZoneInfo('Asia/Tokyo')), timezone(timedelta(seconds=-3600))]"),
    ("[Kind.A, m.Box(1, label='x')]", "[Kind.A, Box(size=1, label='x')]"),
];

#[test]
fn literals_have_pythons_values_and_read_back() {
    let api = api();
    let read = |text: &str| {
        parse_arguments(&api, "shop.m.one", text).unwrap().args.get("x").unwrap().clone()
    };
    for (written, shown) in VALUES {
        assert_eq!(read(written).to_string(), *shown);
        assert_eq!(read(shown), read(written));
    }
}

#[rustfmt::skip]
const CALLS: &[(&str, &str)] = &[
    ("shop.m.many(1, d=4, b=2)", "many(1, 2, d=4)"),
    ("shop.many(1, 2, 3, 4, 5, a=6)", "many(1, 2, 3, 4, 5, **{'a': 6})"),
    ("many(*[1, 2], **{'c': 3})", "many(1, 2, 3)"),
    ("o = Box(1); o.put(Box(2)); o.size", "o = Box(1); o.put(Box(2)); o.size"),
    ("box = shop.m.Box.parse('x')\nbox.put(1)", "o = Box.parse('x'); o.put(1)"),
    ("Box(1).put(2)", "o = Box(1); o.put(2)"),
    ("o = Kind.A; o.up()", "o = Kind.A; o.up()"),
    ("LIMIT", "LIMIT"),
];

#[test]
fn calls_bind_as_in_python() {
    let api = api();
    for (written, shown) in CALLS {
        assert_eq!(api.show(&parse_input(&api, written).unwrap()), *shown);
    }
    assert_eq!(parse_input(&api, "n.twin()").unwrap().entry(), "shop.n.twin");
}

#[test]
fn a_call_may_use_the_name_that_another_module_hands_out() {
    let tree = Tree::of(
        "## shop/__init__.py
from .m import twin, one as single, Box as Crate
from . import front
## shop/front.py
from shop.n import *
## shop/m.py
def one(x): ...
def twin(): ...
class Box:
    def __init__(self, size): ...
## shop/n.py
def twin(): ...",
    );
    let (api, sources) = (tree.inspect().api, Sources::read(tree.settings()).unwrap());
    for (written, meant) in [
        ("shop.twin()", "shop.m.twin"),
        ("shop.front.twin()", "shop.n.twin"),
        ("shop.single(1)", "shop.m.one"),
        ("o = shop.Crate(1)", "shop.m.Box.__init__"),
        ("one(1)", "shop.m.one"),
    ] {
        assert_eq!(sources.parse_input(&api, written).expect(written).entry(), meant);
    }
}

#[rustfmt::skip]
const REFUSED: &[(&str, &str)] = &[
    ("one(", "it is not Python"),
    ("one()", "`x` is missing"),
    ("one(1, 2)", "at most 1 positional"),
    ("one(1, x=1)", "`x` is given twice"),
    ("one(1, y=1)", "no keyword parameter `y`"),
    ("one(price)", "`price` is not a literal"),
    ("one(one(1))", "neither a literal"),
    ("one(1 if 2 else 3)", "neither a literal"),
    ("one(1 ^ 3 & 2)", "neither a literal"),
    ("one(1 // 0)", "`//` fails"),
    ("one(9**9**9)", "too large"),
    ("one([[0] * 10**5] * 10**5)", "too large"),
    ("one('a' * 10**12)", "too large"),
    ("one(date(2023, 2, 29))", "`date`"),
    ("shop.m.oen(1)", "did you mean `shop.m.one`"),
    ("twin()", "could be shop.m.twin or shop.n.twin"),
    ("Box.put(1)", "needs an instance"),
    ("o = Box(1); o.pot(1)", "did you mean `shop.m.Box.put`"),
    ("one(1); one(2)", "only calls on the instance"),
];

#[test]
fn what_is_no_input_is_refused_with_its_cause() {
    let api = api();
    for (written, cause) in REFUSED {
        let error = parse_input(&api, written).expect_err(written).to_string();
        assert!(error.contains(cause), "{error}");
    }
    assert!(parse_arguments(&api, "shop.m.one", "1)(2").is_err());
    assert!(parse_arguments(&api, "shop.m.one", &("[".repeat(5000) + &"]".repeat(5000))).is_err());
}

#[rustfmt::skip]
const ATOMS: &[&str] = &[
    "0", "1", "-1", "7", "2**63", "10**400", "0.5", "-0.0", "1e308", "2j", "True", "None", "''", "'é'", "'1.50'", "'-1e-9'", "'1/0'", "'2024-02-29'",
    "'12:00é+01:00'", "b'a'", "[]", "[1, 2]", "(1, 'a')", "{1: 2}", "{3}", "Kind.A", "'\\ud800'",
];

#[rustfmt::skip]
const FORMS: &[&str] = &[
    "@ + @", "@ - @", "@ * @", "@ / @", "@ // @", "@ % @", "@ ** @", "@ << @", "@ >> @", "-@", "~@", "@[@]", "@[@:@]", "[*@, @]", "{@: @}", "f'{@}'",
    "int(@)", "float(@)", "chr(@)", "bytes(@)", "set(@)", "dict(@)", "range(@, @, @)", "zip(@, @)", "@.split(@)", "@.join(@)", "Box(@)", "Decimal(@)",
    "Fraction(@)", "Fraction(@, @)", "complex(@, @)", "date(@, @, @)", "time(@, microsecond=@)", "datetime.fromisoformat(@)", "timedelta(@)", "UUID(@)", "Path(@)",
];

fn random_expression(rng: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 || rng.u8(..3) == 0 {
        return format!("({})", rng.choice(ATOMS).unwrap());
    }
    let mut pieces = rng.choice(FORMS).unwrap().split('@');
    let first = pieces.next().unwrap().to_owned();
    format!(
        "({})",
        pieces.fold(first, |text, piece| text + &random_expression(rng, depth - 1) + piece)
    )
}

#[test]
fn any_expression_is_refused_or_reads_back() {
    let (api, mut rng) = (api(), fastrand::Rng::with_seed(1));
    let texts =
        std::iter::repeat_with(|| format!("one({})", random_expression(&mut rng, 2))).take(4000);
    let inputs: Vec<_> = texts.filter_map(|text| parse_input(&api, &text).ok()).collect();
    assert!(inputs.len() > 1000);
    for input in inputs {
        assert_eq!(parse_input(&api, &api.show(&input)).unwrap(), input);
    }
}
