//! Playing frames for an explorer, and looking at the game between them.

use std::rc::Rc;

use cartwheel_machine::Input;
use cartwheel_runtime::{Event, Shortcuts};

use super::claims::CellKeys;
use super::{Ending, Explorer};
use crate::testing::search::audit::play_afresh;
use crate::testing::search::moves::{Move, Moves};
use crate::testing::search::player::steering;
use crate::testing::search::tree::{Node, Standing};
use crate::testing::search::variables::Stretch;

/// What still changes so long after the last press does so of itself.
const SETTLING_FRAMES: u64 = 32;
/// For how much effort a play that has met its goals is still asked to follow its trail to the end.
const PATIENCE_AFTER_GOALS: u64 = 60_000;

/// The play that is under way.
pub(super) struct Run {
    /// The last node on it, and the input since.
    pub node: Rc<Node>,
    pub moves: Moves,
    pub standing: Standing,
    pub last_input: Input,
    /// What has happened since the last look.
    stretch: Stretch,
    /// For how many frames no control has been held.
    idle_frames: u64,
    /// The keys of the cells that it is in, which it need not claim again.
    pub cells: CellKeys,
    /// The frame of its last find, and what its finds are worth.
    pub last_find: u64,
    pub reward: f32,
}

impl Run {
    pub fn from(node: Rc<Node>) -> Self {
        Self {
            moves: Moves::default(),
            standing: node.standing.clone(),
            last_input: node.moves.last().map(|(input, _)| *input).unwrap_or_default(),
            stretch: Stretch::default(),
            idle_frames: 0,
            cells: CellKeys::default(),
            last_find: node.standing.frame,
            reward: 0.0,
            node,
        }
    }
}

