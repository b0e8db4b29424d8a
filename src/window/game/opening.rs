//! The start of a game. A cart that does not load gets the window all the same, with its error, and
//! the game begins with the first save that mends it.

use std::path::PathBuf;

use cartwheel::{Cart, LoadError};

use super::Game;
use crate::cli::{Failure, RunArgs, output};
use crate::window::args::Reload;
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::link::{Command, Commands, Link, View};
use crate::window::watch::Watcher;

pub enum Opening<'a> {
    Ready(Box<Game<'a>>),
    Waiting(Box<Setting<'a>>, LoadError),
}

/// All that a game needs beside its cart.
pub struct Setting<'a> {
    pub args: &'a RunArgs,
    pub bindings: Bindings,
    /// The folder that saved games are under.
    pub data: Option<PathBuf>,
    pub link: Link,
    pub watcher: Option<Watcher>,
}

impl<'a> Opening<'a> {
    /// Loads all that the run needs, and runs nothing yet.
    pub fn new(
        args: &'a RunArgs,
        bindings: &Bindings,
        data: Option<PathBuf>,
        link: Link,
    ) -> Result<Self, Failure> {
        let watcher = (args.window.reload != Reload::Off).then(|| {
            let link = link.clone();
            Watcher::start(move || link.send(Command::Saved))
        });
        Self::attempt(Setting { args, bindings: bindings.clone(), data, link, watcher }, true)
    }

    fn attempt(mut setting: Setting<'a>, is_first: bool) -> Result<Self, Failure> {
        let args = setting.args;
        let loaded = Cart::load_with(&args.cart, &args.files.load_options());
        let files = loaded.as_ref().map_or_else(LoadError::files, Cart::files);
        setting.watcher.iter_mut().for_each(|watcher| watcher.add(files.clone()));
        let can_wait = setting.watcher.is_some() && args.cart.is_file();
        match loaded {
            Ok(cart) => {
                cart.warnings().iter().for_each(|warning| output::warn(warning));
                Ok(Self::Ready(Game::new(setting, &cart)?.into()))
            }
            Err(error) if !is_first || can_wait && error.is_mendable() => {
                output::error(&error.to_string());
                Ok(Self::Waiting(setting.into(), error))
            }
            Err(error) => Err(Failure::of_loading(&args.cart, error)),
        }
    }

    pub fn view(&self) -> View {
        match self {
            Self::Ready(game) => game.view(),
            Self::Waiting(setting, error) => View::of_unloaded(&setting.args.cart, error),
        }
    }

    /// The game, once there is one. `None` if the window is closed first.
    pub fn wait(mut self, commands: &Commands) -> Result<Option<Game<'a>>, Failure> {
        loop {
            let setting = match self {
                Self::Ready(game) => return Ok(Some(*game)),
                Self::Waiting(setting, _) => setting,
            };
            loop {
                match commands.next(None) {
                    None | Some(Command::Quit) => return Ok(None),
                    Some(Command::Saved | Command::Press(Action::Restart | Action::Replay)) => {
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
