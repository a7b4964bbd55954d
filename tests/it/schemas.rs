//! The files in `schemas/` are those that the types give.

use std::fs;

use camino::Utf8Path;

use crate::fixture::Fixture;

#[test]
fn the_committed_schemas_are_current() {
    let folder = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("schemas");
    for name in ["config", "corpus", "plan", "report", "vector"] {
        let generated = Fixture::new(&[]).run(&["schema", name]).exits(0).json();
        let committed = fs::read_to_string(folder.join(format!("{name}.json"))).unwrap();
        assert!(
            generated == serde_json::from_str::<serde_json::Value>(&committed).unwrap(),
            "the format has changed; if on purpose, run `cargo run -- schema {name} > schemas/{name}.json`"
        );
    }
}
