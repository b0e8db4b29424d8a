//! Edits to running carts, from `tests/reload/*.case`, applied through the library.
//!
//! A case is one text file. `=== save FILE` starts a file's text, and the saves above `=== ready` make
//! the project. Once `main.lua` has traced "ready" the later saves are applied in order, and
//! `=== error TEXT` plays until there is such an error. What the cart traces until it exits must be the
//! lines under `=== expect`. `=== note TEXT` must be in the last reload's report.

use std::fs;
use std::path::Path;
use std::thread;
use std::time::Duration;

use cartwheel_machine::Input;
use cartwheel_runtime::{Compilation, Event, Options, Timeline};

use super::every_way::{COMPILATIONS, Dice};
use crate::host;

struct Game {
    timeline: Timeline,
    traced: String,
    /// Errors, and what the last reload reported.
    said: String,
    /// Decides when to go back and come forward again, in a game that does.
    restores: Option<Dice>,
}

impl Game {
    fn start(main: &Path, compilation: Compilation, restores: Option<Dice>) -> Self {
        let mut options = Options { reloadable: true, ..Options::default() };
        options.limits.timeout = Some(Duration::from_secs(2));
        options.limits.compilation = compilation;
        let console = host::console(&host::load(main).unwrap(), options).unwrap();
        Self {
            timeline: Timeline::new(console, 16 << 20),
            traced: String::new(),
            said: String::new(),
            restores,
        }
    }

    /// One time in `odds`, goes to an earlier frame, which may be before an edit, and comes back.
    fn restore_at_random(&mut self, odds: u64) {
        let Some(dice) = &mut self.restores else { return };
        let frame = self.timeline.console().frame();
        if frame > 0 && dice.below(odds) == 0 {
            self.timeline.seek(dice.below(frame)).unwrap();
            self.timeline.seek(frame).unwrap();
        }
    }

    fn play_until(&mut self, done: impl Fn(&Self) -> bool) -> Result<(), String> {
        let mut failed = false;
        for _ in 0..300 {
            if done(self) || failed {
                break;
            }
            if let Err(error) = self.timeline.tick(&Input::default()) {
                (self.said, failed) = (error.to_string(), true);
            }
            for event in self.timeline.console_mut().take_events() {
                if let Event::Trace(message) = event {
                    self.traced += &(String::from_utf8(message).unwrap() + "\n");
                }
            }
            self.restore_at_random(4);
        }
        if done(self) {
            Ok(())
        } else {
            Err(format!("stuck after {:?}: {}", self.traced, self.said))
        }
    }
}

fn play(case: &str, compilation: Compilation, restores: bool) -> Result<(), String> {
    let project = tempfile::tempdir().unwrap();
    let main = project.path().join("main.lua");
    let mut game: Option<Game> = None;
    for step in case.split("\n=== ").skip(1) {
        let (heading, text) = step.split_once('\n').unwrap_or((step, ""));
        let (verb, detail) = heading.split_once(' ').unwrap_or((heading, ""));
        match (verb, &mut game) {
            ("save" | "rename-onto", game) => {
                let file = project.path().join(detail);
                fs::create_dir_all(file.parent().unwrap()).unwrap();
                fs::write(file, format!("{text}\n")).unwrap();
                if let Some(game) = game {
                    let outcome = game.timeline.reload(&host::load(&main).unwrap());
                    game.said = outcome.map_or_else(
                        |error| error.to_string(),
                        |done| format!("reloaded: {done}; {:?}", done.notes),
                    );
                    game.restore_at_random(2);
                }
            }
            ("ready", None) => {
                let dice = restores.then(|| Dice::new(case.as_bytes()));
                let game = game.insert(Game::start(&main, compilation, dice));
                game.play_until(|game| game.traced.contains("ready\n"))?;
                game.traced.clear();
            }
            ("error", Some(game)) => game.play_until(|game| game.said.contains(detail))?,
            ("note", Some(game)) if game.said.contains(detail) => {}
            ("note", Some(game)) => {
                return Err(format!("the report lacks {detail:?}: {}", game.said));
            }
            ("expect", Some(game)) => {
                game.play_until(|game| game.timeline.console().has_exited())?;
                return if game.traced == text {
                    Ok(())
                } else {
                    Err(format!("want {text:?}, got {:?}", game.traced))
                };
            }
            _ => return Err(format!("unexpected step {heading:?}")),
        }
    }
    Err("the case expects nothing".into())
}

fn check_cases(compilation: Compilation, restores: bool) {
    let mut failures = Vec::new();
    let mut count = 0;
    for entry in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/reload")).unwrap() {
        let path = entry.unwrap().path();
        failures.extend(
            play(&fs::read_to_string(&path).unwrap(), compilation, restores)
                .err()
                .map(|why| format!("{}: {why}", path.display())),
        );
        count += 1;
    }
    assert!(count >= 44, "only {count} cases");
    assert!(failures.is_empty(), "with {compilation:?}:\n{}", failures.join("\n"));
}

#[test]
fn only_the_edit_changes() {
    check_cases(Options::default().limits.compilation, false);
}

#[test]
fn only_the_edit_changes_every_way_with_restores_mixed_in() {
    // Side by side, as most of the time goes in waiting for an endless loop's limit.
    thread::scope(|scope| {
        for compilation in COMPILATIONS {
            scope.spawn(move || check_cases(compilation, true));
        }
    });
}
