//! A config, a corpus and a signed report of format 1, which every later version must read.
//!
//! If a test here fails, mend the code: the files in `tests/format-1` are never written again.

use pyrity_corpora::Vector;

use crate::fixture::Fixture;

const REPORT: &str = "report/report.json";

#[test]
fn its_vectors_keep_their_form_and_their_ids() {
    let project = Fixture::copy_of("tests/format-1");
    let corpus = project.files("parity/corpus").into_values().next().unwrap();
    let corpus = String::from_utf8(corpus).unwrap();
    for tag in ["$int", "$float", "$bytes", "$tuple", "$set", "$dict", "$str"] {
        assert!(corpus.contains(tag), "{tag}");
    }
    for line in corpus.lines() {
        let vector: Vector = serde_json::from_str(line).unwrap();
        assert_eq!(vector.input.id(), vector.id);
        assert_eq!(serde_json::to_string(&vector).unwrap(), line);
    }
}

#[test]
fn its_report_passes_an_audit_and_serves_as_a_baseline() {
    let project = Fixture::copy_of("tests/format-1");
    project.run(&["audit", REPORT, "--key", "signer.pub"]).exits(0).says("trusted key");
    let then: serde_json::Value = serde_json::from_str(&project.read(REPORT)).unwrap();
    let now = project.run(&["verify", "--baseline", REPORT, "--json"]).exits(0).json();
    assert_eq!((&now["status"], &now["counts"]), (&"diverged".into(), &then["counts"]));
}
