//! Gamepads: their controls, and which pad is which player. Finding and reading them is left to
//! one module per platform.

#[cfg(target_os = "linux")]
mod linux;
#[cfg(any(windows, target_os = "macos"))]
mod portable;

use cartwheel_machine::Button;
use cartwheel_machine::bindings::PadControl;
#[cfg(target_os = "linux")]
pub use linux::listen;
#[cfg(any(windows, target_os = "macos"))]
pub use portable::listen;

/// Other systems have no pads.
#[cfg(not(any(target_os = "linux", windows, target_os = "macos")))]
pub fn listen(_report: impl Fn(PadEvent)) {}

/// A control goes off nearer its rest than it comes on, so that a thumb does not make it chatter.
const PRESSED_ABOVE: f32 = 0.5;
const RELEASED_BELOW: f32 = 0.35;

/// The controls of one pad that are on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PadState(u32);

impl PadState {
    pub fn has(self, control: PadControl) -> bool {
        self.0 >> control as u8 & 1 == 1
    }

    pub fn set(&mut self, control: PadControl, on: bool) {
        self.0 = self.0 & !(1 << control as u8) | u32::from(on) << control as u8;
    }

    /// Sets a control by how far it is pressed, from 0 to 1.
    fn press(&mut self, control: PadControl, reach: f32) {
        self.set(control, reach > if self.has(control) { RELEASED_BELOW } else { PRESSED_ABOVE });
    }

    /// Sets the two directions of an axis that runs from -1 to 1.
    #[cfg(any(test, windows, target_os = "macos"))]
    fn tilt(&mut self, [low, high]: [PadControl; 2], position: f32) {
        self.press(low, -position);
        self.press(high, position);
    }
}

/// News from a pad. Its id is unique among those plugged in.
#[derive(Clone, Debug, PartialEq)]
pub enum PadEvent {
    Plugged { id: usize, name: String },
    Changed { id: usize, state: PadState },
    Unplugged { id: usize },
}

/// The pads of the four players. A pad keeps its player until it is unplugged.
#[derive(Default)]
pub struct Pads {
    players: [Option<Pad>; 4],
    spare: Vec<usize>,
}

#[derive(Clone, Copy, Default)]
struct Pad {
    id: usize,
    state: PadState,
    /// The controls that the cart does not see until they have been let go.
    withheld: u32,
}

impl Pads {
    /// Seats a pad as the first free player, counted from 0. A fifth waits until it is used while
    /// a seat is free.
    pub fn plug(&mut self, id: usize) -> Option<usize> {
        self.spare.retain(|&spare| spare != id);
        let free = self.player(id).or(self.players.iter().position(Option::is_none));
        match free {
            Some(player) => self.players[player] = Some(Pad { id, ..Pad::default() }),
            None => self.spare.push(id),
        }
        free
    }

    pub fn unplug(&mut self, id: usize) -> Option<usize> {
        self.spare.retain(|&spare| spare != id);
        self.player(id).inspect(|&player| self.players[player] = None)
    }

    /// Notes a pad's new state, and gives the controls that came on (true) or went off.
    pub fn change(&mut self, id: usize, state: PadState) -> Vec<(PadControl, bool)> {
        if self.spare.contains(&id) {
            self.plug(id);
        }
        let Some(pad) = self.players.iter_mut().flatten().find(|pad| pad.id == id) else {
            return Vec::new();
        };
        let before = std::mem::replace(&mut pad.state, state);
        pad.withheld &= state.0;
        let controls = PadControl::NAMED.into_iter().map(|(control, _)| control);
        controls.filter(|&c| before.has(c) != state.has(c)).map(|c| (c, state.has(c))).collect()
    }

    /// Keeps what is held now from the cart, as it was meant for the menu.
    pub fn withhold(&mut self) {
        self.players.iter_mut().flatten().for_each(|pad| pad.withheld = pad.state.0);
    }

    /// The console's buttons that the pads press.
    pub fn buttons(&self, bindings: &[(PadControl, Button)]) -> u32 {
        let pressed = bindings.iter().filter(|(control, button)| {
            let pad = self.players[usize::from(button.id() / 8)].unwrap_or_default();
            PadState(pad.state.0 & !pad.withheld).has(*control)
        });
        pressed.fold(0, |bits, (_, button)| bits | 1 << button.id())
    }

    /// The player who has this pad, counted from 0.
    pub fn player(&self, id: usize) -> Option<usize> {
        self.players.iter().position(|pad| pad.is_some_and(|pad| pad.id == id))
    }
}

#[cfg(test)]
mod tests {
    use super::PadControl::*;
    use super::*;
    use crate::window::controls::bindings::Bindings;

    fn only(control: PadControl) -> PadState {
        PadState(1 << control as u8)
    }

    fn buttons(pads: &Pads) -> u32 {
        pads.buttons(&Bindings::default().buttons.pad)
    }

    #[test]
    fn unplugging_a_pad_releases_it_and_moves_no_other_player() {
        let mut pads = Pads::default();
        assert_eq!([70, 71].map(|id| pads.plug(id)), [Some(0), Some(1)]);
        pads.change(70, only(South));
        pads.change(71, only(LeftStickLeft));
        assert_eq!(buttons(&pads), 1 << 4 | 1 << 10);
        pads.unplug(70);
        assert_eq!(buttons(&pads), 1 << 10);
        assert_eq!(pads.plug(72), Some(0));
    }

    #[test]
    fn a_fifth_pad_takes_the_seat_of_one_that_leaves() {
        let mut pads = Pads::default();
        assert_eq!([0, 1, 2, 3, 4].map(|id| pads.plug(id))[4], None);
        assert_eq!(pads.change(4, only(North)), []);
        pads.unplug(2);
        assert_eq!(pads.change(4, only(South)), [(South, true)]);
        assert_eq!(buttons(&pads), 1 << 20);
    }

    #[test]
    fn the_press_that_closes_the_menu_does_not_reach_the_cart() {
        let mut pads = Pads::default();
        pads.plug(0);
        pads.change(0, only(South));
        pads.withhold();
        assert_eq!(buttons(&pads), 0);
        pads.change(0, PadState::default());
        pads.change(0, only(South));
        assert_eq!(buttons(&pads), 1 << 4);
    }

    #[test]
    fn a_stick_at_the_threshold_does_not_chatter() {
        let mut state = PadState::default();
        let right = [0.2, 0.55, 0.45, 0.55, 0.3, 0.45, -1.0].map(|position| {
            state.tilt([LeftStickLeft, LeftStickRight], position);
            state.has(LeftStickRight)
        });
        assert_eq!(right, [false, true, true, true, false, false, false]);
        assert_eq!(state, only(LeftStickLeft));
    }
}
