//! How divergences are grouped, explained and redacted.

use pyrity_corpora::{
    Answer, Array, ArrayType, Dtype as Element, New, Object, Outcome, PortEnd, Type, Value,
};
use pyrity_verdict::{Cause, Finding, InputClass, Judgement, Trap, drift};

use crate::scene::*;

fn findings(scene: &Scene) -> Vec<Finding> {
    scene.report().function("m.f").unwrap().findings.clone()
}

#[test]
fn a_trap_is_named_only_where_the_evidence_shows_it() {
    use Trap::*;
    let array = |items: [f64; 2]| {
        Value::Array(Array::of(&Value::List(items.map(float).into()), None).unwrap().into())
    };
    let of = |dtype, items: &[i64]| Value::from(Array::of(&list(items), Some(dtype)).unwrap());
    let (wide, bytes) = (|items| of(Element::Int64, items), |items| of(Element::UInt8, items));
    let singles =
        |first| Value::from(Array::of(&array([first, 2.0]), Some(Element::Float32)).unwrap());
    let values = [
        (vec![], wide(&[1, 2]), list(&[2, 1]), Some(Axes)),
        (vec![wide(&[1, 2])], list(&[1, 2]), list(&[2, 1]), Some(Axes)),
        (vec![array([f64::NAN, 2.0])], float(f64::NAN), float(2.0), Some(ArrayNan)),
        (vec![array([f64::NAN, 2.0])], float(2.0), float(f64::NAN), None),
        (vec![wide(&[3, -1]), int(5)], wide(&[3, 4]), list(&[3, -1]), Some(RemainderSign)),
        (vec![wide(&[-1, 5, 9])], wide(&[0, 0, 4]), list(&[0, 0, -1]), None),
        (vec![bytes(&[250])], bytes(&[4]), list(&[255]), Some(ArrayWrapping)),
        (vec![bytes(&[250])], bytes(&[4]), list(&[260]), Some(ArrayWrapping)),
        (vec![bytes(&[250])], bytes(&[4]), list(&[5]), None),
        (vec![], singles(1.0), singles(1.00005), Some(Rounding)),
        (vec![], singles(1.0), singles(1.005), None),
        (vec![], array([1.0, 2.0]), array([1.0 + 1e-12, 2.0]), Some(Rounding)),
        (vec![], array([1.0, 2.0]), array([1.0 + 1e-12, 3.0]), None),
        (ints(&[-7, 2]), int(-4), int(-3), Some(FloorDivision)),
        (ints(&[-4, 2, 3]), int(-3), int(-2), Some(FloorDivision)),
        (ints(&[1, 50]), int(0), int(1), Some(HalfToEven)),
        (ints(&[7, 2]), int(3), int(4), None),
        (ints(&[-7, 2]), int(-9), int(-8), None),
        (ints(&[-1, 5]), int(4), int(-1), Some(RemainderSign)),
        (vec![float(-1.5), float(4.0)], float(2.5), float(-1.5), Some(RemainderSign)),
        (vec![float(2.5)], int(2), int(3), Some(HalfToEven)),
        (vec![float(2.4)], int(2), int(3), None),
        (vec![text("aé")], int(2), int(3), Some(BytesForCharacters)),
        (vec![text("aé")], int(2), int(4), None),
        (vec![], float(1.0 / 3.0), float((1f32 / 3.0).into()), Some(SinglePrecision)),
        (vec![], float(0.4), float(0.5), None),
        (vec![], int((1 << 53) + 1), float(2f64.powi(53)), Some(IntThroughFloat)),
        (vec![], float(-0.0), float(0.0), Some(NegativeZero)),
        (vec![float(f64::NAN), float(1.0)], float(f64::NAN), float(1.0), Some(Nan)),
        (vec![], int(1 << 31), int(-(1 << 31)), Some(Wrapping)),
        (vec![], int(1 << 40), int(i32::MAX.into()), Some(Saturation)),
        (vec![], text("a"), text("a\x1c"), Some(Whitespace)),
        (vec![], text("a"), text("a \x1e"), Some(Whitespace)),
        (vec![], text("ab"), text("a\x1c"), None),
        (vec![text("É")], text("é"), text("É"), Some(AsciiCase)),
        (vec![], text("on: True"), text("on: true"), Some(BoolText)),
        (vec![], text("is 1.0 m"), text("is 1 m"), Some(FloatText)),
        (vec![], text("1.50"), text("1.5"), None),
        (vec![], list(&[1, 2]), list(&[2, 1]), Some(Order)),
        (vec![], list(&[1, 2]), list(&[2, 2]), None),
    ];
    let failures = [
        (
            vec![text("é")],
            returns(int(1)),
            panics("byte index 1 is not a char boundary"),
            Some(BytesForCharacters),
        ),
        (
            ints(&[-1]),
            returns(int(1)),
            panics("the index is 18446744073709551615"),
            Some(NegativeIndex),
        ),
        (ints(&[-1]), returns(int(1)), panics("the index is 3"), None),
        (
            vec![bytes(&[250])],
            returns(int(4)),
            panics("attempt to add with overflow"),
            Some(ArrayWrapping),
        ),
        (vec![text("1_0")], returns(int(10)), err(&["InvalidDigit"]), Some(NumberSyntax)),
        (vec![text("1,0")], returns(int(10)), err(&["InvalidDigit"]), None),
        (vec![], raises(&["ZeroDivisionError"]), gives(float(f64::INFINITY)), Some(DivisionByZero)),
        (vec![], raises(&["ZeroDivisionError"]), gives(float(0.0)), None),
    ];
    let values =
        values.map(|(args, legacy, port, trap)| (args, returns(legacy), gives(port), trap));
    for (args, outcome, answer, expected) in values.into_iter().chain(failures) {
        let mut scene = Scene::default();
        scene.call("m.f", args, outcome, answer);
        let finding = findings(&scene).remove(0);
        assert_eq!(finding.trap.as_ref().map(|trap| trap.name), expected, "{finding:?}");
    }
}

