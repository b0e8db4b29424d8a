//! What `solve` and `test --repair` both show: a search's progress, and its best try.

use std::ops::ControlFlow;
use std::path::Path;
use std::time::{Duration, Instant};

use cartwheel_machine::text::printable;

use super::evidence::Evidence;
use super::progress::ProgressLine;
use crate::project::TapeOnDisk;
use crate::terminal::interrupted;
use crate::terminal::output::{self, window_command};
use crate::testing::{BestTry, Phase};

/// An expression that has failed for so long most likely has a slip in it.
const DOUBT: Duration = Duration::from_secs(5);

pub struct Onlooker {
    start: Instant,
    line: ProgressLine,
    goals: usize,
    has_warned: bool,
    frames: u64,
}

impl Onlooker {
    pub fn new(goals: usize) -> Self {
        Self {
            start: Instant::now(),
            line: ProgressLine::new(),
            goals,
            has_warned: false,
            frames: 0,
        }
    }

    pub fn hear(&mut self, phase: Phase) -> ControlFlow<()> {
        let seconds = self.start.elapsed().as_secs();
        match phase {
            Phase::Searching(status) => {
                self.frames = status.frames;
                if self.start.elapsed() > DOUBT && !std::mem::replace(&mut self.has_warned, true) {
                    self.line.clear();
                    status.lasting_errors.iter().for_each(|error| output::warn(error));
                }
                let (best, goals) = (&status.best, self.goals);
                self.line.show(|| {
                    let mut text = format!("{seconds} s, {} frames; best try:", status.frames);
                    text += &match (best.moments.last(), best.progress) {
                        (Some((_, along)), _) => format!(" as far as the old frame {along}"),
                        (None, Some(progress)) => format!(" progress {progress}"),
                        (None, None) => format!(" {} frames long", best.moves.frames()),
                    };
                    if goals > 1 {
                        format!("{text}, {}/{goals} goals", best.goals_met)
                    } else {
                        text
                    }
                });
            }
            Phase::Studying => {
                self.line.show(|| format!("{seconds} s; playing the version that passed"))
            }
            Phase::Polishing => {
                self.line.show(|| format!("{seconds} s; found, and making it plainer"))
            }
        }
        if interrupted() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    /// Ends the progress line. Gives such as `in 3.2 s and 90000 frames`.
    pub fn finish(mut self) -> String {
        self.line.clear();
        format!("in {:.1} s and {} frames", self.start.elapsed().as_secs_f64(), self.frames)
    }
}

/// Prints how far a search got, and leaves its play and last picture in the folder of the test `name`.
pub fn show_best_try(best: BestTry, name: &str, results: &Path) {
    for line in &best.account {
        output::print(format!("  {}", printable(line).replace('\n', "\n  ")));
    }
    let Some(picture) = &best.picture else { return };
    let mut evidence = Evidence::new(results);
    let folder = evidence.folder_of(name);
    let (cart, frame) =
        (best.tape.files("cart").next().unwrap_or_default(), best.tape.last_frame());
    let replay = folder.join("best-try.replay");
    let text = best.tape.moved_to(&replay).to_string();
    if let Some(path) = evidence.write(folder.join("best-try.actual.png"), picture) {
        output::print(format!("  picture:  {}", printable(&path.to_string_lossy())));
    }
    if let Some(replay) = evidence.write(replay, text.as_bytes()) {
        output::print(format!("  watch it: {}", window_command(&cart, &replay, frame)));
    }
    evidence.first_failure.iter().for_each(|failure| output::warn(&failure.message));
}
