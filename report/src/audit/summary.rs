//! Says plainly what an audit found, and what that does and does not prove.

use super::{Audit, Standing};
use crate::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen, WARN};

impl Audit {
    /// What follows from the checks, if they all hold.
    pub fn proves(&self) -> Vec<&'static str> {
        let signed = match self.held("signature") {
            true => "The holder of the trusted key vouched for exactly this report.",
            false => "",
        };
        let rerun = match self.held("rerun") {
            true => "The port, run here, gives the counts that the report states.",
            false => "",
        };
        let about = "The report agrees with itself, and is about exactly this Python, port, corpus and config.";
        let all = [about, signed, rerun].into_iter();
        all.filter(|line| !line.is_empty() && self.standing() == Standing::Holds).collect()
    }

    /// What stays open even then.
    pub fn leaves_open(&self) -> Vec<&'static str> {
        let lines = [
            (
                !self.held("signature"),
                "Who wrote the report. Without a trusted key, a forger can rewrite the attestation too.",
            ),
            (!self.held("rerun"), "That the port gives these results. --rerun runs it."),
            (true, "That the corpus holds what the Python does. `pyrity verify --replay` runs it."),
            (
                true,
                "Anything about inputs that were not tried, or about what the report lists as not checked.",
            ),
        ];
        lines.into_iter().filter(|&(open, _)| open).map(|(_, line)| line).collect()
    }

    /// For a terminal.
    pub fn summary(&self, colour: bool) -> String {
        let mut screen = Screen::new(colour);
        for check in &self.checks {
            let (style, word) = match check.standing {
                Standing::Holds => (GOOD, "holds"),
                Standing::Skipped => (DIM, "skipped"),
                Standing::Missing => (WARN, "MISSING"),
                Standing::Fails => (BAD, "FAILS"),
            };
            screen.spans(&[
                (PLAIN, &format!("{:13}", check.name)),
                (style, &format!("{word:9}")),
                (PLAIN, &check.detail),
            ]);
        }
        if self.standing() == Standing::Holds {
            screen.list(BOLD, "This proves", self.proves().into_iter().map(Into::into), usize::MAX);
            screen.list(
                BOLD,
                "This does not prove",
                self.leaves_open().into_iter().map(Into::into),
                usize::MAX,
            );
        }
        screen.gap();
        match self.standing() {
            Standing::Fails => screen
                .line(BAD.bold(), "The audit FAILED: do not rely on this report for these files."),
            Standing::Missing => {
                screen.line(WARN.bold(), "The audit is INCOMPLETE: some evidence is not at hand.")
            }
            Standing::Holds | Standing::Skipped => {
                screen.line(
                    BOLD,
                    &format!("The audit holds. The report says: {}", self.report.claim),
                );
            }
        }
        screen.finish()
    }
}
