//! What a baseline excuses, and what it does not.

use pyrity_corpora::{Origin, TextDomain};
use pyrity_verdict::FailureKind::{self, *};
use pyrity_verdict::{Effects, PathCompare, RatchetError, Report, Status, ratchet};

use crate::scene::*;

/// A port in progress: `m.f(0)` diverges, and `m.g` is not ported.
fn in_progress(matched: i64) -> Scene {
    let mut scene = Scene::default();
    scene.diverges("m.f", 0);
    scene.matches("m.f", 1..matched);
    scene.call("m.g", vec![], returns(int(1)), unbound());
    scene.unbound.insert("m.g".into());
    scene.map("ValueError", &["Err"]);
    scene.rules.terms.default.compare.rel = Some(1e-6);
    scene
}

fn witness(scene: &mut Scene, answer: pyrity_corpora::Answer) -> pyrity_corpora::VectorId {
    scene.sequence(Origin::Witness, vec![("m.f", ints(&[-9]), returns(int(1)), answer)])
}

fn held(mut report: Report, baseline: &Report) -> Report {
    ratchet(&mut report, baseline).unwrap();
    assert_eq!(report.inconsistencies(), [""; 0]);
    report
}

#[test]
#[rustfmt::skip]
fn the_gate_passes_while_nothing_got_worse() {
    type Row = (&'static str, fn(&mut Scene), &'static [FailureKind]);
    let rows: &[Row] = &[
        ("nothing changed", |_| {}, &[]),
        ("a mended vector", |s| s.vectors[0].1 = vec![gives(int(0))], &[]),
        ("more vectors", |s| s.matches("m.f", 5000..5005), &[]),
        ("another witness of the known fault", |s| _ = witness(s, gives(int(2))), &[]),
        ("a witness of a new fault", |s| _ = witness(s, panics("no")), &[Regression]),
        ("a new vector that diverges", |s| _ = s.diverges("m.f", 5000), &[Regression]),
        ("a new function that diverges", |s| _ = s.diverges("m.h", 1), &[Regression]),
        ("one mended and one broken", |s| { s.vectors[0].1 = vec![gives(int(0))]; s.vectors[1].1 = vec![gives(text("x"))] }, &[Regression]),
        ("a match that is now narrowed", |s| s.vectors[1].1 = vec![too_wide()], &[Regression]),
        ("a deleted divergence", |s| _ = s.vectors.remove(0), &[Regression]),
        ("a replaced vector", |s| { s.vectors.remove(1); s.matches("m.f", 5000..5001) }, &[Regression]),
        ("a deleted function", |s| _ = s.api.functions.remove("m.g"), &[Regression]),
        ("a tighter tolerance", |s| s.rules.terms.default.compare.rel = None, &[]),
        ("a looser one", |s| s.rules.terms.default.compare.rel = Some(1e-5), &[Loosened]),
        ("a looser one at a path", |s| _ = s.rules.terms.default.compare.paths.insert("result.x".parse().unwrap(), PathCompare { abs: Some(1.0), ..Default::default() }), &[Loosened]),
        ("free order", |s| s.rules.terms.default.compare.unordered = Some(true), &[Loosened]),
        ("a tighter error map", |s| s.map("ValueError", &["ParseError"]), &[]),
        ("a looser one", |s| s.map("ValueError", &["Err", "panic"]), &[Loosened]),
        ("a class that is no longer mapped", |s| s.rules.terms.default.errors.clear(), &[Loosened]),
        ("fewer ints", |s| s.rules.terms.default.domain.int.min = 0, &[Loosened]),
        ("less text", |s| s.rules.terms.default.domain.text = TextDomain::Ascii, &[Loosened]),
        ("ignored effects", |s| s.rules.terms.default.effects = Effects::Ignore, &[Loosened]),
        ("one function's domain", |s| s.rules.terms.functions.entry("m.f".into()).or_insert(s.rules.terms.default.clone()).requires = Some("a".into()), &[Loosened]),
        ("an exclusion", |s| s.rules.terms.exclude = strings(&["x"]), &[Loosened]),
        ("a lower threshold", |s| s.rules.terms.gate.threshold = 0.5, &[Loosened]),
        ("a new waiver", |s| _ = s.waive("m.g"), &[Loosened]),
        ("an unused one", |s| _ = s.waive("m.f"), &[UnusedWaiver, Loosened]),
    ];
    // The second size is past what a ledger lists one by one.
    for matched in [5, 700] {
        let baseline = in_progress(matched).report();
        for (name, change, expected) in rows {
            let mut scene = in_progress(matched);
            change(&mut scene);
            assert_eq!(failures(&held(scene.report(), &baseline)), *expected, "{name}");
        }
    }
}

