//! Signatures, and forgeries that take more than an edit.

use std::fs;
use std::process::{Command, Stdio};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::store::Store;
use pyrity_report::{Audit, FILES, Key, Options, Standing, Trusted};
use pyrity_verdict::{Lane, LaneName};
use ssh_key::private::Ed25519Keypair;
use ssh_key::{LineEnding, PrivateKey};

use crate::case::{Case, Fate, Written};

struct Keys(tempfile::TempDir);

impl Keys {
    /// `ci` and `other`, each with its `.pub`.
    fn new() -> Self {
        let keys = Self(tempfile::tempdir().unwrap());
        for (name, seed) in [("ci", 1), ("other", 2)] {
            let key = PrivateKey::new(Ed25519Keypair::from_seed(&[seed; 32]).into(), name).unwrap();
            fs::write(keys.path(name), key.to_openssh(LineEnding::CRLF).unwrap()).unwrap();
            fs::write(keys.path(&format!("{name}.pub")), key.public_key().to_openssh().unwrap())
                .unwrap();
        }
        keys
    }

    fn path(&self, name: &str) -> Utf8PathBuf {
        Utf8Path::from_path(self.0.path()).unwrap().join(name)
    }

    fn write(&self, signer: Option<&str>) -> Written {
        let key = signer.map(|name| Key::read(&self.path(name)).unwrap());
        Written::with(
            &Case::billing().report(),
            &Options { key: key.as_ref(), ..Options::default() },
        )
    }
}

fn open(written: &Written, trusted: &[Utf8PathBuf]) -> Audit {
    Audit::open(&written.folder.join("report.json"), &Trusted::read(trusted).unwrap()).unwrap()
}

fn failing(audit: &Audit) -> Vec<&str> {
    let checks = audit.checks.iter().filter(|check| check.standing == Standing::Fails);
    checks.map(|check| check.name).collect()
}

fn edit(written: &Written, file: &str, from: &str, to: &str) {
    let text = written.text(file);
    assert!(text.contains(from), "{file} lacks {from}");
    fs::write(written.folder.join(file), text.replace(from, to)).unwrap();
}

#[test]
fn only_a_trusted_key_vouches_for_a_report() {
    let keys = Keys::new();
    for (signer, trusting, standing, detail) in [
        (Some("ci"), true, Standing::Holds, "signed by the trusted key SHA256:"),
        (Some("ci"), false, Standing::Skipped, "could be anyone's"),
        (Some("other"), true, Standing::Fails, "not a trusted key"),
        (None, true, Standing::Fails, "not signed"),
        (None, false, Standing::Skipped, "not signed"),
    ] {
        let audit = open(&keys.write(signer), trusting.then(|| keys.path("ci.pub")).as_slice());
        let check = audit.checks.iter().find(|check| check.name == "signature").unwrap();
        assert!(check.standing == standing && check.detail.contains(detail), "{check:?}");
        assert_eq!(audit.standing() == Standing::Fails, standing == Standing::Fails);
        assert_eq!(audit.summary(false).contains("vouched"), standing == Standing::Holds);
    }
}

#[test]
fn a_signature_does_not_move_to_another_statement() {
    let keys = Keys::new();
    let forged = Written::new(&Case::default().with("m.f", &[(Fate::Matches, 3)]).report());
    let mut envelope = keys.write(Some("ci")).json("attestation.json");
    envelope["payload"] = BASE64_STANDARD.encode(forged.text("attestation.json")).into();
    fs::write(forged.folder.join("attestation.json"), envelope.to_string()).unwrap();
    assert_eq!(failing(&open(&forged, &[keys.path("ci.pub")])), ["signature"]);
    assert_eq!(failing(&open(&forged, &[])), ["signature"]);
}

#[test]
fn an_edit_to_any_file_shows() {
    for (file, from, to, checks) in [
        ("report.json", "\"passed\": false", "\"passed\": true", &["figures", "attestation"][..]),
        ("report.json", "\"sandbox\": \"native\"", "\"sandbox\": \"docker\"", &["attestation"]),
        ("report.html", "Failed", "Passed", &["attestation"]),
        ("report.md", "failed", "passed", &["attestation"]),
        ("junit.xml", "failure", "skipped", &["attestation"]),
        ("report.sarif", "error", "note", &["attestation"]),
        ("attestation.json", "FAILED", "PASSED", &["attestation"]),
        ("attestation.json", "{", "", &["attestation"]),
    ] {
        let written = Written::new(&Case::billing().report());
        edit(&written, file, from, to);
        assert_eq!(failing(&open(&written, &[])), checks, "{file}: {to}");
    }
}

