//! What the targets do with whatever a decoder accepts.

use std::fmt::Debug;

use camino::Utf8Path;
use pyrity_corpora::{Answer, Api, Call, Origin, Outcome, Signature, SourcedInput, Vector};
use pyrity_verdict::{Rules, Tally};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

/// What was read must come back the same once it is stored.
pub fn survives_json<T: Serialize + DeserializeOwned + PartialEq + Debug>(read: &T) {
    let line = serde_json::to_string(read).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&line).unwrap(), read);
}

/// A call without arguments that had this outcome.
pub fn vector_of(outcome: Outcome) -> Vector {
    let input = Call::new("m.f", Default::default()).into();
    Vector::new(SourcedInput { origin: Origin::Explored, input }, vec![outcome])
}

/// Compares and counts the answers, which also looks for traps and writes out each witness.
pub fn tally(vector: &Vector, answers: &[Answer]) {
    let signature = |call: &Call| {
        let name = call.function.clone();
        (name.clone(), Signature { name, in_scope: true, ..Signature::default() })
    };
    let functions = vector.input.calls.iter().map(signature).collect();
    let mut tally = Tally::default();
    tally.add(&Rules::default(), &Api { functions, ..Api::default() }, vector, answers);
    let counts = tally.counts();
    assert!(counts.total + counts.outside <= vector.outcomes.len() as u64);
}

pub fn path_of(folder: &TempDir) -> &Utf8Path {
    Utf8Path::from_path(folder.path()).unwrap()
}
