//! The gate as CI meets it, and the way from a first check to a passed gate.

use crate::fixture::{CARGO_TOML, Fixture};

const PYTHON: &str = "\
def double(n: int) -> int:
    return n * 2


def third(x: float) -> float:
    return x / 3
";

const RUST: &str = "\
pub fn double(n: u32) -> u64 { u64::from(n) * 2 }
pub fn third(x: f64) -> f64 { x / 3.0 }
";

const CONFIG: &str = r#"[source]
root = "legacy"
[port]
crate = "port"
[inputs]
generate = false
[function."calc.double"]
inputs = ["1", "2", "3", "4", "5", "6", "21", "-1"]
[function."calc.third"]
inputs = ["1.0", "2.0", "3.0"]
[[waiver]]
name = "calc.double"
reason = "No caller passes a negative number."
"#;

fn project(python: &str, rust: &str) -> Fixture {
    Fixture::new(&[
        ("legacy/calc.py", python),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", rust),
    ])
}

/// A project whose gate passes, with its report in `baseline/`.
fn passing() -> Fixture {
    let fixture = project(PYTHON, RUST);
    fixture.write("pyrity.toml", CONFIG);
    fixture.run(&["capture"]).exits(0);
    fixture.run(&["verify", "--out", "baseline"]).exits(0);
    fixture
}

/// Runs `verify` with one file changed, and puts the file back.
fn verify_with(
    fixture: &Fixture,
    path: &str,
    change: impl Fn(&str) -> String,
    args: &[&str],
) -> crate::fixture::Run {
    let before = fixture.read(path);
    assert_ne!(change(&before), before);
    fixture.write(path, change(&before));
    let run = fixture.run(&[&["verify"], args].concat());
    fixture.write(path, before);
    run
}

#[test]
fn tampering_with_the_evidence_or_the_terms_fails_the_gate() {
    let fixture = passing();
    let files = fixture.files("parity/corpus");
    let name = files
        .iter()
        .find(|(_, content)| String::from_utf8_lossy(content).contains("\"returned\":42"))
        .unwrap()
        .0;
    let corpus = format!("parity/corpus/{name}");
    let ratchet = ["--baseline", "baseline/report.json"];

    verify_with(&fixture, &corpus, |text| text.replace("\"returned\":42", "\"returned\":43"), &[])
        .exits(2)
        .says(name.as_str());
    verify_with(&fixture, &corpus, |text| text.split_once('\n').unwrap().1.into(), &[])
        .exits(2)
        .says(name.as_str());
    verify_with(&fixture, "legacy/calc.py", |text| text.replace("* 2", "* 3"), &[])
        .exits(2)
        .says("calc.py");
    verify_with(&fixture, "pyrity.toml", |text| format!("{text}expires = 2020-01-01\n"), &[])
        .exits(3)
        .says("expired");
    let unused = |text: &str| {
        format!("{text}[[waiver]]\nname = \"calc.third\"\nreason = \"Once needed.\"\n")
    };
    verify_with(&fixture, "pyrity.toml", unused, &[]).exits(3).says("unused");
    let looser = |text: &str| format!("{text}[compare]\nrel = 1e-3\n");
    verify_with(&fixture, "pyrity.toml", looser, &[]).exits(0);
    verify_with(&fixture, "pyrity.toml", looser, &ratchet)
        .exits(3)
        .says("looser than the baseline");
    fixture.run(&["verify", ratchet[0], ratchet[1]]).exits(0);

    // The waiver covers the narrowed vector of `double`, and no divergence.
    fixture.edit("port/src/lib.rs", "* 2", "* 2 + u64::from(n == 21)");
    fixture.run(&["verify", ratchet[0], ratchet[1]]).exits(1).says("new divergence");
    fixture.run(&["verify", "--out", "baseline"]).exits(1).says("double(21)");
    let report = fixture.run(&["verify", "--json", ratchet[0], ratchet[1]]).exits(0).json();
    assert_eq!(report["status"], "diverged");
}

#[test]
fn shards_merge_into_the_report_of_one_run_and_none_may_be_missing() {
    let fixture = passing();
    for (shard, out) in [("1/2", "one"), ("2/2", "two")] {
        fixture.run(&["verify", "--shard", shard, "--out", out]).says("PART ONLY");
    }
    let merged = fixture.run(&["merge", "two/report.json", "one", "--json"]).exits(0).json();
    let whole: serde_json::Value =
        serde_json::from_str(&fixture.read("baseline/report.json")).unwrap();
    for field in [
        "status",
        "claim",
        "gate",
        "counts",
        "modules",
        "not_run",
        "waivers",
        "conditions",
        "strength",
    ] {
        assert_eq!(merged[field], whole[field], "{field}");
    }
    fixture.run(&["merge", "one"]).exits(2).says("shard 2/2 is missing");
    assert!(!fixture.path(".pyrity/report/report.json").exists());
    fixture.run(&["merge", "one", "one", "two"]).exits(2).says("twice");
    fixture.append("pyrity.toml", "[gate]\nthreshold = 0.5\n");
    fixture.run(&["verify", "--shard", "2/2", "--out", "two"]);
    fixture.run(&["merge", "one", "two"]).exits(2).says("its config differs");
}

