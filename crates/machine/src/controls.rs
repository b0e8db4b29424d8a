//! Buttons, keys and mouse as a cart sees them: in RAM, with the history that presses need.

use crate::Setup;
use crate::input::Input;
use crate::ram::{self, Ram};

/// The bit of the mouse's last byte that asks for relative mode.
const RELATIVE: u8 = 0x80;

/// What the cart has asked about since it started.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Asked {
    /// Bit n is set if it asked about the button with id n.
    pub buttons: u32,
    /// Bit n is set if it asked about the key with code n; bit 0, about any key.
    pub keys: u128,
    /// Whether it called `mouse`.
    pub mouse: bool,
}

/// The `hold` and `period` of `btnp` and `keyp`.
pub type Repeat = Option<(i32, i32)>;

#[derive(Clone, Copy, Default, PartialEq)]
struct Held {
    buttons: u32,
    keys: [u8; 4],
}

/// The true input, which pokes do not reach.
#[derive(Clone, Default, PartialEq)]
pub struct Controls {
    now: Held,
    was: Held,
    button_ages: [u32; 32],
    /// By slot of `now.keys`.
    key_ages: [u32; 4],
    pub asked: Asked,
}

pub struct Mouse {
    pub position: [i32; 2],
    pub buttons: [bool; 3],
    pub wheel: [i32; 2],
}

impl Controls {
    pub fn begin_frame(&mut self, ram: &mut Ram, input: &Input, setup: &Setup) {
        let mut buttons = input.buttons;
        if input.keys != [0; 4] {
            for (id, code) in setup.key_map.iter().enumerate() {
                buttons |= u32::from(*code != 0 && input.keys.contains(code)) << id;
            }
        }
        ram.set_word(ram::GAMEPADS, buttons);
        *ram.array_mut(ram::KEYBOARD) = input.keys;
        *ram.array_mut(ram::KEY_MAP) = setup.key_map;
        store_mouse(ram, input, setup.interactive && is_relative(ram));

        let still_down = buttons & self.was.buttons;
        for (id, age) in self.button_ages.iter_mut().enumerate() {
            *age = if still_down >> id & 1 == 1 { age.wrapping_add(1) } else { 0 };
        }
        self.key_ages =
            input.keys.map(|code| self.key_age(code).map_or(0, |age| age.wrapping_add(1)));
        self.now = Held { buttons, keys: input.keys };
    }

    /// Makes this frame's input the previous frame's.
    pub fn end_frame(&mut self) {
        self.was = self.now;
    }

    /// Those of the buttons in `mask` that are down.
    #[inline]
    pub fn buttons(&mut self, ram: &Ram, mask: u32) -> u32 {
        self.asked.buttons |= mask;
        ram.word(ram::GAMEPADS) & mask
    }

    #[inline]
    pub fn pressed_buttons(&mut self, ram: &Ram) -> u32 {
        self.buttons(ram, u32::MAX) & !self.was.buttons
    }

    #[inline]
    pub fn button_fires(&mut self, ram: &Ram, id: usize, repeat: Repeat) -> bool {
        let was_down = self.was.buttons >> id & 1 == 1;
        self.buttons(ram, 1 << id) != 0 && (!was_down || repeats(self.button_ages[id], repeat))
    }

    /// Code 0 stands for any key.
    #[inline]
    pub fn key(&mut self, ram: &Ram, code: u8) -> bool {
        self.asked.keys |= 1 << code;
        let slots: &[u8; 4] = ram.array(ram::KEYBOARD);
        if code == 0 { *slots != [0; 4] } else { slots.contains(&code) }
    }

    pub fn key_fires(&mut self, ram: &Ram, code: u8, repeat: Repeat) -> bool {
        let down = self.key(ram, code);
        let is_new = |code: &u8| *code != 0 && !self.was.keys.contains(code);
        if code == 0 {
            return ram.array::<4>(ram::KEYBOARD).iter().any(is_new);
        }
        down && (is_new(&code) || repeats(self.key_age(code).unwrap_or(0), repeat))
    }

    #[inline]
    pub fn mouse(&mut self, ram: &Ram) -> Mouse {
        self.asked.mouse = true;
        let [x, y, ..] = *ram.array::<4>(ram::MOUSE);
        let bits = (ram.word(ram::MOUSE) >> 16) as i32;
        let position = if is_relative(ram) {
            [x, y].map(|movement| i32::from(movement as i8))
        } else {
            [i32::from(x) - 8, i32::from(y) - 4]
        };
        Mouse {
            position,
            buttons: [0, 1, 2].map(|bit| bits >> bit & 1 == 1),
            wheel: [3, 9].map(|low_bit| bits << (26 - low_bit) >> 26),
        }
    }

    fn key_age(&self, code: u8) -> Option<u32> {
        self.now.keys.iter().position(|held| *held == code).map(|slot| self.key_ages[slot])
    }
}

#[inline]
pub fn is_relative(ram: &Ram) -> bool {
    ram[ram::MOUSE + 3] & RELATIVE != 0
}

fn store_mouse(ram: &mut Ram, input: &Input, relative: bool) {
    let (left, top) = if relative { (0, 0) } else { (8, 4) };
    let (x, y) = (input.pointer.0.wrapping_add(left), input.pointer.1.wrapping_add(top));
    let wheel = |movement: i8| u16::from(movement as u8 & 63);
    let bits = u16::from(input.mouse_buttons & 7)
        | wheel(input.scroll.0) << 3
        | wheel(input.scroll.1) << 9;
    let [low, high] = bits.to_le_bytes();
    *ram.array_mut(ram::MOUSE) =
        [x as u8, y as u8, low, high | if relative { RELATIVE } else { 0 }];
}

#[inline]
fn repeats(age: u32, repeat: Repeat) -> bool {
    repeat.is_some_and(|(hold, period)| {
        hold >= 0
            && period >= 0
            && age >= hold as u32
            && (period == 0 || age.is_multiple_of(period as u32))
    })
}
