//! What has changed since the last run, on a terminal.

use pyrity_verdict::{Changes, KnownFinding, counted};

use super::MOST;
use super::findings::short_id;
use crate::screen::{BAD, BOLD, GOOD, PLAIN, Screen, WARN};
use crate::text::{short, some_of};

/// The paragraph alone, without colour. It is empty if there is nothing to say.
pub fn changes(changes: &Changes) -> String {
    let mut screen = Screen::new(false);
    show(&mut screen, changes);
    screen.finish()
}

pub(super) fn show(screen: &mut Screen, changes: &Changes) {
    if *changes == Changes::default() {
        return;
    }
    screen.gap();
    screen.line(BOLD, "Since the last run");
    let most = screen.room(MOST);
    let mut row = |style, label: &str, text: &str| {
        screen.spans(&[(style, &format!("  {label:14}")), (PLAIN, &short(text, 200))]);
    };
    let lists = [
        (GOOD, "mended", &changes.mended),
        (BAD, "new", &changes.new),
        (WARN, "waived", &changes.waived),
        (WARN, "not compared", &changes.unsettled),
    ];
    for (style, label, findings) in lists {
        for KnownFinding { function, summary, id, .. } in findings.iter().take(most) {
            row(style, label, &format!("{function} {summary} ({})", short_id(*id)));
        }
        if let Some(more @ 1..) = findings.len().checked_sub(most) {
            row(style, label, &format!("and {}", counted(more as u64, "more finding")));
        }
    }
    let mut open: Vec<_> = changes.still_open.iter().map(|finding| &finding.function).collect();
    open.dedup();
    if !open.is_empty() {
        let count = counted(changes.still_open.len() as u64, "finding");
        row(PLAIN, "still open", &format!("{count} in {}", some_of(&open, 3)));
    }
    for (style, label, names) in
        [(GOOD, "now matched", &changes.gained), (WARN, "was matched", &changes.lost)]
    {
        if !names.is_empty() {
            row(style, label, &some_of(names, 3));
        }
    }
    // Each is said only this once, so none is left out.
    for what in &changes.loosened {
        row(WARN.bold(), "looser config", what);
    }
}
