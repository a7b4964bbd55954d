//! Statuses, the claim, and each reason for which the gate fails.

use pyrity_corpora::{Coverage, CoveredPath, End, Hash, Kind, Origin, Outcome, Point};
use pyrity_verdict::FailureKind::{self, *};
use pyrity_verdict::{
    Approval, Drift, LaneName, Mutant, Mutants, Report, Share, Status, Tally, Waiver,
};

use crate::scene::*;

fn narrow(scene: &mut Scene) {
    scene.call("m.f", ints(&[-1]), returns(int(1)), too_wide());
}

fn lenient(scene: &mut Scene) {
    scene.diverges("m.f", 50);
    scene.rules.terms.gate.threshold = 0.95;
}

/// Lines 1 and 2 are reached by a matched vector, and line 3 by one that is waived.
fn cover(scene: &mut Scene, floor: f64) {
    let waived = scene.call("m.f", ints(&[-1]), returns(int(1)), too_wide());
    scene.waive("m.f");
    let points = [(1, None), (2, None), (2, Some(0)), (2, Some(1)), (3, None)]
        .map(|(line, branch)| Point { path: "m.py".into(), line, branch });
    let routes = vec![
        CoveredPath { points: vec![0, 1, 2], vectors: vec![scene.vectors[0].0.id] },
        CoveredPath { points: vec![0, 3, 4], vectors: vec![waived] },
    ];
    scene.coverage.insert("m.f".into(), Coverage { points: points.into(), routes });
    scene.rules.terms.gate.coverage = floor;
}

fn half_caught(scene: &mut Scene, floor: f64) {
    scene.extras.mutants =
        Some(Mutants { caught: 1, unviable: 5, survivors: vec![Mutant::default()] });
    scene.rules.terms.gate.mutants = floor;
    scene.rules.terms.gate.lanes = vec![LaneName::Mutants];
}

/// A critical constructor, which the corpus holds with one more call.
fn critical_sequence(scene: &mut Scene, kind: Kind, answer: i64) {
    scene.rules.terms.gate.threshold = 0.9;
    scene.matches("m.C.last", 0..1);
    scene.declare("m.C.last").kind = kind;
    let step = |name, answer| (name, vec![], returns(int(1)), gives(int(answer)));
    scene.sequence(Origin::Config, vec![step("m.C.__init__", 1), step("m.C.last", answer)]);
    let first = scene.vectors.last().unwrap().0.input.calls[0].clone();
    scene.rules.critical.push(first.into());
}

/// A critical method, named without the constructor that the corpus gives it.
fn critical_method(scene: &mut Scene, origin: Origin, outcomes: usize) {
    scene.matches("m.C.last", 0..1);
    let step = |name| (name, vec![], returns(int(1)), gives(int(1)));
    scene.sequence(origin, vec![step("m.C.__init__"), step("m.C.last")]);
    let vector = &mut scene.vectors.last_mut().unwrap().0;
    vector.outcomes.truncate(outcomes);
    scene.rules.critical.push(vector.input.calls[1].clone().into());
}

