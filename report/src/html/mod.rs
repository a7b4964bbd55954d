//! `report.html`: one file that loads nothing, for a reader who knows neither language.

mod card;
mod graph;
mod layout;

use askama::Template;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use pyrity_verdict::{Condition, Counts, ModuleReport, Report, Share, Status, counted, grouped};
use ssh_key::HashAlg;

use self::card::Card;
use self::graph::Graph;
use crate::gaps::{self, Gaps};
use crate::text::{pieces, plain_lines};
use crate::{Error, facts, findings};

const STYLE: &str = include_str!("../../templates/report.css");
const SCRIPT: &str = include_str!("../../templates/report.js");
const MOST_CARDS: usize = 500;
/// Up to this many modules, or rows of a table, start unfolded.
const FEW: usize = 12;

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    report: &'a Report,
    gaps: Vec<Gaps<'a>>,
    graph: Graph,
    /// The worst first.
    modules: Vec<&'a ModuleReport>,
    cards: Vec<Card<'a>>,
    cards_left_out: usize,
    script: String,
}

/// A stretch of a bar of counts.
struct Segment {
    class: &'static str,
    label: &'static str,
    vectors: u64,
}

fn segments(counts: &Counts) -> Vec<Segment> {
    let all = [
        ("matched", "matched", counts.matched),
        ("diverged", "diverged", counts.diverged),
        ("waived", "waived", counts.waived),
        ("quarantined", "quarantined", counts.quarantined),
        ("not_run", "not run", counts.not_run),
    ];
    let present = all.into_iter().filter(|&(.., vectors)| vectors > 0);
    present.map(|(class, label, vectors)| Segment { class, label, vectors }).collect()
}

/// With a sign, so that it can be told apart without colour.
fn label(status: &Status) -> &'static str {
    match status {
        Status::Matched => "✓ matched",
        Status::Partial => "◐ partial",
        Status::NotRun => "○ not run",
        Status::Diverged => "✕ diverged",
    }
}

fn number(number: &u64) -> String {
    grouped(*number)
}

fn vectors(number: &u64) -> String {
    counted(*number, "vector")
}

fn share(share: &Share) -> String {
    match share.total {
        0 => "–".into(),
        _ => share.to_string(),
    }
}

/// What a kind of condition does to the claim.
fn effect(kind: &str) -> &'static str {
    match kind {
        "include" => "Only these parts of the Python were looked at.",
        "exclude" => "These parts of the Python were left out.",
        "retired" => "The Python is deleted, and its recorded outcomes stand in for it.",
        "domain" | "types" => "Generated inputs were limited to this.",
        "requires" => "Inputs for which this is false count nowhere.",
        "fixed" => "These arguments were never varied.",
        "observe" => "Only this part of the result was compared.",
        "effects" => "What it does to files, the network or shared state was not compared.",
        "tolerance" => "Numbers this close count as the same.",
        "unordered" => "The order of items was not compared.",
        "errors" => "These failures count as the same.",
        "left_out" => "These parts of the Python were not compared.",
        "dropped" => "Inputs that cost the Python too much were not tried.",
        "cut" => "Only the start of an endless result was compared.",
        "ignore" => "This part of the outcome was not compared.",
        "files" => "These files were compared by their meaning, not byte for byte.",
        "fresh" => "A value that is new each time was compared only by its form.",
        "through" => "These functions were judged only by what the whole program does.",
        "program" => "Another program took part, and only what it left was compared.",
        _ => "",
    }
}

/// The kinds of condition that keep code, inputs or outcomes out of the comparison.
const EXCLUSIONS: [&str; 12] = [
    "include", "exclude", "left_out", "requires", "domain", "types", "fixed", "dropped", "observe",
    "effects", "ignore", "cut",
];

/// An id for a module: names may hold anything, and their hashes cannot.
fn anchor(name: &str) -> String {
    format!("m{}", pyrity_corpora::Hash::of(name.as_bytes()).short())
}

impl Page<'_> {
    /// A gate that failed, or a part of a run, is never shown in the colour of a match.
    fn tone(&self) -> &'static str {
        match (self.report.gate.passed, self.report.assurance.achieved) {
            (false, _) => "diverged",
            (true, true) => "matched",
            (true, false) => "partial",
        }
    }

    fn headline(&self) -> String {
        let report = self.report;
        let finding = match report.status {
            Status::Matched => "The Rust did what the Python does on every input tried",
            Status::Partial => "No difference was found, but not everything was checked",
            Status::NotRun => "Nothing could be compared",
            Status::Diverged => "The Rust does not behave like the Python",
        };
        match (&report.part, report.status, report.gate.passed) {
            (Some(part), ..) => format!("Only a part ({part}). {finding}"),
            (None, Status::Matched, false) => "Every input matched, yet the gate failed".into(),
            (None, Status::Partial | Status::NotRun, _) if self.has_waived_findings() => {
                "The Rust differs from the Python where a waiver allows it".into()
            }
            _ => finding.into(),
        }
    }

    /// Code comes first, then inputs, then parts of outcomes.
    fn exclusions(&self) -> Vec<&Condition> {
        let of_kind = |kind| self.report.conditions.iter().filter(move |it| it.kind == kind);
        EXCLUSIONS.into_iter().flat_map(of_kind).collect()
    }

    fn has_waived_findings(&self) -> bool {
        self.report.functions().any(|function| !function.waived_findings.is_empty())
    }

    fn folded(&self) -> usize {
        self.cards.iter().filter(|card| card.is_folded()).count()
    }

    fn ratio(&self) -> String {
        self.report.parity_ratio.map_or("none".into(), |ratio| format!("{ratio:.4}"))
    }

    fn is_open(&self, module: &ModuleReport) -> bool {
        self.modules.len() <= FEW && (module.status != Status::Matched || self.modules.len() <= 3)
    }

    /// On paper, a large project's matched modules take a line each.
    fn is_quiet(&self, module: &ModuleReport) -> bool {
        self.modules.len() > 4 * FEW && module.status == Status::Matched
    }

    fn tolerances(&self) -> Vec<(&str, String)> {
        let functions = self.report.functions();
        let used = functions.flat_map(|function| {
            function.tolerances.iter().map(|used| (&*function.name, facts::tolerance(used)))
        });
        used.collect()
    }

    /// Lets the page's policy run this script and no other.
    fn script_hash(&self) -> String {
        BASE64_STANDARD.encode(HashAlg::Sha256.digest(self.script.as_bytes()))
    }
}

pub(crate) fn render(report: &Report) -> Result<String, Error> {
    let mut modules: Vec<_> = report.modules.iter().collect();
    modules.sort_by_key(|module| std::cmp::Reverse(module.status));
    let (open, waived) = (findings::all(report), findings::waived(report));
    let cards = [(&open, false), (&waived, true)].into_iter().flat_map(|(all, waived)| {
        findings::pick(all, MOST_CARDS).into_iter().map(move |shown| Card::new(shown, waived))
    });
    let cards: Vec<_> = cards.collect();
    let page = Page {
        report,
        gaps: gaps::all(report),
        graph: Graph::of(report),
        modules,
        cards_left_out: open.len() + waived.len() - cards.len(),
        cards,
        script: plain_lines(SCRIPT),
    };
    let html = page
        .render()
        .map_err(|error| Error::Render { file: "report.html", detail: error.to_string() })?;
    // The template escapes markup; this shows the characters that would hide or reorder text.
    Ok(plain_lines(&html) + "\n")
}
