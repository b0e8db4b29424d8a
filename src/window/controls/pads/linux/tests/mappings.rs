//! Which mapping a device gets, and the parts of the format that the database does not use.

use super::*;

const GUID: &str = "03000000cdab00000100000002000000";

fn joystick() -> Device {
    device([NOBODY, 1, 2], 0x120..0x124)
}

fn own(text: &str) -> Database {
    let mut database = Database::default();
    database.add("the test", text, |warning| panic!("{warning}"));
    database
}

#[test]
fn the_users_last_line_overrides_the_database() {
    let xbox = with_console_axes(device([MICROSOFT, 0x028E, 0x0114], XPAD));
    let guid = "030000005e0400008e02000014010000";
    let lines = format!(
        "# Mine\r\n{guid},First,a:b3\r\n\r\n{guid},Second,a:b1,b:b0,guide:b8,x:,platform:Linux,\n\
         {guid},Third,a:b2,platform:Windows,"
    );
    assert_eq!(buttons_with(&xbox, &own(&lines)), "East South - - - - - - - - -");
    let other_version = own("030000005e0400008e02000099990000,Other,a:b3");
    assert!(buttons_with(&xbox, &other_version).starts_with("South East West North"));
}

#[test]
fn a_bad_line_is_named_and_spoils_no_other() {
    let lines = format!(
        "0300,Short,a:b0\n{GUID},a:b0\n{GUID},Pad,a:b1,strat:b2,b:é,x\n{GUID},Pad,a:b0,crc:xyz"
    );
    let (mut database, mut warnings) = (Database::default(), Vec::new());
    database.add("MINE", &lines, |warning| warnings.push(warning.to_owned()));
    let expected = [
        "line 1 of MINE is ignored: it starts with `0300`, not with a GUID of 32 hex digits",
        "line 2 of MINE is ignored: it has no control, such as `a:b0`, after the GUID and the name",
        "in line 3 of MINE, `strat:b2` is ignored: SDL has no such control",
        "in line 3 of MINE, `b:é` is ignored: expected the likes of b0, a1, -a1, a1~ or h0.4",
        "in line 3 of MINE, `x` is ignored: it lacks a colon",
        "line 4 of MINE is ignored: `crc:xyz` is not 4 hex digits",
    ];
    assert_eq!(warnings, expected);
    assert_eq!(buttons_with(&joystick(), &database), "- South - -");
}

#[test]
fn a_checksum_picks_among_pads_that_share_their_ids() {
    // This name's checksum is the published check value of CRC-16/ARC.
    let named = Device { name: "123456789".into(), ..joystick() };
    for line in [&format!("{GUID},Pad,crc:bb3d"), "03003dbbcdab00000100000002000000,Pad"] {
        let database = own(&format!("{line},a:b1\n{GUID},Any,a:b2"));
        assert_eq!(buttons_with(&named, &database), "- South - -");
        assert_eq!(buttons_with(&joystick(), &database), "- - South -");
    }
}

#[test]
fn another_version_serves_if_it_is_the_nearest_that_fits() {
    let database = own("03000000cdab00000100000009000000,Near,a:b1\n\
                        03000000cdab00000100000003000000,Too many buttons,a:b2,b:b9\n\
                        03000000cdab00000100000000010000,Far,a:b3");
    assert_eq!(buttons_with(&joystick(), &database), "- South - -");
    let driverless_ps4 = device([SONY, 0x05C4, 0x0112], 0x130..0x13E);
    assert!(buttons(&with_console_axes(driverless_ps4)).starts_with("West South East North"));
}

#[test]
fn hints_choose_a_line_and_labels_become_positions() {
    for (hint, expected) in [
        ("SDL_GAMECONTROLLER_USE_BUTTON_LABELS:=1", "West North East South"),
        ("!SDL_GAMECONTROLLER_USE_BUTTON_LABELS:=1", "North West South East"),
        ("SDL_GAMECONTROLLER_USE_GAMECUBE_LABELS:=1", "North East South West"),
        ("NO_SUCH_VARIABLE:=1", "North West South East"),
        ("!NO_SUCH_VARIABLE", "North West South East"),
        ("NO_SUCH_VARIABLE", "South East West North"),
        ("!NO_SUCH_VARIABLE:=1", "South East West North"),
    ] {
        let database = own(&format!("{GUID},Pad,y:b0,x:b1,a:b2,b:b3,hint:{hint},"));
        assert_eq!(buttons_with(&joystick(), &database), expected, "{hint}");
    }
}

#[test]
fn a_keyboards_codes_are_numbered_last() {
    let pad = device([NOBODY, 1, 2], [KeyCode::KEY_BACK.0, 0x130, 0x2C0]);
    let database = own(&format!("{GUID},Pad,a:b0,b:b1,back:b2"));
    assert_eq!(buttons_with(&pad, &database), "Select South East");
}

#[test]
fn axes_and_hats_are_numbered_without_gaps_and_an_analogue_hat_is_an_axis() {
    let axes = vec![
        analogue(Axis::ABS_RZ, 128),
        analogue(Axis::ABS_HAT0X, 128),
        digital(Axis::ABS_HAT2Y),
        analogue(Axis::ABS_MISC, 0),
    ];
    let database = own(&format!("{GUID},Pad,leftx:a0~,lefty:a1,+rightx:a2,dpup:h0.1"));
    let pad = Device { axes, ..joystick() };
    let after = |axis, value| Simulation::with(&pad, &database).tilt(axis, value);
    assert_eq!(after(Axis::ABS_RZ, 255), [LeftStickLeft]);
    assert_eq!(after(Axis::ABS_HAT0X, 0), [LeftStickUp]);
    assert_eq!(after(Axis::ABS_MISC, 255), [RightStickRight]);
    assert_eq!(after(Axis::ABS_HAT2Y, -1), [DpadUp]);
}

#[test]
fn a_drivers_names_beat_an_entry_that_was_made_without_it() {
    let all = "South East West North L1 R1 Select Start - L3 R3";
    // The nearest version has its d-pad upside down.
    let xbox = with_console_axes(device([MICROSOFT, 0x028E, 2], XPAD));
    assert_eq!(buttons(&xbox), all);
    assert_eq!(Simulation::new(&xbox).tilt(Axis::ABS_HAT0Y, -1), [DpadUp]);
    // This one's entry has the d-pad on buttons that the device lacks.
    let pdp = with_console_axes(device([0x0E6F, 0x02D7, 0x6406], XPAD));
    assert_eq!(Simulation::new(&pdp).tilt(Axis::ABS_HAT0Y, -1), [DpadUp]);
}

#[test]
fn a_dpad_is_right_on_either_set_of_codes() {
    let receiver = |dpad| device([MICROSOFT, 0x0719, 0x0100], XPAD.into_iter().chain(dpad));
    let dpad = |codes| buttons(&with_console_axes(receiver(codes)));
    assert!(dpad(0x2C0..0x2C4).ends_with("R3 DpadLeft DpadRight DpadUp DpadDown"));
    assert!(dpad(0x220..0x224).ends_with("R3 DpadUp DpadDown DpadLeft DpadRight"));
}

#[test]
fn a_driver_supplies_what_an_entry_leaves_out() {
    // This entry has no sticks.
    let fightpad = with_console_axes(device([0x1BAD, 0xF02E, 0x0490], XPAD));
    assert!(buttons(&fightpad).ends_with("Start - L3 R3"));
    assert_eq!(Simulation::new(&fightpad).tilt(Axis::ABS_X, 0), [LeftStickLeft]);
}
