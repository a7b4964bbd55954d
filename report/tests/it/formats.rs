//! What each format shows, and how large it may grow.

use std::collections::BTreeSet;

use pyrity_report::Options;

use crate::case::{Case, Fate, Written};

#[test]
fn a_failed_run_in_each_text_format() {
    let written = Written::new(&Case::billing().report());
    insta::assert_snapshot!("terminal", written.terminal);
    insta::assert_snapshot!("markdown", written.text("report.md"));
    insta::assert_snapshot!("junit", written.text("junit.xml"));
}

#[test]
fn a_gate_passed_by_waivers_shows_them_and_fails_no_test() {
    let report =
        Case::billing().waiving("billing.export", false).waiving("billing.fees", true).report();
    let written = Written::new(&report);
    insta::assert_snapshot!("terminal-waived", written.terminal);
    assert_eq!(written.json("attestation.json")["predicate"]["result"], "WARNED");
    for gap in [
        "`billing.export` (166 vectors, waived)",
        "`billing.fees` (2 vectors, waived): its outcome",
    ] {
        assert!(written.text("report.md").contains(gap), "{gap}");
    }
    let junit = written.text("junit.xml");
    assert_eq!((junit.matches("<failure").count(), junit.matches("<skipped").count()), (0, 3));
    assert!(written.text("report.html").contains("<article class=\"finding waived\""));
}

#[test]
fn long_values_are_cut_around_their_first_difference() {
    let mut report = Case::default().with("m.f", &[(Fate::Diverges, 1)]).report();
    let finding = &mut report.modules[0].functions[0].findings[0];
    [finding.legacy, finding.port] = ["\u{a0}", " "]
        .map(|space| format!("'{} one{space}two {}'", "a".repeat(3000), "z".repeat(3000)));
    let written = Written::new(&report);
    for (name, text) in written.views() {
        assert!(text.contains("one\\xa0two") || text.contains("one\\\\xa0two"), "{name}");
    }
    assert!(written.terminal.lines().all(|line| line.len() < 200));
}

#[test]
fn each_result_has_the_fingerprint_that_github_reads_and_each_subject_a_sha256() {
    let written = Written::new(&Case::billing().report());
    let sarif = written.json("report.sarif");
    let results = sarif["runs"][0]["results"].as_array().unwrap();
    let prints = results.iter().map(|it| &it["partialFingerprints"]["primaryLocationLineHash"]);
    let prints: BTreeSet<_> = prints.filter_map(|print| print.as_str()).collect();
    assert_eq!(prints.len(), results.len());

    let attestation = written.json("attestation.json");
    for subject in attestation["subject"].as_array().unwrap() {
        let (name, digest) = (subject["name"].as_str().unwrap(), &subject["digest"]);
        let content = match name.contains('.') {
            true => written.text(name),
            false => format!("blake3:{}", digest["blake3"].as_str().unwrap()),
        };
        let bytes = ssh_key::HashAlg::Sha256.digest(content.as_bytes());
        let digits: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!(digest["sha256"], digits, "{name}");
    }
}

#[test]
fn sarif_points_at_the_rust_from_the_root_of_the_repository() {
    let options = Options { prefix: "services/pay", key: None, config: Some("ci.toml") };
    let sarif = Written::with(&Case::billing().report(), &options).json("report.sarif");
    let run = &sarif["runs"][0];
    let rules = run["tool"]["driver"]["rules"].as_array().unwrap();
    let mut seen = Vec::new();
    for result in run["results"].as_array().unwrap() {
        let rule = rules.iter().find(|rule| rule["id"] == result["ruleId"]).unwrap();
        assert!(
            ["shortDescription", "fullDescription", "help"]
                .iter()
                .all(|key| rule[key]["text"].is_string())
        );
        let place = &result["locations"][0]["physicalLocation"];
        seen.push(
            format!(
                "{} {} {}",
                rule["id"], place["artifactLocation"]["uri"], place["region"]["startLine"]
            )
            .replace('"', ""),
        );
    }
    let expected = [
        "gate services/pay/ci.toml 1",
        "diverged/value services/my%20port/src/lib.rs 18",
        "diverged/overflow services/my%20port/src/lib.rs 18",
        "not_checked/unbound services/pay/legacy/billing/export.py 1",
        "not_checked/narrowed services/pay/legacy/billing/fees.py 41",
        "not_checked/quarantined services/pay/legacy/billing/fees.py 41",
    ];
    assert_eq!(seen, expected);
}

#[test]
fn nine_hundred_modules_stay_within_each_limit() {
    let written = Written::new(&Case::large().report());
    assert!(written.terminal.lines().count() < 200, "{}", written.terminal);
    assert!(written.terminal.contains("(360 modules)"));
    assert!(written.text("report.md").len() < 65_536);
    assert!(written.text("report.md").contains("more in `report.html`"));
    let html = written.text("report.html");
    assert_eq!(html.matches("<details class=\"module").count(), 900);
    assert!((30..=45).contains(&html.matches("data-box=").count()));
    assert_eq!(written.text("junit.xml").matches("<testcase").count(), 3601);
}

#[test]
fn the_graph_follows_private_modules_and_survives_cycles() {
    let arrows = |case: Case| {
        let html = Written::new(&case.report()).text("report.html");
        let arrows = html.split("data-from=\"").skip(1);
        arrows.map(|rest| format!("{}>{}", &rest[..1], &rest[12..13])).collect::<Vec<_>>()
    };
    // By name: dates, export, fees.
    assert_eq!(arrows(Case::billing()), ["0>2", "2>1"]);
    let cyclic = Case::billing()
        .imports("billing.dates", "billing.export")
        .imports("billing._rows", "billing._rows");
    assert_eq!(arrows(cyclic), ["0>2", "1>0", "2>1"]);
}

#[test]
fn thousands_of_findings_are_cut_and_the_cut_is_told() {
    let mut report = Case::default()
        .with("m.f", &[(Fate::Diverges, 1)])
        .with("m.z", &[(Fate::Diverges, 1)])
        .report();
    let findings = &mut report.modules[0].functions[0].findings;
    findings[0].call = "\"".repeat(600);
    *findings = vec![findings[0].clone(); 5_100];
    let written = Written::new(&report);
    assert_eq!(written.json("report.sarif")["runs"][0]["results"].as_array().unwrap().len(), 5_000);
    assert!(written.text("junit.xml").len() < 1 << 20 && written.text("report.md").len() < 65_536);
    assert!(written.text("report.html").contains("report.json has 4601 more"));
    for (name, text) in written.views() {
        assert!(text.contains("z(0)"), "{name} lost the only finding of a function");
    }
}
