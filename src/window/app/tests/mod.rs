//! From events to the game's commands and input: of pads, which no test machine has, and for the viewer.

mod rebinding;

use cartwheel_machine::bindings::PadControl::{self, *};
use clap::Parser;
use winit::keyboard::KeyCode;

use super::*;
use crate::host;
use crate::window::controls::bindings::Action;
use crate::window::controls::pads::PadState;
use crate::window::link::Orders;

#[derive(Parser)]
struct Flags {
    #[command(flatten)]
    play: crate::launch::PlayArgs,
    #[command(flatten)]
    window: WindowArgs,
}

/// A window with two pads, for a cart that opens with `tags`.
fn window(tags: &str) -> (App, Orders) {
    let code = format!("{tags}\nfunction TIC() end\n");
    let cart = cartwheel_runtime::Cart::from_bytes("game.lua", code.as_bytes());
    let session = host::session(&cart.unwrap(), Default::default(), Default::default());
    let args = Flags::parse_from(["", "game.lua"]).window;
    let mut config = Config::default();
    config.bindings.pad_actions.push((L1, Action::Rewind));
    let (link, commands) = Link::new(&config.bindings);
    let (view, start) = (session.unwrap().view(), mpsc::channel().0);
    let mut app = App::new(args, config, link, view, Speaker::unplugged(), start);
    (1..=2).for_each(|id| app.pad_event(PadEvent::Plugged { id, name: "pad".into() }));
    (app, commands)
}

/// The commands that the game gets from two pads, and then its buttons.
fn after(play: impl Fn(&mut App)) -> (Vec<Order>, u32) {
    let (mut app, commands) = window("-- menu: EASY HARD");
    play(&mut app);
    let buttons = app.link.controls().sample(false).buttons;
    (std::iter::from_fn(|| commands.next(Some(Duration::ZERO))).collect(), buttons)
}

/// Holds each control in turn, letting go of the one before.
fn hold(app: &mut App, id: usize, controls: &[PadControl]) {
    for &control in controls {
        let mut state = PadState::default();
        state.set(control, true);
        app.pad_event(PadEvent::Changed { id, state });
    }
}

#[test]
fn the_second_pad_presses_the_second_players_buttons() {
    assert_eq!(after(|app| hold(app, 2, &[East])), (vec![], 1 << 13));
}

#[test]
fn any_pad_works_the_menu_and_the_cart_sees_none_of_it() {
    let picked = vec![
        Order::Session(Command::Suspend(true)),
        Order::Session(Command::Pick(1)),
        Order::Session(Command::Suspend(false)),
    ];
    assert_eq!(after(|app| hold(app, 2, &[Start, DpadDown, LeftStickDown, South])), (picked, 0));
}

#[test]
fn unplugging_a_pad_lets_go_of_its_shortcut() {
    let (commands, _) = after(|app| {
        hold(app, 1, &[L1]);
        app.pad_event(PadEvent::Unplugged { id: 1 });
    });
    assert_eq!(commands, [Order::Press(Action::Rewind), Order::Release(Action::Rewind)]);
}

/// Presses the keys in order, and lets none go.
fn press(app: &mut App, keys: &[KeyCode]) {
    keys.iter().for_each(|&code| app.press_key(code, None));
}

#[test]
fn the_cart_gets_nothing_while_the_viewer_is_open_nor_what_is_still_held_after() {
    let (orders, buttons) = after(|app| {
        press(app, &[KeyCode::ArrowLeft, KeyCode::ShiftLeft, KeyCode::F3, KeyCode::KeyZ]);
        hold(app, 1, &[DpadUp]);
        app.click(winit::event::MouseButton::Left, true);
        app.scroll(winit::event::MouseScrollDelta::LineDelta(0.0, 1.0));
        press(app, &[KeyCode::Escape]);
        // The game does this after any standstill, which drops the presses from before it.
        let mut controls = app.link.controls();
        let scroll = controls.sample(false).scroll;
        controls.settle();
        let input = controls.sample(false);
        assert_eq!((scroll, input.keys, input.mouse_buttons), ((0, 0), [0; 4], 0));
    });
    assert_eq!((orders, buttons), (vec![Order::Viewing(true), Order::Viewing(false)], 0));
}

#[test]
fn no_frame_can_run_between_the_menu_and_the_viewer() {
    let (orders, _) = after(|app| hold(app, 1, &[Start, DpadUp, LeftStickUp, South, East]));
    let suspend = |on| Order::Session(Command::Suspend(on));
    assert_eq!(
        orders,
        [suspend(true), Order::Viewing(true), suspend(false), Order::Viewing(false)]
    );
}
