//! The start of a game. A cart that does not load gets the window all the same, with its error, and
//! the game begins with the first save that mends it.

use std::path::PathBuf;

use cartwheel_machine::cart::LoadError;
use cartwheel_runtime::session::View;

use super::{Game, Setting};
use crate::file_watcher::Watcher;
use crate::launch::Launch;
use crate::remote::Remote;
use crate::terminal::{Failure, output};
use crate::window::args::WindowArgs;
use crate::window::controls::bindings::Action;
use crate::window::link::{Link, Order, Orders};
use crate::window::sound::Speaker;

pub enum Opening<'a> {
    Ready(Box<Game<'a>>),
    Waiting(Box<Setting<'a>>, LoadError),
}

impl<'a> Opening<'a> {
    /// Loads all that the run needs, and runs nothing yet.
    pub fn new(
        launch: &'a Launch,
        args: &'a WindowArgs,
        data: Option<PathBuf>,
        link: Link,
    ) -> Result<Self, Failure> {
        let watcher = args.reload.mode().map(|_| {
            let link = link.clone();
            Watcher::start(move || link.send(Order::Saved))
        });
        Self::attempt(Setting { launch, args, data, link, watcher }, true)
    }

    fn attempt(mut setting: Setting<'a>, is_first: bool) -> Result<Self, Failure> {
        let (args, loaded) = (&setting.launch.args, setting.load());
        let can_wait = setting.watcher.is_some() && args.cart.is_file();
        match loaded {
            Ok(cart) => {
                cart.warnings.iter().for_each(|warning| output::warn(warning));
                Ok(Self::Ready(Game::new(setting, cart)?.into()))
            }
            Err(error) if !is_first || can_wait && error.is_mendable() => {
                output::error(&error.to_string());
                Ok(Self::Waiting(setting.into(), error))
            }
            Err(error) => Err(Failure::of_loading(&args.cart, error)),
        }
    }

    pub fn without_waiting(self) -> Result<Self, Failure> {
        match self {
            Self::Waiting(_, error) => Err(Failure::command(error)),
            ready => Ok(ready),
        }
    }

    pub fn view(&self) -> View {
        match self {
            Self::Ready(game) => game.session.view(),
            Self::Waiting(setting, error) => View::of_unloaded(&setting.launch.args.cart, error),
        }
    }

    /// Plays the game, once there is one, until it ends or the window is closed.
    pub fn play(
        mut self,
        commands: &Orders,
        speaker: &Speaker,
        remote: Option<&mut dyn Remote>,
    ) -> Result<(), Failure> {
        loop {
            let setting = match self {
                Self::Ready(game) => return game.run(commands, speaker, remote),
                Self::Waiting(setting, _) => setting,
            };
            loop {
                match commands.next(None) {
                    None | Some(Order::Quit) => return Ok(()),
                    Some(Order::Saved | Order::Press(Action::Restart | Action::Replay)) => {
                        break;
                    }
                    Some(_) => {}
                }
            }
            let link = setting.link.clone();
            self = Self::attempt(*setting, false)?;
            link.publish(self.view());
        }
    }
}
