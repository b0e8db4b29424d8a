//! The game's thread: advances the session on time, gives it the window's orders, and carries what comes back
//! to the screen, the speaker and the disk.

mod camera;
mod opening;
mod save_index;
mod saves;
mod tape_file;
mod writer;

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use cartwheel_machine::Key;
use cartwheel_machine::cart::LoadError;
use cartwheel_runtime::session::{Command, Direction, Motion, Reload, Session, View};
use cartwheel_runtime::{Cart, Event};

use super::args::WindowArgs;
use super::config::Config;
use super::controls::bindings::Action;
use super::controls::choices::Choices;
use super::controls::file::ControlsFile;
use super::link::{Link, NoteKind, Order, Orders};
use super::pace::Pace;
use super::sound::Speaker;
use crate::file_watcher::Watcher;
use crate::launch::Launch;
use crate::outputs::profile::ProfileFile;
use crate::prompt::pixel;
use crate::remote::Remote;
use crate::terminal::{Failure, output};
use crate::{host, project};
use camera::Camera;
use saves::SaveFile;
use tape_file::TapeWriter;

pub use opening::Opening;
pub use save_index::SavePlace;
pub use saves::reserve_save;

/// All that a game needs beside its cart.
pub struct Setting<'a> {
    launch: &'a Launch,
    args: &'a WindowArgs,
    /// The folder that saved games are under.
    data: Option<PathBuf>,
    link: Link,
    watcher: Option<Watcher>,
}

impl Setting<'_> {
    /// Loads the cart's files anew, and watches them whether or not that works.
    fn load(&mut self) -> Result<Cart, LoadError> {
        // This tells the watcher when the reading begins, so that it notices a save in between.
        self.watch(Vec::new);
        let mut options = self.launch.files.load_options();
        options.reader = self.watcher.as_ref().map(Watcher::reader).unwrap_or_default();
        let loaded = project::load_with(&self.launch.args.cart, &options);
        if let Ok(cart) = &loaded {
            // This reads every module, which must not hold up the save.
            let (cart, link) = (cart.clone(), self.link.clone());
            thread::spawn(move || {
                project::code_size_warning(&cart).map(|warning| link.warn(warning))
            });
        }
        self.watch(|| loaded.as_ref().map_or_else(LoadError::files, Cart::files));
        loaded
    }

    /// Gives what the player has rebound in this game, and leaves its file for the window.
    fn open_controls(&self, cart: &Cart) -> Choices {
        let (Some(data), Some(config)) = (&self.data, Config::usual_path()) else {
            return Choices::default();
        };
        let save = SavePlace::find(data, cart, &self.launch.args.cart);
        let file = ControlsFile::open(&config.with_file_name("controls"), data, save, &self.link);
        let chosen = file.stored().clone();
        self.link.offer_controls_file(file);
        chosen
    }

    fn watch(&mut self, files: impl FnOnce() -> Vec<PathBuf>) {
        if let Some(watcher) = &mut self.watcher {
            watcher.add(files());
        }
    }
}

pub struct Game<'a> {
    setting: Setting<'a>,
    session: Session,
    /// The cart that was loaded last. If it failed for want of a module, that must be watched too.
    newest: Cart,
    save_file: Option<SaveFile>,
    tape_writer: Option<TapeWriter>,
    profile: Option<ProfileFile>,
    camera: Camera,
    /// Whether the menu is open or the window minimised.
    is_suspended: bool,
    is_viewed: bool,
    /// The rewind or forward key that is down.
    held: Option<Direction>,
}