#[test]
#[rustfmt::skip]
fn the_gate_fails_for_each_reason_and_no_other() {
    let rows: &[(&str, Change, u8, &[FailureKind])] = &[
        ("all matched", |_| {}, 0, &[]),
        ("nothing at all", |s| *s = Scene::default(), 3, &[NothingMatched]),
        ("a divergence", |s| _ = s.diverges("m.f", 50), 1, &[Threshold]),
        ("exactly at the threshold", lenient, 0, &[]),
        ("just below it", |s| { lenient(s); narrow(s) }, 1, &[Threshold]),
        ("a module's own threshold", |s| { lenient(s); s.rules.terms.thresholds.insert("m".into(), 1.0); }, 1, &[Threshold]),
        ("the run's threshold", |s| { lenient(s); s.rules.terms.gate.overall = 0.96 }, 1, &[Threshold]),
        ("a small module beside a large one", |s| { s.rules.terms.gate.threshold = 0.9; s.matches("n.g", 0..1); s.diverges("n.g", 5); }, 1, &[Threshold]),
        ("a critical match", |s| { lenient(s); s.critical(3) }, 0, &[]),
        ("a critical divergence", |s| { lenient(s); s.critical(50) }, 1, &[Critical]),
        ("a critical call that is missing", |s| s.critical(99), 3, &[Critical]),
        ("a critical call that is waived", |s| { narrow(s); s.waive("m"); s.critical(-1) }, 3, &[Critical]),
        ("a function without inputs", |s| { s.rules.terms.gate.threshold = 0.5; s.declare("m.g"); }, 3, &[NotRun]),
        ("the same, waived", |s| { s.declare("m.g"); s.waive("m.g"); }, 0, &[]),
        ("a module that cannot be read", |s| { s.rules.terms.gate.threshold = 0.5; s.api.modules.get_mut("m").unwrap().fault = Some("bad".into()) }, 3, &[NotRun]),
        ("the same, waived", |s| { s.api.modules.entry("n".into()).or_default().fault = Some("bad".into()); s.waive("n"); }, 0, &[]),
        ("a module that does not import", |s| _ = s.import_errors.insert("n".into(), "bad".into()), 3, &[Threshold, NotRun]),
        ("a waived quarantine", |s| { s.call("m.f", vec![], End::Unstable.into(), gives(int(1))); s.waive("m"); }, 0, &[]),
        ("a divergence beside waived vectors", |s| { narrow(s); s.waive("m.f"); s.diverges("m.f", 50); }, 1, &[Threshold]),
        ("every divergence waived", |s| { s.waive("m.f").diverged = true; s.diverges("m.f", 50); }, 0, &[]),
        ("its call waived", |s| { s.waive_call("m.f", 50); s.diverges("m.f", 50); }, 0, &[]),
        ("another call waived", |s| { s.waive_call("m.f", 51); s.diverges("m.f", 50); }, 1, &[Threshold, UnusedWaiver]),
        ("`when` is true", |s| { s.waive("m.f").when = Some("a".into()); s.call("m.f", vec![], Outcome { when: strings(&["a"]), ..returns(int(1)) }, gives(int(2))); }, 0, &[]),
        ("`when` is false", |s| { s.waive("m.f").when = Some("a".into()); s.diverges("m.f", 50); }, 1, &[Threshold, UnusedWaiver]),
        ("another function's waiver", |s| { narrow(s); s.waive("m.g"); }, 3, &[Threshold, UnusedWaiver]),
        ("a waiver's last day", |s| { narrow(s); s.waive("m.f").expires = Some(TODAY) }, 0, &[]),
        ("the day after", |s| { narrow(s); s.waive("m.f").expires = TODAY.yesterday().ok() }, 3, &[ExpiredWaiver]),
        ("enough coverage", |s| cover(s, 0.66), 0, &[]),
        ("too little", |s| cover(s, 0.67), 3, &[FailureKind::Coverage]),
        ("none measured", |s| s.rules.terms.gate.coverage = 0.1, 3, &[FailureKind::Coverage]),
        ("enough mutants", |s| half_caught(s, 0.5), 0, &[]),
        ("too few", |s| half_caught(s, 0.6), 3, &[FailureKind::Mutants]),
        ("lanes that were not run", |s| s.rules.terms.gate.lanes = vec![LaneName::CargoTest, LaneName::Mutants], 3, &[FailureKind::Mutants, FailureKind::Lane]),
        ("a failed lane", |s| s.extras.lanes.push(cargo_test(false)), 3, &[FailureKind::Lane]),
        ("a passed lane", |s| { s.rules.terms.gate.lanes = vec![LaneName::CargoTest]; s.extras.lanes.push(cargo_test(true)) }, 0, &[]),
        ("a floor for mutants and no score", |s| s.rules.terms.gate.mutants = 0.1, 3, &[FailureKind::Mutants]),
        ("no coverage of a waived module", |s| { s.half_cover("m.f"); s.half_cover("n.g"); s.waive("n"); s.rules.terms.gate.coverage = 0.5 }, 0, &[]),
        ("a call's waiver for a function without inputs", |s| { s.declare("m.g"); s.waive_call("m.g", 1); }, 3, &[Threshold, NotRun, UnusedWaiver]),
        ("a critical sequence and its last reads", |s| critical_sequence(s, Kind::Attribute, 1), 0, &[]),
        ("one of which differs", |s| critical_sequence(s, Kind::Attribute, 2), 1, &[Critical]),
        ("a longer sequence in its place", |s| critical_sequence(s, Kind::Method, 1), 3, &[Critical]),
        ("a critical call without an outcome", |s| { s.critical(0); s.vectors[0].0.outcomes.clear() }, 3, &[Critical]),
        ("a critical method", |s| critical_method(s, Origin::Config, 2), 0, &[]),
        ("on an instance that a search made", |s| critical_method(s, Origin::Explored, 2), 3, &[Critical]),
        ("whose sequence ends before it", |s| critical_method(s, Origin::Config, 1), 3, &[Critical]),
        ("no approval", |s| s.rules.terms.gate.approval = true, 3, &[FailureKind::Approval]),
        ("an approval", |s| { s.rules.terms.gate.approval = true; s.extras.approval = Approval::Approved { by: "CI".into(), digest: Hash::of(b"") } }, 0, &[]),
        ("drift", |s| s.extras.drift.push(Drift::default()), 3, &[FailureKind::Drift]),
    ];
    for (name, change, exit, expected) in rows {
        let mut scene = matching();
        change(&mut scene);
        let report = scene.report();
        assert_eq!((report.exit_code(), failures(&report).as_slice()), (*exit, *expected), "{name}");
    }
}

