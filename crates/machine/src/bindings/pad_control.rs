//! The parts of a gamepad that can be bound.

/// A button of a pad, named by its position, or one direction of a stick.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[rustfmt::skip]
pub enum PadControl {
    South, East, West, North, L1, R1, L2, R2, L3, R3, Select, Start,
    DpadUp, DpadDown, DpadLeft, DpadRight,
    LeftStickUp, LeftStickDown, LeftStickLeft, LeftStickRight,
    RightStickUp, RightStickDown, RightStickLeft, RightStickRight,
}

impl PadControl {
    /// Every control, with its name in the config file and in tags.
    #[rustfmt::skip]
    pub const NAMED: [(Self, &str); 24] = [
        (Self::South, "south"), (Self::East, "east"), (Self::West, "west"), (Self::North, "north"),
        (Self::L1, "l1"), (Self::R1, "r1"), (Self::L2, "l2"), (Self::R2, "r2"),
        (Self::L3, "l3"), (Self::R3, "r3"), (Self::Select, "select"), (Self::Start, "start"),
        (Self::DpadUp, "dpad.up"), (Self::DpadDown, "dpad.down"),
        (Self::DpadLeft, "dpad.left"), (Self::DpadRight, "dpad.right"),
        (Self::LeftStickUp, "leftstick.up"), (Self::LeftStickDown, "leftstick.down"),
        (Self::LeftStickLeft, "leftstick.left"), (Self::LeftStickRight, "leftstick.right"),
        (Self::RightStickUp, "rightstick.up"), (Self::RightStickDown, "rightstick.down"),
        (Self::RightStickLeft, "rightstick.left"), (Self::RightStickRight, "rightstick.right"),
    ];

    pub fn from_name(name: &str) -> Option<Self> {
        Self::NAMED.into_iter().find(|(_, known)| *known == name).map(|(control, _)| control)
    }

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].1
    }
}
