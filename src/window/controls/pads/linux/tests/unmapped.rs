//! Devices that have no mapping, and those that are no pads.

use super::*;

fn is_known(device: &Device) -> Option<bool> {
    Layout::choose(device, &Database::default()).map(|layout| layout.is_known)
}

#[test]
fn a_drivers_names_are_believed() {
    let xbox = device([NOBODY, 1, 1], XPAD);
    assert_eq!(buttons(&xbox), "South East West North L1 R1 Select Start - L3 R3");
    assert_eq!(is_known(&xbox), Some(true));
    let first_xbox = device([NOBODY, 1, 1], (0x130..=0x135).chain([0x13A, 0x13B]));
    assert_eq!(buttons(&first_xbox), "South East R1 West North L1 Select Start");
    let switch = device([NINTENDO, 1, 1], (0x130..=0x13E).filter(|&code| code != 0x132));
    assert_eq!(buttons(&switch), "South East North West - L1 R1 L2 R2 Select Start - L3 R3");
    assert_eq!(is_known(&device([NINTENDO, 1, 0x8001], 0x130..0x13D)), Some(true));
}

#[test]
fn a_pad_that_only_numbers_its_buttons_is_unknown() {
    let joystick = device([NOBODY, 1, 1], 0x120..0x12D);
    assert_eq!(buttons(&joystick), "South East West North L1 R1 L2 R2 Select Start L3 R3 -");
    assert_eq!(is_known(&joystick), Some(false));
    assert_eq!(is_known(&device([NOBODY, 1, 1], 0x130..0x13D)), Some(false));
}

#[test]
fn spare_codes_are_a_dpad_only_on_a_pad_that_has_no_other() {
    let dance_mat = device([NOBODY, 1, 1], XPAD.into_iter().chain(0x2C0..0x2C4));
    assert!(buttons(&dance_mat).ends_with("R3 DpadLeft DpadRight DpadUp DpadDown"));
    let many_buttons = device([NOBODY, 1, 1], (0x130..0x140).chain(0x2C0..0x2C4));
    for pad in [with_console_axes(dance_mat), many_buttons] {
        assert!(!buttons(&pad).contains("Dpad"), "{}", buttons(&pad));
    }
}

#[test]
fn touching_a_trackpad_presses_no_button() {
    let steam = device([0x28DE, 1, 1], [KeyCode::BTN_THUMB.0, KeyCode::BTN_THUMB2.0, 0x130, 0x131]);
    assert_eq!(buttons(&steam), "- - South East");
}

#[test]
fn sticks_triggers_and_hats_are_read_within_their_own_ranges() {
    let mut pad = Simulation::new(&with_console_axes(device([NOBODY, 1, 1], XPAD)));
    assert_eq!(pad.tilt(Axis::ABS_Z, 10), []);
    assert_eq!(pad.tilt(Axis::ABS_Y, 150), []);
    pad.tilt(Axis::ABS_X, 10);
    pad.tilt(Axis::ABS_Z, 200);
    pad.tilt(Axis::ABS_RY, 255);
    assert_eq!(pad.tilt(Axis::ABS_HAT0Y, 1), [L2, DpadDown, LeftStickLeft, RightStickDown]);
}

#[test]
fn a_pads_touchpad_and_a_mouse_are_no_pads() {
    let touchpad = device([SONY, 0x05C4, 0x8111], [KeyCode::BTN_LEFT.0, KeyCode::BTN_TOUCH.0]);
    assert_eq!(is_known(&touchpad), None);
    assert_eq!(is_known(&device([NOBODY, 1, 1], 0x110..0x128)), None);
}

#[test]
fn an_axis_that_rests_at_an_end_holds_no_direction() {
    let axes = vec![analogue(Axis::ABS_X, 0)];
    let mut pedal = Simulation::new(&Device { axes, ..device([NOBODY, 1, 1], [0x120]) });
    for value in [1, 0, 60, 120, 140, 255, 140, 120, 60, 0] {
        assert!(!pedal.tilt(Axis::ABS_X, value).contains(&LeftStickLeft), "{value}");
        if value == 255 {
            pedal.now += Duration::from_secs(1);
        }
    }
}

#[test]
fn a_stick_that_starts_at_an_end_works_once_it_has_rested() {
    // Until a pad's first report, the kernel has 0 for each axis.
    let axes = vec![analogue(Axis::ABS_X, 0)];
    let mut pad = Simulation::new(&Device { axes, ..device([NOBODY, 1, 1], [0x120]) });
    assert_eq!(pad.tilt(Axis::ABS_X, 128), []);
    pad.now += Duration::from_secs(1);
    assert_eq!(pad.tilt(Axis::ABS_X, 0), [LeftStickLeft]);
}
