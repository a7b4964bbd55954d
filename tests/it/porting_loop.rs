//! Edit, check, read, edit: `--only`, `show`, and what one run says of the one before.

mod mcp;

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::fixture::{CARGO_TOML, Fixture, Run};

const CONFIG: &str = r#"[source]
root = "legacy"

[port]
crate = "port"

[inputs]
int = { min = -100_000, max = 100_000 }
"#;

const LEGACY: &str = "def double(cents: int) -> int:
    return cents * 2


def half(cents: int) -> int:
    return cents // 2


def quarter(cents: int) -> int:
    return cents // 4
";

const TILL: &str = "class Till:
    def __init__(self) -> None:
        self._cents = 0

    def add(self, pin: int) -> None:
        self._cents += pin

    def sum(self) -> int:
        return self._cents
";

const PORT: &str = "pub fn double(cents: i64) -> i64 {
    cents * 2
}

pub fn half(cents: i64) -> i64 {
    cents / 2
}

pub fn quarter(cents: i64) -> i64 {
    half(half(cents))
}
";

const TILL_PORT: &str = "pub struct Till(i64);

impl Till {
    pub fn new() -> Self { Self(0) }
    pub fn add(&mut self, pin: i64) { self.0 += pin.abs() }
    pub fn sum(&self) -> i64 { self.0 }
}
";

fn project() -> Fixture {
    Fixture::new(&[
        ("pyrity.toml", CONFIG),
        ("legacy/shop.py", LEGACY),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", PORT),
    ])
}

/// The entries that a verbose run hunted.
fn hunted(run: &Run) -> Vec<&str> {
    let names = run.stderr.lines().filter_map(|line| Some(line.split_once("] Hunting ")?.1));
    BTreeSet::from_iter(names).into_iter().collect()
}

/// The rows under "Since the last run", without ids.
fn changes(run: &Run) -> Vec<String> {
    let lines = run.stdout.lines().skip_while(|line| *line != "Since the last run").skip(1);
    let row = |line: &str| {
        let words = line.split_whitespace().filter(|word| !word.starts_with('('));
        words.collect::<Vec<_>>().join(" ")
    };
    lines.take_while(|line| !line.is_empty()).map(row).collect()
}

#[test]
fn a_part_never_passes_for_the_whole() {
    let project = project();
    project.write("legacy/till.py", TILL);
    project.append("port/src/lib.rs", TILL_PORT);
    project.append("pyrity.toml", "[report]\nredact = [\"pin\"]\n");
    let run = project.run(&["check", "-v", "--only", "shop.double", "--out", "part"]).exits(0);
    assert_eq!(hunted(&run), ["shop.double"]);
    assert!(run.stdout.lines().last().unwrap().starts_with("PART ONLY (shop.double)"));
    assert!(!run.stdout.contains("gate passed"), "{}", run.stdout);
    run.says("only double");

    let attestation: Value = serde_json::from_str(&project.read("part/attestation.json")).unwrap();
    assert_eq!(attestation["predicate"]["result"], "WARNED");
    assert_eq!(attestation["predicate"]["passedTests"], json!(["shop.double"]));
    assert!(!project.read("part/junit.xml").contains("\"parity gate\""));
    let page = project.read("part/report.html");
    let unchecked = page.split("What was not checked").nth(1).unwrap().split("</section>").next();
    for gap in ["only a part (shop.double)", "generated ints are from -100000 to 100000"] {
        assert!(unchecked.unwrap().contains(gap), "{unchecked:?}");
    }
    project.run(&["audit", "part", "--rerun"]).exits(0).says("PART ONLY");
    project.run(&["merge", "part"]).exits(2).says("not a shard's report");
    for wider in [&[][..], &["shop"], &["--only", "shop.*"]] {
        let args = [&["verify", "--baseline", "part/report.json"], wider].concat();
        project.run(&args).exits(2).says("it covers only shop.double");
    }
    let status = project.run(&["status", "--json"]).exits(0).json();
    let done = status["steps"].as_array().unwrap().iter().filter(|step| step["state"] == "done");
    assert!(done.clone().all(|step| step["id"] != "port:shop" && step["id"] != "parity"));

    // Against the whole as a baseline, what a part leaves out has not gone.
    project.run(&["verify", "--out", "whole"]).exits(1);
    project.run(&["verify", "--only", "shop.half", "--baseline", "whole/report.json"]).exits(0);

    for (names, functions) in [
        (&["till.Till.sum"][..], &["till.Till.sum"][..]),
        (&["till.Till"], &["till.Till.__init__", "till.Till.add", "till.Till.sum"]),
        (&["*.half", "shop.q*"], &["shop.half", "shop.quarter"]),
    ] {
        let only = names.iter().flat_map(|name| ["--only", name]);
        let run = project.run(&Vec::from_iter(["verify", "--json"].into_iter().chain(only)));
        assert_eq!(Vec::from_iter(run.exits(1).statuses().into_keys()), functions);
    }
    project.run(&["check", "--only", "shop.hlaf"]).exits(2).says("did you mean `shop.half`?");
    let run = project.run(&["hunt", "-v", "--only", "shop.half"]).exits(1).says("PART ONLY");
    assert_eq!(hunted(&run), ["shop.half"]);

    let shown = project.run(&["show", "till.Till.sum", "--json"]).exits(0).json();
    let vectors = shown["findings"][0]["vectors"].as_array().unwrap();
    assert!(!vectors.is_empty());
    for call in vectors.iter().map(|vector| vector["call"].as_str().unwrap()) {
        assert!(call.starts_with("o = Till(); ") && call.contains("o.add(<redacted>)"), "{call}");
        assert!(!call.contains(|char: char| char.is_ascii_digit()), "{call}");
    }
}

