//! Pads on Linux, read from `/dev/input` directly, so that neither building nor running needs udev.

use std::collections::HashSet;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;
use std::{fs, io, thread};

use evdev::{AbsoluteAxisCode as Axis, BusType, Device, EventSummary, InputEvent, KeyCode};

use super::PadControl::{self, *};
use super::{PadEvent, PadState};

const SONY: u16 = 0x054C;
const NINTENDO: u16 = 0x057E;
const MICROSOFT: u16 = 0x045E;
const SHANWAN: u16 = 0x2563;
const EIGHT_BIT_DO: [u16; 4] = [0x2DC8, 0x2810, 0x1235, 0x05A0];

/// The buttons of a pad that only numbers them, from the first.
type ButtonOrder = &'static [PadControl];
const PLAIN: ButtonOrder = &[South, East, West, North, L1, R1, L2, R2, Select, Start, L3, R3];
const PLAYSTATION: ButtonOrder = &[West, South, East, North, L1, R1, L2, R2, Select, Start, L3, R3];
const CLOCKWISE: ButtonOrder = &[North, East, South, West, L1, R1, L2, R2, Select, Start, L3, R3];
const XBOX: ButtonOrder = &[South, East, West, North, L1, R1, Select, Start, L3, R3];

/// The kernel has this many codes for a pad's numbered buttons, and as many for a joystick's.
const NUMBERED_CODES: u16 = 16;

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
    let layout = PadLayout {
        vendor: device.input_id().vendor(),
        bluetooth: device.input_id().bus_type() == BusType::BUS_BLUETOOTH,
        keys: device.supported_keys().into_iter().flat_map(|keys| keys.iter()).collect(),
        ranges: ranges.collect(),
    };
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
#[derive(Default)]
struct PadLayout {
    vendor: u16,
    bluetooth: bool,
    keys: Vec<KeyCode>,
    ranges: Vec<(Axis, i32, i32)>,
}

impl PadLayout {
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

    fn has(&self, key: KeyCode) -> bool {
        self.keys.contains(&key)
    }

    fn range(&self, axis: Axis) -> Option<(i32, i32)> {
        let found = self.ranges.iter().find(|(known, min, max)| *known == axis && min < max);
        found.map(|&(_, min, max)| (min, max))
    }

    /// The likeliest order of a pad's buttons, if their codes are not to be believed.
    ///
    /// A pad without a driver of its own gets one code after another from `BTN_SOUTH`, whatever the
    /// codes' names. A driver leaves gaps, such as `BTN_C`.
    fn order(&self) -> Option<ButtonOrder> {
        let has_button = |number| self.has(KeyCode(KeyCode::BTN_SOUTH.0 + number));
        let count = (0..NUMBERED_CODES).take_while(|&number| has_button(number)).count() as u16;
        // Some of Nintendo's pads, such as the N64's, fit the names and yet leave no gap.
        let is_named = (count..NUMBERED_CODES).any(has_button) || self.vendor == NINTENDO;
        if is_named || EIGHT_BIT_DO.contains(&self.vendor) {
            return None;
        }
        match count {
            // Small pads tend to have the two rows of three that the codes were named for. Pads for
            // Android, like 8BitDo's, skip numbers so as to fit the names, and so declare 15 or more.
            ..10 | 15.. => None,
            10 | 11 if self.bluetooth || self.range(Axis::ABS_RX).is_some() => Some(XBOX),
            // A SideWinder has the two rows too.
            _ if self.vendor == MICROSOFT => None,
            _ if self.vendor == SHANWAN => Some(CLOCKWISE),
            _ if self.bluetooth && self.vendor != SONY => Some(PLAIN),
            // Wired pads for the Switch share this order.
            _ => Some(PLAYSTATION),
        }
    }

    fn button(&self, key: KeyCode) -> Option<PadControl> {
        let number_from = |first: KeyCode| {
            key.0.checked_sub(first.0).filter(|&number| number < NUMBERED_CODES).map(usize::from)
        };
        let lacks_dpad = self.range(Axis::ABS_HAT0X).is_none() && !self.has(KeyCode::BTN_DPAD_UP);
        if let Some(number) = number_from(KeyCode::BTN_TRIGGER) {
            // Steam's pads are no joysticks, but use some of these codes for their trackpads.
            if !self.has(KeyCode::BTN_TRIGGER) {
                return None;
            }
            // Adapters for consoles' pads report the d-pad as buttons 13 to 16, which is BTN_DEAD.
            let dpad: ButtonOrder = &[DpadUp, DpadRight, DpadDown, DpadLeft];
            let dpad = if lacks_dpad && self.has(KeyCode::BTN_DEAD) { dpad } else { &[] };
            PLAIN.iter().chain(dpad).nth(number).copied()
        } else if let Some(number) = number_from(KeyCode::BTN_TRIGGER_HAPPY1) {
            // The Xbox driver puts some d-pads here. After a 16th button, they are just more buttons.
            let last_codes = [KeyCode::BTN_TRIGGER, KeyCode::BTN_SOUTH]
                .map(|first| KeyCode(first.0 + NUMBERED_CODES - 1));
            let is_dpad = lacks_dpad && !last_codes.into_iter().any(|key| self.has(key));
            [DpadLeft, DpadRight, DpadUp, DpadDown].get(number).copied().filter(|_| is_dpad)
        } else if let Some((number, order)) = number_from(KeyCode::BTN_SOUTH).zip(self.order()) {
            order.get(number).copied()
        } else {
            self.named_button(key)
        }
    }