#[test]
fn a_missed_threshold_says_what_was_needed() {
    for (threshold, needed) in [(1.0, "all"), (0.99, "a share of 0.99")] {
        let mut scene = matching();
        narrow(&mut scene);
        scene.rules.terms.gate.threshold = threshold;
        let expected = format!("m has 19 of 20 vectors matched or waived, and needs {needed}");
        assert_eq!(scene.report().gate.reasons, [expected]);
    }
}

#[test]
fn a_waiver_says_what_it_covers() {
    let rows = [
        (None, None, false, "vectors that are not run or quarantined"),
        (None, None, true, "every vector that does not match"),
        (Some("1"), Some("a"), false, "the call (1) when a"),
    ];
    for (call, when, diverged, extent) in rows {
        let [call, when] = [call, when].map(|text| text.map(String::from));
        assert_eq!(Waiver { call, when, diverged, ..Waiver::default() }.extent(), extent);
    }
}

#[test]
fn the_mutation_score_is_a_lane_beside_the_others() {
    for (floor, passed) in [(0.5, true), (0.6, false)] {
        let mut scene = matching();
        half_caught(&mut scene, floor);
        scene.extras.lanes.push(cargo_test(true));
        let lanes = scene.report().extras.lanes.into_iter().map(|lane| (lane.name, lane.passed));
        assert_eq!(
            Vec::from_iter(lanes),
            [(LaneName::CargoTest, true), (LaneName::Mutants, passed)]
        );
    }
}

#[test]
fn a_running_tally_has_the_counts_and_the_status_of_its_report() {
    let mut scene = matching();
    narrow(&mut scene);
    let mut tally = Tally::default();
    for (vector, answers) in &scene.vectors {
        tally.add(&scene.rules, &scene.api, vector, answers);
    }
    assert_eq!(tally.counts(), scene.report().counts);
    assert_eq!(tally.counts().status().to_string(), "partial");
}

#[test]
fn a_passed_gate_below_one_says_that_the_port_is_not_equivalent() {
    let mut scene = matching();
    lenient(&mut scene);
    let report = scene.report();
    assert_eq!((report.gate.passed, report.assurance.achieved), (true, false));
    assert_eq!(report.claim, "NOT EQUIVALENT: parity_ratio 0.9500 (19 of 20 vectors).");
    assert_eq!(Share { reached: 999_999, total: 1_000_000 }.ratio(), Some(0.9999));
    assert_eq!(Scene::default().report().parity_ratio, None);
}

#[test]
fn coverage_counts_matched_vectors_only() {
    let mut scene = matching();
    cover(&mut scene, 0.0);
    let coverage = scene.report().function("m.f").unwrap().coverage.clone().unwrap();
    assert_eq!(
        (coverage.lines, coverage.branches),
        (Share { reached: 2, total: 3 }, Share { reached: 1, total: 2 })
    );
    assert_eq!(
        (coverage.unreached[0].path.as_str(), coverage.unreached[0].lines.as_slice()),
        ("legacy/m.py", &[3][..])
    );
}

#[test]
#[rustfmt::skip]
fn an_edited_report_disagrees_with_itself() {
    let mut scene = matching();
    scene.diverges("m.f", 50);
    let edits: [fn(&mut Report); 7] = [
        |report| report.parity_ratio = Some(1.0),
        |report| report.claim = "The port is equivalent.".into(),
        |report| report.assurance.achieved = true,
        |report| report.gate = pyrity_verdict::Gate { passed: true, ..Default::default() },
        |report| report.modules[0].status = Status::Matched,
        |report| report.modules[0].functions[0].findings.clear(),
        |report| report.modules[0].functions[0].counts.matched = u64::MAX,
    ];
    for edit in edits {
        let mut report = scene.report();
        edit(&mut report);
        assert!(!report.inconsistencies().is_empty());
    }
    let newer = Report::from_json(r#"{"format": 3, "provenance": {"version": "9.1.0"}}"#).unwrap_err();
    assert!(newer.to_string().contains("pyrity 9.1.0 or later"));
}

#[test]
fn a_report_grows_by_only_the_key_of_each_vector() {
    let size = |vectors: i64| {
        let mut scene = Scene::default();
        scene.matches("m.f", 0..vectors);
        for n in vectors..2 * vectors {
            scene.diverges("m.f", n);
            scene.call(
                "m.f",
                ints(&[-n]),
                End::Failed(format!("exits with {n}")).into(),
                gives(int(1)),
            );
        }
        serde_json::to_string(&scene.report()).unwrap().len()
    };
    // One that diverges has its key in its finding too.
    assert!(size(5000) < size(1000) + (3 + 1) * 4000 * 16 + 200);
}
