//! Which values are equal.

use pyrity_corpora::Value::{Bool, Bytes, Cut, Dict, Iter, List, Opaque, Tuple};
use pyrity_corpora::{Array, Class, ClassKind, Dtype, Field, Member, New, Scalar, Type, Value};
use pyrity_verdict::Judgement;

use crate::scene::*;

const SAME: &str = "Matched";
const OTHER: &str = "Value";
const UNSEEN: &str = "Unobserved";

#[track_caller]
fn check_in(scene: &Scene, rows: Vec<(Value, Value, &str)>) {
    for (legacy, port, expected) in rows {
        let mut scene = scene.clone();
        scene.call("m.f", vec![], returns(legacy.clone()), gives(port.clone()));
        assert_eq!(scene.judged(), expected, "{legacy} against {port}");
    }
}

#[track_caller]
fn check(rows: Vec<(Value, Value, &str)>) {
    check_in(&Scene::default(), rows);
}

fn comparing(json: serde_json::Value) -> Scene {
    let mut scene = Scene::default();
    scene.rules.terms.default.compare = serde_json::from_value(json).unwrap();
    scene
}

fn member(name: &str, value: Option<Value>) -> Value {
    Value::Member(Member { class: "Kind".into(), name: name.into(), value, text: None }.into())
}

fn with(value: Value, plain: Option<Value>, text: Option<&str>) -> Value {
    let Value::Object(mut object) = value else { unreachable!() };
    (object.plain, object.text) = (plain, text.map(Into::into));
    Value::Object(object)
}

fn floats(numbers: &[f64]) -> Vec<Value> {
    numbers.iter().copied().map(float).collect()
}

#[test]
fn numbers_are_exact_but_for_the_tolerance_between_floats() {
    let big = Value::int(1u128 << 100);
    check(vec![
        (float(0.3), float(0.1 + 0.2), SAME),
        (float(1.0 / 3.0), float((1f32 / 3.0).into()), OTHER),
        (float(1e-10), float(0.0), OTHER),
        (float(-0.0), float(0.0), OTHER),
        (float(f64::NAN), float(-f64::NAN), SAME),
        (float(f64::NAN), float(1.0), OTHER),
        (float(f64::INFINITY), float(f64::MAX), OTHER),
        (float(f64::INFINITY), float(f64::NEG_INFINITY), OTHER),
        (int(1 << 60), float(2f64.powi(60)), SAME),
        (float(2.0), int(2), SAME),
        (int(2), float(2.000_000_000_000_1), OTHER),
        (int((1 << 53) + 1), float(2f64.powi(53)), OTHER),
        (int(i64::MAX), float(2f64.powi(63)), OTHER),
        (int(0), float(f64::NAN), OTHER),
        (big.clone(), float(2f64.powi(100)), SAME),
        (Value::int((1u128 << 100) - 1), float(2f64.powi(100)), OTHER),
        (Value::int((1u128 << 100) - 1), big, OTHER),
        (Bool(true), int(1), OTHER),
        (Value::None, int(0), OTHER),
    ]);
}

