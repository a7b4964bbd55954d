//! Sources that are very large, very deep or circular.

use pyrity_planner::{Settings, inspect};

use crate::tree::{Tree, in_scope};

#[test]
fn a_file_past_the_size_limit_is_refused_alone() {
    let tree = Tree::of("## small.py\ndef f(): ...");
    tree.write("huge.py", "#".repeat((8 << 20) + 1));
    let inspection = tree.inspect();
    assert!(inspection.api.modules["huge"].fault.as_ref().unwrap().contains("8 MiB"));
    assert_eq!(in_scope(&inspection), "small.f");
}

#[test]
fn a_file_of_too_many_tokens_is_refused_alone() {
    let table = |items: usize| format!("_TABLE = [{}]\ndef f(): ...", "7,".repeat(items));
    let tree = Tree::of("## z.py\ndef g(): ...");
    tree.write("huge.py", table(3_500_000));
    tree.write("large.py", table(100_000));
    // With one thread, the parser that gave up reads the other files too.
    let one = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    let inspection = one.install(|| tree.inspect());
    assert!(inspection.api.modules["huge"].fault.as_ref().unwrap().contains("million tokens"));
    assert_eq!(in_scope(&inspection), "large.f z.g");
}

#[test]
fn deep_syntax_overflows_no_stack() {
    let n = 5000;
    let deep = [
        "[".repeat(n) + &"]".repeat(n),
        "1".to_owned() + &" + 1".repeat(n),
        "g".to_owned() + &"().a".repeat(n),
        "list[".repeat(n) + "int" + &"]".repeat(n),
        "lambda: ".repeat(n) + "0",
        "f(".repeat(n) + &")".repeat(n),
    ];
    for expr in deep {
        let tree = Tree::of(&format!(
            "## m.py\n_x = {expr}\ndef f(a: {expr} = {expr}):\n  return {expr}\n## test_m.py\nfrom m import f\ndef test():\n  f({expr})"
        ));
        let cached = Settings { cache: Some(tree.root.join(".cache")), ..tree.settings() };
        assert_eq!(inspect(&cached).unwrap(), inspect(&cached).unwrap());
        assert!(tree.manifest().api.functions.contains_key("m.f"));
    }
}

#[test]
fn blocks_past_pythons_own_limit_are_a_fault() {
    let nested = |depth: usize| {
        let blocks: String = (0..depth).map(|level| " ".repeat(level) + "if x:\n").collect();
        Tree::of(&format!("## m.py\n{blocks}{}def f(): ...", " ".repeat(depth))).inspect()
    };
    assert_eq!(in_scope(&nested(98)), "m.f");
    assert!(nested(200).api.modules["m"].fault.as_ref().unwrap().contains("100 deep"));
}

#[test]
fn a_chain_of_ten_thousand_imports_is_followed() {
    let tree = Tree::of("## head.py\nfrom _m0 import *\n## _m10000.py\ndef f(n: int): ...");
    for link in 0..10_000 {
        let name = if link < 5000 { "*" } else { "f" };
        tree.write(&format!("_m{link}.py"), format!("from _m{} import {name}\n", link + 1));
    }
    let inspection = tree.inspect();
    assert_eq!((in_scope(&inspection).as_str(), inspection.phases.len()), ("_m10000.f", 10_002));
}

#[test]
fn circular_names_come_to_an_end() {
    let tree = Tree::of(
        "## a.py\nfrom b import *\nfrom b import B, Y\nclass A(B):\n  def f(self, x: Y, a: 'A'): ...\n_p = _q\n_q = _p\nX = Y\nfrom b import __all__
## b.py\nfrom a import *\nfrom a import A, X\nclass B(A): ...\nY = X\nfrom a import __all__\n__all__ += ['B']",
    );
    assert!(tree.manifest().api.functions.contains_key("b.B.f"));
}

#[test]
fn classes_that_take_one_another_get_inputs_of_bounded_size() {
    let heir = |n| {
        format!(
            "class C{n}(Node):\n  def __init__(self, a: Node, b: list[Node], c: Node | None): ...\n  def run(self): ...\n"
        )
    };
    let base = "class Node(ABC):\n  @abstractmethod\n  def run(self): ...\nclass Leaf(Node):\n  def run(self): ...\n";
    let manifest =
        Tree::of(&format!("## m.py\n{base}{}", (0..7).map(heir).collect::<String>())).manifest();
    assert!(manifest.inputs["m.C0.__init__"].iter().all(|found| found.input.weight() < 300_000));
}
