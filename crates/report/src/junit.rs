//! The report for CI servers: a suite for each subject, and a test for each op.

use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::finding::Finding;
use crate::report::{Doubt, Report};
use crate::words::counted;

pub fn write(report: &Report) -> String {
    let mut cases: Vec<(&str, TestCase)> = Vec::new();
    for run in &report.runs {
        let (findings, doubts): (Vec<_>, Vec<_>) =
            (report.findings_of(run).collect(), report.doubts_of(run).collect());
        let mut case = TestCase::new(&run.name, status(&findings, &doubts));
        let sizes = run
            .sizes
            .iter()
            .map(|tally| format!("size {}: {}\n", tally.size, counted(&tally.count, report.unit)));
        case.set_system_out(sizes.collect::<String>());
        cases.push((&run.subject, case));
    }
    for finding in &report.findings {
        if !report.runs.iter().any(|run| run.is(&finding.subject, finding.op.as_deref())) {
            let name = finding.op.as_deref().or(finding.check.as_deref()).unwrap_or(finding.kind);
            cases.push((&finding.subject, TestCase::new(name, status(&[finding], &[]))));
        }
    }
    for doubt in &report.doubts {
        if !report.runs.iter().any(|run| report.doubts_of(run).any(|known| known == doubt)) {
            let name = doubt.op.as_deref().unwrap_or(report.command);
            cases.push((&doubt.subject, TestCase::new(name, status(&[], &[doubt]))));
        }
    }
    if cases.is_empty() {
        cases.push(("heapwright", whole_command(report)));
    }
    let mut suites: Vec<TestSuite> = Vec::new();
    for (subject, mut case) in cases {
        let index =
            suites.iter().position(|suite| suite.name.as_str() == subject).unwrap_or(suites.len());
        if index == suites.len() {
            suites.push(TestSuite::new(subject));
        }
        case.set_classname(subject);
        suites[index].add_test_case(case);
    }
    let mut out = quick_junit::Report::new(format!("heapwright {}", report.command));
    out.add_test_suites(suites);
    let text = out.to_string().unwrap_or_default();
    // XML has no way to write these two.
    format!("{}\n", text.trim_end().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}"))
}

/// The one test of a command that runs no op, since CI servers reject a report without any.
fn whole_command(report: &Report) -> TestCase {
    let mut case = TestCase::new(report.command, TestCaseStatus::success());
    let warnings = report.warnings.iter().map(|warning| match &warning.place {
        Some(place) => format!("warning: {place}: {}\n", warning.message),
        None => format!("warning: {}\n", warning.message),
    });
    case.set_system_out(warnings.collect::<String>());
    case
}

/// A doubt is an error rather than a skip, so that CI does not pass on it.
fn status(findings: &[&Finding], doubts: &[&Doubt]) -> TestCaseStatus {
    let (kind, name, message, description) = match (findings, doubts) {
        ([first, ..], _) => {
            let stories: Vec<String> = findings.iter().map(|finding| finding.story()).collect();
            (NonSuccessKind::Failure, first.kind, &first.message, stories.join("\n"))
        }
        ([], [first, ..]) => {
            let messages: Vec<&str> = doubts.iter().map(|doubt| &*doubt.message).collect();
            (NonSuccessKind::Error, first.reason.name(), &first.message, messages.join("\n"))
        }
        ([], []) => return TestCaseStatus::success(),
    };
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(name).set_message(message).set_description(description);
    status
}