#[test]
fn each_round_hunts_what_an_edit_can_affect_and_says_what_changed() {
    let project = project();
    let check = |code| project.run(&["check", "--verbose"]).exits(code);
    let first = project.run(&["check", "--json"]).exits(1).says("] Hunting\n").json();
    let finding = &first["modules"][0]["functions"][1]["findings"][0];
    let id = &finding["id"].as_str().unwrap()[..8];
    let shown = project.run(&["show", id]).exits(0).says("half(-1)\n    Python  -1\n    Rust    0");
    assert_eq!(shown.stdout.matches("\n    Python  ").count() as u64, finding["vectors"]);
    assert!(!shown.stdout.contains("quarter"));
    project.run(&["show", "0123456789"]).exits(2).says("no finding 0123456789");

    project.edit("port/src/lib.rs", "pub fn half", "/// Rounds 7919 down.\npub fn half");
    let run = check(1).says(&format!("pyrity show {id}"));
    assert_eq!(hunted(&run), [""; 0]);
    assert_eq!(changes(&run), ["still open 2 findings in shop.half, shop.quarter"]);

    // A port that does not compile has mended nothing.
    project.edit("port/src/lib.rs", "cents / 2", "cents.div_euclid(2");
    let [half, quarter, double] =
        ["half", "quarter", "double"].map(|name| format!("shop.{name} returns another value"));
    let unseen = [&half, &quarter].map(|finding| format!("not compared {finding}"));
    assert_eq!(changes(&check(3)), [&unseen[0], &unseen[1], "was matched shop.double"]);

    project.edit("port/src/lib.rs", "div_euclid(2", "div_euclid(2)");
    let run = check(0);
    assert_eq!(hunted(&run), ["shop.half", "shop.quarter"]);
    assert_eq!(changes(&run)[..2], [format!("mended {half}"), format!("mended {quarter}")]);
    project.run(&["show", id]).exits(0).says("It is mended");

    project.edit("port/src/lib.rs", "cents * 2", "if cents == 7919 { 0 } else { cents * 2 }");
    let run = check(1);
    assert_eq!((hunted(&run), changes(&run)), (vec!["shop.double"], vec![format!("new {double}")]));

    project.append(
        "pyrity.toml",
        "[[waiver]]\nname = \"shop.double\"\nreason = \"no\"\ndiverged = true\n",
    );
    let run = check(0).says("The gate passed only because waivers excuse 1 vector.");
    let looser = "looser config shop.double: a waiver is new, wider or longer";
    assert_eq!(changes(&run), [&format!("waived {double}"), looser]);
    assert_eq!(changes(&check(0)), [""; 0]);
}

