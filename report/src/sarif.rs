//! `report.sarif`, for code scanning: each finding at its Rust function, each gap at its Python.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use pyrity_corpora::{Hash, Location};
use pyrity_verdict::{Report, counted};
use serde_json::{Value, json};

use crate::findings::{self, Shown};
use crate::gaps::{self, Gap, Gaps};
use crate::text::{plain_lines, short, word};
use crate::{Error, Options, files};

/// GitHub shows no more than this, though it accepts five times as many.
const MOST_RESULTS: usize = 5_000;

const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

struct Log<'a> {
    options: &'a Options<'a>,
    rules: BTreeMap<String, Value>,
    results: Vec<Value>,
}

/// SARIF reads `{0}` as a placeholder and `[a](b)` as a link.
fn message(text: &str) -> Value {
    let text = plain_lines(text).replace('{', "{{").replace('}', "}}");
    json!({ "text": text.replace("](", "]\\x28") })
}

fn uri(prefix: &str, path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in prefix.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.pop_if(|last| *last != "..").is_some() => {}
            _ => parts.push(part),
        }
    }
    utf8_percent_encode(&parts.join("/"), ESCAPED).to_string()
}

impl Log<'_> {
    fn place(&self, location: &Location) -> Value {
        json!({ "physicalLocation": {
            "artifactLocation": { "uri": uri(self.options.prefix, &location.path) },
            "region": { "startLine": location.line.max(1) },
        } })
    }

    fn rule(&mut self, id: &str, title: &str, help: &str) {
        self.rules.entry(id.into()).or_insert_with(|| {
            json!({
                "id": id,
                "shortDescription": message(title),
                "fullDescription": message(&format!("{title}. {help}")),
                "help": message(help),
            })
        });
    }

    /// `identity` lets a scanner follow the result from run to run.
    fn result(
        &self,
        rule: &str,
        level: &str,
        text: &str,
        location: &Location,
        identity: &str,
    ) -> Value {
        let print = Hash::of_json(&(rule, identity)).short();
        json!({
            "ruleId": rule,
            "level": level,
            "message": message(text),
            "locations": [self.place(location)],
            // GitHub reads only the second. Without it, all results of a rule on one line are one alert.
            "partialFingerprints": { "pyrity/v1": print, "primaryLocationLineHash": format!("{print}:1") },
        })
    }

    fn gate(&mut self, report: &Report) {
        self.rule(
            "gate",
            "The parity gate failed",
            "Mend or waive what the message lists. report.html has the whole verdict.",
        );
        let reasons =
            report.gate.reasons.iter().take(50).map(|reason| format!("\n{}", short(reason, 400)));
        let text = report.claim.clone() + &reasons.collect::<String>();
        let config =
            Location { path: self.options.config.unwrap_or("pyrity.toml").into(), line: 1 };
        self.results.push(self.result("gate", "error", &text, &config, ""));
    }

    fn finding(&mut self, shown: &Shown<'_>, level: &str) {
        let finding = shown.finding;
        let rule = format!("diverged/{}", word(&finding.kind));
        let help = "The port and the Python differ on the call in the message. `pyrity try` makes it on both sides.";
        self.rule(&rule, &format!("The port {}", finding.kind.summary()), help);
        let text = format!("{}\n{}", shown.title(), shown.block(200));
        let location = finding.port_at.as_ref().unwrap_or(&finding.legacy_at);
        let mut result = self.result(
            &rule,
            level,
            &text,
            location,
            &format!("{} {}", shown.function, shown.rank),
        );
        result["relatedLocations"] = json!([self.place(&finding.legacy_at)]);
        self.results.push(result);
    }

    fn gap(&mut self, group: &Gaps<'_>, gap: &Gap<'_>, location: &Location) {
        let rule = format!("not_checked/{}", group.reason);
        self.rule(&rule, group.title, group.next);
        let vectors = counted(gap.vectors, "vector");
        let text = format!(
            "{}: {vectors} not checked: {}\n{}",
            gap.name,
            short(gap.detail, 600),
            gap.risk
        );
        let level = if gap.waived { "note" } else { "warning" };
        self.results.push(self.result(
            &rule,
            level,
            &text,
            location,
            &format!("{} {}", gap.name, gap.detail),
        ));
    }
}

pub(crate) fn render(report: &Report, options: &Options<'_>) -> Result<String, Error> {
    let mut log = Log { options, rules: BTreeMap::new(), results: Vec::new() };
    if !report.gate.passed {
        log.gate(report);
    }
    let level = if report.gate.passed { "warning" } else { "error" };
    for shown in findings::pick(&findings::all(report), MOST_RESULTS - 1) {
        log.finding(&shown, level);
    }
    let modules = report
        .modules
        .iter()
        .map(|module| (&module.name, Location { path: module.path.clone(), line: 1 }));
    let functions = report.functions().map(|function| (&function.name, function.legacy_at.clone()));
    let places: BTreeMap<&str, Location> =
        modules.chain(functions).map(|(name, place)| (name.as_str(), place)).collect();
    let groups = gaps::all(report);
    let gaps = groups.iter().flat_map(|group| group.gaps.iter().map(move |gap| (group, gap)));
    for (group, gap) in gaps.take(MOST_RESULTS - log.results.len()) {
        if let Some(place) = places.get(gap.name) {
            log.gap(group, gap, place);
        }
    }
    for shown in findings::waived(report).iter().take(MOST_RESULTS - log.results.len()) {
        log.finding(shown, "note");
    }
    let driver = json!({ "name": "pyrity", "version": report.provenance.version, "rules": log.rules.values().collect::<Vec<_>>() });
    let run = json!({ "tool": { "driver": driver }, "results": log.results, "properties": { "claim": plain_lines(&report.claim) } });
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    files::pretty("report.sarif", &json!({ "$schema": schema, "version": "2.1.0", "runs": [run] }))
}
