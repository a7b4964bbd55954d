//! Reads a report back, and checks that it agrees with itself.

use serde::Deserialize;

use crate::{Counts, FORMAT, Report, Status, claim, gate};

#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error(
        "it is not a report of pyrity, or it is damaged ({0}); `pyrity verify` writes a new one"
    )]
    Damaged(#[from] serde_json::Error),
    #[error(
        "it has format {format}, and this version reads up to format {FORMAT}; install pyrity {version} or later"
    )]
    Newer { format: u32, version: String },
}

/// The fields that every format has.
#[derive(Deserialize)]
struct Head {
    format: u32,
    #[serde(default)]
    provenance: serde_json::Value,
}

impl Report {
    pub fn from_json(text: &str) -> Result<Self, ReadError> {
        let text = text.trim_start_matches('\u{feff}');
        let Head { format, provenance } = serde_json::from_str(text)?;
        if format > FORMAT {
            let version =
                provenance["version"].as_str().unwrap_or("of the same version as wrote it");
            return Err(ReadError::Newer { format, version: version.to_owned() });
        }
        let mut report: Self = serde_json::from_str(text)?;
        // Format 1 said this only through its command.
        report.provenance.has_unsaved |=
            format == 1 && report.provenance.command == "pyrity check --locked";
        Ok(report)
    }

    /// Each figure, status or word that does not follow from what lies beneath it.
    pub fn inconsistencies(&self) -> Vec<String> {
        let mut found = Vec::new();
        let mut check = |holds: bool, name: &str, what: &str| {
            if !holds {
                found.push(format!(
                    "the {what} of {name} does not follow from the vectors beneath it"
                ));
            }
        };
        for function in self.functions() {
            let FunctionSums { parts, diverged } = FunctionSums::of(function);
            check(parts == u128::from(function.counts.total), &function.name, "total");
            check(
                diverged == u128::from(function.counts.diverged),
                &function.name,
                "count of divergences",
            );
            check(
                function.ledger.matched.count.checked_add(function.ledger.unsaved)
                    == Some(function.counts.matched),
                &function.name,
                "count of matches",
            );
            check(function.status == function.counts.status(), &function.name, "status");
        }
        for module in &self.modules {
            let beneath: Counts = module.functions.iter().map(|function| function.counts).sum();
            let total = u64::from(module.fault.is_some());
            let sums = [
                Counts { not_run: total, ..Counts::default() },
                Counts { waived: total, ..Counts::default() },
            ]
            .map(|fault| [beneath, Counts { total, ..fault }].into_iter().sum::<Counts>());
            check(sums.contains(&module.counts), &module.name, "count");
            check(module.status == module.counts.status(), &module.name, "status");
            check(
                module.parity_ratio == module.counts.parity_ratio(),
                &module.name,
                "parity_ratio",
            );
        }
        let beneath: Counts = self.modules.iter().map(|module| module.counts).sum();
        let achieved = self.status == Status::Matched && self.part.is_none();
        check(self.counts == beneath, "the run", "count");
        check(self.status == self.counts.status(), "the run", "status");
        check(self.parity_ratio == self.counts.parity_ratio(), "the run", "parity_ratio");
        check(self.assurance.achieved == achieved, "the run", "assurance");
        check(self.gate_holds(), "the run", "gate");
        check(self.claim == claim::claim(self), "the run", "claim");
        found
    }

    fn gate_holds(&self) -> bool {
        self.gate.passed == self.gate.failures.is_empty()
            && gate::failures(self).iter().all(|due| self.gate.lists(due))
    }
}

struct FunctionSums {
    parts: u128,
    diverged: u128,
}

impl FunctionSums {
    fn of(function: &crate::FunctionReport) -> Self {
        let Counts { matched, diverged, waived, quarantined, not_run, .. } = function.counts;
        Self {
            parts: [matched, diverged, waived, quarantined, not_run]
                .into_iter()
                .map(u128::from)
                .sum(),
            diverged: function.findings.iter().map(|finding| u128::from(finding.vectors)).sum(),
        }
    }
}
