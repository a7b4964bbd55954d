//! What a capture runs, what it keeps, and which corpus `verify` refuses.

use std::fs;

use crate::fixture::Fixture;
use crate::shop::{self, corpus_file, recaptured};

#[test]
fn the_corpus_is_the_same_on_any_path_and_number_of_cores() {
    let (one, other) = (shop::generating(), shop::generating());
    one.run(&["capture", "--jobs", "1"]).exits(0);
    other.run(&["capture", "--jobs", "3"]).exits(0);
    let corpus = one.files("parity");
    assert!(one.read("parity/inputs/shop.totals.jsonl").contains("explored"));
    assert!(corpus == other.files("parity"));

    fs::remove_dir_all(one.path(".pyrity")).unwrap();
    one.run(&["capture", "--force"]).exits(0);
    assert!(corpus == one.files("parity"), "capturing again changed the corpus");
}

#[test]
#[ignore = "needs Docker"]
fn the_corpus_is_the_same_on_either_backend() {
    let (one, other) = (shop::generating(), shop::generating());
    one.run(&["capture", "--sandbox", "native"]).exits(0);
    other.run(&["capture", "--sandbox", "docker"]).exits(0);
    assert!(one.files("parity") == other.files("parity"));
}

#[test]
fn a_higher_limit_of_steps_keeps_the_inputs_of_a_laborious_function() {
    let source = "def spin(fast: bool) -> int:\n    return sum(1 for n in range(2000) if n >= 0)\n";
    let project = Fixture::new(&[("legacy/slow.py", source)]);
    for (steps, vectors) in [(1_000, 0), (100_000, 2)] {
        let config = format!("[source]\nroot = 'legacy'\n[limits]\nsteps = {steps}\n");
        project.write("pyrity.toml", config);
        let summary = project.run(&["capture", "--json"]).exits(0).json();
        assert_eq!(summary["modules"][0]["vectors"], vectors, "{steps} steps");
    }
}

#[test]
fn a_change_recaptures_only_what_it_reaches_and_shows_the_outcomes_that_changed() {
    let project = shop::captured();
    assert_eq!(recaptured(&project), [""; 0]);

    project.append("legacy/shop/prices.py", "# a comment\n");
    assert_eq!(recaptured(&project), ["shop.prices", "shop.totals"]);

    project.append("pyrity.toml", "requires = 'name'\n");
    assert_eq!(recaptured(&project), ["shop.labels"]);

    project.edit("legacy/shop/labels.py", "dich", "mich");
    let run = project.run(&["capture"]).exits(0);
    run.says("shop.labels.label has another outcome on 1 vector")
        .says("before  'tea für dich'")
        .says("now     'tea für mich'");
}

#[test]
fn a_stale_or_damaged_corpus_is_refused_with_its_file_and_a_capture_mends_it() {
    type Change = fn(&Fixture);
    let rows: &[(Change, &str)] = &[
        (|it| it.append("legacy/shop/prices.py", "\n"), "legacy/shop/prices.py has changed"),
        (|it| it.write("legacy/shop/new.py", shop::PRICES), "legacy/shop/new.py"),
        (|it| it.append("pyrity.toml", "observe = 'len(result)'\n"), "the vectors of shop.labels"),
        (
            |it| it.edit("pyrity.toml", "[port]", "exclude = ['shop.new']\n[port]"),
            "no longer in scope",
        ),
        (|it| it.edit(&corpus_file(it, "shop.prices"), "42", "43"), "parity/corpus/shop.prices."),
        (|it| fs::remove_file(it.path(&corpus_file(it, "shop.totals"))).unwrap(), "is missing"),
        (|it| it.edit("parity/corpus.json", "\"vectors\": 2", "\"vectors\": 1"), "was edited"),
        (|it| it.write("parity/corpus.json", "{"), "corpus.json is damaged"),
    ];
    let project = shop::new();
    project.run(&["verify"]).exits(2).says("run `pyrity capture`");
    project.run(&["capture"]).exits(0);
    for (change, words) in rows {
        change(&project);
        let before = project.files("parity");
        project.run(&["verify"]).exits(2).says(words);
        project.run(&["check", "--locked"]).exits(2).says(words);
        assert!(before == project.files("parity"), "{words}");
        project.run(&["capture"]).exits(0);
    }
    project.run(&["verify"]).exits(1).says("shop.labels.label");
}

