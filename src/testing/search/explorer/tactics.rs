//! The ways in which an explorer plays on from a state.

use std::rc::Rc;
use std::sync::Arc;

use cartwheel_machine::Input;

use super::{Ending, Explorer};
use crate::testing::search::archive::{Claim, Lens};
use crate::testing::search::follower::Follower;
use crate::testing::search::moves::released;
use crate::testing::search::player::{MANNERS, Manner, Player};
use crate::testing::search::tree::Node;

/// Half an hour of play.
const LONGEST_PLAY: u64 = 108_000;
/// A play that keeps finding something new still ends after so many frames, as its finds may be only a clock's ticks.
const LONGEST_STREAK: u64 = 240;

impl Explorer<'_> {
    /// `tries` is how often play has started from the node's cell before.
    pub(super) fn play_on(&mut self, node: Rc<Node>, tries: u32) -> Result<(), Ending> {
        let start = self.step_back(node, tries);
        self.resume(start)?;
        let is_looking_round = self.archive.lens == Lens::Places;
        let follows = self.guide.as_mut().is_some_and(|guide| {
            guide.is_on_trail(&self.run.standing.bearing, &mut self.game)
                && if is_looking_round { tries == 0 } else { tries < 2 || !self.dice.one_in(4) }
        });
        if follows { self.retrace(tries) } else { self.wander(tries) }
    }

    /// A state that keeps leading nowhere may be past saving, so play also starts a little before it.
    fn step_back(&mut self, node: Rc<Node>, tries: u32) -> Rc<Node> {
        let is_record = self.archive.lens == Lens::Records;
        if tries < 2 || !self.dice.one_in(if is_record { 2 } else { 4 }) {
            return node;
        }
        let distance = self.dice.spread(8, 32 + 8 * u64::from(tries.min(100)));
        let frame = node.standing.frame.saturating_sub(distance).max(self.start.standing.frame);
        node.ancestors()
            .find(|it| it.standing.frame <= frame)
            .map_or_else(|| Rc::clone(&node), Rc::clone)
    }

    /// For how many frames a play goes on without a find. Now and then it is long enough to sit through a cutscene.
    fn patience(&mut self, lens: Lens, tries: u32) -> u64 {
        let usual = match lens {
            Lens::Firsts => self.dice.spread(2, 32),
            Lens::Records => self.dice.spread(16, 256),
            _ => self.dice.spread(16, 96),
        };
        usual.max(8 * self.variables.restore_cost())
            << ((tries + 1).trailing_zeros() * 2 / 3).min(7)
    }

    /// Plays at random, until that finds nothing new or the hero dies.
    fn wander(&mut self, tries: u32) -> Result<(), Ending> {
        // Before its first frame a cart has asked about no control, so any input would be a guess.
        if self.run.standing.frame == 0 && !self.dice.one_in(8) {
            self.play((Input::default(), 1))?;
        }
        let lens = self.archive.lens;
        let manner = self.manners.choose(&mut self.dice, MANNERS.map(Manner::share), 0.1);
        let (asked, last) = (self.game.console.asked(), self.run.last_input);
        let mut player =
            Player::new(&mut self.dice, MANNERS[manner], asked, last, self.menu_entries);
        let patience = self.patience(lens, tries);
        let (frames, losses) = (self.effort, self.run.standing.losses);
        let (mut played, changes) = (Ok(()), self.run.standing.changes);
        while played.is_ok()
            && self.run.standing.frame < self.run.last_find + patience
            && self.run.standing.losses == losses
            && self.effort < frames + patience + LONGEST_STREAK
            && self.run.standing.frame < self.start.standing.frame + LONGEST_PLAY
        {
            let next = player.next(&mut self.dice, self.run.last_input);
            played = self.play(next);
            if lens == Lens::Firsts && played.is_ok() {
                played = self.look_now();
            }
        }
        played = played.and_then(|()| self.look_now());
        // Of two manners that do as well, the calmer gives the better tape.
        let changes = self.run.standing.changes.saturating_sub(changes);
        self.manners.pay(manner, self.run.reward, self.effort - frames + 2 * changes);
        played
    }

    /// Makes one press, as in a puzzle, and waits for the game to come to rest. Each try has the next control.
    pub(super) fn take_turn(&mut self, node: Rc<Node>, tries: u32) -> Result<(), Ending> {
        self.effort += 1;
        let Some(turn) = self.turns.choose(tries, &mut self.dice) else { return Ok(()) };
        self.resume(node)?;
        self.turns.learn_controls(self.game.console.asked());
        self.archive.controls = self.turns.control_count();
        let idle = released(self.run.last_input);
        let press = Input { pointer: idle.pointer, ..turn.press };
        let mut layout = self.variables.layout();
        let mut has_changed = |explorer: &mut Self, input, frames| {
            explorer.play((input, frames))?;
            explorer.look_now()?;
            let now = explorer.variables.layout();
            Ok(std::mem::replace(&mut layout, now) != now)
        };
        if self.run.last_input != idle {
            has_changed(self, idle, 1)?;
        }
        let is_prompt = has_changed(self, press, 1)?;
        let is_late = !is_prompt && turn.may_hold && has_changed(self, press, 10)?;
        for frames in [1, 4, 8, 8, 8, 8, 8, 8] {
            if !has_changed(self, idle, frames)? {
                break;
            }
        }
        let key = (self.run.standing.situation.chapter, self.variables.layout());
        let is_new = self.settle(&[Claim::new(Lens::Layouts, key)], true);
        let rest = [0.125, 1.0].map(|scale| self.variables.place.square(scale));
        self.turns.note(&turn, is_new, is_late, rest);
        Ok(())
    }

    /// Plays the old input on from the matching moment, for as long as that gets further along the trail.
    fn retrace(&mut self, tries: u32) -> Result<(), Ending> {
        let Some(guide) = &mut self.guide else { return Ok(()) };
        let (trail, along) = (Arc::clone(&guide.trail), self.run.standing.bearing.along);
        let (position, ceiling) = (guide.position(&mut self.game), guide.ceiling(self.effort));
        let next_event =
            guide.next_event(&self.run.standing.bearing).map_or(u64::MAX, |it| it.frame);
        let mut follower = match trail.frames_to_shorten.is_some() && !self.dice.one_in(4) {
            true => Follower::plainer(&mut self.dice, along, next_event, position),
            false => Follower::new(&mut self.dice, along, tries, next_event, position),
        };
        let patience = 32 + self.patience(Lens::Places, tries);
        let (mut along, mut stuck_frames) = (along, 0);
        while stuck_frames < patience
            && along < ceiling
            && let Some(input) = follower.input(&trail, self.run.last_input, along)
        {
            self.play((input, 1))?;
            if let Some(guide) = &mut self.guide {
                follower.advance(&trail, guide.position(&mut self.game));
            }
            let before = std::mem::replace(&mut along, self.run.standing.bearing.along);
            stuck_frames = if along > before { 0 } else { stuck_frames + 1 };
        }
        self.look_now()
    }
}
