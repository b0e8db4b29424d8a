//! The keyboard, mouse and pads as the cart gets them.

mod taps;

use cartwheel_machine::{Button, Input, Key, MouseButton};

use taps::Taps;

/// What the player is doing to the game. A front end fills it in as events come, and samples it once a
/// frame. Every press and every release is seen by some frame, however short it was.
#[derive(Default)]
pub struct Devices {
    key_buttons: Vec<(Key, Button)>,
    keys: Taps,
    pads: Taps,
    clicks: Taps,
    /// In screen pixels; `None` outside the picture.
    pub pointer: Option<(i16, i16)>,
    motion: (f64, f64),
    scroll: (f64, f64),
}

impl Devices {
    /// Each of `key_buttons` is a key that presses a button too.
    pub fn new(key_buttons: Vec<(Key, Button)>) -> Self {
        Self { key_buttons, ..Self::default() }
    }

    /// Replaces what was given to [`new`](Self::new). See [`Session::rebind_keys`](super::Session::rebind_keys).
    pub fn set_key_buttons(&mut self, key_buttons: Vec<(Key, Button)>) {
        self.key_buttons = key_buttons;
    }

    /// Bit n of `keys` is the key with code n.
    pub fn set_keys(&mut self, keys: u128) {
        self.keys.set(keys);
    }

    /// Bit n of `buttons` is the button with id n.
    pub fn set_pad_buttons(&mut self, buttons: u32) {
        self.pads.set(buttons.into());
    }

    /// Presses or releases a button of the mouse.
    pub fn click(&mut self, button: MouseButton, down: bool) {
        let others = self.clicks.now() & !(1 << button as u8);
        self.clicks.set(others | u128::from(down) << button as u8);
    }

    /// Movement of a captured pointer, in screen pixels.
    pub fn add_motion(&mut self, (x, y): (f64, f64)) {
        self.motion = (self.motion.0 + x, self.motion.1 + y);
    }

    /// Notches of the wheel, as in [`Input::scroll`].
    pub fn add_scroll(&mut self, (x, y): (f64, f64)) {
        self.scroll = (self.scroll.0 + x, self.scroll.1 + y);
    }

    /// Lets go of the keyboard and the mouse buttons, whose releases will not be reported.
    pub fn release(&mut self) {
        self.keys.set(0);
        self.clicks.set(0);
    }

    /// Forgets all that is not still held.
    pub fn settle(&mut self) {
        [&mut self.keys, &mut self.pads, &mut self.clicks].into_iter().for_each(Taps::settle);
        self.motion = Default::default();
        self.scroll = Default::default();
    }

    /// The next frame's input. With `captured`, the pointer is its movement.
    pub fn sample(&mut self, captured: bool) -> Input {
        let keys = self.keys.sample();
        let is_down = |key: &Key| keys >> key.code() & 1 == 1;
        let mut input = Key::all().filter(is_down).fold(Input::default(), Input::with_key);
        input.buttons = self.pads.sample() as u32;
        // The console maps only the four keys that it sees; buttons follow the whole keyboard.
        for (_, button) in self.key_buttons.iter().filter(|(key, _)| is_down(key)) {
            input = input.with(*button);
        }
        let motion = take_whole(&mut self.motion, i8::MAX);
        input.pointer = match captured {
            true => (motion.0.into(), motion.1.into()),
            false => self.pointer.unwrap_or(Input::POINTER_OUTSIDE),
        };
        input.mouse_buttons = self.clicks.sample() as u8;
        input.scroll = take_whole(&mut self.scroll, 31);
        input
    }
}

/// The whole steps of a movement, up to `limit`. Fractions stay for the next frame.
fn take_whole(movement: &mut (f64, f64), limit: i8) -> (i8, i8) {
    let (x, y) = *movement;
    *movement = (x.fract(), y.fract());
    ((x as i8).clamp(-limit, limit), (y as i8).clamp(-limit, limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fifth_key_still_presses_its_button() {
        let right = Key::from_name("right").unwrap();
        let mut controls = Devices::new(vec![(right, Button::RIGHT)]);
        controls.set_keys(0b1111 << 2 | 1 << right.code());
        let input = controls.sample(false);
        assert_eq!(input.keys, [2, 3, 4, 5]);
        assert_eq!(input.buttons, 1 << Button::RIGHT.id());
    }

    #[test]
    fn a_captured_pointer_gives_its_movement_once() {
        let mut controls = Devices::default();
        assert_eq!(controls.sample(false).pointer, Input::POINTER_OUTSIDE);
        controls.add_motion((3.0, -900.0));
        assert_eq!(controls.sample(true).pointer, (3, -127));
        assert_eq!(controls.sample(true).pointer, (0, 0));
    }

    #[test]
    fn slow_scrolling_adds_up() {
        let mut controls = Devices::default();
        let steps = [0; 4].map(|_| {
            controls.add_scroll((0.0, 0.5));
            controls.sample(false).scroll.1
        });
        assert_eq!(steps, [0, 1, 0, 1]);
    }
}