#[test]
fn a_data_file_that_the_python_reads_makes_it_stale() {
    let project = shop::new();
    project.write("legacy/shop/rate.txt", "2");
    let read = "int(open(__file__.replace('prices.py', 'rate.txt')).read())";
    project.edit("legacy/shop/prices.py", "2", read);
    project.run(&["capture"]).exits(0);
    project.write("legacy/shop/rate.txt", "3");
    project.run(&["verify"]).exits(2).says("legacy/shop/rate.txt has changed");
}

#[test]
fn a_missing_source_is_no_verdict_until_it_is_retired() {
    let project = shop::captured();
    let corpus = project.files("parity/corpus");
    fs::remove_file(project.path("legacy/shop/labels.py")).unwrap();
    for command in ["verify", "capture", "check"] {
        project.run(&[command]).exits(2).says("legacy/shop/labels.py is missing").says("retired");
    }
    project.edit("pyrity.toml", "[port]", "retired = ['shop.labels']\n[port]");
    let statuses = project.run(&["check", "--json"]).exits(0).statuses();
    assert_eq!(statuses["shop.labels.label"], "matched");

    fs::remove_dir_all(project.path("legacy")).unwrap();
    project.edit("pyrity.toml", "'shop.labels']", "'shop']\npython = 'no/python'");
    project.run(&["check"]).exits(0).says("equivalent on 5 vectors");
    assert!(corpus == project.files("parity/corpus"));

    project.append("pyrity.toml", "requires = 'name'\n");
    project.run(&["verify"]).exits(2).says("cannot be captured again");
}

#[test]
fn a_retired_module_may_lose_a_waiver_and_keeps_its_critical_methods() {
    let project = shop::new();
    project.append(
        "legacy/shop/labels.py",
        "class Tag:\n    def __init__(self): ...\n    def size(self, n: int) -> int: return n\n",
    );
    project.append("port/src/lib.rs", "pub struct Tag;\nimpl Tag { pub fn new() -> Self { Self } pub fn size(&self, n: i64) -> i64 { n } }\n");
    project.append("pyrity.toml", "[function.'shop.labels.Tag.size']\ncritical = ['5']\n");
    let waiver = "[[waiver]]\nname = 'shop.labels.label'\nreason = 'Known.'\nwhen = 'not name'\n";
    project.append("pyrity.toml", waiver);
    project.run(&["capture"]).exits(0);
    fs::remove_file(project.path("legacy/shop/labels.py")).unwrap();
    project.edit("pyrity.toml", "[port]", "retired = ['shop.labels']\n[port]");
    project.run(&["verify"]).exits(3).says("is unused");
    project.edit("pyrity.toml", waiver, "");
    project.run(&["verify"]).exits(0);
    project.append("pyrity.toml", &waiver.replace("not name", "name"));
    project.run(&["verify"]).exits(2).says("cannot be captured again");
}

#[test]
fn a_data_file_that_gains_a_bom_or_other_line_ends_makes_its_readers_stale() {
    let project = shop::new();
    project.write("legacy/shop/head.csv", "id\n");
    project.append(
        "legacy/shop/labels.py",
        "open(__file__.replace('labels.py', 'head.csv')).close()\n",
    );
    project.run(&["capture"]).exits(0);
    project.write("legacy/shop/head.csv", "id\r\n");
    assert_eq!(recaptured(&project), ["shop.labels"]);
    project.write("legacy/shop/head.csv", "\u{feff}id\n");
    project.run(&["verify"]).exits(2).says("head.csv has changed");
}

