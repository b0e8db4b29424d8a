//! Whether a game will hold 60 frames a second in a page, where no Lua is compiled.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use cartwheel_machine::cart::extension;
use cartwheel_machine::text::{counted, printable};
use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::session::FRAME;
use cartwheel_runtime::{Cart, Compilation, ErrorKind, Limits, Options};

use super::find::Found;
use crate::host::{self, paths};
use crate::project::TapeOnDisk;
use crate::terminal::output::shell_word;

/// How many times as long a browser takes as the interpreter for a costly frame: see docs/performance.md.
const BROWSER_SLOWDOWN: f64 = 2.2;
/// For all the first plays together, so that a build stays quick.
const TIME_ALLOWED: Duration = Duration::from_secs(10);
/// A play ends once it has shown so many slow frames.
const ENOUGH_SLOW_FRAMES: usize = 30;
/// A frame is slow only if it is in each of so many plays, as a busy machine delays any frame now and then.
const PLAYS: usize = 3;
/// How long a game that has no tape is played, with no input.
const IDLE_FRAMES: u64 = 120;

/// Each text is safe to print on a terminal.
#[derive(Debug, PartialEq)]
pub enum WebSpeed {
    Holds,
    /// The warning for the first of the project's tapes that has a slow frame.
    TooSlow(String),
    /// No frame was slow, but time ran out. This says where.
    PartlyChecked(String),
}

#[derive(Default)]
struct Play {
    /// What a browser would take for each frame that was played.
    times: Vec<Duration>,
    ran_out_of_time: bool,
}

pub fn web_speed(cart: &Cart, path: &Path) -> WebSpeed {
    check_until(Instant::now() + TIME_ALLOWED, cart, path)
}

fn check_until(deadline: Instant, cart: &Cart, path: &Path) -> WebSpeed {
    let tapes =
        tapes_of(path).into_iter().map(|(file, tape)| (Some(file), tape.last_frame(), tape));
    let mut plays = Vec::from_iter(tapes);
    if plays.is_empty() {
        plays.push((None, IDLE_FRAMES, Tape::default()));
    }
    let mut plays = plays.into_iter();
    while let Some((file, last_frame, tape)) = plays.next() {
        let Play { times, ran_out_of_time } =
            timed_play(cart, &Arc::new(tape), last_frame, deadline);
        if let Some(warning) = warning(path, file.as_deref(), &times) {
            return WebSpeed::TooSlow(warning);
        }
        if ran_out_of_time {
            let (frame, play) = (times.len() + 1, name_of_play(file.as_deref()));
            let mut text = format!("time ran out before frame {frame} {play}");
            if plays.len() > 0 {
                text += &format!(", and {}", counted(plays.len(), "more tape"));
            }
            return WebSpeed::PartlyChecked(printable(&text));
        }
    }
    WebSpeed::Holds
}

/// Those in `tests`, beside the cart, that name it. It is for `cartwheel test` to tell of one that cannot be read.
fn tapes_of(cart: &Path) -> Vec<(PathBuf, Tape)> {
    let mut found = Found::default();
    let _ = found.search(&paths::folder_of(cart).join("tests"));
    let files = found.files.into_iter().filter(|file| extension(file) == "tape");
    let tapes = files.filter_map(|file| Tape::load(&file).ok().map(|tape| (file, tape)));
    let is_of_cart =
        |tape: &Tape| tape.files("cart").any(|it| paths::real(&it) == paths::real(cart));
    tapes.filter(|(_, tape)| is_of_cart(tape)).collect()
}

/// Plays slow frames again, and keeps the best time of each.
fn timed_play(cart: &Cart, tape: &Arc<Tape>, last_frame: u64, deadline: Instant) -> Play {
    let mut best = play(cart, tape, last_frame, deadline);
    for _ in 1..PLAYS {
        let Some((last_slow, _)) = slow_frames(&best.times).last() else { break };
        let again = play(cart, tape, last_slow, Instant::now() + TIME_ALLOWED / 2);
        best.times.iter_mut().zip(again.times).for_each(|(time, again)| *time = again.min(*time));
    }
    best
}

