//! The lesser statements of a report, worded once for every format.

use pyrity_verdict::{
    Approval, Condition, Drift, Lines, ModuleReport, Report, Speed, Status, ToleranceReport,
    WaiverReport, counted, grouped,
};

use crate::text::{some_of, word};

/// How much the matched vectors show.
pub(crate) fn strength(report: &Report) -> String {
    let strength = report.strength;
    let is_chosen = report.part.as_ref().is_some_and(|part| part.only.is_some());
    let which = if is_chosen { "chosen" } else { "public" };
    let functions = format!("Compared {} {which} functions", strength.api);
    match (strength.lines.total, strength.branches.total) {
        (0, _) => format!("{functions}."),
        (_, 0) => format!("{functions}; matched vectors reach {} Python lines.", strength.lines),
        _ => format!(
            "{functions}; matched vectors reach {} Python lines and {} branches.",
            strength.lines, strength.branches
        ),
    }
}

/// Why a module lacks evidence. Beside `diverged` that would read as the cause of the divergence.
pub(crate) fn note(module: &ModuleReport) -> Option<&str> {
    module.note.as_deref().filter(|_| module.status != Status::Diverged)
}

/// `billing/fees.py:12-14, 20`
pub(crate) fn unreached(Lines { path, lines }: &Lines) -> String {
    let runs = lines.chunk_by(|line, next| line.checked_add(1) == Some(*next));
    let runs: Vec<String> = runs
        .map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        })
        .collect();
    format!("{path}:{}", some_of(&runs, 12))
}

pub(crate) fn condition(condition: &Condition) -> String {
    format!("{} ({}): {}", subject(condition), condition.kind, condition.detail)
}

pub(crate) fn subject(condition: &Condition) -> &str {
    match condition.name.as_str() {
        "*" => "every function",
        name => name,
    }
}

/// How many vectors a waiver covers, and for how long.
pub(crate) fn standing(waiver: &WaiverReport) -> String {
    let vectors = counted(waiver.vectors, "vector");
    match waiver.waiver.expires {
        Some(day) if waiver.expired => format!("{vectors}, expired after {day}"),
        Some(day) => format!("{vectors}, until {day}"),
        None => format!("{vectors}, no expiry"),
    }
}

pub(crate) fn tolerance(report: &ToleranceReport) -> String {
    let ToleranceReport { path, allowed, largest, float32 } = report;
    let place = match path {
        Some(path) => format!(" at {path}"),
        None if *float32 => " in float32".into(),
        None => String::new(),
    };
    format!(
        "largest error{place}: {:.1e} relative, {:.1e} absolute; allowed: {:e} relative or {:e} absolute",
        largest.rel, largest.abs, allowed.rel, allowed.abs
    )
}

pub(crate) fn drift(drift: &Drift) -> String {
    let Drift { function, vectors, call, corpus, now } = drift;
    format!(
        "{function} ({}): {call} gave {corpus}, and now gives {now}",
        counted(*vectors, "vector")
    )
}

pub(crate) fn speed(speed: &Speed) -> String {
    let micros = |seconds: f64| seconds * 1e6 / speed.calls.max(1) as f64;
    format!(
        "{}: {:.2} µs a call in Python, {:.2} µs in Rust ({} build, {})",
        speed.function,
        micros(speed.legacy_seconds),
        micros(speed.port_seconds),
        if speed.release { "release" } else { "debug" },
        counted(speed.calls, "call"),
    )
}

pub(crate) fn approval(report: &Report) -> String {
    match &report.extras.approval {
        Approval::None => "No plan was approved.".into(),
        Approval::Approved { by, digest } => format!("{by} approved the plan {}.", digest.short()),
        Approval::Void { by, moved } => format!("The approval by {by} is void: {moved}"),
    }
}

/// The lanes, the mutation score, the ratchet and the notes: a line each, apart from parity.
pub(crate) fn asides(report: &Report) -> Vec<String> {
    let extras = &report.extras;
    let lanes = extras.lanes.iter().map(|lane| {
        let result = if lane.passed { "passed" } else { "FAILED" };
        format!("Lane {} {result}: {}", word(&lane.name), lane.summary)
    });
    let mutants = extras.mutants.iter().map(|mutants| {
        format!("The corpus caught {} faults planted in the port.", mutants.score())
    });
    let baseline = report.gate.baseline.iter().map(|baseline| {
        format!(
            "The gate asks only that nothing got worse since a baseline with {} of {} vectors matched; that excuses {}.",
            grouped(baseline.counts.matched),
            grouped(baseline.counts.total),
            counted(baseline.excused.len() as u64, "failure"),
        )
    });
    lanes.chain(mutants).chain(baseline).chain(extras.notes.iter().cloned()).collect()
}

/// Labelled values that say what was judged, and with what.
pub(crate) fn provenance(report: &Report) -> Vec<(&'static str, String)> {
    let made = &report.provenance;
    let packages = made.python.packages.iter().map(|(name, version)| format!("{name} {version}"));
    let rows = [
        ("Python source", made.source.to_string()),
        ("Port", made.port.to_string()),
        ("Corpus", made.corpus.to_string()),
        ("Config", made.config.to_string()),
        ("Interpreter", made.python.interpreter.clone()),
        ("Python packages", packages.collect::<Vec<_>>().join(", ")),
        ("Compiler", made.rustc.clone().unwrap_or_default()),
        ("Sandbox", made.sandbox.clone()),
        ("Port built on", made.build.clone()),
        ("pyrity", made.version.clone()),
        ("Date", made.date.to_string()),
    ];
    rows.into_iter().filter(|(_, value)| !value.is_empty()).collect()
}
