//! The verdict for a terminal: short at any size, with the claim on its last line.

mod findings;
mod gaps;
mod modules;

use pyrity_verdict::{Approval, Report, Status};

use crate::facts;
use crate::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen, WARN};
use crate::text::short;

/// How many items a list shows.
const MOST: usize = 8;

pub fn terminal(report: &Report, colour: bool) -> String {
    let mut screen = Screen::new(colour);
    modules::show(&mut screen, report);
    findings::show(&mut screen, report);
    gaps::show(&mut screen, report);
    terms(&mut screen, report);
    extras(&mut screen, report);
    strength(&mut screen, report);
    gate(&mut screen, report);
    screen.finish()
}

fn terms(screen: &mut Screen, report: &Report) {
    let waivers = report.waivers.iter().map(|entry| {
        format!(
            "{} ({}): {}",
            entry.waiver.name,
            facts::standing(entry),
            short(&entry.waiver.reason, 160)
        )
    });
    screen.list(BOLD, "Waived", waivers, MOST);
    let conditions =
        report.conditions.iter().map(|condition| short(&facts::condition(condition), 160));
    screen.list(BOLD, "Conditions", conditions, MOST);
}

fn extras(screen: &mut Screen, report: &Report) {
    let extras = &report.extras;
    let drift = extras.drift.iter().map(|drift| short(&facts::drift(drift), 240));
    screen.list(
        BOLD,
        "The Python has drifted from the corpus; this is not the port's doing",
        drift,
        MOST,
    );
    screen.list(BOLD, "Speed", extras.speeds.iter().map(facts::speed), 4 * MOST);
    let survivors = extras.mutants.iter().flat_map(|mutants| &mutants.survivors);
    let survivors =
        survivors.map(|mutant| format!("{}:{}  {}", mutant.path, mutant.line, mutant.description));
    screen.list(BOLD, "Planted faults that no vector catches", survivors, MOST);
    for lane in extras.lanes.iter().filter(|lane| !lane.output.is_empty()) {
        screen.gap();
        screen.line(
            BOLD,
            &format!("The end of the output of lane {}", crate::text::word(&lane.name)),
        );
        screen.indented("  ", PLAIN, &lane.output, 40);
    }
}

/// Lines that no vector reaches matter where all else matched, so only those functions are listed.
fn strength(screen: &mut Screen, report: &Report) {
    let matched = report.functions().filter(|function| function.status == Status::Matched);
    let unreached = matched.filter_map(|function| {
        let files: Vec<_> =
            function.coverage.as_ref()?.unreached.iter().map(facts::unreached).collect();
        (!files.is_empty()).then(|| short(&format!("{}  {}", function.name, files.join("; ")), 160))
    });
    screen.list(BOLD, "Matched, but no vector reaches these lines", unreached, MOST);
    screen.gap();
    screen.line(PLAIN, &facts::strength(report));
    screen.line(DIM, &format!("Never compared: {}.", report.never_compared.join(", ")));
    for aside in facts::asides(report) {
        screen.line(PLAIN, &aside);
    }
    if report.extras.approval != Approval::None {
        screen.line(PLAIN, &facts::approval(report));
    }
}

fn gate(screen: &mut Screen, report: &Report) {
    let reasons = report.gate.reasons.iter().map(|reason| short(reason, 240));
    screen.list(BAD.bold(), "The gate failed", reasons, MOST);
    screen.gap();
    let style = match (report.gate.passed, report.assurance.achieved) {
        (false, _) => BAD,
        (true, true) => GOOD,
        (true, false) => WARN,
    };
    if report.gate.passed {
        screen.line(style, "The gate passed.");
    }
    screen.line(style.bold(), &report.claim);
}
