//! The presses that a turn of a puzzle can be, and which of them are worth trying.

use cartwheel_machine::{Asked, Button, Input, Key};
use rustc_hash::FxHashSet;

use super::dice::Dice;

pub struct Turn {
    pub press: Input,
    /// Whether to keep it down for a while if nothing happens at once. Some games look at a button only now and then.
    pub may_hold: bool,
    control: usize,
}

/// How often something has been tried, and how often it has come to a new layout.
#[derive(Clone, Copy, Default)]
struct Record {
    tries: u32,
    finds: u32,
}

impl Record {
    /// What has seldom paid, such as a key that starts the level again, is still tried now and then.
    fn is_worth_trying(self, dice: &mut Dice) -> bool {
        self.tries < 40 * (self.finds + 2) || dice.one_in(16)
    }

    fn add(&mut self, is_find: bool) {
        self.tries += 1;
        self.finds += u32::from(is_find);
    }
}

pub struct Turns {
    /// The first is to wait.
    controls: Vec<(Input, Record)>,
    holding: Record,
    all: Record,
    /// The exact places at which the hero has come to rest, and the squares that they are in.
    rests: [FxHashSet<u64>; 2],
}

impl Default for Turns {
    fn default() -> Self {
        Self {
            controls: vec![Default::default()],
            holding: Record::default(),
            all: Record::default(),
            rests: Default::default(),
        }
    }
}

impl Turns {
    pub fn control_count(&self) -> u32 {
        self.controls.len() as u32
    }

    pub fn learn_controls(&mut self, asked: Asked) {
        let mask = if asked.buttons == 0 && asked.keys == 0 { 0xFF } else { asked.buttons & 0xFF };
        let buttons = Button::all().filter(|button| mask >> button.id() & 1 == 1);
        let keys = Key::all().filter(|key| asked.keys >> key.code() & 1 == 1);
        let idle = Input::default();
        for press in buttons.map(|it| idle.with(it)).chain(keys.map(|it| idle.with_key(it))) {
            if self.controls.iter().all(|(known, _)| *known != press) {
                self.controls.push((press, Record::default()));
            }
        }
    }

    /// The turn for a cell that has had so many tries, unless it is not worth taking.
    pub fn choose(&self, tries: u32, dice: &mut Dice) -> Option<Turn> {
        let control = tries as usize % self.controls.len();
        let (press, record) = self.controls[control];
        let may_hold = self.holding.is_worth_trying(dice);
        (self.controls.len() == 1 || record.is_worth_trying(dice)).then_some(Turn {
            press,
            may_hold,
            control,
        })
    }

    /// `is_late` is whether the press did nothing until it was held.
    pub fn note(&mut self, turn: &Turn, is_new: bool, is_late: bool, rest: [u64; 2]) {
        self.rests[0].insert(rest[0]);
        self.rests[1].insert(rest[1]);
        self.all.add(is_new);
        self.controls[turn.control].1.add(is_new);
        if turn.may_hold {
            self.holding.add(is_new && is_late);
        }
    }

    /// How much the game is like a puzzle, from about 0 to 12: by how many layouts there are for each place.
    pub fn promise(&self) -> f32 {
        let Record { tries, finds } = self.controls[0].1;
        // Where things move of themselves, even waiting comes to a new layout.
        if finds > 10 + tries / 8 {
            return 0.2;
        }
        let [places, squares] = self.rests.each_ref().map(|rests| rests.len() as f32 + 20.0);
        // A puzzle's hero stands on a grid.
        ((self.all.finds + 20) as f32 / places).min(12.0) * (squares / places).powi(2)
    }
}
