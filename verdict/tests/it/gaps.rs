//! What a report says of the vectors that were not compared.

use std::collections::BTreeSet;

use pyrity_corpora::{End, Origin, PortEnd, Reason};
use pyrity_verdict::{Share, Status};

use crate::scene::*;

#[test]
fn what_was_not_compared_is_named_with_its_reason() {
    let mut scene = matching();
    scene.call("m.fails", vec![], raises(&["Odd"]), err(&["Odd"]));
    scene.call("m.idle", vec![], End::Outside.into(), gives(int(1)));
    scene.declare("broken.f");
    scene.import_errors.insert("broken".into(), "no module x".into());
    for function in ["n.a", "n.b"] {
        scene.call(function, vec![], returns(int(1)), unbound());
        scene.unbound.insert(function.into());
    }
    scene.api.modules.get_mut("m").unwrap().imports = strings(&["n"]);
    let report = scene.report();
    let entries: Vec<_> = report
        .not_run
        .iter()
        .map(|entry| (entry.function.as_deref(), entry.reason, entry.vectors))
        .collect();
    assert_eq!(
        entries,
        [
            (Some("broken.f"), Reason::Environment, 1),
            (Some("m.fails"), Reason::OnlyErrors, 1),
            (Some("m.idle"), Reason::NoInputs, 1),
            (None, Reason::Unbound, 2)
        ]
    );
    assert_eq!(
        report.module("n").unwrap().note.as_deref(),
        Some("no Rust counterpart; 1 module imports it")
    );
    assert_eq!(
        (report.status, report.strength.api),
        (Status::Partial, Share { reached: 2, total: 6 })
    );
    assert_eq!(
        report.claim,
        "NOT EQUIVALENT: parity_ratio 0.8000 (20 of 25 vectors); 5 not run; 2 of 3 modules not run."
    );
}

fn skip(scene: &mut Scene, function: &str, reason: Reason, detail: &str) {
    let answer = PortEnd::Skipped { reason, detail: detail.into() };
    scene.call(function, vec![], returns(int(1)), answer.into());
}

fn skip_two(scene: &mut Scene, reason: Reason, details: [&str; 2]) {
    skip(scene, "m.f", reason, details[0]);
    skip(scene, "m.g", reason, details[1]);
}

fn shadow(scene: &mut Scene) {
    let step = |name| (name, vec![], returns(int(1)), gives(int(2)));
    scene.sequence(Origin::Test, vec![step("m.C.__init__"), step("m.C.get")]);
}

#[test]
#[rustfmt::skip]
fn a_gap_has_its_own_detail_and_stands_for_a_module_only_if_nothing_else_is_in_it() {
    use Reason::*;
    let rows: &[(Change, &[&str])] = &[
        (|s| _ = s.declare("m.f"), &["m.f: no input was found or could be generated"]),
        (|s| _ = s.call("m.f", vec![], End::Outside.into(), unbound()), &["m.f: each of its inputs is outside the domain"]),
        (shadow, &["m.C.get: each of its calls follows a divergence"]),
        (|s| { s.matches("m.f", 0..1); shadow(s) }, &["m.C.get: each of its calls follows a divergence"]),
        (|s| { shadow(s); shadow(s); s.vectors[1].0.outcomes[1] = End::Outside.into() }, &["m.C.get: each of its calls follows a divergence"]),
        (|s| { s.matches("m.f", 0..1); s.call("m.f", vec![], raises(&["Odd"]), err(&["Odd"])); }, &[]),
        (|s| _ = s.call("m.f", vec![], End::Unstable.into(), gives(int(1))), &[]),
        (|s| skip(s, "m.f", Unbound, "a"), &["m: a"]),
        (|s| skip_two(s, Unbound, ["a", "b"]), &["m: the port has none of its functions"]),
        (|s| skip_two(s, Environment, ["a", "a"]), &["m: a"]),
        (|s| skip_two(s, Build, ["a", "b"]), &["m.f: a", "m.g: b"]),
        (|s| skip_two(s, Narrowed, ["a", "a"]), &["m.f: a", "m.g: a"]),
        (|s| { skip_two(s, Unbound, ["a", "a"]); s.waive("m.f"); }, &["m.f: a", "m.g: a"]),
        (|s| { skip(s, "m.f", Unbound, "a"); s.matches("m.g", 0..1) }, &["m.f: a"]),
        (|s| { s.matches("m.g", 0..1); s.import_errors.insert("m".into(), "a".into()); }, &["m: the module does not import: a"]),
        (|s| { skip(s, "m.f", Narrowed, "a"); s.import_errors.insert("m".into(), "b".into()); }, &["m: the module does not import: b", "m.f: a"]),
        (|s| { skip(s, "m.f", Narrowed, "a"); s.unbound.insert("m.f".into()); }, &["m: no such function"]),
        (|s| { skip(s, "m.f", Environment, "a"); s.unbound.insert("m.f".into()); }, &["m.f: a"]),
    ];
    for (change, expected) in rows {
        let mut scene = Scene::default();
        change(&mut scene);
        let entries = scene.report().not_run.into_iter();
        let said = entries.map(|entry| format!("{}: {}", entry.function.unwrap_or(entry.module), entry.detail));
        assert_eq!(Vec::from_iter(said), *expected);
    }
}

