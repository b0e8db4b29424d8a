//! A console as the search plays it: each frame is checked against the rules, and may meet the next goal.

use std::error::Error;
use std::sync::Arc;

use cartwheel_machine::cart::tokens::code_tokens;
use cartwheel_machine::{Input, Tape};
use cartwheel_runtime::inspect::{Answer, Formula};
use cartwheel_runtime::{Cart, CartError, Console, Limits, Options, Shortcuts};

use super::trail::Trail;
use crate::host;
use crate::project::FileReader;
use crate::testing::game::load;
use crate::testing::goals::Condition;

/// A cart, how it starts, and what a play of it is for.
#[derive(Clone)]
pub struct Quest {
    pub cart: Cart,
    pub options: Options,
    /// To be met in this order.
    pub goals: Vec<Condition>,
    pub rules: Vec<Condition>,
    /// A number that grows as the player gets on.
    pub progress: Option<Condition>,
    /// Two numbers that say where the hero is.
    pub place: Option<Condition>,
    /// An old play for the new one to be like. With one, a quest needs no goals.
    pub trail: Option<Arc<Trail>>,
}

impl Quest {
    /// The cart, settings, goals and rules of a tape.
    pub fn of(tape: &Tape, limits: Limits) -> Result<Self, Box<dyn Error>> {
        let (cart, options) = load(tape, limits, FileReader::default())?;
        Ok(Self {
            cart,
            options,
            goals: tape.goals.iter().map(Condition::goal).collect::<Result<_, _>>()?,
            rules: tape.rules.iter().map(|rule| Condition::rule(rule)).collect::<Result<_, _>>()?,
            progress: None,
            place: None,
            trail: None,
        })
    }

    /// Takes in how the expressions have fared in another's play.
    pub fn merge(&mut self, other: &Self) {
        let own = self.goals.iter_mut().chain(&mut self.rules);
        let own = own.chain(&mut self.progress).chain(&mut self.place);
        own.zip(other.conditions()).for_each(|(own, other)| own.merge(other));
    }

    fn conditions(&self) -> impl Iterator<Item = &Condition> {
        self.goals.iter().chain(&self.rules).chain(&self.progress).chain(&self.place)
    }

    /// Why each expression that has never had a value has had none.
    pub fn lasting_errors(&self) -> Vec<String> {
        self.conditions().filter_map(Condition::lasting_error).collect()
    }
}

pub struct Game {
    pub console: Console,
    pub quest: Quest,
    pub goals_met: usize,
    /// For each goal, the parts that `and` joins in it.
    parts: Vec<Vec<Part>>,
}

struct Part {
    formula: Formula,
    /// Whether it was true when it first had a value, and has never been seen to come true again. `None` until then.
    is_fragile: Option<bool>,
    /// The frame of the last look, and whether it was true then.
    last: (u64, bool),
}

impl Game {
    pub fn new(quest: &Quest) -> Result<Self, CartError> {
        let console = host::console(&quest.cart, quest.options.clone())?;
        let part =
            |text: &str| Part { formula: Formula::new(text), is_fragile: None, last: (0, true) };
        let parts = |goal: &'_ Condition| {
            conjuncts(goal.expression()).into_iter().map(|it| part(&it)).collect()
        };
        let parts = quest.goals.iter().map(parts).collect();
        Ok(Self { console, quest: quest.clone(), goals_met: 0, parts })
    }

    /// One that is quick to play and to restore.
    pub fn for_search(quest: &Quest, shortcuts: Shortcuts) -> Result<Self, CartError> {
        let mut game = Self::new(quest)?;
        game.console.prepare_for_search();
        game.console.take_shortcuts(shortcuts);
        game.console.take_coverage();
        if quest.trail.is_some() {
            game.console.take_functions();
        }
        Ok(game)
    }

    /// Plays a frame. It also fails if it breaks a rule.
    pub fn step(&mut self, input: Input) -> Result<(), CartError> {
        // Nobody reads the last frame's traces.
        self.console.take_events();
        self.console.tick(&input)?;
        self.quest.rules.iter_mut().try_for_each(|rule| rule.check_as_rule(&mut self.console))?;
        while let Some(goal) = self.quest.goals.get_mut(self.goals_met)
            && goal.holds(&mut self.console)? == Some(true)
        {
            self.goals_met += 1;
        }
        Ok(())
    }

    /// Whether there are goals, and all have been met.
    pub fn is_won(&self) -> bool {
        self.goals_met > 0 && self.goals_met == self.quest.goals.len()
    }

    /// Whether a part of the next goal that was true at first has turned false, as `not cheated` does in
    /// `won and not cheated`. `frames` have been played since the last call.
    pub fn has_spoilt_goal(&mut self, frames: u64) -> bool {
        let (mut is_spoilt, frame) = (false, self.console.frame());
        for part in self.parts.get_mut(self.goals_met).into_iter().flatten() {
            let Ok(Ok(Answer { is_true, .. })) =
                self.console.inspect(|game| game.answer(&part.formula))
            else {
                continue;
            };
            let has_recovered = is_true && part.last == (frame - frames, false);
            part.last = (frame, is_true);
            let is_fragile = part.is_fragile.get_or_insert(is_true);
            *is_fragile &= !has_recovered;
            is_spoilt |= *is_fragile && !is_true;
        }
        is_spoilt
    }

    /// A hint that fails, as it may on a title screen, says nothing.
    pub fn hinted_progress(&mut self) -> Result<Option<f64>, CartError> {
        let Some(hint) = &mut self.quest.progress else { return Ok(None) };
        Ok(hint.numbers(&mut self.console)?.map(|[progress]| progress))
    }

    pub fn hinted_place(&mut self) -> Result<Option<[f64; 2]>, CartError> {
        self.quest.place.as_mut().map_or(Ok(None), |hint| hint.numbers(&mut self.console))
    }
}

/// The parts of `A and B and C`. There are none if the expression is anything else.
fn conjuncts(expression: &str) -> Vec<String> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0);
    for token in code_tokens(expression.as_bytes()) {
        match token.text {
            b"(" | b"[" | b"{" => depth += 1,
            b")" | b"]" | b"}" => depth -= 1,
            b"or" | b"function" if depth == 0 => return Vec::new(),
            b"and" if depth == 0 => {
                parts.push(expression[start..token.span.start].into());
                start = token.span.end;
            }
            _ => {}
        }
    }
    parts.extend((start > 0).then(|| expression[start..].into()));
    parts
}
