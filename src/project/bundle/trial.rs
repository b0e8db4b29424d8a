//! A short run of a cart with no input, which shows what it requires and what it looks like.

use crate::session::{Session, SessionSettings};
use crate::{Cart, CartError, Input, Options, Picture};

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
    pub(super) fn run(cart: &Cart) -> Result<Self, CartError> {
        let settings =
            SessionSettings { last_frame: Some(FRAMES), is_quiet: true, ..Default::default() };
        let mut session = Session::new(cart, Options::default(), settings)?;
        let mut trial = Self::default();
        while trial.error.is_none() && !session.has_ended() {
            trial.error = session.step(Input::default()).err();
            let console = session.console();
            if trial.error.is_none() {
                trial.digests.push((console.picture().digest(), console.sound_digest()));
            }
            trial.has_played_pcm |= super::stable::has_played_pcm(console);
        }
        Ok(Self { last_picture: session.console().picture().clone(), ..trial })
    }
}
