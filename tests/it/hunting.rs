//! Exploring and hunting, on faults that no given input shows.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_verdict::Report;

use crate::fixture::{CARGO_TOML, Fixture};

const CONFIG: &str = "[source]\nroot = \"legacy\"\n\n[port]\ncrate = \"port\"\n";

const LEGACY: &str = r#"import re


def threshold(amount: int) -> bool:
    return amount >= 73_519


def only_the_port_knows(code: int) -> int:
    return code


def is_ticket(text: str) -> bool:
    return re.fullmatch(r"TK-\d{3}", text) is not None


def untyped(words):
    return len([word.upper() for word in words.copy()])


def doubled(times: int) -> int:
    return len("ab" * times)


class Stack:
    def __init__(self) -> None:
        self._items: list[bool] = []

    def push(self) -> None:
        self._items.append(True)

    def depth(self) -> int:
        return len(self._items)


class Latch:
    def __init__(self):
        self._keys = None

    def arm(self, key):
        self._keys = [key + 1]

    def fire(self, key):
        if self._keys is None:
            raise ValueError("it is not armed", "state")
        return key in self._keys
"#;

const PORT: &str = r#"pub fn threshold(amount: i64) -> bool {
    amount > 73_519
}

pub fn only_the_port_knows(code: i64) -> i64 {
    if code == 880_417_223 { 0 } else { code }
}

pub fn is_ticket(text: &str) -> bool {
    text.strip_prefix("TK-").is_some_and(|rest| rest.len() == 3 && rest.bytes().all(|b| b.is_ascii_digit()))
}

pub fn untyped(words: &[String]) -> usize {
    words.len()
}

pub fn doubled(times: i64) -> i64 {
    times.max(0) * 2
}

pub struct Stack(u8);

impl Stack {
    pub fn new() -> Self {
        Self(0)
    }

    pub fn push(&mut self) {
        self.0 = (self.0 + 1).min(3);
    }

    pub fn depth(&self) -> u8 {
        self.0
    }
}

pub struct ValueError;

pub struct Latch(Option<i128>);

impl Latch {
    pub fn new() -> Self {
        Self(None)
    }

    pub fn arm(&mut self, key: i64) {
        self.0 = Some(i128::from(key) + 1);
    }

    pub fn fire(&self, key: i64) -> Result<bool, ValueError> {
        self.0.map(|own| own == i128::from(key)).ok_or(ValueError)
    }
}
"#;

fn project() -> Fixture {
    Fixture::new(&[
        ("pyrity.toml", CONFIG),
        ("legacy/faults.py", LEGACY),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", PORT),
    ])
}

/// The status of each function, or the call of its first finding.
fn results(json: serde_json::Value) -> BTreeMap<String, String> {
    let report: Report = serde_json::from_value(json).unwrap();
    let result = |function: &pyrity_verdict::FunctionReport| match function.findings.first() {
        Some(finding) => finding.call.clone(),
        None => function.status.to_string(),
    };
    report.functions().map(|function| (function.name.clone(), result(function))).collect()
}

#[test]
fn a_hunt_finds_the_smallest_witnesses_and_the_same_on_one_core_or_two() {
    let (one, two) = (project(), project());
    let found = results(two.run(&["hunt", "--seed", "5", "--jobs", "2", "--json"]).exits(1).json());
    for (function, expected) in [
        ("threshold", "threshold(73519)"),
        ("only_the_port_knows", "only_the_port_knows(880417223)"),
        ("Stack.depth", "o = Stack(); o.push(); o.push(); o.push(); o.push(); o.depth()"),
        ("untyped", "matched"),
        ("Latch.fire", "matched"),
        ("doubled", "matched"),
    ] {
        assert_eq!(found[&format!("faults.{function}")], expected);
    }
    let ticket = &found["faults.is_ticket"];
    assert!(ticket.starts_with("is_ticket('TK-") && !ticket.is_ascii(), "{ticket}");

    one.run(&["hunt", "--seed", "5", "--jobs", "1"]).exits(1);
    assert!(one.files("parity") == two.files("parity"), "the corpora differ");

    // The witnesses are in the corpus now, so the gate fails without a hunt.
    assert_eq!(results(two.run(&["verify", "--json"]).exits(1).json()), found);
}

#[test]
fn the_finds_of_shards_make_one_corpus() {
    let (whole, shards) = (project(), [project(), project()]);
    let diverged = |project: &Fixture| {
        let statuses = project.run(&["verify", "--json"]).statuses().into_iter();
        BTreeSet::from_iter(statuses.filter(|(_, it)| it == "diverged").map(|(name, _)| name))
    };
    for (shard, share) in shards.iter().zip(["1/2", "2/2"]) {
        shard.run(&["hunt", "--seed", "5", "--shard", share]).exits(1);
    }
    let [one, two] = shards.each_ref().map(|shard| shard.files("parity/inputs"));
    assert!(one != two, "both shards found the same");

    whole.run(&["capture", "--from", "nowhere"]).exits(2).says("nowhere holds no corpus");
    let [one, two] = shards.each_ref().map(|shard| shard.path("parity"));
    whole.run(&["capture", "--from", one.as_str(), two.as_str()]).exits(0);
    let all = diverged(&whole);
    assert_eq!(all, &diverged(&shards[0]) | &diverged(&shards[1]));
    assert!(all.contains("faults.only_the_port_knows"), "{all:?}");
}
