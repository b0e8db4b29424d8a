//! Random input that looks like play, on the controls that the cart has asked about.

use cartwheel_machine::{Asked, Button, Input, Key};

use super::dice::Dice;
use super::moves::{Move, released};

#[derive(Clone, Copy)]
enum Control {
    Button(Button),
    Key(Key),
    Click,
    Point,
    Scroll,
}

/// How the controls are worked for a while. Each manner reaches what the others rarely would.
#[derive(Clone, Copy)]
enum Manner {
    /// One thing at a time, as in a menu.
    Tapping,
    /// Long, overlapping holds, as in running and jumping.
    Steering,
    /// Several things at once, for a moment.
    Mashing,
    /// Long waits between holds.
    Dawdling,
}

pub(super) struct Player {
    manner: Manner,
    /// Leaving some controls alone lets a run get far: it is not forever pausing or turning back.
    ignored: u64,
    /// One control may be worked much more than the rest.
    favourite: Option<usize>,
    menu_entries: usize,
}

impl Player {
    pub fn new(dice: &mut Dice, menu_entries: usize) -> Self {
        use Manner::{Dawdling, Mashing, Steering, Tapping};
        Self {
            manner: dice.pick(&[
                Tapping, Tapping, Tapping, Steering, Steering, Steering, Mashing, Dawdling,
            ]),
            ignored: if dice.one_in(2) { 0 } else { dice.roll() },
            favourite: dice.one_in(4).then(|| dice.below(1 << 16)),
            menu_entries,
        }
    }

    /// One who taps any control as often as any other.
    pub fn tapping(menu_entries: usize) -> Self {
        Self { manner: Manner::Tapping, ignored: 0, favourite: None, menu_entries }
    }

    /// The move that follows `last`.
    pub fn next(&self, dice: &mut Dice, asked: Asked, last: Input) -> Move {
        let controls = &choose_controls(dice, asked);
        let idle = released(last);
        if self.menu_entries > 0 && dice.one_in(100) {
            return (Input { menu: Some(dice.below(self.menu_entries) as u8), ..idle }, 1);
        }
        match self.manner {
            Manner::Tapping if last != idle => {
                (idle, if dice.one_in(4) { dice.spread(2, 16) } else { 1 })
            }
            Manner::Tapping => (self.work(dice, controls, idle), 1),
            Manner::Steering => {
                let held = Input { scroll: (0, 0), menu: None, reset: false, ..last };
                let base = if dice.one_in(3) { idle } else { held };
                (self.work(dice, controls, base), dice.spread(2, 64))
            }
            Manner::Mashing => {
                let chord =
                    (0..dice.below(5)).fold(idle, |input, _| self.work(dice, controls, input));
                (chord, dice.spread(1, 4))
            }
            Manner::Dawdling if last != idle => (idle, dice.spread(16, 256)),
            Manner::Dawdling => (self.work(dice, controls, idle), dice.spread(1, 256)),
        }
    }

    /// `input` with one control changed.
    fn work(&self, dice: &mut Dice, controls: &[Control], mut input: Input) -> Input {
        let count = controls.len();
        let favourite = self.favourite.filter(|_| !dice.one_in(3)).map(|index| index % count);
        let mut tries = (0..8).map(|_| dice.below(count));
        let allowed = tries.find(|index| self.ignored >> (index % 64) & 1 == 0);
        match controls[favourite.or(allowed).unwrap_or(0)] {
            Control::Button(button) => input.buttons ^= 1 << button.id(),
            Control::Key(key) => input = input.with_key(key),
            Control::Point => input.pointer = point(dice, input.pointer),
            Control::Scroll => {
                input.scroll = dice.pick(&[(0, 1), (0, -1), (0, 3), (0, -3), (1, 0), (-1, 0)])
            }
            Control::Click => {
                input.mouse_buttons ^= dice.pick(&[1, 1, 1, 1, 4, 4, 2]);
                if !dice.one_in(4) {
                    input.pointer = point(dice, input.pointer);
                }
            }
        }
        input
    }
}

/// The controls to choose from: those that the cart has asked about, and now and then a guess.
fn choose_controls(dice: &mut Dice, asked: Asked) -> Vec<Control> {
    // A cart that reads its input from RAM asks about nothing.
    let guess = dice.one_in(16) || asked.buttons == 0 && asked.keys == 0 && !asked.mouse;
    // `btn()` asks about all four players, but most such carts have one.
    let others = if asked.buttons == u32::MAX && !dice.one_in(4) { 0xFF } else { u32::MAX };
    let buttons = asked.buttons & others | if guess { 0xFF } else { 0 };
    let any_key = (asked.keys & 1 == 1 || guess).then(|| Key::from_code(1 + dice.below(94) as u8));

    let buttons = Button::all().filter(|button| buttons >> button.id() & 1 == 1);
    let keys = Key::all().filter(|key| asked.keys >> key.code() & 1 == 1);
    let mouse = [Control::Click, Control::Click, Control::Click, Control::Point, Control::Scroll];
    let keys = keys.chain(any_key.flatten()).map(Control::Key);
    let mouse = mouse.into_iter().filter(|_| asked.mouse || guess);
    buttons.map(Control::Button).chain(keys).chain(mouse).collect()
}

/// Mostly on the screen; now and then on the border or outside, where a real pointer goes too.
fn point(dice: &mut Dice, (x, y): (i16, i16)) -> (i16, i16) {
    let kind = dice.below(16);
    let mut within = |least: i16, count: usize| least + dice.below(count) as i16;
    match kind {
        0 => Input::POINTER_OUTSIDE,
        1 => (within(-8, 256), within(-4, 144)),
        2..6 => (
            x.saturating_add(within(-12, 25)).clamp(0, 239),
            y.saturating_add(within(-12, 25)).clamp(0, 135),
        ),
        _ => (within(0, 240), within(0, 136)),
    }
}
