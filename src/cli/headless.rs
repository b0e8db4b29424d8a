//! `run --headless`: frames at full speed, with no window, sound device or saved data.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use cartwheel::{Console, ErrorKind, Event, Tape};

use super::captures::Captures;
use super::overwrite::Outputs;
use super::{Clock, Failure, RunArgs, interrupt, interrupted, output};

/// Global so that the files can be finished even if the running frame never returns.
static CAPTURES: Mutex<Option<Captures>> = Mutex::new(None);

fn captures() -> MutexGuard<'static, Option<Captures>> {
    CAPTURES.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn run(args: &RunArgs) -> Result<(), Failure> {
    let tape = args.tape();
    let mut options = args.options()?;
    let cart = args.load_cart()?;
    let frames =
        args.frames.or(tape.map(Tape::last_frame).filter(|&length| length > 0)).ok_or_else(
            || Failure::command("a headless run needs a length: add --frames N (60 make a second)"),
        )?;
    options.sound = args.captures.wav.is_some();
    if args.clock == Clock::Wall {
        let start = Instant::now();
        options.wall_clock = Some(Arc::new(move || start.elapsed()));
    }
    let sources = cart.files().into_iter().chain(args.input.clone()).chain(args.files.font.clone());
    let created = Captures::create(&args.captures, Outputs::sparing(sources), frames)?;

    let mut console = match Console::new(&cart, options) {
        Ok(console) => console,
        Err(error) => return created.finish(None).and(Err(Failure::cart(error))),
    };
    *captures() = Some(created);
    interrupt::stop_frames_of(console.interrupter());
    let played = play(&mut console, tape, frames);

    let last = (console.frame() > 0).then(|| console.picture());
    let written = captures().take().map_or(Ok(()), |captures| captures.finish(last));
    if let (Err(_), Err(second)) = (&played, &written) {
        output::error(&second.message);
    }
    // The process is about to end, which frees a large heap faster than Lua would.
    std::mem::forget(console);
    played.and(written)
}

fn play(console: &mut Console, tape: Option<&Tape>, frames: u64) -> Result<(), Failure> {
    let stopped = |frame| Failure::interrupted(format!("interrupted in frame {frame}"));
    for frame in 1..=frames {
        if interrupted() {
            return Err(stopped(frame));
        }
        let ticked = console.tick(&tape.map(|tape| tape.input(frame)).unwrap_or_default());
        for event in console.take_events() {
            match event {
                Event::Trace(message) => output::trace(&message),
                Event::Warning(message) => output::warn(&message),
                _ => {}
            }
        }
        ticked.map_err(|error| match error.kind {
            ErrorKind::Interrupted => stopped(frame),
            _ => Failure::cart(error),
        })?;
        let mut captures = captures();
        if let Some(Err(failure)) = captures.as_mut().map(|captures| captures.add(console)) {
            // A file with a hole in it must not be put in place.
            *captures = None;
            return Err(failure);
        }
        output::flush_soon()?;
        if console.has_exited() {
            break;
        }
    }
    Ok(())
}

/// Finishes the streamed files of a run whose frame cannot be stopped.
pub fn rescue_captures() {
    if let Some(Err(failure)) = captures().take().map(|captures| captures.finish(None)) {
        output::error(&failure.message);
    }
}
