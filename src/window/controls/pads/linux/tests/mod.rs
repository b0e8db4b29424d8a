//! Simulated devices, from their description and their events to the controls that come on.

mod every_entry;
mod mappings;
mod unmapped;

use std::time::{Duration, Instant};

use evdev::{AbsInfo, AbsoluteAxisCode as Axis, EventType, InputEvent, KeyCode};

use super::database::Database;
use super::device::Device;
use super::layout::Layout;
use super::reader::Reader;
use crate::window::controls::pads::PadControl::{self, *};
use crate::window::controls::pads::PadState;

const USB: u16 = 3;
const MICROSOFT: u16 = 0x045E;
const SONY: u16 = 0x054C;
const NINTENDO: u16 = 0x057E;
/// A vendor that the database lacks.
const NOBODY: u16 = 0xABCD;

/// A, B, X, Y, the shoulders, Back, Start, the logo and the sticks, from the Xbox driver.
const XPAD: [u16; 11] =
    [0x130, 0x131, 0x133, 0x134, 0x136, 0x137, 0x13A, 0x13B, 0x13C, 0x13D, 0x13E];

/// A wired device with this vendor, product and version.
fn device([vendor, product, version]: [u16; 3], keys: impl IntoIterator<Item = u16>) -> Device {
    let keys = keys.into_iter().map(KeyCode).collect();
    Device { name: "Pad".into(), bus: USB, vendor, product, version, keys, axes: Vec::new() }
}

/// An axis from 0 to 255.
fn analogue(axis: Axis, value: i32) -> (Axis, AbsInfo) {
    (axis, AbsInfo::new(value, 0, 255, 0, 15, 0))
}

fn digital(axis: Axis) -> (Axis, AbsInfo) {
    (axis, AbsInfo::new(0, -1, 1, 0, 0, 0))
}

/// Two sticks, two triggers and a hat, as the drivers of the consoles' pads have them.
fn with_console_axes(device: Device) -> Device {
    let rest = [128, 128, 0, 128, 128, 0];
    let axes = (0..).zip(rest).map(|(code, value)| analogue(Axis(code), value));
    Device { axes: axes.chain([Axis::ABS_HAT0X, Axis::ABS_HAT0Y].map(digital)).collect(), ..device }
}

struct Simulation {
    reader: Reader,
    now: Instant,
    state: PadState,
}

impl Simulation {
    fn new(device: &Device) -> Self {
        Self::with(device, &Database::default())
    }

    fn with(device: &Device, database: &Database) -> Self {
        let reader = Reader::new(device, &Layout::choose(device, database).expect("it is a pad"));
        Self { reader, now: Instant::now(), state: PadState::default() }
    }

    /// Sends an event a hundredth of a second after the last, and gives the controls that are on.
    fn send(&mut self, kind: EventType, code: u16, value: i32) -> Vec<PadControl> {
        self.now += Duration::from_millis(10);
        let changed = self.reader.apply(InputEvent::new(kind.0, code, value), self.now);
        self.state = changed.unwrap_or(self.state);
        let controls = PadControl::NAMED.into_iter().map(|(control, _)| control);
        controls.filter(|&control| self.state.has(control)).collect()
    }

    fn tilt(&mut self, axis: Axis, value: i32) -> Vec<PadControl> {
        self.send(EventType::ABSOLUTE, axis.0, value)
    }

    fn tap(&mut self, code: u16) -> Vec<PadControl> {
        let held = self.send(EventType::KEY, code, 1);
        assert_eq!(self.send(EventType::KEY, code, 0), []);
        held
    }
}

/// What each of a pad's buttons is, in the order of their codes.
fn buttons_with(device: &Device, database: &Database) -> String {
    let mut pad = Simulation::with(device, database);
    let name = |key: &KeyCode| match pad.tap(key.0)[..] {
        [] => "-".to_owned(),
        [control] => format!("{control:?}"),
        ref several => format!("{several:?}"),
    };
    device.keys.iter().map(name).collect::<Vec<_>>().join(" ")
}

fn buttons(device: &Device) -> String {
    buttons_with(device, &Database::default())
}
