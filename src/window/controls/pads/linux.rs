//! Pads on Linux, read from `/dev/input` directly, so that neither building nor running needs udev.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{fs, io, thread};

use evdev::{AbsoluteAxisCode as Axis, Device, EventSummary, InputEvent, KeyCode};

use super::PadControl::{self, *};
use super::{PadEvent, PadState};

const SONY: u16 = 0x054C;
const NINTENDO: u16 = 0x057E;

/// Reports every pad, present or plugged in later, from threads of its own.
pub fn listen(report: impl Fn(PadEvent) + Clone + Send + 'static) {
    thread::spawn(move || {
        let (mut tried, mut open, mut id) = (HashSet::new(), Vec::new(), 0);
        loop {
            open.retain(|(_, reader): &(_, thread::JoinHandle<()>)| !reader.is_finished());
            let mut present = HashSet::new();
            for entry in fs::read_dir("/dev/input").into_iter().flatten().flatten() {
                let (path, Ok(node)) = (entry.path(), entry.metadata()) else { continue };
                // A new node becomes readable a moment after it appears, which changes its ctime.
                let version = (node.ino(), node.ctime(), node.ctime_nsec());
                present.insert(version);
                if entry.file_name().as_encoded_bytes().starts_with(b"event")
                    && !tried.contains(&version)
                    && open.iter().all(|(reading, _)| *reading != path)
                    && let Some(device) = Device::open(&path).ok().filter(is_pad)
                {
                    id += 1;
                    let name = device.name().unwrap_or("gamepad").to_owned();
                    report(PadEvent::Plugged { id, name });
                    let report = report.clone();
                    let reader = thread::spawn(move || {
                        // Reading ends only with an error, which is how unplugging shows.
                        let _ = read(device, |state| report(PadEvent::Changed { id, state }));
                        report(PadEvent::Unplugged { id });
                    });
                    open.push((path, reader));
                }
            }
            tried = present;
            thread::sleep(Duration::from_secs(1));
        }
    });
}

fn is_pad(device: &Device) -> bool {
    let has = |key| device.supported_keys().is_some_and(|keys| keys.contains(key));
    has(KeyCode::BTN_SOUTH) || has(KeyCode::BTN_TRIGGER)
}

fn read(mut device: Device, report: impl Fn(PadState)) -> io::Result<()> {
    let ranges = device.get_absinfo()?.map(|(axis, info)| (axis, info.minimum(), info.maximum()));
    let layout = Layout { vendor: device.input_id().vendor(), ranges: ranges.collect() };
    let mut state = PadState::default();
    loop {
        for event in device.fetch_events()? {
            let before = state;
            layout.apply(event, &mut state);
            if state != before {
                report(state);
            }
        }
    }
}

/// How one device's events are to be read.
struct Layout {
    vendor: u16,
    ranges: Vec<(Axis, i32, i32)>,
}

impl Layout {
    fn apply(&self, event: InputEvent, state: &mut PadState) {
        match event.destructure() {
            EventSummary::Key(_, key, value) => {
                if let Some(control) = self.button(key) {
                    state.set(control, value != 0);
                }
            }
            EventSummary::AbsoluteAxis(_, axis, value) => self.move_axis(axis, value, state),
            _ => {}
        }
    }

    fn button(&self, key: KeyCode) -> Option<PadControl> {
        // Xbox pads and their kin report X as north and Y as west, by label and not by position.
        let by_position = matches!(self.vendor, SONY | NINTENDO);
        // The second code of an arm is that of a plain joystick, whose buttons are only numbered.
        Some(match key {
            KeyCode::BTN_SOUTH | KeyCode::BTN_TRIGGER => South,
            KeyCode::BTN_EAST | KeyCode::BTN_THUMB => East,
            KeyCode::BTN_NORTH if by_position => North,
            KeyCode::BTN_WEST if by_position => West,
            KeyCode::BTN_NORTH | KeyCode::BTN_THUMB2 => West,
            KeyCode::BTN_WEST | KeyCode::BTN_TOP => North,
            KeyCode::BTN_TL | KeyCode::BTN_TOP2 => L1,
            KeyCode::BTN_TR | KeyCode::BTN_PINKIE => R1,
            KeyCode::BTN_TL2 | KeyCode::BTN_BASE => L2,
            KeyCode::BTN_TR2 | KeyCode::BTN_BASE2 => R2,
            KeyCode::BTN_SELECT | KeyCode::BTN_BASE3 => Select,
            KeyCode::BTN_START | KeyCode::BTN_BASE4 => Start,
            KeyCode::BTN_THUMBL | KeyCode::BTN_BASE5 => L3,
            KeyCode::BTN_THUMBR | KeyCode::BTN_BASE6 => R3,
            KeyCode::BTN_DPAD_UP => DpadUp,
            KeyCode::BTN_DPAD_DOWN => DpadDown,
            KeyCode::BTN_DPAD_LEFT => DpadLeft,
            KeyCode::BTN_DPAD_RIGHT => DpadRight,
            _ => return None,
        })
    }