#[test]
fn a_dtype_that_only_the_search_gives_is_named_unless_the_usual_one_diverges_too() {
    let mut scene = Scene::default();
    scene.declare("m.f").params[0].ty = Type::Array(ArrayType::new(Element::Float64, 1));
    for (dtype, expected) in [(Element::UInt8, Some(Trap::OtherDtype)), (Element::Float64, None)] {
        let array = Array::of(&list(&[1]), Some(dtype)).unwrap();
        scene.call("m.f", vec![array.into()], returns(int(1)), gives(int(5)));
        let traps = findings(&scene).into_iter().map(|it| it.trap.map(|trap| trap.name));
        assert_eq!(Vec::from_iter(traps), [expected]);
    }
}

#[test]
fn many_vectors_read_as_a_few_findings_with_integer_edges_last() {
    let mut scene = Scene::default();
    scene.call("m.f", ints(&[0]), returns(int(1)), panics("attempt to subtract with overflow"));
    (2..1000).rev().chain([-5, 1 << 40]).for_each(|n| _ = scene.diverges("m.f", n * 2));
    // One in many such results looks like floor division by chance.
    scene.call("m.f", ints(&[-1]), returns(int(-1)), gives(int(0)));
    scene.call("m.f", vec![text("é")], returns(int(1)), err(&["String"]));
    scene.call("m.f", ints(&[1 << 41]), raises(&["Odd"]), gives(int(1)));
    let found: Vec<_> = findings(&scene)
        .into_iter()
        .map(|finding| (finding.summary, finding.vectors, finding.edge))
        .collect();
    let expected = [
        ("returns another value", 1001, false),
        ("fails where the Python returns on non-ASCII text", 1, false),
        ("overflows", 1, true),
        ("returns where the Python raises on very large ints", 1, true),
    ];
    assert_eq!(found, expected.map(|(summary, vectors, edge)| (summary.to_owned(), vectors, edge)));
    let first = findings(&scene).remove(0);
    assert!(["f(4)", "f(6)"].contains(&first.call.as_str()), "{}", first.call);
    assert_eq!(first.test, Some(format!("{} == {}", first.call, first.legacy)));
    assert_eq!((first.legacy_at.path.as_str(), first.port_at.unwrap().line), ("legacy/m.py", 7));
}

#[test]
fn a_finding_points_into_a_large_value_and_shows_invisible_characters() {
    let start: String = (0..1247).map(|n| format!("{n:04}")).chain(["x".repeat(12)]).collect();
    let page = |middle: &str| {
        object(
            "Page",
            &[("lines", Value::List(vec![text(""), text(&format!("{start}{middle}!"))]))],
        )
    };
    let mut scene = Scene::default();
    scene.call("m.f", vec![], returns(page(" ")), gives(page("\u{a0}")));
    let finding = findings(&scene).remove(0);
    let place = finding.place.unwrap();
    assert_eq!(
        [place.path, place.legacy, place.port],
        ["result.lines[1][4988:5024]", "'xxxxxxxxxxxx !'", "'xxxxxxxxxxxx\\xa0!'"]
    );
    assert!(finding.legacy.len() < 2100);
}

