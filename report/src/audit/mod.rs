//! Checks a report against its attestation and its evidence, running nothing.

mod attested;
mod counts;
mod summary;

use camino::Utf8Path;
use pyrity_corpora::Hash;
use pyrity_corpora::store::Store;
use pyrity_verdict::Report;
use serde::Serialize;

use crate::text::some_of;
use crate::{Error, Trusted, files};

#[derive(Debug, Serialize)]
pub struct Audit {
    #[serde(skip)]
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

    /// Compares a hash of the report's provenance with that of the files at hand, or says why there is none.
    pub fn hash(&mut self, name: &'static str, judged: Hash, present: Result<Hash, String>) {
        match present {
            Ok(present) if present == judged => self.add(name, Standing::Holds, judged.to_string()),
            Ok(present) => {
                let [judged, present] = [judged.short(), present.short()];
                let detail = format!(
                    "it is not what was judged: its hash starts {present}, the report's {judged}"
                );
                self.add(name, Standing::Fails, detail);
            }
            Err(why) => self.add(name, Standing::Missing, why),
        }
    }

    /// Checks that the corpus is whole, is the one that was judged, and bears the report's counts out.
    pub fn corpus(&mut self, store: &Store) {
        let whole = store
            .index()
            .and_then(|index| index.map(|index| store.check(&index).map(|()| index)).transpose());
        let index = match whole {
            Ok(Some(index)) => index,
            Ok(None) => {
                return self.add(
                    "corpus",
                    Standing::Missing,
                    format!("{} holds no corpus", store.folder()),
                );
            }
            Err(error) if error.capture_mends() => {
                return self.add("corpus", Standing::Fails, error.to_string());
            }
            Err(error) => return self.add("corpus", Standing::Missing, error.to_string()),
        };
        let (judged, present) = (self.report.provenance.corpus, index.hash());
        self.hash("corpus", judged, Ok(present));
        if judged == present {
            let faults = counts::faults(&self.report, store, &index)
                .unwrap_or_else(|error| vec![error.to_string()]);
            let unsaved = self.report.functions().map(|function| function.ledger.unsaved);
            let detail = match unsaved.fold(0, u64::saturating_add) {
                0 => "they fit the vectors in the corpus".into(),
                unsaved => format!(
                    "they fit the corpus, but for {unsaved} matches on inputs that it does not keep"
                ),
            };
            self.unless("counts", &faults, &detail);
        }
    }

    /// Compares the report with that of a new run of the port.
    pub fn rerun(&mut self, again: &Report) {
        let counts = |report: &'_ Report| {
            let functions =
                report.functions().map(|function| (function.name.clone(), function.counts));
            functions.collect::<std::collections::BTreeMap<_, _>>()
        };
        let (then, now) = (counts(&self.report), counts(again));
        let names = then.keys().chain(now.keys().filter(|name| !then.contains_key(*name)));
        let changed = names.filter(|name| then.get(*name) != now.get(*name));
        let mut faults: Vec<_> = changed.map(|name| format!("{name} has other counts")).collect();
        if again.counts != self.report.counts {
            faults.insert(0, format!("a new run says: {}", again.claim));
        }
        if again.terms != self.report.terms || again.conditions != self.report.conditions {
            faults.push("the config sets other conditions than the report lists".into());
        }
        let waivers = |report: &'_ Report| {
            report
                .waivers
                .iter()
                .map(|entry| (entry.waiver.name.clone(), entry.waiver.expires, entry.vectors))
                .collect::<Vec<_>>()
        };
        if waivers(again) != waivers(&self.report) {
            faults.push("the config has other waivers than the report lists".into());
        }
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