#[test]
fn pruning_drops_a_module_whose_source_is_gone() {
    let project = shop::captured();
    fs::rename(project.path("legacy/shop/labels.py"), project.path("legacy/shop/tags.py")).unwrap();
    project.edit("pyrity.toml", "shop.labels", "shop.tags");
    project.run(&["capture", "--prune"]).exits(0).says("removed");
    assert!(!project.read("parity/corpus.json").contains("labels"));
    assert!(project.read(&corpus_file(&project, "shop.tags")).contains("tea"));
}

#[test]
fn a_conflicted_corpus_is_mended_with_no_input_lost() {
    let sides = ["7", "8"].map(|cents| {
        let side = shop::new();
        side.write("run.py", format!("from shop.prices import double\ndouble({cents})\n"));
        side.run(&["capture", "--record", "python run.py"]).exits(0).says("Recorded 1 input");
        side
    });
    let [ours, theirs] = &sides;
    for path in ["parity/corpus.json", "parity/inputs/shop.prices.jsonl"] {
        let (own, other) = (ours.read(path), theirs.read(path));
        ours.write(path, format!("<<<<<<< ours\n{own}=======\n{other}>>>>>>> theirs\n"));
    }
    ours.run(&["verify"]).exits(2).says("merge conflict");
    assert_eq!(recaptured(ours), ["shop.prices"]);
    let vectors = ours.read(&corpus_file(ours, "shop.prices"));
    assert!(vectors.contains("\"cents\":7") && vectors.contains("\"cents\":8"), "{vectors}");
    assert!(!ours.read("parity/inputs/shop.prices.jsonl").contains("<<<"));
}

#[test]
fn found_inputs_outside_a_new_domain_are_kept_but_not_captured() {
    let project = shop::generating();
    project.edit("legacy/shop/prices.py", "cents * 2", "0 if cents == 7919 else cents * 2");
    project.run(&["capture"]).exits(0);
    assert!(project.read(&corpus_file(&project, "shop.prices")).contains("\"cents\":7919"));

    project.edit("pyrity.toml", "max = 100_000", "max = 100");
    project.run(&["capture"]).exits(0);
    assert!(!project.read(&corpus_file(&project, "shop.prices")).contains("\"cents\":7919"));
    assert!(project.read("parity/inputs/shop.prices.jsonl").contains("\"cents\":7919"));
}

#[test]
fn computed_arguments_of_the_tests_join_the_corpus() {
    let project = shop::captured();
    let test = "import unittest
from shop.prices import double

class Test(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(sum(range(100))), 0)
";
    project.write("tests/test_prices.py", test);
    project.edit("pyrity.toml", "[port]", "tests = ['tests']\n[port]");
    assert_eq!(recaptured(&project), ["shop.prices"]);
    assert!(project.read(&corpus_file(&project, "shop.prices")).contains("\"cents\":4950"));
}

#[test]
fn the_more_specific_table_overrides_a_glob() {
    let project = shop::new();
    project.append(
        "pyrity.toml",
        "observe = \"'exact'\"
[function.'shop.*']
observe = \"'loose'\"
[function.'shop.totals.*']
observe = \"'closer'\"
",
    );
    project.run(&["capture"]).exits(0);
    for (module, word) in [("labels", "exact"), ("prices", "loose"), ("totals", "closer")] {
        let vectors = project.read(&corpus_file(&project, &format!("shop.{module}")));
        assert!(vectors.contains(word), "{vectors}");
    }
}

#[test]
fn a_function_that_is_made_at_run_time_is_in_the_verdict() {
    let project = shop::new();
    let maker =
        "def _make(n):\n    def times(cents: int):\n        return cents * n\n    return times\n";
    project.append("legacy/shop/prices.py", &format!("{maker}globals()['triple'] = _make(3)\n"));
    project.run(&["capture"]).exits(0);
    assert_eq!(
        project.run(&["verify", "--json"]).exits(3).statuses()["shop.prices.triple"],
        "not_run"
    );
}
