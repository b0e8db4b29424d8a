//! The plays that the search has kept, as a tree of input. Some nodes also hold a checkpoint, within a budget of memory.
//! The others are reached by playing on from the nearest ancestor that has one.

use std::cell::{Cell, RefCell};
use std::iter;
use std::rc::{Rc, Weak};

use cartwheel_runtime::{CartError, Checkpoint};

use super::game::Game;
use super::guide::Bearing;
use super::merit::Situation;
use super::moves::{Move, Moves};

/// A play has a checkpoint about this often, and those are the last to be dropped.
const MILESTONE_GAP: u64 = 256;
/// A change of input counts as so many frames in judging which of two plays is the neater.
pub const FRAMES_PER_CHANGE: u64 = 4;

/// How a play stands at its end.
#[derive(Clone, Default)]
pub struct Standing {
    pub frame: u64,
    /// How often its input has changed.
    pub changes: u64,
    /// Its [length](Self::length) when its chapter began.
    pub length_at_chapter: u64,
    /// The last frame in which it ran new code, or gave a variable a new value.
    pub frame_of_news: u64,
    pub goals_met: usize,
    /// See [`Game::has_spoilt_goal`].
    pub has_spoilt_goal: bool,
    /// By the hint, or along the old play.
    pub progress: Option<f64>,
    pub bearing: Bearing,
    pub situation: Rc<Situation>,
    pub health: f32,
    /// How often the hero has died.
    pub losses: u8,
}

impl Standing {
    /// How far gone it is.
    pub fn setbacks(&self) -> f32 {
        f32::from(self.losses) + if self.has_spoilt_goal { 10.0 } else { 0.0 }
    }

    pub fn length(&self) -> u64 {
        self.frame + FRAMES_PER_CHANGE * self.changes
    }
}

pub struct Node {
    pub parent: Option<Rc<Node>>,
    /// The input since the parent.
    pub moves: Box<[Move]>,
    pub standing: Standing,
    checkpoint: RefCell<Option<Rc<Checkpoint>>>,
    is_milestone: Cell<bool>,
    last_used: Cell<u64>,
    /// Counts the nodes of its tree.
    _tally: Rc<()>,
}

impl Node {
    /// Itself first.
    pub fn ancestors(self: &Rc<Self>) -> impl Iterator<Item = &Rc<Self>> {
        iter::successors(Some(self), |node| node.parent.as_ref())
    }

    /// All the input from power-on.
    pub fn play(self: &Rc<Self>) -> Moves {
        let nodes: Vec<_> = self.ancestors().collect();
        nodes.into_iter().rev().flat_map(|node| node.moves.iter().copied()).collect()
    }
}

impl Drop for Node {
    /// In a loop, as a long play would overflow the stack.
    fn drop(&mut self) {
        let mut parent = self.parent.take();
        while let Some(mut node) = parent.and_then(Rc::into_inner) {
            parent = node.parent.take();
        }
    }
}

pub struct Tree {
    pub root: Rc<Node>,
    tally: Rc<()>,
    /// The nodes that have a checkpoint, but for the root.
    checkpointed: Vec<Weak<Node>>,
    /// The last that the game was at, and its frame.
    latest: (Rc<Checkpoint>, u64),
    budget: usize,
    /// At least as many bytes as the checkpoints take.
    size: usize,
    clock: u64,
}

impl Tree {
    /// `game` has not started.
    pub fn new(game: &Game, budget: usize) -> Self {
        let (tally, checkpoint) = (Rc::new(()), Rc::new(game.console.checkpoint(None)));
        let root = Rc::new(Node {
            parent: None,
            moves: Box::default(),
            standing: Standing::default(),
            checkpoint: Some(Rc::clone(&checkpoint)).into(),
            is_milestone: true.into(),
            last_used: 0.into(),
            _tally: Rc::clone(&tally),
        });
        let latest = (checkpoint, 0);
        Self { root, tally, checkpointed: Vec::new(), latest, budget, size: 0, clock: 0 }
    }

    pub fn node_count(&self) -> usize {
        Rc::strong_count(&self.tally) - 1
    }

    /// A node for where the game now stands. It gets a checkpoint if the last is `gap` frames old.
    pub fn grow(
        &mut self,
        game: &Game,
        parent: &Rc<Node>,
        moves: &[Move],
        standing: Standing,
        gap: u64,
    ) -> Rc<Node> {
        let node = Rc::new(Node {
            parent: Some(Rc::clone(parent)),
            moves: moves.into(),
            standing,
            checkpoint: None.into(),
            is_milestone: false.into(),
            last_used: 0.into(),
            _tally: Rc::clone(&self.tally),
        });
        if node.standing.frame >= self.latest.1 + gap {
            self.save(game, &node);
        }
        node
    }

    /// Brings the game to the end of a node's play. Gives how many frames that took.
    pub fn go_to(&mut self, game: &mut Game, node: &Rc<Node>) -> Result<u64, CartError> {
        let mut path: Vec<_> =
            node.ancestors().take_while(|node| node.checkpoint.borrow().is_none()).collect();
        let start = path.last().and_then(|node| node.parent.as_ref()).unwrap_or(node);
        let checkpoint = start.checkpoint.borrow().clone().expect("the root keeps its checkpoint");
        game.console.return_to(&checkpoint);
        game.goals_met = start.standing.goals_met;
        self.clock += 1;
        start.last_used.set(self.clock);
        self.latest = (checkpoint, start.standing.frame);
        while let Some(next) = path.pop() {
            for &(input, frames) in &next.moves {
                (0..frames).try_for_each(|_| game.step(input))?;
            }
            if path.is_empty() || next.standing.frame >= self.latest.1 + MILESTONE_GAP {
                self.save(game, next);
            }
        }
        Ok(node.standing.frame - start.standing.frame)
    }

    fn save(&mut self, game: &Game, node: &Rc<Node>) {
        let checkpoint = Rc::new(game.console.checkpoint(Some(&self.latest.0)));
        let frame = node.standing.frame;
        node.is_milestone.set(frame / MILESTONE_GAP != self.latest.1 / MILESTONE_GAP);
        node.last_used.set(self.clock);
        self.size += checkpoint.size();
        self.latest = (Rc::clone(&checkpoint), frame);
        node.checkpoint.replace(Some(checkpoint));
        self.checkpointed.push(Rc::downgrade(node));
        if self.size > self.budget {
            self.make_room();
        }
    }

    /// Drops the checkpoints that have been unused for longest, until a quarter of the budget is free.
    fn make_room(&mut self) {
        let mut nodes: Vec<_> = self.checkpointed.iter().filter_map(Weak::upgrade).collect();
        let age = |node: &Rc<Node>| {
            (self.clock - node.last_used.get()) / if node.is_milestone.get() { 16 } else { 1 }
        };
        nodes.sort_by_cached_key(age);
        let size = |node: &Rc<Node>| node.checkpoint.borrow().as_ref().map_or(0, |it| it.size());
        // Those that stay take on the part of a base that a dropped one had, so it is counted again.
        loop {
            self.size = nodes.iter().map(size).sum();
            if self.size <= self.budget / 4 * 3 {
                break;
            }
            nodes.drain(nodes.len() * 7 / 8..).for_each(|node| drop(node.checkpoint.take()));
        }
        self.checkpointed = nodes.iter().map(Rc::downgrade).collect();
    }
}
