//! The player: a cart in a window, with sound, pads, saved games, reloading and rewind.
//!
//! The main thread serves the window (`app`) and never runs a cart's code, so it never freezes.
//! The game has a thread of its own (`game`), and `link` is all that the two share.

mod app;
mod args;
mod config;
mod controls;
mod display;
mod game;
mod link;
mod menu;
mod pace;
mod sound;
mod viewer;

use std::path::Path;
use std::time::Duration;
use std::{panic, thread};

use cartwheel_machine::Audition;
use winit::event_loop::EventLoop;

use crate::launch::Launch;
use crate::project::Executable;
use crate::remote::Remote;
use crate::terminal;
use crate::terminal::{Failure, output};
use app::{App, ConfigFile, Signal};
use config::Config;
use game::Opening;
use link::Link;
use sound::{Jukebox, Speaker};

pub use args::WindowArgs;

/// The longest that the first frame waits for the sound device.
const SOUND_START: Duration = Duration::from_millis(500);

/// Plays the cart until it exits or the window is closed. `game` is given if this program is a built one.
pub fn play(
    launch: &Launch,
    args: &WindowArgs,
    game: Option<Executable>,
    remote: Option<&mut dyn Remote>,
) -> Result<(), Failure> {
    let config_path = args.config.clone().or_else(Config::usual_path);
    if let Some(path) = args.config.as_ref().filter(|path| !path.exists()) {
        return Err(Failure::command(format!("{}: there is no such file", path.display())));
    }
    let in_file = load_config(config_path.as_deref())?;
    let mut config = in_file.clone().under_flags(args);
    if game.as_ref().is_some_and(|game| !game.has_dev_keys) {
        config.bindings.restrict_to_players();
    }

    let (link, commands) = Link::new(&config.bindings);
    let opening = Opening::new(launch, args, dirs::data_dir(), link.clone())?;
    // An editor waits for the answer to its launch, and the window would wait for a save.
    let opening =
        if remote.is_some() && !launch.args.prompt { opening.without_waiting()? } else { opening };
    let events = EventLoop::with_user_event().build().map_err(|_| no_display(launch))?;
    let (frames, pads, ended) =
        (events.create_proxy(), events.create_proxy(), events.create_proxy());
    link.on_news(move || drop(frames.send_event(Signal::News)));
    controls::pads::listen(move |event| drop(pads.send_event(Signal::Pad(event))));
    let (speaker, sound_opened) = Speaker::open(config.volume);

    let (start, started) = std::sync::mpsc::channel();
    let mut app =
        App::new(args.clone(), config, link.clone(), opening.view(), speaker.clone(), start);
    let config_saved = events.create_proxy();
    let on_save = move || drop(config_saved.send_event(Signal::ConfigSaved));
    app.config_file = config_path.map(|path| ConfigFile::watch(path, in_file, on_save));
    app.icon = game.and_then(|game| game.icon);
    let (shown, played) = thread::scope(|scope| {
        let run = move || {
            // The sender hangs up without a word if the window cannot be opened.
            started.recv().map_or(Ok(()), |()| {
                let _ = sound_opened.recv_timeout(SOUND_START);
                opening.play(&commands, &speaker, remote)
            })
        };
        // As deep a stack as the main thread gives to a headless run.
        let thread = thread::Builder::new().name("game".into()).stack_size(16 << 20);
        let playing = thread.spawn_scoped(scope, move || {
            let played = panic::catch_unwind(panic::AssertUnwindSafe(run));
            let _ = ended.send_event(Signal::Ended);
            played.unwrap_or_else(|cause| panic::resume_unwind(cause))
        });
        let playing =
            playing.map_err(|error| Failure::command(format!("cannot start: {error}")))?;
        let shown = panic::catch_unwind(panic::AssertUnwindSafe(move || {
            events.run_app(&mut app).map_err(|error| error.to_string())?;
            app.finish()
        }));
        // The game is still running only if the window has failed under it. Its files still count.
        link.end_game();
        let shown = shown.unwrap_or_else(|cause| panic::resume_unwind(cause));
        Ok((shown, playing.join().unwrap_or_else(|cause| panic::resume_unwind(cause))))
    })?;
    shown.map_err(|cause| Failure::command(format!("cannot show the window: {cause}")))?;
    played?;
    if terminal::interrupted() { Err(Failure::interrupted("")) } else { Ok(()) }
}

/// Opens the sound device with no window, at the player's usual volume. What it gives plays a sound in
/// place of the last.
pub fn speaker() -> Result<Box<dyn Fn(Audition)>, Failure> {
    let (speaker, opened) = Speaker::open(load_config(Config::usual_path().as_deref())?.volume);
    let _ = opened.recv_timeout(SOUND_START);
    let jukebox = Jukebox::new(speaker);
    Ok(Box::new(move |audition| jukebox.play(Some(audition))))
}

fn load_config(path: Option<&Path>) -> Result<Config, Failure> {
    Ok(path.map(Config::load).transpose().map_err(Failure::command)?.unwrap_or_default())
}

fn no_display(launch: &Launch) -> Failure {
    let cart = output::shell_word(&launch.args.cart);
    let named = ["WAYLAND_DISPLAY", "DISPLAY"].into_iter().find_map(|name| {
        let value = std::env::var(name).ok().filter(|value| !value.is_empty())?;
        Some(format!("{name}={value} does not answer, or its client libraries are missing"))
    });
    let cause = named.unwrap_or("neither DISPLAY nor WAYLAND_DISPLAY is set".into());
    Failure::command(format!(
        "there is no display to open a window on ({cause}). To run the cart without one:\n  \
         cartwheel run {cart} --headless --frames 60 --screenshot frame.png"
    ))
}
