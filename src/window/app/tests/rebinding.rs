//! The Controls page, labels and keyboard layouts.

use cartwheel_machine::{Button, Key};
use winit::keyboard::KeyCode::*;

use super::*;
use crate::window::controls::Device;

/// Presses and releases each control of a pad in turn.
fn tap(app: &mut App, id: usize, controls: &[PadControl]) {
    for &control in controls {
        hold(app, id, &[control]);
        app.pad_event(PadEvent::Changed { id, state: PadState::default() });
    }
}

fn type_key(app: &mut App, code: KeyCode, mark: Option<char>) {
    app.press_key(code, mark);
    app.release_key(code);
}

fn type_keys(app: &mut App, codes: &[KeyCode]) {
    codes.iter().for_each(|&code| type_key(app, code, None));
}

/// Opens the page with a pad, and chooses that player's Button A.
fn await_control(app: &mut App, id: usize) {
    tap(app, id, &[Start, DpadUp, DpadUp, DpadUp, South]);
    tap(app, id, &[DpadDown, DpadDown, DpadDown, DpadDown, South]);
}

/// Rebinds the key in a row of player 1, counted from 0, and goes back to the game.
fn rebind_key(app: &mut App, row: usize, code: KeyCode, mark: char) {
    type_keys(app, &[Escape, ArrowUp, ArrowUp, ArrowUp, Enter]);
    type_keys(app, &vec![ArrowDown; row]);
    type_keys(app, &[Enter]);
    type_key(app, code, Some(mark));
    type_keys(app, &[Escape, Escape]);
}

fn held_buttons(app: &App) -> Vec<String> {
    let mut devices = app.link.controls();
    devices.settle();
    let input = devices.sample(false);
    Button::all().filter(|&button| input.is_down(button)).map(|it| it.to_string()).collect()
}

fn pressed_by_key(app: &mut App, code: KeyCode, mark: char) -> String {
    app.press_key(code, Some(mark));
    let held = held_buttons(app);
    app.release_key(code);
    assert_eq!(held_buttons(app), [""; 0]);
    held.join(" ")
}

fn pressed_by_pad(app: &mut App, id: usize, control: PadControl) -> String {
    hold(app, id, &[control]);
    let held = held_buttons(app);
    app.pad_event(PadEvent::Changed { id, state: PadState::default() });
    held.join(" ")
}

fn message(app: &mut App) -> String {
    app.controls_page().unwrap().message.clone().unwrap_or_default()
}

fn notes(app: &App) -> Vec<String> {
    app.link.take_news().1.into_iter().map(|note| note.text).collect()
}

#[test]
fn a_pad_alone_swaps_two_buttons_of_its_own_player_and_still_works_the_menu() {
    let mut app = window("-- button.b: brake").0;
    await_control(&mut app, 2);
    tap(&mut app, 2, &[East]);
    assert_eq!(message(&mut app), "\"brake\" had that, and now has Bottom button.");
    tap(&mut app, 2, &[East, East]);
    let pressed =
        [(2, East), (2, South), (1, South)].map(|(id, it)| pressed_by_pad(&mut app, id, it));
    assert_eq!(pressed, ["p2.a", "p2.b", "a"]);

    tap(&mut app, 2, &[Start, DpadUp, DpadUp, DpadUp, South, DpadUp, DpadUp, DpadUp, South]);
    tap(&mut app, 2, &[Start, Start]);
    assert_eq!(pressed_by_pad(&mut app, 2, South), "p2.a");
}

#[test]
fn the_wait_ends_with_no_change_on_the_menus_own_controls_a_shortcut_or_in_time() {
    let endings: [fn(&mut App); 7] = [
        |app| tap(app, 1, &[Start]),
        |app| tap(app, 1, &[L1]),
        |app| type_keys(app, &[Escape]),
        |app| type_keys(app, &[F1]),
        |app| app.click(winit::event::MouseButton::Left, true),
        |app| app.focus(false),
        |app| app.heartbeat(Instant::now() + Duration::from_secs(7)),
    ];
    for (number, end) in endings.into_iter().enumerate() {
        for column in [DpadLeft, DpadRight] {
            let mut app = window("").0;
            tap(&mut app, 1, &[Start, DpadUp, DpadUp, DpadUp, South, column, South]);
            assert!(app.awaited().is_some());
            end(&mut app);
            // A pad's shortcut is no answer to a request for a key.
            assert_eq!(app.awaited().is_some(), (number, column) == (1, DpadLeft), "{number}");
            assert!(app.controls_page().is_some());
            assert_eq!(*app.config.bindings.chosen(), Default::default());
        }
    }
}

