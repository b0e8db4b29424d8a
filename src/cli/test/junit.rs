//! The results as JUnit XML, which CI services show. Each file is a suite.

use std::time::Duration;

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::results::{Failed, for_markup};
use crate::testing::Outcome;

/// `unfinished` names the tests that an interruption left.
pub fn report(
    outcomes: &[Outcome],
    failures: &[Failed],
    unfinished: &[String],
    time: Duration,
) -> Report {
    let (mut report, mut failures) = (Report::new("cartwheel"), failures.iter());
    for outcomes in outcomes.chunk_by(|a, b| a.file == b.file) {
        let file =
            for_markup(&outcomes[0].file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let mut suite = TestSuite::new(&file);
        for outcome in outcomes {
            let mut status = TestCaseStatus::success();
            if let Some(problem) = outcome.problems.first() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_type(if problem.golden.is_some() { "mismatch" } else { "error" });
                status.set_message(for_markup(problem.message.lines().next().unwrap_or_default()));
                let cause = outcome.cause.as_ref().map(|cause| format!("{}\n", cause.account));
                let details = failures.next().map(|failed| failed.details(false));
                status.set_description(for_markup(
                    &cause.into_iter().chain(details).collect::<String>(),
                ));
            }
            let mut case =
                TestCase::new(for_markup(outcome.case.as_ref().unwrap_or(&file)), status);
            case.set_classname(&file)
                .set_time(outcome.duration)
                .extra
                .insert("file".into(), (&file).into());
            suite.add_test_case(case);
        }
        suite.set_time(outcomes.iter().map(|outcome| outcome.duration).sum());
        report.add_test_suite(suite);
    }
    let mut interrupted = TestSuite::new("interrupted");
    for name in unfinished {
        let mut case = TestCase::new(for_markup(name), TestCaseStatus::skipped());
        case.set_classname("interrupted");
        interrupted.add_test_case(case);
    }
    report.add_test_suites((!unfinished.is_empty()).then_some(interrupted)).set_time(time);
    report
}
