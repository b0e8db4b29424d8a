//! The game as a front end shows it.

use std::path::Path;
use std::sync::Arc;

use cartwheel_machine::Picture;
use cartwheel_machine::bindings::GameControls;
use cartwheel_machine::cart::LoadError;

use super::messages::Problem;
use super::{Phase, Session};
use crate::debug::Cause;
use crate::{Cart, Pointer, Stats};

/// All that there is to show at one moment. It is a copy, so another thread can draw it.
#[derive(Clone, Default)]
pub struct View {
    /// The last finished frame; or at a halt, the frame as it has been drawn so far.
    pub picture: Picture,
    /// What to show at the mouse's position.
    pub pointer: Pointer,
    /// Bit n is set if the cart reads the key with code n.
    pub keys_read: u128,
    /// Bit n is set if the cart reads the button with id n.
    pub buttons_read: u32,
    /// The title, the menu and the names of actions.
    pub labels: Arc<Labels>,
    /// The number of the picture's frame.
    pub frame: u64,
    /// How time is moving.
    pub motion: Motion,
    /// The first and last frames that time can move to.
    pub history: (u64, u64),
    /// The frame that saves and restarts go back to.
    pub mark: Option<u64>,
    /// If they are to be shown: the costs of a frame, and the size of the history.
    pub stats: Option<(Stats, usize)>,
    /// With the stats: the three functions that take the most time, each with its share.
    pub costliest: Vec<(String, f64)>,
    /// Each watched expression, with its value.
    pub watches: Vec<(String, String)>,
    /// The file and line at which the debugger has halted.
    pub halted_at: Option<(String, u32)>,
    /// Whether the play is being recorded.
    pub is_recording: bool,
    /// Whether the input comes from a tape.
    pub plays_tape: bool,
    /// An error that has stopped the game.
    pub crash: Option<Problem>,
    /// Whether an edit came shortly before this frame, so that an error may only come from its meeting
    /// the old game, and a replay would show none.
    pub follows_edit: bool,
    /// Why the last save did not take effect.
    pub refusal: Option<Problem>,
}

/// The cart's own words, which may be any text.
#[derive(Default, PartialEq)]
pub struct Labels {
    /// Its `title` tag, or else its file's name.
    pub title: String,
    /// The entries of its `menu` tag.
    pub menu: Vec<String>,
    /// Its `button` tags.
    pub controls: GameControls,
}

/// How time is moving.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Motion {
    #[default]
    Playing,
    /// At one in this many of the true speed.
    Slow(u32),
    Paused,
    Rewinding,
    FastForward,
    /// At full speed: so many frames are done, of so many.
    CatchingUp(u64, u64),
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Labels {
    pub(super) fn of(cart: &Cart) -> Self {
        let menu = cart.tag("menu").unwrap_or_default();
        Self {
            title: cart.tag("title").unwrap_or_else(|| file_name(cart.name().as_ref())),
            menu: menu.split(' ').filter(|label| !label.is_empty()).map(String::from).collect(),
            controls: cart.controls.clone(),
        }
    }
}

impl View {
    /// What to show while the cart at `path` does not load, and so there is no session yet.
    pub fn of_unloaded(path: &Path, error: &LoadError) -> Self {
        let labels = Labels { title: file_name(path), ..Labels::default() }.into();
        Self { labels, crash: Some(Problem::File(error.to_string())), ..Self::default() }
    }
}

impl Session {
    pub(super) fn crash(&self) -> Option<Problem> {
        match &self.phase {
            Phase::Crashed(problem) => Some(problem.clone()),
            Phase::Halted(halted) if let Cause::Error(error) = &halted.halt.cause => {
                Some(Problem::Cart(self.advised((**error).clone()).into()))
            }
            _ => None,
        }
    }

    /// The game as it is now.
    pub fn view(&self) -> View {
        let console = self.console();
        View {
            picture: self
                .phase
                .halted()
                .map_or(console.picture(), |halted| &halted.picture)
                .clone(),
            pointer: console.pointer(),
            keys_read: console.asked().keys,
            buttons_read: console.asked().buttons,
            labels: self.labels.clone(),
            frame: console.frame(),
            motion: self.motion(),
            history: (self.timeline.earliest(), console.frame() + self.feed.frames_ahead()),
            mark: self.timeline.mark(),
            stats: self.stats.map(|stats| (stats, self.timeline.history_size())),
            costliest: match (&self.measured, &self.sampling) {
                (Some(measured), _) => measured.costliest.clone(),
                (_, Some(sampling)) if self.stats.is_some() => sampling.0.lock().costliest(),
                _ => Vec::new(),
            },
            watches: self.watches.shown.clone(),
            halted_at: self
                .halt()
                .and_then(|halt| halt.stack.iter().find_map(|call| call.place.clone())),
            is_recording: self.recording.is_some(),
            plays_tape: self.feed.plays_tape(),
            crash: self.crash(),
            follows_edit: self.follows_edit(),
            refusal: self.refusal.clone(),
        }
    }
}
