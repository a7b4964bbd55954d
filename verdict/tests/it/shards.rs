//! What a part of the corpus may conclude, and how shards add up.

use pyrity_corpora::{End, Hash};
use pyrity_verdict::{Drift, Lane, MergeError, Part, Report, Shard, Speed, merge};

use crate::scene::*;

#[test]
fn a_part_says_so_and_leaves_unused_waivers_alone() {
    let mut scene = matching();
    scene.waive("m.f");
    let shard = scene.shard(1, 2);
    scene.diverges("n.g", 1);
    let module = scene.part(Part { module: Some("m".into()), ..Part::default() });
    for (report, name) in [(shard, "shard 1/2"), (module, "module m")] {
        assert_eq!((report.exit_code(), report.assurance.achieved), (0, false));
        assert!(
            report.claim.starts_with(&format!("PART ONLY ({name})"))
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
        (
            second(|report| report.terms.gate.threshold = 0.5),
            MergeError::Foreign { report: 1, what: "config" },
        ),
        (second(|report| report.modules.clear()), MergeError::Edited { report: 1 }),
        (second(|report| report.claim.clear()), MergeError::Edited { report: 1 }),
    ];
    let blamed = Vec::from_iter(rows[..3].iter().map(|(_, error)| error.report()));
    assert_eq!(blamed, [None, Some(1), Some(0)]);
    for (reports, expected) in rows {
        assert_eq!(merge(reports, TODAY).unwrap_err(), expected);
    }
}

#[test]
#[rustfmt::skip]
fn a_shard_leaves_to_the_merge_what_another_shard_may_hold() {
    let changes: [Change; 4] = [
        |s| s.critical(99),
        |s| { s.half_cover("m.f"); s.rules.terms.gate.coverage = 0.9 },
        |s| _ = s.call("m.g", vec![], raises(&["Odd"]), err(&["Odd"])),
        |s| _ = s.call("n.g", vec![], End::Outside.into(), gives(int(1))),
    ];
    for change in changes {
        let mut scene = matching();
        change(&mut scene);
        let shards = vec![scene.shard(1, 2), scene.shard(2, 2)];
        assert!(shards.iter().all(|shard| shard.gate.passed));
        let merged = merge(shards, TODAY).unwrap();
        assert_eq!((merged.exit_code(), merged), (3, scene.report()));
    }
}

#[test]
fn a_lane_that_fails_in_any_shard_fails_the_merge() {
    let (pass, fail) = (Some(true), Some(false));
    for results in [[pass, fail], [fail, pass], [None, fail], [fail, fail], [pass, pass]] {
        let shard = |(index, passed): (u32, Option<bool>)| {
            let mut scene = matching();
            let lane = |passed| Lane { summary: index.to_string(), ..cargo_test(passed) };
            scene.extras.lanes.extend(passed.map(lane));
            scene.shard(index, 2)
        };
        let merged = merge((1..).zip(results).map(shard).collect(), TODAY).unwrap();
        let first_failed = results.iter().position(|result| *result == fail);
        let summary = (first_failed.unwrap_or(0) + 1).to_string();
        assert_eq!(merged.gate.passed, first_failed.is_none());
        assert_eq!(merged.extras.lanes, [Lane { summary, ..cargo_test(merged.gate.passed) }]);
    }
}

#[test]
fn a_merge_adds_up_drift_and_time_and_names_every_machine() {
    let speed = |calls: u32| Speed {
        calls: calls.into(),
        legacy_seconds: 8.0 * f64::from(calls),
        port_seconds: calls.into(),
        ..Speed::default()
    };
    let shard = |(index, machine): (u32, &str)| {
        let mut scene = matching();
        scene.extras.drift.push(Drift { vectors: index.into(), ..Drift::default() });
        scene.extras.speeds.push(speed(index));
        scene.extras.notes = strings(&["everywhere", machine]);
        let mut report = scene.shard(index, 2);
        let on = &mut report.provenance;
        (on.sandbox, on.build, on.rustc) = (machine.into(), machine.into(), Some(machine.into()));
        on.command += " --shard";
        report
    };
    let later = TODAY.tomorrow().unwrap();
    let Report { extras, provenance: on, .. } =
        merge([(1, "a"), (2, "b")].map(shard).into(), later).unwrap();
    assert_eq!((extras.drift[0].vectors, extras.speeds), (3, vec![speed(3)]));
    assert_eq!(extras.notes, ["everywhere", "a", "b"]);
    assert_eq!([on.sandbox, on.build, on.rustc.unwrap()], ["a, b"; 3]);
    assert_eq!((on.date, on.command.as_str()), (later, "pyrity verify"));
}
