//! Statuses, the claim, and each reason for which the gate fails.

use pyrity_corpora::{Call, Coverage, End, Hash, Outcome, Point, Reason, Route};
use pyrity_verdict::FailureKind::{self, *};
use pyrity_verdict::{
    Approval, Drift, Lane, LaneName, MergeError, Mutant, Mutants, Part, Report, Shard, Share,
    Status, merge,
};

use crate::scene::*;

type Change = fn(&mut Scene);

fn matching() -> Scene {
    let mut scene = Scene::default();
    scene.matches("m.f", 0..19);
    scene
}

fn narrow(scene: &mut Scene) {
    scene.call("m.f", ints(&[-1]), returns(int(1)), too_wide());
}

fn lenient(scene: &mut Scene) {
    scene.diverges("m.f", 50);
    scene.rules.terms.gate.threshold = 0.95;
}

fn critical(scene: &mut Scene, n: i64) {
    scene.rules.critical.push(Call::new("m.f", args(ints(&[n]))).into());
}

/// Lines 1 and 2 are reached by a matched vector, and line 3 by one that is waived.
fn cover(scene: &mut Scene, floor: f64) {
    let waived = scene.call("m.f", ints(&[-1]), returns(int(1)), too_wide());
    scene.waive("m.f");
    let points = [(1, None), (2, None), (2, Some(0)), (2, Some(1)), (3, None)]
        .map(|(line, branch)| Point { path: "m.py".into(), line, branch });
    let routes = vec![
        Route { points: vec![0, 1, 2], vectors: vec![scene.vectors[0].0.id] },
        Route { points: vec![0, 3, 4], vectors: vec![waived] },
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
        ("a critical match", |s| { lenient(s); critical(s, 3) }, 0, &[]),
        ("a critical divergence", |s| { lenient(s); critical(s, 50) }, 1, &[Critical]),
        ("a critical call that is missing", |s| critical(s, 99), 3, &[Critical]),
        ("a critical call that is waived", |s| { narrow(s); s.waive("m"); critical(s, -1) }, 3, &[Critical]),
        ("a function without inputs", |s| { s.rules.terms.gate.threshold = 0.5; s.declare("m.g"); }, 3, &[NotRun]),
        ("the same, waived", |s| { s.declare("m.g"); s.waive("m.g"); }, 0, &[]),
        ("a module that cannot be read", |s| { s.rules.terms.gate.threshold = 0.5; s.api.modules.get_mut("m").unwrap().fault = Some("bad".into()) }, 3, &[NotRun]),
        ("the same, waived", |s| { s.api.modules.entry("n".into()).or_default().fault = Some("bad".into()); s.waive("n"); }, 0, &[]),
        ("a module that does not import", |s| _ = s.import_errors.insert("n".into(), "bad".into()), 3, &[Threshold, NotRun]),
        ("a waived quarantine", |s| { s.call("m.f", vec![], End::Unstable.into(), gives(int(1))); s.waive("m"); }, 0, &[]),
        ("a divergence beside waived vectors", |s| { narrow(s); s.waive("m.f"); s.diverges("m.f", 50); }, 1, &[Threshold]),
        ("every divergence waived", |s| { s.waive("m.f").diverged = true; s.diverges("m.f", 50); }, 0, &[]),
        ("its call waived", |s| { waive_call(s, 50); s.diverges("m.f", 50); }, 0, &[]),
        ("another call waived", |s| { waive_call(s, 51); s.diverges("m.f", 50); }, 1, &[Threshold, UnusedWaiver]),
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
        ("a failed lane", |s| s.extras.lanes.push(Lane { name: LaneName::CargoTest, passed: false, summary: String::new(), output: String::new() }), 3, &[FailureKind::Lane]),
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

fn waive_call(scene: &mut Scene, n: i64) {
    let waiver = scene.waive("m.f");
    (waiver.call, waiver.args) = (Some(n.to_string()), Some(args(ints(&[n]))));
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
            "* domain: generated ints fit the port's integer types",
            "* errors: ValueError = [\"Err\"]",
            "m.g requires: a > 0",
            "m.g tolerance: rel = 1e-9, abs = 0.5; the largest error seen is 2.0e-1 relative, 2.5e-1 absolute",
        ]
    );
}

#[test]
fn a_part_says_so_and_leaves_unused_waivers_alone() {
    let mut scene = matching();
    scene.waive("m.f");
    let shard = scene.shard(1, 2);
    scene.diverges("n.g", 1);
    for report in [shard, scene.part(Part { shard: None, module: Some("m".into()) })] {
        assert_eq!((report.exit_code(), report.assurance.achieved), (0, false));
        assert!(
            report.claim.starts_with("PART ONLY")
                && !report.claim.to_lowercase().contains("equivalent")
        );
    }
}

#[test]
fn merge_refuses_a_missing_doubled_foreign_or_edited_shard() {
    let scene = matching();
    let second = |change: fn(&mut Report)| {
        let mut report = scene.shard(2, 2);
        change(&mut report);
        vec![scene.shard(1, 2), report]
    };
    let rows = [
        (vec![scene.shard(1, 2)], MergeError::Missing { shard: Shard { index: 2, of: 2 } }),
        (
            vec![scene.shard(1, 2); 2],
            MergeError::Doubled { report: 1, shard: Shard { index: 1, of: 2 } },
        ),
        (vec![scene.report()], MergeError::NotAShard { report: 0 }),
        (
            vec![scene.shard(1, 2), scene.shard(2, 3)],
            MergeError::Foreign { report: 1, what: "number of shards" },
        ),
        (
            second(|report| report.provenance.port = Hash::of(b"x")),
            MergeError::Foreign { report: 1, what: "port" },
        ),
        (second(|report| report.modules.clear()), MergeError::Edited { report: 1 }),
    ];
    for (reports, expected) in rows {
        assert_eq!(merge(reports, TODAY).unwrap_err(), expected);
    }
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
    let newer = Report::from_json(r#"{"format": 2, "provenance": {"version": "9.1.0"}}"#).unwrap_err();
    assert!(newer.to_string().contains("pyrity 9.1.0 or later"));
}

#[test]
fn the_size_of_a_report_does_not_follow_the_number_of_vectors() {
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
    assert!(size(5000) < size(1000) + 200);
}
