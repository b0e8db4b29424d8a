//! One frame's input, as a plain value.

/// Everything the outside world does to the console in one frame.
///
/// ```
/// use cartwheel_machine::{Button, Input};
///
/// let running_jump = Input::default().with(Button::RIGHT).with(Button::A);
/// assert!(running_jump.is_down(Button::A));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Input {
    /// Bit n is set while the [`Button`] with id n is down.
    pub buttons: u32,
    /// The codes of up to four held [`Key`]s; 0 is an empty slot.
    pub keys: [u8; 4],
    /// The pointer in screen pixels, or its movement while the cart has captured it.
    pub pointer: (i16, i16),
    /// Bit n is set while the [`MouseButton`] with value n is down.
    pub mouse_buttons: u8,
    /// Wheel movement in this frame; positive y is away from the user.
    pub scroll: (i8, i8),
    /// An entry of the cart's `menu` tag, counted from 0, that is passed to `MENU` before `TIC`.
    pub menu: Option<u8>,
    /// The pause menu's reset: the cart starts anew in this frame.
    pub reset: bool,
}

impl Input {
    /// The pointer position that a cart sees when the pointer is outside the picture.
    pub const POINTER_OUTSIDE: (i16, i16) = (247, 251);

    /// This input with `button` down too.
    #[must_use]
    pub fn with(mut self, button: Button) -> Self {
        self.buttons |= 1 << button.0;
        self
    }

    /// This input with `key` in the first free slot. A fifth key is left out.
    #[must_use]
    pub fn with_key(mut self, key: Key) -> Self {
        if let Some(slot) = self.keys.iter_mut().find(|slot| [0, key.0].contains(slot)) {
            *slot = key.0;
        }
        self
    }

    /// Whether a button, a key or a mouse button is down.
    pub fn is_pressing(&self) -> bool {
        self.buttons != 0 || self.keys != [0; 4] || self.mouse_buttons != 0
    }

    /// Whether `button` is among [`Input::buttons`].
    pub fn is_down(&self, button: Button) -> bool {
        self.buttons >> button.0 & 1 == 1
    }
}

/// A gamepad button of one of four players.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Button(u8);

impl Button {
    pub const UP: Self = Self(0);
    pub const DOWN: Self = Self(1);
    pub const LEFT: Self = Self(2);
    pub const RIGHT: Self = Self(3);
    pub const A: Self = Self(4);
    pub const B: Self = Self(5);
    pub const X: Self = Self(6);
    pub const Y: Self = Self(7);

    const NAMES: [&str; 8] = ["up", "down", "left", "right", "a", "b", "x", "y"];

    /// All 32 buttons, in the order of their ids.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..32).map(Self)
    }

    /// The button that a tape calls `name`, such as `up` or `p2.a`, in lower case.
    pub fn from_name(name: &str) -> Option<Self> {
        let (player, name) = match name.as_bytes() {
            [b'p', digit @ b'1'..=b'4', b'.', ..] => (digit - b'1', &name[3..]),
            _ => (0, name),
        };
        let index = Self::NAMES.iter().position(|known| *known == name)?;
        Some(Self(8 * player + index as u8))
    }

    /// The number that a cart passes to `btn`.
    pub fn id(self) -> u8 {
        self.0
    }

    /// Whose it is, counted from 0.
    pub fn player(self) -> u8 {
        self.0 / 8
    }

    /// The same button of another player, counted from 0.
    #[must_use]
    pub fn of_player(self, player: u8) -> Self {
        Self(player % 4 * 8 + self.0 % 8)
    }
}

impl std::fmt::Display for Button {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if self.0 >= 8 {
            write!(f, "p{}.", self.0 / 8 + 1)?;
        }
        f.write_str(Self::NAMES[usize::from(self.0 % 8)])
    }
}

/// A key of the console's keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key(u8);

impl Key {
    pub const LAST_CODE: u8 = Self::NAMES.len() as u8;

    #[rustfmt::skip]
    const NAMES: [&str; 94] = [
        "a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m",
        "n", "o", "p", "q", "r", "s", "t", "u", "v", "w", "x", "y", "z",
        "0", "1", "2", "3", "4", "5", "6", "7", "8", "9",
        "minus", "equals", "leftbracket", "rightbracket", "backslash", "semicolon",
        "apostrophe", "grave", "comma", "period", "slash",
        "space", "tab", "return", "backspace", "delete", "insert",
        "pageup", "pagedown", "home", "end", "up", "down", "left", "right",
        "capslock", "ctrl", "shift", "alt", "escape",
        "f1", "f2", "f3", "f4", "f5", "f6", "f7", "f8", "f9", "f10", "f11", "f12",
        "numpad0", "numpad1", "numpad2", "numpad3", "numpad4",
        "numpad5", "numpad6", "numpad7", "numpad8", "numpad9",
        "numpadplus", "numpadminus", "numpadmultiply", "numpaddivide", "numpadenter", "numpadperiod",
    ];

    /// All 94 keys, in the order of their codes.
    pub fn all() -> impl Iterator<Item = Self> {
        (1..=Self::LAST_CODE).map(Self)
    }

    /// The key with this code, from 1 to 94.
    pub fn from_code(code: u8) -> Option<Self> {
        (1..=Self::LAST_CODE).contains(&code).then_some(Self(code))
    }

    /// The key that a tape calls `key.NAME`, in lower case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::all().find(|key| key.name() == name)
    }

    /// The number that a cart passes to `key`.
    pub fn code(self) -> u8 {
        self.0
    }

    /// What a tape writes after `key.`.
    pub fn name(self) -> &'static str {
        Self::NAMES[usize::from(self.0 - 1)]
    }
}

/// A mouse button; its value is its bit in [`Input::mouse_buttons`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum MouseButton {
    Left = 0,
    Middle = 1,
    Right = 2,
}
