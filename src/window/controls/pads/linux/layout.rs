//! Decides which of a device's keys and axes is which control: by a mapping if one suits, else by
//! the kernel's names for them, else by their order.

use evdev::{AbsoluteAxisCode as Axis, KeyCode};

use super::database::Database;
use super::device::Device;
use super::mapping::{Mapping, Source, Travel};
use crate::window::controls::pads::PadControl::{self, *};

/// What a plain joystick's buttons become, from the first.
const IN_ORDER: [PadControl; 12] =
    [South, East, West, North, L1, R1, L2, R2, Select, Start, L3, R3];

const DPAD_KEYS: [(KeyCode, PadControl); 4] = [
    (KeyCode::BTN_DPAD_UP, DpadUp),
    (KeyCode::BTN_DPAD_DOWN, DpadDown),
    (KeyCode::BTN_DPAD_LEFT, DpadLeft),
    (KeyCode::BTN_DPAD_RIGHT, DpadRight),
];

pub struct Layout {
    pub controls: Vec<(PadControl, Input)>,
    /// False if nothing says that the controls are where their names suggest.
    pub is_known: bool,
}

/// A part of a pad, by the kernel's codes.
#[derive(Clone, Copy)]
pub enum Input {
    Key(KeyCode),
    Axis(Axis, Travel),
}

impl Input {
    fn shares_code_with(self, other: Self) -> bool {
        match (self, other) {
            (Self::Key(one), Self::Key(other)) => one == other,
            (Self::Axis(one, _), Self::Axis(other, _)) => one == other,
            _ => false,
        }
    }
}

impl Layout {
    /// Gives nothing for a device that is no pad.
    pub fn choose(device: &Device, database: &Database) -> Option<Self> {
        if !device.has_pad_buttons() {
            return None;
        }
        let is_exact = |mapping: &Mapping| mapping.guid == device.guid();
        let entries = Database::built_in(device);
        // A driver's names are surer than an entry that was written for some other version or driver.
        let entry = closest(device, &entries)
            .filter(|entry| !device.names_its_buttons() || is_exact(entry) && fits(device, entry));
        if let Some(own) = closest(device, database.own(device))
            && (is_exact(own) || !entry.is_some_and(is_exact))
        {
            return Some(Self::from_mapping(device, own));
        }
        match entry {
            Some(entry) => Some(Self::from_entry(device, entry)),
            None if device.has(KeyCode::BTN_SOUTH) => Some(Self::from_names(device)),
            // Some mice and tablets declare a joystick's buttons, and give the pointer as its stick.
            None if device.has(KeyCode::BTN_LEFT) || device.has(KeyCode::BTN_TOUCH) => None,
            None if device.has(KeyCode::BTN_TRIGGER) => Some(Self::from_order(device)),
            None => None,
        }
    }

    fn from_mapping(device: &Device, mapping: &Mapping) -> Self {
        let sources = mapping.controls.iter();
        let found = sources.filter_map(|&(control, source)| Some((control, find(device, source)?)));
        Self { controls: found.collect(), is_known: true }
    }

    /// Follows an entry of the database, and mends it by what a driver says.
    fn from_entry(device: &Device, entry: &Mapping) -> Self {
        let mut layout = Self::from_mapping(device, entry);
        if !device.names_its_buttons() {
            return layout;
        }
        // These keys come in another order than the spare codes that an entry may have been made with.
        for (control, input) in &mut layout.controls {
            if DPAD_KEYS.iter().any(|(_, direction)| direction == control)
                && let Input::Key(key) = *input
                && let Some(&(_, named)) = DPAD_KEYS.iter().find(|(code, _)| *code == key)
            {
                *control = named;
            }
        }
        let mut left_out = Self::from_names(device).controls;
        left_out.retain(|&(control, input)| {
            layout.controls.iter().all(|&(c, i)| c != control && !i.shares_code_with(input))
        });
        layout.controls.extend(left_out);
        layout
    }

    fn from_names(device: &Device) -> Self {
        let keys = device.keys.iter();
        let named = keys.filter_map(|&key| Some((named_key(device, key)?, Input::Key(key))));
        let mut layout = Self { controls: named.collect(), is_known: device.names_its_buttons() };
        layout.add_named_axes(device);
        layout
    }

    fn from_order(device: &Device) -> Self {
        let keys = (0..).map_while(|number| device.button(number)).map(Input::Key);
        let mut layout =
            Self { controls: IN_ORDER.into_iter().zip(keys).collect(), is_known: false };
        layout.add_named_axes(device);
        layout
    }