#[test]
fn a_stick_that_is_already_tilted_does_not_bind_itself() {
    let mut app = window("").0;
    tap(&mut app, 1, &[Start, DpadUp, DpadUp, DpadUp, South]);
    for held in [&[RightStickUp, South][..], &[RightStickUp], &[RightStickUp, R1, DpadDown]] {
        let mut state = PadState::default();
        held.iter().for_each(|&control| state.set(control, true));
        app.pad_event(PadEvent::Changed { id: 1, state });
    }
    assert_eq!(app.legend().labels(Button::UP, Device::Pad), ["R1"]);
    let selected = app.controls_page().unwrap().selected();
    assert_eq!(selected, crate::window::menu::Spot::Cell(Button::UP, Device::Pad));
}

#[test]
fn an_arrow_that_has_just_been_bound_does_not_move_the_selection() {
    let mut app = window("").0;
    type_keys(&mut app, &[Escape, ArrowUp, ArrowUp, ArrowUp, Enter, Enter]);
    let selected = app.controls_page().unwrap().selected();
    app.press_key(ArrowDown, None);
    app.repeat_key(ArrowDown);
    assert_eq!(app.controls_page().unwrap().selected(), selected);
}

#[test]
fn a_button_that_is_left_with_no_key_is_named() {
    let mut app = window("-- button.a: hop").0;
    type_keys(&mut app, &[Escape, ArrowUp, ArrowUp, ArrowUp, Enter]);
    type_keys(&mut app, &[ArrowUp, ArrowRight, ArrowRight, ArrowDown, Enter, KeyZ]);
    assert_eq!(message(&mut app), "Player 1's \"hop\" had that, and now has nothing.");
}

#[test]
fn a_pad_is_explained_when_it_is_plugged_in_and_when_it_is_first_used() {
    let mut app =
        window("-- button.left: steer\n-- button.right: steer\n-- button.a: hop [pad.r1]").0;
    let help = "D-pad left/right: steer, R1: hop";
    assert_eq!(notes(&app)[..2], ["Player 1: pad", help]);
    tap(&mut app, 1, &[South, East]);
    assert_eq!(notes(&app), [help]);
}

#[test]
fn a_key_is_labelled_by_a_cap_that_presses_it() {
    let mut app = window("-- button.b: [semicolon]\n-- button.x: [2]").0;
    let label = |app: &App, button| app.legend().label(button, Device::Keys);
    assert_eq!(label(&app, Button::A), "Z");
    assert_eq!(pressed_by_key(&mut app, KeyZ, 'w'), "a");
    assert_eq!(label(&app, Button::A), "W");
    assert_eq!(pressed_by_key(&mut app, KeyW, 'z'), "a");
    assert_eq!(label(&app, Button::A), "Z");

    // Once the cart reads WASD, the French Z is its W.
    app.view.keys_read = 1 << Key::from_name("w").unwrap().code();
    assert_eq!(pressed_by_key(&mut app, KeyW, 'z'), "");
    assert_eq!(label(&app, Button::A), "W");

    type_key(&mut app, Semicolon, Some('ö'));
    type_key(&mut app, Digit2, Some('ě'));
    assert_eq!([label(&app, Button::B), label(&app, Button::X)], ["ö", "2 (US)"]);
}

#[test]
fn a_key_that_is_chosen_on_a_german_keyboard_is_that_key_alone() {
    let mut app = window("").0;
    rebind_key(&mut app, 5, KeyY, 'z');
    let keys = [(KeyY, 'z'), (KeyZ, 'y'), (KeyX, 'x')];
    assert_eq!(keys.map(|(code, mark)| pressed_by_key(&mut app, code, mark)), ["b", "", "a"]);
    app.layout = Layout::default();
    assert_eq!(app.legend().label(Button::B, Device::Keys), "Z");
}

#[test]
fn a_key_that_is_handed_over_in_a_swap_still_goes_by_its_mark() {
    let mut app = window("").0;
    rebind_key(&mut app, 4, KeyX, 'x');
    assert_eq!(pressed_by_key(&mut app, KeyY, 'z'), "b");
}
