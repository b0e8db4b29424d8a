//! Takes a saved config file into the running window. Only the settings that were changed in it take effect, so
//! the others keep what a flag or the pause menu has made them.

use std::path::PathBuf;

use super::App;
use crate::file_watcher::Watcher;
use crate::window::config::Config;
use crate::window::controls::bindings::{Action, Bindings};
use crate::window::controls::keyboard::Owner;

pub struct ConfigFile {
    pub path: PathBuf,
    /// What it said when it last made sense.
    settings: Config,
    /// Whether its last save made none.
    is_broken: bool,
    _watcher: Watcher,
}

impl ConfigFile {
    pub fn watch(path: PathBuf, settings: Config, on_save: impl Fn() + Send + 'static) -> Self {
        let mut watcher = Watcher::start(on_save);
        watcher.add([path.clone()]);
        Self { path, settings, is_broken: false, _watcher: watcher }
    }
}

impl App {
    pub(super) fn reload_config(&mut self) {
        let Some(file) = &mut self.config_file else { return };
        // Only the usual file may be missing, and stand for the defaults.
        let loaded = match self.args.config.is_some() && !file.path.exists() {
            true => Err(format!("{}: there is no such file", file.path.display())),
            false => Config::load(&file.path),
        };
        let was_broken = std::mem::replace(&mut file.is_broken, loaded.is_err());
        let new = match loaded {
            Ok(new) => new,
            Err(cause) => {
                return self
                    .link
                    .warn(format!("the settings stay as they were: {}", in_brief(&cause)));
            }
        };
        let old = std::mem::replace(&mut file.settings, new.clone());
        let changed = self.apply_config(&old, new);
        if !changed.is_empty() {
            self.link.tell(format!("reloaded the config file: {}", changed.join(", ")));
        } else if was_broken {
            self.link.tell("reloaded the config file: no change".into());
        }
    }

    /// Gives the names of what has changed.
    fn apply_config(&mut self, old: &Config, new: Config) -> Vec<&'static str> {
        let mut changed = Vec::new();
        if new.volume != old.volume {
            changed.push("volume");
            self.config.volume = new.volume;
            self.set_volume(new.volume, self.is_muted);
        }
        if new.fullscreen != old.fullscreen {
            changed.push("full screen");
            self.config.fullscreen = new.fullscreen;
            self.display.iter().for_each(|display| display.set_fullscreen(new.fullscreen));
        }
        if new.scale != old.scale {
            changed.push("scale");
            self.config.scale = new.scale.or(self.args.scale);
            self.display.iter_mut().for_each(|display| display.set_scale(self.config.scale));
        }
        if new.bindings != old.bindings {
            changed.push("bindings");
            self.take_bindings(new.bindings);
        }
        self.is_stale = true;
        changed
    }

    fn take_bindings(&mut self, mut bindings: Bindings) {
        if self.config.bindings.is_for_players() {
            bindings.restrict_to_players();
        }
        if bindings.pad_actions != self.config.bindings.pad_actions {
            // The release of a control that is held now would no longer reach its shortcut.
            self.let_go(Owner::Shortcut(Action::Rewind));
            self.let_go(Owner::Shortcut(Action::Forward));
        }
        self.rebind(bindings, self.config.bindings.chosen().clone());
    }
}

/// A syntax error quotes its line in a drawing, which would leave a note no room for the cause.
fn in_brief(error: &str) -> String {
    let is_drawing = |line: &&str| {
        line.trim_start_matches(|c: char| c == ' ' || c.is_ascii_digit()).starts_with('|')
    };
    error.lines().filter(|line| !is_drawing(line)).collect::<Vec<_>>().join(": ")
}