    fn move_axis(&self, axis: Axis, value: i32, state: &mut PadState) {
        let range = |axis| self.ranges.iter().find(|(known, min, max)| *known == axis && min < max);
        let Some(&(_, min, max)) = range(axis) else { return };
        let position = 2.0 * (value as f32 - min as f32) / (max as f32 - min as f32) - 1.0;
        // Z and RZ are the triggers of a pad that has RX, and the right stick of one that has not.
        let has_rx = range(Axis::ABS_RX).is_some();
        match axis {
            Axis::ABS_X => state.tilt([LeftStickLeft, LeftStickRight], position),
            Axis::ABS_Y => state.tilt([LeftStickUp, LeftStickDown], position),
            Axis::ABS_HAT0X => state.tilt([DpadLeft, DpadRight], position),
            Axis::ABS_HAT0Y => state.tilt([DpadUp, DpadDown], position),
            Axis::ABS_Z if has_rx => state.set(L2, position > 0.0),
            Axis::ABS_RZ if has_rx => state.set(R2, position > 0.0),
            Axis::ABS_BRAKE => state.set(L2, position > 0.0),
            Axis::ABS_GAS => state.set(R2, position > 0.0),
            Axis::ABS_RX | Axis::ABS_Z => state.tilt([RightStickLeft, RightStickRight], position),
            Axis::ABS_RY | Axis::ABS_RZ => state.tilt([RightStickUp, RightStickDown], position),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use evdev::EventType;

    use super::*;

    fn after(layout: &Layout, events: &[(EventType, u16, i32)]) -> Vec<PadControl> {
        let mut state = PadState::default();
        for &(kind, code, value) in events {
            layout.apply(InputEvent::new(kind.0, code, value), &mut state);
        }
        PadControl::NAMED
            .into_iter()
            .map(|(control, _)| control)
            .filter(|&c| state.has(c))
            .collect()
    }

    #[test]
    fn sticks_and_hats_are_read_within_their_own_ranges() {
        let ranges = vec![(Axis::ABS_X, 0, 255), (Axis::ABS_Y, 0, 255), (Axis::ABS_HAT0Y, -1, 1)];
        let moves = [(Axis::ABS_X, 10), (Axis::ABS_Y, 128), (Axis::ABS_HAT0Y, 1)];
        let events = moves.map(|(axis, value)| (EventType::ABSOLUTE, axis.0, value));
        assert_eq!(after(&Layout { vendor: SONY, ranges }, &events), [DpadDown, LeftStickLeft]);
    }

    #[test]
    fn face_buttons_are_named_by_position_on_every_make() {
        let press = [(EventType::KEY, KeyCode::BTN_NORTH.0, 1)];
        assert_eq!(after(&Layout { vendor: SONY, ranges: vec![] }, &press), [North]);
        assert_eq!(after(&Layout { vendor: 0x045E, ranges: vec![] }, &press), [West]);
    }

    #[test]
    fn a_trigger_at_rest_is_not_a_tilted_stick() {
        let ranges = vec![(Axis::ABS_RX, -32768, 32767), (Axis::ABS_Z, 0, 1023)];
        let layout = Layout { vendor: 0x045E, ranges };
        assert_eq!(after(&layout, &[(EventType::ABSOLUTE, Axis::ABS_Z.0, 0)]), []);
        assert_eq!(after(&layout, &[(EventType::ABSOLUTE, Axis::ABS_Z.0, 900)]), [L2]);
    }
}
