//! The runner: what a faulty port costs, what it cannot reach, and what guides a hunt.

use std::net::TcpListener;
use std::sync::LazyLock;
use std::time::Duration;

use std::collections::BTreeSet;

use pyrity_corpora::{Detail, Dtype, Port, PortEnd, Value};
use pyrity_differ::Built;
use pyrity_sandbox::Backend;

use crate::fixture::{Fixture, open, port};

pub static FAULTS: LazyLock<(Fixture, Built)> = LazyLock::new(|| {
    let mut fixture = Fixture::new("faults", &port("faults"));
    fixture.settings.time_limit = Duration::from_millis(800);
    let built = fixture.build();
    (fixture, built)
});

fn check_containment(fixture: &Fixture, port: &dyn Port) {
    fixture.check_rows(port);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!(
        "t.reach('{}', {})",
        fixture.folder.join("rows"),
        listener.local_addr().unwrap().port()
    );
    assert_eq!(fixture.answers(port, &[&call]), ["(False, False, False)"]);
}

#[test]
fn a_fault_costs_one_input_and_the_host_is_out_of_reach() {
    check_containment(&FAULTS.0, &FAULTS.1);
}

#[test]
#[ignore = "needs the Docker daemon"]
fn a_container_holds_the_port_alike() {
    let fixture = &FAULTS.0;
    let built =
        pyrity_differ::build(&fixture.settings, &fixture.api, open(Backend::Docker), &|_| {});
    check_containment(fixture, &built.unwrap());
}

#[test]
fn an_endless_iterator_is_cut() {
    let replies = FAULTS
        .1
        .runner()
        .unwrap()
        .run(&[&FAULTS.0.input("t.endless()")], Detail::Outcomes)
        .unwrap();
    assert_eq!(
        replies[0].answers[0].end,
        PortEnd::Returned(Value::Cut((0..1000).map(Value::int).collect()))
    );
}

#[test]
fn a_hunt_is_told_each_feature_once_and_what_was_compared() {
    let (fixture, guided) = (&FAULTS.0, FAULTS.1.for_hunt());
    let inputs = ["t.fee(50)", "t.fee(60)", "t.fee(73519)"].map(|python| fixture.input(python));
    let mut runner = guided.runner().unwrap();
    let replies = runner.run(&inputs.each_ref(), Detail::Operands).unwrap();
    assert_eq!(
        replies.iter().map(|reply| reply.features.is_empty()).collect::<Vec<_>>(),
        [false, true, false]
    );
    assert!(
        replies[0].operands.contains(&(Value::int(50), Value::int(73519))),
        "{:?}",
        replies[0].operands
    );
    runner.run(&[&fixture.input("t.act('fine')")], Detail::Outcomes).unwrap();
    assert_eq!(runner.run(&inputs.each_ref(), Detail::Operands).unwrap(), replies);
    assert_eq!(
        guided.runner().unwrap().run(&inputs.each_ref(), Detail::Operands).unwrap(),
        replies
    );
    assert!(guided.constants("t.fee").contains(&Value::int(73519)));
    assert!(!guided.constants("t.act").contains(&Value::int(73519)));
}

#[test]
fn hash_maps_repeat_their_order_only_in_a_hunt() {
    let order = |port: &Built| FAULTS.0.answers(port, &["t.shuffled(40)"]);
    assert_eq!(order(&FAULTS.1.for_hunt()), order(&FAULTS.1.for_hunt()));
    assert_ne!(order(&FAULTS.1), order(&FAULTS.1));
}

#[test]
fn a_generic_function_is_run_with_the_dtype_of_its_array() {
    let text = "--- legacy/t.py
import numpy as np
def size(a: np.ndarray) -> int: ...
def total(a: np.ndarray) -> float: ...
def sizes(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> list[int]: ...
--- port/Cargo.toml
[package]
name = \"t\"
edition = \"2021\"
[workspace]
--- port/src/lib.rs
pub fn size<T: Into<f64> + std::ops::Neg>(a: &[T]) -> usize { std::mem::size_of_val(a) }
pub fn sizes<A: Into<f64> + std::ops::Neg, B: Into<f64> + std::ops::Neg>(a: &[A], b: &[B], c: &[B]) -> [usize; 3] { [size_of_val(a), size_of_val(b), size_of_val(c)] }
pub fn total(a: &[f64]) -> f64 { a.iter().sum() }";
    let mut fixture = Fixture::new("dtypes", text);
    let open = ["a", "b", "c"].map(|it| (it.to_owned(), Dtype::within(None)));
    fixture.settings.open_dtypes =
        ["t.size", "t.total", "t.sizes"].map(|it| (it.into(), open.clone().into())).into();
    let built = fixture.build();
    let taken = |function| {
        BTreeSet::from_iter(
            built.casts(function).into_values().map(|it| Vec::from_iter(it.into_values())),
        )
    };
    let dtypes = [Dtype::Int8, Dtype::Int16, Dtype::Int32, Dtype::Float32, Dtype::Float64];
    assert_eq!(taken("t.size"), dtypes.map(|it| vec![it]).into());
    assert!(taken("t.total").is_empty());
    let pairs = dtypes.iter().flat_map(|&a| dtypes.map(|b| vec![a, b, b]));
    assert_eq!(taken("t.sizes"), pairs.collect());
    for (dtypes, expected) in [
        (["int8", "float32", "float32"], "[1, 4, 4]"),
        (["float32", "int8", "int8"], "[4, 1, 1]"),
        (["int8", "int8", "int16"], "no form for int8 beside the other dtypes)"),
    ] {
        let arrays = dtypes.map(|it| format!("np.array([1], dtype=np.{it})")).join(", ");
        let answer = fixture.answers(&built, &[&format!("t.sizes({arrays})")]).concat();
        assert!(answer.ends_with(expected), "{dtypes:?} gives {answer}");
    }
    for (function, dtype, expected) in [
        ("size", "float64", "8"),
        ("size", "int16", "2"),
        ("size", "uint8", "no form for uint8)"),
        ("total", "float64", "1.0"),
        ("total", "int16", "no form for int16)"),
    ] {
        let call = format!("t.{function}(np.array([1], dtype=np.{dtype}))");
        let answer = fixture.answers(&built, &[&call]).concat();
        assert!(answer.ends_with(expected), "{call} gives {answer}");
    }
}
