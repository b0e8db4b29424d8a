//! Builds a device for each entry of the database, and works each of its controls. The entries are
//! read here afresh, so that what is expected owes nothing to the code under test.

use super::*;
use crate::window::controls::pads::linux::database::BUILT_IN;

/// What each field should turn on. For a stick, that is at its high end.
#[rustfmt::skip]
const FIELDS: [(&str, PadControl); 28] = [
    ("a", South), ("b", East), ("x", West), ("y", North), ("start", Start), ("back", Select),
    ("dpup", DpadUp), ("dpdown", DpadDown), ("dpleft", DpadLeft), ("dpright", DpadRight),
    ("leftshoulder", L1), ("rightshoulder", R1), ("lefttrigger", L2), ("righttrigger", R2),
    ("leftstick", L3), ("rightstick", R3),
    ("leftx", LeftStickRight), ("+leftx", LeftStickRight), ("-leftx", LeftStickLeft),
    ("lefty", LeftStickDown), ("+lefty", LeftStickDown), ("-lefty", LeftStickUp),
    ("rightx", RightStickRight), ("+rightx", RightStickRight), ("-rightx", RightStickLeft),
    ("righty", RightStickDown), ("+righty", RightStickDown), ("-righty", RightStickUp),
];

/// The one event that works a control.
#[derive(Clone, Copy, PartialEq)]
struct Motion {
    kind: EventType,
    code: u16,
    value: i32,
}

/// The codes of the buttons of a pad that has no driver, by their number: a pad's 16, whatever their
/// names, then the spare ones, then a keyboard's.
fn button_codes() -> Vec<u16> {
    (0x130..0x140).chain(0x2C0..0x2E8).chain(1..0x100).collect()
}

fn motion(source: &str, buttons: &[u16]) -> Motion {
    let digits = source.trim_matches(|c: char| !c.is_ascii_digit());
    let axis = |code, value| Motion { kind: EventType::ABSOLUTE, code, value };
    match digits.split_once('.') {
        Some((hat, direction)) => {
            let x = 0x10 + 2 * hat.parse::<u16>().unwrap();
            match direction {
                "1" => axis(x + 1, -1),
                "2" => axis(x, 1),
                "4" => axis(x + 1, 1),
                "8" => axis(x, -1),
                _ => panic!("{source} is no direction"),
            }
        }
        None if source.starts_with('b') => {
            let code = buttons[digits.parse::<usize>().unwrap()];
            Motion { kind: EventType::KEY, code, value: 1 }
        }
        None => {
            let is_low = source.starts_with('-') || source.ends_with('~');
            // Axes past the sixteenth skip the hats' codes.
            let code = (0..0x10).chain(0x18..).nth(digits.parse().unwrap()).unwrap();
            axis(code, if is_low { 0 } else { 255 })
        }
    }
}

/// A device that has this GUID, unless only SDL's own drivers give it.
fn identify(guid: &str) -> Option<Device> {
    let byte = |at: usize| u8::from_str_radix(guid.get(2 * at..2 * at + 2)?, 16).ok();
    let bytes = (0..16).map(byte).collect::<Option<Vec<u8>>>()?;
    let word = |at: usize| u16::from(bytes[2 * at]) + 256 * u16::from(bytes[2 * at + 1]);
    let mut device = Device { bus: word(0), ..Device::default() };
    if word(3) != 0 || word(5) != 0 {
        let name = bytes[4..].iter().take_while(|&&byte| byte != 0).map(|&byte| char::from(byte));
        device.name = name.collect();
        // The GUID has room only for the start of a name.
        if device.name.len() == 11 {
            device.name += " and so on";
        }
    } else if word(7) == 0 {
        (device.vendor, device.product, device.version) = (word(2), word(4), word(6));
    } else {
        return None;
    }
    // Only the checksum of the name is given, so any name that has it will do.
    let mut names = (0_u32..).map(|number| format!("{number:x}"));
    while word(1) != 0 && device.name_crc() != word(1) {
        device.name = names.next().unwrap();
    }
    Some(device)
}

/// Gives false if the entry is for no device that the kernel can offer.
fn check(line: &str) -> bool {
    let Some(mut device) = identify(line.split(',').next().unwrap()) else { return false };
    let buttons = button_codes();
    let mut controls = Vec::new();
    let mut rest = [128; 0x40];
    for (name, source) in line.split(',').skip(2).filter_map(|field| field.split_once(':')) {
        if let Some(&(_, control)) = FIELDS.iter().find(|(field, _)| *field == name) {
            let motion = motion(source, &buttons);
            controls.push((control, motion));
            if name.ends_with("trigger") && source.starts_with('a') {
                rest[usize::from(motion.code)] = 255 - motion.value;
            }
        }
    }
    rest[0x10..0x18].fill(0);
    device.keys = buttons.into_iter().map(KeyCode).collect();
    device.keys.sort();
    let axis = |code| match code {
        0x10..0x18 => digital(Axis(code)),
        _ => analogue(Axis(code), rest[usize::from(code)]),
    };
    device.axes = (0..0x28).map(axis).collect();

    let mut pad = Simulation::new(&device);
    for &(control, motion) in &controls {
        // A few entries give one button two meanings.
        let twins = controls.iter().filter(|(_, other)| *other == motion);
        let mut expected: Vec<_> = twins.map(|&(control, _)| control).collect();
        expected.sort_by_key(|&control| control as u8);
        assert_eq!(pad.send(motion.kind, motion.code, motion.value), expected, "{line}");
        let rest = if motion.kind == EventType::KEY { 0 } else { rest[usize::from(motion.code)] };
        assert_eq!(pad.send(motion.kind, motion.code, rest), [], "after {control:?} of {line}");
    }
    true
}

#[test]
fn every_entry_gives_its_own_controls() {
    let entries: Vec<_> = BUILT_IN.lines().filter(|line| !line.starts_with('#')).collect();
    assert!(entries.len() > 700);
    let unreachable = entries.iter().filter(|line| !check(line));
    let guids: Vec<_> = unreachable.map(|line| line.split(',').next().unwrap()).collect();
    assert_eq!(guids, ["030000007e0500000920000000026803", "xinput"]);
}