impl<'a> Game<'a> {
    fn new(setting: Setting<'a>, cart: Cart) -> Result<Self, Failure> {
        let Setting { launch, args, data, link, .. } = &setting;
        let bindings = link.bindings().for_game(&cart.controls, setting.open_controls(&cart));
        let (mut options, mut settings) = (launch.options()?, launch.settings());
        options.sound = true;
        // In any mode, an edit is applied at a mark as `keep` applies it.
        options.reloadable =
            args.reload.mode() == Some(Reload::Keep) || bindings.offers(Action::Mark);
        settings.history = Some((args.history as usize).saturating_mul(1 << 20));
        settings.stop_at = args.stop_at;
        settings.records = args.record.is_some();

        // A tape is played as it is headless, and leaves the player's saved game alone.
        let mut save_file = None;
        if launch.tape.is_none() {
            let setup = &mut options.setup;
            if launch.args.seed.is_none() {
                setup.seed = RandomState::new().hash_one(0) as u32 >> 1;
                setup.epoch = SystemTime::UNIX_EPOCH.elapsed().map_or(0, |time| time.as_secs());
            }
            setup.interactive = true;
            setup.key_map = bindings.buttons.key_map();
            (save_file, setup.saved) = SaveFile::open(data.clone(), &cart, &launch.args.cart, link);
        }
        let open = |path| TapeWriter::open(path, launch, args, &cart, link.clone());
        let tape_writer = args.record.clone().map(open).transpose()?;
        if tape_writer.is_some() && bindings.offers(Action::Snap) {
            link.show(format!(
                "Recording. {} marks a frame to compare",
                bindings.label(Action::Snap)
            ));
        }
        let create = |path: &PathBuf| ProfileFile::create(path, &mut launch.outputs(&cart));
        let profile = launch.args.profile.as_ref().map(create).transpose()?;
        let session = host::session(&cart, options, settings).map_err(Failure::cart)?;
        link.set_running(session.console().interrupter());
        let camera = Camera::new(&launch.args.cart, link.clone());
        Ok(Self {
            setting,
            session,
            newest: cart,
            save_file,
            tape_writer,
            profile,
            camera,
            is_suspended: false,
            is_viewed: false,
            held: None,
        })
    }

    /// Plays until the cart exits or the window says to quit, and then finishes its files.
    fn run(
        mut self,
        orders: &Orders,
        speaker: &Speaker,
        mut remote: Option<&mut dyn Remote>,
    ) -> Result<(), Failure> {
        let (link, mut pace) = (self.setting.link.clone(), Pace::starting_at(Instant::now()));
        if let Some(remote) = &mut remote {
            let link = link.clone();
            // What has come in by now must not wait for the next wake.
            link.send(Order::Wake);
            remote.attach(&mut self.session, Box::new(move || link.send(Order::Wake)));
        }
        let (mut played, mut goes_on) = (Ok(()), true);
        while played.is_ok() && goes_on && !self.session.has_ended() {
            let (period, frame) = (self.session.period(), self.session.console().frame());
            match orders.next(period.map(|_| pace.wait(Instant::now()))) {
                Some(Order::Quit) => break,
                Some(order) => {
                    // A save shows at once, and not when the next frame is due.
                    pace.is_hurried |= matches!(order, Order::Saved);
                    self.handle(order);
                }
                None => {
                    let due = period.and_then(|period| pace.beat(Instant::now(), period));
                    let Some(due) = due else { continue };
                    if self.session.advance(&mut |captured| link.controls().sample(captured)) {
                        speaker.play(self.session.console().samples(), due);
                    }
                }
            }
            if self.is_viewed {
                self.update_suspension();
                link.offer(self.session.console().assets());
            }
            // Neither the time nor the taps of a standstill are made up for afterwards.
            if period.is_none_or(|period| period == Duration::ZERO) {
                pace.next = Instant::now();
                link.controls().settle();
            }
            if self.session.console().frame() != frame {
                self.camera.remember(self.session.console().picture());
            }
            let running = self.session.console().cart();
            self.setting.watch(|| [running.files(), self.newest.files()].concat());
            // A tape that cannot be written has been reported, and is no reason to end the game.
            let _ = self.pass_on_events();
            if let Some(remote) = &mut remote {
                goes_on = remote.serve(&mut self.session).is_continue();
                let _ = self.pass_on_events();
            }
            link.publish(self.session.view());
            played = output::flush();
        }
        self.session.finish();
        let profiled = self.profile.take().map_or(Ok(()), |profile| profile.finish(&self.session));
        played.and(self.pass_on_events()).and(profiled)
    }

