//! A short run of a cart with no input, which shows what it requires and what it looks like.

use crate::{Cart, CartError, Console, Input, Options, Picture};

/// One second: time for most title screens to appear.
const FRAMES: usize = 60;

pub(super) struct Trial {
    /// The picture's and the sound's, for each finished frame.
    pub(super) digests: Vec<(u32, u32)>,
    pub(super) last_picture: Picture,
    pub(super) has_played_pcm: bool,
    pub(super) error: Option<CartError>,
}

impl Trial {
    pub(super) fn run(cart: &Cart) -> Result<Self, CartError> {
        let mut console = Console::new(cart, Options::default())?;
        let (mut digests, mut error, mut has_played_pcm) = (Vec::new(), None, false);
        while digests.len() < FRAMES && error.is_none() && !console.has_exited() {
            match console.tick(&Input::default()) {
                Ok(()) => digests.push((console.picture().digest(), console.sound_digest())),
                Err(failure) => error = Some(failure),
            }
            console.take_events();
            has_played_pcm |= super::stable::has_played_pcm(&console);
        }
        Ok(Self { digests, last_picture: console.picture().clone(), has_played_pcm, error })
    }
}
