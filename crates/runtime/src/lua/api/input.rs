//! Bindings for buttons, keys and the mouse.

use std::ffi::CStr;

use cartwheel_machine::controls::Repeat;
use cartwheel_machine::input::Key;
use cartwheel_machine::machine::Machine;

use crate::lua::call::{Call, Returns, boolean, expect, integer};

fn button_id(call: &Call) -> usize {
    usize::from(call.byte(0) % 32)
}

fn key_code(call: &Call) -> Result<u8, &'static CStr> {
    Some(call.byte(0)).filter(|&code| code <= Key::LAST_CODE).ok_or(c"unknown keyboard code\n")
}

fn repeat(call: &Call) -> Repeat {
    (call.count == 3).then(|| (call.int(1), call.int(2)))
}

pub fn btn(call: &mut Call) -> Returns {
    expect(call.count <= 1, c"invalid params, btn [ id ]\n")?;
    let mask = if call.count == 0 { u32::MAX } else { 1 << button_id(call) };
    let Machine { controls, ram, .. } = call.machine();
    let down = controls.buttons(ram, mask);
    call.give([if call.count == 0 { integer(down) } else { boolean(down != 0) }])
}

pub fn btnp(call: &mut Call) -> Returns {
    expect(matches!(call.count, 0 | 1 | 3), c"invalid params, btnp [ id [ hold period ] ]\n")?;
    let (id, repeat) = ((call.count > 0).then(|| button_id(call)), repeat(call));
    let Machine { controls, ram, .. } = call.machine();
    let answer = match id {
        Some(id) => boolean(controls.button_fires(ram, id, repeat)),
        None => integer(controls.pressed_buttons(ram)),
    };
    call.give([answer])
}

pub fn key(call: &mut Call) -> Returns {
    expect(call.count <= 1, c"invalid params, key [code]\n")?;
    let code = key_code(call)?;
    let Machine { controls, ram, .. } = call.machine();
    let down = controls.key(ram, code);
    call.give([boolean(down)])
}

pub fn keyp(call: &mut Call) -> Returns {
    let (code, repeat) = (key_code(call)?, repeat(call));
    expect(matches!(call.count, 0 | 1 | 3), c"invalid params, keyp [ code [ hold period ] ]\n")?;
    let Machine { controls, ram, .. } = call.machine();
    let fires = controls.key_fires(ram, code, repeat);
    call.give([boolean(fires)])
}

pub fn mouse(call: &mut Call) -> Returns {
    let Machine { controls, ram, .. } = call.machine();
    let mouse = controls.mouse(ram);
    let [x, y] = mouse.position.map(integer);
    let [left, middle, right] = mouse.buttons.map(boolean);
    let [wheel_x, wheel_y] = mouse.wheel.map(integer);
    call.give([x, y, left, middle, right, wheel_x, wheel_y])
}
