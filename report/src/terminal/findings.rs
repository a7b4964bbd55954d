//! The findings on a terminal: the plain ones in full, then a line for each function's integer edges.

use pyrity_corpora::VectorId;
use pyrity_verdict::{Report, counted};

use crate::findings::{self, Shown};
use crate::screen::{BOLD, DIM, PLAIN, Screen};
use crate::text::short;

const MOST_FINDINGS: usize = 20;
/// A test is as long as its finding, so with more findings than this only the first has its test shown.
const MOST_TESTS: usize = 2;
const WIDTH: usize = 100;

pub(super) fn show(screen: &mut Screen, report: &Report, with_tests: bool) {
    let (edges, plain): (Vec<_>, Vec<_>) =
        findings::all(report).into_iter().partition(|shown| shown.finding.edge);
    let picked = findings::pick(&plain, screen.room(MOST_FINDINGS));
    for (index, shown) in picked.iter().enumerate() {
        finding(screen, shown, with_tests && (index == 0 || picked.len() <= MOST_TESTS));
    }
    screen.gap();
    screen.more("", plain.len() - picked.len());
    let by_function = edges.chunk_by(|one, other| one.function == other.function);
    let heading = "At the edge of an integer type; widen the type, or state the range with `int` under [inputs]";
    screen.list(BOLD, heading, by_function.map(folded), MOST_FINDINGS);
}

/// As much of a finding's id as tells it from the others.
pub(super) fn short_id(id: VectorId) -> String {
    format!("{:08x}", id.0 >> 32)
}

fn finding(screen: &mut Screen, shown: &Shown<'_>, with_test: bool) {
    screen.gap();
    screen.line(BOLD, &shown.title());
    let more = ("more", format!("pyrity show {}", short_id(shown.finding.id)));
    for (label, text) in shown.rows(WIDTH).into_iter().chain([more]) {
        screen.spans(&[(DIM, &format!("  {label:8}")), (PLAIN, &text)]);
    }
    let test = shown.finding.test.as_ref().or(shown.finding.script.as_ref());
    if let Some(test) = test.filter(|test| with_test && test.len() < 2000) {
        screen.gap();
        screen.indented("  ", DIM, test, usize::MAX);
    }
}

fn folded(of_function: &[Shown<'_>]) -> String {
    let vectors =
        of_function.iter().map(|shown| shown.finding.vectors).fold(0, u64::saturating_add);
    let Shown { function, finding, .. } = of_function[0];
    let [legacy, port] = findings::sides(&finding.legacy, &finding.port, WIDTH / 2);
    let call = short(&finding.call, WIDTH);
    format!("{function} ({}): {call}: Python {legacy}, Rust {port}", counted(vectors, "vector"))
}
