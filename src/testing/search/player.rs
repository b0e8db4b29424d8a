//! Random input that looks like play, on the controls that the cart has asked about.

use cartwheel_machine::{Asked, Button, Input, Key};

use super::dice::Dice;
use super::moves::{Move, released};

/// Up, down, left and right: the pad's, the arrow keys and WASD.
const PAD: [Button; 4] = [Button::UP, Button::DOWN, Button::LEFT, Button::RIGHT];
const DIRECTION_KEYS: [[u8; 4]; 2] = [[58, 59, 60, 61], [23, 19, 1, 4]];

#[derive(Clone, Copy, PartialEq)]
enum Control {
    Button(Button),
    Key(Key),
    Click,
    Point,
    Scroll,
}

/// How the controls are worked for a while. Each manner reaches what the others rarely would.
#[derive(Clone, Copy, Debug)]
pub enum Manner {
    /// One thing at a time, as in a menu, with a pause of about so many frames.
    Tapping(u64),
    /// Long, overlapping holds, as in running and jumping, that change about this often.
    Steering(u64),
    /// One direction at a time, as in a maze.
    Walking(u64),
    /// Several things at once, for a moment.
    Mashing,
    /// Long waits between holds.
    Dawdling,
}

pub const MANNERS: [Manner; 11] = [
    Manner::Tapping(1),
    Manner::Tapping(6),
    Manner::Tapping(20),
    Manner::Steering(4),
    Manner::Steering(8),
    Manner::Steering(16),
    Manner::Steering(32),
    Manner::Walking(8),
    Manner::Walking(32),
    Manner::Mashing,
    Manner::Dawdling,
];

impl Manner {
    /// How much time it gets, other things being equal. Jittery input makes a poor tape.
    pub fn share(self) -> f32 {
        if matches!(self, Self::Tapping(1) | Self::Steering(4) | Self::Mashing) { 0.4 } else { 1.0 }
    }
}

/// How a control other than a direction is worked while steering.
#[derive(Clone, Copy)]
enum Habit {
    Held,
    /// It is let go only for a moment, as for one jump after another.
    Repeated,
    /// It is down in one of so many moves.
    OneIn(usize),
}

pub struct Player {
    manner: Manner,
    directions: [Option<Control>; 4],
    /// Leaving some controls alone lets a run get far: it is not forever pausing or starting again.
    actions: Vec<(Control, Habit)>,
    heading: [i8; 2],
    /// The heading changes in one of so many moves.
    steadiness: usize,
    menu_entries: usize,
}

impl Player {
    /// `last` is the input that the game has just had.
    pub fn new(dice: &mut Dice, manner: Manner, asked: Asked, last: Input, menus: usize) -> Self {
        let mut controls = choose_controls(dice, asked);
        let keys = |codes: [u8; 4]| codes.map(|code| Key::from_code(code).map(Control::Key));
        let pad = PAD.map(|button| Some(Control::Button(button)));
        let mut sets = [pad, keys(DIRECTION_KEYS[0]), keys(DIRECTION_KEYS[1])]
            .map(|set| set.map(|control| control.filter(|control| controls.contains(control))));
        if dice.one_in(8) {
            sets.rotate_left(1 + dice.below(2));
        }
        let is_steerable = |set: &[Option<Control>; 4]| set.iter().flatten().count() > 1;
        let directions = sets.into_iter().find(is_steerable).unwrap_or_default();
        controls.retain(|control| !directions.contains(&Some(*control)));

        let (count, wanted) = (controls.len().max(3), dice.pick(&[1, 1, 2, 2, 3, 100]));
        controls.retain(|_| dice.below(count) < wanted);
        let habits = [
            Habit::Held,
            Habit::Repeated,
            Habit::Repeated,
            Habit::OneIn(2),
            Habit::OneIn(2),
            Habit::OneIn(5),
        ];
        let mut player = Self {
            manner,
            directions,
            actions: controls.into_iter().map(|control| (control, dice.pick(&habits))).collect(),
            heading: steering(last),
            steadiness: dice.pick(&[1, 2, 3, 6]),
            menu_entries: menus,
        };
        if player.heading == [0; 2] || dice.one_in(2) {
            player.turn(dice);
        }
        player
    }

    fn turn(&mut self, dice: &mut Dice) {
        self.heading = match self.manner {
            Manner::Walking(_) => dice.pick(&[[0, -1], [0, 1], [-1, 0], [1, 0]]),
            _ => [dice.pick(&[-1, -1, 0, 1, 1]), dice.pick(&[-1, 0, 0, 1])],
        };
    }