#[test]
fn redacted_values_appear_nowhere_in_a_report() {
    let secret = || text("hunter2, which is long enough to get a place");
    let user = |age| object("User", &[("token", secret()), ("age", int(age))]);
    let made = Value::New(New { class: "m.C".into(), args: args(vec![secret()]) }.into());
    let printed = |age| {
        let Value::Object(user) = user(age) else { unreachable!() };
        Value::Object(Object { text: Some(format!("hunter2 is {age}")), ..*user }.into())
    };
    let failure = |shown: &str| PortEnd::Error { names: strings(&["Bad"]), shown: shown.into() };
    let keyed = |age| Value::Dict(vec![(int(0), int(0)), (user(age), int(1)), (int(2), int(2))]);
    let rows: Vec<(&str, Vec<Value>, Outcome, Answer)> = vec![
        ("m.f", vec![secret()], returns(secret()), gives(int(1))),
        (
            "a",
            vec![secret(), int(77)],
            Outcome {
                effects: pyrity_corpora::Effects {
                    stdout: pyrity_corpora::Value::str("hunter2"),
                    ..Default::default()
                },
                ..returns(int(1))
            },
            panics("bad: hunter2"),
        ),
        ("a", vec![secret()], pyrity_corpora::End::Failed("hunter2".into()).into(), gives(int(1))),
        ("a", vec![secret()], returns(int(1)), too_wide()),
        (
            "token",
            vec![Value::Dict(vec![(text("token"), secret())])],
            returns(secret()),
            gives(int(1)),
        ),
        ("token", vec![], returns(user(1)), gives(user(2))),
        ("token", vec![], returns(user(1)), gives(Value::Tuple(vec![secret()]))),
        ("token", vec![Value::List(vec![user(1), user(2)])], returns(secret()), gives(int(1))),
        ("token", vec![keyed(1)], returns(secret()), gives(int(1))),
        ("a", vec![], returns(made), gives(int(1))),
        ("token", vec![], returns(printed(1)), gives(printed(2))),
        ("token", vec![], returns(printed(1)), gives(text("hunter2 is 2"))),
        ("token", vec![], returns(int(1)), failure("Err(Bad { token: hunter2 })").into()),
        ("token", vec![], returns(int(1)), panics("token hunter2 is bad")),
        ("token", vec![], Outcome { observed: Some(secret()), ..returns(user(1)) }, gives(int(1))),
        ("f", vec![], returns(secret()), gives(int(1))),
    ];
    for (name, values, outcome, answer) in rows {
        let mut scene = Scene::default();
        scene.call("m.f", values, outcome, answer);
        let written = |scene: &Scene| {
            let drifts =
                drift(&scene.rules, &scene.api, [(&scene.vectors[0].0, &[returns(int(0))][..])]);
            assert_eq!(drifts[0].vectors, 1);
            serde_json::to_string(&(scene.shard(1, 1), drifts)).unwrap()
        };
        assert!(written(&scene).contains("hunter2"));
        scene.rules.redact = strings(&[name]);
        assert!(
            !written(&scene).contains("hunter2") && written(&scene).contains("<redacted>"),
            "{}",
            written(&scene)
        );
    }
}

#[test]
fn redaction_leaves_a_call_without_secrets_as_it_is() {
    let noisy = |outcome| Outcome {
        effects: pyrity_corpora::Effects {
            stdout: pyrity_corpora::Value::str("hello"),
            ..Default::default()
        },
        ..outcome
    };
    let nested =
        |n| Value::List(vec![Value::Dict(vec![(text("k"), object("C", &[("n", int(n))]))])]);
    let mut scene = Scene::default();
    for answer in [gives(nested(2)), err(&["Bad"]), panics("bad")] {
        scene.call("m.f", vec![nested(0)], noisy(returns(nested(1))), answer);
    }
    let plain = findings(&scene);
    scene.rules.redact = strings(&["token"]);
    assert_eq!(findings(&scene), plain);
}

#[test]
fn each_error_of_the_port_is_a_finding_of_its_own() {
    let mut scene = Scene::default();
    for (n, name) in [(1, "Empty"), (2, "Full"), (3, "Full")] {
        scene.call("m.f", ints(&[n]), returns(int(1)), err(&[name]));
    }
    assert_eq!(Vec::from_iter(findings(&scene).iter().map(|found| found.vectors)), [1, 2]);
}

fn cause_of(argument: Value) -> Cause {
    let mut scene = Scene::default();
    scene.call("m.f", vec![argument], returns(int(1)), gives(text("wrong")));
    let [Judgement::Diverged(difference)] = &scene.judgements()[..] else { panic!() };
    difference.cause()
}

#[test]
fn an_input_is_classed_by_the_most_unusual_thing_in_it() {
    use InputClass::*;
    let rows = [
        (int(0), Plain),
        (float(0.0), Plain),
        (float(1.5), Plain),
        (text("a"), Plain),
        (int(-1), Negative),
        (float(-0.5), Negative),
        (text("é"), NonAscii),
        (Value::Surrogates(vec![0xd800]), NonAscii),
        (float(f64::NEG_INFINITY), NonFinite),
        (list(&[-1, 1 << 31, 0]), IntegerEdge),
    ];
    for (argument, class) in rows {
        assert_eq!(cause_of(argument.clone()).input, class, "{argument}");
    }
}

#[test]
fn a_witness_shrinks_only_to_the_same_difference_on_a_plainer_input() {
    let (plain, negative) = (cause_of(int(1)), cause_of(int(-1)));
    assert!(negative.shrinks_to(plain) && plain.shrinks_to(plain));
    assert!(!plain.shrinks_to(negative));
    assert!(!negative.shrinks_to(Cause { site: 9, ..plain }));
}