#[test]
fn standard_classes_are_compared_by_what_they_mean() {
    use Scalar::*;
    let rows = [
        (Decimal, "1.50", "1.5", SAME),
        (Decimal, "1E+3", "1000.0", SAME),
        (Decimal, "-0.00", "0", SAME),
        (Decimal, "5E-7", "0.0000005", SAME),
        (Decimal, "10.01", "1001E-2", SAME),
        (Decimal, "1.5", "15", OTHER),
        (Decimal, "1.5", "-1.5", OTHER),
        (Decimal, "1.5", "1.6", OTHER),
        (Decimal, "NaN", "0", OTHER),
        (TimeDelta, "15", "15.000", SAME),
        (TimeDelta, "15", "15.001", OTHER),
        (Time, "01:02:03.500000", "01:02:03.500000000", SAME),
        (DateTime, "2024-01-15T12:30:00-01:00", "2024-01-15T12:30:00.000-01:00", SAME),
        (DateTime, "2024-01-15T12:30:00+00:00", "2024-01-15T12:30:00", OTHER),
        (Path, "a/b", "a/./b/", SAME),
        (Path, "/a", "a", OTHER),
        (Path, "a", "b", OTHER),
        (Complex, "(0.3-1e-05j)", "(0.30000000000000004-0.00001j)", SAME),
        (Complex, "(1+2j)", "2j", OTHER),
        (Complex, "-2j", "(0-2j)", SAME),
        (Complex, "(1+2j)", "(1+3j)", OTHER),
        (Decimal, "NaN", "nAn", OTHER),
        (Decimal, "", "0", OTHER),
        (Decimal, "0.015", "0.15", OTHER),
        (Decimal, "0.015", "1.5E-2", SAME),
        (Time, "01:02:03.5", "01:02:03.6", OTHER),
        (Time, "01:02:03.5+01:00", "01:02:03.5+02:00", OTHER),
        (Date, "2024-01-15", "2024-01-16", OTHER),
    ];
    let scalar = |kind, text: &str| Value::Scalar(kind, text.into());
    check(rows.map(|(kind, a, b, expected)| (scalar(kind, a), scalar(kind, b), expected)).into());
    check(vec![
        (int(0), scalar(Decimal, "0.00"), SAME),
        (scalar(Decimal, "1.5"), int(1), OTHER),
        (scalar(Fraction, "3/1"), int(3), SAME),
        (scalar(Fraction, "3/2"), int(3), OTHER),
        (scalar(Decimal, "15"), scalar(TimeDelta, "15"), OTHER),
    ]);
}

#[test]
fn collections_keep_their_order_length_and_key_types() {
    let dict = |pairs: &[(i64, i64)]| {
        Dict(pairs.iter().map(|&(key, value)| (int(key), int(value))).collect())
    };
    check(vec![
        (Tuple(ints(&[1, 2])), list(&[1, 2]), SAME),
        (Tuple(ints(&[2, 1])), list(&[1, 2]), OTHER),
        (Iter(ints(&[1, 2])), list(&[1]), OTHER),
        (list(&[1]), list(&[1, 2]), OTHER),
        (list(&[97]), Bytes(vec![97]), SAME),
        (list(&[97]), Bytes(vec![97, 98]), OTHER),
        (List(floats(&[97.0])), Bytes(vec![97]), SAME),
        (list(&[353]), Bytes(vec![97]), OTHER),
        (Bytes(vec![97]), text("a"), OTHER),
        (text("caf\u{e9}"), text("cafe\u{301}"), OTHER),
        (Cut(ints(&[1, 2])), Cut(ints(&[1, 2])), SAME),
        (Cut(ints(&[1, 2])), Cut(ints(&[1, 3])), OTHER),
        (Cut(ints(&[1, 2])), list(&[1, 2]), OTHER),
        (list(&[1, 2]), Cut(ints(&[1, 2])), OTHER),
        (Cut(ints(&[1, 2])), list(&[1, 2, 3]), UNSEEN),
        (list(&[1, 2, 3]), Cut(ints(&[1, 2])), UNSEEN),
        (Value::set(ints(&[1])), Value::set(ints(&[1, 3])), OTHER),
        (Value::set(ints(&[1])), list(&[1]), OTHER),
        (Value::set(vec![int(2), float(1.5)]), Value::set(floats(&[1.5, 2.0])), SAME),
        (Value::set(floats(&[0.3, 5.0])), Value::set(floats(&[0.1 + 0.2, 5.0])), SAME),
        (dict(&[(1, 2), (3, 4)]), dict(&[(3, 4), (1, 2)]), SAME),
        (dict(&[(1, 2), (3, 4)]), dict(&[(3, 2), (1, 4)]), OTHER),
        (dict(&[(1, 2)]), dict(&[(1, 2), (3, 4)]), OTHER),
        (dict(&[(1, 2), (3, 4)]), dict(&[(1, 2)]), OTHER),
        (dict(&[(1, 2)]), Dict(vec![(text("1"), int(2))]), OTHER),
        (Dict(vec![(int(1), float(0.3))]), Dict(vec![(int(1), float(0.1 + 0.2))]), SAME),
    ]);
}

