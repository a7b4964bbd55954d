//! The verdict in a sentence, which never says more than the counts do.

use crate::{Report, Share, Status, counted};

pub(crate) fn claim(report: &Report) -> String {
    let counts = report.counts;
    let matched = Share { reached: counts.matched, total: counts.total };
    let mut claim = match (&report.part, report.status) {
        (Some(part), _) => {
            format!("PART ONLY ({part}), not a verdict on the whole: {matched} vectors matched")
        }
        (None, Status::Matched) => format!(
            "The port is equivalent on {}, under {}",
            counted(counts.total, "vector"),
            counted(report.conditions.len() as u64, "condition")
        ),
        (None, _) => match report.parity_ratio {
            Some(ratio) => format!("NOT EQUIVALENT: parity_ratio {ratio:.4} ({matched} vectors)"),
            None => "NOT EQUIVALENT: nothing was compared".into(),
        },
    };
    if report.status == Status::Partial {
        let open = [
            (counts.not_run, "not run"),
            (counts.quarantined, "quarantined"),
            (counts.waived, "waived"),
        ];
        let open = open
            .iter()
            .filter(|(vectors, _)| *vectors > 0)
            .map(|(vectors, what)| format!("{} {what}", crate::grouped(*vectors)));
        claim += &format!("; {}", open.collect::<Vec<_>>().join(", "));
    }
    let not_run =
        report.modules.iter().filter(|module| module.status == Status::NotRun).count() as u64;
    if not_run > 0 {
        claim += &format!(
            "; {} of {} not run",
            crate::grouped(not_run),
            counted(report.modules.len() as u64, "module")
        );
    }
    claim + "."
}