    fn add_named_axes(&mut self, device: &Device) {
        // Z and RZ are the triggers of a pad that has RX, and the right stick of one that has not.
        let has_rx = device.axis_info(Axis::ABS_RX).is_some();
        for &(axis, _) in &device.axes {
            let mut add =
                |control, travel| self.controls.push((control, Input::Axis(axis, travel)));
            let mut add_ends = |low, high| {
                add(low, Travel::LOWER_HALF);
                add(high, Travel::UPPER_HALF);
            };
            match axis {
                Axis::ABS_X => add_ends(LeftStickLeft, LeftStickRight),
                Axis::ABS_Y => add_ends(LeftStickUp, LeftStickDown),
                Axis::ABS_HAT0X => add_ends(DpadLeft, DpadRight),
                Axis::ABS_HAT0Y => add_ends(DpadUp, DpadDown),
                Axis::ABS_Z if has_rx => add(L2, Travel::WHOLE),
                Axis::ABS_RZ if has_rx => add(R2, Travel::WHOLE),
                Axis::ABS_BRAKE => add(L2, Travel::WHOLE),
                Axis::ABS_GAS => add(R2, Travel::WHOLE),
                Axis::ABS_RX | Axis::ABS_Z => add_ends(RightStickLeft, RightStickRight),
                Axis::ABS_RY | Axis::ABS_RZ => add_ends(RightStickUp, RightStickDown),
                _ => {}
            }
        }
    }
}

/// The mapping for this very version, or else for the nearest one with the same parts. One that
/// asks for the device's name comes before one that does not.
fn closest<'a>(
    device: &Device,
    mappings: impl IntoIterator<Item = &'a Mapping>,
) -> Option<&'a Mapping> {
    mappings.into_iter().min_by_key(|mapping| {
        let distance = mapping.guid.version().abs_diff(device.guid().version());
        let is_inexact = distance != 0;
        (is_inexact, mapping.crc.is_none(), is_inexact && !fits(device, mapping), distance)
    })
}

fn fits(device: &Device, mapping: &Mapping) -> bool {
    mapping.controls.iter().all(|&(_, source)| find(device, source).is_some())
}

fn find(device: &Device, source: Source) -> Option<Input> {
    Some(match source {
        Source::Button(number) => Input::Key(device.button(number)?),
        Source::Axis(number, travel) => Input::Axis(device.axis(number)?, travel),
        Source::Hat { number, axis, travel } => {
            Input::Axis(device.hats().nth(number)?[axis], travel)
        }
    })
}

fn named_key(device: &Device, key: KeyCode) -> Option<PadControl> {
    // The Xbox driver puts some d-pads on spare codes. On other pads they are just more buttons.
    let has_spare_dpad = device.names_its_buttons()
        && !device.has(KeyCode::BTN_DPAD_UP)
        && device.axis_info(Axis::ABS_HAT0X).is_none();
    Some(match key {
        KeyCode::BTN_SOUTH => South,
        KeyCode::BTN_EAST => East,
        KeyCode::BTN_NORTH if device.names_by_position() => North,
        KeyCode::BTN_WEST if device.names_by_position() => West,
        KeyCode::BTN_NORTH => West,
        KeyCode::BTN_WEST => North,
        // The fifth and sixth face buttons. A Z without a C is the Switch's capture button.
        KeyCode::BTN_C => R1,
        KeyCode::BTN_Z if device.has(KeyCode::BTN_C) => L1,
        KeyCode::BTN_TL => L1,
        KeyCode::BTN_TR => R1,
        KeyCode::BTN_TL2 => L2,
        KeyCode::BTN_TR2 => R2,
        KeyCode::BTN_SELECT => Select,
        KeyCode::BTN_START => Start,
        KeyCode::BTN_THUMBL => L3,
        KeyCode::BTN_THUMBR => R3,
        KeyCode::BTN_TRIGGER_HAPPY1 if has_spare_dpad => DpadLeft,
        KeyCode::BTN_TRIGGER_HAPPY2 if has_spare_dpad => DpadRight,
        KeyCode::BTN_TRIGGER_HAPPY3 if has_spare_dpad => DpadUp,
        KeyCode::BTN_TRIGGER_HAPPY4 if has_spare_dpad => DpadDown,
        _ => DPAD_KEYS.iter().find(|(code, _)| *code == key)?.1,
    })
}
