//! Checks a report against its attestation and its evidence, running nothing.

mod attested;
mod counts;
mod rerun;
mod summary;

use camino::Utf8Path;
use pyrity_corpora::Hash;
use pyrity_corpora::store::{self, Store};
use pyrity_verdict::Report;
use serde::Serialize;

use crate::text::some_of;
use crate::{Error, Trusted, files};

#[derive(Debug)]
pub struct Audit {
    pub report: Report,
    pub checks: Vec<Check>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub standing: Standing,
    pub detail: String,
}

/// From best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Holds,
    /// Nobody asked for it, as with the signature of an unsigned report.
    Skipped,
    /// The evidence is not at hand.
    Missing,
    Fails,
}

impl Audit {
    /// Reads a report, and checks it against itself and the attestation beside it.
    pub fn open(path: &Utf8Path, trusted: &Trusted) -> Result<Self, Error> {
        let text = files::read(path)?;
        let report = files::parse_report(&text, path)?;
        let mut audit = Self { report, checks: Vec::new() };
        let faults = audit.report.inconsistencies();
        audit.unless("figures", &faults, "its sums, statuses, ratios, gate and claim agree");
        attested::check(&mut audit, path, &text, trusted);
        Ok(audit)
    }

    pub fn add(&mut self, name: &'static str, standing: Standing, detail: impl Into<String>) {
        self.checks.push(Check { name, standing, detail: detail.into() });
    }

    fn unless(&mut self, name: &'static str, faults: &[String], detail: &str) {
        match faults {
            [] => self.add(name, Standing::Holds, detail),
            _ => self.add(name, Standing::Fails, some_of(faults, 3)),
        }
    }

    /// Compares a hash of the report's provenance with that of the files at hand.
    pub fn hash(&mut self, name: &'static str, judged: Hash, present: Hash) {
        if present == judged {
            return self.add(name, Standing::Holds, judged.to_string());
        }
        let [judged, present] = [judged.short(), present.short()];
        let detail =
            format!("it is not what was judged: its hash starts {present}, the report's {judged}");
        self.add(name, Standing::Fails, detail);
    }

    /// Checks that the corpus is whole and bears the counts out, and says if it is the one that was judged.
    pub fn corpus(&mut self, store: &Store) -> bool {
        match self.read_corpus(store) {
            Ok(()) => {}
            Err(error) if error.capture_mends() => {
                self.add("corpus", Standing::Fails, error.to_string())
            }
            Err(error) => self.add("corpus", Standing::Missing, error.to_string()),
        }
        self.held("corpus")
    }

    fn read_corpus(&mut self, store: &Store) -> Result<(), store::Error> {
        let _lock = store.lock_shared(|| ())?;
        let Some(index) = store.index()? else {
            self.add("corpus", Standing::Missing, format!("{} holds no corpus", store.folder()));
            return Ok(());
        };
        store.check(&index)?;
        self.hash("corpus", self.report.provenance.corpus, index.hash());
        if self.held("corpus") {
            let faults = counts::faults(&self.report, store, &index)?;
            let unsaved = self.report.functions().map(|function| function.ledger.unsaved);
            let detail = match unsaved.fold(0, u64::saturating_add) {
                0 => "they fit the vectors in the corpus".into(),
                unsaved => format!(
                    "they fit the corpus, but for {unsaved} matches on inputs that it does not keep"
                ),
            };
            self.unless("counts", &faults, &detail);
        }
        Ok(())
    }

    /// Compares the report with that of a new run of the port.
    pub fn rerun(&mut self, again: &Report) {
        let faults = rerun::faults(&self.report, again);
        self.unless(
            "rerun",
            &faults,
            "a new run of the port gives the same counts for every function",
        );
    }

    /// The worst standing of any check.
    pub fn standing(&self) -> Standing {
        let worst = self.checks.iter().map(|check| check.standing).max();
        worst.filter(|&worst| worst != Standing::Skipped).unwrap_or(Standing::Holds)
    }

    fn held(&self, name: &str) -> bool {
        self.checks.iter().any(|check| check.name == name && check.standing == Standing::Holds)
    }
}
