//! What a baseline excuses, and what it does not.

use pyrity_corpora::{FloatDomain, Hash, Origin, TextDomain};
use pyrity_verdict::FailureKind::{self, *};
use pyrity_verdict::{
    Approval, EffectsPolicy, LaneName, Mutants, Part, PathCompare, RatchetError, Report, Status,
    ratchet,
};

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
    let rows: &[(&str, Change, &[FailureKind])] = &[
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
        ("a module that broke", |s| s.api.modules.entry("n".into()).or_default().fault = Some("bad".into()), &[Regression]),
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
        ("ignored effects", |s| s.rules.terms.default.effects = EffectsPolicy::Ignore, &[Loosened]),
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

#[test]
fn an_unsaved_witness_that_matched_is_not_missed_either() {
    let mut scene = in_progress(5);
    let id = witness(&mut scene, gives(int(1)));
    scene.unsaved.insert(id);
    assert!(held(in_progress(5).report(), &scene.report()).gate.passed);
}

#[test]
fn new_vectors_do_not_hide_a_lost_one() {
    // Each vector of a small function in turn, and some of one whose ledger is a sample.
    for (size, lost) in (1..5).map(|at| (5, at..at + 1)).chain([(700, 1..10)]) {
        let mut scene = in_progress(size);
        let baseline = scene.report();
        scene.vectors.drain(lost);
        scene.matches("m.f", 5000..5010);
        assert_eq!(failures(&held(scene.report(), &baseline)), [Regression]);
    }
}

#[test]
fn a_part_is_held_to_the_whole_or_to_the_same_module() {
    let mut scene = in_progress(5);
    let module = |scene: &Scene| scene.part(Part { module: Some("m".into()), ..Part::default() });
    assert!(held(module(&scene), &module(&scene)).gate.passed);
    assert!(matches!(ratchet(&mut scene.report(), &module(&scene)), Err(RatchetError::Part(_))));
    let baseline = scene.report();
    scene.vectors[1].1 = vec![too_wide()];
    assert_eq!(failures(&held(scene.shard(1, 1), &baseline)), [Regression]);
}

/// The failures of a scene with the second change, held to one with the first.
fn between(before: Change, now: Change) -> Vec<FailureKind> {
    let [before, now] = [before, now].map(|change| {
        let mut scene = in_progress(5);
        scene.half_cover("m.f");
        scene.extras.mutants = Some(Mutants { caught: 1, ..Mutants::default() });
        scene.extras.lanes.push(cargo_test(true));
        change(&mut scene);
        scene.report()
    });
    failures(&held(now, &before))
}

#[test]
#[rustfmt::skip]
fn a_demand_may_be_made_and_kept_but_not_dropped() {
    let demands: [Change; 6] = [
        |s| s.rules.terms.gate.overall = 0.1,
        |s| s.rules.terms.gate.coverage = 0.1,
        |s| s.rules.terms.gate.mutants = 0.1,
        |s| s.rules.terms.gate.lanes = vec![LaneName::CargoTest],
        |s| { s.rules.terms.gate.approval = true; s.extras.approval = Approval::Approved { by: "CI".into(), digest: Hash::of(b"") } },
        |s| s.critical(1),
    ];
    for demand in demands {
        let held = [between(|_| {}, demand), between(demand, demand), between(demand, |_| {})];
        assert_eq!(held, [&[][..], &[], &[Loosened]]);
    }
}

#[test]
#[rustfmt::skip]
fn an_allowance_may_be_kept_and_dropped_but_not_made() {
    let allowances: [Change; 9] = [
        |s| _ = s.rules.terms.thresholds.insert("m".into(), 0.5),
        |s| s.rules.terms.default.domain.generate = false,
        |s| s.rules.terms.default.domain.int.max = 9,
        |s| s.rules.terms.default.domain.float = FloatDomain::Finite,
        |s| s.rules.terms.default.domain.text = TextDomain::Ascii,
        |s| s.rules.terms.default.fit_port = true,
        |s| s.rules.terms.default.effects = EffectsPolicy::Ignore,
        |s| s.rules.terms.default.observe = Some("str(result)".into()),
        |s| _ = s.rules.terms.default.compare.paths.insert("a".parse().unwrap(), PathCompare { unordered: true, ..Default::default() }),
    ];
    for allow in allowances {
        let held = [between(allow, allow), between(allow, |_| {}), between(|_| {}, allow)];
        assert_eq!(held, [&[][..], &[], &[Loosened]]);
    }
}

#[test]
#[rustfmt::skip]
fn a_failure_beside_parity_is_excused_only_if_the_baseline_had_it() {
    let rows: [(Change, FailureKind); 4] = [
        (|s| s.critical(0), Critical),
        (|s| s.extras.lanes[0].passed = false, Lane),
        (|s| s.rules.terms.gate.coverage = 0.9, Coverage),
        (|s| { s.extras.mutants = None; s.rules.terms.gate.mutants = 0.9 }, FailureKind::Mutants),
    ];
    for (fail, kind) in rows {
        assert_eq!([between(fail, fail), between(|_| {}, fail)], [&[][..], &[kind]]);
    }
    let ported = |s: &mut Scene| { s.matches("n.g", 0..1); s.half_cover("n.g"); s.coverage.remove("m.f"); s.rules.terms.gate.coverage = 0.9 };
    assert_eq!(between(|s| _ = s.declare("n.g"), ported), [], "a module that is only now ported");
}

#[test]
#[rustfmt::skip]
fn a_waiver_of_one_call_is_within_one_of_every_divergence() {
    let all: Change = |s| s.waive("m.f").diverged = true;
    let one: Change = |s| _ = s.waive_call("m.f", 0);
    let flagged: Change = |s| s.waive_call("m.f", 0).diverged = true;
    assert_eq!([between(all, one), between(one, flagged), between(flagged, all)], [&[][..], &[], &[Loosened]]);
}