#[test]
fn a_looser_config_is_named_again_beside_what_it_lets_off() {
    let project = project();
    project.write("port/src/lib.rs", PORT.replace("cents * 2", "cents.abs() * 2"));
    project.run(&["check", "--no-hunt"]).exits(1);
    project.append("pyrity.toml", "[function.\"shop.double\"]\nrequires = \"cents >= 0\"\n");
    let only = |name| project.run(&["check", "--no-hunt", "--only", name]);
    let looser = "looser config shop.double: `requires` is new or changed";
    assert_eq!(changes(&only("shop.half")).last().unwrap(), looser);
    let later = changes(&only("shop.double").exits(0));
    assert!(later.ends_with(&["now matched shop.double".into(), looser.into()]), "{later:?}");

    let waiver = "[[waiver]]\nname = \"shop.half\"\nreason = \"no\"\nwhen = \"cents < 0\"\n";
    project.append("pyrity.toml", waiver);
    let run = only("shop.double").exits(0);
    assert!(!run.stderr.contains("another outcome"), "{}", run.stderr);
    assert!(!run.stdout.contains("Waived"), "{}", run.stdout);
}

#[test]
fn a_locked_check_makes_the_same_calls_after_a_comment_has_changed() {
    let project = project();
    project.write("legacy/shop.py", "def mix(n: int) -> int:\n    return n * n * n % 1009\n");
    // Many inputs show this fault, and shrinking ends at one near to the first that is drawn.
    let port = "pub fn mix(n: i64) -> i64 {\n    // One.\n    let m = (n * n * n).rem_euclid(1009);\n    \
                m + i64::from((n * n * 7919) % 2003 > 2000)\n}\n";
    project.write("port/src/lib.rs", port);
    project.run(&["capture"]).exits(0);
    let findings = || {
        let _ = std::fs::remove_dir_all(project.path(".pyrity/notes"));
        let report = project.run(&["check", "--locked", "--json"]).exits(1).json();
        assert_eq!(report["provenance"]["has_unsaved"], true);
        report["modules"][0]["functions"][0]["findings"][0].clone()
    };
    let before = findings();
    project.edit("port/src/lib.rs", "// One.", "/// Two, \"or\" 3.\n");
    project.append("port/Cargo.toml", "# Four.\n");
    assert_eq!(findings(), before);
    let call = before["call"].as_str().unwrap();
    project.run(&["show", before["id"].as_str().unwrap()]).exits(0).says(call);
}

#[test]
fn a_looser_config_voids_the_approval_and_a_stricter_one_does_not() {
    let project = project();
    let base = format!(
        "{CONFIG}[report]\nredact = [\"cents\"]\n[function.\"shop.*\"]\ncompare = {{ messages = true }}\n\
         [function.\"shop.double\"]\ncritical = [\"86753\"]\n"
    );
    project.write("pyrity.toml", &base);
    project.run(&["approve", "--by", "ada"]).exits(0);
    assert!(!project.read("parity/decisions.jsonl").contains("86753"));
    let half = "[function.\"shop.half\"]\n";
    for (config, looser) in [
        (format!("{base}[gate]\ncoverage = 0.9\n"), None),
        (format!("{base}{half}inputs = [\"3\"]\n"), None),
        (format!("{base}[errors]\nValueError = [\"Error::Value\"]\n"), None),
        (format!("{base}[errors]\nValueError = [\"panic\"]\n"), Some("may now be panic")),
        (base.replace("[port]", "include = [\"shop\"]\n[port]"), None),
        (base.replace("[port]", "include = [\"shop.d*\"]\n[port]"), Some("limited by `include`")),
        (format!("{base}[gate]\nthreshold = 0.9\n"), Some("`threshold` is lower")),
        (format!("{base}[module.shop]\nthreshold = 0.9\n"), Some("shop: its threshold is lower")),
        (format!("{base}{half}requires = \"cents > 0\"\n"), Some("shop.half: `requires` is new")),
        (format!("{base}{half}compare = {{ messages = false }}\n"), Some("shop.half: the text")),
        (format!("{base}[[waiver]]\nname = \"shop\"\nreason = \"no\"\n"), Some("shop: a waiver")),
        (base.replace("critical", "inputs"), Some("a call is no longer critical")),
        (base.replace("max = 100_000", "max = 9"), Some("the domain of ints is smaller")),
    ] {
        project.write("pyrity.toml", &config);
        let plan = project.run(&["plan", "--json"]).exits(0).json();
        assert_eq!(plan["approved"], looser.is_none(), "{config}");
        let moved = plan["approval"]["changes"].to_string();
        assert!(moved.contains(looser.unwrap_or("[]")), "{moved}");
    }
    project.run(&["approve", "--by", "ada"]).exits(0).says("Plan v2 is approved by ada");
    project.run(&["status"]).exits(0).says("Plan v2 is approved by ada");
}