#[test]
fn what_cannot_be_seen_never_matches_and_hides_no_difference() {
    let file = || Opaque("File".into());
    let point = |x, y| object("m.Point", &[("x", int(x)), ("y", int(y))]);
    check(vec![
        (file(), file(), UNSEEN),
        (Value::set(vec![file(), int(1)]), Value::set(vec![int(1), int(2)]), UNSEEN),
        (int(1), file(), UNSEEN),
        (Value::set(vec![file(), int(1)]), Value::set(vec![file(), int(1)]), UNSEEN),
        (List(vec![file(), int(1)]), List(vec![file(), int(2)]), OTHER),
        (point(1, 2), object("Point", &[("x", int(1))]), UNSEEN),
        (point(1, 2), object("Point", &[("y", int(3))]), OTHER),
        (point(1, 2), object("Point", &[]), UNSEEN),
        (object("m.Blank", &[]), object("Blank", &[]), UNSEEN),
        (Tuple(ints(&[1, 2])), object("Pair", &[("x", int(1))]), UNSEEN),
        (with(point(1, 2), Some(list(&[5])), None), point(1, 2), UNSEEN),
    ]);
}

#[test]
fn a_partner_that_cannot_be_seen_is_the_last_resort() {
    let set = |items: [Value; 2]| Value::set(items.into());
    let shown = |text| with(object("Shown", &[]), None, Some(text));
    let scalar = |kind, text: &str| Value::Scalar(kind, text.into());
    check(vec![
        (
            set([scalar(Scalar::Time, "01:02:03"), scalar(Scalar::Path, "/a")]),
            set([shown("/a"), shown("01:02:03")]),
            SAME,
        ),
        (
            set([set([int(3), Opaque("File".into())]), int(5)]),
            set([set([int(2), int(3)]), int(5)]),
            UNSEEN,
        ),
    ]);
}

#[test]
#[rustfmt::skip]
fn a_judgement_names_the_first_place_that_differs_or_cannot_be_seen() {
    let set = |numbers: &[i64]| Value::set(ints(numbers));
    let lists = |first: &[i64]| List(vec![list(first), list(&[3])]);
    let holding = |value| object("P", &[("x", value)]);
    let files = || holding(List(vec![Opaque("File".into()), Opaque("Lock".into())]));
    let rows = [
        (set(&[1, 2]), set(&[1, 3]), "result[*]: 2, 3"),
        (set(&[1, 2, 3]), set(&[1, 4, 5]), "result[*]: 2, -"),
        (set(&[1, 2, 3]), set(&[1, 4]), "result[*]: 2, -"),
        (Value::set(vec![list(&[1, 2])]), Value::set(vec![list(&[1, 3])]), "result[*][1]: 2, 3"),
        (holding(lists(&[1, 2])), holding(lists(&[2, 1])), "result.x[0][0]: 1, 2, reordered"),
        (files(), files(), "`result.x[*]` is a File, of which nothing can be compared"),
        (holding(int(1)), object("P", &[]), "`result.x` has no public field or getter in the port"),
        (object("P", &[]), object("P", &[]), "`result` has no public attribute or text to compare"),
    ];
    for (legacy, port, expected) in rows {
        let mut scene = Scene::default();
        scene.call("m.f", vec![], returns(legacy), gives(port));
        let said = match scene.judgements().remove(0) {
            Judgement::NotRun { detail, .. } => detail,
            Judgement::Diverged(difference) => {
                let spot = difference.spot.unwrap();
                let [legacy, port] = [spot.legacy, spot.port].map(|side| side.map_or("-".into(), |side| side.to_string()));
                format!("{}: {legacy}, {port}{}", spot.path, if spot.reordered { ", reordered" } else { "" })
            }
            other => format!("{other:?}"),
        };
        assert_eq!(said, expected);
    }
}