#[test]
fn a_gap_shows_its_smallest_call_unless_every_call_has_the_same_reason() {
    let example = |reason| {
        let mut scene = matching();
        for n in [300, 2000, 1, 50, 40_000] {
            let answer = PortEnd::Skipped { reason, detail: "a".into() };
            scene.call("m.g", ints(&[n]), returns(int(1)), answer.into());
        }
        scene.report().not_run.remove(0).call
    };
    assert_eq!(example(Reason::Narrowed).as_deref(), Some("g(1)"));
    assert_eq!(example(Reason::Build), None);
}

#[test]
fn a_gap_that_loses_its_own_detail_loses_its_call() {
    let mut scene = matching();
    (0..9).for_each(|n| skip(&mut scene, "m.g", Reason::Narrowed, &n.to_string()));
    let has_call = |scene: &Scene| {
        Vec::from_iter(scene.report().not_run.iter().map(|entry| entry.call.is_some()))
    };
    assert_eq!(has_call(&scene), [[true; 8].as_slice(), &[false]].concat());
    scene.unbound.insert("m.g".into());
    assert_eq!(has_call(&scene), [false]);
}

#[test]
fn the_details_of_each_reason_are_bounded_and_the_rest_still_counted() {
    let mut scene = matching();
    for n in 0..20 {
        skip(&mut scene, "m.g", Reason::Narrowed, &format!("detail {n:02}"));
    }
    skip(&mut scene, "m.g", Reason::Effects, "writes a file");
    let entries = scene.report().not_run.into_iter().map(|entry| (entry.detail, entry.vectors));
    let mut expected = Vec::from_iter((0..8).map(|n| (format!("detail {n:02}"), 1)));
    expected.extend([("writes a file".into(), 1), ("other cases of the same kind".into(), 12)]);
    assert_eq!(Vec::from_iter(entries), expected);
}

#[test]
fn each_reason_has_a_risk_of_its_own() {
    use Reason::*;
    let reasons = [Unbound, Signature, Build, Stub, Narrowed, Unobserved, Effects, Environment];
    let mut scene = matching();
    reasons.iter().for_each(|&reason| skip(&mut scene, "m.g", reason, "a"));
    let risks = BTreeSet::from_iter(scene.report().not_run.into_iter().map(|entry| entry.risk));
    assert_eq!(risks.len(), reasons.len());
}

#[test]
fn redaction_hides_only_how_the_python_failed_on_a_secret() {
    let detail = |name, outcome, answer| {
        let mut scene = Scene::default();
        scene.rules.redact = strings(&[name]);
        scene.call("m.f", ints(&[1]), outcome, answer);
        scene.report().not_run.remove(0).detail
    };
    let failed = || End::Failed("out of memory".into()).into();
    assert!(!detail("a", failed(), gives(int(1))).contains("out of memory"));
    assert!(detail("other", failed(), gives(int(1))).contains("out of memory"));
    assert!(detail("a", returns(int(1)), too_wide()).contains("u32 cannot hold it"));
}

#[test]
fn a_function_that_diverges_was_compared_even_under_a_waiver() {
    let mut scene = matching();
    scene.diverges("m.g", 1);
    scene.diverges("m.h", 1);
    scene.waive("m.h").diverged = true;
    let report = scene.report();
    assert_eq!(report.strength.api, Share { reached: 3, total: 3 });
    assert_eq!(
        (report.modules[0].note.as_ref(), report.function("m.f").unwrap().returned),
        (None, 19)
    );
}

#[test]
fn each_pair_of_errors_is_listed_once_up_to_a_bound() {
    let listed = |errors: &[(String, i64)]| {
        let mut scene = Scene::default();
        scene.waive_call("m.f", 1);
        // Each comes twice, so that both halves of the tally meet them all.
        for (class, n) in errors.iter().flat_map(|error| [error; 2]) {
            scene.call("m.f", ints(&[*n]), raises(&[class]), err(&["String"]));
        }
        scene.report().function("m.f").unwrap().error_pairs.len()
    };
    assert_eq!(listed(&[("A".into(), 0), ("B".into(), 0)]), 2);
    assert_eq!(listed(&[("A".into(), 0), ("A".into(), 1), ("A".into(), 2)]), 2);
    assert_eq!(listed(&Vec::from_iter((2..100).map(|n| (format!("E{n}"), n)))), 64);
}

#[test]
fn a_narrowed_parameter_is_marked_if_any_of_its_inputs_was_given() {
    let mut scene = Scene::default();
    for (n, origin) in [(1, Origin::Explored), (2, Origin::Test)] {
        scene.sequence(origin, vec![("m.f", ints(&[n]), returns(int(1)), too_wide())]);
    }
    assert!(scene.report().function("m.f").unwrap().narrowed[0].given);
}
