//! `attestation.json`: an in-toto statement that binds a verdict to what was judged.

use std::borrow::Cow;
use std::collections::BTreeMap;

use pyrity_corpora::Hash;
use pyrity_verdict::{Report, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use ssh_key::HashAlg;

use crate::files::{ATTESTATION, pretty};
use crate::signing::Envelope;
use crate::{Error, Key};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Statement {
    #[serde(rename = "_type")]
    kind: String,
    subject: Vec<Resource>,
    predicate_type: String,
    predicate: Predicate,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Predicate {
    result: String,
    configuration: Vec<Resource>,
    passed_tests: Vec<String>,
    warned_tests: Vec<String>,
    failed_tests: Vec<String>,
    /// What the predicate's own fields have no place for.
    pyrity: Value,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Resource {
    name: String,
    digest: BTreeMap<String, String>,
}

/// The only digest that many consumers of in-toto know.
const SHA256: &str = "sha256";

impl Resource {
    /// Of what is no single file. Its SHA-256 is that of the text of its hash.
    fn new(name: &str, hash: Hash) -> Self {
        Self::with_digests(name, hash, hash.to_string().as_bytes())
    }

    /// Of a file as it was written, whatever a checkout has made of its line ends.
    fn of_file(name: &str, content: &[u8]) -> Self {
        let text = String::from_utf8_lossy(content);
        let mut text = Cow::from(text.trim_start_matches('\u{feff}'));
        // A large report is not copied unless it must be.
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").into();
        }
        Self::with_digests(name, Hash::of_text(content), text.as_bytes())
    }

    fn with_digests(name: &str, hash: Hash, content: &[u8]) -> Self {
        let text = hash.to_string();
        let own = text.split_once(':').map(|(kind, digits)| (kind.into(), digits.into()));
        let digits = HashAlg::Sha256.digest(content).into_iter().map(|byte| format!("{byte:02x}"));
        let digest = own.into_iter().chain([(SHA256.into(), digits.collect())]).collect();
        Self { name: name.into(), digest }
    }

    /// Whether it states what is due. An attestation of format 1 has no SHA-256.
    fn states(&self, due: &Self) -> bool {
        let is_stated = |(kind, digits): (&String, &String)| {
            self.digest.get(kind).map_or(kind == SHA256, |stated| stated == digits)
        };
        self.name == due.name && due.digest.iter().all(is_stated)
    }
}

fn result(report: &Report) -> &'static str {
    match (report.gate.passed, report.status, &report.part) {
        (false, ..) => "FAILED",
        (true, Status::Matched, None) => "PASSED",
        (true, ..) => "WARNED",
    }
}

/// The modules; but of one that was judged in part, its functions, lest it pass as a whole.
fn tests(report: &Report) -> impl Iterator<Item = (&String, Status)> {
    report.modules.iter().flat_map(|module| {
        match report.part.as_ref().is_none_or(|part| part.has_all_of(&module.name)) {
            true => vec![(&module.name, module.status)],
            false => module.functions.iter().map(|it| (&it.name, it.status)).collect(),
        }
    })
}

impl Statement {
    fn of(report: &Report) -> Self {
        let provenance = &report.provenance;
        let modules = |statuses: &[Status]| {
            let chosen = tests(report).filter(|(_, status)| statuses.contains(status));
            chosen.map(|(name, _)| name.clone()).collect()
        };
        Self {
            kind: "https://in-toto.io/Statement/v1".into(),
            subject: vec![
                Resource::new("port", provenance.port),
                Resource::new("source", provenance.source),
                Resource::new("corpus", provenance.corpus),
            ],
            predicate_type: "https://in-toto.io/attestation/test-result/v0.1".into(),
            predicate: Predicate {
                result: result(report).into(),
                configuration: vec![Resource::new("config", provenance.config)],
                passed_tests: modules(&[Status::Matched]),
                warned_tests: modules(&[Status::Partial, Status::NotRun]),
                failed_tests: modules(&[Status::Diverged]),
                pyrity: json!({
                    "version": provenance.version,
                    "claim": report.claim,
                    "part": report.part.as_ref().map(ToString::to_string),
                    "date": provenance.date.to_string(),
                    "python": provenance.python.interpreter,
                    "packages": provenance.python.packages,
                    "rustc": provenance.rustc,
                    "sandbox": provenance.sandbox,
                    "build": provenance.build,
                }),
            },
        }
    }

    /// Whether it says of the run what this report says.
    pub(crate) fn is_about(&self, report: &Report) -> bool {
        let mut due = Self::of(report);
        let start_with = |stated: &[Resource], due: &[Resource]| {
            stated.len() >= due.len() && stated.iter().zip(due).all(|(it, due)| it.states(due))
        };
        let configuration = &self.predicate.configuration;
        let has_hashes = start_with(&self.subject, &due.subject)
            && configuration.len() == due.predicate.configuration.len()
            && start_with(configuration, &due.predicate.configuration);
        due.predicate.configuration.clone_from(configuration);
        has_hashes
            && (&self.kind, &self.predicate_type, &self.predicate)
                == (&due.kind, &due.predicate_type, &due.predicate)
    }

    pub(crate) fn covers(&self, file: &str, content: &[u8]) -> bool {
        let due = Resource::of_file(file, content);
        self.subject.iter().any(|stated| stated.states(&due))
    }
}

/// The bare statement, or with a key a signed envelope around it.
pub(crate) fn render<'a>(
    report: &Report,
    files: impl Iterator<Item = (&'a str, &'a String)>,
    key: Option<&Key>,
) -> Result<String, Error> {
    let mut statement = Statement::of(report);
    statement.subject.extend(files.map(|(name, text)| Resource::of_file(name, text.as_bytes())));
    let text = pretty(ATTESTATION, &statement)?;
    match key {
        Some(key) => pretty(ATTESTATION, &Envelope::sign(text.as_bytes(), key)?),
        None => Ok(text),
    }
}