#[test]
fn objects_equal_structs_by_field_content_or_text() {
    let point = |class| object(class, &[("x", int(1)), ("isSet", Bool(true))]);
    let shown = |class, text| with(object(class, &[]), None, Some(text));
    let newtype = |value| with(object("Cents", &[]), Some(value), None);
    let named = || with(object("m.Pair", &[("x", int(1))]), Some(Tuple(ints(&[1]))), None);
    let mut scene = Scene::default();
    scene.api.classes.extend(["m.Circle", "m.Square"].map(|name| (name.into(), Class::default())));
    check_in(
        &scene,
        vec![
            (
                point("m.Point"),
                object("P", &[("is_set", Bool(true)), ("x", int(1)), ("more", int(9))]),
                SAME,
            ),
            (point("m.Point"), Dict(vec![(text("isSet"), Bool(true)), (text("x"), int(1))]), SAME),
            (point("m.Point"), newtype(point("Inner")), SAME),
            (point("m.Point"), Value::None, OTHER),
            (Value::None, point("Point"), OTHER),
            (point("m.Circle"), point("Shape::Circle"), SAME),
            (point("m.Circle"), point("Shape::Square"), OTHER),
            (object("m.Circle", &[]), member("Circle", None), SAME),
            (object("m.Circle", &[]), member("Square", None), OTHER),
            (point("m.Circle"), member("Circle", None), UNSEEN),
            (named(), Tuple(ints(&[1])), SAME),
            (named(), newtype(Tuple(ints(&[2]))), OTHER),
            (int(5), newtype(int(5)), SAME),
            (int(5), newtype(int(6)), OTHER),
            (int(5), shown("Big", "5"), SAME),
            (int(5), shown("Big", "6"), OTHER),
            (text("1.2"), shown("Url", "1.3"), OTHER),
            (shown("m.Version", "1.2"), shown("Version", "1.2"), SAME),
            (shown("m.Version", "1.2"), shown("Version", "1.3"), OTHER),
            (Dict(vec![(text("x"), int(1))]), point("Point"), OTHER),
            (Dict(vec![(text("x"), int(2))]), point("Point"), OTHER),
            (Dict(vec![(text("z"), int(2))]), point("Point"), OTHER),
            (Dict(vec![]), point("Point"), OTHER),
            (Dict(vec![]), object("Point", &[]), UNSEEN),
            (Dict(vec![(int(1), int(1))]), point("Point"), OTHER),
            (object("m.Blank", &[]), Dict(vec![]), OTHER),
            (point("m.Circle"), point("ext.Square"), OTHER),
            (with(point("m.Point"), None, Some("a")), shown("Point", "b"), UNSEEN),
            (int(5), shown("Big", "five"), UNSEEN),
            (text("1.2"), shown("Url", "1.2"), SAME),
            (Value::Scalar(Scalar::Decimal, "1.50".into()), shown("Money", "1.5"), SAME),
            (Value::Scalar(Scalar::Decimal, "1.50".into()), shown("Money", "$1.6"), UNSEEN),
            (member("LOW", Some(int(1))), newtype(int(1)), SAME),
            (member("LOW", Some(int(1))), shown("Level", "2"), OTHER),
            (member("LOW", None), newtype(member("Low", None)), SAME),
            (member("LOW", None), point("Level"), UNSEEN),
            (member("LOW", Some(int(1))), newtype(member("Low", None)), SAME),
        ],
    );
}

#[test]
fn a_subclass_of_a_built_in_needs_both_its_content_and_its_attributes() {
    let holding = |fields: &[_], plain| with(object("m.C", fields), Some(plain), None);
    let page = |items| holding(&[("total", int(9))], list(items));
    let pair = || Tuple(ints(&[1, 2]));
    let summed = || holding(&[("x", int(1)), ("y", int(2)), ("sum", int(3))], pair());
    check(vec![
        (page(&[1]), page(&[1]), SAME),
        (page(&[1]), page(&[2]), OTHER),
        (page(&[1]), list(&[1]), UNSEEN),
        (page(&[1]), list(&[2]), OTHER),
        (holding(&[], list(&[1])), list(&[1]), SAME),
        (summed(), object("C", &[("x", int(1)), ("y", int(2)), ("sum", int(3))]), SAME),
        (summed(), pair(), UNSEEN),
        (summed(), holding(&[], pair()), UNSEEN),
        (holding(&[("x", int(1)), ("y", int(2))], pair()), holding(&[], pair()), SAME),
        (holding(&[("sum", int(3))], pair()), object("C", &[("sum", int(3))]), UNSEEN),
    ]);
}

#[test]
fn an_optional_key_that_the_python_leaves_out_must_be_unset_in_the_struct() {
    let mut scene = Scene::default();
    scene.declare("m.f").returns = Type::Class("m.Row".into());
    let fields = vec![Field { name: "note".into(), ty: Type::Str }];
    scene
        .api
        .classes
        .insert("m.Row".into(), Class { kind: ClassKind::TypedDict, fields, ..Class::default() });
    let row =
        |note| (Dict(vec![(text("x"), int(1))]), object("Row", &[("x", int(1)), ("note", note)]));
    check_in(
        &scene,
        [(row(Value::None), SAME), (row(text("set")), OTHER)]
            .map(|((a, b), expected)| (a, b, expected))
            .into(),
    );
}