#[test]
fn a_ratchet_leaves_the_status_alone_and_its_report_serves_as_the_next_baseline() {
    let scene = in_progress(5);
    let report = held(scene.report(), &scene.report());
    assert_eq!((report.status, report.exit_code()), (Status::Diverged, 0));
    assert!(held(scene.report(), &report).gate.passed);
    assert!(held(scene.shard(1, 2), &report).gate.passed);
    assert!(matches!(ratchet(&mut scene.report(), &scene.shard(1, 2)), Err(RatchetError::Part(_))));
}

#[test]
fn a_waiver_may_not_last_longer_or_cover_more() {
    let with = |expires, diverged| {
        let mut scene = in_progress(5);
        let waiver = scene.waive("m.g");
        (waiver.expires, waiver.diverged) = (expires, diverged);
        scene.report()
    };
    let baseline = with(TODAY.tomorrow().ok(), false);
    assert!(held(with(Some(TODAY), false), &baseline).gate.passed);
    assert_eq!(failures(&held(with(None, false), &baseline)), [Loosened]);
    assert_eq!(failures(&held(with(Some(TODAY), true), &baseline)), [Loosened]);
}

#[test]
fn only_a_witness_that_the_corpus_kept_is_missed() {
    let mut scene = in_progress(5);
    let id = witness(&mut scene, gives(int(2)));
    assert_eq!(failures(&held(in_progress(5).report(), &scene.report())), [Regression]);
    scene.unsaved.insert(id);
    assert!(held(in_progress(5).report(), &scene.report()).gate.passed);
}

#[test]
#[rustfmt::skip]
fn a_tolerance_is_held_at_each_place_whichever_path_decides_it() {
    let with = |paths: &[(&str, f64)]| {
        let mut scene = in_progress(2);
        let rule = |&(path, abs): &(&str, f64)| (path.parse().unwrap(), PathCompare { abs: Some(abs), ..Default::default() });
        let compare = &mut scene.rules.terms.default.compare;
        (compare.abs, compare.paths) = (Some(1.0), paths.iter().map(rule).collect());
        scene.report()
    };
    let rows: [(&[_], &[_], &[FailureKind]); 7] = [
        (&[("result.a", 0.0)], &[], &[Loosened]),
        (&[("result.a", 0.0)], &[("result.a", 0.0), ("result.a.b", 1.0)], &[Loosened]),
        (&[("result.a", 5.0), ("result.a.b", 1.0)], &[("result.a", 5.0)], &[Loosened]),
        (&[("result[1]", 0.0)], &[("result[1]", 0.0), ("result[*].b", 1.0)], &[Loosened]),
        (&[("result.a", 5.0)], &[("result.a.b", 5.0)], &[]),
        (&[("result[*]", 5.0)], &[("result[1]", 5.0)], &[]),
        (&[("result.a", 0.0)], &[("result.a", 0.0), ("result.b", 1.0)], &[]),
    ];
    for (before, now, expected) in rows {
        assert_eq!(failures(&held(with(now), &with(before))), expected, "{before:?} to {now:?}");
    }
}
