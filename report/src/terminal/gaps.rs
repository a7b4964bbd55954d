//! What was not checked, on a terminal: by reason, each with the next step.

use std::collections::BTreeMap;

use pyrity_verdict::{Report, counted};

use super::MOST;
use crate::gaps::{self, Gap};
use crate::screen::{BOLD, DIM, PLAIN, Screen};
use crate::text::{short, some_of};

pub(super) fn show(screen: &mut Screen, report: &Report) {
    for group in gaps::open(report) {
        screen.gap();
        let vectors = counted(group.vectors(), "vector");
        screen.line(BOLD, &format!("Not checked: {} ({vectors})", group.reason));
        let alike = alike(&group.gaps);
        let most = screen.room(MOST);
        for gaps in alike.iter().take(most) {
            entry(screen, gaps);
        }
        screen.more("  ", alike.iter().skip(most).map(Vec::len).sum());
        if group.reason == "unbound" {
            candidates(screen, report);
        }
        screen.spans(&[(DIM, "  next    "), (PLAIN, group.next)]);
    }
}

/// Gaps with the same detail, such as one compiler error, in the order of their first.
fn alike<'a>(gaps: &'a [Gap<'a>]) -> Vec<Vec<&'a Gap<'a>>> {
    let mut places = BTreeMap::new();
    let mut alike: Vec<Vec<_>> = Vec::new();
    for gap in gaps {
        let place = *places.entry(gap.detail).or_insert(alike.len());
        alike.resize_with(places.len(), Vec::new);
        alike[place].push(gap);
    }
    alike
}

fn entry(screen: &mut Screen, gaps: &[&Gap<'_>]) {
    let names: Vec<&str> = gaps.iter().map(|gap| gap.name).collect();
    let (first, rest) = gaps[0].detail.split_once('\n').unwrap_or((gaps[0].detail, ""));
    let example =
        gaps[0].call.filter(|_| rest.is_empty()).map(|call| format!(", as in {}", short(call, 80)));
    let line =
        format!("  {}: {}{}", some_of(&names, 3), short(first, 400), example.unwrap_or_default());
    screen.line(PLAIN, &line);
    screen.indented("    ", PLAIN, rest, 24);
}

fn candidates(screen: &mut Screen, report: &Report) {
    let unbound = report.functions().filter(|function| function.counts.not_run > 0);
    let guesses =
        unbound.filter_map(|function| Some((&function.name, function.candidates.first()?)));
    for (name, path) in guesses.take(screen.room(MOST)) {
        screen.spans(&[
            (DIM, "  maybe   "),
            (PLAIN, &format!("[function.{name:?}] rust = {path:?}")),
        ]);
    }
}