    fn handle(&mut self, order: Order) {
        let command = match order {
            Order::Press(Action::Screenshot) => {
                return self.camera.screenshot(self.session.console().picture());
            }
            Order::Pixel(x, y) => {
                let history = self.session.debugger().pixel(x, y);
                let text =
                    history.map_or_else(|why| why, |history| pixel::describe(&history, x, y));
                output::tell(&text);
                return self.setting.link.note(NoteKind::Pixel, text);
            }
            Order::Press(Action::Gif) => return self.camera.gif(),
            Order::Press(Action::Restart) => return self.reload(Some(Reload::Restart)),
            Order::Press(Action::Replay) => return self.reload(Some(Reload::Replay)),
            Order::Saved => return self.reload(self.setting.args.reload.mode()),
            Order::Rebound => return self.rebind_keys(),
            Order::Press(Action::Snap) => Command::Snap,
            Order::Press(Action::Mark) => Command::Mark,
            Order::Press(Action::Stats) => Command::Stats,
            Order::Press(Action::Slow) => Command::Slow,
            Order::Press(Action::Pause) => Command::Pause,
            Order::Press(Action::Rewind) => Command::Hold(Direction::Back),
            Order::Press(Action::Forward) => {
                self.setting.link.controls().settle();
                Command::Hold(Direction::Forward)
            }
            Order::Release(Action::Rewind) => Command::LetGo(Direction::Back),
            Order::Release(Action::Forward) => Command::LetGo(Direction::Forward),
            Order::Session(Command::Suspend(is_suspended)) => {
                self.is_suspended = is_suspended;
                return self.update_suspension();
            }
            Order::Viewing(is_viewed) => {
                self.is_viewed = is_viewed;
                return self.update_suspension();
            }
            Order::Session(command) => command,
            Order::Press(_) | Order::Release(_) | Order::Wake | Order::Quit => return,
        };
        match command {
            Command::Hold(direction) => self.held = Some(direction),
            Command::LetGo(direction) => _ = self.held.take_if(|held| *held == direction),
            _ => {}
        }
        if self.is_viewed {
            self.update_suspension();
        }
        self.command(command);
    }

    fn rebind_keys(&mut self) {
        let buttons = self.setting.link.bindings().buttons;
        let withheld = self.session.rebind_keys(&buttons.keys, buttons.key_map());
        if !withheld.is_empty() {
            let names: Vec<_> = withheld.into_iter().map(Key::name).collect();
            self.setting.link.warn(format!(
                "this play began with `{}` bound otherwise, so `key` and `keyp` miss that until the cart starts anew",
                names.join("`, `")
            ));
        }
    }

    fn command(&mut self, command: Command) {
        self.session
            .command(command, &mut |captured| self.setting.link.controls().sample(captured));
    }

    /// Under the viewer the game stands still, except to do what was asked: to rewind or step, and to
    /// start again or replay after a save.
    fn update_suspension(&mut self) {
        let is_wanted = || {
            let View { motion, frame, .. } = self.session.view();
            self.held.is_some() || frame == 0 || matches!(motion, Motion::CatchingUp(..))
        };
        self.command(Command::Suspend(self.is_suspended || self.is_viewed && !is_wanted()));
    }

    fn reload(&mut self, mode: Option<Reload>) {
        let Some(mode) = mode else { return };
        let loaded = self.setting.load();
        loaded.iter().for_each(|cart| self.newest = cart.clone());
        self.session
            .reload(loaded, mode, &mut |captured| self.setting.link.controls().sample(captured));
    }

    /// Fails if the recording has ended, and could not be written.
    fn pass_on_events(&mut self) -> Result<(), Failure> {
        let (Setting { launch, link, .. }, mut recorded) = (&self.setting, Ok(()));
        let events = self.session.take_events();
        let offer = || {
            link.bindings().replay_offer(self.session.view().mark.is_some()) + " into the new cart"
        };
        for event in events {
            match event {
                Event::Warning(text) => link.warn(text),
                Event::Error(report) => {
                    output::error(&report);
                    let View { crash, refusal, follows_edit, .. } = self.session.view();
                    if crash.is_some() && refusal.is_none() && follows_edit {
                        output::tell(&format!("the edit may need a new game: {}", offer()));
                    }
                }
                Event::Reloaded { summary, unapplied } => {
                    output::tell(&summary);
                    link.note(NoteKind::Applied, summary);
                    unapplied.iter().for_each(|note| output::warn(&format!("{note}. {}", offer())));
                    link.note(
                        NoteKind::Unapplied,
                        match &unapplied[..] {
                            [] => String::new(),
                            [only] => format!("{only}. {}", offer()),
                            [first, more @ ..] => {
                                format!("{first} (and {} more). {}", more.len(), offer())
                            }
                        },
                    );
                }
                Event::Kept(recording) => self.camera.tape(recording, launch),
                Event::News(text) => link.tell(text),
                Event::Hint(text) => link.show(text),
                Event::Saved(slots) => self.save_file.iter_mut().for_each(|it| it.update(*slots)),
                Event::Recorded(recording) => {
                    self.tape_writer.iter().for_each(|it| it.write(&recording, launch))
                }
                Event::RecordingEnded(cause) => {
                    recorded = self.tape_writer.take().map_or(Ok(()), |it| it.finish(cause, link));
                }
                other => output::event(other),
            }
        }
        recorded
    }
}