const ORDINARY_PYTHON: &str = r#"
def is_even(n: int) -> bool:
    return n % 2 == 0

def digit_sum(n: int) -> int:
    return sum(int(digit) for digit in str(abs(n)))

def gcd(a: int, b: int) -> int:
    while b:
        a, b = b, a % b
    return a

def clamp(n: int, low: int, high: int) -> int:
    if low > high:
        raise ValueError("empty range")
    return max(low, min(n, high))

def pages(items: int, per_page: int) -> int:
    if per_page <= 0:
        raise ValueError("empty page")
    return -(-items // per_page)

def count_commas(text: str) -> int:
    return text.count(",")

def prefix(text: str, length: int) -> str:
    return text[:length]

def largest(numbers: list[int]) -> int:
    return max(numbers)

def item(numbers: list[int], index: int) -> int:
    return numbers[index]

def grade(score: int) -> str:
    if score > 100:
        raise ValueError("too high")
    return "pass" if score >= 50 else "fail"
"#;

const ORDINARY_RUST: &str = r#"
#[derive(Debug)]
pub enum Error { Empty, TooHigh, NoSuchItem }

pub fn is_even(n: u32) -> bool { n % 2 == 0 }
pub fn digit_sum(n: u32) -> u32 { n.to_string().bytes().map(|digit| u32::from(digit - b'0')).sum() }
pub fn gcd(a: u32, b: u32) -> u32 { if b == 0 { a } else { gcd(b, a % b) } }
pub fn clamp(n: u32, low: u32, high: u32) -> Result<u32, Error> {
    if low > high { Err(Error::Empty) } else { Ok(n.clamp(low, high)) }
}
pub fn pages(items: usize, per_page: usize) -> Result<usize, Error> {
    if per_page == 0 { Err(Error::Empty) } else { Ok(items.div_ceil(per_page)) }
}
pub fn count_commas(text: &str) -> usize { text.matches(',').count() }
pub fn prefix(text: &str, length: usize) -> String { text.chars().take(length).collect() }
pub fn largest(numbers: &[u32]) -> Result<u32, Error> { numbers.iter().copied().max().ok_or(Error::Empty) }
pub fn item(numbers: &[u32], index: usize) -> Result<u32, Error> { numbers.get(index).copied().ok_or(Error::NoSuchItem) }
pub fn grade(score: u32) -> Result<&'static str, Error> {
    match score { 101.. => Err(Error::TooHigh), 50.. => Ok("pass"), _ => Ok("fail") }
}
"#;

#[test]
fn a_correct_port_passes_after_suggest_adds_five_lines() {
    let fixture = project(ORDINARY_PYTHON, ORDINARY_RUST);
    let config = "\u{feff}# Kept.\r\n[source]\r\nroot = \"legacy\" # Kept too.\r\n[port]\r\ncrate = \"port\"\r\n";
    fixture.write("pyrity.toml", config);
    fixture.run(&["suggest"]).exits(2).says("run `pyrity check` first");
    fixture.run(&["check"]).exits(3);
    fixture.run(&["suggest"]).exits(0).says("IndexError = [\"Error::NoSuchItem\"]");
    assert_eq!(fixture.read("pyrity.toml"), config);

    fixture.run(&["suggest", "--write"]).exits(0);
    let written = fixture.read("pyrity.toml");
    let added = written.strip_prefix(config).unwrap().split("\r\n").filter(|line| !line.is_empty());
    assert_eq!(added.count(), 5, "{written}");
    fixture.run(&["suggest", "--write"]).exits(2).says("has changed since the last run");
    fixture.run(&["check"]).exits(0).says("equivalent on");
}

#[test]
fn an_empty_body_for_a_function_that_writes_a_file_never_passes() {
    let python = "def save(text: str) -> None:\n    with open('/tmp/saved', 'w', encoding='utf-8') as file:\n        file.write(text)\n";
    let fixture = project(python, "pub fn save(_text: &str) {}\n");
    fixture.run(&["check", "legacy", "port"]).exits(1).says("/tmp/saved");
}
