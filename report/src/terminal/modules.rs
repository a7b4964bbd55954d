//! The table of modules. In a large project, those of one status fold into a line.

use pyrity_verdict::{Counts, Report, Status, counted, grouped};

use crate::facts;
use crate::screen::{PLAIN, Screen, style_of};
use crate::text::{plain, short};

const MOST_ROWS: usize = 24;

struct Row {
    name: String,
    status: Status,
    counts: Counts,
    note: String,
}

fn rows(report: &Report) -> Vec<Row> {
    let mut rows = Vec::new();
    for status in [Status::Matched, Status::Partial, Status::Diverged, Status::NotRun] {
        let mut modules: Vec<_> =
            report.modules.iter().filter(|module| module.status == status).collect();
        let room = match status {
            _ if report.modules.len() <= MOST_ROWS => MOST_ROWS,
            Status::Matched => 0,
            Status::Diverged => MOST_ROWS / 2,
            Status::Partial | Status::NotRun => MOST_ROWS / 6,
        };
        let folded = if modules.len() > room + 1 { modules.split_off(room) } else { Vec::new() };
        rows.extend(modules.iter().map(|module| Row {
            name: plain(&module.name),
            status,
            counts: module.counts,
            note: short(facts::note(module).unwrap_or_default(), 120),
        }));
        if !folded.is_empty() {
            let noun = if room == 0 { "module" } else { "more module" };
            rows.push(Row {
                name: format!("({})", counted(folded.len() as u64, noun)),
                status,
                counts: folded.iter().map(|module| module.counts).sum(),
                note: String::new(),
            });
        }
    }
    rows
}

pub(super) fn show(screen: &mut Screen, report: &Report) {
    let rows = rows(report);
    let has_figures = |row: &Row| row.status != Status::NotRun || row.note.is_empty();
    let names = rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0).min(60);
    let totals = rows.iter().filter(|row| has_figures(row));
    let digits = totals.map(|row| grouped(row.counts.total).len()).max().unwrap_or(0);
    for row in &rows {
        let [matched, total] = [row.counts.matched, row.counts.total].map(grouped);
        let figures = match has_figures(row) {
            true => format!("{matched:>digits$} of {total:>digits$}   "),
            false => String::new(),
        };
        screen.spans(&[
            (PLAIN, &format!("{:names$}   ", row.name)),
            (style_of(row.status), &format!("{:11}", row.status)),
            (PLAIN, &figures),
            (PLAIN, &row.note),
        ]);
    }
}
