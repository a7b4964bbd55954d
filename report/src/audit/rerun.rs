//! Holds a report against that of a new run on the same files.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_verdict::{Counts, FailureKind, Report};

fn counts(report: &Report) -> BTreeMap<&str, Counts> {
    report.functions().map(|function| (function.name.as_str(), function.counts)).collect()
}

/// The failures of the gate that a report does not admit to. Waivers may have expired since.
fn unlisted<'a>(report: &'a Report, again: &'a Report) -> impl Iterator<Item = String> {
    let failures =
        again.gate.failures.iter().filter(|failure| failure.kind != FailureKind::ExpiredWaiver);
    failures
        .filter(|failure| !report.gate.lists(failure))
        .map(|failure| format!("a new run also fails the gate: {}", failure.message))
}

pub(super) fn faults(report: &Report, again: &Report) -> Vec<String> {
    let mut faults = Vec::new();
    if again.counts != report.counts {
        faults.push(format!("a new run says: {}", again.claim));
    }
    let (then, now) = (counts(report), counts(again));
    let names: BTreeSet<_> = then.keys().chain(now.keys()).collect();
    let changed = names.into_iter().filter(|&name| then.get(name) != now.get(name));
    faults.extend(changed.map(|name| format!("{name} has other counts")));
    if again.strength != report.strength {
        faults.push("a new run reaches another share of the Python".into());
    }
    // These follow from the terms and the port, and a report of format 1 does not list them.
    let is_listed = |kind: &str| report.format > 1 || !["unicode", "renamed"].contains(&kind);
    let [now, then] = [&again.conditions, &report.conditions]
        .map(|conditions| conditions.iter().filter(|condition| is_listed(&condition.kind)));
    if again.terms != report.terms || !now.eq(then) {
        faults.push("the config sets other conditions than the report lists".into());
    }
    let [then, now] = [report, again]
        .map(|report| report.waivers.iter().map(|entry| (&entry.waiver, entry.vectors)));
    if !then.eq(now) {
        faults.push("the config has other waivers than the report lists".into());
    }
    faults.extend(unlisted(report, again));
    faults
}
