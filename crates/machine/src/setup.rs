//! How the machine is powered on.

use crate::input::{Button, Key};

/// With the cart and the input, all that a run's frames depend on. A tape stores it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup {
    /// The seed of `math.random`.
    pub seed: u32,
    /// `tstamp()` in frame 1, in Unix seconds.
    pub epoch: u64,
    /// The `pmem` slots at power-on.
    pub saved: [u32; 256],
    /// Whether the host acts as a window does: it resets the cursor byte before every frame, and
    /// keeps relative mouse mode on until the cart ends it.
    pub interactive: bool,
    /// For each button id, the code of a key that presses it too, or 0.
    pub key_map: [u8; 32],
}

impl Default for Setup {
    /// The setup of a headless run.
    fn default() -> Self {
        let mut key_map = [0; 32];
        // The arrows, Z, X, A and S.
        key_map[..8].copy_from_slice(&[58, 59, 60, 61, 26, 24, 1, 19]);
        Self { seed: 1, epoch: 1_700_000_000, saved: [0; 256], interactive: false, key_map }
    }
}

impl Setup {
    /// The keys of `key_map`, each with its button.
    pub fn key_buttons(&self) -> Vec<(Key, Button)> {
        let pairs = self.key_map.into_iter().zip(Button::all());
        pairs.filter_map(|(code, button)| Some((Key::from_code(code)?, button))).collect()
    }
}