#[test]
fn an_object_that_only_the_port_changes_never_matches() {
    let made = |a| Value::New(New { class: "m.C".into(), args: args(ints(&[a])) }.into());
    check(vec![
        (made(1), made(1), SAME),
        (made(1), made(2), OTHER),
        (made(1), object("C", &[("a", int(1))]), UNSEEN),
        (made(1), object("C", &[("a", int(2))]), OTHER),
        (made(1), int(1), UNSEEN),
    ]);
}

#[test]
fn a_literal_is_found_inside_collections_and_three_levels_of_classes() {
    let down = || Type::Literal(vec![text("down")]);
    let mut scene = Scene::default();
    for (class, inner) in [
        ("A", down()),
        ("B", Type::Class("A".into())),
        ("C", Type::Class("B".into())),
        ("D", Type::Class("C".into())),
    ] {
        let fields = vec![Field { name: "x".into(), ty: inner }];
        scene.api.classes.insert(class.into(), Class { fields, ..Class::default() });
    }
    for (returns, expected) in [
        (Type::List(down().into()), SAME),
        (Type::Dict(Type::Int.into(), down().into()), SAME),
        (Type::Class("C".into()), SAME),
        (Type::Class("D".into()), OTHER),
    ] {
        scene.declare("m.f").returns = returns;
        check_in(&scene, vec![(text("down"), member("Down", None), expected)]);
    }
}

#[test]
fn among_classes_with_the_same_fields_a_variant_must_be_known_by_its_name() {
    let mut scene = Scene::default();
    let (record, plain) = (ClassKind::Record, ClassKind::Plain);
    for (name, field, kind) in [
        ("m.AddNode", "x", record),
        ("m.SubNode", "x", record),
        ("m.Leaf", "y", record),
        ("m.Parser", "y", plain),
    ] {
        let fields = vec![Field { name: field.into(), ..Field::default() }];
        scene
            .api
            .classes
            .insert(name.into(), Class { name: name.into(), kind, fields, ..Class::default() });
    }
    let of = |class| object(class, &[("x", int(1))]);
    check_in(
        &scene,
        vec![
            (of("m.AddNode"), of("Expr::Add"), SAME),
            (of("m.AddNode"), of("Expr::Sub"), OTHER),
            (of("m.AddNode"), of("Expr::Plus"), UNSEEN),
            (of("m.AddNode"), of("Expr::Node"), UNSEEN),
            (of("m.Leaf"), of("Expr::Atom"), SAME),
        ],
    );
}

#[test]
fn members_that_differ_only_in_case_are_told_apart() {
    let mut scene = Scene::default();
    let members = ["Mb", "MB", "KB"].map(|name| member(name, None)).into();
    scene.api.classes.insert("Kind".into(), Class { members, ..Class::default() });
    let rows = [("Mb", "Mb", SAME), ("Mb", "MB", OTHER), ("KB", "Kb", SAME)];
    check_in(
        &scene,
        rows.map(|(ours, theirs, is)| (member(ours, None), member(theirs, None), is)).into(),
    );
}

#[test]
fn a_variant_equals_a_member_and_a_str_only_where_that_is_a_literal() {
    check(vec![
        (member("HALF_UP", None), member("HalfUp", None), SAME),
        (member("HALF_UP", None), member("Down", None), OTHER),
        (member("HALF_UP", None), object("Mode::HalfUp", &[("at", int(1))]), SAME),
        (member("LOW", Some(int(1))), int(1), SAME),
        (member("LOW", Some(int(1))), int(2), OTHER),
        (member("LOW", None), text("LOW"), OTHER),
        (text("down"), member("Down", None), OTHER),
    ]);
    let mut scene = Scene::default();
    scene.declare("m.f").returns =
        Type::union([Type::None, Type::Literal(vec![text("half-up"), text("down"), text("+")])]);
    check_in(
        &scene,
        vec![
            (text("half-up"), member("HalfUp", None), SAME),
            (text("half-up"), member("Down", None), OTHER),
            (text("other"), member("Other", None), OTHER),
            (text("+"), member("Add", None), UNSEEN),
        ],
    );
}

