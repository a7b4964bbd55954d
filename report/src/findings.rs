//! The findings of a report, in the order and the words that every format shares.

use pyrity_corpora::Location;
use pyrity_verdict::{Finding, Report, counted};

use crate::text::{excerpt, plain, shared_start, short};

/// A finding with its function.
#[derive(Clone, Copy)]
pub(crate) struct Shown<'a> {
    pub function: &'a str,
    pub finding: &'a Finding,
    /// Its place among its function's findings.
    pub rank: usize,
}

/// By function, with those at the edge of an integer type last.
pub(crate) fn all(report: &Report) -> Vec<Shown<'_>> {
    let mut all: Vec<_> =
        report.functions().flat_map(|function| of(&function.name, &function.findings)).collect();
    all.sort_by_key(|shown| shown.finding.edge);
    all
}

pub(crate) fn waived(report: &Report) -> Vec<Shown<'_>> {
    report.functions().flat_map(|function| of(&function.name, &function.waived_findings)).collect()
}

pub(crate) fn of<'a>(
    function: &'a str,
    findings: &'a [Finding],
) -> impl Iterator<Item = Shown<'a>> {
    findings.iter().enumerate().map(move |(rank, finding)| Shown { function, finding, rank })
}

/// At most `most`, in their order. No function gets a second before each has its first.
pub(crate) fn pick<'a>(all: &[Shown<'a>], most: usize) -> Vec<Shown<'a>> {
    let mut places: Vec<usize> = (0..all.len()).collect();
    places.sort_by_key(|&at| (all[at].finding.edge, all[at].rank));
    places.truncate(most);
    places.sort_unstable();
    places.into_iter().map(|at| all[at]).collect()
}

pub(crate) fn at(location: &Location) -> String {
    format!("{}:{}", location.path, location.line)
}

/// Two texts of at most `most` characters each, around where they first differ.
pub(crate) fn sides(legacy: &str, port: &str, most: usize) -> [String; 2] {
    let sides = [legacy, port].map(plain);
    let focus = shared_start(&sides[0], &sides[1]);
    sides.map(|side| excerpt(&side, focus, most))
}

impl Shown<'_> {
    /// `billing.fees.split_evenly returns another value (56 vectors)`
    pub fn title(&self) -> String {
        let Finding { summary, vectors, .. } = self.finding;
        format!("{} {summary} ({})", self.function, counted(*vectors, "vector"))
    }

    pub fn legacy_at(&self) -> String {
        at(&self.finding.legacy_at)
    }

    pub fn port_at(&self) -> String {
        self.finding.port_at.as_ref().map(at).unwrap_or_default()
    }

    /// A label and a line of text for each thing there is to say, with values cut to `width`.
    pub fn rows(&self, width: usize) -> Vec<(&'static str, String)> {
        let finding = self.finding;
        let [legacy, port] = sides(&finding.legacy, &finding.port, width);
        let column = legacy.chars().count().max(port.chars().count()).min(60);
        let located = |value: &str, at: String| {
            format!("{value:column$}    {}", plain(&at)).trim_end().to_owned()
        };
        let mut rows = vec![
            ("call", short(&finding.call, width * 4)),
            ("Python", located(&legacy, self.legacy_at())),
            ("Rust", located(&port, self.port_at())),
        ];
        if let Some(place) = &finding.place {
            let [legacy, port] = sides(&place.legacy, &place.port, width / 2);
            rows.push((
                "first",
                format!("{}: {legacy} in Python, {port} in Rust", short(&place.path, width)),
            ));
        }
        rows.extend(finding.trap.iter().map(|trap| ("trap", plain(&trap.advice))));
        rows
    }

    /// [`Shown::rows`] as lines.
    pub fn block(&self, width: usize) -> String {
        let rows = self.rows(width).into_iter();
        rows.map(|(label, text)| format!("{label:8}{text}")).collect::<Vec<_>>().join("\n")
    }
}
