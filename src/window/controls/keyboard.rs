//! The host's keyboard, and who has each key that is down.

use std::collections::HashMap;

use cartwheel_machine::Key;
use winit::keyboard::KeyCode;

use super::bindings::Action;

/// Who got a key's press, and so gets its release.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    Cart,
    /// The pause menu or the viewer.
    Menu,
    /// The Controls page, which took it for a new binding.
    Rebinding,
    Shortcut(Action),
}

/// The keys that are down.
#[derive(Default)]
pub struct Keyboard(HashMap<KeyCode, (Key, Owner)>);

impl Keyboard {
    pub fn press(&mut self, code: KeyCode, key: Key, owner: Owner) {
        self.0.insert(code, (key, owner));
    }

    pub fn release(&mut self, code: KeyCode) -> Option<Owner> {
        self.0.remove(&code).map(|(_, owner)| owner)
    }

    /// The console's key that this one was pressed as, and who got it.
    pub fn get(&self, code: KeyCode) -> Option<(Key, Owner)> {
        self.0.get(&code).copied()
    }

    pub fn release_all(&mut self) -> Vec<Owner> {
        self.0.drain().map(|(_, (_, owner))| owner).collect()
    }

    /// Takes from the cart the keys that it has, until they are pressed again.
    pub fn withhold(&mut self) {
        let carts = self.0.values_mut().filter(|(_, owner)| *owner == Owner::Cart);
        carts.for_each(|(_, owner)| *owner = Owner::Menu);
    }

    /// Bit n is set if the key with code n is down.
    pub fn held(&self) -> u128 {
        self.held_for(|_| true)
    }

    /// The same, for the keys that the cart got.
    pub fn held_for_cart(&self) -> u128 {
        self.held_for(|owner| owner == Owner::Cart)
    }

    fn held_for(&self, counts: impl Fn(Owner) -> bool) -> u128 {
        let keys = self.0.values().filter(|(_, owner)| counts(*owner));
        keys.fold(0, |bits, (key, _)| bits | 1 << key.code())
    }
}

/// The console's key at this position of the host's keyboard.
pub fn console_key(code: KeyCode) -> Option<Key> {
    use KeyCode::*;
    #[rustfmt::skip]
    const IN_CODE_ORDER: [KeyCode; 94] = [
        KeyA, KeyB, KeyC, KeyD, KeyE, KeyF, KeyG, KeyH, KeyI, KeyJ, KeyK, KeyL, KeyM,
        KeyN, KeyO, KeyP, KeyQ, KeyR, KeyS, KeyT, KeyU, KeyV, KeyW, KeyX, KeyY, KeyZ,
        Digit0, Digit1, Digit2, Digit3, Digit4, Digit5, Digit6, Digit7, Digit8, Digit9,
        Minus, Equal, BracketLeft, BracketRight, Backslash, Semicolon,
        Quote, Backquote, Comma, Period, Slash,
        Space, Tab, Enter, Backspace, Delete, Insert,
        PageUp, PageDown, Home, End, ArrowUp, ArrowDown, ArrowLeft, ArrowRight,
        CapsLock, ControlLeft, ShiftLeft, AltLeft, Escape,
        F1, F2, F3, F4, F5, F6, F7, F8, F9, F10, F11, F12,
        Numpad0, Numpad1, Numpad2, Numpad3, Numpad4, Numpad5, Numpad6, Numpad7, Numpad8, Numpad9,
        NumpadAdd, NumpadSubtract, NumpadMultiply, NumpadDivide, NumpadEnter, NumpadDecimal,
    ];
    let code = match code {
        ControlRight => ControlLeft,
        ShiftRight => ShiftLeft,
        AltRight => AltLeft,
        other => other,
    };
    Key::all().zip(IN_CODE_ORDER).find(|(_, position)| *position == code).map(|(key, _)| key)
}

#[cfg(test)]
mod tests {
    use super::KeyCode::*;
    use super::*;

    #[test]
    fn each_run_of_keys_ends_on_the_right_code() {
        let last = [KeyZ, Digit9, Semicolon, Slash, Insert, End, ArrowRight, Escape, F12, Numpad9];
        let codes = last.map(|code| console_key(code).unwrap().code());
        assert_eq!(codes, [26, 36, 42, 47, 53, 57, 61, 66, 78, 88]);
        assert_eq!(console_key(NumpadDecimal).unwrap().name(), "numpadperiod");
        assert_eq!(console_key(SuperLeft), None);
    }

    #[test]
    fn shift_is_held_until_both_shift_keys_are_up() {
        let mut keyboard = Keyboard::default();
        for code in [ShiftLeft, ShiftRight] {
            keyboard.press(code, console_key(code).unwrap(), Owner::Cart);
        }
        keyboard.release(ShiftLeft);
        assert_eq!(keyboard.held_for_cart(), 1 << 64);
        keyboard.release(ShiftRight);
        assert_eq!(keyboard.held_for_cart(), 0);
    }
}
