//! The pause menu's Controls page: what is selected on it, and whether it waits for a new key or pad control.

use std::time::{Duration, Instant};

use cartwheel_machine::Button;

use crate::window::controls::legend::buttons_of;
use crate::window::controls::{Device, LastUsed};

/// How long the page waits for a press. Someone who has only a pad, with no Start, cancels by letting it pass.
const PATIENCE: Duration = Duration::from_secs(6);

/// What can be selected.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// Counted from 0.
    Player(u8),
    Cell(Button, Device),
    Reset,
    Back,
}

pub struct ControlsPage {
    /// Whose buttons it shows, counted from 0.
    pub player: u8,
    /// An index into `column`.
    row: usize,
    device: Device,
    /// While it waits for a press: when it gives up.
    pub waits_until: Option<Instant>,
    /// What the last press did, where the table alone would not show it.
    pub message: Option<String>,
}

impl ControlsPage {
    pub fn new(LastUsed { device, player }: LastUsed) -> Self {
        Self { player, row: 1, device, waits_until: None, message: None }
    }

    /// The spots that Up and Down go through.
    fn column(&self) -> Vec<Spot> {
        let mut spots = vec![Spot::Player(self.player)];
        spots.extend(buttons_of(self.player).map(|button| Spot::Cell(button, self.device)));
        spots.extend([Spot::Reset, Spot::Back]);
        spots
    }

    pub fn selected(&self) -> Spot {
        self.column()[self.row]
    }

    /// Moves to the spot's row and column. The player stays, so that a passing pointer does not change it.
    pub fn select(&mut self, spot: Spot) {
        if let Spot::Cell(_, device) = spot {
            self.device = device;
        }
        self.row = self.column().iter().position(|&it| it == spot).unwrap_or(0);
    }

    /// Follows an arrow, and goes round at the ends.
    pub fn step(&mut self, arrow: Button) {
        let rows = self.column().len();
        match (arrow, self.selected()) {
            (Button::UP, _) => self.row = (self.row + rows - 1) % rows,
            (Button::DOWN, _) => self.row = (self.row + 1) % rows,
            (Button::LEFT, Spot::Player(_)) => self.player = (self.player + 3) % 4,
            (Button::RIGHT, Spot::Player(_)) => self.player = (self.player + 1) % 4,
            (Button::LEFT, Spot::Cell(..)) => self.device = Device::Keys,
            (Button::RIGHT, Spot::Cell(..)) => self.device = Device::Pad,
            _ => {}
        }
    }

    pub fn start_waiting(&mut self) {
        self.waits_until = Some(Instant::now() + PATIENCE);
    }

    /// The button that the next press is for, and the device that it must come from.
    pub fn awaited(&self) -> Option<(Button, Device)> {
        match self.selected() {
            Spot::Cell(button, device) if self.waits_until.is_some() => Some((button, device)),
            _ => None,
        }
    }
}
