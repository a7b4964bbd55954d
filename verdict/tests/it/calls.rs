//! What a call counts as, alone and in a sequence.

use pyrity_corpora::{
    Answer, Array, ArrayType, Dtype, End, Kind, Origin, Outcome, PortEnd, Type, Value,
};
use pyrity_verdict::EffectsPolicy;

use crate::scene::*;

#[track_caller]
fn check(scene: &Scene, rows: Vec<(Outcome, Answer, &str)>) {
    for (outcome, answer, expected) in rows {
        let mut scene = scene.clone();
        scene.call("m.f", vec![list(&[1])], outcome.clone(), answer.clone());
        assert_eq!(scene.judged(), expected, "{outcome:?} against {answer:?}");
    }
}

#[test]
fn failures_are_equal_by_the_map_or_by_name() {
    let mut scene = Scene::default();
    scene.map("ValueError", &["ParseError", "port::Error::Empty"]);
    scene.map("m.Strict", &["Blank"]);
    scene.map("Overdrawn", &["Red"]);
    scene.map("LookupError", &["None", "panic"]);
    scene.map("OSError", &["Err"]);
    let value = || raises(&["m.Loose", "ValueError", "Exception"]);
    let strict = || raises(&["m.Strict", "ValueError", "Exception"]);
    let key = || raises(&["KeyError", "LookupError", "Exception"]);
    let funds = || raises(&["m.Funds", "Exception"]);
    let exception = |name: &str| {
        let mut answer = Answer::from(PortEnd::Error {
            names: strings(&[name, "Exception"]),
            shown: format!("raises {name}"),
        });
        answer.is_from_python = true;
        answer
    };
    check(
        &scene,
        vec![
            (value(), err(&["ParseError::Digit", "ParseError"]), "Matched"),
            (value(), err(&["Error::Empty", "Error"]), "Matched"),
            (value(), err(&["Error::Full", "Error"]), "WrongError"),
            (value(), err(&["Empty"]), "WrongError"),
            (value(), err(&["MyParseError"]), "WrongError"),
            (value(), err(&["Error::Loose", "Error"]), "Matched"),
            (value(), panics("no"), "WrongError"),
            (value(), PortEnd::Absent.into(), "WrongError"),
            (strict(), err(&["ParseError"]), "WrongError"),
            (strict(), err(&["Error::Blank", "Error"]), "Matched"),
            (raises(&["pkg.m.Strict"]), err(&["Blank"]), "Matched"),
            (raises(&["bank.Overdrawn"]), err(&["Red"]), "Matched"),
            (key(), PortEnd::Absent.into(), "Matched"),
            (key(), gives(Value::None), "MissingError"),
            (key(), err(&["Error::None", "Error"]), "WrongError"),
            (key(), panics("attempt to divide by zero"), "Matched"),
            (key(), panics("attempt to add with overflow"), "Overflow"),
            (key(), panics("not yet implemented"), "Todo"),
            (key(), PortEnd::Crash("signal 6".into()).into(), "Crash"),
            (key(), PortEnd::Timeout.into(), "Timeout"),
            (raises(&["OSError"]), err(&["String"]), "Matched"),
            (raises(&["OSError"]), panics("no"), "WrongError"),
            (funds(), err(&["Funds"]), "Matched"),
            (funds(), err(&["String"]), "UnmappedError"),
            (funds(), panics("no"), "UnmappedError"),
            (funds(), PortEnd::Absent.into(), "UnmappedError"),
            (raises(&["m.Error", "Exception"]), err(&["Error"]), "UnmappedError"),
            (raises(&["m.Error", "Exception"]), exception("ext.Error"), "Matched"),
            (raises(&["Exception"]), exception("TypeError"), "UnmappedError"),
            (value(), Answer { is_from_python: true, ..too_wide() }, "Narrowed"),
            (raises(&["EOFError", "Exception"]), exception("TypeError"), "WrongError"),
            (raises(&["m.Lost", "EOFError", "Exception"]), exception("Lost"), "WrongError"),
        ],
    );
}

