//! A search is quick because it takes [`Shortcuts`], which most games cannot notice. For those that can, it now and then
//! plays its best play again with none, and gives up a shortcut if any variable comes out otherwise.

use cartwheel_runtime::{CartError, Shortcuts};

use super::game::{Game, Quest};
use super::moves::Moves;

const FIRST_AUDIT: u64 = 1_500;
/// An audit may take this share of the frames so far.
const SHARE: u64 = 8;

pub struct Auditor {
    pub shortcuts: Shortcuts,
    /// The frame count at which the next is due.
    due: u64,
}

impl Auditor {
    pub fn new(shortcuts: Shortcuts) -> Self {
        Self { shortcuts, due: FIRST_AUDIT }
    }

    /// Whether a play of `length` frames should be audited, now that the search has played `frames`.
    pub fn is_due(&mut self, frames: u64, length: u64) -> bool {
        let is_due = self.shortcuts != Shortcuts::None && frames >= self.due.max(SHARE * length);
        if is_due {
            self.due = frames * 2;
        }
        is_due
    }

    /// Gives up the boldest shortcut.
    pub fn retreat(&mut self, frames: u64) {
        self.shortcuts = match self.shortcuts {
            Shortcuts::Rows => Shortcuts::Remapping,
            Shortcuts::Remapping => Shortcuts::Drawing,
            Shortcuts::Drawing | Shortcuts::None => Shortcuts::None,
        };
        self.due = frames + FIRST_AUDIT;
    }
}

/// The game after `moves`, on a console of its own that takes no shortcuts.
pub fn play_afresh(
    quest: &Quest,
    moves: &Moves,
    is_stopped: &dyn Fn() -> bool,
) -> Result<Game, CartError> {
    let mut game = Game::new(quest)?;
    for input in moves.inputs() {
        if is_stopped() {
            break;
        }
        game.step(input)?;
    }
    Ok(game)
}
