//! Inputs taken from running tests and programs.

use pyrity_corpora::short_name;
use pyrity_oracle::{Recording, Suite};

use crate::legacy::{Folder, Legacy, fixture, json};

fn shown(recording: &Recording) -> Vec<String> {
    let inputs = recording.inputs.iter().map(|found| {
        let calls = found.input.calls.iter();
        let calls =
            calls.map(|call| format!("{} {}", short_name(&call.function), json(&call.args)));
        calls.collect::<Vec<_>>().join(" ; ")
    });
    inputs.collect()
}

pub fn check_suite(legacy: Legacy) {
    let legacy = legacy.described("shop");
    let suite = Suite::Tests(vec![fixture("suite/tests")]);
    let recording = legacy.oracle.record(&legacy.api, suite).unwrap();
    let expected = [
        r#"__init__ {"cents":5}"#,
        r#"__init__ {"cents":5} ; add {"cents":1} ; add {"cents":2}"#,
        r#"__init__ {"cents":7,"currency":"USD"}"#,
        r#"__init__ {"cents":7,"currency":"USD"} ; total {}"#,
        r#"double {"n":3}"#,
        r#"double {"n":"xx"}"#,
        r#"double {"n":{"$new":{"class":"argparse.Namespace","args":{"a":1}}}}"#,
        r#"double {"n":{"$opaque":"an instance of array.array for `n`"}}"#,
        r#"show {"money":{"$new":{"class":"shop.Money","args":{"cents":7,"currency":"USD"}}}} ; total {}"#,
        r#"spin {"n":1}"#,
    ];
    assert_eq!(shown(&recording), expected, "{:?}", recording.notes);
    let lost = recording.unstorable.iter().map(|lost| (&*lost.function, &*lost.reason, lost.calls));
    let expected = [
        ("shop.double", "`n` is or holds an instance of array.array", 1),
        ("shop.show", "`key` is or holds a function", 1),
    ];
    assert_eq!(Vec::from_iter(lost), expected);
    assert_eq!(recording.notes, ["3 of 4 tests fail, 1 by hanging; their calls are recorded too"]);
}

#[test]
fn a_suite_that_fails_and_hangs_still_yields_its_inputs() {
    check_suite(Legacy::at(&fixture("suite/src")));
}

pub fn check_command(legacy: Legacy) {
    let legacy = legacy.described("shop");
    let suite = Suite::Command { line: "python script.py".into(), folder: fixture("suite") };
    let recording = legacy.oracle.record(&legacy.api, suite.clone()).unwrap();
    assert_eq!(recording.notes, ["the command ended with exit status 1: out of paper"]);
    assert_eq!(recording.inputs.len(), 200);
    for rare in [r#"double {"n":0}"#, r#"double {"n":[1.5]}"#] {
        assert!(shown(&recording).contains(&rare.into()), "{rare} was not kept");
    }
    assert_eq!(legacy.oracle.record(&legacy.api, suite).unwrap(), recording);
}

#[test]
fn a_command_is_recorded_repeatably_under_a_cap_that_keeps_variety() {
    check_command(Legacy::at(&fixture("suite/src")));
}

#[test]
fn every_input_that_reaches_new_code_is_kept_and_few_large_ones_besides() {
    let branches = String::from_iter((0..250).map(|n| format!("    if n == {n}: return 1\n")));
    let module = format!("def pick(n):\n{branches}\ndef pad(n):\n    return 'x' * 9000\n");
    let folder = Folder::with(&[("m.py", &module)]);
    let legacy = Legacy::at(&folder.path).described("m");
    let line = "python -c 'import m; [(m.pick(n), m.pad(n)) for n in range(900)]'".into();
    let suite = Suite::Command { line, folder: folder.path.clone() };
    let kept = shown(&legacy.oracle.record(&legacy.api, suite).unwrap());
    assert!((0..250).all(|n| kept.contains(&format!(r#"pick {{"n":{n}}}"#))));
    assert!(kept.iter().filter(|call| call.starts_with("pad")).count() < 20);
}

#[test]
fn a_late_test_gives_its_inputs_after_a_flood_of_calls() {
    let module = "def size(text):\n    if text == 'odd':\n        return 1\n    return -1 if text == 'rare' else 0\n\ndef skip(items):\n    pass\n";
    let tests = "import m
def test_a():
    for n in range(700): m.size(str(n).zfill(5000)), m.skip(iter([n]))
    m.size('odd')
def test_b():
    m.size('rare')
";
    let folder = Folder::with(&[("m.py", module), ("tests/test_m.py", tests)]);
    let legacy = Legacy::at(&folder.path).described("m");
    let suite = Suite::Tests(vec![folder.path.join("tests")]);
    let recording = legacy.oracle.record(&legacy.api, suite).unwrap();
    for text in ["rare", "odd"] {
        assert!(shown(&recording).contains(&format!(r#"size {{"text":"{text}"}}"#)), "{text}");
    }
    assert_eq!(Vec::from_iter(recording.unstorable.iter().map(|it| it.calls)), [700]);
    assert!(matches!(&recording.notes[..], [it] if it.starts_with("too many calls of m.size: ")));
}

#[test]
fn a_call_keeps_the_files_that_it_or_its_arguments_need() {
    let module = "class Rate:
    def __init__(self, path):
        self.value = int(open(path).read())
def apply(rate, n):
    return rate.value * n
def double(n):
    return 2 * n
";
    let tests = "import m, os, tempfile
def test_it():
    os.chdir(tempfile.mkdtemp())
    with open('rate', 'w') as file: file.write('3')
    m.apply(m.Rate('rate'), m.double(1))
";
    let folder = Folder::with(&[("m.py", module), ("tests/test_m.py", tests)]);
    let legacy = Legacy::at(&folder.path).described("m");
    let suite = Suite::Tests(vec![folder.path.join("tests")]);
    let inputs = legacy.oracle.record(&legacy.api, suite).unwrap().inputs;
    let files = inputs.iter().map(|it| (it.input.entry(), it.input.world.files.len()));
    assert_eq!(Vec::from_iter(files), [("m.Rate.__init__", 1), ("m.apply", 1), ("m.double", 0)]);
}
