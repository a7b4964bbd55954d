//! Seeded property tests of the judge.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pyrity_corpora::{Answer, End, Origin, Outcome, PortEnd, Value};
use pyrity_verdict::{Status, merge};

use crate::scene::*;

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::None),
        any::<bool>().prop_map(Value::Bool),
        any::<i128>().prop_map(Value::int),
        proptest::num::f64::ANY.prop_map(float),
        vec(any::<char>(), 0..4).prop_map(|chars| Value::Str(chars.into_iter().collect())),
        vec(any::<u8>(), 0..4).prop_map(Value::Bytes),
    ];
    leaf.prop_recursive(4, 24, 4, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(Value::List),
            vec(inner.clone(), 0..4).prop_map(Value::Tuple),
            vec(inner.clone(), 0..4).prop_map(Value::set),
            btree_map(inner.clone(), inner.clone(), 0..4)
                .prop_map(|pairs| Value::Dict(pairs.into_iter().collect())),
            (inner.clone(), inner).prop_map(|(x, y)| object("m.C", &[("x", x), ("y", y)])),
        ]
    })
}

fn children(value: &mut Value) -> Vec<&mut Value> {
    match value {
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.iter_mut().collect(),
        Value::Dict(pairs) => pairs.iter_mut().flat_map(|(key, value)| [key, value]).collect(),
        Value::Object(object) => object.fields.0.iter_mut().map(|(_, value)| value).collect(),
        _ => Vec::new(),
    }
}

/// Makes the least change that the contract sees, at the place that `way` leads to.
fn change(value: &mut Value, way: &[usize]) {
    if let [step, rest @ ..] = way
        && let mut inside = children(value)
        && !inside.is_empty()
    {
        return change(inside.swap_remove(step % inside.len()), rest);
    }
    match value {
        Value::Bool(flag) => *flag = !*flag,
        Value::Int(int) => *int += 1,
        Value::Float(number) if number.0.is_normal() => number.0 *= 1.0 - 1e-8,
        Value::Float(number) => number.0 = if number.0.is_nan() { 0.0 } else { -number.0 },
        Value::Str(text) => text.push('\u{200d}'),
        Value::Bytes(bytes) => bytes.push(0),
        Value::List(items) | Value::Tuple(items) | Value::Set(items) => items.push(Value::None),
        Value::Dict(pairs) => pairs.push((text("a new key"), Value::None)),
        Value::None => *value = Value::Bool(false),
        _ => *value = Value::None,
    }
}

fn reorder(value: &mut Value) {
    children(value).into_iter().for_each(reorder);
    match value {
        Value::Set(items) => items.reverse(),
        Value::Dict(pairs) => pairs.reverse(),
        _ => {}
    }
}

fn judged(legacy: Value, port: Value) -> String {
    let mut scene = Scene::default();
    scene.call("m.f", vec![], returns(legacy), gives(port));
    scene.judged()
}

fn pair(kind: usize, n: i64) -> (Outcome, Answer) {
    match kind {
        0 => (returns(int(n)), gives(int(n + 1))),
        1 => (returns(int(n)), panics("attempt to add with overflow")),
        2 => (Outcome { changed: true, ..returns(int(n)) }, too_wide()),
        3 => (raises(&["Odd"]), too_wide()),
        4 => (raises(&["Odd"]), err(&["Odd"])),
        5 => (raises(&["Odd"]), PortEnd::Absent.into()),
        6 => (End::Unstable.into(), gives(int(n))),
        7 | 8 => (End::Failed(format!("exits with {n}")).into(), gives(int(n))),
        9 => (returns(float(1.0)), gives(float(1.0 + n as f64 * 1e-13))),
        _ => (returns(int(n)), gives(int(n))),
    }
}

/// Any mix of judgements, over functions and sequences in two modules, with or without waivers.
fn scene() -> impl Strategy<Value = Scene> {
    (btree_map((0..4usize, -30..30i64), (0..14usize, 0..14usize), 0..80), 0..3).prop_map(
        |(rows, waivers)| {
            let mut scene = Scene::default();
            for ((function, n), (first, second)) in rows {
                let step = |name, kind| {
                    let (outcome, answer) = pair(kind, n);
                    (name, ints(&[n]), outcome, answer)
                };
                let steps = match ["m.f", "m.g", "n.h"].get(function) {
                    Some(name) => vec![step(*name, first)],
                    None => vec![
                        step("n.C.__init__", 10),
                        step("n.C.put", first),
                        step("n.C.put", second),
                    ],
                };
                scene.sequence(if n % 5 == 0 { Origin::Witness } else { Origin::Test }, steps);
            }
            if let Some((vector, _)) = scene.vectors.first() {
                scene.rules.critical.push(vector.input.clone());
            }
            (0..waivers)
                .for_each(|index| scene.waive(["m.f", "n"][index as usize]).diverged = index == 1);
            scene
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_value_matches_itself_with_its_sets_and_dicts_in_any_order(legacy in value()) {
        let mut port = legacy.clone();
        prop_assert_eq!(judged(legacy.clone(), port.clone()), "Matched");
        reorder(&mut port);
        prop_assert_eq!(judged(legacy, port), "Matched");
    }

    #[test]
    fn any_single_change_diverges(legacy in value(), ways in vec(vec(0..8usize, 0..5), 8)) {
        for way in ways {
            let mut port = legacy.clone();
            change(&mut port, &way);
            let judged = judged(legacy.clone(), port);
            // In a set, an object may be the partner of a dict that shows none of its fields.
            let unsure = judged == "Unobserved" && legacy.any(&mut |part| matches!(part, Value::Set(_)));
            prop_assert!(judged == "Value" || unsure, "{judged}");
        }
    }

    #[test]
    fn merged_shards_give_the_report_of_one_run_in_any_order(mut scene in scene(), of in 1..5u32) {
        let whole = scene.report();
        scene.vectors.reverse();
        let shards = (1..=of).rev().map(|index| scene.shard(index, of)).collect();
        prop_assert_eq!(merge(shards, TODAY).unwrap(), whole);
    }

    #[test]
    fn only_a_run_of_matches_claims_equivalence(mut scene in scene(), keep in 0..6usize) {
        scene.vectors.truncate(keep);
        let report = scene.report();
        let all = report.counts.total > 0 && report.counts.matched == report.counts.total;
        let claims = report.claim.to_lowercase().replace("not equivalent", "").contains("equivalent");
        let signs = [claims, report.status == Status::Matched, report.parity_ratio == Some(1.0), report.assurance.achieved];
        prop_assert_eq!(signs, [all; 4]);
    }
}
