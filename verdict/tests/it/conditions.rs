//! The settings that a report lists as narrowing its claim.

use pyrity_corpora::{ArrayType, Dtype, FloatDomain, Param, Signature, TextDomain, Type};
use pyrity_verdict::{Condition, EffectsPolicy, FunctionRules, PathCompare};

use crate::scene::*;

#[test]
fn conditions_list_each_setting_once_and_the_largest_error_that_a_match_needed() {
    let mut scene = matching();
    scene.map("ValueError", &["Err"]);
    scene.rules.terms.exclude = strings(&["m.old"]);
    scene.rules.terms.default.fit_port = true;
    let mut own = scene.rules.terms.default.clone();
    (own.requires, own.compare.abs) = (Some("a > 0".into()), Some(0.5));
    scene.rules.terms.functions.insert("m.g".into(), own);
    for port in [1.25, 1.125, 9.0] {
        scene.call("m.g", vec![float(port)], returns(float(1.0)), gives(float(port)));
    }
    let conditions: Vec<_> = scene
        .report()
        .conditions
        .iter()
        .map(|condition| format!("{} {}: {}", condition.name, condition.kind, condition.detail))
        .collect();
    assert_eq!(
        conditions,
        [
            "m.old exclude: what matches is out of scope",
            "* domain: generated ints and dtypes fit the port's types",
            "* errors: ValueError = [\"Err\"]",
            "m.g requires: a > 0",
            "m.g tolerance: rel = 1e-13, abs = 0.5; the largest error seen is 2.0e-1 relative, 2.5e-1 absolute",
        ]
    );
}

#[test]
#[rustfmt::skip]
fn a_setting_is_listed_where_it_is_set_and_not_where_it_is_inherited() {
    type Row = (fn(&mut FunctionRules), &'static str);
    let rows: [Row; 8] = [
        (|rules| rules.domain.generate = false, "domain"),
        (|rules| rules.domain.int.min = 0, "domain"),
        (|rules| rules.domain.float = FloatDomain::Finite, "domain"),
        (|rules| rules.domain.text = TextDomain::Ascii, "domain"),
        (|rules| rules.effects = EffectsPolicy::Ignore, "effects"),
        (|rules| rules.compare.rel = Some(0.5), "tolerance"),
        (|rules| rules.compare.unordered = Some(true), "unordered"),
        (|rules| _ = rules.compare.paths.insert("a".parse().unwrap(), PathCompare { unordered: true, ..Default::default() }), "unordered"),
    ];
    for (set, kind) in rows {
        let (wide, mut narrow) = <(FunctionRules, FunctionRules)>::default();
        set(&mut narrow);
        for (default, own, name) in [(&narrow, &narrow, "*"), (&wide, &narrow, "m.f"), (&narrow, &wide, "*")] {
            let mut scene = matching();
            scene.rules.terms.default = default.clone();
            scene.rules.terms.functions.insert("m.f".into(), own.clone());
            // A function's own tolerance is listed even where it is the tighter one.
            let tighter = (kind == "tolerance" && own == &wide).then(|| "m.f tolerance".to_owned());
            let expected = Vec::from_iter([format!("{name} {kind}")].into_iter().chain(tighter));
            let listed = scene.report().conditions.into_iter().map(|it| format!("{} {}", it.name, it.kind));
            assert_eq!(Vec::from_iter(listed), expected);
        }
    }
}

#[test]
fn a_dtype_that_no_hint_names_is_a_condition() {
    let taking = |dtype| {
        let ty = Type::Array(ArrayType { dtype, ..ArrayType::default() });
        let params = vec![Param { name: "x".into(), ty, ..Param::default() }];
        Signature { params, ..Signature::default() }
    };
    let generic = |now, hinted, built: &[Dtype]| {
        let casts =
            built.iter().map(|dtype| [("x".to_owned(), *dtype)].into()).enumerate().collect();
        Some(Condition::dtypes(&taking(now), Some(&taking(hinted)), &casts)?.detail)
    };
    assert_eq!(generic(None, None, &Dtype::ALL), None);
    assert!(
        generic(None, None, &[Dtype::Float32])
            .unwrap()
            .ends_with("only float32 or float64 for `x`")
    );
    assert!(generic(None, None, &Dtype::ALL[1..]).unwrap().ends_with("have no bool for `x`"));
    let tied = Dtype::ALL.map(|it| [("x".to_owned(), it), ("y".to_owned(), it)].into());
    let tied = Condition::dtypes(&taking(None), None, &tied.into_iter().enumerate().collect());
    assert!(tied.unwrap().detail.ends_with("have one dtype for `x` and `y`"));
    let detail = |now, hinted| generic(now, hinted, &[]);
    let bytes = Some(Dtype::UInt8);
    assert_eq!(detail(bytes, bytes), None);
    assert!(detail(bytes, None).unwrap().ends_with("only uint8 for `x`"));
    assert!(detail(None, None).unwrap().ends_with("only float64 for `x`"));
}
