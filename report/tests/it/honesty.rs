//! No format claims more than the verdict, and none lets the code under test speak for it.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use pyrity_report::{plain, terminal};
use pyrity_verdict::{Report, Shard, Status};

use crate::case::{Case, Fate, Written, hostile};

fn assert_modest(report: &Report) {
    let written = Written::new(report);
    let machine = ["report.json", "attestation.json"].map(|file| (file, written.text(file)));
    for (name, text) in written.views().into_iter().chain(machine) {
        let text = text.to_lowercase();
        assert!(text.contains(&report.claim.to_lowercase()[..14]), "{name} lacks the claim");
        assert_eq!(
            text.matches("equivalent").count(),
            text.matches("not equivalent").count(),
            "{name}: {text}"
        );
    }
    assert_ne!(written.json("attestation.json")["predicate"]["result"], "PASSED");
    assert!(!written.text("report.md").contains('✅'));
    assert!(!written.text("report.html").contains("<header class=\"matched\""));
    if report.status != Status::Matched {
        assert!(written.json("report.json")["parity_ratio"].as_f64() < Some(1.0));
        for (name, text) in written.views() {
            let shown = text.split("</style>").last().unwrap().replace("<?xml version=\"1.0\"", "");
            let mut numbers =
                shown.split(|char: char| !char.is_ascii_digit() && !".%".contains(char));
            let is_whole = |number: &&str| {
                *number == "100%"
                    || (number.contains("1.0") && number.trim_end_matches('.').parse() == Ok(1.0))
            };
            assert_eq!(numbers.find(is_whole), None, "{name}: {shown}");
        }
    }
    if !report.gate.passed {
        assert_eq!(written.json("attestation.json")["predicate"]["result"], "FAILED");
        assert!(written.text("report.md").starts_with("## ❌"));
        assert!(written.text("junit.xml").contains("<failure"));
        assert_eq!(written.json("report.sarif")["runs"][0]["results"][0]["level"], "error");
        assert!(written.text("report.html").contains("<header class=\"diverged\""));
    }
}

fn fates() -> impl Strategy<Value = Vec<(Fate, u32)>> {
    use Fate::*;
    let fate = prop::sample::select(vec![
        Matches, Matches, Matches, Diverges, Overflows, Unstable, Narrowed, Outside,
    ]);
    prop_oneof![1 => Just(vec![(Unbound, 2)]), 6 => vec((fate, 1..20_u32), 0..4)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn only_a_whole_matched_run_reads_as_equivalent(
        functions in vec((fates(), any::<Option<bool>>()), 0..4),
        threshold in prop::sample::select(vec![0.0, 0.5, 1.0]),
        sharded in prop::bool::weighted(0.2),
    ) {
        let mut case = Case::default();
        for (index, (fates, waiver)) in functions.iter().enumerate() {
            let name = format!("m{}.f{index}", index / 2);
            case = case.with(&name, fates);
            if let Some(diverged) = *waiver {
                case = case.waiving(&name, diverged);
            }
        }
        case.rules.terms.gate.threshold = threshold;
        case.part.shard = sharded.then_some(Shard { index: 1, of: 2 });
        let report = case.report();
        prop_assume!(report.status != Status::Matched);
        assert_modest(&report);
    }
}

#[test]
fn one_miss_in_many_is_not_rounded_away() {
    for miss in [Fate::Diverges, Fate::Narrowed] {
        let report = Case::default()
            .with("m.f", &[(Fate::Matches, 25_000), (miss, 1)])
            .waiving("m", true)
            .report();
        assert!(report.gate.passed);
        assert_modest(&report);
    }
}

#[test]
fn a_matched_shard_does_not_read_as_the_whole() {
    let mut case = Case::default().with("m.f", &[(Fate::Matches, 40)]);
    case.part.shard = Some(Shard { index: 1, of: 2 });
    let written = Written::new(&case.report());
    assert_eq!(written.json("attestation.json")["predicate"]["result"], "WARNED");
    for (name, text) in written.views() {
        assert!(text.to_lowercase().contains("shard 1/2"), "{name}");
    }
}

#[test]
fn a_whole_match_is_called_one() {
    let written = Written::new(&Case::default().with("m.f", &[(Fate::Matches, 40)]).report());
    assert_eq!(written.json("attestation.json")["predicate"]["result"], "PASSED");
    assert!(written.text("report.md").starts_with("## ✅"));
    assert!(!written.text("junit.xml").contains("<failure"));
    for (name, text) in written.views() {
        assert!(text.to_lowercase().contains("equivalent on 40 vectors"), "{name}");
    }
}

#[test]
fn hostile_text_stays_text() {
    let report = hostile();
    let written = Written::new(&report);
    for (name, text) in written.views() {
        assert!(text.contains("forged"), "{name} does not show the text");
        let hidden = |char: char| {
            (char.is_control() && char != '\n') || "\u{202e}\u{2028}\u{fffe}".contains(char)
        };
        let lines = || text.split('\n');
        assert_eq!(lines().find(|line| line.contains(hidden)), None, "{name}");
        assert_eq!(
            lines().find(|line| line.trim_start().starts_with("::") || line.contains("##[")),
            None,
            "{name}"
        );
    }
    for file in ["report.html", "junit.xml"] {
        assert!(
            !written.text(file).contains("<img") && !written.text(file).contains("<script>window"),
            "{file}"
        );
    }
    assert!(!written.text("report.sarif").contains("[link](x)"));
    let coloured = terminal(&report, true);
    assert!(
        coloured.contains("\x1b[1m")
            && !coloured.contains("\x1b[2J")
            && !coloured.contains("\x1b]")
    );
}

#[test]
fn hostile_text_makes_no_markup_in_markdown() {
    use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
    let markdown = Written::new(&hostile()).text("report.md");
    let mut in_block = false;
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
    {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in {markdown}"),
            Event::Html(html) | Event::InlineHtml(html) => {
                assert!(
                    ["<details><summary>A test to paste</summary>", "</details>"]
                        .contains(&html.trim()),
                    "{html}"
                );
            }
            Event::Text(text) => assert!(
                in_block || !(text.contains("@someone") || text.contains("Heading")),
                "{text}"
            ),
            _ => {}
        }
    }
}

#[test]
fn plain_escapes_what_a_terminal_or_a_log_would_act_on() {
    for (text, shown) in [
        ("größe::new 中", "größe::new 中"),
        ("a\r\n\tb", "a\\r\\n\\tb"),
        ("\x1b[31m\u{9b}\u{202e}", "\\x1b[31m\\x9b\\u202e"),
        ("  ::error::x", "  \\x3a:error::x"),
        ("a ##vso[task.complete]", "a ##vso\\x5btask.complete]"),
    ] {
        assert_eq!(plain(text), shown);
    }
}
