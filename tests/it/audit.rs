//! `pyrity audit` on a real run, and on each way in which its evidence can change.

use std::fs;

use crate::fixture::{CARGO_TOML, Fixture, Run};

const REPORT: &str = ".pyrity/report/report.json";

fn checked() -> Fixture {
    let config = "[source]\nroot = \"legacy\"\n\n[port]\ncrate = \"port\"\n\n[inputs]\ngenerate = false\n\n\
        [function.\"calc.half\"]\ninputs = [\"4\", \"7\", \"-3\"]\n";
    let project = Fixture::new(&[
        ("pyrity.toml", config),
        ("legacy/calc.py", "def half(n: int) -> int:\n    return n // 2\n"),
        ("port/Cargo.toml", CARGO_TOML),
        ("port/src/lib.rs", "pub fn half(n: i64) -> i64 {\n    n / 2\n}\n"),
    ]);
    project.run(&["check"]).exits(1);
    project
}

/// The project and its report, as an auditor gets them.
fn copy(project: &Fixture) -> Fixture {
    let copy = Fixture::copy_of(project.root());
    for (name, content) in project.files(".pyrity/report") {
        copy.write(&format!(".pyrity/report/{name}"), content);
    }
    copy
}

fn corpus_file(project: &Fixture) -> String {
    format!("parity/corpus/{}", project.files("parity/corpus").keys().next().unwrap())
}

type Change = fn(&Fixture);

/// A change, the check that it must fail, and words of the reason.
const CHANGES: [(Change, &str, &str); 7] = [
    (
        |project| project.edit(&corpus_file(project), "\"returned\":-2", "\"returned\":-1"),
        "corpus",
        "calc.",
    ),
    (
        |project| {
            let file = corpus_file(project);
            project.write(&file, project.read(&file).split_once('\n').unwrap().1);
        },
        "corpus",
        "edited or cut short",
    ),
    (|project| project.edit("legacy/calc.py", "// 2", ">> 1"), "source", "calc.py has changed"),
    (
        |project| project.write("legacy/extra.py", "def more() -> int:\n    return 1\n"),
        "source",
        "never captured",
    ),
    (|project| project.edit("port/src/lib.rs", "n / 2", "n >> 1"), "port", "not what was judged"),
    (
        |project| project.append("pyrity.toml", "\n[gate]\nthreshold = 0.5\n"),
        "config",
        "not what was judged",
    ),
    (
        |project| project.edit(REPORT, "\"parity_ratio\": 0.6666", "\"parity_ratio\": 1.0"),
        "figures",
        "parity_ratio",
    ),
];

#[test]
fn an_audit_holds_until_any_of_its_evidence_changes() {
    let project = checked();
    let auditor = copy(&project);
    // With no PATH, neither Python nor cargo can be what makes it hold.
    let bare = auditor.command(&["audit", REPORT]).env("PATH", "").output().unwrap();
    Run::from(bare).exits(0).says("The report says: NOT EQUIVALENT").says("This does not prove");
    project.run(&["audit", ".pyrity/report", "--rerun"]).exits(0).says("The port, run here, gives");

    for (change, check, words) in CHANGES {
        let changed = copy(&project);
        change(&changed);
        let audit = changed.run(&["audit", REPORT, "--json"]).exits(1).json();
        let mut checks = audit["checks"].as_array().unwrap().iter();
        let failed = checks.find(|check| check["standing"] == "fails").unwrap();
        assert!(
            failed["name"] == check && failed["detail"].as_str().unwrap().contains(words),
            "{audit:#}"
        );
        assert_eq!(audit["proves"], serde_json::json!([]));
    }

    fs::remove_file(auditor.path("pyrity.toml")).unwrap();
    auditor.run(&["audit", REPORT]).exits(3).says("INCOMPLETE").says("no pyrity.toml");
    auditor.run(&["audit", "absent.json"]).exits(2).says("absent.json");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signed_shard_is_audited_against_a_trusted_key() {
    let project = checked();
    for name in ["ci", "other"] {
        let mut keygen = std::process::Command::new("ssh-keygen");
        keygen.args(["-q", "-t", "ed25519", "-N", "", "-C", name, "-f"]).arg(project.path(name));
        assert!(keygen.status().unwrap().success());
    }
    project.run(&["verify", "--shard", "1/1", "--sign", "ci"]).exits(1);
    project
        .run(&["audit", REPORT, "--key", "ci.pub", "--rerun"])
        .exits(0)
        .says("trusted key SHA256:")
        .says("PART ONLY");
    project.run(&["audit", REPORT, "--key", "other.pub"]).exits(1).says("not a trusted key");

    project.run(&["verify", "--sign", "ci.pub"]).exits(2).says("cannot sign with ci.pub");
    assert!(project.files(".pyrity/report").is_empty(), "the failed run left the older report");
}
