//! How Python values and names meet Rust ones: the rows of `tests/ports`.

use std::process::Command;
use std::sync::LazyLock;

use pyrity_corpora::{Binding, Detail, Divergence, End, Outcome, Port, PortEnd, Reason};
use pyrity_differ::Built;

use crate::fixture::{Fixture, port};

static IDIOMS: LazyLock<(Fixture, Built)> = LazyLock::new(|| {
    let fixture = Fixture::new("idioms", &port("idioms"));
    let built = fixture.build();
    (fixture, built)
});

fn response(fixture: &Fixture, port: &dyn Port, python: &str) -> PortEnd {
    let mut replies =
        port.runner().unwrap().run(&[&fixture.input(python)], Detail::Outcomes).unwrap();
    replies.remove(0).answers.pop().unwrap().end
}

#[test]
fn idiomatic_rust_needs_no_glue() {
    IDIOMS.0.check_rows(&IDIOMS.1);
}

#[test]
#[ignore = "fetches crates from the registry"]
fn the_types_of_other_libraries_are_converted() {
    let fixture = Fixture::new("libraries", &port("libraries"));
    let built = fixture.build();
    fixture.check_rows(&built);
    let PortEnd::Error { names, .. } = response(&fixture, &built, "t.anyhow('x')") else {
        panic!()
    };
    assert_eq!(names, ["ParseIntError", "IntErrorKind::InvalidDigit", "IntErrorKind", "Error"]);
}

#[test]
fn an_error_has_the_names_of_its_variant_and_of_what_a_box_holds() {
    let rows: &[(&str, &[&str])] = &[
        ("t.checked(100)", &["Error::TooLarge", "Error"]),
        ("t.boxed('-1')", &["Error::Negative", "Error", "Box<dyn Error>"]),
        ("Account('')", &["&str"]),
    ];
    for (python, expected) in rows {
        let PortEnd::Error { names, .. } = response(&IDIOMS.0, &IDIOMS.1, python) else {
            panic!("{python}")
        };
        assert_eq!(names, *expected);
    }
}

#[test]
fn a_function_that_cannot_run_has_its_reason() {
    let rows = [
        ("t.absent", Reason::Unbound),
        ("t.extra", Reason::Signature),
        ("t.size", Reason::Unsupported),
        ("t.broken", Reason::Build),
        ("t.Account.secret", Reason::Unobserved),
        ("t.Sealed.get", Reason::Unbound),
    ];
    for (function, expected) in rows {
        assert!(
            matches!(IDIOMS.1.binding(function), Binding::NotRun { reason, .. } if reason == expected),
            "{function}"
        );
    }
}

#[test]
fn a_likely_function_is_suggested_and_not_bound() {
    let Binding::NotRun { candidates, .. } = IDIOMS.1.binding("t.word_lengths") else { panic!() };
    assert_eq!(candidates[0], "idioms::lengths_of_words");
}

#[test]
fn a_binding_points_at_its_line() {
    let Binding::Bound { target, location } = IDIOMS.1.binding("first.parse") else { panic!() };
    let location = location.unwrap();
    assert_eq!(
        (target.as_str(), location.path.as_str(), location.line),
        ("idioms::first::parse", "port/src/lib.rs", 10)
    );
}

/// Each test expects what the port answers to another input.
#[test]
fn a_pasted_test_compiles_and_fails_only_on_a_difference() {
    let (fixture, built) = &*IDIOMS;
    let rows = [
        ("t.pad('a', 2, '-')", "t.pad('b')"),
        ("t.tally(['a', 'a'])", "t.tally(['b'])"),
        ("t.reverse(b'ab')", "t.reverse(b'')"),
        ("t.checked(5)", "t.checked(-1)"),
        ("t.checked(-1)", "t.checked(5)"),
        ("t.up_to(2)", "t.up_to(3)"),
        ("t.checked(100)", "t.checked(-1)"),
        ("t.push([1], 2)", "t.push([1], 3)"),
        ("t.area(Circle(1.0))", "t.area(Circle(2.0))"),
        ("o = Account('a'); o.add(1); o.add(2)", "o = Account('a'); o.add(2)"),
        ("o = Point(1); o.__add__(Point(2))", "o = Point(1); o.__add__(Point(3))"),
    ];
    let answer = |python| {
        let mut replies =
            built.runner().unwrap().run(&[&fixture.input(python)], Detail::Outcomes).unwrap();
        replies.remove(0).answers.pop().unwrap()
    };
    // The port answers `found`, and should answer `right`.
    let test = |python, right, found| {
        let (right, answer) = (answer(right), &answer(found));
        let (end, errors) = match right.end {
            PortEnd::Returned(value) => (End::Returned(value), Vec::new()),
            PortEnd::Error { names, .. } => (End::Raised(Vec::new()), names),
            other => panic!("{other:?}"),
        };
        let (input, errors) = (&fixture.input(python), &errors);
        let outcome = &Outcome { effects: right.effects, ..end.into() };
        built.test(&Divergence {
            input,
            outcome,
            answer,
            errors,
            rel: 1e-13,
            abs: 0.0,
            is_plain: true,
        })
    };
    let mut tests = String::new();
    for (row, (own, other)) in rows.into_iter().enumerate() {
        assert_eq!(test(own, own, own), None, "{own}");
        let [same, other] = [test(own, own, other), test(own, other, own)].map(|it| it.expect(own));
        tests += &format!("mod same_{row} {{ {same} }}\nmod other_{row} {{ {other} }}\n");
    }
    let folder = fixture.folder.join("pasted");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("tests.rs"), &tests).unwrap();
    for words in [
        "../port/src/lib.rs --crate-type lib --crate-name idioms",
        "tests.rs --test --extern idioms=libidioms.rlib",
    ] {
        let output = Command::new("rustc")
            .args(words.split(' '))
            .args(["--edition=2021", "-Awarnings"])
            .current_dir(&folder)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    let results =
        String::from_utf8(Command::new(folder.join("tests")).output().unwrap().stdout).unwrap();
    let count = |kind: &str, end: &str| {
        results.lines().filter(|line| line.starts_with(kind) && line.ends_with(end)).count()
    };
    assert_eq!(
        (count("test same", "ok"), count("test other", "FAILED")),
        (rows.len(), rows.len()),
        "{results}"
    );
}
