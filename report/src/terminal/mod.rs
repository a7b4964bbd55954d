//! The verdict for a terminal: short at any size, with the claim on its last line.

mod changes;
mod findings;
mod gaps;
mod in_full;
mod modules;

use pyrity_verdict::{Approval, Changes, Report, Status, counted};

pub use self::changes::changes;
pub use self::in_full::{FindingInFull, in_full};
use crate::facts;
use crate::screen::{BAD, BOLD, DIM, GOOD, PLAIN, Screen, WARN};
use crate::text::short;

/// How many items a list shows.
const MOST: usize = 8;

/// And how many in the short view.
const FEW: usize = 4;

/// How a verdict is shown.
#[derive(Default, Clone, Copy)]
pub struct View<'a> {
    pub colour: bool,
    /// Only the first few items of each list, and no tests.
    pub short: bool,
    /// Since the run before.
    pub changes: Option<&'a Changes>,
}

pub fn terminal(report: &Report, colour: bool) -> String {
    View { colour, ..View::default() }.of(report)
}

impl View<'_> {
    pub fn of(self, report: &Report) -> String {
        let room = if self.short { FEW } else { usize::MAX };
        let mut screen = Screen::new(self.colour).with_room(room);
        modules::show(&mut screen, report);
        findings::show(&mut screen, report, !self.short);
        gaps::show(&mut screen, report);
        terms(&mut screen, report);
        extras(&mut screen, report);
        strength(&mut screen, report);
        self.changes.inspect(|changes| changes::show(&mut screen, changes));
        gate(&mut screen, report);
        screen.finish()
    }
}

fn terms(screen: &mut Screen, report: &Report) {
    // In a part, one that covers nothing may well be for the rest.
    let waivers = report
        .waivers
        .iter()
        .filter(|entry| entry.vectors > 0 || entry.expired || report.part.is_none());
    let waivers = waivers.map(|entry| {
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
fn unreached(screen: &mut Screen, report: &Report) {
    let matched = report.functions().filter(|function| function.status == Status::Matched);
    let unreached = matched.filter_map(|function| {
        let files: Vec<_> =
            function.coverage.as_ref()?.unreached.iter().map(facts::unreached).collect();
        (!files.is_empty()).then(|| short(&format!("{}  {}", function.name, files.join("; ")), 160))
    });
    screen.list(BOLD, "Matched, but no vector reaches these lines", unreached, MOST);
}

fn strength(screen: &mut Screen, report: &Report) {
    unreached(screen, report);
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
        screen.line(style, &passed(report));
    }
    screen.line(style.bold(), &report.claim);
}

/// Where the claim that follows is less than a match of the whole, says how the two go together.
fn passed(report: &Report) -> String {
    let counts = report.counts;
    if report.part.is_some() {
        return "This part meets the gate; the rest was not judged.".into();
    }
    let excused = report.gate.baseline.as_ref().is_some_and(|it| !it.excused.is_empty());
    let unsettled = counts.total.saturating_sub(counts.matched.saturating_add(counts.waived));
    let grounds = [
        (counts.waived > 0).then(|| format!("waivers excuse {}", counted(counts.waived, "vector"))),
        excused.then(|| "nothing is worse than in the baseline".into()),
        (unsettled > 0 && !excused)
            .then(|| format!("its threshold lets {} go unmatched", counted(unsettled, "vector"))),
    ];
    match Vec::from_iter(grounds.into_iter().flatten()).join(", and ") {
        grounds if grounds.is_empty() => "The gate passed.".into(),
        grounds => format!("The gate passed only because {grounds}. That is less than a match:"),
    }
}