impl Explorer<'_> {
    pub(super) fn resume(&mut self, node: Rc<Node>) -> Result<(), Ending> {
        let arrived = self.tree.go_to(&mut self.game, &node);
        self.game.console.take_coverage();
        self.run = Run::from(node);
        // Only a frame's time limit can end a play that has been played before.
        self.frames += arrived.map_err(|_| Ending::Over)?;
        self.effort += 1 + self.variables.restore_cost();
        if self.game.console.frame() == 0 { Ok(()) } else { self.look(Stretch::default()) }
    }

    /// Looks at the game every few frames, and less often if that is costly.
    pub(super) fn play(&mut self, (input, frames): Move) -> Result<(), Ending> {
        self.run.standing.changes += u64::from(input != self.run.last_input);
        self.run.last_input = input;
        let shortest_gap = (4 + self.variables.look_cost() as u64 / 1_000).min(60);
        for left in (0..frames).rev() {
            self.step(input)?;
            let Run { stretch, idle_frames, standing, .. } = &mut self.run;
            *idle_frames = if input.is_pressing() { 0 } else { *idle_frames + 1 };
            for (so_far, now) in stretch.steering.iter_mut().zip(steering(input)) {
                *so_far = if stretch.frames == 0 || *so_far == now { now } else { 0 };
            }
            stretch.frames += 1;
            stretch.is_idle = *idle_frames > stretch.frames + SETTLING_FRAMES;
            let is_at_end = self.guide.as_ref().is_some_and(|guide| {
                standing.bearing.along + stretch.frames >= guide.trail.last_frame()
            });
            if is_at_end
                || stretch.frames >= if left == 0 { shortest_gap } else { shortest_gap + 4 }
            {
                self.look_now()?;
            }
        }
        Ok(())
    }

    fn step(&mut self, input: Input) -> Result<(), Ending> {
        if (self.is_stopped)() {
            return Err(Ending::Over);
        }
        self.frames += 1;
        self.effort += 1;
        self.run.moves.push((input, 1));
        let kept = &mut self.run.standing.bearing.kept;
        if let Some(guide) = self.guide.as_ref().filter(|_| *kept == self.game.console.frame()) {
            *kept += u64::from(guide.trail.inputs.get(*kept as usize) == Some(&input));
        }
        let stepped = self.game.step(input);
        for event in self.game.console.take_events() {
            if let Event::Warning(warning) = event {
                self.warnings.push(warning);
            }
        }
        if let Err(error) = stepped {
            self.note_code();
            return Err(Ending::Failed(error, self.moves_so_far()));
        }
        let is_repair = self.guide.as_ref().is_some_and(|it| it.trail.frames_to_shorten.is_none());
        if is_repair && self.game.console.has_exited() {
            self.look(Stretch { frames: self.run.stretch.frames + 1, ..Stretch::default() })?;
        } else if !is_repair && self.game.is_won() {
            return self.confirm_win();
        }
        if self.game.console.has_exited() { Err(Ending::Over) } else { Ok(()) }
    }

    pub(super) fn look_now(&mut self) -> Result<(), Ending> {
        let stretch = std::mem::take(&mut self.run.stretch);
        if stretch.frames == 0 {
            return Ok(());
        }
        let has_new_code = self.note_code();
        self.look(Stretch { has_new_code, ..stretch })
    }

    /// Tells whether any instruction has run that never had.
    fn note_code(&mut self) -> bool {
        let mut reached = self.game.console.take_coverage();
        reached.retain(|&instruction| self.code.insert(instruction));
        self.new_code.extend(&reached);
        !reached.is_empty()
    }

    /// Reads the game, and puts it in the cells that it has the best claim to.
    fn look(&mut self, stretch: Stretch) -> Result<(), Ending> {
        let hints = self.game.hinted_progress().and_then(|it| Ok((it, self.game.hinted_place()?)));
        let (progress, place) =
            hints.map_err(|error| Ending::Failed(error, self.moves_so_far()))?;
        self.variables.look(&mut self.game.console, place, stretch);
        let has_spoilt_goal = self.game.has_spoilt_goal(stretch.frames);
        let (standing, goals_met) = (&mut self.run.standing, self.game.goals_met);
        let before = Rc::clone(&standing.situation);
        let fact_count = self.facts.count();
        *standing = Standing {
            frame: self.game.console.frame(),
            changes: standing.changes,
            goals_met,
            has_spoilt_goal,
            frame_of_news: standing.frame_of_news,
            length_at_chapter: standing.length_at_chapter,
            bearing: std::mem::take(&mut standing.bearing),
            progress: progress.filter(|_| !has_spoilt_goal),
            situation: self.facts.follow(&before, &self.variables, goals_met, stretch.frames),
            health: self.variables.health(),
            losses: standing.losses.saturating_add(self.variables.news.is_loss.into()),
        };
        if standing.situation.chapter != before.chapter && stretch.frames > 0 {
            standing.length_at_chapter = standing.length();
        }
        if let Some(guide) = &mut self.guide {
            guide.follow(&mut standing.bearing, &mut self.game, stretch.frames);
            standing.progress = Some(guide.progress(standing));
        }
        let is_first = stretch.has_new_code || self.variables.news.has_new_value;
        if is_first {
            self.effort_at_news = self.effort;
            self.run.reward += 1.0;
            standing.frame_of_news = standing.frame;
        }
        let is_new_situation = !Rc::ptr_eq(&before, &self.run.standing.situation);
        let claims = self.claims(is_new_situation, is_first || self.facts.count() > fact_count);
        self.settle(&claims, stretch.frames > 0);
        if self.has_reached_end_of_trail() { self.confirm_win() } else { Ok(()) }
    }

    /// A play that has met its goals must still follow the trail to its end, unless that has proved too hard.
    fn has_reached_end_of_trail(&mut self) -> bool {
        let has_met_goals = self.game.goals_met == self.game.quest.goals.len();
        let Some(guide) = self.guide.as_ref().filter(|_| has_met_goals) else { return false };
        let gives_up = self.game.is_won()
            && self.effort
                > *self.effort_at_goals.get_or_insert(self.effort) + PATIENCE_AFTER_GOALS;
        gives_up || guide.is_at_end(&self.run.standing.bearing)
    }

    /// A win counts only if it comes again on a fresh console that takes no shortcuts.
    fn confirm_win(&mut self) -> Result<(), Ending> {
        let node = self.keep(0);
        let plain = play_afresh(&self.game.quest, &node.play(), self.is_stopped);
        if plain.is_ok_and(|game| game.goals_met == game.quest.goals.len()) && !(self.is_stopped)()
        {
            return Err(Ending::Won(self.account_of(&node)));
        }
        if self.auditor.shortcuts != Shortcuts::None && !(self.is_stopped)() {
            self.retreat()?;
        }
        Err(Ending::Over)
    }

    fn moves_so_far(&self) -> Moves {
        let mut moves = self.run.node.play();
        self.run.moves.as_slice().iter().for_each(|&next| moves.push(next));
        moves
    }

    /// A node for the play so far. It gets a checkpoint if the last is so many frames old.
    pub(super) fn keep(&mut self, checkpoint_gap: u64) -> Rc<Node> {
        let Run { node, moves, standing, .. } = &mut self.run;
        if moves.frames() > 0 {
            let (moves, standing) = (std::mem::take(moves), standing.clone());
            *node = self.tree.grow(&self.game, node, moves.as_slice(), standing, checkpoint_gap);
        }
        Rc::clone(node)
    }
}
