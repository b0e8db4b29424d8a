//! The results as JUnit XML, which CI services show. Each file is a suite.

use std::fmt::Write;
use std::time::Duration;

use cartwheel::testing::Outcome;

use super::html::escaped;
use super::results::Failed;

/// `unfinished` names the tests that an interruption left.
pub fn document(
    outcomes: &[Outcome],
    failures: &[Failed<'_>],
    unfinished: &[String],
    time: Duration,
) -> String {
    let mut xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <testsuites name=\"cartwheel\" tests=\"{}\" failures=\"{}\" errors=\"0\" time=\"{:.3}\">\n",
        outcomes.len() + unfinished.len(),
        failures.len(),
        time.as_secs_f64()
    );
    let mut failures = failures.iter();
    for suite in outcomes.chunk_by(|a, b| a.file == b.file) {
        let file =
            escaped(&suite[0].file.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        let failed = suite.iter().filter(|outcome| !outcome.passed()).count();
        let time = suite.iter().map(|outcome| outcome.duration).sum();
        open_suite(&mut xml, &file, [suite.len(), failed, 0], time);
        for outcome in suite {
            let name = outcome.case.as_deref().map_or_else(|| file.clone(), escaped);
            let _ = write!(
                xml,
                "    <testcase name=\"{name}\" classname=\"{file}\" file=\"{file}\" time=\"{:.3}\"",
                outcome.duration.as_secs_f64()
            );
            let Some((problem, failed)) =
                outcome.problems.first().and_then(|first| Some((first, failures.next()?)))
            else {
                xml += "/>\n";
                continue;
            };
            let _ = writeln!(
                xml,
                ">\n      <failure type=\"{}\" message=\"{}\">{}</failure>\n    </testcase>",
                if problem.golden.is_some() { "mismatch" } else { "error" },
                escaped(problem.message.lines().next().unwrap_or_default()),
                escaped(&failed.details())
            );
        }
        xml += "  </testsuite>\n";
    }
    if !unfinished.is_empty() {
        open_suite(
            &mut xml,
            "interrupted",
            [unfinished.len(), 0, unfinished.len()],
            Duration::ZERO,
        );
        for name in unfinished.iter().map(|name| escaped(name)) {
            let _ = writeln!(
                xml,
                "    <testcase name=\"{name}\" classname=\"interrupted\"><skipped/></testcase>"
            );
        }
        xml += "  </testsuite>\n";
    }
    xml + "</testsuites>\n"
}

fn open_suite(
    xml: &mut String,
    name: &str,
    [tests, failures, skipped]: [usize; 3],
    time: Duration,
) {
    let _ = writeln!(
        xml,
        "  <testsuite name=\"{name}\" tests=\"{tests}\" failures=\"{failures}\" errors=\"0\" \
         skipped=\"{skipped}\" time=\"{:.3}\">",
        time.as_secs_f64()
    );
}
