//! Pads on Windows and macOS, through gilrs.

use std::collections::HashMap;

use gilrs::{Axis, Button, EventType, Gilrs};

use super::PadControl;
use super::PadControl::*;
use super::{PadEvent, PadState};

/// Reports every pad, present or plugged in later, from a thread of its own.
pub fn listen(report: impl Fn(PadEvent) + Clone + Send + 'static) {
    std::thread::spawn(move || {
        let mut gilrs = match Gilrs::new() {
            Ok(gilrs) => gilrs,
            Err(error) => return crate::terminal::output::warn(&format!("no gamepads: {error}")),
        };
        for (id, pad) in gilrs.gamepads() {
            report(PadEvent::Plugged { id: id.into(), name: pad.name().to_owned() });
        }
        let mut states = HashMap::<usize, PadState>::new();
        loop {
            let Some(event) = gilrs.next_event_blocking(None) else { continue };
            let id = event.id.into();
            let state = states.entry(id).or_default();
            let before = *state;
            match event.event {
                EventType::Connected => {
                    report(PadEvent::Plugged { id, name: gilrs.gamepad(event.id).name().into() });
                }
                EventType::Disconnected => {
                    *state = PadState::default();
                    report(PadEvent::Unplugged { id });
                }
                EventType::ButtonPressed(button, _) => set(state, button, true),
                EventType::ButtonReleased(button, _) => set(state, button, false),
                EventType::AxisChanged(axis, position, _) => {
                    directions(axis).into_iter().for_each(|ends| state.tilt(ends, position));
                }
                _ => {}
            }
            if *state != before {
                report(PadEvent::Changed { id, state: *state });
            }
        }
    });
}

fn set(state: &mut PadState, button: Button, on: bool) {
    let control = match button {
        Button::South => South,
        Button::East => East,
        Button::West => West,
        Button::North => North,
        Button::LeftTrigger => L1,
        Button::RightTrigger => R1,
        Button::LeftTrigger2 => L2,
        Button::RightTrigger2 => R2,
        Button::LeftThumb => L3,
        Button::RightThumb => R3,
        Button::Select => Select,
        Button::Start => Start,
        Button::DPadUp => DpadUp,
        Button::DPadDown => DpadDown,
        Button::DPadLeft => DpadLeft,
        Button::DPadRight => DpadRight,
        _ => return,
    };
    state.set(control, on);
}

/// The controls at the low and the high end of an axis. In gilrs, up is positive.
fn directions(axis: Axis) -> Option<[PadControl; 2]> {
    match axis {
        Axis::LeftStickX => Some([LeftStickLeft, LeftStickRight]),
        Axis::LeftStickY => Some([LeftStickDown, LeftStickUp]),
        Axis::RightStickX => Some([RightStickLeft, RightStickRight]),
        Axis::RightStickY => Some([RightStickDown, RightStickUp]),
        _ => None,
    }
}