#[test]
fn a_path_sets_the_tolerance_beneath_it_and_the_order_at_it() {
    let scene = comparing(serde_json::json!({ "paths": {
        "result.lines[*].tax": { "abs": 0.01 },
        "result.lines[1].tax": { "abs": 0.0 },
        "result.tags": { "unordered": true },
    }}));
    let bill = |net, taxes: [f64; 2], tags| {
        let lines = taxes.map(|tax| Dict(vec![(text("tax"), List(floats(&[tax])))]));
        object("Bill", &[("net", float(net)), ("lines", List(lines.into())), ("tags", List(tags))])
    };
    let legacy = || bill(1.0, [1.0, 1.0], vec![list(&[1, 2]), list(&[3])]);
    check_in(
        &scene,
        vec![
            (legacy(), bill(1.0, [1.005, 1.0], vec![list(&[3]), list(&[1, 2])]), SAME),
            (legacy(), bill(1.0, [1.02, 1.0], vec![list(&[1, 2]), list(&[3])]), OTHER),
            (legacy(), bill(1.0, [1.0, 1.005], vec![list(&[1, 2]), list(&[3])]), OTHER),
            (legacy(), bill(1.005, [1.0, 1.0], vec![list(&[1, 2]), list(&[3])]), OTHER),
            (legacy(), bill(1.0, [1.0, 1.0], vec![list(&[2, 1]), list(&[3])]), OTHER),
        ],
    );
}

#[test]
fn a_report_gives_the_tolerance_that_each_path_needed_and_none_for_a_partner_passed_over() {
    let mut scene = comparing(serde_json::json!({ "paths": {
        "result": { "abs": 1.0 },
        "result[1]": { "abs": 2.0 },
        "result[3]": { "unordered": true },
    }}));
    let tagged = |number, tag| Tuple(vec![float(number), text(tag)]);
    let dict = |values: [Value; 3]| Dict(ints(&[1, 2, 3]).into_iter().zip(values).collect());
    let legacy = dict([float(0.0), float(0.0), List(vec![tagged(0.0, "a"), tagged(0.9, "b")])]);
    let port = dict([float(1.5), float(0.25), List(vec![tagged(0.9, "b"), tagged(0.5, "a")])]);
    scene.call("m.f", vec![], returns(legacy), gives(port));
    let needed = scene.report().modules.remove(0).functions.remove(0).tolerances;
    let needed = Vec::from_iter(needed.iter().map(|it| (it.path.as_deref(), it.largest.abs)));
    assert_eq!(needed, [(Some("result"), 0.5), (Some("result[1]"), 1.5)]);
}

#[test]
fn a_function_overrides_the_keys_that_it_sets_and_keeps_the_others() {
    let compare = |json| comparing(json).rules.terms.default.compare;
    let mut both = compare(serde_json::json!({ "rel": 0.5, "abs": 0.5, "paths": { "a": {} } }));
    both.override_with(&compare(serde_json::json!({ "abs": 0.0, "paths": { "b.x": {} } })));
    assert_eq!(
        serde_json::to_value(both).unwrap(),
        serde_json::json!({ "rel": 0.5, "abs": 0.0, "paths": { "a": {}, "b.x": {} } })
    );
}

#[test]
fn free_order_counts_repeats_and_finds_a_pairing_that_sorting_misses() {
    let points = |pairs: &[[f64; 2]]| List(pairs.iter().map(|pair| Tuple(floats(pair))).collect());
    check_in(
        &comparing(serde_json::json!({ "unordered": true, "abs": 1.0 })),
        vec![
            (list(&[1, 1, 2]), list(&[2, 1, 1]), SAME),
            (list(&[1, 1, 2]), list(&[2, 2, 1]), OTHER),
            (list(&[1, 2]), list(&[2, 1, 1]), OTHER),
            (list(&[2, 1]), Value::set(ints(&[1, 2])), SAME),
            (list(&[2, 1]), Bytes(vec![1, 2]), SAME),
            (List(vec![list(&[2, 1])]), List(vec![list(&[1, 2])]), OTHER),
            (
                points(&[[-9.0, 0.0], [0.0, 1.0], [0.1, 0.0]]),
                points(&[[-9.0, 0.0], [0.0, 0.5], [0.1, 1.8]]),
                SAME,
            ),
            (Cut(ints(&[2, 1])), Cut(ints(&[1, 3])), UNSEEN),
            (points(&[[0.0, 1.0], [0.1, 0.0]]), points(&[[0.0, 0.5], [0.1, 1.8]]), SAME),
            (points(&[[0.0, 0.1], [0.1, 0.0]]), points(&[[0.0, 0.5], [0.1, 1.8]]), OTHER),
        ],
    );
}