#[test]
fn each_way_not_to_be_compared_has_its_reason() {
    let one = || returns(int(1));
    let writes = || Outcome {
        effects: pyrity_corpora::Effects {
            outside: strings(&["writes a file"]),
            ..Default::default()
        },
        ..returns(Value::None)
    };
    let mut scene = Scene::default();
    check(
        &scene,
        vec![
            (one(), err(&["String"]), "Error"),
            (one(), panics("no"), "Panic"),
            (one(), PortEnd::Unstable.into(), "Unstable"),
            (one(), PortEnd::Absent.into(), "Value"),
            (returns(Value::None), PortEnd::Absent.into(), "Matched"),
            (Outcome { observed: Some(text("1")), ..one() }, gives(text("1")), "Matched"),
            (one(), panics("not yet implemented: pyrity: not ported"), "Stub"),
            (one(), too_wide(), "Narrowed"),
            (raises(&["ValueError"]), too_wide(), "Outside"),
            (raises(&["ValueError"]), unbound(), "Unbound"),
            (End::Outside.into(), PortEnd::Timeout.into(), "Outside"),
            (End::Unstable.into(), gives(int(1)), "Quarantined"),
            (End::Failed("hangs".into()).into(), PortEnd::Timeout.into(), "Environment"),
            (writes(), gives(Value::None), "Effects"),
        ],
    );
    scene.rules.terms.default.effects = EffectsPolicy::Ignore;
    scene.rules.terms.default.fit_port = true;
    check(
        &scene,
        vec![
            (writes(), gives(Value::None), "Matched"),
            (one(), too_wide(), "Outside"),
            (one(), cannot("the port has no such parameter", false), "Narrowed"),
        ],
    );
    scene.sequence(Origin::Test, vec![("m.f", vec![], one(), too_wide())]);
    assert_eq!(scene.judged(), "Narrowed", "fit_port is for generated inputs only");
    scene.declare("m.f").params[0].ty = Type::Array(ArrayType::new(Dtype::Float64, 1));
    for (dtype, expected) in [(Dtype::Float64, "Narrowed"), (Dtype::Int64, "Outside")] {
        let (mut scene, array) = (scene.clone(), Array::new(dtype, vec![1], &ints(&[1])).unwrap());
        scene.vectors.clear();
        scene.call("m.f", vec![array.into()], one(), cannot("it takes no such array", false));
        assert_eq!(scene.judged(), expected);
        scene.rules.terms.default.fit_port = false;
        assert_eq!(scene.judged(), expected, "no caller of a crate can pass it");
    }
}

#[test]
fn arguments_afterwards_and_stdout_are_part_of_the_outcome() {
    let leaves = |numbers| Outcome {
        effects: pyrity_corpora::Effects { after: args(vec![list(numbers)]), ..Default::default() },
        ..returns(int(1))
    };
    let left = |numbers| Answer {
        effects: pyrity_corpora::Effects { after: args(vec![list(numbers)]), ..Default::default() },
        ..gives(int(1))
    };
    check(
        &Scene::default(),
        vec![
            (leaves(&[1, 2]), left(&[1, 2]), "Matched"),
            (leaves(&[1, 2]), left(&[2, 1]), "Arguments"),
            (leaves(&[1, 2]), gives(int(1)), "Arguments"),
            (returns(int(1)), left(&[]), "Arguments"),
            (returns(int(1)), left(&[1]), "Matched"),
            (
                Outcome {
                    effects: pyrity_corpora::Effects {
                        stdout: pyrity_corpora::Value::str("a"),
                        ..Default::default()
                    },
                    ..returns(int(1))
                },
                gives(int(1)),
                "Stdout",
            ),
            (
                Outcome {
                    effects: pyrity_corpora::Effects {
                        stdout: pyrity_corpora::Value::str("a"),
                        ..Default::default()
                    },
                    ..raises(&["Odd"])
                },
                err(&["String"]),
                "Stdout",
            ),
        ],
    );
}

#[test]
fn an_omitted_argument_was_its_default_and_only_the_result_is_in_free_order() {
    let left = |name: &str, numbers| Answer {
        effects: pyrity_corpora::Effects {
            after: [(name.to_owned(), list(numbers))].into_iter().collect(),
            ..Default::default()
        },
        ..gives(int(1))
    };
    let mut scene = Scene::default();
    scene.declare("m.f").params[1].default = Some(list(&[5, 6]));
    scene.rules.terms.default.compare.unordered = Some(true);
    check(
        &scene,
        vec![
            (returns(int(1)), left("b", &[5, 6]), "Matched"),
            (returns(int(1)), left("b", &[6, 5]), "Arguments"),
        ],
    );
}

fn changes(outcome: Outcome) -> Outcome {
    Outcome { changed: true, ..outcome }
}

/// Judges a constructor, the call `step`, a call that matches, and one that differs.
fn after(scene: &mut Scene, new: Answer, outcome: Outcome, answer: Answer) -> String {
    scene.sequence(
        Origin::Explored,
        vec![
            ("m.C.__init__", vec![], returns(Value::None), new),
            ("m.C.step", vec![], outcome, answer),
            ("m.C.same", vec![], returns(int(1)), gives(int(1))),
            ("m.C.other", vec![], returns(int(1)), gives(int(2))),
        ],
    );
    scene.judged()
}

