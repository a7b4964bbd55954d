//! `attestation.json`: an in-toto statement that binds a verdict to what was judged.

use std::collections::BTreeMap;

use pyrity_corpora::Hash;
use pyrity_verdict::{Report, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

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

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Resource {
    name: String,
    digest: BTreeMap<String, String>,
}

impl Resource {
    fn new(name: &str, hash: Hash) -> Self {
        let text = hash.to_string();
        let digest = text.split_once(':').map(|(kind, digits)| (kind.into(), digits.into()));
        Self { name: name.into(), digest: digest.into_iter().collect() }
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
        let due = Self::of(report);
        self.subject.starts_with(&due.subject)
            && (&self.kind, &self.predicate_type, &self.predicate)
                == (&due.kind, &due.predicate_type, &due.predicate)
    }

    pub(crate) fn covers(&self, file: &str, content: &[u8]) -> bool {
        self.subject.contains(&Resource::new(file, Hash::of_text(content)))
    }
}

/// The bare statement, or with a key a signed envelope around it.
pub(crate) fn render<'a>(
    report: &Report,
    files: impl Iterator<Item = (&'a str, &'a String)>,
    key: Option<&Key>,
) -> Result<String, Error> {
    let mut statement = Statement::of(report);
    statement
        .subject
        .extend(files.map(|(name, text)| Resource::new(name, Hash::of_text(text.as_bytes()))));
    let text = pretty(ATTESTATION, &statement)?;
    match key {
        Some(key) => pretty(ATTESTATION, &Envelope::sign(text.as_bytes(), key)?),
        None => Ok(text),
    }
}