/// At this size, trying every pair would not end.
#[test]
fn large_collections_are_paired_by_sorting() {
    let numbers = || (1..20_000).map(f64::from);
    let ours = List(numbers().map(|n| object("m.P", &[("x", float(n))])).collect());
    let theirs =
        numbers().rev().map(|n| object("P", &[("a", float(-n)), ("x", float(n * (1.0 + 1e-14)))]));
    let entries = || numbers().map(|n| (float(n), int(1)));
    let halves =
        |extra| List(numbers().map(|n| int(i64::from(n > 10_000.0))).chain([int(extra)]).collect());
    check_in(
        &comparing(serde_json::json!({ "unordered": true })),
        vec![
            (ours, List(theirs.collect()), SAME),
            (Dict(entries().collect()), Dict(entries().rev().collect()), SAME),
            (halves(0), halves(1), OTHER),
        ],
    );
}

#[test]
fn a_bad_setting_is_refused_with_an_example() {
    for (json, words) in [
        (r#"{"rel": -1}"#, "such as 1e-6"),
        (r#"{"paths": {"result[x]": {}}}"#, "result.lines[*].tax"),
        (r#"{"paths": {"a..b": {}}}"#, "not a place"),
    ] {
        let error = serde_json::from_str::<pyrity_verdict::Compare>(json).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    let error =
        serde_json::from_str::<pyrity_verdict::GateSettings>(r#"{"threshold": 95}"#).unwrap_err();
    assert!(error.to_string().contains("write 0.95"));
    assert!(["0/2", "3/2", "2"].iter().all(|text| text.parse::<pyrity_verdict::Shard>().is_err()));
}

#[test]
fn arrays_are_equal_by_shape_and_elements() {
    let array = |dtype, shape: &[usize], numbers: &[f64]| {
        Value::from(Array::new(dtype, shape.into(), &floats(numbers)).unwrap())
    };
    let doubles = |shape: &[usize], numbers: &[f64]| array(Dtype::Float64, shape, numbers);
    let row = || List(floats(&[1.0, 2.0]));
    check(vec![
        (doubles(&[2], &[1.0, 2.0]), row(), SAME),
        (row(), doubles(&[2], &[1.0, 2.0_f64.next_up()]), SAME),
        (doubles(&[1, 2], &[1.0, 2.0]), List(vec![row()]), SAME),
        (doubles(&[1, 2], &[1.0, 2.0]), row(), OTHER),
        (doubles(&[1, 2], &[1.0, 2.0]), doubles(&[2, 1], &[1.0, 2.0]), OTHER),
        (doubles(&[0, 2], &[]), doubles(&[0, 3], &[]), OTHER),
        (doubles(&[1], &[f64::NAN]), array(Dtype::Float32, &[1], &[f64::NAN]), SAME),
        (doubles(&[1], &[0.1]), array(Dtype::Float32, &[1], &[0.1]), OTHER),
        (array(Dtype::Bool, &[1], &[1.0]), array(Dtype::UInt8, &[1], &[1.0]), OTHER),
        (array(Dtype::UInt8, &[1], &[97.0]), Bytes(b"a".into()), SAME),
        (doubles(&[], &[1.5]), float(1.5), SAME),
    ]);
}

fn vector(dtype: Dtype, numbers: &[f64]) -> Value {
    Array::new(dtype, vec![numbers.len()], &floats(numbers)).unwrap().into()
}

#[test]
fn an_extension_must_give_the_pythons_dtypes_and_classes() {
    use Dtype::*;
    let masked = || Value::built("numpy.MaskedArray[float64]", List(floats(&[1.0])));
    let rows = [
        (vector(Float64, &[1.0]), vector(Float64, &[1.0]), SAME),
        (vector(Float64, &[1.0]), vector(Int64, &[1.0]), OTHER),
        (vector(Float64, &[1.0]), vector(Float32, &[1.0]), OTHER),
        (vector(Int64, &[1.0]), vector(UInt64, &[1.0]), OTHER),
        (vector(Int64, &[1.0]), list(&[1]), OTHER),
        (list(&[1]), vector(Int64, &[1.0]), OTHER),
        (list(&[1]), Bytes(vec![1]), OTHER),
        (Tuple(ints(&[1])), list(&[1]), OTHER),
        (float(1.0), int(1), OTHER),
        (int(0), float(0.0), SAME),
        (object("P", &[("x", int(1))]), Value::dict([("x", int(1))]), OTHER),
        (masked(), masked(), SAME),
        (masked(), vector(Float64, &[1.0]), OTHER),
        (vector(Float64, &[]), vector(Int64, &[]), SAME),
        (Value::built("numpy.float32", float(0.5)), float(0.5), SAME),
    ];
    for (legacy, port, expected) in rows {
        let judged = |mut scene: Scene, is_from_python| {
            let answer = pyrity_corpora::Answer { is_from_python, ..gives(port.clone()) };
            scene.call("m.f", vec![], returns(legacy.clone()), answer);
            scene.judged()
        };
        assert_eq!(judged(Scene::default(), true), expected, "{legacy} against {port}");
        assert_eq!(judged(Scene::default(), false), SAME, "{legacy} against a crate's {port}");
        assert_eq!(
            judged(
                comparing(serde_json::json!({ "ignore": ["result.dtype", "result.__class__"] })),
                true
            ),
            SAME
        );
    }
}

#[test]
fn only_what_the_python_computed_in_float32_has_its_tolerance() {
    use Dtype::*;
    let (tenth, next) = (f64::from(0.1_f32), f64::from(0.1_f32.next_up()));
    let single = |number| Value::built("numpy.float32", float(number));
    let (plain, given) = (Vec::new, || vec![vector(Float32, &[1.0])]);
    let rows = [
        (plain(), vector(Float32, &[tenth]), List(floats(&[next])), SAME),
        (plain(), vector(Float32, &[tenth]), List(floats(&[0.10001])), OTHER),
        (plain(), vector(Float32, &[1e-44]), vector(Float32, &[1.1e-44]), SAME),
        (given(), vector(Float64, &[tenth]), vector(Float32, &[next]), OTHER),
        (plain(), single(tenth), float(next), SAME),
        (plain(), float(tenth), single(next), OTHER),
        (plain(), Tuple(vec![single(tenth), float(tenth)]), Tuple(floats(&[next, next])), OTHER),
        (given(), float(tenth), float(next), SAME),
        (given(), float(0.1), float(tenth), OTHER),
    ];
    for (args, legacy, port, expected) in rows {
        let judged = |mut scene: Scene| {
            scene.call("m.f", args.clone(), returns(legacy.clone()), gives(port.clone()));
            let is_named =
                |it: &pyrity_verdict::Condition| it.detail.starts_with("float32: rel = 1e-5");
            (scene.judged(), scene.report().conditions.iter().any(is_named))
        };
        let (found, is_a_condition) = judged(Scene::default());
        assert_eq!(
            (&*found, is_a_condition),
            (expected, expected == SAME),
            "{legacy} against {port}"
        );
        assert_eq!(judged(comparing(serde_json::json!({ "rel": 0.0 }))).0, OTHER);
    }
}

#[test]
fn a_zone_that_the_python_names_counts() {
    let at = |rest: &str| Value::Scalar(Scalar::DateTime, format!("2024-01-01T12:00:00{rest}"));
    let scalar = |kind, text: &str| Value::Scalar(kind, text.into());
    check(vec![
        (at("+01:00[Europe/Paris]"), at("+01:00[Europe/Paris]"), SAME),
        (at("+01:00[Europe/Paris]"), at("+01:00[Europe/Rome]"), OTHER),
        (at("+01:00[Europe/Paris]"), at("+02:00[Europe/Paris]"), OTHER),
        (at("+01:00[Europe/Paris]"), at("+01:00"), UNSEEN),
        (at("+01:00[Europe/Paris]"), at(""), OTHER),
        (at("+00:00[UTC]"), at("+00:00"), SAME),
        (at("+00:00"), at("+00:00[UTC]"), SAME),
        (scalar(Scalar::Zone, "UTC"), scalar(Scalar::Offset, "+00:00"), SAME),
        (scalar(Scalar::Zone, "Europe/London"), scalar(Scalar::Offset, "+00:00"), OTHER),
    ]);
}