fn play(cart: &Cart, tape: &Arc<Tape>, last_frame: u64, deadline: Instant) -> Play {
    let limits = Limits { compilation: Compilation::Off, ..Limits::default() };
    let options = Options { limits, sound: true, ..Options::default() };
    let Ok(mut session) = host::replay(cart, tape, last_frame, options) else {
        return Play::default();
    };
    let (mut times, mut slow) = (Vec::new(), 0);
    while !session.has_ended() && slow < ENOUGH_SLOW_FRAMES {
        if Instant::now() >= deadline {
            return Play { times, ran_out_of_time: true };
        }
        let started = Instant::now();
        let stepped = session.step(Input::default());
        let time = started.elapsed().mul_f64(BROWSER_SLOWDOWN);
        session.take_events();
        if stepped.as_ref().err().is_none_or(|error| error.kind == ErrorKind::Timeout) {
            slow += usize::from(time > FRAME);
            times.push(time);
        }
        if stepped.is_err() {
            break;
        }
    }
    Play { times, ran_out_of_time: false }
}

/// The first frame is left out, as it starts the cart.
fn slow_frames(times: &[Duration]) -> impl Iterator<Item = (u64, Duration)> {
    (1..).zip(times.iter().copied()).skip(1).filter(|(_, time)| *time > FRAME)
}

fn name_of_play(tape: Option<&Path>) -> String {
    tape.map_or("with no input".into(), |tape| format!("of {}", tape.display()))
}

fn warning(cart: &Path, tape: Option<&Path>, times: &[Duration]) -> Option<String> {
    let (frame, time) = slow_frames(times).max_by_key(|(_, time)| *time)?;
    let play = name_of_play(tape);
    let input = tape.map(|tape| format!(" --input {}", shell_word(tape))).unwrap_or_default();
    Some(printable(&format!(
        "a page, like TIC-80, interprets Lua, and would take over 1/60 s for {} of the first {} frames {play}. \
         Frame {frame} would take about {} ms on this machine, and longer on a phone. To see why:\n  \
         cartwheel run {}{input} --headless --frames {frame} --compile off --profile profile.svg",
        slow_frames(times).count(),
        times.len(),
        time.as_millis(),
        shell_word(cart),
    )))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_warning_names_the_slowest_frame_after_the_first() {
        let times = [900, 5, 20, 40, 16].map(Duration::from_millis);
        let warn = |times| warning("my game.lua".as_ref(), Some("tests/a.tape".as_ref()), times);
        let text = warn(&times).unwrap();
        assert!(
            text.contains(
                "for 2 of the first 5 frames of tests/a.tape. Frame 4 would take about 40 ms"
            ),
            "{text}"
        );
        assert!(
            text.contains("my game.lua")
                && text.contains("--input tests/a.tape --headless --frames 4"),
            "{text}"
        );
        assert_eq!(warn(&times[..2]), None);
    }

    #[test]
    fn a_check_that_runs_out_of_time_says_what_it_has_not_played() {
        let folder = tempfile::tempdir().unwrap();
        let (path, tests) = (folder.path().join("main.lua"), folder.path().join("tests"));
        std::fs::write(&path, "function TIC() end").unwrap();
        let cart = crate::project::load(&path).unwrap();
        let partly = |text: &str| WebSpeed::PartlyChecked(text.into());
        let with_no_time = || check_until(Instant::now(), &cart, &path);
        assert_eq!(with_no_time(), partly("time ran out before frame 1 with no input"));

        std::fs::create_dir(&tests).unwrap();
        for name in ["a.tape", "b.tape", "c.tape"] {
            std::fs::write(tests.join(name), "cart ../main.lua\nsnap 1 start\n").unwrap();
        }
        let first = tests.join("a.tape");
        let text = format!("time ran out before frame 1 of {}, and 2 more tapes", first.display());
        assert_eq!(with_no_time(), partly(&text));
        // The first frame is never slow.
        assert_eq!(
            check_until(Instant::now() + Duration::from_secs(3600), &cart, &path),
            WebSpeed::Holds
        );
    }

    #[test]
    fn a_play_that_its_cart_ends_is_short_but_not_out_of_time() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("main.lua");
        // A frame that fails has no time of its own.
        for (ending, frames) in [("exit()", 3), ("error('lost')", 2)] {
            let code = format!("t = 0 function TIC() t = t + 1 if t == 3 then {ending} end end");
            std::fs::write(&path, code).unwrap();
            let cart = crate::project::load(&path).unwrap();
            let deadline = Instant::now() + Duration::from_secs(3600);
            let played = timed_play(&cart, &Arc::default(), IDLE_FRAMES, deadline);
            assert_eq!((played.times.len(), played.ran_out_of_time), (frames, false), "{ending}");
        }
    }
}
