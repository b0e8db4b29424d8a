//! The words that say what is held in a frame, such as `right key.ctrl mouse=120,68`, both ways.

use std::fmt;

use super::words::{number, unknown};
use crate::{Button, Input, Key};

/// In the order of their bits.
const MOUSE_BUTTONS: [&str; 3] = ["mouse.left", "mouse.middle", "mouse.right"];

/// Adds what `words` hold to `input`.
pub fn read<'a>(
    mut input: Input,
    mut words: impl Iterator<Item = &'a str>,
) -> Result<Input, String> {
    while let Some(word) = words.next() {
        let lower = word.to_ascii_lowercase();
        let mut coordinate = |what| number(words.next(), what, i32::MIN.into()..=i32::MAX.into());
        if let Some(button) = Button::from_name(&lower) {
            input = input.with(button);
        } else if let Some(key) = lower.strip_prefix("key.").and_then(Key::from_name) {
            input = input.with_key(key);
        } else if let Some(bit) = MOUSE_BUTTONS.iter().position(|name| *name == lower) {
            input.mouse_buttons |= 1 << bit;
        } else if lower == "mouse" {
            // These casts wrap, as RAM does with the values.
            input.pointer.0 = coordinate("the X of `mouse=X,Y`")? as i16;
            input.pointer.1 = coordinate("the Y of `mouse=X,Y`")? as i16;
        } else if lower == "scroll" {
            input.scroll.0 = coordinate("the X of `scroll=X,Y`")? as i8;
            input.scroll.1 = coordinate("the Y of `scroll=X,Y`")? as i8;
        } else if lower == "menu" {
            input.menu = Some(number(words.next(), "the N of `menu=N`", 0..=255)? as u8);
        } else if lower == "reset" {
            input.reset = true;
        } else {
            return Err(unknown_input(word, &lower));
        }
    }
    Ok(input)
}

/// A key as a tape spells it.
pub(super) fn key_word(key: Key) -> String {
    format!("key.{}", key.name())
}

fn unknown_input(word: &str, lower: &str) -> String {
    // What keycaps say, where it is not the console's name for the key.
    let key = match lower.strip_prefix("key.").unwrap_or(lower) {
        "enter" => "return",
        "esc" => "escape",
        "control" => "ctrl",
        "del" => "delete",
        other => other,
    };
    if Key::from_name(key).is_some() {
        return unknown("input", word, [format!("key.{key}")]);
    }
    let buttons = Button::all().map(|button| button.to_string());
    let first_player = Button::all().take(8).map(|button| format!("p1.{button}"));
    let keys = Key::all().map(key_word);
    let others = MOUSE_BUTTONS.into_iter().chain(["mouse=", "scroll=", "menu=", "reset"]);
    unknown("input", word, buttons.chain(first_player).chain(keys).chain(others.map(Into::into)))
}

/// Writes each word of `input` after a space. The pointer is left out if it is still at `pointer`.
pub(super) fn write(f: &mut impl fmt::Write, input: &Input, pointer: (i16, i16)) -> fmt::Result {
    if input.reset {
        f.write_str(" reset")?;
    }
    if let Some(entry) = input.menu {
        write!(f, " menu={entry}")?;
    }
    for button in Button::all().filter(|&button| input.is_down(button)) {
        write!(f, " {button}")?;
    }
    for key in input.keys.into_iter().filter_map(Key::from_code) {
        write!(f, " {}", key_word(key))?;
    }
    if input.pointer != pointer {
        write!(f, " mouse={},{}", input.pointer.0, input.pointer.1)?;
    }
    for (bit, name) in MOUSE_BUTTONS.iter().enumerate() {
        if input.mouse_buttons >> bit & 1 == 1 {
            write!(f, " {name}")?;
        }
    }
    if input.scroll != (0, 0) {
        write!(f, " scroll={},{}", input.scroll.0, input.scroll.1)?;
    }
    Ok(())
}
