//! `run --headless`: frames at full speed, with no window, sound device or saved data.

use std::sync::mpsc;
use std::time::Duration;

use cartwheel_machine::Input;
use cartwheel_runtime::ErrorKind;
use cartwheel_runtime::session::{Reload, Session};
use parking_lot::Mutex;

use super::captures::{CaptureArgs, Captures};
use crate::file_watcher::Watcher;
use crate::launch::Launch;
use crate::outputs::profile::ProfileFile;
use crate::remote::Remote;
use crate::terminal::{Failure, interrupt, interrupted, output};
use crate::{host, project};

/// The bytes that the past may take, for a prompt or a debugger.
const HISTORY: usize = 256 << 20;
/// How often a run that stands still looks for Ctrl-C.
const NAP: Duration = Duration::from_millis(100);

/// Global so that the files can be finished even if the running frame never returns.
static CAPTURES: Mutex<Option<Captures>> = Mutex::new(None);

/// A prompt has its turn after the last frame, and any other `remote` all along.
pub fn run(
    launch: &Launch,
    captures: &CaptureArgs,
    remote: Option<&mut dyn Remote>,
) -> Result<(), Failure> {
    let (mut options, mut settings) = (launch.options()?, launch.settings());
    let cart = launch.files.load(&launch.args.cart)?;
    project::code_size_warning(&cart).iter().for_each(|warning| output::warn(warning));
    let of_tape = launch.tape.as_ref().map(|tape| tape.last_frame()).filter(|&length| length > 0);
    let (prompt, debugger) = if launch.args.prompt { (remote, None) } else { (None, remote) };
    // A debugger can end the run, but a sound file must know its length.
    let unbounded = (debugger.is_some() && captures.wav.is_none()).then_some(u64::MAX);
    let frames = launch.args.frames.or(of_tape).or(unbounded).ok_or_else(|| {
        Failure::command("a headless run needs a length: add --frames N (60 make a second)")
    })?;
    settings.last_frame = Some(frames);
    settings.history = (prompt.is_some() || debugger.is_some()).then_some(HISTORY);
    options.sound = captures.wav.is_some();
    options.reloadable = debugger.is_some();
    let mut outputs = launch.outputs(&cart);
    let profile = launch
        .args
        .profile
        .as_ref()
        .map(|path| ProfileFile::create(path, &mut outputs))
        .transpose()?;
    let created = Captures::create(captures, outputs, frames)?;

    let mut session = host::session(&cart, options, settings).map_err(Failure::cart)?;
    *CAPTURES.lock() = Some(created);
    interrupt::stop_frames_of(session.console().interrupter());
    let mut played = match debugger {
        Some(debugger) => debug(&mut session, launch, debugger),
        None => play(&mut session),
    };

    let last = (session.console().frame() > 0).then(|| session.console().picture());
    let written = CAPTURES.lock().take().map_or(Ok(()), |captures| captures.finish(last));
    let written = written.and(profile.map_or(Ok(()), |profile| profile.finish(&session)));
    if let (Err(_), Err(second)) = (&played, &written) {
        output::error(&second.message);
    }
    if let Some(prompt) = prompt.filter(|_| !interrupted()) {
        // An error is what the person will want to ask about.
        if let Err(failure) = &mut played {
            output::error(&std::mem::take(&mut failure.message));
        }
        played = played.and(converse(&mut session, prompt));
    }
    // The process is about to end, which frees a large heap faster than Lua would.
    std::mem::forget(session);
    played.and(written)
}

fn play(session: &mut Session) -> Result<(), Failure> {
    while !session.has_ended() {
        step(session, false)?;
        capture(session)?;
    }
    Ok(())
}

/// Runs a frame. With `is_debugged`, an error that halts the game and the debugger's interruptions end nothing.
fn step(session: &mut Session, is_debugged: bool) -> Result<(), Failure> {
    let stopped = |frame| Failure::interrupted(format!("interrupted in frame {frame}"));
    if interrupted() {
        return Err(stopped(session.console().frame() + 1));
    }
    let stepped = session.step(Input::default());
    print_events(session);
    match stepped {
        Err(error) if error.kind == ErrorKind::Interrupted && !is_debugged => {
            Err(stopped(error.frame))
        }
        Err(error) if error.kind != ErrorKind::Interrupted && session.halt().is_none() => {
            Err(Failure::cart(format!("{error:#}")))
        }
        _ => output::flush_soon(),
    }
}

fn capture(session: &Session) -> Result<(), Failure> {
    let mut captures = CAPTURES.lock();
    let added = captures.as_mut().map_or(Ok(()), |it| it.add(session.console()));
    // A file with a hole in it must not be put in place.
    added.inspect_err(|_| *captures = None)
}

fn print_events(session: &mut Session) {
    session.take_events().into_iter().for_each(output::event);
}

fn converse(session: &mut Session, prompt: &mut dyn Remote) -> Result<(), Failure> {
    let (wake, woken) = mpsc::channel();
    output::flush()?;
    prompt.attach(session, Box::new(move || _ = wake.send(())));
    while prompt.serve(session).is_continue() {
        print_events(session);
        output::flush()?;
        if woken.recv_timeout(NAP).is_err() && interrupted() {
            return Err(Failure::interrupted(""));
        }
    }
    Ok(())
}

/// As `play`, but saves reload, and a frame that is played again is captured only the first time.
fn debug(session: &mut Session, launch: &Launch, debugger: &mut dyn Remote) -> Result<(), Failure> {
    let (wake, woken) = mpsc::channel();
    let saved = wake.clone();
    let (mut watcher, mut captured) = (Watcher::start(move || _ = saved.send(true)), 0);
    debugger.attach(session, Box::new(move || _ = wake.send(false)));
    while debugger.serve(session).is_continue() && !session.has_ended() {
        watcher.add(session.console().cart().files());
        let news = if session.halt().is_some() {
            woken.recv_timeout(NAP).ok()
        } else {
            woken.try_recv().ok()
        };
        if news == Some(true) {
            let mut options = launch.files.load_options();
            options.reader = watcher.reader();
            let loaded = project::load_with(&launch.args.cart, &options);
            session.reload(loaded, Reload::Keep, &mut |_| Input::default());
            print_events(session);
        } else if news.is_none() {
            step(session, true)?;
        }
        if session.console().frame() > captured {
            captured = session.console().frame();
            capture(session)?;
        }
    }
    Ok(())
}

/// Finishes the streamed files of a run whose frame cannot be stopped.
pub fn rescue_captures() {
    if let Some(Err(failure)) = CAPTURES.lock().take().map(|captures| captures.finish(None)) {
        output::error(&failure.message);
    }
}
