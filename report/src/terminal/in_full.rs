//! Findings with every one of their vectors.

use pyrity_verdict::{Finding, Report, ShownCall, counted};
use serde::Serialize;

use crate::findings::Shown;
use crate::screen::{BOLD, DIM, PLAIN, Screen, style_of};

#[derive(Serialize)]
pub struct FindingInFull<'a> {
    pub function: &'a str,
    pub waived: bool,
    pub finding: &'a Finding,
    /// The smallest first.
    pub vectors: Vec<&'a ShownCall>,
}

/// `others` are calls that were part of these findings and diverge no more. With a `report`, all
/// else that is open in it is shown too, and they are its calls that were not compared. The long
/// lists come last.
pub fn in_full(
    findings: &[FindingInFull<'_>],
    others: &[&ShownCall],
    report: Option<&Report>,
    colour: bool,
) -> String {
    let mut screen = Screen::new(colour);
    for function in report.iter().flat_map(|report| report.functions()) {
        let figures = format!("{} of {}", function.counts.matched, function.counts.total);
        screen.spans(&[
            (style_of(function.status), &format!("{:10}", function.status)),
            (PLAIN, &format!("{}, {figures}", function.name)),
        ]);
    }
    if findings.is_empty() && report.is_none() {
        let matched = others.iter().filter(|call| call.status == "matched").count();
        let verdict = match others.len() {
            0 => "None of its vectors is in the corpus any more.".into(),
            all if all == matched => "It is mended: all its vectors match.".into(),
            all => format!("It is not shown to be mended: {matched} of its {all} vectors match."),
        };
        screen.line(BOLD, &verdict);
    }
    let title = |FindingInFull { function, waived, finding, .. }: &FindingInFull<'_>| {
        Shown { function, finding, rank: 0 }.title() + if *waived { ", waived" } else { "" }
    };
    for whole @ FindingInFull { function, finding, .. } in findings {
        screen.gap();
        screen.line(BOLD, &title(whole));
        let id = ("id", super::findings::short_id(finding.id));
        for (label, text) in
            (Shown { function, finding, rank: 0 }).rows(400).into_iter().chain([id])
        {
            screen.spans(&[(DIM, &format!("  {label:8}")), (PLAIN, &text)]);
        }
        if let Some(test) = finding.test.as_ref().or(finding.script.as_ref()) {
            screen.gap();
            screen.indented("  ", DIM, test, usize::MAX);
        }
    }
    if let Some(report) = report {
        super::gaps::show(&mut screen, report);
        super::unreached(&mut screen, report);
    }
    for whole in findings {
        calls(&mut screen, &format!("All of: {}", title(whole)), &whole.vectors);
    }
    let count = counted(others.len() as u64, "vector");
    let heading = if report.is_some() { "Not compared" } else { "No longer diverging" };
    calls(&mut screen, &format!("{heading} ({count})"), others);
    screen.finish()
}

fn calls(screen: &mut Screen, heading: &str, calls: &[&ShownCall]) {
    if !calls.is_empty() {
        screen.gap();
        screen.line(BOLD, heading);
    }
    for ShownCall { call, legacy, port, status, detail, .. } in calls {
        screen.spans(&[(PLAIN, "  "), (PLAIN, call)]);
        screen.spans(&[(DIM, "    Python  "), (PLAIN, legacy)]);
        screen.spans(&[(DIM, "    Rust    "), (PLAIN, port)]);
        if *status != "diverged" {
            let detail = detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
            screen.line(PLAIN, &format!("    {status}{detail}"));
        }
    }
}
