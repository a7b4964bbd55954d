//! Checks the attestation beside a report: what it covers, and who signed it.

use std::fs;

use camino::Utf8Path;

use super::{Audit, Standing};
use crate::attestation::Statement;
use crate::files::{self, ATTESTATION, FILES, JSON};
use crate::signing::{Envelope, Trusted, fingerprint};

pub(super) fn check(audit: &mut Audit, report: &Utf8Path, text: &str, trusted: &Trusted) {
    let attestation = files::read(&report.with_file_name(ATTESTATION));
    let envelope: Option<Envelope> =
        attestation.as_ref().ok().and_then(|text| serde_json::from_str(text).ok());
    match attestation {
        Err(error) => audit.add("attestation", Standing::Missing, error.to_string()),
        Ok(bare) => {
            let payload = envelope.as_ref().map_or(Some(bare.into_bytes()), Envelope::payload);
            let faults = match payload.and_then(|payload| serde_json::from_slice(&payload).ok()) {
                Some(statement) => faults(&statement, audit, report, text),
                None => vec![format!("{ATTESTATION} is not an attestation of pyrity")],
            };
            audit.unless("attestation", &faults, "it covers this report and the formats beside it");
        }
    }
    let (standing, detail) = signature(envelope.as_ref(), trusted);
    audit.add("signature", standing, detail);
}

fn faults(statement: &Statement, audit: &Audit, report: &Utf8Path, text: &str) -> Vec<String> {
    let views = FILES.into_iter().filter(|name| ![ATTESTATION, JSON].contains(name));
    let views = views.filter_map(|name| Some((name, fs::read(report.with_file_name(name)).ok()?)));
    let present = [(JSON, text.as_bytes().to_vec())].into_iter().chain(views);
    let edited = present.filter(|(name, content)| !statement.covers(name, content));
    let mut faults: Vec<_> =
        edited.map(|(name, _)| format!("{name} is not the file that was attested")).collect();
    if !statement.is_about(&audit.report) {
        faults.push("it states another result or other hashes than the report".into());
    }
    faults
}

fn signature(envelope: Option<&Envelope>, trusted: &Trusted) -> (Standing, String) {
    let Some(signers) = envelope.map_or(Some(Vec::new()), Envelope::signers) else {
        return (Standing::Fails, "the signature does not fit the attestation".into());
    };
    if let Some((key, holder)) = signers.iter().find_map(|key| Some((key, trusted.holder(key)?))) {
        let detail = format!("signed by the trusted key {} {holder}", fingerprint(key));
        return (Standing::Holds, detail.trim_end().into());
    }
    match (signers.first().map(fingerprint), trusted.is_empty()) {
        (None, true) => (Standing::Skipped, "it is not signed".into()),
        (None, false) => {
            (Standing::Fails, "it is not signed, though a trusted key was given".into())
        }
        (Some(key), true) => (
            Standing::Skipped,
            format!("signed by {key}, which could be anyone's; check it with --key"),
        ),
        (Some(key), false) => {
            (Standing::Fails, format!("signed by {key}, which is not a trusted key"))
        }
    }
}