#[test]
fn converted_line_ends_are_no_edit_but_a_lost_attestation_is_a_gap() {
    let keys = Keys::new();
    let written = keys.write(Some("ci"));
    FILES.iter().for_each(|file| edit(&written, file, "\n", "\r\n"));
    assert_eq!(open(&written, &[keys.path("ci.pub")]).standing(), Standing::Holds);
    fs::remove_file(written.folder.join("attestation.json")).unwrap();
    assert_eq!(open(&written, &[]).standing(), Standing::Missing);
}

#[test]
fn a_consistent_forgery_must_still_fit_the_corpus_and_a_rerun() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(Utf8Path::from_path(folder.path()).unwrap());
    let case = |fates: &[(Fate, u32)]| Case::default().with("m.f", fates);
    let honest = case(&[(Fate::Matches, 5), (Fate::Diverges, 2), (Fate::Unstable, 1)])
        .report_with_corpus(&store);
    for (mut report, checks) in [
        (honest.clone(), &[][..]),
        (case(&[(Fate::Matches, 5)]).report(), &["counts", "rerun"]),
        (case(&[(Fate::Matches, 8)]).report(), &["counts", "rerun"]),
        (case(&[(Fate::Matches, 7), (Fate::Unstable, 1)]).report(), &["rerun"]),
    ] {
        report.provenance = honest.provenance.clone();
        let mut audit = open(&Written::new(&report), &[]);
        assert!(audit.corpus(&store));
        audit.rerun(&honest);
        assert_eq!(failing(&audit), checks, "{}", report.claim);
    }
}

#[test]
fn the_wrong_half_of_a_key_is_named() {
    let keys = Keys::new();
    let message = Key::read(&keys.path("ci.pub")).err().unwrap().to_string();
    assert!(message.contains("ci.pub") && message.contains("ssh-keygen -t ed25519"), "{message}");
    let message = Trusted::read(&[keys.path("ci")]).err().unwrap().to_string();
    assert!(message.contains("`.pub` file"), "{message}");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn openssh_agrees_on_keys_and_signatures() {
    let keys = Keys::new();
    let keygen = |arguments: &[&str], input: Stdio| {
        let output = Command::new("ssh-keygen")
            .args(arguments)
            .current_dir(&keys.0)
            .stdin(input)
            .output()
            .unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    for (name, kind, passphrase, refusal) in
        [("locked", "ed25519", "secret", "has a passphrase"), ("rsa", "rsa", "", "its type is")]
    {
        keygen(&["-t", kind, "-N", passphrase, "-f", name], Stdio::null());
        assert!(Key::read(&keys.path(name)).err().unwrap().to_string().contains(refusal));
    }
    keygen(&["-t", "ed25519", "-N", "", "-f", "real"], Stdio::null());
    let envelope = keys.write(Some("real")).json("attestation.json");
    let decoded = |field: &serde_json::Value| {
        String::from_utf8(BASE64_STANDARD.decode(field.as_str().unwrap()).unwrap()).unwrap()
    };
    let payload = decoded(&envelope["payload"]);
    fs::write(
        keys.path("message"),
        format!("DSSEv1 28 application/vnd.in-toto+json {} {payload}", payload.len()),
    )
    .unwrap();
    fs::write(keys.path("sig"), decoded(&envelope["signatures"][0]["sig"])).unwrap();
    fs::write(
        keys.path("signers"),
        format!("ci {}", fs::read_to_string(keys.path("real.pub")).unwrap()),
    )
    .unwrap();
    let message = fs::File::open(keys.path("message")).unwrap();
    keygen(
        &["-Y", "verify", "-f", "signers", "-I", "ci", "-n", "pyrity", "-s", "sig"],
        message.into(),
    );
}

#[test]
fn a_rerun_exposes_hidden_conditions_waivers_and_failed_lanes() {
    let plain = || Case::default().with("m.f", &[(Fate::Matches, 5)]);
    let (mut excluding, mut tested) = (plain(), plain());
    excluding.rules.terms.exclude.push("m.g".into());
    tested.extras.lanes.push(Lane {
        name: LaneName::CargoTest,
        passed: false,
        summary: "1 failed".into(),
        output: String::new(),
    });
    for (truth, detail) in [
        (excluding, "other conditions"),
        (plain().waiving("m.f", false), "other waivers"),
        (tested, "fails the gate"),
    ] {
        let mut audit = open(&Written::new(&plain().report()), &[]);
        audit.rerun(&truth.report());
        assert_eq!(failing(&audit), ["rerun"]);
        assert!(audit.summary(false).contains(detail), "{}", audit.summary(false));
    }
}
