//! A run of a cart before it is built, which shows what it requires, what it looks like, and whether it works.

use std::sync::Arc;

use cartwheel_machine::{Input, Picture, Tape};
use cartwheel_runtime::{Cart, CartError, Options};

use crate::host;

/// One second: time for most title screens to appear.
const FRAMES: u64 = 60;

#[derive(Default)]
pub(super) struct Trial {
    /// The picture's and the sound's, for each finished frame.
    pub(super) digests: Vec<(u32, u32)>,
    pub(super) last_picture: Picture,
    pub(super) has_played_pcm: bool,
    pub(super) error: Option<CartError>,
}

impl Trial {
    /// Plays all of the tape, or with none a second with no input.
    pub(super) fn run(cart: &Cart, tape: Option<&Arc<Tape>>) -> Result<Self, CartError> {
        let tape = tape.cloned().unwrap_or_default();
        let mut session =
            host::replay(cart, &tape, tape.last_frame().max(FRAMES), Options::default())?;
        let mut trial = Self::default();
        while trial.error.is_none() && !session.has_ended() {
            trial.error = session.step(Input::default()).err();
            session.take_events();
            let console = session.console();
            if trial.error.is_none() {
                trial.digests.push((console.picture().digest(), console.sound_digest()));
            }
            trial.has_played_pcm |= super::stable::has_played_pcm(console);
        }
        Ok(Self { last_picture: session.console().picture().clone(), ..trial })
    }
}
