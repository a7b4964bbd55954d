//! `report.md`, for a pull request or a step summary. Each section has a budget of bytes, so that the
//! whole fits a GitHub comment.

use std::cmp::Reverse;

use pyrity_verdict::{Finding, ModuleReport, Report, Status, counted, grouped};

use crate::findings::{self, Shown};
use crate::text::{pieces, plain_lines, short};
use crate::{facts, gaps};

/// Backticks, more in a row than `text` has.
fn fence(text: &str, least: usize) -> String {
    let longest = text.split(|char| char != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest + 1))
}

fn code(text: &str) -> String {
    let text = short(text, 300);
    let fence = fence(&text, 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

fn block(language: &str, text: &str) -> String {
    let fence = fence(text, 3);
    format!("{fence}{language}\n{}\n{fence}\n", plain_lines(text))
}

/// Text that shows as it is, but for what it has in backticks. Hosts make links and mentions even of
/// escaped text, but not of code.
fn prose(text: &str) -> String {
    let text = short(text, 600);
    let opens_a_block = text.starts_with(|char: char| !char.is_alphanumeric() && char != '`');
    if opens_a_block || ["@", "#", "<", "://", "www."].iter().any(|mark| text.contains(mark)) {
        return code(&text);
    }
    let piece = |(is_code, piece)| if is_code { code(piece) } else { escaped(piece) };
    pieces(&text).into_iter().map(piece).collect()
}

fn escaped(text: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let in_word = |at: usize| {
        [at.wrapping_sub(1), at + 1]
            .iter()
            .all(|&at| chars.get(at).is_some_and(|char| char.is_alphanumeric()))
    };
    let escaped = chars.iter().enumerate().flat_map(|(at, &char)| {
        let is_markup = "\\`*[]&|~$".contains(char) || (char == '_' && !in_word(at));
        is_markup.then_some('\\').into_iter().chain([char])
    });
    escaped.collect()
}

/// A heading and as many items as fit in `budget` bytes; nothing if there are no items.
fn section(heading: &str, items: impl Iterator<Item = String>, budget: usize) -> String {
    let (mut text, mut left_out) = (String::new(), 0);
    for item in items {
        match left_out == 0 && text.len() + item.len() < budget {
            true => text += &(item + "\n"),
            false => left_out += 1,
        }
    }
    if left_out > 0 {
        text += &format!("\nAnd {} more in `report.html`.\n", grouped(left_out));
    }
    if text.is_empty() { text } else { format!("\n{heading}\n{text}") }
}

fn bullets(heading: &str, items: impl Iterator<Item = String>, budget: usize) -> String {
    section(&format!("### {heading}\n"), items.map(|item| format!("- {item}")), budget)
}

fn module(module: &ModuleReport) -> String {
    let status = match module.status {
        Status::Matched => module.status.to_string(),
        status => format!("**{status}**"),
    };
    let lines = module.strength.lines;
    format!(
        "| {} | {status} | {} of {} | {} |",
        code(&module.name.replace('|', "\\x7c")),
        grouped(module.counts.matched),
        grouped(module.counts.total),
        if lines.total == 0 { String::new() } else { lines.to_string() },
    )
}

fn finding(shown: &Shown<'_>) -> String {
    let (name, summary) = (code(shown.function), prose(&shown.finding.summary));
    let title = format!("{name} {summary} ({})", counted(shown.finding.vectors, "vector"));
    let Finding { test, script, .. } = shown.finding;
    let pieces = [(test, "A test to paste", "rust"), (script, "A script that repeats it", "sh")];
    let test = pieces.into_iter().find_map(|(text, summary, language)| {
        let text = block(language, text.as_ref().filter(|text| text.len() < 2000)?);
        Some(format!("<details><summary>{summary}</summary>\n\n{text}\n</details>\n"))
    });
    format!("{title}\n\n{}{}", block("text", &shown.block(120)), test.unwrap_or_default())
}

fn not_checked(report: &Report) -> String {
    let groups = gaps::all(report);
    let budget = 6_000 / groups.len().max(1);
    let line = |gap: &gaps::Gap<'_>| {
        let waived = if gap.waived { ", waived" } else { "" };
        let detail = prose(gap.detail.lines().next().unwrap_or_default());
        format!("- {} ({}{waived}): {detail}", code(gap.name), counted(gap.vectors, "vector"))
    };
    let sections = groups.iter().map(|group| {
        let heading =
            format!("**{}** (`{}`). {}\n", group.title, group.reason, prose(&group.risks()));
        section(&heading, group.gaps.iter().map(line), budget)
    });
    let text: String = sections.collect();
    if text.is_empty() { text } else { format!("\n### Not checked\n{text}") }
}

pub(crate) fn render(report: &Report) -> String {
    let heading = match (report.gate.passed, report.assurance.achieved) {
        (false, _) => "❌ Parity: the gate failed",
        (true, true) => "✅ Parity: the gate passed",
        (true, false) if report.part.is_some() => "⚠️ Parity: only a part was judged",
        (true, false) => "⚠️ Parity: the gate passed, short of a full match",
    };
    let mut modules: Vec<_> = report.modules.iter().collect();
    modules.sort_by_key(|module| Reverse(module.status));
    let table = "### Modules\n\n| Module | Status | Vectors matched | Python lines reached |\n|---|---|--:|--:|";
    let mut found = findings::all(report);
    found.sort_by_key(|shown| (shown.finding.edge, shown.rank));
    let (edges, plain): (Vec<_>, Vec<_>) = found.into_iter().partition(|shown| shown.finding.edge);
    let edges = edges
        .iter()
        .map(|shown| format!("{}: {}", prose(&shown.title()), code(&shown.finding.call)));
    let waivers = report.waivers.iter().map(|entry| {
        let waiver = &entry.waiver;
        format!(
            "{}, {} ({}): {}",
            code(&waiver.name),
            prose(&waiver.extent()),
            facts::standing(entry),
            prose(&waiver.reason)
        )
    });
    let conditions = report.conditions.iter().map(|condition| code(&facts::condition(condition)));
    let never = format!("Never compared: {}.", report.never_compared.join(", "));
    let asides = [facts::strength(report), never, facts::approval(report)]
        .into_iter()
        .chain(facts::asides(report));
    let drift = report.extras.drift.iter().map(|drift| code(&facts::drift(drift)));
    let provenance = facts::provenance(report)
        .into_iter()
        .chain([("Command", report.provenance.command.clone())]);
    [
        format!("## {heading}\n\n**{}**\n", prose(&report.claim)),
        bullets(
            "Why the gate failed",
            report.gate.reasons.iter().map(|reason| prose(reason)),
            4_000,
        ),
        not_checked(report),
        section(table, modules.into_iter().map(module), 6_000),
        section("### Findings\n", plain.iter().map(finding), 22_000),
        bullets("At the edge of an integer type", edges, 3_000),
        bullets("Drift of the Python from the corpus", drift, 2_000),
        bullets("Waivers", waivers, 4_000),
        bullets("Conditions", conditions, 4_000),
        bullets("Evidence", asides.map(|aside| prose(&aside)), 3_000),
        bullets(
            "Provenance",
            provenance.map(|(label, value)| format!("{label}: {}", code(&value))),
            4_000,
        ),
    ]
    .concat()
}
