//! What was not checked, by reason, with what to do about it.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::Reason;
use pyrity_verdict::{ReasonText, Report};

use crate::text::word;

/// The vectors of one function or module that were not compared.
pub(crate) struct Gap<'a> {
    pub name: &'a str,
    pub vectors: u64,
    pub detail: &'a str,
    pub risk: &'a str,
    pub call: Option<&'a str>,
    pub waived: bool,
}

/// The gaps that share a reason.
pub(crate) struct Gaps<'a> {
    /// As in `report.json`: a reason, or `quarantined`.
    pub reason: String,
    /// The reason, for a reader who knows neither language.
    pub title: &'static str,
    pub next: &'static str,
    pub gaps: Vec<Gap<'a>>,
}

impl Gaps<'_> {
    /// Each risk once; the gaps of one reason usually share theirs.
    pub fn risks(&self) -> String {
        let risks: BTreeSet<_> = self.gaps.iter().map(|gap| gap.risk).collect();
        Vec::from_iter(risks).join(" ")
    }

    pub fn vectors(&self) -> u64 {
        self.gaps.iter().fold(0, |sum, gap| sum.saturating_add(gap.vectors))
    }
}

/// Every gap, waived or not. Within a reason, those without a waiver come first.
pub(crate) fn all(report: &Report) -> Vec<Gaps<'_>> {
    let mut by_reason: BTreeMap<Reason, Vec<Gap<'_>>> = BTreeMap::new();
    for entry in &report.not_run {
        by_reason.entry(entry.reason).or_default().push(Gap {
            name: entry.function.as_ref().unwrap_or(&entry.module),
            vectors: entry.vectors,
            detail: &entry.detail,
            risk: &entry.risk,
            call: entry.call.as_deref(),
            waived: entry.waived,
        });
    }
    let not_run = by_reason.into_iter().map(|(reason, mut gaps)| {
        gaps.sort_by_key(|gap| gap.waived);
        let ReasonText { title, remedy: next, .. } = ReasonText::of(reason);
        Gaps { reason: word(&reason), title, next, gaps }
    });
    not_run.chain(quarantined(report)).collect()
}

/// The gaps that no waiver covers.
pub(crate) fn open(report: &Report) -> Vec<Gaps<'_>> {
    let mut all = all(report);
    all.retain_mut(|group| {
        group.gaps.retain(|gap| !gap.waived);
        !group.gaps.is_empty()
    });
    all
}

/// A report does not list its waived quarantined vectors: they are the waived ones that are left
/// after those not run and those that diverge.
fn waived_quarantined(report: &Report) -> BTreeMap<&str, u64> {
    let mut left = BTreeMap::new();
    for module in &report.modules {
        let findings = module.functions.iter().flat_map(|function| &function.waived_findings);
        let diverging = findings.map(|finding| finding.vectors);
        left.insert(
            module.name.as_str(),
            diverging.fold(module.counts.waived, u64::saturating_sub),
        );
    }
    for entry in report.not_run.iter().filter(|entry| entry.waived) {
        left.entry(&entry.module).and_modify(|left| *left = left.saturating_sub(entry.vectors));
    }
    left
}

fn quarantined(report: &Report) -> Option<Gaps<'_>> {
    let open = report
        .functions()
        .map(|function| (function.name.as_str(), function.counts.quarantined, false));
    let waived =
        waived_quarantined(report).into_iter().map(|(module, vectors)| (module, vectors, true));
    let gap = |(name, vectors, waived)| Gap {
        name,
        vectors,
        detail: "its outcome depends on the clock, chance, the order of a set or earlier calls",
        risk: "The Rust could give anything on these inputs.",
        call: None,
        waived,
    };
    let gaps: Vec<_> = open.chain(waived).map(gap).filter(|gap| gap.vectors > 0).collect();
    (!gaps.is_empty()).then(|| Gaps {
        reason: "quarantined".into(),
        title: "The Python disagrees with itself",
        next: "Compare the stable part with `observe`, fix the seed or the time with `fixed`, or waive it.",
        gaps,
    })
}
