//! A corpus against a port, and against the port's mutants.

use std::collections::BTreeMap;
use std::sync::Arc;

use pyrity_corpora::store::{Capture, Index, Store};
use pyrity_corpora::{End, Hash, Origin, PythonVersions, SourcedInput, Value, Vector};
use pyrity_verdict::{Part, Rules, Shard};

use crate::fixture::{Fixture, SANDBOX};
use crate::running::FAULTS;

fn corpus(
    fixture: &Fixture,
    name: &str,
    rows: impl IntoIterator<Item = (String, Value)>,
) -> (Store, Index) {
    let vector = |(python, value): (String, Value)| {
        Vector::new(
            SourcedInput { origin: Origin::Config, input: fixture.input(&python) },
            vec![End::Returned(value).into()],
        )
    };
    let mut vectors: Vec<_> = rows.into_iter().map(vector).collect();
    vectors.sort_by(|a, b| a.order().cmp(&b.order()));
    let store = Store::at(fixture.folder.join(name));
    let none = Hash::of(b"");
    let capture = Capture::new(none, none);
    let entry = store
        .writer(|| {})
        .unwrap()
        .write_module("t", &vectors, &BTreeMap::new(), capture)
        .unwrap();
    (
        store,
        Index::new(fixture.api.clone(), PythonVersions::default(), [("t".into(), entry)].into()),
    )
}

fn counts((store, index): &(Store, Index), shard: Option<Shard>) -> (u64, u64) {
    let tally = pyrity_differ::replay(
        &FAULTS.1,
        &Rules::default(),
        store,
        index,
        &Part { shard, ..Part::default() },
        &|tally, vector, answers| tally.add(&Rules::default(), &index.api, vector, &answers),
        &|_| {},
    )
    .unwrap();
    (tally.counts().matched, tally.counts().diverged)
}

#[test]
fn shards_add_up_to_the_whole() {
    let corpus = corpus(
        &FAULTS.0,
        "fees",
        (70_000..76_000).map(|cents| (format!("t.fee({cents})"), Value::int(cents / 10))),
    );
    assert_eq!(counts(&corpus, None), (5999, 1));
    let [first, second] = [1, 2].map(|index| counts(&corpus, Some(Shard { index, of: 2 })));
    assert!(first.0 > 0 && second.0 > 0);
    assert_eq!((first.0 + second.0, first.1 + second.1), (5999, 1));
}

#[test]
fn a_port_that_is_right_in_only_one_of_its_runs_does_not_match() {
    let corpus =
        corpus(&FAULTS.0, "tickets", [5, 6].map(|n| (format!("t.ticket({n})"), Value::int(n))));
    assert_eq!(counts(&corpus, None), (0, 2));
}

#[test]
#[ignore = "needs cargo-mutants"]
fn a_mutant_that_no_vector_tells_apart_survives() {
    let fixture = Fixture::new(
        "mutated",
        "--- legacy/t.py\ndef double(n: int) -> int: ...\n--- port/Cargo.toml\n[package]\nname = 'mutated'\nedition = '2021'\n[workspace]\n\
         --- port/src/lib.rs\npub fn double(n: i64) -> i64 {\n    n * 2\n}",
    );
    let (store, index) = corpus(&fixture, "parity", [("t.double(2)".into(), Value::int(4))]);
    let score = pyrity_differ::mutants(
        &fixture.settings,
        Arc::clone(&SANDBOX),
        &Rules::default(),
        &store,
        &index,
        &|_| {},
    )
    .unwrap();
    let survivors: Vec<_> = score
        .survivors
        .iter()
        .map(|mutant| (mutant.path.as_str(), mutant.line, mutant.description.as_str()))
        .collect();
    assert_eq!(survivors, [("port/src/lib.rs", 2, "replace * with + in double")]);
    assert_eq!((score.caught, score.unviable), (4, 0));
}
