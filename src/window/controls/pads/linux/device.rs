//! What an input device says of itself, and the GUID and the numbers by which SDL knows it.

use std::fmt;

use evdev::{AbsInfo, AbsoluteAxisCode as Axis, KeyCode, PropType};

const SONY: u16 = 0x054C;
const NINTENDO: u16 = 0x057E;

/// Where the kernel's codes for joysticks and pads begin.
const FIRST_BUTTON: KeyCode = KeyCode::BTN_TRIGGER;

#[derive(Default)]
pub struct Device {
    pub name: String,
    pub bus: u16,
    pub vendor: u16,
    pub product: u16,
    pub version: u16,
    /// In the order of their codes, as are the axes.
    pub keys: Vec<KeyCode>,
    pub axes: Vec<(Axis, AbsInfo)>,
}

impl Device {
    /// Gives nothing for a motion sensor, or for a device that has gone.
    pub fn describe(node: &evdev::Device) -> Option<Self> {
        if node.properties().contains(PropType::ACCELEROMETER) {
            return None;
        }
        let id = node.input_id();
        Some(Self {
            name: node.name().unwrap_or("gamepad").to_owned(),
            bus: id.bus_type().0,
            vendor: id.vendor(),
            product: id.product(),
            version: id.version(),
            keys: node.supported_keys()?.iter().collect(),
            axes: node.get_absinfo().ok()?.collect(),
        })
    }

    pub fn has(&self, key: KeyCode) -> bool {
        self.keys.contains(&key)
    }

    pub fn axis_info(&self, axis: Axis) -> Option<AbsInfo> {
        self.axes.iter().find(|(code, _)| *code == axis).map(|&(_, info)| info)
    }

    /// A pad's touchpad, headset and media keys are devices too, with the same GUID but none of these.
    pub fn has_pad_buttons(&self) -> bool {
        let ranges = [
            FIRST_BUTTON..=KeyCode::BTN_THUMBR,
            KeyCode::BTN_DPAD_UP..=KeyCode::BTN_DPAD_RIGHT,
            KeyCode::BTN_TRIGGER_HAPPY1..=KeyCode::BTN_TRIGGER_HAPPY40,
        ];
        self.keys.iter().any(|key| ranges.iter().any(|range| range.contains(key)))
    }

    /// Whether the codes of the buttons mean what they are called.
    ///
    /// A pad without a driver of its own gets one code after another from `BTN_SOUTH`, whatever the
    /// codes' names. A driver leaves gaps, such as `BTN_C`. Sony's and Nintendo's drivers also set
    /// the top bit of the version.
    pub fn names_its_buttons(&self) -> bool {
        let codes = (KeyCode::BTN_SOUTH.0..=KeyCode::BTN_THUMBR.0).map(KeyCode);
        let has_gap = codes.skip_while(|&key| self.has(key)).any(|key| self.has(key));
        let is_marked = self.names_by_position() && self.version & 0x8000 != 0;
        self.has(KeyCode::BTN_SOUTH) && (has_gap || is_marked)
    }

    /// Xbox pads and their kin report X as north and Y as west, by label and not by position.
    pub fn names_by_position(&self) -> bool {
        matches!(self.vendor, SONY | NINTENDO)
    }

    /// The key that a mapping calls `b<number>`. A keyboard's and a mouse's codes come last.
    pub fn button(&self, number: usize) -> Option<KeyCode> {
        let (low, high) = self.keys.split_at(self.keys.partition_point(|&key| key < FIRST_BUTTON));
        high.iter().chain(low).nth(number).copied()
    }

    /// The axis that a mapping calls `a<number>`.
    pub fn axis(&self, number: usize) -> Option<Axis> {
        let axes = self.axes.iter().map(|&(axis, _)| axis);
        axes.filter(|axis| !self.hats().any(|hat| hat.contains(axis))).nth(number)
    }

    /// The horizontal and the vertical axis of each hat, in the order of a mapping's `h<number>`.
    pub fn hats(&self) -> impl Iterator<Item = [Axis; 2]> {
        let pairs = (Axis::ABS_HAT0X.0..Axis::ABS_HAT3Y.0).step_by(2);
        pairs.map(|x| [Axis(x), Axis(x + 1)]).filter(|pair| {
            // Some pads put analogue controls on these codes, which then count as plain axes.
            let infos: Vec<_> = pair.iter().filter_map(|&axis| self.axis_info(axis)).collect();
            let has_three_steps = infos.iter().all(|it| (it.minimum(), it.maximum()) == (-1, 1));
            let is_exact = infos.iter().all(|it| [it.fuzz(), it.flat(), it.resolution()] == [0; 3]);
            !infos.is_empty() && (has_three_steps || is_exact)
        })
    }

    /// The GUID, without the checksum of the name.
    pub fn guid(&self) -> Guid {
        let words = [self.bus, 0, self.vendor, 0, self.product, 0, self.version, 0];
        let mut bytes = [0; 16];
        bytes.copy_from_slice(words.map(u16::to_le_bytes).as_flattened());
        if self.vendor == 0 {
            // The start of the name, and a zero, stand in for the ids.
            let name = &self.name.as_bytes()[..self.name.len().min(11)];
            bytes[4..].fill(0);
            bytes[4..][..name.len()].copy_from_slice(name);
        }
        Guid(bytes)
    }

    /// The CRC-16/ARC of the name, which tells apart pads that share their ids.
    pub fn name_crc(&self) -> u16 {
        let mut crc = 0;
        for byte in self.name.bytes() {
            crc ^= u16::from(byte);
            for _ in 0..8 {
                crc = if crc & 1 == 1 { crc >> 1 ^ 0xA001 } else { crc >> 1 };
            }
        }
        crc
    }
}

/// Eight little-endian words: bus, checksum of the name, vendor, 0, product, 0, version, 0.
#[derive(Clone, Copy, PartialEq)]
pub struct Guid([u8; 16]);

impl Guid {
    const CRC: usize = 2;
    const VERSION: usize = 12;

    pub fn parse(text: &str) -> Option<Self> {
        let is_hex = text.len() == 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let number = u128::from_str_radix(text, 16).ok()?;
        is_hex.then_some(Self(number.to_be_bytes()))
    }

    pub fn crc(self) -> u16 {
        self.word(Self::CRC)
    }

    pub fn version(self) -> u16 {
        self.word(Self::VERSION)
    }

    pub fn without_crc(self) -> Self {
        self.without(Self::CRC)
    }

    pub fn without_version(self) -> Self {
        self.without(Self::VERSION)
    }

    fn word(self, at: usize) -> u16 {
        u16::from_le_bytes([self.0[at], self.0[at + 1]])
    }

    fn without(mut self, at: usize) -> Self {
        self.0[at..at + 2].fill(0);
        self
    }
}

impl fmt::Display for Guid {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}
