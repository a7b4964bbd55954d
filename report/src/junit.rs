//! `junit.xml`: a suite for each module, a case for each function, and a case for the gate.
//!
//! Only a function that matched is a success. The others fail when the gate did, and else are skipped.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use pyrity_verdict::{Counts, FunctionReport, NotRun, Report, Status, grouped};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::text::{plain, plain_lines, short, word};
use crate::{Error, facts, findings};

/// Together these keep the file under the 30 MB that GitLab reads, even where escaping grows a text sixfold.
const MOST_CASES: usize = 30_000;
const BODY_BYTES: usize = 3 << 20;

struct Cases<'a> {
    report: &'a Report,
    not_run: BTreeMap<&'a str, Vec<&'a NotRun>>,
    body_bytes: usize,
}

fn case(class: &str, name: &str, status: TestCaseStatus) -> TestCase {
    let mut case = TestCase::new(plain(name), status);
    case.set_classname(plain(class));
    case
}

impl Cases<'_> {
    fn status(&mut self, counts: Counts, body: &str) -> TestCaseStatus {
        let is_settled = counts.settled().reaches(1.0);
        let mut status = match counts.status() {
            Status::Matched => return TestCaseStatus::success(),
            _ if self.report.gate.passed || is_settled => TestCaseStatus::skipped(),
            _ => TestCaseStatus::non_success(NonSuccessKind::Failure),
        };
        let [matched, total, waived] = [counts.matched, counts.total, counts.waived].map(grouped);
        status.set_type(counts.status().to_string());
        status.set_message(format!(
            "{}: {matched} of {total} vectors matched, {waived} waived",
            counts.status()
        ));
        let body = plain_lines(body);
        if self.body_bytes + body.len() < BODY_BYTES {
            self.body_bytes += body.len();
            status.set_description(body);
        }
        status
    }

    fn function(&mut self, module: &str, function: &FunctionReport) -> TestCase {
        let found = findings::of(&function.name, &function.findings);
        let found = found.map(|shown| format!("{}\n{}\n", shown.title(), shown.block(200)));
        let gaps = [&function.name, module]
            .into_iter()
            .filter_map(|name| self.not_run.get(name))
            .flatten();
        let gaps = gaps
            .map(|gap| format!("not run ({}): {}\n{}\n", word(&gap.reason), gap.detail, gap.risk));
        let body = found.chain(gaps).collect::<Vec<_>>().join("\n");
        case(module, &function.name, self.status(function.counts, &body))
    }
}

fn gate(report: &Report, left_out: usize) -> TestSuite {
    let mut lines = vec![report.claim.clone(), facts::strength(report)];
    lines.extend(report.gate.reasons.iter().take(200).map(|reason| short(reason, 400)));
    lines.extend(facts::asides(report));
    if left_out > 0 {
        lines.push(format!("{} more functions are in report.json.", grouped(left_out as u64)));
    }
    let body = plain_lines(&lines.join("\n"));
    let name = match &report.part {
        Some(part) => format!("part only: {}", plain(&part.to_string())),
        None => "parity gate".into(),
    };
    let mut gate = case("pyrity", &name, TestCaseStatus::success());
    if report.gate.passed {
        gate.set_system_out(body);
    } else {
        gate.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        gate.status.set_message(plain(&report.claim)).set_description(body);
    }
    let mut suite = TestSuite::new(name);
    suite.add_test_case(gate);
    suite
}

pub(crate) fn render(report: &Report) -> Result<String, Error> {
    let mut cases = Cases { report, not_run: BTreeMap::new(), body_bytes: 0 };
    for entry in &report.not_run {
        let name = entry.function.as_ref().unwrap_or(&entry.module);
        cases.not_run.entry(name).or_default().push(entry);
    }
    let mut modules: Vec<_> = report.modules.iter().collect();
    modules.sort_by_key(|module| Reverse(module.status));
    let mut junit = quick_junit::Report::new("pyrity");
    junit.add_test_suite(gate(report, report.functions().count().saturating_sub(MOST_CASES)));
    let mut room = MOST_CASES;
    for module in modules {
        let mut suite = TestSuite::new(plain(&module.name));
        if let Some(fault) = &module.fault {
            let counts = Counts { matched: 0, ..module.counts };
            suite.add_test_case(case(
                &module.name,
                &format!("{} (module)", module.name),
                cases.status(counts, fault),
            ));
        }
        let functions = module.functions.iter().take(room);
        suite.add_test_cases(functions.map(|function| cases.function(&module.name, function)));
        room = room.saturating_sub(module.functions.len());
        junit.add_test_suite(suite);
    }
    junit
        .to_string()
        .map_err(|error| Error::Render { file: "junit.xml", detail: error.to_string() })
}
