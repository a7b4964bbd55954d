//! The lines that settle a run.

use pyrity_corpora::{Answer, Origin, PortEnd, Type, Value};
use pyrity_verdict::suggest;

use crate::scene::*;

fn lines(scene: &Scene) -> Vec<String> {
    let settings = suggest(&scene.report(), &scene.api).settings;
    settings
        .iter()
        .map(|setting| format!("{} = {}", setting.key.join("/"), setting.value))
        .collect()
}

fn failing(rows: Vec<(&str, &[&str], Answer)>) -> Scene {
    let mut scene = Scene::default();
    for (n, (function, classes, answer)) in rows.into_iter().enumerate() {
        scene.call(function, vec![Value::int(n)], raises(classes), answer);
    }
    scene
}

#[test]
fn an_error_maps_to_its_type_unless_that_serves_other_classes_too() {
    let scene = failing(vec![
        ("m.f", &["ValueError"], err(&["Parse::Empty", "Parse"])),
        ("m.f", &["ValueError"], err(&["Parse::Digit", "Parse"])),
        ("m.g", &["m.Late", "TypeError"], err(&["Error::Old", "Error"])),
        ("m.g", &["TypeError"], err(&["Error::Old", "Error"])),
        ("m.g", &["OSError"], err(&["Error::Io", "Error"])),
        ("m.h", &["KeyError"], PortEnd::Absent.into()),
    ]);
    assert_eq!(
        lines(&scene),
        [
            r#"errors/KeyError = ["None"]"#,
            r#"errors/OSError = ["Error::Io"]"#,
            r#"errors/TypeError = ["Error::Old"]"#,
            r#"errors/ValueError = ["Parse"]"#
        ]
    );
}

#[test]
fn a_panic_is_allowed_only_where_it_is_the_only_answer() {
    let scene = failing(vec![
        ("m.f", &["ValueError"], err(&["Parse"])),
        ("m.f", &["ValueError"], panics("unwrap")),
        ("m.g", &["ValueError"], panics("assert")),
        ("m.h", &["ValueError"], panics("attempt to add with overflow")),
    ]);
    assert_eq!(
        lines(&scene),
        [r#"errors/ValueError = ["Parse"]"#, r#"function/m.g/errors/ValueError = ["panic"]"#]
    );
    let hints = suggest(&scene.report(), &scene.api).hints;
    assert!(
        hints
            .iter()
            .any(|hint| hint.name == "m.f" && hint.text.contains("will count as divergences"))
    );
}

#[test]
fn no_line_turns_a_divergence_into_a_match() {
    let key: &[&str] = &["KeyError", "LookupError"];
    let mut scene = failing(vec![("m.f", key, err(&["Missing"])), ("m.g", key, err(&["Missing"]))]);
    scene
        .rules
        .terms
        .functions
        .entry("m.g".into())
        .or_default()
        .errors
        .insert("LookupError".into(), strings(&["None"]));
    assert_eq!(lines(&scene), [r#"function/m.f/errors/KeyError = ["Missing"]"#]);
}

#[test]
fn narrowed_vectors_get_the_setting_that_fits_their_cause() {
    let optional = Type::union([Type::Int, Type::None]);
    let rows = [
        (Origin::Edge, Type::Int, int(-1), too_wide(), "inputs/fit_port = true"),
        (
            Origin::Test,
            Type::Int,
            int(-1),
            too_wide(),
            r#"function/m.f/requires = "0 <= a <= 4294967295""#,
        ),
        (
            Origin::Test,
            Type::List(Type::Int.into()),
            list(&[200]),
            cannot("i8 cannot hold it", true),
            r#"function/m.f/requires = "all(-128 <= a_ <= 127 for a_ in a)""#,
        ),
        (
            Origin::Edge,
            Type::Str,
            text("x"),
            cannot("the port has no such parameter", false),
            r#"function/m.f/fixed = "a='EUR'""#,
        ),
        (
            Origin::Edge,
            optional,
            Value::None,
            cannot("i64 cannot hold None", false),
            r#"function/m.f/requires = "a is not None""#,
        ),
    ];
    for (origin, ty, value, answer, expected) in rows {
        let mut scene = Scene::default();
        let param = &mut scene.declare("m.f").params[0];
        (param.ty, param.default) = (ty, Some(text("EUR")));
        scene.sequence(origin, vec![("m.f", vec![value], returns(int(1)), answer)]);
        assert_eq!(lines(&scene), [expected]);
        let why = &suggest(&scene.report(), &scene.api).settings[0].why;
        assert_eq!(why.contains("the project's own tests"), origin == Origin::Test, "{why}");
        scene.waive("m.f");
        assert_eq!(lines(&scene), [""; 0]);
    }
}

#[test]
fn guesses_are_shown_and_never_written() {
    let mut scene = Scene::default();
    scene.declare("m.untyped");
    scene.declare("m.renamed");
    scene.unbound.insert("m.renamed".into());
    scene.call(
        "m.save",
        vec![],
        pyrity_corpora::Outcome {
            effects: pyrity_corpora::Effects {
                outside: strings(&["writes a file"]),
                ..Default::default()
            },
            ..returns(Value::None)
        },
        gives(Value::None),
    );
    let suggestions = suggest(&scene.report(), &scene.api);
    let options = suggestions.hints.iter().flat_map(|hint| &hint.options);
    let keys: Vec<_> = options.map(|option| option.key.join("/")).collect();
    assert_eq!(keys, ["function/m.renamed/rust", "function/m.save/effects"]);
    assert!(suggestions.hints[2].text.contains(r#"`types` under [function."m.untyped"]"#));
    assert!(suggestions.settings.is_empty());
}
