//! `run --headless`: frames at full speed, with no window, sound device or saved data.

use cartwheel::session::{Notice, Session};
use cartwheel::{ErrorKind, Input};
use parking_lot::Mutex;

use super::captures::{CaptureArgs, Captures};
use crate::front::args::Launch;
use crate::front::overwrite::Outputs;
use crate::front::{Failure, interrupt, interrupted, output};

/// Global so that the files can be finished even if the running frame never returns.
static CAPTURES: Mutex<Option<Captures>> = Mutex::new(None);

pub fn run(launch: &Launch, captures: &CaptureArgs) -> Result<(), Failure> {
    let (mut options, mut settings) = (launch.options()?, launch.settings());
    let cart = launch.files.load(&launch.args.cart)?;
    let of_tape = launch.tape.as_ref().map(|tape| tape.last_frame()).filter(|&length| length > 0);
    let frames = launch.args.frames.or(of_tape).ok_or_else(|| {
        Failure::command("a headless run needs a length: add --frames N (60 make a second)")
    })?;
    (settings.last_frame, options.sound) = (Some(frames), captures.wav.is_some());
    let named = [&launch.args.input, &launch.files.font].into_iter().flatten().cloned();
    let outputs = Outputs::sparing(cart.files().into_iter().chain(named));
    let created = Captures::create(captures, outputs, frames)?;

    let mut session = Session::new(&cart, options, settings).map_err(Failure::cart)?;
    *CAPTURES.lock() = Some(created);
    interrupt::stop_frames_of(session.console().interrupter());
    let played = play(&mut session);

    let last = (session.console().frame() > 0).then(|| session.console().picture());
    let written = CAPTURES.lock().take().map_or(Ok(()), |captures| captures.finish(last));
    if let (Err(_), Err(second)) = (&played, &written) {
        output::error(&second.message);
    }
    // The process is about to end, which frees a large heap faster than Lua would.
    std::mem::forget(session);
    played.and(written)
}

fn play(session: &mut Session) -> Result<(), Failure> {
    let stopped = |frame| Failure::interrupted(format!("interrupted in frame {frame}"));
    while !session.has_ended() {
        if interrupted() {
            return Err(stopped(session.console().frame() + 1));
        }
        let stepped = session.step(Input::default());
        for notice in session.take_notices() {
            match notice {
                Notice::Trace(message) => output::trace(&message),
                Notice::Warning(message) => output::warn(&message),
                _ => {}
            }
        }
        stepped.map_err(|error| match error.kind {
            ErrorKind::Interrupted => stopped(error.frame),
            _ => Failure::cart(error),
        })?;
        let mut captures = CAPTURES.lock();
        if let Some(Err(failure)) = captures.as_mut().map(|it| it.add(session.console())) {
            // A file with a hole in it must not be put in place.
            *captures = None;
            return Err(failure);
        }
        output::flush_soon()?;
    }
    Ok(())
}

/// Finishes the streamed files of a run whose frame cannot be stopped.
pub fn rescue_captures() {
    if let Some(Err(failure)) = CAPTURES.lock().take().map(|captures| captures.finish(None)) {
        output::error(&failure.message);
    }
}