    fn named_button(&self, key: KeyCode) -> Option<PadControl> {
        // Xbox pads and their kin report X as north and Y as west, by label and not by position.
        let by_position = matches!(self.vendor, SONY | NINTENDO);
        Some(match key {
            KeyCode::BTN_SOUTH => South,
            KeyCode::BTN_EAST => East,
            KeyCode::BTN_NORTH if by_position => North,
            KeyCode::BTN_WEST if by_position => West,
            KeyCode::BTN_NORTH => West,
            KeyCode::BTN_WEST => North,
            // The fifth and sixth face buttons. A Z without a C is the Switch's capture button.
            KeyCode::BTN_C => R1,
            KeyCode::BTN_Z if self.has(KeyCode::BTN_C) => L1,
            KeyCode::BTN_TL => L1,
            KeyCode::BTN_TR => R1,
            KeyCode::BTN_TL2 => L2,
            KeyCode::BTN_TR2 => R2,
            KeyCode::BTN_SELECT => Select,
            KeyCode::BTN_START => Start,
            KeyCode::BTN_THUMBL => L3,
            KeyCode::BTN_THUMBR => R3,
            KeyCode::BTN_DPAD_UP => DpadUp,
            KeyCode::BTN_DPAD_DOWN => DpadDown,
            KeyCode::BTN_DPAD_LEFT => DpadLeft,
            KeyCode::BTN_DPAD_RIGHT => DpadRight,
            _ => return None,
        })
    }