    /// The move that follows `last`.
    pub fn next(&mut self, dice: &mut Dice, last: Input) -> Move {
        let idle = released(last);
        if self.menu_entries > 0 && dice.one_in(100) {
            return (Input { menu: Some(dice.below(self.menu_entries) as u8), ..idle }, 1);
        }
        match self.manner {
            Manner::Tapping(pause) if last != idle => (idle, dice.spread(pause, pause * 3 / 2)),
            Manner::Tapping(_) => (self.press_any(dice, idle), 1),
            Manner::Steering(pace) | Manner::Walking(pace) => self.steer(dice, last, pace),
            Manner::Mashing => {
                let chord = (0..dice.below(5)).fold(idle, |input, _| self.press_any(dice, input));
                (chord, dice.spread(1, 4))
            }
            Manner::Dawdling if last != idle => (idle, dice.spread(16, 256)),
            Manner::Dawdling => (self.press_any(dice, idle), dice.spread(1, 64)),
        }
    }

    fn steer(&mut self, dice: &mut Dice, last: Input, pace: u64) -> Move {
        let mut input = released(last);
        let is_down = |control| match control {
            Control::Button(button) => last.is_down(button),
            Control::Key(key) => last.keys.contains(&key.code()),
            Control::Click => last.mouse_buttons != 0,
            Control::Point | Control::Scroll => false,
        };
        let must_let_go = self
            .actions
            .iter()
            .any(|&(control, habit)| matches!(habit, Habit::Repeated) && is_down(control));
        if !must_let_go && last != input && dice.one_in(self.steadiness) {
            self.turn(dice);
        }
        let [x, y] = self.heading;
        for (control, is_held) in self.directions.into_iter().zip([y < 0, y > 0, x < 0, x > 0]) {
            if let Some(control) = control.filter(|_| is_held) {
                input = press(dice, control, input);
            }
        }
        for &(control, habit) in &self.actions {
            let is_held = match habit {
                Habit::Held => true,
                Habit::Repeated => !must_let_go,
                Habit::OneIn(chances) => dice.one_in(chances),
            };
            if is_held {
                input = press(dice, control, input);
            }
        }
        (
            input,
            if must_let_go { dice.spread(1, pace / 2) } else { dice.spread(pace / 2, pace * 2) },
        )
    }

    fn press_any(&self, dice: &mut Dice, input: Input) -> Input {
        let actions = self.actions.iter().map(|(control, _)| *control);
        let mut controls = self.directions.into_iter().flatten().chain(actions);
        let control = controls.nth(dice.below(controls.clone().count().max(1)));
        control.map_or(input, |control| press(dice, control, input))
    }
}

/// `input` with one more control held.
fn press(dice: &mut Dice, control: Control, mut input: Input) -> Input {
    match control {
        Control::Button(button) => input = input.with(button),
        Control::Key(key) => input = input.with_key(key),
        Control::Point => input.pointer = point(dice, input.pointer),
        Control::Scroll => {
            input.scroll = dice.pick(&[(0, 1), (0, -1), (0, 3), (0, -3), (1, 0), (-1, 0)])
        }
        Control::Click => {
            input.mouse_buttons |= dice.pick(&[1, 1, 1, 1, 4, 4, 2]);
            if !dice.one_in(4) {
                input.pointer = point(dice, input.pointer);
            }
        }
    }
    input
}

/// Which way `input` steers: -1, 0 or 1 for x and for y.
pub fn steering(input: Input) -> [i8; 2] {
    let [up, down, left, right] = [0, 1, 2, 3].map(|way| {
        let is_key_held = DIRECTION_KEYS.iter().any(|codes| input.keys.contains(&codes[way]));
        i8::from(input.is_down(PAD[way]) || is_key_held)
    });
    [right - left, down - up]
}

/// The controls to choose from: those that the cart has asked about, and now and then a guess.
fn choose_controls(dice: &mut Dice, asked: Asked) -> Vec<Control> {
    // A cart that reads its input from RAM asks about nothing.
    let guess = dice.one_in(32) || asked.buttons == 0 && asked.keys == 0 && !asked.mouse;
    // Most carts that ask about other players can be played by one.
    let others = if dice.one_in(8) { u32::MAX } else { 0xFF };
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
