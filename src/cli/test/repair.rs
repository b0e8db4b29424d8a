//! `cartwheel test --repair`: gives new input to each tape that needs it.

use std::fs;
use std::path::Path;

use cartwheel_machine::Tape;
use cartwheel_machine::text::printable;

use crate::cli::evidence::Evidence;
use crate::cli::searching::{Onlooker, show_best_try};
use crate::host::files::write_whole;
use crate::project::TapeOnDisk;
use crate::terminal::output::{self, GREEN, RED, counted, window_command};
use crate::terminal::{Failure, interrupted};
use crate::testing::{Mended, Outcome, Repaired, SearchSettings, Settings, repair};

pub fn mend_all(
    outcomes: &[Outcome],
    of_tests: &Settings,
    settings: SearchSettings,
    results: &Path,
) -> Result<(), Failure> {
    let broken: Vec<_> = outcomes.iter().filter(|outcome| outcome.needs_repair()).collect();
    let mut mended = 0;
    for test in broken.iter().take_while(|_| !interrupted()) {
        let (name, mut onlooker) = (test.name(), Onlooker::new(0));
        let repaired = repair(test, of_tests, settings, &mut |phase| onlooker.hear(phase));
        let effort = onlooker.finish();
        let shown = match repaired {
            Ok(Repaired::Yes(new)) => save(test, &new, results, &effort).map(|()| mended += 1),
            Ok(Repaired::NotYet(best)) => {
                let verdict = format!("no way found {effort}, though there may be one");
                output::print(format!("\n{RED}not mended{RED:#} {name}: {verdict}"));
                show_best_try(*best, &name, results);
                Ok(())
            }
            Err(error) => Err(Failure::command(error)),
        };
        if let Err(failure) = shown {
            output::print(format!(
                "\n{RED}not mended{RED:#} {name}: {}",
                printable(&failure.message)
            ));
        }
    }
    let failed = outcomes.iter().filter(|outcome| !outcome.passed()).count();
    summarise(mended, broken.len(), failed);
    match mended == broken.len() {
        true => Ok(()),
        false if interrupted() => Err(Failure::interrupted("interrupted")),
        false => Err(Failure::cart("")),
    }
}

/// Writes the tape and a copy of the old one, and says so.
fn save(test: &Outcome, new: &Mended, results: &Path, effort: &str) -> Result<(), Failure> {
    if !fs::read(&test.file).is_ok_and(|now| now == new.before) {
        return Err(Failure::cannot_write(&test.file, "it has been edited during the search"));
    }
    let mut evidence = Evidence::new(results);
    let folder = evidence.folder_of(&test.name());
    let mut names = (1..).map(|number| folder.join(format!("before-repair-{number}.txt")));
    let copy = names.find(|path| !path.exists()).and_then(|path| evidence.write(path, &new.before));
    evidence.first_failure.iter().for_each(|failure| output::warn(&failure.message));
    write_whole(&test.file, new.text.as_bytes())
        .map_err(|cause| Failure::cannot_write(&test.file, cause))?;

    output::print(format!("\n{GREEN}mended{GREEN:#} {} {effort}", test.name()));
    let copy = copy.map(|path| format!("as it was: {}", path.display()));
    new.account
        .iter()
        .chain(&copy)
        .for_each(|line| output::print(format!("  {}", printable(line))));
    let tape = Tape::load(&test.file).map_err(Failure::command)?;
    let cart = tape.files("cart").next().unwrap_or_default();
    output::print(format!("  watch it:  {}", window_command(&cart, &test.file, tape.last_frame())));
    Ok(())
}

fn summarise(mended: usize, broken: usize, failed: usize) {
    output::print(match broken {
        0 => "\nNo tape misses a goal or has lost its way, so there is nothing to mend.".into(),
        _ => format!("\n{mended} of {} mended. No golden has changed.", counted(broken, "tape")),
    });
    if mended > 0 {
        output::print(
            "Watch the new input, and if the game is right, accept its frames with --bless.",
        );
    }
    if failed > broken {
        let others = counted(failed - broken, "other failing test");
        output::print(format!(
            "New input is not what is wrong with {others}: run the tests without --repair."
        ));
    }
}