    fn move_axis(&self, axis: Axis, value: i32, state: &mut PadState) {
        let Some((min, max)) = self.range(axis) else { return };
        let position = 2.0 * (value as f32 - min as f32) / (max as f32 - min as f32) - 1.0;
        // Z and RZ are the triggers of a pad that has RX, and the right stick of one that has not.
        // On a PlayStation pad without a driver, RX and RY are the triggers, which are buttons too.
        let rx_is_trigger = self.order() == Some(PLAYSTATION) && self.range(Axis::ABS_RZ).is_some();
        let rx_is_stick = self.range(Axis::ABS_RX).is_some() && !rx_is_trigger;
        match axis {
            Axis::ABS_X => state.tilt([LeftStickLeft, LeftStickRight], position),
            Axis::ABS_Y => state.tilt([LeftStickUp, LeftStickDown], position),
            Axis::ABS_HAT0X => state.tilt([DpadLeft, DpadRight], position),
            Axis::ABS_HAT0Y => state.tilt([DpadUp, DpadDown], position),
            Axis::ABS_RX | Axis::ABS_RY if rx_is_trigger => {}
            Axis::ABS_Z if rx_is_stick => state.set(L2, position > 0.0),
            Axis::ABS_RZ if rx_is_stick => state.set(R2, position > 0.0),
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

    fn after(layout: &PadLayout, events: &[(EventType, u16, i32)]) -> Vec<PadControl> {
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

    const HORI: u16 = 0x0F0D;
    /// A, B, X, Y, the shoulders, Back, Start, the logo and the sticks, from the Xbox driver.
    const XPAD: [u16; 11] =
        [0x130, 0x131, 0x133, 0x134, 0x136, 0x137, 0x13A, 0x13B, 0x13C, 0x13D, 0x13E];

    fn pad(vendor: u16, codes: impl IntoIterator<Item = u16>) -> PadLayout {
        PadLayout { vendor, keys: codes.into_iter().map(KeyCode).collect(), ..PadLayout::default() }
    }

    fn numbered(vendor: u16, count: u16) -> PadLayout {
        pad(vendor, 0x130..0x130 + count)
    }

    /// What each of a pad's buttons is, in the order of their codes.
    fn buttons(layout: &PadLayout) -> String {
        let name = |key: &KeyCode| match after(layout, &[(EventType::KEY, key.0, 1)])[..] {
            [control] => format!("{control:?}"),
            _ => "-".to_owned(),
        };
        layout.keys.iter().map(name).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn a_pad_that_only_numbers_its_buttons_gets_the_order_of_its_kind() {
        let wireless = |layout| PadLayout { bluetooth: true, ..layout };
        let rest = "L1 R1 L2 R2 Select Start L3 R3 -";
        for (layout, face) in [
            (numbered(HORI, 13), "West South East North"),
            (wireless(numbered(SONY, 13)), "West South East North"),
            (wireless(numbered(HORI, 13)), "South East West North"),
            (numbered(SHANWAN, 13), "North East South West"),
        ] {
            assert_eq!(buttons(&layout), format!("{face} {rest}"));
        }
        let xbox = wireless(numbered(MICROSOFT, 10));
        assert_eq!(buttons(&xbox), "South East West North L1 R1 Select Start L3 R3");
    }

    #[test]
    fn a_pad_whose_numbers_fit_the_codes_keeps_their_names_and_gains_c_and_z() {
        let all = "South East R1 West North L1 L1 R1 L2 R2 Select Start - L3 R3";
        assert_eq!(buttons(&numbered(HORI, 15)), all);
        for (vendor, count) in [(EIGHT_BIT_DO[0], 12), (MICROSOFT, 10), (HORI, 9)] {
            let names = buttons(&numbered(vendor, count));
            assert!(all.starts_with(&names), "{vendor:X}: {names}");
        }
    }

    #[test]
    fn a_drivers_names_are_believed() {
        assert_eq!(buttons(&pad(HORI, XPAD)), "South East West North L1 R1 Select Start - L3 R3");
        let first_xbox = pad(HORI, (0x130..=0x135).chain([0x13A, 0x13B]));
        assert_eq!(buttons(&first_xbox), "South East R1 West North L1 Select Start");
        assert_eq!(numbered(NINTENDO, 13).button(KeyCode::BTN_START), Some(Start));
        let switch = pad(NINTENDO, (0x130..=0x13E).filter(|&code| code != KeyCode::BTN_C.0));
        assert_eq!(buttons(&switch), "South East North West - L1 R1 L2 R2 Select Start - L3 R3");
    }

    #[test]
    fn spare_codes_are_a_dpad_only_on_a_pad_that_has_no_other() {
        let dance_mat = pad(MICROSOFT, XPAD.into_iter().chain(0x2C0..0x2C4));
        assert!(buttons(&dance_mat).ends_with("R3 DpadLeft DpadRight DpadUp DpadDown"));
        let adapter = pad(HORI, 0x120..0x130);
        assert_eq!(
            buttons(&adapter),
            "South East West North L1 R1 L2 R2 Select Start L3 R3 DpadUp DpadRight DpadDown DpadLeft"
        );
        for layout in [
            PadLayout { ranges: vec![(Axis::ABS_HAT0X, -1, 1)], ..dance_mat },
            PadLayout { ranges: vec![(Axis::ABS_HAT0X, -1, 1)], ..adapter },
            pad(HORI, (0x130..0x140).chain(0x2C0..0x2C4)),
            pad(HORI, 0x120..0x12D),
        ] {
            assert!(!buttons(&layout).contains("Dpad"), "{}", buttons(&layout));
        }
    }

    #[test]
    fn touching_a_trackpad_presses_no_button() {
        let steam = pad(0x28DE, [KeyCode::BTN_THUMB.0, KeyCode::BTN_THUMB2.0, 0x130, 0x131]);
        assert_eq!(buttons(&steam), "- - South East");
    }

    #[test]
    fn a_playstation_pad_without_a_driver_has_its_right_stick_on_z() {
        let axes = [Axis::ABS_Z, Axis::ABS_RX, Axis::ABS_RY, Axis::ABS_RZ];
        let layout =
            PadLayout { ranges: axes.map(|axis| (axis, 0, 255)).into(), ..numbered(HORI, 14) };
        let moves = [(Axis::ABS_Z, 255), (Axis::ABS_RX, 0), (Axis::ABS_RY, 0)];
        let events = moves.map(|(axis, value)| (EventType::ABSOLUTE, axis.0, value));
        assert_eq!(after(&layout, &events), [RightStickRight]);
    }

    #[test]
    fn sticks_and_hats_are_read_within_their_own_ranges() {
        let ranges = vec![(Axis::ABS_X, 0, 255), (Axis::ABS_Y, 0, 255), (Axis::ABS_HAT0Y, -1, 1)];
        let moves = [(Axis::ABS_X, 10), (Axis::ABS_Y, 128), (Axis::ABS_HAT0Y, 1)];
        let events = moves.map(|(axis, value)| (EventType::ABSOLUTE, axis.0, value));
        assert_eq!(
            after(&PadLayout { ranges, ..pad(SONY, []) }, &events),
            [DpadDown, LeftStickLeft]
        );
    }

    #[test]
    fn face_buttons_are_named_by_position_on_every_make() {
        let press = [(EventType::KEY, KeyCode::BTN_NORTH.0, 1)];
        assert_eq!(after(&pad(SONY, []), &press), [North]);
        assert_eq!(after(&pad(MICROSOFT, []), &press), [West]);
    }

    #[test]
    fn a_trigger_at_rest_is_not_a_tilted_stick() {
        let ranges = vec![(Axis::ABS_RX, -32768, 32767), (Axis::ABS_Z, 0, 1023)];
        let layout = PadLayout { ranges, ..pad(MICROSOFT, []) };
        assert_eq!(after(&layout, &[(EventType::ABSOLUTE, Axis::ABS_Z.0, 0)]), []);
        assert_eq!(after(&layout, &[(EventType::ABSOLUTE, Axis::ABS_Z.0, 900)]), [L2]);
    }
}