#[test]
fn a_sequence_is_compared_for_as_long_as_both_sides_hold_the_same_object() {
    let one = || returns(int(1));
    let rows = [
        (changes(one()), gives(int(1)), "Matched Matched Value"),
        (one(), gives(int(2)), "Value Uncounted Uncounted"),
        (one(), unbound(), "Unbound Matched Value"),
        (changes(one()), unbound(), "Unbound Unbound Unbound"),
        (changes(one()), panics("not yet implemented: pyrity: not ported"), "Stub Stub Stub"),
        (one(), too_wide(), "Narrowed Matched Value"),
        (changes(one()), too_wide(), "Narrowed Narrowed Narrowed"),
        (raises(&["Odd"]), too_wide(), "Outside Matched Value"),
        (changes(raises(&["Odd"])), too_wide(), "Outside Outside Outside"),
        (changes(raises(&["Odd"])), err(&["String"]), "UnmappedError Matched Value"),
        (End::Unstable.into(), gives(int(1)), "Quarantined Matched Value"),
        (changes(End::Unstable.into()), gives(int(1)), "Quarantined Matched Quarantined"),
        (End::Unstable.into(), PortEnd::Timeout.into(), "Quarantined Quarantined Quarantined"),
        (
            Outcome {
                effects: pyrity_corpora::Effects {
                    outside: strings(&["writes a file"]),
                    ..Default::default()
                },
                ..changes(one())
            },
            gives(int(1)),
            "Effects Matched Effects",
        ),
    ];
    for (outcome, answer, expected) in rows {
        assert_eq!(
            after(&mut Scene::default(), gives(Value::None), outcome, answer),
            format!("Matched {expected}")
        );
    }
    assert_eq!(
        after(&mut Scene::default(), too_wide(), one(), gives(int(1))),
        "Narrowed Narrowed Narrowed Narrowed"
    );
}

#[test]
fn after_a_call_that_was_not_compared_outside_stays_outside_and_silence_keeps_its_reason() {
    let rows = [
        (unbound(), End::Outside.into(), "Unbound Outside"),
        (gives(int(1)), End::Outside.into(), "Quarantined Outside"),
        (gives(int(1)), returns(int(1)), "Quarantined Quarantined"),
    ];
    for (first, second, expected) in rows {
        let mut scene = Scene::default();
        let new = ("m.C.__init__", vec![], End::Unstable.into(), first);
        scene.sequence(Origin::Test, vec![new, ("m.C.step", vec![], second, unbound())]);
        scene.vectors[0].1.pop();
        assert_eq!(scene.judged(), expected);
    }
}

#[test]
fn a_difference_out_of_scope_stops_a_sequence_only_where_a_method_changed_the_object() {
    let one = || returns(int(1));
    let mut scene = Scene::default();
    scene.declare("m.C.__init__").in_scope = false;
    let noisy = Answer {
        effects: pyrity_corpora::Effects {
            stdout: pyrity_corpora::Value::str("new"),
            ..Default::default()
        },
        ..gives(Value::None)
    };
    assert_eq!(after(&mut scene, noisy, one(), gives(int(1))), "Uncounted Matched Matched Value");
    scene.declare("m.C.step").in_scope = false;
    assert_eq!(
        after(&mut scene, gives(Value::None), changes(one()), gives(int(2))),
        "Uncounted Uncounted Narrowed Narrowed"
    );
}

#[test]
fn a_waived_divergence_hides_no_later_one_unless_it_changed_the_object() {
    let mut scene = Scene::default();
    scene.waive("m.C.step").diverged = true;
    assert_eq!(
        after(&mut scene, gives(Value::None), returns(int(1)), gives(int(2))),
        "Matched Value Matched Value"
    );
    assert_eq!(
        after(&mut scene, gives(Value::None), changes(returns(int(1))), gives(int(2))),
        "Matched Value Uncounted Uncounted"
    );
}

#[test]
fn a_constructor_out_of_scope_counts_nowhere_but_its_failure_stops_the_methods() {
    let mut scene = Scene::default();
    scene.declare("m.C.__init__").in_scope = false;
    assert_eq!(
        after(&mut scene, gives(Value::None), returns(int(1)), gives(int(1))),
        "Uncounted Matched Matched Value"
    );
    assert_eq!(
        after(&mut scene, err(&["String"]), returns(int(1)), gives(int(1))),
        "Uncounted Narrowed Narrowed Narrowed"
    );
    assert!(scene.report().function("m.C.__init__").is_none());
}

#[test]
fn the_waiver_of_an_unbound_method_covers_the_calls_that_it_stops() {
    let mut scene = Scene::default();
    scene.waive("m.C.step");
    after(&mut scene, gives(Value::None), changes(returns(int(1))), unbound());
    let report = scene.report();
    assert_eq!((report.counts.waived, report.gate.passed), (3, true));
}

#[test]
fn a_constant_is_in_the_verdict_only_if_the_port_has_it() {
    let mut scene = Scene::default();
    scene.matches("m.f", 0..1);
    scene.declare("m.LIMIT").kind = Kind::Constant;
    scene.unbound.insert("m.LIMIT".into());
    scene.call("m.LIMIT", vec![], returns(int(1)), unbound());
    assert_eq!(scene.judged(), "Uncounted");
    assert_eq!(scene.report().claim, "The port is equivalent on 1 vector, under 1 condition.");
}
